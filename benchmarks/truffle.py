#!/usr/bin/env python3
"""Checks and times Truffle languages on Calix, beside Calix without partial evaluation and beside their peers."""

import argparse
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import geometric_mean

from common import BENCHMARKS, CALIX, ROOT, WORK, Command, graal_options, jars, jdk, markdown, run

HERE = BENCHMARKS / "truffle"

# The suite's own sizes would keep the interpreters busy for hours.
SIZES = {
    "Bounce": 50,
    "CD": 10,
    "DeltaBlue": 1000,
    "Havlak": 1,
    "Json": 5,
    "List": 50,
    "Mandelbrot": 500,
    "NBody": 250_000,
    "Permute": 30,
    "Queens": 30,
    "Richards": 2,
    "Sieve": 100,
    "Storage": 20,
    "Towers": 20,
}
QUERIES = {
    "paths": "MATCH (a)-->(b)-->(c) WHERE a.age < c.age RETURN count(*), sum(c.age - a.age)",
    "filter": "MATCH (a)-->(b) WHERE a.age > 30 AND b.age < 60 RETURN count(*), sum(a.age * b.age)",
    "overflow": "MATCH (a)-->(b) WHERE a.age < 20 RETURN sum(b.balance)",
}
WARM_UP_SECONDS = 20

Times = dict[str, float]


@dataclass
class Table:
    title: str
    # Calix comes first.
    columns: dict[str, Times]

    def __str__(self) -> str:
        calix, *others = self.columns.values()
        rows = [[self.title, *self.columns]]
        rows += [[name, *(f"{times[name]:.4g}" for times in self.columns.values())] for name in calix]
        means = (geometric_mean(times[name] / calix[name] for name in calix) for times in others)
        rows.append(["Mean time over Calix's", "1", *(f"{mean:.2f}" for mean in means)])
        return markdown(rows)


@cache
def classes() -> Path:
    sources = [BENCHMARKS / "Timer.java", *HERE.glob("*.java"), *(ROOT / "examples/query").glob("*.java")]
    class_path = f"{jars('query')}/*:{jars('processor')}/*"
    run([jdk("javac"), "-proc:full", "-cp", class_path, "-d", WORK / "classes/truffle", *sources])
    return WORK / "classes/truffle"


def vms(language: str) -> dict[str, Command]:
    common: Command = ["-Xss16m", "-cp", classes(), "-p", jars(language), "--add-modules=org.graalvm.polyglot"]
    common += ["--enable-native-access=org.graalvm.truffle", "--sun-misc-unsafe-memory-access=allow"]
    strict = ["-Dpolyglot.engine.AllowExperimentalOptions=true", "-Dpolyglot.engine.CompilationFailureAction=Throw"]
    fallback = ["-Dtruffle.UseFallbackRuntime=true", "-Dpolyglot.engine.WarnInterpreterOnly=false"]
    return {
        "Calix": [CALIX, "java", *common, *strict],
        "Fallback": [CALIX, "java", *common, *fallback],
        "Graal": [jdk("java"), *common, *graal_options()],
    }


def guests(vm: Command, language: str, duration: int | str, folder: Path, benchmarks: Iterable[str]) -> Times:
    lines = run([*vm, "Guests", language, str(duration), folder, *benchmarks]).stdout.splitlines()
    return {name: float(time) for name, time in map(str.split, lines)}


def warmed(language: str, folder: Path, benchmarks: list[str]) -> dict[str, Times]:
    """One process serves all benchmarks, so that Graal, which is Java code, has to warm up only once."""
    return {name: guests(vm, language, WARM_UP_SECONDS, folder, benchmarks) for name, vm in vms(language).items()}


def are_we_fast_yet(language: str, folder: Path) -> dict[str, Times]:
    return warmed(language, folder, [f"{name}={size}" for name, size in SIZES.items()])


def peer(command: Command, folder: Path, seconds: int) -> Times:
    return {name: float(run([*command, folder, name, str(size), str(seconds)]).stdout) for name, size in SIZES.items()}


def javascript(suite: Path) -> Table:
    folder = suite / "benchmarks/JavaScript"
    node = peer(["node", HERE / "peers/node.cjs"], folder, 1)
    return Table("JavaScript", {**are_we_fast_yet("js", folder), "Node.js": node})


def first_ten(suite: Path) -> Table:
    def fresh(vm: Command) -> Times:
        folder = suite / "benchmarks/JavaScript"
        return {name: guests(vm, "js", "first", folder, [f"{name}={size}"])[name] for name, size in SIZES.items()}

    return Table("JavaScript, first ten", {name: fresh(vms("js")[name]) for name in ("Calix", "Graal")})


def ruby(suite: Path) -> Table:
    folder = suite / "benchmarks/Ruby"
    jruby: Command = [jdk("java"), "-Xss16m", "-cp", f"{jars('jruby')}/*", "org.jruby.Main", "--disable-gems"]
    times = peer([*jruby, HERE / "peers/jruby.rb"], folder, 4)
    return Table("Ruby", {**are_we_fast_yet("ruby", folder), "JRuby": times})


def python(suite: Path) -> Table:
    return Table("Python", are_we_fast_yet("python", suite / "benchmarks/Python"))


def c(_: Path) -> Table:
    folder = WORK / "c"
    folder.mkdir(parents=True, exist_ok=True)
    clang: Command = ["clang", "--target=x86_64-unknown-linux-gnu", "-ffp-contract=off", "-Wall", "-Wextra", "-Werror"]
    native, benchmarks = {}, []
    for source in sorted((HERE / "c").glob("*.c")):
        run([*clang, "-O2", source, HERE / "peers/native.c", "-o", folder / source.stem])
        # Higher levels make vectors, which the interpreter takes apart again.
        run([*clang, "-O1", "-c", "-emit-llvm", source, "-o", folder / f"{source.stem}.bc"])
        checksum, time = run([folder / source.stem]).stdout.split()
        native[source.stem] = float(time)
        benchmarks.append(f"{source.stem}={checksum}")
    return Table("C", {**warmed("llvm", folder, benchmarks), "clang -O2": native})


def simple_language(repository: Path) -> Table:
    folder = repository / "language/tests"
    texts = {str(path.relative_to(folder).with_suffix("")): path.read_text() for path in sorted(folder.rglob("*.sl"))}
    eager = ["-Dpolyglot.engine.CompileImmediately=true", "-Dpolyglot.engine.BackgroundCompilation=false"]
    guests([*vms("sl")["Calix"], *eager], "sl", "first", folder, texts)
    # The others print a few lines or an error, and would time only Java's streams and the parser.
    with_loops = [name for name, text in texts.items() if "while" in text and not name.startswith("error/")]
    return Table(f"SimpleLanguage, {len(texts)} checked", warmed("sl", folder, with_loops))


def query(_: Path) -> Table:
    arguments = ["query.Main", "100000", "1000000", "40", *QUERIES.values()]
    runs = {name: run([*vm, *arguments]) for name, vm in vms("query").items()}
    if any(done.stdout != runs["Fallback"].stdout for done in runs.values()):
        sys.exit(f"FAIL: the queries' results differ: {runs}")

    def times(report: str) -> Times:
        found = (float(line.removesuffix(" ms")) for line in report.splitlines() if line.endswith(" ms"))
        return dict(zip(QUERIES, found, strict=True))

    return Table("examples/query", {name: times(done.stderr) for name, done in runs.items()})


# Each with the option that names its benchmarks' folder, if they are not in this repository.
TABLES: dict[str, tuple[Callable[[Path], Table], str | None]] = {
    "js": (javascript, "awfy"),
    "first-ten": (first_ten, "awfy"),
    "ruby": (ruby, "awfy"),
    "python": (python, "awfy"),
    "c": (c, None),
    "sl": (simple_language, "simplelanguage"),
    "query": (query, None),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--awfy", type=Path, help="a clone of github.com/smarr/are-we-fast-yet")
    parser.add_argument("--simplelanguage", type=Path, help="a clone of github.com/graalvm/simplelanguage")
    parser.add_argument("--only", choices=TABLES, action="append", help="make this table; the default is all")
    options = parser.parse_args()
    jobs = []
    for name in options.only or TABLES:
        make, option = TABLES[name]
        folder = getattr(options, option) if option else HERE
        if folder is None or not folder.is_dir():
            parser.error(f"the table {name} needs --{option} with a folder")
        jobs.append((make, folder.resolve()))
    print("Milliseconds for an iteration\n")
    for make, folder in jobs:
        print(make(folder), flush=True)


if __name__ == "__main__":
    main()
