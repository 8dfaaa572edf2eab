//! What the VM writes when it crashes, or is asked for a thread dump.

use std::fs;

use libtest_mimic::{Failed, Trial};

use crate::process::{self, DEFAULT_TIMEOUT, Outcome};
use crate::{SCRATCH, calix_java, repository};

pub fn trials() -> Vec<Trial> {
    vec![Trial::test("reports::crash", crash), Trial::test("reports::thread_dump", thread_dump)]
}

fn crash() -> Result<(), Failed> {
    let folder = tempfile::tempdir_in(SCRATCH)?;
    let file = folder.path().join("report");
    let outcome = provoke("crash", &format!("-XX:ErrorFile={}", file.display()))?;
    assert_eq!(outcome.status, None, "a crash ends by a signal");
    let expected = ["SIGSEGV at address 0x8", "unsafe_memory::fill", "in thread \"main\"", "Provoke.main(", "  rip "];
    for report in [outcome.stderr, fs::read_to_string(file)?] {
        check_contains(&report, &expected)?;
    }
    Ok(())
}

fn thread_dump() -> Result<(), Failed> {
    let outcome = provoke("dump", "-Xmixed")?;
    assert_eq!(outcome.status, Some(0));
    check_contains(&outcome.stdout, &["\"main\"", "Provoke.main(", "(a java.lang.StringBuilder)", "still running"])
}

fn provoke(what: &str, option: &str) -> Result<Outcome, Failed> {
    let mut java = calix_java();
    java.args([option, "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED"]);
    process::run(java.arg(repository().join("tests/reports/Provoke.java")).arg(what), DEFAULT_TIMEOUT)
}

fn check_contains(text: &str, parts: &[&str]) -> Result<(), Failed> {
    match parts.iter().find(|part| !text.contains(**part)) {
        Some(missing) => Err(format!("{missing:?} is missing from:\n{text}").into()),
        None => Ok(()),
    }
}
