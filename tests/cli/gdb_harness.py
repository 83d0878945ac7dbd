"""QEMU with a GDB server, and both sides of that server's protocol."""

import contextlib
import json
import re
import socket
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from harness import tool


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def packet(text: bytes, start: bytes = b"$") -> bytes:
    return b"%s%s#%02x" % (start, text, sum(text) % 256)


class Peer:
    """One end of a connection. It acknowledges packets, and passes over all else."""

    def __init__(self, connection: socket.socket) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.connection = connection
        self.heard = b""

    def receive(self, pattern: bytes = rb"\$([^#]*)#..") -> bytes:
        while not (found := re.search(pattern, self.heard)):
            if not (more := self.connection.recv(65536)):
                raise EOFError
            self.heard += more
        self.heard = self.heard[found.end():]
        return found[1]

    def send(self, data: bytes) -> None:
        self.connection.sendall(data)

    def ask(self, request: bytes) -> bytes:
        """Stop replies are passed over."""
        self.send(packet(request))
        while True:
            reply = self.receive()
            self.send(b"+")
            if not reply.startswith(b"T"):
                return reply


class Machine:
    def __init__(self, process: "subprocess.Popen[bytes]", port: int) -> None:
        self.process = process
        self.port = port
        self.url = f"gdb://127.0.0.1:{port}"
        self.command("qmp_capabilities")

    def command(self, name: str, **arguments: object) -> Any:
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(json.dumps({"execute": name, "arguments": arguments}).encode())
        self.process.stdin.flush()
        while "return" not in (reply := json.loads(self.process.stdout.readline())):
            assert "error" not in reply, reply
        return reply["return"]

    def is_running(self) -> bool:
        return bool(self.command("query-status")["running"])

    def tells_of_halts(self) -> bool:
        return bool(self.command("query-version")["qemu"]["major"] < 8)

    def save(self, address: int, size: int, path: Path) -> Path:
        self.command("pmemsave", val=address, size=size, filename=str(path))
        return path

    def connect(self) -> Peer:
        return Peer(socket.create_connection(("127.0.0.1", self.port)))


@contextlib.contextmanager
def machine(command: Sequence[str | Path]) -> Iterator[Machine]:
    port = free_port()
    with subprocess.Popen([tool(command[0]), *command[1:], "-display", "none", "-qmp", "stdio",
                           "-gdb", f"tcp:127.0.0.1:{port}"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield Machine(process, port)
        finally:
            process.kill()
