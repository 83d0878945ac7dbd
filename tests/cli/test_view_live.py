"""`contrail view` on a pipe, a TCP connection and a serial port, which may stall or vanish."""

import contextlib
import os
import pty
import signal
import socket
import struct
import termios
import time

import pytest

import view_traces
from harness import contrail, wait_until
from schedules import stats
from view_server import assert_agrees_with_stats, serve, table_in

STREAM = view_traces.long_stream()


@contextlib.contextmanager
def over_tcp(*arguments, status=0):
    """Gives the server, a function that sends, and one that ends the link."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        url = f"tcp://127.0.0.1:{listener.getsockname()[1]}"
        with serve(url, *arguments, status=status) as server, listener.accept()[0] as link:
            if status != 0:  # A reset, as from a target that has restarted.
                link.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            yield server, link.sendall, link.close


@contextlib.contextmanager
def over_serial(*arguments, status=0):
    target, port = pty.openpty()
    with open(target, "wb") as line, open(port, "rb"), \
            serve(f"serial://{os.ttyname(port)}?baud=57600", *arguments, status=status) as server:
        wait_until(lambda: termios.tcgetattr(port)[4] == termios.B57600)
        yield server, lambda data: (line.write(data), line.flush()), line.close


@pytest.mark.parametrize("connect, status", [(over_tcp, 0), (over_tcp, 3), (over_serial, 0)])
def test_a_source_stalls_goes_on_and_vanishes(tmp_path, connect, status):
    saved, middle = tmp_path / "saved.bin", len(STREAM) // 2 + 3
    with connect("--save", saved, status=status) as (server, send, vanish):
        assert server.ask("outline")["events"] == 0
        send(STREAM[:middle])
        wait_until(lambda: saved.stat().st_size == middle and server.ask("outline")["events"])
        time.sleep(0.3)
        stalled = server.ask("outline")
        assert stalled["is_live"] and table_in(server.ask("figures"), "thread")["rows"]
        assert 0 < stalled["held_records"] < middle / 8 / 2
        wait_until(lambda: server.ask("outline")["quiet_ms"] > 300)
        assert server.ask("pieces", lanes=0, begin=0, end=stalled["end"], cell=1000)["spans"]

        send(STREAM[middle:])
        wait_until(lambda: saved.read_bytes() == STREAM)
        wait_until(lambda: server.ask("outline")["end"] > stalled["end"])
        vanish()
        wait_until(lambda: not server.ask("outline")["is_live"])
        assert any("broke off" in text for text in server.ask("outline")["failures"]) == (
            status == 3)
        with serve(saved) as later:
            # The bytes do not show that the link was reset.
            assert [event for event in server.events() if event[1] != "COVERAGE"] == list(
                later.events())
        if status == 0:
            assert_agrees_with_stats(server.ask("figures"), stats(saved))


def test_a_target_that_never_answers_leaves_no_capture(tmp_path):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        result = contrail("view", f"tcp://127.0.0.1:{unheard.getsockname()[1]}", "--wait=0.2",
                          "--save", tmp_path / "saved.bin", status=1)
    assert "Waiting" in result.stderr and "cannot connect" in result.stderr
    assert not list(tmp_path.iterdir())


def test_a_live_capture_outlasts_the_first_interrupt(tmp_path):
    saved = tmp_path / "saved.bin"
    with serve("-", "--save", saved, feed=STREAM) as server:
        wait_until(lambda: server.ask("outline")["events"] > 0 and saved.read_bytes() == STREAM)
        assert server.ask("outline")["is_live"]
        server.process.send_signal(signal.SIGINT)
        wait_until(lambda: not server.ask("outline")["is_live"])
        assert_agrees_with_stats(server.ask("figures"), stats(saved))
    assert "File exists" in contrail("view", "-", "--save", saved, status=1).stderr
    assert saved.read_bytes() == STREAM
