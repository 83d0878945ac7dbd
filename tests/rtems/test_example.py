"""examples/rtems, traced by `contrail link --rtems`."""

import os
import shutil

import rtems_port
from boards import PREFIX
from harness import BUILD, CONTRAIL, ROOT, contrail, run, tool
from rtems_port import named, read_events, read_facts

EXAMPLE = ROOT / "examples" / "rtems"


def make(board, directory, options):
    run("make", "-C", directory, "-f", EXAMPLE / "Makefile", f"RTEMS_PREFIX={PREFIX}",
        f"BSP={board.package}", f"TRACE={CONTRAIL} link {options} --",
        "LDFLAGS=" + " ".join(map(str, board.fixes)), timeout=600)
    return directory / "flight.exe"


def test_the_trace_matches_what_rtems_and_the_program_counted(board):
    for name in ("flight.exe", "flight.o", "report.o"):
        (board.directory / name).unlink(missing_ok=True)
    log = board.run(make(board, board.directory, "--rtems"))
    rtems_port.check_flight(log, log)


def test_streaming_and_classic_calls(board, tmp_path):
    log = board.run(make(board, tmp_path, "--rtems-serial /dev/console --rtems-calls classic"))
    rtems_port.check_flight(log, log)
    events = read_events(log)
    assert named(events, "sched_process_fork", child_comm="CTRL")
    # Sending the trace does not feed it.
    assert not named(events, "sched_switch", next_comm="CTRL")
    assert len(named(events, "irq_handler_entry", name="NS16550")) < 5
    text = contrail("print", log).stdout
    assert text.count("rtems_rate_monotonic_period(") == 70
    # The port wraps this call too.
    assert text.count("rtems_semaphore_obtain(id = BUS,") == 51
    assert len(named(events, "lock_take", lock_name="BUS")) == 51
    assert text.count("rtems_rate_monotonic_period returned RTEMS_TIMEOUT") == 1
    assert text.count("rtems_message_queue_send returned RTEMS_SUCCESSFUL") == 50


def test_posix_calls(board, tmp_path):
    program = tmp_path / "posix.exe"
    contrail("link", "--rtems-calls", "posix", "--", *board.compiler, "-o", program,
             ROOT / "tests/rtems/posix.c", *board.fixes, *board.pkg_config("--libs"), timeout=600)
    text = contrail("print", board.run(program)).stdout
    for call in ("pthread_mutex_trylock returned OK", "pthread_mutex_trylock returned EBUSY",
                 "pthread_cond_timedwait returned ETIMEDOUT", "sem_trywait returned -1"):
        assert text.count(call) == 1, call


def test_waf(board, tmp_path):
    for name in ("wscript", "flight.c", "flight.h", "report.c"):
        shutil.copy(EXAMPLE / name, tmp_path)
    run(tool("waf"), "configure", "build", f"--rtems-prefix={PREFIX}", f"--bsp={board.package}",
        cwd=tmp_path, env={**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"}, timeout=600)
    log = board.run(tmp_path / "build" / "flight.exe", cpu_count=1)
    assert read_facts(log)["run"][0]["cpus"] == 1
    rtems_port.check_flight(log, log)


def test_a_trigger_keeps_the_lead_up_to_the_missed_deadline(board, tmp_path):
    log = board.run(make(board, tmp_path, "--rtems --map 'freeze on period_miss before 20ms'"))
    events = read_events(log)
    [miss] = named(events, "period_miss", comm="ACS")
    assert named(events, "lock_wait", lock_name="BUS", owner_comm="LOG")
    timed = [event.time for event in events if event.name.startswith("irq_")]
    assert 15_000_000 < miss.time - timed[0] <= 20_000_000 and timed[-1] < miss.time + 500_000
