"""contrail link on the host: selecting, reporting, reading data, and the kinds of command."""

import hashlib
import json
import os
import re
import signal

import pytest

from harness import BUILD, CONTRAIL, ROOT, contrail, run, tool
from link_harness import Project, entries, events, verdicts

FILTER = """
enum mode { SLOW, FAST };
struct point { int x; float y; };
__attribute__((noinline, noclone)) static int triple(int value) { return 3 * value; }
int scale(int x) { return triple(x) + 1; }
void filter_init(enum mode mode) { __asm__ volatile("" : : "r"(mode)); }
struct point filter_move(struct point from, int addr) { from.x += addr; return from; }
"""
MAIN = """
#include <stdio.h>
struct point { int x; float y; };
int scale(int); void filter_init(int); struct point filter_move(struct point, int);
int main(void)
{
    filter_init(1);
    int scaled = scale(2);
    printf("%d %d\\n", scaled, filter_move((struct point){1, 2.5}, 4).x);
}
"""
ALL = ["main", "filter_init", "scale", "triple", "filter_move"]


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def control(project):
    """main.o, filter.o, and libcontrol.a with filter.o in it."""
    project.compile(main_c=MAIN, filter_c=FILTER)
    run("ar", "rcs", "libcontrol.a", "filter.o", cwd=project.path)
    return project


def test_prints_calls_and_leaves_inputs_alone(control):
    def digests():
        return [hashlib.md5(path.read_bytes()).digest()
                for path in sorted(control.path.glob("*.[oa]"))]

    before = digests()
    report = control.check(["--trace", "*"], "main.o", "libcontrol.a")
    assert report == {name: ("traced", "") for name in ALL}
    assert digests() == before
    printed = control.printed()
    for text in ["scale(x = 2)", "scale returned 7", "filter_init(mode = FAST)",
                 "filter_move(from = { x = 1, y = 2.5 }, addr = 4)",
                 "filter_move returned { x = 5, y = 2.5 }"]:
        assert text in printed

    contrail("convert", control.trace, "-o", control.path / "ctf")
    lines = run(tool("babeltrace2"), control.path / "ctf").stdout
    address = re.search(r"func_entry.*vtid.*addr = 0x(\w+), x = 2 ", lines)[1]
    base = re.search(r"baddr = 0x(\w+)", lines)[1]
    symbols = run("nm", control.path / "app").stdout
    assert f"{int(address, 16) - int(base, 16):016x} T scale\n" in symbols


@pytest.mark.parametrize("options, expected", [
    ("--trace filter_* --skip filter_init", ["filter_move"]),
    ("--trace main.o", ["main"]),
    ("--trace libcontrol.a --skip filter.o:filter_*", ["scale", "triple"]),
    ("--trace libcontrol.a(filter.o):triple -t main", ["main", "triple"]),
])
def test_selects(control, options, expected):
    assert sorted(control.check(options.split(), "main.o", "-L.", "-lcontrol")) == expected
    assert entries(control.trace) == expected


@pytest.mark.parametrize("options", ["--trace scael", "--trace scale --skip scael",
                                     "--trace scale --read scael:x"])
def test_pattern_that_matches_nothing_is_an_error(control, options):
    result = control.link(options.split(), "main.o", "filter.o", status=1)
    assert "'scael" in result.stderr and "matches no" in result.stderr
    assert "the nearest is 'scale'" in result.stderr or "--read" in options
    assert not (control.path / "app").exists()


def test_list_links_nothing(control):
    listed = control.link(["--list"], "main.o", "filter.o", "-Wl,-Map=app.map").stdout
    assert sorted(verdicts(listed)) == sorted(ALL)
    assert not list(control.path.glob("app*"))


def test_list_to_a_full_disk_fails(control):
    result = run("sh", "-c", '"$0" link --list -- gcc main.o filter.o >/dev/full', CONTRAIL,
                 cwd=control.path, status=1)
    assert "No space left" in result.stderr


@pytest.mark.parametrize("arguments", [
    "@arguments", "main.o thin.a", "-g -O0 -ffunction-sections main.c filter.c",
    "main.o -Wl,--whole-archive,libcontrol.a,--no-whole-archive -s",
    "main.o libcontrol.a -static -Wl,--gc-sections", "main.o libcontrol.a -fuse-ld=gold",
    "main.o -L. -lcontrol -fuse-ld=lld", "main.o twins.a"])
def test_kinds_of_command(control, arguments):
    if "-fuse-ld" in arguments:
        tool("ld." + arguments.split("=")[1])
    run("ar", "rcsT", "thin.a", "filter.o", cwd=control.path)
    (control.path / "a b").mkdir()
    Project(control.path / "a b").compile(filter_c="int unused(void) { return 1; }")
    run("ar", "qcs", "twins.a", "a b/filter.o", "filter.o", cwd=control.path)
    (control.path / "a b/main.o").write_bytes((control.path / "main.o").read_bytes())
    (control.path / "arguments").write_bytes(b'"a b/main.o"\r\n-L . -l control\r\n')
    assert sorted(control.check(["--trace", "*"], *arguments.split())) == sorted(ALL)
    assert entries(control.trace) == ALL


def test_archive_inside_a_thin_archive(control):
    run("ar", "rcsT", "outer.a", "libcontrol.a", cwd=control.path)
    assert sorted(control.check(["--trace", "*"], "main.o", "outer.a")) == sorted(ALL)
    assert entries(control.trace) == ALL


def test_object_that_a_script_names_by_its_path_is_reported(control):
    (control.path / "inputs.ld").write_text(f"INPUT({control.path}/filter.o)")
    report = control.check(["-t", "scale", "-t", "triple"], "main.o", "inputs.ld")
    assert report["scale"] == ("traced", "")
    assert report["triple"][0] == "refused" and "full path" in report["triple"][1]
    assert entries(control.trace) == ["scale"]


def test_failed_link_shows_the_linkers_message(control):
    assert "scale" in control.link(["-t", "main"], "main.o", status=1).stderr.split("undefined")[2]
    assert not (control.path / "app").exists()
    assert "both an input" in control.link([], "main.o", "-o", "./main.o", status=2).stderr


def test_as_the_compiler_of_make(control):
    (control.path / "Makefile").write_text("app: main.o filter.o\n\t$(CC) -o $@ $^\n")
    run("make", "-B", "CFLAGS=-g", f"CC={CONTRAIL} link --trace scale -- gcc", cwd=control.path)
    control.run()
    assert "scale returned 7" in control.printed()


def test_as_the_launcher_of_cmake_once_installed(control):
    run("cmake", "--install", BUILD, "--prefix", control.path / "prefix")
    (control.path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.18...3.22)\nproject(app C)\n"
        "add_library(control filter.c)\n"
        "add_executable(app main.c)\ntarget_link_libraries(app control)\n")
    launcher = f"{control.path}/prefix/bin/contrail;link;--trace;sca*;--"
    run("cmake", "-B", "build", "-DCMAKE_BUILD_TYPE=Debug", f"-DCMAKE_C_LINKER_LAUNCHER={launcher}",
        cwd=control.path)
    run("cmake", "--build", "build", cwd=control.path)
    control.run(program="build/app")
    assert "scale(x = 2)" in control.printed()


def test_reports_what_it_cannot_see(project):
    objects = project.compile(awkward_c="""
        #define APART __attribute__((noinline))
        volatile int sink;
        int variadic(int count, ...) { return count; }
        static int vanishes(int x) { return x + sink; }
        int inlined(int x) { return vanishes(x); }
        APART static int cloned(int x, int unused) { return x * sink; }
        APART int odd(long), even(long);
        int odd(long n) { return n == 0 ? 0 : even(n - 1); }
        int even(long n) { return n == 0 ? 1 : odd(n - 1); }
        int run(int x) { return inlined(x) + cloned(x, 1); }
    """, main_c="""
        #include <setjmp.h>
        #include <stdio.h>
        int variadic(int, ...), inlined(int), run(int), even(long), outer(int), bare(int, double);
        int main(void)
        {
            jmp_buf place;
            if (!setjmp(place))
                longjmp(place, 1);
            printf("%d %d %d %d\\n", variadic(1, 2), inlined(1) + run(2), even(3), outer(1));
            printf("%d\\n", bare(2, 3.5));
        }
    """)
    objects += project.compile("-fno-function-sections", resolved_c="""
        __attribute__((noinline, noclone)) static int inner(int x) { return 2 * x; }
        int outer(int x) { return inner(x) + 1; }
    """)
    objects += project.compile("-g0", bare_c="int bare(int x, double y) { return x * y; }")
    options = ["-t", "*", "-t", "_setjmp", "-t", "contrail_emit"]
    report = project.check(options, *objects)
    for name, verdict, reason in [
            ("variadic", "traced", ""), ("vanishes", "refused", "inlined"),
            ("inlined", "partly traced", "inlined in 1 place"), ("_setjmp", "refused", "twice"),
            ("contrail_emit", "refused", "recorder itself"), ("even", "traced", ""),
            ("inner", "traced", ""), ("bare", "traced", "")]:
        assert report[name][0] == verdict and reason in report[name][1], (name, report[name])
    printed = project.printed()
    for text in ["variadic(count = 1, ...)", "cloned(x = 2, unused = ?)", "cloned returned ?",
                 "inner returned 2", "bare(...)", "bare returned"]:
        assert text in printed
    assert "--strict" in project.link([*options, "--strict"], *objects, status=1).stderr


def test_lto_is_refused(project):
    objects = project.compile("-flto", main_c=MAIN, filter_c=FILTER)
    verdict, reason = project.check(["-t", "main"], "-O2", "-flto", *objects)["main"]
    assert verdict == "refused" and "LTO" in reason


def test_reads_pointers_only_on_request_and_within_bounds(project):
    objects = project.compile(data_c="""
        struct range { short low, high; };
        int put(const char *name, const struct range *range, const void *bytes, int size)
        { return size; }
        const char *get(int *value, char *buffer) { *value = 42; *buffer = 9; return "done"; }
    """, main_c="""
        int put(const char *, const void *, const void *, int);
        const char *get(int *, char *);
        int main(void)
        {
            char buffer[2] = {0};
            put("a long, long name", (short[]){-1, 5}, "0123456789", 10);
            put(0, 0, "xy", 2);
            get(&(int){0}, buffer);
        }
    """)
    project.check(["-t", "data.o"], *objects)
    assert "long" not in project.printed() and "name = 0x" in project.printed()
    project.check(["-t", "data.o", "--strings", "--read", "put:range", "--read", "put:bytes[size]",
                   "--read-after", "get:value", "--read-after", "g*:buffer[2]",
                   "--read-limit", "6"], *objects)
    first, _, second, _, _, got = [event.fields for event in events(project.trace)]
    assert (first["name"], first["range_target"], first["bytes_target"]) == (
        "a long", {"low": -1, "high": 5}, list(b"012345"))
    assert (second["name"], second["range"], second["bytes_target"]) == ("", 0, list(b"xy"))
    assert (got["result"], got["value_target"], got["buffer_target"]) == ("done", 42, [9, 0])
    assert "not a pointer" in project.link(["-t", "put", "--read", "put:size"], *objects,
                                           status=2).stderr


def test_errno_recursion_longjmp_and_weak_symbols(project):
    objects = project.compile("-O0", work_c="""
        #include <errno.h>
        #include <setjmp.h>
        int fail(int code) { int before = errno; errno = code; return before; }
        int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
        void leave(jmp_buf to, int depth) { depth ? leave(to, depth - 1) : longjmp(to, 7); }
        __attribute__((weak)) int hook(void) { return 1; }
        int call_hook(void) { return hook(); }
        int old_style(x, y) float x; char y; { return x * y; }
    """, main_c="""
        #include <errno.h>
        #include <setjmp.h>
        #include <stdio.h>
        int fail(int), fibonacci(int), call_hook(void), old_style(); void leave(jmp_buf, int);
        int hook(void) { return 2; }
        int main(void)
        {
            errno = 0;
            for (int i = 1; i < 20000; i++)
                if (fail(i) != i - 1 || errno != i)
                    return 1;
            jmp_buf place;
            if (!setjmp(place))
                leave(place, 3);
            printf("%d %d %d\\n", fibonacci(10), call_hook(), old_style(2.5f, 4));
        }
    """)
    project.check(["-t", "work.o", "-t", "hook"], *objects)
    calls = entries(project.trace)
    assert list(map(calls.count, ["fail", "fibonacci", "leave", "hook"])) == [19999, 177, 4, 1]
    assert "old_style(x = 2.5, y = 4)" in project.printed()


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cxx_names_objects_and_exceptions(tmp_path, compiler):
    project = Project(tmp_path, compiler)
    objects = project.compile("-O0", shapes_h="""
        namespace nav {
        struct Tracked { Tracked(int); Tracked(const Tracked &); ~Tracked(); void *self; int id; };
        struct Base { float x; };
        struct Plain : Base { Plain() = default; float y; };
        struct Filter { virtual int update(int step); int update(double step); int state = 1; };
        Tracked copy(Tracked from, int add);
        Plain swap(Plain plain);
        int risky(int x);
        template <typename... T> int count(T... items) { return sizeof...(items); }
        }
    """, shapes_cc="""
        #include "shapes.h"
        namespace nav {
        Tracked::Tracked(int id) : self(this), id(id) {}
        Tracked::Tracked(const Tracked &other) : self(this), id(other.id) {}
        Tracked::~Tracked() { if (self != this) __builtin_trap(); }
        int Filter::update(int step) { return state += step; }
        int Filter::update(double step) { return count(step, 'c'); }
        Tracked copy(Tracked from, int add) { return Tracked(from.id + add); }
        Plain swap(Plain plain) { Plain other; other.x = plain.y; other.y = plain.x; return other; }
        static int thrower(int x) { if (x > 0) throw x; return x; }
        int risky(int x) { Tracked guard(x); return thrower(x); }
        }
    """, main_cc="""
        #include "shapes.h"
        #include <stdio.h>
        int main()
        {
            nav::Filter *filter = new nav::Filter;
            nav::Plain plain;
            plain.x = 1, plain.y = 2;
            printf("%d %d %d %g\\n", filter->update(2), filter->update(0.5) + nav::count(1.5, 'd'),
                   nav::copy(nav::Tracked(3), 4).id, nav::swap(plain).x);
            try { nav::risky(5); } catch (int thrown) { printf("%d\\n", thrown); }
        }
    """)
    report = project.check(["-t", "nav::*"], *objects)
    assert {verdict for verdict, _ in report.values()} == {"traced"}
    printed = project.printed()
    for pattern in [r"nav::Filter::update\(this = 0x\w+, step = 2\)", "update returned 3",
                    r"nav::swap returned { x = 2, y = 1 }", r"thrower\(x = 5\)",
                    r"nav::count<double, char>\(\w+ = 1.5, \w+ = 100\)",
                    "nav::risky was left by an exception"]:
        assert re.search(pattern, printed), pattern
    kinds = [event.kind for event in events(project.trace)]
    assert kinds.count("entry") == kinds.count("exit")
    assert list(project.check(["-t", "nav::Filter::update(double)"], *objects)) == [
        "nav::Filter::update(double)"]


def test_wide_vector_registers_survive_the_slow_path(project):
    if " avx2" not in open("/proc/cpuinfo").read():
        pytest.skip("this processor has no AVX2")
    objects = project.compile("-mavx2", main_c="""
        #include <stdio.h>
        typedef int wide __attribute__((vector_size(32)));
        volatile wide source = {1, 2, 3, 4, 5, 6, 7, 8};
        __attribute__((noinline, noclone)) static int last(wide v) { return v[7]; }
        int main(void) { printf("%d\\n", last(source)); }
    """)
    project.check(["--strict", "-t", "last"], "-mavx2", *objects)
    assert "last(v = ?)" in project.printed()
    assert entries(project.trace) == ["last"]


def test_instrumented_functions_are_recorded(project):
    objects = project.compile("-O0", "-finstrument-functions", main_c=MAIN, filter_c=FILTER)
    project.check([], *objects)
    printed = project.printed("-e", project.path / "app")
    assert re.findall(r"func_entry.*\((\w+) at \w+\.c", printed) == ALL
    figures = json.loads(contrail("stats", "--json", "-e", "app", "trace", cwd=project.path).stdout)
    assert {row["name"]: row["calls"] for row in figures["functions"]} == dict.fromkeys(ALL, 1)


def test_a_forked_child_can_name_its_functions(project):
    objects = project.compile("-O0", "-finstrument-functions", main_c="""
        #include <sys/wait.h>
        #include <unistd.h>
        void work(void) {}
        int main(void)
        {
            if (fork() == 0)
                _exit(0);
            if (fork() == 0)
                work(), _exit(0);
            while (wait(0) > 0)
                continue;
        }
    """)
    project.check([], *objects)
    [child] = project.path.glob("trace.[0-9]*")
    assert re.findall(r"\((\w+) at main\.c", contrail("print", "--debug-info", child).stdout) == [
        "work", "work"]


def test_the_recorder_is_not_built_without_the_programs_settings(project):
    tool("ld.lld")
    objects = project.compile(
        "-g0", "-I.", f"-I{ROOT}/recorder/include", f"-I{ROOT}/recorder/ports/posix",
        contrail_config_h="", main_c="#include <contrail/recorder.h>\nint main(void) {}")
    for linker in ("-fuse-ld=bfd", "-fuse-ld=lld"):
        assert "--cflags -IDIRECTORY" in project.link(["-t", "main"], *objects, linker,
                                                      "-Wl,--gc-sections", status=2).stderr
    project.link(["-t", "main", "--cflags", "-I."], *objects)
    project.run()
    assert entries(project.trace) == ["main"]


def test_kept_files_do_not_replace_the_users(control):
    (control.path / "recorder.c").write_text("mine")
    for directory, kept in [(".", "contrail-link"), ("new", "new"), ("new", "new")]:
        report = control.link(["-t", "scale", "--keep-in", directory], "main.o", "filter.o").stderr
        assert f"are in {control.path / kept}\n" in report
        assert (control.path / kept / "wrappers.c").exists()
    assert (control.path / "recorder.c").read_text() == "mine"


def test_an_interrupted_link_leaves_no_temporary_files(control):
    (control.path / "tmp").mkdir()
    (control.path / "cc").write_text('#!/bin/sh\nkill -TERM $PPID\nexec gcc "$@"\n')
    (control.path / "cc").chmod(0o755)
    contrail("link", "-t", "scale", "--", "./cc", "-o", "app", "main.o", "filter.o",
             cwd=control.path, env={**os.environ, "TMPDIR": str(control.path / "tmp")},
             status=-signal.SIGTERM)
    assert not [*control.path.glob("tmp/*"), *control.path.glob("app")]


def test_shared_library_and_its_users(control):
    control.compile("-fPIC", filter_c=FILTER)
    run("gcc", "-shared", "filter.o", "-o", "libcontrol.so", cwd=control.path)
    user = ["main.o", "libcontrol.so", f"-Wl,-rpath,{control.path}"]
    assert control.check(["-t", "scale"], *user) == {"scale": ("traced", "")}
    assert "scale(x = 2)" in control.printed()
    control.link(["-t", "triple"], "-shared", "filter.o", "-o", "libcontrol.so")
    control.run(program="./plain")
    assert "triple(value = 2)" in control.printed()


def test_debians_zlib_from_its_header(project):
    """The program is zlib's own minigzip, which Debian ships as an example."""
    source = "/usr/share/doc/zlib1g-dev/examples/minigzip.c"
    if not os.path.exists(source):
        pytest.skip("zlib's examples are not installed")
    data = (ROOT / "tests/cli/test_link.py").read_bytes() * 20
    (project.path / "data").write_bytes(data)
    report = verdicts(project.link(["-t", "libz.a", "--header", "zlib.h", "--strings"],
                                   "-w", source, "-l:libz.a").stderr)
    assert report["gzwrite"] == report["inflate_table"] == ("traced", "")
    project.run("data")
    assert run("gzip", "-dc", project.path / "data.gz").stdout.encode() == data
    recorded = events(project.trace)
    assert sum(event.fields["len"] for event in recorded
               if (event.kind, event.name) == ("entry", "gzwrite")) == len(data)
    assert 'gzopen(arg1 = "data.gz", arg2 = "wb6")' in project.printed()
    assert "deflate returned 1" in project.printed()
    project.run("-d", "data.gz")
    assert (project.path / "data").read_bytes() == data
    assert "inflate_fast" in entries(project.trace)


def test_a_name_that_the_recorder_has_too_means_the_users_function(project):
    assert "static void settle(" in (ROOT / "recorder/maps/history.c").read_text()
    objects = project.compile(main_c="int settle(int); int main(void) { return settle(0); }",
                              other_c="int settle(int x) { return x; }")
    result = project.link(["--strict", "--trace", "settle", "--map", "enable settle"], *objects)
    assert "refused " not in result.stdout + result.stderr


def test_the_trace_says_which_functions_are_traced_in_part(project):
    objects = project.compile(step_c="""
        volatile int sink;
        void step(int x) { sink = x; }
        void unseen(void) { sink++; }
        void cycle(void) { step(5); unseen(); }
    """, main_c="""
        void step(int), unseen(void), cycle(void);
        int main(int count, char **words) { step(0); cycle(); if (count > 5) unseen(); }
    """)
    project.check(["-t", "step.o"], *objects)
    gaps = [json.loads(line)["fields"] for line in
            project.printed("--format=jsonl", "--event", "COVERAGE").splitlines()]
    assert sorted(gap["name"] for gap in gaps) == ["step", "unseen"]
    assert project.printed().count("partly_traced") == 2
