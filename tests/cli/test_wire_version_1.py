"""Targets that send version 1 are out there, so these files are never remade."""

import pytest

from harness import contrail
from recorder_harness import FIXTURES, without_ends

CAPTURES = sorted(path.name for path in (FIXTURES / "version-1").iterdir())


def test_there_is_a_capture_of_each_transport():
    assert CAPTURES == ["directory", "dump.log", "image.gz", "packed-big-endian.bin", "stream.bin"]


@pytest.mark.parametrize("converts", [False, True])
@pytest.mark.parametrize("name", CAPTURES)
def test_names_labels_formats_and_the_loss_are_kept(name, converts, tmp_path):
    path = FIXTURES / "version-1" / name
    if converts:
        contrail("convert", path, "-o", tmp_path)
    result = contrail("print", "--clock-gmt", tmp_path if converts else path)
    assert without_ends(result.stdout) == (FIXTURES / "version-1.txt").read_text()
    assert "discarded between [22:13:20.000011333] and [22:13:20.001011333]" in result.stderr
