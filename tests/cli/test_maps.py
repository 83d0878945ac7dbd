"""Enables and triggers, from their text to the events that the host prints."""

import math
import operator
import random
import struct

import pytest

from harness import BUILD, ROOT, run, tool
from maps_harness import CHECKS, Play, build, numbers, story
from recorder_harness import Trace

THREADS = "create 1 10 control|create 2 20 logger|create 3 30 radio link"


# ---- Enables ----

@pytest.mark.parametrize("maps, expected", [
    ("", [1, 2, 3, 4, 5, "func_exit"]),
    ("disable number", [2, 3, 4, 5, "func_exit"]),
    ("disable scale, job", [1, 2]),
    ("disable *; enable o?h*r", [2]),
    ("only s*e number", [1, 3, 4]),
    ("disable function *", [1, 2, 5, "func_exit"]),
    ("only event other", [2, 3, 4]),
    ("disable *; reset", [1, 2, 3, 4, 5, "func_exit"]),
])
def test_enables_by_name(maps, expected):
    assert Play(f"maps {maps}|number 1|other 2|enter 3|leave 4|begin 5|done").story == expected


def test_only_leaves_the_scheduler_alone():
    assert Play("maps only number|switch 1|number 7|other 8").story == ["0>1", 7]


def each_thread(maps, *more):
    """The threads whose events are recorded."""
    play = Play(THREADS, f"maps {maps}", *more, *(f"switch {n}|number {n}" for n in (1, 2, 3, 4)))
    return [word for word in play.story if isinstance(word, int)]


@pytest.mark.parametrize("maps, expected", [
    ("only thread logger", [2]),
    ("only thread 3, 0x4", [3, 4]),
    ("only thread 'radio link' c*", [1, 3]),
    ("only thread logger@2 control@3", [2]),
    ("disable thread control", [2, 3, 4]),
    ("disable thread *; enable thread *o*; disable thread 2", [1, 3]),
    ("disable thread 2; enable thread logger; disable thread 2", [1, 3, 4]),
    ("only thread 1; enable thread *", [1, 2, 3, 4]),
    ("priority 10..20", [1, 2]),
    ("priority 11..29", [2]),
    ("priority 30", [3]),
    ("priority -5..9", []),
    ("priority 20..30; only thread control logger", [2]),
    ("priority 10; priority all", [1, 2, 3, 4]),
])
def test_enables_by_thread_and_priority(maps, expected):
    assert each_thread(maps) == expected


def test_a_name_also_selects_future_and_renamed_threads():
    assert each_thread("only thread worker", "create 4 5 worker") == [4]
    assert Play(THREADS, "maps only thread worker|switch 1|number 1|rename 1 10 worker|number 2",
                "end 1|create 1 10 heir|number 3").story == ["thread_rename", 2]


def test_a_running_thread_is_left_out_as_soon_as_it_no_longer_matches():
    play = Play(THREADS, "maps only thread control logger; disable thread_*|switch 1|number 1",
                "maps disable thread control|number 2|switch 2|number 3",
                "cpu 1|rename 2 20 other|cpu 0|number 4")
    assert [word for word in play.story if isinstance(word, int)] == [1, 3]


def test_the_window_ignores_inherited_priority():
    play = Play(THREADS, "maps priority 30|switch 3|inherit 10|number 1")
    assert play.story == ["0>3", "sched_pi_setprio", 1]


def test_the_scheduler_is_recorded_as_far_as_it_concerns_the_chosen_threads():
    play = Play(THREADS, "maps only thread logger",
                "switch 1|wake 3|wake 2|switch 2|switch 3|switch 1")
    assert [word for word in play.story if word != "sched_wakeup"] == ["sched_waking", "1>2", "2>3"]


def test_interrupt_handlers_belong_to_no_thread():
    assert Play(THREADS, "maps only thread logger|switch 1|interrupt 1|number 1|interrupt 0",
                "number 2").story == [1]


# ---- What triggers do ----

@pytest.mark.parametrize("maps, expected", [
    ("start on other", ["!", 0, 5, 6, 7, 8]),
    ("start on other after 2", ["!", 0, 5, 6]),
    ("start on other after 0", ["!", 0]),
    ("start on other before 2 after 1 event", [3, 4, "!", 0, 5]),
    ("start on other before 9", [1, 2, 3, 4, "!", 0, 5, 6, 7, 8]),
    ("start on other before 3us after 0.002 ms", [2, 3, 4, "!", 0, 5, 6]),
    ("stop on other", [1, 2, 3, 4, "!", 0]),
    ("stop on other after 3", [1, 2, 3, 4, "!", 0, 5, 6, 7]),
    ("stop on other before 1 after 1", [4, "!", 0, 5]),
    ("freeze on other before 0", ["!", 0]),
    ("freeze on other before all after 1us", [1, 2, 3, 4, "!", 0, 5]),
    ("disable other; start on other after 2", ["!", 5, 6]),
    ("stop on other; start on number if value == 7", ["!", 7, 8]),
    ("stop on other; start on number if value == 7; start", [1, 2, 3, 4, "!", 0, "!", 7, 8]),
    ("freeze on other; start on number if value == 7; start", [1, 2, 3, 4, "!", 0]),
    ("start on number nth 3 after 0 repeat", ["!", 3, "!", 6]),
    ("start on number nth 4 before 1 after 0 repeat", [3, "!", 4, 7, "!", 8]),
    ("start on other; remove 1; start", [1, 2, 3, 4, 0, 5, 6, 7, 8]),
    ("stop", []),
])
def test_actions_and_amounts(maps, expected):
    assert Play(f"maps {maps}", numbers(1, 4), "other 0", numbers(5, 8)).story == expected


def test_a_freeze_lasts_until_it_is_rearmed():
    play = Play("maps freeze on other after 1|other 1|number 2|number 3|other 4|maps|maps rearm",
                "number 5|other 6|number 7|number 8")
    assert play.story == ["!", 1, 2, 5, "!", 6, 7]
    assert play.answers[2:] == [
        "reset  # frozen", "freeze on other after 1  # trigger 1: spent, hits 1, fired 1",
        "reset  # recording", "freeze on other after 1  # trigger 1: armed, hits 0, fired 1"]


def test_a_rearmed_start_waits_again():
    assert Play("maps start on other|other 1|number 2|maps rearm 1|number 3|other 4").story == [
        "!", 1, 2, "!", 4]


def test_a_frozen_flight_recorder_keeps_the_moment():
    play = Play("maps freeze on job over 2ms after 200", numbers(1, 3000),
                "begin 0|wait 2000|done", numbers(3001, 6000), boot="flight 1024 8")
    told = story(play.trace)
    assert told[-203:] == [0, "!", "func_exit", *range(3001, 3201)]
    assert told[:-203] == list(range(told[0], 3001)) and len(told) > 400


@pytest.mark.parametrize("mode", ["stream", "flight"])
def test_history_outlasts_many_turns_of_the_ring_and_is_no_loss(mode):
    waiting = [line for value in range(1, 5001) for line in
               [f"number {value}"] + ["drain"] * (value % 300 == 0)]
    play = Play("maps start on other before 100 after 50", waiting, "other 0",
                numbers(5001, 5100), boot=f"{mode} 1024 8")
    assert play.story == [*range(4901, 5001), "!", 0, *range(5001, 5051)]


def test_history_is_counted_over_all_cpus_and_keeps_its_threads():
    lines = [line for value in range(1, 401) for line in (f"cpu {value % 2}", f"number {value}")]
    play = Play(THREADS, "maps freeze on other before 75|cpu 1|switch 2|cpu 0|switch 1", lines,
                "other 0")
    assert play.story == [*range(326, 401), "!", 0]
    with_threads = Play(THREADS, "maps start on other before 1|switch 1|switch 2|begin 1|other 0")
    assert with_threads.trace.named("lttng_ust_cyg_profile:func_entry")[0]["context"]["vtid"] == 2


def test_the_end_of_the_program_lets_held_history_go():
    assert Play("maps freeze on other before 3", numbers(1, 9)).story == []
    assert Play("maps freeze on other before 3", numbers(1, 9), "finish").story == [7, 8, 9]


def test_what_is_overwritten_after_the_trigger_is_counted_as_lost():
    trace = Play("maps start on other before 5|other 0", numbers(1, 1000),
                 boot="stream 256 4").trace
    assert len(trace.events) + trace.lost == 1002 and trace.lost > 0


def model(rule, events):
    """What a lone trigger on `other` should leave of the events."""
    verb, nth, before, after, repeats = rule
    kept, held, hits, left = [], [], 0, None
    is_armed, is_on = True, verb != "start"
    for name, value in events:
        if left == 0:
            is_on, left = False, None
        listens = is_armed and left is None and is_on == (verb != "start")
        hits += listens and name == "other"
        if listens and name == "other" and hits % nth == 0:
            kept += held[max(0, len(held) - (before or 0)):] + ["!", value]
            held, is_armed, is_on = [], repeats, True
            left = after if after is not None or verb == "start" else 0
        elif listens and before is not None:
            held.append(value)
        elif is_on:
            kept.append(value)
            left = left and left - 1
    return kept


@pytest.mark.parametrize("seed", range(60))
def test_triggers_follow_a_model(seed):
    chance = random.Random(seed)
    verb = chance.choice(["start", "start", "stop", "freeze"])
    before, after = (chance.choice([None, 0, 1, chance.randrange(40)]) for _ in range(2))
    rule = verb, chance.randint(1, 3), before, after, verb == "start" and chance.random() < 0.8
    text = (f"{verb} on other nth {rule[1]}" + f" before {before}" * (before is not None) +
            f" after {after}" * (after is not None) + " repeat" * rule[4])
    events = [("other" if chance.random() < 0.03 else "number", value) for value in range(1500)]
    lines = []
    for name, value in events:
        lines += [f"cpu {chance.randrange(2)}", f"{name} {value}"]
        lines += ["drain"] * (name == "other" or chance.random() < 0.02)
    play = Play(f"maps {text}", lines, boot="stream 256 32")
    assert play.story == model(rule, events), text


# ---- What triggers fire on ----

def firings(condition, *lines):
    """The words of the events that fire a trigger."""
    play = Play(THREADS, f"maps start on {condition} after 0 repeat", *lines)
    assert play.answers[0] == "reset  # stopped", play.answers
    told = play.story
    return [word for mark, word in zip(told, told[1:]) if mark == "!"]


@pytest.mark.parametrize("condition, expected", [
    ("scale", [1, -3]),
    ("entry scale", [1, -3]),
    ("exit scale", [2, -4]),
    ("entry scale if value < 0", [-3]),
    ("exit scale if result>=2", [2]),
    ("exit scale, job", [2, -4, "func_exit"]),
    ("entry * if value != 1", [-3, 5]),
    ("scale, s*", [1, -3]),
    ("* if value > 0 and value <= 5", [1, 5]),
    ("number if value & 0x2", [6]),
])
def test_entry_exit_arguments_and_results(condition, expected):
    assert firings(condition,
                   "enter 1|leave 2|enter -3|leave -4|begin 5|done|number 6|number 8") == expected


MIXED = ["mixed 1 -128 -1 0 -0.0 alpha", "mixed 2 0 5 0xffffffffffffffff 0.1 beta",
         "mixed 3 127 7 0x8000000000000000 nan", "mixed 4 -1 5 5 -inf a b"]


@pytest.mark.parametrize("test, expected", [
    ("small < 0", [1, 4]), ("small == -128", [1]), ("small & 0x80", [1, 4]),
    ("mode == MODE_SAFE", [1]), ("mode > MODE_NOMINAL", [3]), ("mode = 5", [2, 4]),
    ("large > 9223372036854775807", [2, 3]), ("large == 18446744073709551615", [2]),
    ("single == 0.1", [2]), ("real == 1e-1", [2]), ("real == 0", [1]), ("real != 0.1", [1, 3, 4]),
    ("single < -1e38", [4]), ("real >= 0", [1, 2]),
    ("second == beta", [2]), ("second == 'a*'", [1, 4]), ("second != \"a b\"", [1, 2, 3]),
    ("second == ''", [3]), ("first == first and small == true", []),
])
def test_comparisons_of_each_type(test, expected):
    assert firings(f"mixed if {test}", MIXED) == expected


def test_comparisons_on_a_big_endian_target():
    target = [tool("qemu-ppc"), build(flags=("-static", "-latomic"),
                                      compiler="powerpc-linux-gnu-gcc")]
    play = Play("maps start on mixed if large > 5 and single > 0.05 and mode == MODE_NOMINAL "
                "before 1 after 0", MIXED, target=target)
    assert play.story == [1, "!", 2]


@pytest.mark.parametrize("seed", range(4))
def test_reals_are_read_as_the_c_library_reads_them(seed):
    chance = random.Random(seed)
    operators = {"==": operator.eq, "<": operator.lt, ">=": operator.ge}
    lines, expected = [], []
    for round in range(100):
        field, reach = chance.choice([("real", 280), ("single", 18)])
        text = f"{chance.choice('+-')}{chance.randrange(1, 10 ** chance.randint(1, 17))}" \
               f".{chance.randrange(100)}e{chance.randint(-reach, reach)}"
        symbol = chance.choice(list(operators))
        lines.append(f"maps remove all; start on mixed if {field} {symbol} {text} after 0 repeat")
        value = float(text)
        near = [math.nextafter(value, -math.inf), value, math.nextafter(value, math.inf)]
        if field == "single":
            bits, = struct.unpack("i", struct.pack("f", value))
            near = sorted(struct.unpack("3f", struct.pack("3i", bits - 1, bits, bits + 1)))
        for index, candidate in enumerate(near):
            lines += [f"mixed {round * 3 + index} 0 0 0 {candidate.hex()}", "drain"]
            expected += [round * 3 + index] * operators[symbol](candidate, near[1])
    assert [word for word in Play(lines).story if word != "!"] == expected


def test_a_call_fires_only_if_it_is_over_the_limit():
    calls = [f"enter 0|wait {length - 2}|leave {length}" for length in (1999, 2000, 2001, 5)]
    assert firings("scale over 2ms", *calls) == [2001]
    assert firings("scale over 2ms", "frequency 500000|enter 0|wait 999|leave 1") == [1]
    assert firings("scale over 2ms", "wait 9000|leave 1") == []


def test_calls_are_timed_through_recursion_preemption_and_migration():
    assert firings("scale over 1ms", "enter 0|wait 600|enter 0|wait 600|leave 1|leave 2") == [2]
    assert firings("scale over 1ms", "switch 1|enter 0|wait 600|switch 2|enter 0|wait 600",
                   "cpu 1|switch 1|leave 1|cpu 0|leave 2") == [1]


def test_a_slow_call_can_be_narrowed_by_argument_and_result():
    calls = [f"enter {value}|wait 5000|leave {result}" for value, result in
             [(1, 10), (2, 20), (2, -30), (1, -40)]]
    assert firings("scale over 1ms if value == 2 and result < 0", *calls) == [-30]
    assert firings("* over 1ms if result > 0", "enter 0|wait 5000|begin 1|done|leave 7") == [7]


def test_calls_that_never_return_do_not_wear_the_trigger_out():
    play = Play("maps stop on scale over 1ms", ["enter 0"] * 40, "enter 0|wait 2000|leave 1|maps")
    assert play.story[-2:] == ["!", 1]
    assert play.answers[-1].endswith("fired 1, calls not timed 25")


@pytest.mark.parametrize("condition, expected", [
    ("switch from control to logger", ["1>2"]),
    ("switch to logger", ["1>2", "3>2"]),
    ("switch from 2", ["2>3", "2>0"]),
    ("switch from 'radio link' to 2", ["3>2"]),
    ("switch to idle", ["2>0"]),
    ("switch nth 4", ["3>2"]),
    ("number in logger", [2]),
    ("thread_wake if thread is control in 3", ["sched_waking"]),
])
def test_switches_and_threads(condition, expected):
    assert firings(condition, "switch 1|number 1|wake 1|switch 2|number 2|switch 3|wake 2|wake 1",
                   "switch 2|switch 0") == expected


def test_a_call_from_the_application():
    lines = "number 1|call late|number 2|call overrun|number 3"
    assert Play("maps stop on call", lines).story == [1, "!", "trigger_call"]
    play = Play("maps freeze on call over*", lines)
    assert play.story == [1, "trigger_call", 2, "!", "trigger_call"]
    assert play.trace.fields("trigger_fired") == [{"number": 1, "rule": "freeze on call over*"}]


# ---- Costs, and living with the application ----

def test_an_event_leaves_the_fast_path_only_while_it_is_needed():
    play = Play("maps stop on other|number 0|gate|maps start on number|gate|number 1|number 2|gate",
                "maps rearm 2|gate|maps remove 2; disable number|gate",
                "maps reset; only thread 1|switch 1|gate|switch 2|gate|maps reset|number 3|gate")
    assert [line[5:] for line in play.answers if line.startswith("gate")] == [
        "fast", "watched", "fast", "watched", "shut", "fast", "watched", "fast"]


def test_the_application_does_not_disarm_a_trigger_by_enabling_its_event():
    assert Play("maps stop on other|switch-on *|other 1|number 2").story == ["!", 1]


def test_initial_maps():
    def boot(text):
        return Play("number 1|other 2|number 3", target=[build(), text])
    assert boot("start on other" + " " * 200 + "after 5").story == ["!", 2, 3]
    wrong = boot("disable number; stop on nothing")
    assert wrong.story == ["maps_error", 1, 2, 3]
    assert "'nothing'" in wrong.trace.fields("maps_error")[0]["reason"]


# ---- Text ----

@pytest.mark.parametrize("text, message", [
    ("record all", "'record': expected enable, disable"),
    ("enable", "expected a name"),
    ("enable nothing", "'nothing': no event or traced function"),
    ("enable function number", "no traced function has"),
    ("enable 'number", "the quote is not closed"),
    ("priority 20..10", "the lower number first"),
    ("priority 1..40000", "expected 'all' or a range"),
    ("only thread " + "x" * 32, "at most 31 bytes"),
    ("only thread 1 2 3 4 5 6 7 8 9", "'9': past CONTRAIL_MAX_THREAD_RULES"),
    ("stop at number", "'at': expected 'on'"),
    ("stop on exit number", "no traced function or span"),
    ("stop on scale over 2", "'2': expected a time"),
    ("stop on scale over 0.5ns", "expected a time"),
    ("stop on scale over 1ms if nothing == 1", "'nothing': there is no such field"),
    ("stop on number if value", "expected ==, !="),
    ("stop on number if value == -1", "'-1': expected a number that the field can hold"),
    ("stop on number if value == 1.5", "that the field can hold"),
    ("stop on mixed if small == 128", "that the field can hold"),
    ("stop on mixed if single > 1e39", "that the field can hold"),
    ("stop on mixed if mode == MODE_ODD", "one of the field's labels"),
    ("stop on mixed if second < b", "cannot be compared that way"),
    ("stop on mixed if blob == 1", "cannot be compared that way"),
    ("stop on number if value@Q0 == 1", "there is no such field"),
    ("stop on number nth 0", "a number from 1"),
    ("stop on number after all", "'all': expected a number of events"),
    ("stop on number after 1 after 2", "given twice"),
    ("freeze on number repeat", "cannot repeat"),
    ("stop on number" + ", number" * 20, "at most 127 bytes"),
    ("stop on *", "past CONTRAIL_MAX_TRIGGER_EVENTS"),
    ("stop on number;" * 5, "past CONTRAIL_MAX_TRIGGERS"),
    ("rearm 1", "there is no such trigger"),
    ("reset now", "expected the end of the statement"),
])
def test_a_wrong_statement_is_explained_and_nothing_is_applied(text, message):
    play = Play(f"maps disable other; {text}|maps")
    assert message in play.answers[0]
    assert play.answers[1:] == ["reset  # recording"]


def test_the_maps_read_back_as_statements_that_set_them_again():
    maps = Play("maps priority -3..20; only thread 'radio link@3' '7' 9; disable thread c*; "
                "only number scale; freeze on scale over 2 ms before 10 # why").answers
    assert maps == [
        "reset  # recording, and holding history for a trigger", "priority -3..20",
        "disable thread *", 'enable thread "radio link@3"', 'enable thread "7"', "enable thread 9",
        "disable thread c*", "freeze on scale over 2 ms before 10  # trigger 1: armed, hits 0, "
        "fired 0", *(line for line in maps if line.startswith("disable event"))]
    assert "disable event job" in maps and "disable event number" not in maps
    assert Play(f"maps {line}" for line in maps).answers[-len(maps):] == maps
    assert Play("maps disable *; enable scale").answers[1:] == ["disable *",
                                                                "enable function scale"]
    assert "enable function scale  # addr value" in Play("maps list").answers


@pytest.mark.parametrize("seed", range(3))
def test_random_statements_do_no_harm(seed):
    chance = random.Random(seed)
    words = ("on on if if in nth before after repeat over and is from to entry exit switch call "
             "thread function all number scale mixed job * value result second mode real x@I0 "
             "x@q9 == < & != , 0 1 3 -1 2ms 1e400 0x 1..2 'a ' \" ; @ [0] .").split(" ")
    starts = ["enable", "disable", "only", "priority", "rearm", "remove", "reset", "start",
              "stop on", "start on mixed if", "freeze on scale", "stop on number",
              "start on switch"]
    lines = []
    for value in range(4000):
        lines += [f"maps {chance.choice(starts)} " +
                  " ".join(chance.choices(words, k=chance.randrange(5))),
                  chance.choice([f"number {value}", "enter 1", "leave 2", "switch 1", "drain",
                                 "cpu 0", "cpu 1", *MIXED])]
    play = Play(lines, "drain|maps reset|drain|other 123456")
    assert any("# trigger" in line for line in play.answers)
    assert story(play.trace)[-1] == 123456


def test_maps_change_under_running_cpus():
    program = build("race", ("-fsanitize=thread", "-DCONTRAIL_RING_COUNT=5"))
    trace = Trace(run("setarch", "-R", program).stdout.encode(errors="surrogateescape"))
    trace.numbered()
    assert "freeze on number" in trace.fields("trigger_fired")[-1]["rule"]


# ---- A Linux process ----

@pytest.mark.parametrize("output", ["trace.bin", "trace/"])
def test_a_process_takes_its_maps_from_the_environment(tmp_path, output):
    flags = run(tool("pkg-config"), "--cflags", "--libs", "contrail-recorder",
                env={"PKG_CONFIG_PATH": str(BUILD)}).stdout.split()
    run(tool("gcc"), ROOT / "examples/posix/sensors.c", *flags, *CHECKS, "-o", tmp_path / "sensors")

    def record(maps, name):
        path = f"{tmp_path}/{name}{output}"
        result = run(tmp_path / "sensors", env={"CONTRAIL_OUTPUT": path, "CONTRAIL_MAPS": maps})
        return [event["name"] for event in Trace(path).events], result.stderr

    assert record("start on sample if channel == 2 before 1 after 2", "a") == (
        ["backlog", "trigger_fired", "sample", "backlog", "sample"], "")
    assert record("only thread sens*; only telemetry", "b") == (["telemetry"], "")
    assert record("disable thread sensors", "c") == ([], "")
    names, message = record("disable sample; enable smaple", "d")
    assert names.count("sample") == 3 and "CONTRAIL_MAPS is left out: 'smaple'" in message
