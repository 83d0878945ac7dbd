"""Builds processes with the POSIX port, as pkg-config says."""

import os

import pytest

from harness import BUILD, SANITIZER_FLAGS, run, tool
from recorder_harness import SOURCES, WARNINGS

POSIX = SOURCES / "posix"


def pkg_config(*options, path=BUILD):
    return run(tool("pkg-config"), *options, "contrail-recorder",
               env=dict(os.environ, PKG_CONFIG_PATH=str(path))).stdout.split()


@pytest.fixture(scope="module")
def link_flags():
    return [*pkg_config("--cflags", "--libs"), *SANITIZER_FLAGS]


def build_process(directory, *flags):
    run(tool("g++"), "-std=c++11", "-pedantic", *WARNINGS, "-c", POSIX / "cxx.cc",
        *pkg_config("--cflags"), "-o", directory / "cxx.o")
    run("gcc", "-std=c11", "-O2", *WARNINGS, POSIX / "process.c", directory / "cxx.o", *flags,
        "-o", directory / "process")
    return directory / "process"


@pytest.fixture(scope="module")
def process(tmp_path_factory, link_flags):
    return build_process(tmp_path_factory.mktemp("process"), *link_flags)


def environment(output, **variables):
    # AddressSanitizer would take the deadly signals for itself.
    return dict(os.environ, CONTRAIL_OUTPUT=str(output), **variables,
                ASAN_OPTIONS="exitcode=99:handle_segv=0:handle_sigfpe=0:use_sigaltstack=0")
