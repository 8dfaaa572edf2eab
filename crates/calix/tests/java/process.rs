//! Runs a command to its end, or to a deadline.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use libtest_mimic::Failed;

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);

pub struct Outcome {
    /// `None` after a signal.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// What a program's two runs must agree on.
    pub fn transcript(&self) -> String {
        format!("{}\nexit status {:?}", self.stdout, self.status)
    }
}

pub fn run(command: &mut Command, timeout: Duration) -> Result<Outcome, Failed> {
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    let mut child = command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
    let deadline = Instant::now() + timeout;
    while Instant::now() < deadline {
        if let Some(status) = child.try_wait()? {
            return Ok(Outcome { status: status.code(), stdout: read(stdout)?, stderr: read(stderr)? });
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    child.kill()?;
    child.wait()?;
    Err(format!("{command:?} did not end in {timeout:?}\n{}{}", read(stdout)?, read(stderr)?).into())
}

pub fn succeed(command: &mut Command) -> Result<Outcome, Failed> {
    match run(command, DEFAULT_TIMEOUT)? {
        outcome if outcome.status == Some(0) => Ok(outcome),
        outcome => Err(format!("{command:?} failed\n{}\n{}", outcome.transcript(), outcome.stderr).into()),
    }
}

/// Fails with the first line that differs, and `context`.
pub fn compare(expected: &str, actual: &str, context: impl FnOnce() -> String) -> Result<(), Failed> {
    if expected == actual {
        return Ok(());
    }
    let line = expected.split('\n').zip(actual.split('\n')).take_while(|(expected, actual)| expected == actual).count();
    let [expected, actual] = [expected, actual].map(|text| text.split('\n').nth(line).unwrap_or("(nothing)"));
    Err(format!("line {} differs\n  stock: {expected}\n  calix: {actual}\n{}", line + 1, context()).into())
}

fn read(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
