"""
The true figures of a history, by the definitions of docs/timing.md. Times are in nanoseconds.

A true figure is a range. It is one value, except where the definitions leave a choice.
"""

import bisect
import math
from collections import defaultdict, namedtuple
from fractions import Fraction

US = 1000
LOAD_WINDOW = 5000
PERCENTILES = {"p50": 500, "p90": 900, "p99": 990, "p999": 999}
TOTALS = {"cpu": "busy_time interrupt_time",
          "thread": "cpu_time interrupted_time ready_time blocked_time"}
COUNTS = {"cpu": "switches", "interrupt": "count nested", "function": "calls", "event": "count",
          "thread": "switch_ins preemptions migrations"}
DISTRIBUTIONS = {"interrupt": "duration execution spacing", "function": "elapsed self execution",
                 "thread": "wakeup_latency response start_delay period inversion",
                 "event": "spacing", "interval": "duration"}
POOLED = ("interrupt", "function", "event", "interval")

Range = namedtuple("Range", "low high")
# The span under judgement. If it begins at the start mark, what came before is not judged.
Span = namedtuple("Span", "begin end cpu is_from_start", defaults=(None, False))
# `figures` has None for one that the row may or may not have. An uncertain row may not be shown.
TrueRow = namedtuple("TrueRow", "subject names is_certain figures")


def exactly(value):
    return Range(value, value)


class Sample:
    """The lengths of one figure's instances, by the way that they count."""

    def __init__(self, subject):
        self.subject = subject
        self.whole, self.open, self.for_maximum, self.doubtful = [], [], [], []

    def is_doubtful(self, instance, span, end):
        start = span.begin * span.is_from_start
        if not instance.is_certain or (span.cpu is not None and span.cpu not in instance.cpus):
            return True
        if instance.earlier is not None:  # What has happened only once need not be expected again.
            return instance.begin < start or (end > span.end and instance.earlier < start)
        # No event need tell of what was under way at the start mark, except for a thread's work.
        return instance.begin < start and (
            start <= instance.told_at or self.subject == "interval"
            or (self.subject != "thread" and end > span.end))

    def add(self, instance, span, last):
        end = last + 1 if instance.end is None else instance.end
        if instance.begin > span.end or end < span.begin:
            return
        longest = instance.length(0, last) * US
        length = Range(instance.length(span.begin * span.is_from_start, span.end) * US, longest)
        if self.is_doubtful(instance, span, end):
            self.doubtful.append(longest)
        elif instance.begin < span.begin:
            self.for_maximum.append(length)
        elif end > span.end:
            self.open.append(length)
        else:
            self.whole.append(longest)

    def maximum(self):
        sure = [*map(exactly, self.whole), *self.open, *self.for_maximum]
        if not sure:
            return None
        return Range(max(low for low, _ in sure), max(*(high for _, high in sure), 0,
                                                      *self.doubtful))

    def judged(self, statistic):
        """An open instance counts where it raises the statistic."""
        return Range(*(max(statistic(sorted(values)) for values in
                           (self.whole, self.whole + [each[side] for each in self.open]) if values)
                       for side in (0, 1)))

    def statistics(self, figure):
        count = len(self.whole) + len(self.open) * (figure == "inversion")
        found = {"count": Range(count, count + len(self.doubtful))}
        if self.whole or self.open or self.for_maximum or self.doubtful:
            found |= {"max": self.maximum(),
                      **dict.fromkeys(["min", "total", "mean", *PERCENTILES])}
        elif figure == "inversion":
            found |= dict.fromkeys(["min", "mean", "max", "total"], exactly(0))
        if self.whole:
            found["min"] = Range(min(self.whole + self.doubtful), min(self.whole))
            low, high = self.judged(sum)
            found["total"] = Range(low, high + sum(self.doubtful))
        if self.whole and not self.doubtful:
            low, high = self.judged(lambda values: Fraction(sum(values), len(values)))
            found["mean"] = Range(math.floor(low), math.ceil(high))
            for name, per_mille in PERCENTILES.items():
                found[name] = self.judged(
                    lambda values: values[-(-len(values) * per_mille // 1000) - 1])
        return {f"{figure}_{name}": value for name, value in found.items()}


def total(instances, span):
    lengths = [(each.length(span.begin, span.end) * US, each.is_certain) for each in instances]
    return Range(sum(length for length, is_certain in lengths if is_certain),
                 sum(length for length, _ in lengths))


def count(instances, span):
    return sum(span.begin <= each.begin <= span.end for each in instances)


def share(part, whole):
    return Range(*(Fraction(100 * each, whole * US) for each in part))


def peak_load(busy, span):
    if span.end - span.begin < LOAD_WINDOW:
        return None
    begins = [each.begin for each in busy]
    sums = [0]
    for each in busy:
        sums.append(sums[-1] + each.length(0, span.end))

    def busy_until(time):
        index = bisect.bisect_right(begins, time)
        return index and sums[index - 1] + busy[index - 1].length(0, time)
    starts = {min(max(begin, span.begin), span.end - LOAD_WINDOW) for begin in [0, *begins]}
    most = max(busy_until(start + LOAD_WINDOW) - busy_until(start) for start in starts)
    return share(exactly(most * US), LOAD_WINDOW)


def missed_deadlines(row, responses, span, deadline):
    own = count(row.instances["own_misses"], span)
    lengths = [*map(exactly, responses.whole), *responses.open, *responses.for_maximum]
    return Range(*(max(own, sum(each[side] > deadline * US for each in lengths))
                   for side in (0, 1)))


def thread_figures(row, figures, samples, span, deadline):
    figures["load"] = share(figures["cpu_time"], span.end - span.begin)
    if deadline:
        figures["missed_deadlines"] = missed_deadlines(row, samples["response"], span, deadline)
    if span.is_from_start:  # A move from where it ran before the start mark need not count.
        early = sum(left < span.begin <= time for time, left in row.levels["left_at"])
        figures["migrations"] = Range(figures["migrations"].low - early, figures["migrations"].high)
    delays = samples["start_delay"]
    figures["jitter"] = None
    if delays.whole:
        figures["jitter"] = Range(max(delays.whole) - min(delays.whole),
                                  delays.maximum().high - min(delays.whole + delays.doubtful))
    # A kernel that marks nothing leaves it open whether a last wait is the one for the period.
    if any(wait.begin <= span.end < (wait.end or math.inf)
           for wait in row.instances["unmarked_wait"]):
        figures |= {name: None for name in figures if name.startswith(("response", "missed"))}
    used = max(level for time, level in row.levels["stack_used"] if time <= span.end)
    figures["stack_used"] = exactly(used)
    figures["stack_free"] = exactly(row.stack_size - used)


def is_in_span(row, span):
    if row.life:
        return row.life.begin < span.end and (row.life.end is None or row.life.end > span.begin)
    return any(count(instances, span) for instances in row.instances.values())


def figures_of(parts, deadlines):
    """Of one row in each of several boots, given as (row, span, end of the history)."""
    row, span, _ = parts[0]
    samples = defaultdict(lambda: Sample(row.subject))
    figures = {name: total(row.instances[name], span)
               for name in TOTALS.get(row.subject, "").split()}
    for name in COUNTS.get(row.subject, "").split():
        figures[name] = exactly(sum(count(row.instances[name], span) for row, span, _ in parts))
    for name in DISTRIBUTIONS.get(row.subject, "").split():
        for each, its_span, last in parts:
            for instance in each.instances[name]:
                samples[name].add(instance, its_span, last)
        figures |= samples[name].statistics(name)
    if row.subject == "cpu":
        figures["load"] = share(figures["busy_time"], span.end - span.begin)
        figures["peak_load"] = peak_load(row.instances["busy_time"], span)
    elif row.subject == "interrupt":
        depths = [[level for each, span, _ in parts for time, level in each.levels["depth"]
                   if span.begin * is_inside <= time <= span.end] for is_inside in (1, 0)]
        figures["depth"] = Range(*map(max, depths)) if depths[0] else None
    elif row.subject == "thread":
        deadline = min((deadlines[name] for _, name in row.names if name in deadlines),
                       default=row.deadline)
        thread_figures(row, figures, samples, span, deadline)
    return {name: None if name.startswith(tuple(row.undefined)) else value
            for name, value in figures.items()}


def of_chosen_cpu(row, figures, cpu):
    """Only maxima have a definition when a CPU is chosen."""
    if row.subject == "cpu":
        return figures if row.names[0][1] == str(cpu) else {}
    return {name: value for name, value in figures.items() if name in (
        "response_max", "wakeup_latency_max", "elapsed_max", "execution_max", "duration_max")
        and row.subject != "interval"}


def true_rows(boots, deadlines={}):
    """Of the boots of one input, given as (history, span). `deadlines` are by a thread's name."""
    groups = defaultdict(list)
    for history, span in boots:
        for row in history.rows:
            if not row.life or row.life.begin <= span.end:
                key = (row.subject, row.names[0][1]) if row.subject in POOLED else row
                groups[key].append((row, span, history.end))
    rows = []
    for parts in groups.values():
        row, span, _ = parts[0]
        figures = figures_of(parts, deadlines)
        if span.cpu is not None:
            figures = of_chosen_cpu(row, figures, span.cpu)
        ends = [since for since, _ in row.names[1:]] + [math.inf]
        names = {name: since < span.end and (until > span.begin or not span.is_from_start)
                 for (since, name), until in zip(row.names, ends)}
        rows.append(TrueRow(row.subject, names, any(is_in_span(*part[:2]) for part in parts),
                            figures))
    return rows


def true_rows_between(history, first_end, last_end):
    """Of a span that ends between these times. Only figures that never fall have a range then."""
    def grows(name):
        return name.endswith(("_max", "_time", "count", "calls", "switches", "switch_ins"))
    early, late = (true_rows([(history, Span(0, end, is_from_start=True))])
                   for end in (first_end, last_end))
    firsts = {(row.subject, *row.names): row for row in early}
    rows = []
    for row in late:
        first = firsts.get((row.subject, *row.names), row._replace(is_certain=False, figures={}))
        rows.append(row._replace(is_certain=first.is_certain, figures={
            name: value and first.figures.get(name) and Range(first.figures[name].low, value.high)
            for name, value in row.figures.items() if grows(name)}))
    return rows
