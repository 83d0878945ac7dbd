"""Building programs, tracing them with `contrail link`, and reading the calls back."""

import json
import os
import re
from dataclasses import dataclass

from harness import ROOT, contrail, run, tool

# Both builds share the recorders that `contrail link` compiles.
os.environ["XDG_CACHE_HOME"] = str(ROOT / "build" / "cache")

BARE_PORT = ROOT / "tests/link/bare"


@dataclass
class Event:
    kind: str  # "entry", "exit", or "only" for an event that is no call.
    name: str
    fields: dict


def events(trace, *options):
    found = []
    for line in contrail("print", "--format=jsonl", *options, trace).stdout.splitlines():
        event = json.loads(line)
        if event["fields"].pop("addr", None) is None:
            continue
        if "cyg_profile" in event["name"]:
            found.append(Event(event["name"].split("func_")[1], event["context"]["name"],
                               event["fields"]))
        else:
            found.append(Event("only", event["name"], event["fields"]))
    return found


def entries(trace):
    return [event.name for event in events(trace) if event.kind != "exit"]


def verdicts(report):
    """For each function, (verdict, reasons)."""
    lines = re.findall(r"^(traced|partly traced|refused) +(.+?)(?: \[[^]]*\])?(?:: (.*))?$", report,
                       re.M)
    return {name: (verdict, reasons) for verdict, name, reasons in lines}


class Project:
    """A directory of sources for the host."""

    def __init__(self, path, compiler="gcc"):
        self.path = path
        self.compiler = tool(compiler)
        self.trace = path / "trace"

    def compile(self, *flags, **sources):
        """A keyword such as main_c names a file. Returns the objects."""
        objects = []
        for keyword, text in sources.items():
            stem, suffix = keyword.rsplit("_", 1)
            (self.path / f"{stem}.{suffix}").write_text(text)
            if suffix != "h":
                run(self.compiler, "-O2", "-g", "-ffunction-sections", *flags, "-c",
                    f"{stem}.{suffix}", cwd=self.path)
                objects.append(f"{stem}.o")
        return objects

    def link(self, options, *arguments, status=0):
        return contrail("link", *options, "--", self.compiler, "-o", "app", *arguments,
                        cwd=self.path, status=status)

    def run(self, *arguments, program="./app", **options):
        return run(program, *arguments, cwd=self.path,
                   env={**os.environ, "CONTRAIL_OUTPUT": str(self.trace)}, **options)

    def check(self, options, *arguments):
        """Links and runs it both ways, and compares. Returns the verdicts."""
        run(self.compiler, "-o", "plain", *arguments, cwd=self.path)
        report = self.link(options, *arguments).stderr
        assert self.run().stdout == run("./plain", cwd=self.path).stdout
        return verdicts(report)

    def printed(self, *options):
        return contrail("print", *options, self.trace).stdout
