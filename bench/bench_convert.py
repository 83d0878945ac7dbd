"""`contrail convert` beside rtems-record-lttng and beside a plain copy of the input."""

import base64
import shutil
import subprocess
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import measure

MAKE_RECORDS = measure.BUILD / "make_records"
LARGE = measure.SHARED / "captures/rtems6-arm-smp/large.bin"
STREAM_MEGABYTES = 240

# A name, the input, the options of both converters, and whether the peer can read it.
Case = tuple[str, Path, list[str], bool]


def simulate(path: Path, layout: str = "le32", version: int = 10, cpus: int = 4,
             megabytes: int = STREAM_MEGABYTES, addresses: tuple[str, ...] = ()) -> Path:
    with path.open("wb") as file:
        subprocess.run([MAKE_RECORDS, layout, str(version), str(cpus), str(megabytes), *addresses],
                       stdout=file, check=True)
    return path


def lengthen(path: Path) -> Path:
    """large.bin several times over, as one boot: each copy's uptime and counter go on from the
    last by a whole number of wraps, so only the anchors change."""
    data = LARGE.read_bytes()
    words = memoryview(bytearray(data)).cast("I")
    processor, uptime_low, wrap_ticks, frequency_hz = 9, 323, 1 << 22, 100_000_000
    body = next(i for i in range(2, len(words), 2) if words[i] == processor)
    anchors = [i for i in range(body, len(words), 2) if words[i] & 1023 == uptime_low]
    step = ((91 * frequency_hz // wrap_ticks * wrap_ticks) << 32) // frequency_hz
    with path.open("wb") as file:
        file.write(words[:body])
        for _ in range(STREAM_MEGABYTES * 10**6 // len(data) + 1):
            file.write(words[body:])
            for i in anchors:
                words[i + 3], words[i + 1] = divmod((words[i + 3] << 32) + words[i + 1] + step,
                                                    1 << 32)
    return path


def as_log(path: Path, compressed: bool) -> Path:
    data = zlib.compress(path.read_bytes(), 1) if compressed else path.read_bytes()
    mark = b" OF RECORDS BASE64 ZLIB ***\n" if compressed else b" OF RECORDS BASE64 ***\n"
    path.write_bytes(b"\n*** BEGIN" + mark + base64.encodebytes(data) + b"*** END" + mark)
    return path


def own_functions() -> tuple[str, ...]:
    table = subprocess.run(["nm", measure.CONTRAIL], capture_output=True, text=True, check=True)
    return tuple(line.split()[0] for line in table.stdout.splitlines() if " t " in line)[:200]


def cases(path: Path) -> Iterator[Case]:
    if LARGE.exists():
        yield "large.bin", LARGE, [], True
        yield "large.bin, lengthened", lengthen(path), [], True
    else:
        print("There is no ../shared: the real recording is skipped.")
    for layout in ["le32", "be32", "le64", "be64"]:
        yield f"simulated, {layout}", simulate(path, layout), [], True
    yield "simulated, 1 CPU", simulate(path, cpus=1), [], True
    yield "simulated, 256 CPUs", simulate(path, cpus=256), [], False
    yield "simulated, version 9", simulate(path, version=9), [], False
    yield ("simulated, -e", simulate(path, addresses=own_functions()),
           ["-e", str(measure.CONTRAIL)], True)
    yield "base64 log", as_log(simulate(path, megabytes=100), False), ["-t"], True
    yield "zlib log", as_log(simulate(path, megabytes=100), True), ["-t"], True


def row(case: Case, peer: str | None, output: Path) -> list[str]:
    name, path, options, peer_reads_it = case

    def empty_output() -> None:
        shutil.rmtree(output, ignore_errors=True)
        output.mkdir()

    def output_size(command: measure.Command) -> float:
        empty_output()
        measure.run(command)
        return measure.megabytes(output)

    ours: measure.Command = [measure.CONTRAIL, "convert", path, "-o", output, *options]
    copy = ["dd", f"if={path}", f"of={output / 'copy'}", "bs=256K"]
    theirs: list[measure.Command] = []
    if peer and peer_reads_it:
        theirs.append([peer, "-o", output, *options, path])
    own_s, copy_s, *peer_s = measure.seconds([ours, copy, *theirs], prepare=empty_output)
    empty_output()
    cells = [name, f"{measure.megabytes(path):.0f} MB", f"{own_s * 1e3:.0f} ms",
             f"{own_s / copy_s:.1f}x", f"{measure.peak_megabytes(ours):.0f} MB"]
    if not theirs:
        return cells + ["-"] * 3
    return cells + [f"{peer_s[0] * 1e3:.0f} ms", f"{peer_s[0] / own_s:.1f}x",
                    f"{output_size(ours) / output_size(theirs[0]):.0%}"]


def main() -> None:
    peer = measure.peer("rtems-record-lttng")
    with tempfile.TemporaryDirectory() as scratch:
        rows = [row(case, peer, Path(scratch, "output")) for case in cases(Path(scratch, "input"))]
    measure.print_table("contrail convert, and rtems-record-lttng as the peer",
                        ["Input", "Size", "Time", "Of a copy", "Memory", "Peer", "Speed-up",
                         "Output, of peer's"], rows)


if __name__ == "__main__":
    main()
