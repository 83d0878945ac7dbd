from __future__ import annotations

import atexit
import builtins
import json
import os
import shutil
import stat
import sys
import tempfile
import time
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Union

from . import _native

PathName = Union[str, "os.PathLike[str]"]
Option = Union[None, bool, int, float, PathName, Sequence[Union[int, PathName]]]
Options = Mapping[str, Option]

# These say how to get a live input, and mean nothing for the file that keeps it.
LIVE_OPTIONS = ("save", "wait", "limit")
# These name files, which are opened late, when the program may have changed directory.
PATH_OPTIONS = ("elf", "config", "metadata", "sysroot", "rules")


@atexit.register
def end_streams() -> None:
    while _native.cancel_streams():
        time.sleep(0.05)


class Table:
    """Rows for whatever takes an Arrow stream, such as `pyarrow.table()`. It can be read again."""

    def __init__(self, name: str, open_stream: Callable[[], object]) -> None:
        self.name = name
        self._open_stream = open_stream

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._open_stream()

    def __repr__(self) -> str:
        return f"<contrail.Table {self.name!r}>"


@dataclass(frozen=True, repr=False)
class Verdict:
    """True only where `contrail check` ends with the status 0."""

    outcome: str  # "passed", "inconclusive", "violated" or "unmatched"
    is_damaged: bool
    text: str  # What the command prints,
    json: dict[str, Any]  # and what it writes with --json.

    def __bool__(self) -> bool:
        return self.outcome == "passed" and not self.is_damaged

    def __repr__(self) -> str:
        return self.text + ("The input is damaged.\n" if self.is_damaged else "")


def to_arguments(inputs: Sequence[str], options: Options) -> list[bytes]:
    words = []
    for name, given in options.items():
        flag = "--" + name.replace("_", "-")
        for value in given if isinstance(given, (list, tuple, range)) else [given]:
            if value is True:
                words.append(flag)
            elif isinstance(value, float):
                words.append(f"{flag}={value:.9f}")
            elif value is not None and value is not False:
                words.append(f"{flag}={value}")
    return [os.fsencode(word) for word in [*words, *map(guard_input, inputs)]]


def guard_input(path: str) -> str:
    return os.path.join(os.curdir, path) if path.startswith("-") and path != "-" else path


def ask(question: int, inputs: Sequence[str], options: Options) -> Any:
    return json.loads(_native.ask(question, to_arguments(inputs, options)))


def find_runs(inputs: Sequence[str]) -> list[list[str]]:
    """Rotated chunks, and a kernel trace with the other traces of its boot, are one run."""
    return [[os.fsdecode(bytes(path)) for path in run] for run in ask(_native.RUNS, inputs, {})]


def held_table(name: str, batches: list[_native.Batch]) -> Table:
    return Table(name, partial(_native.stream_batches, batches))


def number_layouts(names: Iterable[str]) -> dict[str, str]:
    """Where events of one name have several tables, none is to pass for all of them."""
    known = dict.fromkeys(names)
    return {name: f"{name}#1" if f"{name}#2" in known and f"{name}#1" not in known else name
            for name in known}


class Trace:
    """What `contrail.open()` gives. Options given to a method add to those of the trace."""

    def __init__(self, inputs: Sequence[str], options: Options) -> None:
        self.inputs = list(inputs)
        self._options = dict(options)
        self._directory = os.getcwd()

    def __repr__(self) -> str:
        return f"<contrail.Trace {', '.join(self.inputs)}>"

    def _arguments(self, more: Options) -> list[bytes]:
        if os.getcwd() == self._directory:
            return to_arguments(self.inputs, {**self._options, **more})
        options = {name: os.path.join(self._directory, str(value))
                   if name in PATH_OPTIONS and value else value
                   for name, value in self._options.items()}
        inputs = [os.path.join(self._directory, path) for path in self.inputs]
        return to_arguments(inputs, {**options, **more})

    def table(self, name: str, columns: Sequence[str] | None = None, **options: Option) -> Table:
        """One kind of event, or a table of the analysis. It streams, in memory that stays flat."""
        def open_stream() -> object:
            return _native.stream_scan(self._arguments({**options, "table": name,
                                                        "column": columns and list(columns)}))
        return Table(name, open_stream)

    def batches(self, **options: Option) -> Iterator[Table]:
        """As `tables()`, but piece by piece. The first piece of each table has no rows."""
        for name, batch in self._scan(options):
            yield held_table(name, [batch])

    def _scan(self, options: Options) -> Iterator[tuple[str, _native.Batch]]:
        return iter(partial(_native.next_batch, _native.open_scan(self._arguments(options))), None)

    def tables(self, **options: Option) -> dict[str, Table]:
        """Each kind of event, read in one pass into memory. With `analysis=True`, its tables."""
        batches: dict[str, list[_native.Batch]] = {}
        for name, batch in self._scan(options):
            batches.setdefault(name, []).append(batch)
        return {shown: held_table(shown, batches[name])
                for name, shown in number_layouts(batches).items()}

    def to_parquet(self, folder: PathName, *, force: bool = False, **options: Option) -> None:
        """Writes every table of each run. It needs pyarrow."""
        from ._parquet import write_run
        for inputs in find_runs(self.inputs):
            run = Trace(inputs, {**self._options, **options})
            run._directory = self._directory
            write_run(run, os.fspath(folder), force)

    def stats(self, **options: Option) -> Any:
        """What `contrail stats --json` writes."""
        return json.loads(_native.ask(_native.STATS, self._arguments(options)))

    def check(self, rules: PathName | Sequence[str], **options: Option) -> Verdict:
        """Holds the trace to a file of rules, or to a list of them."""
        if not isinstance(rules, (str, os.PathLike)):
            with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".rules") as file:
                print(*rules, sep="\n", file=file, flush=True)
                return self.check(file.name, **options)
        arguments = self._arguments({**options, "rules": rules})
        answer = json.loads(_native.ask(_native.CHECK, arguments))
        return Verdict(answer["outcome"], answer["is_damaged"], answer["text"], answer["verdict"])


def is_pipe(path: str) -> bool:
    return path == "-" or (os.path.exists(path) and stat.S_ISFIFO(os.stat(path).st_mode))


def open_pipe(path: str, options: Options) -> Trace:
    copy = tempfile.NamedTemporaryFile(prefix="contrail-")
    with builtins.open(sys.stdin.fileno() if path == "-" else path, "rb",
                       closefd=path != "-") as pipe:
        shutil.copyfileobj(pipe, copy)
    copy.flush()
    trace = open(copy.name, **options)
    weakref.finalize(trace, copy.close)
    return trace


def open(inputs: PathName | Iterable[PathName], /, **options: Option) -> Trace:
    """
    Opens whatever the commands read. The options are theirs, such as `elf="app.elf"`.

    A live input is read until it ends or until Ctrl-C, and its bytes are kept in a file.
    """
    paths = [os.fspath(path) for path in
             ([inputs] if isinstance(inputs, (str, os.PathLike)) else inputs)]
    if len(paths) != 1:
        find_runs(paths)
        return Trace(paths, options)
    if is_pipe(paths[0]) and not options.get("save"):
        return open_pipe(paths[0], options)
    if options.get("no_save"):
        raise _native.Error("a live input must be saved, since each table reads it again")
    kept = ask(_native.CAPTURE, paths, options)
    if kept is None:
        return Trace(paths, options)
    return Trace([os.fsdecode(bytes(kept))],
                 {name: value for name, value in options.items() if name not in LIVE_OPTIONS})
