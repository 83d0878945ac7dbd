"""Seeded schedules whose every answer is known."""

import math
import random

import pytest

from schedules import US, Simulation, row, stats

RUNS = [(seed, cpus) for cpus in (1, 2, 4) for seed in range(4)]
PERCENTILES = {"p50_ns": 500, "p90_ns": 900, "p99_ns": 990, "p999_ns": 999}


def distribution(figures, name, figure):
    subject = {"T": "threads", "irq": "interrupts"}.get(name.rstrip("0123456789"), "functions")
    return row(figures, subject, name)[figure]


def span(instance):
    return instance["begin_ns"] // US, instance["end_ns"] // US


def assert_summarises(found, instances):
    values = sorted(value * US for _, _, value in instances)
    assert (found["count"], found["min_ns"], found["max_ns"], found["total_ns"]) == (
        len(values), values[0], values[-1], sum(values))
    assert abs(found["mean_ns"] - sum(values) / len(values)) <= 0.5
    assert sum(count for _, _, count in found["histogram"]) == len(values)
    assert found["worst"]["begin_ns"] in [begin * US for begin, _, value in instances
                                          if value * US == values[-1]]
    for key, per_mille in PERCENTILES.items():
        exact = values[math.ceil(len(values) * per_mille / 1000) - 1]
        assert abs(found[key] - exact) <= exact * 0.008


@pytest.mark.parametrize("seed, cpus", RUNS)
def test_every_figure_is_exact(tmp_path, seed, cpus):
    run = Simulation(seed, cpus)
    figures = stats(run.script.write(tmp_path), "--window=100us")

    for (name, figure), instances in run.truth.items():
        if figure != "start_delay":
            assert_summarises(distribution(figures, name, figure), instances)
    for (name, figure), count in run.counts.items():
        assert distribution(figures, name, figure) == count, (name, figure)
    for task in run.tasks:
        found = row(figures, "threads", task.name)
        time = {state: task.timeline[task.period:].count(state) * US
                for state in ("running", "interrupted", "ready", "blocked")}
        assert found["cpu_ns"] == time["running"] + time["interrupted"]
        assert (found["interrupted_ns"], found["ready_ns"], found["blocked_ns"]) == (
            time["interrupted"], time["ready"], time["blocked"])
        assert sum(wait["total_ns"] for wait in found["blocked"]) == time["blocked"]
        assert found["period"]["min_ns"] == found["period"]["max_ns"] == task.period * US

        delays = [value for _, _, value in run.truth[task.name, "start_delay"]]
        delays += [task.started - task.releases[0]] if task.started is not None else []
        assert found["jitter_ns"] == (max(delays) - min(delays)) * US
        ages = [value for _, _, value in run.truth[task.name, "response"]]
        ages += [run.length - release for release in task.releases]
        assert found["missed_deadlines"] == sum(age > task.period for age in ages)
    for cpu, busy in enumerate(run.busy):
        found = row(figures, "cpus", str(cpu))
        assert (found["busy_ns"], found["measured_ns"]) == (sum(busy) * US, run.length * US)
        windows = [sum(busy[begin:begin + 100]) for begin in range(run.length - 99)]
        assert found["peak_load_percent"] == max(windows) == windows[found["peak_load_at_ns"] // US]


def test_the_schedules_hold_what_they_are_meant_to_try():
    runs = [Simulation(seed, cpus) for seed, cpus in RUNS]
    assert all(run.truth["irq3", "duration"] for run in runs[4:])
    assert sum(any(figure == "inversion" for _, figure in run.truth) for run in runs) > 6
    assert all(run.counts["T1", "migrations"] for run in runs[4:])
    assert any(value > task.period for run in runs for task in run.tasks
               for _, _, value in run.truth[task.name, "response"])


@pytest.mark.parametrize("seed, cpus", RUNS)
def test_explanations_account_for_each_microsecond(tmp_path, seed, cpus):
    run = Simulation(seed, cpus)
    figures = stats(run.script.write(tmp_path), "--explain")
    for task in run.tasks:
        response = row(figures, "threads", task.name)["response"]
        worst = response.get("unfinished") or response["worst"]
        timeline = task.timeline[slice(*span(worst))]

        def spent(*kinds):
            return sum(cause["duration_ns"] for cause in worst["causes"] if cause["cause"] in kinds)
        assert spent("running") == timeline.count("running") * US
        assert spent("blocked") == timeline.count("blocked") * US
        assert spent("preempted", "interrupt") == (
            timeline.count("ready") + timeline.count("interrupted")) * US
        for cause in worst["causes"]:
            if "owner" in cause:
                parts = [each["duration_ns"] for each in cause["meanwhile"]]
                assert sum(parts) == cause["duration_ns"]


@pytest.mark.parametrize("kind", ["loss", "doubt"])
@pytest.mark.parametrize("seed, cpus", RUNS)
def test_nothing_is_measured_across_a_gap(tmp_path, seed, cpus, kind):
    run = Simulation(seed, cpus)
    choose = random.Random(seed)
    gaps = [(begin, begin + choose.randint(2, 250), choose.randrange(cpus))
            for begin in (choose.randint(300, 800), choose.randint(1500, 2200))]
    for begin, end, cpu in gaps:
        if kind == "loss":
            run.script.lose(begin, end, cpu)
        else:
            run.script.add(begin, cpu, "UNRELIABLE_TIME", (end - begin - 1) * US)
    figures = stats(run.script.write(tmp_path))
    assert figures["gaps"] == 2

    for (name, figure), instances in run.truth.items():
        if figure == "start_delay":
            continue
        found = distribution(figures, name, figure) or {"count": 0}
        # What stays on a CPU without a gap may be measured meanwhile.
        is_local = figure in ("duration", "execution", "elapsed", "self") and cpus > 1
        possible = [each for each in instances if is_local or
                    all(each[1] <= begin or each[0] >= end - 1 for begin, end, _ in gaps)]
        certain = [each for each in instances if
                   all(each[1] < begin or each[0] > end + 400 for begin, end, _ in gaps)]
        assert len(certain) <= found["count"] <= len(possible), (name, figure)
        if found["count"]:
            assert (*span(found["worst"]), found["max_ns"] // US) in possible, (name, figure)
            assert found["min_ns"] // US in [value for _, _, value in possible]
            assert found["max_ns"] // US >= max((value for _, _, value in certain), default=0)
    for task in run.tasks:
        true_ns = sum(state in ("running", "interrupted") for state in task.timeline) * US
        assert true_ns / 2 < row(figures, "threads", task.name)["cpu_ns"] <= true_ns
