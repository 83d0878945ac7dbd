"""Input that is unusual but sound, and must give the right answer or a clear one."""

import pytest

from harness import contrail
from maps_harness import Play
from metadata_text import BYTE, CTF2, OLD, event, event2, fragment, show, structure
from traces import events_of

SIGNED = "integer { size = 8; signed = true; base = %d; }"
FIELDS = event(f"{SIGNED % 16} hex; {SIGNED % 10} plain; enum : u8 {{ low = 1 }} bits;"
               "string text; u8 list[1];")


@pytest.fixture
def trace(tmp_path):
    show(tmp_path, OLD + FIELDS, b"\xfe\xfe\x117\0\1")
    return tmp_path


@pytest.mark.parametrize("test, holds", [
    ("hex == 0xfe", True), ("hex == -2", True), ("hex != 0xFE", False), ("hex < 0x80", True),
    ("plain == 0xfe", False), ("bits & 0xf == 'low'", True), ("bits == 'low'", False),
])
def test_where_takes_a_value_as_it_is_printed(trace, test, holds):
    result = contrail("print", trace, "--where", test)
    assert bool(result.stdout) == holds and not result.stderr


@pytest.mark.parametrize("test", ["plain == '-2'", "text == 7", "list == 1", "plain ~ '*'",
                                  "text & 1"])
def test_where_points_out_a_test_that_can_never_hold(trace, test):
    result = contrail("print", trace, "--where", test)
    assert not result.stdout and f"'{test.split()[0]}' is of a type that cannot" in result.stderr


def test_a_mask_is_whole(trace):
    assert "a mask" in contrail("print", trace, "--where", "hex & 1.5", status=2).stderr


def test_a_negative_beginning_is_not_taken_to_count_from_the_end_in_silence(tmp_path):
    show(tmp_path, OLD + "stream { event.header := struct { u8 timestamp; }; };" + event(""), b"\1")
    assert "does not count from the end" in contrail("print", tmp_path, "--begin=-5ms").stderr


def test_a_line_comment_ends_at_a_lone_carriage_return(tmp_path):
    text = (OLD + "// A comment.\n" + event("u8 a;")).replace("\n", "\r")
    assert show(tmp_path, text, b"\7") == "e: { a = 7 }\n"


@pytest.mark.parametrize("metadata, message", [
    (OLD + f"clock {{ name = c; offset_s = {2**63}; }};", "`offset_s` must be below 2^63"),
    (CTF2 + fragment("clock-class", id="c", frequency=1, offset_from_origin={"seconds": 2**63}),
     "`seconds` must be below 2^63"),
    (CTF2 + '\x1e{/* " */ "type": "event-record-class"}', "invalid JSON: unexpected `/`"),
])
def test_metadata_that_would_be_misread_is_refused(tmp_path, metadata, message):
    assert message in show(tmp_path, metadata, status=1)


def test_a_large_number_in_the_environment_keeps_its_value(trace, tmp_path_factory):
    show(trace, OLD + f"env {{ serial = {2**64 - 1}; }};" + event("u8 a;"), b"\1")
    output = tmp_path_factory.mktemp("output")
    contrail("convert", trace, "-o", output)
    assert str(2**64 - 1) in (output / "metadata").read_text()


@pytest.mark.parametrize("version", ["1.8", "1.9"])
def test_ranges_past_an_integers_size_convert(trace, tmp_path_factory, version):
    signed = {**BYTE, "type": "fixed-length-signed-integer",
              "mappings": {"any": [[-1000, 1000]], "never": [[200, 300]]}}
    before = show(trace, CTF2 + event2(structure(
        a={**BYTE, "mappings": {"rest": [[1, 2**64 - 1]]}}, b=signed)), b"\xff\x80")
    output = tmp_path_factory.mktemp("output")
    contrail("convert", trace, "-o", output, f"--ctf={version}")
    assert contrail("print", output).stdout == before and '"rest"' in before and '"any"' in before


@pytest.mark.parametrize("head, field, cause", [
    ('\x1e{"type": "trace-class", "environment": {"struct": 1}}', BYTE, "the result would fail"),
    ("", {**BYTE, "attributes": {"contrail": {"signed": 1}}}, "the attribute name `signed`"),
    ('\x1e{"type": "clock-class", "id": "c", "frequency": 1,'
     ' "attributes": {"contrail": {"offset_s": 5}}}', BYTE, "the attribute name `offset_s`")])
def test_metadata_that_would_not_read_back_the_same_is_not_written(trace, tmp_path_factory, head,
                                                                   field, cause):
    preamble, separator, rest = CTF2.partition("}")
    show(trace, preamble + separator + head + rest + event2(structure(a=field)), b"\1")
    output = tmp_path_factory.mktemp("output")
    assert cause in contrail("convert", trace, "-o", output, status=1).stderr
    assert not list(output.iterdir()) and len(events_of(trace)) == 1


def test_calls_on_two_idle_cpus_are_timed_apart():
    play = Play("maps stop on scale over 1ms", "enter 0|wait 900|cpu 1|enter 0|wait 200",
                "cpu 0|leave 1|cpu 1|leave 2")
    assert [fired["cpu"] for fired in play.trace.named("trigger_fired")] == [0]
