"""Intervals with keys, hops and functions, on one machine or several."""

import gzip
import random
import re

import pytest

from harness import ROOT, contrail
from schedules import READY, SLEEPING, US, Script, causes, stats

FIXTURES = ROOT / "tests/fixtures/rtems-port"
CHAIN = "ping{n}..pong{n}"
UNBOUNDED = float("inf")


def measure(*arguments, chain=CHAIN):
    found, = stats(*arguments, "--interval", chain)["intervals"]
    return found


def bounds(figures, key):
    low, high = figures.get("bounds", {}).get(key, [figures[key]] * 2)
    return low, UNBOUNDED if high is None else high


def check(tmp_path, rule, *arguments, status):
    (tmp_path / "rules").write_text(rule)
    return contrail("check", "--rules", tmp_path / "rules", *arguments, status=status).stdout


def items(*lives, end=1000):
    """Each is (key, time of its ping, times of its pongs...)."""
    script = Script().add(end, 0, "irq_handler_entry", 1, "tick")
    for key, begin, *hops in lives:
        script.add(begin, 0, "ping", key)
        for time in hops:
            script.add(time, 0, "pong", key)
    return script


def printed_by_target(name):
    log = gzip.decompress((FIXTURES / name).read_bytes()).decode()
    line = re.search(r"TRUTH .*", log)[0]
    return {key: int(value) for key, value in re.findall(r"(\w+)=(\d+)", line)}


def test_a_real_pipeline_has_the_latency_and_the_drops_that_it_prints():
    truth = printed_by_target("pipeline-drop.log.gz")
    found = measure(FIXTURES / "pipeline-drop.log.gz", "--explain",
                    chain="sensor_sample{s}..actuator_write{s}")
    assert bounds(found, "count") == (truth["actuations"],) * 2
    assert bounds(found, "dropped") == (truth["samples"] - truth["actuations"],) * 2
    low, high = bounds(found["duration"], "max_ns")
    assert low == high == pytest.approx(truth["worst_e2e_ns"], abs=1000)

    hop, = found["worst_hops"]
    assert [leg.get("thread", {}).get("name") for leg in hop["legs"]] == [None, "FILT", "ACT"]
    assert sum(leg["duration_ns"] for leg in hop["legs"]) == low
    assert list(causes(hop["legs"][1]))[:2] == [("preempted", "BUS"), ("preempted", "CTRL")]


def test_a_real_backlog_needs_its_key():
    log, worst = FIXTURES / "backlog.log.gz", printed_by_target("backlog.log.gz")["worst_ns"]
    found = measure(log, chain="sample{s}..actuate{s}")
    assert found["duration"]["max_ns"] == pytest.approx(worst, abs=1000)
    assert bounds(found, "dropped") == (0, 0)
    for chain in "sample..actuate", "sample..queue_send..actuate":
        found = measure(log, chain=chain)
        low, high = bounds(found["duration"], "max_ns")
        assert low < worst < high and found["dropped"] is None


def test_an_item_is_dropped_only_if_a_later_one_arrives(tmp_path):
    trace = items((1, 10, 50), (2, 20), (3, 30, 40), (4, 900)).write(tmp_path / "trace")
    found = measure(trace)
    assert (found["count"], bounds(found, "dropped")) == (2, (1, 1))
    assert found["duration"]["max_ns"] == 40 * US
    assert "unfinished after 100 us" in check(
        tmp_path, f"interval {CHAIN} duration_max <= 99us", trace, status=4)
    check(tmp_path, f"interval {CHAIN} dropped <= 0", trace, status=4)
    check(tmp_path, f"interval {CHAIN} dropped <= 1", trace, status=0)
    assert "only a key" in check(tmp_path, "interval ping..pong dropped <= 9", trace, status=3)


def test_a_young_item_may_yet_arrive_where_items_overtake(tmp_path):
    script = items((1, 10, 200), (2, 20, 30), (3, 900), (4, 910, 920))
    assert bounds(measure(script.write(tmp_path)), "dropped") == (0, 1)


def test_a_key_that_two_items_share_gives_both_pairings(tmp_path):
    found = measure(items((1, 10), (1, 100, 130), (2, 200, 210)).write(tmp_path))
    assert bounds(found["duration"], "max_ns") == (30 * US, 120 * US)
    assert bounds(found, "dropped") == (1, 1)


def test_the_worst_is_told_hop_by_hop(tmp_path):
    trace = items((1, 10, 20, 30), (2, 15, 45, 115)).write(tmp_path / "trace")
    chain = "ping{n}..pong{n}[n>0]..p?ng[n > 0]{n}"
    assert [hop["duration_ns"] for hop in measure(trace, chain=chain)["worst_hops"]] == [
        30 * US, 70 * US]
    assert "70.0 us  from pong[n>0] to p?ng[n > 0]" in check(
        tmp_path, f"interval {chain} duration_max <= 50us", trace, status=4)


def test_wake_ups_are_followed_across_cpus(tmp_path):
    client, server, hog = ("client", 1, 5), ("server", 2, 5), ("hog", 3, 1)
    script = Script().switch(0, Script.IDLE, READY, client).switch(0, Script.IDLE, READY, hog, 1)
    script.add(10, 0, "ping", 7).wake(12, server).switch(14, client, SLEEPING, Script.IDLE)
    script.switch(50, hog, SLEEPING, server, 1).wake(70, client, 1)
    script.switch(71, Script.IDLE, READY, client).add(75, 0, "pong", 7)
    hop, = measure(script.write(tmp_path), "--explain")["worst_hops"]
    assert [(leg["thread"]["name"], leg["duration_ns"] // US) for leg in hop["legs"]] == [
        ("client", 2), ("server", 58), ("client", 5)]
    assert causes(hop["legs"][1]) == {("preempted", "hog"): 38 * US, ("running", "server"): 20 * US}


def test_a_whole_pair_does_not_answer_a_first_event_in_a_gap(tmp_path):
    script = items((1, 10, 20), (2, 110, 600), (3, 200, 210))
    trace = script.lose(100, 120).write(tmp_path / "trace")
    for chain in "ping..pong", CHAIN:
        check(tmp_path, f"interval {chain} duration_max <= 400us", trace, status=3)
        check(tmp_path, f"interval {chain} duration_max <= 1ms", trace, status=0)


def test_a_missing_key_decides_nothing(tmp_path):
    trace = items((1, 10, 20)).write(tmp_path / "trace")
    for figure in "duration_max <= 1s", "duration_max <= 1us", "dropped <= 0":
        check(tmp_path, "interval ping{n}..pong{m} " + figure, trace, status=3)
    assert "key's name" in contrail("stats", trace, "--interval=ping{n}..pong{m}").stderr


@pytest.mark.parametrize("chain, message", [
    ("a{n}..b", "every hop"), ("a{n..b{n}", "has no key"), ("a{}..b{}", "has no key"),
    ("a{n}{m}..b{n}", "has no key"), ("{n}..b{n}", "name is missing"),
    ("..".join("a" * 17), "at most 16 hops"), ("a[text=='x..y']", "is not an interval"),
])
def test_a_wrong_chain_is_refused(chain, message):
    assert message in contrail("stats", FIXTURES / "backlog.log.gz", "--interval", chain,
                               status=2).stderr


def test_items_past_the_limit_are_allowed_for(tmp_path):
    script = items(*((key, key) for key in range(1, 66000)), end=70000).add(69000, 0, "pong", 1)
    low, high = bounds(measure(script.write(tmp_path))["duration"], "max_ns")
    assert low <= 69999 * US <= high


def random_lives(generator):
    """Items with two later hops. They may be dropped, overtake each other, and share keys."""
    key_count = generator.choice((1000, 1000, 7))
    drops, longest = generator.choice((0, 0.1)), generator.choice((15, 150))
    lives = []
    for number in range(45):
        middle = 20 * number + 10 + generator.randint(1, longest)
        hops = [middle, middle + generator.randint(1, longest)]
        if generator.random() < drops:
            hops = hops[:generator.randint(0, 1)]
        lives.append((number % key_count, 20 * number + 10, *hops))
    return lives, key_count < 45


def find_truth(lives, end):
    lives = [life for life in lives if life[1] <= end]
    arrived = [life for life in lives if len(life) == 4 and life[3] <= end]
    latest = max((life[1] for life in arrived), default=0)
    rest = [life[1] for life in lives if life not in arrived]
    lengths = [life[3] - life[1] for life in arrived] + [end - at for at in rest if at > latest]
    return len(arrived), sum(at < latest for at in rest), max(lengths) * US


@pytest.mark.parametrize("seed", range(60))
def test_the_truth_lies_within_the_bounds(tmp_path, seed):
    generator = random.Random(seed)
    lives, shares_keys = random_lives(generator)
    script = items(*lives, end=1300)
    for begin in generator.sample(range(100, 1000, 150), seed % 3):
        script.lose(begin, begin + generator.randint(5, 120))
    end = generator.choice((1300, generator.randint(300, 1000)))
    found = measure(script.write(tmp_path), f"--end={end / 1e6:.6f}",
                    chain="ping{n}..pong{n}..pong{n}")
    count, dropped, longest = find_truth(lives, end)
    low, high = bounds(found["duration"], "max_ns")
    assert low <= longest <= high
    if not shares_keys:
        assert bounds(found, "count")[0] <= count <= bounds(found, "count")[1]
        assert bounds(found, "dropped")[0] <= dropped <= bounds(found, "dropped")[1]
    if not shares_keys and not script.losses:
        assert (low, found["count"], found["dropped"]) == (longest, count, dropped)
        assert high == longest or end < 1300  # An overtaken item may arrive after --end.


def write_machine(directory, name, events, offset_s):
    script = Script().add(0, 0, "irq_handler_exit", 1).add(1000, 0, "irq_handler_entry", 1, "tick")
    for time, event, key in events:
        script.add(time, 0, event, key)
    for metadata in script.write(directory / name).glob("*/metadata"):
        text = metadata.read_text().replace("env {", f'env {{ hostname = "{name}";')
        clock = f"name = c; absolute = true; offset_s = {offset_s};"
        metadata.write_text(text.replace("name = c;", clock))
    return directory / name


def write_machines(directory, delay, offset_s=1_700_000_000):
    sent = [(100 * key, "ping", key) for key in range(1, 6)]
    received = [(100 * key + delay + key, "pong", key) for key in (1, 2, 4, 5)]
    return [write_machine(directory, *each, offset_s) for each in (("b", received), ("a", sent))]


def test_hops_may_lie_on_different_machines(tmp_path):
    machines = write_machines(tmp_path / "system", 150)
    for inputs in machines, [tmp_path / "system"]:
        found = measure(*inputs)
        assert (found["count"], bounds(found, "dropped")) == (4, (1, 1))
        assert bounds(found["duration"], "max_ns") == (155 * US, 155 * US)
        check(tmp_path, f"interval {CHAIN} duration_max <= 155us", *inputs, status=0)
        check(tmp_path, f"interval {CHAIN} duration_max <= 154us", *inputs, status=4)


@pytest.mark.parametrize("delay, offset_s, message", [
    (150, 0, "do not all tell the date"), (-50, 1_700_000_000, "clocks disagree"),
])
def test_clocks_that_cannot_be_compared_decide_nothing(tmp_path, delay, offset_s, message):
    machines = write_machines(tmp_path, delay, offset_s)
    for limit in "1us", "1s":
        assert message in check(tmp_path, f"interval {CHAIN} duration_max <= {limit}", *machines,
                                status=3)
