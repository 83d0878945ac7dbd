"""Building programs with the recorder, and reading what they record."""

import functools
import json
import struct
import tempfile
from pathlib import Path

from harness import ROOT, contrail, run, tool

RECORDER = ROOT / "recorder"
SOURCES = ROOT / "tests" / "recorder"
FIXTURES = ROOT / "tests" / "fixtures" / "recorder"
CORE = sorted([*RECORDER.glob("core/*.c"), *RECORDER.glob("transports/*.c")])
WARNINGS = ["-Wall", "-Wextra", "-Wshadow", "-Werror"]

_scratch = tempfile.TemporaryDirectory()
SCRATCH = Path(_scratch.name)


@functools.cache
def _compile(name, flags, compiler):
    """A failure is remembered too, or every test would wait for it."""
    program = Path(tempfile.mkdtemp(dir=SCRATCH)) / name
    return program, run(
        tool(compiler), "-O1", "-no-pie", "-pthread", *WARNINGS, "-I", SOURCES / "fake",
        "-I", RECORDER / "include", SOURCES / "fake" / f"{name}.c", SOURCES / "fake" / "port.c",
        *CORE, *flags, "-o", program, status=None)


def build_on_fake_port(name, *flags, compiler="gcc"):
    program, result = _compile(name, flags, compiler)
    assert result.returncode == 0, result.stderr
    return program


def puppet(bits=32, cpus=2):
    """The command that runs tests/recorder/fake/puppet.c."""
    checks = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"] if bits == 32 else []
    return [build_on_fake_port("puppet", f"-DCONTRAIL_COUNTER_BITS={bits}",
                               f"-DCONTRAIL_RING_COUNT={cpus}", *checks)]


def big_endian_puppet():
    return [tool("qemu-ppc"), build_on_fake_port("puppet", "-static", "-latomic",
                                                 compiler="powerpc-linux-gnu-gcc")]


def play(script, target=None):
    """Runs commands, given in a list or between semicolons. Returns the bytes and the answers."""
    commands = script.split(";") if isinstance(script, str) else script
    result = run(*(target or puppet()), stdin="".join(f"{c.strip()}\n" for c in commands).encode())
    return result.stdout.encode(errors="surrogateescape"), result.stderr.splitlines()


def without_ends(text):
    """What `print` shows of the target's own events."""
    return "".join(line for line in text.splitlines(True) if " RECORDING_END: " not in line)


def so_far(data):
    """The trace of a target that goes on recording, which the user has stopped reading."""
    return Trace(data, "--limit", len(data))


class Trace:
    """What Contrail makes of a path, or of bytes."""

    def __init__(self, source, *options, status=0):
        if isinstance(source, bytes):
            path = SCRATCH / "capture.bin"
            path.write_bytes(source)
            source = path
        result = contrail("print", "--format=jsonl", source, *options, status=status)
        self.status = result.returncode
        self.messages = result.stderr
        events = [json.loads(line) for line in result.stdout.splitlines()]
        self.events = [event for event in events
                       if event["name"] not in ("RECORDING_END", "COVERAGE")]
        self.coverage = [event for event in events if event["name"] == "COVERAGE"]
        self.ends = [event for event in events if event["name"] == "RECORDING_END"]
        self.info = json.loads(contrail("info", "--json", source, *options,
                                        status=self.status).stdout)
        self.lost = self.info["lost"]

    def named(self, name):
        return [event for event in self.events if event["name"] == name]

    def fields(self, name):
        return [event["fields"] for event in self.named(name)]

    def numbered(self):
        """The numbered events, each checked against its second field."""
        events = [event for event in self.events if event["name"] in ("number", "odd")]
        for event in events:
            value, check = event["fields"]["value"], event["fields"]["check"]
            mask = 0xFFFFFFFF if event["name"] == "number" else 0xFF
            assert check in (~value & mask, "abcdefghij"[value % 11:]), event
        return events

    def numbers(self):
        return [event["fields"]["value"] for event in self.numbered()]


def crc32c(data, crc=0):
    crc ^= 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    return crc ^ 0xFFFFFFFF


def make_frame(kind, content, sequence, boot=0, version=2):
    header = b"\xc1\x43\x9e" + struct.pack("<BBxHII", version, kind, len(content), sequence, boot)
    check = crc32c(header)
    return header + struct.pack("<I", check) + content + struct.pack("<I", crc32c(content, check))


def split_frames(data):
    """By docs/wire-format.md alone. Gives each frame's type and content."""
    while data:
        kind, size = struct.unpack_from("<4xBxH", data)
        assert data[:24 + size] == make_frame(kind, data[20:20 + size],
                                              *struct.unpack_from("<II", data, 8), version=data[3])
        yield kind, data[20:20 + size]
        data = data[24 + size:]
