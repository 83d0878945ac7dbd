"""A history as the records of stock RTEMS, which knows no thread states, periods or locks."""

import bisect
from dataclasses import dataclass, field

from records import WRAP, Item, Target, as_log, idle_thread
from simulator.kernel import STACK_SIZE
from simulator.workload import EVENTS, FUNCTIONS, INTERVAL

ORIGIN = 1_000_000  # Uptime starts at a second.
ADDRESSES = {name: 0x1000 * (index + 1) for index, name in enumerate(FUNCTIONS)}
USER_EVENTS = {name: f"USER_{index}" for index, name in enumerate(EVENTS)}
SPELLINGS = {**{name: hex(address) for name, address in ADDRESSES.items()}, **USER_EVENTS,
             INTERVAL: "USER_1..USER_2"}
FIGURES = ("load", "peak_load", "busy_time", "interrupt_time", "switches", "count", "nested",
           "depth", "duration", "execution", "spacing", "cpu_time", "interrupted_time",
           "switch_ins", "migrations", "calls", "elapsed", "self")


@dataclass
class Setup:
    layout: str = "le32"
    version: int = 10
    rate: int = 100  # Counter ticks in a microsecond.
    ring: int = 8192
    has_tick_on_all_cpus: bool = True
    is_dump: bool = False
    drain_period: int = 2000
    stalls: list = field(default_factory=list)  # Times between which nothing is drained.


def items_of(step, target, ticks):
    def item(name, data):
        return Item(name, ticks, data)
    first, *rest = step.arguments
    if step.verb == "switch":
        return [*[item("THREAD_TERMINATE", first)] * (rest[1] == "ended"),
                item("THREAD_SWITCH_OUT", first or idle_thread(step.cpu)),
                item("THREAD_STACK_CURRENT", STACK_SIZE - 256),
                item("THREAD_SWITCH_IN", rest[0] or idle_thread(step.cpu))]
    if step.verb == "create":
        return [item("THREAD_CREATE", first), *target.text("THREAD_NAME", ticks, rest[1])]
    if step.verb == "event":
        return [item(USER_EVENTS[first], 0)]
    name = {"end": "THREAD_DELETE", "call": "FUNCTION_ENTRY", "return": "FUNCTION_EXIT",
            "interrupt_entry": "INTERRUPT_ENTRY", "interrupt_exit": "INTERRUPT_EXIT"}.get(step.verb)
    return [item(name, ADDRESSES.get(first, first))] if name else []


def ring_of(history, setup, target, cpu):
    """All that the CPU ever records. The clock tick gives an anchor about once a wrap."""
    last = history.end * setup.rate
    anchors = [*range(0, last, int(0.98 * WRAP)), last]
    items = [item for ticks in anchors for item in target.anchor(ticks)
             if cpu == 0 or setup.has_tick_on_all_cpus]
    items += [item for step in history.steps if step.cpu == cpu
              for item in items_of(step, target, step.time * setup.rate)]
    return sorted(items, key=lambda item: item.ticks)


def record(history, setup, path):
    """Returns the file's length after each drain, by the time of the drain."""
    target = Target(setup.layout, setup.version, history.cpus, setup.rate * 10**6, setup.ring)
    rings = [ring_of(history, setup, target, cpu) for cpu in range(history.cpus)]
    drains = [time for time in range(setup.drain_period, history.end, setup.drain_period)
              if not setup.is_dump and not any(begin <= time <= end for begin, end in setup.stalls)]
    data, tails, lengths = target.head(), [0] * history.cpus, {}
    for time in [*drains, history.end]:
        for cpu, ring in enumerate(rings):
            head = bisect.bisect_right(ring, time * setup.rate, key=lambda item: item.ticks)
            first = max(tails[cpu], head - (setup.ring - 1))
            if first < head or setup.version == 10:
                data += target.chunk(cpu, ring[first:head], tails[cpu], first - tails[cpu])
            tails[cpu] = head
        lengths[time] = len(data)
    path.write_bytes("\n".join([*as_log(data), ""]).encode() if setup.is_dump else data)
    return lengths
