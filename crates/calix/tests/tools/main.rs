//! Holds what Calix writes for outside tools against those tools. `.ci/tools` installs them; a missing one is a failure.

#[path = "../java/commands.rs"]
pub mod commands;
#[path = "../java/explained.rs"]
pub mod explained;
mod gdb;
mod graphs;
mod guest_reports;
mod page;
mod perf;
#[path = "../java/process.rs"]
pub mod process;
#[path = "../java/subject.rs"]
pub mod subject;
mod truffle;

use std::process::{Command, ExitCode};

use commands::*;
use libtest_mimic::{Arguments, Failed};

fn main() -> ExitCode {
    let trials =
        [gdb::trials(), graphs::trials(), guest_reports::trials(), page::trials(), perf::trials(), truffle::trials()]
            .into_iter()
            .flatten()
            .collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn tool(name: &str) -> Result<Command, Failed> {
    process::succeed(Command::new(name).arg("--version")).map_err(|_| format!("{name} is missing: run .ci/tools"))?;
    Ok(Command::new(name))
}
