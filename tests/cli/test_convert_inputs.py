"""Encodings, logs as people save them, several boots, and damage."""

import base64
import gzip
import json
import random
import socket
import subprocess
import zlib

import pytest

from babeltrace import Trace
from converting import Conversion, files_in
from harness import CONTRAIL, ROOT
from records import LAYOUTS, Run, Target, as_log

RUN = Run(Target("be32", cpus=2), length=3)
OTHER = Run(Target("le64", version=9), seed=2, length=3)


def markers(trace):
    return {event.fields["data"]: (event.cpu, event.time) for event in trace.named("USER_0")}


def true_markers(run):
    return {data: (cpu, run.uptime_ns(ticks)) for data, (cpu, ticks) in run.markers.items()}


def joined(lines, ending="\n"):
    return "".join(line + ending for line in lines).encode()


def with_noise(lines):
    noise = ["hk: uptime 391 ms, 206 packets", "OK", "done", "-" * 76, "0123abcd" * 16, ""]
    return [part for i, line in enumerate(lines) for part in (line, noise[i % len(noise)])]


def interrupted(lines, output="cpu1: watchdog fed\n", column=30, row=9):
    broken = lines[row][:column] + output + lines[row][column:]
    return [*lines[:row], *broken.split("\n"), *lines[row + 1:]]


def stamped(lines):
    return [f"[{i * 0.37:8.3f}] {line}" for i, line in enumerate(lines)]


SAVED_AS = {
    "crlf": lambda lines: joined(lines, "\r\n"),
    "cr cr lf": lambda lines: joined(lines, "\r\r\n"),
    "cr": lambda lines: joined(lines, "\r"),
    "trailing space": lambda lines: joined(lines, "  \n"),
    "utf-16": lambda lines: joined(lines, "\r\n").decode().encode("utf-16"),
    "byte order mark": lambda lines: b"\xef\xbb\xbf" + joined(lines[2:]),
    "time stamps": lambda lines: joined(stamped(lines)),
    "syslog": lambda lines: joined(f"Jan  2 10:00:{i % 60:02} rig uart[{i}]: {line}"
                                   for i, line in enumerate(lines)),
    "prefix that touches": lambda lines: joined(f"10:00:{i:05}{line}"
                                                for i, line in enumerate(lines)),
    "quoted": lambda lines: joined(f"> {line}" for line in lines),
    "colour": lambda lines: joined(f"\x1b[0;32m{line[:9]}\x1b[1m{line[9:]}\x1b[0m\x1b[K"
                                   for line in lines),
    "other output": lambda lines: joined(with_noise(lines)),
    "other output, stamped": lambda lines: joined(stamped(with_noise(lines)), "\r\n"),
    "output within a line": lambda lines: joined(interrupted(lines)),
    "output before a line's end": lambda lines: joined(interrupted(lines, column=76), "\r\n"),
    "and stamped": lambda lines: joined(stamped(interrupted(lines, column=76))),
    "and just before the last line": lambda lines: joined(interrupted(lines, column=76, row=-4)),
    "a word within a line": lambda lines: joined(interrupted(lines, "tick\n")),
    "lines within a line": lambda lines: joined(interrupted(lines, "\n*** low power ***\nOK\n")),
    "visible cr": lambda lines: joined(lines, "^M\n"),
    "json": lambda lines: joined(json.dumps({"at": i, "log": line + "\r\n"})
                                 for i, line in enumerate(lines)),
    "no END line": lambda lines: joined(lines[:-2] + ["system halted", "OK"]),
    "restarted at once": lambda lines: joined(lines[:3] + lines),
    "restarted": lambda lines: joined(lines[:12] + [lines[12][:21], ""] + lines[2:]),
    "restarted twice": lambda lines: joined(lines[:14] + lines[2:9] + lines[2:]),
    "gzipped": lambda lines: gzip.compress(joined(lines)),
}

ENCODED_AS = {
    "gzip": gzip.compress,
    "gzip in two members": lambda data: gzip.compress(data[:99]) + gzip.compress(data[99:]),
    "zlib": zlib.compress,
    "base64": base64.encodebytes,
    "base64 on one line": base64.b64encode,
    "base64 of zlib": lambda data: base64.encodebytes(zlib.compress(data)),
    "after a banner": lambda data: b"U-Boot 2026.01\r\nStarting: " + data,
}


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    conversion = Conversion(tmp_path_factory.mktemp("clean"), RUN.stream)
    assert markers(conversion.trace()) == true_markers(RUN)
    return conversion.files()


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("way", SAVED_AS)
def test_logs_as_people_save_them(way, compressed, clean, tmp_path):
    assert Conversion(tmp_path, SAVED_AS[way](as_log(RUN.stream, compressed))).files() == clean


def test_a_word_does_not_fill_up_the_last_line(tmp_path):
    stream = RUN.stream
    while len(stream) % 57 != 54:
        stream = stream[:-8]
    lines = as_log(stream)
    assert Conversion(tmp_path, [*lines[:-2], "done", *lines[-2:]]).files() == \
        Conversion(tmp_path, stream).files()


@pytest.mark.parametrize("way", ENCODED_AS)
def test_encodings(way, clean, tmp_path):
    assert Conversion(tmp_path, ENCODED_AS[way](RUN.stream)).files() == clean


def test_a_long_line_of_base64(tmp_path):
    stream = Run(Target(), mean_step=0.001).stream
    assert Conversion(tmp_path, base64.b64encode(stream)).files() == \
        Conversion(tmp_path, stream).files()


def damage(data, seed):
    chance = random.Random(seed)
    at = chance.randrange(len(data) // 4, len(data) * 3 // 4)
    return data[:at] + chance.choice([b"", bytes(99), chance.randbytes(301)]) + \
        data[at + chance.choice([1, 2, 3, 5, 57, 150]):]


@pytest.mark.parametrize("seed", range(10))
def test_any_chunking_gives_the_same_trace(seed, tmp_path):
    run = Run(Target(list(LAYOUTS)[seed % 4], 9 + seed % 2, cpus=2, ring=64), seed, length=5)
    data = [run.stream, damage(run.stream, seed) + OTHER.stream, gzip.compress(run.stream),
            SAVED_AS["other output, stamped"](as_log(run.stream)),
            SAVED_AS["restarted"](as_log(run.stream, True))][seed % 5]
    whole = Conversion(tmp_path, data, status=None)

    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)  # A read gets just one send.
    with ours, theirs, subprocess.Popen([CONTRAIL, "convert", "-", "-o", tmp_path / "pieces"],
                                        stdin=theirs, stderr=subprocess.DEVNULL) as process:
        chance, at = random.Random(seed), 0
        while at < len(data):
            at += ours.send(data[at:at + chance.choice([1, 1, 2, 7, 13, 100, 999])])
        ours.shutdown(socket.SHUT_WR)
    assert process.returncode == whole.status
    for boot in {name.rpartition("kernel")[0] for name in whole.files()}:
        pieces = Trace(tmp_path / "pieces" / boot)
        assert pieces.events == whole.trace(boot).events
        assert pieces.lost() == whole.trace(boot).lost()
    assert (tmp_path / "pieces/capture.bin").read_bytes() == data


@pytest.mark.parametrize("data", [
    RUN.stream + OTHER.stream,
    joined(as_log(RUN.stream) + as_log(OTHER.stream, True)),
    joined(as_log(RUN.stream, True)[:-2] + as_log(OTHER.stream)),
    zlib.compress(RUN.stream) + zlib.compress(OTHER.stream),
    base64.encodebytes(RUN.stream) + base64.encodebytes(OTHER.stream),
], ids=["raw", "log", "log without the first END", "zlib", "base64"])
def test_each_boot_is_a_trace(data, tmp_path):
    conversion = Conversion(tmp_path, data)
    assert sorted(path.name for path in conversion.output.iterdir()) == ["boot-1", "boot-2"]
    assert markers(conversion.trace("boot-1")) == true_markers(RUN)
    assert markers(conversion.trace("boot-2")) == true_markers(OTHER)


@pytest.mark.parametrize("join", [b"".join, lambda boots: sum(map(as_log, boots), [])],
                         ids=["raw", "log"])
def test_a_spoilt_head_costs_only_its_own_boot(join, tmp_path):
    spoilt = RUN.stream[:12] + b"\0\0\1\x0a" + RUN.stream[16:]
    conversion = Conversion(tmp_path, join([RUN.stream, spoilt, OTHER.stream]), status=3)
    assert "version 266" in conversion.messages
    assert markers(conversion.trace("boot-1")) == true_markers(RUN)
    assert markers(conversion.trace("boot-2")) == true_markers(OTHER)


def test_the_same_dump_twice_is_two_boots(tmp_path):
    conversion = Conversion(tmp_path, joined(as_log(RUN.stream)[:-2] + as_log(RUN.stream)))
    assert markers(conversion.trace("boot-1")) == markers(conversion.trace("boot-2"))


@pytest.mark.parametrize("run", [RUN, OTHER], ids=["32", "64"])
@pytest.mark.parametrize("cut", range(1, 8))
def test_a_reboot_in_the_middle_of_an_item(run, cut, tmp_path):
    conversion = Conversion(tmp_path, run.stream[:-cut] + RUN.stream, status=3)
    assert len(true_markers(run).items() - markers(conversion.trace("boot-1")).items()) <= 1
    assert markers(conversion.trace("boot-2")) == true_markers(RUN)


@pytest.mark.parametrize("version", [9, 10])
def test_a_cut_at_any_byte(version, tmp_path):
    run = Run(Target("le64" if version == 9 else "be32", version, cpus=2), length=1.2,
              mean_step=0.4)
    size = run.target.item_size
    for length in range(len(run.stream)):
        conversion = Conversion(tmp_path, run.stream[:length], status=None)
        if length < 8:
            assert conversion.status == 1 and not conversion.output.exists()
            continue
        assert conversion.status == 3 or (conversion.status == 0 and (length - 8) % size == 0)
        if length % 5 == 0:
            whole_items = run.stream[:length - (length - 8) % size]
            assert set(markers(conversion.trace())) == {
                data for data, (_, ticks) in run.markers.items()
                if run.target.encode([("USER_0", ticks, data)]) in whole_items}


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("lines, characters", [(30, 0), (31, 0), (32, 0), (33, 17), (34, 40)])
def test_a_cut_log(lines, characters, compressed, tmp_path):
    log = as_log(RUN.stream, compressed)
    conversion = Conversion(tmp_path, joined(log[:lines]) + log[lines][:characters].encode(),
                            status=3)
    assert "cut short" in conversion.messages
    assert len(markers(conversion.trace())) > 50
    assert markers(conversion.trace()).items() <= true_markers(RUN).items()


@pytest.mark.parametrize("seed", range(40))
def test_damage_costs_little_and_invents_nothing(seed, tmp_path):
    run = Run(Target(list(LAYOUTS)[seed % 4], 9 + seed // 4 % 2, cpus=1 + seed % 3), seed, length=6,
              mean_step=0.004)
    data = damage(run.stream, seed)
    if (len(data) - len(run.stream)) % run.target.item_size == 0:
        data += b"\0"
    conversion = Conversion(tmp_path, data, status=3)
    trace = conversion.trace()
    assert trace.lost() > 0 and "offset" in conversion.messages
    assert {event.name for event in trace.events} <= {
        "USER_0", "sched_switch", "THREAD_STACK_CURRENT", "THREAD_SWITCH_OUT", "UPTIME_LOW",
        "UPTIME_HIGH", "UNRELIABLE_TIME", "COVERAGE", "lttng_statedump_process_state"}
    truth = true_markers(run)
    for event in trace.named("USER_0"):
        cpu, time = truth[event.fields["data"]]
        assert event.cpu == cpu and (event.time == time or trace.is_flagged(event))
    assert len(markers(trace)) > 0.9 * len(truth)


@pytest.mark.parametrize("blank", [b"\0", b"\xff"])
def test_blank_memory_after_the_end_costs_nothing(blank, tmp_path):
    trace = Conversion(tmp_path, RUN.stream + blank * 4096, status=3).trace()
    assert markers(trace) == true_markers(RUN) and trace.lost() == 0


@pytest.mark.parametrize("start, size", [(1001, 31), (1203, 512), (1400, 800)])
def test_erased_flash_holds_no_events(start, size, tmp_path):
    data = RUN.stream[:start] + b"\xff" * size + RUN.stream[start + size:]
    trace = Conversion(tmp_path, data, status=3).trace()
    assert not trace.named("USER_511") and markers(trace).items() <= true_markers(RUN).items()


def test_items_out_of_step_are_taken_back(tmp_path):
    """Four bytes on, data is read as events, and for long these are all possible ones."""
    target, chance = Target(), random.Random(1)
    items = [("USER_0", i * 50, chance.getrandbits(22) << 10 | 600) for i in range(300)]
    items += [("USER_0", i * 50, 0) for i in range(300, 340)]
    body = target.encode(items)
    data = target.head() + target.chunk(0, target.anchor(0)) + body[:400] + body[404:]
    trace = Conversion(tmp_path, data, status=3).trace()
    assert {event.name for event in trace.events} <= {"USER_0", "UPTIME_LOW", "UPTIME_HIGH",
                                                      "UNRELIABLE_TIME", "COVERAGE"}
    assert len(trace.named("USER_0")) > 40


@pytest.mark.parametrize("cpus", [2, 4])
def test_damage_across_chunks_moves_no_event_to_another_cpu(cpus, tmp_path):
    target = Target(cpus=cpus)
    chunks = [target.chunk(cpu, target.anchor(start) + [("USER_0", start + i * 50, cpu)
                                                        for i in range(100)])
              for start in (0, 9000) for cpu in range(cpus)]
    data = target.head() + chunks[0][:320] + chunks[1][483:] + b"".join(chunks[2:])
    events = Conversion(tmp_path, data, status=3).trace().named("USER_0")
    assert len(events) > cpus * 100
    assert all(event.cpu == event.fields["data"] for event in events)


@pytest.mark.parametrize("spoil", [lambda line: [], lambda line: [line[1:]],
                                   lambda line: [line[:9] + "#" + line[10:]]])
def test_a_damaged_line(spoil, tmp_path):
    log = as_log(RUN.stream)
    conversion = Conversion(tmp_path, log[:40] + spoil(log[40]) + log[41:], status=3)
    found = markers(conversion.trace())
    assert found.items() <= true_markers(RUN).items() and len(found) > 0.9 * len(RUN.markers)


@pytest.mark.parametrize("data", [
    b"", b"hello\n", random.Random(1).randbytes(100_000), bytes(20_000_000), gzip.compress(b"text"),
    base64.encodebytes(b"no recording" * 20), (ROOT / "CMakeLists.txt").read_bytes(),
], ids=range(7))
def test_what_is_no_trace_leaves_nothing_behind(data, tmp_path):
    conversion = Conversion(tmp_path, data, status=1)
    assert str(conversion.input) in conversion.messages and not conversion.output.exists()


@pytest.mark.parametrize("target, cause", [
    (Target(version=8), "version 8"), (Target("be64", version=11), "version 11"),
    (Target(cpus=5000), "limit is 1024 CPUs"), (Target(frequency=0), "FREQUENCY")])
@pytest.mark.parametrize("encode", [bytes, as_log])
def test_a_head_that_cannot_be_used_is_refused_by_name(target, cause, encode, tmp_path):
    conversion = Conversion(tmp_path, encode(target.head() + target.chunk(0, [])), status=1)
    assert cause in conversion.messages and not conversion.output.exists()


def test_converting_twice_gives_the_same_bytes(clean, tmp_path):
    assert files_in(Conversion(tmp_path, RUN.stream).output) == clean
