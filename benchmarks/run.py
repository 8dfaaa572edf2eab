#!/usr/bin/env python3
"""Times warmed Java code on Calix, beside the stock JVM with C2 and with Graal. A whole run also draws the chart."""

import argparse
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import chart
from common import BENCHMARKS, CALIX, ROOT, WORK, Command, graal_options, jars, jdk, markdown, run

CHART = ROOT / "docs/speed.svg"
VMS = ["Calix", "C2", "Graal"]
VECTOR_API = "--add-modules=jdk.incubator.vector"


@dataclass(frozen=True)
class Suite:
    """A folder with a benchmark in each Java source. `Drive.java` says what they implement."""

    folder: str
    title: str
    window_millis: int = 250
    limit_millis: int = 10_000
    libraries: tuple[str, ...] = ()
    options: tuple[str, ...] = ()

    def sources(self) -> list[Path]:
        return sorted((BENCHMARKS / self.folder).glob("*.java"))

    def classes(self) -> Path:
        return WORK / "classes" / self.folder

    def class_path(self) -> str:
        paths = [self.classes(), BENCHMARKS / self.folder, *(jars(profile) / "*" for profile in self.libraries)]
        return ":".join(map(str, paths))


APPS = Suite("apps", "Applications", window_millis=1200, limit_millis=30_000, libraries=("apps", "jruby"))
SUITES = [
    APPS,
    Suite("kernels", "Kernels"),
    Suite("threads", "Threads"),
    Suite("vectors", "Vector loops"),
    Suite("vector-api", "Vector API", options=(VECTOR_API,)),
]


@dataclass
class Figures:
    millis: float
    megabytes: int


Row = dict[str, Figures]


def compile_suite(suite: Suite, javac: Path) -> None:
    # Some jars name neighbours that they do not need, and the Vector API is still incubating.
    lints = ["-Xlint:all,-path,-incubating", "-Werror"]
    sources = [*BENCHMARKS.glob("*.java"), *suite.sources()]
    run([javac, *lints, *suite.options, "-proc:none", "-cp", suite.class_path(), "-d", suite.classes(), *sources])


def launcher(vm: str) -> Command:
    match vm:
        case "Calix":
            # Without the code of earlier runs, as the others.
            return [CALIX, "java", "-XX:-AutoCreateSharedArchive"]
        case "Graal":
            return [jdk("java"), *graal_options(), "-XX:+UseJVMCICompiler"]
        case _:
            return [jdk("java")]


def measure(suite: Suite, name: str, vms: list[str]) -> Row:
    drive = ["-cp", suite.class_path(), "Drive", name, str(suite.window_millis), str(suite.limit_millis)]
    row, results = {}, {}
    for vm in vms:
        with tempfile.TemporaryDirectory() as scratch:
            output = run([*launcher(vm), *suite.options, *drive], scratch).stdout
        millis, megabytes, results[vm] = output.split(maxsplit=2)
        row[vm] = Figures(float(millis), int(megabytes))
    if len(set(results.values())) > 1:
        sys.exit(f"FAIL: the results of {name} differ: {results}")
    return row


def means(rows: dict[str, Row], vms: list[str]) -> Row:
    def mean(column: list[Figures]) -> Figures:
        megabytes = geometric_mean(it.megabytes for it in column)
        return Figures(geometric_mean(it.millis for it in column), round(megabytes))

    return {vm: mean([row[vm] for row in rows.values()]) for vm in vms}


def table(suite: Suite, rows: dict[str, Row], vms: list[str]) -> str:
    def over_better(row: Row) -> float:
        return row["Calix"].millis / min(row[peer].millis for peer in vms[1:])

    def cells(name: str, row: Row, ratio: float) -> list[str]:
        memory = (str(row[vm].megabytes) for vm in sized)
        return [name, *(f"{row[vm].millis:.3g}" for vm in vms), f"{ratio:.2f}", *memory]

    sized = vms if suite is APPS else []
    head = [suite.title, *(f"{vm} ms" for vm in vms), "Over the better", *(f"{vm} MB" for vm in sized)]
    body = [cells(name, row, over_better(row)) for name, row in rows.items()]
    last = cells("Geometric mean", means(rows, vms), geometric_mean(map(over_better, rows.values())))
    return markdown([head, *body, last])


def draw(tables: dict[Suite, dict[str, Row]]) -> None:
    rows = dict(tables[APPS])
    rows |= {f"{suite.title}, mean of {len(table)}": means(table, VMS) for suite, table in tables.items()}
    groups = {name: {vm: row[vm].millis / row["C2"].millis for vm in VMS} for name, row in rows.items()}
    CHART.write_text(chart.bars("Warmed time over C2's. Shorter is better.", groups))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="run the benchmarks whose path holds one of these words")
    parser.add_argument("--peer", choices=VMS[1:], help="run beside this one alone")
    parser.add_argument("--lint", type=Path, metavar="JAVAC", help="only compile the benchmarks, with this compiler")
    options = parser.parse_args()
    vms = ["Calix", options.peer] if options.peer else VMS
    tables: dict[Suite, dict[str, Row]] = {}
    for suite in SUITES:
        names = [source.stem for source in suite.sources()]
        names = [name for name in names if any(word in f"{suite.folder}/{name}" for word in options.only or [""])]
        if names:
            compile_suite(suite, options.lint or jdk("javac"))
        if names and not options.lint:
            tables[suite] = {name: measure(suite, name, vms) for name in names}
            print(table(suite, tables[suite], vms), flush=True)
    if not tables and not options.lint:
        parser.error("no benchmark matches")
    if tables and not options.only and not options.peer:
        draw(tables)


if __name__ == "__main__":
    main()
