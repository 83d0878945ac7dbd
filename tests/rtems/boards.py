"""The BSPs that are installed under RTEMS_PREFIX, and the emulators that run them."""

import os
import re
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pytest

from harness import BUILD, ROOT, contrail, run, tool

PREFIX = Path(os.environ.get("RTEMS_PREFIX", "/opt/rtems"))
RECORDER = ROOT / "recorder"
PORT = RECORDER / "ports" / "rtems"

# The emulator, its machine, and how many CPUs it gets if the BSP is built for SMP.
MACHINES = {
    "realview_pbx_a9_qemu": ("qemu-system-arm", "-M realview-pbx-a9 -m 256M", 2),
    "rv64imafdc": ("qemu-system-riscv64", "-M virt -m 128M -bios none", 4),
    "leon3": ("qemu-system-sparc", "-M leon3_generic -m 64M", 1),
    "lm3s6965": ("qemu-system-arm", "-M lm3s6965evb", 1),
}
# It has too little memory for most tests.
SMALL_BSP = "lm3s6965"

# Counting instructions, QEMU runs the CPUs in turn until the next timer. This is one every 10 us.
SHORT_TURNS = "-netdev hubport,id=hub,hubid=0 -object filter-buffer,id=turn,netdev=hub,interval=10"

RUN_TIMEOUT_S = 120


@dataclass
class Board:
    package: str
    bsp: str

    def pkg_config(self, option):
        environment = {**os.environ, "PKG_CONFIG_PATH": str(PREFIX / "lib" / "pkgconfig")}
        return run("pkg-config", option, self.package, env=environment).stdout.split()

    @cached_property
    def library(self):
        return Path(*self.pkg_config("--variable=libdir"))

    @cached_property
    def is_smp(self):
        return "#define RTEMS_SMP 1" in (self.library / "include/rtems/score/cpuopts.h").read_text()

    @property
    def cpu_count(self):
        return MACHINES[self.bsp][2] if self.is_smp else 1

    @cached_property
    def directory(self):
        path = BUILD / "rtems" / self.package
        path.mkdir(parents=True, exist_ok=True)
        return path

    @cached_property
    def compiler(self):
        return [PREFIX / "bin" / (self.package.removesuffix(self.bsp) + "gcc"),
                *self.pkg_config("--cflags"), "-O2", "-g", "-Wall", "-Wextra", "-Werror",
                "-ffunction-sections", "-fdata-sections", "-I", RECORDER / "include", "-I", PORT]

    @cached_property
    def recorder(self):
        """What docs/rtems-port.md says to add to a link by hand."""
        sources = [source for part in ("core", "transports", "maps", "ports/rtems")
                   for source in sorted((RECORDER / part).rglob("*.c"))]
        run(*self.compiler, "-c", *sources, cwd=self.directory, timeout=600)
        return [*(self.directory / f"{source.stem}.o" for source in sources),
                f"-Wl,@{PORT}/link.flags"]

    @cached_property
    def fixes(self):
        """What any program needs to run on the emulator."""
        if self.bsp != "realview_pbx_a9_qemu":
            return []
        return [self.compile("realview"), "-Wl,--wrap=bsp_start_hook_0"]

    def compile(self, name, *words):
        run(*self.compiler, *words, "-c", Path(__file__).with_name(f"{name}.c"), cwd=self.directory)
        return self.directory / f"{name}.o"

    def build(self, name, *words, is_traced=True):
        """A program of this directory."""
        program = self.directory / f"{name}.exe"
        run(*self.compiler, "-o", program, Path(__file__).with_name(f"{name}.c"),
            *(self.recorder if is_traced else []), *words, *self.fixes, *self.pkg_config("--libs"))
        return program

    def link(self, name, *options, words=(), label=""):
        """The same through `contrail link --rtems`."""
        program = self.directory / f"{name}{label}.exe"
        contrail("link", "--rtems", *options, "--", *self.compiler, "-o", program,
                 Path(__file__).with_name(f"{name}.c"), *words, *self.fixes,
                 *self.pkg_config("--libs"), timeout=600)
        return program

    def emulator(self, program, console, cpu_count=None, ns_per_instruction=8, is_live=False):
        name, machine, _ = MACHINES[self.bsp]
        cpu_count = cpu_count or self.cpu_count
        version = int(re.search(r"version (\d+)", run(tool(name), "--version").stdout)[1])
        if cpu_count > 1 and version < 10:
            pytest.skip("with -icount, one CPU can starve the others before QEMU 10")
        shift = ns_per_instruction.bit_length() - 1
        return [tool(name), *machine.split(), "-smp", str(cpu_count), "-display", "none",
                "-monitor", "none", "-no-reboot",
                "-icount", f"shift={shift},sleep={'on' if is_live else 'off'}",
                *(SHORT_TURNS.split() if cpu_count > 1 else []),
                "-serial", f"file:{console}", "-kernel", str(program)]

    def run(self, program, **options):
        """Returns the path of the console's log."""
        console = program.with_suffix(".log")
        try:
            run(*self.emulator(program, console, **options), status=None, timeout=RUN_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            pytest.fail(f"{program.name} has not ended after {RUN_TIMEOUT_S} s: see {console}",
                        pytrace=False)
        return console


def find_boards():
    return [Board(path.stem, bsp) for bsp in MACHINES
            for path in sorted(PREFIX.glob(f"lib/pkgconfig/*-rtems*-{bsp}.pc"))]
