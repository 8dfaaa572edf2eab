//! `calix replay`: repeats a recorded compilation, with no JDK and no application.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use calix_dumps::replay::{Recording, Replay};

pub const USAGE: &str = "\
Usage: calix replay [-XX:+PrintPhases] [-XX:+VerifyCompiler] [-XX:DisablePhases=a,b] <file>

Repeats a compilation that -XX:CompileCommand=DumpReplay has recorded, without the program.";

/// Ends with 0 if the outcome is the recorded one, 1 if it is another, and 2 if there is no replay.
pub fn run(arguments: Vec<OsString>) -> ExitCode {
    if matches!(&arguments[..], [only] if only == "--help" || only == "-h") {
        return crate::help::print(USAGE);
    }
    let Replay { report, outcome, recorded_outcome, new_questions } = match prepare(&arguments) {
        Ok(recording) => recording.replay(),
        Err(message) => {
            eprintln!("{message}");
            return ExitCode::from(2);
        }
    };
    // The verdict matters even if the reader of the report has gone.
    let _ = io::stdout().write_all(report.as_bytes());
    if let [first, ..] = &new_questions[..] {
        eprintln!("The recording lacks {} of the answers that were wanted, such as `{first}`.", new_questions.len());
    }
    if outcome == recorded_outcome {
        eprintln!("As recorded: {outcome}");
        return ExitCode::SUCCESS;
    }
    eprintln!("Recorded: {recorded_outcome}\nNow:      {outcome}");
    ExitCode::FAILURE
}

fn prepare(arguments: &[OsString]) -> Result<Recording, String> {
    let is_file = |(last, _): &(&OsString, _)| !last.as_encoded_bytes().starts_with(b"-");
    let (path, options) = arguments.split_last().filter(is_file).ok_or(USAGE)?;
    let refuse = |why: &dyn std::fmt::Display| format!("Error: cannot replay {}: {why}", Path::new(path).display());
    let file = std::fs::read(path).map_err(|error| refuse(&error))?;
    let mut recording = Recording::parse(&file).map_err(|error| refuse(&error))?;
    let job = &mut recording.job;
    for option in options.iter().map(|option| option.to_string_lossy()) {
        match (&*option, option.strip_prefix("-XX:DisablePhases=")) {
            (_, Some(names)) => job.request.phases.disabled.extend(names.split(',').map(String::from)),
            ("-XX:+PrintPhases", _) => job.request.phases.trace = true,
            ("-XX:+VerifyCompiler", _) => (job.request.phases.verify, job.back_end.verify) = (true, true),
            _ => return Err(format!("Error: unknown option `{option}`\n\n{USAGE}")),
        }
    }
    Ok(recording)
}
