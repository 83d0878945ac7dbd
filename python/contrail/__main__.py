"""python3 -m contrail parquet INPUT... -o FOLDER"""

from __future__ import annotations

import argparse
import sys
import warnings

from . import DamageWarning, Error, open

STATUS_FAILED, STATUS_DAMAGED, STATUS_INTERRUPTED = 1, 3, 130


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m contrail")
    parquet = parser.add_subparsers(required=True, metavar="COMMAND").add_parser(
        "parquet", help="write every table of each run as Parquet",
        description="Writes every table of each run as Parquet. The options that choose events "
        "and name files are those of `contrail stats`.")
    parquet.add_argument("inputs", nargs="+", metavar="INPUT")
    parquet.add_argument("-o", "--output", required=True, metavar="FOLDER")
    parquet.add_argument("-f", "--force", action="store_true", help="replace runs that are there")
    parquet.add_argument("--labels", action="store_true", help="add the labels of enumerations")
    parquet.add_argument("--debug-info", action="store_true")
    parquet.add_argument("-e", "--elf")
    parquet.add_argument("-c", "--config")
    for name in "begin", "end", "time", "rules", "metadata", "sysroot", "save", "wait", "limit":
        parquet.add_argument(f"--{name}")
    for name in "event", "cpu", "where", "interval", "spacing":
        parquet.add_argument(f"--{name}", action="append")
    return parser.parse_args()


def show(label: str, message: object) -> None:
    """Messages quote the input, which must not be able to drive the terminal."""
    text = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in str(message))
    print(f"contrail: {label}: {text}", file=sys.stderr)


def main() -> int:
    options = vars(parse())
    inputs, folder, force, labels = map(options.pop, ["inputs", "output", "force", "labels"])
    status = 0
    with warnings.catch_warnings(record=True) as heard:
        try:
            open(inputs, **options).to_parquet(folder, force=force, labels=labels)
        except (Error, OSError, ImportError) as error:
            show("error", error)
            status = STATUS_FAILED
        except KeyboardInterrupt:
            status = STATUS_INTERRUPTED
    for warning in heard:
        show("damage" if warning.category is DamageWarning else "warning", warning.message)
    is_damaged = any(warning.category is DamageWarning for warning in heard)
    return status or (STATUS_DAMAGED if is_damaged else 0)


sys.exit(main())
