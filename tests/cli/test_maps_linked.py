"""Maps that `contrail link` builds in, acting on the functions that it traces."""

import pytest

from firmware_harness import FIRMWARE, emulate
from harness import BUILD, CONTRAIL, contrail, run, tool
from maps_harness import story
from recorder_harness import Trace

LIBRARY = """
#include <unistd.h>
enum gear { LOW = -1, HIGH = 7 };
struct box { char tag; struct { short x, y; } corner; float weights[3]; enum gear gear; };
int scale(int value) { return value * 10; }
int steady(int value) { usleep(value == 4 ? 300000 : 0); return -value; }
int pack(int value, const char *label, struct box box) { return -100 - value + !label + !box.tag; }
"""
MAIN = """
enum gear { LOW = -1, HIGH = 7 };
struct box { char tag; struct { short x, y; } corner; float weights[3]; enum gear gear; };
int scale(int), steady(int), pack(int, const char *, struct box), opaque(void);
int main(void)
{
    for (int i = 1; i <= 5; i++) {
        scale(i);
        steady(i);
        pack(i, i == 2 ? "two" : "",
             (struct box){1, {0, -i}, {0, 0, i / 2.0f}, i == 5 ? HIGH : LOW});
    }
    return opaque();
}
"""
ROUND = {i: [i, i * 10, i, -i, i, -100 - i] for i in range(1, 6)}


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    directory = tmp_path_factory.mktemp("objects")
    for name, text, flag in [("main", MAIN, "-g"), ("library", LIBRARY, "-g"),
                             ("opaque", "int opaque(void) { return 0; }", "-g0")]:
        run(tool("gcc"), "-O1", flag, "-c", "-x", "c", "-", "-o", directory / f"{name}.o",
            stdin=text.encode())
    return sorted(directory.iterdir())


def link(directory, objects, *options, status=0):
    return contrail("link", "-q", *options, "--", "gcc", "-o", directory / "app", *objects,
                    status=status).stderr


def record(directory, **variables):
    run(directory / "app", env={"CONTRAIL_OUTPUT": str(directory / "trace"), **variables})
    return story(Trace(directory / "trace"))


TRACES = ["-t", "scale", "-t", "steady", "-t", "pack", "-t", "opaque", "--strings"]


@pytest.mark.parametrize("maps, expected", [
    ("only function scale", [1, 10, 2, 20, 3, 30, 4, 40, 5, 50]),
    ("start on entry scale nth 5", ["!", *ROUND[5], "func_entry", "func_exit"]),
    ("stop on exit scale if result == 20", [*ROUND[1], 2, "!", 20]),
    ("freeze on steady over 200ms before 3 after 2", [4, 40, 4, "!", -4, 4, -104]),
    ("start on pack if label == two after 1", ["!", 2, -102]),
    ("start on pack if box.corner.y < -2 and box.weights[2] == 2.0 after 1", ["!", 4, -104]),
    ("start on pack if box.gear == HIGH after 1", ["!", 5, -105]),
    ("start on entry opaque before 1", [-105, "!", "func_entry", "func_exit"]),
])
def test_each_kind_of_trigger_on_traced_functions(objects, tmp_path, maps, expected):
    link(tmp_path, objects, *TRACES, "--map", maps)
    assert record(tmp_path) == expected


def test_a_file_then_options_then_the_environment(objects, tmp_path):
    (tmp_path / "maps").write_bytes(b'disable function *\r\ndisable thread "??/\\\xc3\xa9"\r\n')
    link(tmp_path, objects, *TRACES, "--map", "enable s*", "--map-file", tmp_path / "maps",
         "--cflags=-trigraphs")
    assert record(tmp_path, CONTRAIL_MAPS="disable scale; stop on exit steady nth 2") == [
        1, -1, 2, "!", -2]


@pytest.mark.parametrize("maps, status, message", [
    ("stop on scale over", 2, "expected a time"),
    ("enable main", 1, "at 'main': no event or traced function has this name"),
    ("stop on pack if box.corner.z == 1", 1, "there is no such field"),
    ("stop on pack if box.weights[3] == 1", 1, "there is no such field"),
    ("stop on trigger_fired over 1ms", 1, "no traced function or span"),
    ("depth 0", 2, "a number from 1"),
    pytest.param("stop on scale;" * 33, 1, "past CONTRAIL_MAX_TRIGGERS", id="too many"),
])
def test_maps_that_do_not_suit_the_program_fail_the_link(objects, tmp_path, maps, status, message):
    assert message in link(tmp_path, objects, *TRACES, "--map", maps, status=status)
    assert not (tmp_path / "app").exists()


def test_declared_events_and_a_program_with_maps_of_its_own(objects, tmp_path):
    flags = run(tool("pkg-config"), "--cflags", "contrail-recorder",
                env={"PKG_CONFIG_PATH": str(BUILD)}).stdout.split()
    source = """#include <contrail/maps.h>
        CONTRAIL_EVENT(note, "", CONTRAIL_U32(value));
        int scale(int);
        int main(void) { scale(1); contrail_record_note(2); contrail_trigger("now"); scale(3); }"""

    def build(text, status):
        run("gcc", "-g", "-c", *flags, "-x", "c", "-", "-o", tmp_path / "own.o",
            stdin=text.encode())
        return link(tmp_path, [tmp_path / "own.o", objects[0]], "-t", "scale", "--map",
                    "start on note if value == 2; stop on call now", status=status)

    build(source, 0)
    assert record(tmp_path) == ["!", 2, "!", "trigger_call"]
    assert "has CONTRAIL_MAPS()" in build(source + 'CONTRAIL_MAPS("stop");', 2)


CONFIGURATION = """
[tracer]
traces = calls
functions = library
options = settings
%s
[calls]
generator = %s-generator
trace = scale, steady
[library]
signatures = signatures
[signatures]
scale = int, int
steady = int, int
[slow]
enable = steady
trigger = steady
[settings]
%s
"""
ALL = [word for i in range(1, 6) for word in ROUND[i][:4]]


@pytest.mark.parametrize("lists, settings, expected, warning", [
    ("enables = slow\ntrigger = scale", "", ["!", 1, -1, 2, -2, 3, -3, 4, -4, 5, -5], ""),
    ("enable = scale, steady, pack\ntriggers = slow", "", ["!", *ALL[2:]],
     "among the enables but not traced: pack"),
    ("enables = slow\ntriggers = slow", "gen-enables = global-on\ngen-triggers = disable", ALL, ""),
    ("", "", ALL, ""),
    ("trigger = pack", "", [], "so no call will be recorded: pack"),
])
def test_the_lists_of_rtems_tld(objects, tmp_path, lists, settings, expected, warning):
    (tmp_path / "trace.ini").write_text(CONFIGURATION % (lists, "trace-buffer", settings))
    messages = link(tmp_path, objects, "-C", tmp_path / "trace.ini")
    assert warning in messages and bool(warning) == bool(messages)
    assert record(tmp_path) == expected


@pytest.mark.parametrize("generator", ["trace-buffer", "printf"])
def test_only_the_trace_buffer_heeds_the_lists(objects, tmp_path, generator):
    (tmp_path / "trace.ini").write_text(CONFIGURATION % ("enables = slow", generator, ""))
    link(tmp_path, objects, "-C", tmp_path / "trace.ini", "-W", tmp_path / "wrappers")
    assert ('"only function steady;"' in (tmp_path / "wrappers.c").read_text()) == (
        generator == "trace-buffer")


def test_maps_linked_into_firmware(tmp_path):
    sources = " ".join(map(str, FIRMWARE.parents[1].glob("recorder/maps/**/*.c")))
    launcher = (f"{CONTRAIL} link -t mutex_lock --map 'only function mutex_lock; only thread"
                f" control; start on mutex_lock over 1ms in control before 1 after 0' -- "
                f"{tool('arm-none-eabi-gcc')} -mcpu=cortex-m4 -mthumb {sources}")
    run("make", "-C", FIRMWARE, f"OUTPUT={tmp_path}/app.elf", f"CC_cortex-m={launcher}")
    events = Trace(emulate("cortex-m", tmp_path / "app.elf", tmp_path)).events
    fired, = [event for event in events if event["name"] == "trigger_fired"]
    last, = [event for event in events if event["name"].endswith("func_exit")]
    assert last["time_ns"] == fired["time_ns"] == events[-1]["time_ns"]
    assert (last["context"]["name"], last["context"]["procname"]) == ("mutex_lock", "control")


NESTED = """
#include <setjmp.h>
#include <unistd.h>
static jmp_buf place;
int leaf(int value) { if (value == 9) longjmp(place, 1); return value == 3 ? usleep(600000) : 0; }
int middle(int value) { return leaf(value) - value; }
int outer(int value) { return middle(value + 1) + middle(value + 2); }
int main(void)
{
    for (volatile int i = 0; i < 3; i++)
        if (!setjmp(place))
            outer(8);
    return outer(1) + outer(20) + 48;
}
"""


@pytest.mark.parametrize("maps, expected", [
    ("depth 1", [8, 8, 8, 1, -5, 20, -43]),
    ("depth 2", [8, 9, 8, 9, 8, 9, 1, 2, -2, 3, -3, -5, 20, 21, -21, 22, -22, -43]),
    # Calls that longjmp() has left never turn out to be short.
    ("duration 300ms", [*[8, 9, 9] * 3, 1, 3, 3, 0, -3, -5]),
    ("duration 300ms; depth 1", [8, 8, 8, 1, -5])])
def test_depth_and_duration(tmp_path, maps, expected):
    run("gcc", "-g", "-c", "-x", "c", "-", "-o", tmp_path / "main.o", stdin=NESTED.encode())
    link(tmp_path, [tmp_path / "main.o"], "-t", "leaf", "-t", "middle", "-t", "outer", "-m", maps)
    assert record(tmp_path) == expected
    gap, = contrail("print", "--event", "COVERAGE", tmp_path / "trace").stdout.splitlines()
    assert "call_filter" in gap and "function" in gap and '"*"' in gap
