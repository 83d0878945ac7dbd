"""The examples of the README, the manual and --help work, and the links resolve.

A code block's language says how it is checked: see CHECKS. The commands of a page run in order, in
one directory. manual_scratch.py provides the files and targets that they name.
"""

import functools
import json
import os
import re
import tempfile
from pathlib import Path

import pytest

from harness import ROOT, tool
from help_text import COMMANDS, examples_of
from installing import once
from manual_pages import NEEDS_RTEMS, PAGES, Example, anchors, examples, is_shown, links, prose
from manual_scratch import CORTEX_M, Scratch
from recorder_harness import RECORDER, SCRATCH

pytestmark = once

# A command runs only if it starts with one of these. Any other needs a reason to be skipped.
PROGRAMS = (r"(export )?(\w+=\S+ *)*"
            r"($|#|(contrail|head|cc|gcc|arm-none-eabi-gcc|gdb-multiarch|\./\w+)\b)")
SKIPS = {
    r"^make (demo|install|package|test|bench)": "CI and test_install.py run make's own targets",
    r"gdb://": "test_debugger.py runs it, with an emulator",
    r"^perf ": "it needs the right to trace the whole machine",
    NEEDS_RTEMS: "it needs an RTEMS tool chain, so `make test-rtems` runs it",
}


def check_command(scratch, example):
    assert re.match(PROGRAMS, example.text), "add it to PROGRAMS or SKIPS"
    for program in re.findall(r"^(?:arm|gdb)-\S+", example.text):
        tool(program)
    result = scratch.run(example.text, example.status)
    if example.output:
        assert (is_shown(example.output, result.stdout) or
                is_shown(example.output, result.stderr + result.stdout)), result


def by_command(name, command, around="{}"):
    def check(scratch, example):
        (scratch.path / name).parent.mkdir(exist_ok=True)
        (scratch.path / name).write_text(around.format(example.text))
        return scratch.run(command)
    return check


def check_c(scratch, example):
    compiler = (CORTEX_M if example.page.name == "firmware.md" else
                f"cc -I{RECORDER}/include -I{RECORDER}/ports/posix")
    tool(compiler.split()[0])
    by_command("block.c", f"{compiler} -Wall -Werror -fsyntax-only block.c")(scratch, example)


def check_text(scratch, example):
    assert not re.search(r"^ *(\$ |contrail |make )", example.text, re.M), "commands are sh"


LISTING = "--list -- gcc main.o"
CHECKS = {
    "sh": check_command,
    "c": check_c,
    "text": check_text,
    "json": lambda scratch, example: json.loads(example.text),
    "python": lambda scratch, example: compile(example.text, str(example), "exec"),
    "cmake": by_command("block.cmake", "cmake -P block.cmake", "if(FALSE)\n{}endif()\n"),
    "ld": by_command("block.ld", "as /dev/null -o empty && ld -T block.ld empty",
                     "MEMORY {{ ROM : ORIGIN = 0, LENGTH = 1M }} SECTIONS {{ {} }}"),
    "tsdl": by_command("block/metadata", "contrail info block"),
    "ini": by_command("block.ini", f"contrail link -C block.ini {LISTING}"),
    "maps": by_command("block.maps", f"contrail link --map-file block.maps {LISTING}"),
    # Its verdict depends on the input, and it gives none if a line is wrong.
    "rules": by_command("block.rules", "(contrail check --rules block.rules flight.log || true) | "
                                       "grep ' passed, '"),
}


def check(scratch, example):
    for pattern, reason in SKIPS.items():
        if re.search(pattern, example.text):
            pytest.skip(f"{example}: {reason}")
    assert example.language in CHECKS, f"label the block: console, {', '.join(CHECKS)}"
    if example.file_name:
        (scratch.path / example.file_name).write_text(example.text)
    CHECKS[example.language](scratch, example)


EXAMPLES = [example for page in PAGES for example in examples(page)] + [
    Example(Path(f"{command} --help"), number, "sh", line.strip())
    for command in COMMANDS for number, line in enumerate(examples_of(command), 1)]


@functools.cache
def run_page(page):
    """What went wrong with each of its examples, so that any one of them can be selected."""
    scratch = Scratch(Path(tempfile.mkdtemp(dir=SCRATCH)))
    faults = {}
    for example in EXAMPLES:
        try:
            if example.page == page:
                check(scratch, example)
        except (Exception, pytest.skip.Exception) as fault:
            faults[example] = fault
    return faults


@pytest.mark.parametrize("example", EXAMPLES, ids=str)
def test_example(example):
    if example in run_page(example.page):
        raise run_page(example.page)[example]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve_and_no_block_is_hidden(page):
    assert not re.search(r"\n\n(    |\t).*|```|~~~", prose(page)), "fence and label the block"
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert link.startswith("https://") or target.exists(), link
        assert link.startswith("https://") or not anchor or anchor in anchors(target), link


def test_the_readme_leads_to_every_page():
    assert {os.path.relpath(page, ROOT) for page in PAGES[1:]} <= set(links(PAGES[0]))


@pytest.mark.parametrize("language, text, output", [
    ("", "anything", ""), ("sh", "curl --version", ""), ("text", "contrail print trace\n", ""),
    ("sh", "contrail print --no-such-option trace", ""), ("sh", "contrail --version", "other\n"),
    ("c", "int main(void) { missing(); }", ""), ("rules", "thread ACS colour <= 1\n", ""),
    ("maps", "freeze upon sample\n", ""), ("ini", "[tracer]\ntraces = missing\n", ""),
    ("tsdl", "/* CTF 1.8 */ trace {", ""), ("ld", "a : { *(a) } >\n", ""), ("cmake", "set(\n", ""),
])
def test_a_wrong_example_fails(language, text, output, tmp_path):
    with pytest.raises(AssertionError):
        check(Scratch(tmp_path), Example(PAGES[0], 1, language, text, output))
