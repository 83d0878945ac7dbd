import json
import struct
from collections import Counter

from harness import contrail, shared
from traces import (EPOCH_S, METADATA, event, events_of, note, packet, tick, tick_packets,
                    write_trace)


def info_of(*arguments):
    return json.loads(contrail("info", "--json", *arguments).stdout)


def troubled_trace(directory):
    return write_trace(
        directory, METADATA + r'env { bsp = "leon\033[2J"; cores = 2; };',
        a=[packet([tick(100, 0), event(150, 3, struct.pack("<Q", 40))]),
           packet([tick(200, 1)], 0, 3, 5)],
        b=[packet([note(120, b"x"), tick(900, 2)], 1, 0, 2)])


def test_json(tmp_path):
    info = info_of(troubled_trace(tmp_path))
    assert (info["events"], info["lost"], info["lost_packets"], info["damaged"]) == (5, 7, 2, 0)
    assert (info["begin_ns"], info["duration_ns"]) == (EPOCH_S * 10**9 + 100, 800)
    assert info["event_counts"] == {"tick": 3, "UNRELIABLE_TIME": 1, "note": 1}
    assert info["unreliable_time"] == {"count": 1, "duration_ns": 40}
    assert [(cpu["cpu"], cpu["events"], cpu["lost"]) for cpu in info["cpus"]] == [(0, 3, 5),
                                                                                  (1, 2, 2)]
    assert info["traces"][0]["env"] == {"bsp": "leon\033[2J", "cores": 2}


def test_text(tmp_path):
    text = contrail("info", troubled_trace(tmp_path), "--clock-gmt").stdout
    for part in (r"bsp: leon\x1b[2J", "0.000000800 s", "from 2023-11-14 22:13:20.000000100",
                 "7 events, 2 packets", "unreliable in 1 place, for 0.000000040 s", "3  tick"):
        assert part in text


def test_filters_narrow_the_counts(tmp_path):
    troubled_trace(tmp_path)
    assert info_of(tmp_path, "--cpu", "1")["lost"] == 2
    assert info_of(tmp_path, "--where", "n > 0")["events"] == 2
    assert info_of(tmp_path, "--begin", "+1ns", "--event", "tick")["duration_ns"] == 700


def test_threads_that_share_a_stream_count_each_packet_once(tmp_path):
    body = tick_packets(1, 2000)[0]
    packets = [body[:16] + struct.pack("<QQ", i * 2**32, (i + 1) * 2**32) + body[32:40]
               + struct.pack("<II", i, i // 2) + body[48:] for i in range(600)]
    write_trace(tmp_path, stream=packets)
    info = info_of(tmp_path)
    assert (info["events"], info["lost"], info["warnings"]) == (1_200_000, 299, [])
    assert info == info_of(tmp_path, "--event", "*")


def test_a_step_back_between_two_threads_shares_is_told_of(tmp_path):
    write_trace(tmp_path, stream=[
        packet([tick(start * 10**6 + n, n) for n in range(120_000)], 0, sequence)
        for sequence, start in enumerate([1, 5, 2, 6])])
    for _ in range(20):
        assert "time goes backwards" in contrail("info", tmp_path).stderr


def test_recording_counts_as_its_conversion_and_its_text_do(tmp_path):
    capture = shared("captures/rtems6-arm-smp/overflow.bin")
    contrail("convert", capture, "-o", tmp_path)
    direct, converted = info_of(capture), info_of(tmp_path)
    assert direct["event_counts"] == Counter(event["name"] for event in events_of(capture))
    assert direct["lost"] > 0 and "realview" in direct["summary"][0]
    for key in ("events", "lost", "duration_ns", "cpus", "event_counts", "unreliable_time"):
        assert direct[key] == converted[key]
