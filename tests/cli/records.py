"""RTEMS record streams for tests: a simulated target whose every time is known."""

import base64
import random
import re
import struct
import zlib
from collections import namedtuple
from dataclasses import dataclass

WRAP = 1 << 22
LAYOUTS = {"le32": "<II", "le64": "<IQ", "be32": ">II", "be64": ">IQ"}
CHUNK_EVENTS = {"PROCESSOR", "PER_CPU_TAIL", "PER_CPU_HEAD", "PER_CPU_OVERFLOW"}

BOTH_NUMBERS = {
    "VERSION": (1, 1), "ARCH": (7, 2), "BSP": (20, 3), "FREQUENCY": (44, 4),
    "PER_CPU_COUNT": (110, 6), "PER_CPU_OVERFLOW": (112, 8), "PROCESSOR": (118, 9),
    "PROCESSOR_MAXIMUM": (119, 10), "THREAD_ID": (277, 11), "THREAD_NAME": (278, 12),
    "TOOLS": (309, 14), "VERSION_CONTROL_KEY": (322, 16), "CALLER": (22, 35),
    "FATAL_CODE": (34, 47), "FATAL_SOURCE": (35, 48), "FUNCTION_ENTRY": (51, 63),
    "FUNCTION_EXIT": (52, 64), "INTERRUPT_ENTRY": (59, 71), "INTERRUPT_EXIT": (60, 72),
    "LINE": (89, 101), "MALLOC_ENTRY": (96, 108), "THREAD_BEGIN": (268, 273),
    "THREAD_CREATE": (271, 276), "THREAD_DELETE": (272, 277), "THREAD_STACK_CURRENT": (296, 299),
    "THREAD_SWITCH_IN": (302, 305), "THREAD_SWITCH_OUT": (303, 306),
    "THREAD_TERMINATE": (304, 307), "UPTIME_HIGH": (320, 322), "UPTIME_LOW": (321, 323),
    "WRITEV_EXIT": (340, 341), "SYSTEM_400": (400, 400),
    **{f"USER_{i}": (512 + i, 512 + i) for i in range(512)},
}
NUMBERS = {version: {name: both[version - 9] for name, both in BOTH_NUMBERS.items()}
           for version in (9, 10)}
NUMBERS[9].update(PER_CPU_HEAD=111, PER_CPU_TAIL=113)

Item = namedtuple("Item", "name ticks data")


def parse_body(data):
    """The items after the head of a stream, or of the last dump in a log."""
    dumps = re.findall(rb"BEGIN OF RECORDS BASE64( ZLIB)? \*\*\*([^*]*)", data)
    if dumps:
        data = base64.b64decode(dumps[-1][1])
        data = zlib.decompress(data) if dumps[-1][0] else data
    raw = list(struct.iter_unpack(list(LAYOUTS.values())[data[0] % 16 - 1], data[8:]))
    names = {number: name for name, number in NUMBERS[raw[0][1]].items()}
    items = [Item(names.get(word & 1023, "OTHER"), word >> 10, value) for word, value in raw]
    return items[[item.name for item in items].index("PROCESSOR"):]


def as_log(stream, compressed=False):
    kind = "BASE64 ZLIB" if compressed else "BASE64"
    lines = base64.encodebytes(zlib.compress(stream) if compressed else stream).decode().split()
    return ["booting", "", f"*** BEGIN OF RECORDS {kind} ***", *lines,
            f"*** END OF RECORDS {kind} ***", "halted"]


def idle_thread(cpu):
    return 0x09010001 + cpu


@dataclass
class Target:
    """Encodes streams. Ticks count from an uptime of 1 s."""
    layout: str = "le32"
    version: int = 10
    cpus: int = 1
    frequency: int = 100_000_000
    ring: int = 4096

    @property
    def item_size(self):
        return struct.calcsize(LAYOUTS[self.layout])

    def nanoseconds(self, ticks):
        return 10**9 + ticks * 10**9 // self.frequency

    def encode(self, items):
        numbers = NUMBERS[self.version if self.version in NUMBERS else 10]
        return b"".join(struct.pack(LAYOUTS[self.layout], ticks % WRAP << 10 | numbers[name], data)
                        for name, ticks, data in items)

    def text(self, name, ticks, value):
        size, data = self.item_size - 4, value if isinstance(value, bytes) else value.encode()
        return [Item(name, ticks, int.from_bytes(data[i:i + size], "little"))
                for i in range(0, len(data), size)]

    def head(self, threads=(), bsp="simulated"):
        items = [("VERSION", 0, self.version), ("PROCESSOR_MAXIMUM", 0, self.cpus - 1),
                 ("PER_CPU_COUNT", 0, self.ring), ("FREQUENCY", 0, self.frequency),
                 *self.text("ARCH", 0, "SPARC"), *self.text("BSP", 0, bsp),
                 *self.text("VERSION_CONTROL_KEY", 0, "6.2"), *self.text("TOOLS", 0, "13.3.0")]
        for tid, name in dict(threads).items():
            items += [("THREAD_ID", 0, tid), *self.text("THREAD_NAME", 0, name)]
        word = 0x11111111 * (list(LAYOUTS).index(self.layout) + 1)
        return struct.pack(LAYOUTS[self.layout][0] + "II", word, 0x82e14ec1) + self.encode(items)

    def anchor(self, ticks, uptime_ns=None):
        uptime = ((self.nanoseconds(ticks) if uptime_ns is None else uptime_ns) << 32) // 10**9
        return [Item("UPTIME_LOW", ticks, uptime & 0xffffffff),
                Item("UPTIME_HIGH", ticks, uptime >> 32)]

    def chunk(self, cpu, items, tail=0, lost=0):
        opening = [("PROCESSOR", 0, cpu)]
        if self.version == 9:
            opening += [("PER_CPU_TAIL", 0, tail), ("PER_CPU_HEAD", 0, tail + lost + len(items))]
        elif lost:
            opening += [("PER_CPU_OVERFLOW", 0, lost)]
        return self.encode(opening + list(items))


def switch(ticks, leaving, coming):
    return [Item("THREAD_SWITCH_OUT", ticks, leaving), Item("THREAD_STACK_CURRENT", ticks, 512),
            Item("THREAD_SWITCH_IN", ticks, coming)]


@dataclass
class Run:
    """A run of a target. Lengths of time are in wraps of the 22-bit counter."""
    target: Target
    seed: int = 1
    length: float = 12
    drain_period: float = 0.45
    mean_step: float = 0.01
    tick_on_all_cpus: bool = True
    counters_are_shared: bool = True
    jitter_ns: int = 0
    drift_ppm: float = 0
    masked: tuple = ()  # On CPU 0, from and until.

    def __post_init__(self):
        self.random = random.Random(self.seed)
        self.markers = {}  # The data of each USER_0 that was sent: its CPU and ticks.
        self.lost = [0] * self.target.cpus
        self.produced = 0
        self.stream = self.drain([self.produce(cpu) for cpu in range(self.target.cpus)])

    def uptime_ns(self, ticks):
        return 10**9 + round(ticks * 10**9 / self.target.frequency * (1 + self.drift_ppm / 1e6))

    def produce(self, cpu):
        items, ticks, thread = [], 1000, idle_thread(cpu)
        anchor_ticks = 0 if cpu == 0 else int(0.98 * WRAP)
        masked = [int(wraps * WRAP) for wraps in self.masked] if cpu == 0 else []
        while ticks < self.length * WRAP:
            if masked and ticks >= masked[0]:
                ticks, anchor_ticks = masked[1], anchor_ticks + masked[1] - ticks
                masked = []
            while anchor_ticks <= ticks and (cpu == 0 or self.tick_on_all_cpus):
                early_ns = self.random.randint(0, self.jitter_ns)
                items += self.target.anchor(anchor_ticks, self.uptime_ns(anchor_ticks) - early_ns)
                anchor_ticks += int(0.98 * WRAP)
            if self.random.random() < 0.3:
                coming = self.random.choice([idle_thread(cpu), 0x0a010001 + cpu])
                items += switch(ticks, thread, coming)
                thread = coming
            else:
                items.append(Item("USER_0", ticks, 0x10000 + self.produced))
                self.produced += 1
            ticks += 1 + int(self.random.expovariate(1 / (self.mean_step * WRAP)))
        return items

    def drain(self, rings):
        target = self.target
        parts = [target.head({0x0a010001 + cpu: f"T{cpu}" for cpu in range(target.cpus)})]
        tails = [0] * target.cpus
        phases = [0 if self.counters_are_shared else self.random.randrange(WRAP) for _ in rings]
        now = 0
        while now < self.length * WRAP:
            now += self.drain_period * WRAP
            for cpu, ring in enumerate(rings):
                head = tails[cpu]
                while head < len(ring) and ring[head].ticks <= now:
                    head += 1
                first = max(tails[cpu], head - (target.ring - 1))
                sent = ring[first:head]
                if sent or target.version == 10:
                    parts.append(target.chunk(
                        cpu, [item._replace(ticks=item.ticks + phases[cpu]) for item in sent],
                        tails[cpu], first - tails[cpu]))
                self.markers.update((item.data, (cpu, item.ticks)) for item in sent
                                    if item.name == "USER_0")
                self.lost[cpu] += first - tails[cpu]
                tails[cpu] = head
        return b"".join(parts)
