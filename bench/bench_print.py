"""`contrail print` and `contrail info` beside babeltrace2, with the output to /dev/null."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import measure
from bench_convert import LARGE, own_functions, simulate
from measure import CONTRAIL

MANY_THREADS = measure.SHARED / "ctf/1.8/valid/tracecompass-many-threads"
UST_WORKLOAD = measure.BUILD / "ust_workload"
UST_EVENTS = 3_000_000
SIMULATED_MEGABYTES = 24


def convert(source: Path, output: Path, *options: str) -> Path:
    measure.run([CONTRAIL, "convert", source, "-o", output, *options])
    return output


def record_ust(output: Path, count: int) -> Path:
    measure.run([measure.ROOT / "tests/ust/record.sh", output, "--blocking-timeout=inf", "",
                 UST_WORKLOAD, str(count)])
    return output


def traces(directory: Path, recording: Path) -> Iterator[tuple[str, Path]]:
    if LARGE.exists():
        yield "RTEMS, 2 CPUs", convert(LARGE, directory / "real")
    yield "RTEMS, simulated, 4 CPUs", convert(recording, directory / "simulated")
    if measure.peer("lttng-sessiond") and UST_WORKLOAD.exists():
        yield "LTTng-UST", record_ust(directory / "ust", UST_EVENTS)
    if MANY_THREADS.exists():
        yield "Linux, many-threads", MANY_THREADS


def count_events(trace: Path) -> str:
    output = subprocess.run([CONTRAIL, "info", "--json", trace], capture_output=True, check=True)
    return f"{json.loads(output.stdout)['events'] / 1e6:.2f} M"


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms"


def compare_with_peer(named_traces: list[tuple[str, Path]], peer: str) -> None:
    rows = []
    for name, trace in named_traces:
        text, ours, dummy, info = measure.seconds(
            [[peer, trace], [CONTRAIL, "print", trace],
             [peer, "-o", "dummy", trace], [CONTRAIL, "info", trace]], rounds=3)
        rows.append([name, count_events(trace),
                     milliseconds(text), milliseconds(ours), f"{text / ours:.1f}x",
                     milliseconds(dummy), milliseconds(info), f"{dummy / info:.1f}x"])
    measure.print_table("Printing and counting",
                        ["Trace", "Events", "babeltrace2", "print", "Faster", "-o dummy", "info",
                         "Faster"], rows)


def compare_with_text(named_traces: list[tuple[str, Path]]) -> None:
    rows = []
    for name, trace in named_traces:
        text, *others = measure.seconds([[CONTRAIL, "print", trace],
                                         [CONTRAIL, "print", trace, "--format=csv"],
                                         [CONTRAIL, "print", trace, "--format=jsonl"]])
        rows.append([name, milliseconds(text), *(f"{other / text:.2f}x" for other in others)])
    measure.print_table("Time of other forms, against plain text",
                        ["Trace", "Text", "CSV", "JSON Lines"], rows)


def compare_inputs(directory: Path, recording: Path, peer: str) -> None:
    """The peer reads each recording's conversion, and the converting is not counted."""
    calls = simulate(directory / "calls.bin", megabytes=SIMULATED_MEGABYTES,
                     addresses=own_functions())
    crowded = simulate(directory / "crowded.bin", cpus=32, megabytes=SIMULATED_MEGABYTES)
    inputs: list[tuple[str, Path, list[str]]] = [
        ("Recording", recording, []), ("Recording, 32 CPUs", crowded, []),
        ("Recording, -e", calls, ["-e", str(CONTRAIL)])]
    rows = []
    for number, (name, path, options) in enumerate(inputs):
        trace = convert(path, directory / f"input{number}", *options)
        theirs, ours = measure.seconds([[peer, trace], [CONTRAIL, "print", path, *options]],
                                       rounds=1)
        rows.append([name, milliseconds(theirs), milliseconds(ours), f"{theirs / ours:.1f}x"])
    measure.print_table("Printing with no converting first",
                        ["Input", "babeltrace2", "print", "Faster"], rows)


def compare_lengths(directory: Path, recording: Path) -> None:
    longer = simulate(directory / "longer.bin", megabytes=10 * SIMULATED_MEGABYTES)
    inputs = [("Recording", recording), ("Recording", longer),
              ("CTF", directory / "simulated"), ("CTF", convert(longer, directory / "longer"))]
    rows = []
    for name, path in inputs:
        commands: list[measure.Command] = [[CONTRAIL, "print", path], [CONTRAIL, "info", path]]
        rows.append([name, count_events(path),
                     *map(milliseconds, measure.seconds(commands, rounds=1)),
                     *(f"{measure.peak_megabytes(command):.0f} MB" for command in commands)])
    measure.print_table("Ten times the length",
                        ["Input", "Events", "print", "info", "print, peak", "info, peak"], rows)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        recording = simulate(directory / "simulated.bin", megabytes=SIMULATED_MEGABYTES)
        named_traces = list(traces(directory, recording))
        if peer := measure.peer("babeltrace2"):
            compare_with_peer(named_traces, peer)
            compare_inputs(directory, recording, peer)
        compare_with_text(named_traces)
        compare_lengths(directory, recording)


if __name__ == "__main__":
    main()
