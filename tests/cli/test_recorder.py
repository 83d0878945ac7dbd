"""The recorder's core and transports on a fake port, read back by Contrail and by Babeltrace."""

import gzip
import json
import os
import random
import re
import struct
import subprocess
from fractions import Fraction

import pytest

from harness import CONTRAIL, contrail, run, tool
from recorder_harness import (FIXTURES, SOURCES, Trace, big_endian_puppet, build_on_fake_port,
                              crc32c, make_frame, play, puppet, so_far, split_frames, without_ends)

MHZ = 1000000
STREAM = f"start 256 8 0 {MHZ}"
ROOMY = f"start 1024 64 0 {MHZ}"
FLIGHT = f"start 256 8 1 {MHZ}"
TRANSPORTS = ["plain", "packed", "packed,tight", "copied", "text", "dump", "image", "directory"]


def record(script, transport, tmp_path, target=None):
    """Runs a script and takes what it recorded off the target at its end."""
    target = target or puppet()
    script = script.split(";") if isinstance(script, str) else script
    if transport == "directory":
        play([script[0], f"directory {tmp_path}/trace", *script[1:], "close"], target)
        return Trace(tmp_path / "trace")
    if transport in ("dump", "image"):
        return Trace(play([*script, transport], target)[0], "-e", target[-1])
    return Trace(play([*script, f"stream {transport}", "finish"], target)[0])


def babeltrace(directory, *options):
    return run(tool("babeltrace2"), *options, directory)


@pytest.mark.parametrize("transport", TRANSPORTS)
@pytest.mark.parametrize("big_endian", [False, True])
def test_every_kind_of_field_arrives(transport, big_endian, tmp_path):
    trace = record(f"{ROOMY}; create 5 main; switch 5; kinds; register; numbers 200 3", transport,
                   tmp_path, big_endian_puppet() if big_endian else None)
    scalars = trace.fields("scalars")[0]
    scalars.pop("stream_symbol", None)  # An ELF file adds it.
    assert scalars == dict(a=200, b=-300, c=2**64 - 1, d=-128, e=-2.5, f=65535, g=-2**31, h=0.25,
                           event=-2**63, stream=0x1234, colour=70000)
    assert trace.fields("varying") == [
        dict(text='grüß "dich"', data_length=3, data=[0, 255, 16], after=7),
        dict(text="", data_length=0, data=[], after=8)]
    assert trace.fields("level") == [dict(value=-5)]
    assert trace.fields("bare") == [{}]
    span, call = trace.named("lttng_ust_cyg_profile:func_entry")
    assert span["context"] == dict(vtid=5, vpid=1, procname="main", name="work")
    assert span["fields"] == dict(item=4, **trace.fields("lttng_ust_cyg_profile:func_exit")[0])
    assert (call["fields"]["addr"], call["fields"]["point"]) == (0x4000, dict(x=-2, y=[3, 4]))
    assert [(e["fields"]["value"], e["time_ns"]) for e in trace.numbered()] == [
        (number, 3000 * (number + 1)) for number in range(200)]
    assert ("32-bit big-endian" if big_endian else "little-endian") in trace.info["summary"][0]


@pytest.mark.parametrize("reader", ["babeltrace", "babeltrace2"])
@pytest.mark.parametrize("big_endian", [False, True])
def test_other_readers_open_the_targets_directory(reader, big_endian, tmp_path):
    play(f"{ROOMY}; directory {tmp_path}/d; kinds; write; register; cpu 1; numbers 300 1; close",
         big_endian_puppet() if big_endian else None)
    result = run(tool(reader), tmp_path / "d")
    assert result.stderr == ""
    assert len(result.stdout.splitlines()) == 7 + 1 + 300
    assert "c = 18446744073709551615, d = -128, e = -2.5" in result.stdout
    assert '"BLUE"' in result.stdout and "point = { x = -2, y = [ [0] = 3" in result.stdout


def test_babeltrace_counts_losses_in_both_kinds_of_directory(tmp_path):
    play(f"{STREAM}; directory {tmp_path}/d; numbers 500 1; write; numbers 500 1; close")
    contrail("convert", tmp_path / "d", "-o", tmp_path / "converted")
    for directory in ("d", "converted"):
        result = babeltrace(tmp_path / directory)
        lost = [int(count) for count in re.findall(r"discarded (\d+) events", result.stderr)]
        assert len(lost) == 2 and result.stdout.count("{ value = ") + sum(lost) == 1000
    # Trace Compass shows a loss only if its packet has an event.
    assert f"EVENTS_LOST: {{ cpu_id = 0 }}, {{ count = {lost[1]} }}\n" in result.stdout


def test_a_directory_that_shrinks_while_it_is_read_is_named(tmp_path):
    play(f"{ROOMY}; directory {tmp_path}/d;" + "numbers 3000 1; write;" * 1000 + "close",
         puppet(64))
    with subprocess.Popen([CONTRAIL, "print", tmp_path / "d"], stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as process:
        process.stdout.read(1)
        os.truncate(tmp_path / "d/ring_000", 0)
        message = process.communicate(timeout=90)[1].decode()
    assert process.returncode == 1 and "ring_000 shrank" in message


def test_formats_and_labels_survive_converting(tmp_path):
    (tmp_path / "capture").write_bytes(play(f"{ROOMY}; numbers 2; kinds; stream; finish")[0])
    contrail("convert", tmp_path / "capture", "-o", tmp_path / "trace")
    for source in ("capture", "trace"):
        text = contrail("print", tmp_path / source).stdout
        assert "number 1" in text and '"BLUE"' in text
    assert babeltrace(tmp_path / "trace").stderr == ""


def test_a_directory_is_never_overwritten(tmp_path):
    script = f"{ROOMY}; directory {tmp_path}; numbers 3; close"
    assert play(script)[1] == []
    assert play(script.replace("numbers 3", "numbers 9"))[1] == ["refused"]
    assert Trace(tmp_path).numbers() == [0, 1, 2]


@pytest.mark.parametrize("config", ["120 8 0 1", "260 8 0 1", "256 1 0 1", "256 6 0 1",
                                    "256 8 0 0"])
def test_a_bad_configuration_is_refused_and_events_stay_off(config):
    assert play(f"start {config}; numbers 5; kinds; dump") == (b"", ["refused"])


def test_long_strings_are_cut_and_records_too_large_are_counted(tmp_path):
    trace = record(f"{ROOMY}; long 600; long 1000; long 70000; numbers 1", "plain", tmp_path)
    assert [(len(f["text"]), len(f["data"])) for f in trace.fields("varying")] == [(255, 600)]
    assert (trace.lost, trace.numbers()) == (2, [0])


def test_events_switch_on_and_off():
    data, answers = play(f"{ROOMY}; enable odd 0; numbers 6; enable od* 1; enable number 0;"
                         "numbers 6; enable * 1; pause; numbers 3; resume; numbers 1;"
                         "enable numb 0; stream; finish")
    trace = Trace(data)
    assert (trace.numbers(), trace.lost) == ([0, 1, 3, 4, 8, 11, 15], 0)
    assert answers[:3] == ["matched 1"] * 3 and answers[-1] == "matched 0"


def test_a_watcher_freezes_the_flight_recorder_on_its_event(tmp_path):
    assert record(f"{FLIGHT}; trigger 501; numbers 2000 1", "dump", tmp_path).numbers()[-1] == 501


@pytest.mark.parametrize("transport", ["plain", "packed", "dump", "image", "directory"])
@pytest.mark.parametrize("start", [STREAM, FLIGHT])
def test_overload_keeps_the_oldest_or_the_newest(start, transport, tmp_path):
    trace = record(f"{start}; numbers 1000 1", transport, tmp_path)
    kept = 1000 - trace.lost
    assert 70 < kept <= 88
    assert trace.numbers() == list(range(kept) if start == STREAM else range(1000 - kept, 1000))


@pytest.mark.parametrize("seed", range(12))
def test_received_plus_lost_is_produced_whatever_the_schedule(seed):
    rng = random.Random(seed)
    script = [f"start {rng.choice([128, 200, 512])} {rng.choice([2, 4])} {seed % 2} 1000",
              f"stream {TRANSPORTS[seed % 5]}"]
    produced = 0
    for _ in range(300):
        count = rng.choice([0, 1, 2, 5, 40])
        produced += count
        script += [f"cpu {rng.randrange(2)}", f"numbers {count} {rng.randint(1, 3)}",
                   f"room {rng.choice([0, 7, 300, 10**6])}", f"drain {rng.choice([0, 0, 1, 90])}"]
    trace = Trace(play([*script, "finish"])[0])
    numbers = trace.numbers()
    assert numbers == sorted(set(numbers)) and trace.lost > 0
    assert len(numbers) + trace.lost == produced


@pytest.mark.parametrize("transport", ["dump", "image", "directory"])
def test_names_survive_overwriting(transport, tmp_path):
    churn = [c for i in range(10, 20) for c in (f"create {i} brief", f"end {i}")]
    trace = record([FLIGHT, "create 1 first", "create 2 old", "advance 1", "name 2 second", *churn,
                    "thread 1", "numbers 500 1", "switch 2 3 7 8"], transport, tmp_path)
    assert not trace.named("sched_process_fork")
    switch = trace.fields("sched_switch")[0]
    assert switch == dict(prev_comm="first", prev_tid=1, prev_prio=7, prev_state=2,
                          next_comm="second", next_tid=2, next_prio=8, prev_reason=3)
    assert [f["name"] for f in trace.fields("lttng_statedump_process_state")] == ["first", "second"]


def test_names_are_resolved_in_time_order_across_cpus(tmp_path):
    steps = ["cpu 1", "create 7 before", "cpu 0", "switch 7", "switch 0 5", "cpu 1", "end 7",
             "create 7 after", "cpu 0", "switch 7", "name 7 renamed", "migrate 7 1", "stack 7",
             "miss 7", "load 0x1000 64 /lib/a.so", "unload 0x1000", "switch 0"]
    trace = record([ROOMY, *(c for step in steps for c in (step, "advance 1"))], "plain", tmp_path)
    assert [f["next_comm"] for f in trace.fields("sched_switch")] == ["before", "idle", "after",
                                                                      "idle"]
    thread = dict(comm="renamed", tid=7)
    assert trace.fields("thread_rename") == trace.fields("period_miss") == [thread]
    assert trace.fields("sched_migrate_task") == [dict(thread, dest_cpu=1)]
    assert trace.fields("stack_use") == [dict(thread, used=100, size=4096)]
    assert trace.fields("lttng_ust_lib:load")[0]["path"] == "/lib/a.so"
    assert trace.fields("lttng_ust_lib:unload") == [dict(baddr=0x1000)]


def time_script(rng, bits):
    """Events among wraps, silence, sleep and changes of frequency, and their true times."""
    hz, now, times = 3 * MHZ, Fraction(0), []
    script = [f"start 256 256 0 {hz}"]
    wrap = 1 << min(bits, 32)
    for _ in range(60):
        cycles = rng.choice([1, 999, wrap // 2, wrap - 1, wrap, wrap + 1, 5 * wrap + 17, 1 << 33])
        script += [f"cpu {rng.randrange(2)}", f"numbers 1 {cycles}"]
        now += Fraction(cycles * 10**9, hz)
        times.append(now)
        if rng.random() < 0.1:
            hz = rng.choice([32768, 48 * MHZ, 5000 * MHZ])
            script.append(f"frequency {hz}")
        elif rng.random() < 0.1:
            slept = rng.randrange(10**12)
            script.append(f"sleep {rng.choice([0, rng.randrange(9 * wrap)])} {slept}")
            now += slept
    return script, times


@pytest.mark.parametrize("bits", [16, 24, 32, 64])
@pytest.mark.parametrize("transport", ["plain", "packed", "directory"])
def test_time_is_right(bits, transport, tmp_path):
    script, times = time_script(random.Random(f"{bits} {transport}"), bits)
    trace = record(script, transport, tmp_path, puppet(bits))
    # Each change of clock rounds to a nanosecond, and a directory counts in the first one's cycles.
    tolerance = 20 + 334 * (transport == "directory")
    found = {event["fields"]["value"]: event["time_ns"] for event in trace.numbered()}
    assert len(found) == len(times)
    assert max(abs(found[number] - time) for number, time in enumerate(times)) <= tolerance
    if transport == "directory":
        text = babeltrace(tmp_path / "trace", "--clock-seconds").stdout
        seen = re.findall(r"^\[(\d+)\.(\d+)\].* value = (\d+)", text, re.MULTILINE)
        assert len(seen) == len(times)
        assert max(abs(int(s + ns) - times[int(n)]) for s, ns, n in seen) <= tolerance + 1000


def test_the_date_and_the_raw_counter(tmp_path):
    data = play(f"start 256 8 0 {3 * MHZ}; advance 300; date {10**18}; numbers 2 3000;"
                "frequency 7; numbers 1 7; stream; finish")[0]
    assert [e["time_ns"] - 10**18 for e in Trace(data).events] == [10**6, 2 * 10**6, 1002 * 10**6]
    text = contrail("print", "--clock-cycles", "-", stdin=data).stdout
    cycles = re.findall(r"^\[(\d+)\]", without_ends(text), re.MULTILINE)
    assert [int(count) for count in cycles] == [3300, 6300, 6307]


def test_a_drain_keeps_to_its_budget():
    data, answers = play(f"{ROOMY}; stream; numbers 2000; drain 100; slow 10; drain 0 95; slow 0;"
                         "room 5; drain; finish")
    assert answers[0] == "drained 100 1" and answers[2] == "drained 5 1"
    assert re.fullmatch(r"drained \d{3} 1", answers[1])  # Ten writes, of announcements.
    assert Trace(data).numbers() == list(range(2000))


def test_a_drain_does_not_trace_itself_but_all_else_is_traced():
    data = play(f"{ROOMY}; thread 4; numbers 1; stream; noisy; drain; numbers 1; finish")[0]
    trace = Trace(data)
    assert trace.fields("in_sink") == [dict(context=1), dict(context=2)]
    assert (trace.numbers(), trace.lost) == ([0, 1], 0)


def test_a_quiet_targets_events_leave_within_a_second():
    data = play(f"{ROOMY}; stream; drain; cpu 1; numbers 1 1; cpu 0; advance {MHZ // 5}; drain")[0]
    assert so_far(data).numbers() == [0]


def test_a_packed_switch_takes_at_most_12_bytes():
    rng = random.Random(1)
    threads = [(0x09010001, 255), *((0x0A010001 + i, 10 + i) for i in range(20))]
    script, last = [f"start 1024 8 0 {50 * MHZ}", "stream packed", "thread 0x09010001"], threads[0]
    for _ in range(5000):
        thread = rng.choice(threads)
        script += [f"advance {rng.randrange(100, 50000)}", "drain",
                   f"switch {thread[0]} {rng.choice([0, 1, 0x100, 0x4000])} {last[1]} {thread[1]}"]
        last = thread
    data = play([*script, "finish"])[0]
    assert len(Trace(data).named("sched_switch")) == 5000
    assert len(data) / 5000 <= 12


def busy_script(flags, rounds=60):
    script = [f"{ROOMY} 77", "create 1 main", f"stream {flags}"]
    for i in range(rounds):
        script += [f"cpu {i % 2}", "numbers 50 2000", "drain", "say console//c/text"]
    return [*script, "finish"]


@pytest.mark.parametrize("flags", ["plain", "packed", "text"])
@pytest.mark.parametrize("seed", range(8))
def test_damage_costs_only_the_damaged_frames(flags, seed):
    rng = random.Random(seed)
    data = bytearray(play(busy_script(flags))[0])
    whole = Trace(bytes(data)).numbered()
    hits = rng.randint(3, 12)
    for _ in range(hits):
        at = rng.randrange(len(data) * 9 // 10)
        data[at:at + 1] = rng.choice([bytes([data[at] ^ 1 << rng.randrange(8)]), b"",
                                      rng.randbytes(9), b"\xc1\x43\x9e\x01"])
    trace = Trace(bytes(data), status=3)
    survivors = trace.numbered()
    assert survivors == [whole[number] for number in sorted(set(trace.numbers()))]
    assert len(survivors) + trace.lost == len(whole) + 1 - len(trace.named("sched_process_fork"))
    assert trace.lost <= hits * (200 if flags == "packed" else 59)  # A block's or a packet's worth.
    assert re.search(r"frames? (at offset \d+ is|is missing|are missing)", trace.messages)


@pytest.mark.parametrize("flags", ["plain", "packed", "text"])
def test_a_host_can_attach_at_any_byte(flags):
    data = play(busy_script(flags))[0]
    for start in random.Random(0).sample(range(len(data) // 4, len(data) // 2), 4):
        trace = Trace(data[start:])
        numbers = trace.numbers()
        assert numbers[100:] == list(range(numbers[100], 3000)) and len(numbers) > 1300
        assert len(numbers) + trace.lost == 3001
        assert trace.fields("lttng_statedump_process_state")[0]["name"] == "main"


def test_a_capture_too_short_to_describe_itself_says_so():
    data = play(f"{ROOMY}; stream; deaf 1; drain; deaf 0; numbers 5; finish")[0]
    trace = Trace(data, status=3)
    assert trace.events == [] and "capture for longer" in trace.messages


@pytest.mark.parametrize("second_id", [77, 78])
def test_each_boot_is_a_recording(second_id):
    first = play(busy_script("packed", 4))[0]
    second = play(f"{ROOMY} {second_id}; stream packed; numbers 7 1; finish")[0]
    trace = Trace(first + b"booting\n" + second)
    assert trace.numbers() == [*range(200), *range(7)]
    assert len(trace.info["recordings"]) == 2 and "restarted" in trace.messages


def test_a_second_dump_is_in_time_order_too():
    turns = "; cpu 0; numbers 1 1; cpu 1; numbers 1 1" * 20
    data = play(f"{STREAM}{turns}; dump; resume{turns}; create 3 late; cpu 0; advance 1; switch 3;"
                "dump")[0]
    trace = Trace(data)
    assert trace.numbers() == list(range(80))
    assert trace.fields("sched_switch")[0]["next_comm"] == "late"


def test_a_dump_after_a_cut_stream_repeats_and_loses_nothing():
    for room in (0, 50, 500, 1044 + 4):
        data = play(f"{ROOMY}; stream; numbers 100 1; drain; numbers 200 1; room {room}; drain;"
                    "dump")[0]
        assert Trace(data, status=None).numbers() == list(range(300))


@pytest.mark.parametrize("save", [
    lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    lambda text: text.replace("\n", "\r").encode(),
    lambda text: text.replace("\n", "\n[12:00:01.5] \x1b[0m").encode(),
    lambda text: text.replace("\n", "  \nanother task speaks\n").encode(),
    lambda text: text.rstrip().encode(),
    lambda text: gzip.compress(text.encode()),
])
def test_a_dump_as_terminals_save_it(save):
    text = play(f"{ROOMY}; say boot; numbers 300 1; dump")[0].decode()
    assert Trace(save(text)).numbers() == list(range(300))


def test_an_image_from_a_pipe_and_without_its_elf_file():
    image = play(f"{ROOMY}; stream text; numbers 100 1; drain; numbers 3 1; deaf 1; image")[0]
    image = image[image.rindex(b"\n//ct:", 0, image.index(b"\0")) + 1:]
    for data in (image, gzip.compress(image)):
        text = contrail("print", "-", "-e", puppet()[0], stdin=data).stdout
        assert len(without_ends(text).splitlines()) == 103
    assert "with -e" in contrail("print", "-", stdin=image, status=1).stderr
    wrong = contrail("print", "-", "-e", puppet(16)[0], stdin=image, status=1).stderr
    assert "does not have the descriptions" in wrong


def test_a_scribbled_image_gives_an_answer():
    image = play(f"{FLIGHT}; create 1 main; numbers 150 1; kinds; register; image")[0]
    places = [at for at, byte in enumerate(image) if byte]
    rng = random.Random(0)
    for _ in range(60):
        data = bytearray(image)
        for at in rng.sample(places, 12):
            data[at] = rng.choice([0, 1, 255, rng.randrange(256)])
        result = contrail("print", "-", "-e", puppet()[0], stdin=bytes(data), status=None)
        assert result.returncode in (0, 1, 3), result.stderr


@pytest.mark.parametrize("name", ["stream.bin", "packed-big-endian.bin", "dump.log", "image.gz",
                                  "directory"])
def test_version_1_of_the_wire_format_stays_readable(name):
    """The same run, by each transport. Targets that send this are out there: never remake them."""
    lines = (FIXTURES / "version-1.jsonl").read_text().splitlines()
    expected = [json.loads(line) for line in lines]
    trace = Trace(FIXTURES / "version-1" / name)
    assert [{key: event[key] for key in expected[0]} for event in trace.events] == expected
    assert trace.lost == 1


def test_the_bytes_are_as_specified():
    assert crc32c(b"123456789") == 0xE3069283
    frames = list(split_frames(play(f"{STREAM}; thread 9; cpu 1; numbers 2 5; stream; finish")[0]))
    assert [kind for kind, _ in frames if kind != 2] == [1, 10, 11, 4, 5, 8]
    assert frames[1][1] == struct.pack("<IIQHBB4x", 1, 0, 10, 1, 1, 0)
    assert frames[2][1] == struct.pack("<QQqIHH8B32x", 10, 10, 0, 1, 1, 1, 0, 1, *[0] * 6)
    assert frames[-1][1] == struct.pack("<QI", 10, 1)
    description = next(content for kind, content in frames if b"number\0number" in content)
    assert description[4:] == (struct.pack("<HHHH", 48, 2, 0, 0) +
                               b"number\0number {value}\0Ivalue\0Icheck\0".ljust(40, b"\0"))
    records = b"".join(description[:2] + struct.pack("<HIII", 16, 5 + 5 * n, n, ~n & 0xFFFFFFFF)
                       for n in (0, 1))
    assert frames[-2][1] == struct.pack("<IIQqqIIIIQQQQ", 0xC1FC1FC1, 2, MHZ, 0, 0, 1, 9, 112 * 8,
                                        112 * 8, 5, 10, 0, 0) + records


def test_a_later_version_is_refused_and_later_frame_types_are_skipped():
    assert "version 3" in contrail("print", "-", stdin=make_frame(1, b"", 0, version=3),
                                   status=1).stderr
    frames = list(split_frames(play(f"{STREAM}; numbers 3; stream; finish")[0]))
    frames.insert(1, (200, b"from the future"))
    data = b"".join(make_frame(kind, content, n) for n, (kind, content) in enumerate(frames))
    assert Trace(data).numbers() == [0, 1, 2]


@pytest.mark.parametrize("flags", ["plain", "packed"])
def test_intact_frames_of_nonsense_give_an_answer(flags, tmp_path):
    frames = list(split_frames(play(f"{ROOMY}; create 5 a; switch 5; kinds; register; load 1 2 x;"
                                    f"cpu 1; numbers 9 1; stream {flags}; finish")[0]))
    rng = random.Random(flags)
    for _ in range(40):
        data = b""
        for sequence, (kind, content) in enumerate(frames):
            content = bytearray(content)
            for _ in range(rng.choice([0, 0, 1, 3]) if content else 0):
                content[rng.randrange(len(content))] = rng.choice([0, 255, *b"{}sye9", *range(9)])
            data += make_frame(kind, content, sequence)
        printed = contrail("print", "-", stdin=data, status=None)
        assert printed.returncode in (0, 1, 3), printed.stderr
        converted = contrail("convert", "-", "--force", "-o", tmp_path, stdin=data, status=None)
        assert converted.returncode in (0, 1, 3), converted.stderr


@pytest.mark.parametrize("mode", ["stream", "flight"])
@pytest.mark.parametrize("packing", ["plain", "packed"])
def test_writers_race_the_drainer_under_thread_sanitizer(mode, packing):
    program = build_on_fake_port("race", "-fsanitize=thread", "-DCONTRAIL_RING_COUNT=3")
    # ThreadSanitizer of GCC 12 cannot cope with the address randomisation of recent kernels.
    result = run(tool("setarch"), "-R", program, mode, packing, 20000)
    assert result.stderr == ""
    trace = Trace(result.stdout.encode(errors="surrogateescape"))
    for cpu in (0, 1):
        numbers = [event["fields"]["value"] for event in trace.numbered() if event["cpu"] == cpu]
        assert numbers == sorted(set(numbers)) and len(numbers) > 20
        assert len(numbers) + trace.info["cpus"][cpu]["lost"] == 20000


@pytest.mark.parametrize("defines, is_sound", [
    ([], True),
    (["-DOVERWRITE=1"], True),
    (["-DFAULT_PUBLISH_EARLY"], False),
    (["-DFAULT_CURSOR_LAST"], False),
    (["-DOVERWRITE=1", "-DFAULT_CLAIM_LAST"], False),
])
def test_spin_checks_the_ring_protocol(defines, is_sound, tmp_path):
    run(tool("spin"), *defines, "-a", SOURCES / "ring.pml", cwd=tmp_path)
    run(tool("gcc"), "-O1", "-w", "-DSAFETY", "pan.c", "-o", "pan", cwd=tmp_path)
    report = run(tmp_path / "pan", "-m100000", "-w22", cwd=tmp_path).stdout
    assert ("errors: 0" in report) == is_sound, report
    assert ("assertion violated" in report) != is_sound and "too small" not in report
