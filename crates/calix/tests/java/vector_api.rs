//! The programs of `tests/java/vector-api` for each level of processor. Compiled, they may allocate only what they must.

use std::sync::Arc;

use libtest_mimic::{Failed, Trial};

use crate::programs::Program;
use crate::repository;

const COMMON: [&str; 4] = ["-Drounds=20", "-Xbatch", "-XX:+VerifyCompiler", "-XX:+AbortVMOnCompilationFailure"];
/// A stored profile would know the rare paths that the last run took at its end, and those need boxes.
const FRESH: &str = "-XX:-AutoCreateSharedArchive";
const LEVELS: [&str; 3] = ["-XX:UseAVX=0", "-XX:UseAVX=2", "-XX:UseAVX=3"];

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for name in ["Boxes", "Operations"] {
        let program = Arc::new(Program::new(repository().join(format!("tests/java/vector-api/{name}.java"))));
        for level in LEVELS {
            let program = program.clone();
            trials.push(Trial::test(format!("vector_api::{name} {level}"), move || check(&program, level)));
        }
    }
    trials
}

fn check(program: &Program, level: &str) -> Result<(), Failed> {
    let outcome = program.run(&[&COMMON[..], &[FRESH, level]].concat())?;
    if outcome.stderr.contains("allocates: ") { Err(outcome.stderr.into()) } else { Ok(()) }
}
