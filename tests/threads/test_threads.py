"""
Each command that starts threads, on input that is long enough to keep them all busy. In a build
with ThreadSanitizer, a race changes the status.
"""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import BUILD, ROOT, SANITIZER_FLAGS, contrail
from link_harness import Project
from recorder_harness import play
from view_server import serve

COMMANDS = ["print", "print --format=jsonl --cpu=1", "print --begin=+10ms", "info",
            "convert -o out", "convert --ctf=2 --begin=+10ms -o out", "stats --explain",
            "check --rules ../rules", "export -o out", "export --format=folded -o out",
            "report -o out"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    assert SANITIZER_FLAGS == ["-fsanitize=thread"]
    folder = tmp_path_factory.getbasetemp()
    with (folder / "records").open("wb") as file:
        subprocess.run([BUILD / "make_records", "le32", "10", "4", "2", "1000", "2000"],
                       stdout=file, check=True)
    turns = "".join(f"cpu {turn % 2}; switch {turn % 5} 1; numbers 300 7; kinds; drain;"
                    for turn in range(400))
    (folder / "frames").write_bytes(play(f"start 1024 64 0 1000000; stream; {turns} finish")[0])
    contrail("convert", folder / "records", "-o", folder / "trace")
    (folder / "rules").write_text("cpu * switches >= 0\n")
    return folder


@pytest.mark.parametrize("source", ["records", "frames", "trace", "pipe"])
@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_has_no_race(command, source, folder, tmp_path):
    if source == "pipe":
        contrail(*command.split(), "-", stdin=(folder / "records").read_bytes(), cwd=tmp_path)
    else:
        contrail(*command.split(), folder / source, cwd=tmp_path)


def test_printing_with_symbols_and_plugins_has_no_race(folder):
    assert "func_entry" in contrail("print", folder / "trace", "-e", BUILD / "make_records",
                                    "--plugin", BUILD / "contrail-printers", "--no-hints").stdout


@pytest.mark.parametrize("is_live", [False, True])
def test_the_viewer_answers_while_it_reads(is_live, folder):
    feed = (ROOT / "examples/flight.log").read_bytes() * is_live
    with serve("-" if is_live else folder / "records", feed=feed) as server:
        assert server.url
        with ThreadPoolExecutor(4) as pool:
            outlines = list(pool.map(lambda _: server.ask("outline"), range(40)))
        assert all("events" in outline for outline in outlines)


def test_linking_has_no_race(tmp_path):
    sources = {f"f{n}_c": f"int f{n}(int x) {{ return x + {n}; }}" for n in range(8)}
    calls = " + ".join(f"({{ int f{n}(int); f{n}(1); }})" for n in range(8))
    objects = Project(tmp_path).compile(main_c=f"int main(void) {{ return {calls}; }}", **sources)
    contrail("link", "--trace=f?", "--", "gcc", *objects, cwd=tmp_path)
