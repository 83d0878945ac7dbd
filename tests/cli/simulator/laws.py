"""The laws of verdicts. Each takes a trial, and notes in it how it was broken."""

import os
import socket
import threading
from dataclasses import replace

from simulator import recorder
from simulator.rules import judge_again, text_of
from simulator.trial import Reading
from simulator.truth import US, Span, true_rows, true_rows_between

DECIDED = ("passed", "violated")


def less_and_less(trial, span):
    """Recordings of the trial's history, from the whole one to those that lack the most."""
    options = trial.options_for(span)
    whole = replace(trial.whole(), options=options)
    parts = [replace(trial.in_part(), options=options) for _ in range(4)]
    converted = trial.convert(trial.choose.choice([whole, whole, *parts]))
    more = [converted and trial.without_file(converted),
            options and trial.sliced(trial.choose.choice([whole, *parts]), span)]
    if whole.inputs[0].is_dir():
        more.append(trial.without_file(whole))
    return [whole, *parts, *filter(None, more)]


def the_truth_lies_within_the_bounds(trial):
    span = trial.some_span()
    rows = trial.true_rows(span)
    rules = trial.rules_for(rows)
    for reading in less_and_less(trial, span):
        trial.measure(reading, rows)
        trial.judge(reading, rules)


def the_truth_of_a_late_start_lies_within_the_bounds(trial):
    span = Span(trial.choose.randrange(1, trial.history.end // 2), trial.history.end,
                is_from_start=True)
    setup = trial.some_setup()
    setup.start = span.begin
    reading, rows = trial.record(setup, "late start"), trial.true_rows(span)
    trial.measure(reading, rows)
    trial.judge(reading, trial.rules_for(rows))


def the_truth_of_cut_records_lies_within_the_bounds(trial):
    """They have no end mark, so the span ends where the data does."""
    reading, whole_until, latest_end = trial.cut_unseen()
    first_end = min(max(step.time for step in trial.history.steps if step.cpu == cpu and
                        step.verb == "switch" and step.time <= whole_until)
                    for cpu in range(trial.history.cpus))
    rows = true_rows_between(trial.history, max(first_end, 1), latest_end)
    trial.judge(reading, trial.rules_for(rows))


def the_truth_of_two_boots_lies_within_the_bounds(trial):
    """They have the same threads, the same times and perhaps the same boot id."""
    histories = [trial.history, trial.simulate(trial.choose.randrange(10**6) * 9 + trial.seed % 9)]
    boots = [(history, Span(0, history.end, is_from_start=True)) for history in histories]
    setup = trial.some_setup()
    paths = []
    for history in histories:
        paths += trial.record(setup, "", history).inputs
        if isinstance(setup, recorder.Setup):
            setup.boot_id += trial.choose.randrange(2)
    rows = true_rows(boots[:1]) + true_rows(boots[1:])
    traces = [trial.convert(Reading("", [path])).inputs[0] for path in paths]
    trial.judge(Reading(f"two inputs {setup}", traces), trial.rules_for(rows))
    if paths[0].is_file():
        both = trial.new_path("boots")
        both.write_bytes(paths[0].read_bytes() + paths[1].read_bytes())
        reading, rules = Reading(f"two boots {setup}", [both]), trial.rules_for(true_rows(boots))
        trial.judge(reading, rules)
        trial.judge(trial.convert(reading), rules)


def less_information_reverses_no_verdict(trial):
    span = trial.some_span()
    rules = trial.rules_for(trial.true_rows(span))
    whole, *parts = less_and_less(trial, span)
    answers = trial.judge(whole, rules)
    for reading in parts:
        for rule, more, less in zip(rules, answers, trial.judge(reading, rules)):
            if {more["verdict"], less["verdict"]} == set(DECIDED):
                trial.fail("reversed", reading, f"{text_of(rule, trial.spellings)} ({more} on "
                                                f"{whole.inputs[0].name}, {less})")


def check_live(trial, reading, rules):
    """Reads the capture from a server of our own, as from a target."""
    def serve():
        with server.accept()[0] as connection:
            connection.sendall(reading.inputs[0].read_bytes())
            connection.shutdown(socket.SHUT_WR)
            while connection.recv(4096):
                pass
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        target = threading.Thread(target=serve)
        target.start()
        answers = trial.check(Reading("live", [f"tcp://127.0.0.1:{server.getsockname()[1]}"],
                                      reading.options), rules,
                              env={**os.environ, "XDG_STATE_HOME": str(trial.folder)})
        target.join()
    return answers


def every_form_gets_the_same_verdicts(trial):
    span = trial.some_span()
    rules = trial.rules_for(trial.true_rows(span))
    capture = trial.choose.choice([trial.whole, trial.in_part, trial.in_part])()
    capture.options = trial.options_for(span)
    answers = trial.judge(capture, rules)
    forms = [(reading, trial.judge(reading, rules)) for version in ("1.8", "1.9", "2")
             if (reading := trial.convert(capture, f"--ctf={version}"))]
    # A live reading stops at --end, and so knows less than the file.
    if capture.inputs[0].is_file() and span.end == trial.history.end:
        forms.append((Reading(f"live {capture.how}", capture.inputs, capture.options),
                      check_live(trial, capture, rules)))
    for reading, its_answers in forms:
        # Nor can it wait for a target to tell of a loss, so it may then decide less.
        may_decide_less = reading.how.startswith("live") and "overflow" in capture.how
        for rule, first, other in zip(rules, answers, its_answers):
            if may_decide_less and other["verdict"] == "inconclusive" != first["verdict"]:
                trial.tally["decided less when live"] += 1
                continue
            if first["verdict"] != other["verdict"]:
                trial.fail("forms differ", reading,
                           f"{text_of(rule, trial.spellings)} ({first}, {other})")


def stricter_deadlines(trial, rows):
    """By name, for threads that have only had one."""
    lives = [row for row in trial.history.rows if row.subject == "thread" and len(row.names) == 1]
    shown = {name for row in rows for name in row.names}
    return {row.names[0][1]: trial.choose.randint(100, row.deadline or 5000) for row in lives
            if row.names[0][1] in shown and trial.choose.random() < 0.7}


def a_stricter_rule_makes_no_other_pass(trial):
    span = trial.some_span()._replace(cpu=None)
    rows = trial.true_rows(span)
    rules = [rule for rule in trial.rules_for(rows)
             if rule.figure != "missed_deadlines" or "<" in rule.comparison]
    deadlines = stricter_deadlines(trial, rows)
    lines = [f"thread {name} deadline <= {limit * US}ns" for name, limit in deadlines.items()]
    stricter = judge_again(rules, trial.true_rows(span, deadlines=deadlines))
    for reading in (trial.whole(), trial.in_part()):
        reading.options = trial.options_for(span)
        for rule, before, after in zip(rules, trial.judge(reading, rules),
                                       trial.judge(reading, stricter, lines)):
            if after["verdict"] == "passed" != before["verdict"]:
                trial.fail("passed by another", reading,
                           f"{text_of(rule, trial.spellings)} ({before}, {after})")


def a_whole_recording_decides(trial):
    rows = trial.true_rows(Span(0, trial.history.end, is_from_start=True))
    rules = [rule for rule in trial.rules_for(rows, globs=("*", "P*", "S*", "R*"))
             if trial.can_show(rule.figure)]
    setup = trial.some_setup()
    setup.has_tick_on_all_cpus = True  # Or else a CPU's records end before the others'.
    reading = trial.record(setup, "whole")
    for rule, answer in zip(rules, trial.judge(reading, rules)):
        if answer["verdict"] not in DECIDED:
            trial.undecided.append(f"{text_of(rule, trial.spellings)} ({answer.get('reason')})"
                                   f"\n    {reading}")
