"""`make install` with Clang and no elfutils. Sources and build are gone before it is used."""

import gzip
import os
import shutil
import struct
from pathlib import Path

import pytest
from harness import CONTRAIL, ROOT, run, tool
from installing import CRASH, check_reads_and_shows, copy_sources, once

pytestmark = once

IMAGE = ROOT / "tests/fixtures/recorder/version-1/image.gz"


def hide_elfutils(directory):
    """An environment in which pkg-config knows every package but those."""
    directory.mkdir()
    for known in run("pkg-config", "--variable=pc_path", "pkg-config").stdout.strip().split(":"):
        for path in Path(known).glob("*.pc"):
            if path.stem not in ("libdw", "libelf"):
                shutil.copy(path, directory)
    return os.environ | {"PKG_CONFIG_LIBDIR": str(directory), "PKG_CONFIG_PATH": ""}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    top = tmp_path_factory.mktemp("lean")
    sources = copy_sources(top / "the sources")
    (sources / "scripts/need").write_text("#!/bin/sh\n")
    environment = hide_elfutils(top / "pkgconfig") | {
        "CC": tool("clang"), "CMAKE_BUILD_TYPE": "Unoptimised", "MAKEFLAGS": ""}
    made = run("make", "install", "WERROR=ON", f"DESTDIR={top}/a stage", "PREFIX=/my tools",
               cwd=sources, env=environment, timeout=900)
    assert "Building without -e" in made.stderr
    shutil.rmtree(sources)
    return top / "a stage/my tools/bin/contrail"


def test_the_rest_works(program, tmp_path):
    assert "libelf" not in run("readelf", "-d", program).stdout
    check_reads_and_shows(program, tmp_path)
    assert run(program, "print", IMAGE).stdout == run(CONTRAIL, "print", IMAGE).stdout


@pytest.mark.parametrize("arguments", [
    ["print", CRASH, "-e", CONTRAIL],
    ["print", CRASH, "--debug-info"],
    ["stats", CRASH, "--sysroot", "/"],
    ["link", "--trace", "main", "--", "cc", "main.o"],
])
def test_what_needs_it_says_so(program, arguments):
    result = run(program, *arguments, status=1)
    assert "needs elfutils" in result.stderr and not result.stdout


def test_a_core_file_is_not_taken_for_a_raw_image(program, tmp_path):
    header = struct.pack("<16sH46x", b"\x7fELF\2\1\1", 4)
    (tmp_path / "core").write_bytes(header + gzip.decompress(IMAGE.read_bytes()))
    assert "core file needs elfutils" in run(program, "print", tmp_path / "core", status=1).stderr
