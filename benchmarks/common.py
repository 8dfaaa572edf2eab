"""What the runners share: the JVMs, jars from Maven Central, and tables."""

import subprocess
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path

BENCHMARKS = Path(__file__).resolve().parent
ROOT = BENCHMARKS.parent
WORK = ROOT / "target/benchmarks"
CALIX = ROOT / "target/release/calix"

Command = list[str | Path]


def run(command: Command, folder: str | None = None) -> subprocess.CompletedProcess[str]:
    """A failure ends the runner. So does a Truffle that has fallen back to its interpreter, which would mislead."""
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0 or "fallback runtime" in done.stderr:
        sys.exit(f"FAIL: {' '.join(map(str, command))}\n{done.stdout}{done.stderr}")
    return done


@cache
def jdk(tool: str) -> Path:
    if not CALIX.exists():
        sys.exit("Run `cargo build --release` first")
    return Path(run([CALIX, "jdk"]).stdout.strip()) / "bin" / tool


def jars(profile: str) -> Path:
    """The folder with the jars of a profile of `pom.xml`."""
    folder = WORK / "jars" / profile
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        goal = ["dependency:copy-dependencies", "-DincludeTypes=jar", f"-DoutputDirectory={partial}"]
        run(["mvn", "--batch-mode", "--file", BENCHMARKS / "pom.xml", f"-P{profile}", *goal])
        partial.rename(folder)
    return folder


def graal_options() -> Command:
    """They give the stock JVM the Graal compiler."""
    return ["-XX:+UnlockExperimentalVMOptions", "-XX:+EnableJVMCI", f"--upgrade-module-path={jars('graal')}"]


def markdown(rows: Sequence[Sequence[str]]) -> str:
    """A table whose first row is its head."""
    head, *body = rows
    return "".join(f"| {' | '.join(row)} |\n" for row in [head, ["---"] * len(head), *body])
