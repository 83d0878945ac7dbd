"""Events into pyarrow, beside Babeltrace's Python binding."""

import subprocess
import tempfile
from pathlib import Path

import measure
from bench_convert import LARGE, simulate
from bench_print import convert, count_events, milliseconds, record_ust

PYTHON = measure.BUILD / "python-tools/bin/python"
DEBIANS_PYTHON = "/usr/bin/python3"
PEER_EVENTS = 200_000

OURS = f"""
import sys, time, warnings
sys.path.insert(0, "{measure.BUILD}/python/site")
import contrail, pyarrow
warnings.simplefilter("ignore")
def load():
    start = time.perf_counter()
    tables = [pyarrow.table(table) for table in contrail.open(sys.argv[1]).tables().values()]
    return (time.perf_counter() - start) / sum(map(len, tables))
def stream():
    table = contrail.open(sys.argv[1]).table("sched_switch")
    return sum(map(len, pyarrow.RecordBatchReader.from_stream(table)))
"""

# It only gathers each event's values as Python's own, and builds no table.
THEIRS = f"""
import sys, time, itertools, bt2
def plain(field):
    for kind, make in ((bt2._IntegerFieldConst, int), (bt2._RealFieldConst, float),
                       (bt2._StringFieldConst, str)):
        if isinstance(field, kind):
            return make(field)
    return [plain(part) for part in field] if isinstance(field, bt2._ArrayFieldConst) else None
start = time.perf_counter()
rows = [(message.event.name, message.default_clock_snapshot.ns_from_origin,
         [plain(field) for field in message.event.payload_field.values()])
        for message in itertools.islice(bt2.TraceCollectionMessageIterator(sys.argv[1]),
                                        {PEER_EVENTS})
        if type(message) is bt2._EventMessageConst]
print((time.perf_counter() - start) / len(rows))
"""


def seconds_an_event(python: str | Path, program: str, trace: Path) -> float:
    return float(subprocess.run([python, "-c", program, trace], capture_output=True,
                                check=True).stdout)


def compare(name: str, trace: Path, for_peer: Path) -> list[str]:
    ours = seconds_an_event(PYTHON, OURS + "print(sorted(load() for _ in range(5))[2])", trace)
    theirs = seconds_an_event(DEBIANS_PYTHON, THEIRS, for_peer)
    return [name, count_events(trace), f"{theirs * 1e6:.1f} us", f"{ours * 1e9:.0f} ns",
            f"{theirs / ours:.0f}x"]


def compare_with_peer(directory: Path, recording: Path) -> None:
    flight = convert(measure.ROOT / "examples/flight.log", directory / "flight")
    simulated = convert(recording, directory / "simulated")
    rows = [compare("RTEMS port, flight.log as CTF", flight, flight),
            compare("RTEMS, simulated, CTF", simulated, simulated),
            compare("RTEMS, simulated, recording", recording, simulated)]
    if LARGE.exists():
        real = convert(LARGE, directory / "real")
        rows.append(compare("RTEMS, 2 CPUs, CTF", real, real))
    for count in (20_000, 3_000_000) if measure.peer("lttng-sessiond") else ():
        ust = record_ust(directory / f"ust{count}", count)
        rows.append(compare("LTTng-UST", ust, ust))
    measure.print_table("All events into pyarrow, for each event",
                        ["Trace", "Events", "python3-bt2", "contrail", "Faster"], rows)


def compare_lengths(directory: Path, recording: Path) -> None:
    rows = []
    for path in recording, simulate(directory / "longer.bin", megabytes=240):
        stream: measure.Command = [PYTHON, "-c", OURS + "stream()", path]
        parquet: measure.Command = [
            PYTHON, "-c", OURS + "contrail.open(sys.argv[1]).to_parquet(sys.argv[2], force=True)",
            path, directory / "tables"]
        rows.append([count_events(path),
                     *map(milliseconds, measure.seconds([stream, parquet], rounds=1)),
                     *(f"{measure.peak_megabytes(each):.0f} MB" for each in (stream, parquet))])
    measure.print_table("Ten times the length, with Python's start",
                        ["Events", "Stream", "Parquet", "Stream, peak", "Parquet, peak"], rows)


def main() -> None:
    if not PYTHON.exists():
        print("There is no build/python-tools: the tables are skipped.")
        return
    with tempfile.TemporaryDirectory() as name:
        recording = simulate(Path(name, "simulated.bin"), megabytes=24)
        compare_with_peer(Path(name), recording)
        compare_lengths(Path(name), recording)


if __name__ == "__main__":
    main()
