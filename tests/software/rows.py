"""The software, and the work that each does. A row's work gives the set of things that have passed."""

import hashlib
import json
import re
import shutil
import time
import zipfile
from collections.abc import Callable
from dataclasses import dataclass

from harness import HERE, POLL, Failure, Run, Words, passed_tests

PROGRAMS = HERE / "programs"
SAMPLES = 40
# A server's memory has levelled off if its peak in the last quarter is within this of the peak before.
GROWTH = 1.1
# The parts of jcstress's report, and the options by which it chooses a tier.
VERDICT = re.compile(r"^\.+ \[([A-Z ]+)\] (\S+)\n(.*?)(?=^\.+ \[|\Z)", re.MULTILINE | re.DOTALL)
OCCURRENCES = re.compile(r" ([\d,]+) +(?:ACCEPTABLE|FORBIDDEN)")
TIERS = ["-Xint", "-XX:TieredStopAtLevel=1", "-XX:-TieredCompilation"]


@dataclass
class Row:
    artifacts: list[str]
    work: Callable[[Run], set[str]]


def opens(*packages: str) -> list[str]:
    return [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in packages]


def maven(run: Run) -> set[str]:
    shutil.copytree(HERE / "project", run.folder, dirs_exist_ok=True)
    run.output(["mvn", "--batch-mode", "verify", f"-Dexpected.vm={run.vm_name}"])
    coverage = (run.folder / "target/site/jacoco/jacoco.csv").read_text().splitlines()[1:]
    return passed_tests(run.folder / "target/surefire-reports") | set(coverage)


def suite(run: Run) -> set[str]:
    (tests,) = run.libraries.glob("*-tests.jar")
    # Some tests read their data from where it lies in the sources.
    with zipfile.ZipFile(tests) as jar:
        data = [name for name in jar.namelist() if not name.endswith(".class")]
        jar.extractall(run.folder / "src/test/resources", data)
    options = opens("java.lang", "java.lang.reflect", "java.time", "java.time.chrono", "java.util")
    launcher = ["org.junit.platform.console.ConsoleLauncher", "execute", "--details=summary", "--reports-dir=reports"]
    run.output(run.java("-Xmx1g", *options, *launcher, f"--scan-classpath={tests}"), may_fail=True)
    return passed_tests(run.folder / "reports")


def server(name: str) -> Callable[[Run], set[str]]:
    def work(run: Run) -> set[str]:
        run.compile(f"{name}.java", "-parameters")
        run.compile("Load.java")
        with run.started(run.java("-Xmx512m", "--enable-native-access=ALL-UNNAMED", name)) as process:
            while not (port := re.search(r"^port (\d+)\n", process.text, re.MULTILINE)):
                if process.has_ended():
                    raise Failure(f"the server has not started; see {process.log}")
                time.sleep(POLL)
            load: Words = [run.stock_home / "bin/java", "-cp", "classes", "Load", port[1], str(run.load_seconds)]
            with run.started(load, is_subject=False) as client:
                sizes = []
                while not client.has_ended() and not process.has_ended():
                    sizes.append(process.resident_megabytes)
                    time.sleep(run.load_seconds / SAMPLES)
        client.check()
        peaks = [max(sizes[len(sizes) * quarter // 4 : len(sizes) * (quarter + 1) // 4]) for quarter in range(4)]
        run.outcome.remark = f"{client.text.strip()}; by quarters {', '.join(f'{peak:.0f}' for peak in peaks)} MB"
        return {"every reply is right"} | ({"memory levels off"} if peaks[-1] <= GROWTH * max(peaks[:-1]) else set())

    return work


def class_files(run: Run) -> set[str]:
    """A compiler must write the same bytes on either JVM."""
    files = (run.folder / "classes").rglob("*.class")
    return {f"{file.name} {hashlib.sha256(file.read_bytes()).hexdigest()}" for file in files}


def kotlin(run: Run) -> set[str]:
    (library,) = run.libraries.glob("*.kotlin-stdlib-[0-9]*.jar")
    compiler = ["org.jetbrains.kotlin.cli.jvm.K2JVMCompiler", "-no-stdlib", "-no-reflect", "-cp", str(library)]
    run.output(run.java(*compiler, "-d", "classes", PROGRAMS / "Words.kt"))
    return run.results(run.java("WordsKt")) | class_files(run)


def scala(run: Run) -> set[str]:
    (run.folder / "classes").mkdir()
    run.output(run.java("dotty.tools.dotc.Main", "-usejavacp", "-d", "classes", PROGRAMS / "Words.scala"))
    return run.results(run.java("words")) | class_files(run)


def groovy(run: Run) -> set[str]:
    run.output(run.java("org.codehaus.groovy.tools.FileSystemCompiler", "-d", "classes", PROGRAMS / "Words.groovy"))
    return run.results(run.java("Words"))


def neo4j(run: Run) -> set[str]:
    run.compile("Graph.java", "-proc:none")
    return run.results(run.java("-Xmx2g", *opens("java.nio", "java.io", "sun.nio.ch"), "Graph"))


def spark(run: Run) -> set[str]:
    # Its workers start their executors from JAVA_HOME, with the jars of an installation.
    (run.folder / "RELEASE").touch()
    (run.folder / "jars").symlink_to(run.libraries)
    run.environment |= {"SPARK_HOME": str(run.folder), "SPARK_SCALA_VERSION": "2.13", "SPARK_LOCAL_IP": "127.0.0.1"}
    run.compile("Shuffle.java", "-proc:none")
    options = opens("java.lang", "java.lang.invoke", "java.nio", "java.util", "sun.nio.ch")
    return run.results(run.java("-Xmx1g", *options, "Shuffle", run.vm_name))


def jmh(run: Run) -> set[str]:
    run.compile("Allocating.java", "-proc:full")
    iterations = ["-f", "2", "-wi", "2", "-i", "2", "-w", "200ms", "-r", "200ms"]
    text = run.output(run.java("org.openjdk.jmh.Main", *iterations, "-prof", "gc", "-rf", "json", "-foe", "true"))
    (result,) = json.loads((run.folder / "jmh-result.json").read_text())
    facts = {
        "it has a score": result["primaryMetric"]["score"] > 0,
        "the forks are of this JVM": run.vm_name in result["vmName"],
        "they get the compile commands": "Blackhole mode: compiler" in text and "hints are disabled" not in text,
        "a call allocates its array": 1024 < result["secondaryMetrics"]["gc.alloc.rate.norm"]["score"] < 1100,
    }
    return {fact for fact, holds in facts.items() if holds}


def jcstress(run: Run) -> set[str]:
    """Without split compilation, each sample gets a fork for each tier that the harness's probes have found."""
    harness = run.java("org.openjdk.jcstress.Main", "-v", "-sc", "false", "-iters", "3", "-time", "100")
    report = run.output(harness, may_fail=True).partition("RUN RESULTS:")[2]
    passed: set[str] = set()
    failed: set[str] = set()
    observations = 0
    for verdict, sample, details in re.findall(VERDICT, report):
        if verdict == "FAILED":
            raise Failure(f"{sample} has a forbidden outcome; see the logs in {run.folder}")
        tier = next((option for option in TIERS if option in details), "")
        count = sum(int(number.replace(",", "")) for number in re.findall(OCCURRENCES, details))
        (passed if verdict == "OK" and count else failed).add(f"{sample} {tier}")
        observations += count
    samples = re.findall(r"^org\.\S+$", run.output(run.java("org.openjdk.jcstress.Main", "-l")), re.MULTILINE)
    if passed | failed != {f"{sample} {tier}" for sample in samples for tier in TIERS}:
        raise Failure(f"the report lacks some samples or tiers; see the logs in {run.folder}")
    run.outcome.remark = f"{len(samples)} samples, {observations} observations"
    return passed - failed


JUNIT = [
    "org.junit.platform:junit-platform-console:1.13.4",
    "org.junit.platform:junit-platform-launcher:1.13.4",
    "org.junit.jupiter:junit-jupiter:5.13.4",
    "org.junit.vintage:junit-vintage-engine:5.13.4",
    "org.easymock:easymock:5.6.0",
]
LANG = "org.apache.commons:commons-lang3:3.19.0"
COLLECTIONS = "org.apache.commons:commons-collections4:4.5.0"
NETTY = "4.2.7.Final"

ROWS = {
    "maven": Row([], maven),
    "commons-lang": Row(
        [
            *JUNIT,
            LANG,
            f"{LANG}:tests",
            "org.apache.commons:commons-text:1.14.0",
            "org.mockito:mockito-core:5.20.0",
            "org.junit-pioneer:junit-pioneer:2.3.0",
        ],
        suite,
    ),
    "commons-collections": Row(
        [
            *JUNIT,
            LANG,
            COLLECTIONS,
            f"{COLLECTIONS}:tests",
            "commons-codec:commons-codec:1.18.0",
            "commons-io:commons-io:2.19.0",
            "com.google.guava:guava-testlib:33.3.1-jre",
        ],
        suite,
    ),
    "spring-boot": Row(["org.springframework.boot:spring-boot-starter-web:3.5.7"], server("SpringServer")),
    "netty": Row(
        [f"io.netty:netty-codec-http:{NETTY}", f"io.netty:netty-transport-native-epoll:{NETTY}:linux-x86_64"],
        server("NettyServer"),
    ),
    "kotlin": Row(["org.jetbrains.kotlin:kotlin-compiler-embeddable:2.2.21"], kotlin),
    "scala": Row(["org.scala-lang:scala3-compiler_3:3.7.3"], scala),
    "groovy": Row(["org.apache.groovy:groovy:5.0.2"], groovy),
    "neo4j": Row(["org.neo4j:neo4j:2025.10.1"], neo4j),
    "spark": Row(["org.apache.spark:spark-sql_2.13:4.2.1"], spark),
    "jmh": Row(["org.openjdk.jmh:jmh-generator-annprocess:1.37"], jmh),
    "jcstress": Row(["org.openjdk.jcstress:jcstress-samples:0.11"], jcstress),
}
