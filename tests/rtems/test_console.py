"""The trace and the application's text on one console."""

import re

import pytest

from rtems_port import check_scheduling, named, read_events

LINE_COUNT, SAMPLE_COUNT = 200, 4000
TRACE_LINE = re.compile(r"//ct:[A-Za-z0-9+/=]+")
FILLER = "-".join(["abcdefghijklmnopqrstuvwxyz"] * 3)

# Each speed meets other races.
pytestmark = pytest.mark.parametrize("ns_per_instruction", [4, 8, 16])


def check_shared(log):
    lines = [f"test: line number={number} text={FILLER}" for number in range(LINE_COUNT)]
    half = LINE_COUNT // 2
    console = log.read_text("latin-1").splitlines()
    text = [line for line in console if not TRACE_LINE.fullmatch(line)]
    assert text[:LINE_COUNT + 5] == [*lines[:half], "prompt> ", "", *lines[half:], "prompt> ", "",
                                     "test: done"]
    events = read_events(log)
    check_scheduling(events)
    assert [event.fields["number"] for event in named(events, "sample")] == [*range(SAMPLE_COUNT)]


def check_noisy(log):
    console = log.read_bytes()
    assert re.fullmatch(rb"[ -~\r\n]*", console)
    assert b"test: done" in console


@pytest.mark.parametrize("options", [[], ["-DCONFIGURE_APPLICATION_NEEDS_SIMPLE_CONSOLE_DRIVER"]],
                         ids=["termios", "simple"])
def test_neither_cuts_the_lines_of_the_other(board, options, ns_per_instruction):
    check_shared(board.run(board.build("chatter", *options), ns_per_instruction=ns_per_instruction))


def test_printk_from_everywhere_does_not_stop_the_console(board, ns_per_instruction):
    check_noisy(board.run(board.build("chatter", "-DNOISY"), ns_per_instruction=ns_per_instruction))
