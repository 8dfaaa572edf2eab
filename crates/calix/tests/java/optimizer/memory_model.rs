//! The memory model is kept exactly: compiled code reads what it must, and orders no more than it must.

use std::process::Command;

use libtest_mimic::{Failed, Trial};

use super::listing;
use crate::process::{self, DEFAULT_TIMEOUT};
use crate::{CALIX, calix_java, java_home, without_java_variables};

const ORDERED_LOOPS: &str = "volatile stops\nthis stops\nout stops\ntwice stops\n";
/// The status after SIGINT.
const INTERRUPTED: i32 = 130;

pub fn trials() -> Vec<Trial> {
    vec![
        Trial::test("optimizer::memory_model::every_loop_stops_in_the_interpreter", || every_loop_stops("-Xint")),
        Trial::test("optimizer::memory_model::every_loop_stops_in_baseline_code", || {
            every_loop_stops("-XX:TieredStopAtLevel=1")
        }),
        Trial::test("optimizer::memory_model::a_plain_flag_is_hoisted", a_plain_flag_is_hoisted),
        Trial::test("optimizer::memory_model::fences", fences),
    ]
}

fn every_loop_stops(tier: &str) -> Result<(), Failed> {
    let outcome = process::succeed(calix_java().args(super::arguments(&[tier], "Spinners")?))?;
    assert_eq!(outcome.stdout, format!("{ORDERED_LOOPS}plain stops\n"));
    Ok(())
}

/// The endless loop still lets the VM collect, dump its threads and end on Ctrl-C.
fn a_plain_flag_is_hoisted() -> Result<(), Failed> {
    // A shell starts its background jobs with SIGINT ignored.
    let mut java = without_java_variables(Command::new("env"));
    java.args(["--default-signal=INT,QUIT", CALIX, "java"]).env("JAVA_HOME", java_home());
    let outcome = process::run(java.args(super::arguments(&[], "Spinners")?), DEFAULT_TIMEOUT)?;
    let dump = outcome.stdout.strip_prefix(&format!("{ORDERED_LOOPS}plain spins\ncollected\n"));
    assert!(dump.is_some_and(|dump| dump.contains("Spinners.onPlain(")), "{}{}", outcome.stdout, outcome.stderr);
    assert_eq!(outcome.status, Some(INTERRUPTED));
    Ok(())
}

fn fences() -> Result<(), Failed> {
    let arguments = super::arguments(&["-XX:CompileCommand=print,Fences::*_*"], "Fences")?;
    let output = process::succeed(calix_java().args(arguments))?.stdout;
    let methods = listing::compilations(&output, "");
    assert_eq!(methods.len(), 10, "{output}");
    for (name, text) in methods {
        let fences =
            text.lines().filter(|line| line.contains("mfence") || line.contains("lock add dword ptr [rsp")).count();
        assert!(name.ends_with(&format!("_{fences}")), "{name} has {fences} fences in\n{text}");
    }
    Ok(())
}
