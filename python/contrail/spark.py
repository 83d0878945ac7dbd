"""A campaign in Spark, read where it lies, with a task for each run."""

from __future__ import annotations

import glob
import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import pyarrow
from pyspark.sql import SparkSession
from pyspark.sql.datasource import DataSource, DataSourceReader, InputPartition
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from . import _native
from ._native import Error
from ._parquet import make_room_for_run, run_name
from ._trace import Option, PathName, Trace, find_runs, to_arguments

# Spark has no unsigned integers.
WIDER = {pyarrow.uint8(): pyarrow.int16(), pyarrow.uint16(): pyarrow.int32(),
         pyarrow.uint32(): pyarrow.int64(), pyarrow.uint64(): pyarrow.decimal128(20)}


def widen(kind: pyarrow.DataType) -> pyarrow.DataType:
    if pyarrow.types.is_struct(kind):
        return pyarrow.struct([field.with_type(widen(field.type)) for field in kind])
    if pyarrow.types.is_list(kind):
        return pyarrow.list_(pyarrow.field("element", widen(kind.value_type)))
    return WIDER.get(kind, kind)


def list_runs(patterns: Sequence[PathName]) -> list[list[str]]:
    """Executors have other working directories, so the paths are absolute."""
    paths: list[str] = []
    for pattern in [os.fspath(each) for each in patterns]:
        matches = [pattern] if os.path.exists(pattern) else sorted(glob.glob(pattern))
        if not matches:
            raise Error(f"nothing matches {pattern}")
        paths += map(os.path.abspath, matches)
    return find_runs(paths)


def read_run(run: list[str], options: dict[str, Any]) -> Iterator[pyarrow.Table]:
    """In Spark's types. There is nothing if the run never declares that event."""
    for batch in Trace(run, {}).batches(if_present=True, **options):
        rows = pyarrow.table(batch)
        columns = [column.cast(widen(column.type)) for column in rows.columns]
        yield pyarrow.table([pyarrow.repeat(run_name(run), rows.num_rows), *columns],
                            ["run", *make_room_for_run(rows.column_names)])


class RunReader(DataSourceReader):
    def __init__(self, runs: list[list[str]], options: dict[str, Any], schema: StructType) -> None:
        self.runs = runs
        self.options = options
        self.schema = schema

    def partitions(self) -> list[InputPartition]:
        return [InputPartition(run) for run in self.runs]

    def read(self, partition: InputPartition) -> Iterator[pyarrow.RecordBatch]:
        for rows in read_run(partition.value, self.options):
            if rows.num_rows == 0 and from_arrow_schema(rows.schema) != self.schema:
                raise Error(f"{partition.value[0]} has other columns than the runs before it; "
                            "choose those that all have with the option 'columns'")
            yield from rows.to_batches()


class ContrailSource(DataSource):
    """`spark.read.format("contrail").option("table", "jobs").load("runs/*.bin")`"""

    @classmethod
    def name(cls) -> str:
        return "contrail"

    def schema(self) -> StructType:
        reader = self.reader(StructType())
        for run in reader.runs:
            for rows in read_run(run, reader.options):
                return from_arrow_schema(rows.schema)
        raise Error(f"no run has a table '{reader.options['table']}'")

    def reader(self, schema: StructType) -> RunReader:
        options: dict[str, Any] = {name: {"true": True, "false": False}.get(value, value)
                                   for name, value in self.options.items()}
        patterns = json.loads(options.pop("paths", "[]"))
        patterns += [options.pop("path")] if "path" in options else []
        if "table" not in options or not patterns:
            raise Error('give .option("table", NAME), and the runs to .load()')
        if "columns" in options:
            options["column"] = [name.strip() for name in options.pop("columns").split(",")]
        return RunReader(list_runs(patterns), options, schema)


def measure_run(run: list[str], options: dict[str, Option]) -> bytes | None:
    try:
        return _native.ask(_native.STATS, to_arguments(run, {**options, "pool": True}))
    except Error:
        return None


def pool(spark: SparkSession, inputs: PathName | Sequence[PathName], **options: Option) -> Any:
    """What `contrail stats --pool --json` writes. The executors read the runs."""
    runs = list_runs([inputs] if isinstance(inputs, (str, os.PathLike)) else inputs)
    measure = partial(measure_run, options=options)
    with tempfile.TemporaryDirectory() as folder:
        saved = []
        texts = spark.sparkContext.parallelize(runs, len(runs)).map(measure).collect()
        for number, (run, text) in enumerate(zip(runs, texts)):
            if text is None:  # The pool tries it again, and allows for a run that it cannot read.
                saved += run
                continue
            saved.append(os.path.join(folder, f"{number}.json"))
            with open(saved[-1], "wb") as file:
                file.write(text)
        return Trace(saved, options).stats(pool=True)
