"""A trace in a tar or zip archive reads as its directory does."""
import io
import json
import os
import re
import shutil
import tarfile

import pytest

from harness import CONTRAIL, ROOT, contrail, run, tool


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    path = tmp_path_factory.mktemp("archives") / "trace"
    contrail("convert", ROOT / "examples/flight.log", "-o", path)
    return path


def pack(trace, tmp_path, kind):
    if kind in ("zstd", "lz4"):
        return run(tool(kind), "-q", pack(trace, tmp_path, "tar"),
                   *["-o"] * (kind == "zstd"), tmp_path / "packed").args[-1]
    return shutil.make_archive(tmp_path / "packed", kind, trace.parent, trace.name)


@pytest.mark.parametrize("kind", ["tar", "gztar", "bztar", "xztar", "zip", "zstd", "lz4"])
def test_an_archive_has_the_events_of_its_directory(trace, tmp_path, kind):
    assert contrail("print", pack(trace, tmp_path, kind)).stdout == contrail("print", trace).stdout


def test_an_archive_converts_and_is_measured(trace, tmp_path):
    archive = pack(trace, tmp_path, "zip")
    contrail("convert", archive, "-o", tmp_path / "out")
    threads = [json.loads(contrail("stats", "--json", path).stdout)["threads"]
               for path in (trace, archive, tmp_path / "out")]
    assert threads[0] and threads[0] == threads[1] == threads[2]


def test_no_name_leads_out_of_the_output(trace, tmp_path):
    (tmp_path / "a/b").mkdir(parents=True)
    with tarfile.open(tmp_path / "packed.tar", "w") as archive:
        archive.add(trace / "kernel", "../../escaped")
    contrail("convert", tmp_path / "packed.tar", "-o", "out", cwd=tmp_path / "a/b")
    assert list(tmp_path.rglob("escaped")) == [tmp_path / "a/b/out/escaped"]


@pytest.mark.parametrize("spoil", [lambda data: data[:-9],
                                   lambda data: data[:-6] + bytes([data[-6] ^ 1]) + data[-5:]],
                         ids=["cut", "checksum"])
def test_a_spoilt_archive_is_never_read_as_sound(trace, tmp_path, spoil):
    with open(pack(trace, tmp_path, "gztar"), "rb") as file:
        (tmp_path / "spoilt").write_bytes(spoil(file.read()))
    result = contrail("info", tmp_path / "spoilt", status=None)
    assert result.returncode in (1, 3) and re.search("corrupt|checksum", result.stderr)


def test_a_missing_member_is_damage(trace, tmp_path):
    with tarfile.open(tmp_path / "packed.tar", "w") as archive:
        archive.add(trace, "trace", filter=lambda it: None if it.name.endswith("_0") else it)
    assert "stream_0 is missing" in contrail("info", tmp_path / "packed.tar", status=3).stderr


def test_the_inflation_limit_holds(tmp_path):
    member = tarfile.TarInfo("zeros")
    member.size = 70 << 20
    with tarfile.open(tmp_path / "packed.tar", "w") as archive:
        archive.addfile(member, io.BytesIO(bytes(member.size)))
    run(tool("zstd"), "-q", "--rm", tmp_path / "packed.tar")
    result = contrail("info", tmp_path / "packed.tar.zst", status=None)
    assert result.returncode != 0 and "inflates to more than" in result.stderr


def test_only_an_archive_pays_for_the_library():
    assert "libarchive" not in run("ldd", CONTRAIL).stdout


def test_a_cut_between_two_members_is_damage(trace, tmp_path):
    path = pack(trace, tmp_path, "tar")
    with tarfile.open(path) as archive:
        last = [member for member in archive if "stream" in member.name][-1]
    os.truncate(path, last.offset)
    assert "cut short" in contrail("info", path, status=None).stderr
