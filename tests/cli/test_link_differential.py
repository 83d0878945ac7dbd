"""Generated programs must print the same traced and untraced, and every call must be recorded."""

import json
import os
import random
import re
import zlib

import pytest

from harness import ROOT, contrail, run, tool
from link_harness import BARE_PORT, events, verdicts
from random_program import Program

# The driver that links, the emulator, options for both compilers, and Clang's target.
TARGETS = {
    "x86-64": ("gcc", None, "", "x86_64-linux-gnu"),
    "thumb": ("arm-none-eabi-gcc", "qemu-arm", "-mcpu=cortex-m4 -mthumb -mfloat-abi=hard "
              "-fno-short-enums", "arm-none-eabi"),
    "aarch64": ("aarch64-linux-gnu-gcc", "qemu-aarch64", "", "aarch64-linux-gnu"),
    "rv64": ("riscv64-unknown-elf-gcc", "qemu-riscv64", "-march=rv64imafdc -mabi=lp64d",
             "riscv64-unknown-elf"),
    "sparc": ("sparc64-linux-gnu-gcc", "qemu-sparc32plus", "-m32 -mcpu=leon3 -fno-pie",
              "sparc-linux-gnu"),
    "powerpc": ("powerpc-linux-gnu-gcc", "qemu-ppc", "-fno-pie", "powerpc-linux-gnu"),
    "x86-64-fixed": ("gcc", None, "-fno-pie -gdwarf-4", "x86_64-linux-gnu"),
    "cortex-m0": ("arm-none-eabi-gcc", "qemu-arm", "-mcpu=cortex-m0 -mthumb -fno-short-enums",
                  "arm-none-eabi"),
    "a32": ("arm-none-eabi-gcc", "qemu-arm", "-march=armv7-a -mfpu=neon -marm -mfloat-abi=softfp "
            "-fno-short-enums", "arm-none-eabi"),
    "rv32": ("riscv64-unknown-elf-gcc", "qemu-riscv32", "-march=rv32imac -mabi=ilp32",
             "riscv32-unknown-elf"),
}
LEVELS = ["-O2", "-O0 -ffunction-sections", "-Os -ffunction-sections"]
# With a seed, every target tries other programs, at every level.
SEED = os.environ.get("CONTRAIL_SEED")
CASES = [(target, compiler, level) for row, target in enumerate(TARGETS)
         for column, compiler in enumerate(["gcc", "clang"] if SEED or row < 6 else [])
         for level in (LEVELS if SEED else [LEVELS[(row + column) % 2]])]


def scramble_types(path, choose):
    """Gives every parameter and result another of the object's types."""
    dump = run("readelf", "--debug-dump=info", path).stdout
    sections = run("readelf", "-SW", path).stdout
    start = int(re.search(r"\.debug_info +\w+ +\w+ (\w+)", sections)[1], 16)
    uses = re.findall(r"DW_TAG_(?:formal_parameter|subprogram)\)\n(?:    <.*\n)*?"
                      r"    <(\w+)> +DW_AT_type", dump)
    types = re.findall(r"<1><(\w+)>.*DW_TAG_(?:base|structure|pointer|union)_type", dump)
    content = bytearray(path.read_bytes())
    for offset in (start + int(use, 16) for use in uses):
        content[offset:offset + 4] = int(choose.choice(types), 16).to_bytes(
            4, "big" if content[5] == 2 else "little")
    path.write_bytes(content)
    return len(uses)


class Build:
    def __init__(self, path, target, compiler, level):
        driver, emulator, flags, triple = TARGETS[target]
        self.path = path
        self.is_bare = emulator is not None
        self.cc = [tool(driver), *flags.split()]
        self.emulate = [tool(emulator)] if emulator else []
        self.program = Program(zlib.crc32(f"{SEED}{target}{compiler}{level}".encode()), count=30)
        sources = self.program.sources()
        for name, text in sources.items():
            (path / name).write_text(text)
        cc = self.cc if compiler == "gcc" else [tool("clang"), f"--target={triple}", *self.cc[1:],
                                                "-fintegrated-as", "-fno-addrsig"]
        # On SPARC, only the C library has the arithmetic of a wider one.
        cc = cc + ["-mlong-double-64"] * ((target, compiler) == ("sparc", "gcc"))
        run(*cc, *level.split(), "-g", "-w", "-ffreestanding", "-c", *sources, cwd=path)
        self.inputs = [name.replace(".c", ".o") for name in sources]
        self.inputs += ["-no-pie"] * ("-fno-pie" in flags)
        if self.is_bare:
            self.inputs += ["-nostdlib", "-static", "-ffreestanding",
                            ROOT / "tests/link/start/start.c", "-lgcc",
                            f"-I{BARE_PORT}",
                            f"-I{ROOT}/recorder/include"]
        run(*self.cc, "-o", "plain", *self.inputs, cwd=path)
        self.untraced = run(*self.emulate, "./plain", cwd=path).stdout
        assert len(self.untraced.split()) == len(self.program.roots)

    def trace(self, *options):
        """Returns the events, having compared what the program prints."""
        report = contrail("link", "--trace", "f[0-9]*", *["--port", BARE_PORT] * self.is_bare,
                          *options, "--", *self.cc, "-DTRACED", "-o", "traced", *self.inputs,
                          cwd=self.path).stderr
        self.verdicts = verdicts(report)
        trace = self.path / "trace"
        printed = run(*self.emulate, "./traced", cwd=self.path,
                      env={**os.environ, "CONTRAIL_OUTPUT": str(trace)}).stdout
        if self.is_bare:
            trace.write_text(printed)
            printed = printed[:printed.index("\n//ct:")]
        assert printed == self.untraced
        return events(trace)


@pytest.mark.parametrize("target, compiler, level", CASES)
def test_traced_program_is_the_same_and_its_calls_are_exact(tmp_path, target, compiler, level):
    build = Build(tmp_path, target, compiler, level)
    recorded = build.trace("--manifest", "manifest")
    assert json.loads((tmp_path / "manifest").read_text())["verified"]

    # In one section, a tail call may be too short to redirect.
    partial = {name for name, (verdict, _) in build.verdicts.items() if verdict != "traced"}
    assert all("short jump" in build.verdicts[name][1] or "resolved its" in build.verdicts[name][1]
               for name in partial) and len(partial) <= 6, build.verdicts
    recorded = [event for event in recorded if event.name not in partial]
    expected = [event for event in build.program.expected_events() if event[1] not in partial]
    assert [(event.kind, event.name) for event in recorded] == [event[:2] for event in expected]

    # A value may be unknown, and then has no field, but it is never wrong.
    for event, (_, _, fields) in zip(recorded, expected):
        assert event.fields == {name: fields[name] for name in event.fields}, event.name
    known = sum(len(event.fields) for event in recorded)
    assert known >= sum(len(event[2]) for event in expected) * (0.7 if compiler == "gcc" else 0.5)

    if compiler == "gcc" or SEED:
        choose = random.Random(f"{SEED}{target}")
        assert sum(scramble_types(path, choose) for path in sorted(tmp_path.glob("part*.o"))) > 30
        assert [(event.kind, event.name) for event in build.trace()
                if event.name not in partial] == [event[:2] for event in expected]
