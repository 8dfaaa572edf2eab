#!/usr/bin/env python3
"""Shows how the cost of compiling a method, and that of loading classes, grow with ten times the input."""

import re
from itertools import product

from common import BENCHMARKS, CALIX, WORK, Command, jdk, markdown, run

FOLDER = WORK / "growth"
# A piece of a method, of about 30 bytes. `$` is its number.
SHAPES = {
    "Arithmetic": "x = (x ^ x >>> 7) * 31 + y + $; y += x & $ | y << 3;",
    "Branches": "if ((x >> $ % 13 & 1) == 0) { x += y + $; total++; } else { y ^= x; }",
    "Arrays": "a[x & 63] += a[y + $ & 63]; x += a[$ % 64];",
    "Loops": "for (int i = 0; i < (y & 3); i++) { x += a[i] + $; } y += x;",
    "Objects": "{ var p = new Pair(x, y); if (x % 97 == $) { kept = p; } x += p.a() - p.b(); }",
    "Calls": "x += Math.abs(Integer.compare(x, y)) + text.charAt(x & 3) + $;",
    "Handlers": "try { x += y / (x & 255); } catch (ArithmeticException e) { x += $; }",
    "Locks": "synchronized (a) { x += a[$ % 64]; }",
    "Tables": 'kept = new Object[] {text, "$", new int[] {x, $}};',
    "Fields": "cell.next = new Cell(); cell = cell.next; cell.value = x += $; kept = cell;",
    "Live": "int v$ = a[$ % 64] + x; if (v$ % 5 == 0) { x += v$; total++; }",
    "Chain": "x = ((x * x + y) * x ^ y) * x - y; x = ((x * x | y) * x + y) * x ^ $;",
    "Switch": "case $ -> { x = x * 3 + $ + a[y & 63]; y ^= x; }",
}
PIECES = [15, 150, 1500]
CLASSES = [5_000, 50_000]
MILLIS = {"µs": 0.001, "ms": 1.0, "s": 1000.0}


def source(shape: str, pieces: int) -> str:
    body = "\n".join(SHAPES[shape].replace("$", str(number)) for number in range(pieces))
    match shape:
        case "Live":
            body += "".join(f"x ^= v{number};" for number in range(pieces))
        case "Chain":
            body = f"for (int step = 0; step < a.length; step++) {{ {body} }}"
        case "Switch":
            body = f"for (int step = 0; step < 99; step++) switch ((x >>> 1) % {pieces}) {{ {body} default -> {{}} }}"
    frame = (BENCHMARKS / "growth/Method.java").read_text()
    return frame.replace("Method", f"{shape}{pieces}").replace("// The body", body)


def compilation(name: str) -> str:
    """The time of the method's longest compilation, and the peak memory of the whole process."""
    options = ["-Xbatch", "-Xshare:off", "-Xmn1m", f"-XX:CompileOnly={name}::work", "-XX:+PrintCompilation"]
    log = run([CALIX, "java", *options, "-cp", FOLDER, "Drive", name, "0", "0"]).stdout
    millis = max(float(time) * MILLIS[unit] for time, unit in re.findall(r"of code in ([\d.]+)(\w+)", log))
    return f"{millis:.3g} ms, {log.split()[-2]} MB"


def loading(loaders: str) -> list[str]:
    command: Command = [CALIX, "java", "-XX:-AutoCreateSharedArchive", "-cp", FOLDER, "Loading", loaders]
    few, many = (min(float(run([*command, str(count)]).stdout) for _ in range(3)) for count in CLASSES)
    return [loaders, f"{few:.0f} ms", f"{many:.0f} ms", f"{many / few:.1f}"]


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    for shape, pieces in product(SHAPES, PIECES):
        (FOLDER / f"{shape}{pieces}.java").write_text(source(shape, pieces))
    sources = [*BENCHMARKS.glob("*.java"), BENCHMARKS / "growth/Loading.java", *FOLDER.glob("*.java")]
    run([jdk("javac"), "-d", FOLDER, *sources])
    rows = ([shape, *(compilation(f"{shape}{pieces}") for pieces in PIECES)] for shape in SHAPES)
    print(markdown([["Method", *(f"{pieces} pieces" for pieces in PIECES)], *rows]))
    print(markdown([["Loaders", *(f"{count} classes" for count in CLASSES), "Ratio"], loading("one"), loading("many")]))


if __name__ == "__main__":
    main()
