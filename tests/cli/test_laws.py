"""
The laws of verdicts, on simulated histories whose truth is known. LAW_SEEDS=FIRST:END chooses the
seeds, and -s shows the tally.
"""

import os
import shutil
from collections import Counter

import pytest

from simulator import laws
from simulator.foreign import PerfTrial, ZephyrTrial
from simulator.trial import RecorderTrial, StockTrial

SEEDS = range(*map(int, os.environ.get("LAW_SEEDS", "0:9").split(":")))
FOREIGN = [PerfTrial, ZephyrTrial]
on_each_tracer = pytest.mark.parametrize("tracer", [RecorderTrial, StockTrial, *FOREIGN])


def try_law(law, tracer, tmp_path):
    """The files of a trial that fails are left, so that its commands can be run again."""
    tally, faults, undecided = Counter(), [], []
    for seed in SEEDS[::tracer.seed_step]:
        folder = tmp_path / str(seed)
        folder.mkdir()
        trial = tracer(seed, folder)
        law(trial)
        tally += trial.tally
        faults += trial.faults[:3]
        undecided += trial.undecided[:1]
        if not trial.faults:
            shutil.rmtree(folder)
    print(law.__name__, tracer.__name__, dict(tally), *undecided[:5], sep="\n")
    if faults:
        pytest.fail("\n".join(faults[:30]), pytrace=False)
    # A program that decided nothing would keep every law.
    assert tally["decided"] > tally["verdicts"] / 5
    return tally


@on_each_tracer
def test_the_truth_lies_within_the_bounds(tracer, tmp_path):
    tally = try_law(laws.the_truth_lies_within_the_bounds, tracer, tmp_path)
    assert tally["figures"] > 100 * len(SEEDS)


@pytest.mark.parametrize("tracer", [RecorderTrial, *FOREIGN])
def test_the_truth_of_a_late_start_lies_within_the_bounds(tracer, tmp_path):
    try_law(laws.the_truth_of_a_late_start_lies_within_the_bounds, tracer, tmp_path)


@pytest.mark.parametrize("tracer", [StockTrial, *FOREIGN])
def test_the_truth_of_cut_records_lies_within_the_bounds(tracer, tmp_path):
    try_law(laws.the_truth_of_cut_records_lies_within_the_bounds, tracer, tmp_path)


@on_each_tracer
def test_the_truth_of_two_boots_lies_within_the_bounds(tracer, tmp_path):
    try_law(laws.the_truth_of_two_boots_lies_within_the_bounds, tracer, tmp_path)


@on_each_tracer
def test_less_information_reverses_no_verdict(tracer, tmp_path):
    try_law(laws.less_information_reverses_no_verdict, tracer, tmp_path)


@on_each_tracer
def test_every_form_gets_the_same_verdicts(tracer, tmp_path):
    try_law(laws.every_form_gets_the_same_verdicts, tracer, tmp_path)


@on_each_tracer
def test_a_stricter_rule_makes_no_other_pass(tracer, tmp_path):
    try_law(laws.a_stricter_rule_makes_no_other_pass, tracer, tmp_path)


@on_each_tracer
def test_a_whole_recording_decides_nearly_every_rule(tracer, tmp_path):
    tally = try_law(laws.a_whole_recording_decides, tracer, tmp_path)
    assert tally["decided"] >= 0.99 * tally["verdicts"]
