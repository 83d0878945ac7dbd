"""--begin and --end, and the slices that they make, at the edges of packets and losses."""

import json
import re

import pytest

from harness import contrail, run, tool
from traces import METADATA, events_of, packet, tick, ticks_in, write_trace

MS = 10**6


def losses(trace, *options):
    """The count of each, and the milliseconds between which it lies."""
    warnings = contrail("print", "--clock-gmt", trace, *options).stderr
    return [(int(count), (int(begin) - 20 * 10**9) // MS, (int(end) - 20 * 10**9) // MS)
            for count, begin, end in re.findall(
                r"(\d+) events discarded between \[22:13:(\d+)\] and \[22:13:(\d+)\]",
                warnings.replace(".", ""))]


@pytest.mark.parametrize("count", [1, 50_000], ids=["one event", "several packets' worth"])
@pytest.mark.parametrize("options", [["--begin", "+0"], ["--event", "tick"], ["--end", "+600ms"]])
def test_a_slice_leaves_a_loss_as_wide_as_it_was(tmp_path, count, options):
    lossy = [tick(200 * MS + 1000 * n, n) for n in range(count)]
    trace = write_trace(tmp_path / "trace", stream=[
        packet([tick(100 * MS, 0)]), packet(lossy, 0, 1, 9, end=900 * MS),
        packet([tick(1000 * MS, 0)], 0, 2, 9)])
    assert losses(trace) == [(9, 100, 900)]
    contrail("convert", trace, *options, "-o", tmp_path / "slice")
    assert losses(tmp_path / "slice") == [(9, 100, 900)]
    assert ticks_in(events_of(tmp_path / "slice")) == ticks_in(events_of(trace, *options))
    assert run(tool("babeltrace2"), tmp_path / "slice").stdout.count("tick") > count


@pytest.mark.parametrize("begin, lost", [("+50ms", 7), ("+300ms", 0), ("1700000000.4", 0)])
def test_a_loss_before_the_first_event_is_left_out_like_any_other(tmp_path, begin, lost):
    trace = write_trace(tmp_path / "trace", stream=[
        packet([tick(100 * MS, 0)], 0, 0, 7, end=200 * MS), packet([tick(800 * MS, 1)], 0, 1, 7)])
    assert losses(trace, "--begin", begin) == [(7, 100, 200)] * bool(lost)
    contrail("convert", trace, "--begin", begin, "-o", tmp_path / "slice")
    for arguments in [trace, "--begin", begin], [tmp_path / "slice"]:
        assert json.loads(contrail("info", "--json", *arguments).stdout)["lost"] == lost


def test_the_end_of_a_slice_counts_from_the_first_event_and_not_from_a_loss(tmp_path):
    lossy = bytearray(packet([tick(800 * MS, 1)], 0, 0, 7, end=1200 * MS))
    lossy[16:24] = (100 * MS).to_bytes(8, "little")
    trace = write_trace(tmp_path / "trace", stream=[lossy])
    contrail("convert", trace, "--end", "+500ms", "-o", tmp_path / "slice")
    assert losses(tmp_path / "slice") == losses(trace) == [(7, 100, 1200)]


@pytest.mark.parametrize("begin", ["+500ms", "+3s"])
def test_begin_does_not_hide_that_a_stream_was_cut_off_earlier(tmp_path, begin):
    whole = [packet([tick(n * 50 * MS, n)], 0, n) for n in range(80)]
    cut = [packet([tick(n * 50 * MS, n)], 1, n) for n in range(3)]
    write_trace(tmp_path, whole=whole, cut=[b"".join(cut)[:-100]])
    assert "cut short" in contrail("print", tmp_path, "--begin", begin, status=3).stderr


def test_begin_finds_an_event_that_is_stamped_after_its_packets_end(tmp_path):
    write_trace(tmp_path, stream=[
        packet([tick(0, 0)]), packet([tick(100 * MS, 1), tick(700 * MS, 2)], 0, 1, end=200 * MS),
        packet([tick(800 * MS, 3)], 0, 2)])
    assert ticks_in(events_of(tmp_path, "--begin", "+500ms")) == [2, 3]


def test_a_file_of_several_stream_classes_is_not_sliced_into_nonsense(tmp_path):
    stream = re.search(r"stream {.*?\n};", METADATA, re.S)[0]
    metadata = (METADATA + stream.replace("id = 0", "id = 1")
                + 'event { name = "tock"; id = 0; stream_id = 1; fields := struct { u32 m; }; };')
    other = bytearray(packet([tick(2, 1)], 0, 1))
    other[4] = 1
    trace = write_trace(tmp_path / "trace", metadata, stream=[packet([tick(1, 0)]), other])
    assert [event["name"] for event in events_of(trace)] == ["tick", "tock"]
    result = contrail("convert", trace, "--begin", "+0", "-o", tmp_path / "slice", status=1)
    assert "several stream classes" in result.stderr
