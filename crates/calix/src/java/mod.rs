//! `calix java`: the part of the JDK's `java` that runs before the VM, and the calls that start the program.
//!
//! Arguments are bytes throughout. The JDK decodes them, by the locale.

mod advice;
mod argument_files;
mod arguments;
mod class_path;
mod command;
pub mod image;
mod jni;
mod launch;
pub mod tools;

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use calix_jdk::snapshot::{self, Source};

use self::command::{Action, Command};
use crate::jdk;

type Bytes = Vec<u8>;

/// Runs on `home`, or else on the JDK that Calix finds. Once the VM has started, it may end the process.
pub fn run(arguments: Vec<OsString>, home: Option<PathBuf>, explain: Option<calix_explain::Options>) -> ExitCode {
    let variable = |name| env::var_os(name).map(OsString::into_vec);
    let arguments = arguments.into_iter().map(OsString::into_vec).collect();
    let outcome = arguments::expand(variable(arguments::VARIABLE), arguments)
        .and_then(|arguments| Command::parse(arguments, variable("CLASSPATH")))
        .and_then(|command| start(command, home, explain));
    conclude(outcome)
}

/// Prints the message of a failure.
pub fn conclude(outcome: Result<ExitCode, String>) -> ExitCode {
    outcome.unwrap_or_else(|message| {
        eprintln!("{message}");
        ExitCode::FAILURE
    })
}

fn start(command: Command, home: Option<PathBuf>, explain: Option<calix_explain::Options>) -> Result<ExitCode, String> {
    let home = home.map_or_else(jdk::find_or_install, Ok)?;
    snapshot::start_from(Source::Cache);
    if let Some(options) = explain {
        calix_explain::start(options, command.layout(&home)).map_err(|why| format!("Error: {why}"))?;
    }
    let Action::FullVersion(stream) = command.action else { return launch::launch(home, command) };
    let version =
        ["JAVA_RUNTIME_VERSION", "JAVA_VERSION"].iter().find_map(|key| calix_jdk::home::release_property(&home, key));
    match (stream, version.unwrap_or_default()) {
        (command::Stream::Error, version) => eprintln!("openjdk full version \"{version}\""),
        (command::Stream::Output, version) => println!("openjdk {version}"),
    }
    Ok(ExitCode::SUCCESS)
}

fn as_path(bytes: &[u8]) -> &Path {
    OsStr::from_bytes(bytes).as_ref()
}

fn as_text(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    String::from_utf8_lossy(bytes)
}
