"""Traces in the scheduling vocabulary: written by hand, or by a simulated scheduler."""

import json
import random
import struct
from collections import defaultdict

from harness import contrail

US = 1000
READY, SLEEPING, LOCKED_OUT, DEAD = 0, 1, 2, 64

TYPES = {"i": "i32", "Q": "u64", "s": "string"}
CLASSES = {
    "kernel": {
        "sched_switch": "s:prev_comm i:prev_tid i:prev_prio i:prev_state "
                        "s:next_comm i:next_tid i:next_prio",
        "sched_waking": "s:comm i:tid i:prio",
        "sched_pi_setprio": "s:comm i:tid i:newprio",
        "sched_process_fork": "s:child_comm i:child_tid",
        "sched_process_free": "s:comm i:tid",
        "irq_handler_entry": "i:irq s:name",
        "irq_handler_exit": "i:irq",
        "lock_wait": "s:comm i:tid i:lock s:lock_name s:owner_comm i:owner_tid",
        "period_release": "s:comm i:tid Q:period_ns",
        "period_miss": "s:comm i:tid",
        "stack_use": "s:comm i:tid i:used i:size",
        "UNRELIABLE_TIME": "Q:duration_ns",
        "ping": "i:n",
        "pong": "i:n",
        "period_wait": "s:comm i:tid",
        "preemption_off": "s:comm i:tid",
        "preemption_on": "s:comm i:tid",
        "lock_take": "s:comm i:tid i:lock s:lock_name",
        "lock_release": "s:comm i:tid i:lock s:lock_name",
        "wait_timeout": "s:comm i:tid i:lock s:lock_name",
        "queue_send": "i:queue s:queue_name i:depth i:capacity i:ahead",
        "queue_receive": "i:queue s:queue_name i:depth i:capacity",
        "queue_full": "i:queue s:queue_name i:depth i:capacity",
        "heap_allocate": "Q:address Q:size Q:caller s:code",
        "heap_free": "Q:address",
        "thread_totals": "s:comm i:tid Q:cpu_ns",
        "period_totals": "s:comm i:tid Q:period_ns i:count i:missed Q:max_response_ns "
                         "Q:max_execution_ns Q:max_late_ns",
        "fatal_error": "i:source Q:code s:source_name s:code_name Q:pc s:at",
        "level": "i:value",
    },
    "ust": {
        "lttng_ust_cyg_profile:func_entry": "i:vtid Q:addr s:code",
        "lttng_ust_cyg_profile:func_exit": "i:vtid Q:addr s:code",
    },
}
METADATA = """/* CTF 1.8 */
typealias integer { size = 32; align = 8; signed = true; } := i32;
typealias integer { size = 32; align = 8; } := u32;
typealias integer { size = 64; align = 8; } := u64;
trace { major = 1; minor = 8; byte_order = le; packet.header := struct { u32 magic; }; };
env { %s };
clock { name = c; freq = 1000000000; };
typealias integer { size = 64; align = 8; map = clock.c.value; } := time;
stream {
    packet.context := struct {
        time timestamp_begin; time timestamp_end; u32 content_size; u32 packet_size;
        u32 events_discarded; u32 cpu_id;
    };
    event.header := struct { u32 id; time timestamp; };
    %s
};
"""
PACKET = struct.Struct("<IQQIIII")


def stats(*arguments, **options):
    """Without the input's name, so that those of two inputs can be compared."""
    return json.loads(contrail("stats", "--json", *arguments, **options).stdout,
                      object_hook=lambda each: each if "spans" not in each else
                      {key: value for key, value in each.items() if key != "input"})


def row(figures, subject, name):
    found, = [each for each in figures[subject] if each["name"] == name]
    return found


def causes(instance, key="causes"):
    """As {(cause, thread or interrupt or lock): nanoseconds}."""
    def which(cause):
        return cause.get("irq", (cause.get("thread") or cause.get("object") or {}).get("name"))
    return {(cause["cause"], which(cause)): cause["duration_ns"] for cause in instance[key]}


class Script:
    """Times are in microseconds. A thread is (name, id, priority)."""

    IDLE = ("idle", 0, 99)

    def __init__(self, env=None):
        self.env = env or {}
        self.events = []
        self.losses = []

    def add(self, time, cpu, name, *values):
        self.events.append((time, cpu, name, values))
        return self

    def switch(self, time, previous, state, coming, cpu=0):
        return self.add(time, cpu, "sched_switch", *previous, state, *coming)

    def wake(self, time, thread, cpu=0):
        return self.add(time, cpu, "sched_waking", *thread)

    def release(self, time, thread, period, cpu=0):
        return self.add(time, cpu, "period_release", *thread[:2], period * US)

    def wait(self, time, thread, lock, owner, cpu=0):
        return self.add(time, cpu, "lock_wait", *thread[:2], 7, lock, *owner[:2])

    def call(self, time, thread, function, cpu=0, word="entry"):
        return self.add(time, cpu, f"lttng_ust_cyg_profile:func_{word}", thread[1],
                        int.from_bytes(function.encode()[-4:], "big"), function)

    def leave(self, time, thread, function, cpu=0):
        return self.call(time, thread, function, cpu, "exit")

    def lose(self, begin, end, cpu=0):
        """Drops the CPU's events between these times."""
        self.losses.append((begin, end, cpu))
        return self

    def write(self, directory, converter="contrail"):
        self.events.sort(key=lambda event: event[0])
        for domain, classes in CLASSES.items():
            folder = directory / domain
            folder.mkdir(parents=True)
            (folder / "metadata").write_text(describe(domain, {"converter": converter, **self.env}))
            for cpu in {event[1] for event in self.events}:
                (folder / f"stream_{cpu}").write_bytes(self.encode_stream(domain, cpu))
        return directory

    def encode_stream(self, domain, cpu):
        events = [event for event in self.events if event[1] == cpu and event[2] in CLASSES[domain]]
        cuts = sorted(loss[:2] for loss in self.losses if loss[2] == cpu)
        edges = [0, *(time for cut in cuts for time in cut), max(event[0] for event in self.events)]
        packets = b""
        for count, (begin, end) in enumerate(zip(edges[::2], edges[1::2])):
            if begin == end == 0 and cuts:  # The loss comes before the stream's first packet.
                continue
            body = b"".join(encode(domain, event) for event in events if begin <= event[0] <= end)
            bits = 8 * (PACKET.size + len(body))
            packets += PACKET.pack(0xC1FC1FC1, begin * US, end * US, bits, bits,
                                   count if domain == "kernel" else 0, cpu) + body
        return packets


def describe(domain, env):
    text = METADATA % (" ".join(f"{name} = {json.dumps(value)};" for name, value in env.items()),
                       "event.context := struct { i32 vtid; };" * (domain == "ust"))
    for number, (name, fields) in enumerate(CLASSES[domain].items()):
        members = "".join(f"{TYPES[field[0]]} {field[2:]}; " for field in fields.split()
                          if field != "i:vtid")
        counter = 'model.emf.uri = "contrail:counter"; ' * (name == "level")
        text += (f'event {{ name = "{name}"; id = {number}; {counter}'
                 f'fields := struct {{ {members}}}; }};\n')
    return text


def encode(domain, event):
    time, _, name, values = event
    data = struct.pack("<IQ", list(CLASSES[domain]).index(name), time * US)
    for field, value in zip(CLASSES[domain][name].split(), values, strict=True):
        data += (value.encode(errors="surrogateescape") + b"\0" if field[0] == "s"
                 else struct.pack("<" + field[0], value))
    return data


class Task:
    def __init__(self, number, period):
        self.name = f"T{number}"
        self.label = (self.name, 100 + number, number)
        self.period = period
        self.state = SLEEPING
        self.cpu = None
        self.steps = []
        self.releases = []
        self.woken = self.blocked = self.started = None
        self.frames = []
        self.executed = 0
        self.timeline = []  # What it did in each microsecond.


class Simulation:
    """Global fixed-priority scheduling with one lock and nested interrupts, a microsecond at a
    time. `truth` lists each figure's instances as (begin, end, value)."""

    def __init__(self, seed, cpus, length=3000):
        self.random = random.Random(seed)
        self.script = Script()
        self.length = length
        self.tasks = [Task(number, self.random.randint(45, 130)) for number in range(2 * cpus + 2)]
        self.running = [None] * cpus
        self.interrupts = [[] for _ in range(cpus)]
        self.owner = None
        self.truth = defaultdict(list)
        self.counts = defaultdict(int)
        self.busy = [[] for _ in range(cpus)]
        for cpu in range(cpus):
            self.script.switch(0, ("", -1, 0), SLEEPING, Script.IDLE, cpu)
        for self.now in range(length):
            self.tick()
        self.script.add(length, 0, "ping", 0)

    def note(self, name, figure, begin, value=None):
        self.truth[name, figure].append((begin, self.now,
                                         self.now - begin if value is None else value))

    def tick(self):
        for cpu, task in enumerate(self.running):
            self.interrupt(cpu)
            if task and not self.interrupts[cpu]:
                self.advance(task, cpu)
        self.dispatch()
        for task in self.tasks:
            if self.now > 0 and self.now % task.period == 0:
                self.release(task)
        self.account()

    def interrupt(self, cpu):
        stack = self.interrupts[cpu]
        if stack and stack[-1]["left"] == 0:
            done = stack.pop()
            self.script.add(self.now, cpu, "irq_handler_exit", done["irq"])
            self.note(f"irq{done['irq']}", "duration", done["begin"])
            self.note(f"irq{done['irq']}", "execution", done["begin"], done["work"])
        elif len(stack) < 3 and self.random.random() < (0.15 if stack else 0.02):
            work, irq = self.random.randint(1, 4), len(stack) + 1
            stack.append({"irq": irq, "begin": self.now, "left": work, "work": work})
            self.script.add(self.now, cpu, "irq_handler_entry", irq, f"irq{irq}")

    def plan(self):
        def work():
            return ["work"] * self.random.randint(1, 6)
        inner = ["call inner", *work(), "return", "work"]
        guarded = ["take", *work(), "give"] if self.random.random() < 0.6 else []
        return ["work", "call outer", *work(), *inner, *guarded, *work(), "return", "work"]

    def release(self, task):
        self.script.release(self.now, task.label, task.period)
        task.releases.append(self.now)
        task.steps += self.plan()
        if task.state == SLEEPING:
            self.wake(task, 0)

    def wake(self, task, cpu):
        self.script.wake(self.now, task.label, cpu)
        task.state, task.woken = READY, self.now

    def advance(self, task, cpu):
        while task.steps and task.steps[0] != "work":
            step = task.steps[0]
            if step == "take" and self.owner not in (None, task):
                self.script.wait(self.now, task.label, "BUS", self.owner.label, cpu)
                task.state, task.blocked = LOCKED_OUT, (self.now, self.owner)
                return
            task.steps.pop(0)
            if step == "take":
                self.owner = task
            elif step == "give":
                self.give(cpu)
            else:
                self.call(task, cpu, step)
        if not task.steps:
            task.state = SLEEPING
            self.note(task.name, "start_delay", task.releases[0], task.started - task.releases[0])
            for release in task.releases:
                self.note(task.name, "response", release)
            task.releases, task.started = [], None

    def call(self, task, cpu, step):
        if step != "return":
            task.frames.append([step[5:], self.now, task.executed, 0])
            self.script.call(self.now, task.label, step[5:], cpu)
            self.counts[step[5:], "calls"] += 1
            return
        name, begin, executed, callees = task.frames.pop()
        self.script.leave(self.now, task.label, name, cpu)
        self.note(name, "elapsed", begin)
        self.note(name, "self", begin, self.now - begin - callees)
        self.note(name, "execution", begin, task.executed - executed)
        if task.frames:
            task.frames[-1][3] += self.now - begin

    def give(self, cpu):
        """A waiter that blocked in this very microsecond has not left its CPU, and tries again."""
        self.owner = next((task for task in self.tasks
                           if task.state == LOCKED_OUT and task not in self.running), None)
        for task in self.running:
            if task and task.state == LOCKED_OUT:
                task.state = READY
                self.script.wake(self.now, task.label, task.cpu)
        if self.owner:
            since, holder = self.owner.blocked
            if holder.label[2] > self.owner.label[2]:
                self.note(self.owner.name, "inversion", since)
            self.wake(self.owner, cpu)

    def dispatch(self):
        """What leaves a CPU, or was just woken, can start elsewhere a microsecond later."""
        waiting = [task for task in self.tasks if task.state == READY and task not in self.running
                   and task.woken != self.now]
        for cpu, task in enumerate(self.running):
            stays = task and task.state == READY
            if self.interrupts[cpu] or (not waiting and (stays or not task)):
                continue
            if stays and task.label[2] < waiting[0].label[2]:
                continue
            self.switch(cpu, task, waiting.pop(0) if waiting else None)

    def switch(self, cpu, task, heir):
        self.script.switch(self.now, task.label if task else Script.IDLE,
                           task.state if task else READY, heir.label if heir else Script.IDLE, cpu)
        self.running[cpu] = heir
        if task:
            self.counts[task.name, "preemptions"] += task.state == READY
        if not heir:
            return
        self.counts[heir.name, "switch_ins"] += 1
        self.counts[heir.name, "migrations"] += heir.cpu not in (None, cpu)
        if heir.woken is not None:
            self.note(heir.name, "wakeup_latency", heir.woken)
        heir.cpu, heir.woken = cpu, None
        heir.started = self.now if heir.started is None else heir.started

    def account(self):
        for cpu, stack in enumerate(self.interrupts):
            self.busy[cpu].append(bool(stack or self.running[cpu]))
            if stack:
                stack[-1]["left"] -= 1
        for task in self.tasks:
            if task not in self.running:
                task.timeline.append("ready" if task.state == READY else "blocked")
            elif self.interrupts[task.cpu]:
                task.timeline.append("interrupted")
            else:
                task.timeline.append("running")
                if task.steps[0] == "work":
                    task.steps.pop(0)
                task.executed += 1


IDLE = Script.IDLE
HIGH, MID, LOW = ("HIGH", 1, 10), ("MID", 2, 20), ("LOW", 3, 30)


def inversion(work=500):
    """HIGH is woken at 100, waits for LOW's lock while MID works, and is done 230 later."""
    return (Script().switch(0, HIGH, SLEEPING, LOW).wake(100, HIGH).switch(110, LOW, READY, HIGH)
            .wait(150, HIGH, "BUS", LOW).switch(150, HIGH, LOCKED_OUT, LOW)
            .wake(200, MID).switch(200, LOW, READY, MID)
            .add(210, 0, "irq_handler_entry", 5, "timer").add(220, 0, "irq_handler_exit", 5)
            .switch(200 + work, MID, SLEEPING, LOW)
            .wake(250 + work, HIGH).switch(260 + work, LOW, READY, HIGH)
            .switch(330 + work, HIGH, SLEEPING, LOW).switch(1000, LOW, SLEEPING, IDLE))
