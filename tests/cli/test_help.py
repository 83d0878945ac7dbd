"""--help, and the man pages and bash completion that are made from it."""

import re
import shlex
from pathlib import Path

import pytest

from harness import BUILD, CONTRAIL, ROOT, contrail, run, tool
from help_text import COMMANDS, examples_of
from installing import CRASH, once

BASH_COMPLETION = Path("/usr/share/bash-completion/bash_completion")


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z0-9-]*", text))


def options_of(command):
    return set(re.findall(r"^  (?:-., )?(--[a-z0-9-]+)", contrail(command, "--help").stdout,
                          re.MULTILINE))


def complete(line, directory=ROOT):
    """What Tab offers at the end of the line. Readline splits words at = too."""
    if not BASH_COMPLETION.exists():
        pytest.skip("bash-completion is not installed")
    words = re.findall(r"=|[^ =]+", line) + [""] * line.endswith(" ")
    script = f"""
        . {BASH_COMPLETION}; . "$1"; PATH=$2:$PATH
        compopt() {{ :; }}
        COMP_LINE={shlex.quote(line)} COMP_POINT={len(line)}
        COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
        _contrail; printf '%s\\n' "${{COMPREPLY[@]}}" """
    result = run("bash", "-c", script, "-", ROOT / "packaging/completion.bash", CONTRAIL.parent,
                 cwd=directory)
    assert not result.stderr
    return set(result.stdout.splitlines()) - {""}


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_with_real_options(command):
    examples = [line for line in examples_of(command) if f"contrail {command} " in line]
    assert examples
    for example in examples:
        assert options_in(example.partition(" -- ")[0]) <= options_of(command)


def test_help_is_a_command_too_and_plain_in_any_locale():
    assert contrail("help").stdout == contrail("--help").stdout
    assert "contrail print [OPTION...]" in contrail("help", "print", env={"LC_ALL": "C"}).stdout
    assert "no command 'fly'" in contrail("help", "fly", status=2).stderr


@once
@pytest.mark.parametrize("command", COMMANDS)
def test_man_page_has_every_option_and_example(command):
    tool("scdoc")
    shown = run(tool("groff"), "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n",
                BUILD / f"man/contrail-{command}.1")
    assert not shown.stderr
    assert options_in(shown.stdout) >= options_of(command) - {"--help"}
    assert all(example.strip() in shown.stdout for example in examples_of(command))
    assert "EXIT STATUS" in shown.stdout and "Wrong usage" in shown.stdout
    page = re.search(r"(\S+\.md) in the manual", shown.stdout)[1]
    assert (ROOT / "docs" / page).exists()


@once
def test_commands_and_options_are_completed():
    assert complete("contrail ") == {*COMMANDS, "--help", "--version"}
    assert complete("contrail co") == {"convert", "control"}
    for command in COMMANDS:
        offered = complete(f"contrail {command} --")
        assert {word.rstrip("=") for word in offered} == options_of(command)


@once
@pytest.mark.parametrize("command, option", [
    ("print", "--format"), ("export", "--format"), ("convert", "--ctf"), ("stats", "--time")])
def test_the_values_offered_are_those_taken(command, option):
    refusal = contrail(command, CRASH, option, "?", status=2).stderr
    taken = set(re.split(r", | or ", re.search(r" is (.*), not ", refusal)[1]))
    assert complete(f"contrail {command} {option} ") == taken
    assert complete(f"contrail {command} {option}=") == taken


@once
def test_every_port_is_offered():
    """That for FreeRTOS is compiled with the kernel, on top of a processor's."""
    assert complete("contrail link --port ") == {
        path.name for path in (ROOT / "recorder/ports").iterdir()} - {"freertos"}


@once
def test_paths_are_completed_where_they_belong(tmp_path):
    (tmp_path / "a trace").mkdir()
    (tmp_path / "app.elf").touch()
    for line in ["print a", "print --no-delta a", "print -e a", "check --rules=a"]:
        assert complete(f"contrail {line}", tmp_path) == {"a trace", "app.elf"}
    assert complete("contrail convert -o a", tmp_path) == {"a trace"}
    assert complete("contrail print --begin ", tmp_path) == set()
    assert "bash" in complete("contrail link -q -- bas", tmp_path)
