"""What docs/limits.md says is cut or not measured: at each limit, and just past it."""

import shutil
import struct

import pytest

from caps import capped
from harness import IS_SANITIZED, contrail
from link_harness import Project, events
from metadata_text import OLD, event
from perfetto import Export
from recorder_harness import FIXTURES
from records import Target, as_log
from schedules import LOCKED_OUT, READY, SLEEPING, US, Script, causes, row, stats
from traces import write_trace
from view_server import answers_in, serve, table_in

IDLE, MAIN = Script.IDLE, ("main", 1, 10)
at_and_past = pytest.mark.parametrize("excess", [0, 1], ids=["at", "past"])
slow = pytest.mark.skipif(IS_SANITIZED,
                          reason="too slow under the sanitizers; the optimised build runs it")


def running():
    return Script().switch(0, IDLE, READY, MAIN)


def worker(number):
    return f"t{number}", 100 + number, 5


def nested_calls(depth):
    script = running()
    for level in range(depth):
        script.call(1 + level, MAIN, "f").leave(1 + depth + level, MAIN, "f")
    return script


def taking_turns(count):
    script = Script()
    for n in range(count):
        script.switch(2 * n, IDLE, READY, worker(n)).switch(2 * n + 1, worker(n), SLEEPING, IDLE)
    return script


def test_calls_inside_one_another(tmp_path):
    function = row(stats(nested_calls(65_537).write(tmp_path)), "functions", "f")
    assert (function["calls"], function["elapsed"]["count"]) == (65_537, 65_536)


@at_and_past
def test_interrupts_inside_one_another(tmp_path, excess):
    script, depth = running(), 32 + excess
    for level in range(depth):
        script.add(1 + level, 0, "irq_handler_entry", level, f"i{level}")
        script.add(100 - level, 0, "irq_handler_exit", level)
    figures = stats(script.write(tmp_path))
    durations = [row(figures, "interrupts", f"i{level}")["duration"] for level in range(32)]
    assert [duration["count"] for duration in durations] == [0 if excess else 1] * 32


def test_threads_inside_one_interval(tmp_path):
    script = Script()
    for begin, name in [(0, "ping"), (1000, "pong")]:
        for n in range(257):
            script.switch(begin + 2 * n, IDLE, READY, worker(n)).add(begin + 2 * n, 0, name, 0)
            script.switch(begin + 2 * n + 1, worker(n), READY, IDLE)
    interval, = stats(script.write(tmp_path), "--interval=ping..pong")["intervals"]
    assert (interval["duration"]["count"], interval["duration"]["max_ns"]) == (256, 1000 * US)


@at_and_past
def test_unfinished_jobs(tmp_path, excess):
    script, count = running(), 256 + excess
    for n in range(count):
        script.release(1 + n, MAIN, 1)
    script.switch(1000, MAIN, SLEEPING, IDLE).wake(1001, worker(0))
    response = row(stats(script.write(tmp_path)), "threads", "main")["response"]
    assert response["count"] == (0 if excess else 256)
    assert response["bounds"]["max_ns"][0] == (999 - excess) * US


def test_objects_that_a_thread_waits_for(tmp_path):
    script = running()
    for n in range(66):
        script.add(10 * n + 1, 0, "lock_wait", *MAIN[:2], n + 1, f"L{n}", *worker(0)[:2])
        script.switch(10 * n + 1, MAIN, LOCKED_OUT, IDLE).wake(10 * n + 4, MAIN)
        script.switch(10 * n + 5, IDLE, READY, MAIN)
    waits = row(stats(script.write(tmp_path)), "threads", "main")["blocked"]
    assert sum(bool(wait.get("object")) for wait in waits) == 64
    assert [wait["count"] for wait in waits if not wait.get("object")] == [2]


def preempted(turns, threads):
    """MAIN has one job, and waits for its CPU while other threads take turns of 1 us."""
    script = Script().switch(0, MAIN, SLEEPING, IDLE).wake(1, MAIN)
    order = [IDLE, *(worker(n % threads) for n in range(turns)), MAIN]
    for time, (leaving, coming) in enumerate(zip(order, order[1:]), 1):
        script.switch(time, leaving, READY, coming)
    return script.switch(turns + 2, MAIN, SLEEPING, IDLE)


def worst_causes(trace):
    return causes(row(stats(trace, "--explain"), "threads", "main")["response"]["worst"])


@pytest.mark.parametrize("threads, is_summed", [(30, False), (200, True)])
def test_causes_of_one_worst_case(tmp_path, threads, is_summed):
    found = worst_causes(preempted(threads, threads).write(tmp_path))
    assert (("preempted", None) in found) == is_summed and len(found) <= 34
    assert sum(found.values()) == (threads + 1) * US


@pytest.mark.parametrize("turns, is_known", [(49_000, True), (70_000, False)])
def test_length_of_an_explanation(tmp_path, turns, is_known):
    found = worst_causes(preempted(turns, 2).write(tmp_path))
    assert sum(found.values()) == (turns + 1) * US
    assert all(name for _, name in found) == is_known


def test_drawn_calls(tmp_path):
    with serve(nested_calls(65).write(tmp_path)) as server:
        lanes = server.ask("outline")["lanes"]
    assert len([lane for lane in lanes if lane["kind"] == "calls"]) == 64


def test_rows_of_a_report(tmp_path):
    contrail("report", taking_turns(3001).write(tmp_path / "trace"), "-o", tmp_path / "report")
    assert len(table_in(answers_in(tmp_path / "report")[1], "thread")["rows"]) == 3000


@slow
def test_rows_of_a_view(tmp_path):
    with serve(taking_turns(20_001).write(tmp_path)) as server:
        assert len(table_in(server.ask("figures"), "thread")["rows"]) == 20_000


@at_and_past
def test_exported_thread_name(tmp_path, excess):
    thread = ("n" * (32 + excess), 1, 1)
    script = Script().switch(0, IDLE, READY, thread).switch(5, thread, SLEEPING, IDLE)
    switches = Export(tmp_path, script.write(tmp_path / "trace")).ftrace("sched_switch")
    assert switches[0][2]["next_comm"] == "n" * 32


def test_exported_texts_and_arguments(tmp_path):
    header = "stream { event.header := struct { u8 timestamp; }; };"
    fields = "string text;" + "".join(f"u8 a{n};" for n in range(256))
    trace = write_trace(tmp_path / "trace", OLD + header + event(fields),
                        stream=[b"\1" + b"x" * 65_537 + bytes(257)])
    (*_, instant), = Export(tmp_path, trace).track_events("INSTANT")
    assert len(instant["debug_annotations"]) == 256
    assert instant["debug_annotations"][0]["string_value"] == "x" * 65_536


def test_traced_values(tmp_path):
    project = Project(tmp_path)
    large = "struct large { char a[4096]; };"
    objects = project.compile(
        callee_c=large + "void take(struct large s) {}",
        main_c=large + "void take(struct large); int main(void) { take((struct large){{7}}); }")
    project.link(["--strict", "--trace=take"], *objects)
    project.run()
    assert events(project.trace)[0].fields["s"]["a"] == [7] + [0] * 255


def test_packets_that_wait_for_descriptions(tmp_path):
    """They would need 200 MiB. Each has one record, of an event that is never described."""
    shutil.copy(FIXTURES / "version-1/directory/metadata", tmp_path)
    with open(tmp_path / "ring_000", "wb") as ring:
        for n in range(6400):
            ring.write(struct.pack("<IIQ16x4I4QHHI", 0xC1FC1FC1, 1, 1000, 0, 0, 1 << 18, 1 << 18,
                                   n, n, 0, n, 60_000, (1 << 15) - 80, n))
            ring.seek(ring.truncate((n + 1) << 15))
    assert "6400 events left out" in capped("info", tmp_path, memory_mib=180, status=3).stderr


@pytest.mark.parametrize("size_mib, recordings", [(3.9, 1), (4.1, 2)])
def test_dump_that_starts_again(tmp_path, size_mib, recordings):
    target = Target()
    chunk = target.chunk(0, target.anchor(0))
    item = target.encode([("USER_0", 1, 0)])
    lines = as_log(target.head() + chunk + item * (int(size_mib * 2**20) // len(item)))
    (tmp_path / "log").write_text("\n".join(lines[:-50] + lines))
    result = contrail("info", tmp_path / "log", status=None)
    assert result.stdout.count("Trace       kernel") == recordings
