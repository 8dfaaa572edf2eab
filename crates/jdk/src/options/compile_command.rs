//! `-XX:CompileCommand` and `-XX:CompileOnly`.

use calix_runtime::{CompileCommand, MethodPattern};

use super::Options;

/// Commands that only steer the stock VM's compilers.
const WITHOUT_EFFECT: [&str; 4] = ["inline", "blackhole", "log", "option"];

/// `text` is `quiet`, or a command and a pattern with a comma or a space between them.
pub(super) fn apply(options: &mut Options, text: &str) -> Option<()> {
    let (name, pattern) = text.split_once([',', ' ']).unwrap_or((text, ""));
    let name = name.to_ascii_lowercase();
    let command = match name.as_str() {
        "exclude" => CompileCommand::Exclude,
        "compileonly" => CompileCommand::CompileOnly,
        "dontinline" => CompileCommand::DontInline,
        "print" => CompileCommand::Print,
        "dumpreplay" => CompileCommand::DumpReplay,
        "quiet" => {
            options.quiet = true;
            return Some(());
        }
        name => return WITHOUT_EFFECT.contains(&name).then_some(()),
    };
    let pattern = parse_pattern(pattern.strip_suffix(",true").unwrap_or(pattern))?;
    if !options.quiet {
        let MethodPattern { class, method, descriptor } = &pattern;
        options.notices.push(format!("CompileCommand: {name} {class}.{method}{descriptor} bool {name} = true"));
    }
    options.flags.compile_commands.push((command, pattern));
    Some(())
}

/// `text` is a list of patterns.
pub(super) fn apply_compile_only(options: &mut Options, text: &str) -> Option<()> {
    for pattern in text.split(',').filter(|pattern| !pattern.is_empty()) {
        options.flags.compile_commands.push((CompileCommand::CompileOnly, parse_pattern(pattern)?));
    }
    Some(())
}

/// `a.B::f`, `a/B.f` or `a/B,f`, then perhaps a descriptor. A name may start or end with `*`.
fn parse_pattern(text: &str) -> Option<MethodPattern> {
    let (names, descriptor) = text.split_at(text.find('(').unwrap_or(text.len()));
    let names = names.trim_matches([',', ' ']);
    let (class, method) = names.split_once("::").or_else(|| names.rsplit_once(['.', ',', ' ']))?;
    let is_well_formed = |name: &str| !name.is_empty() && !name.trim_matches('*').contains('*');
    (is_well_formed(class) && is_well_formed(method)).then(|| MethodPattern {
        class: class.replace('.', "/"),
        method: method.to_owned(),
        descriptor: descriptor.replace('.', "/"),
    })
}
