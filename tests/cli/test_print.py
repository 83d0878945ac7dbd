"""The options and the formats of `contrail print`."""

import csv
import json
import os
import pty
import subprocess

import pytest

from harness import CONTRAIL, contrail
from traces import (EPOCH_S, METADATA, events_of, note, packet, reading, tick, tick_packets,
                    ticks_in, write_trace)

NASTY = b'a"b,\\\n\x1b[2J\xc2\x9b\xff\xc3\xa9'


@pytest.fixture
def ticks(tmp_path):
    return write_trace(tmp_path, stream=tick_packets(10))


@pytest.fixture
def mixed(tmp_path):
    return write_trace(
        tmp_path,
        a=[packet([tick(1, 5), note(3, b"hello"), reading(5, 1, -2**63, 2**64 - 1, 0.1)], 0)],
        b=[packet([tick(2, 7), note(4, NASTY), reading(6, 0, 3, 3, float("nan"))], 3)])


@pytest.mark.parametrize("base, shown", [
    ("wall", "22:13:20.002000000"), ("boot", "0.002000000"), ("start", "0.001000000")])
def test_time_base(ticks, base, shown):
    lines = contrail("print", ticks, "--clock-gmt", f"--time={base}").stdout.splitlines()
    assert lines[1] == f"[{shown}] (+0.001000000) tick: {{ cpu_id = 0 }}, {{ n = 1 }}"


@pytest.mark.parametrize("arguments", [
    ["--begin", f"{EPOCH_S}.025", "--end", f"{EPOCH_S}.047"],
    ["--begin", "+24ms", "--end", "+46000 µs"],
    ["--time=start", "--begin", "0.024", "--end", "46ms"],
    ["--time=boot", "--begin", "25000000ns", "--end", ".047s"],
    ["--begin", "23:13:20.025", "--end", "[23:13:20.047000000]"],
    ["--clock-gmt", "--begin", "2023-11-14 22:13:20.025", "--end", "22:13:20.047"],
    ["--begin", "2023-11-14T22:13:20.025Z", "--end", "2023-11-14 23:13:20.047"],
])
def test_begin_and_end_include_their_times(ticks, arguments):
    events = events_of(ticks, *arguments, env=os.environ | {"TZ": "CET-1"})
    assert ticks_in(events) == list(range(24, 47))


def test_begin_passes_over_damage_in_earlier_packets(tmp_path):
    packets = tick_packets(10)
    packets[3] = packets[3][:52] + b"\xee" * 460
    write_trace(tmp_path, stream=packets)
    contrail("print", tmp_path, status=3)
    assert ticks_in(events_of(tmp_path, "--begin", "+75ms")) == list(range(75, 100))


@pytest.mark.parametrize("arguments, times", [
    (["--event", "t*"], [1, 2]),
    (["--event", "note", "--event", "re[a-c]ding"], [3, 4, 5, 6]),
    (["--cpu", "3"], [2, 4, 6]),
    (["--cpu", "0-1,9", "--event", "note"], [3]),
    (["--where", "n == 7"], [2]),
    (["--where", "n != 7"], [1]),
    (["--where", "!(n == 7) && cpu == 3"], [4, 6]),
    (["--where", "n > 5 || text == 'hello' && cpu_id < 1"], [2, 3]),
    (["--where", "n >= 5", "--where", "n & 0x2"], [2]),
    (["--where", 'text ~ "h*o"'], [3]),
    (["--where", 'state == "busy"'], [5]),
    (["--where", "range.high == 18446744073709551615"], [5]),
    (["--where", "range.high == 18446744073709551614"], []),
    (["--where", "range.low < -1 and real = 0.1"], [5]),
    (["--where", "range.low == range.high"], [6]),
])
def test_filters(mixed, arguments, times):
    assert [event["time_ns"] for event in events_of(mixed, "--time=boot", *arguments)] == times


@pytest.mark.parametrize("arguments, warning", [
    (["--event", "tock"], "no event matches 'tock'"),
    (["--where", "text == hello"], "no event has a field 'hello'"),
    (["--cpu", "9"], "--cpu leaves out every event"),
    (["--end", "5"], "--end is before the first event"),
])
def test_filter_that_cannot_match_is_pointed_out(mixed, arguments, warning):
    result = contrail("print", mixed, *arguments)
    assert not result.stdout and warning in result.stderr


@pytest.mark.parametrize("arguments, message", [
    (["--where", "n =="], "expected a field, a number or a quoted string at the end"),
    (["--where", "(n == 1"], "expected ')'"),
    (["--where", "n == 1 2"], "expected an operator at '2'"),
    (["--where", "text == 'a"], "closing quote"),
    (["--where", "(" * 5000], "more than 1000 terms"),
    (["--begin", "soon"], "'soon' is not a time"),
    (["--begin", "2023-02-30 10:00"], "is not a time"),
    (["--begin", "2", "--end", "1"], "is after"),
    (["--cpu", "3-1"], "not a list of CPUs"),
    (["--format=xml"], "text, short, csv or jsonl"),
    (["--time=lunch"], "boot, start or wall"),
])
def test_wrong_usage(mixed, arguments, message):
    assert message in contrail("print", mixed, *arguments, status=2).stderr


def test_json_is_exact(mixed):
    events = events_of(mixed)
    assert events[0] == {"time_ns": EPOCH_S * 10**9 + 1, "name": "tick", "cpu": 0,
                         "fields": {"n": 5}, "context": {}}
    assert events[3]["fields"] == {"text": NASTY.decode(errors="replace")}
    assert events[4]["fields"] == {"state": 1, "range": {"low": -2**63, "high": 2**64 - 1},
                                   "real": 0.1}
    assert events[5]["fields"]["real"] == "NaN"


def test_csv_holds_the_same_as_json(mixed):
    rows = csv.DictReader(contrail("print", mixed, "--format=csv").stdout.splitlines())
    assert [{key: cell if key == "name" else json.loads(cell) for key, cell in row.items()}
            for row in rows] == events_of(mixed)


def test_name_is_no_formula_in_csv(tmp_path):
    write_trace(tmp_path, METADATA.replace('"tick"', r'"=A1,\"x\""'), stream=tick_packets(1))
    rows = list(csv.reader(contrail("print", tmp_path, "--format=csv").stdout.splitlines()))
    assert rows[1][1] == "'=A1,\"x\""


def on_terminal(trace, **environment):
    ours, theirs = pty.openpty()
    subprocess.run([CONTRAIL, "print", trace], stdout=theirs, check=True,
                   env=os.environ | environment)
    shown = os.read(ours, 10000)
    os.close(ours)
    os.close(theirs)
    return shown


def test_trace_cannot_drive_a_terminal(tmp_path):
    metadata = METADATA.replace('"note"', r'"no\033[1mte"') + r'env { hostname = "h\007"; };'
    write_trace(tmp_path, metadata, stream=[packet([note(1, NASTY)])])
    shown = on_terminal(tmp_path, NO_COLOR="1")
    assert shown.decode().removesuffix("\r\n").isprintable()
    assert r"h\x07 no\x1b[1mte" in shown.decode() and "é" in shown.decode()
    assert b"\x1b[36mtext" in on_terminal(tmp_path, NO_COLOR="")


def test_closed_pipe_ends_it_quietly(tmp_path):
    write_trace(tmp_path, stream=tick_packets(50, 1000))
    with subprocess.Popen([CONTRAIL, "print", tmp_path], stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_full_disk_is_a_failure(ticks):
    with open("/dev/full", "wb") as full:
        result = subprocess.run([CONTRAIL, "print", ticks], stdout=full, stderr=subprocess.PIPE)
    assert result.returncode == 1 and b"No space left" in result.stderr


def test_deltas_hold_across_threads(tmp_path):
    write_trace(tmp_path, stream=tick_packets(50, 1000))
    lines = contrail("print", tmp_path).stdout.splitlines()
    assert all(line.endswith(f"(+0.001000000) tick: {{ cpu_id = 0 }}, {{ n = {n} }}")
               for n, line in enumerate(lines[1:], 1)) and len(lines) == 50000


def test_a_count_of_loss_that_dips_is_not_counted_twice(tmp_path):
    write_trace(tmp_path, stream=[packet([tick(10 * n, n)], 0, n, discarded)
                                  for n, discarded in enumerate([0, 7, 0, 9])])
    assert "in all, 9 events discarded" in contrail("print", tmp_path).stderr
    assert " 9 events, 0 packets" in contrail("info", tmp_path).stdout


def test_losses_are_reported_with_their_place(tmp_path):
    write_trace(tmp_path, stream=[packet([tick(10, 0)]), packet([tick(20, 1)], 0, 1, 7),
                                  packet([tick(30, 2)], 0, 4, 7)])
    messages = contrail("print", tmp_path, "--time=boot").stderr
    assert "stream: 7 events discarded between [0.000000010] and [0.000000020]" in messages
    assert "2 packets lost between [0.000000020] and [0.000000030]" in messages
    assert "in all, 7 events discarded and 2 packets lost" in messages
