//! The options of `calix image` that are not those of `java`.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use crate::Result;

pub const USAGE: &str = "\
Usage: calix image -o <file> [options] [options of java] <main class | -jar file | -m module[/class]>

Writes one executable that runs the program on a machine with no JDK. The options of java are built into it.

  -o, --output <file>    The executable to write
  --closed-world         Leave out the classes, methods and fields that the program cannot reach
  --keep <patterns>      Take these as reachable: a.B, a.B::member, a.B::new, with * for any text
  --why <pattern>        Print why something is reachable. With this, -o is optional.
  --initialize-at-build-time=<classes>
                         Run their static initializers now, and keep the objects in the executable
  --compile-time <seconds>
                         How long to compile ahead of time
  -h, --help             Print this text

Patterns and classes are separated by commas, and their options can be repeated.";

#[derive(Default)]
pub struct Options {
    pub wants_help: bool,
    pub(super) output: Option<PathBuf>,
    pub(super) is_closed: bool,
    pub(super) keep: Vec<String>,
    pub(super) why: Vec<String>,
    pub(super) initialize: Vec<String>,
    pub(super) compile_seconds: Option<f64>,
}

impl Options {
    /// Takes its own options out, wherever they stand, and returns the rest.
    pub fn parse(arguments: Vec<OsString>) -> Result<(Options, Vec<OsString>)> {
        let (mut options, mut rest) = (Options::default(), Vec::new());
        let mut arguments = arguments.into_iter();
        while let Some(argument) = arguments.next() {
            let mut parts = argument.as_bytes().splitn(2, |&byte| byte == b'=');
            let name = String::from_utf8_lossy(parts.next().unwrap_or_default());
            let attached = parts.next().map(|value| OsString::from_vec(value.to_vec()));
            let has_value = attached.is_some();
            let value = || {
                let value = attached.or_else(|| arguments.next().filter(|it| !it.as_bytes().starts_with(b"-")));
                value.filter(|value| !value.is_empty()).ok_or_else(|| format!("{name} needs a value"))
            };
            match &*name {
                "-h" | "--help" if !has_value => options.wants_help = true,
                "--closed-world" if !has_value => options.is_closed = true,
                "-o" | "--output" => options.output = Some(value()?.into()),
                "--keep" => options.keep.extend(list(value()?)),
                "--why" => options.why.extend(list(value()?)),
                "--initialize-at-build-time" => options.initialize.extend(list(value()?)),
                "--compile-time" => options.compile_seconds = Some(seconds(value()?)?),
                _ => rest.push(argument),
            }
        }
        match options.output.is_none() && options.why.is_empty() && !options.wants_help {
            true => Err("-o must name the executable to write".to_owned()),
            false => Ok((options, rest)),
        }
    }
}

fn list(value: OsString) -> Vec<String> {
    value.to_string_lossy().split(',').filter(|item| !item.is_empty()).map(str::to_owned).collect()
}

fn seconds(value: OsString) -> Result<f64> {
    const DAY: f64 = 86_400.0;
    let seconds = value.to_str().and_then(|text| text.parse().ok()).filter(|seconds| (0.0..=DAY).contains(seconds));
    seconds.ok_or_else(|| format!("--compile-time needs a number of seconds, but has `{}`", value.display()))
}
