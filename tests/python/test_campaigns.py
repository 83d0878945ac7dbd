"""Many runs, as Parquet and in Spark."""

import json
import os
import shutil
import sys
from urllib.parse import quote

import duckdb
import pyarrow
import pyarrow.parquet
import pytest

import contrail
import contrail.spark
import random_ctf
from harness import CONTRAIL, ROOT, run
from traces import METADATA, packet, reading, tick, write_trace

pytestmark = pytest.mark.filterwarnings("ignore::contrail.TraceWarning")
FLIGHT = ROOT / "examples/flight.log"
RUNS = [FLIGHT, *sorted(ROOT.glob("tests/fixtures/rtems-port/flight-*.log"))]


def parquet(*arguments, **options):
    return run(sys.executable, "-m", "contrail", "parquet", *arguments, **options)


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_parquet_has_every_table_of_each_run(tmp_path):
    parquet(*RUNS, "-o", tmp_path)
    for path in RUNS:
        trace = contrail.open(path)
        for name, table in {**trace.tables(), **trace.tables(analysis=True)}.items():
            stored = pyarrow.parquet.read_table(tmp_path / name / f"run={quote(str(path), '')}")
            assert stored.to_pylist() == pyarrow.table(table).to_pylist()
    runs = duckdb.sql(f"select distinct run from '{tmp_path}/jobs/*/*.parquet'").fetchall()
    assert sorted(name for name, in runs) == sorted(map(str, RUNS))


@pytest.mark.parametrize("seed", range(30))
def test_parquet_takes_any_type(tmp_path, seed):
    random_ctf.write_trace(tmp_path / "trace", seed)
    trace = contrail.open(tmp_path / "trace")
    trace.to_parquet(tmp_path / "tables")
    for name, table in trace.tables().items():
        stored = pyarrow.parquet.read_table(tmp_path / "tables" / quote(name, ""))
        rows = stored.drop_columns("run").to_pylist()
        assert repr(rows) == repr(pyarrow.table(table).to_pylist())


def test_names_stay_inside_the_folder(tmp_path):
    metadata = METADATA.replace('"tick"', '"../up"').replace("u32 n;", "u32 run;")
    trace = write_trace(tmp_path / "trace", metadata, stream=[packet([tick(1, 7)])])
    contrail.open(trace).to_parquet(tmp_path / "tables")
    assert sorted(os.listdir(tmp_path)) == ["tables", "trace"]
    row, = pyarrow.parquet.read_table(tmp_path / "tables/%2E.%2Fup").to_pylist()
    assert (row["run_2"], row["run"]) == (7, str(trace))


def test_a_run_is_replaced_only_by_force_and_only_whole(tmp_path):
    parquet(FLIGHT, "-o", tmp_path)
    before = files_in(tmp_path)
    assert "already" in parquet(FLIGHT, "-o", tmp_path, status=1).stderr
    full_disk = run("prlimit", "--fsize=6000", sys.executable, "-m", "contrail", "parquet", FLIGHT,
                    "-o", tmp_path, "--force", status=1)
    assert "too large" in full_disk.stderr and files_in(tmp_path) == before
    parquet(FLIGHT, "-o", tmp_path, "--force", "--event=sched_switch")
    assert list((tmp_path / "irq_handler_entry").iterdir()) == []


def test_damage_gives_the_status_3(tmp_path):
    (tmp_path / "cut.log").write_bytes(FLIGHT.read_bytes()[:30000])
    assert "damage" in parquet(tmp_path / "cut.log", "-o", tmp_path / "tables", status=3).stderr
    assert pyarrow.parquet.read_table(tmp_path / "tables/recordings")["is_cut"][0].as_py()


def test_spark_has_a_task_for_each_run(spark):
    jobs = spark.read.format("contrail").option("table", "jobs").load(list(map(str, RUNS)))
    assert jobs.rdd.getNumPartitions() == len(RUNS)
    assert len(spark.sparkContext._jsc.sc().statusTracker().getExecutorInfos()) == 1 + 2
    assert [row.asDict() for row in jobs.collect()] == [
        {"run": str(path), **row} for path in RUNS
        for row in pyarrow.table(contrail.open(path).table("jobs")).to_pylist()]


def test_spark_keeps_64_bits_and_passes_over_a_run_without_the_event(spark, tmp_path):
    shutil.copy(FLIGHT, tmp_path / "a")
    write_trace(tmp_path / "b", stream=[packet([reading(1, 1, -5, 2**64 - 1, 0.5)])])
    source = spark.read.format("contrail").options(table="reading", columns="range, state")
    row, = source.load(f"{tmp_path}/*").collect()
    assert (row.range.low, row.range.high, row.state) == (-5, 2**64 - 1, 1)


def test_spark_pools_as_the_command_does(spark, tmp_path):
    (tmp_path / "cut.log").write_bytes(FLIGHT.read_bytes()[:30000])
    runs = [*RUNS, ROOT / "LICENSE", tmp_path / "cut.log", ROOT / "examples/crash.log"]
    expected = run(CONTRAIL, "stats", "--pool", "--json", "--explain", *runs, status=3).stdout
    assert contrail.spark.pool(spark, runs, explain=True) == json.loads(expected)
