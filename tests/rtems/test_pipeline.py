"""A review of an application that prints its own truth, from nothing but link options."""

import re

import pytest

from harness import contrail, shared
from schedules import US, row, stats

PERIODS = r"(?m)^0x4201\w+ (\w+) +(\d+) +(\d+) [\d.]+/([\d.]+)/\S+ [\d.]+/([\d.]+)/"


def record(board, *words):
    if board.bsp != "realview_pbx_a9_qemu":
        pytest.skip("its sensor is a timer of the RealView board")
    program = board.directory / f"pipeline{len(words)}.exe"
    contrail("link", "--rtems", "--", *board.compiler, "-w", *words, "-o", program,
             shared("cases/rtems/pipeline.c"), *board.fixes, *board.pkg_config("--libs"),
             timeout=600)
    log = board.run(program, cpu_count=1)
    text = log.read_text(errors="replace")
    periods = [(name, int(count), int(missed), float(cpu) * 1e9, float(wall) * 1e9)
               for name, count, missed, cpu, wall in re.findall(PERIODS, text)]
    assert len(periods) == 2
    return log, text, periods


def test_queues_and_periods_are_as_it_prints_them(board):
    log, text, periods = record(board, "-DCONTRAIL_RTEMS_RING_SIZE=1048576")
    figures = stats(log, "--schedulability")
    samples, depth = re.search(r"samples=(\d+) .* max_SENQ_depth=(\d+)", text).groups()
    queue = row(figures, "queues", "SENQ")
    assert (queue["sends"], queue["depth_max"]) == (int(samples), int(depth))
    for name, count, missed, cpu_ns, wall_ns in periods:
        thread = row(figures, "threads", name)
        assert (thread["execution"]["count"], thread["missed_deadlines"]) == (count, missed)
        # RTEMS counts from inside the tick's handler, and charges interrupts to the thread.
        assert thread["response"]["max_ns"] == pytest.approx(wall_ns, abs=10 * US)
        assert 0 < cpu_ns - thread["execution"]["max_ns"] < 40 * US
        assert row(figures, "schedulability", name)["bound_ns"] > wall_ns


def test_rules_on_periods_are_decided_although_the_ring_has_wrapped(board, tmp_path):
    log, _, periods = record(board)
    assert stats(log)["lost"] > 0
    for name, *_, wall_ns in periods:
        for margin_ns, status in (20 * US, 0), (-2 * US, 4):
            (tmp_path / "rules").write_text(
                f"thread {name} missed_deadlines <= 0\n"
                f"thread {name} response_max <= {round(wall_ns) + margin_ns}ns\n")
            contrail("check", "--rules", tmp_path / "rules", log, status=status)
