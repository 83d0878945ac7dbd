"""A directory in which the manual's commands run, with stand-ins for what they name."""

import contextlib
import functools
import os
import pty
import re
import select
import signal
import socket
import subprocess
import termios
import threading
import urllib.request

import link_harness  # noqa: F401 (It chooses the cache of compiled recorders.)
from harness import BUILD, CONTRAIL, ROOT, run, tool, wait_until
from other_tracers import ZEPHYR, write_perf_trace, write_trace, zephyr_story
from recorder_harness import RECORDER, SCRATCH
from records import WRAP, Item, Target, idle_thread, switch

PREFIX = SCRATCH / "manual-prefix"
CORTEX_M = (f"arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -ffreestanding -I. -I{RECORDER}/include "
            f"-I{RECORDER}/ports/cortex-m")

# A command that names one of these files gets it, made by this recipe, unless the page has made it.
INPUTS = {
    "examples": f"ln -s {ROOT}/examples .",
    r"crash\.log|flight\.log": f"cp {ROOT}/examples/$name .",
    r"console\.log": f"cp {ROOT}/examples/flight.log $name",
    r"(capture|old|new|today)\.bin": f"cp {SCRATCH}/manual.bin $name",
    r"runs": f"mkdir runs; for run in 1 2 3; do cp {SCRATCH}/manual.bin runs/$run.bin; done",
    r"pipeline\.log\.gz": f"cp {ROOT}/tests/fixtures/rtems-port/pipeline-drop.log.gz $name",
    r"yesterday\.json": f"contrail stats --json {SCRATCH}/manual.bin > $name",
    r"(zephyr|perf)-trace": f"cp -r {SCRATCH}/manual-$name $name",
    r"channel0_0": f"cp {SCRATCH}/manual-zephyr-trace/stream $name",
    r"trace\.tar\.xz": f"tar cJf $name -C {SCRATCH} manual-perf-trace",
    r"trace": f"contrail convert {SCRATCH}/manual.bin -o $name",
    r"(app|old|new)\.(exe|elf)": f"cp {SCRATCH}/manual-target $name",
    r"timing\.rules": "echo 'cpu * load <= 70%' > $name",
    r"app\.c": f"cp {ROOT}/examples/posix/sensors.c $name",
    r"filter\.h|switches\.c": f"cp {ROOT}/examples/*/$name .",
    r"main\.o|libcontrol\.a":
        f"gcc -O2 -g -ffunction-sections -c {ROOT}/examples/link/*.c; ar rc libcontrol.a filter.o",
    r"firmware\.elf": f"{CORTEX_M} -nostdlib -T {ROOT}/examples/firmware/cortex-m/board.ld "
                      f"{ROOT}/tests/docs/board/board.c *.o -lgcc -Wl,--gc-sections -o $name",
}


def simulate_rtems():
    """Four seconds of stock RTEMS, with the events that the examples name."""
    target = Target(frequency=10**6)
    idle, thread = idle_thread(0), 0x0a010001
    items = target.anchor(0)
    for start in range(1000, WRAP - 100_000, 100_000):
        items += [Item("INTERRUPT_ENTRY", start, 27), Item("INTERRUPT_EXIT", start + 5, 27),
                  *switch(start + 10, idle, thread), Item("USER_1", start + 20, 0),
                  Item("USER_6", start + 30, 0), Item("USER_6", start + 40, 1),
                  Item("USER_2", start + 50, 0), *switch(start + 60, thread, idle)]
    return target.head({thread: "ACS"}) + target.chunk(0, items)


@functools.cache
def environment():
    """Installs Contrail, and makes what all pages share."""
    run("cmake", "--install", BUILD, "--prefix", PREFIX)
    [packages] = PREFIX.glob("**/pkgconfig")
    variables = {**os.environ, "PATH": f"{CONTRAIL.parent}:{os.environ['PATH']}", "BROWSER": "true",
                 "PKG_CONFIG_PATH": str(packages), "LD_LIBRARY_PATH": str(packages.parent),
                 "CPATH": str(PREFIX / "include")}
    (SCRATCH / "manual.bin").write_bytes(simulate_rtems())
    write_trace(SCRATCH / "manual-zephyr-trace", ZEPHYR, zephyr_story(3))
    write_perf_trace(SCRATCH / "manual-perf-trace", "6.1")
    run("bash", "-c", f"cc -no-pie {ROOT}/tests/docs/host/target.c -o {SCRATCH}/manual-target "
        "$(pkg-config --cflags --libs contrail-recorder)", env=variables)
    return variables


def answer_requests(link, kind):
    subprocess.run([SCRATCH / "manual-target", kind], stdin=link, stdout=link, timeout=60)


@contextlib.contextmanager
def in_background(work):
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    yield
    thread.join(10)


@contextlib.contextmanager
def tcp_target(scratch, command):
    def serve():
        with server.accept()[0] as connection:
            if "contrail control" in command:
                answer_requests(connection, "tcp")
            else:
                connection.sendall(simulate_rtems())
    with socket.create_server(("127.0.0.1", 0)) as server, in_background(serve):
        port = server.getsockname()[1]
        yield f"tcp://127.0.0.1:{port}" if "tcp:" in command else f"-H 127.0.0.1 -p {port}"


@contextlib.contextmanager
def serial_target(scratch, command):
    """The line hangs up once the host has taken all that the target has to say."""
    def serve():
        wait_until(lambda: not termios.tcgetattr(port)[3] & termios.ICANON)  # The host is there.
        if "contrail control" not in command:
            os.write(line, simulate_rtems())
            wait_until(lambda: not select.select([port], [], [], 0)[0])
        os.close(port)
        if "contrail control" in command:
            answer_requests(line, "serial")
        os.close(line)
    line, port = pty.openpty()
    path = os.ttyname(port)
    with in_background(serve):
        yield f"serial://{path}"


@contextlib.contextmanager
def gdb_server(scratch, command):
    """The page's firmware, once it has sent its events over the UART."""
    uart = scratch.path / "uart"
    with subprocess.Popen(
            [tool("qemu-system-arm"), "-M", "mps2-an386", "-display", "none", "-monitor", "none",
             "-serial", f"file:{uart}", "-gdb", "unix:gdb,server=on,wait=off",
             "-kernel", "firmware.elf"], cwd=scratch.path) as qemu:
        try:
            wait_until(lambda: "read 99" in run(CONTRAIL, "print", uart, status=None).stdout)
            yield "target remote gdb"
        finally:
            qemu.kill()


def fixed(text):
    return lambda scratch, command: contextlib.nullcontext(text)


# No command may reach a host, port or device that the test has not set up.
STAND_INS = {
    r"tcp://[^\s']+|-H \S+( -p \d+)?": tcp_target,
    r"serial://[^\s'?]+": serial_target,
    r"target remote [^\s']+": gdb_server,
    r" --port \d+": fixed(""),
    r"flamegraph\.pl": fixed("cat"),
}


class Scratch:
    def __init__(self, path):
        self.path = path
        self.settings = ""  # The page's shell variables so far.

    def shell(self, command, **options):
        return run("bash", "-eo", "pipefail", "-c", self.settings + command, cwd=self.path,
                   env=environment(), **options)

    def provide_inputs(self, command):
        """Its output is removed instead, since examples are often alternatives."""
        words = [word.split("/")[0] for word in re.findall(r"[\w./-]+", command.split(" # ")[0])]
        for before, name in zip(["", *words], words):
            is_output = before in ("-o", "--save")
            if is_output and name and words.count(name) == 1:
                self.shell(f"rm -rf ./{name}")
            for pattern, recipe in INPUTS.items():
                if re.fullmatch(pattern, name) and not (is_output or (self.path / name).exists()):
                    self.shell(f"name={name}; {recipe}")

    def view(self, command):
        """Fetches the page, and then presses Ctrl-C."""
        with subprocess.Popen(["bash", "-c", f"exec {command}"], cwd=self.path, env=environment(),
                              stdout=subprocess.PIPE, text=True) as viewer:
            try:
                opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                with opener.open(viewer.stdout.readline().strip(), timeout=60) as page:
                    assert b"<script" in page.read()
                for name in re.findall(r"--save (\S+)", command):
                    wait_until(lambda: (self.path / name).read_bytes() == simulate_rtems())
                wait_until(lambda: viewer.send_signal(signal.SIGINT) or viewer.poll() is not None)
            finally:
                viewer.kill()

    def run(self, command, status=0):
        command = re.sub(r"/usr/local|\bDIR(?=/)", str(PREFIX), command)
        if re.fullmatch(r"(export )?\w+=\S+( +#.*)?", command):
            self.settings += command + "\n"
            return None
        self.provide_inputs(command)
        with contextlib.ExitStack() as stack:
            for pattern, stand_in in STAND_INS.items():
                if re.search(pattern, command):
                    command = re.sub(pattern, stack.enter_context(stand_in(self, command)), command)
            if command.startswith("contrail view"):
                return self.view(command)
            return self.shell(command, status=status)
