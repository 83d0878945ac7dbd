"""CONTRAIL_LOG, held to the C library's printf."""

import json
import random
import re

import pytest

from harness import SANITIZER_FLAGS, contrail, run, tool
from posix_harness import environment, pkg_config
from recorder_harness import CORE, RECORDER, SOURCES, WARNINGS, Trace

PLACES = SOURCES / "log" / "places.c"
STRICT = [*WARNINGS, "-pedantic", "-Wconversion", "-Wno-format-pedantic"]
PLACED = ["inline 1", "inline 2", "-2 549755813888 abc -5 0.5 1 1", "0x10 [] 100%", "counted 1",
          "{none}"]


def messages(trace):
    return [event["fields"]["msg"] for event in trace.events if event["name"].startswith("log_")]


def record(directory, *objects, linker="gcc", **variables):
    run(linker, *objects, *pkg_config("--cflags", "--libs"), *SANITIZER_FLAGS,
        "-o", directory / "program")
    run(directory / "program", env=environment(directory / "capture", **variables))
    return directory / "capture"


def record_places(directory, compiler, **variables):
    program, *flags = compiler.split()
    quiet = ["-Wno-pedantic"] if program in ("gcc", "g++") else []  # Of %p with a char *.
    for half in ("FIRST_HALF", "SECOND_HALF"):
        run(tool(program), *flags, *STRICT, *quiet, *pkg_config("--cflags"), f"-D{half}", "-c",
            PLACES, "-o", directory / f"{half}.o")
    return record(directory, *directory.glob("*.o"), linker="g++", **variables)


def record_source(directory, body, *flags, top=""):
    (directory / "main.c").write_text(
        f"#include <contrail/log.h>\n{top}\nint main(void) {{ {body} }}\n")
    return record(directory, directory / "main.c", *flags)


@pytest.mark.parametrize("compiler", [
    "gcc -std=c11 -O2", "clang -std=c11 -O0", "g++ -xc++ -std=c++11 -O0",
    "g++ -xc++ -std=c++20 -O2 -fPIC", "clang++ -xc++ -std=c++11 -O2"])
def test_it_works_in_any_function_with_any_compiler(compiler, tmp_path):
    trace = Trace(record_places(tmp_path, compiler))
    templates = ["template 7 of 1 bytes", "template 8 of 4 bytes"] if "++" in compiler else []
    assert messages(trace) == PLACED + templates
    assert trace.fields("log_debug") == [{"arg1": 1, "msg": "counted 1"}]
    assert trace.messages == ""


def test_maps_switch_levels_and_every_reader_has_the_text(tmp_path):
    capture = record_places(tmp_path, "gcc", CONTRAIL_MAPS="disable log_debug, log_info")
    assert messages(Trace(capture)) == PLACED[2:4]
    contrail("convert", capture, "-o", tmp_path / "trace")
    assert 'msg = "0x10 [] 100%"' in run(tool("babeltrace2"), tmp_path / "trace").stdout
    for source in (capture, tmp_path / "trace"):
        assert contrail("print", "--format=short", "--event", "log_error",
                        source).stdout.endswith(" [0] log_error: 0x10 [] 100%\n")
    (tmp_path / "rules").write_text("event log_debug count <= 0\n")
    assert contrail("check", "--rules", tmp_path / "rules", capture, status=None).returncode != 0


def test_a_level_that_the_build_leaves_out_is_gone_but_still_evaluated(tmp_path):
    capture = record_places(tmp_path, "gcc -DCONTRAIL_LOG_LEVEL=CONTRAIL_LEVEL_WARNING")
    assert messages(Trace(capture)) == PLACED[2:4]
    assert b"counted" not in (tmp_path / "program").read_bytes()


@pytest.mark.parametrize("compiler", ["gcc", "clang", "g++ -xc++"])
@pytest.mark.parametrize("arguments, level, complaint", [
    ('"%s", 1', "DEBUG", "format"), ('"%d %d", 1', "NONE", "format"),
    ('"%Lf", 1.0L', "DEBUG", "up to 64 bits"), (f'"{"x" * 1001}"', "DEBUG", "too long"),
], ids=["type", "left out", "long double", "length"])
def test_the_compiler_checks_it(compiler, arguments, level, complaint):
    program, *flags = compiler.split()
    source = f"#include <contrail/log.h>\nvoid f(void) {{ CONTRAIL_LOG({arguments}); }}"
    result = run(tool(program), *(flags or ["-xc"]), "-Wall", "-Werror", "-fsyntax-only", "-",
                 *pkg_config("--cflags"), f"-DCONTRAIL_LOG_LEVEL=CONTRAIL_LEVEL_{level}",
                 stdin=source.encode(), status=1)
    assert complaint in result.stderr


INTEGERS = {"": "int", "hh": "int", "h": "int", "l": "long", "ll": "long long", "j": "intmax_t",
            "z": "size_t", "t": "ptrdiff_t"}
REALS = ["0.0", "-0.0", "0.5", "2.5", "1e-5", "999999.5", "1e300", "4.9e-324", "0.1F",
         "__builtin_inf()", '__builtin_nan("")']
TEXTS = ['""', '"a"', '"h\\303\\251llo w"', '"%d{x}\\\\"', "(char *)0"]


def random_conversion(rng):
    """Returns it, and its arguments."""
    letter = rng.choice("ddiuxXocsspaAeEfFgG")
    allowed = "-" if letter in "csp" else "-+ #0"
    text, arguments = "%" + "".join(rng.sample(allowed, rng.randint(0, len(allowed)))), []
    for point in ["", "."][:1 if letter in "cp" else 2]:
        size = rng.choice(["", "", "*", str(rng.randint(1, 25)), "0" * len(point)])
        text += point + size if size else ""
        arguments += [str(rng.randint(-12, 12))] * (size == "*")
    bits = rng.choice([0, 1 << 63, 1 << 31, 2**64 - 1, *(rng.getrandbits(n) for n in (7, 20, 64))])
    if letter in "diuxXo":
        length = rng.choice(list(INTEGERS))
        return text + length + letter, [*arguments, f"({INTEGERS[length]}){bits}ULL"]
    value = {"c": str(rng.randint(32, 126) + 256 * rng.randint(0, 1)), "s": rng.choice(TEXTS),
             "p": f"({rng.choice(['void', 'char'])} *)(uintptr_t){bits}ULL"}
    real = rng.choice([*REALS, *(repr(rng.uniform(-1, 1) * 10**n) for n in (-7, 0, 3, 12))])
    return text + letter, [*arguments, value.get(letter, real)]


def random_call(rng):
    parts = [random_conversion(rng) for _ in range(rng.randint(0, 4))]
    text = "".join(conversion + rng.choice(["", " ", "%%", "s.", "{}"]) for conversion, _ in parts)
    return ", ".join([f'"<{text}>"', *(word for _, words in parts for word in words)])


PROGRAM = """
#include <contrail/log.h>
#include <contrail/transport.h>
#include <stdio.h>
#define BOTH(...) printf(__VA_ARGS__); puts(""); CONTRAIL_LOG(__VA_ARGS__); fake_cycles += 100;
static void put(char character) { fputc(character, stderr); }
int main(void) {
    static uint64_t memory[CONTRAIL_MEMORY_WORDS(4096, 32)];
    contrail_start(&(struct contrail_config){memory, 4096, 32, 1000000});
    CALLS
    contrail_dump(put);
}
"""


@pytest.mark.parametrize("compiler, emulator", [("gcc", None),
                                                ("powerpc-linux-gnu-gcc", "qemu-ppc")])
def test_the_text_is_that_of_the_targets_printf(compiler, emulator, tmp_path):
    """The second target is big-endian, and its long and pointers have 32 bits."""
    rng = random.Random(compiler)
    calls = [random_call(rng) for _ in range(300)]
    (tmp_path / "main.c").write_text(
        PROGRAM.replace("CALLS", "\n".join(f"BOTH({call})" for call in calls)))
    run(tool(compiler), "-w", "-static", "-fno-builtin", "-DCONTRAIL_RING_COUNT=1",
        "-I", SOURCES / "fake", "-I", RECORDER / "include", tmp_path / "main.c",
        SOURCES / "fake" / "port.c", *CORE, "-latomic", "-o", tmp_path / "program")
    result = run(*([tool(emulator)] if emulator else []), tmp_path / "program")
    (tmp_path / "log").write_text(result.stderr)
    # As CSV and JSON would not, the default text keeps bytes that are not UTF-8.
    lines = contrail("print", "--no-hints", "--event", "log_*", tmp_path / "log").stdout
    shown = [re.sub(r"\\([\\?'\"])", r"\1", line.split('msg = "')[1][:-3])
             for line in lines.splitlines()]
    assert list(zip(calls, shown)) == list(zip(calls, result.stdout.splitlines(), strict=True))
    assert len(shown) == len(calls)


def test_what_cannot_be_formatted_keeps_its_values(tmp_path):
    trace = Trace(record_source(tmp_path, """
        CONTRAIL_LOG("%*d", 1001, 5); CONTRAIL_LOG("%2$s %1$p", (char *)1, (char *)2);
        CONTRAIL_LOG("%s %f", 3, 2.5); CONTRAIL_LOG("%d%n", 1, (int *)8);
        CONTRAIL_LOG("%d", 1, 2); CONTRAIL_LOG("a%cb", 0);""", "-w"))
    assert messages(trace) == [
        "%*d [arguments: 1001 5]",
        '%2$s %1$p [arguments: "0000000000000001" "0000000000000002"]',
        "%s %f [arguments: 3 2.5]", "%d%n [arguments: 1 0x8]", "%d [arguments: 1 2]", "a\\x00b"]
    assert trace.messages.count("is shown with its arguments after it") == 5


def test_a_printf_format_in_an_event_hides_no_value(tmp_path):
    capture = record_source(tmp_path, "contrail_record_a(41, 42); contrail_record_b(43);", top="""
        CONTRAIL_EVENT(a, "x={x} y=%04x", CONTRAIL_U32(x), CONTRAIL_U32(y));
        CONTRAIL_EVENT(b, "{x}%done", CONTRAIL_U32(x));""")
    result = contrail("print", capture)
    assert "{ x = 41, y = 42 }" in result.stdout and "43%done" in result.stdout
    assert result.stderr.count("it is for printf") == 1


def test_the_short_form_has_one_line_an_event(tmp_path):
    capture = record_source(tmp_path, """
        CONTRAIL_LOG("a\\nb \\033[2J\\n"); contrail_record_mode(SAFE, "x y");
        contrail_record_mode(9, "");
        contrail_begin_work(3); contrail_end_work();""", top="""
        enum { SAFE };
        CONTRAIL_EVENT(mode, "", CONTRAIL_ENUM(to, SAFE), CONTRAIL_STRING(why));
        CONTRAIL_SPAN(work, "item {n}", CONTRAIL_U32(n));""")
    lines = contrail("print", "--format=short", capture).stdout.splitlines()
    assert [line.split(" ", 2)[2] for line in lines][:4] == [
        "log_info: a\\nb \\x1b[2J", 'mode: to=SAFE why="x y"', 'mode: to=9 why=""',
        "entry: work item 3"]
    events = contrail("print", "--format=jsonl", "--time=boot", capture).stdout.splitlines()
    assert [int(line.split()[0].replace(".", "")) for line in lines] == [
        json.loads(event)["time_ns"] // 1000 for event in events]
