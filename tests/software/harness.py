"""Fetching libraries, and running commands on one of the two JVMs."""

import contextlib
import os
import shutil
import signal
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

HERE = Path(__file__).resolve().parent
TIMEOUT = 4 * 60 * 60

Words = Sequence[str | Path]


class Failure(Exception):
    pass


@dataclass
class Run:
    """One row's work on one JVM, in a folder of its own."""

    home: Path
    stock_home: Path
    folder: Path
    libraries: Path
    load_seconds: int
    environment: dict[str, str] = field(default_factory=dict)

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
        self.output([javac, "-cp", self.class_path, "-d", "classes", *options, HERE / "programs" / program])

    @contextlib.contextmanager
    def started(self, command: Words) -> Iterator[subprocess.Popen[str]]:
        """The process and all its children end with the block. Standard error goes to the log."""
        environment = os.environ | self.environment | {"JAVA_HOME": str(self.home)}
        with (self.folder / "log").open("a") as log:
            process = subprocess.Popen(
                command,
                cwd=self.folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                errors="replace",
                start_new_session=True,
            )
            try:
                yield process
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()

    def output(self, command: Words, may_fail: bool = False) -> str:
        with self.started(command) as process:
            try:
                text = process.communicate(timeout=TIMEOUT)[0]
            except subprocess.TimeoutExpired:
                raise Failure(f"{command[0]} has not ended in {TIMEOUT} s") from None
        with (self.folder / "log").open("a") as log:
            log.write(text)
        if process.returncode != 0 and not may_fail:
            raise Failure(f"{command[0]} has ended with {process.returncode}; see the log there")
        return text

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
    return {f"{case.get('classname')} {case.get('name')}" for case in passed}
