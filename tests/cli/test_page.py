"""The page, in Chromium and Firefox. The tests themselves are in web/tests."""

import contextlib
import ctypes
import fcntl
import os
import signal
import socket
import struct
import termios
import threading

import pytest

import view_traces
from harness import CONTRAIL, ROOT, contrail, run, tool, wait_until

# Firefox is slow to drive, so by default it gets the tests that lean most on the browser.
FIREFOX_TESTS = os.environ.get("FIREFOX_TESTS", "draws states.*report|saves a table|a live trace")

CRASHER = """
#include <signal.h>
static int divide(int by) { return by ? 100 / by : raise(SIGFPE); }
static int step(int n) { return divide(n); }
int main(void) { for (int n = 2;; n--) step(n); }
"""


def record_crash(directory):
    program = directory / "crasher"
    program.with_suffix(".c").write_text(CRASHER)
    contrail("link", "--", tool("gcc"), "-g", "-finstrument-functions", f"{program}.c", "-o",
             program)
    run(program, env=os.environ | {"CONTRAIL_OUTPUT": f"{program}.bin"}, status=-signal.SIGFPE)


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    if not (ROOT / "web/node_modules/playwright-core").exists():
        pytest.skip("Playwright is not installed; run scripts/web-tools")
    folder = tmp_path_factory.mktemp("traces")
    mission = view_traces.mission().write(folder / "mission")
    (folder / "rules").write_text("function write elapsed_max <= 100us\n"
                                  "thread control missed_deadlines <= 0\n")
    contrail("report", mission, "--rules", folder / "rules", "-o", folder / "mission.html")
    hour = view_traces.hour(160_000).write(folder / "hour")
    assert "overview" in contrail("report", hour, "-o", folder / "hour.html").stderr
    contrail("report", *view_traces.campaign(folder), "-o", folder / "campaign.html")
    view_traces.crowd().write(folder / "crowd")
    view_traces.herd().write(folder / "herd")
    view_traces.gauge(folder / "gauge")
    (folder / "pipeline.log.gz").symlink_to(ROOT / "tests/fixtures/rtems-port/pipeline-drop.log.gz")
    (folder / "stream.bin").write_bytes(view_traces.long_stream())
    record_crash(folder)
    return folder


def go_deaf(link):
    """With a filter that drops every packet, not even the system answers for the socket."""
    so_attach_filter, return_nothing = 26, struct.pack("HBBI", 0x06, 0, 0, 0)
    program = ctypes.create_string_buffer(return_nothing)
    wait_until(lambda: not any(fcntl.ioctl(link, termios.TIOCOUTQ, bytes(4))))
    link.setsockopt(socket.SOL_SOCKET, so_attach_filter,
                    struct.pack("HP", 1, ctypes.addressof(program)))


@contextlib.contextmanager
def target_that_loses_power():
    with contextlib.ExitStack() as sockets:
        listener = sockets.enter_context(socket.create_server(("127.0.0.1", 0)))

        def send_and_die():
            link = sockets.enter_context(listener.accept()[0])
            link.sendall(view_traces.long_stream())
            go_deaf(link)

        threading.Thread(target=send_and_die, daemon=True).start()
        yield f"tcp://127.0.0.1:{listener.getsockname()[1]}"


def drive(browser, traces, downloads, pattern=".", **variables):
    places = {"BROWSER_PATH": tool(browser), "CONTRAIL": str(CONTRAIL), "TRACES": str(traces),
              "DOWNLOADS": str(downloads)}
    result = run(tool("node"), "--test-reporter=spec", f"--test-name-pattern={pattern}",
                 ROOT / "web/tests/page.test.js", env=os.environ | places | variables, status=None,
                 timeout=900)
    print(result.stdout, result.stderr)
    assert result.returncode == 0 and " pass 0" not in result.stdout


def test_in_chromium(traces, tmp_path):
    with target_that_loses_power() as url:
        drive("chromium", traces, tmp_path, DEAD_LINK=url)


def test_in_firefox(traces, tmp_path):
    if FIREFOX_TESTS != "all":
        return drive("firefox-esr", traces, tmp_path, FIREFOX_TESTS)
    with target_that_loses_power() as url:
        return drive("firefox-esr", traces, tmp_path, DEAD_LINK=url)


@pytest.mark.parametrize("name", ["pieces", "text"])
def test_without_a_browser(name):
    run(tool("node"), ROOT / f"web/tests/{name}.test.js")
