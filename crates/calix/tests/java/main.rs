//! Runs Java programs on Calix and holds them against the stock JVM. `docs/testing.md` says how to add one.

mod code_cache;
mod commands;
mod dumps;
mod embedding;
mod explain;
mod explained;
mod generated;
mod launcher;
mod modes;
mod optimizer;
mod process;
mod programs;
mod reports;
mod startup;
pub mod subject;

use std::process::ExitCode;

use commands::*;
use libtest_mimic::Arguments;

fn main() -> ExitCode {
    let trials = [
        code_cache::trials(),
        generated::trials(),
        dumps::trials(),
        embedding::trials(),
        explain::trials(),
        launcher::trials(),
        modes::trials(),
        optimizer::trials(),
        programs::trials(),
        reports::trials(),
        startup::trials(),
    ]
    .into_iter()
    .flatten()
    .collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
