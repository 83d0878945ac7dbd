"""Every reading command on every kind of input, at three sizes and in shapes that are hard."""

import argparse
import json
import math
import os
import shutil
import socket
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import measure
from bench_convert import as_log, simulate
from bench_view import Server
from measure import BUILD, CONTRAIL, ROOT

SOURCES = ROOT / "bench/breadth"
PORT = ROOT / "tests/recorder/fake"
RTEMS_ITEM_BYTES = 8
SIZES = {"tiny": 2_000, "usual": 500_000, "large": 5_000_000}
ROUNDS = {"tiny": 5, "usual": 3, "large": 1}
COMMANDS = ["convert", "print", "info", "stats", "check", "view", "report", "export", "library"]
RULES = "thread * switch_ins >= 0\ncpu * load <= 100%\n"
INCONCLUSIVE = 3  # What `check` says of a trace with gaps.
TOO_MUCH = "too many threads and functions for a report"


@dataclass(frozen=True)
class Shape:
    cpus: int = 4
    threads: int = 32
    text_bytes: int = 24
    call_depth: int = 4
    boots: int = 1
    memory_bytes: int = 2 << 20
    drain_events: int = 1000
    surplus: int = 1  # How many events are recorded for each that arrives.


class Inputs:
    """Makes inputs of about so many events, each in the place of the last."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.file = scratch / "input"

    def rtems(self, events: int, cpus: int = 4) -> Path:
        size = events * RTEMS_ITEM_BYTES
        os.truncate(simulate(self.file, cpus=cpus, megabytes=size // 10**6 + 1), size)
        return self.file

    def recorder(self, events: int, shape: Shape = Shape(), form: str = "stream") -> Path:
        program = self.scratch / "make_capture"
        # No holes between the segments, so that the image is one run of bytes.
        measure.run([*compiler(shape.cpus), f"-DMEMORY_BYTES={shape.memory_bytes}", "-no-pie",
                     "-Wl,-z,max-page-size=4096", SOURCES / "make_capture.c",
                     recorder_object(self.scratch, shape.cpus), "-o", program])
        with self.file.open("wb") as file:
            for boot in range(shape.boots):
                numbers = [events * shape.surplus // shape.boots, shape.threads, shape.text_bytes,
                           shape.drain_events, shape.call_depth, boot + 1]
                subprocess.run([program, form, *map(str, numbers)], stdout=file, check=True)
        return self.file

    def image(self, events: int) -> Path:
        return self.recorder(events, Shape(memory_bytes=events * 32), "image")

    def ctf(self, recording: Path, version: str = "1.8") -> Path:
        trace = self.scratch / "trace"
        shutil.rmtree(trace, ignore_errors=True)
        measure.run([CONTRAIL, "convert", recording, f"--ctf={version}", "-o", trace])
        return trace


def compiler(cpus: int) -> measure.Command:
    return ["gcc", "-O1", f"-DCONTRAIL_RING_COUNT={cpus}", "-DCONTRAIL_MAX_STRING=4096",
            "-I", PORT, "-I", ROOT / "recorder/include"]


@cache
def recorder_object(scratch: Path, cpus: int) -> Path:
    path = scratch / f"recorder{cpus}.o"
    transports = [ROOT / f"recorder/transports/{name}.c"
                  for name in "reader frame announce budget stream pack".split()]
    measure.run([*compiler(cpus), "-r", "-nostdlib", *ROOT.glob("recorder/core/*.c"), *transports,
                 PORT / "port.c", "-o", path])
    return path


Maker = Callable[[Inputs, int], Path]
OVER_TCP = "RTEMS, TCP"
KINDS: dict[str, Maker] = {
    "RTEMS file": Inputs.rtems,
    "RTEMS log": lambda inputs, events: as_log(inputs.rtems(events), compressed=False),
    OVER_TCP: Inputs.rtems,
    "Recorder stream": Inputs.recorder,
    "RAM image": Inputs.image,
    "CTF 1.8": lambda inputs, events: inputs.ctf(inputs.recorder(events)),
    "CTF 2": lambda inputs, events: inputs.ctf(inputs.recorder(events), "2"),
}


def shaped(**shape: int) -> Maker:
    return lambda inputs, events: inputs.recorder(events, Shape(**shape))


# The recorder looks at every ring for each packet, so small drains would take minutes.
CROWD = shaped(cpus=1500, threads=3000, memory_bytes=48 << 20, drain_events=50_000)
SHAPES: dict[str, Maker] = {
    "RTEMS, 64 CPUs": lambda inputs, events: inputs.rtems(events, cpus=64),
    "Recorder, 64 CPUs": shaped(cpus=64, threads=256, memory_bytes=8 << 20),
    "10,000 threads": shaped(threads=10_000),
    "Strings of 3 KB": shaped(text_bytes=4000),
    "3,000 stream files": lambda inputs, events: inputs.ctf(CROWD(inputs, events)),
    "Constant overflow": shaped(memory_bytes=32 << 10, drain_events=2000, surplus=2),
    "200 boots": shaped(boots=200),
    "Calls 1,000 deep": shaped(call_depth=1000),
}
# These have a cost for each file or boot. All the shapes at the large size would take minutes.
LARGE_SHAPES = {name: SHAPES[name] for name in ("3,000 stream files", "200 boots")}
INPUTS = {"tiny": KINDS, "usual": KINDS | SHAPES, "large": KINDS | LARGE_SHAPES}


@contextmanager
def served(path: Path) -> Iterator[str]:
    """The address of a loopback server that sends the file to each client."""
    def serve() -> None:
        while True:
            try:
                client, _ = server.accept()
            except OSError:
                return
            with client, path.open("rb") as file:
                client.sendfile(file)

    with socket.create_server(("127.0.0.1", 0)) as server:
        thread = threading.Thread(target=serve)
        thread.start()
        try:
            yield f"tcp://127.0.0.1:{server.getsockname()[1]}"
        finally:
            server.shutdown(socket.SHUT_RDWR)
            thread.join()


@dataclass
class Cost:
    seconds: float  # Not a number if the command refuses the input.
    megabytes: float


@dataclass
class Row:
    name: str
    events: int
    costs: list[Cost]


class Runner:
    def __init__(self, scratch: Path, program: Path) -> None:
        self.program = program
        self.output = scratch / "output"
        self.peak = scratch / "peak"
        self.rules = scratch / "rules"
        self.rules.write_text(RULES)
        self.library_user = scratch / "read_all"
        measure.run(["gcc", "-O2", "-I", ROOT / "include", SOURCES / "read_all.c",
                     f"-L{BUILD}/src", f"-Wl,-rpath,{BUILD}/src", "-lcontrail",
                     "-o", self.library_user])

    def count_events(self, source: str | Path) -> int:
        answer = subprocess.run([self.program, "info", "--json", source], capture_output=True,
                                check=True)
        return int(json.loads(answer.stdout)["events"])

    def run(self, command: str, source: str | Path, events: int) -> Cost:
        if command == "view":
            return self.view(source, events)
        shutil.rmtree(self.output, ignore_errors=True)
        self.output.mkdir()
        options: dict[str, measure.Command] = {
            "check": ["--rules", self.rules],
            **{name: ["-o", self.output / name] for name in ("convert", "report", "export")}}
        words: measure.Command = [self.program, command, *options.get(command, [])]
        if command == "library":
            words = [self.library_user]
        start = time.perf_counter()
        done = subprocess.run(["/usr/bin/time", "-qf", "%M", "-o", self.peak, *words, source],
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        seconds = time.perf_counter() - start
        if TOO_MUCH in done.stderr:
            return Cost(math.nan, math.nan)
        if done.returncode != 0 and (command, done.returncode) != ("check", INCONCLUSIVE):
            raise RuntimeError(f"{command} {source}: {done.stderr}")
        return Cost(seconds, int(self.peak.read_text()) * 1024 / 1e6)

    def view(self, source: str | Path, events: int) -> Cost:
        """Until the server says that it has every event."""
        start = time.perf_counter()
        with subprocess.Popen([self.program, "view", "--no-open", source], text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            try:
                server = Server(process)
                while sum(each["events"] for each in json.loads(server.ask("outline"))) < events:
                    time.sleep((time.perf_counter() - start) / 20)
                return Cost(time.perf_counter() - start, server.peak_megabytes())
            finally:
                process.kill()

    def row(self, name: str, source: str | Path, commands: list[str], rounds: int) -> Row:
        events = self.count_events(source)
        runs = [[self.run(command, source, events) for _ in range(rounds)] for command in commands]
        return Row(name, events, [Cost(statistics.median(cost.seconds for cost in costs),
                                       max(cost.megabytes for cost in costs)) for costs in runs])


def print_costs(size: str, commands: list[str], rows: list[Row]) -> None:
    def cell(row: Row, cost: Cost) -> str:
        if math.isnan(cost.seconds):
            return "refused"
        if size == "tiny":
            return f"{cost.seconds * 1e3:.1f}"
        return f"{cost.seconds * 1e9 / row.events:.0f} ({cost.megabytes:.0f})"

    unit = "ms" if size == "tiny" else "ns an event (peak MB)"
    measure.print_table(f"About {SIZES[size]:,} events: {unit}", ["Input", *commands],
                        [[row.name, *(cell(row, cost) for cost in row.costs)] for row in rows])


def print_split(commands: list[str], usual: list[Row], large: list[Row]) -> None:
    """The line through both sizes, for the shapes that have a cost for each file or boot."""
    def cells(short: Row, long: Row) -> Iterator[str]:
        for first, second in zip(short.costs, long.costs):
            each = (second.seconds - first.seconds) / (long.events - short.events)
            fixed = first.seconds - each * short.events
            yield "-" if math.isnan(each) else f"{fixed * 1e3:.0f} + {each * 1e9:.0f}"

    measure.print_table("Fixed ms + ns for each further event", ["Input", *commands],
                        [[short.name, *cells(short, long)] for short in usual for long in large
                         if short.name == long.name and short.name in LARGE_SHAPES])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--commands", nargs="+", choices=COMMANDS, default=COMMANDS)
    parser.add_argument("--inputs", nargs="+", metavar="WORD", default=[""],
                        help="parts of names: " + "; ".join(KINDS | SHAPES))
    parser.add_argument("--program", type=Path, default=CONTRAIL, help="another build to time")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="copy the inputs here")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory() as scratch:
        inputs, runner = Inputs(Path(scratch)), Runner(Path(scratch), arguments.program)
        tables: dict[str, list[Row]] = {}
        for size in arguments.sizes:
            rows = tables[size] = []
            for name, make in INPUTS[size].items():
                if not any(word.lower() in name.lower() for word in arguments.inputs):
                    continue
                path = make(inputs, SIZES[size])
                if arguments.keep:
                    os.makedirs(arguments.keep, exist_ok=True)
                    measure.run(["cp", "-rT", path, arguments.keep / f"{name}, {size}"])
                with served(path) as address:
                    rows.append(runner.row(name, address if name == OVER_TCP else path,
                                           arguments.commands, ROUNDS[size]))
            print_costs(size, arguments.commands, rows)
        if "usual" in tables and "large" in tables:
            print_split(arguments.commands, tables["usual"], tables["large"])


if __name__ == "__main__":
    main()
