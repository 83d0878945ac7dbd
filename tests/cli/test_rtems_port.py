"""The host's side of the RTEMS port, on console logs from `make test-rtems`."""

import pytest

import rtems_port
from babeltrace import Trace
from harness import ROOT, contrail

FIXTURES = ROOT / "tests" / "fixtures" / "rtems-port"
FLIGHTS = sorted(FIXTURES.glob("flight-*.log"))


@pytest.mark.parametrize("log", FLIGHTS, ids=lambda log: log.stem)
def test_the_flight_matches_its_own_counts(log):
    rtems_port.check_flight(log, log)


@pytest.mark.parametrize("log", FLIGHTS, ids=lambda log: log.stem)
def test_babeltrace_reads_the_same_switches(log, tmp_path):
    contrail("convert", log, "-o", tmp_path)
    theirs = Trace(tmp_path).named("sched_switch")
    ours = rtems_port.named(rtems_port.read_events(log), "sched_switch")
    keys = ("prev_tid", "prev_state", "prev_prio", "next_comm", "next_prio")

    def essence(events):
        return sorted((event.time, event.cpu, *map(event.fields.get, keys)) for event in events)

    assert ours and essence(theirs) == essence(ours)


def test_waits_renames_stock_records_and_a_fatal_error():
    rtems_port.check_kernel(FIXTURES / "kernel-arm-smp.log", is_edf=True)


def test_event_names_apply_to_stock_records(tmp_path):
    (tmp_path / "names.ini").write_text("[EventNames]\n513 = acs_job\n")
    contrail("convert", "-c", tmp_path / "names.ini", FLIGHTS[0], "-o", tmp_path / "trace")
    assert len(Trace(tmp_path / "trace").named("acs_job")) == 50


def test_capture_engine_records_become_a_recording(tmp_path):
    log = FIXTURES / "capture-riscv-smp.log"
    rtems_port.check_capture(log)
    assert "records of the RTEMS capture engine" in contrail("convert", log, "-o", tmp_path).stderr
    switches = Trace(sorted(tmp_path.iterdir())[-1]).named("sched_switch")
    assert (sum(event.fields["next_tid"] > 0 for event in switches) ==
            len(rtems_port.read_facts(log)["in"]))


@pytest.mark.parametrize("options, message", [
    (["--rtems-calls", "classic,itron"], "expected classic or posix, not 'itron'"),
    (["--rtems", "--port", "posix"], "cannot go with --rtems"),
    (["--rtems"], "cc is not a compiler for rtems"),
])
def test_wrong_link_options(options, message):
    assert message in contrail("link", *options, "--", "cc", "main.o", status=2).stderr
