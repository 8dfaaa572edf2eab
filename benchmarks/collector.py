#!/usr/bin/env python3
"""Measures the collector's pauses beside those of HotSpot's Serial, Parallel and G1."""

import argparse
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from common import BENCHMARKS, CALIX, WORK, Command, jdk, markdown, run

CLASSES = WORK / "classes/collector"
# Each program prints "start" where the pauses begin to count, and ends with a line that starts with "result".
CASES = ["FewSurvivors", "Trees", "LongList", "OldArray", "FullHeap", "Steady"]
IDLE = "Idle"
OPTIONS = {
    "Calix": [],
    "Calix, one worker": ["-XX:ParallelGCThreads=1"],
    "Serial": ["-XX:+UseSerialGC"],
    "Parallel": ["-XX:+UseParallelGC"],
    "G1": ["-XX:+UseG1GC"],
}


@dataclass
class Figures:
    pause_millis: list[float]
    run_millis: float
    result: str


def launcher(vm: str) -> Command:
    # With compact headers, objects have the same sizes in both.
    calix: Command = [CALIX, "java", "-XX:-AutoCreateSharedArchive"]
    java = calix if vm.startswith("Calix") else [jdk("java"), "-XX:+UseCompactObjectHeaders"]
    return [*java, *OPTIONS[vm], "-cp", CLASSES]


def heap_options(case: str, vm: str) -> list[str]:
    if case == "Steady":
        return ["-Xms3g", "-Xmx3g"]
    # A nursery of 32 MB: HotSpot's -Xmn includes the survivor spaces, and Calix adds half as much for them.
    return ["-Xms1g", "-Xmx1g", "-Xmn21m" if vm.startswith("Calix") else "-Xmn32m"]


def measure(case: str, vm: str) -> Figures:
    started = time.perf_counter()
    output = run([*launcher(vm), *heap_options(case, vm), "-verbose:gc", case]).stdout
    run_millis = 1000 * (time.perf_counter() - started)
    pauses = re.findall(r" Pause .* ([\d.]+)ms$", output.partition("start\n")[2], re.MULTILINE)
    return Figures([float(pause) for pause in pauses], run_millis, re.findall("^result.*", output, re.MULTILINE)[0])


def measure_all(case: str, vms: list[str]) -> list[Figures]:
    # In a virtual machine, pages that nobody has used lately are slow to touch, and the first JVM would get those.
    measure(case, vms[0])
    row = [measure(case, vm) for vm in vms]
    if len({figures.result for figures in row}) > 1:
        sys.exit(f"FAIL: the results of {case} differ: {[figures.result for figures in row]}")
    return row


def pause_tables(cases: list[str], vms: list[str]) -> list[str]:
    rows = {case: measure_all(case, vms) for case in cases}

    def table(title: str, values: dict[str, list[float]]) -> str:
        body = ([case, *(f"{it:.0f}" if it >= 10 else f"{it:.2f}" for it in row)] for case, row in values.items())
        return markdown([[title, *vms], *body])

    return [
        table("All pauses, ms", {case: [sum(it.pause_millis) for it in row] for case, row in rows.items()}),
        table("Longest pause, ms", {case: [max(it.pause_millis) for it in row] for case, row in rows.items()}),
        table("Whole run, ms", {case: [it.run_millis for it in row] for case, row in rows.items()}),
    ]


def idle_table(vms: list[str]) -> str:
    # They mostly sleep, so they may as well do it together.
    with ThreadPoolExecutor(len(vms)) as pool:
        busy, idle = zip(*pool.map(lambda vm: run([*launcher(vm), IDLE]).stdout.split(), vms), strict=True)
    return markdown([["Resident MB", *vms], ["After a burst", *busy], ["9 s later", *idle]])


def main() -> None:
    names = [*CASES, IDLE]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(names)}; the default is all")
    parser.add_argument("--vm", choices=OPTIONS, action="append", help="run this one; the default is all")
    options = parser.parse_args()
    cases, vms = options.cases or names, options.vm or list(OPTIONS)
    if unknown := [case for case in cases if case not in names]:
        parser.error(f"there is no case {unknown[0]}")
    run([jdk("javac"), "-d", CLASSES, *(BENCHMARKS / "collector").glob("*.java")])
    timed = [case for case in cases if case != IDLE]
    tables = pause_tables(timed, vms) if timed else []
    print("\n".join([*tables, *([idle_table(vms)] if IDLE in cases else [])]), end="")


if __name__ == "__main__":
    main()
