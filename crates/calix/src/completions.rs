//! `calix completions`. Each command's options are taken from its help, so the two cannot drift apart.

use std::ffi::OsString;
use std::process::ExitCode;

use crate::help::{self, TOPICS, Topic};
use crate::java::tools::TOOLS;

pub const USAGE: &str = "\
Usage: calix completions <bash | zsh | fish>

Prints a script that completes commands, options and files. Load it in the shell's start-up file:

  bash    source <(calix completions bash)
  zsh     source <(calix completions zsh)      after compinit
  fish    calix completions fish | source";

const JAVA_OPTIONS: &str = "-cp -jar -m -p -ea --class-path --module --module-path --add-modules --add-opens \
    --add-exports --enable-native-access --enable-preview --source --version --help -Xmx -Xms -Xss -Xint -Xcomp -Xbatch \
    -Xshare:off -verbose:gc -verbose:class -javaagent: -XX:+PrintCompilation -XX:+PrintInlining -XX:+ExitOnOutOfMemoryError";
const SHELLS: &str = "bash zsh fish";

pub fn run(arguments: &[OsString]) -> ExitCode {
    match arguments {
        [shell] if shell == "bash" => help::print(bash()),
        [shell] if shell == "zsh" => help::print(zsh()),
        [shell] if shell == "fish" => help::print(fish()),
        _ => help::help_or_refuse(USAGE, arguments),
    }
}

/// Each command with a line about it.
fn commands() -> impl Iterator<Item = (&'static str, &'static str)> {
    let own = TOPICS.iter().map(|topic| (topic.command, topic.summary)).chain([("help", "Show help for a command")]);
    own.chain(TOOLS.iter().map(|tool| (tool.name, "A tool of the JDK")))
}

fn command_names() -> String {
    commands().map(|(name, _)| name).collect::<Vec<_>>().join(" ")
}

/// The commands that take one of a few words instead of files.
fn choices() -> [(&'static str, String); 2] {
    [("completions", SHELLS.into()), ("help", command_names())]
}

fn options(topic: &Topic) -> String {
    let Some(usage) = topic.usage else { return JAVA_OPTIONS.into() };
    let words = usage.split(|c: char| !c.is_ascii_alphanumeric() && !"-:+".contains(c));
    let mut options: Vec<_> = words.filter(|word| word.starts_with("--") || word.starts_with("-XX:+")).collect();
    options.push("--help");
    options.extend(JAVA_OPTIONS.split_whitespace().filter(|_| usage.contains(" of java")));
    options.sort_unstable();
    options.dedup();
    options.join(" ")
}

/// The arms of a `case` that sets `candidates` by the command and the word so far.
fn cases() -> String {
    let options =
        TOPICS.iter().map(|topic| format!("        {}:-*) candidates='{}' ;;\n", topic.command, options(topic)));
    let choices = choices().map(|(command, words)| format!("        {command}:*) candidates='{words}' ;;\n"));
    format!("        :-*) candidates='--help --version' ;;\n        :*) candidates='{}' ;;\n", command_names())
        + &options.chain(choices).collect::<String>()
}

fn bash() -> String {
    let cases = cases();
    format!(
        r#"_calix() {{
    # Bash breaks words at colons, which options of the VM have.
    local line=${{COMP_LINE:0:COMP_POINT}} command= candidates=
    local word=${{line##*[[:space:]]}}
    ((COMP_CWORD > 1)) && command=${{COMP_WORDS[1]}}
    case $command:$word in
{cases}    esac
    COMPREPLY=()
    local candidate
    for candidate in $candidates; do
        [[ $candidate == "$word"* ]] && COMPREPLY+=("${{candidate:${{#word}}-${{#2}}}}")
    done
    return 0
}}
complete -o default -F _calix calix"#
    )
}

fn zsh() -> String {
    let cases = cases();
    format!(
        r#"_calix() {{
    local command= candidates=
    ((CURRENT > 2)) && command=$words[2]
    case $command:$PREFIX in
{cases}    esac
    if [[ -n $candidates ]]; then compadd -- ${{=candidates}}; else _files; fi
}}
compdef _calix calix"#
    )
}

fn fish() -> String {
    let after = |command: &str| format!("complete -c calix -n '__fish_seen_subcommand_from {command}'");
    let commands = commands().map(|(name, summary)| {
        format!("complete -c calix -n __fish_use_subcommand -f -a {name} -d '{}'", summary.replace('\'', "\\'"))
    });
    let options = TOPICS.iter().map(|topic| {
        format!("{} -n 'string match -q -- \"-*\" (commandline -ct)' -a '{}'", after(topic.command), options(topic))
    });
    let choices = choices().map(|(command, words)| format!("{} -f -a '{words}'", after(command)));
    commands.chain(options).chain(choices).collect::<Vec<_>>().join("\n")
}
