"""Converting CTF to CTF: versions, slices and what must survive them."""

import json
import re
import struct

import pytest
from harness import contrail, run, shared, tool
from random_ctf import write_trace

VERSIONS = ["1.8", "1.9", "2"]


def convert(source, output, *options, status=0):
    contrail("convert", source, "-o", output, *options, status=status)
    return output


def text(trace, *options):
    return contrail("print", trace, *options).stdout


def events(trace, *options):
    return [json.loads(line) for line in text(trace, "--format=jsonl", *options).split("\n")[:-1]]


def make(directory, metadata, data=b""):
    directory.mkdir(parents=True)
    (directory / "metadata").write_text(metadata)
    (directory / "stream").write_bytes(data)
    return directory


def ctf2(*members, **event):
    payload = {"type": "structure",
               "member-classes": [{"name": name, "field-class": kind} for name, kind in members]}
    fragments = [{"type": "preamble", "version": 2}, {"type": "data-stream-class"},
                 {"type": "event-record-class", "name": "e", "payload-field-class": payload,
                  **event}]
    return "".join(f"\x1e{json.dumps(fragment)}\n" for fragment in fragments)


def bits(kind, length=8, **more):
    return {"type": f"fixed-length-{kind}", "length": length, "byte-order": "little-endian", **more}


@pytest.mark.parametrize("seed", range(40))
def test_random_schemas_survive_every_version(tmp_path, seed):
    trace = tmp_path / "start"
    expected = write_trace(trace, seed)
    first_text = text(trace)
    for step, version in enumerate(["1.9", "2", "1.8"]):
        trace = convert(trace, tmp_path / str(step), f"--ctf={version}")
        assert [(e["time_ns"], e["name"], e["fields"]) for e in events(trace)] == expected
        assert text(trace) == first_text


@pytest.mark.parametrize("seed", range(40, 70))
def test_a_slice_holds_what_the_filter_shows(tmp_path, seed):
    trace = tmp_path / "start"
    expected = write_trace(trace, seed)
    filters = ["--begin", "+10us", "--event", "*" + expected[-1][1][-1]]
    piece = convert(trace, tmp_path / "slice", f"--ctf={VERSIONS[seed % 3]}", *filters)
    assert text(piece, "--clock-cycles") == text(trace, "--clock-cycles", *filters) != ""


@pytest.mark.parametrize("seed", range(70, 85))
def test_babeltrace_reads_what_we_rewrite(tmp_path, seed):
    trace = tmp_path / "start"
    write_trace(trace, seed)
    back = convert(convert(trace, tmp_path / "2", "--ctf=2"), tmp_path / "back")
    piece = convert(trace, tmp_path / "slice", "--event", "*")
    for rewritten in (back, piece):
        result = run(tool("babeltrace2"), rewritten)
        assert result.stderr == ""
        # Babeltrace 2.0 shows an empty string as the field's previous value.
        pattern = re.escape(text(trace)).replace('""', r'"(?:[^"\\]|\\.)*"')
        assert re.fullmatch(pattern, result.stdout)


HINTED = """/* CTF 1.9 */
typealias integer ( size = 8, unit = volt.milli ) := u8;
trace { major = 1; minor = 9; byte_order = le; board = [ 1, -2, [ "x" ], 2.5 ]; };
event {
    name = "frame";
    version = 2;
    owner = "a \\"*/\\" b";
    fields := struct {
        u8 $event ( format = "<{:02x}>" );
        integer ( size = 8, format = "{}!" ) _list[2];
        u8 bytes[2] ( printers = [ "ccsds", "hexdump" ] );
    } ( format = "*/ {event} {_list[1]} {bytes}", colour = "red" );
};
"""


@pytest.mark.parametrize("filters", [[], ["--event", "frame"]])
@pytest.mark.parametrize("version", VERSIONS)
def test_hints_versions_and_unknown_attributes_survive(tmp_path, version, filters):
    trace = make(tmp_path / "start", HINTED, b"\x0a\x01\x02hi")
    middle = convert(trace, tmp_path / "middle", f"--ctf={version}", *filters)
    assert text(middle) == text(trace)
    assert text(trace).startswith("frame: */ <0a> 2! 00000000 68 69 ")
    metadata = (convert(middle, tmp_path / "back", "--ctf=1.9") / "metadata").read_text()
    for kept in ["version = 2;", 'colour = "red"', "unit = volt.milli", '"ccsds", "hexdump"',
                 'board = [ 1, -2, [ "x" ], 2.5 ]', 'owner = "a \\"*\\057\\" b"']:
        assert kept in metadata


@pytest.mark.parametrize("reader", ["babeltrace", "babeltrace2"])
def test_other_readers_skip_our_annotations_silently(tmp_path, reader):
    old = convert(make(tmp_path / "start", HINTED, b"\x0a\x01\x02hi"), tmp_path / "old")
    result = run(tool(reader), old)
    assert "{ event = 10, _list = [ [0] = 1, [1] = 2 ]" in result.stdout
    assert result.stderr == ""


def test_foreign_attributes_of_ctf_2_survive_tsdl(tmp_path):
    theirs = {"example.org": {"deep": {"list": [1, None, True]}}}
    metadata = ctf2(("x", bits("unsigned-integer", attributes=theirs)),
                    ("b", {"type": "static-length-blob", "length": 1, "media-type": "image/png"}),
                    namespace="space", attributes=theirs)
    old = convert(make(tmp_path / "start", metadata, b"ab"), tmp_path / "old")
    written = (convert(old, tmp_path / "new", "--ctf=2") / "metadata").read_text()
    event = json.loads(written.split("\x1e")[-1])
    number, blob = (m["field-class"] for m in event["payload-field-class"]["member-classes"])
    assert event["attributes"] == number["attributes"] == theirs
    assert event["namespace"] == "space"
    assert blob["media-type"] == "image/png"


def test_context_fields_are_spelled_for_trace_compass(tmp_path):
    metadata = """/* CTF 1.9 */ trace { major = 1; minor = 9; byte_order = le; };
        env { domain = "ust"; };
        stream { event.context := struct { integer ( size = 8 ) vtid; }; };
        event { name = e;
                fields := struct { integer ( size = 8 ) x[stream.event.context.vtid]; }; };"""
    trace = make(tmp_path / "start", metadata, b"\x01\x07")
    for version, spelling in [("1.8", " _vtid;"), ("2", '"name":"_vtid"')]:
        output = convert(trace, tmp_path / version, f"--ctf={version}")
        assert spelling in (output / "metadata").read_text()
        assert text(output) == "e: { vtid = 1 }, { x = [ [0] = 7 ] }\n"
    other = make(tmp_path / "other", metadata.replace('"ust"', '"bare"'), b"\x01\x07")
    assert '"name":"vtid"' in (convert(other, tmp_path / "o", "--ctf=2") / "metadata").read_text()


ONLY_IN_2 = [
    ("a boolean", bits("boolean"), b"\x01"),
    ("a bit map", bits("bit-map", flags={"on": [[0, 0]]}), b"\x01"),
    ("a variable-length integer", {"type": "variable-length-signed-integer"}, b"\xc0\xbb\x78"),
    ("a UTF-16", {"type": "null-terminated-string", "encoding": "utf-16le"}, b"\xe9\0\0\0"),
    ("a reversed bit order", bits("unsigned-integer", **{"bit-order": "last-to-first"}), b"\x01"),
    ("an optional", {"type": "optional", "selector-field-location": {"path": ["n"]},
                     "selector-field-ranges": [[1, 1]], "field-class": bits("signed-integer")},
     b"\xff"),
    ("a variant option", {"type": "variant", "selector-field-location": {"path": ["n"]},
                          "options": [{"selector-field-ranges": [[1, 1]],
                                       "field-class": bits("signed-integer")}]}, b"\xff"),
]


@pytest.mark.parametrize("construct, kind, data", ONLY_IN_2, ids=[case[0] for case in ONLY_IN_2])
def test_what_a_version_lacks_is_refused_by_name(tmp_path, construct, kind, data):
    metadata = ctf2(("n", bits("unsigned-integer")), ("odd", kind))
    trace = make(tmp_path / "start", metadata, b"\x01" + data)
    for version in ("1.8", "1.9"):
        error = contrail("convert", trace, "-o", tmp_path / "no", f"--ctf={version}",
                         status=1).stderr
        assert f"CTF {version} cannot express {construct}" in error
        assert "`odd` in the payload of event `e`" in error
        assert not (tmp_path / "no").exists()
    for name, filters in [("whole", []), ("slice", ["--event", "e"])]:
        assert text(convert(trace, tmp_path / name, "--ctf=2", *filters)) == text(trace) != ""


LOSSY = """/* CTF 1.8 */
typealias integer { size = 32; } := u32;
trace { major = 1; minor = 8; byte_order = le; packet.header := struct { u32 magic; }; };
stream {
    packet.context := struct { u32 timestamp_begin; u32 timestamp_end; u32 packet_size;
                               u32 events_discarded; u32 packet_seq_num; };
    event.header := struct { u32 timestamp; };
};
event { name = tick; fields := struct { u32 n; }; };
"""


def lossy_trace(directory):
    """Five events are lost before 20 ns, two packets before 30 and nine events before 40."""
    packets = [(10, 0, 0), (20, 5, 1), (30, 5, 4), (40, 14, 5)]
    return make(directory, LOSSY, b"".join(
        struct.pack("<8I", 0xC1FC1FC1, time, time, 256, discarded, number, time, time)
        for time, discarded, number in packets))


@pytest.mark.parametrize("filters, lost", [
    ([], 14), (["--event", "tick"], 14), (["--where", "n == 10"], 14), (["--where", "n == 40"], 14),
    (["--end", "+5ns"], 5), (["--begin", "+25ns"], 9)])
def test_loss_counts_survive(tmp_path, filters, lost):
    output = convert(lossy_trace(tmp_path / "start"), tmp_path / "out", *filters)
    assert json.loads(contrail("info", "--json", output).stdout)["lost"] == lost
    warnings = run(tool("babeltrace2"), output).stderr
    counts = re.findall(r"discarded (\d+) events between \[(.*?)\]", warnings)
    assert sum(int(count) for count, _ in counts) == lost
    assert counts[0][1].endswith("30" if lost == 9 else "10")
    assert ("discarded 2 packets" in warnings) == (lost == 14)


def test_a_loss_at_the_end_of_a_slice_gets_an_event_within_the_chosen_times(tmp_path):
    output = convert(lossy_trace(tmp_path / "start"), tmp_path / "out", "--end", "+5ns")
    assert [(e["time_ns"], e["name"], e["fields"]) for e in events(output)] == [
        (10, "tick", {"n": 10}), (15, "EVENTS_LOST", {"count": 5})]
    assert "0000010] and [00:00:00.000000020]" in run(
        tool("babeltrace2"), "--clock-gmt", output).stderr


@pytest.mark.parametrize("context, data, names", [
    ("integer { size = 3; } a; string s; u32 n; u32 list[n]; struct { u32 x; } pairs[2];",
     b"\1name\0\1\0\0\0" + bytes(12), ["tick", "EVENTS_LOST"]),
    ("enum : u32 { a = 1 } tag; variant <tag> { u32 a; } v;", b"\1" + bytes(7), ["tick"])],
    ids=["blank", "none is valid"])
def test_the_event_for_a_loss_has_a_valid_context(tmp_path, context, data, names):
    metadata = LOSSY.replace("event.header",
                             f"event.context := struct {{ {context} }}; event.header")
    trace = make(tmp_path / "start", metadata, b"".join(
        struct.pack("<7I", 0xC1FC1FC1, n, n, 256 + 8 * len(data), 5 * n, n, n) + data + bytes(4)
        for n in range(2)))
    output = convert(trace, tmp_path / "out", "--end", "+0ns")
    assert [event["name"] for event in events(output)] == names
    assert "discarded 5 events" in run(tool("babeltrace2"), output).stderr


@pytest.mark.parametrize("version", VERSIONS)
def test_a_clock_that_no_field_sets_keeps_its_one_time(tmp_path, version):
    clock = {"type": "clock-class", "id": "c", "frequency": 10,
             "offset-from-origin": {"seconds": 7}}
    metadata = ctf2(("n", bits("unsigned-integer"))).replace(
        '{"type": "data-stream-class"',
        json.dumps(clock) + '\n\x1e{"type": "data-stream-class", "default-clock-class-id": "c"')
    trace = make(tmp_path / "start", metadata, b"\1\2")
    assert [event["time_ns"] for event in events(trace)] == [7 * 10**9] * 2
    assert events(convert(trace, tmp_path / "out", f"--ctf={version}")) == events(trace)


def test_a_damaged_trace_becomes_a_sound_one_that_shows_the_gap(tmp_path):
    trace = lossy_trace(tmp_path / "start")
    data = bytearray((trace / "stream").read_bytes())
    data[32:36] = b"junk"
    (trace / "stream").write_bytes(data)
    output = convert(trace, tmp_path / "out", status=3)
    assert [event["fields"]["n"] for event in events(output)] == [10, 30, 40]
    assert "discarded 1 packet" in run(tool("babeltrace2"), output).stderr


@pytest.mark.parametrize("filters", [[], ["--event", "tick"]])
def test_nested_traces_are_replaced_only_with_force_and_never_the_input(tmp_path, filters):
    source = lossy_trace(tmp_path / "start" / "uid" / "64-bit").parents[1]
    before = text(source)
    output = convert(source, tmp_path / "out", *filters)
    (output / "uid" / "64-bit" / "notes.txt").write_text("")
    convert(source, output, *filters, status=1)
    convert(source, output, "--force", "--ctf=2", *filters)
    assert text(output) == before
    assert (output / "uid" / "64-bit" / "notes.txt").exists()
    convert(source, source, "--force", *filters, status=1)
    assert text(source) == before


def test_an_empty_slice_and_an_unknown_version_are_errors(tmp_path):
    trace = lossy_trace(tmp_path / "start")
    convert(trace, tmp_path / "out", "--begin", "+1s", status=1)
    convert(trace, tmp_path / "out", "--ctf=3", status=2)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("version", VERSIONS)
def test_a_recording_converts_to_each_version_whole_or_in_part(tmp_path, version):
    recording = shared("captures/rtems6-arm-smp/large.bin")
    window = ["--begin", "+20ms", "--end", "+40ms", "--cpu", "0,1"]
    whole = convert(recording, tmp_path / "whole", f"--ctf={version}")
    piece = convert(recording, tmp_path / "piece", f"--ctf={version}", *window)
    assert text(piece) == text(whole, *window) == text(recording, *window) != ""


def test_a_slice_of_a_live_input_keeps_the_capture(tmp_path):
    data = shared("captures/rtems6-arm-smp/large.bin").read_bytes()
    contrail("convert", "-", "-o", tmp_path, "--event", "sched_switch", stdin=data)
    assert (tmp_path / "capture.bin").read_bytes() == data
    assert {event["name"] for event in events(tmp_path, "--end", "+50ms")} == {"sched_switch"}
