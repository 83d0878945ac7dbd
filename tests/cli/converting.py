"""Runs `contrail convert` on bytes."""

import contextlib
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from babeltrace import Trace
from harness import CONTRAIL, contrail, wait_until


class Conversion:
    def __init__(self, scratch, data, *options, status=0):
        folder = Path(tempfile.mkdtemp(dir=scratch))
        self.input, self.output = folder / "input", folder / "trace"
        self.input.write_bytes(data if isinstance(data, bytes) else "\n".join([*data, ""]).encode())
        result = contrail("convert", self.input, "-o", self.output, *options, status=status)
        self.status, self.messages = result.returncode, result.stderr

    def trace(self, part=""):
        return Trace(self.output / part)

    def trace_from(self, time_ns):
        return Trace(self.output, f"--begin={time_ns // 10**9}.{time_ns % 10**9:09d}")

    def files(self):
        return files_in(self.output)


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*")
            if path.is_file()}


@contextlib.contextmanager
def converting(*arguments, **options):
    with subprocess.Popen([CONTRAIL, "convert", *map(str, arguments)], stderr=subprocess.PIPE,
                          **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def bound_socket(address="127.0.0.1"):
    try:
        server = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
        server.bind((address, 0))
    except OSError:
        pytest.skip(f"this machine has no {address}")
    with server:
        server.settimeout(30)
        yield server, server.getsockname()[1]


@contextlib.contextmanager
def capturing(output, data):
    """A converter that has been sent the data over a connection that is still open."""
    with bound_socket() as (server, port):
        server.listen()
        with converting(f"tcp://127.0.0.1:{port}", "-o", output) as process:
            with server.accept()[0] as connection:
                connection.sendall(data)
                wait_until(lambda: (output / "capture.bin").stat().st_size == len(data))
                yield process, connection
