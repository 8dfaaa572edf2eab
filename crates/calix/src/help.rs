//! The list of commands, and what they share in talking to the user.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::process::ExitCode;

use crate::{cache, completions, home, jdk, replay};

pub struct Topic {
    pub command: &'static str,
    pub summary: &'static str,
    /// The JDK has the one for `java`.
    pub usage: Option<&'static str>,
}

pub const TOPICS: [Topic; 8] = [
    Topic { command: "java", summary: "Run a program, with the command line of the JDK's java", usage: None },
    Topic { command: "home", summary: "Print a folder that works as JAVA_HOME", usage: Some(home::USAGE) },
    Topic { command: "image", summary: "Write one executable that needs no JDK", usage: Some(calix_image::USAGE) },
    Topic {
        command: "explain",
        summary: "Run a program, and show what the optimizer did",
        usage: Some(calix_explain::USAGE),
    },
    Topic { command: "replay", summary: "Repeat a recorded compilation", usage: Some(replay::USAGE) },
    Topic { command: "cache", summary: "Show or clear what is kept between runs", usage: Some(cache::USAGE) },
    Topic { command: "jdk", summary: "Print the folder of the JDK in use", usage: Some(jdk::USAGE) },
    Topic {
        command: "completions",
        summary: "Print completions for bash, zsh or fish",
        usage: Some(completions::USAGE),
    },
];

const EXAMPLES: &str = "\
The JDK's tools are commands too: javac, jar, jshell, javadoc, javap, keytool and the rest.

Examples:
  calix java Hello.java                      Run a source file
  calix java -Xmx2g -jar app.jar             Run a jar file
  calix javac -d classes Hello.java          Compile
  export JAVA_HOME=$(calix home)             Let Maven, Gradle and scripts use Calix
  calix explain -cp classes Hello            See why code is slow
  calix image -o hello -cp classes Hello     Make an executable

`calix <command> --help` has a command's options, and `calix --version` the version.";

pub fn overview() -> String {
    let commands: String = TOPICS.iter().map(|topic| format!("  {:<14}{}\n", topic.command, topic.summary)).collect();
    format!("Usage: calix <command> [arguments]\n\nCommands:\n{commands}\n{EXAMPLES}")
}

pub fn refuse_command(unknown: &str) -> ExitCode {
    let looks_like_java = unknown.starts_with('-') || [".java", ".jar"].iter().any(|end| unknown.ends_with(end));
    match unknown {
        "" => eprintln!("{}", overview()),
        _ if looks_like_java => {
            eprintln!("Error: unknown command `{unknown}`. To run a program, put `java` before it.")
        }
        _ => eprintln!("Error: unknown command `{unknown}`\n\n{}", overview()),
    }
    ExitCode::from(2)
}

/// For arguments that a command has no other use for.
pub fn help_or_refuse(usage: &str, arguments: &[OsString]) -> ExitCode {
    if matches!(arguments, [only] if only == "--help" || only == "-h") {
        return print(usage);
    }
    if !arguments.is_empty() {
        eprintln!("Error: unexpected `{}`\n", arguments.join(" ".as_ref()).display());
    }
    eprintln!("{usage}");
    ExitCode::from(2)
}

/// Prints a path byte for byte, or the message that says why there is none.
pub fn print_path(path: Result<PathBuf, String>) -> ExitCode {
    crate::java::conclude(path.map(|path| print(path.into_os_string().into_vec())))
}

/// Unlike `println!`, it does not panic if the reader has gone.
pub fn print(line: impl AsRef<[u8]>) -> ExitCode {
    io::stdout().write_all(&[line.as_ref(), b"\n"].concat()).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
