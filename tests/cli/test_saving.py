"""Commands keep the bytes of a target, since its run cannot be repeated."""

import contextlib
import os
import subprocess
import threading

import pytest

from converting import bound_socket
from harness import CONTRAIL, IS_SANITIZED, contrail, run, tool, wait_until
from recorder_harness import FIXTURES
from records import Run, Target

STREAM = Run(Target(cpus=2), length=2).stream
COMMANDS = ["print", "info", "stats", "check --rules rules", "export -o out", "report -o out"]
# A disk of 20 MB, on which the capture is all that changes.
SMALL_DISK = """
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
int fstatvfs(int fd, struct statvfs *space)
{
    struct stat file;
    fstat(fd, &file);
    *space = (struct statvfs){.f_frsize = 1, .f_blocks = 20000000,
                              .f_bavail = atol(getenv("FREE_BYTES")) - file.st_size};
    return 0;
}
"""


@pytest.fixture
def state(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rules").write_text("cpu * switches >= 0")
    return tmp_path / "state" / "contrail"


@contextlib.contextmanager
def sending(data):
    def send():
        with server.accept()[0] as connection:
            connection.sendall(data)
            connection.shutdown(1)
            while connection.recv(4096):
                pass

    with bound_socket() as (server, port):
        server.listen()
        thread = threading.Thread(target=send)
        thread.start()
        yield f"tcp://127.0.0.1:{port}"
        thread.join()


@pytest.mark.parametrize("words", COMMANDS)
def test_the_bytes_are_kept_by_default(words, state, tmp_path):
    with sending(STREAM) as url:
        result = contrail(*words.split(), url, status=None)
    kept, = state.iterdir()
    assert result.returncode in (0, 3) and kept.read_bytes() == STREAM
    assert str(kept) in result.stderr and state.stat().st_mode & 0o077 == 0
    assert str(state) not in result.stdout


def test_without_xdg_state_home_they_go_below_the_home(state, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", "relative")
    monkeypatch.setenv("HOME", str(tmp_path))
    with sending(STREAM) as url:
        contrail("info", url)
    assert [path.read_bytes() for path in tmp_path.glob(".local/state/contrail/*")] == [STREAM]


def test_runs_in_the_same_second_do_not_replace_each_other(state):
    with bound_socket() as (server, port):
        server.listen()
        for count in range(1, 4):
            command = [CONTRAIL, "info", f"tcp://127.0.0.1:{port}"]
            with subprocess.Popen(command, stderr=subprocess.DEVNULL), server.accept()[0] as link:
                link.sendall(b"x" * count)
    assert sorted(path.stat().st_size for path in state.iterdir()) == [1, 2, 3]


def test_they_outlast_kill_9(state):
    with bound_socket() as (server, port):
        server.listen()
        with subprocess.Popen([CONTRAIL, "stats", f"tcp://127.0.0.1:{port}"]) as process, \
                server.accept()[0] as link:
            link.sendall(STREAM)
            wait_until(lambda: [path.stat().st_size for path in state.iterdir()] == [len(STREAM)])
            process.kill()
    assert contrail("info", *state.iterdir()).stdout


@pytest.mark.parametrize("words", ["info", "convert -o trace"])
def test_save_and_no_save(words, state, tmp_path):
    with sending(STREAM) as url:
        contrail(*words.split(), url, "--save", "mine.bin")
    with sending(STREAM) as url:
        contrail(*words.replace("trace", "other").split(), url, "--no-save")
    assert [path.name for path in tmp_path.rglob("*.bin")] == ["mine.bin"]
    assert (tmp_path / "mine.bin").read_bytes() == STREAM
    assert "File exists" in contrail("info", "-", "--save", "mine.bin", status=1).stderr
    contrail("info", "-", "--save", "new.bin", "--no-save", status=2)
    contrail("info", "mine.bin", "--save", "new.bin", status=2)


def test_the_output_does_not_replace_them(state, tmp_path):
    with sending(STREAM) as url:
        contrail("export", url, "--save", "same", "-o", "same", status=1)
    assert (tmp_path / "same").read_bytes() == STREAM


def test_a_baseline_does_not_take_the_saved_file(state, tmp_path):
    (tmp_path / "old.bin").write_bytes(STREAM)
    with sending(STREAM) as url:
        contrail("stats", url, "--baseline", "old.bin", "--save", "new.bin")
    assert (tmp_path / "new.bin").read_bytes() == STREAM


@pytest.mark.parametrize("data, status", [(STREAM, 0), (b"a console with no dump\n", 1)],
                         ids=["trace", "no trace"])
def test_convert_keeps_them_beside_the_trace(data, status, state, tmp_path):
    with sending(data) as url:
        assert "trace/capture.bin" in contrail("convert", url, "-o", "trace", status=status).stderr
    assert (tmp_path / "trace/capture.bin").read_bytes() == data and not state.exists()


@pytest.mark.parametrize("data", [STREAM, (FIXTURES / "version-1/stream.bin").read_bytes()],
                         ids=["stock RTEMS", "recorder"])
def test_control_keeps_the_events_that_it_is_sent(data, state):
    with sending(data) as url:
        contrail("control", url, status=1)
    assert [path.read_bytes() for path in state.iterdir()] == [data]


def test_files_pipes_and_silent_targets_leave_nothing(state, tmp_path):
    (tmp_path / "file").write_bytes(STREAM)
    contrail("info", "file")
    contrail("info", "-", stdin=STREAM)
    with sending(b"") as url:
        contrail("info", url, status=1)
    assert not list(state.iterdir())


def test_with_nowhere_to_keep_them_the_target_is_left_alone(state):
    state.parent.write_text("a file, where the directory should be")
    with bound_socket() as (server, port):
        server.listen()
        assert "--no-save" in contrail("print", f"tcp://127.0.0.1:{port}", status=1).stderr
        server.setblocking(False)
        pytest.raises(BlockingIOError, server.accept)


@pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer must be the first library")
def test_the_disk_is_never_filled(state, tmp_path):
    run(tool("cc"), "-shared", "-fPIC", "-xc", "-", "-o", "disk.so", stdin=SMALL_DISK.encode())
    environment = {**os.environ, "LD_PRELOAD": str(tmp_path / "disk.so"), "FREE_BYTES": "900000"}
    with bound_socket() as (_, port):
        result = contrail("info", f"tcp://127.0.0.1:{port}", env=environment, status=1)
    assert "No space left" in result.stderr

    log = b"a line of the console\n" * 100_000
    with sending(log) as url:
        result = contrail("info", url, env={**environment, "FREE_BYTES": "2000000"}, status=1)
    kept, = state.iterdir()
    assert 400_000 < kept.stat().st_size <= 1_000_000 and log.startswith(kept.read_bytes())
    assert f"ends after {kept.stat().st_size} bytes" in result.stderr
