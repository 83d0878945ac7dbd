"""Runs `contrail export`, and has protoc decode the Perfetto trace."""

import json
from collections import Counter, defaultdict
from pathlib import Path

from harness import contrail, run, tool
from schedules import US

REPEATED = {"packet", "event", "event_names", "debug_annotation_names", "debug_annotations"}


def parse_message(lines):
    message = defaultdict(list)
    for line in map(str.strip, lines):
        if line == "}":
            break
        name, _, text = line.removesuffix(" {").partition(": ")
        assert not name.isdigit(), "a field that the format does not have"
        value = (parse_message(lines) if not text else text if text.isalpha()
                 else json.loads(text))
        if name in REPEATED:
            message[name].append(value)
        else:
            message[name] = value
    return dict(message)


class Export:
    def __init__(self, directory, *arguments):
        output = directory / "trace.pftrace"
        contrail("export", "--format=perfetto", "-o", output, *arguments)
        text = run(tool("protoc"), "--decode=Trace", "perfetto.proto", stdin=output.read_bytes(),
                   cwd=Path(__file__).parent).stdout
        self.packets = parse_message(iter(text.splitlines()))["packet"]
        self.names = self.interned("event_names")
        keys = self.interned("debug_annotation_names")
        for event in self.parts("track_event"):
            for annotation in event.get("debug_annotations", []):
                annotation["name"] = keys[annotation.pop("name_iid")]
        self.tracks = {track["uuid"]: track.get("name") or track["thread"]["tid"]
                       for track in self.parts("track_descriptor")}

    def parts(self, key):
        return [packet[key] for packet in self.packets if key in packet]

    def interned(self, table):
        return {name["iid"]: name["name"] for data in self.parts("interned_data")
                for name in data.get(table, [])}

    def ftrace(self, kind):
        """As (time, CPU, fields)."""
        return sorted(((event["timestamp"], bundle["cpu"], event[kind])
                       for bundle in self.parts("ftrace_events") for event in bundle["event"]
                       if kind in event), key=lambda event: event[0])

    def track_events(self, *types):
        """As (time, track, name, event), in the order in which Perfetto takes them."""
        events = [(packet["timestamp"], packet["track_event"]) for packet in self.packets
                  if packet.get("track_event", {}).get("type") in types]
        return [(time, self.tracks[event["track_uuid"]],
                 event.get("name") or self.names.get(event.get("name_iid")), event)
                for time, event in sorted(events, key=lambda event: event[0])]

    def slices(self):
        """As (track, depth, name, begin, end), in microseconds."""
        stacks, found = defaultdict(list), []
        for time, track, name, event in self.track_events("BEGIN", "END"):
            stack = stacks[event["track_uuid"]]
            if event["type"] == "BEGIN":
                stack.append((name, time // US))
            else:
                found.append((track, len(stack) - 1, *stack.pop(), time // US))
        assert not any(stacks.values())
        return found

    def cpu_times(self):
        running, times = {}, Counter()
        for time, cpu, switch in self.ftrace("sched_switch"):
            tid, since = running.get(cpu, (0, time))
            assert tid == switch["prev_pid"]
            times[tid] += time - since
            running[cpu] = switch["next_pid"], time
        assert not any(tid for tid, _ in running.values())
        del times[0]
        return +times
