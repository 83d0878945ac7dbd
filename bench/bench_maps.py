"""What enables and triggers cost on Cortex-M4, and how soon `contrail control` is answered."""

import socket
import subprocess
import tempfile
from pathlib import Path

import measure
from bench_recorder import ARM, BOARD, RECORDER, count_on_cortex_m, output
from measure import CONTRAIL

MAPS = sorted(RECORDER.glob("maps/**/*.c"))
CASES = {
    "No maps in the firmware": None,
    "Maps, but no trigger": "enable *",
    "A trigger is armed on other events": "freeze on call; stop on switch to 99999 before 100",
    "Its trigger has fired": "start on sample",
    "A trigger is armed on it": "freeze on sample if value == 0xffffffff",
    "A thread rule lets it through": "disable thread 7",
    "A thread rule leaves it out": "only thread 7",
    "Waiting for a start trigger": "start on call",
}


def count(directory: Path, maps: str | None) -> dict[str, int]:
    """Runs the recorder's own benchmark with initial maps."""
    source = directory / "maps.c"
    source.write_text(f"""
        #include <contrail/maps.h>
        #include <contrail/scheduler.h>
        void contrail_on_start(void)
        {{
            contrail_maps_start("{maps}");
            contrail_thread_switch(1, CONTRAIL_CURRENT_THREAD(), 0, 0, 0);
        }}""")
    extra = [source, *MAPS, RECORDER / "transports/reader.c"] if maps else []
    return count_on_cortex_m(directory, 32768, *extra)


def instructions(directory: Path) -> None:
    counts = {title: count(directory, maps) for title, maps in CASES.items()}
    measure.print_table(
        "An event of two 32-bit fields on Cortex-M4 at -O2", ["Maps", "Instructions", "Stack"],
        [[title, f"{found['sample'] / found['rounds']:.1f}", f"{found['stack']} bytes"]
         for title, found in counts.items()])


def sizes(directory: Path) -> None:
    output([*ARM, "-Os", "-r", "-nostdlib", *MAPS, "-o", directory / "maps.o"])
    text, data, bss = map(int, output(["arm-none-eabi-size", directory / "maps.o"]).split()[6:9])
    measure.print_table("Cortex-M4 at -Os, in bytes", ["Part", "ROM", "RAM"],
                        [["Maps, parser and control channel", str(text + data), str(data + bss)]])


def answer_time(directory: Path) -> None:
    elf = directory / "firmware.elf"
    output(["make", "-C", BOARD.parent, f"OUTPUT={elf}", "DEFINES=-DCONTROL"])
    with socket.create_server(("127.0.0.1", 0)) as spare:
        address = f"127.0.0.1:{spare.getsockname()[1]}"
    with subprocess.Popen(["qemu-system-arm", "-M", "mps2-an386", "-display", "none", "-serial",
                           f"tcp:{address},server,nowait,nodelay", "-kernel", elf]) as qemu:
        try:
            seconds, = measure.seconds([[CONTRAIL, "control", f"tcp://{address}",
                                         "reset; freeze on filter over 1s after 200"]])
        finally:
            qemu.kill()
    measure.print_table("contrail control, with the example firmware on QEMU", ["Work", "Time"],
                        [["Set a trigger and read the maps back", f"{seconds * 1000:.0f} ms"]])


def main() -> None:
    if not (measure.peer("arm-none-eabi-gcc") and measure.peer("qemu-system-arm")):
        return
    with tempfile.TemporaryDirectory() as name:
        instructions(Path(name))
        sizes(Path(name))
        answer_time(Path(name))


if __name__ == "__main__":
    main()
