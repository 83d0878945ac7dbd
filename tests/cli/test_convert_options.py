"""The output directory, and the options that rtems-record-lttng has too."""

import base64
import zlib

import pytest

from babeltrace import Trace
from converting import Conversion, files_in
from harness import contrail, run, tool
from records import Run, Target, as_log

RUN = Run(Target(cpus=2), length=2)

PROGRAM = """namespace nav {
struct Filter { int update(int); };
int Filter::update(int x) { return x * 3; }
}
extern "C" int unused(int x) { return x * x + 7; }
extern "C" int start(void)
{
    return nav::Filter().update(2);
}
"""


def test_only_force_replaces_a_trace_and_then_only_its_files(tmp_path):
    conversion = Conversion(tmp_path, RUN.stream + RUN.stream)
    output = conversion.output
    for name in ["notes.txt", "boot-1/kernel/notes.txt", "capture.bin"]:
        (output / name).write_bytes(RUN.stream)
    before = files_in(output)
    assert "--force" in contrail("convert", output / "capture.bin", "-o", output, status=1).stderr
    contrail("convert", output / "boot-1/kernel/metadata", "-o", output, "--force", status=1)
    assert files_in(output) == before

    contrail("convert", output / "capture.bin", "-o", output, "--force")
    assert set(files_in(output)) == {"notes.txt", "boot-1/kernel/notes.txt", "capture.bin",
                                     "kernel/metadata", "kernel/stream_0", "kernel/stream_1"}


def test_the_default_output_is_the_current_directory(tmp_path):
    (tmp_path / "input").write_bytes(RUN.stream)
    contrail("convert", "input", cwd=tmp_path)
    assert Trace(tmp_path / "kernel").events


@pytest.mark.parametrize("options, data", [
    (["-t"], as_log(RUN.stream)), (["--log"], as_log(RUN.stream, True)),
    (["-b"], base64.encodebytes(RUN.stream)), (["--zlib"], zlib.compress(RUN.stream)),
    (["-bz"], base64.encodebytes(zlib.compress(RUN.stream)))], ids=range(5))
def test_options_for_encodings(options, data, tmp_path):
    assert Conversion(tmp_path, data, *options).files() == Conversion(tmp_path, RUN.stream).files()


@pytest.mark.parametrize("options", [["-l", "2003"], ["-l2003"], ["--limit=0x7d3"]])
def test_a_limit_is_no_damage(options, tmp_path):
    assert Conversion(tmp_path, RUN.stream, *options).files() == \
        Conversion(tmp_path, RUN.stream[:2000]).files()


@pytest.mark.parametrize("words", [
    "a b", "a -t -z", "-p 70000", "a -l x", "--unheard-of", "tcp://", "tcp://127.0.0.1:port",
    "serial:///dev/null?baud=fast"])
def test_wrong_usage(words, tmp_path):
    assert "error" in contrail("convert", *words.split(), status=2, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


def convert_with_names(scratch, text, status=0):
    target = Target(version=9)
    (scratch / "names.ini").write_bytes(text)
    items = [*target.anchor(0), ("USER_0", 1, 0), ("USER_1", 2, 0), ("MALLOC_ENTRY", 3, 0)]
    return Conversion(scratch, target.head() + target.chunk(0, items), "-c", scratch / "names.ini",
                      status=status)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_event_names_as_people_type_them(encoding, tmp_path):
    text = ('; mine\r\n[EventNames]\r\n# and\r\n  512=GYRO ; why\r\n0x201 : a"b\\é\r\n')
    trace = convert_with_names(tmp_path, text.encode(encoding)).trace()
    assert [event.name for event in trace.events[2:]] == ["GYRO", 'a"b\\é', "MALLOC_ENTRY"]


@pytest.mark.parametrize("typed, name", [
    ("GYRO  # checked", "GYRO"), ("\u00a0GYRO\u200b", "GYRO"), ('"GYRO"', "GYRO"),
    ("“GYRO”", "GYRO"), ("Pump #2", "Pump #2")])
def test_what_stands_around_an_event_name_is_no_part_of_it(typed, name, tmp_path):
    trace = convert_with_names(tmp_path, f"[EventNames]\n512 = {typed}".encode())
    assert f" {name}: " in contrail("print", trace.output).stdout


def test_edited_defaults_suit_either_version(tmp_path):
    text = contrail("convert", "--defaults").stdout.replace("= USER_1\n", "= MINE\n")
    trace = convert_with_names(tmp_path, text.encode()).trace()
    assert [event.name for event in trace.events[2:]] == ["USER_0", "MINE", "MALLOC_ENTRY"]


@pytest.mark.parametrize("text, cause", [
    (b"[EventNames]\n\n1024 = X\n", "line 3"), (b"[Other]\n", "line 1"), (b"512 = X\n", "line 1"),
    (b"[EventNames]\nGYRO = 512\n", "line 2"), (b"[EventNames]\n512 =\n", "line 2"),
    ("[EventNames]\n".encode("utf-16-le"), "save it as UTF-8")])
def test_a_wrong_line_of_event_names_is_named(text, cause, tmp_path):
    assert cause in convert_with_names(tmp_path, text, status=1).messages


@pytest.mark.parametrize("prefix, flags, layout, mode_bit", [
    ("arm-none-eabi-", ["-mthumb", "-Ttext=0x100"], "le32", 1),
    ("arm-none-eabi-", ["-mbig-endian", "-gdwarf-4"], "be32", 0),
    ("riscv64-unknown-elf-", ["-mcmodel=medany", "-Ttext=0x180000000"], "le64", 0),
    ("", ["-static"], "le64", 0)])
def test_addresses_resolve_for_any_architecture(prefix, flags, layout, mode_bit, tmp_path):
    (tmp_path / "nav.cc").write_text(PROGRAM)
    run(tool(prefix + "g++"), "-g", "-nostdlib", "-fno-exceptions", "-ffunction-sections",
        "-Wl,--gc-sections,-e,start", *flags, "nav.cc", "-o", "app", cwd=tmp_path)
    table = run(prefix + "nm", tmp_path / "app").stdout
    update, start = (int(line.split()[0], 16) | mode_bit for name in ["update", " start"]
                     for line in table.splitlines() if name in line)
    target = Target(layout)
    items = [*target.anchor(0), ("FUNCTION_ENTRY", 1, update), ("CALLER", 2, start),
             ("LINE", 3, update + 2), ("LINE", 4, 0x7ff00000)]
    stream = target.head() + target.chunk(0, items)

    def codes():
        trace = Conversion(tmp_path, stream, "-e", tmp_path / "app").trace()
        return [event.fields["code"] for event in trace.events[2:]]

    assert codes() == ["nav::Filter::update(int) at nav.cc:3", "start at nav.cc:7",
                       "nav::Filter::update(int) at nav.cc:3", "0x7ff00000"]
    run(prefix + "strip", "--strip-debug", tmp_path / "app")
    assert codes()[:2] == ["nav::Filter::update(int)", "start"]


def test_an_executable_that_is_none_is_refused(tmp_path):
    conversion = Conversion(tmp_path, RUN.stream, "-e", __file__, status=1)
    assert "not an ELF file" in conversion.messages and not conversion.output.exists()
