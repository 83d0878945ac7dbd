"""Runs `contrail convert` on bytes."""

import tempfile
from pathlib import Path

from babeltrace import Trace
from harness import contrail


class Conversion:
    def __init__(self, scratch, data, *options, status=0):
        folder = Path(tempfile.mkdtemp(dir=scratch))
        self.input, self.output = folder / "input", folder / "trace"
        self.input.write_bytes(data if isinstance(data, bytes) else "\n".join([*data, ""]).encode())
        result = contrail("convert", self.input, "-o", self.output, *options, status=status)
        self.status, self.messages = result.returncode, result.stderr

    def trace(self, part=""):
        return Trace(self.output / part)

    def trace_from(self, time_ns):
        return Trace(self.output, f"--begin={time_ns // 10**9}.{time_ns % 10**9:09d}")

    def files(self):
        return files_in(self.output)


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*")
            if path.is_file()}
