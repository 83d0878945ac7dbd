"""The figures of real systems, against what they said of themselves and against babeltrace2."""

import re
from collections import Counter

import pytest

from harness import ROOT, contrail, run, shared, tool
from rtems_port import read_facts
from schedules import causes, row, stats
from traces import record_ust

BOARDS = ["rtems5-arm-smp", "rtems6-arm-smp", "rtems6-arm-smp-boottick", "rtems6-riscv64-smp",
          "rtems6-sparc-leon3", "rtems7-riscv64-smp"]
WHOLE = [f"{board}/stream" for board in BOARDS] + ["rtems6-arm-smp/large"]
FLIGHTS = sorted((ROOT / "tests/fixtures/rtems-port").glob("flight-*.log"))


def read_truth(name, kind):
    lines = shared(f"captures/{name}.truth.txt").read_text().splitlines()
    return [dict(word.split("=") for word in line.split()[1:])
            for line in lines if line.startswith(kind + " ")]


@pytest.mark.parametrize("name", WHOLE)
def test_stock_rtems_agrees_with_its_truth(name):
    figures = stats(shared(f"captures/{name}.bin"))
    lives = {(thread["id"], thread["life"]): thread for thread in figures["threads"]}
    seen = Counter()
    for truth in read_truth(name, "thread"):
        tid = int(truth["id"], 16)
        seen[tid] += 1
        if "switch_in" in truth:
            assert lives[tid, seen[tid]]["switch_ins"] == int(truth["switch_in"]), truth
        if "cpu_ns" in truth:
            assert lives[tid, seen[tid]]["cpu_ns"] == pytest.approx(int(truth["cpu_ns"]), rel=0.06)
        if truth["role"] == "job":
            assert lives[tid, seen[tid]]["name"] == truth["name"]
    assert max(seen.values()) > 1

    symbols = shared(f"captures/{name}.symbols.txt".replace("stream.", ""))
    names = {int(line.split()[0], 16): line.split()[2]
             for line in symbols.read_text().splitlines()}
    assert {names[function["address"] & ~1]: (function["calls"], function["elapsed"]["count"])
            for function in figures["functions"]} == {
        truth["name"]: (int(truth["calls"]),) * 2 for truth in read_truth(name, "function")}

    events = {truth["name"]: f"USER_{truth['user']}" for truth in read_truth(name, "producer")}
    for truth in read_truth(name, "period"):
        event = row(figures, "events", events[truth["name"]])
        assert event["count"] == int(truth["jobs"])
        assert event["spacing"]["mean_ns"] / 1000 == pytest.approx(int(truth["period_us"]), 0.01)


@pytest.mark.parametrize("board", BOARDS)
def test_an_interval_between_user_events_times_the_inversion(board):
    name = f"{board}/stream"
    user = next(truth["user"] for truth in read_truth(name, "producer") if truth["name"] == "BUS")
    found = stats(shared(f"captures/{name}.bin"), f"--interval=USER_{user}..USER_{user}",
                  f"--spacing=USER_{user}[data < 2]")
    first = read_truth(name, "inversion")[0]
    wait_ns = int(first["acquired_ns"]) - int(first["request_ns"])
    spacing = row(found, "events", f"USER_{user}[data < 2]")["spacing"]
    assert spacing["count"] == 1 and spacing["max_ns"] == pytest.approx(wait_ns, abs=50_000)
    assert found["intervals"][0]["duration"]["min_ns"] <= spacing["max_ns"]


def test_stock_rtems_says_what_it_cannot_give():
    smp = stats(shared("captures/rtems6-arm-smp/stream.bin"))
    single = stats(shared("captures/rtems6-sparc-leon3/stream.bin"))
    for key in ["wakeup_latency", "response", "preemptions", "blocked_ns", "stack_free_bytes"]:
        assert row(smp, "threads", "ACS")[key] is None
        reason, = [each["reason"] for each in smp["unknown"] if each["figure"] == key]
        assert "contrail link --rtems" in reason
    assert 0 < row(single, "threads", "ACS")["stack_free_bytes"] < 64 * 1024


@pytest.mark.parametrize("board", ["rtems6-arm-smp", "rtems6-sparc-leon3"])
def test_loss_does_not_stretch_a_period(board):
    whole, lossy = (stats(shared(f"captures/{board}/{name}.bin"))
                    for name in ("stream", "overflow-rare"))
    assert whole["gaps"] == 0 < lossy["gaps"]
    assert row(lossy, "events", "USER_0")["spacing"]["max_ns"] < 1.5 * row(
        whole, "events", "USER_0")["spacing"]["max_ns"]


def test_a_converted_recording_gives_the_same_figures(tmp_path):
    capture = shared("captures/rtems6-riscv64-smp/overflow-rare.bin")
    contrail("convert", capture, "-o", tmp_path / "trace")
    assert stats(tmp_path / "trace", "--explain") == stats(capture, "--explain")


def test_linux_cpu_time_agrees_with_babeltrace():
    trace = shared("ctf/1.8/valid/tracecompass-many-threads")
    lines = run(tool("babeltrace2"), "--clock-seconds", trace).stdout.splitlines()
    switch = re.compile(r"sched_switch: { cpu_id = (\d+) }.* next_tid = (\d+)")
    running, cpu_ns, switch_ins = {}, Counter(), Counter()
    for line in lines:
        now = int(line[1:line.index("]")].replace(".", ""))
        if match := switch.search(line):
            cpu, tid = map(int, match.groups())
            if cpu in running:
                cpu_ns[running[cpu][0]] += now - running[cpu][1]
            running[cpu] = tid, now
            switch_ins[tid] += 1
    for tid, since in running.values():
        cpu_ns[tid] += now - since

    ours_ns, ours_ins = Counter(), Counter()
    for thread in stats(trace)["threads"]:
        ours_ns[thread["id"]] += thread["cpu_ns"]
        ours_ins[thread["id"]] += thread["switch_ins"]
    assert len(cpu_ns) > 8000
    assert ours_ns == cpu_ns and ours_ins == switch_ins


@pytest.mark.parametrize("log", FLIGHTS, ids=lambda log: log.stem)
def test_the_flight_example_agrees_with_rtems(log):
    figures, facts = stats(log), read_facts(log)
    threads = {thread["id"]: thread for thread in figures["threads"]}
    for fact in facts["thread"]:
        assert threads[fact["id"]]["switch_ins"] == fact["switch_ins"]
        assert threads[fact["id"]]["cpu_ns"] == pytest.approx(fact["cpu_ns"], rel=0.06)
    assert len(facts["period"]) == 2
    for fact in facts["period"]:
        thread = threads[fact["id"]]
        assert thread["missed_deadlines"] == fact["missed"]
        assert thread["response"]["count"] == fact["jobs"]
        next_job_ns = fact["missed"] * fact["min_wall_ns"]  # RTEMS adds it to a late one.
        assert -100_000 < fact["max_wall_ns"] - thread["response"]["max_ns"] < next_job_ns + 100_000


@pytest.mark.parametrize("log", FLIGHTS, ids=lambda log: log.stem)
def test_the_flight_example_misses_its_deadline_by_an_inversion(log):
    figures = stats(log, "--explain")
    inversion = row(figures, "inversions", "ACS")
    assert (inversion["object"]["name"], inversion["owner"]["name"]) == ("BUS", "LOG")
    wait_ns = read_facts(log)["inversion"][0]["wait_ns"]
    assert inversion["duration"]["max_ns"] == pytest.approx(wait_ns, abs=100_000)
    assert inversion["owner_preempted_ns"] > 0.9 * wait_ns
    assert row(figures, "inversions", "NAV")["owner_preempted_ns"] < 0.1 * wait_ns

    acs = row(figures, "threads", "ACS")
    worst = acs["response"]["worst"]
    assert acs["first_miss_at_ns"] == pytest.approx(worst["begin_ns"] + 10**7, abs=100_000)
    assert next(iter(causes(worst))) == ("blocked", "BUS")
    assert next(iter(causes(worst["causes"][0], "meanwhile"))) == ("preempted", "CAM")

    text = contrail("stats", log).stdout
    assert re.search(r"ACS on mutex BUS held by LOG .*\n.*who was:\n.* preempted by CAM", text)


def test_calls_of_real_lttng_ust_have_no_execution_time(tmp_path):
    library = run("gcc", "-print-file-name=liblttng-ust-cyg-profile.so").stdout.strip()
    if "/" not in library:
        pytest.skip("liblttng-ust-dev is not installed")
    (tmp_path / "calls.c").write_text("""
        static int leaf(int n) { return n + 1; }
        int main(void) { int n = 0; while (n < 40) n = leaf(n); return 0; }""")
    run("gcc", "-g", "-finstrument-functions", tmp_path / "calls.c", "-Wl,--no-as-needed", library,
        "-o", tmp_path / "calls")
    trace = record_ust(tmp_path / "trace", contexts="vtid vpid", program=tmp_path / "calls")
    figures = stats(trace, "--debug-info")
    leaf, main = row(figures, "functions", "leaf"), row(figures, "functions", "main")
    assert (leaf["calls"], main["calls"], leaf["execution"]) == (40, 1, None)
    assert main["self"]["max_ns"] == main["elapsed"]["max_ns"] - leaf["elapsed"]["total_ns"]
