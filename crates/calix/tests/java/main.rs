//! Runs Java programs on Calix and holds them against the stock JVM. `docs/testing.md` says how to add one.

mod generated;
mod launcher;
mod modes;
mod process;
mod programs;
mod reports;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::LazyLock;

use libtest_mimic::Arguments;

const CALIX: &str = env!("CARGO_BIN_EXE_calix");
const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");

fn main() -> ExitCode {
    let trials = [generated::trials(), launcher::trials(), modes::trials(), programs::trials(), reports::trials()]
        .into_iter()
        .flatten()
        .collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the crate lies in `crates`")
}

/// The JDK that Calix runs on, whose own JVM is the oracle.
fn java_home() -> &'static Path {
    static HOME: LazyLock<PathBuf> = LazyLock::new(|| {
        let output = Command::new(CALIX).arg("jdk").output().expect("calix runs");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).expect("the JDK's path is text").trim_end().into()
    });
    &HOME
}

fn calix_java() -> Command {
    let mut command = without_java_variables(Command::new(CALIX));
    command.arg("java").env("JAVA_HOME", java_home());
    command
}

/// One of the JDK's own commands.
fn stock(tool: &str) -> Command {
    without_java_variables(Command::new(java_home().join("bin").join(tool)))
}

fn javac() -> Command {
    let mut command = stock("javac");
    command.args(["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-proc:none", "-Xlint:all", "-Werror"]);
    command
}

fn without_java_variables(mut command: Command) -> Command {
    for variable in ["CLASSPATH", "JDK_JAVA_OPTIONS", "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS"] {
        command.env_remove(variable);
    }
    command.env("LC_ALL", "C.UTF-8");
    command
}
