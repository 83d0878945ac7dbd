"""Every value of the events' tables is that of `print --format=jsonl`."""

import csv
import json
import math
import struct
from collections import defaultdict

import pyarrow
import pytest

import contrail
import random_ctf
from harness import CONTRAIL, ROOT, SHARED, run
from traces import METADATA, event, note, packet, reading, tick, write_trace

pytestmark = pytest.mark.filterwarnings("ignore::contrail.TraceWarning")
INDEX = SHARED / "ctf/INDEX.tsv"
VALID = [case["path"] for case in csv.DictReader(INDEX.read_text().splitlines(), delimiter="\t")
         if "/valid/" in case["path"]] if INDEX.exists() else []
REALS = {"NaN": math.nan, "Infinity": math.inf, "-Infinity": -math.inf}


class Members(list):
    """An object's values, in order. Two may have one name."""


def agrees(kind, value, printed):
    if value is None:
        return printed is None
    if pyarrow.types.is_struct(kind):
        parts = [(field.type, value[field.name]) for field in kind]
        chosen = [part for part in parts if part[1] is not None] or parts[:1]
        return (isinstance(printed, Members) and all_agree(parts, printed)
                or len(chosen) == 1 and agrees(*chosen[0], printed))
    if pyarrow.types.is_list(kind):
        return type(printed) is list and all_agree([(kind.value_type, v) for v in value], printed)
    if pyarrow.types.is_floating(kind):
        code = "f" if kind == pyarrow.float32() else "d"
        real = REALS.get(printed, printed) if isinstance(printed, (str, int, float)) else None
        return real is not None and (struct.unpack(code, struct.pack(code, real))[0] == value
                                     or math.isnan(value) and math.isnan(real))
    if pyarrow.types.is_binary(kind):
        return value.hex() == printed
    return (type(value), value) == (type(printed), printed) or (value is True and printed == [])


def all_agree(parts, printed):
    return len(parts) == len(printed) and all(agrees(*part, other)
                                              for part, other in zip(parts, printed))


def printed_rows(path, *options):
    rows = defaultdict(list)
    result = run(CONTRAIL, "print", "--format=jsonl", path, *options, status=None)
    for line in result.stdout.split("\n")[:-1]:
        time_ns, name, cpu, fields, context = json.loads(
            line, object_pairs_hook=lambda pairs: Members(value for _, value in pairs))
        rows[name].append((time_ns, cpu, fields, context))
    return rows, result.returncode


def row_agrees(schema, row, printed):
    time_ns, cpu, fields, context = printed
    return row[:2] == (time_ns, cpu) and all_agree(list(zip(schema.types, row))[3:],
                                                   fields + context)


def assert_as_printed(path, *words, **options):
    printed, status = printed_rows(path, *words)
    if status == 1:
        with pytest.raises(contrail.Error):
            contrail.open(path, **options).tables()
        return
    layouts = defaultdict(list)
    for name, table in contrail.open(path, **options).tables().items():
        table = pyarrow.table(table)
        table.validate(full=True)
        rows = list(zip(*(column.to_pylist() for column in table.columns)))
        layouts[name if name in printed else name.rpartition("#")[0]].append((table.schema, rows))
    assert layouts.keys() == printed.keys()
    for name, tables in layouts.items():
        assert sum(len(rows) for _, rows in tables) == len(printed[name])
        # A table has one boot after another, where `print` merges those that overlap.
        queues = defaultdict(list)
        for number, (schema, rows) in enumerate(tables):
            for row in reversed(rows):
                queues[number, row[2]].append((schema, row))
        for expected in printed[name]:
            queue = next((queue for queue in queues.values()
                          if queue and row_agrees(*queue[-1], expected)), None)
            assert queue, (name, expected, [queue[-1][1] for queue in queues.values() if queue])
            queue.pop()


@pytest.mark.parametrize("case", VALID)
def test_public_case(case):
    assert_as_printed(SHARED / "ctf" / case)


@pytest.mark.parametrize("seed", range(150))
def test_random_trace(tmp_path, seed):
    random_ctf.write_trace(tmp_path / "trace", seed)
    assert_as_printed(tmp_path / "trace")


@pytest.mark.parametrize("words, options", [
    ([], {}),
    (["--begin=0.1", "--end=0.3", "--cpu=1"], {"begin": 0.1, "end": "0.3", "cpu": 1}),
    (["--time=start", "--event=sched*", "--event=irq*"],
     {"time": "start", "event": ["sched*", "irq*"]}),
    (["--where", "next_comm == ACS"], {"where": "next_comm == ACS"}),
])
@pytest.mark.parametrize("name", ["flight.log", "crash.log"])
def test_recording(name, words, options):
    assert_as_printed(ROOT / "examples" / name, *words, **options)


def test_extremes_and_text_that_is_not_utf_8(tmp_path):
    write_trace(tmp_path, stream=[packet([reading(1, 1, -2**63, 2**64 - 1, math.inf),
                                          note(2, b"a\xff\xc3\xa9\xe2\x82\xed\xa0\x80z")])])
    assert_as_printed(tmp_path)
    row, = pyarrow.table(contrail.open(tmp_path).table("reading", labels=True)).to_pylist()
    assert (row["range"], row["state_label"]) == ({"low": -2**63, "high": 2**64 - 1}, "busy")


def test_addresses_get_their_symbols(tmp_path):
    elf = tmp_path / "app"
    run("cc", "-no-pie", "-xc", "-", "-o", elf, stdin=b"int main(void) { return 0; }")
    symbols = run("nm", elf).stdout
    address = int(next(line for line in symbols.splitlines() if line.endswith(" main"))[:16], 16)
    trace = write_trace(tmp_path / "trace", METADATA.replace("u32 n;", "u32 addr;"),
                        stream=[packet([tick(1, address), tick(2, 1)])])
    assert_as_printed(trace, "-e", elf, elf=elf)
    rows = pyarrow.table(contrail.open(trace, elf=elf).table("tick"))
    assert [text and text[:4] for text in rows["addr_symbol"].to_pylist()] == ["main", None]


def test_events_of_one_name_with_other_fields_are_never_left_out(tmp_path):
    more = "event { name = tick; id = 4; stream_id = 0; fields := struct { u8 %s; }; };"
    events = [packet([tick(1, 7), event(2, 4, b"\x08"), tick(3, 9)])]
    trace = contrail.open(write_trace(tmp_path, METADATA + more % "cpu", stream=events))
    assert_as_printed(tmp_path)
    assert list(trace.tables()) == ["tick#1", "tick#2"]
    assert pyarrow.table(trace.table("tick#1"))["n"].to_pylist() == [7, 9]
    assert pyarrow.table(trace.table("tick#2"))["cpu_2"].to_pylist() == [8]
    with pytest.raises(OSError, match="tick#1"):
        pyarrow.table(trace.table("tick"))
