"""What the recorder left out on purpose is in the trace, however its bytes get to the host."""

import random

import pytest

from harness import contrail, run
from maps_harness import Play, build, numbers
from recorder_harness import Trace, big_endian_puppet, make_frame, play, puppet, split_frames

CHANGE = 10
STEP_US = 10
THREADS = "create 1 10 control|create 2 20 logger"
SCOPES = "all cpu event function threads thread".split()
CAUSES = ("unknown damage missing stopped paused frozen not_kept disabled thread_rule "
          "priority_window").split()


def coverage(trace):
    """Each event's time in microseconds, whether it opens a gap, and the gap."""
    def read(time_ns, fields):
        return (time_ns // 1000, not fields["recorded"],
                (SCOPES[fields["scope"]], CAUSES[fields["cause"]], fields["name"] or fields["tid"]))
    return [read(event["time_ns"], event["fields"]) for event in trace.coverage]


def gaps(trace):
    """Each with its beginning and its end, which may be infinite."""
    found, opened = [], {}
    for time, opens, gap in coverage(trace):
        if opens:
            opened.setdefault(gap, time)
        elif gap in opened:
            found.append((gap, opened.pop(gap), time))
    return found + [(gap, time, float("inf")) for gap, time in opened.items()]


class History:
    """Numbered events on two CPUs, among pauses and disables."""

    def __init__(self, seed, change_count, drains):
        rng = random.Random(seed)
        self.commands, self.left_out, self.time = [], {}, 0
        self.is_off, self.count = {"pause": False, "number": False, "odd": False}, 0
        for _ in range(change_count):
            self.record(rng.randrange(1, 6), rng.randrange(2))
            self.toggle(rng.choice(list(self.is_off)))
            self.commands += ["drain"] * (rng.random() < drains)
        self.record(5, 0)
        self.commands.append("advance 1")

    def record(self, count, cpu):
        self.commands += [f"cpu {cpu}", f"numbers {count} {STEP_US}"]
        for self.count in range(self.count + 1, self.count + count + 1):
            self.time += STEP_US
            name = "odd" if self.count % 3 == 0 else "number"
            if self.is_off["pause"] or self.is_off[name]:
                self.left_out[self.time] = name

    def toggle(self, what):
        self.is_off[what] ^= True
        self.time += 1
        self.commands += ["advance 1", f"enable {what} {int(not self.is_off[what])}"
                          if what != "pause" else "pause" if self.is_off[what] else "resume"]

    def check(self, trace, is_exact):
        found = gaps(trace)

        def is_covered(time, name):
            return any(begin <= time <= end and (gap[0] == "all" or gap[2] == name)
                       for gap, begin, end in found)

        times = {event["time_ns"] // 1000: event["name"] for event in trace.numbered()}
        first = min(times, default=0) if trace.lost else 0
        last = min(event["time_ns"] for event in trace.ends) // 1000
        for time, name in self.left_out.items():
            assert not first <= time <= last or is_covered(time, name), (time, found)
        # Whatever the host had missed, it ends up knowing.
        for time, name in times.items():
            assert not is_covered(time, name) or not (is_exact or time > self.time - 5 * STEP_US)


def start(packet_count=16, is_flight=0):
    return [f"start 1024 {packet_count} {is_flight} 1000000"]


@pytest.mark.parametrize("seed", range(4))
def test_a_stream_has_every_change(seed):
    history = History(seed, 60, drains=1)
    script = [*start(), "stream reliable", *history.commands, "finish"]
    history.check(Trace(play(script, None if seed else big_endian_puppet())[0]), is_exact=True)


@pytest.mark.parametrize("change_count", [12, 100])
@pytest.mark.parametrize("way", ["dump", "image", "directory"])
def test_changes_that_the_journal_forgot_are_unknown(way, change_count, tmp_path):
    history = History(change_count, change_count, drains=0)
    ending = [f"directory {tmp_path}/trace", "close"] if way == "directory" else [way]
    data = play([*start(), *history.commands, *ending])[0]
    trace = Trace(data or tmp_path / "trace", *(["-e", puppet()[0]] if way == "image" else []))
    history.check(trace, is_exact=change_count == 12)
    assert any(gap[1] == "unknown" for gap, _, _ in gaps(trace)) == (change_count == 100)


def test_the_state_outlives_a_wrapped_ring():
    trace = Trace(play([*start(2, 1), "enable odd 0", "numbers 1000 10", "dump"])[0])
    assert trace.lost > 0
    first = trace.events[0]["time_ns"] // 1000
    assert coverage(trace) == [(first, True, ("event", "disabled", "odd"))]


def test_a_host_that_attaches_late_learns_the_state():
    data = play([*start(), "stream", "deaf 1", "enable odd 0", "numbers 10 10", "drain", "deaf 0",
                 *["numbers 10 50000", "drain"] * 10, "finish"])[0]
    [(gap, begin, end)] = [found for found in gaps(Trace(data)) if found[0][1] != "unknown"]
    assert (gap, end) == (("event", "disabled", "odd"), float("inf")) and begin <= 50100


@pytest.mark.parametrize("seed", range(4))
def test_a_change_that_is_lost_on_the_link_is_unknown(seed):
    history = History(seed, 30, drains=1)
    frames = list(split_frames(play([*start(), "stream reliable", *history.commands, "finish"])[0]))
    lost = random.Random(seed).choice([i for i, (kind, _) in enumerate(frames) if kind == CHANGE])
    trace = Trace(b"".join(make_frame(*frame, i) for i, frame in enumerate(frames) if i != lost),
                  status=3)
    found = [(begin, end) for gap, begin, end in gaps(trace) if gap[:2] == ("all", "unknown")]
    [(begin, end)] = found
    assert begin <= int.from_bytes(frames[lost][1][8:16], "little") < end


def test_a_whole_recording_has_no_gap_and_a_pause_at_its_end_has_one():
    script = [*start(), "stream reliable", "numbers 5 10", "advance 5"]
    assert Trace(play([*script, "finish"])[0]).coverage == []
    trace = Trace(play([*script, "pause", "advance 100", "finish"])[0])
    assert coverage(trace) == [(55, True, ("all", "paused", 0))]
    assert trace.ends[0]["time_ns"] == 155000


def test_converting_keeps_the_gaps(tmp_path):
    (tmp_path / "capture").write_bytes(
        play([*start(), "stream reliable", *History(0, 20, drains=1).commands, "finish"])[0])
    contrail("convert", tmp_path / "capture", "-o", tmp_path / "trace")
    assert coverage(Trace(tmp_path / "trace")) == coverage(Trace(tmp_path / "capture")) != []


# ---- Maps ----

def told(*lines):
    """The numbered events, with + where a gap begins and - where it ends."""
    trace = Play(*lines, "wait 100", "finish").trace
    words = [(time, "-+"[opens] + " ".join(str(part) for part in gap if part))
             for time, opens, gap in coverage(trace)]
    words += [(event["time_ns"] // 1000 - 0.5, event["fields"]["value"])
              for event in trace.named("number")]
    return [word for _, word in sorted(words, key=lambda pair: pair[0])]


@pytest.mark.parametrize("lines, expected", [
    ("number 1|maps stop|number 2|maps start|number 3", [1, "+all stopped", "-all stopped", 3]),
    ("maps freeze on number after 1|number 1|number 2|number 3", [1, 2, "+all frozen"]),
    ("maps disable job|number 1|maps reset",
     ["+function disabled job", 1, "-function disabled job"]),
    ("maps disable thread_wake|number 1", ["+event disabled sched_waking", 1]),
    ("maps enable thread logger; priority all; reset|number 1", [1]),
])
def test_maps_leave_gaps(lines, expected):
    assert told(lines) == expected


def test_history_that_no_trigger_kept():
    assert told("number 1|maps start on number if value == 9 before 2", numbers(2, 10)) == [
        1, "+all not_kept", 7, "-all not_kept", 8, 9, 10]


def test_chosen_threads_follow_rules_and_names():
    assert told(THREADS, "maps only thread control|switch 1|number 1|rename 2 20 control",
                "maps disable thread 1|maps reset") == [
        "-thread thread_rule 1", "+threads thread_rule", 1, "-thread thread_rule 2",
        "+thread thread_rule 1", "-threads thread_rule"]
    assert told(THREADS, "maps priority 15..25") == [
        "-thread thread_rule 2", "+threads priority_window"]


def test_a_name_matches_without_its_padding():
    for name in ("NAV", "'NAV '"):
        script = f"stream 1024 64\ncreate 1 10 NAV \nmaps only thread {name}\nswitch 1\nnumber 7\n"
        data = run(build(), stdin=f"{script}finish\ndrain\n".encode()).stdout
        assert Trace(data.encode(errors="surrogateescape")).fields("number") == [{"value": 7}]


@pytest.mark.parametrize("hz, line", [(32768, ["time_resolution_ns: 30518"]), (10**6, [])])
def test_a_coarse_counter_says_so(hz, line):
    data = play(f"start 256 8 0 {hz}; numbers 1 1; dump")[0]
    lines = contrail("info", "-", stdin=data).stdout.splitlines()
    assert [text.strip() for text in lines if "time_resolution" in text] == line


def test_an_unoptimised_build_needs_none_of_a_kernels_own_events():
    assert Play("number 1", target=[build(flags=("-O0",))]).story == [1]


def test_a_thread_that_ends_before_its_last_switch_is_not_left_ready():
    trace = Trace(play([*start(), "create 1 job", "switch 1 0", "end 1", "advance 5", "switch 0 0",
                        "create 1 heir", "switch 1 0", "switch 0 0", "dump"])[0])
    assert [fields["prev_state"] for fields in trace.fields("sched_switch")
            if fields["prev_tid"] == 1] == [64, 0]
