"""Finding traces, merging them, surviving damage, and reading what is not yet CTF."""

import json
import os
import pty
import random
import re
import select
import signal
import socket
import struct
import subprocess

import pytest

from harness import BUILD, CONTRAIL, contrail, run, shared
from traces import (HEADER, METADATA, PACKET_SIZE, PACKET_SIZE_OFFSET, assert_same_text, events_of,
                    packet, parse_events, tick, tick_packets, ticks_in, write_trace)


def patched(data, offset, new):
    return data[:offset] + new + data[offset + len(new):]


def with_size(data, size):
    return patched(data, PACKET_SIZE_OFFSET, struct.pack("<I", 8 * size))


FIFTH_EVENT = HEADER.size + 4 * 9


@pytest.mark.parametrize("damage, lost, cause", [
    (lambda data: patched(data, 1, b"?"), range(30, 40), "byte 1536: no packet starts here"),
    (lambda data: bytes(len(data)), range(30, 40), "byte 1536: zeros instead of a packet"),
    (lambda data: data + bytes(4099), [], "byte 2048: zeros instead of a packet"),
    (lambda data: data + b"console text\n", [], "going on at byte 2061"),
    (lambda data: patched(data, FIFTH_EVENT, b"\x63"), range(34, 40), "no event class 99"),
    (lambda data: data[:FIFTH_EVENT].ljust(len(data), b"\0"), range(34, 40), "filled with zeros"),
    (lambda data: patched(data, FIFTH_EVENT + 4, b"\xf0"), range(34, 40), "after the packet's end"),
    (lambda data: with_size(data, 0), range(30, 40), "exceeds the packet's"),
    (lambda data: with_size(data, 2**28), [], "cut short"),
    (lambda data: with_size(data, 3 * PACKET_SIZE + 5), [], "no packet starts here"),
    (lambda data: with_size(data, PACKET_SIZE - 100), [], "zeros instead of a packet"),
])
def test_damage_costs_one_packet_at_most(tmp_path, damage, lost, cause):
    packets = tick_packets(10)
    packets[3] = damage(packets[3])
    write_trace(tmp_path, stream=packets)
    result = contrail("print", "--format=jsonl", tmp_path, status=3)
    assert ticks_in(parse_events(result)) == [n for n in range(100) if n not in lost]
    assert cause in result.stderr and len(result.stderr.splitlines()) == 1
    info = json.loads(contrail("info", "--json", tmp_path, status=3).stdout)
    assert (info["events"], info["damaged"]) == (100 - len(lost), 1)


def test_file_that_is_cut_short_keeps_its_whole_events(tmp_path):
    packets = tick_packets(3)
    write_trace(tmp_path, stream=packets[:2] + [packets[2][:FIFTH_EVENT + 7]])
    result = contrail("print", "--format=jsonl", tmp_path, status=3)
    assert ticks_in(parse_events(result)) == list(range(24)) and "cut short" in result.stderr


def test_packets_with_no_magic_number_are_found_by_their_size(tmp_path):
    packets = tick_packets(5)
    packets[2] = b"\xff" * PACKET_SIZE
    write_trace(tmp_path, METADATA.replace("u32 magic", "u32 unused"), stream=packets)
    assert ticks_in(events_of(tmp_path, status=3)) == [*range(20), *range(30, 50)]


@pytest.mark.parametrize("seed", range(25))
def test_random_damage_spares_the_other_packets(tmp_path, seed):
    rng = random.Random(seed)
    packets = tick_packets(8, 50)
    victim = rng.randrange(8)
    for _ in range(rng.randint(1, 4)):
        offset = rng.randrange(rng.choice([HEADER.size, PACKET_SIZE - 8]))
        packets[victim] = patched(packets[victim], offset, rng.randbytes(rng.randint(1, 8)))
    write_trace(tmp_path, stream=packets)
    result = contrail("print", "--format=jsonl", tmp_path, status=None)
    assert result.returncode in (0, 3)
    assert set(ticks_in(parse_events(result))) >= {n for n in range(400) if n // 50 != victim}


def test_thousands_of_streams_merge_with_few_descriptors(tmp_path):
    times = list(range(1, 9001))
    random.Random(1).shuffle(times)
    write_trace(tmp_path, **{
        f"s{cpu}": [packet([tick(time, time) for time in sorted(times[cpu::3000])], cpu)]
        for cpu in range(3000)})
    result = run("prlimit", "--nofile=32", CONTRAIL, "print", "--format=jsonl", tmp_path)
    assert ticks_in(parse_events(result)) == sorted(times)


def test_rotated_files_and_chunks_are_one_stream(tmp_path):
    packets = tick_packets(6)
    write_trace(tmp_path / "z/deep", s_1=packets[:1], s_0=packets[1:2])
    write_trace(tmp_path / "a", s=packets[3:])
    (tmp_path / "z/loop").symlink_to(tmp_path)
    result = contrail("print", "--format=jsonl", tmp_path)
    assert ticks_in(parse_events(result)) == [*range(20), *range(30, 60)]
    assert "1 packet lost" in result.stderr


def test_overlapping_snapshots_give_each_event_once(tmp_path):
    packets = tick_packets(6)
    for name, part in {"a": packets[:4], "b": packets[1:3], "c": packets[2:]}.items():
        write_trace(tmp_path / name, stream=part)
    assert ticks_in(events_of(tmp_path)) == list(range(60))


def test_runs_that_share_a_uuid_and_their_times_are_all_read_in_order(tmp_path):
    for start in (0, 1):
        write_trace(tmp_path / str(start), stream=[
            packet([tick(n + 1, n) for n in range(first + start, first + 10, 2)], 0, first // 10)
            for first in (0, 10, 20)])
    assert ticks_in(events_of(tmp_path)) == list(range(30))


def test_several_inputs_merge(tmp_path):
    first = write_trace(tmp_path / "a", s=[packet([tick(1, 1), tick(3, 3)], 0)])
    second = write_trace(tmp_path / "b", s=[packet([tick(2, 2)], 1)])
    assert ticks_in(events_of(first, second / "metadata")) == [1, 2, 3]
    assert "only CTF directories" in contrail("print", first, second / "s", status=2).stderr


def test_one_bad_trace_among_good_ones_is_damage(tmp_path):
    write_trace(tmp_path / "good", stream=tick_packets(1))
    write_trace(tmp_path / "bad", "/* CTF 1.8 */ trace {")
    result = contrail("print", tmp_path, status=3)
    assert len(result.stdout.splitlines()) == 10 and "bad/metadata" in result.stderr


def test_what_is_no_trace_is_refused(tmp_path):
    assert "no file named 'metadata'" in contrail("print", tmp_path, status=1).stderr
    trace = write_trace(tmp_path / "trace", stream=tick_packets(1))
    assert f"give the directory {trace}" in contrail("print", trace / "stream", status=1).stderr
    assert "No such file" in contrail("print", tmp_path / "absent", status=1).stderr
    assert not contrail("print", "--format=csv", "-", stdin=b"just text\n" * 99, status=1).stdout


def peak_kilobytes(*arguments):
    # The sanitizer would hold back what has been freed.
    options = {"ASAN_OPTIONS": os.environ["ASAN_OPTIONS"] + ":quarantine_size_mb=1"}
    with subprocess.Popen([CONTRAIL, *arguments], stdout=subprocess.DEVNULL,
                          env=os.environ | options) as process:
        status = f"/proc/{process.pid}/status"
        peak = 0
        while process.poll() is None:
            with open(status) as lines:
                peak = max([peak] + [int(line.split()[1]) for line in lines if "VmHWM" in line])
    assert process.returncode == 0
    return peak


def test_padding_does_not_stay_in_memory(tmp_path):
    peaks = [peak_kilobytes("print", write_trace(tmp_path, stream=[
        packet([tick(n, n)], 0, n, size=32768) for n in range(count)])) for count in (100, 2000)]
    assert peaks[1] - peaks[0] < 20_000


def test_streams_merge_across_centuries(tmp_path):
    """The merge's keys hold only so much time."""
    times = [n * 2**55 + n % 7 for n in range(200)]
    write_trace(tmp_path, **{
        f"stream{cpu}": [packet([tick(times[n], n)], cpu, n // 20) for n in range(cpu, 200, 20)]
        for cpu in range(20)})
    assert re.findall(r"n = (\d+)", contrail("print", tmp_path).stdout) == [
        str(n) for n in range(200)]


def test_one_huge_packet_does_not_stay_in_memory(tmp_path):
    metadata = """/* CTF 1.8 */ trace { major = 1; minor = 8; byte_order = le; };
        event { name = e; fields := struct { string text; }; };"""
    peaks = [peak_kilobytes("print", write_trace(tmp_path, metadata,
                                                 stream=[b"x" * 999 + b"\0"] * count))
             for count in (20_000, 120_000)]
    assert peaks[1] - peaks[0] < 20_000


@pytest.mark.parametrize("name", ["stream.bin", "overflow.bin", "idle.bin", "fatal-zlib.log"])
def test_recording_prints_as_its_conversion_does(tmp_path, name):
    capture = shared(f"captures/rtems6-arm-smp/{name}")
    contrail("convert", capture, "-o", tmp_path)
    converted = contrail("print", tmp_path).stdout
    assert converted
    assert_same_text(contrail("print", capture).stdout, converted)
    assert_same_text(contrail("print", "-", stdin=capture.read_bytes()).stdout, converted)


def test_boots_come_one_after_another(tmp_path):
    log = shared("captures/rtems6-arm-smp/fatal-zlib.log")
    (tmp_path / "log").write_bytes(log.read_bytes() * 2)
    contrail("convert", tmp_path / "log", "-o", tmp_path / "trace")
    for options in ([], ["--begin", "+10ms", "--end", "+20ms"]):
        once = contrail("print", log, "--time=start", *options).stdout
        assert once
        for twice in ("log", "trace"):
            assert_same_text(contrail("print", tmp_path / twice, "--time=start", *options).stdout,
                             once * 2)
        piped = contrail("print", "-", "--time=start", *options, stdin=log.read_bytes() * 2)
        assert_same_text(piped.stdout, once * 2)


def replace(path):
    """With the same bytes, in a file that is younger by the file system's coarse clock."""
    data, written_ns = path.read_bytes(), path.stat().st_ctime_ns
    while True:
        other = path.with_name(".other")
        other.unlink(missing_ok=True)
        other.touch()
        if other.stat().st_ctime_ns > written_ns:
            break
    other.write_bytes(data)
    other.replace(path)


@pytest.mark.parametrize("program", [[CONTRAIL, "print"], [BUILD / "library_dump"]],
                         ids=["print", "library"])
@pytest.mark.parametrize("change, words", [(lambda path: os.truncate(path, 0), " shrank while"),
                                           (os.unlink, ": No such file"),
                                           (replace, " was replaced while")],
                         ids=["shrunk", "removed", "replaced"])
def test_file_that_changes_while_it_is_read_is_named(tmp_path, program, change, words):
    trace = write_trace(tmp_path, stream=tick_packets(100, per_packet=2000))
    if change is replace and run("stat", "-c", "%W", trace / "stream").stdout.strip() == "0":
        pytest.skip("the file system does not say when a file was made")
    with subprocess.Popen([*program, trace], stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as process:
        process.stdout.read(1)
        change(trace / "stream")
        message = process.communicate(timeout=90)[1].decode()
    assert process.returncode == 1 and f"{trace}/stream{words}" in message
    assert len(message.splitlines()) == 1


@pytest.mark.parametrize("command", ["print", "info"])
def test_input_options_are_those_of_convert(tmp_path, command):
    capture = shared("captures/rtems6-arm-smp/stream.bin")
    (tmp_path / "names").write_text(re.sub(r"= USER_1\b", "= renamed",
                                           contrail("convert", "--defaults").stdout))
    options = ["--limit", "40000", "-c", tmp_path / "names"]
    contrail("convert", capture, "-o", tmp_path / "trace", *options)
    assert events_of(capture, *options) == events_of(tmp_path / "trace") != events_of(capture)
    assert "renamed" in contrail(command, capture, *options).stdout
    assert "CTF input" in contrail(command, tmp_path / "trace", *options, status=2).stderr
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        contrail(command, f"tcp://127.0.0.1:{deaf.getsockname()[1]}", "--wait", "0", status=1,
                 timeout=90)


def test_long_work_shows_progress_on_a_terminal_and_takes_it_away():
    ours, theirs = pty.openpty()
    with subprocess.Popen([CONTRAIL, "info", "-"], stdin=subprocess.PIPE, stdout=theirs,
                          stderr=theirs) as process:
        process.stdin.write(shared("captures/rtems6-arm-smp/stream.bin").read_bytes())
        process.stdin.flush()
        assert select.select([ours], [], [], 90)[0]
        process.stdin.close()
        assert process.wait(timeout=90) == 0
    shown = b""
    while select.select([ours], [], [], 0.2)[0]:
        shown += os.read(ours, 65536)
    progress, _, rest = shown.rpartition(b"\r\033[K")
    assert b"Captured" in progress and b"Captured" not in rest and b"sched_switch" in rest


def test_live_input_prints_as_it_arrives_and_ends_on_ctrl_c():
    data = shared("captures/rtems6-arm-smp/stream.bin").read_bytes()
    with socket.create_server(("127.0.0.1", 0)) as server, subprocess.Popen(
            [CONTRAIL, "print", f"tcp://127.0.0.1:{server.getsockname()[1]}"],
            stdout=subprocess.PIPE) as process:
        with server.accept()[0] as link:
            link.sendall(data[:40_000])
            assert select.select([process.stdout], [], [], 90)[0]
            early = os.read(process.stdout.fileno(), 100)
            process.send_signal(signal.SIGINT)
            text = early + process.stdout.read()
            assert process.wait() == 0
    assert b"sched_switch" in text and text.endswith(b"}\n")


def test_live_input_ends_at_the_end_time():
    data = shared("captures/rtems6-arm-smp/stream.bin").read_bytes()
    with socket.create_server(("127.0.0.1", 0)) as server, subprocess.Popen(
            [CONTRAIL, "print", f"tcp://127.0.0.1:{server.getsockname()[1]}", "--end", "+10ms"],
            stdout=subprocess.PIPE) as process:
        with server.accept()[0] as link:
            link.sendall(data[:40_000])
            assert process.communicate(timeout=90)[0] and process.returncode == 0
