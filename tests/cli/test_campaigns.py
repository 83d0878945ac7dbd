"""Many runs at once: `stats --pool`, and `check`."""

import json
import os
import random
import shutil
from xml.etree import ElementTree

import pytest

from harness import CONTRAIL, IS_SANITIZED, ROOT, contrail, run, tool
from schedules import SLEEPING, US, Script, row, stats

WORKER, EXTRA = ("worker", 1, 5), ("extra", 2, 6)
CAPTURES = sorted(ROOT.glob("tests/fixtures/rtems-port/flight-*.log"))


def jobs(lengths, thread=WORKER, spacing=1000, is_new=True):
    """One job in each period, which calls a function."""
    script = Script().switch(0, ("", -1, 0), SLEEPING, Script.IDLE)
    if is_new:
        script.add(1, 0, "sched_process_fork", *thread[:2])
    for number, length in enumerate(lengths):
        begin = 10 + number * spacing
        script.wake(begin, thread).switch(begin, Script.IDLE, 0, thread)
        script.call(begin, thread, "work").leave(begin + length, thread, "work")
        script.switch(begin + length, thread, SLEEPING, Script.IDLE)
    return script.add(len(lengths) * spacing, 0, "ping", 0)


def write(directory, scripts):
    return [script.write(directory / f"run{number}") for number, script in enumerate(scripts, 1)]


def save(path, *arguments):
    path.write_text(contrail("stats", "--json", "--explain", *arguments, status=None).stdout)
    return path


def check(tmp_path, rule, *arguments, status):
    (tmp_path / "rules").write_text(rule)
    return contrail("check", "--rules", tmp_path / "rules", *arguments, status=status)


def test_rows_are_joined_by_name(tmp_path):
    generator = random.Random(1)
    lengths = [[generator.randint(10, 900) for _ in range(count)] for count in (3, 100, 200, 60)]
    runs = write(tmp_path, [jobs(each, ("worker", 7 + number, 5))
                            for number, each in enumerate(lengths)])
    pool = stats("--pool", *runs)
    every = sorted(length * US for each in lengths for length in each)
    worker = row(pool, "threads", "worker")
    response = worker["response"]
    assert (worker["runs"], worker["cpu_ns"], worker["switch_ins"]) == (4, sum(every), len(every))
    assert [response[key] for key in ("count", "min_ns", "max_ns", "total_ns")] == [
        len(every), every[0], every[-1], sum(every)]
    assert response["p50_ns"] == pytest.approx(every[len(every) // 2], rel=0.008)
    assert "bounds" not in response
    assert worker["load_percent"] == pytest.approx(sum(every) / pool["duration_ns"] * 100, abs=1e-4)

    worst = max(range(4), key=lambda number: max(lengths[number]))
    assert response["worst"]["input"] == str(runs[worst])
    assert response["worst"]["begin_ns"] == (10 + 1000 * lengths[worst].index(every[-1] // US)) * US


def test_growth_tells_whether_later_runs_were_worse(tmp_path):
    runs = write(tmp_path, [jobs([50, length]) for length in (100, 200, 150, 250)])
    assert row(stats("--pool", *runs), "functions", "work")["elapsed"]["growth"] == [
        [1, 100 * US], [2, 200 * US], [4, 250 * US]]
    for order, growth in (runs, "25.0% worse"), (runs[::-1], "steady"):
        text = contrail("stats", "--pool", *order).stdout
        line, = [line for line in text.splitlines() if " elapsed " in line]
        assert f"#{order.index(runs[3]) + 1} " in line and growth in line
        assert str(runs[3]) in text


@pytest.mark.parametrize("capture", [ROOT / "examples/flight.log",
                                     ROOT / "tests/fixtures/rtems-port/pipeline-wrapped.log.gz"])
def test_a_pool_of_one_run_has_that_run_s_figures(capture):
    alone, pool = stats(capture), stats("--pool", capture)
    compared = 0
    for subject in alone.keys() & pool.keys() - {"unknown"}:
        for own, pooled in zip(*(each[subject] if isinstance(each[subject], list) else []
                                 for each in (alone, pool)), strict=True):
            for key in own.keys() & pooled.keys() - {"bounds", "unseen"}:
                if isinstance(own[key], dict):
                    for name in own[key].keys() - {"worst", "unfinished"}:
                        assert pooled[key][name] == own[key][name], (own["name"], key, name)
                else:
                    assert pooled[key] == own[key], (own["name"], key)
                compared += 1
    assert compared > 100


@pytest.mark.parametrize("seed", range(4))
def test_saved_files_pool_as_their_traces_in_any_stages(tmp_path, seed):
    generator = random.Random(seed)
    scripts = [jobs([generator.randint(10, 900) for _ in range(generator.choice((2, 70, 150)))],
                    generator.choice((WORKER, WORKER, EXTRA))) for _ in range(5)]
    for script in generator.sample(scripts, seed):
        script.lose(5, generator.randint(20, 1500))
    runs = write(tmp_path, scripts) + CAPTURES[:seed]
    generator.shuffle(runs)
    saved = [save(tmp_path / f"{number}.json", each) for number, each in enumerate(runs)]
    left, right = sorted(generator.sample(range(1, len(runs)), 2))
    middle = save(tmp_path / "middle.json", "--pool", *saved[left:right])
    rest = save(tmp_path / "rest.json", "--pool", middle, *runs[right:])
    for form in "--json", "--top=0":
        direct = contrail("stats", "--pool", "--explain", form, *runs).stdout
        assert contrail("stats", "--pool", form, *saved).stdout == direct
        assert contrail("stats", "--pool", form, *saved[:left], rest).stdout == direct


def test_the_output_is_the_same_on_one_core(tmp_path):
    runs = [*CAPTURES, *write(tmp_path, [jobs([50, 60]).lose(5, 20)] * 6), tmp_path / "none"]
    command = (CONTRAIL, "stats", "--pool", "--json", *runs)
    alone = run(tool("taskset"), "-c", min(os.sched_getaffinity(0)), *command, status=3)
    together = run(*command, status=3)
    assert (alone.stdout, alone.stderr) == (together.stdout, together.stderr)


def test_a_gap_in_a_run_that_lacks_a_row_widens_it(tmp_path):
    hidden = jobs([50, 50, 50], EXTRA).lose(1200, 1900)
    whole, other, lossy = write(tmp_path, [jobs([100, 200]), jobs([50], EXTRA), hidden])
    assert "bounds" not in row(stats("--pool", whole, other), "threads", "worker")["response"]
    worker = row(stats("--pool", whole, lossy), "threads", "worker")
    assert worker["runs"] == 1
    assert worker["response"]["bounds"]["count"] == [2, None]
    low, high = worker["response"]["bounds"]["max_ns"]
    assert low == 200 * US and (high is None or high >= 700 * US)


def test_a_job_that_may_precede_its_run_pools_with_its_doubt(tmp_path):
    runs = write(tmp_path, [jobs([100, 200], is_new=False), jobs([300])])
    saved = save(tmp_path / "saved.json", "--pool", *runs)
    for inputs in runs, [saved]:
        bounds = row(stats("--pool", *inputs), "threads", "worker")["response"]["bounds"]
        assert bounds["count"] == [2, 3]
        assert bounds["mean_ns"][0] <= 200 * US and bounds["mean_ns"][1] >= 250 * US


def test_an_unreadable_run_bounds_nothing(tmp_path):
    whole, = write(tmp_path, [jobs([100])])
    pool = stats("--pool", whole, tmp_path / "none", status=3)
    assert [each["error"] is None for each in pool["runs"]] == [True, False]
    assert row(pool, "functions", "work")["elapsed"]["bounds"]["max_ns"] == [100 * US, None]
    assert contrail("stats", "--pool", tmp_path / "none", tmp_path / "nor", status=1).stdout == ""


@pytest.mark.parametrize("change, message", [
    (lambda saved: saved.pop("pooling_version"), "saved by an earlier release"),
    (lambda saved: saved.update(load_window_ns=5), "another --window"),
    (lambda saved: saved["functions"][0]["elapsed"].update(count=9), "do not fit"),
    (lambda saved: saved["functions"][0]["elapsed"]["instances"].update(
        whole={"min": 1, "max": 2, "buckets": [9000, 200]}), "do not fit"),
])
def test_a_saved_file_that_cannot_be_pooled_says_why(tmp_path, change, message):
    whole, = write(tmp_path, [jobs([100])])
    saved = stats(whole)
    change(saved)
    (tmp_path / "saved.json").write_text(json.dumps(saved))
    assert message in contrail("stats", "--pool", whole, tmp_path / "saved.json", status=3).stderr
    assert "No figure" in contrail("stats", whole, "--baseline", tmp_path / "saved.json").stdout


def test_pools_can_be_compared(tmp_path):
    first, second, third = write(tmp_path, [jobs([100]), jobs([200]), jobs([300])])
    old = save(tmp_path / "old.json", "--pool", first, second)
    changes = stats("--pool", first, third, "--baseline", old)["changes"]
    assert {"subject": "functions", "name": "work", "change": "changed", "figure": "elapsed_max",
            "before": 200 * US, "after": 300 * US} in changes


def test_a_kernel_trace_and_its_user_space_trace_are_one_run(tmp_path):
    first, second = write(tmp_path, [
        jobs([300]).call(20, WORKER, "step").leave(20 + length, WORKER, "step")
        for length in (100, 200)])
    pool = stats("--pool", first / "kernel", second / "kernel", first / "ust", second / "ust")
    assert len(pool["runs"]) == 2
    assert row(pool, "functions", "step")["execution"]["total_ns"] == 300 * US


def test_without_pool_each_run_has_its_own_tables():
    assert [each["threads"] for each in stats(*CAPTURES)] == [
        stats(each)["threads"] for each in CAPTURES]
    assert contrail("stats", *CAPTURES).stdout.count("\nThreads\n") == len(CAPTURES)


def test_check_names_the_runs_that_fail(tmp_path):
    runs = write(tmp_path, [jobs([50, length]) for length in (100, 300, 150, 400)])
    check(tmp_path, "function work elapsed_max <= 400us", *runs, status=0)
    rule = "function work elapsed_max <= 200us"
    text = check(tmp_path, rule, *runs, "--junit", tmp_path / "out.xml", status=4).stdout
    summary = f"violated in 2 of 4 runs: {runs[1]}, {runs[3]}"
    assert summary in text and f"in {runs[3]}:" in text and "is 400 us" in text
    assert ElementTree.parse(tmp_path / "out.xml").find(".//failure").get("message") == summary
    verdict, = json.loads(check(tmp_path, rule, "--json", *runs, status=4).stdout)["rules"]
    assert [each["run"] for each in verdict["unpassed"]] == [2, 4]


def test_one_bad_run_never_lets_check_pass(tmp_path):
    good, lacking = write(tmp_path, [jobs([100]), jobs([100], EXTRA)])
    stream = (ROOT / "examples/flight.log").read_bytes()
    (tmp_path / "cut.log").write_bytes(stream[:len(stream) * 2 // 3])
    (tmp_path / "noise").write_text("no trace")
    for bad in "none", "noise", "cut.log", save(tmp_path / "saved.json", good).name:
        text = check(tmp_path, "cpu * switches <= 100000", good, tmp_path / bad, status=3).stdout
        assert f"inconclusive in 1 of 2 runs: {tmp_path / bad}" in text
    text = check(tmp_path, "thread worker response_max <= 1s", good, lacking, status=3).stdout
    assert f"unmatched in 1 of 2 runs: {lacking}" in text
    check(tmp_path, "thread nobody response_max <= 1s", good, lacking, status=1)


@pytest.mark.skipif(IS_SANITIZED, reason="sanitizers keep freed memory")
def test_a_thousand_runs_take_the_memory_of_a_few(tmp_path):
    first, = write(tmp_path, [jobs(range(10, 200))])
    runs = [shutil.copytree(first, tmp_path / str(number), copy_function=os.link)
            for number in range(1000)]

    def peak_kib(inputs):
        result = run(tool("time"), "-f", "%M", CONTRAIL, "stats", "--pool", *inputs)
        assert f"in {len(inputs)} runs" in result.stdout
        return int(result.stderr.split()[-1])
    assert peak_kib(runs) < 1.5 * peak_kib(runs[:32])
