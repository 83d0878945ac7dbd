"""What a simulated system did. Times are in microseconds since its boot."""

from collections import defaultdict, namedtuple
from dataclasses import dataclass, field

# What the kernel would tell a tracer. `thread` is the id of the running thread, or 0 for idle.
Step = namedtuple("Step", "time cpu thread is_in_interrupt verb arguments")


class Instance:
    """One job, call, wait or the like. It has no end while it is open."""

    def __init__(self, begin, end=None, cpus=(), can_pause=False, is_certain=True):
        self.begin, self.end, self.cpus = begin, end, set(cpus)
        self.pieces = [] if can_pause else None
        self.is_certain = is_certain  # False where the definitions leave it open whether it counts.
        self.earlier = None  # For a spacing: when the one before it began, or -1.
        self.told_at = begin  # A release is told of after it was due.

    def resume(self, time):
        self.pieces.append([time, None])

    def pause(self, time):
        self.pieces[-1][1] = time

    def length(self, since, until):
        if self.pieces is None:
            return max(0, min(until, until if self.end is None else self.end)
                       - max(since, self.begin))
        return sum(max(0, min(until, until if stop is None else stop) - max(since, start))
                   for start, stop in self.pieces)


@dataclass(eq=False)
class Row:
    """A CPU, an interrupt, one life of a thread, a function, an event or an interval."""
    subject: str
    names: list  # Of (since, name).
    life: Instance = None
    priority: int = None
    deadline: int = None
    stack_size: int = None
    instances: dict = field(default_factory=lambda: defaultdict(list))
    levels: dict = field(default_factory=lambda: defaultdict(list))  # Of (time, level).
    undefined: set = field(default_factory=set)  # Figures that this history gives no meaning.

    def begin(self, figure, time, **options):
        self.instances[figure].append(Instance(time, **options))
        return self.instances[figure][-1]

    def count(self, figure, time, **options):
        self.begin(figure, time, end=time, **options)


@dataclass
class History:
    cpus: int
    kernel: str  # How it tells of periods: see KERNELS in kernel.py.
    steps: list = field(default_factory=list)
    rows: list = field(default_factory=list)
    end: int = 0
