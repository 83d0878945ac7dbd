"""Plays a history through the real recorder, with whatever keeps part of it from being recorded."""

from dataclasses import dataclass, field

from harness import run
from recorder_harness import RECORDER, build_on_fake_port
from simulator.history import Step
from simulator.kernel import FIRST_THREAD_ID

NO_THREAD = 0xffffffff
# One build for each number of CPUs, with the width of its counter and its cycles in a microsecond.
COUNTERS = {1: (16, 1), 2: (32, 100), 4: (64, 1000)}
STATES = {
    "generic": {"ready": 0, "time": 1, "period": 1, "event": 2, "semaphore": 2, "mutex": 3,
                "suspended": 4, "ended": 5},
    "rtems": {"ready": 0, "mutex": 1, "semaphore": 2, "event": 4, "time": 1 << 8, "period": 1 << 9,
              "suspended": 1 << 15, "ended": 1 << 30},
}


@dataclass
class Setup:
    transport: str = "plain"  # Or packed, text, dump or directory.
    start: int = 0
    packet_size: int = 1024
    packet_count: int = 512
    is_flight_recorder: bool = False
    boot_id: int = 1
    drain_period: int = 500
    stalls: list = field(default_factory=list)  # Times between which nothing is drained.
    controls: list = field(default_factory=list)  # Of (time, verb, arguments).


def origin(history):
    """The counter's time at boot, in microseconds: 32 bits then wrap in the history's midst."""
    bits, rate = COUNTERS[history.cpus]
    return 0 if bits == 16 else 2**32 // rate - 20_000


def player(cpus):
    return build_on_fake_port("player", f"-DCONTRAIL_RING_COUNT={cpus}",
                              f"-DCONTRAIL_COUNTER_BITS={COUNTERS[cpus][0]}",
                              *sorted(RECORDER.glob("maps/**/*.c")))


def system_of(history):
    return "generic" if history.kernel == "plain" else "rtems"


def line_of(step, history):
    time, cpu, thread, is_in_interrupt, verb, arguments = step
    if verb in ("event", "call", "return"):
        verb, arguments = f"{verb}_{arguments[0]}", ()
    elif verb == "switch":
        arguments = (*arguments[:2], STATES[system_of(history)][arguments[2]], *arguments[3:])
    elif verb == "stack_mark" and history.kernel == "plain":
        verb = "stack"
    elif verb == "release":
        verb = "due" if history.kernel == "marks" else verb
        arguments = (arguments[0], arguments[1] * 1000, arguments[2] * 1000)
    words = [f":{each}" if isinstance(each, str) else str(NO_THREAD if each is None else each)
             for each in arguments]
    cycles = (origin(history) + time) * COUNTERS[history.cpus][1]
    return f"{cycles} {cpu} {thread} {is_in_interrupt:d} {verb} {' '.join(words)}\n"


def names_at(history, time):
    """What a port tells of the objects that were there before the recorder."""
    names = {}
    for step in history.steps:
        if step.time < time and step.verb in ("create", "name", "lock_name"):
            names[step.arguments[0]] = step.verb.replace("create", "name"), step.arguments
        elif step.time < time and step.verb == "end":
            del names[step.arguments[0]]
    return list(names.values())


def opening(history, setup, path):
    rate = COUNTERS[history.cpus][1]
    yield "start", (setup.packet_size, setup.packet_count, int(setup.is_flight_recorder),
                    rate * 10**6, setup.boot_id, int(history.kernel == "marks"), system_of(history))
    if setup.transport == "directory":
        yield "directory", (str(path),)
    elif setup.transport != "dump":
        yield "stream", (setup.transport,)
    yield from names_at(history, setup.start)


def script(history, setup, path):
    drains = [(time, "drain", ()) for time in range(setup.start, history.end, setup.drain_period)
              if not any(begin <= time <= end for begin, end in setup.stalls)]
    own = [(setup.start, *each) for each in opening(history, setup, path)]
    # The recorder's own work is done by a thread that the history leaves out.
    steps = [Step(time, 0, NO_THREAD, False, verb, arguments) for time, verb, arguments in own]
    steps += [step for step in history.steps if step.time >= setup.start]
    steps += [Step(time, 0, NO_THREAD, False, verb, arguments) for time, verb, arguments
              in [*setup.controls, *drains, (history.end, "finish", ())]]
    return "".join(line_of(step, history) for step in sorted(steps, key=lambda step: step.time))


def record(history, setup, path):
    output = run(player(history.cpus), stdin=script(history, setup, path).encode()).stdout
    if setup.transport != "directory":
        path.write_bytes(output.encode(errors="surrogateescape"))


def some_times(choose, history, count):
    """In order. Half the time they come in close pairs, since short gaps are the hard ones."""
    times = sorted(choose.sample(range(1, history.end), count))
    if choose.random() < 0.5:
        times[1::2] = [min(end, begin + choose.randint(1, 800))
                       for begin, end in zip(times[::2], times[1::2])]
    return times


def switch_off(choose, history, setup, off, on):
    for index, time in enumerate(some_times(choose, history, choose.randint(1, 4))):
        setup.controls.append((time, *(on if index % 2 else off)))


def overflow(choose, history, setup):
    setup.packet_size, setup.packet_count = choose.choice([128, 256, 512]), choose.choice([2, 4, 8])
    setup.is_flight_recorder = choose.random() < 0.5
    times = some_times(choose, history, 4)
    setup.stalls, setup.drain_period = [times[:2], times[2:]], choose.choice([50, 200, 500])


def pause(choose, history, setup):
    switch_off(choose, history, setup, *choose.choice([
        [("pause", ()), ("resume", ())], [("map", ("stop",)), ("map", ("start",))],
        [("map", ("freeze",)), ("map", ("rearm",))]]))


def disable(choose, history, setup):
    name = choose.choice(["outer", "inner", "handle", "sample", "request", "reply", "thread_wake",
                          "thread_switch", "thread_stack", "thread_priority", "lock_wait",
                          "period_release", "period_miss", "period_*", "period_wait", "stack_mark",
                          "interrupt_entry",
                          "interrupt_exit", "interrupt_*"])
    switch_off(choose, history, setup, *choose.choice([
        [("enable", (0, name)), ("enable", (1, name))],
        [("map", (f"disable {name}",)), ("map", (f"enable {name}",))]]))


def choose_threads(choose, history, setup):
    low = choose.randint(10, 60)
    statement = choose.choice(["only thread P*", "only thread P0 P1", "disable thread P1",
                               f"disable thread {FIRST_THREAD_ID}", "disable thread W* S*",
                               f"priority {low}..{low + 30}"])
    switch_off(choose, history, setup, ("map", (statement,)), ("map", ("reset",)))


def trigger(choose, history, setup):
    what = choose.choice(["sample", "request", "exit inner", "outer over 1ms", "period_miss",
                          "switch to P0"])
    action = choose.choice(["start", "start", "stop", "freeze"])
    parts = [choose.choice(["", f"nth {choose.randint(2, 9)}"]),
             choose.choice(["", "before 40", "before 3ms", "before all"]),
             choose.choice(["", "after 60", "after 4ms"]), choose.choice(["", "repeat"])]
    if action != "start":
        parts[3] = ""
    time = choose.choice([0, choose.randrange(history.end // 2)])
    setup.controls.append((time, "map", (f"{action} on {what} {' '.join(parts)}",)))


HINDRANCES = (overflow, pause, disable, choose_threads, trigger)
