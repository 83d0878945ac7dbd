"""Where things are, and how to run them."""

import atexit
import os
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("CONTRAIL_BUILD", "build")
CONTRAIL = BUILD / "contrail"
SHARED = ROOT.parent / "shared"
SANITIZERS = re.findall(r"(?m)^CONTRAIL_SANITIZE:\w+=(.+)", (BUILD / "CMakeCache.txt").read_text())
SANITIZER_FLAGS = [f"-fsanitize={names}" for names in SANITIZERS if names != "OFF"]
IS_SANITIZED = bool(SANITIZER_FLAGS)

# A sanitizer's default status is 1, which would pass for an ordinary refusal.
os.environ["ASAN_OPTIONS"] = "exitcode=99"
os.environ["UBSAN_OPTIONS"] = "exitcode=99:print_stacktrace=1"
# GLib is not instrumented, so what it does under its own locks would look like races.
os.environ["TSAN_OPTIONS"] = "exitcode=99:ignore_noninstrumented_modules=1"
os.environ["G_SLICE"] = "always-malloc"
# Commands keep what a target sends there, and the real one is the user's.
os.environ["XDG_STATE_HOME"] = tempfile.mkdtemp(prefix="contrail-state-")
atexit.register(shutil.rmtree, os.environ["XDG_STATE_HOME"], ignore_errors=True)


def run(*command, status=0, stdin=b"", timeout=120, **options):
    """Runs a command and checks its status, unless that is None. Output comes back as text."""
    result = subprocess.run([str(word) for word in command], input=stdin, capture_output=True,
                            timeout=timeout, **options)
    result.stdout = result.stdout.decode(errors="surrogateescape")
    result.stderr = result.stderr.decode(errors="surrogateescape")
    assert status is None or result.returncode == status, (command, result.returncode,
                                                           result.stderr[-2000:])
    return result


def contrail(*arguments, **options):
    return run(CONTRAIL, *arguments, **options)


def wait_until(condition):
    """Tests wait for what they go on to assert, never for a time: a busy machine takes longer."""
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def tool(name):
    """The path of a program. Without it the test is skipped."""
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def shared(path):
    """A path among the public test files. Without them the test is skipped."""
    return SHARED / path if (SHARED / path).exists() else pytest.skip(f"no ../shared/{path}")
