"""gdb:// and RTT, through QEMU's own server, through OpenOCD, and through a server that is odd."""

import contextlib
import json
import re
import signal
import socket
import subprocess
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from firmware_harness import BOARDS, build, check_whole_run
from gdb_harness import Machine, Peer, free_port, machine, packet
from harness import CONTRAIL, contrail, run, tool, wait_until
from probe import openocd
from recorder_harness import RECORDER, Trace

FLIGHT = ("-DFLIGHT_RECORDER",)
ENDLESS = ("-DFLIGHT_RECORDER", "-DCONTROL")
RAM = 0x20000000
UNTOLD = "does not tell whether the target was running"


@contextlib.contextmanager
def board(name: str, elf: Path, log: Path, awaited: bytes, *more: str) -> Iterator[Machine]:
    with machine([*BOARDS[name][1].split(), "-serial", f"file:{log}", "-kernel", elf,
                  *more]) as qemu:
        wait_until(lambda: log.exists() and awaited in log.read_bytes())
        yield qemu


def events(source: object, *options: object) -> list[dict[str, object]]:
    text = contrail("print", "--format=jsonl", source, *options).stdout
    return [json.loads(line) for line in text.splitlines()]


def last_sample(source: str, elf: Path) -> int:
    text = contrail("print", "--format=jsonl", "--event", "sample", source, "-e", elf).stdout
    return int(json.loads(text.splitlines()[-1])["fields"]["value"]) if text else -1


@pytest.mark.parametrize("name, defines", [
    ("cortex-m", FLIGHT), ("riscv", FLIGHT),
    ("cortex-m", (*FLIGHT, "-DCONTRAIL_DESCRIPTIONS_IN_ELF"))])
def test_it_gives_what_a_ram_image_does(name: str, defines: tuple[str], tmp_path: Path) -> None:
    elf = build(name, *defines)
    with board(name, elf, tmp_path / "uart", b"halted\n", "-icount", "shift=3,sleep=off") as qemu:
        qemu.command("stop")
        before = qemu.save(*BOARDS[name][2:], tmp_path / "before")
        expected = events(before, "-e", elf)
        assert len(expected) > 200
        url = qemu.url + ("" if qemu.tells_of_halts() else "?leave=halted")
        assert events(url, "-e", elf, "--save", tmp_path / "kept") == expected
        contrail("convert", url, "-e", elf, "-o", tmp_path / "trace")
        assert not qemu.is_running()
        assert qemu.save(*BOARDS[name][2:], tmp_path / "after").read_bytes() == before.read_bytes()
    assert events(tmp_path / "kept", "-e", elf) == expected
    assert (tmp_path / "trace" / "capture.bin").read_bytes() == (tmp_path / "kept").read_bytes()
    assert [event["name"] for event in events(tmp_path / "trace")] == [
        event["name"] for event in expected]
    if defines == FLIGHT:  # The descriptions came with it, even from ROM.
        assert len(events(tmp_path / "kept")) == len(expected)


def test_every_command_leaves_a_running_target_running(tmp_path: Path) -> None:
    elf = build("cortex-m", *ENDLESS)
    (tmp_path / "rules").write_text("thread control load <= 100%\n")
    with board("cortex-m", elf, tmp_path / "uart", b"all is well") as qemu:
        first = last_sample(qemu.url, elf)
        wait_until(lambda: last_sample(qemu.url, elf) > first)
        for command in (["info"], ["stats"], ["check", "--rules", tmp_path / "rules"],
                        ["report", "-o", tmp_path / "page.html"],
                        ["export", "-o", tmp_path / "trace.pftrace"],
                        ["convert", "-o", tmp_path / "slice", "--event", "sample"]):
            result = contrail(*command, qemu.url, "-e", elf, status=None)
            assert result.returncode in (0, 3), result.stderr  # The ring has wrapped.
            assert (UNTOLD in result.stderr) != qemu.tells_of_halts()
            kept = re.search(r"(?:bytes|kept) in (\S+)", result.stderr)
            assert kept and "sample" in contrail("print", kept[1]).stdout
            wait_until(qemu.is_running)

        other = build("riscv", *FLIGHT)
        assert "must run this ELF" in contrail("print", qemu.url, "-e", other, status=1).stderr
        wait_until(qemu.is_running)
        contrail("info", qemu.url + "?leave=halted", "-e", elf)
        assert not qemu.is_running()
        contrail("info", qemu.url + "?leave=running", "-e", elf)
        wait_until(qemu.is_running)


def test_a_target_that_has_not_started_stays_so(tmp_path: Path) -> None:
    elf = build("cortex-m", *FLIGHT)
    with board("cortex-m", elf, tmp_path / "uart", b"", "-S") as qemu:
        assert "past contrail_start()" in contrail("print", qemu.url, "-e", elf, status=1).stderr
        assert qemu.command("query-status")["status"] == "prelaunch"


def test_what_cannot_work_is_refused_before_it_connects(tmp_path: Path) -> None:
    elf = build("cortex-m", *FLIGHT)
    run("arm-none-eabi-strip", elf, "-o", tmp_path / "stripped")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"gdb://127.0.0.1:{listener.getsockname()[1]}"
        for words, message in [(["print", url], "with -e"),
                               (["print", url, "-e", tmp_path / "stripped"], "not stripped"),
                               (["print", url + "?leave=off", "-e", elf], "?leave=running or"),
                               (["print", "gdb://127.0.0.1", "-e", elf], "gdb://HOST:PORT"),
                               (["control", url], "needs a stream")]:
            result = contrail(*words, status=None)
            assert result.returncode in (1, 2) and message in result.stderr
        listener.setblocking(False)
        pytest.raises(BlockingIOError, listener.accept)


# ---- What other servers do ----

def with_runs(text: bytes) -> bytes:
    """Six and seven repeats would be written as '#' and '$'."""
    def encode(run: re.Match[bytes]) -> bytes:
        repeats = len(run[0]) - 1
        written = 5 if repeats in (6, 7) else repeats
        return run[1] + b"*" + bytes([written + 29]) + run[1] * (repeats - written)
    return re.sub(rb"(.)\1{3,97}", encode, text)


class Server:
    """It has the RAM of a finished run, and no ROM. `answer` may replace what it sends."""

    def __init__(self, ram: bytes, features: bytes = b"PacketSize=400",
                 answer: Callable[["Server", bytes, bytes], bytes] | None = None) -> None:
        self.ram, self.features, self.answer = bytearray(ram), features, answer
        self.requests: list[bytes] = []
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"gdb://127.0.0.1:{self.listener.getsockname()[1]}"
        self.thread = threading.Thread(target=self.serve, daemon=True)
        self.thread.start()

    def reply(self, request: bytes) -> bytes:
        if not request.startswith(b"m"):
            return {b"qSupported": self.features, b"?": b"S05", b"QNonStop:1": b"OK",
                    b"vCont;c": b"OK", b"D": b"OK"}.get(request, b"")
        address, size = (int(number, 16) for number in request[1:].split(b","))
        return self.ram[address - RAM:][:size].hex().encode() if address >= RAM else b"E0e"

    def serve(self) -> None:
        with self.listener, contextlib.suppress(EOFError, OSError):
            peer = Peer(self.listener.accept()[0])
            with peer.connection:
                while True:
                    request = peer.receive(rb"(-|\$[^#]*)(?:(?<=-)|#..)")
                    if request == b"-":
                        peer.send(packet(self.reply(self.requests[-1])))
                        continue
                    self.requests.append(request[1:])
                    reply = self.reply(request[1:])
                    peer.send(b"+" if request == b"$c" else b"+" + packet(reply) if not self.answer
                              else self.answer(self, request[1:], reply))

    def commands(self) -> list[bytes]:
        """All that it was asked but for queries and reads."""
        self.thread.join(90)
        return [request for request in self.requests if request[:1] not in b"qm?"]


@pytest.fixture(scope="module")
def ram(tmp_path_factory: pytest.TempPathFactory) -> Path:
    directory = tmp_path_factory.mktemp("ram")
    with board("cortex-m", build("cortex-m", *FLIGHT), directory / "uart", b"halted\n",
               "-icount", "shift=3,sleep=off") as qemu:
        qemu.command("stop")
        return qemu.save(*BOARDS["cortex-m"][2:], directory / "ram")


ANSWERS: dict[str, Callable[[Server, bytes, bytes], bytes]] = {
    "runs": lambda _, __, reply: b"+" + packet(with_runs(reply)),
    "capitals": lambda _, request, reply: b"+" + packet(reply.upper() if request[:1] == b"m"
                                                        else reply),
    "short replies": lambda _, request, reply: b"+" + packet(reply[:202]),
    "no acks": lambda _, __, reply: packet(reply),
    "asides": lambda _, __, reply: (b"+" + packet(b"O") + packet(b"O68690a") + packet(b"T05")
                                    + packet(b"Stop:T05;a-b", b"%") + b"\r\n" + packet(reply)),
    "damaged replies": lambda _, __, reply: b"+" + packet(reply).replace(b"#", b"00#"),
    "damaged requests": lambda server, _, reply: (b"-" if len(server.requests) % 2
                                                  else b"+" + packet(reply)),
}


@pytest.mark.parametrize("kind", ANSWERS)
def test_odd_replies(kind: str, ram: Path) -> None:
    elf = build("cortex-m", *FLIGHT)
    server = Server(ram.read_bytes(), answer=ANSWERS[kind])
    assert events(server.url, "-e", elf) == events(ram, "-e", elf)
    assert server.commands() == [b"c"]


@pytest.mark.parametrize("features, limit", [(b"", 256), (b"a+;PacketSize=47;b-", 0x47),
                                             (b"PacketSize=ffffffffff", 65536)])
def test_replies_fit_the_servers_packets(features: bytes, limit: int, ram: Path) -> None:
    server = Server(ram.read_bytes(), features)
    assert UNTOLD in contrail("info", server.url, "-e", build("cortex-m", *FLIGHT)).stderr
    sizes = [int(request.split(b",")[1], 16) for request in server.requests if request[:1] == b"m"]
    assert min(limit // 4, 4096) < max(sizes) <= (limit - 4) // 2


def test_a_server_with_non_stop_mode_is_not_left_waiting(ram: Path) -> None:
    server = Server(ram.read_bytes(), b"QNonStop+;PacketSize=800")
    contrail("info", server.url, "-e", build("cortex-m", *FLIGHT))
    assert server.commands() == [b"QNonStop:1", b"vCont;c", b"D"]


def test_a_cpu_that_goes_on_recording_is_noticed(ram: Path) -> None:
    elf = build("cortex-m", *FLIGHT)
    rings = re.search(r"(\w+) . contrail_rings\n", run("arm-none-eabi-nm", elf).stdout)
    assert rings
    count_at = int(rings[1], 16) - RAM + 12

    def record(server: Server, _: bytes, reply: bytes) -> bytes:
        server.ram[count_at] = len(server.requests) % 256
        return b"+" + packet(reply)

    server = Server(ram.read_bytes(), answer=record)
    assert "went on recording" in contrail("print", server.url, "-e", elf, status=1).stderr
    assert server.commands() == [b"c"]


@pytest.mark.parametrize("sent, message", [
    (b"+$" + b"0*~" * 1000, "more than 65536"), (b"-", "keep arriving damaged")])
def test_a_server_that_breaks_down_is_still_told_to_go_on(sent: bytes, message: str,
                                                          ram: Path) -> None:
    server = Server(ram.read_bytes(), answer=lambda server, _, reply: (
        sent if len(server.requests) > 8 else b"+" + packet(reply)))
    result = contrail("print", server.url, "-e", build("cortex-m", *FLIGHT), status=1)
    assert message in result.stderr and "may still be halted" in result.stderr
    assert server.commands() == [b"c"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("answers", [True, False])
def test_interrupts_wait_until_the_target_is_let_go(number: int, answers: bool, ram: Path) -> None:
    started = threading.Event()

    def interrupt(server: Server, _: bytes, reply: bytes) -> bytes:
        if len(server.requests) == 8:
            started.wait()
            for _try in range(3):
                process.send_signal(number)
        return b"+" + packet(reply) if answers or len(server.requests) < 8 else b""

    server = Server(ram.read_bytes(), answer=interrupt)
    with subprocess.Popen([CONTRAIL, "print", server.url, "-e", build("cortex-m", *FLIGHT)],
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        started.set()
        assert process.communicate(timeout=90)[0] == b""
    assert process.returncode == 1
    assert server.commands() == [b"c"] and len(server.requests) == 9


# ---- OpenOCD ----

def test_through_openocd(tmp_path: Path) -> None:
    elf = build("cortex-m", *ENDLESS)
    with board("cortex-m", elf, tmp_path / "uart", b"all is well") as qemu, \
            openocd(qemu, tmp_path / "log") as server:
        def read(query: str = "") -> str:
            result = contrail("print", server.url + query, "-e", elf)
            assert "sched_switch" in result.stdout
            server.command("core curstate")  # It has then dealt with all that came before.
            return str(result.stderr)

        assert UNTOLD in read() and not server.core.is_halted
        assert UNTOLD not in read("?leave=halted") and server.core.is_halted

        server.command("core configure -event gdb-attach {}")
        assert UNTOLD not in read() and server.core.is_halted
        server.command("resume")
        assert UNTOLD not in read() and not server.core.is_halted


@contextlib.contextmanager
def rtt_server(elf: Path, directory: Path) -> Iterator[str]:
    with board("cortex-m", elf, directory / "uart", b"booting") as qemu, \
            openocd(qemu, directory / "log") as server:
        block = re.search(r"(\w+) . rtt\n", run("arm-none-eabi-nm", elf).stdout)
        assert block
        server.command(f'rtt setup {int(block[1], 16) - 100} 200 "SEGGER RTT"')
        wait_until(lambda: "Contrail" in server.command("rtt start; rtt channels"))
        port = free_port()
        server.command(f"rtt polling_interval 5; rtt server start {port} 0")
        yield f"tcp://127.0.0.1:{port}"


def test_rtt_carries_a_whole_run(tmp_path: Path) -> None:
    kept, log = tmp_path / "kept", tmp_path / "uart"
    with rtt_server(build("cortex-m", "-DRTT"), tmp_path) as url, subprocess.Popen(
            [CONTRAIL, "info", url, "--save", kept], stdout=subprocess.DEVNULL) as reader:
        try:
            wait_until(lambda: log.read_bytes().endswith(b"halted\n")
                       and "finished" in contrail("print", kept, "--event", "RECORDING_END",
                                                  status=None).stdout)
        finally:
            reader.kill()
    check_whole_run(Trace(kept), log)


def test_rtt_carries_the_control_channel(tmp_path: Path) -> None:
    with rtt_server(build("cortex-m", "-DRTT", "-DCONTROL"), tmp_path) as url:
        answer = contrail("control", url, "--wait", "60", "disable ball").stdout
        assert "disable event ball" in answer


def test_rtt_buffers_and_a_block_that_is_the_applications(tmp_path: Path) -> None:
    tests = RECORDER.parent / "tests" / "recorder"
    run(tool("cc"), "-fsanitize=address,undefined", "-I", RECORDER / "include", "-I",
        tests / "fake", tests / "rtt.c", RECORDER / "transports" / "rtt.c", "-o", tmp_path / "rtt")
    run(tmp_path / "rtt")
