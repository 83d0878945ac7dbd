"""rtems-tld's options and generators, with RTEMS's own tools."""

import os
import re
import shutil
from pathlib import Path

import pytest

from boards import PREFIX
from harness import contrail, run
from link_harness import events

CONFIGURATION = """[tracer]
traces = calls
functions = library
[calls]
generator = {}-generator
trace = scale
[library]
signatures = library-signatures
[library-signatures]
scale = int, short
"""
CALLS = [call for x in range(20)
         for call in [("entry", {"arg1": x}), ("exit", {"result": 3 * x + 1})]]


@pytest.fixture
def link(board, tmp_path):
    source = Path(__file__).with_name("filter.c")
    run(*board.compiler, "-c", source, "-o", tmp_path / "main.o")
    run(*board.compiler, "-g0", "-DLIBRARY", "-c", source, "-o", tmp_path / "scale.o")

    def link(generator, *options, words=(), **keywords):
        (tmp_path / "trace.ini").write_text(CONFIGURATION.format(generator))
        return contrail("link", "-C", "trace.ini", *options, "--", "-o", "app.exe", "main.o",
                        "scale.o", *board.fixes, *words, cwd=tmp_path, timeout=600, **keywords)

    return link


def check_run(board, directory):
    log = board.run(directory / "app.exe")
    assert [(event.kind, event.fields) for event in events(log)] == CALLS
    return log.read_text()


@pytest.mark.parametrize("generator", ["trace-buffer", "printk", "printf"])
def test_the_bsp_gives_the_tools_and_flags(board, link, tmp_path, generator):
    link(generator, "-B", f"{board.package.split('-')[0]}/{board.bsp}", "-r", PREFIX)
    console = check_run(board, tmp_path)
    assert (console.index("//ct:") < console.index("scaled 1")) == (generator != "trace-buffer")
    assert ("irq_handler_entry" in contrail("info", tmp_path / "app.log").stdout) == (
        generator == "trace-buffer")


@pytest.mark.parametrize("option", ["-E", "-l"])
def test_the_tools_are_named_and_the_files_kept(board, link, tmp_path, option):
    value = board.package.split("-")[0] if option == "-E" else board.compiler[0]
    report = link("trace-buffer", option, value, "-k", "-f", " ".join(board.pkg_config("--cflags")),
                  words=board.pkg_config("--libs"),
                  env={**os.environ, "PATH": f"{PREFIX}/bin:{os.environ['PATH']}"}).stderr
    kept = Path(re.search("the generated files are in (.*)", report)[1])
    assert "scale" in (kept / "wrappers.c").read_text()
    shutil.rmtree(kept)
    check_run(board, tmp_path)
