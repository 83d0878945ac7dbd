"""The structure of src/, as docs/architecture.md gives it."""

import collections
import graphlib
import re
from posixpath import dirname

from harness import ROOT

SOURCES = ROOT / "src"
# Each uses only those before it.
LAYERS = ["base", "os", "ctf", "symbols", "vocab", "source", "import", "read", "rewrite",
          "analysis", "output", "control", "link", "setup", "library", "cli", "without_elfutils"]
HOST_HEADERS = (r"unistd|fcntl|poll|termios|dlfcn|ftw|netdb|fnmatch|spawn|glib/gstdio"
                r"|ar|endian|byteswap|alloca|(sys|asm|linux|arpa|netinet)/\w+")
# What there is one of, and who may call the C library's or GLib's.
PLUMBING = {
    rf"#include <({HOST_HEADERS})\.h>": ("os/",),
    r"\b(fopen|g_file_get_contents|g_mapped_file_new\w*|ELF_C_READ_MMAP)\b": ("os/",),
    r"\bg_thread_(new|pool_new)\b": ("base/pipeline.c", "base/parallel.c"),
    r"\b(GMutex|GCond|GRWLock|GAsyncQueue|G_LOCK)\b": (),  # ThreadSanitizer cannot see these.
    r"\b(fnmatch|g_pattern_\w+)\(": ("os/glob.c",),
    r"\b(memmem|memrchr|strchrnul|stpcpy|strverscmp|timegm|\w+time_r)\(": ("os/",),  # Not in MinGW.
    r"\bgelf_getsym\w*\(": ("symbols/elf_table.c",),
}
TEXTS = {path.relative_to(SOURCES).as_posix(): path.read_text() for path in SOURCES.rglob("*.[ch]")}
HEADERS = {name: [header for header in re.findall(r'(?m)^#include "(.+)"', text) if header in TEXTS]
           for name, text in TEXTS.items()}
INCLUDES = [(name, header) for name, headers in HEADERS.items() for header in headers]


def find_cycle(edges):
    graph = collections.defaultdict(set)
    for user, used in edges:
        if user != used:
            graph[user].add(used)
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return None


def layer_of(name):
    return LAYERS.index(name.split("/")[0])


def test_a_folder_uses_only_those_above_it():
    assert len(INCLUDES) > len(TEXTS)
    assert [(name, header) for name, header in INCLUDES if layer_of(header) > layer_of(name)] == []


def test_no_headers_include_each_other():
    assert find_cycle(INCLUDES) is None


def modules_used(name):
    """A header with no source of its own, beside the user, is part of whichever includes it."""
    for header in HEADERS[name]:
        is_part = header[:-1] + "c" not in TEXTS and dirname(header) == dirname(name)
        yield from modules_used(header) if is_part else [header[:-2]]


def where_paths_part(left, right):
    left, right = left.split("/"), right.split("/")
    depth = next((i for i, pair in enumerate(zip(left, right)) if pair[0] != pair[1]), 0)
    return "/".join(left[:depth + 1]), "/".join(right[:depth + 1])


def test_no_modules_or_folders_use_each_other():
    assert find_cycle(where_paths_part(name[:-2], used)
                      for name in TEXTS for used in modules_used(name)) is None


def test_a_tag_has_one_meaning():
    places = collections.defaultdict(list)
    for name, text in TEXTS.items():
        for tag in re.findall(r"\b(?:struct|union|enum) (\w+) \{", text):
            places[tag].append(name)
    assert {tag: names for tag, names in places.items() if len(names) > 1} == {}


def test_plumbing_stays_in_its_place():
    assert [(name, found[0]) for pattern, places in PLUMBING.items() for name, text in TEXTS.items()
            if not name.startswith(places) and (found := re.search(pattern, text))] == []
