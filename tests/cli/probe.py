"""
A JTAG probe on QEMU's Cortex-M, so that the real OpenOCD can drive it: the debug port and memory
access port of ADIv5, and the halting of ARMv7-M, over OpenOCD's remote_bitbang protocol.
"""

import contextlib
import select
import socket
import subprocess
import threading
from collections.abc import Iterator
from pathlib import Path

from gdb_harness import Machine, Peer, free_port, packet
from harness import tool, wait_until

DEBUG_REGION, CPUID, DFSR, DHCSR, DCRDR = 0xE0000000, 0xE000ED00, 0xE000ED30, 0xE000EDF0, 0xE000EDF8
C_HALT, S_REGRDY, S_HALT = 1 << 1, 1 << 16, 1 << 17
PAGE = 1024

# The states of IEEE 1149.1, and where each goes with TMS low and high.
STATES = {"reset": ("idle", "reset"), "idle": ("idle", "select-dr"),
          "select-dr": ("capture-dr", "select-ir"), "select-ir": ("capture-ir", "reset")}
for r in ("dr", "ir"):
    STATES |= {f"capture-{r}": (f"shift-{r}", f"exit1-{r}"),
               f"shift-{r}": (f"shift-{r}", f"exit1-{r}"),
               f"exit1-{r}": (f"pause-{r}", f"update-{r}"),
               f"pause-{r}": (f"pause-{r}", f"exit2-{r}"),
               f"exit2-{r}": (f"shift-{r}", f"update-{r}"),
               f"update-{r}": ("idle", "select-dr")}
DPACC, APACC, IDCODE = 0xA, 0xB, 0xE


class Core:
    """QEMU stands still during accesses, and runs between them unless the core is halted."""

    def __init__(self, qemu: Peer) -> None:
        self.qemu = qemu
        self.is_paused = True
        self.is_halted = False
        self.pages: dict[int, bytes] = {}
        self.registers = {CPUID: 0x412FC230, DFSR: 1, DCRDR: 1 << 24}

    def pause(self) -> None:
        if not self.is_paused:
            self.qemu.send(b"\x03")
            self.qemu.receive()
            self.qemu.send(b"+")
        self.is_paused = True

    def go_on(self) -> None:
        if self.is_paused and not self.is_halted:
            self.pages.clear()
            self.qemu.send(packet(b"c"))
            self.is_paused = False

    def read(self, address: int) -> int:
        if address == DHCSR:
            return 1 | S_REGRDY | self.is_halted * (C_HALT | S_HALT)
        if address >= DEBUG_REGION:
            return self.registers.get(address, 0)
        self.pause()
        page, offset = divmod(address & ~3, PAGE)
        if page not in self.pages:
            self.pages[page] = bytes.fromhex(
                self.qemu.ask(b"m%x,%x" % (page * PAGE, PAGE)).decode())
        return int.from_bytes(self.pages[page][offset:offset + 4], "little")

    def write(self, address: int, size: int, lanes: int) -> None:
        if address == DHCSR and lanes & C_HALT:
            self.pause()
        if address == DHCSR:
            self.is_halted = bool(lanes & C_HALT)
        if address < DEBUG_REGION:
            self.pause()
            self.pages.pop(address // PAGE, None)
            data = lanes.to_bytes(4, "little")[address % 4:][:size]
            assert self.qemu.ask(b"M%x,%x:%s" % (address, size, data.hex().encode())) == b"OK"


class DebugPort:
    def __init__(self, core: Core) -> None:
        self.core = core
        self.control = self.select = self.csw = self.address = self.result = 0

    def access(self, instruction: int, bits: int) -> None:
        is_read, register, value = bits & 1, bits << 1 & 0xC, bits >> 3
        if instruction == APACC:
            self.result = self.access_memory(is_read, self.select & 0xF0 | register, value)
        elif is_read:  # Each request for power is granted in the bit above it.
            self.result = self.control | self.control << 1 if register == 4 else 0
        elif register == 4:
            self.control = value & 0x50000000
        elif register == 8:
            self.select = value

    def access_memory(self, is_read: int, register: int, value: int) -> int:
        if register == 0xC or 0x10 <= register < 0x20:
            size = 1 << (self.csw & 3)
            address = self.address if register == 0xC else self.address & ~0xF | register & 0xC
            self.address += size if register == 0xC and self.csw & 0x10 else 0
            if is_read:
                return self.core.read(address)
            self.core.write(address, size, value)
        elif not is_read and register == 0:
            self.csw = value & ~0x20  # No packed transfers.
        elif not is_read and register == 4:
            self.address = value
        return {0: self.csw, 4: self.address, 0xFC: 0x24770011}.get(register, 0)


def serve(listener: socket.socket, core: Core) -> None:
    port = DebugPort(core)
    state, instruction, bits, width, clock = "reset", IDCODE, 0, 1, 0
    peer = Peer(listener.accept()[0])
    with peer.connection as connection, contextlib.suppress(OSError, EOFError):
        while True:
            if not select.select([connection], [], [], 0.002)[0]:
                core.go_on()
            if not (commands := connection.recv(65536)):
                return
            answers = bytearray()
            for command in commands:
                if command == ord("R"):
                    answers.append(ord("0") + (bits & 1))
                if command >> 3 != ord("0") >> 3:
                    continue
                rises, clock = command & 4 > clock, command & 4
                if not rises:
                    continue
                if state.startswith("shift"):
                    bits = bits >> 1 | (command & 1) << width - 1
                state = STATES[state][command >> 1 & 1]
                if state == "capture-dr":
                    bits, width = ((port.result << 3 | 2, 35) if instruction in (DPACC, APACC)
                                   else (0x4BA00477, 32) if instruction == IDCODE else (0, 1))
                elif state == "capture-ir":
                    bits, width = 1, 4
                elif state == "update-dr" and instruction in (DPACC, APACC):
                    port.access(instruction, bits)
                elif state in ("update-ir", "reset"):
                    instruction = bits if state == "update-ir" else IDCODE
            connection.sendall(answers)


class OpenOcd:
    def __init__(self, core: Core) -> None:
        self.core = core
        self.gdb_port, self.tcl_port = free_port(), free_port()
        self.url = f"gdb://127.0.0.1:{self.gdb_port}"

    def command(self, text: str) -> str:
        with socket.create_connection(("127.0.0.1", self.tcl_port)) as connection:
            connection.sendall(text.encode() + b"\x1a")
            return Peer(connection).receive(rb"(?s)(.*?)\x1a").decode()


@contextlib.contextmanager
def openocd(machine: Machine, log: Path) -> Iterator[OpenOcd]:
    server = OpenOcd(Core(machine.connect()))
    with socket.create_server(("127.0.0.1", 0)) as listener, log.open("w") as output:
        script = f"""
            bindto 127.0.0.1; gdb_port {server.gdb_port}; tcl_port {server.tcl_port}
            telnet_port disabled; adapter driver remote_bitbang; remote_bitbang host 127.0.0.1
            remote_bitbang port {listener.getsockname()[1]}; transport select jtag
            jtag newtap chip cpu -irlen 4 -expected-id 0x4ba00477
            dap create port -chain-position chip.cpu
            target create core cortex_m -dap port -ap-num 0
            init; port memaccess 0"""
        with subprocess.Popen([tool("openocd"), "-c", script], stderr=output) as process:
            threading.Thread(target=serve, args=(listener, server.core), daemon=True).start()
            try:
                wait_until(lambda: process.poll() or "for tcl connections" in log.read_text())
                assert process.poll() is None, log.read_text()
                yield server
            finally:
                process.kill()
                server.core.qemu.connection.close()
