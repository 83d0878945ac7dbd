"""Damages a stream that has no packets, and sorts what is then read of it.

Run it on a Zephyr trace for the table in docs/other-tracers.md:

    /usr/bin/python3 tests/cli/damaging.py TRACE [TRIALS]
"""
import random
import re
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from harness import contrail

BANNER = b"*** Booting Zephyr OS build v%d.%d.0 ***\r\n"
LOG_LINE = b"[00:00:%02d.%03d,000] <inf> app: sensor reads %d\r\n"
Damage = Callable[[random.Random, bytes, int], bytes]
Event = tuple[int, str]

DAMAGES: dict[str, Damage] = {
    "A boot banner": lambda chance, data, at:
        (BANNER % (chance.randrange(5), at % 20))[chance.choice([0, at % 20]):] + data,
    "Other memory after the end": lambda chance, data, at: data + chance.randbytes(4000),
    "A cut, and then a log": lambda chance, data, at: data[:at] + log_line(chance) * 9,
    "A log line inserted": lambda chance, data, at: data[:at] + log_line(chance) + data[at:],
    "64 bytes overwritten": lambda chance, data, at:
        data[:at] + chance.randbytes(64) + data[at + 64:],
    "Up to 63 bytes dropped": lambda chance, data, at:
        data[:at] + data[at + chance.randint(1, 63):],
    "One byte changed": lambda chance, data, at:
        data[:at] + bytes([data[at] ^ chance.randint(1, 255)]) + data[at + 1:],
}


def log_line(chance: random.Random) -> bytes:
    return LOG_LINE % (chance.randrange(60), chance.randrange(1000), chance.randrange(10**4))


class Specimen:
    """A whole stream with Zephyr's header, a 32-bit stamp first, and one size for each class."""

    def __init__(self, trace: Path, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(exist_ok=True)
        shutil.copyfile(trace / "metadata", folder / "metadata")
        whole = next(path for path in trace.iterdir() if path.name != "metadata").read_bytes()
        self.events = self.read(whole)[0]
        starts = [0]
        for stamp, _ in self.events[1:]:
            starts.append(whole.index(stamp.to_bytes(4, "little"), starts[-1] + 5))
        self.data, self.starts = whole[:starts[-1]], starts[:-1]
        del self.events[-1]

    def read(self, data: bytes) -> tuple[list[Event], bool, int]:
        """Returns the events, whether anything was said of them, and the time that they take."""
        (self.folder / "stream").write_bytes(data)
        result = contrail("print", "--clock-cycles", self.folder, status=None)
        assert result.returncode in (0, 3), result.stderr
        lines = [(int(time), text) for time, text in
                 re.findall(r"^\[(\d+)\] \(\S+\) (.*)", result.stdout, re.MULTILINE)]
        return ([(time % 2**32, text) for time, text in lines], bool(result.stderr),
                lines[-1][0] - lines[0][0] if lines else 0)

    def try_damage(self, damage: Damage, seed: int) -> Counter[str]:
        """An event is altered if it lies where a true one began, and otherwise invented.

        A trial is unseen if the damage leaves a stream that a target could have written: every
        byte decodes, and time neither goes back nor gains a wrap.
        """
        chance = random.Random(seed)
        data = damage(chance, self.data, chance.randrange(500, len(self.data) - 1000))
        events, has_message, duration = self.read(data)
        true = set(self.events)
        false = [event for event in events if event not in true]
        shift = len(data) - len(self.data)
        true_stamps = {data[at:at + 4] for start in self.starts for at in (start, start + shift)}
        altered = sum(stamp.to_bytes(4, "little") in true_stamps for stamp, _ in false)
        is_well_formed = not has_message and duration <= self.duration()
        goes_back = any((earlier - later) % 2**32 < 2**28 and earlier != later
                        for (earlier, _), (later, _) in zip(events, events[1:]))
        lost = sum(data[start:start + 4] == self.data[start:start + 4] for start in self.starts)
        tally = Counter(recovered=len(events) - len(false), invented=len(false) - altered,
                        possible=lost if damage is DAMAGES["A cut, and then a log"]
                        else len(self.events))
        kind = "unseen" if is_well_formed else "doubtful" if goes_back else "altered"
        tally[kind] += altered
        tally["false wraps"] += duration > self.duration() + 2**31
        return tally

    def duration(self) -> int:
        return sum((later - earlier) % 2**32
                   for (earlier, _), (later, _) in zip(self.events, self.events[1:]))

    def tally(self, damage: Damage, trials: int) -> Counter[str]:
        return sum((self.try_damage(damage, seed) for seed in range(trials)), Counter())


def main(trace: str, trials: str = "1000") -> None:
    columns = ["invented", "false wraps", "altered", "doubtful", "unseen"]
    print("| Damage | Recovered |", " | ".join(columns).title(), "|")
    with tempfile.TemporaryDirectory() as folder:
        specimen = Specimen(Path(trace), Path(folder))
        for name, damage in DAMAGES.items():
            tally = specimen.tally(damage, int(trials))
            print(f"| {name} | {tally['recovered'] / tally['possible']:.1%} |",
                  " | ".join(str(tally[column]) for column in columns), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
