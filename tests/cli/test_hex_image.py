"""RAM that was saved as Intel HEX or as S-records. objcopy writes them."""

import gzip
import random

import pytest

from harness import contrail, run, tool
from recorder_harness import FIXTURES, without_ends

IMAGE = gzip.decompress((FIXTURES / "version-1/image.gz").read_bytes())
EVENTS = (FIXTURES / "version-1.txt").read_text()
FORMATS = ["ihex", "srec"]


def records(tmp_path, form, data=IMAGE, address=0x2000f000):
    (tmp_path / "ram").write_bytes(data)
    run(tool("objcopy"), "-I", "binary", "-O", form, f"--change-addresses={address}", "ram", "text",
        cwd=tmp_path)
    return (tmp_path / "text").read_text().splitlines()


def printed(tmp_path, data, status=0):
    (tmp_path / "input").write_bytes(data if isinstance(data, bytes) else "\n".join(data).encode())
    result = contrail("print", "--clock-gmt", tmp_path / "input", status=status)
    return result.stderr if status else without_ends(result.stdout)


@pytest.mark.parametrize("address", [0, 0xf000, 0x2000f000])
@pytest.mark.parametrize("form", FORMATS)
def test_each_width_of_address(tmp_path, form, address):
    assert printed(tmp_path, records(tmp_path, form, address=address)) == EVENTS


@pytest.mark.parametrize("form", FORMATS)
def test_forms_that_people_save(tmp_path, form):
    lines = records(tmp_path, form)
    text = "\r\n".join(lines) + "\r\n"
    for data in [text.encode() + b"\x1a", text.encode("utf-8-sig"), text.encode("utf-16"),
                 "\r".join(lines).encode(), b"\r\n" + text.replace("\r", " \n").encode(),
                 "".join(line[:2] + line[2:].lower() + "\n" for line in lines).encode(),
                 gzip.compress(text.encode(), 1)]:
        assert printed(tmp_path, data) == EVENTS
    piped = contrail("print", "--clock-gmt", "-", stdin=text.encode())
    assert without_ends(piped.stdout) == EVENTS


@pytest.mark.parametrize("form", FORMATS)
def test_banks_in_any_order_with_gaps_between(tmp_path, form):
    half = len(IMAGE) // 2
    lines = [*records(tmp_path, form, IMAGE[half:], 0x20000000 + half),
             *records(tmp_path, form, b"\1" * 100, 0xd0000000),
             *records(tmp_path, form, b"\1" * 100, 0x100),
             *records(tmp_path, form, IMAGE[:half], 0x20000000)]
    if form == "srec":
        random.Random(0).shuffle(lines)
    assert printed(tmp_path, lines) == EVENTS


def test_a_gap_is_not_taken_for_zeros(tmp_path):
    lines = records(tmp_path, "srec")
    kept = [line for line in lines if "C11FFCC1" not in line]  # The packets' magic number.
    assert "packets, at 0x" in printed(tmp_path, kept, status=1)


@pytest.mark.parametrize("damage, message", [
    (lambda line: line[:-1] + "10"[line[-1] == "1"], "line 6: the record has a wrong checksum"),
    (lambda line: line[:-2], "line 6: the record does not have the length"),
    (lambda line: line[:-1] + "g", "line 6: the record has a character"),
    (lambda line: "reading...", "line 6: the record begins with neither"),
    (lambda line: line * 20, "line 6: the record is too long"),
    (lambda line: f"{line}\n{line}", "two records give the address 0x2000f0")])
@pytest.mark.parametrize("form", FORMATS)
def test_a_bad_record_is_named(tmp_path, form, damage, message):
    lines = records(tmp_path, form)
    lines[5] = damage(lines[5])
    assert message in printed(tmp_path, lines, status=1)


def test_other_memory_is_refused(tmp_path):
    for lines in (records(tmp_path, "ihex", bytes(100)), [":00000001FF"]):
        assert "recorder is not in this memory" in printed(tmp_path, lines, status=1)
