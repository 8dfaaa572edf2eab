//! `tests/explain/shop/Subject.java`, the program that the tests of `calix explain` look at.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::{SCRATCH, calix_explain, javac, process, repository};

pub const SOURCE: &str = include_str!("../../../../tests/explain/shop/Subject.java");

/// The root of its source tree.
pub fn folder() -> PathBuf {
    repository().join("tests/explain")
}

pub fn classes() -> &'static Path {
    static CLASSES: LazyLock<PathBuf> = LazyLock::new(|| {
        let classes = Path::new(SCRATCH).join(concat!("explained-", env!("CARGO_CRATE_NAME")));
        process::succeed(javac().arg("-d").arg(&classes).arg(folder().join("shop/Subject.java"))).unwrap();
        classes
    });
    &CLASSES
}

pub fn explain(options: &[&str], class_path: impl AsRef<OsStr>, argument: &str) -> Command {
    let mut command = calix_explain(options);
    program(&mut command, class_path, argument);
    command
}

/// Ends a command line so that it runs the program, with compilations that depend neither on timing nor on earlier runs.
pub fn program<'a>(command: &'a mut Command, class_path: impl AsRef<OsStr>, argument: &str) -> &'a mut Command {
    command.args(["-Xbatch", "-XX:+AbortVMOnCompilationFailure", "-XX:CompileCommand=quiet"]);
    command.arg("-XX:CompileCommand=dontinline,shop.Subject::work").current_dir(SCRATCH);
    command.arg("-XX:-AutoCreateSharedArchive").arg("-cp").arg(class_path).args(["shop.Subject", argument])
}

/// The number of the line that ends with this comment.
pub fn line(comment: &str) -> usize {
    SOURCE.lines().position(|line| line.ends_with(&format!("// {comment}"))).expect("the comment is there") + 1
}
