"""The server of `contrail view`, its index, and the file of `contrail report`."""

import bisect
import json
import os
import random
import subprocess

import pytest

import traces
import view_traces
from harness import BUILD, ROOT, contrail, shared, wait_until
from schedules import stats
from view_server import answers_in, assert_agrees_with_stats, cells_of, serve, table_in

FLIGHT = ROOT / "examples/flight.log"


def items(piece):
    """As (begin, end, count, busy), in order. `busy` is None for a single span."""
    found = []
    for numbers, size in [(piece["spans"], 3), (piece["groups"], 7)]:
        end = 0
        for at in range(0, len(numbers), size):
            begin = end + numbers[at]
            end = begin + numbers[at + 1]
            found.append((begin, end, *(numbers[at + 3:at + 5] if size == 7 else (1, None))))
    return sorted(found, key=lambda item: item[:2])


def simulate(path, megabytes, cpus=2):
    with path.open("wb") as file:
        subprocess.run([BUILD / "make_records", "le32", "10", str(cpus), str(megabytes)],
                       stdout=file, check=True)
    return path


@pytest.fixture
def mission(tmp_path):
    return view_traces.mission().write(tmp_path / "mission")


def test_serves_only_the_page_and_the_trace_and_only_with_the_token(mission):
    with serve(mission) as server, serve(mission) as other:
        root, port = server.address.path, server.address.port
        assert server.address.hostname == "127.0.0.1"
        assert server.request(root)[1].startswith(b"<!doctype html>")
        assert server.request(root, Host="localhost:8000")[0] == 200
        for path in ["/", "/outline", root[:-2] + "/outline", other.address.path + "outline"]:
            assert server.request(path)[0] == 403
        for host in [f"example.com:{port}", f"localhost.example.com:{port}", ""]:
            assert server.request(root + "outline", Host=host)[0] == 403
        for name in ["../README.md", "main.js", "outline/"]:
            assert server.request(root + name)[0] == 404
        assert server.request(root, "POST")[0] == 405
        for name in ["page", "page?number=-1", "match?text=a", "cells?table=thread&row=9999",
                     "pieces?lanes=0&begin=x&end=1&cell=1",
                     "pieces?lanes=9999&begin=0&end=1&cell=1"]:
            assert server.request(root + name)[0] == 400
        assert server.ask("page", number=2**60)["events"] == []
        assert "in use" in contrail("view", mission, "--port", port, status=1).stderr


def test_opens_the_browser_unless_told_not_to(mission, tmp_path):
    browser, opened = tmp_path / "browser", tmp_path / "opened"
    browser.write_text(f'#!/bin/sh\necho "$1" >> {opened}\n')
    browser.chmod(0o755)
    with serve(mission, "--no-open", browser=str(browser)) as quiet:
        quiet.ask("outline")
    with serve(mission, browser=str(browser)) as server:
        wait_until(lambda: opened.exists() and opened.read_text())
        assert opened.read_text() == server.url + "\n"


def test_the_figures_are_those_of_stats(mission):
    with serve(mission) as server:
        assert_agrees_with_stats(server.ask("figures"), stats(mission))


def test_a_row_is_explained_on_request_as_in_a_report(tmp_path):
    herd = view_traces.herd().write(tmp_path / "herd")
    contrail("report", herd, "-o", tmp_path / "report")
    held = table_in(answers_in(tmp_path / "report")[1], "thread")["rows"][50]
    with serve(herd) as server:
        table = table_in(server.ask("figures"), "thread")
        assert "instance" not in cells_of(table, table["rows"][50])["response"][2]
        row = server.ask("cells", table="thread", row=held["number"])
    assert row["cells"] == held["cells"]
    assert cells_of(table, row)["response"][2]["instance"]["causes"]


def report_of(tmp_path, *arguments, rules=None, status=0):
    if rules:
        (tmp_path / "rules").write_text(rules)
        arguments += ("--rules", tmp_path / "rules")
    contrail("report", *arguments, "-f", "-o", tmp_path / "report", status=status)
    return answers_in(tmp_path / "report")


def test_a_bound_shows_as_one(tmp_path, mission):
    table = table_in(report_of(tmp_path, mission)[1], "cpu")
    value, text, details = cells_of(table, table["rows"][1])["switches"]
    assert (text, details["bounds"]) == (f">= {value}", [value, None])
    assert "events were lost" in details["doubt"]


def test_no_call_is_drawn_through_a_loss(tmp_path):
    outline, _, *parts, _ = report_of(tmp_path, shared("cases/input/calls-through-loss.bin"))
    calls = [end - begin for part in parts
             if "lane" in part and outline["lanes"][part["lane"]]["kind"] == "calls"
             for begin, end, _, _ in items(part)]
    assert len(calls) > 100 and 352_000 < max(calls) < 354_000


def test_a_call_is_drawn_up_to_a_loss(tmp_path):
    control = view_traces.CONTROL
    script = view_traces.Script().switch(0, view_traces.IDLE, 0, control)
    script.call(100, control, "step").add(200, 0, "ping", 0)
    script.leave(9000, control, "step").lose(200, 9000)
    outline, _, *parts, _ = report_of(tmp_path, script.write(tmp_path / "trace"))
    assert [item[:2] for part in parts
            if "lane" in part and outline["lanes"][part["lane"]]["kind"] == "calls"
            for item in items(part)] == [(100_000, 200_000)]


@pytest.mark.parametrize("rule", [
    "cpu * load <= 1%", "thread ACS jitter <= 1us", "thread TLM period_min >= 1s",
    "thread ACS response_max <= 1ms", "interrupt * duration_max <= 1ns"])
def test_a_violation_leads_to_the_instance_that_check_names(tmp_path, rule):
    outline, figures, *_ = report_of(tmp_path, FLIGHT, rules=rule)
    finding = figures["findings"][0]
    said = contrail("check", FLIGHT, "--rules", tmp_path / "rules",
                    status=None).stdout.splitlines()[1].strip()
    assert (finding["kind"], finding["remark"]) == ("Rule violated", f"{rule} — {said}")
    began_ns = int(outline["recordings"][0]["shown"]) + finding["instance"]["begin"]
    assert said.endswith(f"worst at {began_ns / 1e9:.9f}")


def test_violations_that_are_not_listed_are_counted(tmp_path):
    herd = view_traces.herd().write(tmp_path / "herd")
    findings = report_of(tmp_path, herd, rules="thread cow* cpu_time <= 1ns")[1]["findings"]
    assert [finding["kind"] for finding in findings[:20]] == ["Rule violated"] * 20
    assert findings[20]["remark"].endswith("and 280 more")


def test_the_header_tells_of_a_cut_and_a_filter(tmp_path):
    (tmp_path / "cut.log").write_bytes(FLIGHT.read_bytes()[:FLIGHT.stat().st_size // 2])
    assert report_of(tmp_path, FLIGHT)[0]["cautions"] == []
    assert "cut off" in report_of(tmp_path, tmp_path / "cut.log", status=3)[0]["cautions"]
    assert report_of(tmp_path, FLIGHT, "--end", "0.28", "--cpu", "0")[0]["cautions"] == [
        "only --end 0.28 --cpu 0"]


def test_a_crash_is_the_first_finding(tmp_path):
    findings = report_of(tmp_path, ROOT / "examples/crash.log",
                         rules="cpu * switches <= 0")[1]["findings"]
    assert [finding["kind"] for finding in findings[:2]] == ["Crash", "Rule violated"]
    assert findings[0]["whose"] == "thread NAV (0x0a010004) on CPU 1"
    assert findings[0]["remark"] == "source 9 (exception), code 0x32b8f0"


def test_namesakes_are_told_apart(tmp_path):
    (tmp_path / "two.log").write_bytes(FLIGHT.read_bytes() * 2)
    outline, figures, *_ = report_of(tmp_path, tmp_path / "two.log")
    for rows in [[each for each in outline["threads"] if each["name"] == "ACS"],
                 [row for row in table_in(figures, "thread")["rows"] if row["label"] == "ACS"]]:
        assert [row["identity"].split(", ")[1] for row in rows] == ["boot 1", "boot 2"]
    second_boot = outline["recordings"][1]["at"]
    assert {("boot 2" in finding["whose"], finding["instance"]["begin"] >= second_boot)
            for finding in figures["findings"] if finding.get("table") == "inversion"} == {
        (False, False), (True, True)}


def test_a_plot_over_time_keeps_the_extremes(tmp_path):
    with serve(view_traces.hour(3000).write(tmp_path / "hour")) as server:
        table = table_in(server.ask("figures"), "thread")
        row = server.ask("cells", table="thread", row=table["rows"][0]["number"])
    details = cells_of(table, row)["response"][2]
    assert details["run_length"] == 32 and len(details["series"]) == 2 * 94
    assert max(details["series"])[:3] == [5_000_000, 1200 * 10**9, 5_000_000]
    assert min(details["series"])[0] == 1_000_000


@pytest.mark.parametrize("name, number", [("0x0a010009", 0x0A010009), ("", 1234)])
def test_a_nameless_thread_shows_its_id_once(tmp_path, name, number):
    nameless = (name, number, 5)
    script = view_traces.Script().switch(0, view_traces.IDLE, 0, nameless)
    script.switch(100, nameless, 1, view_traces.IDLE)
    outline, figures, *_ = report_of(tmp_path, script.write(tmp_path / "trace"))
    thread, = (each for each in outline["threads"] if each["id"] == number)
    row = table_in(figures, "thread")["rows"][0]
    assert (thread["name"], thread["identity"]) == (row["label"], row["identity"]) == (
        f"{number:#010x}", None)


def test_a_chain_is_explained_by_its_longest_hop_and_load_not_by_idling(tmp_path):
    findings = report_of(tmp_path, ROOT / "tests/fixtures/rtems-port/pipeline-drop.log.gz",
                         "--interval", "sensor_sample{s}..actuator_write{s}")[1]["findings"]
    remarks = {(each["table"], each["kind"]): each["remark"] for each in findings}
    assert remarks["interval", "Longest duration"].startswith(
        "3.71 ms to actuator_write, with FILT: 2.01 ms preempted by BUS")
    assert remarks["cpu", "Highest peak load"].startswith("13.1 ms running CTRL")


def test_a_drop_leads_to_the_first_item_that_surely_never_arrived(tmp_path):
    script = view_traces.Script().add(100, 0, "ping", 1).add(150, 0, "ping", 9)
    for n in range(2, 6):
        script.add(1000 * n, 0, "ping", n)
    script.add(2100, 0, "pong", 2).add(5100, 0, "pong", 5).lose(150, 900).add(500, 0, "pong", 1)
    _, figures, *_ = report_of(tmp_path, script.write(tmp_path / "trace"),
                               rules="interval ping{n}..pong{n} dropped <= 0")
    rule, drop = (each for each in figures["findings"] if each.get("column") == "dropped")
    assert (drop["kind"], rule["remark"][-20:]) == ("Dropped", "first at 0.003000000")
    assert drop["instance"]["begin"] == rule["instance"]["begin"] == 2_900_000


def test_a_campaign_has_pooled_tables_and_the_timelines_of_its_worst_cases(tmp_path):
    runs = view_traces.campaign(tmp_path)
    (tmp_path / "junk").write_text("no trace")
    outline, figures = report_of(tmp_path, *runs, tmp_path / "junk", status=3,
                                 rules="thread job response_max <= 2ms")
    assert (outline["runs"], len(outline["hashes"])) == (5, 6)
    assert outline["cautions"] == ["1 run damaged, cut off or unreadable"]
    assert figures["findings"][0]["remark"] == "violated in 1 of 5 runs: run2"
    table = table_in(figures, "thread")
    _, text, details = cells_of(table, table["rows"][0])["response"]
    assert (text, details["input"]) == (">= 3.00 ms", "run2")
    assert details["growth"] == [[1, 1_000_000], [2, 1_500_000], [3, 3_000_000]]
    assert answers_in(tmp_path / "report", details["source"])[0]["title"] == "run2"
    assert str(tmp_path) not in json.dumps([outline, figures])


def test_a_report_has_the_hashes_of_its_files(tmp_path, mission):
    outline = report_of(tmp_path, mission, rules="cpu 0 load <= 100%")[0]
    listing = "find . -type f | LC_ALL=C sort | xargs sha256sum | sha256sum"
    of_trace = subprocess.check_output(listing, shell=True, cwd=mission, text=True).split()[0]
    of_rules = subprocess.check_output(["sha256sum", "rules"], cwd=tmp_path, text=True).strip()
    assert outline["hashes"] == [f"{of_trace}  mission", of_rules]


def test_every_zoom_accounts_for_every_span(tmp_path):
    script, choice, runs, now = view_traces.Script(), random.Random(5), [], 0
    for _ in range(70_000):
        length = choice.choice([1, 3, 50, 70_000])
        script.switch(now, view_traces.IDLE, 0, view_traces.HOG)
        script.switch(now + length, view_traces.HOG, 1, view_traces.IDLE)
        runs.append((now * 1000, (now + length) * 1000))
        now += length + (10**8 if choice.random() < 1e-4 else choice.choice([1, 2, 900]))
    with serve(script.write(tmp_path / "trace")) as server:
        lane = [lane["kind"] for lane in server.ask("outline")["lanes"]].index("cpu")
        for bits in range(10, 46, 2):
            begin = max(choice.choice(runs)[0] - (500 << bits), 0)
            end = begin + (1000 << bits)
            found = items(server.ask("pieces", lanes=lane, begin=begin, end=end, cell=1 << bits))
            assert len(found) <= 2004
            low, high = (bisect.bisect(runs, (now,)) for now in (found[0][0], found[-1][1]))
            assert all(run[1] < begin for run in runs[max(low - 1, 0):low])
            assert all(run[0] > end for run in runs[high:high + 1])
            rest = iter(runs[low:high])
            for first, last, count, busy in found:
                own = [next(rest) for _ in range(count)]
                assert (first, last) == (own[0][0], own[-1][1])
                assert count == 1 or last - first < 2 << bits
                assert count == 1 or busy == pytest.approx(sum(b - a for a, b in own), rel=1e-4)
            assert not list(rest)


def test_the_events_are_those_of_print(tmp_path):
    stream = simulate(tmp_path / "stream.bin", 1)
    printed = contrail("print", stream, "--time=start", "--no-delta").stdout.splitlines()
    with serve(stream) as server:
        for (now, name, fields), line in zip(server.events(), printed, strict=True):
            assert line.startswith(f"[{now // 10**9}.{now % 10**9:09}] ") and f" {name}: " in line
            assert line.endswith(fields[:fields.index("}") + 1])


def test_fields_of_every_kind_come_back(tmp_path):
    metadata = traces.METADATA + """
event { name = "list"; id = 4; stream_id = 0; fields := struct { u8 n; u32 items[n]; }; };"""
    trace = traces.write_trace(tmp_path, metadata, stream=[traces.packet([
        traces.reading(1, 1, -2**63, 2**64 - 1, -0.5), traces.note(2, b"x" * 300),
        traces.event(3, 4, b"\1\7\0\0\0"), traces.note(4, b"")])])
    with serve(trace) as server:
        assert [fields for _, _, fields in server.events()] == [
            line.split("}, ", 1)[1] for line in contrail("print", trace).stdout.splitlines()]
        assert server.ask("match", text="[0] = 7", first=0, step=1)["found"] == 2
        assert server.ask("match", text="n == 1", first=0, step=1) == {"found": 2}
        assert server.ask("match", text="NOTE", first=2, step=-1) == {"found": 1}
        assert server.ask("match", text="reading", first=1, step=1) == {}


def test_recordings_lie_end_to_end(tmp_path):
    (tmp_path / "two.bin").write_bytes(view_traces.long_stream() * 2)
    with serve(tmp_path / "two.bin") as server:
        first, second = server.ask("outline")["recordings"]
        times = [now for now, _, _ in server.events()]
    half = len(times) // 2
    assert first["shown"] == second["shown"] and times[half - 1] < second["at"]
    assert times[half:] == [now + second["at"] for now in times[:half]]


def test_says_when_it_cannot_keep_its_index(tmp_path):
    result = contrail("view", simulate(tmp_path / "stream.bin", 2), "--no-open", status=1,
                      env=os.environ | {"TMPDIR": str(tmp_path / "missing")})
    assert "missing" in result.stderr


@pytest.mark.parametrize("megabytes, cpus, is_complete",
                         [(1, 2, True), (5, 2, None), (10, 64, False)])
def test_a_report_stays_small(tmp_path, megabytes, cpus, is_complete):
    report = tmp_path / "report.html"
    result = contrail("report", simulate(tmp_path / "stream.bin", megabytes, cpus), "-o", report)
    outline, _, *parts, coverage = answers_in(report)
    held = sum(len(part.get("events", [])) for part in parts)
    assert report.stat().st_size < 10_000_000
    assert is_complete in (None, coverage["is_complete"])
    assert coverage["is_complete"] == (held == outline["events"])
    assert coverage["is_complete"] == ("overview" not in result.stderr)
    assert {part["lane"] for part in parts if "lane" in part} == set(range(len(outline["lanes"])))
    assert coverage["windows"]


def test_a_large_report_has_detail_for_every_finding(tmp_path):
    rules = "".join(f"{subject} * {figure}_{end} {test}\n" for subject, figure in [
        ("interrupt", "duration"), ("interrupt", "spacing"), ("function", "elapsed")]
        for end, test in [("max", "<= 1ns"), ("min", ">= 1s")] * 3)
    outline, figures, *parts, coverage = report_of(
        tmp_path, simulate(tmp_path / "stream.bin", 20, 8), rules=rules)
    stretches = [(each["instance"]["begin"], each["instance"]["end"])
                 for each in figures["findings"] if "instance" in each]
    assert not coverage["is_complete"] and len(stretches) > 100
    assert any(each["kind"].startswith("Highest peak load") for each in figures["findings"])
    lane = [each["kind"] for each in outline["lanes"]].index("cpu")
    pieces = [part for part in parts if part.get("lane") == lane]
    for begin, end in stretches:
        assert any(piece["begin"] <= begin and piece["end"] >= end
                   and piece["cell"] <= (end - begin) / 200 for piece in pieces)
        assert any(first <= begin <= last for first, last in coverage["windows"])


def test_a_short_table_keeps_the_worst_and_those_that_break_a_rule(tmp_path):
    herd = view_traces.herd(5000).write(tmp_path / "herd")
    (tmp_path / "rules").write_text("thread cow4000 wakeup_latency_max <= 1ms\n")
    contrail("report", herd, "--rules", tmp_path / "rules", "-o", tmp_path / "report")
    _, figures, *_ = answers_in(tmp_path / "report")
    names = [row["label"] for row in table_in(figures, "thread")["rows"]]
    assert len(names) == 3000 and "cow3999" not in names
    assert {"cow150", "cow4997", "cow4998", "cow4999"} <= set(names)
    assert "cow4000" in names and figures["findings"][0]["whose"] == "thread cow4000 (4100)"


def test_long_tables_leave_room_for_the_worst_cases(tmp_path):
    contrail("report", view_traces.queues().write(tmp_path / "trace"), "-o", tmp_path / "report")
    _, figures, *_, coverage = answers_in(tmp_path / "report")
    table = table_in(figures, "thread")
    assert 1000 < len(table["rows"]) < 2900 and table["left_out"] > 0
    assert coverage["is_complete"] or len(coverage["windows"]) > 10


@pytest.mark.parametrize("is_directory", [False, True])
def test_a_report_holds_no_directory_of_its_maker(tmp_path, is_directory):
    home, report = tmp_path / "secret", tmp_path / "report.html"
    home.mkdir()
    damaged = home / "flight"
    if is_directory:
        view_traces.mission().write(damaged)
        damaged = max(damaged.glob("**/stream*"), key=lambda path: path.stat().st_size)
        damaged.write_bytes(damaged.read_bytes() + b"junk")
    else:
        damaged.write_bytes(view_traces.long_stream()[:-3])
    (home / "rules").write_text("thread nobody load <= 1%\n")
    result = contrail("report", f"{home}/flight{'/' * is_directory}", "--rules", home / "rules",
                      "-o", report, status=3)
    answers = answers_in(report)
    assert str(damaged) in result.stderr and answers[0]["title"] == "flight"
    assert any(str(damaged.relative_to(home)) in text for text in answers[0]["messages"])
    assert "secret" not in json.dumps(answers)
