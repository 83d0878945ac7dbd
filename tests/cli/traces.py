"""Small CTF traces with known contents, and traces from real tracers."""

import json
import struct

import pytest

from harness import BUILD, ROOT, contrail, run, tool

PACKET_SIZE = 512
EPOCH_S = 1_700_000_000  # 2023-11-14 22:13:20 UTC

METADATA = """/* CTF 1.8 */
typealias integer { size = 8; align = 8; } := u8;
typealias integer { size = 32; align = 8; } := u32;
typealias integer { size = 64; align = 8; } := u64;
trace {
    major = 1; minor = 8; byte_order = le; uuid = "00000000-0000-0000-0000-000000000000";
    packet.header := struct { u32 magic; u32 stream_id; u64 stream_instance_id; };
};
clock { name = c; freq = 1000000000; offset_s = 1700000000; absolute = true; };
typealias integer { size = 32; align = 8; map = clock.c.value; } := time32;
typealias integer { size = 64; align = 8; map = clock.c.value; } := time64;
stream {
    id = 0;
    packet.context := struct {
        time64 timestamp_begin; time64 timestamp_end; u32 content_size; u32 packet_size;
        u32 packet_seq_num; u32 events_discarded; u32 cpu_id;
    };
    event.header := struct { u8 id; time32 timestamp; };
};
event { name = "tick"; id = 0; stream_id = 0; fields := struct { u32 n; }; };
event { name = "note"; id = 1; stream_id = 0; fields := struct { string text; }; };
event {
    name = "reading"; id = 2; stream_id = 0;
    fields := struct {
        enum : u8 { idle, busy } state;
        struct { integer { size = 64; align = 8; signed = true; } low; u64 high; } range;
        floating_point { exp_dig = 11; mant_dig = 53; align = 8; } real;
    };
};
event { name = "UNRELIABLE_TIME"; id = 3; stream_id = 0; fields := struct { u64 duration_ns; }; };
"""
HEADER = struct.Struct("<IIQQQIIIII")
PACKET_SIZE_OFFSET = 36


def event(time, class_id, payload):
    return time, struct.pack("<BI", class_id, time % 2**32) + payload


def tick(time, n):
    return event(time, 0, struct.pack("<I", n))


def note(time, text):
    return event(time, 1, text + b"\0")


def reading(time, state, low, high, real):
    return event(time, 2, struct.pack("<BqQd", state, low, high, real))


def packet(events, cpu=0, sequence=0, discarded=0, size=PACKET_SIZE, end=None):
    body = b"".join(data for _, data in events)
    size = max(size, HEADER.size + len(body))
    return (HEADER.pack(0xC1FC1FC1, 0, cpu, events[0][0], end or events[-1][0],
                        8 * (HEADER.size + len(body)), 8 * size, sequence, discarded, cpu)
            + body).ljust(size, b"\0")


def tick_packets(count, per_packet=10, cpu=0):
    """Tick n is at n + 1 milliseconds."""
    return [packet([tick((n + 1) * 10**6, n) for n in range(i * per_packet, (i + 1) * per_packet)],
                   cpu, i) for i in range(count)]


def write_trace(directory, metadata=METADATA, **streams):
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "metadata").write_text(metadata)
    for name, packets in streams.items():
        (directory / name).write_bytes(b"".join(packets))
    return directory


def parse_events(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def events_of(*arguments, **options):
    return parse_events(contrail("print", "--format=jsonl", *arguments, **options))


def ticks_in(events):
    return [event["fields"]["n"] for event in events if event["name"] == "tick"]


def assert_same_text(ours, theirs):
    """Line by line, because pytest takes minutes to explain two long texts."""
    for line, other in zip(ours.split("\n"), theirs.split("\n"), strict=True):
        assert line == other


def assert_prints_as_babeltrace(*arguments, **options):
    ours = contrail("print", *arguments, **options).stdout
    assert ours
    assert_same_text(ours, run(tool("babeltrace2"), *arguments, **options).stdout)


def record_ust(directory, *arguments, channel="--blocking-timeout=inf", contexts="",
               program=BUILD / "ust_workload"):
    tool("lttng-sessiond")
    if not program.exists():
        pytest.skip("liblttng-ust-dev is not installed")
    if run("unshare", "--map-root-user", "--mount", "true", status=None).returncode != 0:
        pytest.skip("this user may not create namespaces")
    run(ROOT / "tests/ust/record.sh", directory, channel, contexts, program, *arguments)
    return directory
