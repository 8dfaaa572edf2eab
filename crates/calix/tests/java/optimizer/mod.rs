//! Proves that the optimizer does what `docs/optimizations.md` says, and does not once it is switched off.
//!
//! Every run waits for its compilations, so none depends on a timing.

mod allocations;
mod examples;
mod listing;
mod memory_model;
mod summaries;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use libtest_mimic::{Failed, Trial};

use crate::{SCRATCH, javac, process, repository};

const EXPORTS: &str = "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED";

pub fn trials() -> Vec<Trial> {
    let others = [
        Trial::test("optimizer::allocations", allocations::check),
        Trial::test("optimizer::summaries", summaries::check),
    ];
    examples::trials().into_iter().chain(memory_model::trials()).chain(others).collect()
}

/// What follows `java` to run a class of `examples` or `tests/optimizer`.
fn arguments(options: &[&str], class: &str) -> Result<Vec<OsString>, Failed> {
    let common = ["-Xbatch", "-XX:+VerifyCompiler", "-XX:+AbortVMOnCompilationFailure", EXPORTS];
    Ok(common.iter().chain(options).map(OsString::from).chain(class_arguments(class)?).collect())
}

fn class_arguments(class: &str) -> Result<[OsString; 3], Failed> {
    static CLASSES: LazyLock<Result<PathBuf, Failed>> = LazyLock::new(compile);
    Ok(["-cp".into(), CLASSES.clone()?.into(), class.into()])
}

fn compile() -> Result<PathBuf, Failed> {
    let (mut command, classes) = (javac(), Path::new(SCRATCH).join("optimizer"));
    command.args([EXPORTS, "-d"]).arg(&classes);
    for folder in ["examples", "tests/optimizer"] {
        for entry in std::fs::read_dir(repository().join(folder))? {
            command.args(Some(entry?.path()).filter(|path| path.extension().is_some_and(|it| it == "java")));
        }
    }
    process::succeed(&mut command).map(|_| classes)
}
