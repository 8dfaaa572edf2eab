//! Each program of `tests/java`, in each mode. Its standard output and exit status must be the stock JVM's.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use libtest_mimic::{Failed, Trial};

use crate::modes::{MODES, Mode};
use crate::process::{self, DEFAULT_TIMEOUT, Outcome};
use crate::{SCRATCH, calix_java, java_home, javac, repository, stock};

pub fn trials() -> Vec<Trial> {
    let sources = children(&repository().join("tests/java")).into_iter().flat_map(|group| children(&group));
    let programs: Vec<_> = sources.map(|source| Arc::new(Program::new(source))).collect();
    // With the modes outermost, two test threads rarely wait for the same compilation.
    let pairs = MODES.iter().flat_map(|mode| programs.iter().map(move |program| (mode, program.clone())));
    pairs
        .filter(|(mode, program)| program.runs_in(mode))
        .map(|(mode, program)| Trial::test(format!("{}::{}", program.name(), mode.name), move || program.check(mode)))
        .collect()
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let mut children: Vec<_> = entries.map(|entry| entry.expect("the folder is readable").path()).collect();
    children.sort();
    children
}

pub struct Program {
    source: PathBuf,
    text: String,
    /// Holds the classes and the stock JVM's transcript. It is named by their inputs, and outlives the test run.
    folder: OnceLock<Result<PathBuf, Failed>>,
}

impl Program {
    pub fn new(source: PathBuf) -> Program {
        let text = fs::read_to_string(&source).unwrap_or_else(|error| panic!("{}: {error}", source.display()));
        Program { source, text, folder: OnceLock::new() }
    }

    /// Runs the program on Calix with these options, and compares it.
    pub fn run(&self, options: &[&str]) -> Result<Outcome, Failed> {
        let folder = self.folder.get_or_init(|| self.prepare()).clone()?;
        let mut command = calix_java();
        let outcome = self.execute(command.args(options), &folder)?;
        let expected = fs::read_to_string(folder.join("transcript"))?;
        process::compare(&expected, &outcome.transcript(), || format!("{command:?}\n{}", outcome.stderr))?;
        Ok(outcome)
    }

    fn check(&self, mode: &Mode) -> Result<(), Failed> {
        self.run(mode.options).map(drop)
    }

    fn prepare(&self) -> Result<PathBuf, Failed> {
        let mut inputs = DefaultHasher::new();
        (&self.text, fs::read(java_home().join("release"))?).hash(&mut inputs);
        let folder = Path::new(SCRATCH).join(format!("{}-{:016x}", self.class(), inputs.finish()));
        if !folder.join("transcript").exists() {
            process::succeed(javac().args(self.directive("javac")).arg("-d").arg(&folder).arg(&self.source))?;
            let outcome = self.execute(stock("java").args(self.directive("stock")), &folder)?;
            if outcome.stdout.is_empty() {
                return Err(format!("the program prints nothing on the stock JVM\n{}", outcome.stderr).into());
            }
            fs::write(folder.join("transcript"), outcome.transcript())?;
        }
        Ok(folder)
    }

    fn execute(&self, java: &mut Command, classes: &Path) -> Result<Outcome, Failed> {
        let seconds = self.directive("timeout").next().map(str::parse).transpose()?;
        let timeout = seconds.map_or(DEFAULT_TIMEOUT, Duration::from_secs).max(DEFAULT_TIMEOUT);
        let scratch = tempfile::tempdir_in(SCRATCH)?;
        process::run(
            java.args(self.directive("vm")).arg("-cp").arg(classes).arg(self.class()).current_dir(&scratch),
            timeout,
        )
    }

    fn runs_in(&self, mode: &Mode) -> bool {
        let chosen: Vec<_> = self.directive("modes").collect();
        assert!(chosen.iter().all(|name| MODES.iter().any(|mode| mode.name == *name)), "{}: unknown mode", self.name());
        chosen.is_empty() || chosen.contains(&mode.name)
    }

    /// The words of the `// key: …` lines.
    fn directive(&self, key: &str) -> impl Iterator<Item = &str> {
        let values =
            self.text.lines().filter_map(move |line| line.strip_prefix("// ")?.strip_prefix(key)?.strip_prefix(':'));
        values.flat_map(str::split_whitespace)
    }

    fn name(&self) -> String {
        let group = self.source.parent().and_then(Path::file_name).unwrap_or_default();
        format!("{}/{}", group.display(), self.class())
    }

    fn class(&self) -> String {
        self.source.file_stem().unwrap_or_default().display().to_string()
    }
}
