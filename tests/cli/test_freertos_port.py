"""Recordings that `make test-freertos` made on QEMU, held to what their programs said."""

from freertos_port import check_application, check_scenes
from harness import ROOT, contrail

FIXTURES = ROOT / "tests/fixtures/freertos"


def test_scenes_of_version_10():
    check_scenes(FIXTURES / "scenes-10.bin")


def test_scenes_of_version_11():
    check_scenes(FIXTURES / "scenes-11.bin")


def test_an_application():
    check_application(FIXTURES / "application.bin")


def test_two_cores():
    trace = check_application(FIXTURES / "two-cores.bin", is_timed=False)
    assert {event["cpu"] for event in trace.named("sched_switch")} == {0, 1}


def test_its_conversion_gets_the_same_figures(tmp_path):
    contrail("convert", FIXTURES / "scenes-11.bin", "-o", tmp_path)
    original = contrail("stats", FIXTURES / "scenes-11.bin").stdout
    assert contrail("stats", tmp_path).stdout == original
