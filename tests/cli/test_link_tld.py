"""rtems-tld's options and INI files."""

import pytest

from harness import contrail, run
from link_harness import Project, entries, verdicts
from tld_files import MORE, TRACER


@pytest.fixture
def project(tmp_path):
    """Its objects have no DWARF."""
    project = Project(tmp_path)
    (tmp_path / "include").mkdir()
    (tmp_path / "include/point.h").write_text("typedef struct { int x, y; } point;")
    (tmp_path / "ini").mkdir()
    (tmp_path / "ini/more.ini").write_text(MORE)
    project.compile("-g0", "-Iinclude", library_c="""
        #include "point.h"
        int scale(short x) { return 3 * x + 1; }
        point shift(point p, int (*how)(int, int)) { p.x++; return p; }
    """, main_c="""
        #include "point.h"
        #include <stdio.h>
        int scale(short); point shift(point, void *);
        int main(void) { int y = scale(2); printf("x is %d\\n", shift((point){1, y}, 0).x); }
    """)
    return project


def link(project, generator, *options, text=TRACER, encode=str.encode, status=0):
    (project.path / "trace.ini").write_bytes(encode(text.format(generator=generator)))
    return contrail("link", "-Ctrace.ini", "-P", "ini", *options, "--", "-o", "app", "main.o",
                    "library.o", cwd=project.path, status=status).stderr


@pytest.mark.parametrize("encode", [
    str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    lambda text: text.encode("utf-16")])
def test_signatures_headers_and_includes(project, encode):
    report = link(project, "trace-buffer-generator", "-c", "gcc", "-W", "kept", "-w", encode=encode)
    assert verdicts(report) == {"scale": ("traced", ""), "shift": ("traced", "")}
    assert "not in this program, so not traced: never_linked" in report
    assert "scale" in (project.path / "kept.c").read_text()


@pytest.mark.parametrize("generator", ["printf-generator", "printk-generator"])
def test_print_generators_use_the_console(project, generator):
    link(project, generator)
    console = run("./app", cwd=project.path).stdout
    assert console.index("//ct:") < console.index("x is 2\n")
    project.trace.write_text(console)
    assert entries(project.trace) == ["scale", "shift"]
    assert "shift(arg1 = { x = 1, y = 7 }, arg2 = 0x0)" in project.printed()


@pytest.mark.parametrize("change, message", [
    (("{generator}", "custom-generator"), "custom-generator is a custom generator"),
    (("traces = inner", "traces = iner"), "trace.ini:15: there is no section [iner]"),
    (("more.ini", "less.ini"), "trace.ini:7: cannot find less.ini"),
    (("\nCODE\n", "\n"), "trace.ini:22: no line ends the block"),
    (("name = Test", "name Test"), "trace.ini:3: expected KEY = VALUE"),
    (("[tracer]", "[Tracer]"), "no section [tracer]"),
])
def test_faults_are_named(project, change, message):
    assert message in link(project, "printf-generator", text=TRACER.replace(*change), status=1)


def test_a_configuration_that_traces_nothing_is_pointed_out(project):
    text = TRACER.replace("traces = outer", "TRACES = outer")
    assert "leads to no `trace` key" in link(project, "printf-generator", text=text)
