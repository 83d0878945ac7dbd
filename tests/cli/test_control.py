"""contrail control, against a target on this machine and against the firmware on QEMU."""

import contextlib
import json
import os
import random
import re
import signal
import socket
import struct
import subprocess
import threading

import pytest

from firmware_harness import BOARDS, build as build_firmware, start as start_qemu
from harness import CONTRAIL, contrail, run, tool, wait_until
from maps_harness import Play, Server, build, numbers, story
from recorder_harness import Trace


@contextlib.contextmanager
def capturing(url, directory):
    """Runs `contrail convert` until the end of the block."""
    convert = subprocess.Popen([CONTRAIL, "convert", url, "-o", directory], stderr=subprocess.PIPE)
    raw = directory / "capture.bin"
    try:
        wait_until(lambda: raw.exists() and raw.stat().st_size > 0)
        yield raw
    finally:
        convert.send_signal(signal.SIGINT)
        _, messages = convert.communicate(timeout=30)
    assert convert.returncode == 0, messages


def events_so_far(raw):
    printed = contrail("print", "--format=jsonl", "-", stdin=raw.read_bytes(), status=None)
    return [json.loads(line) for line in printed.stdout.splitlines()]


def wait_for_event(raw, is_last):
    wait_until(lambda: any(map(is_last, events_so_far(raw))))


def test_setting_and_reading_back():
    with Server() as target:
        assert target.control().stdout == "reset  # recording\n"
        shown = target.control("disable", "other", "job", "stop on number nth 2", "rearm").stdout
        assert sorted(shown.splitlines()) == [
            "disable event job", "disable event other", "reset  # recording",
            "stop on number nth 2  # trigger 1: armed, hits 0, fired 0"]
        target.do("number 1", "number 2")
        assert "# stopped" in target.control().stdout
        assert target.control("-q", "reset").stdout == ""
        listed = target.control("--list").stdout.splitlines()
        assert listed == target.do("maps list") and len("".join(listed)) > 1024


def test_events_wait_for_a_capture_while_only_control_connects(tmp_path):
    with Server() as target:
        target.do(*numbers(1, 300))
        assert target.control("stop").stderr == ""
        with capturing(target.url, tmp_path / "trace") as raw:
            wait_for_event(raw, lambda event: event["fields"].get("value") == 300)
    assert story(Trace(tmp_path / "trace")) == list(range(1, 301))


def test_control_shares_the_link_of_a_capture(tmp_path):
    with Server() as target, capturing(target.url, tmp_path / "trace") as raw:
        target.do("number 1", "other 2")
        target.control("disable number")
        target.do("number 3", "other 4")
        others = [subprocess.Popen([CONTRAIL, "control", "-q", f"tcp://localhost:{target.port}",
                                    f"disable thread {thread}"]) for thread in range(5, 9)]
        assert [other.wait() for other in others] == [0] * 4
        assert target.control("start on other before 1 after 0").stdout.count("disable thread") == 4
        target.do("begin 5", "begin 6", "other 7", "other 8")
        wait_for_event(raw, lambda event: event["fields"].get("value") == 7)
    assert story(Trace(tmp_path / "trace")) == [1, 2, 4, 6, "!", 7]


def test_control_shares_the_link_of_print():
    with Server() as target:
        printing = subprocess.Popen([CONTRAIL, "print", "--event", "number", "--event", "other",
                                     target.url], stdout=subprocess.PIPE)
        try:
            target.do("number 11")
            assert b"11" in printing.stdout.readline()
            target.control("disable number")
            target.do("number 22", "other 33")
            assert b"value = 33" in printing.stdout.readline()
        finally:
            printing.terminate()
            printing.communicate()


@pytest.mark.parametrize("start, end", [(b"", b"\n"), (b"\xef\xbb\xbf", b"\r\n"), (b"", b"\r")])
def test_a_file_of_statements(tmp_path, start, end):
    lines = [b"# Only the radio", b"", b"\tonly thread 'a;b#c'  # by name",
             b"stop on job; disable job"]
    (tmp_path / "maps").write_bytes(start + end.join(lines))
    with Server() as target:
        shown = target.control("-f", tmp_path / "maps").stdout
        assert shown.splitlines()[1:] == [
            "disable thread *", 'enable thread "a;b#c"',
            "stop on job  # trigger 1: armed, hits 0, fired 0", "disable event job"]
        assert target.control("-f", "-", stdin=shown.encode()).stdout == shown


def test_a_long_script_is_checked_whole_before_any_of_it_applies(tmp_path):
    names = " ".join(["number", "other"] * 100)
    (tmp_path / "maps").write_text(f"only event {names} job\n" + "enable scale\n" * 50 +
                                   "enable nil")
    with Server() as target:
        refusal = target.control("-f", tmp_path / "maps", status=1).stderr
        assert "maps: line 52: 'enable nil': at 'nil': no event or traced function" in refusal
        assert target.control().stdout == "reset  # recording\n"
        shown = target.control(f"only event job {names}").stdout
        assert "disable event mixed" in shown and not re.search("number|other|job", shown)


@pytest.mark.parametrize("arguments, status, message", [
    ([], 2, "expected a target first"),
    (["trace.bin", "reset"], 2, "expected a target first"),
    (["URL", "freeze on job over 2"], 2, "at '2': expected a time"),
    (["URL", "enable job", "stop on job if size > 1"], 1, "at 'size': there is no such field"),
    (["URL", "enable " + "x" * 300], 1, "too long for the control channel"),
    (["URL", "-f", "no-such-file"], 1, "no-such-file"),
    (["serial://no-such-device"], 1, "cannot use no-such-device as a serial port"),
])
def test_mistakes_are_explained(arguments, status, message):
    with Server() as target:
        arguments = [target.url if word == "URL" else word for word in arguments]
        assert message in contrail("control", *arguments, status=status).stderr


def test_a_target_that_does_not_answer():
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"tcp://127.0.0.1:{server.getsockname()[1]}"
        assert "no answer in 0.5 s" in contrail("control", "--wait=0.5", url, status=1).stderr


def test_lost_requests_and_replies_do_not_lose_or_double_a_statement():
    def forward(source, sink, lost):
        with contextlib.suppress(OSError):
            for count, data in enumerate(iter(lambda: source.recv(4096), b"")):
                if not lost(count, data):
                    sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)

    requests = []

    def lose_request(count, data):
        requests.append(data)
        return count == 0

    def lose_reply(count, data):
        return len([request for request in requests if b"stop on" in request]) == 1

    with Server() as target, socket.create_server(("127.0.0.1", 0)) as proxy:
        url = f"tcp://127.0.0.1:{proxy.getsockname()[1]}"
        control = subprocess.Popen([CONTRAIL, "control", url, "stop on job"],
                                   stdout=subprocess.PIPE, text=True)
        link = socket.create_connection(("127.0.0.1", target.port))
        with proxy.accept()[0] as host, link:
            back = threading.Thread(target=forward, args=(link, host, lose_reply))
            back.start()
            forward(host, link, lose_request)
            back.join()
        assert control.communicate()[0].count("stop on job") == 1
    assert len([request for request in requests if b"stop on" in request]) > 1


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    return crc ^ 0xFFFFFFFF


def request(number, action, text=b"", position=0):
    body = b"%08x%08x%sy%s" % (number, position, action, text)
    return b"\n//ct?%08x%s\n" % (crc32c(body), body)


def replies(stream):
    """The id and whether it is a refusal, for each reply among the frames."""
    return [struct.unpack("<I6xH", match) for match in
            re.findall(rb"\xc1\x43\x9e\x02\x09.{15}(.{12})", stream, re.S)]


def test_the_target_ignores_damaged_requests():
    good = request(1, b"a", b"disable number")
    damaged = [good[:at] + bytes([good[at] ^ 1 << bit]) + good[at + 1:]
               for at in range(1, len(good) - 1) for bit in range(8)]
    damaged += [good[:at] for at in range(len(good) - 1)] + [request(2, b"a", b"stop" + b" " * 300)]
    play = Play([line for data in damaged for line in (f"receive {data.hex()}", "drain")],
                f"number 1|receive {good.hex()}|number 2")
    assert play.story == [1] and replies(play.bytes) == [(1, False)]


def test_the_target_answers_any_intact_request_and_goes_on():
    chance = random.Random(5)
    lines = []
    for number in range(2000):
        text = bytes(chance.choices(range(14, 256), k=chance.randrange(220)))
        data = request(number, bytes([chance.choice(b"icaslx")]),
                       chance.choice([b"", b"enable ", b"stop on mixed if "]) + text[:200],
                       chance.getrandbits(chance.randint(1, 32)))
        lines += [f"receive {data.hex()}", "drain"]
    play = Play(lines, "number 1")
    assert play.story == [1] and [number for number, _ in replies(play.bytes)] == list(range(2000))


def test_names_come_from_the_elf_file_if_the_target_has_none(tmp_path):
    elf = build_firmware("cortex-m", "-DCONTROL", "-DCONTRAIL_DESCRIPTIONS_IN_ELF=1")
    with firmware("cortex-m", elf, "tcp") as url:
        assert "give that with -e" in contrail("control", url, "disable ball", status=1).stderr
        assert "build id differs" in contrail("control", "-e", build(), url, status=1).stderr
        shown = contrail("control", "-e", elf, url, "disable filter ball",
                         "freeze on filter over 1us if job >= 3",
                         "stop on switch from 9 to control").stdout
        assert "freeze on filter over 1us if job >= 3  # trigger 1" in shown
        assert shown.count("disable event filter\n") == shown.count("disable event ball\n") == 1
        wait_until(lambda: "# frozen" in contrail("control", url).stdout)


@contextlib.contextmanager
def firmware(board, elf, link):
    """The URL of the UART of a firmware that runs until the end of the block."""
    if link == "tcp":
        with socket.create_server(("127.0.0.1", 0)) as spare:
            port = spare.getsockname()[1]
        qemu = start_qemu(board, elf, f"tcp:127.0.0.1:{port},server")
        url = f"tcp://127.0.0.1:{port}"
    else:
        program, *options = BOARDS[board][1].split()
        qemu = subprocess.Popen([tool(program), *options, "-display", "none", "-serial", "pty",
                                 "-kernel", elf], stdout=subprocess.PIPE, text=True)
        url = "serial://" + re.search(r"/dev/\S+", qemu.stdout.readline())[0] + "?baud=115200"
    try:
        yield url
    finally:
        qemu.kill()
        qemu.communicate()


def count_around_trigger(events):
    """Records at the trigger's time, and after it. The host makes two events of a wake-up."""
    fired, = [event["time_ns"] for event in events if event["name"] == "trigger_fired"]
    times = [event["time_ns"] for event in events if event["name"] != "sched_wakeup"]
    return times.count(fired), sum(time > fired for time in times)


@pytest.mark.parametrize("board, link", [("cortex-m", "serial"), ("riscv", "tcp")])
def test_a_freeze_set_over_the_uart_during_a_capture(board, link, tmp_path):
    with firmware(board, build_firmware(board, "-DCONTROL"), link) as url:
        with capturing(url, tmp_path / "trace") as raw:
            wait_for_event(raw, lambda event: event["name"] == "sample")
            contrail("control", url, "stop")
            contrail("control", url, "freeze on filter over 2ms nth 3 before 50 after 200", "start")
            wait_until(lambda: "# frozen" in contrail("control", url).stdout)
            wait_for_event(raw, lambda event: event["name"] == "trigger_fired")
            # A frozen target is still sending: the exit, the trigger's mark and 200 more.
            wait_until(lambda: sum(count_around_trigger(events_so_far(raw))) >= 202)
            assert "enable event sample  # channel value" in contrail("control", url, "-l").stdout
    events = Trace(tmp_path / "trace").events
    fired, = [event["time_ns"] for event in events if event["name"] == "trigger_fired"]
    calls = [event for event in events if "func_e" in event["name"] and event["time_ns"] <= fired]
    assert calls[-1]["name"].endswith("func_exit") and calls[-1]["time_ns"] == fired
    assert fired - calls[-2]["time_ns"] > 2000000
    at_trigger, later = count_around_trigger(events)
    # Other harts may record while the trigger is firing.
    assert 202 - at_trigger <= later <= (200 if board == "cortex-m" else 250)
    samples = [event["fields"]["value"] for event in events if event["name"] == "sample"]
    assert samples[-1] - samples[0] > len(samples)


def test_the_control_channel_is_absent_unless_the_firmware_asks(tmp_path):
    def symbols(*defines):
        return run(tool("arm-none-eabi-nm"), build_firmware("cortex-m", *defines)).stdout
    assert "contrail_control_receive" in symbols("-DCONTROL")
    assert not re.search("contrail_(control|maps|trigger)", symbols())


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can play another user")
def test_a_capture_lends_its_link_only_to_its_own_user(tmp_path):
    with Server() as target, capturing(target.url, tmp_path / "trace"):
        with open(CONTRAIL, "rb") as program:
            refusal = run(f"/proc/self/fd/{program.fileno()}", "control", target.url, "stop",
                          user=65534, pass_fds=[program.fileno()], status=None).stderr
        assert "another user's capture" in refusal
        assert target.control().stdout == "reset  # recording\n"
