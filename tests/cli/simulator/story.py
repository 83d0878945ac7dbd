"""A short history that is written by hand, and played through the real recorder."""

from simulator import recorder
from simulator.history import History, Step
from simulator.kernel import IDLE_PRIORITY


class Story:
    """Times are in microseconds. Threads go by their first names, and None is the idle one."""

    def __init__(self, *names, cpus=1, exist_already=False):
        self.history, self.setup = History(cpus, "plain"), recorder.Setup(drain_period=20_000)
        self.ids = {None: 0, **{name: number for number, name in enumerate(names, 1)}}
        self.running = [None] * cpus
        for number, name in enumerate(names, 1):
            self.tell(0, "name" if exist_already else "create", number, number, name)
        for cpu in range(0 if exist_already else cpus):
            self.switch(0, None, cpu=cpu)

    def tell(self, time, verb, *arguments, cpu=0):
        self.history.steps.append(
            Step(time, cpu, self.ids[self.running[cpu]], False, verb, arguments))
        return self

    def switch(self, time, heir, state="ready", cpu=0):
        ids = self.ids[self.running[cpu]], self.ids[heir]
        self.tell(time, "switch", *ids, state, *(each or IDLE_PRIORITY for each in ids), cpu=cpu)
        self.running[cpu] = heir
        return self

    def wake(self, time, name):
        return self.tell(time, "wake", self.ids[name], self.ids[name])

    def release(self, time, name, period):
        return self.tell(time, "release", self.ids[name], period, 0)

    def start(self, time, name, period=None):
        if period:
            self.release(time, name, period)
        return self.wake(time, name).switch(time, name)

    def jobs(self, name, *times, length=1000, period=None):
        for time in times:
            self.start(time, name, period).switch(time + length, None, "time")
        return self

    def record(self, path, end=None):
        self.history.end = end or max(step.time for step in self.history.steps)
        recorder.record(self.history, self.setup, path)
        return path
