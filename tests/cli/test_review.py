"""Budgets, locks, queues, the heap, counters, totals and schedulability."""

import random
import re

import pytest

from harness import ROOT, contrail
from schedules import HIGH, IDLE, LOCKED_OUT, LOW, READY, SLEEPING, US, Script, causes, row, stats
from workloads import DECLARED, QUEUE, Task, Workload, random_workload

FIXTURES = ROOT / "tests/fixtures/rtems-port"
PASSED, INCONCLUSIVE, VIOLATED = 0, 3, 4


def check(tmp_path, trace, rule, *options):
    (tmp_path / "rules").write_text(rule + "\n")
    return contrail("check", "--rules", tmp_path / "rules", trace, *options, status=None)


def bounds(part, key):
    low, high = part.get("bounds", {}).get(key, [part[key]] * 2)
    return -float("inf") if low is None else low, float("inf") if high is None else high


def true_figures(workload, begin):
    """As {(subject, name, distribution or None, key): value}, from that time on."""
    truth = {}
    for (subject, name, figure), instances in workload.instances.items():
        values = [value * US for _, end, value in instances if end > begin]
        if values:
            worst, key = (min, "min_ns") if figure == "slack" else (max, "max_ns")
            truth[subject, name, figure, key] = worst(values)
    for (subject, name, figure), changes in workload.levels.items():
        inside = [value for time, value in changes if time > begin]
        held = [value for time, value in changes if time < begin][-1:] + inside
        truth |= {(subject, name, None, key): value for key, value in {
            "depth": {"depth_max": max(held)},
            "live": {"peak_bytes": max(held), "live_bytes": held[-1]},
            "value": {"min": min(held), "max": max(held), "last": held[-1]},
        }.get(figure, {figure: len(inside)}).items()}
    return truth


def found_bounds(figures, truth):
    for (subject, name, figure, key), value in truth.items():
        for each in figures[subject]:
            part = each[figure] if figure else each
            if each["name"] == name and part and (part[key] is not None or "bounds" in part):
                yield (subject, name, figure, key), value, bounds(part, key)


@pytest.mark.parametrize("seed", range(16))
def test_a_whole_trace_gives_the_true_figures(tmp_path, seed):
    workload = random_workload(seed, load=1 + seed % 4)
    trace = workload.script.write(tmp_path)
    for begin in -0.5, 1000.5:
        truth = true_figures(workload, begin)
        options = ["--begin", f"{int(begin * US)}ns"] if begin > 0 else []
        found = {key: limits for key, _, limits in found_bounds(stats(trace, *options), truth)}
        assert found == {key: (value, value) for key, value in truth.items()}


@pytest.mark.parametrize("seed", [*range(60), 103, 122, 140, 473])
def test_the_truth_lies_within_the_bounds_whatever_is_lost(tmp_path, seed):
    choose = random.Random(seed)
    workload = random_workload(seed, length=1200, load=1 + seed % 3)
    edges = sorted(choose.sample(range(1, 1190), 2 * choose.randint(1, 4)))
    for begin, end in zip([0 if seed % 4 == 0 else edges[0], *edges[2::2]], edges[1::2]):
        workload.script.lose(begin, choose.choice([end, min(begin + 9, end)]))
    trace = workload.script.write(tmp_path)
    for begin in -0.5, choose.randint(edges[1], 1190) + 0.5:
        options = ["--time=boot", "--begin", f"{int(begin * US)}ns"] if begin > 0 else []
        found = list(found_bounds(stats(trace, *options), true_figures(workload, begin)))
        assert found and [each for each in found if not each[2][0] <= each[1] <= each[2][1]] == []


def test_slack_is_negative_after_a_miss_however_many_jobs_there_are(tmp_path):
    lengths = iter([5, 13, 2] * 200)
    workload = Workload([Task("T", 1, 10, lambda: [next(lengths)])], 6000)
    trace = workload.script.write(tmp_path / "trace")
    slack = row(stats(trace), "threads", "T")["slack"]
    assert (slack["min_ns"], slack["max_ns"], slack["worst"]["begin_ns"]) == (-3000, 5000, 10_000)
    assert slack["p90_ns"] == pytest.approx(-3000, rel=0.008)
    assert slack["mean_ns"] == pytest.approx(7000 / 3, abs=10)
    assert [slack["histogram"][end][0] for end in (0, -1)] == pytest.approx([-3000, 4333], abs=2)
    assert check(tmp_path, trace, "thread T slack_min >= -3us").returncode == PASSED
    result = check(tmp_path, trace, "thread T slack_min >= 0")
    assert result.returncode == VIOLATED and "slack_min is -3 us" in result.stdout
    assert "13.0 us  running" in result.stdout


def test_a_lock_tells_its_longest_holder_and_its_timeouts(tmp_path):
    lock = (7, "BUS")
    trace = (Script(DECLARED).switch(0, HIGH, SLEEPING, LOW)
             .add(10, 0, "lock_take", *LOW[:2], *lock)
             .wake(20, HIGH).switch(20, LOW, READY, HIGH).wait(30, HIGH, "BUS", LOW)
             .switch(30, HIGH, LOCKED_OUT, LOW).add(80, 0, "wait_timeout", *HIGH[:2], *lock)
             .wake(80, HIGH).add(200, 0, "lock_release", *LOW[:2], *lock).write(tmp_path / "t"))
    bus = row(stats(trace), "locks", "BUS")
    assert (bus["contentions"], bus["timeouts"], bus["longest_holder"]["name"]) == (1, 1, "LOW")
    assert (bus["hold"]["count"], bus["hold"]["max_ns"]) == (1, 190 * US)
    assert bus["wait"]["max_ns"] == 50 * US


def test_a_filter_on_events_breaks_no_pairing(tmp_path):
    trace = random_workload(1).script.write(tmp_path)
    assert stats(trace, "--event", "queue_send")["queues"] == stats(trace)["queues"]
    assert [event["name"] for event in stats(trace)["events"]] == ["ping"]


def test_a_depth_that_contradicts_the_sends_pairs_nothing(tmp_path):
    trace = (Script(DECLARED).add(0, 0, "queue_send", *QUEUE, 1, 4, 0)
             .add(90, 0, "queue_receive", *QUEUE, 2, 4).write(tmp_path / "trace"))
    assert check(tmp_path, trace, "queue Q wait_max <= 10us").returncode == INCONCLUSIVE
    assert check(tmp_path, trace, "queue Q depth_max <= 2").returncode == VIOLATED


def test_a_rule_can_forbid_allocation_after_start_up(tmp_path):
    trace = (Script(DECLARED).add(0, 0, "heap_allocate", 8, 100, 1, "init at a.c:1")
             .add(10, 0, "heap_allocate", 0, 9000, 2, "late at a.c:2").add(99, 0, "ping", 0)
             .write(tmp_path / "trace"))
    result = check(tmp_path, trace, "allocator * allocations <= 0", "--begin", "5us")
    assert "late at a.c:2: allocations is 1, first at 0.000010000" in result.stdout
    assert check(tmp_path, trace, "heap * allocations <= 0", "--begin=20us").returncode == PASSED
    assert check(tmp_path, trace, "heap * failures <= 0").returncode == VIOLATED
    assert row(stats(trace, "--begin=20us"), "allocators", "init")["live_bytes"] == 100


def test_what_the_source_cannot_show_is_unknown(tmp_path):
    script = Script().switch(0, IDLE, READY, LOW).switch(9, LOW, SLEEPING, IDLE)
    trace = script.write(tmp_path / "trace")
    for rule, status in [("cpu * tick_latency_max <= 1ms", INCONCLUSIVE),
                         ("cpu * fatal_errors <= 0", INCONCLUSIVE), ("heap * failures <= 0", 1)]:
        result = check(tmp_path, trace, rule)
        assert result.returncode == status and "contrail link --rtems" in result.stdout


def test_a_tick_that_never_comes_does_not_pass(tmp_path):
    script = Script(DECLARED).switch(0, IDLE, READY, LOW)
    for time in range(0, 500, 100):
        script.add(time, 0, "irq_handler_entry", 1, "tick").add(time + 1, 0, "irq_handler_exit", 1)
    trace = script.add(2000, 0, "ping", 0).write(tmp_path / "trace")
    assert check(tmp_path, trace, "cpu * tick_latency_max <= 50us").returncode == INCONCLUSIVE
    assert check(tmp_path, trace, "cpu * tick_latency_max <= 50us",
                 "--end=450us").returncode == PASSED


def test_explanations_name_masked_interrupts_and_disabled_preemption():
    """On RTEMS, BG masks interrupts for 950 us and later runs 3 ms without preemption."""
    figures = stats(FIXTURES / "masked-arm.log", "--explain")
    cpu = row(figures, "cpus", "0")
    assert causes(cpu["tick_latency"]["worst"]) == {("running", "BG"): 853_420}
    assert cpu["preemption_off"]["max_ns"] == pytest.approx(3_000_000, rel=0.01)
    late = causes(row(figures, "threads", "CTRL")["response"]["worst"])
    assert late["preemption_off", "BG"] == pytest.approx(2_000_000, rel=0.01)
    early = stats(FIXTURES / "masked-arm.log", "--explain", "--end=50ms")
    late = causes(row(early, "threads", "CTRL")["response"]["worst"])
    assert late["interrupts_masked", "BG"] == pytest.approx(853_420, abs=1000)


def wrapped(tmp_path, count, missed, response):
    """HIGH has a period of 100 us. All before 800 us is lost, and the totals come at 950."""
    script = Script(DECLARED).lose(0, 790)
    for time in 800, 900:
        script.release(time, HIGH, 100).wake(time, HIGH).switch(time, IDLE, READY, HIGH)
        script.add(time + 20, 0, "period_wait", *HIGH[:2]).switch(time + 20, HIGH, SLEEPING, IDLE)
    script.add(950, 0, "thread_totals", *HIGH[:2], 190 * US)
    script.add(950, 0, "period_totals", *HIGH[:2], 100 * US, count, missed, response * US, 30 * US,
               2 * US)
    return script.write(tmp_path / "trace")


@pytest.mark.parametrize("totals, rule, begin, status", [
    ((10, 0, 60), "missed_deadlines <= 0", None, PASSED),
    ((10, 0, 60), "response_max <= 62us", None, PASSED),
    ((10, 0, 60), "response_max <= 61us", None, INCONCLUSIVE),
    ((10, 0, 60), "response_max <= 59us", None, VIOLATED),
    ((10, 0, 60), "response_max <= 59us", "100us", INCONCLUSIVE),
    ((10, 0, 60), "execution_max <= 30us", None, PASSED),
    ((10, 0, 60), "slack_min >= 38us", None, PASSED),
    ((10, 0, 60), "slack_min >= 41us", None, VIOLATED),
    ((10, 0, 60), "deadline <= 50us", None, VIOLATED),
    ((10, 0, 60), "cpu_time <= 290us", None, PASSED),  # Ten switches, of 10 us each.
    ((10, 0, 60), "cpu_time <= 190us", None, INCONCLUSIVE),
    ((10, 0, 60), "load <= 9%", None, VIOLATED),
    ((10, 1, 160), "missed_deadlines <= 0", None, VIOLATED),
    ((10, 1, 160), "missed_deadlines <= 0", "100us", INCONCLUSIVE),
    ((10, 1, 160), "response_max <= 150us", None, INCONCLUSIVE),
    ((5, 0, 60), "missed_deadlines <= 0", None, PASSED),
    ((5, 0, 60), "response_max <= 62us", None, INCONCLUSIVE),  # Its start-up was not counted.
    ((5, 0, 60), "response_max <= 62us", "600us", PASSED),
])
def test_the_kernels_totals_decide_what_a_wrapped_ring_has_lost(tmp_path, totals, rule, begin,
                                                                status):
    options = ["--time=boot", "--begin", begin] if begin else []
    result = check(tmp_path, wrapped(tmp_path, *totals), f"thread HIGH {rule}", *options)
    assert result.returncode == status, result.stdout


@pytest.mark.parametrize("line", [20, 42, 399, 971])
def test_a_lost_line_leaves_the_whole_logs_figures_within_the_bounds(tmp_path, line):
    """The first two describe events, the third is a packet and the last is the end mark."""
    whole = ROOT / "examples/flight.log"
    lines = whole.read_bytes().splitlines(keepends=True)
    (tmp_path / "less.log").write_bytes(b"".join(lines[:line - 1] + lines[line:]))
    rules = [f"thread {thread['name']} {figure} = {value}ns" for thread in stats(whole)["threads"]
             for figure, value in [("cpu_time", thread["cpu_ns"]), ("jitter", thread["jitter_ns"])]
             if thread["name"] in ("UI1", "NAV", "TLM", "ACS", "CAM") and value is not None]
    (tmp_path / "rules").write_text("\n".join(rules))
    result = contrail("check", "--rules", tmp_path / "rules", tmp_path / "less.log", status=3)
    assert "VIOLATED" not in result.stdout and len(rules) > 5


@pytest.mark.parametrize("limit", [20000, 40000])
def test_a_limit_ends_the_span_where_a_cpus_data_does(tmp_path, limit):
    """A dump has one CPU after the other, and the only miss comes later than either has got."""
    (tmp_path / "rules").write_text("thread * missed_deadlines <= 0\n")
    result = contrail("check", "--rules", tmp_path / "rules", f"--limit={limit}",
                      ROOT / "examples/flight.log", status=None)
    assert "Judged" in result.stdout and "VIOLATED" not in result.stdout


def test_the_recorders_cost_is_a_share_of_each_cpu_and_function(tmp_path):
    trace = (Script({"event_cost_ns": 500}).switch(0, IDLE, READY, LOW).call(10, LOW, "f")
             .leave(20, LOW, "f").switch(100, LOW, SLEEPING, IDLE).write(tmp_path))
    figures = stats(trace)
    assert row(figures, "cpus", "0")["tracing_percent"] == 2
    assert row(figures, "functions", "f")["tracing_percent"] == 10


def test_a_crash_is_told_by_name(tmp_path):
    trace = (Script().switch(0, IDLE, READY, LOW)
             .add(5, 0, "fatal_error", 9, 0x20, "EXCEPTION", "", 0x100, "nav at nav.c:7")
             .write(tmp_path / "trace"))
    assert re.search(r"0.000005000 +LOW +EXCEPTION +0x20 +nav at nav.c:7",
                     contrail("stats", trace).stdout)
    assert check(tmp_path, trace, "cpu * fatal_errors <= 0").returncode == VIOLATED


def test_a_baseline_shows_the_new_figures(tmp_path):
    old, new = (random_workload(3, load=load).script.write(tmp_path / str(load)) for load in (1, 3))
    changes = stats(new, "--baseline", old, "--schedulability")["changes"]
    assert {(change["subject"], change.get("figure")) for change in changes} >= {
        ("threads", "slack_min"), ("threads", "execution_max"), ("locks", "hold_max"),
        ("queues", "wait_max"), ("heaps", "peak"), ("schedulability", "execution")}


def fixed(*tasks, length):
    return Workload([Task(f"T{number}", number, period, lambda steps=steps: list(steps))
                     for number, (period, *steps) in enumerate(tasks, 1)], length)


def schedule(workload, directory):
    return stats(workload.script.write(directory), "--schedulability")["schedulability"]


@pytest.mark.parametrize("tasks, expected", [
    # The usual example of the recurrence, and Lehoczky's, whose worst job is its fifth.
    ([(7, 3), (12, 3), (20, 5)], [3, 6, 20]),
    ([(70, 26), (100, 62)], [26, 118]),
    # T3's hold of 4 blocks T1, and pushes through to T2.
    ([(50, 1, ("take", "A"), 2, ("give", "A"), 2), (80, 10),
      (200, 5, ("take", "A"), 4, ("give", "A"), 11)], [9, 19, 35]),
])
def test_textbook_task_sets_come_out_exactly(tmp_path, tasks, expected):
    rows = schedule(fixed(*tasks, length=4200), tmp_path)
    assert [each["bound_ns"] / US for each in rows] == expected


def test_holds_that_overlap_block_as_one(tmp_path):
    """T1 needs both locks, so it can wait for all of the 60 us in which T2 has either."""
    workload = fixed((500, ("take", "A"), 1, ("give", "A"), ("take", "B"), 1, ("give", "B")),
                     (1000, ("take", "A"), 30, ("take", "B"), ("give", "A"), 30, ("give", "B")),
                     length=3000)
    assert schedule(workload, tmp_path)[0]["bound_ns"] == 62 * US


@pytest.mark.parametrize("order", [1, -1])
def test_a_run_with_no_bound_leaves_the_pooled_one_open(tmp_path, order):
    whole, lossy = (fixed((10, 2), length=200).script for _ in range(2))
    runs = [whole.write(tmp_path / "whole"), lossy.lose(95, 96).write(tmp_path / "lossy")]
    [pooled] = stats("--pool", "--schedulability", *runs[::order])["schedulability"]
    assert bounds(pooled, "bound_ns") == (2 * US, float("inf"))
    assert bounds(pooled, "growth_percent") == (0, 500)
    assert check(tmp_path, runs[1], "schedule * growth >= 200%").returncode == INCONCLUSIVE


def test_misses_that_a_gap_hides_are_not_explained_by_a_job_in_time(tmp_path):
    result = check(tmp_path, wrapped(tmp_path, 10, 1, 160), "thread HIGH missed_deadlines <= 0")
    assert result.returncode == VIOLATED and "went on" not in result.stdout


def test_work_may_grow_until_the_first_deadline_is_missed(tmp_path):
    trace = fixed((10, 2), (20, 4), length=200).script.write(tmp_path / "trace")
    text = contrail("stats", trace, "--schedulability").stdout
    assert "calculated from what was observed" in text and "a factor of 2.500 before T2" in text
    assert check(tmp_path, trace, "schedule * growth >= 250%").returncode == PASSED
    assert check(tmp_path, trace, "schedule * bound <= 5us").returncode == VIOLATED
    assert stats(trace)["schedulability"] == []


@pytest.mark.parametrize("seed", range(40))
def test_no_simulated_response_exceeds_its_bound(tmp_path, seed):
    workload = random_workload(seed, length=6000)
    rows = schedule(workload, tmp_path)
    assert len(rows) == len(workload.tasks) and rows[0]["bound_ns"]
    for each in rows:
        worst = max(value for *_, value in workload.instances["threads", each["name"], "response"])
        assert each["not_modelled"] is None and each["observed_ns"] == worst * US
        assert each["bound_ns"] >= worst * US


@pytest.mark.parametrize("reason, change", [
    ("several CPUs", lambda script: script.switch(5, IDLE, READY, LOW, cpu=1)),
    ("a gap", lambda script: script.lose(500, 510)),
    ("no priority inheritance", lambda script: script.events.__setitem__(slice(None), [
        (*event[:3], tuple(2 if value == 1 and event[3][at - 2] == "T2" else value
                           for at, value in enumerate(event[3])))
        for event in script.events])),
])
def test_what_is_not_modelled_is_named_and_has_no_number(tmp_path, reason, change):
    workload = fixed((50, ("take", "A"), 2, ("give", "A")), (99, ("take", "A"), 60, ("give", "A")),
                     length=1000)
    change(workload.script)
    first = schedule(workload, tmp_path / "trace")[0]
    assert reason in first["not_modelled"] and first["bound_ns"] is None
    assert check(tmp_path, tmp_path / "trace", "schedule * bound <= 1s").returncode == INCONCLUSIVE


@pytest.mark.parametrize("seed", range(8))
def test_events_that_make_no_sense_make_no_impossible_figure(tmp_path, seed):
    choose = random.Random(seed)
    script = random_workload(seed, length=800).script
    script.events = [(choose.randrange(800) if choose.random() < 0.1 else time, *rest)
                     for time, *rest in script.events if choose.random() < 0.9]
    trace = script.lose(300, 300 + 9 * seed).write(tmp_path)
    contrail("stats", trace, "--explain", "--schedulability")
    figures = stats(trace, "--explain", "--schedulability")
    assert 0 < row(figures, "queues", "Q")["depth_max"] <= 4
    assert 0 <= row(figures, "heaps", "heap")["live_bytes"] < 600
    for thread in figures["threads"]:
        if thread["execution"] and thread["execution"]["count"]:
            assert 0 <= thread["execution"]["max_ns"] <= thread["response"]["max_ns"]
