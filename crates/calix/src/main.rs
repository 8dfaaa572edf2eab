//! The `calix` command.

mod cache;
mod completions;
mod download;
mod explain;
mod help;
mod home;
mod install;
mod java;
mod jdk;
mod replay;

use std::env;
use std::ffi::{OsStr, OsString};
use std::process::ExitCode;

use java::tools::Tool;

fn main() -> ExitCode {
    if calix_image::Image::is_running() {
        return java::image::run();
    }
    let mut arguments = env::args_os().skip(1);
    // Through a link with the name of one of the JDK's commands, this is that command.
    let link = home::started_by();
    let name = link.file_name().unwrap_or_default();
    match Tool::named(name) {
        Some(tool) => tool.run(arguments.collect(), home::containing(link)),
        None if name == "java" => java::run(arguments.collect(), home::containing(link), None),
        None => run(&arguments.next().unwrap_or_default(), arguments.collect()),
    }
}

fn run(command: &OsStr, arguments: Vec<OsString>) -> ExitCode {
    match &*command.to_string_lossy() {
        "java" => java::run(arguments, None, None),
        "home" => home::run(&arguments),
        "image" => java::image::build(arguments),
        "explain" => explain::run(&arguments),
        "replay" => replay::run(arguments),
        "cache" => cache::run(&arguments),
        calix_jdk::snapshot::WRITER_COMMAND => calix_jdk::snapshot::write_layer(arguments),
        "jdk" => jdk::run(&arguments),
        "completions" => completions::run(&arguments),
        "--version" | "-V" => help::print(concat!("calix ", env!("CARGO_PKG_VERSION"))),
        "help" if arguments.len() == 1 && arguments[0] != "help" => run(&arguments[0], vec!["--help".into()]),
        "--help" | "-h" | "help" => help::print(help::overview()),
        unknown => match Tool::named(command) {
            Some(tool) => tool.run(arguments, None),
            None => help::refuse_command(unknown),
        },
    }
}
