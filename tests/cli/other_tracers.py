"""Makes small traces in the layouts of other tracers."""
import struct

TYPES = {"I": "integer { size = 32; align = 8; }",
         "i": "integer { size = 32; align = 8; signed = true; }",
         "Q": "integer { size = 64; align = 8; }",
         "20s": "integer { size = 8; align = 8; encoding = ASCII; }"}


def write_trace(path, classes, events, env="", stamp="I", context=None, cpu=None):
    """`classes` gives each name's fields and their formats. An event is (time, name, *values)."""
    def declare(fields):
        return "struct {" + "".join(f"{TYPES[form]} {name}{'[20]' if form == '20s' else ''};"
                                    for name, form in fields.items()) + "};"
    path.mkdir(exist_ok=True)
    (path / "metadata").write_text(
        f"/* CTF 1.8 */ trace {{ major = 1; minor = 8; byte_order = le; }}; env {{ {env} }};"
        f"stream {{ event.header := {declare({'timestamp': stamp, 'id': 'I'})}"
        + (f"event.context := {declare(context)}" if context else "")
        + (f"packet.context := {declare({'cpu_id': 'I'})}" if cpu is not None else "") + "};"
        + "".join(f'event {{ name = "{name}"; id = {number}; fields := {declare(fields)} }};'
                  for number, (name, fields) in enumerate(classes.items(), 16)))
    ids = {name: number for number, name in enumerate(classes, 16)}
    (path / "stream").write_bytes((b"" if cpu is None else struct.pack("<I", cpu)) + b"".join(
        struct.pack(f"<{stamp}I" + "".join([*(context or {}).values(), *classes[name].values()]),
                    time, ids[name], *values) for time, name, *values in events))
    return path


THREAD = {"thread_id": "I", "name": "20s"}
ZEPHYR = {
    **dict.fromkeys(["thread_switched_out", "thread_switched_in", "thread_sched_ready",
                     "thread_sched_pend", "thread_name_set", "thread_abort", "thread_create",
                     "thread_suspend"], THREAD),
    "k_sleep_enter": {"timeout": "I"}, "isr_enter": {}, "isr_exit": {},
    "mutex_lock_blocking": {"id": "I"}, "mutex_lock_exit": {"id": "I", "ret": "i"},
    "mutex_unlock_enter": {"id": "I"},
}
LOW, HIGH, IDLE = (0x80001000, b"low"), (0x2000, b"high"), (0x3000, b"idle")


def switch(time, previous, following):
    return [(time, "thread_switched_out", *previous), (time, "thread_switched_in", *following)]


def zephyr_round(at):
    """`low` takes a mutex twice, and `high` waits for it for 4 us."""
    events = [(0, "isr_enter"), (100, "thread_sched_ready", *LOW), (200, "isr_exit"),
              *switch(1000, IDLE, LOW), (2000, "mutex_lock_exit", 7, 0),
              (2100, "mutex_lock_exit", 7, 0), (2200, "mutex_unlock_enter", 7),
              (3000, "isr_enter"), (3100, "thread_sched_ready", *HIGH), (3500, "isr_exit"),
              *switch(4000, LOW, HIGH), (4500, "mutex_lock_blocking", 7),
              (4600, "thread_sched_pend", *HIGH), *switch(5000, HIGH, LOW),
              (8900, "mutex_unlock_enter", 7), (9000, "thread_sched_ready", *HIGH),
              *switch(9300, LOW, HIGH), (9400, "mutex_lock_exit", 7, 0),
              (9900, "mutex_unlock_enter", 7), (9950, "k_sleep_enter", 5),
              *switch(10000, HIGH, LOW), (10500, "k_sleep_enter", 5), *switch(11000, LOW, IDLE)]
    return [(at + time, *rest) for time, *rest in events]


def zephyr_story(rounds):
    return switch(1000, LOW, IDLE)[1:] + [event for number in range(1, rounds + 1)
                                          for event in zephyr_round(20000 * number)]


def write_perf_trace(path, release):
    classes = {"sched:sched_switch": {"prev_comm": "20s", "prev_pid": "i", "prev_state": "Q",
                                      "next_comm": "20s", "next_pid": "i"},
               "sched:sched_waking": {"comm": "20s", "pid": "i"},
               "irq_vectors:local_timer_entry": {"vector": "i"},
               "irq_vectors:local_timer_exit": {"vector": "i"}}
    return write_trace(path, classes, [
        (1000, "sched:sched_switch", b"swapper", 0, 0, b"worker", 5),
        (2000, "sched:sched_switch", b"worker", 5, 128, b"swapper", 0),
        (3000, "irq_vectors:local_timer_entry", 236), (3100, "sched:sched_waking", b"worker", 5),
        (3200, "irq_vectors:local_timer_exit", 236),
        (3400, "sched:sched_switch", b"swapper", 0, 0, b"worker", 5),
        (5000, "sched:sched_switch", b"worker", 5, 128, b"swapper", 0),
    ], f'tracer_name = "perf"; release = "{release}";', cpu=2)
