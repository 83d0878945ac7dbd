"""Seeded runs of a simulated target: every event has its true time, or is flagged."""

import random

import pytest

from converting import Conversion
from records import LAYOUTS, WRAP, Item, Run, Target, switch


def random_target(seed, **fixed):
    choose = random.Random(seed).choice
    return Target(**{"layout": choose(list(LAYOUTS)), "version": choose([9, 10]),
                     "cpus": choose([1, 2, 3, 5]),
                     "frequency": choose([32_768, 10**6, 24 * 10**6, 10**8, 1_200_000_000]),
                     **fixed})


def check(run, scratch, tolerance_ns=2):
    """Returns the trace, and the share of the markers that are flagged."""
    trace = Conversion(scratch, run.stream).trace()
    markers = trace.named("USER_0")
    assert sorted(event.fields["data"] for event in markers) == sorted(run.markers)
    for cpu, lost in enumerate(run.lost):
        assert sum(loss.count for loss in trace.losses if loss.cpu == cpu) == lost
    flagged = 0
    for event in markers:
        cpu, ticks = run.markers[event.fields["data"]]
        assert event.cpu == cpu
        if trace.is_flagged(event):
            flagged += 1
        else:
            assert abs(event.time - run.uptime_ns(ticks)) <= tolerance_ns, event
    return trace, flagged / len(markers)


@pytest.mark.parametrize("seed", range(16))
def test_wraps_are_counted(seed, tmp_path):
    choose = random.Random(seed).choice
    run = Run(random_target(seed), seed, length=30, drain_period=choose([0.05, 0.5, 1.3, 6]),
              mean_step=choose([0.01, 0.3, 2]), counters_are_shared=choose([True, False]))
    assert check(run, tmp_path)[1] == 0


@pytest.mark.parametrize("seed", range(24))
def test_overflow_at_any_item(seed, tmp_path):
    choose = random.Random(seed).choice
    period = choose([0.1, 0.4, 0.7, 1.4, 3.3])
    run = Run(random_target(seed, ring=choose([16, 32, 64])), seed, length=period * 60,
              drain_period=period, mean_step=period / choose([25, 40, 90]))
    trace, flagged = check(run, tmp_path)
    assert period > 0.7 or flagged < 0.5
    for loss in trace.losses:
        assert not [event for event in trace.events
                    if event.cpu == loss.cpu and loss.begin < event.time < loss.end]


@pytest.mark.parametrize("seed", range(12))
def test_cpus_without_a_tick_are_placed_by_their_neighbours(seed, tmp_path):
    choose = random.Random(seed).choice
    period, step = choose([(0.3, 0.02), (0.3, 0.1), (2.5, 0.02), (2.5, 1.5)])
    run = Run(random_target(seed, cpus=3), seed, length=30, drain_period=period, mean_step=step,
              tick_on_all_cpus=False)
    flagged = check(run, tmp_path)[1]
    assert flagged == 0 or step > 1


def test_a_quiet_cpu_may_have_the_last_word(tmp_path):
    target = Target(cpus=2)
    stream = target.head()
    for wraps in range(12):
        stream += target.chunk(0, target.anchor(wraps * (WRAP - 999))) + target.chunk(1, [])
    ticks = 23 * WRAP // 2
    trace = Conversion(tmp_path, stream + target.encode([("USER_0", ticks, 0)])).trace()
    [event] = trace.named("USER_0")
    assert event.time == target.nanoseconds(ticks) or trace.is_flagged(event)


@pytest.mark.parametrize("seed", range(8))
def test_masked_interrupts_are_flagged_and_then_made_up_for(seed, tmp_path):
    run = Run(random_target(seed), seed, masked=(3.2, 3.2 + 1.5 + seed / 2), length=16)
    trace, flagged = check(run, tmp_path)
    assert flagged < 0.15
    assert run.target.cpus > 1 or trace.flags()


@pytest.mark.parametrize("seed", range(6))
def test_jitter_stays_out_of_durations(seed, tmp_path):
    run = Run(random_target(seed), seed, jitter_ns=15_000, length=40, mean_step=0.05)
    trace, flagged = check(run, tmp_path, tolerance_ns=15_002)
    errors = [event.time - run.uptime_ns(run.markers[event.fields["data"]][1])
              for event in trace.named("USER_0")]
    assert flagged == 0 and max(errors) - min(errors) <= 3


@pytest.mark.parametrize("frequency", [10**6, 10**8])
@pytest.mark.parametrize("drift_ppm", [-200, -20, 20, 200])
def test_drift_is_followed(frequency, drift_ppm, tmp_path):
    run = Run(Target(cpus=2, frequency=frequency), drift_ppm=drift_ppm, jitter_ns=1000, length=300,
              mean_step=0.2)
    assert check(run, tmp_path, tolerance_ns=20_000)[1] == 0


@pytest.mark.parametrize("error_ns", [-300_000, 16 * 10**9, -10**9])
def test_one_bad_anchor_moves_nothing(error_ns, tmp_path):
    target, items = Target(), []
    for i in range(8):
        ticks = i * WRAP * 9 // 10
        items += target.anchor(ticks, target.nanoseconds(ticks) + (error_ns if i == 4 else 0))
        items.append(Item("USER_0", ticks + 5, i))
    trace = Conversion(tmp_path, target.head() + target.chunk(0, items)).trace()
    assert [event.time for event in trace.named("USER_0")] == [
        target.nanoseconds(item.ticks) for item in items if item.name == "USER_0"]


def test_years_of_uptime(tmp_path):
    target, uptime_ns = Target(cpus=2, frequency=10**9), 20 * 365 * 86400 * 10**9
    stream = (target.head() + target.chunk(0, target.anchor(7, uptime_ns) + [("USER_0", 8, 0)]) +
              target.chunk(1, target.anchor(9, uptime_ns + 2) + [("USER_0", 10, 1)]))
    trace = Conversion(tmp_path, stream).trace()
    assert [event.time - uptime_ns for event in trace.named("USER_0")] == [1, 3]


def test_time_is_never_negative(tmp_path):
    target = Target()
    items = [("USER_0", 0, 0), ("USER_0", 3_000_000, 1), *target.anchor(3_000_000, 1000)]
    trace = Conversion(tmp_path, target.head() + target.chunk(0, items)).trace()
    assert [event.time for event in trace.named("USER_0")] == [0, 1000]
    assert trace.flags()


def test_a_stream_without_anchors_keeps_its_durations_and_is_flagged(tmp_path):
    target = Target(cpus=2)
    stream = target.head() + b"".join(
        target.chunk(i % 2, [("USER_0", i * WRAP // 5, i)]) for i in range(1000))
    trace = Conversion(tmp_path, stream).trace()
    markers = trace.named("USER_0")
    assert [event.time for event in markers] == [target.nanoseconds(i * WRAP // 5)
                                                 for i in range(1000)]
    assert all(trace.is_flagged(event) for event in markers)


def test_256_cpus(tmp_path):
    assert check(Run(Target("be64", cpus=256), length=4, mean_step=0.1), tmp_path)[1] == 0


def test_rings_too_large_for_memory_wait_on_disk(tmp_path):
    target, count = Target(cpus=2, ring=1 << 21), 1_600_000
    block = [target.encode([("USER_1", i * WRAP // 1000, i) for i in range(1, 1000)])]
    parts = [target.head()]
    for cpu in range(2):
        parts.append(target.chunk(cpu, []))
        for wrap in range(count // 1000 if cpu == 0 else 2):
            parts += [target.encode(target.anchor(wrap * WRAP) + [("USER_0", 0, wrap)]), *block]
    conversion = Conversion(tmp_path, b"".join(parts))
    assert f"{count // 1000 * 1002 + 2004} events" in conversion.messages
    last = conversion.trace_from(target.nanoseconds((count // 1000 - 2) * WRAP)).named("USER_0")
    assert [(event.time, event.fields["data"]) for event in last] == [
        (target.nanoseconds(wrap * WRAP), wrap) for wrap in (count // 1000 - 2, count // 1000 - 1)]


def test_a_counter_that_stands_still_loses_nothing(tmp_path):
    target = Target()
    chunk = target.chunk(0, switch(0, 0x0a010001, 0x0a010001) * 1000)
    conversion = Conversion(tmp_path, target.head() + target.chunk(0, target.anchor(0)) +
                            chunk * 500)
    assert "1000002 events from 1.000000 s to 1.000000 s" in conversion.messages
