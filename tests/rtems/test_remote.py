"""A host that attaches late to a running target, reads its trace and steers it."""

import subprocess
import time
from contextlib import contextmanager

import pytest

from gdb_harness import free_port, machine
from harness import CONTRAIL, ROOT, contrail
from rtems_port import check_scheduling, named, read_events, read_facts


@contextmanager
def running(*command):
    with subprocess.Popen([str(word) for word in command], stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def over_tcp(board, port, options=("-DALLOWS_CONTROL",)):
    if not (board.library / "libnetworking.a").exists():
        pytest.skip("the BSP has no legacy network stack")
    program = board.directory / "tcp.exe"
    contrail("link", "--rtems", "--", *board.compiler, "-o", program, "-DTCP", *options,
             *(ROOT / "tests/rtems" / name for name in ("remote.c", "network.c")), "-lnetworking",
             *board.pkg_config("--libs"), timeout=600)
    return program, ["-nic", f"user,model=lan9118,restrict=on,hostfwd=tcp:127.0.0.1:{port}-:1234"]


def over_a_uart(board, port):
    return board.build("remote"), ["-serial", f"tcp:127.0.0.1:{port},server=on,wait=off"]


@pytest.mark.parametrize("link", [over_tcp, over_a_uart])
def test_a_late_host_reads_and_steers(board, link, tmp_path):
    if board.bsp != "realview_pbx_a9_qemu":
        pytest.skip("only the RealView board has a network card and a second UART here")
    port, console, trace = free_port(), tmp_path / "console", tmp_path / "trace"
    target = f"tcp://127.0.0.1:{port}"
    program, devices = link(board, port)
    with running(*board.emulator(program, console, cpu_count=1, is_live=True), *devices) as qemu:
        wait_for(lambda: console.exists() and b"listening" in console.read_bytes())
        # The first host leaves again.
        assert "count" in contrail("control", target, "--list").stdout
        with running(CONTRAIL, "convert", target, "-o", trace) as capture:
            wait_for(lambda: '"EARL"' in contrail("print", trace, status=None).stdout)
            time.sleep(1)
            contrail("control", target, "disable count", status=None)
            qemu.wait(60)
            assert capture.wait(60) in ((0,) if link is over_tcp else (0, 3))

    events = read_events(trace)
    check_scheduling(events)
    numbers = [event.fields["number"] for event in named(events, "count")]
    total = read_facts(console)["counted"][0]["total"]
    assert len(numbers) > 10 and numbers == list(range(numbers[0], total))
    assert numbers[0] == 0 or link is over_a_uart


def test_a_tcp_server_takes_no_requests_unless_it_is_told_to(board, tmp_path):
    port, console = free_port(), tmp_path / "console"
    target = f"tcp://127.0.0.1:{port}"
    program, devices = over_tcp(board, port, options=())
    with running(*board.emulator(program, console, cpu_count=1, is_live=True), *devices):
        wait_for(lambda: console.exists() and b"listening" in console.read_bytes())
        for request in ("stop", "--list"):
            result = contrail("control", target, request, status=None)
            assert result.returncode != 0 and "contrail_rtems_allow_tcp_control" in result.stderr
        with running(CONTRAIL, "convert", target, "-o", tmp_path / "trace"):
            wait_for(lambda: "number = 200 " in
                     contrail("print", tmp_path / "trace", status=None).stdout)
    assert "COVERAGE" not in contrail("print", tmp_path / "trace", status=None).stdout


def test_a_debugger_reads_a_running_target(board, tmp_path):
    if board.bsp != "realview_pbx_a9_qemu":
        pytest.skip("only the RealView board has a second UART here")
    console = tmp_path / "console"
    program, devices = over_a_uart(board, free_port())
    emulator = board.emulator(program, console, cpu_count=1, is_live=True)
    with machine([*emulator, *devices]) as qemu:
        wait_for(lambda: console.exists() and b"listening" in console.read_bytes())
        result = contrail("print", qemu.url + "?leave=running", "-e", program)
        assert "sched_switch" in result.stdout
        wait_for(qemu.is_running)
