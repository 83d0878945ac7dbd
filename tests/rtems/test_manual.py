"""The manual's examples that need RTEMS's tools. They are written for the LEON3."""

import os
import re
from pathlib import Path

import pytest

from boards import PREFIX, RECORDER
from harness import BUILD, contrail, run
from manual_pages import NEEDS_RTEMS, PAGES, examples


@pytest.mark.parametrize("example", [example for page in PAGES for example in examples(page)
                                     if re.search(NEEDS_RTEMS, example.text)], ids=str)
def test_example(board, example, tmp_path):
    if board.package != "sparc-rtems6-leon3":
        pytest.skip("the examples are for sparc-rtems6-leon3")
    if example.language == "c":
        run(*board.compiler, "-fsyntax-only", "-xc", "-", stdin=example.text.encode())
        return
    for block in examples(example.page):
        if block.file_name:
            (tmp_path / block.file_name).write_text(block.text)
    here = Path(__file__).parent
    run(*board.compiler, "-c", here / "posix.c", "-o", "main.o", cwd=tmp_path)
    run(*board.compiler, "-c", here / "filter.c", "-DLIBRARY", cwd=tmp_path)
    run(PREFIX / "bin/sparc-rtems6-ar", "rc", "libcontrol.a", "filter.o", cwd=tmp_path)
    run("bash", "-ec", example.text.replace("/opt/rtems/6", str(PREFIX)), cwd=tmp_path, timeout=600,
        env={**os.environ, "PATH": f"{BUILD}:{PREFIX}/bin:{os.environ['PATH']}", "R": str(RECORDER),
             "PKG_CONFIG_PATH": str(PREFIX / "lib/pkgconfig")})
    assert "sched_switch" in contrail("print", board.run(tmp_path / "app.exe")).stdout
