"""The whole of `contrail stats` beside babeltrace2's mere decoding, and its memory."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import measure
from bench_convert import LARGE, lengthen, simulate

LINUX = measure.SHARED / "ctf/1.8/valid/tracecompass-many-threads"


def convert(recording: Path, trace: Path) -> Path:
    shutil.rmtree(trace, ignore_errors=True)
    measure.run([measure.CONTRAIL, "convert", recording, "-o", trace])
    return trace


def traces(scratch: Path) -> Iterator[tuple[str, Path]]:
    if measure.SHARED.exists():
        yield "large.bin as CTF", convert(LARGE, scratch / "trace")
        yield "tracecompass-many-threads", LINUX
    else:
        print("There is no ../shared: the real traces are skipped.")
    for cpus in [1, 4]:
        recording = simulate(scratch / "records", cpus=cpus, megabytes=24)
        yield f"simulated, {cpus}-CPU", convert(recording, scratch / "trace")


def count(command: str, trace: Path, key: str) -> int:
    text = subprocess.run([measure.CONTRAIL, command, "--json", trace], capture_output=True,
                          check=True).stdout
    value = json.loads(text)[key]
    return len(value) if isinstance(value, list) else int(value)


def time_stats(scratch: Path) -> None:
    babeltrace = measure.peer("babeltrace2")
    rules = scratch / "rules"
    rules.write_text("thread * switch_ins >= 0\ncpu * load <= 100%\n")
    variants: list[list[str | Path]] = [["stats"], ["stats", "--json"], ["stats", "--explain"],
                                        ["check", "--rules", rules]]
    rows = []
    for name, trace in traces(scratch):
        commands: list[measure.Command] = [[measure.CONTRAIL, *each, trace] for each in variants]
        if babeltrace:
            commands.append([babeltrace, "-o", "dummy", trace])
        times = measure.seconds(commands, rounds=3)
        theirs = times[-1] if babeltrace else None
        rows.append([name, str(count("info", trace, "events")),
                     f"{theirs:.3f} s" if theirs else "-",
                     *(f"{ours:.3f} s" + (f" ({theirs / ours:.1f}x)" if theirs else "")
                       for ours in times[:len(variants)])])
    measure.print_table("Timing analysis (target: stats 5x faster than babeltrace2 decodes)",
                        ["Trace", "Events", "babeltrace2 -o dummy", "stats", "stats --json",
                         "stats --explain", "check"], rows)


def recordings(scratch: Path) -> Iterator[tuple[str, Path]]:
    for megabytes in [24, 240]:
        yield f"simulated, {megabytes} MB", simulate(scratch / "records", megabytes=megabytes)
    if LARGE.exists():
        yield "large.bin", LARGE
        yield "large.bin, lengthened", lengthen(scratch / "records")


def weigh_stats(scratch: Path) -> None:
    rows = []
    for name, recording in recordings(scratch):
        peaks = [measure.peak_megabytes([measure.CONTRAIL, *words.split(), recording])
                 for words in ["stats", "stats --json --explain"]]
        rows.append([name, str(count("info", recording, "events")),
                     str(count("stats", recording, "threads")),
                     *(f"{peak:.1f} MB" for peak in peaks)])
    measure.print_table("Peak memory (target: flat at ten times the length)",
                        ["Recording", "Events", "Threads", "stats", "stats --json --explain"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        time_stats(Path(directory))
        weigh_stats(Path(directory))
