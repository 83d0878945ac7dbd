"""Full disks, closed pipes, targets that stall or vanish, and kill -9."""

import contextlib
import json
import os
import pty
import random
import re
import resource
import shutil
import signal
import socket
import struct
import subprocess
import termios
import time

import pytest

from babeltrace import Trace
from converting import bound_socket, capturing, converting, files_in
from harness import BUILD, CONTRAIL, contrail, run, tool, wait_until
from posix_harness import environment
from recorder_harness import FIXTURES
from records import Run, Target

RUN = Run(Target(cpus=2), length=2)
FRAMES = (FIXTURES / "version-1/stream.bin").read_bytes()
UNFINISHED = ".contrail-unfinished"


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    with open(folder / "records", "wb") as file:
        subprocess.run([BUILD / "make_records", "le32", "10", "2", "3"], stdout=file, check=True)
    (folder / "rules").write_text("cpu * switches >= 0")
    contrail("convert", "records", "-o", "trace", cwd=folder)
    return folder


@pytest.fixture
def old(tmp_path):
    """A directory with an earlier capture and its trace."""
    contrail("convert", "-", "-o", tmp_path / "old", stdin=RUN.stream)
    return tmp_path / "old"


def published(folder):
    return {name: data for name, data in files_in(folder).items() if UNFINISHED not in name}


def file_size_limit(size):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    return {"preexec_fn": limit, "restore_signals": False}


def assert_opens(trace):
    contrail("info", trace)
    run(tool("babeltrace2"), trace, "--component=sink.utils.dummy", "--end=1.01")


CONVERSIONS = ["records", "records --begin=+1ms", "trace --ctf=1.9", "trace --begin=+1ms"]
WRITERS = ["print records", "info records", "stats records", "check records --rules=rules",
           "export records", "report records --end=+1ms -o -", "convert --defaults"]


@pytest.mark.parametrize("words", CONVERSIONS)
def test_a_full_disk_spares_the_earlier_trace(words, inputs, old):
    before = files_in(old)
    result = contrail("convert", *words.split(), "-f", "-o", old, cwd=inputs, status=1,
                      **file_size_limit(300_000))
    assert "File too large" in result.stderr and files_in(old) == before


def test_a_full_disk_spares_both_captures(inputs, old):
    data = (inputs / "records").read_bytes()
    result = contrail("convert", "-", "-f", "-o", old, stdin=data, status=1,
                      **file_size_limit(1_000_000))
    earlier, = old.glob("capture.bin.*.old")
    assert earlier.name in result.stderr and earlier.read_bytes() == RUN.stream
    capture = (old / "capture.bin").read_bytes()
    assert len(capture) > 500_000 and data.startswith(capture)
    assert_opens(old)


@pytest.mark.parametrize("command", ["export", "report"])
def test_a_full_disk_spares_the_earlier_file(command, inputs, tmp_path):
    (tmp_path / "out").write_text("earlier")
    assert "File too large" in contrail(command, "records", "--end=+20ms", "-f", "-o",
                                        tmp_path / "out", cwd=inputs, status=1,
                                        **file_size_limit(5000)).stderr
    assert files_in(tmp_path) == {"out": b"earlier"}


@pytest.mark.parametrize("place", ["", "absent"])
def test_no_room_for_temporary_files(place, inputs, tmp_path):
    result = contrail("report", "records", "-o", "-", cwd=inputs, status=1,
                      env={**os.environ, "TMPDIR": str(tmp_path / place)}, **file_size_limit(5000))
    assert "set by TMPDIR" in result.stderr and not os.listdir(tmp_path)


@pytest.mark.parametrize("words", [*WRITERS, "--help", "--version", "print --help", "help link"])
def test_output_to_a_full_disk_fails(words, inputs):
    with open("/dev/full", "wb") as full:
        result = subprocess.run([CONTRAIL, *words.split()], cwd=inputs, stdout=full,
                                stderr=subprocess.PIPE)
    assert result.returncode == 1 and b"No space left" in result.stderr


@contextlib.contextmanager
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as file:
        yield file


@pytest.mark.parametrize("words", WRITERS)
def test_output_to_a_closed_pipe_ends_quietly(words, inputs):
    with closed_pipe() as pipe:
        result = subprocess.run([CONTRAIL, *words.split()], cwd=inputs, stdout=pipe,
                                stderr=subprocess.PIPE)
    assert result.returncode in (0, -signal.SIGPIPE) and b"error" not in result.stderr


def test_a_capture_outlives_the_reader_of_its_messages(tmp_path):
    with closed_pipe() as pipe:
        subprocess.run([CONTRAIL, "convert", "-", "-o", tmp_path], input=RUN.stream * 2,
                       stderr=pipe, check=True)
    assert len(Trace(tmp_path / "boot-2").named("USER_0")) == len(RUN.markers)


def without_privilege():
    """Root may write anywhere, unless it gives that up."""
    return [tool("setpriv"), "--bounding-set=-dac_override"] * (os.geteuid() == 0)


@pytest.mark.parametrize("words", ["convert records -o", "export records -o", "report records -o",
                                   "check records --rules=rules --junit", "view - --save"])
def test_an_unwritable_directory_is_named(words, inputs, tmp_path):
    tmp_path.chmod(0o555)
    result = run(*without_privilege(), CONTRAIL, *words.split(), tmp_path / "new", cwd=inputs,
                 status=1)
    assert f"{tmp_path}/new: Permission denied" in result.stderr


def test_a_replacement_that_fails_half_way_is_undone(inputs, old):
    before = files_in(old)
    (old / "ust").mkdir(0o555)
    result = run(*without_privilege(), CONTRAIL, "convert", inputs / "records", "-f", "-o", old,
                 status=1)
    assert "Permission denied" in result.stderr and files_in(old) == before


def test_two_conversions_do_not_share_a_directory(inputs, tmp_path):
    with capturing(tmp_path, RUN.stream):
        assert "another conversion" in contrail("convert", inputs / "records", "-f", "-o", tmp_path,
                                                status=1).stderr


def reset(connection):
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    connection.close()


ENDINGS = {
    "closes": lambda converter, connection: connection.close(),
    "resets": lambda converter, connection: reset(connection),
    "stalls": lambda converter, connection: converter.send_signal(signal.SIGINT),
}


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("data", [RUN.stream[:-3], FRAMES[:-40]], ids=["item", "frame"])
def test_a_target_that_breaks_off_costs_only_the_rest(data, ending, tmp_path):
    with capturing(tmp_path, data) as (converter, connection):
        ENDINGS[ending](converter, connection)
        assert converter.wait(30) == (0 if ending == "stalls" else 3)
    expected = contrail("print", "-", stdin=data, status=3).stdout
    printed = contrail("print", tmp_path).stdout
    if ending == "stalls":  # The user chose this end, so it is no cut.
        expected = re.sub(r".* COVERAGE: .*\n", "", expected)
        expected = expected.replace('"cut" : container = 2', '"interrupted" : container = 1')
    assert expected and printed == expected
    assert_opens(tmp_path)


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("data", [RUN.stream[:21], FRAMES[:30]], ids=["RTEMS", "recorder"])
def test_a_target_that_breaks_off_in_its_header_replaces_nothing(data, ending, old):
    before = files_in(old / "kernel")
    with bound_socket() as (server, port):
        server.listen()
        with converting(f"tcp://127.0.0.1:{port}", "-f", "-o", old) as converter, \
                server.accept()[0] as connection:
            connection.sendall(data)
            wait_until(lambda: (old / "capture.bin").read_bytes() == data)
            ENDINGS[ending](converter, connection)
            assert converter.wait(30) == 1
    assert files_in(old / "kernel") == before
    assert RUN.stream in [path.read_bytes() for path in old.glob("capture.bin*")]


def test_a_serial_port_that_vanishes_within_an_item(tmp_path):
    target, port = pty.openpty()
    with converting(f"serial://{os.ttyname(port)}?baud=57600", "-o", tmp_path) as converter:
        wait_until(lambda: termios.tcgetattr(port)[4] == termios.B57600)
        with open(target, "wb") as line:
            line.write(RUN.stream[:-3])
            line.flush()
            wait_until(lambda: (tmp_path / "capture.bin").stat().st_size == len(RUN.stream) - 3)
        assert converter.wait(30) == 3
    os.close(port)
    assert len(Trace(tmp_path).named("USER_0")) >= len(RUN.markers) - 1


@pytest.mark.parametrize("end, message", [
    (socket.socket.close, b"ended before the target answered"),
    (reset, b"ended before the target answered"), (lambda _: None, b"no answer in 0.3 s")])
def test_control_of_a_target_that_breaks_off(end, message):
    with bound_socket() as (server, port):
        server.listen()
        with subprocess.Popen([CONTRAIL, "control", f"tcp://127.0.0.1:{port}", "--wait=0.3",
                               "stop"], stderr=subprocess.PIPE) as control, \
                server.accept()[0] as connection:
            connection.recv(999)
            connection.sendall(FRAMES[:30])
            end(connection)
            assert message in control.communicate(timeout=30)[1] and control.returncode == 1


def killed_after(seconds, *command, **options):
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, **options) as victim:
        time.sleep(seconds)
        victim.kill()


@pytest.mark.parametrize("words", CONVERSIONS)
def test_a_killed_conversion_leaves_the_old_trace_or_the_new(words, inputs, old, tmp_path):
    command, output = [CONTRAIL, "convert", *words.split(), "-f", "-o"], tmp_path / "output"
    start = time.monotonic()
    run(*command, tmp_path / "new", cwd=inputs)
    seconds = time.monotonic() - start
    (old / "capture.bin").unlink()
    whole, chance = [files_in(old), files_in(tmp_path / "new")], random.Random(words)
    for _ in range(4):
        shutil.rmtree(output, ignore_errors=True)
        shutil.copytree(old, output)
        killed_after(chance.uniform(0.3, 1) * seconds, *command, output, cwd=inputs)
        left = published(output)
        is_among_renames = any(output.glob(f"{UNFINISHED}/old-*"))
        is_whole = left in whole
        assert is_whole or is_among_renames
        assert not any(output.glob(f"{UNFINISHED}/**/metadata"))
    run(*command, output, cwd=inputs)
    is_new = files_in(output) == whole[1]
    assert is_new


@pytest.mark.parametrize("seed", range(4))
def test_a_killed_capture_opens(seed, inputs, old):
    data = (inputs / "records").read_bytes()
    sent = data[:random.Random(seed).randrange(200_000, len(data))]
    with converting("-", "-f", "-o", old, stdin=subprocess.PIPE, bufsize=0) as converter:
        converter.stdin.write(sent)
    capture = (old / "capture.bin").read_bytes()
    assert data.startswith(capture) and len(capture) >= len(sent) - 200_000
    assert next(old.glob("capture.bin.*.old")).read_bytes() == RUN.stream
    if not any(old.glob(f"{UNFINISHED}/old-*")):
        assert_opens(old)


@pytest.mark.parametrize("name", ["capture", "directory/"])
def test_a_killed_program_leaves_its_first_events(name, process, tmp_path):  # noqa: F811
    output = f"{tmp_path}/{name}"
    with subprocess.Popen([process, "numbers", "4000000000"],
                          env=environment(output, CONTRAIL_BUFFER_KB="256")) as program:
        try:
            wait_until(lambda: sum(path.stat().st_size for path in tmp_path.rglob("*")) > 99_999)
        finally:
            program.kill()
    assert contrail("convert", output, "-o", tmp_path / "trace", status=None).returncode in (0, 3)
    assert_opens(tmp_path / "trace")
    assert json.loads(contrail("info", "--json", tmp_path / "trace").stdout)["events"] > 4000
