"""FOLDER/TABLE/run=RUN/part-N.parquet, which query engines read as tables with a column `run`."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path
from urllib.parse import quote

import pyarrow
import pyarrow.parquet

from ._native import Error
from ._trace import Trace, number_layouts

HELD_BYTES = 64 << 20


def folder_name(table: str) -> str:
    """Readers pass over a name that begins with a dot or an underscore."""
    name = quote(table, safe="") or "%"
    return f"%{ord(name[0]):02X}{name[1:]}" if name[0] in "._" else name


def run_name(inputs: list[str]) -> str:
    return os.fsencode(inputs[0]).decode(errors="replace")


def make_room_for_run(names: list[str]) -> list[str]:
    """An event's own field of that name gives way."""
    taken = {name.lower() for name in names}
    number = next(number for number in range(2, len(names) + 3) if f"run_{number}" not in taken)
    return [f"{name}_{number}" if name.lower() == "run" else name for name in names]


class Parts:
    """The files of one table. None stays open, since a trace may have thousands of tables."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.held: list[pyarrow.Table] = []
        self.held_bytes = 0
        self.count = 0
        folder.mkdir()

    def write(self) -> None:
        if self.held:
            rows = pyarrow.concat_tables(self.held)
            pyarrow.parquet.write_table(rows.rename_columns(make_room_for_run(rows.column_names)),
                                        self.folder / f"part-{self.count:06}.parquet",
                                        compression="zstd")
            self.held, self.held_bytes, self.count = [], 0, self.count + 1


def write_tables(run: Trace, staging: Path) -> dict[str, Parts]:
    tables: dict[str, Parts] = {}
    held_bytes = 0
    for analysis in False, True:
        for batch in run.batches(analysis=analysis):
            if batch.name not in tables:
                tables[batch.name] = Parts(staging / str(len(tables)))
            rows = pyarrow.table(batch)
            tables[batch.name].held.append(rows)
            tables[batch.name].held_bytes += rows.nbytes
            held_bytes += rows.nbytes
            while held_bytes > HELD_BYTES:
                largest = max(tables.values(), key=lambda parts: parts.held_bytes)
                held_bytes -= largest.held_bytes
                largest.write()
    for parts in tables.values():
        parts.write()
    return tables


def write_run(run: Trace, folder: str, force: bool) -> None:
    """Nothing shows until the whole run is written. Its table of recordings comes last of all."""
    partition = "run=" + quote(run_name(run.inputs), safe="")
    os.makedirs(folder, exist_ok=True)
    earlier = [place for table in Path(folder).iterdir() if (place := table / partition).is_dir()]
    if earlier and not force:
        raise Error(f"{folder} has the run {run.inputs[0]} already; force replaces it")
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as staging:
        tables = write_tables(run, Path(staging))
        moves = [(place, Path(staging, f"old-{number}")) for number, place in enumerate(earlier)]
        names = number_layouts(tables)
        moves += [(tables[name].folder, Path(folder, folder_name(names[name]), partition))
                  for name in sorted(tables, key=lambda name: name == "recordings")]
        move_all(moves)


def move_all(moves: list[tuple[Path, Path]]) -> None:
    done = []
    try:
        for source, place in moves:
            place.parent.mkdir(exist_ok=True)
            done.append((source.rename(place), source))
    except BaseException:
        for place, source in reversed(done):
            place.rename(source)
        raise
