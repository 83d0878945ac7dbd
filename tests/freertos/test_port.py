"""The FreeRTOS port on QEMU, with the kernel that FREERTOS_KERNEL names."""

import os
import re
from pathlib import Path

import pytest

from freertos_port import check_application, check_scenes
from harness import BUILD, ROOT, run, tool
from recorder_harness import CORE, RECORDER, Trace

KERNEL = Path(os.environ.get("FREERTOS_KERNEL") or "/nonexistent")
if not (KERNEL / "tasks.c").exists():
    pytest.exit("give FREERTOS_KERNEL=DIR, a checkout of the kernel", 1)
MAJOR = int(re.search(r"tskKERNEL_VERSION_MAJOR\s+(\d+)",
                      (KERNEL / "include/task.h").read_text())[1])
HERE = Path(__file__).parent
PORT = RECORDER / "ports/freertos"
FIRMWARE = ROOT / "examples/firmware"
OUTPUT = BUILD / "freertos"
EVERYTHING = [f"-DCONTRAIL_FREERTOS_{name}" for name in ("QUEUES", "HEAP", "STACKS")]
BOARDS = {
    "cortex-m": ("arm-none-eabi-gcc -mcpu=cortex-m3 -mthumb",
                 ["-I", KERNEL / "portable/GCC/ARM_CM3", KERNEL / "portable/GCC/ARM_CM3/port.c"],
                 "qemu-system-arm -M mps2-an385 -icount shift=5,sleep=off"),
    "riscv": ("riscv64-unknown-elf-gcc -march=rv64imac -misa-spec=2.2 -mabi=lp64 -mcmodel=medany",
              [FIRMWARE / "riscv/start.S"], "qemu-system-riscv64 -M virt -smp 2 -bios none"),
}


def build(name, program, *flags, board="cortex-m"):
    OUTPUT.mkdir(exist_ok=True)
    compiler, *words = BOARDS[board][0].split()
    kernel = [KERNEL / f"{part}.c" for part in
              ("tasks", "queue", "list", "event_groups", "portable/MemMang/heap_4")]
    run(tool(compiler), *words, "-Os", "-g", "-Wall", "-Wextra", "-Werror", "-ffreestanding",
        "-ffunction-sections", "-fdata-sections", "-DCONTRAIL_FREERTOS_ALL_INTERRUPTS", *flags,
        *(word for path in (HERE, HERE / board, HERE / "libc", KERNEL / "include", PORT,
                            RECORDER / "include") for word in ("-I", path)),
        *BOARDS[board][1], *kernel, *PORT.glob("*.c"), *(p for p in CORE if p.name != "files.c"),
        *(HERE / f"{part}.c" for part in (program, "support", "tracing", "libc/string",
                                          f"{board}/board")),
        "-nostdlib", "-T", FIRMWARE / board / "board.ld", "-lgcc", "-o", OUTPUT / f"{name}.elf",
        "-Wl,--gc-sections,--build-id,--no-warn-rwx-segments")
    return OUTPUT / f"{name}.elf"


def emulate(elf, board="cortex-m"):
    """Returns the capture. What the program said is beside it, in a .txt file."""
    emulator, *words = BOARDS[board][2].split()
    capture = elf.with_suffix(".bin")
    result = run(tool(emulator), *words, "-semihosting", "-display", "none", "-kernel", elf,
                 "-serial", f"file:{capture}")
    assert "failed " not in result.stderr
    elf.with_suffix(".txt").write_text("".join(re.findall(r"(?m)^\w+ \d+\n", result.stderr)))
    return capture


@pytest.mark.parametrize("level", ["-O0", "-O2", "-Os"])
def test_scenes(level):
    check_scenes(emulate(build("scenes", "scenes", level, *EVERYTHING)))


def test_an_application_streams_in_two_and_a_half_bytes_an_event():
    capture = emulate(build("application", "application"))
    trace = check_application(capture)
    print(f"\n{capture.stat().st_size} bytes for {len(trace.events)} events")
    assert capture.stat().st_size <= 2.5 * len(trace.events)


def test_two_cores():
    if MAJOR < 11:
        pytest.skip("FreeRTOS has SMP from version 11 on")
    elf = build("two-cores", "application", "-DPACKET_COUNT=64", board="riscv")
    trace = check_application(emulate(elf, "riscv"), is_timed=False)
    assert {event["cpu"] for event in trace.named("sched_switch")} == {0, 1}


def test_eight_kilobytes_hold_two_thousand_events():
    """The ring, the history and the packer's own memory."""
    elf = build("history", "application", "-DPACKET_SIZE=512", "-DPACKET_COUNT=2",
                "-DHISTORY_SIZE=5490", "-DCONTRAIL_MODEL_SLOTS=40", "-DDRAIN_TICKS=1")
    sizes = re.findall(r"(\w+) [bB] (?:memory|history|packer)\n", run("nm", "-S", elf).stdout)
    assert len(sizes) == 3 and sum(int(size, 16) for size in sizes) <= 8192
    trace = Trace(emulate(elf))
    print(f"\n{len(trace.events)} events")
    assert len(trace.events) >= 2000


@pytest.mark.parametrize("baud, most_lost", [(115200, 0.45), (921600, 0)])
def test_a_slow_line(baud, most_lost):
    capture = emulate(build(f"baud-{baud}", "application", f"-DBAUD={baud}",
                            "-DDRAIN_TICKS=2", "-DPACKET_COUNT=8"))
    trace = Trace(capture)
    share = trace.lost / (trace.lost + len(trace.events))
    print(f"\n{share:.1%} of the events are lost at {baud} baud")
    assert share <= most_lost and len(trace.events) > 5000


def test_the_cmake_target(tmp_path):
    if MAJOR < 11:
        pytest.skip("the kernel has its present CMake files from version 11 on")
    sources = " ".join(f"{HERE / part}.c" for part in
                       ("application", "support", "tracing", "libc/string", "cortex-m/board"))
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.18)
        project(firmware C)
        add_library(freertos_config INTERFACE)
        target_include_directories(freertos_config INTERFACE {HERE} {HERE}/cortex-m {HERE}/libc)
        set(FREERTOS_PORT GCC_ARM_CM3 CACHE STRING "")
        set(FREERTOS_HEAP 4)
        add_subdirectory({KERNEL} kernel)
        set(CONTRAIL_PORT freertos)
        add_subdirectory({ROOT} contrail)
        add_executable(firmware {sources})
        target_link_libraries(firmware PRIVATE contrail::recorder gcc)
        target_link_options(firmware PRIVATE -nostdlib -T {FIRMWARE}/cortex-m/board.ld
                                             LINKER:--build-id,--gc-sections)""")
    run("cmake", "-S", tmp_path, "-B", tmp_path, "-DCMAKE_SYSTEM_NAME=Generic",
        f"-DCMAKE_C_COMPILER={tool('arm-none-eabi-gcc')}",
        "-DCMAKE_C_FLAGS=-mcpu=cortex-m3 -mthumb -Os -ffreestanding",
        "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY")
    run("cmake", "--build", tmp_path, "-j2")
    check_application(emulate(tmp_path / "firmware"))
