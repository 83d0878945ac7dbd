"""TCP, serial ports and pipes, on this machine."""

import json
import os
import pty
import random
import resource
import signal
import socket
import struct
import termios

import pytest

from babeltrace import Trace
from converting import Conversion, bound_socket, capturing, converting
from harness import contrail, wait_until
from records import WRAP, Run, Target, as_log

RUN = Run(Target(cpus=2), length=20)


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    return Conversion(tmp_path_factory.mktemp("file"), RUN.stream).trace().events


@pytest.mark.parametrize("address, words", [
    ("127.0.0.1", "tcp://localhost:{}"), ("::1", "tcp://[::1]:{}"), ("127.0.0.1", "-p {}"),
    ("::1", "--host=::1 --port={}")])
def test_tcp_from_a_target_that_is_still_booting(address, words, expected, tmp_path):
    with bound_socket(address) as (server, port), \
            converting(*words.format(port).split(), "-o", tmp_path) as process:
        assert b"Waiting" in process.stderr.readline()
        server.listen()
        with server.accept()[0] as connection:
            connection.sendall(RUN.stream)
        assert process.wait(30) == 0
    assert Trace(tmp_path).events == expected
    assert (tmp_path / "capture.bin").read_bytes() == RUN.stream


def test_a_target_that_never_answers(tmp_path):
    with bound_socket() as (_, port):
        result = contrail("convert", f"tcp://127.0.0.1:{port}", "--wait=0.2", "-o",
                          tmp_path / "a/b", status=1)
    assert "cannot connect" in result.stderr and not list(tmp_path.iterdir())


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupt_completes_the_trace(interrupt, expected, tmp_path):
    with capturing(tmp_path, RUN.stream + b"\1\2\3") as (process, _):
        process.send_signal(interrupt)
        assert process.wait(30) == 0
    assert Trace(tmp_path).events == expected


def test_a_dropped_link_keeps_all_that_arrived(expected, tmp_path):
    with capturing(tmp_path, RUN.stream) as (process, connection):
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        connection.close()
        assert process.wait(30) == 3
    *events, note = Trace(tmp_path).events
    assert events == expected and note.name == "COVERAGE"


@pytest.mark.parametrize("version, cpus", [(10, 1), (10, 3), (9, 2)])
def test_a_killed_capture_lacks_only_what_was_held_back(version, cpus, tmp_path):
    run = Run(Target(version=version, cpus=cpus), length=20)
    held_back_wraps = 1 + (2 if version == 10 else 4) * run.drain_period
    due = {data for data, (_, ticks) in run.markers.items()
           if ticks < (run.length - held_back_wraps) * WRAP}

    def written():
        lines = contrail("print", "--format=jsonl", "--event=USER_0", tmp_path, status=None).stdout
        return {json.loads(line)["fields"]["data"] for line in lines.splitlines()}

    with capturing(tmp_path, run.stream) as (process, _):
        wait_until(lambda: due <= written())
        process.kill()
    assert due <= {event.fields["data"] for event in Trace(tmp_path).named("USER_0")}


def test_no_packet_of_a_capture_crosses_a_page(tmp_path):
    """The kernel may end a killed process's write at any page boundary."""
    contrail("convert", "-", "-o", tmp_path, stdin=RUN.stream)
    stream = tmp_path / "kernel/stream_0"
    for pages in range(stream.stat().st_size // 4096, 0, -3):
        os.truncate(stream, pages * 4096)
        assert Trace(tmp_path).events


def test_a_full_disk_leaves_a_trace_that_opens(tmp_path):
    (tmp_path / "input").write_bytes(Run(Target(), length=60, mean_step=0.0005).stream)
    result = contrail("convert", tmp_path / "input", "-o", tmp_path / "trace", status=1,
                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (700_000,) * 2))
    assert "stream_0: File too large" in result.stderr
    assert len(Trace(tmp_path / "trace").events) > 10_000


@pytest.mark.parametrize("data", [RUN.stream, "\r\n".join(as_log(RUN.stream, True)).encode()],
                         ids=["binary", "log"])
def test_a_serial_console(data, expected, tmp_path):
    target, port = pty.openpty()
    with converting(f"serial://{os.ttyname(port)}?baud=57600", "-o", tmp_path) as process:
        wait_until(lambda: termios.tcgetattr(port)[4] == termios.B57600)
        with open(target, "wb") as line:
            line.write(data)
            line.flush()
            wait_until(lambda: (tmp_path / "capture.bin").stat().st_size == len(data))
        assert process.wait(30) == 0
    os.close(port)
    assert Trace(tmp_path).events == expected


def test_a_pipe_that_brings_no_trace_leaves_nothing_and_replaces_nothing(tmp_path):
    noise = random.Random(1).randbytes(5000)
    contrail("convert", "-", "-o", tmp_path / "new", stdin=noise, status=1)
    assert not (tmp_path / "new").exists()
    contrail("convert", "-", "-o", tmp_path, stdin=RUN.stream)
    contrail("convert", "-", "-o", tmp_path, "--force", stdin=noise, status=1)
    assert (tmp_path / "capture.bin").read_bytes() == RUN.stream and Trace(tmp_path).events


def test_a_capture_of_an_unknown_version_is_kept(tmp_path):
    data = Target(version=11).head()
    assert "kept" in contrail("convert", "-", "-o", tmp_path, stdin=data, status=1).stderr
    assert (tmp_path / "capture.bin").read_bytes() == data


def test_a_capture_too_damaged_to_read_is_kept(tmp_path):
    lines = as_log(RUN.stream)
    data = "\n".join([*lines[:3], "?" + lines[3][1:], *lines[4:]]).encode()
    assert "kept" in contrail("convert", "-", "-o", tmp_path, stdin=data, status=1).stderr
    assert (tmp_path / "capture.bin").read_bytes() == data
