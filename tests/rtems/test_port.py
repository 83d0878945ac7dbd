"""The port on real RTEMS, linked by hand."""

import pytest

import rtems_port
from harness import ROOT, run, tool
from rtems_port import read_events, read_facts


def test_waits_names_and_records(board):
    rtems_port.check_kernel(board.run(board.build("kernel")), board.is_smp)


@pytest.mark.parametrize("ns_per_instruction", [4, 8, 16])
def test_threads_that_migrate_all_the_time(board, ns_per_instruction):
    log = board.run(board.build("migration"), ns_per_instruction=ns_per_instruction)
    rtems_port.check_migration(log, board.cpu_count)


@pytest.mark.parametrize("options", [[], ['-DOUTPUT="/dev/console"']], ids=["dump", "serial"])
def test_the_capture_engine(board, options):
    rtems_port.check_capture(board.run(board.build("capture", *options)))


def test_loaded_objects(board):
    plugin = board.directory / "plugin.o"
    run(*board.compiler, "-c", ROOT / "tests/rtems/plugin.c", "-g0", "-o", plugin)
    log = board.run(board.build("loader", f'-DPLUGIN="{plugin}"'))
    [load, unload] = [event for event in read_events(log) if event.name.startswith("lttng_ust_")]
    assert load.fields["path"] == "/plugin.o"
    address = read_facts(log)["plugin"][0]["address"]
    assert 0 <= address - load.fields["baddr"] < load.fields["memsz"]
    assert unload.name.endswith("unload") and unload.fields["baddr"] == load.fields["baddr"]


def test_a_directory_on_the_target(board, tmp_path):
    for piece in read_facts(board.run(board.build("directory")))["file"]:
        if piece["name"] not in (".", ".."):
            with open(tmp_path / piece["name"], "ab") as file:
                file.write(bytes.fromhex(piece["hex"]))
    events = read_events(tmp_path)
    rtems_port.check_scheduling(events)
    assert [event.fields["number"] for event in events if event.name == "sample"] == [*range(6000)]
    assert rtems_port.named(events, "sched_switch", next_comm="CTRL")
    assert run(tool("babeltrace2"), tmp_path).stdout.count("sample: ") == 6000


def test_instructions(board):
    def count(*options, **settings):
        program = board.build("cost", "-Wl,--wrap=_SMP_Othercast_action", *options, **settings)
        [cost] = read_facts(board.run(program, cpu_count=1, ns_per_instruction=1))["cost"]
        return {name: round(time_ns / cost["calls"]) for name, time_ns in cost.items()}

    untraced = count("-DSTOCK=0", is_traced=False)
    stock, ours = count("-DSTOCK=1", is_traced=False), count()
    print(f"\n{board.package}, instructions (RTEMS's own in brackets): "
          f"switch record {ours['switch']} ({stock['switch']}), "
          f"two-word event {ours['event']} (one word: {stock['event']}), added to a whole switch "
          f"{ours['yield'] - untraced['yield']} ({stock['yield'] - untraced['yield']})")
    assert 0 < ours["switch"] <= stock["switch"] * (0.5 if board.is_smp else 0.55)
    if not board.is_smp and stock["event"] < ours["event"] <= stock["event"] * 1.25:
        pytest.xfail("a two-word event takes more instructions than RTEMS's one-word event")
    assert 0 < ours["event"] <= stock["event"]


def test_the_shell_command(board):
    log = board.run(board.build("shell"))
    answers = log.read_text().split("$ contrail")[1:]
    assert "# recording; output: console" in answers[0] and "# CPU 0: " in answers[0]
    assert "disable event step" in answers[1]
    assert "no_such_event" in answers[2].split("\n", 1)[1]
    assert "# paused" in answers[4] and "fired 1" in answers[4]
    steps = rtems_port.named(read_events(log), "step")
    assert [event.fields["number"] for event in steps] == [1, 3, 4]


def test_time_stays_right_as_the_counter_wraps(board):
    events = rtems_port.named(read_events(board.run(board.build("silence"), cpu_count=1)), "now")
    offsets = [event.time - event.fields["uptime_ns"] for event in events]
    assert len(offsets) == 3 and max(offsets) - min(offsets) < 50_000


def test_a_message_may_come_before_its_receiver_has_blocked(board):
    events = read_events(board.run(board.build("race"), cpu_count=1))
    assert rtems_port.count_waits_that_end_early(events, "UI1") > 0


def test_a_second_fatal_error_waits_for_the_dump(board):
    if board.cpu_count == 1:
        pytest.skip("it takes two CPUs")
    events = read_events(board.run(board.build("crashes")))
    assert len(rtems_port.named(events, "sample")) == 1000
    assert [event.fields["code"] for event in rtems_port.named(events, "fatal_error")] == [1]
