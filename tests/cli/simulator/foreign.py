"""A history as perf's CTF or Zephyr's. Neither knows of periods, stack use or functions."""

import os
from dataclasses import dataclass

from damaging import log_line
from other_tracers import ZEPHYR, write_trace
from simulator.kernel import KERNELS
from simulator.trial import Reading, Trial
from simulator.truth import US
from simulator.workload import EVENTS, simulate

ORIGIN = 4_270_000  # Zephyr's stamp wraps 25 ms later.
JOB_FIGURES = {"response", "start_delay", "jitter", "period", "missed_deadlines"}
OWN_EVENTS = dict.fromkeys([*EVENTS, "edge"], {})
TASK = {"comm": "20s", "pid": "i"}
PERF = {
    "sched:sched_switch": {"prev_comm": "20s", "prev_pid": "i", "prev_state": "Q",
                           "next_comm": "20s", "next_pid": "i"},
    "sched:sched_process_fork": {"parent_comm": "20s", "parent_pid": "i",
                                 "child_comm": "20s", "child_pid": "i"},
    "sched:sched_waking": TASK, "sched:sched_process_free": TASK,
    "irq:irq_handler_entry": {"irq": "i", "name": "20s"},
    "irq:irq_handler_exit": {"irq": "i", "ret": "i"},
}


def perf_events(step, names):
    def task(number):
        return names.get(number, b"swapper"), number
    first, *rest = step.arguments
    if step.verb == "switch":
        state = {"ready": 0, "ended": 16}.get(rest[1], 1)
        return [("sched:sched_switch", *task(first), state, *task(rest[0]))]
    return {"create": [("sched:sched_process_fork", *task(step.thread), *task(first))],
            "wake": [("sched:sched_waking", *task(first))],
            "end": [("sched:sched_process_free", *task(first))],
            "interrupt_entry": [("irq:irq_handler_entry", first, b"handler")],
            "interrupt_exit": [("irq:irq_handler_exit", first, 1)],
            "event": [(first,)]}.get(step.verb, [])


def zephyr_events(step, names):
    def thread(number):
        return number or 0x3000, names.get(number, b"idle")
    first, *rest = step.arguments
    if step.verb == "switch":
        reason = {"ready": [], "time": [("k_sleep_enter", 100)],
                  "ended": [("thread_abort", *thread(first))],
                  "suspended": [("thread_suspend", *thread(first))],
                  }.get(rest[1], [("thread_sched_pend", *thread(first))])
        return [*reason, *[("thread_switched_out", *thread(first))] * (step.time > 0),
                ("thread_switched_in", *thread(rest[0]))]
    if step.verb == "lock_wait":
        return [("semaphore_take_blocking" if rest[2] else "mutex_lock_blocking", rest[0])]
    return {"create": [("thread_create", *thread(first))],
            "wake": [("thread_sched_ready", *thread(first))],
            "suspend": [("thread_suspend", *thread(first))],
            "interrupt_entry": [("isr_enter",)], "interrupt_exit": [("isr_exit",)],
            "event": [(first,)]}.get(step.verb, [])


@dataclass
class Setup:
    start: int = 0
    overrun: int = 0  # For how long the tracer goes on after the history's end.
    cut: int | None = None


def events_of(history, spell, setup):
    """As (cpu, time, name, *values). An event at each edge shows that a CPU was traced there."""
    def edges(time):
        return [(cpu, time, "edge") for cpu in range(history.cpus)]
    names, events = {}, edges(setup.start) if setup.start else []
    for step in history.steps:
        if step.verb == "create":
            names[step.arguments[0]] = step.arguments[2].encode()
        events += [(step.cpu, step.time, *event) for event in spell(step, names)
                   if step.time >= setup.start]
    events += edges(history.end + setup.overrun)
    return [(cpu, (ORIGIN + time) * US, *rest) for cpu, time, *rest in events
            if setup.cut is None or time <= setup.cut]


class ForeignTrial(Trial):
    origin = ORIGIN
    seed_step = 2
    unknown = set()

    def keep_what_shows(self, history, subjects, shows_jobs):
        history.rows = [row for row in history.rows if row.subject in subjects]
        for row in history.rows:
            del row.names[1:]
            if row.subject == "thread":
                row.undefined |= {"stack", "inversion"}
                row.undefined |= set() if shows_jobs and not row.deadline else JOB_FIGURES
        return history

    def can_show(self, figure):
        return figure.rpartition("_")[0] not in self.unknown and figure not in self.unknown

    def some_setup(self):
        return Setup()

    def whole(self):
        return self.record(Setup(overrun=1), "whole")

    def cut_unseen(self):
        time = self.choose.randrange(self.history.end // 4, self.history.end)
        return self.record(Setup(cut=time), "cut"), time, time

    def options_for(self, span):
        """With no end mark, only --end tells a cut from the end."""
        return [*super().options_for(span._replace(end=self.history.end)),
                f"--end={ORIGIN + span.end}us"]

    def convert(self, reading, *options):
        return super().convert(reading, *options, *self.choose.choice([[], ["--translate"]]))


class PerfTrial(ForeignTrial):
    def simulate(self, seed):
        """The kernel that marks periods also suspends threads, which Linux would not tell of."""
        history = simulate(seed, 2 + seed % 3, "labels")
        return self.keep_what_shows(history, ("cpu", "thread", "interrupt"), shows_jobs=False)

    def record(self, setup, how, history=None):
        history = history or self.history
        path, env = self.new_path("perf"), 'tracer_name = "perf"; release = "6.1.0";'
        events = events_of(history, perf_events, setup)
        for cpu in range(history.cpus):
            write_trace(path, PERF | OWN_EVENTS, [event[1:] for event in events if event[0] == cpu],
                        env, stamp="Q", cpu=cpu)
            (path / "stream").rename(path / f"channel{cpu}")
        return Reading(f"{how} {setup}", [path])

    def sliced(self, reading, span):
        """Untranslated, its span would end at its last event, as that of any kernel trace does."""
        return Trial.convert(self, reading, *self.options_for(span), "--translate")

    def in_part(self):
        """One CPU's stream is cut."""
        path, = self.whole().inputs
        stream = path / f"channel{self.choose.randrange(self.history.cpus)}"
        os.truncate(stream, self.choose.randrange(200, stream.stat().st_size))
        return Reading("cut", [path])


class ZephyrTrial(ForeignTrial):
    CLASSES = {**ZEPHYR, **OWN_EVENTS, "semaphore_take_blocking": {"id": "I"}}

    def simulate(self, seed):
        history = simulate(seed, 1, KERNELS[seed % len(KERNELS)])
        return self.keep_what_shows(history, ("cpu", "thread", "event"), shows_jobs=True)

    def record(self, setup, how, history=None):
        events = events_of(history or self.history, zephyr_events, setup)
        path = write_trace(self.new_path("zephyr"), self.CLASSES,
                           [(time % 2**32, *rest) for _, time, *rest in events])
        (path / "stream").rename(path / "channel0")
        return Reading(f"{how} {setup}", [path])

    def in_part(self):
        path, = self.whole().inputs
        stream = path / "channel0"
        data = stream.read_bytes()
        if len(data) <= 2500:  # It hung at once.
            return Reading("whole", [path])
        at, size = self.choose.randrange(500, len(data) - 2000), self.choose.randint(64, 1000)
        how, rest = self.choose.choice([
            ("overwritten", self.choose.randbytes(size) + data[at + size:]),
            ("with a log line", log_line(self.choose) + data[at:]), ("cut", b"")])
        stream.write_bytes(data[:at] + rest)
        return Reading(how, [path])
