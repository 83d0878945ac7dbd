"""Prints the directory below a prefix from which this Python takes packages."""

import os
import site
import sys

prefix = os.path.join(os.path.abspath(sys.argv[1]), "")
searched = [path.removeprefix(prefix) for path in site.getsitepackages()
            if path.startswith(prefix + "lib")]
usual = f"lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"
print(searched[0] if searched else usual, end="")
