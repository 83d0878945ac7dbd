"""What `check` must not pass: work that the trace shows only in part."""

import pytest

from harness import ROOT, contrail
from schedules import LOCKED_OUT, READY, SLEEPING, Script

PASSED, INCONCLUSIVE, VIOLATED = 0, 3, 4
IDLE = Script.IDLE
A, B, C = ("A", 11, 5), ("B", 12, 1), ("C", 13, 9)


def started():
    return Script().switch(0, ("", -1, 0), SLEEPING, IDLE)


def job(script, time, length, period=None):
    if period:
        script.release(time, A, period)
    return script.wake(time, A).switch(time + 1, IDLE, READY, A).switch(time + length, A, SLEEPING,
                                                                        IDLE)


def first_job():
    return job(job(started(), 1000, 50_000), 60_000, 100)


def starved():
    script = job(job(started(), 1000, 100, 1000), 2000, 100, 1000)
    return script.switch(2900, IDLE, READY, B).release(3000, A, 1000).wake(3000, A)


def backlog():
    """100 jobs take 100 us. Then 100 pile up, for 1 to 100 ms."""
    script = started()
    for n in range(100):
        job(script, 1000 + 1000 * n, 100, 1000)
    for n in range(100):
        script.release(200_000 + 1000 * n, A, 1000)
    return script.wake(200_000, A).switch(200_001, IDLE, READY, A)


def across_the_first_switch():
    script = Script().add(0, 0, "ping", 0).release(10, A, 1000).call(10, A, "work")
    script.switch(20, A, READY, B).switch(50_000, B, SLEEPING, A).leave(50_010, A, "work")
    job(script.switch(50_020, A, SLEEPING, IDLE), 60_000, 100, 1000)
    return script.call(60_010, A, "work").leave(60_020, A, "work")


def no_return():
    script = started().switch(1, IDLE, READY, A).call(5, A, "main").call(10, A, "work")
    return script.leave(20, A, "work").call(30, A, "work").leave(50_000, A, "main")


def unseen_owner():
    script = started().switch(11, IDLE, READY, A).wait(20, A, "bus", C).switch(21, A, LOCKED_OUT, B)
    return script.switch(50_000, B, SLEEPING, C).wake(50_010, A).switch(50_011, C, READY, A)


def crowded_interval():
    script = started()
    for time, name in (10, "ping"), (1000, "pong"):
        for n in range(300):
            thread, now = (f"t{n}", 100 + n, 5), time + 2 * n
            script.switch(now, IDLE, READY, thread).add(now, 0, name, 1)
            script.switch(now + 1, thread, SLEEPING, IDLE)
    return script


def no_job():
    return job(started(), 10, 5, 1000).switch(2000, IDLE, READY, B)


def check(directory, rules, status, trace):
    (directory / "rules").write_text(rules)
    contrail("check", "--rules", directory / "rules", trace, status=status)


@pytest.mark.parametrize("script, figure, enough, too_little, status", [
    (first_job, "thread A response_max", "51ms", "49ms", VIOLATED),
    (first_job, "thread A deadline", "51ms", "49ms", VIOLATED),
    (starved, "thread A start_delay_max", "297ms", "296ms", VIOLATED),
    (starved, "thread A jitter", "296999us", "296998us", VIOLATED),
    (backlog, "thread A response_p50", "100us", "99us", VIOLATED),
    (backlog, "thread A response_p90", "80ms", "79ms", VIOLATED),
    (backlog, "thread A response_mean", "25.3ms", "25.2ms", VIOLATED),
    (backlog, "thread A response_total", "5060ms", "5059ms", VIOLATED),
    (across_the_first_switch, "function work elapsed_max", "50ms", "49ms", VIOLATED),
    (across_the_first_switch, "thread A response_max", "240ms", "50ms", VIOLATED),
    (across_the_first_switch, "thread A response_max", None, "51ms", INCONCLUSIVE),
    (across_the_first_switch, "function work execution_max", "50ms", "49ms", INCONCLUSIVE),
    (no_return, "function work elapsed_max", "50ms", "49ms", INCONCLUSIVE),
    (unseen_owner, "thread A inversion_count", "1", "0", VIOLATED),
    (crowded_interval, "interval ping..pong duration_max", None, "1s", INCONCLUSIVE),
    (no_job, "thread B deadline", "300ms", "297ms", VIOLATED),
])
def test_what_is_seen_in_part_counts(tmp_path, script, figure, enough, too_little, status):
    trace = script().add(300_000, 0, "ping", 0).write(tmp_path / "trace")
    if enough:
        check(tmp_path, f"{figure} <= {enough}", PASSED, trace)
    check(tmp_path, f"{figure} <= {too_little}", status, trace)


def test_a_second_boot_does_not_halve_a_load(tmp_path):
    (tmp_path / "log").write_bytes((ROOT / "examples/flight.log").read_bytes() * 2)
    check(tmp_path, "thread ACS load <= 10%", VIOLATED, tmp_path / "log")


def test_a_first_wake_up_may_end_a_wait_that_timed_out(tmp_path):
    trace = job(started(), 90_000, 100).add(100_000, 0, "ping", 0).write(tmp_path / "trace")
    check(tmp_path, "thread A response_max <= 1ms", INCONCLUSIVE, trace)
    check(tmp_path, "thread A response_max <= 91ms", PASSED, trace)


def test_a_heartbeat_that_comes_late_may_have_paused(tmp_path):
    script = job(started(), 10, 5)
    for time in range(90_000, 100_001, 1000):
        script.add(time, 0, "ping", 0)
    check(tmp_path, "event ping spacing_max <= 2ms", INCONCLUSIVE, script.write(tmp_path / "trace"))


@pytest.mark.parametrize("limit, status", [
    ("<= 99.9996us", VIOLATED), ("<= 100.0004us", PASSED), ("< 100.0004us", PASSED),
    (">= 100.0004us", VIOLATED), ("> 99.9996us", PASSED), ("< 0.0001s", VIOLATED)])
def test_a_limit_is_never_rounded(tmp_path, limit, status):
    script = job(started().add(1, 0, "sched_process_fork", *A[:2]), 10, 100)
    check(tmp_path, f"thread A response_max {limit}", status, script.write(tmp_path / "trace"))


def test_a_cpu_whose_data_ends_early_leaves_a_gap(tmp_path):
    script = started().switch(0, ("", -1, 0), SLEEPING, B, cpu=1)
    script.add(1, 0, "sched_process_fork", *A[:2])
    trace = job(script, 10, 100).add(50_000, 0, "ping", 0).write(tmp_path / "trace")
    short = Script().switch(0, ("", -1, 0), SLEEPING, B, cpu=1).write(tmp_path / "short")
    for stream in "kernel/stream_1", "ust/stream_1":
        (short / stream).replace(trace / stream)
    check(tmp_path, "thread A response_max <= 1ms", INCONCLUSIVE, trace)


def test_a_second_wait_for_an_owner_that_has_not_run_is_an_inversion(tmp_path):
    script = started().switch(1, IDLE, READY, C).switch(10, C, READY, A)
    boosted = (*C[:2], A[2])
    for begin in 20, 1020:
        script.wait(begin, A, "bus", C).add(begin, 0, "sched_pi_setprio", *boosted)
        script.switch(begin + 1, A, LOCKED_OUT, boosted).wake(begin + 900, A)
        script.switch(begin + 901, boosted, READY, A).add(begin + 902, 0, "sched_pi_setprio", *C)
    check(tmp_path, "thread A inversion_count <= 1", VIOLATED, script.write(tmp_path / "trace"))
