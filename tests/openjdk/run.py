#!/usr/bin/env python3
"""Runs OpenJDK's tests of java/lang and java/util/concurrent on Calix, and those that fail on the stock JVM too."""

import argparse
import os
import re
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

from suite import FOLDERS, Result, Suite

# A test whose description matches one of these needs HotSpot itself.
INTERNALS = {
    "WhiteBox": r"WhiteBoxAPI",
    "the flight recorder": r"\bjdk\.jfr\b|vm\.hasJFR",
    "a native agent or a debugger": r"-agent(lib|path):|\bjdk\.jdi\b",
    "one of HotSpot's collectors": r"(?<!!)vm\.gc\.[A-Z]",
}
# The first that holds a test is its row in the table.
ROWS = [
    *(f"java/lang/{name}" for name in ("instrument", "invoke", "management", "ref", "reflect", "Thread/virtual")),
    *FOLDERS,
]
COLUMNS = ["Tests", "Excluded", "Fail on both", "Pass", "Fail"]


def needed_internals(result: Result) -> str | None:
    return next((name for name, pattern in INTERNALS.items() if re.search(pattern, result.description)), None)


def report(suite: Suite, tests: list[str]) -> bool:
    """Prints the counts and each test that has not passed. Tells whether Calix is to blame for none."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    notes = []
    for test in tests:
        result = suite.result("calix", test)
        if internals := needed_internals(result):
            column, note = "Excluded", f"needs {internals}" + (", but passes" if result.has_passed else "")
        elif result.has_passed:
            column, note = "Pass", None
        else:
            column, note = "Fail on both" if suite.result("stock", test).has_failed else "Fail", result.status
        row = next(row for row in ROWS if test.startswith(f"{row}/"))
        for name in (row, "All"):
            counts[name].update(["Tests", column])
        if note:
            notes.append(f"{column}: {test}: {note}")
    print(*sorted(notes), f"\n| Folder | {' | '.join(COLUMNS)} |\n|---{'|---' * len(COLUMNS)}|", sep="\n")
    for row in filter(counts.__contains__, [*ROWS, "All"]):
        print(f"| {row} | {' | '.join(str(counts[row][column]) for column in COLUMNS)} |")
    return counts["All"]["Fail"] == 0


def folder_printed_by(*command: str | Path) -> Path:
    return Path(subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.rstrip("\n"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    target = Path(__file__).resolve().parents[2] / "target"
    parser.add_argument("checkout", type=Path, help="the sources of OpenJDK 25")
    parser.add_argument("tests", nargs="*", default=FOLDERS, help="files or folders, as in java/lang/ref")
    parser.add_argument("--jtreg", type=Path, default="/usr/share/jtreg/lib/jtreg.jar", help="version 7.5.1 or later")
    parser.add_argument("--calix", type=Path, default=target / "release/calix", help="the executable")
    parser.add_argument("--work", type=Path, default=target / "openjdk", help="the folder for classes and results")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="how many tests run at once")
    parser.add_argument("--timeout-factor", type=float, default=4, help="what the tests' limits are multiplied by")
    parser.add_argument("--resume", action="store_true", help="do not run again what has passed in the work folder")
    options = parser.parse_intermixed_args()
    for path in (options.checkout / "test/jdk/TEST.ROOT", options.jtreg, options.calix):
        if not path.is_file():
            parser.error(f"{path} does not exist")
    if strays := [test for test in options.tests if not any(Path(test).is_relative_to(name) for name in FOLDERS)]:
        parser.error(f"{strays[0]} is not in {' or '.join(FOLDERS)}")

    calix = options.calix.resolve()
    suite = Suite(options.work.resolve(), options.jtreg.resolve(), folder_printed_by(calix, "jdk"))
    suite.prepare(options.checkout.resolve())
    tests = suite.tests(options.tests)
    pace = [f"-concurrency:{options.jobs}", f"-timeoutFactor:{options.timeout_factor}"]

    def run(jdk: Path, name: str, wanted: list[str]) -> None:
        done = {test for test in wanted if options.resume and suite.result(name, test).has_passed}
        suite.run(jdk, name, [test for test in wanted if test not in done], pace)

    run(folder_printed_by(calix, "home", suite.work / "home"), "calix", tests)
    results = {test: suite.result("calix", test) for test in tests}
    run(suite.stock, "stock", [test for test, it in results.items() if not it.has_passed and not needed_internals(it)])
    return 0 if report(suite, tests) else 1


if __name__ == "__main__":
    sys.exit(main())
