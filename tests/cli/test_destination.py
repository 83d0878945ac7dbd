"""The one file that `contrail report` and `contrail export` write."""

import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest

import view_traces
from harness import CONTRAIL, contrail, run, wait_until

each_command = pytest.mark.parametrize("command", ["report", "export"])


@pytest.fixture
def stream(tmp_path):
    (tmp_path / "stream.bin").write_bytes(view_traces.long_stream())
    return tmp_path / "stream.bin"


def limit_files():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))


@each_command
def test_an_output_is_replaced_only_when_forced_and_whole(tmp_path, stream, command):
    output, junk = tmp_path / "output", tmp_path / "junk"
    output.write_text("earlier")
    junk.write_text("no trace")
    assert "--force" in contrail(command, stream, "-o", output, status=1).stderr
    assert "is an input" in contrail(command, stream, "-o", stream, "--force", status=1).stderr
    contrail(command, junk, "-o", output, "--force", status=1)
    assert f"{output}: File too large" in contrail(command, stream, "-o", output, "--force",
                                                   status=1, preexec_fn=limit_files).stderr
    assert output.read_text() == "earlier" and len(list(tmp_path.iterdir())) == 3
    assert "No space" in contrail(command, stream, "-o", "/dev/full", status=1).stderr
    run(CONTRAIL, command, stream, "-o", output, "--force")
    assert output.stat().st_size > 10_000


@each_command
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_command_leaves_nothing(tmp_path, stream, command, ending):
    os.mkfifo(tmp_path / "config")  # It waits here, with its output open.
    with subprocess.Popen([CONTRAIL, command, stream, "-c", tmp_path / "config", "-o",
                           tmp_path / "output"]) as process, open(tmp_path / "config", "w"):
        process.send_signal(ending)
        assert process.wait(60) == -ending
    assert sorted(path.name for path in tmp_path.iterdir()) == ["config", "stream.bin"]


def test_replacing_keeps_a_link_and_a_private_file_private(tmp_path, stream):
    private, link = tmp_path / "private", tmp_path / "link"
    private.touch(0o600)
    link.symlink_to(private)
    contrail("export", stream, "-o", link, "--force")
    assert link.is_symlink() and private.stat().st_size > 0
    assert private.stat().st_mode & 0o777 == 0o600


def test_a_live_export_is_written_as_it_comes_and_stops_at_a_full_disk(tmp_path, stream):
    output = tmp_path / "output"
    for target, status in [(output, None), (Path("/dev/full"), 1)]:
        with target.open("wb") as file, subprocess.Popen(
                [CONTRAIL, "export", "-"], bufsize=0, stdin=subprocess.PIPE,
                stdout=file) as process:
            if status is None:
                process.stdin.write(stream.read_bytes())
            wait_until(lambda: process.poll() == status and output.stat().st_size > 10_000)
