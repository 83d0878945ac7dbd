"""Checks of what the RTEMS port recorded, for stored captures and fresh runs alike."""

import re
from collections import Counter, defaultdict, namedtuple

from harness import contrail

Event = namedtuple("Event", "time name cpu fields")

LINE = re.compile(r"\[(\d+):(\d+):(\d+)\.(\d+)\] \S+ (\S+): \{ cpu_id = (\d+) \}(.*)")
FIELD = re.compile(r'(?<!: )\b(\w+) = (?:\( )?(?:"([^"]*)"|(-?\d\w*))')

READY, BLOCKED, LOCKED_OUT, SUSPENDED, DEAD = 0, 1, 2, 4, 64
NO_THREAD_PRIORITY = 32767

# From the scheduler's choice to the switch. An emulator runs the CPUs in turn, which adds to it.
SWITCH_LAG_NS = 50_000


def read_events(path, *options, status=0):
    """An enumeration comes as its label."""
    events = []
    for line in contrail("print", *options, path, status=status).stdout.splitlines():
        if match := LINE.match(line):
            hours, minutes, seconds, nanoseconds, name, cpu, rest = match.groups()
            time = ((int(hours) * 60 + int(minutes)) * 60 + int(seconds)) * 10**9 + int(nanoseconds)
            fields = {key: int(number, 0) if number else text
                      for key, text, number in FIELD.findall(rest)}
            events.append(Event(time, name, int(cpu), fields))
    return events


def named(events, name, /, **fields):
    return [event for event in events
            if event.name == name and fields.items() <= event.fields.items()]


def read_facts(path):
    """What the program printed about itself, by kind."""
    facts = defaultdict(list)
    for kind, words in re.findall(r"(?:flight|test): (\w+) ?(.*)", path.read_text("latin-1")):
        facts[kind].append({key: int(value) if value.isdigit() and key != "hex" else value
                            for key, value in (word.split("=") for word in words.split())})
    return facts


def check_scheduling(events):
    """The story holds together: who runs where, who must be woken first, and at what priority."""
    running, last_cpu, priorities, waiting, moving = {}, {}, {}, set(), {}
    for event in events:
        fields = event.fields
        if event.name == "sched_switch":
            previous, heir = fields["prev_tid"], fields["next_tid"]
            assert running.get(event.cpu, previous) == previous, event
            running[event.cpu] = heir
            if previous and fields["prev_state"] != READY:
                waiting.add(previous)
            if heir:
                assert list(running.values()).count(heir) == 1, event
                assert heir not in waiting, event
                assert moving.pop(heir, last_cpu.get(heir, event.cpu)) == event.cpu, event
                priority = fields["next_prio"]
                assert priorities.setdefault(heir, priority) == priority, event
                last_cpu[heir] = event.cpu
        elif event.name == "sched_waking":
            waiting.discard(fields["tid"])
        elif event.name == "sched_pi_setprio":
            priorities[fields["tid"]] = fields["newprio"]
        elif event.name == "sched_migrate_task":
            assert last_cpu.get(fields["tid"]) != fields["dest_cpu"], event
            moving[fields["tid"]] = fields["dest_cpu"]
        elif event.name == "sched_process_fork":
            waiting.add(fields["child_tid"])
            last_cpu.pop(fields["child_tid"], None)
            priorities.pop(fields["child_tid"], None)


def cpu_times(events):
    since, used = {}, Counter()
    for event in named(events, "sched_switch"):
        used[event.fields["prev_tid"]] += event.time - since.get(event.cpu, event.time)
        since[event.cpu] = event.time
    return used


def check_threads(events, facts):
    used = cpu_times(events)
    assert {thread["name"] for thread in facts["thread"]} >= {"ACS", "NAV", "TLM", "housekeeping"}
    for thread in facts["thread"]:
        switches = named(events, "sched_switch", next_tid=thread["id"])
        assert len(switches) == thread["switch_ins"], thread
        assert switches[-1].fields["next_comm"] == thread["name"]
        # RTEMS charges a thread from the moment that it is chosen, which is before it runs.
        assert abs(used[thread["id"]] - thread["cpu_ns"]) <= SWITCH_LAG_NS * len(switches), thread


def check_periods(events, facts):
    for period in facts["period"]:
        releases = named(events, "period_release", tid=period["id"])
        misses = named(events, "period_miss", tid=period["id"])
        assert len(releases) == period["jobs"]
        assert len(misses) == period["missed"] == period["timeouts"]
        ends = named(events, "sched_switch", prev_tid=period["id"],
                     prev_reason="WAITING_FOR_PERIOD")
        assert len(ends) == period["count"] - period["missed"]
        responses = [end.time - max(release.time for release in releases if release.time < end.time)
                     for end in ends]
        assert abs(min(responses) - period["min_wall_ns"]) <= 2 * SWITCH_LAG_NS
        if not misses:
            assert abs(max(responses) - period["max_wall_ns"]) <= 2 * SWITCH_LAG_NS


def check_inversion(events, facts):
    [wait] = named(events, "lock_wait", lock_name="BUS")
    assert (wait.fields["comm"], wait.fields["owner_comm"]) == ("ACS", "LOG")
    later = [event for event in events if event.time >= wait.time]
    block = named(later, "sched_switch", prev_comm="ACS")[0].fields
    assert (block["prev_state"], block["prev_reason"]) == (LOCKED_OUT, "WAITING_FOR_MUTEX")
    assert (block["next_comm"], block["prev_prio"], block["next_prio"]) == ("CAM", 10, 30)
    back = named(later, "sched_switch", next_comm="ACS")[0]
    assert back.fields["prev_comm"] == "LOG"
    assert abs(back.time - wait.time - facts["inversion"][0]["wait_ns"]) <= 2 * SWITCH_LAG_NS
    [miss] = named(events, "period_miss")
    assert wait.time < miss.time < back.time


def priorities_of(events, name):
    return [event.fields["newprio"] for event in named(events, "sched_pi_setprio", comm=name)]


def check_jobs(events, cpu_count):
    forks = [named(events, "sched_process_fork", child_comm=f"JOB{i}")[0] for i in range(4)]
    assert len({fork.fields["child_tid"] for fork in forks}) < len(forks)
    for name in (fork.fields["child_comm"] for fork in forks):
        assert priorities_of(events, name) == [8, 60]
        assert named(events, "sched_switch", prev_comm=name)[-1].fields["prev_state"] == DEAD
        assert len(named(events, "sched_migrate_task", comm=name)) == (cpu_count > 1)


def count_waits_that_end_early(events, thread):
    """A wait on a queue blocks the thread, unless a message comes before it has left its CPU."""
    is_waiting, early_count = False, 0
    for event in events:
        if named([event], "lock_wait", comm=thread, kind="queue"):
            assert not is_waiting, event
            is_waiting = True
        elif named([event], "sched_switch", prev_comm=thread):
            assert is_waiting == (event.fields["prev_reason"] == "WAITING_FOR_MESSAGE"), event
            is_waiting = False
        elif named([event], "sched_waking", comm=thread):
            early_count += is_waiting
            is_waiting = False
    return early_count


def check_flight(capture, console):
    """Checks a trace of examples/rtems against the report on its console."""
    events, facts = read_events(capture), read_facts(console)
    cpu_count = facts["run"][0]["cpus"]
    assert {event.cpu for event in events} == set(range(cpu_count))
    check_scheduling(events)
    check_threads(events, facts)
    check_periods(events, facts)
    check_inversion(events, facts)
    check_jobs(events, cpu_count)

    inheritances = len(named(events, "lock_wait", comm="NAV", lock_name="STAT", owner_comm="TLM"))
    assert inheritances > 0 and priorities_of(events, "TLM") == [20, 40] * inheritances
    queue_waits = named(events, "lock_wait", comm="TLM", lock_name="TLMQ", kind="queue")
    count_waits_that_end_early(events, "TLM")
    # It finds a message waiting only after it has been held up.
    assert facts["queue"][0]["received"] / 2 <= len(queue_waits) <= facts["queue"][0]["sent"] + 1
    assert [event.fields["data"] for event in named(events, "USER_1")] == list(range(50))
    assert len(named(events, "irq_handler_entry", name="Clock")) >= 500
    stacks = [event.fields for event in named(events, "stack_use")]
    assert stacks and all(0 < stack["used"] < stack["size"] for stack in stacks)


def check_kernel(log, is_edf):
    """Checks the console of tests/rtems/kernel.c."""
    events = read_events(log)
    check_scheduling(events)
    waits = [event.fields for event in named(events, "lock_wait", comm="posix-waiter")]
    assert [(wait["kind"], wait["lock_name"], wait["owner_tid"] > 0) for wait in waits] == [
        ("mutex", "self-contained", True), ("semaphore", f"0x{waits[1]['lock']:08x}", False),
        ("queue", "/commands", False)]
    crowd = named(events, "lock_wait", comm="UI1", kind="semaphore")
    assert [event.fields["lock_name"] for event in crowd] == [f"S{i:02}" for i in range(100)]

    deep = named(events, "sched_switch", next_comm="OLD")[0].fields["next_tid"]
    assert named(events, "sched_switch", prev_comm="DEEP", prev_reason="SUSPENDED",
                 prev_state=SUSPENDED)
    depths = [event.fields["used"] for event in named(events, "stack_use", tid=deep)]
    assert 6000 < max(depths) < 8000
    assert priorities_of(events, "DEEP")[-1] == 77

    assert len(named(events, "period_release", comm="LATE", period_ns=4_000_000)) == 6
    assert len(named(events, "period_miss", comm="LATE")) == 2
    # It may also inherit one, through the allocator's mutex.
    assert (0 in priorities_of(events, "LATE")) == is_edf

    last = events.index(named(events, "fatal_error")[0])
    assert [event.name for event in events[:last + 1]
            if not re.match("irq_|sched_|clock_", event.name)][-5:] == [
        "lttng_ust_cyg_profile:func_entry", "LINE", "USER_7", "lttng_ust_cyg_profile:func_exit",
        "fatal_error"]
    assert named(events, "USER_7", data=0xabcd)
    assert named(events, "fatal_error", source=4, code=0xdead)
    assert named(events, "irq_handler_entry", name="Clock")
    assert not named(events, "THREAD_SWITCH_IN")


def returns(events, thread):
    """How often it came back to a waiting CPU. RTEMS counts that only if the idle thread ran."""
    switches = sorted(named(events, "sched_switch"), key=lambda event: event.cpu)
    return sum(out.cpu == back.cpu and out.fields["next_prio"] == NO_THREAD_PRIORITY and
               out.fields["prev_tid"] == back.fields["next_tid"] == thread
               for out, back in zip(switches, switches[1:]))


def check_migration(log, cpu_count):
    """Checks the console of tests/rtems/migration.c."""
    events, threads = read_events(log), read_facts(log)["thread"]
    check_scheduling(events)
    assert len(threads) == 6
    for thread in threads:
        surplus = len(named(events, "sched_switch", next_tid=thread["id"])) - thread["switch_ins"]
        assert 0 <= surplus <= returns(events, thread["id"]), thread
    assert len(named(events, "sched_migrate_task")) >= 100 * (cpu_count - 1)


def check_capture(log):
    """Checks the console of tests/rtems/capture.c."""
    events, truth = read_events(log), read_facts(log)["in"]
    # The second recording.
    events = events[events.index(named(events, "THREAD_CREATED_BY")[0]):]
    switches = [event for event in named(events, "sched_switch") if event.fields["next_tid"] > 0]
    assert len(truth) > 250
    assert (sorted((event.time, event.cpu, event.fields["next_tid"]) for event in switches) ==
            sorted((record["time_ns"], record["cpu"], record["id"]) for record in truth))
    assert {(event.fields["next_comm"], event.fields["next_prio"]) for event in switches} == {
        ("FAST", 11), ("SLOW", 22), ("UI1", 5)}
    assert named(events, "sched_process_fork", parent_comm="UI1", child_comm="SLOW")
