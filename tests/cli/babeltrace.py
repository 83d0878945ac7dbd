"""Reads a trace back through babeltrace2."""

import re
from collections import namedtuple

from harness import run, tool

Event = namedtuple("Event", "time name cpu fields")
Loss = namedtuple("Loss", "count begin end cpu trace")

LINE = re.compile(r"\[([\d.]+)\] (\S+): \{ cpu_id = (\d+) \}, (.*)")
FIELD = re.compile(r'(\w+) = (?:"((?:[^"\\]|\\.)*)"|(-?\w+))')
LOSS = re.compile(r"WARNING: Tracer discarded (\d+) events? between \[([\d.]+)\] and \[([\d.]+)\] "
                  r'.*?/(\w+)/stream_(\d+)"')


class Trace:
    """Fails on any complaint other than a counted loss."""

    def __init__(self, path, *options):
        result = run(tool("babeltrace2"), "--clock-seconds", "--no-delta", *options, path)
        self.events = [parse_event(line) for line in result.stdout.splitlines()]
        self.losses = []
        for line in result.stderr.splitlines():
            match = LOSS.match(line)
            assert match, line
            count, begin, end, trace, cpu = match.groups()
            self.losses.append(Loss(int(count), nanoseconds(begin), nanoseconds(end), int(cpu),
                                    trace))

    def named(self, *names):
        return [event for event in self.events if event.name in names]

    def lost(self):
        return sum(loss.count for loss in self.losses)

    def is_flagged(self, event):
        return any(0 <= event.time - flag.time <= flag.fields["duration_ns"]
                   for flag in self.flags() if flag.cpu == event.cpu)

    def flags(self):
        if not hasattr(self, "found_flags"):
            self.found_flags = self.named("UNRELIABLE_TIME")
        return self.found_flags


def nanoseconds(text):
    return int(text.replace(".", ""))


def parse_event(line):
    time, name, cpu, rest = LINE.match(line).groups()
    fields = {key: int(number, 0) if number else text for key, text, number in FIELD.findall(rest)}
    return Event(nanoseconds(time), name, int(cpu), fields)


def assert_one_cpu_a_thread(trace):
    """No thread starts on one CPU before it has left another. A swap has one time for both."""
    running, swaps = {}, []
    losses = sorted(trace.losses, key=lambda loss: loss.begin, reverse=True)
    for switch in trace.named("sched_switch"):
        while losses and losses[-1].begin < switch.time:
            lossy = losses.pop().cpu
            running = {tid: cpu for tid, cpu in running.items() if cpu != lossy}
        assert all(time == switch.time for time, _ in swaps), swaps
        leaving, coming = switch.fields["prev_tid"], switch.fields["next_tid"]
        swaps = [swap for swap in swaps if swap[1] != leaving]
        if running.get(leaving) == switch.cpu:
            del running[leaving]
        if coming > 0:
            if coming in running:
                swaps.append((switch.time, coming))
            running[coming] = switch.cpu
