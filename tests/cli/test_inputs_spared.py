"""No command replaces a file that it reads, under any name."""

import os
import shutil

import pytest

from converting import files_in
from harness import BUILD, CONTRAIL, contrail, run
from records import Run, Target

REFUSAL = "is an input"


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    (folder / "records").write_bytes(Run(Target(cpus=2), length=1).stream)
    (folder / "rules").write_text("cpu * switches >= 0")
    (folder / "names").write_text("[EventNames]\n")
    (folder / "empty").touch()
    shutil.copy(BUILD / "make_records", folder / "elf")
    shutil.copy(next((BUILD / "contrail-printers").glob("*.so")), folder / "plugin.so")
    contrail("convert", "records", "-o", "trace", cwd=folder)
    return folder


@pytest.fixture
def folder(originals, tmp_path):
    return shutil.copytree(originals, tmp_path / "files")


@pytest.mark.parametrize("name_again", [None, os.symlink, os.link])
@pytest.mark.parametrize("words, victim", [
    ("report records -f -o", "records"),
    ("report records --rules rules -f -o", "rules"),
    ("report records --plugin plugin.so -f -o", "plugin.so"),
    ("export records -e elf -f -o", "elf"),
    ("export records -c names -f -o", "names"),
    ("export trace -f -o", "trace/kernel/metadata"),
    ("export trace -f -o", "trace/kernel/stream_1"),
    ("check records --rules rules -c empty --junit", "empty"),
])
def test_a_file_is_spared(words, victim, name_again, folder):
    output = folder / ("alias" if name_again else victim)
    if name_again:
        name_again(folder / victim, output)
    before = files_in(folder)
    assert REFUSAL in contrail(*words.split(), output, cwd=folder, status=1).stderr
    assert files_in(folder) == before


def test_standard_input_is_spared(folder):
    before = files_in(folder)
    result = run("sh", "-c", '"$0" export - -f -o records <records', CONTRAIL, cwd=folder, status=1)
    assert REFUSAL in result.stderr and files_in(folder) == before


@pytest.mark.parametrize("words, source, victim", [
    ("trace/kernel/stream_9", "records", "trace/kernel/stream_9"),
    ("records -e trace/kernel/stream_9", "elf", "trace/kernel/stream_9"),
    ("- -c trace/capture.bin", "names", "trace/capture.bin"),
])
def test_convert_spares_what_it_takes_for_an_earlier_trace(words, source, victim, folder):
    shutil.copy(folder / source, folder / victim)
    before = files_in(folder)
    result = contrail("convert", *words.split(), "-f", "-o", "trace", cwd=folder, status=1,
                      stdin=before["records"])
    assert REFUSAL in result.stderr and files_in(folder) == before


def test_an_earlier_output_is_still_replaced(folder):
    for _ in range(2):
        contrail("report", "records", "--rules", "rules", "-f", "-o", "page", cwd=folder)
    assert (folder / "page").read_text().startswith("<!")
