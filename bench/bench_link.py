"""What a traced call costs, beside uftrace and on each processor, and how long a link takes."""

import json
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

from measure import CONTRAIL, ROOT, Command, peer, print_table, run

CALLS: list[str | Path] = ["-O2", "-g", "-ffunction-sections", *(ROOT / "bench/link").glob("*.c")]
TRACE: list[str | Path] = [CONTRAIL, "link", "--strict", "-t", "between", "-t", "within"]
SECOND_THREAD: list[str | Path] = [ROOT / "bench/recorder/host/second_thread.c",
                                   "-I", ROOT / "recorder/include",
                                   "-I", ROOT / "recorder/ports/posix"]
TIMED_CALLS = 2 * 121 * 4000
BARE: list[str | Path] = ["-nostdlib", "-ffreestanding", ROOT / "tests/link/start/start.c",
                          "-I", ROOT / "tests/link/bare", "-I", ROOT / "recorder/include"]
PROCESSORS = {
    "x86-64": ("qemu-x86_64", "gcc -static"),
    "Cortex-M0": ("qemu-arm", "arm-none-eabi-gcc -mcpu=cortex-m0 -mthumb"),
    "Cortex-M4": ("qemu-arm", "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb"),
    "AArch64": ("qemu-aarch64", "aarch64-linux-gnu-gcc -static"),
    "RV32": ("qemu-riscv32", "riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32"),
    "RV64": ("qemu-riscv64", "riscv64-unknown-elf-gcc"),
    "SPARC V8": ("qemu-sparc32plus", "sparc64-linux-gnu-gcc -m32 -mcpu=leon3 -fno-pie -static"),
    "PowerPC": ("qemu-ppc", "powerpc-linux-gnu-gcc -fno-pie -static"),
}


def execute(command: Command, directory: Path, **variables: str) -> tuple[str, str]:
    result = subprocess.run(command, cwd=directory, capture_output=True, check=True, text=True,
                            env=dict(os.environ, **variables))
    return result.stdout, result.stderr


def call_ns(command: Command, directory: Path, **variables: str) -> list[float]:
    """Of the quickest burst: on a busy machine, the slower tracer is interrupted in more."""
    bursts = [line.split() for line in execute(command, directory, **variables)[0].splitlines()]
    return [min(map(float, column)) for column in zip(*bursts)]


def contrail_ns(directory: Path, *extra: str | Path) -> list[float]:
    execute([*TRACE, "--", "gcc", *CALLS, *extra, "-o", "traced"], directory)
    times = call_ns(["./traced"], directory, CONTRAIL_OUTPUT="trace")
    info = json.loads(execute([CONTRAIL, "info", "--json", "trace"], directory)[0])
    assert info["lost"] == 0 and info["events"] >= 2 * TIMED_CALLS, info
    return times


def traced_calls(directory: Path) -> None:
    execute(["gcc", *CALLS, "-o", "plain"], directory)
    plain = call_ns(["./plain"], directory)
    columns = {"Contrail": contrail_ns(directory),
               "With a second thread": contrail_ns(directory, *SECOND_THREAD)}
    if uftrace := peer("uftrace"):
        execute(["gcc", *CALLS, "-pg", "-o", "profiled"], directory)
        columns["uftrace"] = call_ns([uftrace, "record", "--no-libcall", "--no-event", "-A",
                                      "between|within@arg1/i32,arg2/i32", "-R",
                                      "between|within@retval/i32", "./profiled"], directory)
    rows = []
    for i, name in enumerate(["between objects", "within an object"]):
        added = [times[i] - plain[i] for times in columns.values()]
        ratios = [", ".join(f"{own / added[-1]:.2f}" for own in added[:-1])] if uftrace else []
        rows.append([name, *(f"{ns:.1f}" for ns in added), *ratios])
    print_table("Nanoseconds added to a call with two arguments and a result",
                ["Call", *columns, *["Ratios"] * bool(uftrace)], rows)


def count_added(emulator: str, directory: Path) -> int:
    """QEMU logs each instruction with its function's name. Most calls take the fast path."""
    execute([emulator, "-singlestep", "-d", "exec,nochain", "-D", "log", "./bare"], directory)
    names = " ".join(line.split()[-1] for line in (directory / "log").open())
    calls: list[str] = re.findall(r"main (between\.traced.*?) main", names)
    return min(sum(name != "between" for name in call.split()) for call in calls)


def measure_stack(emulator: str, directory: Path) -> int:
    """The most that any call used, with the slow path that a new packet takes."""
    return int(re.findall(r"stack (\d+)", execute([emulator, "./bare"], directory)[0])[0])


def each_processor(directory: Path) -> None:
    rows = []
    for name, (emulator, compiler) in PROCESSORS.items():
        if not peer(emulator) or not peer(compiler.split()[0]):
            continue
        row = [name]
        for define in ("-DUNSTARTED", "-DTRACED"):
            execute([*TRACE, "--port", ROOT / "tests/link/bare", "--", *compiler.split(), "-DBARE",
                     *CALLS, *BARE, "-lgcc", "-Wp," + define, "-o", "bare"], directory)
            row.append(str(count_added(emulator, directory)))
        rows.append([*row, str(measure_stack(emulator, directory))])
    print_table("Instructions added to a call, and the most bytes of stack",
                ["Processor", "Disabled", "Recorded", "Stack"], rows)


def seconds_once(command: Command) -> float:
    start = time.perf_counter()
    run(command)
    return time.perf_counter() - start


def link_times(directory: Path, count: int) -> list[str]:
    kinds = ["int", "double", "struct pair", "const char *"]
    prototypes = [f"int f{i}(int a, {kinds[i % 4]} b)" for i in range(count)]
    header = "struct pair { short x; float y; };\n"
    (directory / "many.c").write_text(header + "".join(
        f"{prototype} {{ return a + {i}; }}\n" for i, prototype in enumerate(prototypes)))
    (directory / "main.c").write_text(
        header + "".join(f"{prototype};\n" for prototype in prototypes) + "int main(void) {\n"
        + "".join(f"f{i}(1, ({kinds[i % 4]}){{0}});\n" for i in range(count)) + "}\n")
    execute(["gcc", "-g", "-ffunction-sections", "-c", "many.c", "main.c"], directory)

    link: Command = ["--strict", "-t", "many.o", "--", "gcc", directory / "main.o",
                     directory / "many.o", "-o", directory / "many"]
    return [str(count), f"{seconds_once([CONTRAIL, 'link', '-q', *link]):.2f}"]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        os.environ["XDG_CACHE_HOME"] = str(directory / "cache")
        traced_calls(directory)
        each_processor(directory)
        print_table("Seconds to link, with the recorder in the cache",
                    ["Functions", "contrail link"],
                    [link_times(directory, count) for count in (10, 250, 1000)])


if __name__ == "__main__":
    main()
