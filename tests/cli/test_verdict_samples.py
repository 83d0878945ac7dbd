"""Traces that tempt a wrong verdict, one of each kind, with the right figure."""

import json
import os
import pty
import struct
import subprocess
import tty

import pytest

from harness import CONTRAIL, contrail, shared, wait_until
from recorder_harness import FIXTURES
from schedules import row, stats
from simulator import stock
from simulator.recorder import origin
from simulator.story import Story
from simulator.trial import bounds_of

MS = 1_000_000
INFINITY = float("inf")
FLIGHT = FIXTURES.parent / "rtems-port/flight-arm-smp.log"
NO_MISS = "thread * missed_deadlines <= 0"


@pytest.fixture
def verdicts(tmp_path):
    def check(rules, *arguments, status=None):
        (tmp_path / "rules").write_text(rules.replace("; ", "\n"))
        result = contrail("check", "--json", "--rules", tmp_path / "rules", *arguments,
                          status=status)
        return " ".join(rule["verdict"] for rule in json.loads(result.stdout)["rules"])
    return check


def bounds(subject, name, figure, *arguments):
    return bounds_of(row(stats(*arguments, status=None), subject, name), figure)


def periodic(*names):
    return Story("ACS", *names).jobs("ACS", 10_000, 20_000, period=10_000)


def test_a_hang_lasts_until_the_end_mark(tmp_path, verdicts):
    capture = periodic().start(30_000, "ACS", 10_000).record(tmp_path / "c", end=5_000_000)
    assert bounds("threads", "ACS", "response_max", capture) == (4970 * MS, 4970 * MS)
    assert verdicts("thread ACS deadline <= 4ms; cpu * load <= 70%", capture) == "violated violated"


def test_a_job_that_began_before_the_chosen_times_counts_whole(tmp_path):
    story = Story("ACS", "LOG").start(5000, "LOG").wake(6000, "ACS").switch(400_000, "ACS", "time")
    capture = story.switch(401_000, None, "time").jobs("ACS", 410_000).record(tmp_path / "c")
    assert bounds("threads", "ACS", "wakeup_latency_max", capture, "--begin=+7ms") == (
        394 * MS, 394 * MS)


def test_a_job_counts_on_each_cpu_that_it_touches(tmp_path):
    story = Story("ACS", cpus=2).jobs("ACS", 1000).start(10_000, "ACS").switch(60_000, None)
    story.switch(60_001, "ACS", cpu=1).switch(60_002, None, "time", cpu=1)
    assert bounds("threads", "ACS", "response_max", story.record(tmp_path / "c"), "--cpu=0") == (
        50_002_000, 50_002_000)


def test_a_deadline_rule_does_not_hide_the_targets_own_miss(tmp_path, verdicts):
    story = periodic().start(30_000, "ACS", 10_000).switch(31_000, None, "event")
    story.tell(40_000, "miss", 1).release(40_000, "ACS", 10_000).jobs("ACS", 41_000, length=2000)
    capture = story.jobs("ACS", 50_000, 60_000, period=10_000).record(tmp_path / "c")
    assert verdicts(f"{NO_MISS}; thread ACS deadline <= 4ms", capture).startswith("violated")


def test_a_release_does_not_erase_the_job_that_it_overtakes(tmp_path):
    story = periodic().start(30_000, "ACS", 10_000).switch(30_500, None, "event")
    story.start(31_000, "ACS").tell(40_000, "miss", 1).release(40_000, "ACS", 10_000)
    story.switch(42_000, None, "time").jobs("ACS", 50_000, 60_000, period=10_000)
    assert bounds("threads", "ACS", "response_max", story.record(tmp_path / "c")) == (
        12 * MS, 12 * MS)


def test_queued_intervals_have_the_best_and_the_worst_pairing(tmp_path):
    story = Story("A", "B").start(1000, "A").tell(1000, "event", "request")
    story.tell(1100, "event", "request").wake(1200, "B").switch(1200, "B", "time")
    story.tell(1500, "event", "reply").tell(90_000, "event", "reply")
    assert bounds("intervals", "request..reply", "duration_max", story.record(tmp_path / "c"),
                  "--interval=request..reply") == (88_900_000, 89 * MS)


def test_threads_that_a_map_leaves_out_are_not_idle(tmp_path, verdicts):
    story = Story("ACS", "LOG").tell(1, "map", "only thread ACS")
    for time in range(10_000, 100_000, 10_000):
        story.jobs("ACS", time, period=10_000).jobs("LOG", time + 2000, length=7500)
    rules = "cpu * load <= 20%; thread LOG cpu_time <= 1ms; thread ACS response_max <= 20ms"
    assert verdicts(rules, story.record(tmp_path / "c")) == "inconclusive inconclusive passed"


def test_stopped_recording_hides_a_job_as_long_as_the_stop(tmp_path, verdicts):
    story = periodic().tell(25_000, "map", "stop").jobs("ACS", 30_000, length=60_000, period=10_000)
    story.tell(95_000, "map", "start").jobs("ACS", 100_000, 110_000, period=10_000)
    rules = f"thread ACS response_max <= 3ms; {NO_MISS}; thread ACS response_max <= 100ms"
    assert verdicts(rules, story.record(tmp_path / "c")) == "inconclusive inconclusive passed"


def test_a_function_that_was_never_enabled_may_match_a_glob(tmp_path, verdicts):
    story = Story("ACS").tell(1, "map", "disable inner").start(1000, "ACS")
    story.tell(1100, "call", "outer").tell(1200, "return", "outer")
    capture = story.tell(1300, "call", "inner").tell(9000, "return", "inner").record(tmp_path / "c")
    assert verdicts("function * elapsed_max <= 1ms; function o* elapsed_max <= 1ms", capture) == (
        "inconclusive passed")


def test_a_thread_may_be_ready_before_its_first_event(tmp_path):
    story = Story("ACS", "LOG", exist_already=True).switch(0, "LOG").switch(500_000, "ACS", "time")
    capture = story.switch(501_000, None, "time").jobs("ACS", 510_000).record(tmp_path / "c")
    assert bounds("threads", "ACS", "ready_time", capture) == (0, 500 * MS)


def test_a_job_may_be_under_way_at_the_start(tmp_path, verdicts):
    story = Story("LOG", exist_already=True).switch(0, "LOG").switch(500_000, None, "time")
    capture = story.jobs("LOG", 515_000, 525_000).record(tmp_path / "c")
    assert verdicts("thread LOG deadline <= 2ms", capture) == "violated"


def test_a_rule_applies_under_a_former_name(tmp_path, verdicts):
    story = Story("net_a", "net_b").jobs("net_a", 1000, length=50_000)
    capture = story.tell(60_000, "name", 1, 1, "done").jobs("net_b", 70_000).record(tmp_path / "c")
    assert verdicts("thread net_* response_max < 50ms; thread net_* response_max <= 50ms",
                    capture) == "violated passed"


def test_a_switch_from_the_wrong_thread_is_a_gap(tmp_path):
    story = Story("ACS", "LOG").jobs("ACS", 1000).start(10_000, "ACS")
    story.running[0] = "LOG"
    story.switch(11_000, None).switch(60_000, "ACS").switch(61_000, None, "time")
    low, high = bounds("threads", "ACS", "response_max",
                       story.jobs("ACS", 70_000).record(tmp_path / "c"))
    assert low <= 51 * MS <= high


def test_a_stack_mark_carries_into_the_chosen_times(verdicts):
    assert verdicts("thread * stack_free >= 3600", FLIGHT, "--begin=+100ms") == "violated"


@pytest.mark.parametrize("line_count", [270, 413], ids=["in a frame", "between frames"])
def test_a_cut_log_stays_cut_when_converted(line_count, tmp_path, verdicts):
    (tmp_path / "log").write_text("".join(FLIGHT.read_text().splitlines(True)[:line_count]))
    contrail("convert", tmp_path / "log", "-o", tmp_path / "trace", status=3)
    for source in ("log", "trace"):
        assert verdicts(NO_MISS, tmp_path / source, status=3) == "inconclusive"


def test_a_serial_line_that_goes_between_frames_is_a_cut(tmp_path):
    (tmp_path / "rules").write_text(NO_MISS)
    data = b"".join(FLIGHT.read_bytes().splitlines(True)[:413])
    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    saved = tmp_path / "saved"
    with subprocess.Popen([CONTRAIL, "check", "--rules", tmp_path / "rules", "--save", saved,
                           f"serial://{os.ttyname(theirs)}"]) as check:
        with open(ours, "wb") as line:
            wait_until(saved.exists)
            line.write(data)
            line.flush()
            wait_until(lambda: saved.stat().st_size > len(data) * 0.9)
    os.close(theirs)
    assert check.returncode == 3


def test_a_missing_stream_file_decides_no_length(tmp_path, verdicts):
    contrail("convert", FLIGHT, "-o", tmp_path / "trace")
    (tmp_path / "trace/kernel/stream_0").unlink()
    assert verdicts("thread NAV response_max <= 1s; thread NAV response_max <= 1us",
                    tmp_path / "trace", status=3) == "inconclusive inconclusive"


def test_a_cut_does_not_stretch_an_open_interrupt(tmp_path):
    stream = shared("captures/rtems6-riscv64-smp/stream.bin").read_bytes()
    (tmp_path / "cut").write_bytes(stream[:1_029_960])
    interrupts = stats(tmp_path / "cut", status=None)["interrupts"]
    assert 0 < max(bounds_of(each, "duration_max")[0] for each in interrupts) <= 115_000


def test_hidden_wraps_leave_a_spacing_open(tmp_path, verdicts):
    """The markers are 143.2 ms apart."""
    (tmp_path / "cut").write_bytes(shared("captures/rtems6-arm-smp/irqoff.bin").read_bytes()[:1464])
    assert verdicts("event USER_100 spacing_max <= 143ms", tmp_path / "cut") == "inconclusive"


def test_time_that_goes_back_bounds_no_spacing(tmp_path):
    (tmp_path / "metadata").write_text("""/* CTF 1.8 */
        trace { major = 1; minor = 8; byte_order = le; };
        clock { name = c; freq = 1; };
        typealias integer { size = 64; map = clock.c.value; } := time;
        stream { event.header := struct { time timestamp; }; };
        event { name = tick; };""")
    (tmp_path / "stream").write_bytes(struct.pack("<12Q", *[0, 1, 2, 3] * 3))
    assert bounds("events", "tick", "spacing_mean", tmp_path)[1] == INFINITY


def test_two_machines_are_not_laid_over_each_other(verdicts):
    hosts = [shared(f"ctf/1.8/valid/tracecompass-scp_{end}") for end in ("src", "dest")]
    assert sorted(cpu["switches"] for cpu in stats(*hosts)["cpus"]) == [594, 947]
    assert verdicts("cpu * peak_load <= 30%", *hosts) != "violated"


def test_a_wait_in_mid_job_is_part_of_the_job():
    """RTEMS's own report, in the log, has the worst response."""
    log = shared("cases/rtems/pipeline-1.log.gz")
    low, high = bounds("threads", "BUS", "response_max", log)
    assert 11.7 * MS < low <= high < 11.9 * MS


def test_a_delay_in_mid_job_is_part_of_the_job(tmp_path):
    story = Story("control")
    for time in range(5000, 50_000, 5000):
        story.jobs("control", time, length=200, period=5000)
        story.jobs("control", time + 2200, length=320)
    assert bounds("threads", "control", "response_max", story.record(tmp_path / "c")) == (
        2_520_000, 2_520_000)


def test_samples_of_a_stack_are_a_lower_bound():
    """RTEMS's stack checker found 7,296 bytes."""
    assert bounds("threads", "WDOG", "stack_used", shared("cases/rtems/pipeline-1.log.gz")) == (
        208, INFINITY)


def test_a_backlog_of_calls_is_allowed_for():
    """The program measured 19.08 ms."""
    interval = '*func_entry[name=="sample"]..*func_entry[name=="actuate"]'
    low, high = bounds("intervals", interval, "duration_max", f"--interval={interval}",
                       shared("cases/verdict/backlog/backlog.log"))
    assert low <= 19.08 * MS <= high


@pytest.mark.parametrize("source, rule, verdict", [
    ("container-thread-ids/trace", "function * execution_max <= 1ms", "inconclusive"),
    ("dropped-frame-invents/c.bin", "thread T1 cpu_time <= 13ms", "inconclusive")])
def test_what_a_trace_cannot_tell_is_not_decided(source, rule, verdict, verdicts):
    assert verdicts(rule, shared(f"cases/verdict/{source}")) == verdict


def test_a_count_of_discarded_events_that_dips_loses_no_more():
    assert json.loads(contrail("info", "--json", shared("cases/verdict/discarded-dip/t"),
                               status=None).stdout)["lost"] == 10


def test_a_thread_with_no_stack_mark_is_not_passed_over(tmp_path, verdicts):
    story = Story("ACS", "LOG").jobs("ACS", 1000).tell(3000, "stack", 1, 100, 1000)
    capture = story.jobs("LOG", 4000).record(tmp_path / "c")
    rules = "thread * stack_used <= 500; thread * stack_free >= 500; thread ACS stack_used <= 500"
    assert verdicts(rules, capture) == "inconclusive inconclusive passed"


def heartbeat(*times):
    story = Story("ACS").start(500, "ACS")
    for time in times:
        story.tell(time, "event", "request")
    return story


def test_the_last_silence_counts_in_every_statistic(tmp_path, verdicts):
    capture = heartbeat(1000, 2000, 3000).record(tmp_path / "c", end=500_000)
    rules = "; ".join(f"event request spacing_{each} <= 5ms" for each in ("mean", "p99", "total"))
    assert verdicts(rules, capture) == "violated violated violated"


def test_a_short_last_silence_leaves_the_mean_exact(tmp_path):
    capture = heartbeat(1000, 2000, 3000).record(tmp_path / "c", end=3500)
    assert bounds("events", "request", "spacing_mean", capture) == (MS, MS)


def test_a_boot_with_no_heartbeat_does_not_pass(tmp_path, verdicts):
    silent = heartbeat()
    silent.setup.boot_id = 2
    (tmp_path / "both").write_bytes(heartbeat(1000, 1100).record(tmp_path / "a").read_bytes() +
                                    silent.record(tmp_path / "b", end=500_000).read_bytes())
    assert verdicts("event request spacing_max <= 1ms", tmp_path / "both") == "inconclusive"


def test_a_gap_may_hide_what_a_thread_then_waits_for(tmp_path):
    story = Story("ACS", "LOG").start(2000, "ACS").tell(10_000, "pause")
    story.tell(10_010, "lock_wait", 1, 77, 2).tell(10_015, "resume").switch(10_020, None, "event")
    capture = story.jobs("ACS", 18_000, length=8000).record(tmp_path / "c")
    assert bounds("threads", "ACS", "response_max", capture) == (8 * MS, 24 * MS)


def test_a_wait_whose_switch_is_hidden_is_not_that_of_a_later_one(tmp_path, verdicts):
    story = Story("ACS", "LOG").jobs("ACS", 500).tell(2000, "map", "disable thread_switch")
    story.start(2100, "ACS").tell(2200, "lock_wait", 1, 77, 2).switch(2200, None, "mutex")
    story.wake(2300, "ACS").tell(2400, "map", "enable thread_switch").switch(2500, "ACS")
    capture = story.switch(2600, None, "time").jobs("ACS", 50_000).record(tmp_path / "c")
    assert verdicts("thread ACS response_max <= 5ms", capture) == "passed"


def test_a_call_at_the_instant_that_disables_it_has_not_hung(tmp_path, verdicts):
    story = Story("ACS").start(1000, "ACS").tell(1100, "call", "inner")
    story.tell(1100, "map", "disable inner").tell(1200, "return", "inner")
    capture = story.tell(400_000, "map", "enable inner").record(tmp_path / "c", end=500_000)
    assert verdicts("function inner elapsed_max <= 1ms", capture) == "inconclusive"


def test_no_later_beginning_makes_a_slice_whole(tmp_path, verdicts):
    story = Story("ACS", "LOG").start(1000, "ACS").tell(1100, "call", "inner").start(1300, "LOG")
    story.tell(100_000, "event", "request").tell(200_000, "call", "inner")
    capture = story.tell(200_100, "return", "inner").record(tmp_path / "c", end=300_000)
    contrail("convert", capture, "-o", tmp_path / "slice", "--begin=+50ms")
    rule = "function inner elapsed_max <= 1ms"
    assert verdicts(rule, capture, "--begin=+150ms") == "violated"
    assert verdicts(rule, tmp_path / "slice", "--begin=+50ms") == "inconclusive"


def test_one_cpu_s_data_may_end_before_another_s(tmp_path, verdicts):
    """In the whole recording, the spacing is 5.5 ms and the count 697."""
    stream = shared("captures/rtems6-arm-smp-boottick/stream.bin").read_bytes()
    (tmp_path / "cut").write_bytes(stream[:227_552])
    contrail("convert", tmp_path / "cut", "-o", tmp_path / "trace")
    spacing, count = "event USER_5 spacing_max <= 6ms", "event USER_5 count <= 692"
    for source in (tmp_path / "cut", tmp_path / "trace"):
        assert verdicts(spacing, source) == "inconclusive"
        assert verdicts(count, source, "--end=2.314401770") == "inconclusive"


def interval(figure, capture, *arguments):
    return bounds("intervals", "request..reply", f"duration_{figure}", capture,
                  "--interval=request..reply", *arguments)


def exchange(story, **times):
    """Each keyword is an event, with its times."""
    for event, its_times in times.items():
        for time in its_times:
            story.tell(time, "event", event)
    return story


def test_every_queued_interval_counts_in_the_total(tmp_path):
    story = exchange(Story("A").start(1000, "A"), request=(1000, 2000, 3000), reply=(4000,))
    low, high = interval("total", story.record(tmp_path / "c", end=100_000))
    assert low <= 198 * MS <= high


def test_after_a_foreign_reply_nobody_knows_whose_request_is_left(tmp_path):
    story = Story("A", "B", "C").start(1000, "A").tell(1000, "event", "request")
    story.start(50_000, "B").tell(50_000, "event", "request")
    story.start(51_000, "C").tell(51_000, "event", "reply")
    assert interval("max", story.record(tmp_path / "c", end=200_000))[0] <= 150 * MS
    story.tell(52_000, "event", "request").switch(53_000, "B").tell(53_000, "event", "reply")
    assert interval("max", story.record(tmp_path / "c", end=200_000))[0] <= 148 * MS


@pytest.mark.parametrize("is_answered", [True, False])
def test_one_thread_s_pair_does_not_clear_another_s_hidden_request(is_answered, tmp_path):
    story = exchange(Story("ACS", "LOG").start(1000, "ACS"), request=(1000, 2010), reply=(1100,))
    story.tell(2000, "pause").tell(2020, "resume").start(2100, "LOG")
    exchange(story, request=(2200,), reply=(2300,)).switch(2400, "ACS")
    capture = story.tell(500_010, "event", "reply" if is_answered else "sample").record(
        tmp_path / "c")
    assert interval("max", capture)[1] >= 498 * MS


def test_a_reply_too_many_shows_that_a_gap_hid_a_request(tmp_path):
    story = Story("A").start(1000, "A").tell(2000, "pause").tell(2020, "resume")
    exchange(story, request=(2010, 3000), reply=(3100, 90_010))
    assert interval("max", story.record(tmp_path / "c"))[1] >= 88 * MS


def test_a_queue_may_hold_requests_from_before_the_start(tmp_path):
    story = Story("A", exist_already=True).start(1000, "A")
    exchange(story, request=(1000, 1100), reply=(1200, 1300, 90_000))
    assert interval("max", story.record(tmp_path / "c"))[1] >= 89 * MS


def test_a_call_that_begins_in_a_gap_may_wait_for_ever(tmp_path, verdicts):
    story = Story("ACS", "LOG").start(1000, "ACS").tell(2000, "pause").tell(2010, "call", "inner")
    story.tell(2020, "resume").start(2100, "LOG").tell(2200, "call", "inner")
    story.tell(2300, "return", "inner").switch(2400, "ACS", "time").switch(2500, None, "event")
    capture = story.jobs("LOG", 3000).record(tmp_path / "c", end=500_000)
    assert verdicts("function inner elapsed_max <= 100ms", capture) == "inconclusive"


def test_a_call_that_stock_rtems_lost_may_never_return(tmp_path, verdicts):
    story = Story("ACS", "LOG").start(2100, "ACS").tell(2200, "call", "outer").start(2300, "LOG")
    exchange(story, sample=range(2400, 3000, 10)).switch(5000, "ACS").switch(6000, "LOG")
    story.tell(7000, "call", "outer").tell(7100, "return", "outer").history.end = 100_000
    stock.record(story.history, stock.Setup(ring=32), tmp_path / "c")
    rule = f"function {stock.SPELLINGS['outer']} elapsed_max <= 50ms"
    assert verdicts(rule, tmp_path / "c") == "inconclusive"


def test_a_new_name_after_a_gap_may_be_a_new_thread(tmp_path, verdicts):
    story = Story("OLD").jobs("OLD", 1000).tell(3000, "pause").tell(3010, "end", 1)
    story.tell(3020, "resume").wake(4000, "OLD").tell(4010, "name", 1, 1, "NEW")
    capture = story.switch(4020, "OLD").switch(50_000, None, "time").record(tmp_path / "c")
    assert verdicts("thread OLD response_max <= 5ms", capture) == "inconclusive"


def test_a_job_that_may_have_begun_before_the_start_may_not_count(tmp_path):
    story = Story("ACS", "LOG", exist_already=True).start(1000, "LOG")
    capture = story.jobs("ACS", 2000, 10_000).record(tmp_path / "c")
    assert bounds("threads", "ACS", "response_count", capture) == (1, 2)


def test_a_job_that_may_go_on_past_the_end_may_not_count(tmp_path):
    story = periodic().start(30_000, "ACS", 10_000).switch(31_000, None, "event")
    capture = story.start(32_000, "ACS").record(tmp_path / "c", end=90_000)
    assert bounds("threads", "ACS", "response_count", capture) == (2, 3)


def test_a_thread_may_have_ended_in_a_gap_before_the_chosen_times(tmp_path, verdicts):
    story = Story("ACS", "LOG").jobs("LOG", 1000).tell(3000, "pause").tell(3010, "end", 2)
    capture = story.tell(3020, "resume").jobs("ACS", 4000, 20_000).record(tmp_path / "c")
    assert verdicts("thread * load > 0%", capture, "--begin=+10ms") == "inconclusive"


def test_a_wake_up_that_a_gap_cuts_may_belong_to_another_cpu(tmp_path, verdicts):
    story = Story("ACS", cpus=2).jobs("ACS", 1000).wake(5000, "ACS").tell(50_000, "pause")
    story.switch(50_010, "ACS", cpu=1).tell(50_020, "resume")
    assert verdicts("thread ACS wakeup_latency_max <= 1ms", story.record(tmp_path / "c"),
                    "--cpu=0") == "inconclusive"


def test_an_owner_first_seen_at_the_waiter_s_priority_may_have_inherited_it(tmp_path, verdicts):
    story = Story("ACS", "LOG", exist_already=True).start(1000, "ACS")
    story.tell(1100, "lock_wait", 1, 77, 2, 0).switch(1100, None, "mutex")
    story.tell(1101, "priority", 2, 1).wake(9000, "ACS").switch(9000, "ACS")
    assert verdicts("thread ACS inversion_max <= 1ms", story.record(tmp_path / "c")) == (
        "inconclusive")


def test_a_new_thread_that_waits_straight_after_a_gap_is_blocked(tmp_path):
    story = Story("ACS", "LOG").tell(100, "pause").start(200, "ACS").tell(300, "resume")
    capture = story.switch(400, None, "time").jobs("LOG", 1000).record(tmp_path / "c", end=90_400)
    assert bounds("threads", "ACS", "blocked_time", capture)[1] >= 90 * MS


def test_an_interrupt_that_a_gap_leaves_seen_once_may_have_stopped(tmp_path):
    story = Story("ACS").tell(100, "pause").tell(300, "resume")
    for time in 200, 1000:
        story.tell(time, "interrupt_entry", 5).tell(time + 10, "interrupt_exit", 5)
    found = stats(story.record(tmp_path / "c", end=91_000), status=None)["interrupts"][0]
    assert bounds_of(found, "spacing_max")[1] >= 90 * MS


def test_a_thread_may_wait_for_a_lock_since_before_the_start(tmp_path, verdicts):
    story = Story("ACS", "LOG", exist_already=True).start(1000, "LOG").start(9000, "ACS")
    story.tell(9100, "lock_wait", 1, 77, 2, 0).switch(9100, "LOG", "mutex").start(9200, "ACS")
    assert verdicts("thread ACS inversion_max <= 1ms", story.record(tmp_path / "c")) == (
        "inconclusive")


def test_a_job_from_before_the_start_may_have_no_start_delay_in_the_span(tmp_path, verdicts):
    story = Story("ACS", "LOG", exist_already=True)
    story.running[0] = "LOG"
    story.switch(100, None, "time")
    capture = story.wake(1000, "ACS").switch(1500, "ACS").record(tmp_path / "c", end=2000)
    assert verdicts("thread * start_delay_max >= 400us", capture) == "inconclusive"


def test_names_that_came_in_a_gap_may_be_of_several_threads(tmp_path, verdicts):
    story = Story("ACS").tell(100, "map", "stop").tell(200, "create", 2, 2, "OLD")
    story.tell(300, "end", 2).tell(400, "create", 2, 2, "NEW").tell(500, "map", "start")
    story.ids["NEW"], story.setup.drain_period = 2, 50
    capture = story.jobs("NEW", 1000, length=50_000).record(tmp_path / "c")
    assert verdicts("thread OLD cpu_time <= 1ms", capture) == "inconclusive"


def test_an_end_after_all_the_data_is_not_vouched_for(tmp_path, verdicts):
    history = Story("ACS").jobs("ACS", 1000, 5000).history
    history.end = 10_000
    stock.record(history, stock.Setup(), tmp_path / "c")
    rule = "thread ACS cpu_time <= 3ms"
    assert verdicts(rule, tmp_path / "c") == "passed"
    assert verdicts(rule, tmp_path / "c", "--end=20s") == "inconclusive"


def test_a_glob_may_match_the_cpu_of_a_missing_file(tmp_path, verdicts):
    contrail("convert", FLIGHT, "-o", tmp_path / "trace")
    (tmp_path / "trace/kernel/stream_0").unlink()
    assert verdicts("cpu * switches >= 1", tmp_path / "trace", status=3) == "inconclusive"


def test_a_thread_that_is_first_seen_as_it_is_suspended_may_have_been_ready(tmp_path):
    story = Story("ACS", "LOG", exist_already=True).start(100, "ACS").tell(9000, "suspend", 2)
    capture = story.start(10_000, "LOG").record(tmp_path / "c")
    assert bounds("threads", "LOG", "ready_time", capture)[1] >= 9 * MS


def test_a_damaged_directory_does_not_dilute_a_thread_s_load(tmp_path, verdicts):
    story = Story("ACS", cpus=4).jobs("ACS", *range(1000, 20_000, 200), length=180)
    story.setup.transport = "directory"
    trace, end = story.record(tmp_path / "trace"), f"--end={origin(story.history) + 15_000}us"
    assert verdicts("thread ACS load <= 50%", trace, end) == "violated"
    (trace / "ring_002").unlink()
    assert verdicts("thread ACS load <= 50%", trace, end) == "inconclusive"


def test_a_gap_before_the_chosen_times_hides_where_a_thread_last_ran(tmp_path):
    story = Story("ACS", cpus=2).jobs("ACS", 1000).tell(3000, "pause").wake(3100, "ACS")
    story.switch(3100, "ACS", cpu=1).switch(3200, None, "time", cpu=1).tell(4000, "resume")
    capture = story.jobs("ACS", 20_000).record(tmp_path / "c")
    assert bounds("threads", "ACS", "migrations", capture, "--begin=+10ms") == (0, 1)


def test_a_gap_in_other_events_does_not_erase_the_first_interval(tmp_path):
    story = Story("ACS").start(1000, "ACS").tell(2000, "enable", 0, "thread_switch")
    exchange(story, request=(1500, 60_000), reply=(51_500, 60_100))
    assert interval("max", story.record(tmp_path / "c"))[1] >= 50 * MS


@pytest.mark.parametrize("before, after", [(0, 9), (9, 0)])
def test_a_gap_may_hide_a_change_of_an_owners_priority(before, after, tmp_path, verdicts):
    story = Story("X", "ACS", "LOG").tell(100, "name", 3, before, "LOG").tell(1060, "pause")
    story.tell(1061, "name", 3, after, "LOG").tell(1070, "resume").start(1100, "ACS")
    story.tell(1200, "lock_wait", 2, 77, 3).switch(1200, None, "mutex").jobs("ACS", 9000)
    assert verdicts("thread ACS inversion_max <= 2ms", story.record(tmp_path / "c")) == (
        "inconclusive")


def test_an_inversion_with_no_owner_may_be_under_way_at_the_end(tmp_path, verdicts):
    story = Story("ACS", "MID", "LOG").start(1000, "LOG").start(1100, "ACS")
    story.tell(1200, "lock_wait", 1, 77, None, 1).switch(1200, "LOG", "semaphore")
    story.start(1300, "MID").switch(9000, "LOG", "time").start(9100, "ACS")
    capture, rule = story.record(tmp_path / "c"), "thread ACS inversion_max <= 1ms"
    assert verdicts(rule, capture) == "violated"
    assert verdicts(rule, capture, "--end=+8ms") == "inconclusive"


def test_a_gap_may_hide_that_a_waker_was_kept_from_running(tmp_path, verdicts):
    story = Story("ACS", "MID", "LOG").start(900, "MID").tell(1000, "pause").wake(1005, "LOG")
    story.tell(1010, "resume").start(1100, "ACS").tell(1200, "lock_wait", 1, 77, None, 1)
    story.switch(1200, "MID", "semaphore").switch(9000, "LOG", "time").start(9100, "ACS")
    assert verdicts("thread ACS inversion_max <= 2ms", story.record(tmp_path / "c")) == (
        "inconclusive")


def test_a_mutex_may_pass_to_a_less_urgent_thread_during_a_wait(tmp_path, verdicts):
    story = Story("HIGH", "ACS", "LOG").jobs("HIGH", 500, length=100).start(1100, "ACS")
    story.tell(1200, "lock_wait", 2, 77, 1).switch(1200, None, "mutex").start(1500, "LOG")
    capture = story.start(9000, "ACS").record(tmp_path / "c")
    assert verdicts("thread ACS inversion_max <= 1ms", capture) == "inconclusive"


def test_a_release_may_be_overdue_at_the_end(tmp_path, verdicts):
    story = Story("ACS").start(1000, "ACS", 10_000).tell(1100, "period_wait", 1)
    story.switch(1100, None, "period").tell(19_000, "release", 1, 10_000, 8000)
    story.history.kernel = "marks"
    capture = story.start(19_000, "ACS").record(tmp_path / "c")
    assert verdicts("thread ACS response_max <= 1ms", capture, "--end=+18ms") == "inconclusive"


def test_a_heartbeat_may_stop_in_a_gap_before_the_span(tmp_path, verdicts):
    story = heartbeat(600).tell(700, "pause").tell(701, "event", "reply").tell(710, "resume")
    capture = story.tell(1000, "event", "request").tell(2000, "event", "request").record(
        tmp_path / "c")
    rules = "event * spacing_max <= 2ms; event request spacing_max <= 2ms"
    assert verdicts(rules, capture, "--begin=+1ms") == "inconclusive passed"
