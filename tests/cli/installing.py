"""What the tests of installations share."""

import shutil
import subprocess
import urllib.request

import pytest
from harness import IS_SANITIZED, ROOT, run

CRASH = ROOT / "examples/crash.log"
SENSORS = ROOT / "examples/posix/sensors.c"

once = pytest.mark.skipif(IS_SANITIZED, reason="packaging is tested with the optimised build")


def copy_sources(to):
    shutil.copytree(ROOT, to, ignore=shutil.ignore_patterns(".*", "build", "tests", "node_modules"))
    return to


def check_reads_and_shows(program, directory):
    """Converting, the installed printer plugin, and the page."""
    run(program, "convert", CRASH, "-o", directory / "crash", cwd=directory)
    assert "sched_switch" in run(program, "print", directory / "crash").stdout

    (directory / "bytes").mkdir()
    (directory / "bytes/stream").write_bytes(b"hello")
    (directory / "bytes/metadata").write_text("""/* CTF 1.9 */
        typealias integer ( size = 8, align = 8 ) := u8;
        trace { major = 1; minor = 9; byte_order = le; };
        event { name = e; fields := struct { u8 bytes[5] ( printers = [ "hexdump" ] ); }; };""")
    assert "68 65 6C 6C 6F" in run(program, "print", directory / "bytes").stdout

    with subprocess.Popen([program, "view", "--no-open", CRASH], stdout=subprocess.PIPE,
                          cwd=directory, text=True) as viewer:
        try:
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with opener.open(viewer.stdout.readline().strip(), timeout=60) as page:
                assert b"<script" in page.read()
        finally:
            viewer.terminate()


def record(executable, program):
    """Runs a traced executable, and gives its events as text."""
    capture = executable.with_suffix(".bin")
    run(executable, env={"CONTRAIL_OUTPUT": str(capture)})
    return run(program, "print", capture).stdout
