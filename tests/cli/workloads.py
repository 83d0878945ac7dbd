"""One CPU with fixed priorities, inheriting locks, a queue, a heap and a counter, simulated a
microsecond at a time. It shares no code with the analysis, and keeps the truth."""

import random
from collections import defaultdict

from schedules import IDLE, LOCKED_OUT, READY, SLEEPING, Script

DECLARED = dict.fromkeys(["lock_waits", "periods", "period_waits", "lock_holds", "queues", "heap",
                          "ticks", "preemption", "interrupts"], "all")
QUEUE, CAPACITY = (0x99, "Q"), 4


class Task:
    """A job is a list of steps: microseconds of work, or a word and its argument."""

    def __init__(self, name, priority, period, plan, phase=0):
        self.name, self.base, self.period, self.plan, self.phase = (name, priority, period, plan,
                                                                    phase)
        self.who = (name, 100 + priority)
        self.priority, self.state = priority, SLEEPING
        self.jobs = []  # Each [release, steps, execution].
        self.wakes_at = self.wants = self.unpreemptible_since = None
        self.held = []

    @property
    def label(self):
        return (*self.who, self.priority)


class Workload:
    """`instances` has (begin, end, value) and `levels` (time, value), by row and figure."""

    def __init__(self, tasks, length, interrupt=None):
        self.script, self.tasks, self.length = Script(DECLARED), tasks, length
        self.instances, self.levels = defaultdict(list), defaultdict(list)
        self.running, self.owners, self.messages, self.blocks = None, {}, [], {}
        self.now = self.handler_left = 0
        for task in tasks:
            self.add("sched_process_fork", *task.who)
        self.script.switch(0, IDLE, READY, IDLE)
        for self.now in range(length):
            self.tick(interrupt)
        self.now = length
        self.close()

    def add(self, name, *values):
        self.script.add(self.now, 0, name, *values)

    def note(self, key, begin, value=None):
        self.instances[key].append((begin, self.now, self.now - begin if value is None else value))

    def close(self):
        """What is open at the end counts with its length so far."""
        self.add("ping", 0)
        for task in self.tasks:
            for job in task.jobs:
                self.note_job(task, job)
            if task.wants:
                self.note(("locks", task.wants[0], "wait"), task.wants[1])
            if task.unpreemptible_since is not None:
                self.note(("cpus", "0", "preemption_off"), task.unpreemptible_since)
        for lock, (_, since) in self.owners.items():
            self.note(("locks", lock, "hold"), since)
        for sent in self.messages:
            self.note(("queues", "Q", "wait"), sent)

    def note_job(self, task, job):
        self.note(("threads", task.name, "response"), job[0])
        self.note(("threads", task.name, "execution"), job[0], job[2])
        self.note(("threads", task.name, "slack"), job[0], task.period - (self.now - job[0]))

    def tick(self, interrupt):
        if self.handler_left == 1:
            self.add("irq_handler_exit", 1)
        self.handler_left = max(self.handler_left - 1, 0)
        if self.running and not self.handler_left:
            self.advance(self.running)
        for task in self.tasks:
            self.release(task)
        while not self.handler_left and self.dispatch() and self.running:
            self.advance(self.running)
        if interrupt and self.now % interrupt[0] == 1:
            self.add("irq_handler_entry", 1, "timer")
            self.handler_left = interrupt[1]
        if self.running and not self.handler_left:
            self.running.jobs[0][1][0] -= 1
            self.running.jobs[0][2] += 1

    def release(self, task):
        is_due = self.now % task.period == task.phase
        if is_due and task.jobs:
            self.add("period_miss", *task.who)
        if is_due:
            self.script.release(self.now, task.label, task.period)
            task.jobs.append([self.now, task.plan(), 0])
        if task.wakes_at == self.now or (is_due and len(task.jobs) == 1):
            self.wake(task)

    def wake(self, task):
        self.script.wake(self.now, task.label)
        task.state, task.wakes_at = READY, None

    def dispatch(self):
        old = self.running
        if old and old.state == READY and old.unpreemptible_since is not None:
            return False
        heir = min((task for task in self.tasks if task.state == READY), default=None,
                   key=lambda task: (task.priority, task is not old))
        if heir is not old:
            self.script.switch(self.now, old.label if old else IDLE, old.state if old else READY,
                               heir.label if heir else IDLE)
        self.running = heir
        return heir is not old

    def advance(self, task):
        """Takes the steps that need no time, as far as its next work or wait."""
        while task.state == READY:
            steps = task.jobs[0][1]
            if not steps:
                self.add("period_wait", *task.who)
                self.note_job(task, task.jobs.pop(0))
                task.state = READY if task.jobs else SLEEPING
            elif steps[0] == 0:
                steps.pop(0)
            elif isinstance(steps[0], int):
                return
            else:
                word, argument = steps.pop(0)
                getattr(self, word)(task, argument)
        self.dispatch()
        if self.running:
            self.advance(self.running)

    def sleep(self, task, length):
        task.state, task.wakes_at = SLEEPING, self.now + length

    def unpreemptible(self, task, is_on):
        self.add("preemption_off" if is_on else "preemption_on", *task.who)
        if not is_on:
            self.note(("cpus", "0", "preemption_off"), task.unpreemptible_since)
        task.unpreemptible_since = self.now if is_on else None

    def take(self, task, lock):
        owner, _ = self.owners.setdefault(lock, (task, self.now))
        if owner is task:
            self.add("lock_take", *task.who, ord(lock), lock)
            return
        self.add("lock_wait", *task.who, ord(lock), lock, *owner.who)
        task.state, task.wants = LOCKED_OUT, (lock, self.now)
        task.jobs[0][1].insert(0, ("take", lock))
        self.inherit()

    def give(self, task, lock):
        self.add("lock_release", *task.who, ord(lock), lock)
        self.note(("locks", lock, "hold"), self.owners.pop(lock)[1])
        heir = min((each for each in self.tasks if each.wants and each.wants[0] == lock),
                   key=lambda each: each.priority, default=None)
        if heir:
            self.note(("locks", lock, "wait"), heir.wants[1])
            self.owners[lock], heir.wants = (heir, self.now), None
            self.wake(heir)
        self.inherit()

    def inherit(self):
        def urgency(task):
            return min([task.base, *(urgency(each) for each in self.tasks
                                     if each.wants and self.owners[each.wants[0]][0] is task)])
        for task in self.tasks:
            if task.priority != urgency(task):
                task.priority = urgency(task)
                self.add("sched_pi_setprio", *task.label)

    def send(self, _, is_urgent):
        if len(self.messages) == CAPACITY:
            self.add("queue_full", *QUEUE, CAPACITY, CAPACITY)
            self.levels["queues", "Q", "failed_sends"].append((self.now, 1))
            return
        ahead = 0 if is_urgent else len(self.messages)
        self.messages.insert(ahead, self.now)
        self.add("queue_send", *QUEUE, len(self.messages), CAPACITY, ahead)
        self.levels["queues", "Q", "depth"].append((self.now, len(self.messages)))

    def receive(self, *_):
        if self.messages:
            self.note(("queues", "Q", "wait"), self.messages.pop(0))
            self.add("queue_receive", *QUEUE, len(self.messages), CAPACITY)
            self.levels["queues", "Q", "depth"].append((self.now, len(self.messages)))

    def allocate(self, task, block):
        """Frees the block if it is allocated."""
        address, size = block
        if self.blocks.pop(address, None):
            self.add("heap_free", address)
        else:
            self.blocks[address] = size
            self.add("heap_allocate", address, size, task.base, f"{task.name} at app.c:1")
            self.levels["heaps", "heap", "allocations"].append((self.now, 1))
        self.levels["heaps", "heap", "live"].append((self.now, sum(self.blocks.values())))

    def count(self, _, value):
        self.add("level", value)
        self.levels["counters", "level", "value"].append((self.now, value))


def random_workload(seed, length=2500, load=1.0):
    choose = random.Random(seed)

    def work():
        return choose.randint(1, round(5 * load))

    def planner(kinds):
        def plan():
            parts = {
                "A": [("take", "A"), work(), ("give", "A")],
                "B": [("take", "B"), work(), ("give", "B")],
                "nest": [("take", "A"), work(), ("take", "B"), work(), ("give", "B"), work(),
                         ("give", "A")],
                "sleep": [("sleep", choose.randint(1, 9))],
                "hog": [("unpreemptible", True), work(), ("unpreemptible", False)],
            }
            steps = [work(), choose.choice([("send", choose.random() < 0.2), ("receive", None)]),
                     ("allocate", (choose.randint(1, 6), choose.randint(1, 99))),
                     ("count", choose.randint(-50, 50))]
            for kind in kinds:
                steps += [work(), *parts[kind]]
            return [*steps, work()]
        return plan

    periods = sorted(choose.randint(70, 330) for _ in range(choose.randint(3, 5)))
    tasks = [Task(f"T{number}", number + 1, period,
                  planner(choose.sample(["A", "B", "nest", "sleep", "hog"], choose.randint(0, 2))),
                  choose.choice([0, choose.randrange(period)]))
             for number, period in enumerate(periods)]
    return Workload(tasks, length, (choose.randint(30, 90), choose.randint(1, 3)))
