"""The POSIX port, in real processes that are linked as pkg-config says."""

import json
import re
import signal
import subprocess
import time

import pytest

from harness import BUILD, ROOT, contrail, run, tool, wait_until
from posix_harness import POSIX, build_process, environment, pkg_config
from recorder_harness import CORE, RECORDER, Trace

FILES = [*CORE, *RECORDER.glob("maps/**/*.c"),
         *(path for path in RECORDER.glob("ports/posix/*.c") if path.name != "exit.c")]


@pytest.fixture
def output(tmp_path):
    return tmp_path / "trace"


def record(output, *command, status=0, **variables):
    return run(*command, status=status, env=environment(output, **variables), cwd="/")


def test_the_example_needs_no_set_up(link_flags, output, tmp_path):
    run("gcc", ROOT / "examples/posix/sensors.c", *link_flags, "-o", tmp_path / "sensors")
    before_ns = time.time_ns()
    assert record(output, tmp_path / "sensors").stderr == ""
    trace = Trace(output)
    assert "channel 3 read 0x7f" in contrail("print", output).stdout
    assert len(trace.events) == 10 and trace.events[0]["context"]["procname"] == "sensors"
    assert before_ns < trace.events[0]["time_ns"] < time.time_ns()


def test_a_program_may_be_linked_statically(link_flags, output, tmp_path):
    if any("sanitize" in flag for flag in link_flags):
        pytest.skip("AddressSanitizer cannot be linked statically")
    run("gcc", "-static", ROOT / "examples/posix/sensors.c", *link_flags, "-o", tmp_path / "static")
    record(output, tmp_path / "static")
    assert len(Trace(output).events) == 10


def test_a_span_may_have_a_field_named_addr(process, output):
    record(output, process, "erases")
    assert "{addr} is 0x800\n" in contrail("print", output).stdout


def test_without_an_output_nothing_happens(process, tmp_path):
    assert run(process, "numbers", 5, cwd=tmp_path).stderr == ""
    assert list(tmp_path.iterdir()) == []


def test_an_output_that_cannot_be_written_does_not_stop_the_program(process, tmp_path):
    assert "No such file" in record(tmp_path / "no" / "trace", process, "numbers", 5).stderr
    assert "No space left" in record("/dev/full", process, "numbers", 5).stderr


def test_a_directory_opens_in_babeltrace(process, output):
    record(f"{output}/", process, "threads", 300)
    result = run(tool("babeltrace2"), output)
    assert (len(result.stdout.splitlines()), result.stderr) == (40 * 300, "")
    second = record(output, process, "numbers", 1).stderr.split()[-1]
    assert (len(Trace(output).numbers()), Trace(second).numbers()) == (40 * 300, [0])


def test_a_directory_on_a_full_disk_still_opens_in_babeltrace(process, output):
    result = record(f"{output}/", "bash", "-c", 'trap "" XFSZ; ulimit -f 100; exec "$0" "$@"',
                    process, "numbers", 20000)
    assert "File too large" in result.stderr
    count = len(run(tool("babeltrace2"), output).stdout.splitlines())
    assert count > 0 and Trace(output, status=3).numbers() == list(range(count))


def test_the_run_before_is_kept(process, output):
    for count in (1, 2, 3):
        assert record(output, process, "numbers", count).stderr == ""
    assert (Trace(output).numbers(), Trace(f"{output}.old").numbers()) == ([0, 1, 2], [0, 1])


def test_a_link_to_the_output_stays_a_link(process, output, tmp_path):
    (tmp_path / "link").symlink_to(output)
    for count in (1, 2):
        record(tmp_path / "link", process, "numbers", count)
    assert (Trace(output).numbers(), Trace(f"{output}.old").numbers()) == ([0, 1], [0])


@pytest.mark.parametrize("name", ["trace", "trace.old"])
def test_a_file_that_is_no_capture_is_left_alone(process, output, tmp_path, name):
    record(output, process, "numbers", 1)
    (tmp_path / name).write_text("notes")
    second = record(output, process, "numbers", 2).stderr.split()[-1]
    assert ((tmp_path / name).read_text(), Trace(second).numbers()) == ("notes", [0, 1])


def test_a_program_that_closes_every_descriptor_keeps_its_files_clean(process, output, tmp_path):
    own = tmp_path / "own"
    record(output, process, "reuses_descriptors", own)
    assert (own.read_bytes(), Trace(output).numbers()) == (b"", list(range(6)))
    result = record(f"{tmp_path}/directory/", process, "reuses_descriptors", own)
    assert own.read_bytes() == b"" and "Bad file descriptor" in result.stderr


def test_each_thread_keeps_its_events(process, output):
    record(output, process, "threads", 500)
    by_thread = {}
    for event in Trace(output).numbered():
        by_thread.setdefault(event["context"]["vtid"], []).append(event["fields"]["value"])
    assert list(by_thread.values()) == [list(range(500))] * 40


def test_threads_race_the_drainer_under_thread_sanitizer(output, tmp_path):
    program = build_process(tmp_path, "-O1", "-fsanitize=thread", *pkg_config("--cflags"), *FILES)
    result = record(output, tool("setarch"), "-R", program, "threads", 9000, CONTRAIL_BUFFER_KB="1")
    assert result.stderr == ""
    info = json.loads(contrail("info", "--json", output).stdout)
    records = int(re.search(r"(\d+) records", info["summary"][0])[1])
    assert records + info["lost"] == 40 * 9000


def test_a_ping_pong_comes_out_in_order(process, output):
    record(output, process, "ping_pong", 20000)
    assert Trace(output).numbers() == list(range(20000))


def test_signal_handlers_may_record_in_the_middle_of_a_record(process, output):
    count = int(record(output, process, "signals", 800000).stdout)
    trace = Trace(output, "--event", "signalled")
    assert [fields["count"] for fields in trace.fields("signalled")] == list(range(count))
    assert len({event["cpu"] for event in trace.events}) == 2  # Some did cut in.
    assert json.loads(contrail("info", "--json", output).stdout)["events"] == 800001 + count


def test_a_child_records_to_a_file_of_its_own(process, output):
    child = int(record(output, process, "forks").stdout)
    assert sorted(path.name for path in output.parent.iterdir()) == ["trace", f"trace.{child}"]
    assert Trace(output).numbers() == list(range(6))
    assert Trace(f"{output}.{child}").numbers() == list(range(100, 105))


def test_a_traced_program_that_it_starts_leaves_its_file_alone(process, output):
    record(output, process, "spawns")
    assert Trace(output).numbers() == list(range(6))
    assert [Trace(path).numbers() for path in output.parent.glob("trace.*")] == [[0, 1]]


@pytest.mark.parametrize("scene, status, count", [
    (["exits"], 7, 2),
    (["outlives_main", 5], 0, 5),
    (["replaces", 9], 0, 9),
    (["exits_quickly", 4], 7, 4),
    (["overflows"], -signal.SIGSEGV, 1000),
    (["overflows_in_thread"], -signal.SIGSEGV, 1000),
    *((["dies", int(number)], -number, 1000)
      for number in (signal.SIGSEGV, signal.SIGABRT, signal.SIGALRM, signal.SIGTERM)),
])
def test_events_survive_however_the_process_ends(process, output, scene, status, count):
    record(output, process, *scene, status=status)
    is_cut = scene[0] == "replaces"
    assert Trace(output, status=3 * is_cut).numbers() == list(range(count))


def test_a_quiet_process_writes_its_events_while_it_waits(process, output):
    with subprocess.Popen([process, "waits"], stdin=subprocess.PIPE,
                          env=environment(output)) as child:
        wait_until(lambda: contrail("print", output, status=None).stdout.count("number") == 3)
        child.kill()
    assert Trace(output, status=3).numbers() == [0, 1, 2]


def test_the_flight_recorder_keeps_the_end(process, output):
    record(output, process, "numbers", 100000, CONTRAIL_MODE="flight", CONTRAIL_BUFFER_KB="128")
    trace = Trace(output)
    assert trace.lost > 90000 and trace.numbers() == list(range(trace.lost, 100000))


def test_a_core_file_is_enough(tmp_path, output):
    program = build_process(tmp_path, *pkg_config("--cflags"), *FILES)
    record(output, tool("gdb"), "-batch", "-nx", "-ex", "run", "-ex", f"gcore {tmp_path}/core",
           "--args", program, "dies", int(signal.SIGABRT), CONTRAIL_MODE="flight",
           CONTRAIL_BUFFER_KB="128")
    assert Trace(tmp_path / "core").numbers() == list(range(1000))


def test_events_are_shared_between_c_and_cxx(process, output):
    record(output, process, "languages")
    trace = Trace(output)
    assert [event["name"].split(":")[-1] for event in trace.events] == [
        "func_entry", "number", "shift", "nothing", "number", "func_exit"]
    assert '"Gear::High" : container = 9' in contrail("print", output).stdout


def test_a_plugins_events_are_registered_as_it_loads(process, link_flags, output, tmp_path):
    run("gcc", "-shared", "-fPIC", POSIX / "plugin.c", *link_flags, "-o", tmp_path / "plugin.so")
    record(output, process, "loads", tmp_path / "plugin.so")
    assert [event["name"] for event in Trace(output).events] == ["plugged", "number"]


def test_an_installation_works_wherever_it_is_moved(link_flags, output, tmp_path):
    run("cmake", "--install", BUILD / "recorder", "--prefix", tmp_path / "before")
    (tmp_path / "before").rename(tmp_path / "after")
    flags = pkg_config("--cflags", "--libs", path=next(tmp_path.rglob("pkgconfig")))
    assert all(str(ROOT) not in flag for flag in flags)
    run("gcc", ROOT / "examples/posix/sensors.c", *flags,
        *(flag for flag in link_flags if "sanitize" in flag), "-o", tmp_path / "sensors")
    record(output, tmp_path / "sensors")
    assert len(Trace(output).events) == 10
