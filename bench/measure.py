"""What the benchmarks share: timing commands side by side, and printing the figures."""

import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
CONTRAIL = BUILD / "contrail"
# Commands keep what a target sends there, and the real one is the user's.
STATE = tempfile.TemporaryDirectory(prefix="contrail-state-")
os.environ["XDG_STATE_HOME"] = STATE.name
SHARED = ROOT.parent / "shared"

Command = Sequence[str | os.PathLike[str]]


def run(command: Command) -> None:
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)


def seconds(commands: Sequence[Command], rounds: int = 5,
            prepare: Callable[[], None] = lambda: None) -> list[float]:
    """The median wall-clock time of each command. They take turns, after a round to warm up."""
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(rounds + 1):
        for command, own in zip(commands, times):
            prepare()
            start = time.perf_counter()
            run(command)
            own.append(time.perf_counter() - start)
    return [statistics.median(own[1:]) for own in times]


def peak_megabytes(command: Command) -> float:
    with tempfile.NamedTemporaryFile("r") as report:
        run(["/usr/bin/time", "-f", "%M", "-o", report.name, *command])
        return int(report.read()) * 1024 / 1e6


def megabytes(path: Path) -> float:
    files = [path] if path.is_file() else [file for file in path.rglob("*") if file.is_file()]
    return sum(file.stat().st_size for file in files) / 1e6


def peer(name: str) -> str | None:
    path = shutil.which(name)
    if not path:
        print(f"{name} is not on PATH: its columns are skipped.")
    return path


def print_table(title: str, head: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """In Markdown, as docs/performance.md has it."""
    widths = [max(len(row[column]) for row in [head, *rows]) for column in range(len(head))]
    print(f"\n{title}\n")
    for row in [head, ["-" * width for width in widths], *rows]:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths)) + " |")
