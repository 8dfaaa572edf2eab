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
        Ok((options, arguments)) => java::run(arguments.to_vec(), None, Some(options)),
        Err(message) => refuse(&message),
    }
}

fn refuse(message: &str) -> ExitCode {
    eprintln!("Error: {message}");
    ExitCode::from(2)
}
