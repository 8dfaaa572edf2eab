"""Fetching libraries, and running commands on one of the two JVMs."""

import contextlib
import os
import re
import resource
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

HERE = Path(__file__).resolve().parent
TIMEOUT = 60 * 60
POLL = 0.1

Words = Sequence[str | Path]


class Failure(Exception):
    pass


@dataclass
class Outcome:
    passed: list[str] = field(default_factory=list)
    cpu_seconds: float = 0
    peak_megabytes: float = 0
    remark: str = ""


@dataclass
class Process:
    """A command that has been started. Both its streams go to the log."""

    popen: subprocess.Popen[bytes]
    log: Path
    usage: resource.struct_rusage | None = None

    @property
    def text(self) -> str:
        return self.log.read_text(errors="replace")

    @property
    def resident_megabytes(self) -> float:
        return int(Path(f"/proc/{self.popen.pid}/statm").read_text().split()[1]) * resource.getpagesize() / 2**20

    def has_ended(self, wait_flags: int = os.WNOHANG) -> bool:
        if self.usage is None:
            ended, status, usage = os.wait4(self.popen.pid, wait_flags)
            if ended:
                self.usage, self.popen.returncode = usage, os.waitstatus_to_exitcode(status)
        return self.usage is not None

    def check(self) -> None:
        if self.popen.returncode != 0:
            raise Failure(f"the command has ended with {self.popen.returncode}; see {self.log}")

    def kill(self) -> None:
        """Ends its children too."""
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.popen.pid, signal.SIGKILL)
        self.has_ended(wait_flags=0)


@dataclass
class Run:
    """One row's work on one JVM, in a folder of its own."""

    home: Path
    stock_home: Path
    folder: Path
    libraries: Path
    load_seconds: int
    environment: dict[str, str] = field(default_factory=dict)
    outcome: Outcome = field(default_factory=Outcome)

    @property
    def class_path(self) -> str:
        return os.pathsep.join(map(str, [self.folder / "classes", *sorted(self.libraries.glob("*.jar"))]))

    @property
    def vm_name(self) -> str:
        """A word of `java.vm.name`, by which a row checks that its child JVMs are the right ones."""
        return "OpenJDK" if self.home == self.stock_home else "Calix"

    def java(self, *arguments: str | Path) -> list[str | Path]:
        return [self.home / "bin/java", "-cp", self.class_path, *arguments]

    def compile(self, program: str, *options: str) -> None:
        javac = self.stock_home / "bin/javac"
        command: Words = [javac, "-cp", self.class_path, "-d", "classes", *options, HERE / "programs" / program]
        with self.started(command, is_subject=False) as process:
            process.has_ended(wait_flags=0)
        process.check()

    @contextlib.contextmanager
    def started(self, command: Words, is_subject: bool = True) -> Iterator[Process]:
        """The process ends with the block. Only a subject gets the run's environment, and counts in its costs."""
        environment = os.environ | (self.environment | {"JAVA_HOME": str(self.home)} if is_subject else {})
        log = self.folder / f"{len(list(self.folder.glob('*.log')))}.log"
        with log.open("w") as file:
            popen = subprocess.Popen(
                command,
                cwd=self.folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                process_group=0,
            )
        process = Process(popen, log)
        try:
            yield process
        finally:
            process.kill()
            if is_subject and process.usage:
                self.outcome.cpu_seconds += process.usage.ru_utime + process.usage.ru_stime
                self.outcome.peak_megabytes = max(self.outcome.peak_megabytes, process.usage.ru_maxrss / 1024)

    def output(self, command: Words, may_fail: bool = False) -> str:
        deadline = time.monotonic() + TIMEOUT
        with self.started(command) as process:
            while not process.has_ended():
                if time.monotonic() > deadline:
                    raise Failure(f"the command has not ended in {TIMEOUT} s; see {process.log}")
                time.sleep(POLL)
        if not may_fail:
            process.check()
        return process.text

    def results(self, command: Words) -> set[str]:
        """The lines that the program marks as results."""
        return {line for line in self.output(command).splitlines() if line.startswith("result ")}


def libraries(artifacts: Sequence[str], folder: Path) -> Path:
    """Fills a folder with the jars of `group:artifact:version[:classifier]`, and those that they need."""
    project = ElementTree.Element("project")
    add_elements(project, {"modelVersion": "4.0.0", "groupId": "calix", "artifactId": "row", "version": "1"})
    dependencies = ElementTree.SubElement(project, "dependencies")
    for artifact in artifacts:
        parts = zip(["groupId", "artifactId", "version", "classifier"], artifact.split(":"), strict=False)
        add_elements(ElementTree.SubElement(dependencies, "dependency"), dict(parts))
    pom, text = folder / "pom.xml", ElementTree.tostring(project)
    if not artifacts or (pom.exists() and pom.read_bytes() == text):
        return folder
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    pom.write_bytes(text)
    goal = ["dependency:copy-dependencies", "-DoutputDirectory=.", "-Dmdep.prependGroupId"]
    if subprocess.call(["mvn", "--batch-mode", "--quiet", *goal], cwd=folder, stdout=2) != 0:
        pom.unlink()
        raise Failure("Maven could not fetch the libraries")
    return folder


def add_elements(parent: ElementTree.Element, texts: dict[str, str]) -> None:
    for tag, text in texts.items():
        ElementTree.SubElement(parent, tag).text = text


def passed_tests(reports: Path) -> set[str]:
    """The tests without a failure in a folder of JUnit's reports."""
    cases = (case for report in reports.glob("TEST-*.xml") for case in ElementTree.parse(report).iter("testcase"))
    passed = (case for case in cases if not any(child.tag in ("failure", "error", "skipped") for child in case))
    return {unique_id(case) or f"{case.get('classname')} {case.get('name')}" for case in passed}


def unique_id(case: ElementTree.Element) -> str | None:
    """The console launcher gives one. Without it, a test that is inherited or nested could pass for another."""
    found = re.search(r"^unique-id: (.*)", case.findtext("system-out", ""), re.MULTILINE)
    return found[1] if found else None
