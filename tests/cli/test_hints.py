"""Format strings and printer plugins."""

import math
import random
import struct
import sys

import pytest
from harness import BUILD, CONTRAIL, ROOT, contrail, run, tool
from random_ctf import quote

PRELUDE = """/* CTF 1.9 */
typealias integer ( size = 8, align = 8 ) := u8;
typealias integer ( size = 32, align = 8, signed = true ) := i32;
typealias integer ( size = 64, align = 8, signed = true ) := i64;
typealias integer ( size = 64, align = 8 ) := u64;
typealias floating_point ( exp_dig = 11, mant_dig = 53 ) := f64;
trace { major = 1; minor = 9; byte_order = le; };
"""


def show(directory, metadata, data, *options, status=0):
    (directory / "metadata").write_text(PRELUDE + metadata)
    (directory / "stream").write_bytes(data)
    return contrail("print", directory, *options, status=status)


def payload(fields, form=None):
    hint = f"( format = {quote(form)} )" if form is not None else ""
    return f"event {{ name = e; fields := struct {{ {fields} }} {hint}; }};"


FRAME = """event {
    name = "frame";
    version = 2;
    fields := struct {
        i32 $event;
        string _source;
        u8 length;
        u8 bytes[length] ( printers = [ "ccsds", "hexdump" ] );
    } ( format = "{_source}: {event:05d}\\n{bytes}", colour = "ignored" );
};"""


def frame(data):
    return b"\x2a\0\0\0uart\0" + bytes([len(data)]) + data


def test_a_format_with_a_printer_inside(tmp_path):
    result = show(tmp_path, FRAME, frame(b"hello") + frame(bytes(range(120, 138))))
    assert result.stderr == ""
    assert result.stdout == (
        "frame: uart: 00042\n"
        "00000000 68 65 6C 6C 6F                                  hello\n"
        "frame: uart: 00042\n"
        "00000000 78 79 7A 7B 7C 7D 7E 7F 80 81 82 83 84 85 86 87 xyz{|}~.........\n"
        "00000010 88 89                                           ..\n")


def test_hints_are_off_on_request_and_in_data_formats(tmp_path):
    assert show(tmp_path, FRAME, frame(b"h"), "--no-hints").stdout == (
        'frame: { event = 42, _source = "uart", length = 1, bytes = [ [0] = 104 ] }\n')
    assert '"bytes":[104]' in contrail("print", tmp_path, "--format=jsonl").stdout


def random_spec(rng, types):
    def maybe(chance, *choices):
        return rng.choice(choices) if rng.random() < chance else ""

    align = maybe(0.4, "<", ">", "^", "=")
    return "".join([maybe(0.5, "*", "0", "é", "<", " ", "x") if align else "", align,
                    maybe(0.25, "+", "-", " "), maybe(0.1, "z"), maybe(0.2, "#"), maybe(0.25, "0"),
                    maybe(0.6, str(rng.randint(0, 30))), maybe(0.25, ",", "_"),
                    maybe(0.1 if "x" in types else 0.7, *".0 .1 .2 .3 .6 .12 .17 .30".split()),
                    maybe(0.8, *types), maybe(0.01, "q", ".")])


def random_real(rng):
    return rng.choice([
        struct.unpack("<d", rng.randbytes(8))[0], rng.uniform(-1, 1) * 10 ** rng.randint(-8, 18),
        round(rng.uniform(-2000, 2000), rng.randint(0, 4)), rng.randint(-999, 999) / 16,
        struct.unpack("<f", struct.pack("<f", rng.uniform(0, 100)))[0],
        2.0 ** rng.randint(-1074, 1023), 2.0 ** rng.randint(-30, 60), 10.0 ** rng.randint(-7, 23),
        rng.choice([0.0, -0.0, math.inf, -math.inf, math.nan, 5e-324, 0.5, 2.5, 9.995, 999999.5])])


SUBJECTS = [
    ("i64", "bdnoxXeEfgG%", lambda rng: rng.getrandbits(rng.randint(1, 63)) * rng.choice([1, -1]),
     lambda value: struct.pack("<q", value)),
    ("u64", "bdnoxXf", lambda rng: rng.getrandbits(rng.randint(1, 64)),
     lambda value: struct.pack("<Q", value)),
    ("u64", "cx", lambda rng: rng.choice([65, 0xe9, 0x5bff]),
     lambda value: struct.pack("<Q", value)),
    ("f64", "eEfFgGn%", random_real, lambda value: struct.pack("<d", value)),
    ("f64", "fg", random_real, lambda value: struct.pack("<d", value)),
    ("string", "s", lambda rng: "".join(rng.choices("ab é寿'\"\\?\t", k=rng.randint(0, 20))),
     lambda value: value.encode() + b"\0"),
]


@pytest.mark.skipif(sys.version_info < (3, 11), reason="the `z` option needs Python 3.11")
@pytest.mark.parametrize("seed", range(4))
def test_formats_agree_with_python(tmp_path, seed):
    rng = random.Random(seed)
    metadata = "stream { event.header := struct { u64 id; }; };\n"
    data, cases, refused = [], [], set()
    for number in range(2000):
        kind, types, make_value, encode = rng.choice(SUBJECTS)
        conversion = rng.choice(["!r", "!s", "!a"]) if rng.random() < 0.1 else ""
        spec = random_spec(rng, "s" if conversion else types) if rng.random() < 0.9 else ""
        form = f"{number}{{{{{{{rng.choice(['', '0', 'v'])}{conversion}:{spec}}}}}}}"
        metadata += payload(f"{kind} v;", form).replace("name = e;", f"name = e; id = {number};")
        for value in (make_value(rng) for _ in range(12)):
            data.append(struct.pack("<Q", number) + encode(value))
            try:
                cases.append((form, value, "e: " + form.format(value, v=value)))
            except ValueError:
                cases.append((form, value, None))
                refused.add(form)
    result = show(tmp_path, metadata, b"".join(data))
    for (form, value, expected), line in zip(cases, result.stdout.split("\n")[:-1], strict=True):
        assert line == expected if expected else line.startswith("e: { v = "), (form, value)
    assert result.stderr.count("is faulty") == len(refused) > 0


FIELDS = """u8 n; struct { u8 b; string c; } a; u8 list[n]; enum : u8 { idle, busy } state;
            variant <state> { u8 idle; i32 busy; } v; u8 grid[2][2];"""
DATA = b"\x03" + b"\x07hi\0" + b"\x0a\x0b\x0c" + b"\x01" + b"\xfe\xff\xff\xff" + b"\x01\x02\x03\x04"


@pytest.mark.parametrize("form, expected", [
    ("{} {.b} {[2]}", "3 7 12"),
    ("{1.c} {0} {a[b]} {grid[1][0]}", "hi 3 7 3"),
    ("{{{n}}} }}{{", "{3} }{"),
    ("{a} {list}", '{ b = 7, c = "hi" } [ [0] = 10, [1] = 11, [2] = 12 ]'),
    ("{state} {state:>6} {state:d} {state:#04x} {v.busy}", "busy   busy 1 0x01 -2"),
    ("{a.c:*^{a.b}} {n:{a.b}.{n}f}", "**hi***   3.000"),
    ("{event.context.x} {event.context.y} {stream.event.context.y} {event.fields.n} {x}",
     "9 8 8 3 9"),
    ("", ""),
])
def test_field_names(tmp_path, form, expected):
    metadata = "stream { event.context := struct { u8 y; }; };" + payload(FIELDS, form).replace(
        "fields :=", "context := struct { u8 x; }; fields :=")
    result = show(tmp_path, metadata, b"\x08\x09" + DATA)
    assert (result.stdout, result.stderr) == (f"e: {{ y = 8 }}, {{ x = 9 }}, {expected}\n", "")


@pytest.mark.parametrize("form", [
    "{", "}", "{n", "{nope}", "{} {0}", "{9}", "{n.x}", "{grid[2]}", "{list[3]}",
    "{v.idle}", "{list[0}", "{a:>9}", "{n!x}", "{n!}", "{a.c:d}",
    "{n:999999999999}", "{n:{n:{n}}}", "{n:{a.c}}", "{v.busy:c}"])
def test_a_faulty_format_gives_one_warning_and_the_default_text(tmp_path, form):
    result = show(tmp_path, payload(FIELDS, form), DATA * 3)
    assert result.stdout == contrail("print", tmp_path, "--no-hints").stdout
    assert result.stderr.count("\n") == result.stderr.count("is faulty") == 1


def test_formats_on_fields_and_types(tmp_path):
    metadata = 'typealias integer ( size = 8, format = "{:02x}" ) := octet;' + payload(
        'u8 ip[4] ( format = "{}.{}.{}.{}" ); octet mac[2]; u8 t ( format = "{t} {unit}" );'
        'string unit ( format = "{t}" );')
    assert show(tmp_path, metadata, b"\x0a\0\0\x01\xab\x0c\x15mV\0").stdout == (
        "e: { ip = 10.0.0.1, mac = [ [0] = ab, [1] = 0c ], t = 21 mV, unit = 21 }\n")


def test_formats_cannot_multiply_without_bound(tmp_path):
    inner = "u8"
    for _ in range(60):
        inner = f'struct {{ {inner} x; }} ( format = "{{x}}{{x}}" )'
    result = show(tmp_path, payload(f"{inner} x;"), b"\x01")
    assert "more than 4096 times" in result.stderr and len(result.stdout) < 10**7


def test_text_from_a_trace_cannot_drive_the_terminal(tmp_path):
    metadata = payload("string s; u8 c;", "\x1b[2J{s}{s:>3}{c:c}")
    result = show(tmp_path, metadata, b"\x1b\xc2\x9b\0\x1b")
    assert result.stdout == "e: \\x1b[2J\\x1b\\xc2\\x9b \\x1b\\xc2\\x9b\\x1b\n"


PLUGIN = r"""
#include <contrail/printer.h>
#include <stdio.h>

static void sum(const struct contrail_print_value *value, struct contrail_print_output *output)
{
    static char text[64];
    struct contrail_print_value part = *value;
    long long total = value->signed_value;
    for (size_t i = 0; i < value->count; i++) {
        value->get(value, i, &part);
        total += part.signed_value;
    }
    output->write(output, text, (size_t)sprintf(text, "%lld to %s\033", total, part.name));
}

const struct contrail_printer contrail_printers[] = {
    {VERSION, "sum", CONTRAIL_PRINT_SIGNED | CONTRAIL_PRINT_STRUCT | CONTRAIL_PRINT_ARRAY, sum},
    {0},
};
"""


def build_plugin(path, version="CONTRAIL_PRINTER_VERSION"):
    path.parent.mkdir(exist_ok=True)
    run(tool("cc"), "-shared", "-fPIC", f"-I{ROOT}/include", f"-DVERSION={version}", "-o", path,
        "-xc", "-", stdin=PLUGIN.encode())
    return path


SUMMED = payload('i32 a ( printers = [ "hexdump", "sum" ] );'
                 'u8 b ( printers = [ "sum" ], format = "<{}>" );'
                 'struct { i32 x; i32 y; } c ( printers = [ "sum" ] );'
                 'i32 d[2] ( printers = [ "sum" ] );')
SUMMED_DATA = struct.pack("<iB4i", -1, 2, 3, 4, 5, 6)


def test_the_first_printer_that_accepts_the_type_is_used(tmp_path):
    plugin = build_plugin(tmp_path / "plugins" / "sum.so")
    for path in (plugin, plugin.parent):
        assert show(tmp_path, SUMMED, SUMMED_DATA * 50000, "--plugin", path).stdout == 50000 * (
            "e: { a = -1 to a\\x1b, b = <2>, c = 7 to y\\x1b, d = 11 to \\x1b }\n")


def test_a_trace_cannot_load_a_plugin(tmp_path):
    plugin = build_plugin(tmp_path / "plugins" / "sum.so")
    names = f'"{plugin}", "{plugin.with_suffix("")}", "plugins/sum", "sum"'
    (tmp_path / "metadata").write_text(PRELUDE + payload(f"i32 a ( printers = [ {names} ] );"))
    (tmp_path / "stream").write_bytes(bytes(4))
    assert contrail("print", tmp_path, cwd=plugin.parent).stdout == "e: { a = 0 }\n"


def test_a_bad_plugin_is_an_error(tmp_path):
    newer = build_plugin(tmp_path / "plugins" / "sum.so", version="99")
    assert "version 99" in show(tmp_path, SUMMED, SUMMED_DATA, "--plugin", newer, status=1).stderr
    assert "nowhere.so" in contrail("print", tmp_path, "--plugin", "nowhere.so", status=1).stderr


def test_hexdump_is_installed_and_found(tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "prefix")
    trace = tmp_path / "trace"
    trace.mkdir()
    expected = show(trace, FRAME, frame(b"hello")).stdout
    assert "68 65 6C" in expected
    assert run(tmp_path / "prefix" / "bin" / CONTRAIL.name, "print", trace).stdout == expected
