//! What a `java` command line asks for. Options that the launcher does not know go to the VM.

use std::iter::Peekable;
use std::path::Path;
use std::vec;

use calix_explain::Layout;

use super::class_path::{check_jar, expand_wildcards};
use super::{Bytes, as_path, as_text};

const SOURCE_LAUNCHER: &[u8] = b"jdk.compiler/com.sun.tools.javac.launcher.SourceLauncher";

const MODULE_PATH: &str = "module path specification";
const MODULES: &str = "modules to be specified";
/// The options whose value may be the next argument: their names, and what the value is. The last name is the VM's.
const VALUE_OPTIONS: [(&[&str], &str); 13] = [
    (&["-cp", "-classpath", "--class-path"], "class path specification"),
    (&["-m", "--module"], "module name"),
    (&["-d", "--describe-module"], "module name"),
    (&["--source"], "source version"),
    (&["-p", "--module-path"], MODULE_PATH),
    (&["--upgrade-module-path"], MODULE_PATH),
    (&["--add-modules"], MODULES),
    (&["--enable-native-access"], MODULES),
    (&["--limit-modules"], MODULES),
    (&["--add-exports"], MODULES),
    (&["--add-opens"], MODULES),
    (&["--add-reads"], MODULES),
    (&["--patch-module"], MODULES),
];

#[derive(Default)]
pub struct Command {
    pub vm_options: Vec<Bytes>,
    pub action: Action,
    /// The `-XshowSettings` option as it was given.
    pub show_settings: Option<Bytes>,
    pub show_version: Option<Stream>,
    pub show_resolved_modules: bool,
    /// Load the main class, but do not run it.
    pub is_dry_run: bool,
}

#[derive(Default)]
pub enum Action {
    Run(Program),
    /// The version is shown, and nothing else happens.
    Version,
    FullVersion(Stream),
    Help(Stream),
    ExtraHelp(Stream),
    ListModules,
    DescribeModule(Bytes),
    ValidateModules,
    /// `-jar` ends the command line.
    MissingJar,
    #[default]
    MissingProgram,
}

pub struct Program {
    pub mode: Mode,
    /// A class, a jar file or a module.
    pub name: Bytes,
    pub arguments: Vec<Bytes>,
}

/// The numbers are those of `sun.launcher.LauncherHelper`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Class = 1,
    Jar = 2,
    Module = 3,
    Source = 4,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Output,
    Error,
}

pub fn takes_separate_value(option: &str) -> bool {
    VALUE_OPTIONS.iter().any(|(names, _)| names.contains(&option))
}

impl Command {
    /// `class_path` is the value of `CLASSPATH`.
    pub fn parse(arguments: Vec<Bytes>, class_path: Option<Bytes>) -> Result<Command, String> {
        let mut parser =
            Parser { rest: arguments.into_iter().peekable(), command: Command::default(), mode: None, name: None };
        if let Some(class_path) = class_path {
            parser.set_class_path(&class_path);
        }
        parser.command.action = parser.parse()?;
        parser.define("sun.java.launcher", b"SUN_STANDARD");
        Ok(parser.command)
    }

    /// Where the program is, and so where its sources may be.
    pub fn layout(&self, java_home: &Path) -> Layout {
        let entries = |prefix: &[u8]| {
            let path = self.vm_options.iter().rev().find_map(|option| option.strip_prefix(prefix));
            path.into_iter().flat_map(|path| std::env::split_paths(as_path(path))).collect()
        };
        let source_file = match &self.action {
            Action::Run(Program { mode: Mode::Source, arguments, .. }) => Some(as_path(&arguments[0]).to_owned()),
            _ => None,
        };
        let (class_path, module_path) = (entries(b"-Djava.class.path="), entries(b"--module-path="));
        Layout { java_home: java_home.to_owned(), class_path, module_path, source_file }
    }

    /// The size that the last option with this prefix gives, such as `-Xss4m`, if it is well formed.
    pub fn size_option(&self, prefix: &str) -> Option<usize> {
        let text = as_text(self.vm_options.iter().rev().find_map(|option| option.strip_prefix(prefix.as_bytes()))?);
        let digits = text.trim_end_matches(char::is_alphabetic);
        let unit = ["", "k", "m", "g", "t"].iter().position(|unit| text[digits.len()..].eq_ignore_ascii_case(unit))?;
        digits.parse::<usize>().ok()?.checked_mul(1 << (10 * unit))
    }
}

struct Parser {
    rest: Peekable<vec::IntoIter<Bytes>>,
    command: Command,
    mode: Option<Mode>,
    /// The module, which is an option's value and ends the options.
    name: Option<Bytes>,
}

impl Parser {
    fn parse(&mut self) -> Result<Action, String> {
        while self.name.is_none()
            && let Some(option) = self.rest.next_if(|argument| argument.starts_with(b"-"))
        {
            if let Some(action) = self.parse_option(option)? {
                return Ok(action);
            }
        }
        let requested = std::mem::take(&mut self.command.action);
        let Some(name) = self.name.take().or_else(|| self.rest.next()) else { return Ok(requested) };
        let program = self.program(name)?;
        Ok(if matches!(requested, Action::MissingProgram) { Action::Run(program) } else { requested })
    }

    /// Returns an action if the option makes the rest of the command line void.
    fn parse_option(&mut self, option: Bytes) -> Result<Option<Action>, String> {
        let text = as_text(&option).into_owned();
        let stream = if text.starts_with("--") { Stream::Output } else { Stream::Error };
        if let Some((name, value)) = self.take_value(&option)? {
            self.apply_value_option(&text, name, value)?;
            return Ok(None);
        }
        match text.as_str() {
            "-h" | "-help" | "-?" | "--help" => return Ok(Some(Action::Help(stream))),
            "-X" | "--help-extra" => return Ok(Some(Action::ExtraHelp(stream))),
            "-fullversion" | "--full-version" => return Ok(Some(Action::FullVersion(stream))),
            "-version" | "--version" => {
                self.command.show_version = Some(stream);
                return Ok(Some(Action::Version));
            }
            "-jar" if self.rest.peek().is_none() => return Ok(Some(Action::MissingJar)),
            "-jar" => self.choose_mode(Mode::Jar, &text)?,
            "-showversion" | "--show-version" => self.command.show_version = Some(stream),
            "--dry-run" => self.command.is_dry_run = true,
            "--list-modules" => self.command.action = Action::ListModules,
            "--show-resolved-modules" => self.command.show_resolved_modules = true,
            "--validate-modules" => {
                self.define("jdk.module.validation", b"true");
                self.command.action = Action::ValidateModules;
            }
            "--show-module-resolution" => self.define("jdk.module.showModuleResolution", b"true"),
            "-Xdiag" => self.define("sun.java.launcher.diag", b"true"),
            "-server" | "-client" | "--disable-@files" => {}
            _ if text.starts_with("-splash:") => {}
            _ if text == "-XshowSettings" || text.starts_with("-XshowSettings:") => {
                self.command.show_settings = Some(option)
            }
            _ => self.command.vm_options.extend(modern_spelling(&text, option)),
        }
        Ok(None)
    }

    /// For an option that has a value, in either form: its long name and the value.
    fn take_value(&mut self, option: &[u8]) -> Result<Option<(&'static str, Bytes)>, String> {
        let text = as_text(option);
        for (names, description) in VALUE_OPTIONS {
            let name = names[names.len() - 1];
            let (value, description) = if names.contains(&&*text) {
                (self.rest.next_if(|value| !value.starts_with(b"-")), description)
            } else if let Some([b'=', value @ ..]) = option.strip_prefix(name.as_bytes()) {
                let may_be_empty = matches!(name, "--class-path" | "--add-opens" | "--describe-module");
                let description = if description == MODULE_PATH { MODULES } else { description };
                (Some(value.to_vec()).filter(|value| may_be_empty || !value.is_empty()), description)
            } else {
                continue;
            };
            return value
                .map(|value| Some((name, value)))
                .ok_or_else(|| format!("Error: {text} requires {description}"));
        }
        Ok(None)
    }

    fn apply_value_option(&mut self, spelling: &str, name: &str, value: Bytes) -> Result<(), String> {
        match name {
            "--class-path" => self.set_class_path(&value),
            "--describe-module" => self.command.action = Action::DescribeModule(value),
            "--source" => {
                self.mode = Some(Mode::Source);
                self.define("jdk.internal.javac.source", &value);
            }
            "--module" => {
                self.choose_mode(Mode::Module, spelling)?;
                self.define("jdk.module.main", value.split(|&byte| byte == b'/').next().unwrap_or_default());
                self.name = Some(value);
            }
            _ => self.command.vm_options.push([name.as_bytes(), b"=", &value].concat()),
        }
        Ok(())
    }

    fn choose_mode(&mut self, mode: Mode, option: &str) -> Result<(), String> {
        match self.mode.replace(mode) {
            Some(Mode::Source) => Err(format!("Error: Option {option} is not allowed with --source")),
            _ => Ok(()),
        }
    }

    fn program(&mut self, mut name: Bytes) -> Result<Program, String> {
        let mut arguments: Vec<_> = self.rest.by_ref().collect();
        let has_class_path = self.command.vm_options.iter().any(|option| option.starts_with(b"-Djava.class.path="));
        if self.mode.is_none() && !has_class_path {
            self.set_class_path(b".");
        }
        let is_source = name.to_ascii_lowercase().ends_with(b".java") && as_path(&name).exists();
        let mode = self.mode.unwrap_or(if is_source { Mode::Source } else { Mode::Class });
        match mode {
            Mode::Jar => {
                check_jar(&name)?;
                self.define("java.class.path", &name);
            }
            Mode::Source => {
                self.command.vm_options.push(b"--add-modules=ALL-DEFAULT".to_vec());
                arguments.insert(0, std::mem::replace(&mut name, SOURCE_LAUNCHER.to_vec()));
            }
            Mode::Class | Mode::Module => {}
        }
        self.define("sun.java.command", &[std::slice::from_ref(&name), &arguments].concat().join(&b' '));
        Ok(Program { mode, name, arguments })
    }

    fn set_class_path(&mut self, class_path: &[u8]) {
        self.define("java.class.path", &expand_wildcards(class_path));
    }

    fn define(&mut self, property: &str, value: &[u8]) {
        self.command.vm_options.push([b"-D", property.as_bytes(), b"=", value].concat());
    }
}

/// What the VM is given for an option: some have had new names since the first JDKs.
fn modern_spelling(text: &str, option: Bytes) -> Option<Bytes> {
    let deprecate =
        |name: &str| eprintln!("Warning: {name} option is deprecated and may be removed in a future release.");
    let modern = match text {
        "-verbosegc" => Some("-verbose:gc"),
        "-noclassgc" => Some("-Xnoclassgc"),
        "-verify" => Some("-Xverify:all"),
        "-verifyremote" => Some("-Xverify:remote"),
        "-debug" => None,
        "-noverify" => return Some(b"-Xverify:none".to_vec()),
        _ if ["-ss", "-ms", "-mx"].iter().any(|prefix| text.starts_with(prefix)) => {
            deprecate(&text[..3]);
            return Some([b"-X", &option[1..]].concat());
        }
        _ => return Some(option),
    };
    deprecate(text);
    modern.map(Bytes::from)
}
