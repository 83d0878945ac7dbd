"""Addresses to functions, with real programs under LTTng-UST."""

import re
import shutil

import pytest

from harness import BUILD, contrail, run
from traces import METADATA, events_of, packet, record_ust, tick, write_trace


def build_plugin(directory, name, blank_lines):
    (directory / f"{name}.c").write_text("\n" * blank_lines + "void plugin(void) {}\n")
    run("cc", "-g", "-shared", "-fPIC", "-Wl,--build-id", f"{name}.c", "-o", f"{name}.so",
        cwd=directory)
    return directory / f"{name}.so"


@pytest.fixture
def traced(tmp_path):
    plugins = [build_plugin(tmp_path, "first", 2), build_plugin(tmp_path, "second", 6)]
    return record_ust(tmp_path / "trace", 0, *plugins, contexts="vpid ip")


def places(*arguments):
    return [event["fields"]["address_symbol"] and re.sub(r"workload.c:\d+", "workload.c",
                                                         event["fields"]["address_symbol"])
            for event in events_of("--event", "demo:place", *arguments)]


ALL_PLACES = ["emit at workload.c", "plugin at first.c:3", None, "plugin at second.c:7", None]


def test_address_resolves_against_what_was_loaded_at_its_time(traced):
    assert places(traced, "--debug-info") == ALL_PLACES
    last_load = events_of(traced, "--event", "lttng_ust_lib:load")[-1]["time_ns"]
    assert places(traced, "--debug-info", "--begin", f"{last_load + 1}ns") == ALL_PLACES[3:]
    assert re.search(r"ip = \w+ \(.+\) }, { address = 0x\w+ \(plugin at first.c:3\) }",
                     contrail("print", traced, "--debug-info").stdout)


@pytest.mark.parametrize("version", ["1.8", "2"])
def test_slice_keeps_the_objects_that_were_loaded_before_it(traced, tmp_path, version):
    times = [event["time_ns"] for event in events_of(traced, "--event", "demo:place")]
    result = contrail("convert", traced, "-o", tmp_path / "slice", f"--ctf={version}", "--event",
                      "demo:place", "--begin", f"{times[1]}ns", "--end", f"{times[3]}ns")
    assert "tell of loaded objects" in result.stderr
    assert places(tmp_path / "slice", "--debug-info") == ALL_PLACES[1:4]
    assert events_of(tmp_path / "slice")[-1]["time_ns"] == times[3]
    contrail("convert", traced, "-o", tmp_path / "empty", "--event", "absent", status=1)


def test_another_machine_s_objects_do_not_count(traced, tmp_path):
    """Its process has the same id, and loads the same addresses at the same times."""
    other = shutil.copytree(traced, tmp_path / "other")
    for path in other.rglob("*"):
        if path.is_file():
            data = path.read_bytes().replace(b"/first.so", b"/other.so")
            if path.name == "metadata":
                data = re.sub(rb'(\tuuid|hostname) = "(.)',
                              lambda m: m[1] + b' = "' + (b"1" if m[2] == b"0" else b"0"), data)
            path.write_bytes(data)
    found = places(traced, other, "--debug-info")
    assert len(found) == 2 * len(ALL_PLACES) and found.count("plugin at first.c:3") == 1


def test_elf_option_places_a_position_independent_program(traced):
    assert places(traced, "-e", BUILD / "ust_workload") == ALL_PLACES[:1] + [None] * 4


def test_sysroot(traced, tmp_path):
    inside = tmp_path / "root" / tmp_path.relative_to("/")
    inside.mkdir(parents=True)
    shutil.move(tmp_path / "first.so", inside)
    assert places(traced, "--sysroot", tmp_path / "root") == [None, ALL_PLACES[1], None, None, None]
    assert "first.so: it is missing" in contrail("print", traced, "--debug-info").stderr


def test_file_of_another_build_is_not_believed(traced, tmp_path):
    build_plugin(tmp_path, "first", 40)
    assert places(traced, "--debug-info")[1:4] == [None, None, ALL_PLACES[3]]
    assert "another build" in contrail("print", traced, "--debug-info").stderr


def test_elf_option_resolves_fixed_addresses(tmp_path):
    (tmp_path / "app.c").write_text("\nint main(void) { return 0; }\n")
    run("cc", "-g", "-no-pie", "app.c", "-o", "app", cwd=tmp_path)
    address = int(re.search(r"(\w+) T main", run("nm", tmp_path / "app").stdout)[1], 16)
    trace = write_trace(tmp_path / "trace",
                        METADATA.replace("u32 n;", "integer { size = 32; base = 16; } n;"),
                        stream=[packet([tick(1, address), tick(2, 5)])])
    text = contrail("print", trace, "-e", tmp_path / "app").stdout
    assert f"{{ n = 0x{address:X} (main at app.c:2) }}" in text and "{ n = 0x5 }" in text

    # Enough for every printing thread to take part.
    values = [address if i % 3 == 0 else i % 4096 for i in range(50_000)]
    write_trace(trace, (trace / "metadata").read_text(),
                stream=[packet([tick(i + 1, value) for i, value in enumerate(values)])])
    assert [event["fields"]["n_symbol"] for event in events_of(trace, "-e", tmp_path / "app")] == [
        "main at app.c:2" if value == address else None for value in values]
