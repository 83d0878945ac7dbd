"""One seed's history, recorded whole and in part, and what `check` and `stats` make of each."""

import json
import os
import random
import shutil
from collections import Counter
from dataclasses import dataclass, field

from harness import contrail
from simulator import recorder, stock
from simulator.kernel import KERNELS
from simulator.rules import make_rules, text_of, unit_of
from simulator.truth import LOAD_WINDOW, PERCENTILES, Span, true_rows
from simulator.workload import INTERVAL, simulate

ARRAYS = {"cpu": "cpus", "interrupt": "interrupts", "thread": "threads", "function": "functions",
          "event": "events", "interval": "intervals"}
KEYS = {"cpu_time": "cpu_ns", "busy_time": "busy_ns", "interrupt_time": "interrupt_ns",
        "interrupted_time": "interrupted_ns", "ready_time": "ready_ns", "jitter": "jitter_ns",
        "blocked_time": "blocked_ns", "load": "load_percent", "peak_load": "peak_load_percent",
        "stack_used": "stack_used_bytes", "stack_free": "stack_free_bytes"}
FRAME_OVERHEAD = 24
STATISTICS = ("count", "min", "mean", "max", "total", *PERCENTILES)


@dataclass
class Reading:
    """A recording and the options that it is read with."""
    how: str
    inputs: list
    options: list = field(default_factory=list)

    def __str__(self):
        return f"{self.how}: {' '.join(map(str, self.inputs + self.options))}"


class Trial:
    """`tally` counts the verdicts, and `faults` says how each broken law was broken."""

    spellings = {}
    seed_step = 1

    def __init__(self, seed, folder, rule_count=600):
        self.seed, self.choose = seed, random.Random(seed)
        self.folder, self.rule_count = folder, rule_count
        self.history = self.simulate(seed)
        self.files = 0
        self.tally, self.faults, self.undecided = Counter(), [], []

    def simulate(self, seed):
        return simulate(seed, (1, 2, 4)[seed % 3], KERNELS[seed // 3 % len(KERNELS)])

    def new_path(self, name):
        self.files += 1
        return self.folder / f"{self.files}-{name}"

    def some_span(self, last=None):
        """The whole history, or what some filter chooses of it."""
        whole = Span(0, last or self.history.end, is_from_start=True)
        begin, end = sorted(self.choose.sample(range(1, whole.end), 2))
        return self.choose.choice([whole, whole, whole, Span(begin, whole.end), Span(begin, end),
                                   whole._replace(end=end),
                                   whole._replace(cpu=self.choose.randrange(self.history.cpus))])

    def options_for(self, span):
        return [*[f"--begin={self.origin + span.begin}us"] * (not span.is_from_start),
                *[f"--end={self.origin + span.end}us"] * (span.end != self.history.end),
                *[f"--cpu={span.cpu}"] * (span.cpu is not None)]

    def true_rows(self, span, **options):
        return true_rows([(self.history, span)], **options)

    def rules_for(self, rows, globs=("*",)):
        patterns = {("thread", glob) for glob in globs} | {
            (subject, "*") for subject in ("cpu", "interrupt", "function")}
        return make_rules(self.choose, rows, self.rule_count, patterns)

    def check(self, reading, rules, more_lines=(), **options):
        path = self.new_path("rules")
        path.write_text("\n".join([*(text_of(rule, self.spellings) for rule in rules),
                                   *more_lines, ""]))
        result = contrail("check", "--json", "--rules", path, f"--window={LOAD_WINDOW}us",
                          *reading.inputs, *reading.options, status=None, **options)
        assert result.returncode in (0, 1, 3, 4), (reading, result.stderr)
        if not result.stdout:
            assert result.returncode == 1 and result.stderr and str(path) not in result.stderr, (
                reading, result.stderr)
            refusal = {"verdict": "unmatched", "reason": result.stderr}
            return [refusal] * (len(rules) + len(more_lines))
        return json.loads(result.stdout)["rules"]

    def fail(self, law, reading, what):
        self.tally[law] += 1
        self.faults.append(f"{law}: {what}\n    {reading}")

    def judge(self, reading, rules, more_lines=()):
        """Returns the verdicts, each of which has been held to the truth."""
        answers = self.check(reading, rules, more_lines)
        for rule, answer in zip(rules, answers):
            verdict = answer["verdict"]
            self.tally.update(verdicts=1, decided=verdict in ("passed", "violated"))
            if not {"passed": rule.can_pass, "violated": rule.can_fail}.get(verdict, True):
                self.fail("false pass" if verdict == "passed" else "false violation", reading,
                          f"{text_of(rule, self.spellings)} ({answer.get('reason')})")
        return answers

    def measure(self, reading, rows):
        """Holds each figure's bounds to the truth."""
        result = contrail("stats", "--json", f"--window={LOAD_WINDOW}us", *reading.inputs,
                          f"--interval={self.spellings.get(INTERVAL, INTERVAL)}",
                          *reading.options, status=None)
        assert result.returncode in (0, 1, 3), (reading, result.stderr)
        shown = json.loads(result.stdout or "{}")
        for row in rows:
            found = [each for each in shown.get(ARRAYS[row.subject], [])
                     if self.is_row_of(each, row)]
            namesakes = [each for each in rows if each.subject == row.subject
                         and each.names.keys() & row.names.keys()]
            if row.is_certain and len(found) == len(namesakes) == 1:
                self.measure_row(reading, row, found[0])

    def is_row_of(self, shown, row):
        names = [shown["name"], str(shown.get("id")), hex(shown.get("address") or 0)]
        return any(self.spellings.get(name, name) in names for name in row.names)

    def measure_row(self, reading, row, shown):
        for figure, true in row.figures.items():
            bounds = true and bounds_of(shown, figure)
            self.tally["figures"] += bool(bounds)
            if bounds and not (bounds[0] <= true.high and true.low <= bounds[1]):
                self.fail("out of bounds", reading, f"{row.subject} {shown['name']} {figure} "
                          f"is {float(true.low):.10g} to {float(true.high):.10g}, not {bounds}")

    def convert(self, reading, *options):
        """Returns None if there was nothing to write."""
        path = self.new_path("trace")
        result = contrail("convert", *reading.inputs, "-o", path, *options, status=None)
        assert result.returncode in (0, 1, 3), (reading, result.stderr)
        return Reading(f"{reading.how}, converted {' '.join(options)}", [path],
                       reading.options) if result.returncode != 1 else None

    def without_file(self, reading):
        """One of the directory's stream files goes, or is shortened."""
        path = self.new_path("trace")
        shutil.copytree(reading.inputs[0], path)
        files = sorted(each for each in path.rglob("*") if each.name.startswith(("stream", "ring")))
        if not files:
            return None
        file = self.choose.choice(files)
        if self.choose.random() < 0.5:
            file.unlink()
        else:
            data = file.read_bytes()
            file.write_bytes(data[:self.choose.randrange(len(data) or 1)])
        return Reading(f"{reading.how}, less of {file.name}", [path], reading.options)

    def sliced(self, reading, span):
        return self.convert(reading, *self.options_for(span))


def bounds_of(row, figure):
    """As (low, high), or None if the row does not give the figure."""
    name, _, statistic = figure.rpartition("_")
    holder, key, error = row, KEYS.get(figure, figure), 0.0001 * (unit_of(figure) == "%")
    if name and statistic in STATISTICS:
        holder, key = row.get(name) or {}, statistic + "_ns" * (statistic != "count")
        if statistic in PERCENTILES and holder.get("count", 0) > 128:
            error = 0.008 * holder[key]
        holder = holder or {"bounds": row.get("unseen", {}).get(name, {})}
    if key in holder.get("bounds", {}):
        low, high = holder["bounds"][key]
        error *= unit_of(figure) == "%"
        return low - error, float("inf") if high is None else high + error
    return None if holder.get(key) is None else (holder[key] - error, holder[key] + error)


class RecorderTrial(Trial):
    @property
    def origin(self):
        return recorder.origin(self.history)

    def can_show(self, figure):
        return True

    def record(self, setup, how, history=None):
        path = self.new_path("capture")
        recorder.record(history or self.history, setup, path)
        return Reading(f"{how} {setup}", [path])

    def some_setup(self):
        return recorder.Setup(self.choose.choice(["plain", "plain", "packed", "text", "dump",
                                                  "directory"]))

    def whole(self):
        return self.record(self.some_setup(), "whole")

    def in_part(self):
        setup = self.some_setup()
        ways = [*recorder.HINDRANCES, cut, drop_frames, flip_bit]
        chosen = self.choose.sample(ways, self.choose.choice([1, 1, 1, 2, 3]))
        for way in chosen:
            if way in recorder.HINDRANCES:
                way(self.choose, self.history, setup)
            elif way is drop_frames or setup.transport == "directory":
                setup.transport = "plain"
        if drop_frames in chosen:
            setup.packet_size = min(setup.packet_size, 256)
        reading = self.record(setup, "+".join(way.__name__ for way in chosen))
        for way in (drop_frames, cut, flip_bit):
            if way in chosen:
                reading.inputs[0].write_bytes(way(self.choose, reading.inputs[0].read_bytes()))
        return reading


def cut(choose, data):
    """Anywhere, or at the end of a line or frame, where nothing looks broken."""
    size = choose.randrange(len(data) // 10, len(data) - 60)
    mark = b"\n" if data.isascii() else data[:2]
    return data[:size if choose.random() < 0.3 else data.rfind(mark, 0, size) + data.isascii()]


def drop_frames(choose, data):
    sizes, offset = [], 0
    while offset < len(data):
        sizes.append(FRAME_OVERHEAD + int.from_bytes(data[offset + 6:offset + 8], "little"))
        offset += sizes[-1]
    for _ in range(choose.randint(1, 3)):
        first = choose.choice([choose.randrange(len(sizes)),
                               max(0, len(sizes) - choose.randint(2, 6))])
        dropped = sizes[first:first + choose.choice([1, 1, 2, 5])]
        data = data[:sum(sizes[:first])] + data[sum(sizes[:first] + dropped):]
        del sizes[first:first + len(dropped)]
        if len(sizes) < 8:
            break
    return data


def flip_bit(choose, data):
    at = choose.randrange(len(data))
    return data[:at] + bytes([data[at] ^ 1 << choose.randrange(7)]) + data[at + 1:]


class StockTrial(Trial):
    origin = stock.ORIGIN
    spellings = stock.SPELLINGS

    def simulate(self, seed):
        """Stock RTEMS records no renaming."""
        history = super().simulate(seed)
        for row in history.rows:
            del row.names[1:]
        return history

    def can_show(self, figure):
        return figure in stock.FIGURES or figure.rpartition("_")[0] in stock.FIGURES

    def some_setup(self):
        choose = self.choose
        return stock.Setup(choose.choice(["le32", "le64", "be32"]), choose.choice([9, 10]),
                           choose.choice([1, 100, 250]), is_dump=choose.random() < 0.25,
                           has_tick_on_all_cpus=choose.random() < 0.7)

    def record(self, setup, how, history=None):
        path = self.new_path("records")
        self.lengths = stock.record(history or self.history, setup, path)
        return Reading(f"{how} {setup}", [path])

    def whole(self):
        return self.record(self.some_setup(), "whole")

    def in_part(self):
        setup = self.some_setup()
        times = recorder.some_times(self.choose, self.history, 4)
        setup.ring, setup.stalls = self.choose.choice([32, 64, 128, 512]), [times[:2], times[2:]]
        return self.record(setup, "overflow")

    def cut_unseen(self):
        """Also returns two times, between which the data ends."""
        setup = self.some_setup()
        setup.is_dump = False
        reading = self.record(setup, "cut")
        drains = list(self.lengths)
        index = self.choose.randrange(2, len(drains) - 1)
        os.truncate(reading.inputs[0], self.choose.randint(self.lengths[drains[index]],
                                                           self.lengths[drains[index + 1]]))
        return reading, drains[index], drains[index + 1]
