"""
Each fuzzer replays its seeds and the inputs kept in found/, and then mutates them: the same few
times on every run or, with FUZZ_SECONDS set, for that long and on from the corpus of earlier runs.
"""

import os
import re
import resource
import time
from collections import namedtuple

import pytest

from harness import BUILD, ROOT, run
from seeds import HERE, Seeds

SECONDS = os.environ.get("FUZZ_SECONDS")

# The dictionary is the string literals of the files that `words` matches, wherever they are.
Fuzzer = namedtuple("Fuzzer", "harness max_size quick_runs words")
FUZZERS = {
    "rtems_records": Fuzzer("recording", 4096, 600, ""),
    "console_log": Fuzzer("recording", 6000, 600, "source/[cdu]*.c"),
    "tsdl": Fuzzer("metadata", 6000, 2000, "tsdl/*.c roles.c"),
    "ctf2": Fuzzer("metadata", 12000, 2000, "ctf2/*.[ch] roles.c"),
    "packets": Fuzzer("packets", 12000, 400, ""),
    "other_tracers": Fuzzer("packets", 6000, 400, ""),
    "archive": Fuzzer("recording", 12000, 200, ""),
    "recorder_frames": Fuzzer("frames", 6500, 400, "import/recorder/**/*.c"),
    "block": Fuzzer("block", 1024, 20000, "blocks.c"),
    "ram_image": Fuzzer("image", 2048, 600, ""),
    "hex_image": Fuzzer("hex", 3000, 400, ""),
    "format_string": Fuzzer("format", 128, 1000, "print/**/f*.c"),
    "log_format": Fuzzer("printf", 128, 20000, "printf_format.c"),
    "filter": Fuzzer("filter", 200, 1000, "condition.c time_base.c"),
    "rules": Fuzzer("rules", 400, 1000, "analysis/**/*.c"),
    "baseline": Fuzzer("baseline", 64000, 300, "baseline.c saved_*.c"),
    "ini": Fuzzer("ini", 1500, 2000, "ini.c tld.c"),
    "control_requests": Fuzzer("requests", 512, 4000, "maps/syntax/*.c"),
    "control_replies": Fuzzer("replies", 1024, 2000, "maps/syntax/*.c"),
    "gdb_replies": Fuzzer("gdb", 1024, 4000, "gdb/*.c"),
    "object": Fuzzer("object", 4096, 4000, ""),
    "executable": Fuzzer("executable", 8192, 1500, ""),
}
# A harness that has lost its way to the code reaches no more with its seeds than with nonsense.
LEAST_GAIN = 1.1

# Inputs are small, so whatever comes near these limits has blown up.
LIMITS = ["-timeout=10", "-malloc_limit_mb=256", "-rss_limit_mb=1536"]
# Compared values include addresses. Threads race on the counters, and set off searches for leaks
# by chance, so those are looked for at the exit alone.
REPEATABLE = ["-seed=1", "-reload=0", "-use_cmp=0", "-use_memmem=0", "-use_counters=0",
              "-detect_leaks=0"]
ENVIRONMENT = {
    "ASAN_OPTIONS": "quarantine_size_mb=32:malloc_context_size=12",
    "UBSAN_OPTIONS": "print_stacktrace=1",
    "G_SLICE": "always-malloc",
    "TZ": "UTC",
}


def dictionary(patterns):
    words = set()
    for path in (path for pattern in patterns.split() for top in ("src", "recorder")
                 for path in (ROOT / top).rglob(pattern)):
        text = re.sub(r"#include.*", "", path.read_text())
        words.update(re.findall(r"""'\\?.'|"((?:[^"\\\n]|\\.)*)\"""", text))
    words = {word for word in words if re.fullmatch(r"[ -\[\]-~]{1,48}", word)
             and word.count(" ") < 2 and "%s" not in word}
    numbers = {str(2**bits - less) for bits in (8, 16, 31, 32, 63, 64) for less in (0, 1)}
    return "".join(f'"{word}"\n' for word in sorted(words | numbers))


def children_cpu_s():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def edges_of_nonsense(fuzzer, folder):
    folder.mkdir()
    (folder / "nonsense").write_bytes(b"\x01" * 64)
    result = run(BUILD / f"fuzz_{fuzzer.harness}", folder, "-runs=0", "-close_fd_mask=3",
                 env={**os.environ, **ENVIRONMENT})
    return int(re.findall(r" cov: (\d+)", result.stderr)[-1])


@pytest.mark.parametrize("name", FUZZERS)
def test_no_input_faults(name, tmp_path):
    fuzzer, seeds = FUZZERS[name], tmp_path / "seeds"
    seeds.mkdir()
    for number, seed in enumerate(getattr(Seeds(tmp_path), name)()):
        (seeds / str(number)).write_bytes(seed)
    (tmp_path / "words").write_text(dictionary(fuzzer.words))
    corpus = (BUILD if SECONDS else tmp_path) / "corpus" / name
    corpus.mkdir(parents=True, exist_ok=True)
    length = ([f"-max_total_time={SECONDS}"] if SECONDS
              else [f"-runs={fuzzer.quick_runs}", *REPEATABLE])

    begin_s, cpu_s = time.monotonic(), children_cpu_s()
    result = run(BUILD / f"fuzz_{fuzzer.harness}", corpus, seeds, *HERE.glob(f"found/{name}"),
                 *length, *LIMITS, f"-max_len={fuzzer.max_size}", f"-dict={tmp_path}/words",
                 "-close_fd_mask=3", f"-artifact_prefix={BUILD}/{name}-", "-print_final_stats=1",
                 "-print_funcs=0", "-entropic=0",
                 env={**os.environ, **ENVIRONMENT}, timeout=None, status=None)
    runs = re.findall(r"number_of_executed_units: (\d+)", result.stderr) or ["?"]
    edges = re.findall(r" cov: (\d+)", result.stderr) or ["?"]
    print(f"{name}: {runs[-1]} runs reached {edges[-1]} edges in "
          f"{time.monotonic() - begin_s:.0f} s, with {children_cpu_s() - cpu_s:.0f} s of CPU")
    if result.returncode != 0:
        pytest.fail(re.sub(r"(?m)^#\d+\t.*\n", "", result.stderr)[-8000:], pytrace=False)
    assert int(edges[-1]) >= LEAST_GAIN * edges_of_nonsense(fuzzer, tmp_path / "nonsense")
