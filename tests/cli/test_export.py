"""`contrail export`. protoc decodes the Perfetto traces."""

from collections import Counter

import pytest

import traces
import view_traces
from harness import ROOT, contrail, shared
from perfetto import Export
from schedules import DEAD, READY, SLEEPING, US, Script, stats
from view_traces import CONTROL, HOSTILE, IDLE, LOGGER


@pytest.fixture
def mission(tmp_path):
    return view_traces.mission().write(tmp_path / "mission")


def test_perfetto_has_states_wakeups_interrupts_calls_events_and_gaps(tmp_path, mission):
    export = Export(tmp_path, mission)
    assert (3000 * US, 0, {"prev_comm": "control", "prev_pid": 11, "prev_prio": 1, "prev_state": 2,
                           "next_comm": "hog", "next_pid": 12, "next_prio": 5}
            ) in export.ftrace("sched_switch")
    assert [switch["prev_state"] for _, _, switch in export.ftrace("sched_switch")
            if switch["prev_pid"] == LOGGER[1]] == [0, 0, 1]
    assert [(time // US, task["comm"]) for time, _, task in export.ftrace("sched_waking")] == [
        (2000, "control"), (3000, "hog"), (9000, "control")]
    assert export.ftrace("irq_handler_entry") == [(1950 * US, 0, {"irq": 3, "name": "timer"})]
    assert export.ftrace("irq_handler_exit") == [(2200 * US, 0, {"irq": 3, "ret": 1})]
    assert export.slices() == [
        (13, 1, "write", 400, 900), (13, 0, "flush", 200, 10500),
        ("CPU 1 gaps", 0, "1 event lost", 13000, 16000),
        ("CPU 0 gaps", 0, "doubtful time", 17000, 18000)]
    assert [(track, event["debug_annotations"]) for _, track, name, event
            in export.track_events("INSTANT") if name == "ping"] == [
        (14, [{"name": "n", "int_value": n}]) for n in (-1, 0, 1)]


def test_perfetto_has_counters_and_fields_of_any_size(tmp_path):
    export = Export(tmp_path, view_traces.gauge(tmp_path / "gauge"))
    assert [name for _, _, name, _ in export.track_events("INSTANT")] == ["trigger_fired"]
    samples = export.track_events("COUNTER")
    assert Counter((track, event["counter_value"]) for _, track, _, event in samples) == {
        ("depth", 10): 9999, ("depth", -5): 1, ("depth", 99): 1}
    assert samples[1][0] == traces.EPOCH_S * 10**9 + 10**6

    trace = traces.write_trace(tmp_path / "fields", stream=[traces.packet([
        traces.note(1, b"x" * 40_000), traces.reading(2, 1, 0, 0, -0.5)])])
    events = Export(trace, trace, "--time=start").track_events("INSTANT")
    assert [(time, event["debug_annotations"]) for time, _, _, event in events] == [
        (0, [{"name": "text", "string_value": "x" * 40_000}]),
        (1, [{"name": "state", "uint_value": 1}, {"name": "real", "double_value": -0.5}])]


def test_calls_at_one_instant_keep_their_nesting(tmp_path):
    script = Script().switch(0, IDLE, READY, CONTROL).call(5, CONTROL, "outer")
    script.call(5, CONTROL, "none").leave(5, CONTROL, "none").call(5, CONTROL, "inner")
    script.leave(9, CONTROL, "inner").leave(9, CONTROL, "outer")
    assert Export(tmp_path, script.write(tmp_path / "trace")).slices() == [
        (11, 1, "none", 5, 5), (11, 1, "inner", 5, 9), (11, 0, "outer", 5, 9)]


def test_a_tid_is_freed_before_its_next_thread_is_woken(tmp_path):
    old, new = ("old", 20, 1), ("new", 20, 1)
    script = Script().switch(0, IDLE, READY, old).switch(100, old, DEAD, CONTROL)
    script.add(110, 0, "sched_process_free", "old", 20).add(200, 0, "sched_process_fork", "new", 20)
    script.wake(210, new).switch(300, CONTROL, SLEEPING, new).switch(350, new, SLEEPING, IDLE)
    export = Export(tmp_path, script.write(tmp_path / "trace"))
    assert [(kind, event[kind]["comm"]) for bundle in export.parts("ftrace_events")
            for event in bundle["event"] for kind in ("sched_process_free", "sched_waking")
            if kind in event] == [("sched_process_free", "old"), ("sched_waking", "new")]


def test_each_boot_has_threads_of_its_own(tmp_path):
    (tmp_path / "log").write_bytes((ROOT / "examples/flight.log").read_bytes() * 2)
    export = Export(tmp_path, tmp_path / "log")
    freed = [task["comm"] for _, _, task in export.ftrace("sched_process_free")]
    assert freed.count("ACS") == 1 and freed.count("JOB0") == 2


def test_a_caller_from_a_hidden_cpu_ends_when_it_returns(tmp_path):
    script = Script().switch(0, IDLE, READY, CONTROL).switch(0, LOGGER, SLEEPING, IDLE, cpu=1)
    script.call(10, CONTROL, "first").switch(20, CONTROL, READY, IDLE)
    script.switch(21, IDLE, READY, CONTROL, cpu=1).call(30, CONTROL, "a", cpu=1)
    script.leave(40, CONTROL, "a", cpu=1).leave(50, CONTROL, "first", cpu=1)
    script.call(100, CONTROL, "second", cpu=1).call(110, CONTROL, "b", cpu=1)
    script.leave(120, CONTROL, "b", cpu=1).leave(130, CONTROL, "second", cpu=1)
    trace = script.write(tmp_path / "trace")
    assert Export(tmp_path, trace, "--cpu=1").slices() == [
        (11, 1, "a", 30, 40), (11, 0, "first", 10, 50),
        (11, 1, "b", 110, 120), (11, 0, "second", 100, 130)]
    assert contrail("export", trace, "--cpu=1", "--format=folded").stdout.splitlines() == [
        "control;first;a 10000", "control;second 20000", "control;second;b 10000"]


def test_a_thread_with_no_switch_has_its_name(tmp_path):
    trace = shared("ctf/1.8/valid/tracecompass-glxgears-cyg-profile")
    tracks = Export(tmp_path, trace, "--end=+10ms").parts("track_descriptor")
    assert [track["thread"] for track in tracks if "thread" in track] == [
        {"pid": 16073, "tid": 16073, "thread_name": "glxgears"}]


def test_gaps_that_overlap_keep_their_own_ends(tmp_path):
    script = Script().switch(0, IDLE, READY, CONTROL).add(100, 0, "UNRELIABLE_TIME", 500 * US)
    script.add(200, 0, "ping", 0).add(900, 0, "ping", 0).add(1000, 0, "ping", 0).lose(200, 900)
    assert [found[2:] for found in Export(tmp_path, script.write(tmp_path / "trace")).slices()] == [
        ("doubtful time", 100, 600), ("1 event lost", 200, 900)]


@pytest.mark.parametrize("path, options", [
    ("tests/fixtures/rtems-port/flight-arm-smp.log", []),
    ("tests/fixtures/rtems-port/flight-arm-smp.log", ["--begin=+101ms", "--end=+0.27s"]),
    ("captures/rtems6-riscv64-smp/overflow-rare.bin", []),
])
def test_perfetto_gets_the_cpu_time_of_stats(tmp_path, path, options):
    trace = ROOT / path if path.startswith("tests") else shared(path)
    expected = Counter()
    for thread in stats(trace, *options)["threads"]:
        expected[thread["id"]] += thread["cpu_ns"]
    del expected[0]
    assert Export(tmp_path, trace, *options).cpu_times() == +expected


def test_folded_stacks_hold_self_time(mission):
    assert contrail("export", mission, "--format=folded").stdout.splitlines() == [
        "logger;flush 9800000", "logger;flush;write 500000"]


def test_folded_stacks_add_up_to_the_figures():
    trace = shared("captures/rtems6-arm-smp/stream.bin")
    times = Counter()
    for line in contrail("export", trace, "--format=folded").stdout.splitlines():
        stack, ns = line.rsplit(" ", 1)
        times[int(stack.split(";")[-1], 16)] += int(ns)
    assert times and times == {function["address"]: function["self"]["total_ns"]
                               for function in stats(trace)["functions"]}


def test_names_cannot_forge_a_stack(tmp_path):
    thread = (HOSTILE + ";x 5\n", 7, 1)
    script = Script().switch(0, IDLE, READY, thread).call(1, thread, "a;b").leave(2, thread, "a;b")
    line, = contrail("export", script.write(tmp_path / "t"), "--format=folded").stdout.splitlines()
    assert line.startswith(HOSTILE) and line.count(";") == 1 and line.endswith(";a:b 1000")


def test_says_what_is_wrong(tmp_path):
    gauge = view_traces.gauge(tmp_path / "gauge")
    assert "no stacks" in contrail("export", gauge, "--format=folded").stderr
    assert "perfetto or folded" in contrail("export", gauge, "--format=json", status=2).stderr
    assert "nothing to export" in contrail("export", gauge, "--begin=+1000s", "-o",
                                           tmp_path / "empty").stderr
