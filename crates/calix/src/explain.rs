//! `calix explain`: `calix java` with someone watching.

use std::ffi::OsString;
use std::process::ExitCode;

use calix_explain::{Options, USAGE};

use crate::java;

pub fn run(arguments: &[OsString]) -> ExitCode {
    match Options::parse(arguments) {
        Ok((options, _)) if options.wants_help => {
            println!("{USAGE}");
            ExitCode::SUCCESS
        }
        Ok((_, [])) => refuse(&format!("no program to run\n\n{USAGE}")),
        Ok((options, arguments)) => {
            // A verdict must not depend on what earlier runs have learned.
            let cold = options.has_expectations().then(|| "-XX:-AutoCreateSharedArchive".into());
            java::run(cold.into_iter().chain(arguments.iter().cloned()).collect(), None, Some(options))
        }
        Err(message) => refuse(&message),
    }
}

fn refuse(message: &str) -> ExitCode {
    eprintln!("Error: {message}");
    ExitCode::from(2)
}
