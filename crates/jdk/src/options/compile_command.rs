//! `-XX:CompileCommand`, `-XX:CompileCommandFile` and `-XX:CompileOnly`.

use calix_runtime::{CompileCommand, MethodPattern};

use super::{OptionError, Options};

/// Those without a command only steer the stock VM's compilers.
const COMMANDS: [(&str, Option<CompileCommand>); 8] = [
    ("exclude", Some(CompileCommand::Exclude)),
    ("compileonly", Some(CompileCommand::CompileOnly)),
    ("dontinline", Some(CompileCommand::DontInline)),
    ("print", Some(CompileCommand::Print)),
    ("DumpReplay", Some(CompileCommand::DumpReplay)),
    ("inline", Some(CompileCommand::Inline)),
    ("blackhole", Some(CompileCommand::Blackhole)),
    ("log", None),
];

/// These take a value, and only steer the stock VM's compilers too.
const SETTINGS: &str = "
    BackgroundCompilation CompileThresholdScaling ControlIntrinsic DisableIntrinsic MaxNodeLimit MemLimit MemStat
    RepeatCompilation";

const USAGE: &str = "
Usage: '-XX:CompileCommand=<option>,<method pattern>' - to set boolean option to true
Usage: '-XX:CompileCommand=<option>,<method pattern>,<value>'
Use:   '-XX:CompileCommand=help' for more information and to list all option.
";

const HELP: &str = "\
-XX:CompileCommand=<option>,<class>::<method>[<descriptor>][,true|,false]
A class or method may start or end with '*'. The options are:
  exclude      never compile these methods
  compileonly  compile no others
  dontinline   never inline them
  inline       inline them wherever that is possible
  blackhole    compute the arguments of these empty static methods, but make no call
  print        list their optimized code
  DumpReplay   record their compilations
-XX:CompileCommand=quiet does not echo the commands that follow it.";

/// `text` is `quiet`, or a command and a pattern with a comma or a space between them.
pub(super) fn apply(options: &mut Options, text: &str) -> Result<(), OptionError> {
    let (name, rest) = text.split_once([',', ' ']).unwrap_or((text, ""));
    match name.to_ascii_lowercase().as_str() {
        "" | "option" => {}
        _ if SETTINGS.split_ascii_whitespace().any(|setting| setting.eq_ignore_ascii_case(name)) => {}
        "quiet" => options.quiet = true,
        "help" => options.notices.push(HELP.to_owned()),
        _ => add(options, name, rest)
            .map_err(|why| OptionError::Refused(format!("{}\n{USAGE}", complaint("CompileCommand", &why, text))))?,
    }
    Ok(())
}

/// The file has a command on each line, or a comment after `#`. The stock VM too starts without it.
pub(super) fn apply_file(options: &mut Options, path: &str) -> Result<(), OptionError> {
    let bytes = std::fs::read(path).unwrap_or_else(|error| {
        eprintln!("Calix warning: cannot read the compile commands in {path}: {error}");
        Vec::new()
    });
    let text = String::from_utf8_lossy(&bytes);
    let lines = text.trim_start_matches('\u{feff}').lines();
    lines.filter_map(|line| line.split('#').next()).try_for_each(|command| apply(options, command.trim()))
}

/// `text` is a list of patterns.
pub(super) fn apply_compile_only(options: &mut Options, text: &str) -> Result<(), OptionError> {
    text.split(',').filter(|pattern| !pattern.is_empty()).try_for_each(|pattern| {
        add(options, "compileonly", pattern)
            .map_err(|why| OptionError::Refused(complaint("CompileOnly", &why, pattern)))
    })
}

fn complaint(option: &str, why: &str, text: &str) -> String {
    format!("{option}: An error occurred during parsing\nError: {why}\nLine: '{text}'")
}

fn add(options: &mut Options, name: &str, text: &str) -> Result<(), String> {
    let known = COMMANDS.iter().find(|known| known.0.eq_ignore_ascii_case(name));
    let &(name, command) = known.ok_or_else(|| format!("Unrecognized option '{name}'"))?;
    let switch = text.rsplit_once(',').and_then(|(pattern, value)| Some((pattern, value.parse().ok()?)));
    let (pattern, is_on) = switch.unwrap_or((text, true));
    let pattern = parse_pattern(pattern)?;
    if !options.quiet {
        let MethodPattern { class, method, descriptor } = &pattern;
        options.notices.push(format!("CompileCommand: {name} {class}.{method}{descriptor} bool {name} = {is_on}"));
    }
    // Only a harness of benchmarks has blackholes, and it forks so that no run learns from another.
    options.flags.archive_application &= command != Some(CompileCommand::Blackhole);
    options.flags.compile_commands.extend(command.filter(|_| is_on).map(|command| (command, pattern)));
    Ok(())
}

/// `a.B::f`, `a/B.f` or `a/B,f`, then perhaps a descriptor. A name may start or end with `*`.
fn parse_pattern(text: &str) -> Result<MethodPattern, &'static str> {
    if text.is_empty() {
        return Err("Method pattern missing from command");
    }
    let (names, descriptor) = text.split_at(text.find('(').unwrap_or(text.len()));
    let names = names.trim_matches([',', ' ']);
    let halves = names.split_once("::").or_else(|| names.rsplit_once(['.', ',', ' ']));
    let (class, method) = halves
        .filter(|(class, method)| !class.is_empty() && !method.is_empty())
        .ok_or("Could not parse method pattern")?;
    if [class, method].iter().any(|name| name.trim_matches('*').contains('*')) {
        return Err(" Embedded * not allowed");
    }
    Ok(MethodPattern {
        class: class.replace('.', "/"),
        method: method.to_owned(),
        descriptor: descriptor.replace('.', "/"),
    })
}
