"""The code blocks, commands and links of the manual."""

import re
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NEEDS_RTEMS = r"-rtems\d-gcc|-B sparc/|#include <rtems/"
FENCED = re.compile(r"^ *```(.*)\n((?s:.*?))^ *```$", re.M)


@dataclass(frozen=True)
class Example:
    """A code block, or one command of a block of commands."""
    page: Path
    line: int
    language: str
    text: str
    output: str = ""  # As the page shows it.
    status: int = 0

    def __str__(self):
        return f"{self.page.name}:{self.line}"

    @property
    def file_name(self):
        """A comment on the first line may name the block, for the page's commands to use."""
        name = re.match(r"(?:/\*|#|;) ([\w-]+\.\w+)(?: \*/)?\n", self.text)
        return name and name[1]


def split_commands(page, line, language, text):
    """In a `console` block, `$ echo $?` shows the status of the command before it."""
    pattern = (r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)(?:\$ echo \$\?\n(\d+)\n)?"
               if language == "console" else r"^(?!#)((?:.*\\\n)*.+)\n()()")
    assert language == "sh" or text.startswith("$ "), f"{page}:{line}: expected a prompt"
    return [Example(page, line + text.count("\n", 0, found.start()), "sh", found[1], found[2],
                    int(found[3] or 0)) for found in re.finditer(pattern, text, re.M)]


def examples(page):
    text = page.read_text()
    found = []
    for block in FENCED.finditer(text):
        place = (page, text.count("\n", 0, block.start(2)) + 1, block[1], block[2])
        found += split_commands(*place) if block[1] in ("sh", "console") else [Example(*place)]
    return found


def prose(page):
    return FENCED.sub("", page.read_text())


def links(page):
    return re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))


def anchors(page):
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose(page), re.M)]


def is_shown(shown, actual):
    """`...` stands for any text, and on a line of its own for any lines."""
    pattern = "".join("(?:.*\n)*" if line == "..." else
                      ".*".join(map(re.escape, line.split("..."))) + " *\n"
                      for line in shown.splitlines())
    return re.fullmatch(pattern, actual)
