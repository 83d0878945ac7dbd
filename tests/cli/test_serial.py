"""Serial ports are held exclusively and raw. A pseudo-terminal stands in for one."""

import contextlib
import fcntl
import os
import pty
import signal
import struct
import subprocess
import termios

import pytest

from harness import CONTRAIL, contrail, wait_until
from records import Run, Target

STREAM = Run(Target(cpus=2), length=1).stream
TCGETS2, TIOCGEXCL = 0x802C542A, 0x80045440


def is_reserved(port):
    return fcntl.ioctl(port, TIOCGEXCL, bytes(4)) != bytes(4)


@pytest.fixture
def line():
    target, port = pty.openpty()
    with open(target, "wb") as writer:
        yield writer, port
    os.close(port)


@contextlib.contextmanager
def reading(name, port):
    with subprocess.Popen([CONTRAIL, "info", name], stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: is_reserved(port))
            yield
            process.send_signal(signal.SIGINT)
            process.wait(30)
        finally:
            process.kill()


@pytest.mark.parametrize("prefix", ["serial://", ""])
def test_every_byte_arrives_as_it_was_sent(prefix, line, tmp_path, monkeypatch):
    writer, port = line
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    data = STREAM + bytes(range(256))
    with reading(prefix + os.ttyname(port), port):
        writer.write(data)
        writer.flush()
        wait_until(lambda: [path.read_bytes() for path in tmp_path.glob("contrail/*")] == [data])
        assert not termios.tcgetattr(port)[3] & termios.ECHO


@pytest.mark.parametrize("prefix", ["serial://", ""])
def test_a_second_reader_is_refused(prefix, line):
    _, port = line
    with reading(f"serial://{os.ttyname(port)}", port):
        assert "is in use" in contrail("print", prefix + os.ttyname(port), status=1).stderr
        assert is_reserved(port)
    assert not is_reserved(port)


@pytest.mark.parametrize("baud", [300, 115200, 250000, 12000000])
def test_any_rate(baud, line):
    _, port = line
    with reading(f"serial://{os.ttyname(port)}?baud={baud}", port):
        assert struct.unpack("36xII", fcntl.ioctl(port, TCGETS2, bytes(44))) == (baud, baud)


def test_the_user_s_own_terminal_is_no_port(line):
    """Made raw, it would swallow Ctrl-C."""
    writer, port = line
    writer.write(b"no trace\n\x04")
    writer.flush()
    result = contrail("info", os.ttyname(port), status=1, start_new_session=True, pass_fds=[port],
                      preexec_fn=lambda: fcntl.ioctl(port, termios.TIOCSCTTY, 0))
    assert "not a recording" in result.stderr and termios.tcgetattr(port)[3] & termios.ISIG
