"""Running tests/maps/target.c, and reading what it records."""

import functools
import subprocess
import tempfile
from pathlib import Path

from harness import ROOT, contrail, run, tool
from recorder_harness import CORE, RECORDER, SCRATCH, SOURCES, WARNINGS, so_far

MAPS = sorted(RECORDER.glob("maps/**/*.c"))
CHECKS = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all")


@functools.cache
def build(name="target", flags=CHECKS, compiler="gcc"):
    program = Path(tempfile.mkdtemp(dir=SCRATCH)) / name
    run(tool(compiler), "-O1", "-g", "-no-pie", "-pthread", *WARNINGS, "-I", SOURCES / "fake",
        "-I", RECORDER / "include", ROOT / "tests" / "maps" / f"{name}.c",
        SOURCES / "fake" / "port.c", *CORE, *MAPS, *flags, "-o", program)
    return program


def story(trace):
    """A word for each event: a numbered one's value, `!` for a trigger, otherwise its name."""
    def word(event):
        name, fields = event["name"], event["fields"]
        if name == "trigger_fired":
            return "!"
        if name == "sched_switch":
            return f"{fields['prev_tid']}>{fields['next_tid']}"
        return fields.get("value", fields.get("result", name.split(":")[-1]))
    # A trigger's mark has the time of the event that fired it, and may be in another stream.
    events = sorted(trace.events, key=lambda e: (e["time_ns"], e["name"] != "trigger_fired"))
    return [word(event) for event in events
            if not event["name"].startswith(("lttng_statedump", "lttng_ust_lib", "sched_process"))]


class Play:
    """Runs the target through lines, given in lists or between bars, and then drains it."""

    def __init__(self, *parts, boot="stream 1024 64", target=None):
        lines = [boot]
        for part in (*parts, "drain"):
            lines += part.split("|") if isinstance(part, str) else part
        result = run(*(target or [build()]),
                     stdin="".join(f"{line.strip()}\n" for line in lines).encode())
        self.bytes = result.stdout.encode(errors="surrogateescape")
        self.answers = result.stderr.splitlines()

    @functools.cached_property
    def trace(self):
        return so_far(self.bytes)

    @property
    def story(self):
        assert self.trace.lost == 0
        return story(self.trace)


def numbers(first, last):
    return [f"number {value}" for value in range(first, last + 1)]


class Server:
    """The target on a TCP port of its own."""

    def __init__(self, program=None, boot="stream 1024 64"):
        self.process = subprocess.Popen([program or build()], stdin=subprocess.PIPE,
                                        stderr=subprocess.PIPE, text=True, bufsize=1)
        self.port = int(self.do(boot, "serve")[0])
        self.url = f"tcp://127.0.0.1:{self.port}"

    def do(self, *lines):
        """Returns the answers, once the target has done it all."""
        self.process.stdin.write("".join(f"{line}\n" for line in (*lines, "say done")))
        answers = []
        while (answer := self.process.stderr.readline()) != "done\n":
            assert answer, "the target has ended"
            answers.append(answer.rstrip("\n"))
        return answers

    def control(self, *arguments, **options):
        return contrail("control", self.url, *arguments, **options)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        _, messages = self.process.communicate(timeout=30)
        assert self.process.returncode == 0, messages
