"""examples/firmware on QEMU, checked against what the firmware itself counted."""

import json
import re
import socket
import subprocess

import pytest

from firmware_harness import BOARDS, FIRMWARE, build, check_whole_run, emulate, own_counts, start
from harness import CONTRAIL, contrail, run, tool, wait_until
from recorder_harness import CORE, RECORDER, Trace


@pytest.mark.parametrize("board", BOARDS)
def test_over_the_uart(board, tmp_path):
    log = emulate(board, build(board), tmp_path)
    trace = Trace(log)
    check_whole_run(trace, log)
    assert len({event["cpu"] for event in trace.named("ball")}) == (2 if board == "riscv" else 1)

    contrail("convert", log, "-o", tmp_path / "trace")
    result = run(tool("babeltrace2"), tmp_path / "trace")
    assert len(result.stdout.splitlines()) == len(trace.events + trace.ends + trace.coverage)
    assert result.stderr == ""


def test_live_over_tcp(tmp_path):
    """Here the harts run side by side, in real time."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    qemu = start("riscv", build("riscv"), f"tcp:127.0.0.1:{port},server=on")
    printed = tmp_path / "printed"
    with printed.open("w") as output, subprocess.Popen(
            [CONTRAIL, "print", "--format=jsonl", "--event", "ball", f"tcp://127.0.0.1:{port}"],
            stdout=output) as printer:
        try:  # The events must be out while the link is still open.
            wait_until(lambda: printed.read_text().count("\n") == 400)
        finally:
            qemu.kill()
            qemu.wait()
            printer.kill()
    lines = printed.read_text().splitlines()
    assert [json.loads(line)["fields"]["number"] for line in lines] == list(range(400))


@pytest.mark.parametrize("board", BOARDS)
def test_from_a_ram_image_and_a_core_file(board, tmp_path):
    elf = build(board, "-DFLIGHT_RECORDER")
    address, size = BOARDS[board][2:]
    log = emulate(board, elf, tmp_path, f'pmemsave {address} {size} "{tmp_path}/ram"\n'
                  f'dump-guest-memory {tmp_path}/core {address} {size}')
    # The Cortex-M board has the descriptions in its ROM.
    options = ["-e", elf] if board == "cortex-m" else []
    trace = Trace(tmp_path / "ram", *options)
    assert Trace(tmp_path / "core", *options).events == trace.events

    counts = own_counts(log)
    others = 100 * 4 + 15 + 5 + 4 + 1 + 4  # Jobs, the logger's rounds, threads' lives and names.
    records = int(re.search(r"(\d+) records", trace.info["summary"][0])[1])
    assert trace.lost > 1000
    assert records + trace.lost == sum(counts.values()) + counts["irq_handler_entry"] + others
    assert trace.fields("sample")[-1]["value"] == 299
    names = {fields["next_comm"] for fields in trace.fields("sched_switch")}
    assert {"control", "tracer", "idle"} <= names
    assert not any(name.startswith("0x") for name in names)


def test_from_the_dump_of_a_fault_handler(tmp_path):
    log = emulate("cortex-m", build("cortex-m", "-DFLIGHT_RECORDER", "-DCRASH"), tmp_path)
    trace = Trace(log)
    assert trace.fields("sample")[-1]["value"] == 299
    assert trace.fields("fatal_error") == [dict(source=0, code=3)]  # A hard fault.
    assert "fatal error" in trace.messages


def test_descriptions_that_stay_in_the_elf_file(tmp_path):
    elf = build("cortex-m", "-DCONTRAIL_DESCRIPTIONS_IN_ELF")
    run("arm-none-eabi-objcopy", "-O", "binary", elf, tmp_path / "rom")
    assert b"channel" not in (tmp_path / "rom").read_bytes()
    log = emulate("cortex-m", elf, tmp_path)
    check_whole_run(Trace(log, "-e", elf), log)
    assert "with -e" in contrail("print", log, status=1).stderr
    assert "build id differs" in contrail("print", log, "-e", build("cortex-m"), status=1).stderr


def test_firmware_can_take_the_recorder_as_a_cmake_target(tmp_path):
    run("cmake", "-S", FIRMWARE, "-B", tmp_path, "-DCMAKE_SYSTEM_NAME=Generic",
        f"-DCMAKE_C_COMPILER={tool('arm-none-eabi-gcc')}",
        "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY", "-DCMAKE_BUILD_TYPE=MinSizeRel")
    run("cmake", "--build", tmp_path)
    log = emulate("cortex-m", tmp_path / "firmware", tmp_path)
    check_whole_run(Trace(log), log)


@pytest.mark.parametrize("port, compiler", [
    ("cortex-m", "arm-none-eabi-gcc -mcpu=cortex-m0 -mthumb -Os -DCONTRAIL_COUNTER_BITS=16"),
    ("cortex-m", "arm-none-eabi-gcc -mcpu=cortex-m7 -mthumb -O0"),
    ("riscv", "riscv64-unknown-elf-gcc -march=rv32imac_zicsr -mabi=ilp32 -O2"),
    ("riscv", "riscv64-unknown-elf-gcc -march=rv32imc_zicsr -mabi=ilp32 -DCONTRAIL_RING_COUNT=2"),
])
def test_other_processors_need_nothing_but_the_compilers_own_library(port, compiler, tmp_path):
    program, *flags = compiler.split()
    run(tool(program), *flags, "-std=c11", "-pedantic", "-Wall", "-Wextra", "-Werror", "-r",
        "-ffreestanding", "-nostdlib", "-I", RECORDER / "include", "-I", RECORDER / "ports" / port,
        *(path for path in CORE if path.name != "files.c"), "-o", tmp_path / "all.o")
    needed = re.findall(r" U (\S+)", run(program.replace("gcc", "nm"), tmp_path / "all.o").stdout)
    assert needed
    assert [name for name in needed if not name.startswith("__") or "atomic" in name or
            "mem" in name or "sync" in name] == []


def test_cxx_needs_no_c_library_either(tmp_path):
    run(tool("arm-none-eabi-g++"), "-mcpu=cortex-m4", "-mthumb", "-ffreestanding", "-xc++", "-c",
        "-I", RECORDER / "include", "-I", RECORDER / "ports/cortex-m",
        RECORDER / "include/contrail/scheduler.h", "-o", tmp_path / "events.o")
    needed = run("arm-none-eabi-nm", "-u", tmp_path / "events.o").stdout
    assert "contrail_emit" in needed and "mem" not in needed


@pytest.mark.parametrize("port, compiler", [
    ("cortex-m", "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb"),
    ("riscv", "riscv64-unknown-elf-gcc -march=rv32imac_zicsr -mabi=ilp32"),
])
def test_a_counter_of_64_bits_stays_whole_on_a_processor_of_32(port, compiler):
    def compile_with(reading, status):
        program, *flags = compiler.split()
        source = ("#include <contrail/recorder.h>\nvoid is_cut(void), is_whole(void);\n"
                  f"void f() {{ contrail_port_counter() == {reading} ? is_whole() : is_cut(); }}")
        return run(tool(program), *flags, "-O2", "-ffreestanding", "-I", RECORDER / "include",
                   "-I", RECORDER / "ports" / port, "-DCONTRAIL_COUNTER_BITS=64",
                   f"-DCONTRAIL_READ_COUNTER()={reading}", "-S", "-o", "-", "-x", "c", "-",
                   stdin=source.encode(), status=status)

    assembly = compile_with("70000000000ull", 0).stdout
    assert "is_whole" in assembly and "is_cut" not in assembly
    assert "fewer bits than CONTRAIL_COUNTER_BITS" in compile_with("7u", 1).stderr
