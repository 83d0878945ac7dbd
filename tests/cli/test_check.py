"""`contrail check`: verdicts, rule files and JUnit."""

import json
from xml.etree import ElementTree

import pytest

from harness import ROOT, contrail
from schedules import HIGH, IDLE, LOCKED_OUT, LOW, READY, SLEEPING, Script, inversion, stats

PASSED, ERROR, USAGE, INCONCLUSIVE, VIOLATED = range(5)


def eventful():
    """The inversion, with a call of 30 us that executes for 20, and an interval of 5 us."""
    script = inversion().call(205, ("MID", 2), "filter_a").leave(235, ("MID", 2), "filter_a")
    script.add(1000, 0, "ping", 1).add(1005, 0, "pong", 1).add(1100, 0, "ping", 2)
    return script.add(1100, 0, "pong", 2).add(2000, 0, "stack_use", *LOW[:2], 1024, 4096)


@pytest.fixture
def check(tmp_path):
    def run(rules, status, *options, script=None, trace=None):
        (tmp_path / "rules").write_bytes(rules if isinstance(rules, bytes) else rules.encode())
        trace = trace or tmp_path / "trace"
        if not trace.exists():
            (script or eventful()).write(trace)
        result = contrail("check", "--rules=rules", trace, *options, status=status, cwd=tmp_path)
        return result.stdout + result.stderr
    return run


@pytest.mark.parametrize("passing, failing", [
    ("thread HIGH response_max <= 730us", "thread HIGH response_max < 730us"),
    ("thread 0x1 response_min >= 0.73 ms", "thread 1 response_min > 730000ns"),
    ("thread * switch_ins <= 4", "thread * switch_ins <= 3"),
    ("thread MID switch_ins == 1", "thread MID switch_ins = 2"),
    ("thread * response_max <= 1ms", "thread * response_max <= 999us"),
    ("thread HIGH deadline <= 730us", "thread HIGH deadline = 729us"),
    ("thread * inversion_max <= 600us", "thread * inversion_count <= 0"),
    ("thread LOW stack_free >= 3 KiB", "thread LOW stack_used < 1024"),
    ("function filter_* execution_max <= 20us", "span filter_* elapsed_max <= 20us"),
    ("cpu * load <= 50%", "cpu 0 load <= 49.99%"),
    ("interrupt timer duration_p99 <= 10us", "irq 5 duration_mean <= 9us"),
    ("interval ping..pong duration_max <= 5us", "interval ping..pong duration_max <= 4us"),
    ("event ping spacing_min >= 100us", "event pong[n >= 1] spacing_min >= 100us"),
])
def test_limits_are_exact(check, passing, failing):
    check(passing, PASSED)
    check(failing, VIOLATED)


def test_a_violation_has_its_time_and_explanation(check):
    text = check("thread HIGH response_max <= 0.5ms", VIOLATED)
    assert "response_max is 730 us, worst at 0.000100000" in text
    assert "held by LOW" in text and "490 us  preempted by MID" in text
    text = check("cpu 0 peak_load <= 90%", VIOLATED, "--window=1ms")
    assert "peak_load is 100%, worst at 0.000000000" in text and "490 us  running MID" in text


def test_a_deadline_can_allow_some_misses(check):
    check("thread HIGH deadline = 1us\nthread HIGH missed_deadlines <= 1", PASSED)
    assert "first at 0.000101000" in check(
        "thread HIGH deadline = 1us\nthread HIGH missed_deadlines <= 0", VIOLATED)


def test_a_job_that_never_ends_is_a_violation(check):
    script = (Script().switch(0, HIGH, SLEEPING, LOW).wake(10, HIGH).switch(11, LOW, READY, HIGH)
              .switch(12, HIGH, SLEEPING, LOW).wake(100, HIGH).add(900, 0, "ping", 0))
    assert "unfinished after 800 us" in check("thread HIGH response_max <= 50us", VIOLATED,
                                              script=script)


@pytest.mark.parametrize("rule, status", [
    ("thread * response_p99 <= 700us", VIOLATED), ("thread * response_p50 <= 700us", PASSED),
    ("thread * response_mean <= 400us", VIOLATED), ("thread * response_mean <= 401us", PASSED),
    ("thread * response_total <= 801us", VIOLATED), ("thread * inversion_count <= 0", VIOLATED),
    ("thread * inversion_total <= 1us", VIOLATED), ("thread * inversion_p50 <= 1us", VIOLATED),
])
def test_a_deadlock_counts_in_every_statistic(check, rule, status):
    check(rule, status, script=(
        Script().switch(0, HIGH, SLEEPING, LOW).wake(10, HIGH).switch(11, LOW, READY, HIGH)
        .switch(12, HIGH, SLEEPING, LOW).wake(100, HIGH).switch(101, LOW, READY, HIGH)
        .wait(110, HIGH, "BUS", LOW).switch(110, HIGH, LOCKED_OUT, LOW).add(900, 0, "ping", 0)))


@pytest.mark.parametrize("rule, status", [
    ("thread LOW load <= 10%", INCONCLUSIVE), ("thread LOW load <= 90%", PASSED),
    ("thread LOW cpu_time <= 1us", INCONCLUSIVE), ("thread LOW cpu_time >= 1us", INCONCLUSIVE),
    ("cpu 0 busy_time <= 1us", INCONCLUSIVE), ("cpu 0 peak_load <= 50%", INCONCLUSIVE),
])
def test_the_time_before_the_first_switch_may_be_anyones(check, rule, status):
    script = Script().add(0, 0, "ping", 0).switch(900, LOW, SLEEPING, IDLE).add(1000, 0, "ping", 0)
    check(rule, status, "--window=50us", script=script)


def test_a_thread_may_keep_a_cpu_to_itself(check):
    script = eventful().add(5, 1, "stack_use", "HOG", 9, 1, 2)
    check("thread HOG load <= 10%", INCONCLUSIVE, script=script)
    check("thread HIGH load <= 10%", PASSED)


@pytest.mark.parametrize("option", ["--begin=1h", "--cpu=7"])
@pytest.mark.parametrize("rule", ["thread * switch_ins <= 3", "cpu * switches <= 3"])
def test_an_empty_choice_never_passes(check, option, rule):
    assert "0 passed, 0 violated" in check(rule, None, option)


@pytest.mark.parametrize("rule, status", [
    ("thread HIGH response_max <= 1s", PASSED),
    ("thread HIGH response_max <= 790us", INCONCLUSIVE),
    ("thread HIGH response_max <= 1us", VIOLATED),
    ("thread HIGH response_mean <= 1us", INCONCLUSIVE),
    ("thread HIGH switch_ins >= 2", PASSED),
    ("thread HIGH switch_ins >= 3", INCONCLUSIVE),
    ("cpu 0 load <= 45%", VIOLATED),
    ("cpu 0 load <= 55%", INCONCLUSIVE),
    ("cpu 0 load <= 61%", PASSED),
])
def test_loss_is_inconclusive_where_it_could_hide_something(check, rule, status):
    check(rule, status, script=eventful().lose(1200, 1300).switch(1400, IDLE, READY, IDLE))


def test_loss_outside_the_chosen_times_hides_nothing(check):
    check("thread HIGH response_max <= 1s", PASSED, "--end=1100us",
          script=eventful().lose(1200, 1300))


def test_doubtful_time_and_damage_never_pass(check, tmp_path):
    rule = "thread HIGH response_max <= 1s"
    check(rule, INCONCLUSIVE, script=eventful().add(2000, 0, "UNRELIABLE_TIME", 5))
    damaged = eventful().write(tmp_path / "damaged")
    stream = damaged / "kernel/stream_0"
    stream.write_bytes(stream.read_bytes()[:-3])
    assert "could hide" in check(rule, INCONCLUSIVE, trace=damaged)


def test_what_the_trace_cannot_give_is_inconclusive(check):
    assert "deadline <=" in check("thread * missed_deadlines <= 0", INCONCLUSIVE)
    assert "--window" in check("cpu * peak_load <= 99%", INCONCLUSIVE)
    assert "contrail link --rtems" in check("thread ACS response_max <= 4ms", INCONCLUSIVE,
                                            trace=ROOT / "examples/crash.log")


def test_a_limit_within_a_percentiles_error_is_inconclusive(check):
    script, now = Script(), 0
    for step in range(1000):
        script.add(now := now + 10_000 + step, 0, "ping", 0)
    check("event ping spacing_p50 <= 10.5ms", INCONCLUSIVE, script=script)
    check("event ping spacing_p50 <= 10.7ms", PASSED)
    check("event ping spacing_p50 <= 10.3ms", VIOLATED)


@pytest.mark.parametrize("rule", [
    "thread high response_max <= 1s", "function g* calls <= 1", "cpu 1 load <= 100%",
    "event pang count <= 0", "interval ping..pang count <= 0", "interrupt 6 count <= 1",
])
def test_a_rule_that_matches_nothing_is_an_error(check, rule):
    text = check(f"cpu 0 load <= 100%\n{rule}", ERROR)
    assert "ERROR         rules:2" in text and "1 passed" in text


def test_a_function_rule_that_names_an_event_says_so(check):
    assert "'ping' is an event with no exit" in check("function pi* calls <= 1", ERROR)
    assert "no exit" not in check("function nothing calls <= 1", ERROR)


@pytest.mark.parametrize("rules", [
    "THREAD\tHIGH\tResponse_Max\t<=\t729 US", "threads HIGH response_max<=729µs # why\r\n\r\n",
    "\ufeff# heading\r\nthread HIGH response_max ≤ 729\u00a0μs\r\n",
    "# old Mac\rthread HIGH response_max <= .729ms\r", '  thread "HIGH" response_max <= 729us  ',
    "thread “HIGH” response_max <= 0.000729 s",
    "thread HIGH response_max <= 729µs".encode("utf-16"),
    "thread HIGH response_max <= 729µs".encode("cp1252"),
])
def test_rules_as_people_type_them(check, rules):
    assert "response_max is 730 us" in check(rules, VIOLATED)


@pytest.mark.parametrize("line, message", [
    ("thred HIGH response_max <= 4ms", "'thred' is not a subject"),
    ("thread HIGH response <= 4ms", "response_*"),
    ("thread HIGH response_max <= 4", "with its unit"),
    ("thread HIGH response_max <= 4,5ms", "'4,5ms' is not a limit"),
    ("thread HIGH response_max <= -4ms", "'-4ms' is not a limit"),
    ("thread HIGH response_max <= 99999999999999999999s", "is not a limit"),
    ("thread HIGH response_max <= 4ms or so", "is not a limit"),
    ("thread HIGH response_max 4ms", "is not a rule"),
    ("thread response_max <= 4ms", "is not a rule"),
    ("thread HIGH switch_ins <= 1.5", "whole number"),
    ("thread LOW stack_free >= ４０９６", "is not a limit"),
    ("thread HIGH deadline >= 4ms", "<= or ="),
    ("cpu * load <= 0.7", "70%"),
    ("interval ping count <= 1", "two events"),
])
def test_a_wrong_line_is_named(check, line, message):
    text = check(f"# heading\r\n\r\n{line}\r\n", ERROR)
    assert "rules:3: " in text and message in text


def test_no_rules_never_pass(check, tmp_path):
    assert "has no rule" in check("# nothing\n", ERROR)
    assert "is not text" in check(b"\0\1\2", ERROR)
    assert "given twice" in check("cpu 0 load <= 1%", USAGE, "--rules=other")
    assert "--rules" in contrail("check", tmp_path / "trace", status=USAGE).stderr


@pytest.mark.parametrize("saved, line", [("{0}{0}", 2), ("contrail: warning: loss\n{0}", 1)])
def test_a_baseline_holds_one_run_and_nothing_else(saved, line, tmp_path):
    trace = eventful().write(tmp_path / "trace")
    (tmp_path / "old.json").write_text(saved.format(json.dumps(stats(trace)) + "\n"))
    assert f"old.json:{line}: expected" in contrail("stats", trace, "--baseline",
                                                    tmp_path / "old.json", status=ERROR).stderr


def test_junit(check, tmp_path):
    odd = ("a <b> & \x01\uffff#", 5, 1)
    script = eventful().switch(2001, IDLE, READY, odd).switch(2002, odd, READY, IDLE)
    rules = ('thread "a <b> *#" switch_ins <= 0\ncpu 0 load <= 99%\n'
             "thread * missed_deadlines <= 0\nthread nobody load <= 1%")
    for _ in range(2):
        check(rules, ERROR, "--junit=out.xml", script=script)
    suite = ElementTree.parse(tmp_path / "out.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), suite.get("errors")) == ("4", "1", "2")
    assert [(case[0].tag, case[0].get("type")) for case in suite] == [
        ("failure", "violated"), ("system-out", None),
        ("error", "inconclusive"), ("error", "error")]
    assert "a <b> &" in suite[0][0].get("message")
    assert {name for case in suite for name in case.attrib} == {"classname", "name"}
    assert "Rule: rules:2" in suite[1][0].text

    check("nonsense", ERROR, "--junit=out.xml")
    assert (tmp_path / "out.xml").read_text() == ""
    assert "no earlier report" in check(rules, ERROR, "--junit=rules")
    assert (tmp_path / "rules").read_text() == rules
