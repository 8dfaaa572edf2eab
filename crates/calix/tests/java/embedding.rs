//! `libjvm.so`, in the JDK's launcher and in a C program. They run the files of `tests/embedding`.

use std::path::Path;
use std::process::Command;

use libtest_mimic::{Failed, Trial};

use crate::process::{self, DEFAULT_TIMEOUT, succeed};
use crate::{SCRATCH, java_home, javac, repository, stock, without_java_variables};

const GUEST: &str = "Calix main 168890 true\nhook\n";
const VISITS: &str = "1 VM, the same 1\na second -5\nbefore attaching -2\nCalix visitor 168890\nCalix visitor 168890\n";

pub fn trials() -> Vec<Trial> {
    vec![Trial::test("embedding::hosts", hosts)]
}

fn hosts() -> Result<(), Failed> {
    let (sources, folder) = (repository().join("tests/embedding"), tempfile::tempdir_in(SCRATCH)?);
    // Cargo has built the library beside this test, as one of its dependencies.
    let library = std::env::current_exe()?.parent().map(Path::display).ok_or("the test has no folder")?.to_string();
    succeed(javac().arg("-d").arg(folder.path()).arg(sources.join("Guest.java")))?;
    succeed(
        Command::new("cc")
            .args(["-Wall", "-Werror", "-fPIE", "-pie", "-o", "host"])
            .args(["include", "include/linux"].map(|part| format!("-I{}", java_home().join(part).display())))
            .arg(sources.join("host.c"))
            .args([&format!("-L{library}"), &format!("-Wl,-rpath,{library}"), "-ljvm", "-pthread"])
            .current_dir(&folder),
    )?;

    let check = |command: &mut Command, output: &str, status: i32| {
        let outcome = process::run(command.current_dir(&folder), DEFAULT_TIMEOUT)?;
        let expected = format!("{output}\nexit status Some({status})");
        process::compare(&expected, &outcome.transcript(), || format!("{command:?}\n{}", outcome.stderr))
    };
    let host = || without_java_variables(Command::new(folder.path().join("host")));
    check(stock("java").env_remove("JAVA_HOME").args([&format!("-XXaltjvm={library}"), "Guest", "7"]), GUEST, 7)?;
    check(host().env("JAVA_HOME", java_home()), &format!("{VISITS}{GUEST}destroyed 0\n"), 0)?;
    check(host().env("JAVA_HOME", java_home()).arg("3"), &format!("{VISITS}{GUEST}exit hook 3\n"), 3)?;
    check(host().env_remove("JAVA_HOME"), "", 99)
}
