//! `calix image`, and the `java` command that an image stands for.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::process::ExitCode;
use std::{env, thread};

use calix_image::{Draft, Image, JAVA_HOME, Launch, Main, Options, USAGE};

use super::command::{Action, Command, Mode, Program};
use super::jni::Vm;
use super::{Bytes, arguments, as_text, conclude, launch};
use crate::{home, jdk};

const COMMAND_PROPERTY: &[u8] = b"-Dsun.java.command=";

pub fn build(arguments: Vec<OsString>) -> ExitCode {
    let (options, launch) = match parse(arguments) {
        Ok(Some(request)) => request,
        Ok(None) => {
            println!("{USAGE}");
            return ExitCode::SUCCESS;
        }
        Err(message) => {
            eprintln!("{message}\n`calix image --help` lists the options.");
            return ExitCode::from(2);
        }
    };
    let built = jdk::find_or_install()
        .map(home::jdk_of)
        .and_then(|home| calix_image::build(&options, &home, &launch).map_err(error));
    conclude(built.map(|()| ExitCode::SUCCESS))
}

/// Runs the program in this executable. All arguments are the program's.
pub fn run() -> ExitCode {
    conclude(Image::install().map_err(error).and_then(|image| {
        if let Some(draft) = image.draft().map_err(error)? {
            return prepare(draft);
        }
        let Launch { mut vm_options, main, name } = image.launch().clone();
        let arguments: Vec<Bytes> = env::args_os().skip(1).map(OsString::into_vec).collect();
        vm_options.push([COMMAND_PROPERTY, &[std::slice::from_ref(&name), &arguments].concat().join(&b' ')].concat());
        let mode = match main {
            Main::Class => Mode::Class,
            Main::Jar => Mode::Jar,
            Main::Module => Mode::Module,
        };
        let action = Action::Run(Program { mode, name, arguments });
        launch::launch(JAVA_HOME.into(), Command { vm_options, action, ..Command::default() })
    }))
}

/// Returns only after a failure.
fn prepare(draft: Draft) -> Result<ExitCode, String> {
    calix_jdk::set_java_home(JAVA_HOME.into());
    let thread = thread::Builder::new().name("main".into()).stack_size(Draft::STACK_SIZE);
    let main = thread.spawn(move || Vm::create(&draft.vm_options()).map(|_| draft.finish()));
    let failure = main.ok().and_then(|main| main.join().ok()?);
    Err(error(failure.unwrap_or_else(|| "Could not create the Java Virtual Machine".to_owned())))
}

/// `None` asks for help.
fn parse(arguments: Vec<OsString>) -> Result<Option<(Options, Launch)>, String> {
    let (options, arguments) = Options::parse(arguments).map_err(error)?;
    if options.wants_help {
        return Ok(None);
    }
    let arguments = arguments::expand(None, arguments.into_iter().map(OsString::into_vec).collect())?;
    let command = Command::parse(arguments, env::var_os("CLASSPATH").map(OsString::into_vec))?;
    let only_shows = command.show_settings.is_some() || command.show_version.is_some() || command.show_resolved_modules;
    let program = match command.action {
        Action::Run(program) if !only_shows && !command.is_dry_run => program,
        Action::MissingProgram | Action::MissingJar => return Err(error("No program is named".into())),
        _ => return Err(error("An image runs its program, and takes no option that does something else".into())),
    };
    let main = match program.mode {
        Mode::Class => Main::Class,
        Mode::Jar => Main::Jar,
        Mode::Module => Main::Module,
        Mode::Source => return Err(error("An image is built from classes. Compile the source file first".into())),
    };
    if let Some(argument) = program.arguments.first() {
        let advice = "Options come before it, and arguments are given when the image runs";
        return Err(error(format!("`{}` follows the program. {advice}", as_text(argument))));
    }
    let vm_options = command.vm_options.into_iter().filter(|option| !option.starts_with(COMMAND_PROPERTY)).collect();
    Ok(Some((options, Launch { vm_options, main, name: program.name })))
}

fn error(sentence: String) -> String {
    format!("Error: {sentence}.")
}
