"""
A real-time kernel with global priority scheduling, which notes the truth as it goes.

Threads and interrupt handlers are generators. Time passes, and they can be preempted, wherever they
yield. Each step has a microsecond to itself, unless it goes with the one before on its CPU.
"""

import heapq
import itertools

from simulator.history import History, Instance, Row, Step

# "marks" records period_wait. "labels" only has a thread state for that wait, and "plain" neither.
KERNELS = ("marks", "labels", "plain")
LOCK_KINDS = {"mutex": 0, "semaphore": 1}
FIRST_THREAD_ID = 0x0a010001
IDLE_PRIORITY = 255
TICK = 1
STACK_SIZE, LEAST_STACK = 8192, 256


class Call:
    def __init__(self, row, now, cpu):
        row.count("calls", now)
        self.row = row
        self.elapsed = row.begin("elapsed", now, cpus=[cpu])
        self.own = row.begin("self", now, cpus=[cpu], can_pause=True)
        self.execution = row.begin("execution", now, cpus=[cpu], can_pause=True)
        self.own.resume(now)
        self.execution.resume(now)

    def finish(self, now):
        self.own.pause(now)
        self.execution.pause(now)
        self.elapsed.end = self.own.end = self.execution.end = now


class Context:
    """A thread or an interrupt handler."""

    def __init__(self, row):
        self.row, self.calls, self.cpu, self.program = row, [], None, None

    def resume(self, now):
        for call in self.calls:
            call.execution.resume(now)
            for instance in (call.elapsed, call.own, call.execution):
                instance.cpus.add(self.cpu)

    def pause(self, now):
        for call in self.calls:
            call.execution.pause(now)


class Handler(Context):
    def __init__(self, row, number, cpu, now):
        super().__init__(row)
        self.number, self.cpu = number, cpu
        self.duration = row.begin("duration", now, cpus=[cpu])
        self.execution = row.begin("execution", now, cpus=[cpu], can_pause=True)

    def resume(self, now):
        super().resume(now)
        self.execution.resume(now)

    def pause(self, now):
        super().pause(now)
        self.execution.pause(now)


class Thread(Context):
    def __init__(self, row, number, priority):
        super().__init__(row)
        self.id, self.own_priority, self.priority = number, priority, priority
        self.state, self.last_cpu, self.left_at = "event", None, None
        self.jobs = []  # Of (response, start delay), oldest first.
        self.is_periodic = False
        self.awaited = None
        self.stack_used = LEAST_STACK
        self.open = {}

    def change(self, figure, now, **options):
        self.open[figure] = self.row.begin(figure, now, **options)

    def close(self, figure, now):
        instance = self.open.pop(figure, None)
        if instance:
            instance.end = now
        return instance


class Lock:
    def __init__(self, number, name, kind):
        self.id, self.name, self.kind = number, name, kind
        self.holder, self.waiters = None, []


class Cpu:
    def __init__(self, number):
        self.number, self.thread, self.handlers = number, None, []
        self.row = Row("cpu", [(0, str(number))], life=Instance(0))
        self.open = {}

    @property
    def context(self):
        return self.handlers[-1] if self.handlers else self.thread


class Kernel:
    def __init__(self, cpus, kind):
        self.now = 0
        self.cpus = [Cpu(number) for number in range(cpus)]
        self.history = History(cpus, kind, rows=[cpu.row for cpu in self.cpus])
        self.threads, self.timers, self.shared_rows, self.spacings = [], [], {}, {}
        self.order = itertools.count()
        self.is_booting = True
        for cpu in self.cpus:
            self.tell(cpu.number, "switch", 0, 0, "ready", IDLE_PRIORITY, IDLE_PRIORITY)
            cpu.row.count("switches", 0)

    def tell(self, cpu, verb, *arguments, at_once=False):
        self.now += not (at_once or self.is_booting)
        thread, handlers = self.cpus[cpu].thread, self.cpus[cpu].handlers
        self.history.steps.append(
            Step(self.now, cpu, thread.id if thread else 0, bool(handlers), verb, arguments))

    def row(self, subject, name):
        if (subject, name) not in self.shared_rows:
            self.shared_rows[subject, name] = Row(subject, [(0, name)])
            self.history.rows.append(self.shared_rows[subject, name])
        return self.shared_rows[subject, name]

    def space(self, row, figure, key=None):
        if (row, key) in self.spacings:
            self.spacings[row, key].end = self.now
        earlier = self.spacings.get((row, key))
        self.spacings[row, key] = row.begin(figure, self.now)
        self.spacings[row, key].earlier = earlier.begin if earlier else -1

    def account(self, cpu):
        """After the CPU has changed its thread or its handlers."""
        def keep(holder, figure, is_on):
            if is_on and figure not in holder.open:
                holder.open[figure] = holder.row.begin(figure, self.now)
            elif not is_on and figure in holder.open:
                holder.open.pop(figure).end = self.now
        keep(cpu, "busy_time", cpu.context)
        keep(cpu, "interrupt_time", cpu.handlers)
        if cpu.thread:
            keep(cpu.thread, "interrupted_time", cpu.handlers)

    # Threads

    def create(self, cpu, name, priority, program):
        number = min(set(range(FIRST_THREAD_ID, FIRST_THREAD_ID + 99))
                     - {thread.id for thread in self.threads})
        self.tell(cpu, "create", number, priority, name)
        row = Row("thread", [(self.now, name)], life=Instance(self.now), priority=priority,
                  stack_size=STACK_SIZE)
        thread = Thread(row, number, priority)
        thread.program = program(thread)
        # Until its first wake-up it may be taken for blocked, or for not yet there.
        thread.change("blocked_time", self.now, is_certain=False)
        row.levels["stack_used"].append((self.now, thread.stack_used))
        self.threads.append(thread)
        self.history.rows.append(row)
        return thread

    def rename(self, thread, name):
        self.tell(thread.cpu, "name", thread.id, thread.own_priority, name)
        thread.row.names.append((self.now, name))

    def exit(self, thread):
        cpu = thread.cpu
        self.block(thread, "ended")
        self.tell(cpu, "stack_mark", thread.id, thread.stack_used, STACK_SIZE, at_once=True)
        self.tell(cpu, "end", thread.id, at_once=True)
        thread.close("blocked_time", self.now)
        thread.row.life.end = self.now
        self.forget_period(thread)
        self.threads.remove(thread)

    def forget_period(self, thread):
        if self.spacings.pop((thread.row, None), None):
            thread.row.instances["period"].pop()

    def set_priority(self, cpu, thread, priority):
        if priority != thread.priority:
            thread.priority = priority
            self.tell(cpu, "priority", thread.id, priority)

    def use_stack(self, thread, used):
        if used > thread.stack_used:
            thread.stack_used = used
            thread.row.levels["stack_used"].append((self.now, used))

    def most_urgent_ready(self):
        return min((thread for thread in self.threads
                    if thread.state == "ready" and thread.cpu is None),
                   key=lambda thread: thread.priority, default=None)

    def switch(self, cpu, heir, at_once=False):
        old = cpu.thread
        self.tell(cpu.number, "switch", old.id if old else 0, heir.id if heir else 0,
                  old.state if old else "ready", old.priority if old else IDLE_PRIORITY,
                  heir.priority if heir else IDLE_PRIORITY, at_once=at_once)
        cpu.row.count("switches", self.now)
        cpu.thread = heir
        if old:
            # The plain kernel finds the mark at each switch, and the others only take a sample.
            used = old.stack_used if self.history.kernel == "plain" else LEAST_STACK
            self.tell(cpu.number, "stack", old.id, used, STACK_SIZE, at_once=True)
            self.switch_out(old)
        if heir:
            self.switch_in(heir, cpu.number)
        self.account(cpu)

    def switch_out(self, thread):
        thread.pause(self.now)
        thread.close("cpu_time", self.now)
        thread.cpu, thread.left_at = None, self.now
        if thread.state == "ready":
            thread.row.count("preemptions", self.now)
        thread.change("ready_time" if thread.state == "ready" else "blocked_time", self.now)

    def switch_in(self, thread, cpu):
        thread.row.count("switch_ins", self.now)
        if thread.last_cpu not in (None, cpu):
            thread.row.count("migrations", self.now)
            thread.row.levels["left_at"].append((self.now, thread.left_at))
        thread.cpu = thread.last_cpu = cpu
        thread.close("ready_time", self.now)
        if latency := thread.close("wakeup_latency", self.now):
            latency.cpus.add(cpu)
        thread.change("cpu_time", self.now)
        thread.resume(self.now)
        for response, _ in thread.jobs:
            response.cpus.add(cpu)
        self.start_job(thread)

    def block(self, thread, state, at_once=False):
        thread.state = state
        self.switch(self.cpus[thread.cpu], self.most_urgent_ready(), at_once)
        if not thread.is_periodic and state != "mutex" and thread.jobs:
            thread.jobs.pop()[0].end = self.now

    def wake(self, cpu, thread):
        self.tell(cpu, "wake", thread.id, thread.priority)
        if not thread.is_periodic and thread.state not in ("mutex", "suspended"):
            self.begin_job(thread, self.now)
        thread.state = "ready"
        thread.close("blocked_time", self.now)
        thread.change("ready_time", self.now)
        thread.change("wakeup_latency", self.now)

    def sleep(self, thread, length):
        self.at(self.now + length, lambda cpu: self.wake(cpu, thread))
        self.block(thread, "time")
        if self.history.kernel == "plain" and thread.is_periodic:
            thread.row.instances["unmarked_wait"].append(thread.open["blocked_time"])

    def suspend(self, cpu, thread, length):
        """One that has been preempted. Its job goes on, since the wait is not its own."""
        self.tell(cpu, "suspend", thread.id)
        thread.state = "suspended"
        thread.close("ready_time", self.now)
        thread.change("blocked_time", self.now)
        self.at(self.now + length, lambda cpu: self.wake(cpu, thread))

    # Jobs and periods

    def begin_job(self, thread, due):
        cpus = [] if thread.cpu is None else [thread.cpu]
        thread.jobs.append((thread.row.begin("response", due, cpus=cpus),
                            thread.row.begin("start_delay", due)))
        now, self.now = self.now, due
        self.space(thread.row, "period")
        self.now = now
        for instance in (*thread.jobs[-1], self.spacings[thread.row, None]):
            instance.told_at = now

    def start_job(self, thread):
        if thread.jobs and thread.jobs[0][1].end is None:
            thread.jobs[0][1].end = self.now

    def start_period(self, thread, first, period):
        def release(cpu, due):
            if not thread.is_periodic:
                return
            if thread.jobs:
                self.tell(cpu, "miss", thread.id)
                thread.row.count("own_misses", self.now)
                if self.history.kernel != "marks":
                    thread.row.undefined |= {"start_delay", "jitter"}
            is_marked = self.history.kernel == "marks"
            self.tell(cpu, "release", thread.id, period, (self.now + 1 - due) * is_marked)
            self.begin_job(thread, due if is_marked else self.now)
            if thread.state in ("period", "event"):
                self.wake(cpu, thread)
            self.at(due + period, lambda cpu: release(cpu, due + period))
        thread.is_periodic, thread.row.deadline = True, period
        self.at(first, lambda cpu: release(cpu, first))

    def await_period(self, thread):
        is_marked = self.history.kernel == "marks"
        if is_marked:
            self.tell(thread.cpu, "period_wait", thread.id)
        done, _ = thread.jobs.pop(0)
        thread.open.setdefault("unmarked_jobs", []).append(done)
        if not thread.jobs:
            self.block(thread, "period", at_once=is_marked)
        elif not is_marked:
            return
        for response in thread.open.pop("unmarked_jobs"):
            response.end = self.now
        self.start_job(thread)

    def cancel_period(self, thread):
        self.tell(thread.cpu, "period_cancel", thread.id)
        for response, _ in thread.jobs:
            response.end = self.now
        if len(thread.jobs) > 1:
            thread.row.undefined |= {"start_delay", "jitter"}
        thread.jobs, thread.is_periodic = [], False
        self.forget_period(thread)

    def at(self, time, action):
        heapq.heappush(self.timers, (time, next(self.order), action))

    # Locks

    def make_lock(self, number, name, kind):
        self.tell(0, "lock_name", number, name)
        return Lock(number, name, kind)

    def take(self, thread, lock, inherits):
        holder, cpu = lock.holder, thread.cpu
        if not holder:
            lock.holder = thread
            return
        is_mutex = lock.kind == "mutex"
        self.tell(cpu, "lock_wait", thread.id, lock.id, holder.id if is_mutex else None,
                  LOCK_KINDS[lock.kind])
        self.block(thread, lock.kind, at_once=True)
        lock.waiters.append(thread)
        urgencies = [mine < its for mine in (thread.priority, thread.own_priority)
                     for its in (holder.priority, holder.own_priority)]
        if not is_mutex or any(urgencies):
            thread.change("inversion", self.now, is_certain=is_mutex and all(urgencies))
        if is_mutex and inherits:
            self.set_priority(cpu, holder, min(holder.priority, thread.priority))

    def give(self, thread, lock):
        lock.holder = heir = min(lock.waiters, key=lambda each: each.priority, default=None)
        if heir:
            lock.waiters.remove(heir)
            self.wake(thread.cpu, heir)
            wait = heir.close("inversion", self.now)
            if lock.kind == "semaphore":
                self.judge_ownerless_wait(wait, heir, thread)
        self.set_priority(thread.cpu, thread, thread.own_priority)

    def judge_ownerless_wait(self, wait, waiter, waker):
        """Its waker must have been kept from running by a thread between the two."""
        def during(row, figure):
            return [(max(each.begin, wait.begin), min(each.end or self.now, self.now))
                    for each in row.instances[figure] if each.length(wait.begin, self.now)]
        between = [thread for thread in self.history.rows if thread.subject == "thread" and
                   waiter.own_priority < thread.priority < waker.own_priority]
        is_inversion = any(max(begin, since) < min(end, until) for row in between
                           for begin, end in during(row, "cpu_time")
                           for since, until in during(waker.row, "ready_time"))
        if not is_inversion:
            waiter.row.instances["inversion"].remove(wait)
        wait.is_certain = len(self.cpus) == 1

    # Interrupts, calls and events

    def enter(self, cpu, number, program):
        self.tell(cpu.number, "interrupt_entry", number)
        row = self.row("interrupt", str(number))
        row.count("count", self.now)
        if cpu.handlers:
            row.count("nested", self.now)
        row.levels["depth"].append((self.now, len(cpu.handlers) + 1))
        self.space(row, "spacing", cpu.number)
        if cpu.context:
            cpu.context.pause(self.now)
        handler = Handler(row, number, cpu.number, self.now)
        handler.program = program(handler)
        cpu.handlers.append(handler)
        handler.resume(self.now)
        self.account(cpu)

    def leave(self, cpu):
        self.tell(cpu.number, "interrupt_exit", cpu.handlers[-1].number)
        handler = cpu.handlers.pop()
        handler.pause(self.now)
        handler.duration.end = handler.execution.end = self.now
        if cpu.context:
            cpu.context.resume(self.now)
        self.account(cpu)

    def call(self, context, function):
        self.tell(context.cpu, "call", function)
        if context.calls:
            context.calls[-1].own.pause(self.now)
        context.calls.append(Call(self.row("function", function), self.now, context.cpu))

    def come_back(self, context):
        self.tell(context.cpu, "return", context.calls[-1].row.names[0][1])
        context.calls.pop().finish(self.now)
        if context.calls:
            context.calls[-1].own.resume(self.now)

    def record(self, context, event):
        self.tell(context.cpu, "event", event)
        row = self.row("event", event)
        row.count("count", self.now)
        self.space(row, "spacing")

    # Running

    def halt(self, time):
        self.history.end = self.now = time
        for thread in self.threads:
            self.tell(0, "stack_mark", thread.id, thread.stack_used, STACK_SIZE, at_once=True)

    def tick(self, _):
        while self.timers and self.timers[0][0] <= self.now:
            heapq.heappop(self.timers)[2](0)
            yield

    def run(self, cpu):
        """Takes the CPU one step on."""
        heir = None if cpu.handlers else self.most_urgent_ready()
        if (cpu.number == 0 and self.timers and self.timers[0][0] <= self.now
                and all(handler.number != TICK for handler in cpu.handlers)):
            self.enter(cpu, TICK, self.tick)
        elif heir and (not cpu.thread or heir.priority < cpu.thread.priority):
            self.switch(cpu, heir)
        elif cpu.context and next(cpu.context.program, "done") == "done":
            self.leave(cpu) if cpu.handlers else self.exit(cpu.thread)
