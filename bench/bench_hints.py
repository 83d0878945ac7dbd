"""Hints and CTF 2 against plain text, and converting CTF to CTF."""

import random
import shutil
import struct
import tempfile
from pathlib import Path

from measure import CONTRAIL, print_table, run, seconds

EVENT_COUNT = 2_000_000
PACKET_EVENTS = 2000

METADATA = """/* CTF 1.9 */
typealias integer ( size = 8 ) := u8;
typealias integer ( size = 32 ) := u32;
typealias integer ( size = 64 ) := u64;
trace { major = 1; minor = 9; byte_order = le; };
stream {
    packet.context := struct { u32 packet_size; u32 cpu_id; };
    event.header := struct { u64 timestamp; };
};
event {
    name = "sample";
    fields := struct {
        u32 channel;
        u32 value;
        floating_point ( exp_dig = 11, mant_dig = 53 ) volts;
        string source;
        u8 bytes[4] ( %s );
    } ( %s );
};
"""

HINTS = {
    "Plain fields": ("", 'format = "{source}: channel {channel} read {value:#x}"'),
    "Widths and grouping": ("", 'format = "{source:>8} {channel:02d} {value:,} {volts:>8.3f}"'),
    "Shortest float": ("", 'format = "{source}: channel {channel} is at {volts} V"'),
    "hexdump": ('printers = [ "hexdump" ]', ""),
}


def write_stream(path: Path) -> None:
    rng = random.Random(1)
    payloads = [struct.pack("<IId", rng.randrange(16), rng.getrandbits(24), rng.uniform(-12, 12))
                + rng.choice([b"adc\0", b"battery\0"]) + rng.randbytes(4) for _ in range(10007)]
    with path.open("wb") as file:
        for first in range(0, EVENT_COUNT, PACKET_EVENTS):
            body = b"".join(struct.pack("<Q", 997 * i) + payloads[i % len(payloads)]
                            for i in range(first, first + PACKET_EVENTS))
            file.write(struct.pack("<II", 8 * (8 + len(body)), 0) + body)


def print_row(name: str, plain: list[str | Path], other: list[str | Path]) -> list[str]:
    plain_s, other_s = seconds([[CONTRAIL, "print", *plain], [CONTRAIL, "print", *other]])
    return [name, f"{plain_s * 1000:.0f} ms", f"{other_s * 1000:.0f} ms",
            f"{other_s / plain_s:.2f}x"]


def main(work: Path) -> None:
    trace, output = work / "trace", work / "output"
    trace.mkdir()
    write_stream(trace / "stream")
    rows = []
    for name, hints in HINTS.items():
        (trace / "metadata").write_text(METADATA % hints)
        rows.append(print_row(name, [trace, "--no-hints"], [trace]))
    run([CONTRAIL, "convert", trace, "--ctf=2", "-o", output])
    rows.append(print_row("CTF 2", [trace, "--no-hints"], [output, "--no-hints"]))
    print_table(f"Printing {EVENT_COUNT:,} events", ["Case", "Plain text", "This", "Ratio"], rows)

    cases = {"To CTF 2": ["--ctf=2"], "Slice with half the events": ["--where", "channel < 8"]}
    times = seconds([[CONTRAIL, "convert", trace, "-o", output, *case] for case in cases.values()],
                    prepare=lambda: shutil.rmtree(output))
    print_table("Converting them", ["Case", "Time"],
                [[name, f"{time * 1000:.0f} ms"] for name, time in zip(cases, times)])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        main(Path(directory))
