"""Each limit of docs/limits.md, just under and just past, with memory and CPU time capped."""

import contextlib
import gzip
import json
import os
import re
import shutil
import struct
import tarfile
import threading
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

import pytest

from caps import CPU_S, MIB, capped
from harness import CONTRAIL, IS_SANITIZED, ROOT, contrail, run
from link_harness import Project
from metadata_text import BYTE, CTF2, NEW, OLD, event, fragment, structure
from other_tracers import write_trace
from recorder_harness import FIXTURES, make_frame, split_frames
from records import Run, Target, as_log

STREAM = Run(Target(), length=1).stream
LOG = "\n".join(as_log(STREAM)).encode()
IMAGE = gzip.decompress((FIXTURES / "version-1/image.gz").read_bytes())
RULE = "cpu * switches >= 0"


@dataclass
class Limit:
    row: str  # How its row in the manual begins.
    most: int
    message: str
    command: Callable  # Makes an input of this size in the current directory.
    memory_mib: int = 128
    status: int = 1
    step: int = 1
    is_heavy: bool = False  # Under the sanitizers it would take too long.
    takes_seconds: bool = False  # Even in the optimised build.


LIMITS = []


def limit(*arguments, **options):
    return lambda command: LIMITS.append(Limit(*arguments, command, **options)) or command


def saved(data, name="input"):
    Path(name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return name


def after_zeros(size, data):
    with open("input", "wb") as file:
        file.seek(size)
        file.write(data)
    return "input"


def ctf(metadata, data=b"\1"):
    os.mkdir("trace")
    saved(metadata, "trace/metadata")
    saved(data, "trace/stream")
    return "trace"


def ctf2(**members):
    return CTF2 + fragment("event-record-class", name="e", payload_field_class=structure(**members))


def fields_of(count):
    """Type tN has 2^(N+1) - 1 fields, itself included."""
    types = "typedef struct { } t0;" + "".join(
        f"typedef struct {{ t{i} a; t{i} b; }} t{i + 1};" for i in range(19))
    members = []
    while count:
        level = (count + 1).bit_length() - 2
        members.append(f"t{level} m{len(members)};")
        count -= 2 ** (level + 1) - 1
    return types, "".join(members)


@limit("CPUs", 1024, "limit is 1024 CPUs")
def cpus(count):
    target = Target(cpus=count)
    chunks = (target.chunk(cpu, [*target.anchor(0), ("USER_0", 1, 0)]) for cpu in range(count))
    return "convert", saved(target.head() + b"".join(chunks)), "-o", "trace"


@limit("Threads listed", 262_143, "more than 262144 threads", memory_mib=256)
def listed_threads(count):
    target = Target()
    name = target.encode([("THREAD_NAME", 0, 65)])
    first = target.encode([("THREAD_ID", 0, 0)])[:4]
    threads = b"".join(first + struct.pack("<I", 0x0a010001 + i) + name for i in range(count))
    return "info", saved(target.head() + threads + target.chunk(0, target.anchor(0)))


@limit("Rings", 4096, "1 to 4096 rings")
def rings(count):
    frames = split_frames((FIXTURES / "version-1/stream.bin").read_bytes())
    return "info", saved(b"".join(
        make_frame(kind, body[:18] + struct.pack("<H", count) + body[20:] if kind == 1 else body, n,
                   version=1)
        for n, (kind, body) in enumerate(frames)))


@limit("Layers of encoding", 6, "more than 6 layers")
def layers(count):
    data = STREAM
    for _ in range(count - 1):
        data = gzip.compress(data)
    return "info", saved(data)


@limit("Inflation", 64 * MIB, "more than 64 MiB plus 1000 times", step=16 * MIB)
def inflation(size):
    megabyte = gzip.compress((b" " * 127 + b"\n") * 8192)
    return "info", saved(gzip.compress(megabyte * (size // MIB) + gzip.compress(LOG)))


@limit("Bytes before the first line end", 16 * MIB, "first 16 MiB have no line end")
def endless_line(size):
    return "info", after_zeros(size, b"\n" + LOG)


@limit("A memory image", 512, "over 512 MiB", takes_seconds=True)
def piped_image(size_mib):
    os.truncate(saved(IMAGE), size_mib * MIB)
    os.mkfifo("pipe")
    threading.Thread(target=run, args=("cp", "input", "pipe"), kwargs={"cwd": Path.cwd()}).start()
    return "info", "pipe"


@limit("Pieces of memory", 1024, "more than 1024 pieces")
def hex_pieces(count):
    def record(address, data):
        body = struct.pack(">BI", len(data) + 5, address) + data
        return f"S3{body.hex()}{~sum(body) & 0xff:02x}\n"
    return "info", saved("".join(record(at, IMAGE[at:at + 250]) for at in range(0, len(IMAGE), 250))
                         + "".join(record(2**30 + 2 * n, b"\1") for n in range(count - 1)))


@limit("Metadata", 64 * MIB, "larger than 64 MiB", memory_mib=256)
def metadata_size(size):
    return "print", ctf((OLD + event("u8 a;")).ljust(size))


@limit("Types inside one another", 128, "more than 128 deep")
def type_depth(depth):
    return "print", ctf(OLD + event("struct {" * (depth - 2) + "u8 a;" + "} a;" * (depth - 2)))


@limit("Fields in one event class", 262_144, "more than 262144 fields", status=3, is_heavy=True)
def class_fields(count):
    types, members = fields_of(count - 2)
    return "info", ctf(OLD + types + event("u8 a;" + members))


@limit("Fields in all classes", 1 << 20, "more than 1048576 fields", memory_mib=512, step=64,
       is_heavy=True)
def all_fields(count):
    types, members = fields_of((count - 1) // 8 - 2)
    return "info", ctf(OLD + types + "stream { event.header := struct { u8 id; }; };" + "".join(
        f"event {{ name = e; id = {i}; fields := struct {{ u8 a; {members} }}; }};"
        for i in range(8)), b"\1\1")


@limit("Search for lengths", 7000, "more than 200000000 steps", step=7000, is_heavy=True)
def search(count):
    return "info", ctf(OLD + event("".join(f"u8 n{i}; u8 a{i}[n{i}];" for i in range(count))),
                       bytes(count))


@limit("JSON values", 999_900, "more than 1000000 values", step=200, memory_mib=256)
def json_values(count):
    return "print", ctf(ctf2(a={**BYTE, "attributes": {"a": [0] * count}}))


@limit("Unknown attributes", 64, "more than 64 unknown attributes")
def attributes(count):
    hints = ", ".join(f"a{i} = 1" for i in range(count))
    return "print", ctf(NEW + event(f"u8 a ( {hints} );"))


@limit("Lists inside one another", 16, "more than 16 deep", step=2)
def list_depth(depth):
    return "print", ctf(NEW + event(f"u8 a ( a = {'[' * depth}1{']' * depth} );"))


@limit("An integer in CTF 2", 64, "64", step=8)
def integer(bits):
    return "print", ctf(ctf2(a={**BYTE, "length": bits}), bytes(bits // 8))


@limit("An integer in CTF 1.8", 65_536, "65536", step=8)
def wide_integer(bits):
    return "print", ctf(OLD + event(f"integer {{ size = {bits}; }} a;"), bytes(bits // 8))


@limit("A floating-point number", 64, "64", step=64)
def real(bits):
    kind = {**BYTE, "type": "fixed-length-floating-point-number", "length": bits}
    return "print", ctf(ctf2(a=kind), bytes(bits // 8))


@limit("Alignment", 30, "above 2^30 bits")
def alignment(power):
    return "print", ctf(OLD + event(f"integer {{ size = 8; align = {2**power}; }} a;"))


@limit("Values in an event's arrays", 1 << 21, "limit of 2097152 values", status=3, step=8)
def array_values(count):
    return "print", ctf(OLD + event(f"integer {{ size = 1; }} a[{count}];"), bytes(count // 8))


@limit("Event classes in a slice", 65_536, "at most 65536 event classes", memory_mib=384,
       is_heavy=True)
def slice_classes(count):
    header = "stream { event.header := struct { integer { size = 32; } id; }; };"
    classes = "".join(f"event {{ name = e; id = {i}; }};" for i in range(count))
    trace = ctf(OLD + header + classes, struct.pack(f"<{count}I", *range(count)))
    return "convert", trace, "--event=e", "-o", "slice"


@limit("An event in a slice", 255, "above 256 MiB", step=2, memory_mib=1200, takes_seconds=True)
def slice_event(size_mib):
    trace = ctf(OLD + event(f"u8 a[{size_mib * MIB}];"))
    os.truncate("trace/stream", size_mib * MIB)
    return "convert", trace, "--event=e", "-o", "slice"


@limit("Members of an archive", 100_000, "more than 100000 members", is_heavy=True)
def archive_members(count):
    metadata = (OLD + event("u8 a;")).encode()
    first = tarfile.TarInfo("metadata")
    first.size = len(metadata)
    return "info", saved(first.tobuf() + metadata.ljust(-(-first.size // 512) * 512, b"\0")
                         + tarfile.TarInfo("empty").tobuf() * (count - 1) + bytes(1024))


@limit("A trace of perf or Zephyr", 4096, "more than 4096 CPUs")
def translated_cpus(count):
    return "stats", write_trace(Path("trace"), {"cycles": {"perf_cpu": "I"}},
                                [(1, "cycles", count - 1)], 'tracer_name = "perf";')


@limit("A trace of perf or Zephyr", MIB, "above 1 MiB")
def translated_event(size):
    header = "stream { event.header := struct { u8 timestamp; }; };"
    return "stats", ctf(OLD + 'env { tracer_name = "perf"; };' + header + event(f"u8 a[{size}];"),
                        b"\1" * (size + 1))


@pytest.mark.parametrize("size, events", [(MIB - 99, 196), (MIB + 99, 98)])
def test_the_search_for_events_after_damage(tmp_path, size, events):
    trace = write_trace(tmp_path, {"tick": {}}, [(time, "tick") for time in range(1, 101)])
    whole = (trace / "stream").read_bytes()
    (trace / "stream").write_bytes(whole + b"\xaa" * size + whole)
    assert capped("print", trace, status=3).stdout.count("tick") == events


@limit("Width and precision", 1000, "above 1000", status=0)
def format_width(width):
    return "print", ctf(NEW + f'event {{ name = e; fields := struct {{ u8 a; }} '
                              f'( format = "{{a:{width}}}" ); }};')


@limit("Times that a format", 4096, "4096", status=0)
def format_repeats(count):
    return "print", ctf(NEW + f'event {{ name = e; fields := struct {{ u8 a; }} '
                              f'( format = "{"{a}" * count}" ); }};')


@limit("A file that a person writes", MIB, "larger than 1 MiB", is_heavy=True)
def rule_file(size):
    return "check", saved(STREAM), "--rules", saved(
        (f"{RULE}\n" * (size // (len(RULE) + 1))).ljust(size), "rules")


@limit("A file that a person writes", MIB, "larger than 1 MiB")
def event_names(size):
    return "info", saved(STREAM), "-c", saved("[EventNames]".ljust(size, "\n"), "names")


@limit("One rule", 1000, "longer than 1000 bytes")
def rule(size):
    return "check", saved(STREAM), "--rules", saved(
        RULE.replace("*", "*" * (size - len(RULE) + 1)), "rules")


@limit("A saved `stats --json`", 256 * MIB, "larger than 256 MiB", memory_mib=768,
       takes_seconds=True)
def baseline(size):
    figures = contrail("stats", "--json", saved(STREAM)).stdout
    return "stats", "input", "--baseline", saved(figures.encode().ljust(size), "old.json")


@limit("Runs in a pool", 100_000, "at most 100000 runs", memory_mib=512, is_heavy=True)
def runs(count):
    pool = json.loads(contrail("stats", "--pool", "--json", saved(STREAM)).stdout)
    return "stats", "--pool", saved(json.dumps({**pool, "runs": pool["runs"] * count}), "pool.json")


@limit("Hops of an interval", 16, "at most 16 hops", status=2)
def hops(count):
    return "stats", saved(STREAM), "--interval=" + "..".join(f"USER_{n}" for n in range(count))


@limit("Comparisons in `--where`", 500, "more than 1000 terms", status=2)
def terms(count):
    return "print", saved(STREAM), "--where", " or ".join(["data >= 0"] * count)


# The memory is the assembler's and the compiler's.
@limit("Functions traced", 20_000, "the limit is 20000", memory_mib=1536, takes_seconds=True)
def traced_functions(count):
    saved("".join(f".globl f{i}\n.type f{i}, @function\n.section .text.f{i}\n"
                  f"f{i}: ret\n.size f{i}, 1\n" for i in range(count))
          + '.section .note.GNU-stack, ""\n', "many.s")
    objects = Project(Path.cwd()).compile(main_c="int main(void) { return 0; }")
    run("gcc", "-c", "many.s")
    return "link", "--trace=f[0-9]*", "--", "gcc", "many.o", *objects


@limit("`--read-limit`", 4096, "1 to 4096", status=2, memory_mib=512, is_heavy=True)
def read_limit(size):
    objects = Project(Path.cwd()).compile(main_c="int main(void) { return 0; }")
    return "link", "--trace=main", f"--read-limit={size}", "--", "gcc", *objects


@pytest.mark.parametrize("is_past", [False, True], ids=["under", "past"])
@pytest.mark.parametrize("case", LIMITS, ids=lambda case: case.command.__name__)
def test_limit(case, is_past, tmp_path):
    if (case.is_heavy or case.takes_seconds) and IS_SANITIZED:
        pytest.skip("too slow under the sanitizers; the optimised build runs it")
    with contextlib.chdir(tmp_path):
        result = capped(*case.command(case.most + case.step * is_past),
                        memory_mib=case.memory_mib, cpu_s=30 if case.takes_seconds else CPU_S,
                        status=case.status * is_past)
    shutil.rmtree(tmp_path)
    assert (case.message in result.stderr) == is_past


def test_every_limit_in_the_manual_is_tried():
    refused = (ROOT / "docs/limits.md").read_text().split("\n## ")[1]
    rows = set(re.findall(r"^\| (.+?) \|", refused, re.M)) - {"What"}
    rows.remove("The recorder's memory, through `gdb://`")  # It takes a server: test_debugger.py.
    assert {row for row in rows if not any(row.startswith(case.row) for case in LIMITS)} == set()


@pytest.mark.parametrize("words", [
    "info /dev/zero", "convert /dev/zero -o trace", "info input -e /dev/zero",
    "info input -c /dev/zero", "check input --rules /dev/zero", "stats input --baseline /dev/zero",
    "control serial://absent -f /dev/zero", "link -C /dev/zero -- gcc input"])
def test_an_endless_file_is_refused(words, tmp_path):
    (tmp_path / "input").write_bytes(STREAM)
    assert "/dev/zero" in capped(*words.split(), cwd=tmp_path, status=1).stderr
    assert os.listdir(tmp_path) == ["input"]


@pytest.mark.parametrize("size_mib", [20, 600])
def test_a_compressed_image_needs_no_memory_for_its_size(size_mib, tmp_path):
    if size_mib > 512 and IS_SANITIZED:
        pytest.skip("too slow under the sanitizers; the optimised build runs it")
    blank = zlib.compress(b"\n" + bytes(MIB - 1))
    (tmp_path / "input").write_bytes(blank * (size_mib - 2) + zlib.compress(IMAGE) + blank)
    assert "17 records" in capped("info", tmp_path / "input", cpu_s=30).stdout
    assert "set by TMPDIR" in contrail("info", tmp_path / "input", status=1,
                                       env={**os.environ, "TMPDIR": "/dev/null"}).stderr


def test_a_thousand_streams_are_written_with_few_descriptors(tmp_path):
    with contextlib.chdir(tmp_path):
        run("prlimit", "--nofile=16", CONTRAIL, *cpus(1000))
        run("prlimit", "--nofile=16", CONTRAIL, "convert", "trace", "--event=USER_0", "-o", "slice")
        assert contrail("print", "slice").stdout.count("USER_0") == 1000
