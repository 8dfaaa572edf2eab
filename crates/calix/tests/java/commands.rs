//! The commands that tests run, and the places that they use.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

pub const CALIX: &str = env!("CARGO_BIN_EXE_calix");
pub const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the crate lies in `crates`")
}

/// The JDK that Calix runs on, whose own JVM is the oracle.
pub fn java_home() -> &'static Path {
    static HOME: LazyLock<PathBuf> = LazyLock::new(|| {
        let output = Command::new(CALIX).arg("jdk").output().expect("calix runs");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).expect("the JDK's path is text").trim_end().into()
    });
    &HOME
}

pub fn calix_java() -> Command {
    calix_running(&["java"])
}

pub fn calix_explain(options: &[&str]) -> Command {
    calix_running(&[&["explain"], options].concat())
}

/// With the options in `CALIX_TEST_OPTIONS`, which those that a test appends override.
fn calix_running(arguments: &[&str]) -> Command {
    let mut command = calix_with_cache(cache());
    command.args(arguments).args(std::env::var("CALIX_TEST_OPTIONS").unwrap_or_default().split_whitespace());
    command
}

pub fn calix_with_cache(cache: &Path) -> Command {
    let mut command = without_java_variables(Command::new(CALIX));
    command.env("JAVA_HOME", java_home()).env("CALIX_CACHE", cache).env_remove("CALIX_CACHE_LIMIT");
    command
}

/// The tests' own cache. It has the JDK's layer from the start, so that no test depends on when that is written.
pub fn cache() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = Path::new(SCRATCH).join("cache");
        for arguments in [["java", "-version"], ["cache", "--wait"]] {
            let output = calix_with_cache(&folder).args(arguments).output().expect("calix runs");
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        }
        folder
    });
    &FOLDER
}

/// One of the JDK's own commands.
pub fn stock(tool: &str) -> Command {
    without_java_variables(Command::new(java_home().join("bin").join(tool)))
}

pub fn javac() -> Command {
    let mut command = stock("javac");
    command.args(["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-proc:none", "-Xlint:all", "-Werror"]);
    command
}

pub fn without_java_variables(mut command: Command) -> Command {
    for variable in ["CLASSPATH", "JDK_JAVA_OPTIONS", "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS"] {
        command.env_remove(variable);
    }
    command.env("LC_ALL", "C.UTF-8").env("CALIX_CACHE", Path::new(SCRATCH).join("cache"));
    command
}
