"""What --help says."""

import re

from harness import contrail

COMMANDS = re.findall(r"^  ([a-z]+)  ", contrail("--help").stdout, re.MULTILINE)


def examples_of(command):
    return contrail(command, "--help").stdout.partition("\nExamples:\n")[2].strip().splitlines()
