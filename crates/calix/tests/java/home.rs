//! `calix home`, the JDK's tools, help and completions.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::{Failed, Trial};

use crate::process::{self, DEFAULT_TIMEOUT, compare, succeed};
use crate::{CALIX, SCRATCH, java_home, repository, stock, without_java_variables};

const VM_NAME: &str = "Calix 64-Bit Server VM\n";

/// A line that is being typed, and what bash offers for it.
const COMPLETIONS: &[(&str, &str)] = &[
    ("calix ho", "home"),
    ("calix javad", "javadoc"),
    ("calix explain --ht", "--html"),
    ("calix image -o x --add-", "--add-exports --add-modules --add-opens"),
    ("calix java -XX:+PrintC", "+PrintCompilation"),
    ("calix completions z", "zsh"),
    ("calix java Hel", ""),
];

pub fn trials() -> Vec<Trial> {
    vec![
        Trial::test("home::builds_and_runs", builds_and_runs),
        Trial::test("home::keeps_other_files", keeps_other_files),
        Trial::test("home::tools_agree_with_the_jdk", tools_agree_with_the_jdk),
        Trial::test("home::help", help),
        Trial::test("home::completions", completions),
    ]
}

fn calix() -> Command {
    let mut command = without_java_variables(Command::new(CALIX));
    command.env("JAVA_HOME", java_home());
    command
}

fn printed_path(command: &mut Command) -> Result<PathBuf, Failed> {
    Ok(succeed(command)?.stdout.trim_end_matches('\n').into())
}

fn builds_and_runs() -> Result<(), Failed> {
    let folder = tempfile::tempdir_in(SCRATCH)?;
    let home = printed_path(calix().arg("home").arg(folder.path().join("mein zuhäuse")))?;
    let run = |command: &Path, arguments: &str| -> Result<String, Failed> {
        let mut command = without_java_variables(Command::new(command));
        command.env_remove("JAVA_HOME").env("PATH", home.join("bin")).current_dir(&folder);
        Ok(succeed(command.args(arguments.split(' ')))?.stdout)
    };
    fs::copy(repository().join("tests/launcher/Fork.java"), folder.path().join("Fork.java"))?;
    run(&home.join("bin/javac"), "-J-XX:TieredStopAtLevel=1 -d classes Fork.java")?;
    run("jar".as_ref(), "cfe fork.jar Fork -C classes .")?;
    assert_eq!(run("java".as_ref(), "-jar fork.jar")?, VM_NAME.repeat(2));

    // As `update-alternatives` would link it.
    let alias = folder.path().join("java");
    symlink("mein zuhäuse/bin/java", &alias)?;
    assert_eq!(run(&alias, "-jar fork.jar")?, VM_NAME.repeat(2));

    fs::write(folder.path().join("script"), "System.out.println(System.getProperty(\"java.vm.name\"))\n/exit\n")?;
    assert_eq!(
        run("jshell".as_ref(), "-J-XX:TieredStopAtLevel=1 -J-Djava.util.prefs.userRoot=. -s --no-startup script")?,
        VM_NAME
    );

    assert_eq!(printed_path(calix().arg("jdk").env("JAVA_HOME", &home))?, java_home());
    let in_cache = printed_path(calix().arg("home"))?;
    assert_eq!(printed_path(calix().arg("home").env("JAVA_HOME", &in_cache))?, in_cache);
    Ok(())
}

fn keeps_other_files() -> Result<(), Failed> {
    let folder = tempfile::tempdir_in(SCRATCH)?;
    fs::write(folder.path().join("release"), "mine")?;
    let outcome = process::run(calix().arg("home").arg(folder.path()), DEFAULT_TIMEOUT)?;
    assert!(outcome.status == Some(1) && outcome.stderr.contains("the folder is not empty"), "{}", outcome.stderr);
    assert_eq!(fs::read_dir(&folder)?.count(), 1);
    Ok(())
}

fn tools_agree_with_the_jdk() -> Result<(), Failed> {
    let lines = [
        "javap -cp lib/* jdk.internal.jimage.ImageHeader",
        "javap jdk.internal.jimage.Nowhere",
        "jar -J",
        "jar --version",
    ];
    for line in lines {
        let words: Vec<_> = line.split(' ').collect();
        let run = |command: &mut Command| -> Result<String, Failed> {
            let outcome = process::run(command.args(&words[1..]).current_dir(java_home()), DEFAULT_TIMEOUT)?;
            Ok(outcome.transcript() + &outcome.stderr)
        };
        compare(&run(&mut stock(words[0]))?, &run(calix().arg(words[0]))?, || line.into())?;
    }
    Ok(())
}

fn help() -> Result<(), Failed> {
    let overview = succeed(calix().arg("--help"))?.stdout;
    let listed = overview.lines().skip_while(|&line| line != "Commands:").skip(1);
    let commands: Vec<_> = listed.map_while(|line| line.split_whitespace().next()).collect();
    assert!(commands.contains(&"home") && overview.contains("Examples:"), "{overview}");
    for command in commands {
        let usage = succeed(calix().args(["help", command]))?.stdout;
        assert!(
            usage.starts_with("Usage: ") && usage.lines().next().is_some_and(|line| line.contains(command)),
            "{usage}"
        );
        assert_eq!(succeed(calix().args([command, "--help"]))?.stdout, usage);
    }
    Ok(())
}

fn completions() -> Result<(), Failed> {
    const DRIVER: &str = r#"source <("$0" completions bash)
        COMP_LINE=$1 COMP_POINT=${#1} COMP_WORDS=(${1//:/ : }); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _calix calix "${COMP_WORDS[-1]}"; echo "${COMPREPLY[*]}""#;
    for (line, expected) in COMPLETIONS {
        let offered = succeed(Command::new("bash").args(["-c", DRIVER, CALIX, line]))?.stdout;
        assert_eq!(offered.trim_end(), *expected, "{line}");
    }
    Ok(())
}
