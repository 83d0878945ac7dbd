"""The host's side of the RTEMS port, on console logs of the programs that `make test-rtems` runs."""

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
