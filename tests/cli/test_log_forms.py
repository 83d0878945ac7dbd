"""Both kinds of dump, as terminal programs, shells and CI services save them."""

import gzip
import textwrap

import pytest

from harness import ROOT, contrail
from records import Run, Target, as_log

RUN = Run(Target(cpus=2), length=2)
LOGS = {
    "RTEMS": as_log(RUN.stream),
    "RTEMS, compressed": as_log(RUN.stream, True),
    "recorder": (ROOT / "tests/fixtures/rtems-port/capture-riscv-smp.log").read_text().split("\n"),
}


def saved(lines, prefix="", ending="\r\n", before="", after=""):
    return before + "".join(prefix.format(i=i, s=i * 0.37) + line + ending
                            for i, line in enumerate(lines)) + after


def wrapped(text, columns, pad=False):
    rows = [line[at:at + columns] for line in text.splitlines()
            for at in range(0, len(line) or 1, columns)]
    return saved([row.ljust(columns * pad) for row in rows], ending="\n")


def with_chatter(lines):
    chatter = textwrap.shorten("housekeeping sent 206 packets " * 9, 131)
    return [part for i, line in enumerate(lines) for part in [line, chatter][:1 + (i % 7 == 0)]]


TERA_TERM = "[2027-01-02 15:00:{s:06.3f}] "
FORMS = {
    "PuTTY": lambda lines: saved(
        lines, before="=~=~=~=~=~=~=~=~=~=~=~= PuTTY log 2027.01.02 15:00:00 =~=~=~=~=~=~=~=\r\n"),
    "Tera Term": lambda lines: saved(lines, TERA_TERM),
    "Tera Term, LF before CR": lambda lines: saved(lines, TERA_TERM + "\r", "\n"),
    "minicom": lambda lines: saved(lines, "\x1b[{i};1H[2027-01-02 15:00:00] ", "\x1b(B\x1b[K\r\n"),
    "screen": lambda lines: saved(
        [*lines[:20], "", "-- 0:picocom -- time-stamp -- Jan/02/27 15:00:00 --", *lines[20:]]),
    "script and picocom": lambda lines: saved(
        lines, ending="\r\r\n", after="\r\nThanks for using picocom\r\nScript done on 2027-01-02\n",
        before='Script started on 2027-01-02 [TERM="xterm"]\n\x1b[?2004h\x1b]0;me@rig: ~\a$ pico\b'
               "ocom\r\n\x1b[?2004l\rpicocom v3.1\r\nTerminal ready\r\n"),
    "grabserial": lambda lines: saved(lines, "[{s:.6f} 0.006597] "),
    "PlatformIO": lambda lines: saved(lines, "15:00:{s:06.3f} > "),
    "GitHub Actions": lambda lines: "\ufeff" + saved(lines, "2027-01-02T15:00:{s:010.7f}Z ", "\n"),
    "GitLab": lambda lines: saved(lines, "2027-01-02T15:00:{s:09.6f}Z 01O \x1b[0K", "\x1b[0;m\n"),
    "Compose": lambda lines: saved(lines, "\x1b[36muart-1  | \x1b[0m", "\n"),
    "a date in Japanese": lambda lines: saved(lines, "1月2日 15:00:{i:02} "),
    "colour within lines": lambda lines: saved(
        f"\x1b[01;31m\x1b[K{line[:5]}\x1b[m\x1b[K{line[5:]}" for line in lines),
    "PowerShell": lambda lines: saved(lines, TERA_TERM).encode("utf-16"),
    "UTF-16, big-endian": lambda lines: ("\ufeff" + saved(lines)).encode("utf-16-be"),
    "stamped and wrapped": lambda lines: wrapped(saved(lines, TERA_TERM), 80),
    "and with chatter": lambda lines: wrapped(saved(with_chatter(lines), TERA_TERM), 80),
    "and padded": lambda lines: wrapped(saved(lines, "{i:6} "), 80, pad=True),
    "and as UTF-16": lambda lines: wrapped(saved(lines, TERA_TERM), 100).encode("utf-16"),
    "a narrow window": lambda lines: wrapped(saved(lines), 64),
    "a window of half a line": lambda lines: wrapped(saved(lines), 38),
    "three rows a line": lambda lines: wrapped(saved(lines, "[{s:7.3f}] "), 41),
    "gzip, padded": lambda lines: gzip.compress(saved(lines).encode()) + bytes(200_000),
    "a file made in advance": lambda lines: saved(lines).encode() + bytes(17 << 20),
}


def events(data, scratch):
    (scratch / "log").write_bytes(data if isinstance(data, bytes) else data.encode())
    return contrail("print", scratch / "log").stdout.splitlines()


@pytest.fixture(scope="module", params=LOGS)
def log(request, tmp_path_factory):
    lines = LOGS[request.param]
    expected = events(saved(lines, ending="\n"), tmp_path_factory.mktemp("plain"))
    assert len(expected) > 100
    return lines, expected


@pytest.mark.parametrize("form", FORMS)
def test_a_saved_log_gives_the_same_events(form, log, tmp_path):
    lines, expected = log
    is_same = events(FORMS[form](lines), tmp_path) == expected  # A diff would take minutes.
    assert is_same


def test_a_dump_wrapped_at_any_column(tmp_path):
    expected = events(RUN.stream, tmp_path)
    for columns in range(55, 104, 3):
        is_same = events(wrapped(saved(LOGS["RTEMS"], TERA_TERM), columns), tmp_path) == expected
        assert is_same, columns
