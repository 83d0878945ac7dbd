"""Holds a recording of a program in tests/freertos to what that program said."""

from collections import Counter

import pytest

from recorder_harness import Trace
from schedules import US, row, stats


def read_facts(capture):
    return {name: int(value) for name, value in
            map(str.split, capture.with_suffix(".txt").read_text().splitlines())}


def check_application(capture, is_timed=True):
    """On an emulator that runs in real time, a busy host can make any job late."""
    facts, trace, figures = read_facts(capture), Trace(capture), stats(capture)
    assert (trace.lost, figures["gaps"]) == (0, 0)
    entries = Counter(fields["irq"] for fields in trace.fields("irq_handler_entry"))
    assert sum(count for irq, count in entries.items() if irq >= 16) == pytest.approx(
        facts["interrupts"], abs=not is_timed)
    assert len(trace.named("output")) == pytest.approx(facts["controls"], abs=1)
    takes = Counter(fields["comm"] for fields in trace.fields("lock_take"))
    assert takes["logger"] == pytest.approx(facts["entries"], abs=1)
    releases = Counter(fields["comm"] for fields in trace.fields("period_release"))
    assert (releases["control"], releases["telemetry"]) == pytest.approx(
        (facts["controls"], facts["frames"]), abs=1)
    assert [row(figures, "threads", name)["priority"] for name in ("filter", "drain")] == [6, 1]
    if is_timed:
        control = row(figures, "threads", "control")
        assert entries[15] == facts["ticks"]
        assert (control["deadline_ns"], control["missed_deadlines"]) == (5000 * US, 0)
        assert row(figures, "threads", "filter")["response"]["count"] == pytest.approx(
            facts["samples"], abs=2)
    return trace


def check_scenes(capture):
    facts, trace, figures = read_facts(capture), Trace(capture), stats(capture)
    assert (trace.lost, figures["gaps"]) == (0, 0)
    thread = {each["name"]: each for each in figures["threads"]}

    priorities = [(each["comm"], each["newprio"]) for each in trace.fields("sched_pi_setprio")]
    assert priorities == [("holder", 5), ("holder", 1), ("holder", facts["inherited"]),
                          ("holder", 1), ("spinner", 4)]
    bus = row(figures, "locks", "bus")
    assert bus["timeouts"] == facts["timed_out"] == 1
    assert bus["wait"]["max_ns"] == pytest.approx(facts["waited_us"] * US, rel=0.1)
    assert thread["urgent"]["inversion"]["count"] == 2

    periodic = thread["periodic"]
    assert (periodic["response"]["count"], periodic["deadline_ns"]) == (1 + 20, 4000 * US)
    assert periodic["missed_deadlines"] == facts["misses"] == 2
    assert 9000 * US < periodic["response"]["max_ns"] < 10500 * US

    frames = row(figures, "queues", "frames")
    assert (frames["depth_max"], frames["failed_sends"]) == (facts["sent"], 7 - facts["sent"])
    assert [each["by_handler"] for each in trace.fields("sched_waking")
            if each["comm"] == "reader"] == [0, 0, 1]
    assert {cause["reason"] for cause in thread["reader"]["blocked"]} == {"EVENT_GROUP",
                                                                          "QUEUE_RECEIVE"}

    assert thread["spinner"]["blocked_ns"] > 19000 * US
    assert thread["spinner"]["ready_ns"] < 3000 * US
    assert thread["reader"]["stack_free_bytes"] == facts["stack_free"]
    totals, = trace.fields("heap_totals")
    assert totals["size"] - totals["peak"] == facts["heap_least_free"]
    assert totals["failures"] == facts["failed_allocations"] == 1
