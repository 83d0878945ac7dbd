"""The example firmware, relinked with calls traced, on QEMU's system emulators."""

import pytest

from firmware_harness import BOARDS, FIRMWARE, check_whole_run, emulate
from harness import CONTRAIL, run, tool
from link_harness import events, verdicts
from recorder_harness import Trace

MACHINES = {"cortex-m": "-mcpu=cortex-m4 -mthumb",
            "riscv": "-march=rv64imac_zicsr -mabi=lp64 -mcmodel=medany"}


@pytest.mark.parametrize("board", BOARDS)
def test_firmware_with_its_own_recorder(board, tmp_path):
    """Threads switch and interrupts arrive in the middle of traced calls."""
    patterns = "-t mutex_* -t thread_wait_for_period -t pong -t contrail_emit"
    if board == "cortex-m":
        patterns += " -t reset -t switch_threads"
    launcher = f"set -f; {CONTRAIL} link {patterns} -- {tool(BOARDS[board][0])} {MACHINES[board]}"
    report = verdicts(run("make", "-C", FIRMWARE, f"BOARD={board}", f"OUTPUT={tmp_path}/app.elf",
                          f"CC_{board}={launcher}").stderr)
    assert {name for name, (verdict, _) in report.items() if verdict == "refused"} == (
        {"contrail_emit", "reset", "switch_threads"} & set(patterns.split()))

    log = emulate(board, tmp_path / "app.elf", tmp_path)
    trace = Trace(log)
    calls = [event for event in events(log) if event.kind == "entry" and event.name != "filter"]
    trace.events = [event for event in trace.events
                    if event.get("context", {}).get("name", "filter") == "filter"]
    check_whole_run(trace, log)
    names = [event.name for event in calls]
    assert [names.count(name) for name in ("mutex_lock", "mutex_unlock", "pong")] == [115, 115, 1]
    assert [event.fields for event in calls
            if event.name == "thread_wait_for_period"] == [{"ticks": 5}] * 100
