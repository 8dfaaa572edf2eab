#!/usr/bin/env python3
"""Runs software from Maven Central on the stock JVM and on Calix. What passes on the one must pass on the other."""

import argparse
import json
import shutil
import signal
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

from harness import Failure, Outcome, Run, libraries
from rows import ROWS, Row

COLUMNS = ["Row", "Pass on the stock JVM", "Of those, on Calix", "Stock CPU, peak", "Calix CPU, peak", "On Calix"]
SHOWN_LOSSES = 20


def attempt(row: Row, run: Run, may_reuse: bool = False) -> Outcome:
    record = run.folder / "outcome.json"
    if may_reuse and record.exists():
        return Outcome(**json.loads(record.read_text()))
    shutil.rmtree(run.folder, ignore_errors=True)
    run.folder.mkdir(parents=True)
    try:
        run.outcome.passed = sorted(row.work(run))
    except Failure as failure:
        print(failure, file=sys.stderr)
    if run.outcome.passed:
        record.write_text(json.dumps(asdict(run.outcome), indent=0))
    return run.outcome


def print_cells(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def folder_printed_by(calix: Path, command: str) -> Path:
    return Path(subprocess.run([calix, command], check=True, stdout=subprocess.PIPE, text=True).stdout.rstrip("\n"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    target = Path(__file__).resolve().parents[2] / "target"
    parser.add_argument("rows", nargs="*", metavar="row", help=f"of {', '.join(ROWS)}; by default all")
    parser.add_argument("--calix", type=Path, default=target / "release/calix", help="the executable")
    parser.add_argument("--load", type=int, default=600, metavar="SECONDS", help="how long servers are under load")
    parser.add_argument("--keep-stock", action="store_true", help="reuse the stock JVM's last outcome of each row")
    parser.add_argument("--vm", default="", metavar="OPTIONS", help="for Calix alone, as in --vm=-Xint")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"no such row: {', '.join(sorted(unknown))}")
    if not options.calix.is_file():
        parser.error(f"{options.calix} does not exist; run `cargo build --release`")
    # Unwinding ends the children, which are in process groups of their own.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    stock, calix = (folder_printed_by(options.calix.resolve(), command) for command in ("jdk", "home"))

    environment = {"JAVA_TOOL_OPTIONS": options.vm} if options.vm else {}

    print_cells(*COLUMNS)
    print_cells(*["---"] * len(COLUMNS))
    is_whole = True
    for name in options.rows or ROWS:
        row, folder = ROWS[name], target / "software" / name
        try:
            jars = libraries(row.artifacts, folder / "libraries")
        except Failure as failure:
            print_cells(name, failure)
            is_whole = False
            continue
        theirs = attempt(row, Run(stock, stock, folder / "stock", jars, options.load), options.keep_stock)
        ours = attempt(row, Run(calix, stock, folder / "calix", jars, options.load, dict(environment)))
        losses = sorted(set(theirs.passed) - set(ours.passed))
        print_cells(
            name,
            len(theirs.passed),
            len(theirs.passed) - len(losses),
            f"{theirs.cpu_seconds:.1f} s, {theirs.peak_megabytes:.0f} MB",
            f"{ours.cpu_seconds:.1f} s, {ours.peak_megabytes:.0f} MB",
            ours.remark,
        )
        for lost in losses[:SHOWN_LOSSES]:
            print(f"{name}: only the stock JVM has: {lost}", file=sys.stderr)
        is_whole &= bool(theirs.passed) and not losses
    return 0 if is_whole else 1


if __name__ == "__main__":
    sys.exit(main())
