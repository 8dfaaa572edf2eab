//! `tests/dumps/Subject.java`, the program that the tests of dumps look at.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use libtest_mimic::Failed;

use crate::{SCRATCH, calix_java, javac, process, repository};

const SOURCE: &str = include_str!("../../../../tests/dumps/Subject.java");

/// Runs it in `folder`, with compilations that do not depend on timing.
pub fn command(folder: &Path, options: &[&str], argument: &str) -> Command {
    static CLASSES: LazyLock<PathBuf> = LazyLock::new(|| {
        let classes = Path::new(SCRATCH).join(concat!("subject-", env!("CARGO_CRATE_NAME")));
        process::succeed(javac().arg("-d").arg(&classes).arg(repository().join("tests/dumps/Subject.java"))).unwrap();
        classes
    });

    let mut java = calix_java();
    java.args(["-Xbatch", "-XX:CompileCommand=quiet", "-XX:+AbortVMOnCompilationFailure"]).args(options);
    java.arg("-cp").arg(&*CLASSES).args(["Subject", argument]).current_dir(folder);
    java
}

/// Makes `tool` run `command`.
pub fn under<'a>(tool: &'a mut Command, command: &Command) -> &'a mut Command {
    for (variable, value) in command.get_envs() {
        match value {
            Some(value) => tool.env(variable, value),
            None => tool.env_remove(variable),
        };
    }
    let folder = command.get_current_dir().expect("the subject has a folder");
    tool.arg(command.get_program()).args(command.get_args()).current_dir(folder)
}

/// `Subject.java:12`, for the line that ends with this comment.
pub fn line(comment: &str) -> String {
    let index = SOURCE.lines().position(|line| line.ends_with(&format!("// {comment}")));
    format!("Subject.java:{}", index.expect("the comment is there") + 1)
}

/// The files of a folder that have this extension, in order.
pub fn files(folder: &Path, extension: &str) -> Result<Vec<OsString>, Failed> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, Failed>>()?;
    paths.retain(|path| path.extension().is_some_and(|it| it == extension));
    paths.sort();
    Ok(paths.into_iter().map(OsString::from).collect())
}

pub fn check_in_order(text: &str, parts: &[&str]) -> Result<(), Failed> {
    let mut rest = text;
    for part in parts {
        rest = rest.split_once(part).ok_or_else(|| format!("{part:?} is missing or out of order in:\n{text}"))?.1;
    }
    Ok(())
}
