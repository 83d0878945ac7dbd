"""libcontrail, as its users get it."""

import json
import os
import re
import struct
from collections import Counter

import pytest

import random_ctf
from harness import BUILD, ROOT, SANITIZER_FLAGS, contrail, run, shared, tool
from traces import METADATA, event, events_of, note, packet, reading, tick_packets, write_trace


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    directory = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD / "src", "--prefix", directory)
    return directory


@pytest.mark.parametrize("compiler", ["cc", "c++"])
def test_example_builds_from_the_installation(prefix, tmp_path, compiler):
    search = {"PKG_CONFIG_PATH": str(next(prefix.rglob("contrail.pc")).parent)}
    flags = run("pkg-config", "--cflags", "--libs", "contrail", env=os.environ | search).stdout
    example = tmp_path / "switches"
    run(tool(compiler), "-Wall", "-Wextra", "-Werror", *SANITIZER_FLAGS,
        ROOT / "examples/library/switches.c", *flags.split(), "-o", example)

    metadata = METADATA.replace('"note"', '"sched_switch"').replace("string text",
                                                                    "u8 next_tid; string next_comm")
    trace = write_trace(tmp_path / "trace", metadata, stream=[packet([note(5, b"\x07ACS")], 2)])
    assert run(example, trace).stdout == "1700000000000000005 ns: CPU 2 runs 7 (ACS)\n"
    assert "No such file" in run(example, tmp_path / "absent", status=1).stderr


def test_only_the_public_names_are_exported(prefix):
    names = run("nm", "-D", "--defined-only", "-j", next(prefix.rglob("libcontrail.so"))).stdout
    assert names and all(name.startswith("contrail_") for name in names.split())


def test_recording_needs_no_converting():
    capture = shared("captures/rtems6-arm-smp/stream.bin")
    lines = run(BUILD / "library_example", capture).stdout.splitlines()
    assert len(lines) == len(events_of(capture, "--event", "sched_switch")) > 0


def test_a_relative_path_outlasts_a_change_of_directory(tmp_path):
    write_trace(tmp_path / "trace", stream=tick_packets(1000))
    assert run(BUILD / "library_dump", "trace", cwd=tmp_path).stdout.count("\n") == 10000


def test_fields_loss_and_damage(tmp_path):
    metadata = METADATA + """event { name = nested; id = 4; stream_id = 0; fields := struct {
        u8 count; u32 numbers[count]; struct { string word; } words[2];
        enum : u8 { a, b } tag; variant <tag> { u8 a; string b; } choice; }; };"""
    nested = event(2, 4, struct.pack("<BII", 2, 8, 9) + b"x\0yz\0\1text\0")
    write_trace(tmp_path, metadata, stream=[packet([reading(1, 1, -5, 2**64 - 1, 0.1)]),
                                            packet([nested], 0, 1, 6), b"rubbish" * 9])
    result = run(BUILD / "library_dump", tmp_path)
    assert list(map(json.loads, result.stdout.splitlines())) == [
        [0, None, {"state": "busy", "range": {"low": -5, "high": 2**64 - 1}, "real": 0.1}],
        [6, None, {"count": 2, "numbers": [8, 9], "words": [{"word": "x"}, {"word": "yz"}],
                   "tag": "b", "choice": "text"}]]
    assert "damage: " in result.stderr and "byte 1024" in result.stderr


def count_rows(*arguments):
    counts = Counter()
    for rows, name in re.findall(r"(?s)(\d+) rows of \d+ columns: (.*?)\n(?=\d+ rows|\Z)",
                                 run(BUILD / "library_tables", *arguments).stdout):
        counts[name] += int(rows)
    return counts


@pytest.mark.parametrize("seed", range(20))
def test_tables_have_every_event(tmp_path, seed):
    random_ctf.write_trace(trace := tmp_path / "trace", seed)
    assert count_rows(trace, "--labels") == Counter(each["name"] for each in events_of(trace))


def test_tables_of_the_analysis():
    flight = ROOT / "examples/flight.log"
    figures = json.loads(contrail("stats", "--json", flight).stdout)
    assert count_rows(flight, "--analysis")["interrupts"] == sum(
        each["duration"]["count"] for each in figures["interrupts"])
    assert "has no column" in run(BUILD / "library_tables", flight, "--table=jobs", "--column=x",
                                  status=1).stderr
