"""Tracing must change neither how a program's control flows, nor the rest of its link."""

import hashlib
import json
import os
import re
from collections import Counter

import pytest

from harness import CONTRAIL, ROOT, contrail, run, tool
from link_harness import Project, entries, events, verdicts

LINUX = {"x86-64": ("g++", ""), "x86-64-clang": ("clang++", "")}
# Each of these takes a recorder of its own, so they come only with the longer differential tests.
if os.environ.get("CONTRAIL_SEED"):
    LINUX |= {"arm": ("arm-linux-gnueabihf-g++ -static", "qemu-arm"),
              "aarch64": ("aarch64-linux-gnu-g++ -static -mbranch-protection=standard",
                          "qemu-aarch64"),
              "riscv": ("riscv64-linux-gnu-g++ -static", "qemu-riscv64"),
              "powerpc": ("powerpc-linux-gnu-g++ -static", "qemu-ppc"),
              "sparc": ("sparc64-linux-gnu-g++ -m32 -static", "qemu-sparc32plus")}
SCALE = "int scale(int x) { return x * 2; }"
MAIN = '#include <stdio.h>\nint scale(int); int main(void) { printf("%d\\n", scale(3)); }'


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.mark.parametrize("target", LINUX)
def test_exceptions_jumps_signals_threads_and_backtraces(project, target):
    compiler, *flags = LINUX[target][0].split()
    emulate = [tool(name) for name in LINUX[target][1].split()]
    cc = [tool(compiler), *flags, "-pthread"]
    run(*cc, "-O2", "-g", "-w", "-ffunction-sections", "-c", ROOT / "tests/link/control/flow.cc",
        cwd=project.path)
    run(*cc, "flow.o", "-o", "plain", cwd=project.path)
    report = verdicts(contrail("link", "-t", "t_*", "-t", "uses_*", "--manifest", "manifest", "--",
                               *cc, "flow.o", "-o", "app", cwd=project.path).stderr)
    assert "return address" in report.pop("uses_return_address")[1]
    assert {verdict for verdict, _ in report.values()} == {"traced"}
    plain = run(*emulate, "./plain", cwd=project.path).stdout
    assert "1 2\n" in plain and plain.count("unwound") == 2
    assert run(*emulate, "./app", cwd=project.path,
               env={**os.environ, "CONTRAIL_OUTPUT": str(project.trace)}).stdout == plain

    counts = Counter((event.kind, event.name) for event in events(project.trace))
    assert (counts["entry", "t_jump"], counts["exit", "t_jump"]) == (6000, 0)
    assert all(counts[kind, name] == count for kind in ("entry", "exit") for name, count in [
        ("t_even", 10001), ("t_odd", 10001), ("t_tail", 1), ("t_handler", 1), ("t_yield", 3)])
    printed = project.printed()
    for text in ["t_throw was left by an exception", "t_sum(count = 10, ...)",
                 "t_sum returned 357.5", "t_even returned 0", "t_big returned { values = [ "]:
        assert text in printed


def test_an_argument_that_the_optimiser_dropped_is_unknown(tmp_path):
    project = Project(tmp_path, "clang")
    objects = project.compile(main_c="""
        int count;
        __attribute__((noinline)) void note(const char *text, int level) { count += level; }
        int main(void) { note("hello", 7); return count - 7; }
    """)
    project.check(["--strict", "--strings", "-t", "note"], *objects)
    assert "note(text = ?, level = 7)" in project.printed()


@pytest.mark.parametrize("compiler, flags", [
    ("clang", "-O2"), ("gcc", "-O2"), ("gcc", "-gno-variable-location-views")])
@pytest.mark.parametrize("linkage, before", [("", 0), ("static", 0), ("", 6)])
def test_an_assigned_parameter_is_right_or_unknown(tmp_path, compiler, flags, linkage, before):
    project = Project(tmp_path, compiler)
    bodies = ["a = b * 2; out = a;", "a = 5; out = a + b;", "a = b; out = a;", "a++; out = a + b;",
              "long t = a; a = b; b = t; out = a; out = b;", "a = b + 1; out = a;",
              "a = (long)&out; out = a; out = b;", "out = a; out = b;"]
    parameters = "".join(f"long p{i}, " for i in range(before)) + "long a, long b"
    objects = project.compile(flags, main_c="volatile long out, x = 51, y = 7;" + "".join(
        f"{linkage} __attribute__((noinline)) void f{i}({parameters}) {{ {body} }}"
        for i, body in enumerate(bodies)) + "int main(void) {" + "".join(
        f"f{i}({'0, ' * before}x, y);" for i in range(len(bodies))) + "}")
    project.check(["-t", "f?"], *objects)
    calls = re.findall(r"f\d\(.*(a = .*)\)", project.printed())
    assert len(calls) == len(bodies) and calls[-1] == "a = 51, b = 7"
    assert [call for call in calls if not re.fullmatch(r"a = (51|\?), b = (7|\?)", call)] == []


@pytest.mark.parametrize("flags, shown", [("-O0", "a = ?, b = ?"), ("-O2", "a = 3, b = 4")])
def test_a_convention_that_dwarf_does_not_name(project, flags, shown):
    objects = project.compile(flags, main_c="""
        struct one { float value; };
        __attribute__((ms_abi, noipa)) struct one sum(int a, int b) { return (struct one){a + b}; }
        __attribute__((ms_abi, noipa)) long double wide(float x, int n) { return x + n; }
        int main(void) { return sum(3, 4).value + wide(1, 2) != 10; }
    """)
    project.check(["-t", "sum", "-t", "wide"], *objects)
    for text in [f"sum({shown})", "sum returned ?", "wide returned ?"]:
        assert text in project.printed()


def test_what_is_entered_without_a_call_is_refused(project):
    objects = project.compile(main_c="""
        #include <ucontext.h>
        static int fast(int x) { return x + 1; }
        static void *choose(void) { return fast; }
        int step(int) __attribute__((ifunc("choose")));
        static ucontext_t outer, inner;
        static char stack[65536];
        static void task(void) { step(1); }
        int main(void)
        {
            getcontext(&inner);
            inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
            inner.uc_link = &outer;
            makecontext(&inner, task, 0);
            return swapcontext(&outer, &inner);
        }
    """)
    report = project.check(["-t", "main.o", "-t", "__start_context", "--manifest", "manifest"],
                           "-static", *objects)
    assert "IFUNC" in report["choose"][1] and "by a return" in report["__start_context"][1]
    assert entries(project.trace) == ["main", "task", "fast"]
    assert "IFUNC" in project.link(["--strict", "-t", "step"], *objects, status=1).stderr


def test_the_recorder_does_not_enter_a_traced_version_of_memset(project):
    objects = project.compile(main_c="""
        #include <stdio.h>
        #include <sys/wait.h>
        #include <unistd.h>
        int main(void)
        {
            int status;
            if (fork() == 0)
                _exit(4);
            wait(&status);
            printf("%d\\n", status);
        }
    """)
    report = project.check(["-t", "main", "-t", "__memset_*"], "-static", *objects)
    assert any("recorder itself" in reasons for _, reasons in report.values())


def test_a_wrong_declaration_only_shows_wrong_values(project):
    objects = project.compile("-g0", main_c=MAIN, scale_c=SCALE, wrong_h="""
        struct big { long values[20]; };
        struct big scale(const char *text, long double real, struct big big, int *pointer);
    """)
    project.check(["-t", "scale", "--header", "wrong.h", "--strings", "--read", "scale:pointer"],
                  *objects)
    assert [event.kind for event in events(project.trace)] == ["entry", "exit"]


def test_more_call_sites_than_there_is_room_for_are_counted_as_lost(project):
    objects = project.compile("-O0", scale_c=SCALE, main_c=MAIN.replace(
        "scale(3)", " + ".join(f"scale({i})" for i in range(12))))
    project.check(["-t", "scale", "--cflags=-DCONTRAIL_SITE_BITS=3"], *objects)
    assert len(entries(project.trace)) == 8
    assert json.loads(contrail("info", "--json", project.trace).stdout)["lost"] == 4


def test_aliases_wraps_and_folding(project):
    objects = project.compile("-fno-ipa-icf", scale_c=SCALE + """
        unsigned twice(unsigned y) { return y * 2; }
        int sensor(int z) { return z + 1; }
    """, main_c="""
        #include <stdio.h>
        int scale(int), alias(int), sensor(int), __real_sensor(int); unsigned twice(unsigned);
        int __wrap_sensor(int z) { return __real_sensor(z + 100); }
        int (*volatile a)(int) = alias, (*volatile b)(int) = scale;
        int main(void) { printf("%d %u %d %d\\n", alias(-1), twice(-1), sensor(1), a == b); }
    """)
    for linker in ["bfd", "lld -Wl,--icf=safe"]:
        tool(f"ld.{linker.split()[0]}")
        project.check(["--strict", "-t", "scale.o", "--manifest", "manifest"], *objects,
                      *f"-fuse-ld={linker}".split(), "-Wl,--defsym=alias=scale,--wrap,sensor")
        for text in ["scale(x = -1)", "twice(y = 4294967295)", "sensor(z = 101)"]:
            assert text in project.printed()


def test_functions_that_gcc_has_merged_are_not_called_traced(project):
    body = '{ int s = 0; while (x--) s += printf("%d", x) + printf(","); puts("a"); return s; }'
    objects = project.compile(main_c=f"""
        #include <stdio.h>
        int open_valve(int x) {body}
        int close_valve(int x) {body}
        int main(int count, char **words) {{ open_valve(count); close_valve(count); }}
    """)
    assert all("merged" in reasons for _, reasons in
               project.check(["-t", "*_valve"], "-O2", *objects).values())


def test_scripts_choose_the_same_files(project):
    (project.path / "ram").mkdir()
    Project(project.path / "ram").compile(
        fast_c="int scale(int); int fast(void) { return scale(2); }")
    objects = project.compile(scale_c=SCALE, main_c="""
        #include <stdio.h>
        extern char begin[], end[]; int fast(void);
        int main(void) { printf("%d %d\\n", fast(), (char *)fast >= begin && (char *)fast < end); }
    """)
    script = "SECTIONS { .ram : { begin = .; %s/*.o(.text*) end = .; } } INSERT BEFORE .text;"
    (project.path / "ram.ld").write_text(script % "ram")
    project.check(["-t", "scale"], *objects, "ram/fast.o", "-Wl,-T,ram.ld")
    assert project.run().stdout == "4 1\n" and entries(project.trace) == ["scale"]
    project.link(["-t", "scale"], *objects, "ram/fast.o", "-Wl,-T,ram.ld,-Map=app.map")
    assert "scale.traced" in (project.path / "app.map").read_text()

    (project.path / "ram.ld").write_text(script % (project.path / "ram"))
    assert "fast would move from .ram" in project.link(
        ["-t", "scale"], *objects, project.path / "ram/fast.o", "-Wl,-T,ram.ld", status=1).stderr
    assert not (project.path / "app").exists()


@pytest.mark.parametrize("words", ["-static-pie --output=app", "-Wl,-o,app"])
def test_other_spellings_of_a_link(project, words):
    objects = project.compile(main_c=MAIN, scale_c=SCALE)
    contrail("link", "-t", "scale", "--", "gcc", *objects, *words.split(), cwd=project.path)
    assert project.run().stdout == "6\n" and entries(project.trace) == ["scale"]


def test_a_bare_linker(project):
    objects = project.compile("-fno-pie", main_c=MAIN, scale_c=SCALE)
    first, second, third, *last = (
        run("gcc", f"-print-file-name={name}").stdout.strip()
        for name in ["crt1.o", "crti.o", "crtbegin.o", "crtend.o", "crtn.o"])
    contrail("link", "-t", "scale", "--", "ld", "-o", "app", "-dynamic-linker",
             "/lib64/ld-linux-x86-64.so.2", first, second, third, *objects, "-lc", *last,
             cwd=project.path)
    assert project.run().stdout == "6\n" and entries(project.trace) == ["scale"]


@pytest.mark.parametrize("linker", ["gcc -r", "ld -r"])
def test_partial_links(project, linker):
    project.compile("-O0", main_c=MAIN.replace("scale(3)", "scale(shift(3))"), scale_c="""
        static int helper(int x) { return x * 2; }
        int scale(int x) { return helper(x); }
    """, shift_c="""
        static double helper(double y) { return y + 1; }
        int shift(int x) { return helper(x); }
    """)
    for name in ["scale", "shift"]:
        contrail("link", "--strict", "-t", "*", "--manifest", "manifest", "--", *linker.split(),
                 f"{name}.o", "-o", f"{name}-module.o", cwd=project.path)
    project.link(["--strict", "-t", "main", "-t", "scale"], "main.o", "scale-module.o",
                 "shift-module.o")
    assert project.run().stdout == "8\n"
    assert entries(project.trace) == ["main", "shift", "helper", "scale", "helper"]
    assert "helper(y = 3)" in project.printed()


def test_the_earliest_and_latest_calls_and_a_chained_signal(project):
    objects = project.compile("-O0", scale_c=SCALE, main_c="""
        #include <signal.h>
        int scale(int);
        static void (*old)(int);
        static void handler(int number) { if (old != SIG_DFL) old(number); }
        __attribute__((constructor(101))) static void first(void) { scale(1); }
        __attribute__((destructor(101))) static void last(void) { scale(3); }
        void contrail_setup(void) { scale(2); }
        int main(void)
        {
            struct sigaction action;
            sigaction(SIGTERM, 0, &action);
            old = signal(SIGUSR1, handler);
            raise(SIGUSR1);
            contrail_setup();
            return old != SIG_DFL || action.sa_handler != SIG_DFL;
        }
    """)
    project.check(["-t", "scale"], *objects)
    assert [event.fields["x"] for event in events(project.trace)[::2]] == [1, 2, 3]


def test_a_function_that_is_instrumented_too_has_one_row(project):
    objects = project.compile("-finstrument-functions", main_c=MAIN, scale_c=SCALE)
    project.check(["--strict", "-t", "scale"], *objects)
    figures = json.loads(contrail("stats", "--json", "-e", "app", "trace", cwd=project.path).stdout)
    assert sorted((row["name"], row["calls"]) for row in figures["functions"]) == [
        ("main", 1), ("scale", 1)]


def test_the_manifest_gives_inputs_and_redirections(project):
    objects = project.compile(main_c=MAIN, scale_c=SCALE)
    project.link(["-t", "scale", "--manifest", "manifest"], *objects, "-s")
    manifest = json.loads((project.path / "manifest").read_text())

    def digest(name):
        return hashlib.sha256((project.path / name).read_bytes()).hexdigest()

    assert (manifest["verified"], manifest["sha256"]) == (True, digest("app"))
    main, = (entry for entry in manifest["objects"] if entry["path"] == "main.o")
    size = int(run("size", "-A", "main.o", cwd=project.path).stdout.split(".main")[1].split()[0])
    assert main["sha256"] == digest("main.o")
    assert main["code_bytes"] == dict(unchanged=size - 12, relocated=12, discarded=0, unchecked=0)
    (redirected,), = (function["redirected"] for function in manifest["functions"])
    assert (redirected["object"], redirected["use"]) == ("main.o", "call")


@pytest.mark.parametrize("tampering, message", [
    (r"""sed -i 's/\x8d\x04\x3f\xc3/\x8d\x04\x3f\xcc/' app""", "scale.o is not the same"),
    ("", "hidden reaches scale directly")])
def test_the_manifest_catches_a_link_that_does_otherwise(project, tampering, message):
    """The compiler's driver changes a byte, or slips in a caller that the trial did not have."""
    *objects, extra = project.compile(main_c=MAIN, scale_c=SCALE,
                                      extra_c="int scale(int); int hidden(void) {return scale(1);}")
    (project.path / "cc").write_text(f"""#!/bin/sh
        case "$1" in @*) grep -q wrappers "${{1#@}}" && late=yes; esac
        gcc "$@" ${{late:+{"" if tampering else extra}}} || exit
        [ ! -f app ] || {tampering or "true"}
    """)
    (project.path / "cc").chmod(0o755)
    assert message in contrail("link", "-t", "scale", "--manifest", "manifest", "--", "./cc",
                               *objects, "-o", "app", cwd=project.path, status=1).stderr
    assert not json.loads((project.path / "manifest").read_text())["verified"]
    assert not (project.path / "app").exists()


@pytest.mark.parametrize("compiler, flags, body, reason", [
    ("arm-none-eabi-gcc", "-mcpu=cortex-m3", "msr psp, r0; orr lr, #13; bx lr", "return address"),
    ("arm-none-eabi-gcc", "-mcpu=cortex-m3", "tst lr, #4; it ne; mrsne r0, psp; bx lr",
     "return address"),
    ("arm-none-eabi-gcc", "-mcpu=cortex-m3", "mov r2, sp; bx lr", ""),
    ("arm-none-eabi-gcc", "-mcpu=cortex-m3", "push {lr}; mov lr, r0; tst lr, #48; pop {pc}", ""),
    ("arm-none-eabi-gcc", "-mcpu=cortex-r5 -marm", "subs pc, lr, #4", "exception"),
    ("riscv64-unknown-elf-gcc", "", "mret", "exception"),
    ("riscv64-unknown-elf-gcc", "", "beqz a0, 1f; ret; 1: mv a0, ra; ret", "return address"),
    ("aarch64-linux-gnu-gcc", "", "eret", "exception"),
    ("powerpc-linux-gnu-gcc", "", "rfi", "exception"),
    ("sparc64-linux-gnu-gcc", "-m32 -mcpu=leon3", "jmp %l1; rett %l2", "exception"),
    ("sparc64-linux-gnu-gcc", "-m32 -mcpu=leon3", "retl; mov %o7, %o0", "return address"),
    ("gcc", "", "push %rbx; sub $16, %rsp; mov 24(%rsp), %rax; add $16, %rsp; pop %rbx; ret",
     "return address"),
    ("gcc", "", "push %rbx; mov 16(%rsp), %rax; pop %rbx; ret", "")])
def test_only_code_that_cannot_be_traced_safely_is_refused(tmp_path, compiler, flags, body, reason):
    start = ".syntax unified;" * ("arm" in compiler) + ".thumb;" * ("cortex-m" in flags)
    (tmp_path / "f.s").write_text(
        f"{start} .globl f; .type f, STT_FUNC\nf: {body}\n.size f, . - f\n")
    listed = contrail("link", "--list", "--", tool(compiler), *flags.split(), "-r", "-nostdlib",
                      "f.s", cwd=tmp_path).stdout
    verdict, reasons = verdicts(listed)["f"]
    assert verdict == ("refused" if reason else "traced") and reason in reasons


def test_ada_and_its_nested_procedures(project):
    (project.path / "count.adb").write_text("""
        with Ada.Text_IO; use Ada.Text_IO;
        procedure Count is
           Total : Integer := 0;
           procedure Add (Amount : Integer) is begin Total := Total + Amount; end Add;
        begin
           Add (3);
           Add (Integer'Last);
        exception
           when Constraint_Error => Put_Line (Integer'Image (Total));
        end Count;
    """)
    (project.path / "cc").write_text(f'#!/bin/sh\nexec {CONTRAIL} link -t "count__*" -- gcc "$@"\n')
    (project.path / "cc").chmod(0o755)
    run(tool("gnatmake"), "-g", "count", "-o", "app", "-largs", "--LINK=./cc", cwd=project.path)
    assert project.run().stdout == " 3\n"
    assert [event.kind for event in events(project.trace)] == ["entry", "exit"] * 2
    assert "count__add was left by an exception" in project.printed()
