"""perf's, Zephyr's and LTTng's traces are measured as our own are."""
import collections
import json
import random
import re
from pathlib import Path

import pytest

from harness import contrail, run, shared, tool
from other_tracers import (HIGH, IDLE, LOW, ZEPHYR, switch, write_perf_trace, write_trace,
                           zephyr_story)
from traces import record_ust

PERF = "ctf/1.8/valid/tracecompass-perf-taskset2"
LINE = re.compile(r"\[(\d+)\.(\d+)\] (?:\S+ )?(\S+): ?(.*)")
FIELD = re.compile(r'(\w+) = ("[^"]*"|-?\w+)')


def peer_events(trace):
    """What Babeltrace reads, up to any damage."""
    text = run(tool("babeltrace2"), "--clock-seconds", "--no-delta", trace, status=None).stdout
    for line in text.splitlines():
        seconds, nanoseconds, name, rest = LINE.match(line).groups()
        yield int(seconds + nanoseconds), name, dict(FIELD.findall(rest))


def stats(*arguments, status=0):
    return json.loads(contrail("stats", "--json", *arguments, status=status).stdout)


def by_name(figures):
    return {thread["name"]: thread for thread in figures["threads"]}


def cpu_times(figures):
    times = collections.Counter()
    for thread in figures["threads"]:
        times[thread["id"]] += (thread["cpu_ns"] or 0) - (thread["interrupted_ns"] or 0)
    times.pop(0, None)
    return +times


def linux_cpu_times(trace, cpu_field, switch, next_field):
    """Each thread's time between switches, less that of interrupt handlers.

    It leaves out those that still run at the end, and those that PREEMPT_RT stopped in a softirq.
    """
    left_out = {0}
    times, running, depth, since = collections.Counter(), {}, collections.Counter(), {}
    for time, name, fields in peer_events(trace):
        cpu = fields[cpu_field]
        is_handler = re.fullmatch(r"(?:irq_handler|irq_softirq|x86_irq_vectors_\w+)_(entry|exit)",
                                  name)
        if cpu in running and depth[cpu] == 0:
            times[running[cpu]] += time - since[cpu]
        since[cpu] = time
        if name == switch:
            if depth[cpu] > 0:
                left_out |= {running[cpu], int(fields[next_field])}
            running[cpu] = int(fields[next_field])
        elif is_handler:
            depth[cpu] = max(depth[cpu] + (1 if is_handler[1] == "entry" else -1), 0)
    left_out |= set(running.values())
    return {tid: total for tid, total in times.items() if total and tid not in left_out}


def verdicts(tmp_path, trace, *rules):
    (tmp_path / "rules").write_text("".join(f"{rule}\n" for rule in rules))
    result = contrail("check", "--json", "--rules", tmp_path / "rules", trace, status=None)
    return [rule["verdict"] for rule in json.loads(result.stdout)["rules"]]


# ---- Public traces ----

def test_perf_cpu_times_are_those_of_babeltraces_text():
    expected = linux_cpu_times(shared(PERF), "perf_cpu", "sched:sched_switch", "next_pid")
    figures = stats(shared(PERF))
    assert len(expected) > 5 and [cpu["switches"] for cpu in figures["cpus"]] == [10, 2, 550]
    assert expected.items() <= cpu_times(figures).items()


def test_lttng_cpu_times_leave_out_x86_vectors(tmp_path):
    run(tool("tar"), "xf", shared("foreign/16-cores-rt.tar.xz"), "-C", tmp_path)
    expected = linux_cpu_times(tmp_path, "cpu_id", "sched_switch", "next_tid")
    figures = stats(shared("foreign/16-cores-rt.tar.xz"))
    assert len(expected) > 20
    assert expected.items() <= cpu_times(figures).items()
    assert "local_timer" in [interrupt["name"] for interrupt in figures["interrupts"]]


@pytest.mark.parametrize("name, status", [("zephyr-ram", 0), ("zephyr-ram-overrun", 3)])
def test_zephyr_cpu_times_are_those_of_babeltraces_text(name, status):
    trace = shared(f"foreign/{name}")
    starts = [(time, fields) for time, event, fields in peer_events(trace)
              if event == "thread_switched_in"]
    expected = collections.Counter()
    for (begin, fields), (end, _) in zip(starts, starts[1:]):
        if fields["name"] != '"idle"':
            expected[int(fields["thread_id"])] += end - begin
    assert len(expected) == 2 and cpu_times(stats(trace, status=status)) == expected


def test_zephyr_instrumentation_is_timed_by_its_payload():
    trace = shared("foreign/zephyr-instrumentation")
    calls, totals = [], collections.Counter()
    for line in run(tool("babeltrace2"), trace).stdout.splitlines():
        fields = dict(FIELD.findall(line))
        if "func_entry" in line:
            calls.append((int(fields["callee"]), int(fields["timestamp"])))
        elif calls and calls[-1][0] == int(fields["callee"]):
            callee, begin = calls.pop()
            totals[callee] = max(totals[callee], int(fields["timestamp"]) - begin)
    found = {row["address"]: row["elapsed"]["max_ns"] for row in stats(trace)["functions"]
             if row["elapsed"] and row["elapsed"]["count"]}
    assert len(totals) > 20 and found == totals


@pytest.mark.parametrize("path", [PERF, "foreign/zephyr-ram"])
def test_a_translation_has_the_same_figures_and_print_has_the_original(tmp_path, path):
    contrail("convert", "--translate", shared(path), "-o", tmp_path / "out")
    names = {name for _, name, _ in peer_events(tmp_path / "out")}
    assert "sched_switch" in names
    assert stats(tmp_path / "out")["threads"] == stats(shared(path))["threads"]
    assert " sched_switch:" not in contrail("print", shared(path)).stdout


def test_old_zephyr_cannot_pass_on_what_it_does_not_record(tmp_path):
    assert verdicts(tmp_path, shared("foreign/zephyr-ram"),
                    "thread thread_a wakeup_latency_max <= 1s",
                    "thread thread_a blocked_time <= 1ns") == ["inconclusive"] * 2


@pytest.mark.parametrize("name, said", [("heap_log0.svdat", "SystemView"), ("v14.psf", "Percepio"),
                                        ("demo_threadx.trx", "TraceX")])
def test_other_tools_files_are_refused_by_name(name, said):
    result = contrail("info", shared(f"foreign/{name}"), status=None)
    assert result.returncode != 0 and said in result.stderr and "record with" in result.stderr


@pytest.mark.parametrize("start, said", [(b"PERFILE2h", "perf.data"),
                                         (b"# tracer: nop\n", "ftrace"),
                                         (b"\x17\x08Dtracing6", "ftrace")])
def test_linux_files_are_refused_with_the_way_to_ctf(start, said):
    result = contrail("info", "-", stdin=start + bytes(100), status=None)
    assert result.returncode != 0 and said in result.stderr and "--to-ctf" in result.stderr


# ---- Traces made here ----

def test_recent_zephyr_has_states_latencies_and_interrupts(tmp_path):
    figures = stats(write_trace(tmp_path, ZEPHYR, zephyr_story(3)))
    low, high = by_name(figures)["low"], by_name(figures)["high"]
    assert (low["id"], low["cpu_ns"], high["cpu_ns"]) == (LOW[0], 3 * 8300, 3 * 1700)
    assert (low["preemptions"], high["preemptions"]) == (6, 0)
    assert (high["wakeup_latency"]["min_ns"], high["wakeup_latency"]["max_ns"]) == (300, 900)
    assert figures["cpus"][0]["interrupt_ns"] == 3 * 700
    lock, = figures["locks"]
    assert (lock["contentions"], lock["wait"]["max_ns"]) == (3, 4000)
    assert (lock["hold"]["count"], lock["hold"]["max_ns"]) == (6, 6900)


@pytest.mark.parametrize("dropped", ["thread_switched_out", "thread_switched_in",
                                     "thread_sched_ready", "thread_sched_pend", "isr_exit"])
def test_an_event_that_zephyr_dropped_gives_no_false_pass(tmp_path, dropped):
    """Each rule is one step too tight for the true history."""
    story = zephyr_story(1)
    for index in [i for i, event in enumerate(story) if event[1] == dropped][1:]:
        trace = write_trace(tmp_path / "trace", ZEPHYR, story[:index] + story[index + 1:])
        assert "passed" not in verdicts(
            tmp_path, trace, "thread high wakeup_latency_max <= 899ns",
            "thread high cpu_time <= 1699ns", "thread low cpu_time <= 8299ns"), index


def test_a_slice_that_leaves_zephyrs_events_out_gives_no_false_pass(tmp_path):
    trace = write_trace(tmp_path / "trace", ZEPHYR, zephyr_story(3))
    contrail("convert", trace, "--event", "thread_*", "--event", "k_*", "-o", tmp_path / "slice")
    rule = "thread low preemptions <= 6"
    assert verdicts(tmp_path, trace, rule) == ["passed"]
    assert verdicts(tmp_path, tmp_path / "slice", rule) == ["inconclusive"]


def test_damage_to_zephyr_never_turns_a_violation_into_a_pass(tmp_path):
    story = zephyr_story(12)
    rules = ["thread high cpu_time <= 20399ns", "thread low preemptions <= 23"]
    trace = write_trace(tmp_path / "trace", ZEPHYR, story)
    assert verdicts(tmp_path, trace, *rules) == ["violated"] * 2
    whole, chance = (trace / "stream").read_bytes(), random.Random(1)
    for _ in range(15):
        at = chance.randrange(len(whole) - 500)
        (trace / "stream").write_bytes(whole[:at] + chance.randbytes(99) + whole[at + 300:])
        found = verdicts(tmp_path, trace, *rules)
        contrail("convert", "-f", "--translate", trace, "-o", tmp_path / "out", status=3)
        assert "passed" not in found and verdicts(tmp_path, tmp_path / "out", *rules) == found


def test_a_cut_zephyr_stream_keeps_its_verdicts_when_converted(tmp_path):
    trace = write_trace(tmp_path / "trace", ZEPHYR, zephyr_story(3))
    (trace / "stream").write_bytes((trace / "stream").read_bytes()[:-9])
    contrail("convert", trace, "-o", tmp_path / "out", status=3)
    for path in trace, tmp_path / "out":
        assert verdicts(tmp_path, path, "thread high wakeup_latency_max <= 1ms",
                        "thread high wakeup_latency_max <= 899ns") == ["inconclusive", "violated"]


def test_a_zephyr_thread_that_is_first_seen_at_its_end_has_one_life(tmp_path):
    story = [(100, "isr_enter"), (200, "isr_exit"), (900, "thread_abort", *LOW),
             *switch(1000, LOW, HIGH), *switch(2000, HIGH, IDLE)]
    assert verdicts(tmp_path, write_trace(tmp_path / "trace", ZEPHYR, story),
                    "thread low cpu_time <= 1ns", "thread low cpu_time >= 1ns") == [
                        "inconclusive"] * 2


def test_zephyrs_newer_sleep_is_a_wait(tmp_path):
    name = "thread_sleep_ticks_enter"
    story = [(time, name if event == "k_sleep_enter" else event, *values)
             for time, event, *values in zephyr_story(3)]
    figures = stats(write_trace(tmp_path, {**ZEPHYR, name: {"timeout": "I"}}, story))
    assert (figures["gaps"], by_name(figures)["high"]["preemptions"]) == (0, 0)


def test_a_zephyr_thread_that_is_preempted_on_its_way_to_sleep_still_sleeps(tmp_path):
    story = [*switch(1000, IDLE, LOW), (2000, "k_sleep_enter", 5), (2100, "isr_enter"),
             (2200, "thread_sched_ready", *HIGH), (2300, "isr_exit"), *switch(2400, LOW, HIGH),
             (3000, "thread_sched_pend", *HIGH), *switch(3100, HIGH, LOW), *switch(3200, LOW, IDLE),
             (900000, "isr_enter")]
    assert verdicts(tmp_path, write_trace(tmp_path / "trace", ZEPHYR, story),
                    "thread low blocked_time >= 800us") == ["passed"]


@pytest.mark.parametrize("classes", [ZEPHYR, {name: ZEPHYR[name] for name in ZEPHYR
                                              if name != "thread_sched_ready"}], ids=["new", "old"])
def test_a_zephyr_that_boots_again_is_not_taken_for_a_wrap(tmp_path, classes):
    boot = [(500, "thread_create", *LOW), *zephyr_story(3)]
    boot = [(1000 * time, name, *values) for time, name, *values in boot if name in classes]
    rule = "interrupt 0 spacing_max <= 1s"
    for boots, verdict in (1, "passed"), (2, "inconclusive"):
        trace = write_trace(tmp_path / "trace", classes, boot * boots)
        assert verdicts(tmp_path, trace, rule) == [verdict]


@pytest.mark.parametrize("release, reason", [("6.1.0", "IDLE"), ("4.9.0", "STOPPED")])
def test_perf_with_a_stream_for_each_cpu(tmp_path, release, reason):
    trace = write_perf_trace(tmp_path / "trace", release)
    contrail("convert", "--translate", trace, "-o", tmp_path / "out")
    for figures in stats(trace), stats(tmp_path / "out"):
        worker = by_name(figures)["worker"]
        assert (worker["cpu_ns"], worker["wakeup_latency"]["max_ns"]) == (2600, 300)
        assert [interrupt["name"] for interrupt in figures["interrupts"]] == ["local_timer"]
    assert reason in contrail("print", tmp_path / "out").stdout


def test_lttngs_wrappers_feed_the_heap_and_the_locks(tmp_path):
    mutex = {"mutex": "Q", "status": "i"}
    classes = {"libc:malloc": {"size": "Q", "ptr": "Q"}, "libc:free": {"ptr": "Q"},
               "libc:calloc": {"nmemb": "Q", "size": "Q", "ptr": "Q"},
               "libc:realloc": {"in_ptr": "Q", "size": "Q", "ptr": "Q"},
               "pthread:pthread_mutex_lock_acq": mutex, "pthread:pthread_mutex_trylock": mutex,
               "pthread:pthread_mutex_unlock": mutex}
    events = [("libc:malloc", 5, 5, 100, 0x1000), ("libc:malloc", 9, 9, 1, 0x1000),
              ("libc:calloc", 5, 5, 10, 20, 0x2000), ("libc:realloc", 5, 5, 0x1000, 400, 0x3000),
              ("libc:realloc", 5, 5, 0x3000, 9999, 0), ("libc:realloc", 5, 5, 0x3000, 0, 0),
              ("libc:free", 5, 5, 0x2000),
              ("pthread:pthread_mutex_lock_acq", 5, 5, 0x70, 0),
              ("pthread:pthread_mutex_trylock", 5, 6, 0x70, 16),
              ("pthread:pthread_mutex_trylock", 9, 9, 0x70, 0),
              ("pthread:pthread_mutex_unlock", 9, 9, 0x70, 0),
              ("pthread:pthread_mutex_unlock", 5, 5, 0x70, 0)]
    figures = stats(write_trace(
        tmp_path, {f"lttng_ust_{name}": fields for name, fields in classes.items()},
        [(1000 * at, f"lttng_ust_{name}", *rest) for at, (name, *rest) in enumerate(events, 1)],
        context={"vpid": "i", "vtid": "i"}))
    heap, = figures["heaps"]
    assert (heap["peak_bytes"], heap["live_bytes"], heap["failures"]) == (601, 1, 1)
    assert {lock["name"]: lock["hold"]["max_ns"] for lock in figures["locks"]} == {
        "5:0x70": 4000, "9:0x70": 1000}


def test_a_wrapped_mutex_is_waited_for_only_while_another_holds_it(tmp_path):
    classes = {"lock_req": {"mutex": "Q"}, "lock_acq": {"mutex": "Q", "status": "i"},
               "unlock": {"mutex": "Q", "status": "i"}}
    events = [(1, "lock_req", 5), (2, "lock_acq", 5, 0), (10, "lock_req", 6),
              (50, "unlock", 5, 0), (53, "lock_acq", 6, 0), (60, "unlock", 6, 0),
              (70, "lock_req", 5), (170, "lock_acq", 5, 0), (171, "unlock", 5, 0)]
    prefix = "lttng_ust_pthread:pthread_mutex_"
    lock, = stats(write_trace(
        tmp_path, {prefix + name: fields for name, fields in classes.items()},
        [(1000 * at, prefix + name, 5, thread, 0x70, *rest) for at, name, thread, *rest in events],
        context={"vpid": "i", "vtid": "i"}))["locks"]
    assert (lock["contentions"], lock["wait"]["count"], lock["wait"]["max_ns"]) == (1, 1, 43000)


WRAPPED_PROGRAM = """
#include <pthread.h>
#include <stdlib.h>
int main(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    void *aligned;
    for (int i = 0; i < 1234; i++) {
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&mutex);
    }
    void *block = realloc(calloc(1000, 1000), 3000000);
    posix_memalign(&aligned, 64, 4000000);
    free(block);
    free(aligned);
}
"""


def test_real_lttng_wrappers(tmp_path):
    run(tool("cc"), "-xc", "-", "-o", tmp_path / "program", stdin=WRAPPED_PROGRAM.encode())
    preload = "LD_PRELOAD=liblttng-ust-libc-wrapper.so:liblttng-ust-pthread-wrapper.so"
    figures = stats(record_ust(tmp_path / "trace", preload, tmp_path / "program",
                               contexts="vpid vtid", program=Path(tool("env"))))
    assert 7000000 <= figures["heaps"][0]["peak_bytes"] < 7500000
    assert 1234 in [lock["hold"]["count"] for lock in figures["locks"] if lock["hold"]]
