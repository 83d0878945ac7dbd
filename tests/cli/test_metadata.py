"""Reading metadata: the rules of each version, the messages, and the limits."""

import random
import struct

import pytest

from harness import contrail
from metadata_text import BYTE, CTF2, NEW, OLD, event, event2, fragment, show, structure
from random_ctf import write_trace


@pytest.mark.parametrize("metadata, expected", [
    (OLD + event("u8 _a; u8 __b;"), "a = 1, _b = 2"),
    (OLD + event("u8 _a; u8 a;"), "_a = 1, a = 2"),
    (NEW + event("u8 _a; u8 $struct;"), "_a = 1, struct = 2"),
    (NEW.replace("/* CTF 1.9 */", "") + event("u8 $a, $b;"), "a = 1, b = 2"),
    (NEW + event("u8 $event; u8 b[$event] ( new = [ a.b, 1.5, -1 ] );"),
     "event = 1, b = [ [0] = 2 ]"),
    (NEW + event("u8 a ( base = 16 ); integer ( size = 8, signed = true, ) b;"), "a = 0x1, b = 2"),
    (NEW + event("enum : u8 { $event = 1 } ( x = 1 ) t; variant <t> { u8 $event; } ( y = 2 ) v;"),
     't = ( "event" : container = 1 ), v = { 2 }'),
    (OLD + "env { n = 2; };" + event("u8 a[env.n];"), "a = [ [0] = 1, [1] = 2 ]"),
    (OLD + "struct s { u8 x[n]; };" + event("u8 n; struct s a;"), "n = 1, a = { x = [ [0] = 2 ] }"),
    (OLD + "typealias u8 := unsigned char; typealias u8 := void *;"
     + event("unsigned char a; void *b;"), "a = 1, b = 2"),
])
def test_names_and_attribute_lists(tmp_path, metadata, expected):
    assert show(tmp_path, metadata, b"\x01\x02") == f"e: {{ {expected} }}\n"


@pytest.mark.parametrize("metadata, message", [
    (OLD + event("u8 $a;"), ":4: the `$` prefix needs CTF 1.9"),
    (OLD + event('u8 a ( format = "" );'), ":4: an attribute list needs CTF 1.9"),
    (NEW + event("u8 a ( format = 1 );"), ":4: `format` must be a string"),
    (NEW.replace("minor = 9", "minor = 8"), ":3: `minor` must be 8 or 9, and agree"),
    (OLD.replace("1.8", "1.10"), ":1: unknown CTF version 1.10"),
    (OLD + "\n" + event("u8 a[n]; u8 n;"), ":5: field `a` in the payload of event `e`: its length"),
    (OLD + event("string n; u8 a[n];"), "is not an unsigned integer"),
    (OLD + event("struct { u8 n; } s[2]; u8 a[s.n];"), "is inside an array that has ended"),
    (OLD + event("integer { size = 8; map = clock.c.value; } t;"), "there is no clock `c`"),
    (OLD + "clock { name = c; freq = 0; };", ":4: `freq` must be above 0"),
    (OLD + "/* open", ":4: this comment never ends"),
    ("", "there is no trace block"),
    (CTF2.replace("2}", '2, "extensions": {"acme": {"zip": 1}}}'), ":1: unknown extension `zip`"),
    (CTF2 + event2(structure(a={**BYTE, "colour": 1})), ":3: field `a`: unknown property `colour`"),
    (CTF2 + event2(structure(a={**BYTE, "length": 2**64})), ":3: this integer does not fit"),
    (CTF2 + event2(structure(a={**BYTE, "roles": ["packet-total-length"]})), "has no place here"),
    (CTF2 + event2(BYTE), "the payload of event `e`: it must be a struct"),
    (CTF2 + '\x1e{"type":\n\n!}', ":5: invalid JSON"),
])
def test_errors_name_the_line_and_the_cause(tmp_path, metadata, message):
    assert message in show(tmp_path, metadata, status=1)


def packets(text):
    pieces = [text[i:i + 50].encode() for i in range(0, len(text), 50)]
    return b"".join(struct.pack("<I20xII3xBB", 0x75D11D57, 8 * (37 + len(piece)), 800, 1, 8)
                    + piece.ljust(63, b"\0") for piece in pieces)


@pytest.mark.parametrize("save", [
    lambda text: text.replace("\n", "\r\n"), lambda text: "\ufeff" + text,
    lambda text: text + "\0\0", lambda text: "\n  " + text.rstrip(), packets])
@pytest.mark.parametrize("metadata", [OLD + event("u8 a;") + "// end",
                                      CTF2 + event2(structure(a=BYTE))])
def test_metadata_as_it_gets_saved(tmp_path, metadata, save):
    assert show(tmp_path, save(metadata), b"\x07") == "e: { a = 7 }\n"


def test_utf_16_is_named(tmp_path):
    assert "UTF-16" in show(tmp_path, OLD.encode("utf-16"), status=1)


def doubling_tsdl():
    return OLD + "typedef u8 t0;" + "".join(
        f"typedef struct {{ t{i} a; t{i} b; }} t{i + 1};" for i in range(99))


def doubling_ctf2():
    return CTF2 + fragment("field-class-alias", name="0", field_class=BYTE) + "".join(
        fragment("field-class-alias", name=str(i + 1), field_class=structure(a=str(i), b=str(i)))
        for i in range(99))


@pytest.mark.parametrize("make, message", [
    (doubling_tsdl, "more than 1048576 fields"),
    (doubling_ctf2, "more than 1048576 fields"),
    (lambda: OLD + event("struct {" * 100000), "nest more than 128 deep"),
    (lambda: OLD + event("u8 a" + "[1]" * 100000 + ";"), "nest more than 128 deep"),
    (lambda: OLD + "env { a = " + "[" * 100000, "nest more than 16 deep"),
    (lambda: CTF2 + '\x1e{"a": ' + "[" * 100000, "nest more than 128 deep"),
    (lambda: CTF2 + '\x1e{"a": [' + "{}," * 2000000, "more than 1000000 values"),
    (lambda: OLD + " " * 2**26, "larger than 64 MiB"),
])
def test_limits(tmp_path, make, message):
    assert message in show(tmp_path, make(), status=1)


@pytest.mark.parametrize("version", ["1.8", "1.9", "2"])
def test_mutated_metadata_is_read_or_refused(tmp_path, version):
    rng = random.Random(version)
    write_trace(tmp_path / "start", 1)
    trace = tmp_path / "trace"
    contrail("convert", tmp_path / "start", "-o", trace, f"--ctf={version}")
    sound = (trace / "metadata").read_bytes()
    statuses = set()
    for _ in range(100):
        at, source, size = rng.randrange(len(sound)), rng.randrange(len(sound)), rng.randint(0, 12)
        mutant = sound[:at] + sound[source:source + size] + sound[at + size:]
        (trace / "metadata").write_bytes(mutant)
        statuses.add(contrail("print", trace, status=None, timeout=20).returncode)
    assert {0, 1} <= statuses <= {0, 1, 3}
