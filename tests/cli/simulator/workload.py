"""Seeded applications for the simulated kernel."""

import itertools
import random

from simulator.kernel import Kernel

FUNCTIONS = ("outer", "inner", "handle")
EVENTS = ("sample", "request", "reply")
INTERVAL = "request..reply"


class Workload:
    def __init__(self, seed, cpus, kind, length):
        self.random = choose = random.Random(seed)
        self.kernel = Kernel(cpus, kind)
        self.numbers = itertools.count()
        self.requests = []
        self.is_marked = kind == "marks"
        self.priorities = choose.sample(range(10, 90), 80)
        self.interrupt_chance = choose.choice([0.01, 0.04, 0.08])
        self.waits_in_mid_job = choose.random() < 0.6
        self.inherits = choose.random() < 0.4
        self.most_requests = choose.choice([1, 1, 1, 1, 1, 3])
        self.hang_time = choose.choice([length * 2, length * 2, choose.randrange(length)])
        self.hanger = choose.choice(["thread"] * 4 + ["handler"])
        self.locks = [self.kernel.make_lock(70, "BUS", "mutex"),
                      self.kernel.make_lock(71, "LOG", "mutex")]
        if choose.random() < 0.3:
            self.locks[1] = self.kernel.make_lock(72, "GATE", "semaphore")
        self.boot(cpus)
        self.run(length)

    def boot(self, cpus):
        tightness = self.random.choice([1, 2, 3])
        for _ in range(cpus + self.random.randint(1, 2)):
            self.kernel.start_period(self.create(0, "P", self.periodic),
                                     self.random.randint(10, 3000),
                                     self.random.randint(2, 6) * 1000 * tightness)
        for _ in range(self.random.randint(1, 3)):
            self.create(0, "S", self.sporadic)
        self.kernel.is_booting = False

    def run(self, length):
        kernel = self.kernel
        while kernel.now < length:
            kernel.now += int(self.random.expovariate(len(kernel.cpus) / 60))
            cpu = self.random.choice(kernel.cpus)
            chance = 0.15 if cpu.handlers else self.interrupt_chance
            if len(cpu.handlers) < 3 and self.random.random() < chance:
                free = {2, 3, 4, 5} - {handler.number for handler in cpu.handlers}
                kernel.enter(cpu, self.random.choice(sorted(free)), self.handler)
            else:
                kernel.run(cpu)
        kernel.halt(kernel.now + self.random.choice([1, 30, 9000]))

    def create(self, cpu, prefix, program):
        self.priorities.append(self.priorities.pop(0))
        return self.kernel.create(cpu, f"{prefix}{next(self.numbers)}", self.priorities[-1],
                                  program)

    def chance(self, probability):
        return self.random.random() < probability

    def hang(self, kind):
        if kind == self.hanger and self.kernel.now > self.hang_time:
            self.hanger = None
            yield from itertools.repeat(None)

    def work(self, most=3):
        yield from range(self.random.randint(1, most * (8 if self.chance(0.02) else 1)))

    def signal(self, context):
        waiting = [thread for thread in self.kernel.threads
                   if thread.state == "event" and not thread.is_periodic]
        if waiting:
            self.kernel.wake(context.cpu, self.random.choice(waiting))

    def communicate(self, context):
        """A reply is to any request of its own thread, or else to any at all."""
        sender = context if context in self.kernel.threads else None
        if self.chance(0.5):
            self.kernel.record(context, "sample")
        elif self.requests and self.chance(0.7):
            self.kernel.record(context, "reply")
            own = [request for request in self.requests if request[0] is sender]
            request = self.random.choice(own or self.requests)
            self.requests.remove(request)
            request[1].end = self.kernel.now
        elif len(self.requests) < self.most_requests:
            self.kernel.record(context, "request")
            row = self.kernel.row("interval", INTERVAL)
            self.requests.append((sender, row.begin("duration", self.kernel.now)))

    def handler(self, handler):
        if self.chance(0.3):
            self.kernel.call(handler, "handle")
            yield
            self.kernel.come_back(handler)
        if self.chance(0.3):
            self.signal(handler)
        if self.chance(0.1):
            self.communicate(handler)
        yield from self.hang("handler")

    def function(self, thread, name, depth=0):
        self.kernel.call(thread, name)
        self.kernel.use_stack(thread, 256 + 16 * self.random.randint(1, 100) * (depth + 1))
        yield from self.work()
        if depth < 3 and self.chance(0.6 if name == "outer" else 0.1):
            yield from self.function(thread, "inner", depth + 1)
        if depth == 0 and self.chance(0.5):
            yield from self.critical_section(thread)
        if depth == 0 and self.waits_in_mid_job and self.chance(0.2):
            self.kernel.sleep(thread, self.random.randint(50, 1500))
            yield
        yield from self.hang("thread")
        self.kernel.come_back(thread)
        yield

    def critical_section(self, thread):
        lock = self.random.choice(self.locks)
        self.kernel.take(thread, lock, self.inherits)
        yield from self.work(6)
        yield from self.hang("thread")
        self.kernel.give(thread, lock)
        yield

    def job(self, thread):
        if self.chance(0.5):
            self.communicate(thread)
        yield from self.function(thread, "outer") if self.chance(0.8) else self.work()
        if self.chance(0.15):
            self.signal(thread)
        preempted = [each for each in self.kernel.threads if each.state == "ready"
                     and each.cpu is None and "wakeup_latency" not in each.open]
        if self.is_marked and preempted and self.chance(0.1):
            self.kernel.suspend(thread.cpu, preempted[0], self.random.randint(50, 3000))
        if self.chance(0.02):
            self.kernel.rename(thread, f"R{next(self.numbers)}")
        if self.chance(0.06) and len(self.kernel.threads) < 12:
            self.kernel.wake(thread.cpu, self.create(thread.cpu, "W", self.job))
        yield

    def periodic(self, thread):
        while True:
            yield from self.job(thread)
            if self.is_marked and self.chance(0.01):
                break
            self.kernel.await_period(thread)
            yield
        self.kernel.cancel_period(thread)
        yield from self.work()
        self.kernel.block(thread, "suspended")
        yield

    def sporadic(self, thread):
        while True:
            yield from self.job(thread)
            self.kernel.block(thread, "event")
            yield


def simulate(seed, cpus, kind, length=60_000):
    return Workload(seed, cpus, kind, length).kernel.history
