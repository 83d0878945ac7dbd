"""Streams with no packets: damage, unused room, doubtful time, and metadata kept elsewhere."""
import json
import random
import re
import socket
import struct
import threading

import pytest

from damaging import DAMAGES, Specimen
from harness import ROOT, contrail, run, shared, tool, wait_until
from other_tracers import ZEPHYR, write_trace, zephyr_story
from view_server import serve

METADATA = """/* CTF 1.8 */
typealias integer { size = 8; align = 8; } := u8;
typealias integer { size = 32; align = 8; } := u32;
trace { major = 1; minor = 8; byte_order = le; };
stream { event.header := struct { integer { size = BITS; align = 8; } timestamp; u8 id; }; };
event { name = "tick"; id = 1; fields := struct { u32 n; }; };
event { name = "boot"; id = 0x42; fields := struct { u32 n; }; };
"""
TIMES = [1000 + 70000 * n for n in range(1000)]


def ticks(times, bits=32):
    form = "<IBI" if bits == 32 else "<QBI"
    return b"".join(struct.pack(form, time % 2**bits, 1, n) for n, time in enumerate(times))


def write(path, stream, bits=32):
    path.mkdir(exist_ok=True)
    (path / "metadata").write_text(METADATA.replace("BITS", str(bits)))
    (path / "stream").write_bytes(stream)
    return path


def read(*arguments, **options):
    text = contrail("print", "--clock-cycles", *arguments, **options).stdout
    return [(int(time), int(n)) for time, n in re.findall(r"\[(\d+)\].* n = (\d+)", text)]


WHOLE = ticks(TIMES)
TRUE = [(time, n) for n, time in enumerate(TIMES)]


@pytest.mark.parametrize("stream, lost", [
    (b"*** Booting Zephyr OS build v4.1.0 ***\r\n" + WHOLE, 2),
    (WHOLE[:2704] + b"\x77" + WHOLE[2705:], 5),
    (WHOLE[:2703] + b"\x77" + WHOLE[2704:], 5),
    (WHOLE[:2700] + WHOLE[2703:], 5),
    (WHOLE[:4500] + bytes(50000) + WHOLE[4500:], 4),
    (WHOLE + random.Random(1).randbytes(20000), 2),
    (WHOLE + struct.pack("<IBI", 0x20001000, 1, 0) + b"\xaa" * 1000, 2),
], ids=["banner", "id", "time", "dropped bytes", "zeros", "other memory", "a likeness"])
def test_reading_goes_on_after_damage_and_invents_nothing(tmp_path, stream, lost):
    events = read(write(tmp_path, stream), status=3)
    assert set(events) <= set(TRUE) and len(events) >= len(TRUE) - lost


@pytest.mark.parametrize("name", DAMAGES)
def test_seeded_damage_costs_few_events_and_invents_none(tmp_path, name):
    whole = write_trace(tmp_path / "whole", ZEPHYR, zephyr_story(40))
    specimen = Specimen(whole, tmp_path / "copy")
    tally = specimen.tally(DAMAGES[name], 25)
    assert tally["recovered"] > 0.95 * tally["possible"]
    assert tally["invented"] == tally["altered"] == tally["false wraps"] == 0


@pytest.mark.parametrize("count", [1, 7, 5000])
def test_zeros_after_the_last_event_are_the_end(tmp_path, count):
    assert read(write(tmp_path, WHOLE + bytes(count))) == TRUE


def test_long_pauses_are_not_damage(tmp_path):
    times = [n * 1000 + n // 10 * 3 * 10**9 for n in range(1, 100)]
    assert [time for time, _ in read(write(tmp_path, ticks(times)))] == times


def test_the_memory_past_a_real_buffer_yields_no_event():
    result = contrail("info", "--json", shared("foreign/zephyr-ram-overrun"), status=3)
    assert json.loads(result.stdout)["events"] == 130


SWAPPED = TIMES[:500] + [TIMES[501], TIMES[500]] + TIMES[502:]


@pytest.mark.parametrize("times, bits", [(SWAPPED, 32), (TIMES + TIMES, 64)],
                         ids=["swapped", "falls back"])
def test_time_that_goes_back_is_doubtful_and_converts(tmp_path, times, bits):
    trace = write(tmp_path / "trace", ticks(times, bits), bits)
    assert [time for time, _ in read(trace)] == times
    contrail("convert", trace, "-o", tmp_path / "out")
    text = run(tool("babeltrace2"), "--clock-cycles", tmp_path / "out").stdout
    assert (text.count("tick:"), text.count("UNRELIABLE_TIME")) == (len(times), 1)
    assert read(tmp_path / "out")[-1][0] - times[0] == len(times) // 1000 * (TIMES[-1] - TIMES[0])
    (tmp_path / "rules").write_text("event tick spacing_max <= 1s\n")
    for path in trace, tmp_path / "out":
        assert "inconclusive" in contrail("check", "--rules", tmp_path / "rules", path,
                                          status=3).stdout


def test_a_counter_that_begins_again_and_again_loses_no_event(tmp_path):
    times = [n % 5 * 10**9 for n in range(12)]
    assert [time for time, _ in read(write(tmp_path, ticks(times, 64), 64))] == times


def test_metadata_kept_elsewhere(tmp_path):
    metadata = write(tmp_path / "trace", b"") / "metadata"
    (tmp_path / "dump.bin").write_bytes(WHOLE)
    assert read("--metadata", metadata, tmp_path / "dump.bin") == TRUE
    assert read("--metadata", metadata, "-", stdin=WHOLE) == TRUE
    assert read("--metadata", metadata, "--limit", 94, tmp_path / "dump.bin") == TRUE[:10]
    contrail("convert", "--metadata", metadata, "-", "-o", tmp_path / "out", stdin=WHOLE)
    assert read(tmp_path / "out") == TRUE


def test_metadata_for_a_socket(tmp_path):
    def send():
        with server.accept()[0] as connection:
            connection.sendall(WHOLE)
    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=send, daemon=True).start()
        address = f"tcp://127.0.0.1:{server.getsockname()[1]}"
        assert read("--metadata", write(tmp_path, b"") / "metadata", address) == TRUE


@pytest.mark.parametrize("has_packets", [False, True])
def test_a_live_stream_shows_before_its_end(tmp_path, has_packets):
    """It comes in pieces that end anywhere. The bare one has a log line in it."""
    trace = write_trace(tmp_path / "trace", ZEPHYR, zephyr_story(40))
    stream = (trace / "stream").read_bytes()
    (trace / "stream").write_bytes(stream[:9000] + b"a line of the log\n" + stream[9000:])
    if has_packets:
        contrail("convert", ROOT / "examples/flight.log", "-o", tmp_path / "out")
        trace = tmp_path / "out/kernel"
    path = max((each for each in trace.iterdir() if each.name != "metadata"),
               key=lambda each: each.stat().st_size)
    stream, status = path.read_bytes(), 0 if has_packets else 3
    with serve("--metadata", trace / "metadata", path, status=status) as server:
        expected = list(server.events())
    with serve("--metadata", trace / "metadata", "-", status=status) as server:
        for at in range(0, len(stream), 1001):
            server.process.stdin.write(stream[at:at + 1001])
            server.process.stdin.flush()
            assert server.ask("outline")["is_live"]
        wait_until(lambda: server.ask("outline")["events"] > 0.9 * len(expected))
        server.process.stdin.close()
        server.process.stdin = None
        wait_until(lambda: not server.ask("outline")["is_live"])
        assert list(server.events()) == expected
