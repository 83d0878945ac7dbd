"""What recording costs on the target, beside barectf and LTTng-UST, and reading it on the host."""

import json
import os
import platform
import re
import subprocess
import tempfile
from itertools import product
from pathlib import Path

import measure
from measure import BUILD, CONTRAIL, ROOT, Command

RECORDER = ROOT / "recorder"
BOARD = ROOT / "examples/firmware/cortex-m"
HOST = ROOT / "bench/recorder/host"
ARM: Command = ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb", "-ffreestanding",
                "-ffunction-sections", "-I", BOARD, "-I", RECORDER / "include",
                "-I", RECORDER / "ports/cortex-m"]
PARTS = {
    "Core: start, rings, ids, enables, clock":
        ["core/recorder", "core/ring", "core/events", "core/clock", "core/journal", "core/cost"],
    "Frequency changes, sleep and the date": ["core/clock_change"],
    "The scheduler's events and names": ["core/scheduler", "core/names"],
    "Stream, packing and dump": [f"transports/{name}" for name in
                                 "reader frame announce budget stream pack dump".split()],
    "CTF directory": ["transports/directory", "transports/metadata"],
}
BURSTS, BURST_EVENTS = 200, 50000


def output(command: Command, **variables: str) -> str:
    return subprocess.run(command, capture_output=True, check=True, text=True,
                          env=dict(os.environ, **variables)).stdout


def count_on_cortex_m(directory: Path, packet_size: int, *extra: Path) -> dict[str, int]:
    elf = directory / "count.elf"
    output([*ARM, "-O2", f"-DPACKET_SIZE={packet_size}", ROOT / "bench/recorder/cortex-m/count.c",
            BOARD / "board.c", *RECORDER.glob("core/*.c"), *extra, "-nostdlib",
            "-T", BOARD / "board.ld", "-Wl,--gc-sections,--build-id", "-lgcc", "-o", elf])
    output(["qemu-system-arm", "-M", "mps2-an386", "-icount", "shift=0", "-no-reboot",
            "-display", "none", "-serial", f"file:{directory}/uart", "-kernel", elf])
    text = (directory / "uart").read_text()
    return {name: int(value) for name, value in map(str.split, text.splitlines())}


def cortex_m(directory: Path) -> None:
    large, small = count_on_cortex_m(directory, 32768), count_on_cortex_m(directory, 1024)

    def instructions(counts: dict[str, int], name: str) -> str:
        return f"{counts[name] / counts['rounds']:.1f}"

    measure.print_table(
        "Cortex-M4 at -O2, in instructions, with packet changes shared out",
        ["Work", "32 KB packets", "1 KB packets", "Stack"],
        [[title, instructions(large, name), instructions(small, name), stack]
         for title, name, stack in [
             ("Event of two 32-bit fields", "sample", f"{large['stack']} bytes"),
             ("CONTRAIL_LOG of two integers", "log", ""),
             ("Thread switch", "switch", ""),
             ("Event that is off", "off", ""),
             ("Worst case: event and packet change", "change", f"{large['change_stack']} bytes")]])

    rows = []
    for title, names in PARTS.items():
        output([*ARM, "-Os", "-r", "-nostdlib", *(RECORDER / f"{name}.c" for name in names),
                "-o", directory / "part.o"])
        sizes = output(["arm-none-eabi-size", directory / "part.o"]).split()
        text, data, bss = map(int, sizes[6:9])
        rows.append([title, str(text + data), str(data + bss)])
    measure.print_table("Cortex-M4 at -Os, in bytes", ["Part", "ROM", "RAM"], rows)


def build(directory: Path, name: str, *arguments: str | Path) -> Path:
    output(["gcc", "-O2", "-I", HOST, HOST / "loop.c", *arguments, "-o", directory / name])
    return directory / name


def count_instructions(program: Path, **variables: str) -> float:
    """Of one more event: two runs differ in nothing else."""
    def total(events: int) -> int:
        report = program.with_suffix(".callgrind")
        output(["valgrind", "--tool=callgrind", "--toggle-collect=main",
                f"--callgrind-out-file={report}", program, "1", str(events)], **variables)
        return int(re.findall(r"^summary: (\d+)", report.read_text(), re.MULTILINE)[0])
    return (total(400000) - total(200000)) / 200000


def time_ns(program: Path, **variables: str) -> float:
    return float(output([program, str(BURSTS), str(BURST_EVENTS)], **variables))


def time_lttng_ns(directory: Path) -> float:
    program = build(directory, "lttng", HOST / "lttng.c", "-llttng-ust", "-ldl")
    report = directory / "lttng.ns"
    # The script gives us a daemon of our own. Its session makes way for one with no consumer.
    script = ("lttng destroy && lttng create --snapshot && lttng enable-event -u bench:sample && "
              f'lttng start && "$0" {BURSTS} {BURST_EVENTS} > "$1"')
    output([ROOT / "tests/ust/record.sh", directory / "ust", "", "", "sh", "-c", script, program,
            report])
    return float(report.read_text())


def on_the_host(directory: Path) -> Path:
    """Returns a capture."""
    flags = output(["pkg-config", "--cflags", "--libs", "contrail-recorder"],
                   PKG_CONFIG_PATH=str(BUILD)).split()
    ours = build(directory, "contrail", HOST / "contrail.c", *flags)
    empty = count_instructions(build(directory, "empty", HOST / "empty.c"))
    capture = directory / "capture.bin"
    flight = {"CONTRAIL_OUTPUT": str(capture), "CONTRAIL_MODE": "flight",
              "CONTRAIL_BUFFER_KB": "2048"}

    rows = [["Contrail, flight recorder", f"{count_instructions(ours, **flight) - empty:.1f}",
             f"{time_ns(ours, **flight):.1f}", ""]]
    threaded = build(directory, "threaded", HOST / "contrail.c", HOST / "second_thread.c", *flags)
    rows.append(["The same, once a second thread has recorded",
                 f"{count_instructions(threaded, **flight) - empty:.1f}",
                 f"{time_ns(threaded, **flight):.1f}", ""])
    to_file_ns = time_ns(ours, CONTRAIL_OUTPUT=str(capture))
    info = json.loads(output([CONTRAIL, "info", "--json", capture]))
    assert info["events"] + info["lost"] == BURSTS * BURST_EVENTS
    rows += [["Contrail, to a file", "", f"{to_file_ns:.1f}", str(info["lost"])],
             ["Contrail, event off", f"{count_instructions(ours) - empty:.1f}",
              f"{time_ns(ours):.1f}", ""]]
    if platform.machine() == "x86_64" and measure.peer("barectf"):
        output(["barectf", "generate", *(f"-{kind}{directory}" for kind in "cHm"),
                HOST / "barectf.yaml"])
        peer = build(directory, "barectf", "-I", directory, directory / "barectf.c", "-x", "c",
                     HOST / "barectf_platform.in")
        rows.append(["barectf, to nowhere", f"{count_instructions(peer) - empty:.1f}",
                     f"{time_ns(peer):.1f}", ""])
    if measure.peer("lttng-sessiond"):
        rows.append(["LTTng-UST, snapshot session", "", f"{time_lttng_ns(directory):.1f}", ""])
    measure.print_table(f"An event of two 32-bit fields on {platform.machine()}, "
                        f"{BURSTS * BURST_EVENTS // 1000000} M times without a pause",
                        ["Tracer", "Instructions", "ns", "Lost"], rows)
    return capture


def reading(directory: Path, capture: Path) -> None:
    converted = directory / "converted"
    output([CONTRAIL, "convert", capture, "-o", converted])
    events = json.loads(output([CONTRAIL, "info", "--json", capture]))["events"]
    rows = []
    # The packets of plain CTF are shared out among the cores. A capture is translated in order.
    prefixes: list[Command] = [[], ["taskset", "-c", str(min(os.sched_getaffinity(0)))]]
    for command, prefix in product(("info", "print"), prefixes):
        times = measure.seconds(
            [[*prefix, CONTRAIL, command, path] for path in (capture, converted)], 3)
        rows.append([command + ", on one core" * bool(prefix),
                     *(f"{time * 1e9 / events:.1f}" for time in times),
                     f"{times[0] / times[1]:.2f}x"])
    measure.print_table("Reading that capture, in ns an event",
                        ["Command", "Capture", "As plain CTF", "Ratio"], rows)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        if measure.peer("arm-none-eabi-gcc") and measure.peer("qemu-system-arm"):
            cortex_m(directory)
        reading(directory, on_the_host(directory))


if __name__ == "__main__":
    main()
