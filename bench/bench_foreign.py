"""What `contrail stats` costs on Zephyr's and perf's CTF, beside the same events in our own."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import measure

EVENTS = 300_000
# Each has one stream. The number is the size of its time stamps, in bytes.
TRACES = {"Zephyr": ("foreign/zephyr-ram", 4),
          "perf": ("ctf/1.8/valid/tracecompass-perf-taskset2", 8)}


def lengthen(trace: Path, stamp_size: int, copy: Path) -> Path:
    """Repeats the stream, each time with later stamps."""
    text = subprocess.run([measure.CONTRAIL, "print", "--clock-cycles", trace], check=True,
                          capture_output=True, text=True).stdout
    times = [int(time) for time in re.findall(r"^\[(\d+)\]", text, re.MULTILINE)]
    data = next(path for path in trace.iterdir() if path.name != "metadata").read_bytes()

    def stamp(time: int) -> bytes:
        return (time % (1 << 8 * stamp_size)).to_bytes(stamp_size, "little")

    if stamp_size == 4:  # There are no packets, and the buffer has room left.
        data = data[:data.rindex(stamp(times[-1]))]
    by_stamp = {stamp(time): time for time in times}
    parts = re.split(b"(%s)" % b"|".join(map(re.escape, by_stamp)), data)
    period = times[-1] - times[0] + 1000
    copy.mkdir()
    shutil.copyfile(trace / "metadata", copy / "metadata")
    (copy / "stream").write_bytes(b"".join(
        stamp(by_stamp[part] + turn * period) if index % 2 else part
        for turn in range(EVENTS // len(times)) for index, part in enumerate(parts)))
    return copy


def count_instructions(trace: Path) -> int:
    report = trace.with_suffix(".callgrind")
    measure.run(["valgrind", "--tool=callgrind", f"--callgrind-out-file={report}",
                 measure.CONTRAIL, "stats", trace])
    return int(re.findall(r"^summary: (\d+)", report.read_text(), re.MULTILINE)[0])


def main(scratch: Path) -> None:
    rows = []
    for name, (path, stamp_size) in TRACES.items():
        trace = lengthen(measure.SHARED / path, stamp_size, scratch / name)
        own = scratch / f"{name}-translated"
        measure.run([measure.CONTRAIL, "convert", "--translate", trace, "-o", own])
        theirs, ours = (count_instructions(each) / EVENTS for each in (trace, own))
        rows.append([name, f"{theirs:.0f}", f"{ours:.0f}", f"{theirs / ours:.2f}x"])
    measure.print_table("Instructions an event in stats (target: 1.5x our own CTF)",
                        ["Tracer", "As recorded", "After convert --translate", "Ratio"], rows)


if __name__ == "__main__":
    if not measure.SHARED.exists():
        print("There is no ../shared: other tracers' traces are skipped.")
    elif measure.peer("valgrind"):
        with tempfile.TemporaryDirectory() as directory:
            main(Path(directory))
