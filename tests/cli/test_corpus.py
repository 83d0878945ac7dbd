"""The public CTF cases: valid ones give the expected values, and invalid ones a reason."""

import csv
import json
import math
import re
from pathlib import Path

import pytest

from corpus_expectations import Word, read_expectation
from harness import SHARED, contrail, run, shared, tool
from traces import assert_same_text

INDEX = SHARED / "ctf/INDEX.tsv"
CASES = list(csv.DictReader(INDEX.read_text().splitlines(), delimiter="\t")) if INDEX.exists() \
    else []
EXCEPTIONS = dict(line.split("\t")[:2] for line in
                  Path(__file__).with_name("corpus_exceptions.tsv").read_text().splitlines()
                  if not line.startswith("#"))


def cases(condition):
    chosen = list(filter(condition, CASES))
    return pytest.mark.parametrize("case", chosen, ids=[case["path"] for case in chosen])


def is_valid(case):
    return ("/valid/" in case["path"]) != (EXCEPTIONS.get(case["path"]) in ("refused", "accepted"))


def leaves(value):
    if isinstance(value, list):
        return [leaf for part in value for leaf in leaves(part)]
    return leaves(value[1]) if isinstance(value, tuple) else [value]


def agrees(expected, value):
    if isinstance(expected, Word):
        return expected.equals(value)
    if isinstance(expected, float):
        return math.isclose(expected, value, rel_tol=1e-5)
    return expected == value


def check_values(path, expectation):
    lines = contrail("print", "--format=jsonl", path).stdout.splitlines()
    assert len(lines) == len(expectation)
    for line, (time_ns, expected) in zip(lines, expectation):
        event = dict(json.loads(line, object_pairs_hook=list))
        # The context begins with the packet's fields, which the expectations leave out.
        values = leaves(event["context"] + event["fields"])
        values = values[max(len(values) - len(expected), 0):]
        assert len(leaves(event["fields"])) <= len(expected) == len(values), (line, expected)
        assert all(map(agrees, expected, values)), (line, expected)
        assert time_ns in (None, event["time_ns"])


def test_every_exception_is_a_case():
    shared("ctf")
    assert set(EXCEPTIONS) <= {case["path"] for case in CASES}


@cases(is_valid)
def test_valid_case_is_read(case):
    path = SHARED / "ctf" / case["path"]
    info = json.loads(contrail("info", "--json", path, timeout=20).stdout)
    if case["expected"].startswith("events="):
        # Trace Compass, where the figure is from, counts discarded events too.
        assert info["events"] + info["lost"] == int(case["expected"].removeprefix("events="))
    for reader in ("bt2.0.4", "bt2.1.3"):
        if case[f"{reader}_exit"] == "0":
            assert info["events"] == int(case[f"{reader}_events"])

    expected = path.with_name(path.name + ".expect")
    expectation = read_expectation(expected) if expected.exists() else None
    if expectation is not None:
        check_values(path, expectation)
    else:
        assert contrail("print", "--format=csv", path).stdout.count("\n") - 1 == info["events"]


@cases(lambda case: not is_valid(case))
def test_invalid_case_is_refused_with_its_place_and_cause(case):
    path = SHARED / "ctf" / case["path"]
    result = contrail("print", path, status=None, timeout=20)
    assert result.returncode in (1, 3)
    assert re.search(rf"(error|damage): {re.escape(str(path))}/\S+:.* \w+ .*\w", result.stderr)


@cases(lambda case: case["path"].startswith("1.8/valid") and case["bt2.0.4_exit"] == "0")
def test_text_is_that_of_babeltrace(case):
    path = SHARED / "ctf" / case["path"]
    ours = contrail("print", path).stdout
    theirs = run(tool("babeltrace2"), path).stdout
    if EXCEPTIONS.get(case["path"]) == "text":
        differences = [(line, other) for line, other
                       in zip(ours.splitlines(), theirs.splitlines(), strict=True) if line != other]
        assert differences
        for line, other in differences:
            assert re.fullmatch(re.escape(line).replace('""', '"[^"]*"'), other)
    else:
        assert_same_text(ours, theirs)
