"""Real recordings against what the application itself counted."""

import re
from collections import Counter, defaultdict

import pytest

import records
from babeltrace import Trace, assert_one_cpu_a_thread
from harness import SHARED, contrail, run, shared, tool

BOOT_NS = 10**9
RECORDINGS = sorted(str(path.relative_to(SHARED)) for path in SHARED.glob("captures/*/*")
                    if path.suffix in (".bin", ".log") and path.with_suffix(".truth.txt").exists())


def read_truth(path):
    truth = defaultdict(list)
    for line in path.with_suffix(".truth.txt").read_text().splitlines():
        kind, *words = line.split()
        truth[kind].append({key: int(value, 0) if re.fullmatch(r"\d+|0x\w+", value) else value
                            for key, value in (word.split("=") for word in words)})
    return truth


def check_user_events(trace, truth, items, is_whole):
    converted = Counter((event.name, event.fields["data"]) for event in trace.events
                        if event.name.startswith("USER_"))
    assert max(converted.values()) == 1
    sent = {(item.name, item.data) for item in items if item.name.startswith("USER_")}
    assert set(converted) <= sent
    if truth["run"][0]["record_version"] == 10:
        assert set(converted) == sent
    for producer in truth["producer"] if is_whole else []:
        name = f"USER_{producer['user']}"
        assert {data for user, data in converted if user == name} == set(range(producer["count"]))


def check_markers(trace, truth, may_be_flagged):
    tolerance = 20_000 + 10**9 // truth["run"][0]["counter_hz"]
    markers = {marker["data"]: marker for marker in truth["marker"]}
    for event in trace.named("USER_100"):
        marker = markers[event.fields["data"]]
        assert event.cpu == marker["cpu"]
        assert (marker["before_ns"] - tolerance <= event.time - BOOT_NS <=
                marker["after_ns"] + tolerance) or (may_be_flagged and trace.is_flagged(event))
    assert may_be_flagged or not trace.flags()


def check_threads(trace, truth, is_whole):
    lives = defaultdict(list)
    for thread in truth["thread"]:
        lives[thread["id"]].append(thread)

    def life_of(tid, time):
        return [life for life in lives[tid] if life["created_ns"] - 100_000 <= time - BOOT_NS][-1]

    created = [life_of(fork.fields["child_tid"], fork.time)
               for fork in trace.named("sched_process_fork")]
    announced = {(life["id"], life["created_ns"]) for life in created}
    switch_ins, misnamed, dead = Counter(), 0, set()
    switches = trace.named("sched_switch")
    for switch in switches:
        assert switch.fields["prev_state"] in (1, 4, 64)
        for side in ["prev", "next"]:
            tid, name = switch.fields[f"{side}_tid"], switch.fields[f"{side}_comm"]
            assert tid != 0 or name == f"IDLE/{switch.cpu}"
            if tid <= 0:
                continue
            life = life_of(tid, switch.time)
            key = tid, life["created_ns"]
            if name != life["name"]:  # A loss can take a thread's name, and its forerunner's end.
                assert not is_whole and (key not in announced or name == f"{tid:#010x}"), switch
                misnamed += name != f"{tid:#010x}" or key in announced
            assert key not in dead or not is_whole, switch
            switch_ins[key] += side == "next"
            if side == "prev" and switch.fields["prev_state"] == 64:
                dead.add(key)
    assert misnamed < len(switches) / 100
    for thread in truth["thread"] if is_whole else []:
        if "switch_in" in thread:
            assert switch_ins[thread["id"], thread["created_ns"]] == thread["switch_in"], thread
    assert len(dead) == len(trace.named("THREAD_TERMINATE")) or not is_whole


def check_functions(trace, truth):
    entries = trace.named("lttng_ust_cyg_profile:func_entry")
    assert len(entries) == sum(function["calls"] for function in truth["function"])
    stacks = defaultdict(list)
    for event in trace.named("lttng_ust_cyg_profile:func_entry", "lttng_ust_cyg_profile:func_exit"):
        stack = stacks[event.fields["vtid"], event.fields["procname"]]
        if event.name.endswith("entry"):
            stack.append(event.fields["addr"])
        else:
            assert stack.pop() == event.fields["addr"]
    assert {name for _, name in stacks} <= {thread["name"] for thread in truth["thread"]}


def check_every_item_is_counted(trace, items):
    """What the rings took in is either an event or a counted loss."""
    merged = {"THREAD_SWITCH_OUT", "THREAD_NAME"}
    made = {"lttng_statedump_process_state", "UNRELIABLE_TIME"}
    body = [item for item in items if item.name not in records.CHUNK_EVENTS]
    produced = len(body) + sum(item.data for item in items if item.name == "PER_CPU_OVERFLOW")
    if any(item.name == "PER_CPU_HEAD" for item in items):
        produced = sum(item.data * (1 if item.name == "PER_CPU_HEAD" else -1) for item in items
                       if item.name in ("PER_CPU_HEAD", "PER_CPU_TAIL"))
    events = sum(event.name not in made | merged for event in trace.events)
    replaced = trace.lost() - (produced - len(body))
    assert 0 <= replaced <= (len(body) // 100 if any(item.name == "PER_CPU_HEAD" for item in items)
                             else 0)
    assert 0 <= sum(item.name not in merged for item in body) - events <= replaced
    assert all(loss.trace == "kernel" for loss in trace.losses)


@pytest.mark.parametrize("name", RECORDINGS or ["captures"])
def test_recording_matches_its_truth(name, tmp_path):
    path = shared(name)
    truth = read_truth(path)
    summary = contrail("convert", path, "-o", tmp_path).stderr
    trace = Trace(tmp_path)
    items = records.parse_body(path.read_bytes())
    is_lossy = "overflow" in name or "fatal-base64" in name
    is_whole = not is_lossy and "fatal" not in name

    assert (trace.lost() > 0) == is_lossy
    assert not is_lossy or f"{trace.lost()} record items were lost" in summary
    assert bool(trace.flags()) == ("unreliable" in summary)
    check_every_item_is_counted(trace, items)
    check_user_events(trace, truth, items, is_whole)
    check_markers(trace, truth, may_be_flagged="overflow" in name or "irqoff" in name)
    check_threads(trace, truth, is_whole)
    assert_one_cpu_a_thread(trace)
    if is_whole:
        check_functions(trace, truth)
    for fatal in truth["fatal"]:
        assert re.search(f"source {fatal['source']} .*code {fatal['code']:#x}, "
                         f"on CPU {fatal['cpu']} in thread .*{fatal['thread']:#010x}", summary)
        assert "source 10" not in summary

    old_reader = run(tool("babeltrace"), tmp_path)
    assert old_reader.stdout.count("\n") == len(trace.events)
    assert all("discarded" in line for line in old_reader.stderr.splitlines())


def test_dump_in_the_manual(tmp_path):
    summary = contrail("convert", shared("captures/rtems-manual/leon3-dump.log"), "-o",
                       tmp_path).stderr
    trace = Trace(tmp_path)
    switches = trace.named("sched_switch")
    assert len(switches) == 20
    assert {switch.fields["next_comm"] for switch in switches} == {"IDLE/0", "UI1"}
    assert switches[1].time - switches[0].time == 180_000
    assert all(trace.is_flagged(event) for event in trace.events)
    assert "never gives the uptime" in summary and "source 5 (exit)" in summary
    assert 'bsp = "leon3"' in (tmp_path / "kernel/metadata").read_text()


def test_event_names_are_those_of_rtems():
    rows = [line.split() for line in shared("rtems-events.tsv").read_text().splitlines()[1:]]
    defaults = contrail("convert", "-d").stdout.splitlines()
    assert defaults[:513] == ["[EventNames]"] + [f"{row[0]} = {row[2]}" for row in rows]
    for version, column in [(9, 1), (10, 2)]:
        for name, number in records.NUMBERS[version].items():
            assert number >= 512 or rows[number][column] == name
