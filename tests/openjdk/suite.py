"""A working copy of OpenJDK's tests, and jtreg to run them."""

import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

FOLDERS = ["java/lang", "java/util/concurrent"]
# What those tests name as their libraries.
LIBRARIES = ["lib", "jdk/lib", "jdk/java/nio/file", "jdk/tools/launcher", "langtools/tools/javac/lib"]
UNICODE_DATA = "src/java.base/share/data/unicodedata"
HEADERS = ["test/lib/native", "src/java.base/share/native/libjava", "src/java.base/unix/native/libjava"]


@dataclass(frozen=True)
class Result:
    status: str
    # The test's actions, and the modules and features that it asks for.
    description: str

    @property
    def has_passed(self) -> bool:
        return self.status.startswith("Passed")

    @property
    def has_failed(self) -> bool:
        """An error of the harness, a timeout or a test that has not run proves nothing."""
        return self.status.startswith("Failed")


@dataclass(frozen=True)
class Suite:
    work: Path
    jtreg: Path
    stock: Path

    @property
    def root(self) -> Path:
        return self.work / "root/test/jdk"

    def prepare(self, checkout: Path) -> None:
        """Copies the tests, and builds their native parts."""
        for folder in [f"jdk/{name}" for name in FOLDERS] + LIBRARIES:
            shutil.copytree(checkout / "test" / folder, self.root.parent / folder, dirs_exist_ok=True)
        shutil.copytree(checkout / UNICODE_DATA, self.work / "root" / UNICODE_DATA, dirs_exist_ok=True)
        shutil.copy(checkout / "test/jdk/ProblemList.txt", self.root)
        shutil.copy(Path(__file__).with_name("Requirements.java"), self.root)
        settings = (checkout / "test/jdk/TEST.ROOT").read_text().replace("\\\n", "")
        settings = re.sub(r"(?m)^(groups|requires\.extraPropDefns).*\n", "", settings)
        (self.root / "TEST.ROOT").write_text(f"{settings}requires.extraPropDefns=Requirements.java\n")
        # This test tidies up by killing every `sleep 59` on the machine. Its own ends by itself.
        careless = self.root / "java/lang/ProcessBuilder/Basic.java"
        careless.write_text(careless.read_text().replace("/usr/bin/pkill", "/bin/true"))

        (self.work / "native").mkdir(exist_ok=True)
        headers = [checkout / name for name in HEADERS] + [self.stock / "include", self.stock / "include/linux"]
        options = [f"-I{folder}" for folder in headers] + [f"-L{self.stock}/lib", f"-L{self.stock}/lib/server"]
        for source in [*(self.root / "java/lang").rglob("*.c"), *(self.root.parent / "lib").rglob("*.c")]:
            is_library = source.name.startswith("lib")
            output = self.work / "native" / (f"{source.stem}.so" if is_library else source.stem.removeprefix("exe"))
            kind = ["-shared", "-fPIC"] if is_library else []
            linked = ["-Wl,--as-needed", "-ljava", "-ljvm"]
            subprocess.run(["cc", "-w", "-pthread", *kind, *options, source, "-o", output, *linked], check=True)

    def tests(self, selection: list[str]) -> list[str]:
        """Those in these files and folders that are meant for this machine, and that OpenJDK has not set aside."""
        command = self.command(self.stock, "listing", ["-l", *selection])
        listing = subprocess.run(command, cwd=self.root, check=True, stdout=subprocess.PIPE, text=True)
        return [line for line in listing.stdout.splitlines() if line.startswith("java/")]

    def run(self, jdk: Path, name: str, tests: list[str], options: list[str]) -> None:
        """Leaves a result for each test under `name`."""
        for test in tests:
            self.result_file(name, test).unlink(missing_ok=True)
        if tests:
            subprocess.run(self.command(jdk, name, options + tests), cwd=self.root, check=False, stdout=sys.stderr)

    def result(self, name: str, test: str) -> Result:
        path = self.result_file(name, test)
        header = path.read_text(errors="replace").split("#section:")[0] if path.exists() else ""
        fields = dict(line.split("=", 1) for line in header.replace("\\", "").splitlines() if "=" in line)
        description = " ".join(fields.get(key, "") for key in ("run", "modules", "requires"))
        return Result(fields.get("execStatus", "Not run"), description)

    def result_file(self, name: str, test: str) -> Path:
        file, _, variant = test.partition("#")
        return self.work / name / (str(Path(file).with_suffix("")) + (f"_{variant}" if variant else "") + ".jtr")

    def command(self, jdk: Path, name: str, arguments: list[str]) -> list[str]:
        harness = [f"{self.stock}/bin/java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-jar", str(self.jtreg)]
        places = [f"-jdk:{jdk}", f"-workDir:{self.work / name}", f"-nativepath:{self.work / 'native'}"]
        choice = ["-automatic", "-ignore:quiet", "-exclude:ProblemList.txt"]
        mode = ["-agentvm", "-ea", "-vmoption:-XX:MaxRAMPercentage=12.5", "--pool-idle-timeout", "300"]
        environment = [f"-e:CALIX_CACHE={self.work / 'cache'},LC_ALL=C.UTF-8"]
        output = ["-noreport", "-verbose:summary", "-retain:fail,error"]
        return harness + places + choice + mode + environment + output + arguments
