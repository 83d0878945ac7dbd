"""The search of the page finds what --where does, through the server and in a report."""

import json
import os
import random

import pytest

import random_ctf
from harness import ROOT, contrail, run, tool
from view_server import serve

FLIGHT = ROOT / "examples/flight.log"
SEEDS = range(*map(int, os.environ.get("SEARCH_SEEDS", "0:6").split(":")))
OPERATORS = ["==", "=", "!=", "<", "<=", ">", ">=", "~"]
GLOBS = ["*", "p*n", "?lai?", "[a-p]*", "[!a-p]*", "[]a]*", "*[[:digit:]]", "*\\\\*", "[*", "*ü*"]
MISTAKES = ["a ==", "(a == 1", "a == 1 b", "a == 'x", "1 && a", "a & -1 == 0", "a == 1x", "== 1"]


def count_hits(server, text, first=0):
    answer = server.ask("count", text=text, first=first)
    rest = count_hits(server, text, answer["resume"]) if "resume" in answer else 0
    return answer["hits"] + rest


def search_server(server, text, first=0):
    """As web/tests/search.js: the count, the first hit, and whether there is a remark."""
    match = server.ask("match", text=text, first=first, step=1)
    if "resume" in match:
        return search_server(server, text, match["resume"])
    return [count_hits(server, text), match.get("found"), "remark" in match]


def search_both(tmp_path, trace, texts):
    contrail("report", trace, "-o", tmp_path / "report")
    held = json.loads(run(tool("node"), ROOT / "web/tests/search.js", tmp_path / "report",
                          stdin=json.dumps(texts).encode()).stdout)
    with serve(trace) as server:
        served = [search_server(server, text) for text in texts]
    assert dict(zip(texts, held)) == dict(zip(texts, served))
    return [hits for hits, _, _ in served]


def count_printed(trace, condition):
    return contrail("print", trace, "--format=jsonl", "--where", condition).stdout.count("\n")


def test_a_search_finds_what_where_does(tmp_path):
    conditions = ["next_tid == 0x0a010002", 'cpu == 1 && prev_comm ~ "*A*"', "content_size > 0",
                  "not (prev_tid < next_tid or prev_state & 1) and next_prio > 0"]
    hits = search_both(tmp_path, FLIGHT, conditions)
    assert hits == [count_printed(FLIGHT, condition) for condition in conditions] and all(hits)


def test_an_id_is_found_however_it_is_written_and_only_whole(tmp_path):
    hits = search_both(tmp_path, FLIGHT, ["0x0a010002", "0XA010002", "167837698", "acs", "16783769",
                                          "next_tid = 16783"])
    assert hits[0] == hits[1] == hits[2] > 0 and hits[3] > 0 and hits[4:] == [0, 0]


def list_fields(members, prefix=""):
    for name, value in members.items():
        if name.isidentifier():
            yield prefix + name, value
            if isinstance(value, dict):
                yield from list_fields(value, f"{prefix}{name}.")


def random_literal(rng, value):
    while isinstance(value, dict) and value:
        value = rng.choice(list(value.values()))
    if isinstance(value, str):
        return json.dumps(rng.choice([value, value, rng.choice(GLOBS)]), ensure_ascii=False)
    if isinstance(value, int):
        return rng.choice([str(value), hex(value), hex(value % 2**rng.choice([8, 16, 32, 64])),
                           str(value + 1), f"{value}.5", '"*"', "true"])
    return repr(value) if isinstance(value, float) else "0"


def random_condition(rng, fields, depth=2):
    if depth > 0 and rng.random() < 0.3:
        left, right = (random_condition(rng, fields, depth - 1) for _ in range(2))
        return rng.choice([f"{left} && {right}", f"{left} OR {right}", f"!({left} || {right})",
                           f"not {left} and ({right})"])
    name, value = rng.choice(fields)
    mask = f" & {rng.getrandbits(rng.choice([2, 64]))}" if rng.random() < 0.15 else ""
    other = rng.choice(fields)[0] if rng.random() < 0.15 else random_literal(rng, value)
    return f"{name}{mask} {rng.choice(OPERATORS)} {other}"


@pytest.mark.parametrize("seed", SEEDS)
def test_random_conditions_on_random_traces(tmp_path, seed):
    rng, trace = random.Random(seed), tmp_path / "trace"
    random_ctf.write_trace(trace, seed)
    fields = [("cpu", 0), ("content_size", 2000)]
    for line in contrail("print", trace, "--format=jsonl").stdout.split("\n")[:-1]:
        event = json.loads(line)
        fields += list_fields(event.get("context", {}) | event["fields"])
    conditions = [random_condition(rng, fields) for _ in range(120)]
    numbers = [str(value) for _, value in rng.choices(fields, k=20) if isinstance(value, int)]
    hits = search_both(tmp_path, trace, conditions + numbers + MISTAKES)
    assert hits[:15] == [count_printed(trace, condition) for condition in conditions[:15]]
    assert any(hits)
