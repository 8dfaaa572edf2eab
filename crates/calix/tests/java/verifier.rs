//! The programs of `tests/verifier`.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use libtest_mimic::{Failed, Trial};

use crate::process::{compare, succeed};
use crate::subject::files;
use crate::{CALIX, SCRATCH, calix_java, java_home, javac, repository, stock};

const MESSAGES: &str = "\
java.lang.VerifyError: a.Bad.run(I)V at bci 2 (athrow), line 7: it needs java.lang.Throwable on the operand stack, but \
finds java.lang.String
java.lang.VerifyError: a.Bad.run(I)V at bci 0 (aload_0): it needs a reference in local 0, but finds int
java.lang.VerifyError: a.Bad.run(I)V at bci 1 (ifeq): bci 5 has no stack map frame
java.lang.VerifyError: a.Bad.run(I)V at bci 8 (aconst_null): paths meet at bci 9 with int and null in one stack slot
java.lang.VerifyError: a.Bad.run(I)V at bci 749 (goto): the class is too complex to verify
java.lang.StackOverflowError: C4096 inherits more than 4096 supertypes from C4095
";

pub fn trials() -> Vec<Trial> {
    let optimizing = ["-Xcomp", "-XX:CompileOnly=Seeds*::*", "-XX:+AbortVMOnCompilationFailure"];
    vec![
        Trial::test("verifier::messages", messages),
        Trial::test("verifier::constraint_outlives_its_cause", last_bound),
        Trial::test("verifier::mutants", || mutants(0..2000, &[])),
        Trial::test("verifier::compiled_mutants", move || mutants(2000..3000, &optimizing)),
    ]
}

fn messages() -> Result<(), Failed> {
    let outcome = succeed(calix_java().arg("-cp").arg(CLASSES.clone()?).arg("Messages"))?;
    compare(MESSAGES, &outcome.stdout, || outcome.stderr.clone())
}

/// The stock JVM is no oracle here: it forgets the constraint.
fn last_bound() -> Result<(), Failed> {
    let outcome = succeed(calix_java().arg("-cp").arg(CLASSES.clone()?).arg("LastBound"))?;
    compare("class java.lang.LinkageError\n", &outcome.stdout, || outcome.stderr.clone())
}

fn mutants(numbers: std::ops::Range<usize>, options: &[&str]) -> Result<(), Failed> {
    // The program writes beside its classes.
    let folder = Path::new(SCRATCH).join(format!("mutants-{}", numbers.start));
    fs::create_dir_all(&folder)?;
    for class in files(&CLASSES.clone()?, "class")?.iter().map(Path::new) {
        fs::copy(class, folder.join(class.file_name().unwrap_or_default()))?;
    }
    let mut java = stock("java");
    java.env("JAVA_HOME", java_home())
        .args(["-XX:TieredStopAtLevel=1", "-cp"])
        .arg(&folder)
        .arg("Mutants")
        .arg(&folder);
    java.args([numbers.start, numbers.len()].map(|number| number.to_string())).args([CALIX, "java"]).args(options);
    let report = succeed(&mut java)?.stdout;
    let count = |verdict| report.lines().find_map(|line| line.strip_suffix(verdict)?.trim().parse::<usize>().ok());
    let is_mixed =
        ["BOTH_REFUSE", "BOTH_RUN_ALIKE"].into_iter().all(|verdict| count(verdict) > Some(numbers.len() / 10));
    assert!(is_mixed, "{report}");
    Ok(())
}

static CLASSES: LazyLock<Result<PathBuf, Failed>> = LazyLock::new(|| {
    let classes = Path::new(SCRATCH).join("verifier");
    succeed(javac().arg("-g").arg("-d").arg(&classes).args(files(&repository().join("tests/verifier"), "java")?))?;
    Ok(classes)
});
