"""What items become: names, states, migration, loss, and the rules that viewers have."""

import re
import struct

import pytest

from babeltrace import assert_one_cpu_a_thread
from converting import Conversion
from records import LAYOUTS, WRAP, Item, Run, Target, idle_thread, switch

A, B, C, POSIX = 0x0a010001, 0x0a010002, 0x0a010003, 0x0b010001
NAMES = {A: "A   ", B: "B   ", C: "C   "}


def convert(scratch, target, *rounds, threads=NAMES):
    """Each round has the items of each CPU, or those and the number lost before them."""
    parts = [target.head(threads)]
    for number, chunks in enumerate(rounds):
        for cpu, items in enumerate(chunks):
            items, lost = items if isinstance(items, tuple) else (items, 0)
            parts.append(target.chunk(cpu, (target.anchor(0) if number == 0 else []) + items,
                                      lost=lost))
    return Conversion(scratch, b"".join(parts)).trace()


def switches(trace, *fields):
    return [tuple(event.fields[field] for field in fields) for event in trace.named("sched_switch")]


def create(target, ticks, tid, name):
    return [Item("THREAD_CREATE", ticks, tid), *target.text("THREAD_NAME", ticks, name)]


@pytest.mark.parametrize("version", [9, 10])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_kind_of_event(layout, version, tmp_path):
    target = Target(layout, version)
    wide = 0xfedcba9876543210 if "64" in layout else 0xfedcba98
    name = "a thread with a 31-letter name."
    items = [*create(target, 1, B, name), *switch(2, A, B), ("INTERRUPT_ENTRY", 3, 29),
             ("INTERRUPT_EXIT", 4, 29), ("FUNCTION_ENTRY", 5, wide), ("FUNCTION_EXIT", 6, wide),
             ("LINE", 7, wide), ("WRITEV_EXIT", 8, wide), ("USER_511", 9, 0),
             ("SYSTEM_400", 10, 1), ("THREAD_DELETE", 11, A)]
    conversion = Conversion(tmp_path, target.head({A: "A   "}) +
                            target.chunk(0, target.anchor(0) + items))
    context = {"vtid": B, "vpid": 1, "procname": name, "addr": wide}
    assert [(event.time - 10**9, event.name, event.fields)
            for event in conversion.trace().events] == [
        (0, "lttng_statedump_process_state", dict(name="A", tid=A, pid=A, ppid=0, status=0)),
        (0, "UPTIME_LOW", dict(data=0)),
        (0, "UPTIME_HIGH", dict(data=1)),
        (10, "sched_process_fork", dict(parent_comm="unknown", parent_tid=-1,
                                        child_comm=name, child_tid=B)),
        (20, "THREAD_STACK_CURRENT", dict(data=512)),
        (20, "sched_switch", dict(prev_comm="A", prev_tid=A, prev_prio=0, prev_state=4,
                                  next_comm=name, next_tid=B, next_prio=0)),
        (30, "irq_handler_entry", dict(irq=29, name="")),
        (40, "irq_handler_exit", dict(irq=29, ret=1)),
        (50, "lttng_ust_cyg_profile:func_entry", context),
        (60, "lttng_ust_cyg_profile:func_exit", context),
        (70, "LINE", dict(code=hex(wide))),
        (80, "WRITEV_EXIT", dict(data=wide)),
        (90, "USER_511", dict(data=0)),
        (100, "SYSTEM_400", dict(data=1)),
        (110, "sched_process_free", dict(comm="A", tid=A)),
    ]
    assert "15 events" in conversion.messages


def test_more_classes_than_have_a_short_id(tmp_path):
    items = [(f"USER_{i}", i, i) for i in range(512)]
    trace = convert(tmp_path, Target(), [items], threads={})
    assert [(event.name, event.fields["data"]) for event in trace.events[2:]] == [
        (name, data) for name, _, data in items]


def test_states_say_only_what_can_be_known(tmp_path):
    idle = idle_thread(0)
    items = [*switch(1, A, B), *switch(2, B, idle), *switch(3, idle, A), ("THREAD_TERMINATE", 4, A),
             *switch(5, A, B), *switch(900_000, B, A), *switch(900_001, A, idle)]
    assert switches(convert(tmp_path, Target(), [items]), "prev_comm", "prev_state") == [
        ("A", 4), ("B", 1), ("IDLE/0", 4), ("A", 4), ("B", 4), ("A", 64)]


def test_reused_ids_are_named_in_the_order_of_time(tmp_path):
    target = Target(cpus=2)
    trace = convert(tmp_path, target, [[], []], [
        [*switch(10, A, C), *switch(11, C, A), *create(target, 30, C, "NEW"),
         *switch(60, A, C)],
        [("THREAD_DELETE", 20, C), *switch(40, B, C), ("THREAD_TERMINATE", 41, C),
         *switch(42, C, B), ("THREAD_DELETE", 45, C), *create(target, 50, C, "LAST")]])
    assert switches(trace, "next_comm") == [("C",), ("A",), ("NEW",), ("B",), ("LAST",)]
    assert [event.fields["comm"] for event in trace.named("sched_process_free")] == ["C", "NEW"]


def test_the_head_names_only_the_thread_that_was_alive_then(tmp_path):
    target = Target()
    items = [*switch(1, B, A), *create(target, 2, B, "B   "), *create(target, 3, POSIX, ""),
             *switch(4, A, POSIX), *switch(5, POSIX, B)]
    later = [("THREAD_DELETE", 6, POSIX), *create(target, 7, POSIX, ""), *switch(8, B, POSIX)]
    trace = convert(tmp_path, target, [items], [later], threads={**NAMES, POSIX: "named later"})
    assert switches(trace, "prev_comm", "next_comm") == [
        ("0x0a010002", "A"), ("A", "named later"), ("named later", "B"), ("B", "0x0b010001")]


def test_a_migrating_thread_leaves_before_it_arrives(tmp_path):
    trace = convert(tmp_path, Target(cpus=3), [
        [*switch(1, idle_thread(0), C), *switch(100, C, A), ("USER_0", 101, 0)],
        [*switch(1, idle_thread(1), A), *switch(300, A, B)],
        [*switch(1, idle_thread(2), B), *switch(500, B, idle_thread(2))]])
    assert_one_cpu_a_thread(trace)
    assert [(event.cpu, event.time) for event in trace.named("sched_switch")[3:]] == [
        (2, 10**9 + 998), (1, 10**9 + 999), (0, 10**9 + 1000)]
    assert trace.named("USER_0")[0].time == 10**9 + 1010


def test_two_cpus_swap_threads(tmp_path):
    trace = convert(tmp_path, Target(cpus=2), [
        [*switch(1, idle_thread(0), A), *switch(100, A, B)],
        [*switch(1, idle_thread(1), B), *switch(300, B, A)]])
    assert_one_cpu_a_thread(trace)
    assert len({event.time for event in trace.named("sched_switch")[2:]}) == 1


def test_after_a_loss_calls_belong_to_no_thread_until_a_switch(tmp_path):
    after = [("FUNCTION_ENTRY", 50, 2), *switch(60, C, B), ("FUNCTION_ENTRY", 70, 3)]
    trace = convert(tmp_path, Target(), [[*switch(1, B, A), ("FUNCTION_ENTRY", 2, 1)]],
                    [(after, 7)])
    assert [event.fields["vtid"] for event in trace.named("lttng_ust_cyg_profile:func_entry")] == [
        A, -1, B]
    assert [(loss.count, loss.trace) for loss in trace.losses] == [(7, "kernel")]


def test_loss_first_and_last(tmp_path):
    trace = convert(tmp_path, Target(), [([("USER_0", 1, 0)], 5)], [([], 9)], threads={})
    assert [loss.count for loss in trace.losses] == [5, 9]


@pytest.mark.parametrize("next_overflows", [False, True])
def test_version_9_drops_what_was_replaced_while_it_was_sent(next_overflows, tmp_path):
    target = Target(version=9, ring=16)
    ring = target.anchor(0) + [Item("USER_0", 50_000 * i, i) for i in range(2, 70)]
    end = 70 if next_overflows else 40
    first = max(30, end - 15)
    stream = (target.head() + target.chunk(0, ring[:5]) +
              target.chunk(0, ring[31:34] + ring[18:30], tail=5, lost=10) +
              target.chunk(0, ring[first:end], tail=30, lost=first - 30))
    trace = Conversion(tmp_path, stream).trace()
    kept = [2, 3, 4, *range(18, 30), *range(first, end)]
    assert [(event.time, event.fields["data"]) for event in trace.named("USER_0")] == [
        (target.nanoseconds(50_000 * i), i) for i in kept]
    assert trace.lost() == end - 2 - len(kept)


def test_late_version_9_counts_loss_like_version_10(tmp_path):
    target = Target(version=9)
    stream = target.head() + target.encode([("PROCESSOR", 0, 0), ("PER_CPU_OVERFLOW", 0, 3),
                                            *target.anchor(WRAP), ("USER_0", WRAP + 1, 0)])
    assert Conversion(tmp_path, stream).trace().lost() == 3


def test_text_from_the_target_stays_text(tmp_path):
    target = Target()
    conversion = Conversion(tmp_path, target.head({A: b'"\\\xff\x1b'}, bsp='x";\n}; \x1b[2J') +
                            target.chunk(0, target.anchor(0) + switch(1, A, A)))
    assert switches(conversion.trace(), "next_comm") == [('\\"\\\\\\?\\e',)]
    assert "\x1b" not in conversion.messages


def test_the_rules_of_trace_compass(tmp_path):
    run = Run(Target(cpus=2, ring=32), length=6)
    calls = run.target.chunk(0, [("FUNCTION_ENTRY", 7 * WRAP, 4)])
    files = Conversion(tmp_path, run.stream + calls).files()
    assert set(files) == {"kernel/metadata", "kernel/stream_0", "kernel/stream_1", "ust/metadata",
                          "ust/stream_0"}
    kernel, ust = files["kernel/metadata"].decode(), files["ust/metadata"].decode()
    for text, domain, tracer in [(kernel, "kernel", "lttng-modules"), (ust, "ust", "lttng-ust")]:
        assert text.startswith("/* CTF 1.8")
        for line in [f'domain = "{domain}"', f'tracer_name = "{tracer}"', "tracer_minor = 12",
                     "freq = 1000000000", 'arch = "SPARC"', 'bsp = "simulated"',
                     'rtems_version = "6.2"', 'tools = "13.3.0"']:
            assert line in text
    assert re.findall(r"uuid = .*", kernel) == re.findall(r"uuid = .*", ust) != []
    assert all(f" {name};" in ust for name in ["_vtid", "_vpid", "_procname"])
    assert "sched_waking" not in kernel

    stream, offset = files["kernel/stream_1"], 0
    while offset < len(stream):
        content_bits, packet_bits = struct.unpack_from("<II", stream, offset + 28)
        assert offset == 0 or content_bits > 48 * 8
        offset += packet_bits // 8
