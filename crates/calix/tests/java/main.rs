//! Runs Java programs on Calix and holds them against the stock JVM. `docs/testing.md` says how to add one.

mod code_cache;
mod commands;
mod download;
mod dumps;
mod embedding;
mod explain;
mod explained;
mod generated;
mod home;
mod images;
mod launcher;
mod modes;
mod optimizer;
mod process;
mod programs;
mod reports;
mod saved_files;
mod startup;
pub mod subject;
mod vector_api;
mod verifier;

use std::process::ExitCode;

use commands::*;
use libtest_mimic::Arguments;

fn main() -> ExitCode {
    let trials = [
        code_cache::trials(),
        generated::trials(),
        download::trials(),
        dumps::trials(),
        embedding::trials(),
        home::trials(),
        explain::trials(),
        images::trials(),
        launcher::trials(),
        modes::trials(),
        optimizer::trials(),
        programs::trials(),
        reports::trials(),
        saved_files::trials(),
        vector_api::trials(),
        verifier::trials(),
        startup::trials(),
    ]
    .into_iter()
    .flatten()
    .collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
