"""The package as its users meet it."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
import warnings

import duckdb
import polars
import pyarrow
import pytest

import contrail
from harness import BUILD, CONTRAIL, ROOT, run, tool, wait_until
from traces import packet, tick, tick_packets, write_trace

FLIGHT = ROOT / "examples/flight.log"


def rows_of(table):
    return pyarrow.table(table).to_pylist()


def simulate(path, megabytes):
    with path.open("wb") as file:
        subprocess.run([BUILD / "make_records", "le32", "10", "4", str(megabytes)], stdout=file,
                       check=True)
    return path


def test_each_library_takes_a_table_and_shares_its_memory():
    table = contrail.open(FLIGHT).tables()["sched_switch"]
    first, second = pyarrow.table(table), pyarrow.table(table)
    assert first["time_ns"].chunk(0).buffers()[1].address == \
        second["time_ns"].chunk(0).buffers()[1].address
    assert polars.DataFrame(table).to_dicts() == first.to_pylist()
    assert duckdb.from_arrow(table).fetchall() == [tuple(row.values()) for row in first.to_pylist()]


def test_columns_come_as_they_are_asked_for():
    trace = contrail.open(FLIGHT)
    for name, columns in ("sched_switch", ["next_comm", "time_ns"]), ("jobs", ["end_ns", "thread"]):
        assert pyarrow.table(trace.table(name, columns)) == \
            pyarrow.table(trace.table(name)).select(columns)


def test_an_event_that_never_occurs_has_an_empty_table(tmp_path):
    trace = contrail.open(write_trace(tmp_path, stream=tick_packets(1)))
    assert pyarrow.table(trace.table("note")).shape == (0, 4)


@pytest.mark.parametrize("use, message", [
    (lambda: contrail.open("absent"), "No such file"),
    (lambda: contrail.open([]), "no input"),
    (lambda: contrail.open(ROOT / "LICENSE"), "LICENSE"),
    (lambda: contrail.open(FLIGHT, begni=1), "--begni"),
    (lambda: rows_of(contrail.open(FLIGHT).table("switch")), "no table 'switch'.*sched_switch"),
    (lambda: rows_of(contrail.open(FLIGHT).table("jobs", ["length"])), "no column.*duration_ns"),
    (lambda: rows_of(contrail.open(FLIGHT).table("verdicts")), "without rules"),
    (lambda: contrail.open(FLIGHT).check(["thread ACS speed <= 1"]), "speed"),
])
def test_a_failure_is_an_exception(use, message):
    with pytest.raises(contrail.Error, match=message):
        use()


def test_damage_and_loss_are_warnings_and_gaps(tmp_path):
    trace = contrail.open(write_trace(tmp_path, stream=[
        packet([tick(10, 0)]), packet([tick(50, 1)], 0, 1, 6), b"rubbish" * 9]))
    with pytest.warns(contrail.TraceWarning) as heard:
        assert [row["n"] for row in rows_of(trace.table("tick"))] == [0, 1]
        gaps = rows_of(trace.table("gaps"))
    assert contrail.DamageWarning in [warning.category for warning in heard]
    assert any("6 events discarded" in str(warning.message) for warning in heard)
    assert [gap["lost_events"] for gap in gaps if gap["kind"] == "loss"] == [6]
    assert "damage" in [gap["kind"] for gap in gaps]
    with warnings.catch_warnings(), pytest.raises(contrail.DamageWarning):
        warnings.simplefilter("error")
        trace.tables()


@pytest.mark.parametrize("path", [FLIGHT, *sorted(ROOT.glob("tests/fixtures/rtems-port/flight-*"))])
@pytest.mark.parametrize("options", [{}, {"begin": "+0.1", "end": "+0.3"}, {"cpu": 0}])
def test_the_rows_add_up_to_the_figures(path, options):
    trace = contrail.open(path, **options)
    tables = {name: rows_of(table) for name, table in trace.tables(analysis=True).items()}
    figures = {(row["id"], row["figure"]): row["value"] for row in tables["figures"]
               if row["subject"] == "thread"}
    threads = [thread for thread in trace.stats()["threads"] if thread["response"]]
    assert threads
    for thread in threads:
        def own(name):
            return [row for row in tables[name] if row["thread_index"] == thread["index"]]
        lengths = [job["duration_ns"] for job in own("jobs") if job["extent"] == "whole"]
        assert (len(lengths), sum(lengths)) == (thread["response"]["count"],
                                                thread["response"]["total_ns"] or 0)
        assert thread["cpu_ns"] == sum(state["duration_ns"]
                                       for state in own("states") if state["state"] == "running")
        if lengths and thread["name"] in ("ACS", "NAV"):
            assert figures[thread["id"], "response_max"] == max(lengths)


def test_stats_and_check_give_what_the_commands_do(tmp_path):
    rules = tmp_path / "timing.rules"
    rules.write_text("thread ACS response_max <= 4ms\ncpu * load <= 99%\n")
    trace = contrail.open(FLIGHT)
    assert trace.stats(explain=True) == json.loads(
        run(CONTRAIL, "stats", "--json", "--explain", FLIGHT).stdout)
    verdict = trace.check(rules)
    assert not verdict and verdict.outcome == "violated"
    assert verdict.text == run(CONTRAIL, "check", "--rules", rules, FLIGHT, status=4).stdout
    assert [(row["verdict"], row["reason"]) for row in rows_of(trace.table("verdicts", rules=rules))
            ] == [(rule["verdict"], rule["reason"]) for rule in verdict.json["rules"]]
    assert trace.check(["cpu * load <= 99%"])
    assert not trace.check(["thread NOBODY load <= 99%"])
    assert not contrail.open([FLIGHT, ROOT / "examples/crash.log"]).check(rules)


def test_a_trace_outlasts_a_change_of_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(FLIGHT.parent)
    trace = contrail.open("flight.log")
    monkeypatch.chdir(tmp_path)
    assert rows_of(trace.table("jobs")) == rows_of(contrail.open(FLIGHT).table("jobs"))


def test_a_live_input_is_kept_and_read_again(tmp_path):
    data = simulate(tmp_path / "capture", 1).read_bytes()
    with socket.create_server(("127.0.0.1", 0)) as server:
        def send():
            with server.accept()[0] as link:
                link.sendall(data)
        threading.Thread(target=send).start()
        trace = contrail.open(f"tcp://127.0.0.1:{server.getsockname()[1]}")
    assert open(trace.inputs[0], "rb").read() == data
    assert rows_of(trace.table("threads")) == \
        rows_of(contrail.open(tmp_path / "capture").table("threads"))


def test_ctrl_c_ends_a_live_input(tmp_path):
    data = simulate(tmp_path / "capture", 1).read_bytes()
    with socket.create_server(("127.0.0.1", 0)) as server:
        program = (f"import contrail; print(len(contrail.open('tcp://127.0.0.1:"
                   f"{server.getsockname()[1]}', save='kept').tables()))")
        child = subprocess.Popen([sys.executable, "-c", program], cwd=tmp_path,
                                 stdout=subprocess.PIPE)
        with server.accept()[0] as link:
            link.sendall(data)
            wait_until(lambda: (tmp_path / "kept").stat().st_size == len(data))
            child.send_signal(signal.SIGINT)
            assert int(child.communicate()[0]) > 0


def test_standard_input_can_be_read_twice():
    program = "import contrail; t = contrail.open('-'); print(t.stats() == t.stats())"
    assert run(sys.executable, "-c", program, stdin=FLIGHT.read_bytes()).stdout == "True\n"


@pytest.fixture(scope="module")
def long_capture(tmp_path_factory):
    return simulate(tmp_path_factory.mktemp("long") / "capture", 200)


@pytest.mark.parametrize("use", [
    "trace.stats()", "trace.tables()", "pyarrow.table(trace.table('states'))",
    "polars.DataFrame(trace.table('sched_switch'))",
    "duckdb.from_arrow(trace.table('states')).count('*').fetchall()"])
def test_ctrl_c_stops_the_reading(long_capture, use):
    """The signal comes from another Python thread, which can run only if the lock is free."""
    program = f"""
import contrail, duckdb, os, pandas, polars, pyarrow.dataset, threading
trace = contrail.open({str(long_capture)!r})
try:
    threading.Timer(0.05, os.kill, [os.getpid(), 2]).start()
    try:
        {use}
        os._exit(5)
    except Exception as error:
        assert "interrupted" in str(error) or "cancelled" in str(error)
except KeyboardInterrupt:
    pass
"""
    run(sys.executable, "-c", program)


@pytest.mark.parametrize("use", [
    "sum(map(len, pyarrow.RecordBatchReader.from_stream(trace.table('sched_switch'))))",
    "sum(map(len, pyarrow.RecordBatchReader.from_stream(trace.table('states'))))",
    "trace.to_parquet('tables', force=True)"])
def test_memory_stays_flat(tmp_path, long_capture, use):
    def peak_kib(path):
        program = f"import contrail, pyarrow; trace = contrail.open({str(path)!r}); {use}"
        return int(run(tool("time"), "-f", "%M", sys.executable, "-W", "ignore", "-c", program,
                       cwd=tmp_path).stderr.split()[-1])
    assert peak_kib(long_capture) < 1.5 * peak_kib(simulate(tmp_path / "short", 20))


def test_the_manual(tmp_path, monkeypatch, spark):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    shutil.copy(FLIGHT, tmp_path)
    (tmp_path / "runs").mkdir()
    shutil.copy(FLIGHT, tmp_path / "runs")
    names = {}
    for block in re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/tables.md").read_text()):
        exec(block.replace('"runs/', f'"{tmp_path}/runs/'), names)
    assert (tmp_path / "acs.png").read_bytes().startswith(b"\x89PNG")
    assert names["after_acs"][0][0] == "IDLE"
    assert names["worst"].fetchall()[0][0] == "flight.log"


def test_pip_installs_it_from_a_git_url(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    plain = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    run(sys.executable, "-m", "pip", "install", "--no-index", "--target", tmp_path,
        f"git+{ROOT.as_uri()}", env=plain, timeout=900)
    program = f"import contrail; print(contrail.__file__, len(contrail.open('{FLIGHT}').tables()))"
    place, count = run(sys.executable, "-c", program, cwd=tmp_path, env=plain).stdout.split()
    assert place.startswith(str(tmp_path)) and int(count) == len(contrail.open(FLIGHT).tables())
