"""`contrail view`, `report` and `export` at two sizes, beside `stats` and `info`."""

import json
import random
import re
import statistics
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import measure

EVENTS_PER_MEGABYTE = 108_600
SIZES = [1_000_000, 50_000_000]
WIDTH_PIXELS = 1600
ROUNDS = 3
VIEWS_PER_ZOOM = 5


class Server:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        assert process.stdout
        self.url = process.stdout.readline().strip()
        self.status = Path(f"/proc/{process.pid}/status")

    def ask(self, question: str) -> bytes:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(self.url + question) as answer:
            return bytes(answer.read())

    def peak_megabytes(self) -> float:
        return int(re.findall(r"VmHWM:\s*(\d+)", self.status.read_text())[0]) * 1024 / 1e6


@contextmanager
def serve(trace: Path) -> Iterator[Server]:
    with subprocess.Popen([measure.CONTRAIL, "view", "--no-open", trace], text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield Server(process)
        finally:
            process.terminate()


def view_seconds(server: Server, outline: Any, begin: int, width: int) -> float:
    """As the page asks, but for every lane of the trace and not only those of one screen."""
    lanes = ",".join(map(str, range(len(outline["lanes"]))))
    cell = max(width * 3 // 2 // WIDTH_PIXELS, 1)
    margin = width * 15 // 100
    start = time.perf_counter()
    server.ask(f"pieces?lanes={lanes}&begin={max(begin - margin, 0)}"
               f"&end={begin + width + margin}&cell={cell}")
    server.ask(f"page?time={begin}")
    return time.perf_counter() - start


def ready_seconds(trace: Path) -> float:
    """From the start of the command until the whole trace has been answered for."""
    start = time.perf_counter()
    with serve(trace) as server:
        outline = json.loads(server.ask("outline"))[0]
        view_seconds(server, outline, 0, outline["end"])
        return time.perf_counter() - start


def zoom_seconds(server: Server, outline: Any) -> list[float]:
    """The median of views in random places, for the whole trace and for each size of cell.

    A cell is a power of two, so each is timed in the widest view that it serves, with most cells.
    """
    places = random.Random(1)
    widths = [outline["end"], *(((2 << bits) - 1) * WIDTH_PIXELS * 2 // 3
                                for bits in reversed(range(64)))]
    return [statistics.median(view_seconds(server, outline,
                                           places.randint(0, outline["end"] - width), width)
                              for _ in range(VIEWS_PER_ZOOM))
            for width in widths if width <= outline["end"]]


def view_row(name: str, trace: Path) -> list[str]:
    stats_s, = measure.seconds([[measure.CONTRAIL, "stats", trace]], ROUNDS)
    ready_s = statistics.median(ready_seconds(trace) for _ in range(ROUNDS))
    with serve(trace) as server:
        outline = json.loads(server.ask("outline"))[0]
        zooms = zoom_seconds(server, outline)
        memory = server.peak_megabytes()
    return [name, f"{outline['events'] / 1e6:.1f} M", str(len(outline["lanes"])),
            f"{ready_s * 1e3:.0f} ms", f"{ready_s / stats_s:.1f}x",
            f"{statistics.median(zooms) * 1e3:.1f} ms", f"{max(zooms) * 1e3:.1f} ms",
            f"{memory:.0f} MB"]


def output_row(name: str, trace: Path, output: Path) -> list[str]:
    commands: list[measure.Command] = [
        [measure.CONTRAIL, "info", trace],
        [measure.CONTRAIL, "stats", trace],
        [measure.CONTRAIL, "export", trace, "--format=perfetto", "-o", output],
        [measure.CONTRAIL, "export", trace, "--format=folded", "-o", output],
        [measure.CONTRAIL, "report", trace, "-o", output],
    ]
    info_s, stats_s, perfetto_s, folded_s, report_s = measure.seconds(
        commands, ROUNDS, prepare=lambda: output.unlink(missing_ok=True))
    return [name, *(f"{own_s * 1e3:.0f} ms, {own_s / info_s:.1f}x" for own_s in
                    (stats_s, perfetto_s, folded_s)),
            f"{report_s * 1e3:.0f} ms", f"{measure.megabytes(output):.1f} MB"]


def main() -> None:
    views, outputs = [], []
    with tempfile.TemporaryDirectory() as scratch:
        stream, directory = Path(scratch, "stream"), Path(scratch, "directory")
        for events in SIZES:
            with stream.open("wb") as file:
                subprocess.run([measure.BUILD / "make_records", "le32", "10", "4",
                                str(round(events / EVENTS_PER_MEGABYTE))], stdout=file, check=True)
            measure.run([measure.CONTRAIL, "convert", stream, "-o", directory, "--force"])
            for kind, trace in [("RTEMS stream", stream), ("CTF directory", directory)]:
                name = f"{kind}, {measure.megabytes(trace):.0f} MB"
                views.append(view_row(name, trace))
                outputs.append(output_row(name, trace, Path(scratch, "output")))
    measure.print_table("contrail view", ["Input", "Events", "Lanes", "Ready to draw", "Of stats",
                                          "Median view", "Slowest view", "Memory"], views)
    measure.print_table("contrail export, with times over that of info, and contrail report",
                        ["Input", "stats", "Perfetto", "Folded", "Report", "Report's size"],
                        outputs)


if __name__ == "__main__":
    main()
