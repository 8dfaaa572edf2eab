#!/usr/bin/env python3
"""Runs software from Maven Central on the stock JVM and on Calix. What passes on the one must pass on the other."""

import argparse
import shutil
import subprocess
import sys
import time
from pathlib import Path

from harness import Failure, Run, libraries
from rows import ROWS, Row

SHOWN_LOSSES = 20


def attempt(row: Row, run: Run) -> tuple[set[str], float]:
    """What has passed, and the seconds that it took."""
    shutil.rmtree(run.folder, ignore_errors=True)
    run.folder.mkdir(parents=True)
    start = time.monotonic()
    try:
        passed = row.work(run)
    except Failure as failure:
        print(f"{run.folder}: {failure}", file=sys.stderr)
        passed = set()
    return passed, time.monotonic() - start


def folder_printed_by(calix: Path, command: str) -> Path:
    return Path(subprocess.run([calix, command], check=True, stdout=subprocess.PIPE, text=True).stdout.rstrip("\n"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    target = Path(__file__).resolve().parents[2] / "target"
    parser.add_argument("rows", nargs="*", metavar="row", help=f"of {', '.join(ROWS)}; by default all")
    parser.add_argument("--calix", type=Path, default=target / "release/calix", help="the executable")
    parser.add_argument("--load", type=int, default=600, metavar="SECONDS", help="how long servers are under load")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"no such row: {', '.join(sorted(unknown))}")
    if not options.calix.is_file():
        parser.error(f"{options.calix} does not exist; run `cargo build --release`")
    stock, calix = (folder_printed_by(options.calix.resolve(), command) for command in ("jdk", "home"))

    print("| Row | Pass on the stock JVM | Of those, on Calix | Stock, s | Calix, s |\n|---|---|---|---|---|")
    is_whole = True
    for name in options.rows or ROWS:
        row, folder = ROWS[name], target / "software" / name
        try:
            jars = libraries(row.artifacts, folder / "libraries")
        except Failure as failure:
            print(f"| {name} | {failure} | | | |", flush=True)
            is_whole = False
            continue
        expected, stock_time = attempt(row, Run(stock, stock, folder / "stock", jars, options.load))
        passed, calix_time = attempt(row, Run(calix, stock, folder / "calix", jars, options.load))
        print(
            f"| {name} | {len(expected)} | {len(expected & passed)} | {stock_time:.0f} | {calix_time:.0f} |", flush=True
        )
        for lost in sorted(expected - passed)[:SHOWN_LOSSES]:
            print(f"{name}: only the stock JVM has: {lost}", file=sys.stderr)
        is_whole &= bool(expected) and expected <= passed
    return 0 if is_whole else 1


if __name__ == "__main__":
    sys.exit(main())
