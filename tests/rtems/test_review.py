"""The events of a timing review, from nothing but link options, against RTEMS's own figures."""

import json
import re
from pathlib import Path

import pytest

from harness import contrail
from rtems_port import SWITCH_LAG_NS, check_scheduling, cpu_times, named, read_events, read_facts

HERE = Path(__file__).parent
INTERRUPT_STACK = 0


class Run:
    def __init__(self, board, *options, linger_ticks=1):
        self.program = board.link("review", *options, words=[f"-DLINGER_TICKS={linger_ticks}"],
                                  label=linger_ticks)
        self.log = board.run(self.program, cpu_count=1)
        self.events, self.facts = read_events(self.log, "-e", self.program), read_facts(self.log)

    def named(self, name, /, **fields):
        return named(self.events, name, **fields)

    def story(self, pattern, *keys, **fields):
        return [(event.name, *(event.fields.get(key) for key in keys)) for event in self.events
                if re.match(pattern, event.name) and fields.items() <= event.fields.items()]


@pytest.fixture(scope="module")
def whole(board):
    return Run(board)


@pytest.fixture(scope="module")
def wrapped(board):
    return Run(board, "--rtems-all-locks", "--rtems-calls", "classic", linger_ticks=1000)


def test_the_trace_is_whole(whole):
    check_scheduling(whole.events)
    assert not whole.named("COVERAGE") and not whole.named("UNRELIABLE_TIME")


def test_a_job_that_waits_halfway_is_as_long_as_rtems_says(whole):
    [counted] = whole.facts["period"]
    releases, ends = (whole.named(name, comm="BUS") for name in ("period_release", "period_wait"))
    assert len(ends) == counted["count"] == len(releases) - 1
    longest = max(end.time - release.time for release, end in zip(releases, ends))
    assert abs(longest - counted["max_wall_ns"]) < SWITCH_LAG_NS

    [cancel], [totals] = (whole.named(name, comm="BUS")
                          for name in ("period_cancel", "period_totals"))
    assert cancel.time > releases[-1].time and not whole.named("period_miss")
    assert (totals.fields["count"], totals.fields["missed"]) == (counted["count"], 0)
    assert abs(totals.fields["max_response_ns"] - counted["max_wall_ns"]) <= 1
    assert abs(totals.fields["max_execution_ns"] - counted["max_cpu_ns"]) <= 1


def test_stats_gives_the_response_that_rtems_counted(whole, tmp_path):
    wall_ns = whole.facts["period"][0]["max_wall_ns"]
    # The job that the cancellation cuts short is no longer than the others.
    for limit_ns, status in (wall_ns + 2 * SWITCH_LAG_NS, 0), (wall_ns - SWITCH_LAG_NS, 4):
        (tmp_path / "rules").write_text(f"thread BUS response_max <= {limit_ns}ns\n")
        contrail("check", "--rules", tmp_path / "rules", whole.log, status=status)


def test_cpu_times_are_those_of_rtems(whole):
    used = cpu_times(whole.events)
    assert len(whole.facts["thread"]) == 3
    for thread in whole.facts["thread"]:
        switch_count = len(whole.named("sched_switch", next_tid=thread["id"]))
        assert abs(used[thread["id"]] - thread["cpu_ns"]) < SWITCH_LAG_NS * switch_count


@pytest.mark.parametrize("which", ["whole", "wrapped"])
def test_the_last_totals_are_those_of_rtems(which, board, request):
    run = request.getfixturevalue(which)
    assert bool(run.named("period_release")) == (which == "whole")
    for thread in run.facts["thread"]:
        assert run.named("thread_totals", tid=thread["id"], cpu_ns=thread["cpu_ns"])
    used = {stack["id"]: stack["used"] for stack in run.facts["stack"]}
    for thread in run.facts["thread"]:
        assert run.named("stack_use", tid=thread["id"], high_water=1, used=used[thread["id"]])
    assert run.named("stack_use", comm="BUS")[-1].fields["used"] > 7000
    assert run.named("interrupt_stack_use", cpu=0, used=used[INTERRUPT_STACK])
    assert run.named("heap_totals", failures=1)
    # One has cancelled its period, and the other has deleted it.
    assert run.named("period_totals", comm="BUS", count=6)
    assert run.named("period_totals", comm="CTL", count=2, missed=0)


def test_masked_interrupts_delay_a_release(whole):
    [tick] = [tick for tick in whole.named("clock_tick") if tick.fields["late_ns"] > SWITCH_LAG_NS]
    _, late, next_one = whole.named("period_release", comm="CTL")
    assert 600_000 < tick.fields["late_ns"] < late.fields["late_ns"] < 800_000
    due = [event.time - event.fields["late_ns"] for event in (late, next_one)]
    assert abs(due[1] - due[0] - 5_000_000) < 3000


def test_suspension_restart_and_preemption(whole):
    assert whole.story("thread_(suspend|restart)|sched_waking", comm="BUSY") == [
        ("sched_waking",), ("thread_suspend",), ("sched_waking",), ("sched_waking",),
        ("thread_restart",)]
    modes = [event for event in whole.events if event.name.startswith("preemption_")]
    assert [event.name[11:] for event in modes] == ["off", "on"] * len(whole.facts["preemption"])
    assert all(300_000 <= on.time - off.time < 400_000 for off, on in zip(modes, modes[1:]))


def test_inheritance_through_two_mutexes(whole):
    assert whole.story("sched_pi_setprio", "comm", "newprio") == [
        ("sched_pi_setprio", *change) for change in
        [("LOW", 30), ("MID", 20), ("LOW", 20), ("LOW", 40), ("MID", 30)]]


def test_only_the_outermost_hold_counts(whole):
    assert whole.story("lock_", "comm", lock_name="IN") == [
        ("lock_take", "LOW"), ("lock_wait", "MID"), ("lock_release", "LOW"), ("lock_take", "MID"),
        ("lock_release", "MID")]
    assert whole.story("lock_(take|release)", comm="UI1") == [("lock_take",), ("lock_release",)]


def test_an_option_adds_the_locks_of_rtems_itself(wrapped):
    takes, releases = (wrapped.named(name, comm="UI1") for name in ("lock_take", "lock_release"))
    assert len(takes) == len(releases) > 10


def test_calls_show_objects_by_name(board):
    program = board.link("cfs", "--trace", "rtems_message_queue_send", "--header", "rtems.h",
                         words=[board.compile("cfs", "-DFRAMEWORK")], label="calls")
    assert "rtems_message_queue_send(id = SAMPLE_CMD_PIPE," in contrail(
        "print", board.run(program, cpu_count=1)).stdout


def test_a_queue(whole):
    assert whole.story("queue_", "depth", "ahead", queue_name="CMDQ", capacity=3) == [
        ("queue_send", 1, 0), ("queue_send", 2, 1), ("queue_send", 3, 0), ("queue_full", 3, None),
        ("queue_receive", 2, None), ("queue_flush", 0, None)]
    assert whole.story("wait_timeout", "comm", "lock_name") == [("wait_timeout", "UI1", "CMDQ")]


def test_the_heap(whole):
    ours = [event for event in whole.named("heap_allocate")
            if event.fields["code"].startswith("allocate at review.c:")]
    assert [event.fields["size"] for event in ours] == [110, 222, 30000, 1 << 30]
    assert len({event.fields["code"] for event in ours}) == 4
    first, second, _, failed = (event.fields["address"] for event in ours)
    frees = [event.fields["address"] for event in whole.named("heap_free")
             if ours[0].time < event.time < ours[-1].time]
    assert (frees, failed) == ([first, second], 0)


def test_uses_that_bypass_the_usual_calls(board):
    log = board.run(board.link("odd_uses"), cpu_count=1)
    figures = json.loads(contrail("stats", "--json", log).stdout)
    queues, locks = ({row["name"]: row for row in figures[key]} for key in ("queues", "locks"))
    assert queues["GONE"]["wait"]["unfinished"]["duration_ns"] < 1_000_000
    assert queues["/full"]["wait"]["unfinished"]["duration_ns"] < 10_000_000
    assert (queues["/full"]["sends"], queues["/full"]["failed_sends"]) == (1, 2)
    assert locks["BORN"]["hold"]["unfinished"]["duration_ns"] > 9_000_000
    assert figures["heaps"][0]["failures"] == 2
    assert named(read_events(log), "heap_totals", failures=2)
    assert "HIGH's waits for semaphore SEMA, which a less urgent thread gives" in contrail(
        "stats", "--schedulability", "--end=+50ms", log).stdout


def test_an_exception_is_named_and_dated(board):
    program = board.link("fault")
    result = contrail("print", "--format=jsonl", "-e", program, board.run(program, cpu_count=1))
    [error] = [event for event in map(json.loads, result.stdout.splitlines())
               if event["name"] == "fatal_error"]
    lines = (HERE / "fault.c").read_text().splitlines()
    place = f"go_wrong at fault.c:{[' The fault. ' in line for line in lines].index(True) + 1}"
    assert (error["fields"]["source_name"], error["fields"]["at"]) == (
        "RTEMS_FATAL_SOURCE_EXCEPTION", place)
    assert place in result.stderr
    assert 0 < error["time_ns"] - 1799064000 * 10**9 < 1_000_000


def test_cfs_markers_and_osal_names(board, tmp_path):
    (tmp_path / "ids.h").write_text("/*\n#define OLD_PERF_ID 3\n*/\n"
                                    "#define SAMPLE_APP_PERF_ID (91) /**< Its main loop. */\n")
    framework = board.compile("cfs", "-DFRAMEWORK")
    program = board.link("cfs", "--cfs-markers", tmp_path / "ids.h", words=[framework])
    text = contrail("print", "--format=jsonl", board.run(program, cpu_count=1)).stdout
    story = [event.get("context", {}).get("name") or event["fields"].get("queue_name") or
             event["fields"]["marker"] for event in map(json.loads, text.splitlines())
             if re.match("queue_|perf_|lttng_ust_cyg", event["name"])]
    assert story == ["SAMPLE_APP", "SAMPLE_CMD_PIPE", 3, "SAMPLE_APP"]


def test_a_board_whose_cpu_counter_is_a_stub(small_board):
    flags = ("-DCONTRAIL_RTEMS_RING_SIZE=4096 -DCONTRAIL_RTEMS_PACKET_SIZE=1024 "
             "-DCONTRAIL_RTEMS_NAME_COUNT=8 -DCONTRAIL_MAX_CHANGES=4")
    log = small_board.run(small_board.link("small", "--cflags", flags))
    events, [job] = read_events(log), read_facts(log)["job"]
    begin, end = (event.time for event in events if event.name.startswith("lttng_ust_cyg"))
    assert end - begin > 3_000_000
    assert abs(begin - job["begin_ns"]) < 20_000 and abs(end - job["end_ns"]) < 20_000
    ticks = [event for event in named(events, "irq_handler_entry", name="Clock")
             if begin < event.time < end]
    assert abs(len(ticks) - (end - begin) / 1_000_000) < 1
    assert "interrupts: all" in contrail("info", log).stdout
