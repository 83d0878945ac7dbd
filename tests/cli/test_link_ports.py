"""The ports for bare metal, with calls traced, on QEMU's system emulators."""

import subprocess

import pytest

from harness import ROOT, contrail, run, tool, wait_until
from link_harness import events
from recorder_harness import Trace

METAL = ROOT / "tests/link/metal"
# The port, the compiler, the address of the program, and the emulator.
BOARDS = {
    "aarch64": ("aarch64", "aarch64-linux-gnu-gcc -mstrict-align", 0x40100000,
                "qemu-system-aarch64 -M virt -cpu cortex-a53 -kernel app"),
    "cortex-a": ("cortex-a", "arm-none-eabi-gcc -march=armv7-a+fp -marm -mfloat-abi=hard", 0x10000,
                 "qemu-system-arm -M integratorcp -cpu cortex-a15,has_el2=off -kernel app"),
    "cortex-r": ("cortex-a", "arm-none-eabi-gcc -mcpu=cortex-r5 -mthumb -mfloat-abi=hard", 0x10000,
                 "qemu-system-arm -M integratorcp -cpu cortex-r5f -kernel app"),
    "powerpc": ("powerpc", "powerpc-linux-gnu-gcc -mcpu=750", 0x100000,
                "qemu-system-ppc -M 40p -cpu 750 -vga none -device loader,file=app,cpu-num=0"),
    "leon3": ("sparc", "sparc64-linux-gnu-gcc -m32 -mcpu=leon3 -mflat", 0x40001000,
              "qemu-system-sparc -M leon3_generic -kernel app"),
}


@pytest.mark.parametrize("board", BOARDS)
def test_calls_with_the_fpu_off_and_on(board, tmp_path):
    port, compiler, address, emulator = BOARDS[board]
    cc = [tool(compiler.split()[0]), *compiler.split()[1:], "-O2", "-ffreestanding", "-fno-pic",
          f"-I{METAL}", f"-I{ROOT}/recorder/include", f"-I{ROOT}/recorder/ports/{port}"]
    (tmp_path / "wrong.h").write_text("double misdeclared(double x);")
    run(*cc, "-c", "-x", "c", "-", "-o", tmp_path / "other.o",
        stdin=b"int misdeclared(int x) { return x + 1; }")
    contrail("link", "--strict", "-t", "add", "-t", "scale", "-t", "misdeclared", "--port", port,
             "--header", "wrong.h", "--manifest", "manifest", "--", *cc, "-g", "-nostdlib",
             "-static", "-no-pie", f"-Wl,-N,-Ttext={address:#x},--build-id=none,--gc-sections",
             "other.o", METAL / "main.c", METAL / "board.c", "-lgcc", "-o", "app", cwd=tmp_path)

    log = tmp_path / "uart"
    program, *options = emulator.split()
    with subprocess.Popen([tool(program), *options, "-display", "none", "-monitor", "none", "-net",
                           "none", "-icount", "shift=7", "-serial", f"file:{log}"], cwd=tmp_path,
                          stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as qemu:
        try:
            wait_until(lambda: qemu.poll() is not None or
                       log.exists() and log.read_bytes().endswith(b"halted\n"))
        finally:
            qemu.kill()

    trace = Trace(log)
    assert [fields["value"] for fields in trace.fields("result")] == [192, 0, 1, 10]
    times = [event["time_ns"] for event in trace.events]
    assert times == sorted(times) and len(set(times)) > 40
    calls = [(event.name, event.fields) for event in events(log)]
    assert calls[1] == ("misdeclared", {"how": 2}) and len(calls) == 46
    assert calls[4:6] == [("add", {"a": 2, "b": 1}), ("add", {"result": 3})]
    assert calls[-2:] == [("scale", {"x": 2.5, "by": 4}), ("scale", {"result": 10})]
