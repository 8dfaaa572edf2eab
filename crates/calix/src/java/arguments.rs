//! Gathers the arguments from `JDK_JAVA_OPTIONS`, the command line and `@files`.

use std::fs::File;
use std::io::Read;

use super::advice::on_byte_order_mark;
use super::argument_files::{split_file, split_variable};
use super::command::takes_separate_value;
use super::{Bytes, as_path, as_text};

pub const VARIABLE: &str = "JDK_JAVA_OPTIONS";

/// The options that choose what to run, or run nothing, and so have no place in the variable.
const DECISIVE_OPTIONS: [&str; 14] = [
    "-jar",
    "-m",
    "--module",
    "--dry-run",
    "-h",
    "-help",
    "--help",
    "-?",
    "-version",
    "--version",
    "-fullversion",
    "--full-version",
    "-X",
    "--help-extra",
];

/// The variable's arguments come first. Files are expanded only up to the program's name.
pub fn expand(variable: Option<Bytes>, command_line: Vec<Bytes>) -> Result<Vec<Bytes>, String> {
    let mut expansion = Expansion::default();
    if let Some(text) = variable {
        eprintln!("NOTE: Picked up {VARIABLE}: {}", as_text(&text));
        let unmatched = || format!("Error: Unmatched quote in environment variable {VARIABLE}");
        for argument in split_variable(&text).ok_or_else(unmatched)? {
            expansion.add_from_variable(argument)?;
        }
    }
    command_line.into_iter().try_for_each(|argument| expansion.add(argument))?;
    Ok(expansion.arguments)
}

#[derive(Default)]
struct Expansion {
    arguments: Vec<Bytes>,
    expects_value: bool,
    has_program: bool,
    files_are_disabled: bool,
}

impl Expansion {
    fn add_from_variable(&mut self, argument: Bytes) -> Result<(), String> {
        let start = self.arguments.len();
        self.add(argument.clone())?;
        let is_decisive =
            |option: &&Bytes| option.starts_with(b"--module=") || DECISIVE_OPTIONS.contains(&&*as_text(option));
        if let Some(option) = self.arguments[start..].iter().find(is_decisive) {
            let source = if *option == argument { String::new() } else { format!(" in {}", as_text(&argument)) };
            Err(format!("Error: Option {}{source} is not allowed in environment variable {VARIABLE}", as_text(option)))
        } else if self.has_program {
            Err(format!("Error: Cannot specify main class in environment variable {VARIABLE}"))
        } else {
            Ok(())
        }
    }

    fn add(&mut self, argument: Bytes) -> Result<(), String> {
        match argument.as_slice() {
            _ if self.has_program || self.files_are_disabled => self.push(argument),
            [b'@', escaped @ ..] if escaped.starts_with(b"@") => self.push(escaped.to_vec()),
            [b'@', name @ ..] if !name.is_empty() => self.add_file(name)?,
            // The kernel passes all that follows the command in a `#!` line as one argument.
            _ if argument.starts_with(b"--source") && argument.contains(&b' ') => {
                let words = split_variable(&argument).ok_or("Error: Unmatched quote after --source")?;
                words.into_iter().for_each(|word| self.push(word))
            }
            _ => self.push(argument),
        }
        Ok(())
    }

    fn add_file(&mut self, name: &[u8]) -> Result<(), String> {
        let arguments = split_file(&read(name)?);
        // A mark that is part of the first argument makes it the name of a main class.
        let mark = arguments.first().and_then(|first| on_byte_order_mark(&as_text(name), first));
        if let Some(advice) = mark.filter(|_| !self.expects_value) {
            return Err(format!("Error: {advice}"));
        }
        arguments.into_iter().for_each(|inner| self.push(inner));
        Ok(())
    }

    fn push(&mut self, argument: Bytes) {
        let text = as_text(&argument);
        let is_option = text.starts_with('-');
        self.has_program |= if is_option { text.starts_with("--module=") } else { !self.expects_value };
        self.files_are_disabled |= text == "--disable-@files";
        self.expects_value = takes_separate_value(&text) && !matches!(&*text, "-m" | "--module");
        self.arguments.push(argument);
    }
}

fn read(name: &[u8]) -> Result<Bytes, String> {
    let mut file = File::open(as_path(name)).map_err(|_| format!("Error: could not open `{}'", as_text(name)))?;
    let mut text = Vec::new();
    file.read_to_end(&mut text).map_err(|_| format!("Error: Failed to read {}", as_text(name)))?;
    Ok(text)
}
