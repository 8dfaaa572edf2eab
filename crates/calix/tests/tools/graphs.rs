//! Dumps of graphs, as Graal's own reader sees them.

use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use libtest_mimic::{Failed, Trial};

use crate::subject::{self, files};
use crate::{SCRATCH, process, repository, stock};

pub fn trials() -> Vec<Trial> {
    vec![Trial::test("graphs::coarsening", coarsening), Trial::test("graphs::killed_program", killed_program)]
}

fn coarsening() -> Result<(), Failed> {
    let folder = tempfile::tempdir_in(SCRATCH)?;
    let options = ["-Dgraal.Dump", "-Dgraal.MethodFilter=Subject.twoLocks", "-Dgraal.DumpPath=."];
    process::succeed(&mut subject::command(folder.path(), &options, ""))?;
    let text = read(folder.path())?;
    let lines: Vec<_> = text.lines().collect();
    assert!(lines[0].ends_with(":Subject.twoLocks()V"), "{text}");
    let phase = lines.iter().position(|line| line.contains("After coarsen-locks")).ok_or(&text)?;
    assert!(lines[phase - 1].ends_with("[16, 19]") && lines[phase].ends_with("[16]"), "{text}");
    Ok(())
}

fn killed_program() -> Result<(), Failed> {
    const ENOUGH: usize = 50;

    let folder = tempfile::tempdir_in(SCRATCH)?;
    let options = ["-Djdk.graal.Dump=:2", "-Djdk.graal.DumpPath=.", "-XX:CompileThreshold=200"];
    let mut program =
        subject::command(folder.path(), &options, "library").stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let deadline = Instant::now() + process::DEFAULT_TIMEOUT;
    while files(folder.path(), "bgv")?.len() < ENOUGH && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(2));
    }
    program.kill()?;
    program.wait()?;
    let (text, count) = (read(folder.path())?, files(folder.path(), "bgv")?.len());
    assert!(count >= ENOUGH);
    assert_eq!(text.matches("After lower").count(), count, "{text}");
    Ok(())
}

fn read(folder: &Path) -> Result<String, Failed> {
    let reader = repository().join("target/tools/compiler.jar");
    if !reader.exists() {
        return Err("Graal's reader is missing: run .ci/tools".into());
    }
    let mut java = stock("java");
    java.args(["-XX:TieredStopAtLevel=1", "-ea", "-cp"]).arg(reader);
    java.arg(repository().join("tests/dumps/ReadGraphs.java")).args(files(folder, "bgv")?);
    Ok(process::succeed(&mut java)?.stdout)
}
