"""What an input lacks is in its trace, and stays there through every conversion."""

import gzip
import json
import random
import signal
import struct
import zlib

import pytest

from converting import capturing
from harness import ROOT, contrail, run, tool
from recorder_harness import Trace, make_frame, play, split_frames
from records import WRAP, Item, Run, Target, as_log, idle_thread, switch

START = "start 128 64 0 1000000"
MARK, END, PACKET = 7, 8, 5
FINISHED, INTERRUPTED, CUT = range(3)
ALL, CPU = range(2)
DAMAGE, MISSING = 1, 2
MS = 10**6
# CPU 0 records throughout, and CPU 1 only at the start. Both then hang for a second.
STORY = (f"{START}; stream plain; cpu 1; numbers 3 100; cpu 0;"
         + "numbers 3 100; advance 200000; drain;" * 5 + "advance 1000000; finish")


def frames_of(script):
    return list(split_frames(play(script)[0]))


def join(frames, without=()):
    return b"".join(make_frame(kind, content, number)
                    for number, (kind, content) in enumerate(frames) if number not in without)


def packets_of(frames, ring):
    return [number for number, (kind, content) in enumerate(frames)
            if kind == PACKET and struct.unpack_from("<I", content, 32) == (ring,)]


def ends(trace):
    return [(end["cpu"], end["time_ns"], end["fields"]["reason"]) for end in trace.ends]


def gaps(trace):
    return [(gap["cpu"], gap["fields"]["recorded"], gap["fields"]["scope"], gap["fields"]["cause"])
            for gap in trace.coverage]


def converted(tmp_path, source, *options, status=0, name="trace"):
    if isinstance(source, bytes):
        (tmp_path / "input").write_bytes(source)
        source = tmp_path / "input"
    contrail("convert", source, "-o", tmp_path / name, *options, status=status)
    return tmp_path / name


def test_a_finished_recording_ends_on_every_cpu_when_the_target_said():
    trace = Trace(join(frames_of(STORY)))
    end_ns = trace.ends[0]["time_ns"]
    assert ends(trace) == [(0, end_ns, FINISHED), (1, end_ns, FINISHED)] and not gaps(trace)
    assert end_ns - trace.numbered()[-1]["time_ns"] == 1200 * MS


def test_without_its_end_mark_a_recording_is_cut_at_its_last_mark():
    frames = frames_of(STORY)
    assert frames[-1][0] == END
    mark_ns = 1000 * max(struct.unpack_from("<Q", content)[0]
                         for kind, content in frames if kind == MARK)
    trace = Trace(join(frames[:-1]), status=3)
    assert ends(trace) == [(0, mark_ns, CUT), (1, mark_ns, CUT)]
    time = f"{mark_ns // 10**9}.{mark_ns % 10**9:09d}"
    assert f"--end {time}" in trace.messages
    assert Trace(join(frames[:-1]), "--end", time).numbers() == trace.numbers()


def test_a_missing_frame_makes_a_gap_on_each_cpu_that_it_may_have_come_from():
    frames = frames_of(STORY)
    lost_last = Trace(join(frames, packets_of(frames, 1)), status=3)
    assert gaps(lost_last) == [(1, 0, CPU, MISSING)]
    lost_between = Trace(join(frames, packets_of(frames, 0)[2:3]), status=3)
    assert sorted(gaps(lost_between)) == [(0, 0, CPU, MISSING), (0, 1, CPU, MISSING),
                                          (1, 0, CPU, MISSING)]


@pytest.mark.parametrize("seed", range(12))
def test_every_event_that_frames_took_with_them_lies_in_a_gap_or_past_the_end(seed, tmp_path):
    chance = random.Random(seed)
    script = [f"cpu {chance.randrange(2)}; numbers {chance.randrange(1, 9)} 50;"
              f"advance {chance.choice([10, 150000])}; drain" for _ in range(12)]
    frames = frames_of(f"{START}; stream plain; {';'.join(script)}; finish")
    first = min(packets_of(frames, 0) + packets_of(frames, 1))
    data = join(frames[:chance.choice([None, -3])], chance.sample(range(first + 1, len(frames)), 3))
    trace = Trace(data, status=3)
    for event in Trace(join(frames)).numbered():
        cpu, time = event["cpu"], event["time_ns"]
        if event["fields"]["value"] not in trace.numbers():
            states = [gap["fields"]["recorded"] for gap in trace.coverage
                      if gap["cpu"] == cpu and gap["time_ns"] <= time
                      and gap["fields"]["scope"] == CPU]
            assert states[-1:] == [0] or any(end[0] == cpu and end[1] <= time and end[2] == CUT
                                             for end in ends(trace)), event
    version = chance.choice(["1.8", "1.9", "2"])
    again = Trace(converted(tmp_path, data, "--ctf", version, status=3))
    assert (again.events, again.coverage, again.ends) == (trace.events, trace.coverage, trace.ends)


def test_ctrl_c_is_a_deliberate_end_for_the_trace_and_for_the_capture(tmp_path):
    with capturing(tmp_path, join(frames_of(STORY))[:-10]) as (process, _):
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0
    trace = Trace(tmp_path)
    assert [reason for _, _, reason in ends(trace)] == [INTERRUPTED] * 2
    assert ends(Trace(tmp_path / "capture.bin")) == ends(trace)


def test_a_targets_directory_knows_its_end_and_its_files(tmp_path):
    script = f"{START}; directory {tmp_path}/%s; numbers 3 100; cpu 1; numbers 3 100; advance 5000"
    play(script % "closed" + "; close")
    assert ends(Trace(tmp_path / "closed")) == [(0, 5600000, FINISHED), (1, 5600000, FINISHED)]
    (tmp_path / "closed/ring_001").unlink()
    assert (1, 0, CPU, MISSING) in gaps(Trace(tmp_path / "closed", status=3))
    play(script % "open")
    assert {reason for _, _, reason in ends(Trace(tmp_path / "open", status=3))} == {CUT}


@pytest.mark.parametrize("order", ["rs", "sr", "srsr"])
@pytest.mark.parametrize("is_piped", [False, True])
def test_every_dump_in_a_log_is_read(order, is_piped, tmp_path):
    dumps = {"r": play(f"{START}; numbers 50 100; dump")[0],
             "s": "\n".join([*as_log(Run(Target(), length=2).stream), ""]).encode()}

    def count(log):
        (tmp_path / "log").write_bytes(log)
        source = ["-"] if is_piped else [tmp_path / "log"]
        return json.loads(contrail("info", "--json", *source, stdin=log).stdout)["events"]

    assert count(b"".join(map(dumps.get, order))) == sum(count(dumps[kind]) for kind in order)


def test_a_dump_that_cannot_be_read_is_a_recording_of_which_nothing_is_known(tmp_path):
    log = as_log(Run(Target(), length=2).stream)
    begin = next(number for number, line in enumerate(log) if "BEGIN" in line)
    data = "\n".join([*log, *log[:begin + 1], *log[begin + 2:], ""]).encode()
    assert gaps(Trace(converted(tmp_path, data, status=3))) == [(0, 0, ALL, DAMAGE)]


@pytest.mark.parametrize("harm", ["removed", "emptied"])
def test_a_converted_trace_misses_its_files_also_when_converted_again(harm, tmp_path):
    trace = converted(tmp_path, Run(Target(cpus=2), length=2).stream)
    file = trace / "kernel/stream_1"
    file.unlink() if harm == "removed" else file.write_bytes(b"")
    assert "stream_1" in Trace(trace, status=3).messages
    Trace(converted(tmp_path, trace, "--ctf=2", status=3, name="again"), status=3)


def test_babeltraces_copy_of_a_converted_trace_lacks_nothing(tmp_path):
    trace = converted(tmp_path, Run(Target(cpus=2), length=2).stream)
    run(tool("babeltrace2"), trace, "-o", "ctf", "-w", tmp_path / "copy")
    assert len(Trace(tmp_path / "copy").events) == len(Trace(trace).events)


@pytest.mark.parametrize("converts_first", [False, True])
def test_a_slice_begins_with_the_open_gaps_and_ends_where_it_was_told(converts_first, tmp_path):
    frames = frames_of(STORY)
    source = join(frames, packets_of(frames, 1))
    if converts_first:
        source = converted(tmp_path, source, status=3, name="whole")
    part = converted(tmp_path, source, "--begin", "0.3", "--end", "0.7", "--event", "number",
                     status=0 if converts_first else 3)
    trace = Trace(part)
    assert gaps(trace) == [(1, 0, CPU, MISSING)] and trace.coverage[0]["time_ns"] == 300 * MS
    assert ends(trace) == [(0, 700 * MS, FINISHED), (1, 700 * MS, FINISHED)]
    assert "slice_lacks_start = 1" in (part / "kernel/metadata").read_text()
    assert run(tool("babeltrace2"), part).stdout.count("RECORDING_END") == 2


def test_a_slice_past_a_cut_stays_cut(tmp_path):
    part = converted(tmp_path, join(frames_of(STORY)[:-1]), "--end", "100")
    assert [reason for _, _, reason in ends(Trace(part))] == [CUT, CUT]


def doubts(trace):
    return [(doubt["cpu"], doubt["time_ns"], doubt["time_ns"] + doubt["fields"]["duration_ns"])
            for doubt in trace.named("UNRELIABLE_TIME")]


def test_a_slice_that_begins_in_doubtful_time_has_the_rest_of_the_doubt(tmp_path):
    stream = Run(Target(), masked=(3.2, 5.9)).stream
    (cpu, begin, end), *_ = doubts(Trace(stream))
    middle = (begin + end) // 2
    part = converted(tmp_path, stream, "--begin", f"{middle // 10**9}.{middle % 10**9:09d}")
    assert doubts(Trace(part))[0] == (cpu, middle, end)


def misplaced(trace, story):
    """Markers that are neither on time nor in doubt."""
    spans = doubts(trace)
    wrong = []
    for event in trace.named("USER_0"):
        cpu, ticks = story.markers[event["fields"]["data"]]
        time = event["time_ns"]
        if (event["cpu"], time) != (cpu, story.uptime_ns(ticks)) and not any(
                doubted == event["cpu"] and begin <= time <= end for doubted, begin, end in spans):
            wrong.append(event)
    return wrong


@pytest.mark.parametrize("seed", range(16))
def test_a_flipped_bit_in_a_time_moves_no_other_item(seed):
    chance = random.Random(seed)
    story = Run(Target(cpus=1 + seed % 3, ring=chance.choice([64, 4096])), seed, length=4,
                drain_period=0.3, mean_step=0.004)
    marker = chance.choice(sorted(story.markers)[20:])
    data = bytearray(story.stream)
    at = data.index(story.target.encode([("USER_0", story.markers[marker][1], marker)]))
    data[at + 3] ^= 1 << chance.randrange(8)
    trace = Trace(bytes(data), status=None)
    assert {event["fields"]["data"] for event in misplaced(trace, story)} <= {marker}
    assert len(trace.named("USER_0")) >= len(story.markers) - 1
    assert (trace.status == 3) == bool(gaps(trace))


@pytest.mark.parametrize("hidden_wraps", [0, 3.4])
def test_wraps_that_hide_after_the_last_anchor_are_doubted(hidden_wraps):
    target, thread = Target(), 0x0a010001
    ticks = [1000 * step for step in range(1, 50)]
    ticks.append(ticks[-1] + 1000 + int(hidden_wraps * WRAP))
    items = [*target.anchor(0), *switch(10, idle_thread(0), thread),
             *(Item("USER_0", tick, 0) for tick in ticks)]
    trace = Trace(target.head() + target.chunk(0, items))
    last_ns = trace.events[-1]["time_ns"]
    assert any(begin <= last_ns <= end for _, begin, end in doubts(trace)) == bool(hidden_wraps)


def test_bytes_that_take_the_start_of_a_chunk_with_them_make_a_gap_on_all_cpus():
    story = Run(Target(cpus=2, ring=4096), length=6, drain_period=0.2)
    opening = story.target.chunk(1, [])
    at = story.stream.index(opening, len(story.stream) // 2)
    trace = Trace(story.stream[:at - 16] + story.stream[at + 24:], status=3)
    assert {(0, 0, CPU, DAMAGE), (1, 0, CPU, DAMAGE)} <= set(gaps(trace))
    assert not misplaced(trace, story)


def test_a_loss_begins_after_the_calls_that_came_before_it():
    target = Target()
    before = [*target.anchor(0), Item("FUNCTION_ENTRY", 500, 0x100)]
    after = [Item("FUNCTION_EXIT", 9000, 0x100), *target.anchor(9100)]
    trace = Trace(target.head() + target.chunk(0, before) + target.chunk(0, after, lost=7))
    assert "between [00:00:01.000005001] and" in trace.messages


@pytest.mark.parametrize("first, count", [(501, 5), (200, 1), (900, 30)])
def test_what_a_damaged_compressed_dump_inflates_to_is_no_event(first, count):
    def events(trace):
        return {(event["time_ns"], event["cpu"], event["name"], event["fields"].get("irq"),
                 event["fields"].get("data")) for event in trace.events
                if event["name"] not in ("UNRELIABLE_TIME", "lttng_statedump_process_state")}

    lines = (ROOT / "examples/crash.log").read_bytes().splitlines(True)
    whole = Trace(b"".join(lines))
    trace = Trace(b"".join(lines[:first - 1] + lines[first - 1 + count:]), status=3)
    assert len(events(trace)) > 1000 and events(trace) <= events(whole)


def test_a_wrong_checksum_with_no_sign_of_where_puts_all_in_a_gap():
    data = bytearray(gzip.compress(Run(Target(), length=2).stream))
    struct.pack_into("<I", data, len(data) - 8, zlib.crc32(b"something else"))
    trace = Trace(bytes(data), status=3)
    assert gaps(trace)[0] == (0, 0, ALL, DAMAGE)
    assert trace.coverage[0]["time_ns"] == trace.events[0]["time_ns"]
