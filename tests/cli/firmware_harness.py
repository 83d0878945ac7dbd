"""Builds examples/firmware, and runs it on QEMU."""

import functools
import re
import subprocess
from collections import Counter

from harness import ROOT, run, tool, wait_until
from recorder_harness import SCRATCH

FIRMWARE = ROOT / "examples" / "firmware"
BOARDS = {
    "cortex-m": ("arm-none-eabi-gcc", "qemu-system-arm -M mps2-an386", 0x20000000, 128 << 10),
    "riscv": ("riscv64-unknown-elf-gcc", "qemu-system-riscv64 -M virt -smp 4 -bios none -m 8M",
              0x80000000, 1 << 20),
}
COUNTED = {"switches": "sched_switch", "wakes": "sched_waking", "ticks": "irq_handler_entry",
           "lock_waits": "lock_wait", "priority_changes": "sched_pi_setprio", "samples": "sample",
           "balls": "ball"}


@functools.cache
def build(board, *defines):
    tool(BOARDS[board][0])
    elf = SCRATCH / f"{board}{''.join(defines)}.elf"
    run("make", "-C", FIRMWARE, f"BOARD={board}", f"OUTPUT={elf}", f"DEFINES={' '.join(defines)}")
    return elf


def start(board, elf, serial, *more):
    program, *options = *BOARDS[board][1].split(), *more
    return subprocess.Popen([tool(program), *options, "-display", "none", "-monitor", "stdio",
                             "-serial", serial, "-kernel", elf],
                            stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True)


def emulate(board, elf, directory, monitor=""):
    """Runs until the firmware halts, then gives the monitor its commands. Returns its log."""
    log = directory / "uart"
    # Time goes by instructions, or a busy host would change what a full ring keeps.
    qemu = start(board, elf, f"file:{log}", "-icount", "shift=3,sleep=off")
    try:
        wait_until(lambda: log.exists() and log.read_bytes().endswith(b"halted\n"))
        qemu.communicate(f"stop\n{monitor}\nquit\n", timeout=60)
    finally:
        qemu.kill()
        qemu.wait()
    return log


def own_counts(log):
    counts = {name.decode(): int(count)
              for name, count in re.findall(rb"count (\w+) (\d+)\n", log.read_bytes())}
    return {event: counts[name] for name, event in COUNTED.items()}


def check_whole_run(trace, log):
    counts = Counter(event["name"] for event in trace.events)
    assert {event: counts[event] for event in COUNTED.values()} == own_counts(log)
    assert trace.lost == 0
    assert [fields["number"] for fields in trace.fields("ball")] == list(range(400))
    assert [fields["value"] for fields in trace.fields("sample")] == list(range(300))
    assert {fields["name"] for fields in trace.fields("irq_handler_entry")} == {"tick"}
    assert {fields["period_ns"] for fields in trace.fields("period_release")} == {5000000}
    assert {(f["comm"], f["lock_name"], f["owner_comm"]) for f in trace.fields("lock_wait")
            } >= {("control", "bus", "logger"), ("pong", "serve", "unknown")}
    assert {event["context"]["procname"]
            for event in trace.named("lttng_ust_cyg_profile:func_entry")} == {"control"}

    running = {}
    for event in trace.named("sched_switch"):
        assert event["fields"]["prev_tid"] == running.get(event["cpu"], 0)
        running[event["cpu"]] = event["fields"]["next_tid"]
