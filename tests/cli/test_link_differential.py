"""Generated programs must print the same traced and untraced, and every call must be recorded."""

import os
import zlib

import pytest

from harness import ROOT, contrail, run, tool
from link_harness import BARE_PORT, events, verdicts
from random_program import Program

ARM = "arm-none-eabi-gcc"
RISCV = "riscv64-unknown-elf-gcc"
TARGETS = {
    "x86-64": ("gcc", None, ""),
    "cortex-m4f": (ARM, "qemu-arm", "-mcpu=cortex-m4 -mthumb -mfloat-abi=hard"),
    "rv64gc": (RISCV, "qemu-riscv64", "-march=rv64imafdc -mabi=lp64d"),
    "powerpc": ("powerpc-linux-gnu-gcc", "qemu-ppc", "-static"),
    "x86-64-fixed": ("gcc", None, "-fno-pie -no-pie -gdwarf-4"),
    "x86-64-clang": ("clang", None, ""),
    "cortex-m0": (ARM, "qemu-arm", "-mcpu=cortex-m0 -mthumb"),
    "armv7-a": (ARM, "qemu-arm", "-march=armv7-a+simd -marm -mfloat-abi=softfp"),
    "rv32imac": (RISCV, "qemu-riscv32", "-march=rv32imac -mabi=ilp32"),
    "aarch64": ("aarch64-linux-gnu-gcc", "qemu-aarch64", "-static -march=armv8-a+crc"),
}
CASES = [(target, level) for index, target in enumerate(TARGETS)
         for level in (["-O0", "-O2", "-Os"] if index < 4 else ["-O2"])]
# Set it to try other programs.
SEED = int(os.environ.get("CONTRAIL_SEED", "0"))


def expected_events(program, report):
    """The only excuses are those that the manual gives for such programs."""
    entry_only = set()
    for name, (verdict, reasons) in verdicts(report).items():
        if verdict != "traced":
            assert verdict == "partly traced", (name, reasons)
            assert "whether it is packed" in reasons or "Clang may have" in reasons, (name, reasons)
            entry_only.add(name)
    assert len(entry_only) < len(program.functions) / 2
    return [("only", name, {}) if name in entry_only else (kind, name, fields)
            for kind, name, fields in program.expected_events()
            if kind == "entry" or name not in entry_only]


@pytest.mark.parametrize("target, level", CASES)
def test_traced_program_is_the_same_and_its_calls_are_exact(tmp_path, target, level):
    compiler, emulator, flags = TARGETS[target]
    cc = [tool(compiler), "-g", *flags.split()]
    emulate = [tool(emulator)] if emulator else []
    program = Program(zlib.crc32(f"{SEED}{target}{level}".encode()),
                      between_objects=target in ("powerpc", "aarch64"))
    sources = program.sources()
    for name, text in sources.items():
        (tmp_path / name).write_text(text)
    run(*cc, level, "-w", "-ffreestanding", "-ffunction-sections", "-c", *sources, cwd=tmp_path)
    inputs = [name.replace(".c", ".o") for name in sources]

    is_bare = compiler in (ARM, RISCV)
    if is_bare:
        inputs += ["-nostdlib", "-O1", "-ffreestanding", ROOT / "tests/link/start/start.c", "-lgcc",
                   f"-I{BARE_PORT}", f"-I{ROOT}/recorder/include"]
    run(*cc, "-o", "plain", *inputs, cwd=tmp_path)
    report = contrail("link", "--trace", "f[0-9]*", *["--port", BARE_PORT] * is_bare, "--", *cc,
                      "-DTRACED", "-o", "traced", *inputs, cwd=tmp_path).stderr

    untraced = run(*emulate, "./plain", cwd=tmp_path).stdout
    assert len(untraced.split()) == len(program.roots)
    trace = tmp_path / "trace"
    traced = run(*emulate, "./traced", cwd=tmp_path,
                 env={**os.environ, "CONTRAIL_OUTPUT": str(trace)}).stdout
    if is_bare:
        trace.write_text(traced)
        traced = traced[:traced.index("\n//ct:")]
    else:
        assert run(*emulate, "./traced", cwd=tmp_path).stdout == untraced
    assert traced == untraced
    assert [(event.kind, event.name, event.fields)
            for event in events(trace)] == expected_events(program, report)
