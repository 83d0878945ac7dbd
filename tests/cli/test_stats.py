"""The definitions and options of `contrail stats`, on small schedules."""

import json
import os
import random

import pytest

from harness import ROOT, contrail
from schedules import (DEAD, HIGH, IDLE, LOCKED_OUT, LOW, MID, READY, SLEEPING, US, Script, causes,
                       inversion, row, stats)


def test_a_wait_for_a_lock_is_part_of_the_job(tmp_path):
    figures = stats(inversion().write(tmp_path), "--explain")
    high = row(figures, "threads", "HIGH")
    assert (high["response"]["count"], high["response"]["max_ns"]) == (1, 730 * US)
    assert (high["wakeup_latency"]["count"], high["wakeup_latency"]["max_ns"]) == (2, 10 * US)
    assert high["missed_deadlines"] is None
    worst = high["response"]["worst"]
    assert causes(worst) == {("blocked", "BUS"): 600 * US, ("running", "HIGH"): 110 * US,
                             ("preempted", "LOW"): 20 * US}
    assert causes(worst["causes"][0], "meanwhile") == {
        ("preempted", "MID"): 490 * US, ("running", "LOW"): 100 * US, ("interrupt", 5): 10 * US}
    found, = figures["inversions"]
    assert (found["duration"]["max_ns"], found["owner_preempted_ns"]) == (600 * US, 500 * US)


def test_an_inversion_is_explained_unasked(tmp_path):
    figures = stats(inversion().write(tmp_path))
    assert "causes" not in row(figures, "threads", "HIGH")["response"]["worst"]
    blocked, = figures["inversions"][0]["duration"]["worst"]["causes"]
    assert causes(blocked, "meanwhile")["preempted", "MID"] == 490 * US


@pytest.mark.parametrize("waiter, owner, count", [(HIGH, LOW, 1), (LOW, HIGH, 0)])
def test_only_a_less_urgent_owner_is_an_inversion_even_if_boosted(tmp_path, waiter, owner, count):
    script = (Script().switch(0, owner, READY, waiter)
              .add(5, 0, "sched_pi_setprio", *owner[:2], 10).wait(5, waiter, "BUS", owner)
              .switch(5, waiter, LOCKED_OUT, (*owner[:2], 10)).wake(9, waiter))
    assert len(stats(script.write(tmp_path))["inversions"]) == count


def test_each_life_of_an_id_has_a_row(tmp_path):
    script = Script()
    for begin, name in [(0, "first"), (100, "second")]:
        thread = (name, 7, 1)
        script.add(begin, 0, "sched_process_fork", name, 7).switch(begin + 1, IDLE, READY, thread)
        script.switch(begin + 1 + len(name), thread, DEAD, IDLE)
        script.add(begin + 50, 0, "sched_process_free", name, 7)
    threads = stats(script.write(tmp_path))["threads"]
    assert {(each["name"], each["life"], each["cpu_ns"]) for each in threads if each["id"]} == {
        ("first", 1, 5 * US), ("second", 2, 6 * US)}


def test_a_wake_up_before_the_switch_does_not_make_a_miss(tmp_path):
    script = (Script().switch(0, HIGH, SLEEPING, IDLE).release(100, HIGH, 100).wake(100, HIGH)
              .switch(101, IDLE, READY, HIGH).release(200, HIGH, 100).wake(200, HIGH)
              .switch(230, HIGH, SLEEPING, IDLE))
    high = row(stats(script.write(tmp_path)), "threads", "HIGH")
    assert (high["missed_deadlines"], high["response"]["min_ns"]) == (0, 30 * US)


def test_a_miss_that_only_the_target_saw_is_counted(tmp_path):
    script = inversion().add(1001, 0, "period_miss", *MID[:2])
    mid = row(stats(script.write(tmp_path)), "threads", "MID")
    assert (mid["missed_deadlines"], mid["first_miss_at_ns"]) == (1, 1001 * US)


def test_a_cpu_whose_ring_begins_late_was_not_idle(tmp_path):
    script = (Script().switch(0, HIGH, SLEEPING, LOW).wake(10, HIGH)
              .switch(11, IDLE, READY, HIGH, cpu=1).switch(12, HIGH, SLEEPING, IDLE, cpu=1)
              .wake(500, HIGH).switch(501, IDLE, READY, HIGH, cpu=1)
              .switch(502, HIGH, SLEEPING, IDLE, cpu=1).lose(0, 400, cpu=1))
    high = row(stats(script.write(tmp_path)), "threads", "HIGH")
    assert (high["wakeup_latency"]["count"], high["wakeup_latency"]["max_ns"]) == (1, 1 * US)


def test_calls_in_a_handler_without_a_scheduler_and_after_a_longjmp(tmp_path):
    nobody = ("", -1, 0)
    script = (Script().call(0, nobody, "main").call(5, nobody, "jump")
              .add(10, 0, "irq_handler_entry", 1, "").call(11, nobody, "isr")
              .add(12, 0, "irq_handler_entry", 2, "").add(15, 0, "irq_handler_exit", 2)
              .leave(20, nobody, "isr").add(20, 0, "irq_handler_exit", 1)
              .leave(25, nobody, "none").leave(30, nobody, "main"))
    figures = stats(script.write(tmp_path))
    assert row(figures, "functions", "main")["execution"]["max_ns"] == 20 * US
    assert row(figures, "functions", "isr")["execution"]["max_ns"] == 6 * US
    jump = row(figures, "functions", "jump")
    assert (jump["calls"], jump["elapsed"]) == (1, None)


def test_stack_marks(tmp_path):
    script = inversion()
    for time, used in [(1001, 100), (1002, 900), (1003, 300)]:
        script.add(time, 0, "stack_use", *LOW[:2], used, 1024)
    low = row(stats(script.write(tmp_path)), "threads", "LOW")
    assert (low["stack_used_bytes"], low["stack_free_bytes"], low["stack_at_ns"]) == (
        900, 124, 1002 * US)


def test_intervals_pair_within_a_thread_and_else_across(tmp_path):
    script = (Script().switch(0, IDLE, READY, HIGH).switch(0, IDLE, READY, LOW, cpu=1)
              .add(10, 0, "ping", 1).add(20, 1, "ping", 2).add(25, 1, "pong", 2)
              .add(50, 0, "pong", 1).add(60, 0, "ping", 3).add(67, 1, "pong", 3)
              .add(70, 0, "ping", 4).add(80, 0, "ping", 5).add(95, 0, "pong", 5).lose(75, 90))
    figures = stats(script.write(tmp_path), "--interval=ping..pong",
                    "--interval=p?ng[n == 2] .. pong[n==3]", "--spacing=sched_switch")
    found = row(figures, "intervals", "ping..pong")["duration"]
    assert (found["count"], found["min_ns"], found["p50_ns"], found["max_ns"]) == (
        3, 5 * US, 7 * US, 40 * US)
    assert figures["intervals"][1]["duration"]["max_ns"] == 47 * US
    assert row(figures, "events", "sched_switch")["count"] == 2
    assert "no event matches 'pang'" in contrail("stats", tmp_path, "--interval=ping..pang").stderr


def test_percentiles_keep_their_error_from_microseconds_to_days(tmp_path):
    choose, script, now, gaps = random.Random(1), Script(), 0, []
    for _ in range(5000):
        script.add(now, 0, "ping", 0)
        gaps.append(int(10 ** choose.uniform(0, 11)))
        now += gaps[-1]
    spacing = row(stats(script.write(tmp_path)), "events", "ping")["spacing"]
    gaps = sorted(gaps[:-1])
    for key, rank in [("p50_ns", 2500), ("p90_ns", 4500), ("p99_ns", 4950), ("p999_ns", 4995)]:
        assert spacing[key] == pytest.approx(gaps[rank - 1] * US, rel=0.008)


def test_a_worst_case_stays_explained_after_the_history_has_moved_on(tmp_path):
    script = inversion()
    for time in range(2000, 142_000, 2):
        script.switch(time, IDLE, READY, MID).switch(time + 1, MID, READY, IDLE)
    worst = row(stats(script.write(tmp_path), "--explain"), "threads", "HIGH")["response"]["worst"]
    assert causes(worst["causes"][0], "meanwhile")["preempted", "MID"] == 490 * US


def test_a_wait_behind_hundreds_of_threads_is_explained_in_full(tmp_path):
    crowd = [(f"T{number}", 10 + number, 5) for number in range(100)]
    script, running = Script().switch(0, HIGH, SLEEPING, IDLE).wake(10, HIGH), IDLE
    for turn, thread in enumerate(crowd * 3):
        time = 10 + 10 * turn
        script.switch(time, running, READY, thread)
        script.add(time + 2, 0, "irq_handler_entry", turn % 2, "tick")
        script.add(time + 5, 0, "irq_handler_exit", turn % 2)
        running = thread
    script.switch(3010, running, READY, HIGH).switch(3020, HIGH, SLEEPING, IDLE)
    high = row(stats(script.write(tmp_path), "--explain"), "threads", "HIGH")
    found = causes(high["wakeup_latency"]["worst"])
    assert found.pop(("interrupt", 0)) == found.pop(("interrupt", 1)) == 450 * US
    others_ns = found.pop(("preempted", None))
    assert set(found.values()) == {21 * US} and others_ns == (100 - len(found)) * 21 * US


@pytest.mark.parametrize("long_us", [11, 900], ids=["under 1%", "a third"])
@pytest.mark.parametrize("place", [0, 100, 199])
def test_the_largest_cause_is_named_wherever_it_comes_in_a_crowd(tmp_path, place, long_us):
    script, running, time = Script().switch(0, HIGH, SLEEPING, IDLE).wake(10, HIGH), IDLE, 10
    for number in range(200):
        thread = (f"T{number}", 10 + number, 5)
        script.switch(time, running, READY, thread)
        running, time = thread, time + (long_us if number == place else 10)
    script.switch(time, running, READY, HIGH).switch(time + 10, HIGH, SLEEPING, IDLE)
    high = row(stats(script.write(tmp_path), "--explain"), "threads", "HIGH")
    found = causes(high["wakeup_latency"]["worst"])
    assert found["preempted", f"T{place}"] == long_us * US
    assert sum(found.values()) == (time - 10) * US


def test_an_early_worst_case_is_explained_however_long_the_trace_goes_on(tmp_path):
    script = Script().switch(0, HIGH, SLEEPING, LOW).wake(10, HIGH).switch(20, LOW, READY, MID)
    script.switch(50, MID, READY, HIGH).switch(60, HIGH, SLEEPING, LOW)
    for time in range(70, 70 + 2 * 70_000, 2):
        script.switch(time, LOW, READY, MID).switch(time + 1, MID, READY, LOW)
    high = row(stats(script.write(tmp_path), "--explain"), "threads", "HIGH")
    assert causes(high["wakeup_latency"]["worst"]) == {("preempted", "LOW"): 10 * US,
                                                       ("preempted", "MID"): 30 * US}


def test_filters_narrow_what_is_shown_and_not_what_is_known(tmp_path):
    script = inversion().switch(0, IDLE, READY, ("FAR", 9, 1), cpu=1)
    trace = script.write(tmp_path)
    part = stats(trace, "--begin=300us", "--end=800us")
    assert part["duration_ns"] == 500 * US
    assert row(part, "threads", "MID")["cpu_ns"] == 400 * US
    assert row(part, "threads", "FAR")["cpu_ns"] == 500 * US
    response = row(part, "threads", "HIGH")["response"]
    assert (response["count"], response["bounds"]["max_ns"]) == (0, [700 * US] * 2)
    assert part["inversions"][0]["duration"]["bounds"]["max_ns"] == [600 * US] * 2
    one = stats(trace, "--cpu=1")
    assert [cpu["id"] for cpu in one["cpus"]] == [1]
    assert (row(one, "threads", "FAR")["cpu_ns"], row(one, "threads", "MID")["cpu_ns"]) == (
        1000 * US, 0)
    assert "nothing to measure" in contrail("stats", trace, "--begin=5s").stderr


def test_each_boot_has_its_own_threads(tmp_path):
    log = (ROOT / "examples/crash.log").read_bytes()
    once, twice = stats("-", stdin=log), stats("-", stdin=log + log)
    assert twice["duration_ns"] == 2 * once["duration_ns"]
    assert len(twice["threads"]) == 2 * len(once["threads"])
    assert twice["events"][0]["spacing"]["count"] == 2 * once["events"][0]["spacing"]["count"]


def test_other_firmware_at_the_same_address_is_another_function(tmp_path):
    for boot, name in enumerate(["old_work", "new_work", "old_work"]):
        trace = Script().call(1, HIGH, name).leave(2 + boot, HIGH, name).write(tmp_path / str(boot))
        for metadata in trace.glob("*/metadata"):
            uuid = f'uuid = "00000000-0000-0000-0000-00000000000{boot}";'
            metadata.write_text(metadata.read_text().replace("name = c;", f"name = c; {uuid}"))
    found = {each["name"]: each["elapsed"]["total_ns"] for each in stats(tmp_path)["functions"]}
    assert found == {"old_work": 4 * US, "new_work": 2 * US}


def test_tables(tmp_path):
    trace = inversion().write(tmp_path)
    text = contrail("stats", trace, "--explain", env={**os.environ, "LC_ALL": "C"}).stdout
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert "LOW 3 390 us 39.0% 4 3 0 610 us 0 ns" in lines
    assert "HIGH response 1 730 us 730 us 730 us 730 us 730 us 0.000100000" in lines
    assert "490 us preempted by MID" in lines
    assert "Unknown: stack_used, stack_free" in lines
    assert text.isascii()
    assert "(1 of 4 threads" in contrail("stats", trace, "--top=1").stdout


def test_names_stay_text(tmp_path):
    name = '\x1b[2J"\\\n\udcff'
    trace = Script().switch(0, IDLE, READY, (name, 1, 1)).add(5, 0, "ping", 0).write(tmp_path)
    assert "\x1b" not in contrail("stats", trace, "--explain").stdout
    assert stats(trace)["threads"][0]["name"] == name.replace("\udcff", "\ufffd")


@pytest.mark.parametrize("encoding", [None, "utf-8", "utf-8-sig", "utf-16"])
def test_baseline(tmp_path, encoding):
    old, new = inversion().write(tmp_path / "old"), inversion(work=600).write(tmp_path / "new")
    if encoding:
        (tmp_path / "old.json").write_text(json.dumps(stats(old), indent=1), encoding)
    baseline = tmp_path / "old.json" if encoding else old
    changes = stats(new, "--baseline", baseline)["changes"]
    assert {"subject": "threads", "name": "HIGH", "change": "changed", "figure": "response_max",
            "before": 730 * US, "after": 830 * US} in changes
    assert not [each for each in changes if each.get("figure") == "switch_ins"]
    text = " ".join(contrail("stats", new, "--baseline", baseline).stdout.split())
    assert "HIGH response_max 730 us 830 us +13.7%" in text
    assert "No figure has changed" in contrail("stats", old, "--baseline", baseline).stdout


@pytest.mark.parametrize("option, status, message", [
    ("--window=0", 2, "--window"), ("--window=12:00", 2, "--window"), ("--top=-1", 2, "--top"),
    ("--interval=ping", 2, "USER_1..USER_2"), ("--interval=ping..", 2, "name is missing"),
    ("--baseline=cut.json", 1, "cut.json is not"), ("--baseline=absent", 1, "absent"),
])
def test_wrong_options(tmp_path, option, status, message):
    (tmp_path / "cut.json").write_text('{"cpus": [')
    trace = inversion().write(tmp_path / "trace")
    assert message in contrail("stats", trace, option, status=status, cwd=tmp_path).stderr


@pytest.mark.parametrize("seed", range(8))
def test_events_in_any_order_make_no_impossible_figure(tmp_path, seed):
    choose, script = random.Random(seed), Script()
    threads = [IDLE, HIGH, MID, LOW, ("", -1, 0), ("OTHER", 1, 5)]
    for time in sorted(choose.choices(range(1500), k=3000)):
        cpu, (one, other) = choose.randrange(2), choose.choices(threads, k=2)
        choose.choice([
            lambda: script.switch(time, one, choose.choice([0, 1, 2, 4, 64]), other, cpu),
            lambda: script.switch(time, one, choose.choice([0, 1, 2]), other, cpu),
            lambda: script.wake(time, one, cpu),
            lambda: script.wait(time, one, "BUS", other, cpu),
            lambda: script.release(time, one, 20, cpu),
            lambda: script.call(time, one, choose.choice("ab"), cpu),
            lambda: script.leave(time, one, choose.choice("ab"), cpu),
            lambda: script.add(time, cpu, "sched_process_" + choose.choice(["fork", "free"]),
                               *one[:2]),
            lambda: script.add(time, cpu, "irq_handler_entry", choose.randrange(2), ""),
            lambda: script.add(time, cpu, "irq_handler_exit", choose.randrange(2)),
        ])()
    trace = script.lose(700, 720).write(tmp_path, converter=choose.choice(["contrail", "none"]))
    contrail("stats", trace, "--explain", "--top=0")
    figures = stats(trace, "--explain")

    def check(value, key=""):
        if isinstance(value, (dict, list)) and key != "slack":
            for each in value.items() if isinstance(value, dict) else enumerate(value):
                check(each[1], str(each[0]))
        elif key.endswith("_ns") and value is not None and key != "load_window_ns":
            is_sum = key in ("total_ns", "owner_preempted_ns")
            assert value >= 0 and (is_sum or value <= 1500 * US), key
    check(figures)
    assert sum(thread["cpu_ns"] for thread in figures["threads"]) == sum(
        cpu["measured_ns"] for cpu in figures["cpus"])


def test_a_deadline_follows_its_thread_s_name(tmp_path):
    script = Script().switch(0, HIGH, SLEEPING, IDLE)
    for time, thread in [(100, HIGH), (200, ("RENAMED", *HIGH[1:]))]:
        script.wake(time, thread).switch(time + 1, IDLE, READY, thread)
        script.switch(time + 20, thread, SLEEPING, IDLE)
    (tmp_path / "rules").write_text("thread REN* deadline <= 10us\n")
    figures = stats(script.write(tmp_path / "trace"), "--rules", tmp_path / "rules")
    assert row(figures, "threads", "RENAMED")["missed_deadlines"] == 1


def test_a_job_ends_where_its_thread_reports_that_it_overran(tmp_path):
    script = (Script().switch(0, HIGH, SLEEPING, IDLE).release(100, HIGH, 1000).wake(100, HIGH)
              .switch(101, IDLE, READY, HIGH).add(1300, 0, "period_miss", *HIGH[:2])
              .release(1300, HIGH, 1000).switch(1700, HIGH, SLEEPING, IDLE))
    response = row(stats(script.write(tmp_path)), "threads", "HIGH")["response"]
    assert (response["min_ns"], response["max_ns"]) == (600 * US, 1200 * US)
