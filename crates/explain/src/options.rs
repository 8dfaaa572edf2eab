//! The options of `calix explain`.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::time::Duration;

use crate::expect::Expectation;
use crate::pattern::Pattern;

pub const USAGE: &str = "\
Usage: calix explain [options] <arguments of java>

Runs the program, then reports on standard error what the optimizer did to its hottest methods, and why.

  --method PATTERN     Report on these methods instead, such as Foo::bar or 'com.acme.*::parse*'
  --for SECONDS        Report after this long, and end the program
  --source-path PATH   Folders and archives with sources, separated by colons
  --html FILE          Write a page with source, bytecode, graphs and machine code
  --json FILE          Write every remark, one to a line
  --expect 'WHAT PATTERN'
                       Exit with 1 unless it holds: no-allocation, no-locks, inlined or no-deoptimization

--method, --source-path and --expect may be given several times.";

#[derive(Default)]
pub struct Options {
    pub wants_help: bool,
    pub(crate) methods: Vec<Pattern>,
    pub(crate) time_limit: Option<Duration>,
    pub(crate) source_path: Vec<PathBuf>,
    pub(crate) html: Option<PathBuf>,
    pub(crate) json: Option<PathBuf>,
    pub(crate) expectations: Vec<Expectation>,
}

impl Options {
    pub fn has_expectations(&self) -> bool {
        !self.expectations.is_empty()
    }

    /// Takes the options from the front, and gives the rest, which are `java`'s.
    pub fn parse(mut arguments: &[OsString]) -> Result<(Self, &[OsString]), String> {
        let mut options = Self::default();
        while let [first, rest @ ..] = arguments {
            let mut parts = first.as_bytes().splitn(2, |&byte| byte == b'=').map(OsStr::from_bytes);
            let (name, attached) = (parts.next().unwrap_or_default().to_string_lossy(), parts.next());
            let apply: fn(&mut Self, &OsStr) -> Result<(), String> = match &*name {
                "--method" => |options, value| value.to_string_lossy().parse().map(|it| options.methods.push(it)),
                "--expect" => |options, value| value.to_string_lossy().parse().map(|it| options.expectations.push(it)),
                "--for" => |options, value| parse_seconds(value).map(|limit| options.time_limit = Some(limit)),
                "--source-path" => Self::add_source_path,
                "--html" => |options, value| parse_file(value).map(|file| options.html = Some(file)),
                "--json" => |options, value| parse_file(value).map(|file| options.json = Some(file)),
                "--help" | "-h" => return Ok((Self { wants_help: true, ..options }, rest)),
                "--" => return Ok((options, rest)),
                _ => break,
            };
            let (value, after) = match (attached, rest) {
                (Some(value), _) => (value, rest),
                (None, [value, after @ ..]) => (value.as_os_str(), after),
                (None, []) => return Err(format!("{name} needs a value")),
            };
            apply(&mut options, value).map_err(|why| format!("{name} {}: {why}", value.display()))?;
            arguments = after;
        }
        Ok((options, arguments))
    }

    fn add_source_path(&mut self, value: &OsStr) -> Result<(), String> {
        for entry in std::env::split_paths(value).filter(|entry| !entry.as_os_str().is_empty()) {
            entry.metadata().map_err(|error| format!("cannot read {}: {error}", entry.display()))?;
            self.source_path.push(entry);
        }
        Ok(())
    }
}

fn parse_seconds(value: &OsStr) -> Result<Duration, String> {
    let seconds = value.to_str().and_then(|text| text.strip_suffix('s').unwrap_or(text).parse().ok());
    let limit = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).filter(|limit| !limit.is_zero());
    limit.ok_or_else(|| "expected a number of seconds above zero, such as 10 or 0.5".to_owned())
}

/// With the name forgotten, the next argument would be overwritten, and that is often the program.
fn parse_file(value: &OsStr) -> Result<PathBuf, String> {
    let file = PathBuf::from(value);
    let is_program =
        file.extension().is_some_and(|end| ["java", "jar", "class"].iter().any(|it| end.eq_ignore_ascii_case(it)));
    if is_program || value.as_bytes().starts_with(b"-") {
        return Err("expected the name of the file to write".to_owned());
    }
    Ok(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(arguments: &[&str], expected: Result<&[&str], &str>) {
        let arguments: Vec<OsString> = arguments.iter().map(OsString::from).collect();
        match (Options::parse(&arguments), expected) {
            (Ok((_, rest)), Ok(expected)) => assert_eq!(rest, expected),
            (Err(error), Err(expected)) => assert!(error.contains(expected), "{error}"),
            (outcome, _) => panic!("{arguments:?} gave {:?}", outcome.map(|(_, rest)| rest)),
        }
    }

    #[test]
    fn options_end_where_those_of_java_begin() {
        check(&["--for", "2", "--method=A::b", "-cp", ".", "Main", "--for"], Ok(&["-cp", ".", "Main", "--for"]));
        check(&["--expect", "no-locks A::b", "--", "--json"], Ok(&["--json"]));
        check(&["--source", "25", "Main"], Ok(&["--source", "25", "Main"]));
    }

    #[test]
    fn bad_values_are_named() {
        check(&["--for"], Err("--for needs a value"));
        check(&["--for", "-1"], Err("--for -1: expected a number of seconds"));
        check(&["--for=NaN"], Err("expected a number of seconds"));
        check(&["--html", "Main.java"], Err("expected the name of the file"));
        check(&["--expect", "fast A::b"], Err("no-allocation"));
        check(&["--expect", "no-locks"], Err("then a method"));
        check(&["--source-path", "no such folder"], Err("cannot read no such folder"));
    }
}
