"""What real boards do: faults, watchdogs, sleep, urgent interrupts and second cores."""

import re
import subprocess

import pytest

from firmware_harness import FIRMWARE
from harness import contrail, run, tool, wait_until
from recorder_harness import CORE, RECORDER, SOURCES, WARNINGS, Trace

M4 = ("cortex-m", "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb", "qemu-system-arm -M mps2-an386",
      0, 0x20000000, 128)
M0 = ("cortex-m", "arm-none-eabi-gcc -mcpu=cortex-m0 -mthumb", *M4[2:])
TWO_M33 = ("cortex-m", "arm-none-eabi-gcc -mcpu=cortex-m33 -mthumb -DCONTRAIL_RING_COUNT=2",
           "qemu-system-arm -M mps2-an521", 0x10000000, 0x38000000, 128)
SIFIVE_E = ("riscv", "riscv64-unknown-elf-gcc -march=rv32imac -misa-spec=2.2 -mabi=ilp32",
            "qemu-system-riscv32 -M sifive_e", 0x20400000, 0x80000000, 16)


def emulate(directory, board, *defines):
    """Returns the console's log, and the firmware."""
    port, compiler, emulator, rom, ram, ram_kib = board
    script = (FIRMWARE / "cortex-m/board.ld").read_text()
    for old, new in (("= 0,", f"= {rom},"), ("0x20000000", str(ram)), ("128K", f"{ram_kib}K"),
                     (".rodata*", ".rodata* .srodata*"), ("(.data*", "(.data* .sdata*"),
                     ("(.bss*", "(.bss* .sbss*")):
        script = script.replace(old, new)
    (directory / "board.ld").write_text(script)
    elf, log = directory / "firmware", directory / "uart"
    program, *flags = compiler.split()
    run(tool(program), *flags, *defines, "-O2", "-g", *WARNINGS, "-Wno-unused-function",
        "-ffreestanding", "-nostdlib", "-I", SOURCES / "boards" / port, "-I", RECORDER / "include",
        "-I", RECORDER / "ports" / port, SOURCES / "boards" / port / "main.c",
        *(path for path in CORE if path.name != "files.c"), "-T", directory / "board.ld",
        "-Wl,--build-id", "-lgcc", "-o", elf)
    program, *flags = emulator.split()
    timing = [] if board is TWO_M33 else ["-icount", "shift=3,sleep=off"]
    with subprocess.Popen([tool(program), *flags, *timing, "-display", "none",
                           "-serial", f"file:{log}", "-kernel", elf]) as qemu:
        try:
            wait_until(lambda: log.exists() and log.read_bytes().endswith(b"halted\n"))
        finally:
            qemu.kill()
    return log, elf


def steps(trace):
    return [tuple(fields.values()) for fields in trace.fields("step")]


@pytest.mark.parametrize("board, is_in_recorder, cfsr", [(M4, 0, 0x10000), (M4, 1, 0x8200),
                                                         (M0, 0, 0)])
def test_a_fault_is_the_last_event(tmp_path, board, is_in_recorder, cfsr):
    log, elf = emulate(tmp_path, board, f"-DFAULT={is_in_recorder}")
    trace = Trace(log, "-e", elf)
    assert steps(trace) == [(0, number) for number in range(30)]
    status, fatal = (event["fields"] for event in trace.events[-2:])
    assert (status["cfsr"], fatal["source_name"], fatal["pc"]) == (cfsr, "HardFault", status["pc"])
    assert ("ring.c" if is_in_recorder else "main.c") in fatal["at"]
    assert status["bfar"] == 0x70000000 * is_in_recorder


@pytest.mark.parametrize("cycles", [25000, 2001, 2003, 2005, 2007, 25001])
def test_a_recording_outlasts_the_watchdog(tmp_path, cycles):
    log, _ = emulate(tmp_path, M4, f"-DWATCHDOG={cycles}")
    trace = Trace(log, status=3)  # Nobody knows when the first boot ended.
    first = [number for boot, number in steps(trace) if boot == 0]
    assert first == list(range(first[0], first[-1] + 1)) and first[-1] >= 99 + cycles % 2
    assert steps(trace)[len(first):] == [(1, number) for number in range(100)]
    assert re.findall(r"RECORDING_END.*?\"(\w+)", contrail("print", log, status=3).stdout) == [
        "cut", "finished"]
    assert {gap["fields"]["name"] for gap in trace.coverage} - {""} == {"unwanted"}
    if first[0] == 0:
        assert [each["next_comm"] for each in trace.fields("sched_switch")] == ["first", "second"]
    else:
        assert trace.lost == first[0] + 2


@pytest.mark.parametrize("stops", [0, 1])
def test_a_counter_that_stops_in_sleep_passes_no_rule(tmp_path, stops):
    log, _ = emulate(tmp_path, M4, f"-DSLEEP={stops}")
    (tmp_path / "rules").write_text("event step spacing_max <= 3ms\n")
    result = contrail("check", "--rules", tmp_path / "rules", log, status=3 * stops)
    assert ("counter stops" in result.stderr) == bool(stops)


def test_basepri_leaves_urgent_interrupts_alone(tmp_path):
    assert steps(Trace(emulate(tmp_path, M4, "-DURGENT")[0])) == [(0, 5), (1, 0)]


def test_each_core_has_its_own_ring(tmp_path):
    trace = Trace(emulate(tmp_path, TWO_M33)[0])
    for core in 0, 1:
        assert [event["fields"] for event in trace.named("step") if event["cpu"] == core] == [
            {"boot": core, "number": number} for number in range(300)]


def test_a_missing_time_register_neither_traps_nor_goes_unnoticed(tmp_path):
    log, elf = emulate(tmp_path, SIFIVE_E)
    trace = Trace(log, "-e", elf, status=None)
    assert steps(trace) == [(number,) for number in range(40)]
    assert "never runs" in trace.messages
    fatal, = trace.fields("fatal_error")
    assert (fatal["code_name"], fatal["at"][:3]) == ("illegal instruction", "run")
