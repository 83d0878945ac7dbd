"""Where the fuzzers start: small inputs of every kind, from the generators of the other tests."""

import base64
import gzip
import json
import re
import shutil
import struct
import zlib
from pathlib import Path

import random_ctf
import records
import tld_files
import traces
import view_traces
from harness import ROOT, contrail, run, tool
from other_tracers import ZEPHYR, write_perf_trace, write_trace, zephyr_story
from recorder_harness import crc32c, split_frames
from records import Item, Run, Target

HERE = Path(__file__).resolve().parent
FIXTURES = ROOT / "tests/fixtures"
SEPARATOR = b"\n--stream--\n"
# As lengths, tags, ids and text, ones suit almost any metadata.
ONES = SEPARATOR + b"\1" * 40 + b"\1\1\0" * 20


def paragraphs(name):
    return (HERE / "seeds" / name).read_bytes().rstrip().split(b"\n\n")


def join_trace(directory):
    streams = sorted(path for path in directory.iterdir() if path.name != "metadata")
    return SEPARATOR.join(path.read_bytes() for path in [directory / "metadata", *streams])


def record_streams():
    for number, layout in enumerate(records.LAYOUTS):
        target = Target(layout, version=9 + number % 2, cpus=1 + number % 3, ring=16)
        yield Run(target, seed=number, length=3, mean_step=0.1, drain_period=1.4,
                  counters_are_shared=number < 2).stream
        target = Target(layout, version=10 - number % 2)
        names = [name for name in records.BOTH_NUMBERS if name not in records.CHUNK_EVENTS
                 and not re.fullmatch(r"USER_\d\d+", name)][8:]
        items = [Item(name, 10 * n, 0x0a010001) for n, name in enumerate(names)]
        yield target.head({0x0a010001: "INIT"}) + target.chunk(0, target.anchor(0) + items)


def console_logs():
    target = Target()
    stream = target.head() + target.chunk(0, target.anchor(0) + records.switch(5, 1, 2) * 4)
    plain, packed = records.as_log(stream), records.as_log(stream, compressed=True)
    yield "\n".join(plain + packed).encode()
    yield "\r\n".join(f"[{n:5}.0] \033[0m{line}" for n, line in enumerate(packed)).encode()
    yield "\r".join(plain[:5] + ["other output"] + plain[5:-2]).encode()
    yield "\r\n".join(plain).encode("utf-16")
    yield gzip.compress("\n".join(plain).encode(), compresslevel=0, mtime=0)
    yield base64.encodebytes(stream)
    yield base64.encodebytes(zlib.compress(stream))
    yield b"banner\r\n" + stream
    yield (FIXTURES / "recorder/version-1/dump.log").read_bytes()


def every_ctf2_class():
    def bits(kind, length, **more):
        return {"type": f"fixed-length-{kind}", "length": length, "byte-order": "big-endian",
                **more}

    def structure(**members):
        return {"type": "structure", "member-classes": [{"name": name, "field-class": kind}
                                                        for name, kind in members.items()]}

    sized = {"length-field-location": {"origin": "event-record-payload", "path": ["n"]}}
    chosen = {"selector-field-location": {"path": ["n"]}}
    ours = {"contrail": {"format": "{0}", "printers": ["p"]}, "other": [1.5, None]}
    payloads = [
        structure(n="u8", a=bits("signed-integer", 3, mappings={"low": [[-4, -1]]}),
                  b=bits("boolean", 5), c=bits("bit-array", 8, **{"bit-order": "first-to-last"}),
                  d=bits("bit-map", 8, flags={"f": [[0, 2]]}), e=bits("floating-point-number", 16),
                  f={"type": "variable-length-signed-integer", "preferred-display-base": 8},
                  g={"type": "optional", "selector-field-location": {"path": ["b"]},
                     "field-class": "u8"}),
        structure(n={"type": "variable-length-unsigned-integer"},
                  a={"type": "static-length-string", "length": 4, "encoding": "utf-32be"},
                  b={"type": "dynamic-length-string", **sized},
                  c={"type": "dynamic-length-blob", "media-type": "a/b", **sized},
                  d={"type": "null-terminated-string", "encoding": "utf-16le"}),
        structure(n="u8",
                  a={"type": "dynamic-length-array", **sized, "attributes": ours,
                     "element-field-class": structure(x={
                         "type": "optional", "selector-field-location": {"path": [None, "n"]},
                         "selector-field-ranges": [[1, 1]], "field-class": "u8"})},
                  b={"type": "variant", **chosen, "options": [
                      {"selector-field-ranges": [[0, 0]], "field-class": structure()},
                      {"name": "o", "selector-field-ranges": [[1, 9]], "field-class": "u8"}]}),
    ]
    stamp = bits("unsigned-integer", 8, roles=["default-clock-timestamp"])
    uuid = {"type": "static-length-blob", "length": 16, "roles": ["metadata-stream-uuid"]}
    for payload in payloads:
        fragments = [
            {"type": "preamble", "version": 2, "uuid": [1] * 16},
            {"type": "field-class-alias", "name": "u8", "field-class": bits("unsigned-integer", 8)},
            {"type": "trace-class", "environment": {"domain": "ust", "n": 1}, "uid": "t",
             "packet-header-field-class": structure(u=uuid)},
            {"type": "clock-class", "id": "c", "frequency": 10, "origin": "unix-epoch",
             "offset-from-origin": {"seconds": -1, "cycles": 2}, "accuracy": 1},
            {"type": "data-stream-class", "default-clock-class-id": "c",
             "event-record-header-field-class": structure(t=stamp)},
            {"type": "event-record-class", "name": "e", "payload-field-class": payload,
             "attributes": {"babeltrace.org,2020": {"log-level": "info", "emf-uri": "u"}}},
        ]
        yield "".join(f"\x1e{json.dumps(each)}\n" for each in fragments).encode() + ONES + bytes(4)


def in_packet(trace):
    text, separator, streams = trace.partition(SEPARATOR)
    bits = 8 * (37 + len(text))
    return struct.pack("<I20xII3xBB", 0x75d11d57, bits, bits, 1, 8) + text + separator + streams


def small_image(order, pointer):
    """A recorder with a linked and a registered event, a name, and a closed and an open packet."""
    base, width = 0x20000000, struct.calcsize(pointer)

    def pack(layout, *values):
        return struct.pack(order + layout.replace("P", pointer), *values)

    def packet(number):
        return (pack("IIQqqIIIIQQQQ", 0xC1FC1FC1, 1, 1000, 0, 0, 0, 5, 744, 768, number, number, 0,
                     number) + pack("HHII4x", 1 + number, 13, number, 7))

    strings = b"e\0{n}\0In\0sname\0\0"
    description = pack("II", 2 << 16 | 8 + len(strings), 0) + strings
    parts = {
        0x0a0: pack("PPP6I", base + 0x280 + 96, 0, base + 0x200, 1, 2, 2, 1, 3, 0),
        0x1c0: pack("IIQIHh32s", 2, 0, 0, 5, 1, 1, b"main"),
        0x100: pack("PPII", base + 0x120, 0, 0, 0),
        0x120: pack("PPII", 0, base + 0x140, 1, 2),
        0x140 + width: pack("P", base + 0x160),
        0x160: description,
        0x200: packet(0),
        0x280: packet(1),
    }
    anchor = pack("QIIQQQQQIIHHBBBB24s16sIII", 0x8d4c5254c14e4f43, 1, 64, base, base + 0xa0,
                  base + 0x1c0, base + 0x100, base + 0x140, crc32c(description), 0, 1, 1,
                  width, 32, 0, 0, b"", b"", 128, 2, 1)
    parts[0] = anchor + pack("I", crc32c(anchor))
    image = bytearray(0x300)
    for offset, part in parts.items():
        image[offset:offset + len(part)] = part
    return bytes(image)


def as_core(image):
    return (b"\x7fELF\1\1\1" + struct.pack("<9xHHIIIIIHHH6x", 4, 40, 1, 0, 52, 0, 0, 52, 32, 1)
            + struct.pack("<8I", 1, 84, 0x20000000, 0, len(image), len(image), 6, 4) + image)


def first_frames(log, size):
    lines = re.findall(rb"//ct:([\w+/=]+)", (FIXTURES / "rtems-port" / log).read_bytes())
    return b"".join(map(base64.b64decode, lines))[:size]


class Seeds:
    """Has a method for each fuzzer."""

    def __init__(self, scratch):
        self.scratch = scratch
        for seed in range(4):
            random_ctf.write_trace(scratch / f"random{seed}", seed)
        events = [traces.tick(1000, 1), traces.note(2000, "é".encode()),
                  traces.reading(4_000_000, 1, -2, 3, 0.5)]
        traces.write_trace(scratch / "fields",
                           a=[traces.packet(events, size=0),
                              traces.packet([traces.tick(10**7, 2)], 0, 2, 5, size=64)],
                           b=[traces.packet(events, cpu=1, size=0)])
        view_traces.mission().write(scratch / "mission")
        self.traces = [scratch / name for name in ("fields", "mission/kernel", "mission/ust",
                                                   *(f"random{seed}" for seed in range(4)))]

    def converted(self, path, version):
        output = self.scratch / f"{path.name}-{version}"
        contrail("convert", path, f"--ctf={version}", "-o", output)
        return output

    def rtems_records(self):
        return record_streams()

    def console_log(self):
        return console_logs()

    def tsdl(self):
        ours = [text + ONES for text in paragraphs("tsdl")]
        return [*ours, in_packet(ours[0]), *map(join_trace, self.traces[:5])]

    def ctf2(self):
        return [*every_ctf2_class(),
                *(join_trace(self.converted(path, 2)) for path in self.traces[:4:2])]

    def packets(self):
        ours = self.converted(FIXTURES / "recorder/version-1/stream.bin", 1.8)
        return [*(text + ONES for text in paragraphs("tsdl")), *every_ctf2_class(),
                *map(join_trace, [*self.traces, ours / "kernel", ours / "ust",
                                  FIXTURES / "recorder/version-1/directory"])]

    def other_tracers(self):
        return [join_trace(write_trace(self.scratch / "zephyr", ZEPHYR, zephyr_story(3))),
                join_trace(write_perf_trace(self.scratch / "perf", "6.1"))]

    def archive(self):
        trace = write_perf_trace(self.scratch / "packed", "6.1")
        for kind in "tar", "gztar", "xztar", "zip":
            yield Path(shutil.make_archive(trace, kind, trace)).read_bytes()

    def recorder_frames(self):
        return [(FIXTURES / "recorder/version-1/stream.bin").read_bytes(),
                (FIXTURES / "recorder/version-1/packed-big-endian.bin").read_bytes(),
                (FIXTURES / "recorder/version-2/big-endian.bin").read_bytes(),
                first_frames("capture-riscv-smp.log", 6000), first_frames("flight-leon3.log", 5200)]

    def block(self):
        frames = split_frames((FIXTURES / "recorder/version-2/little-endian.bin").read_bytes())
        return [content for kind, content in frames if kind == 6]

    def ram_image(self):
        images = [small_image(order, pointer) for order in "<>" for pointer in "IQ"]
        return [*images, as_core(images[0])]

    def hex_image(self):
        (self.scratch / "ram").write_bytes(small_image("<", "I"))
        for form, address in [("ihex", 0xff00), ("ihex", 0x20000000), ("srec", 0),
                              ("srec", 0x20000000)]:
            run(tool("objcopy"), "-I", "binary", "-O", form, f"--change-addresses={address}",
                "ram", "text", cwd=self.scratch)
            yield (self.scratch / "text").read_bytes()

    def log_format(self):
        return paragraphs("log_format")

    def format_string(self):
        return [text + pad for text in paragraphs("format_string") for pad in (b"", b" ")]

    def filter(self):
        return paragraphs("filter")

    def rules(self):
        texts = [text + b" " * pad for text in paragraphs("rules") for pad in (0, -len(text) % 8)]
        return [*texts, texts[0].decode().replace("\n", "\r\n").encode("utf-16")]

    def baseline(self):
        runs = [FIXTURES / "recorder/version-1/stream.bin", self.scratch / "mission"]
        return [contrail("stats", "--json", *arguments).stdout.encode()
                for arguments in (runs[:1], runs[1:], ["--pool", *runs])]

    def ini(self):
        tracer = tld_files.TRACER.format(generator="printk-generator")
        return [*paragraphs("ini"), f"{tracer}\f{tld_files.MORE}".encode(),
                tracer.encode("utf-16")]

    def control_requests(self):
        body = b"0000000700000000ayfreeze"
        return [*paragraphs("requests"), b"//ct?%08x%s" % (crc32c(body), body)]

    def control_replies(self):
        def reply(text=b"", position=0, word_size=0, is_refusal=False):
            text += b"\n" * (len(text) % 2)
            return struct.pack("<BIHH", len(text) // 2, position, word_size, is_refusal) + text

        names = b" ".join(b"name_%d" % n for n in range(40))
        return [b"\0" + reply(bytes(64)) + reply(b"reset\n", 3) + reply(b"disable event 7\n"),
                b"enable a; stop on b\0" + reply(bytes(64)) + reply(b"no match", 18, 1, True),
                b"only " + names + b"\nremove 1\0" + reply(bytes(64)) + reply() * 6]

    def gdb_replies(self):
        def packets(*texts):
            return b"".join(b"+$%s#%02x" % (text, sum(text) % 256) for text in texts)

        qemu = (b"PacketSize=1000", b"T05", b"ENABLE=1", b"O" + b"paused".hex().encode(), b"OK")
        return [packets(*qemu, b"372e32", b"0*~" * 2, b"E14"),
                packets(b"QNonStop+", b"S00", b"S02", b"ab" * 50, b"0* ", b"OK", b"OK", b"OK"),
                b"-%Stop:T05#99$x#00" + packets(b"", b"S05", b"", b"", b"00" * 99)]

    def object(self):
        source = self.scratch / "a.c"
        source.write_text("int f(int); static int g(void) { return f(1); } void *h = g;")
        objects = [self.scratch / f"{target}.o"
                   for target in ("x86_64-linux-gnu", "armv7m-none-eabi", "powerpc-none-eabi")]
        for path in objects:
            run(tool("clang"), "-c", "-fno-ident", f"--target={path.stem}", source, "-o", path)
        run(tool("ar"), "rcD", self.scratch / "a.a", *objects[:2])
        files = [*objects, self.scratch / "a.a"]
        run(tool("ar"), "rcD", self.scratch / "b.a", objects[1])
        (self.scratch / "ring_000").write_bytes(objects[1].read_bytes())
        (self.scratch / "b.a").rename(self.scratch / "ring_001")
        run(tool("ar"), "rcDT", "thin.a", "ring_000", "ring_001", cwd=self.scratch)
        thin = [(self.scratch / name).read_bytes() for name in ("thin.a", "ring_000", "ring_001")]
        return [*(path.read_bytes() for path in files), SEPARATOR.join(thin)]

    def executable(self):
        events, values, classes = paragraphs("executable")
        for source, language, target, *options in [
                (events, "c", "armv7m-none-eabi", "-O1", "-gdwarf-4"),
                (events, "c", "x86_64-linux-gnu", "-O1", "-fpie"),
                (events, "c", "powerpc-linux-gnu", "-gdwarf-2"),
                (values, "c", "armv7em-none-eabihf", "-mfpu=fpv4-sp-d16"),
                (values, "c", "riscv32-none-elf", "-march=rv32imafc", "-mabi=ilp32f", "-mno-relax"),
                (values, "c", "x86_64-linux-gnu"),
                (classes, "c++", "armv7m-none-eabi", "-fno-rtti", "-fstandalone-debug")]:
            built, linked = self.scratch / "a.o", self.scratch / "a"
            run(tool("clang"), "-c", "-g", "-w", f"--target={target}", *options, "-ffreestanding",
                "-fno-ident", "-fno-exceptions", "-fno-asynchronous-unwind-tables",
                "-fdebug-compilation-dir=.", "-Irecorder/include", "-Itests/link/bare",
                "-x", language, "-", "-o", built, stdin=source, cwd=ROOT)
            run(tool("ld.lld"), "--omagic", "--emit-relocs", "--discard-locals", "--build-id",
                "-Ttext=0", "--entry=0", "--unresolved-symbols=ignore-all", built, "-o", linked)
            run(tool("llvm-objcopy"), "--wildcard", "--remove-section=.rel*.debug*",
                "--remove-section=.debug_frame", "--remove-section=.comment", linked)
            yield linked.read_bytes()
