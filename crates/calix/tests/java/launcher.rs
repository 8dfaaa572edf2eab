//! Command lines, given to both `calix java` and `java` in a folder that holds the files of `tests/launcher`.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use libtest_mimic::{Failed, Trial};

use crate::process::{self, DEFAULT_TIMEOUT, succeed};
use crate::{CALIX, SCRATCH, calix_java, java_home, javac, repository, stock};

/// Both streams and the status must agree. Words are separated by `|`; leading `NAME=value` words are the environment.
const CASES: &[(&str, &str)] = &[
    ("arguments", "-cp|classes|Show|a b||@x|-cp|ü€"),
    ("properties", "-Dshown=a b|-Dshown=c=d|-ea|--class-path=classes|Show"),
    ("class_path_variable", "CLASSPATH=classes|Show"),
    ("class_path_overrides_variable", "CLASSPATH=nowhere|-classpath|classes|Show"),
    ("wildcard", "-cp|none/*:lib/*|Show"),
    ("jar", "-cp|ignored|-jar|lib/show.jar|a"),
    ("jar_with_class_path", "-jar|thin.jar"),
    ("module", "-p|modules|-m|greeter/greeter.Main|a"),
    ("module_joined", "--module-path=modules|--add-modules|java.logging|--module=greeter/greeter.Main|@x"),
    ("module_description", "-p|modules|-d|greeter"),
    ("module_list", "--limit-modules|java.logging|--list-modules"),
    ("add_opens", "--add-opens|java.base/java.lang=ALL-UNNAMED|-cp|classes|Show"),
    ("source_file", "Show.java|a"),
    ("interpreter_line", "--source 25\r|Show.java|--source a"),
    ("instance_main", "-cp|classes|Instance"),
    ("dry_run", "--dry-run|-cp|classes|Show"),
    ("exit_status", "-cp|classes|Show|exit"),
    ("uncaught_exception", "-cp|classes|Show|throw"),
    ("argument_file", "@arguments|@last"),
    ("argument_file_escaped", "-cp|classes|@@Show"),
    ("argument_file_disabled", "--disable-@files|@arguments"),
    ("argument_file_missing", "@nowhere"),
    ("options_variable", "JDK_JAVA_OPTIONS=-cp classes '-Dshown=a b'|Show"),
    ("options_variable_with_main", "JDK_JAVA_OPTIONS=@arguments|Show"),
    ("options_variable_with_jar", "JDK_JAVA_OPTIONS=-jar|thin.jar"),
    ("options_variable_unmatched", "JDK_JAVA_OPTIONS='-ea|Show"),
    ("tool_options", "JAVA_TOOL_OPTIONS=-Dshown=tool|-cp|classes|Show"),
    ("old_spelling", "-mx64m|-server|-cp|classes|Show"),
    ("verify_remote", "-Xverify:remote|-cp|classes|Show"),
    ("extension_folders", "-Djava.ext.dirs=lib|-cp|classes|Show"),
    ("no_extension_folders", "-Djava.ext.dirs=|-cp|classes|Show"),
    ("bad_finalization", "--finalization=sometimes|Show"),
    ("full_version", "--full-version"),
    ("help", "--help"),
    ("no_program", "-ea"),
    ("no_value", "-cp|-ea"),
    ("no_jar", "-jar"),
    ("jar_and_source", "--source|25|-jar|thin.jar"),
    ("unknown_option", "--no-such-option|Show"),
    ("bad_heap_size", "-Xmx12q|Show"),
    ("no_heap", "-Xmx0|Show"),
    ("tiny_initial_heap", "-Xms1k|Show"),
    ("tiny_stack", "-Xss1k|Show"),
    ("tiny_stack_replaced", "-Xss1k|-Xss1m|-cp|classes|Show"),
    ("level_out_of_range", "-XX:TieredStopAtLevel=9|Show"),
    ("share_out_of_range", "-XX:MaxRAMPercentage=200|Show"),
    ("compile_commands", "-XX:CompileCommand=inline,a::b|-XX:CompileCommand=EXCLUDE,a::*,false|-cp|classes|Show"),
    ("compile_command_file", "-XX:CompileCommandFile=commands|-cp|classes|Show"),
    ("compile_only", "-XX:CompileOnly=a::b,c.D::e|-cp|classes|Show"),
    ("unknown_compile_command", "-XX:CompileCommand=bogus,a::b|Show"),
    ("compile_command_without_pattern", "-XX:CompileCommand=exclude|Show"),
    ("compile_command_without_method", "-XX:CompileCommand=exclude,Show|Show"),
    ("bad_compile_only", "-XX:CompileOnly=a*b::c|Show"),
    ("missing_class", "Nowhere"),
    ("missing_main", "java.lang.Object"),
    ("missing_module", "-m|nowhere"),
    ("missing_jar", "-jar|nowhere.jar"),
    ("corrupt_jar", "-jar|Show.java"),
    ("jar_without_manifest", "-jar|bare.jar"),
    ("wrong_class_name", "-cp|broken|Other"),
    ("truncated_class", "-cp|broken|Show"),
];

pub fn trials() -> Vec<Trial> {
    let cases = CASES.iter().map(|(name, words)| Trial::test(format!("launcher::{name}"), || check(words)));
    let others = [
        Trial::test("launcher::version", version),
        Trial::test("launcher::jdk_of_another_version_is_passed_over", jdk_of_another_version_is_passed_over),
    ];
    cases.chain(others).collect()
}

fn check(words: &str) -> Result<(), Failed> {
    let folder = FOLDER.clone()?;
    let is_variable = |word: &&str| word.split_once('=').is_some_and(|(name, _)| name.starts_with(char::is_uppercase));
    let run = |mut java: Command| -> Result<String, Failed> {
        java.envs(words.split('|').take_while(is_variable).filter_map(|word| word.split_once('=')));
        let outcome =
            process::run(java.args(words.split('|').skip_while(is_variable)).current_dir(&folder), DEFAULT_TIMEOUT)?;
        Ok(format!("{}\n{}", outcome.stderr, outcome.transcript()))
    };
    let actual = run(calix_java())?;
    process::compare(&run(stock("java"))?, &actual, || actual.clone())
}

fn version() -> Result<(), Failed> {
    let (expected, actual) =
        (succeed(stock("java").arg("-version"))?.stderr, succeed(calix_java().arg("-version"))?.stderr);
    assert_eq!(actual.lines().next(), expected.lines().next());
    assert!(actual.lines().nth(2).is_some_and(|line| line.contains("Calix")), "{actual}");
    Ok(())
}

fn jdk_of_another_version_is_passed_over() -> Result<(), Failed> {
    let other = tempfile::tempdir_in(SCRATCH)?;
    symlink(java_home().join("lib"), other.path().join("lib"))?;
    for (version, expected) in [("25.0.1", other.path().canonicalize()?), ("21.0.4", java_home().to_owned())] {
        fs::write(other.path().join("release"), format!("JAVA_VERSION=\"{version}\"\n"))?;
        let mut calix = Command::new(CALIX);
        let found = succeed(calix.arg("jdk").env("JAVA_HOME", other.path()).env("PATH", java_home().join("bin")))?;
        assert_eq!(Path::new(found.stdout.trim_end()), expected);
    }
    Ok(())
}

pub static FOLDER: LazyLock<Result<PathBuf, Failed>> = LazyLock::new(|| {
    let (sources, folder) = (repository().join("tests/launcher"), Path::new(SCRATCH).join("launcher"));
    for part in ["lib", "broken"] {
        fs::create_dir_all(folder.join(part))?;
    }
    for file in ["Show.java", "arguments"] {
        fs::copy(sources.join(file), folder.join(file))?;
    }
    succeed(javac().current_dir(&sources).arg("-d").arg(folder.join("classes")).args(["Show.java", "Instance.java"]))?;
    let module = ["greeter/module-info.java", "greeter/Main.java"];
    succeed(javac().current_dir(&sources).arg("-d").arg(folder.join("modules/greeter")).args(module))?;

    fs::write(folder.join("commands"), "# A comment\nexclude a/B.c\n\nquiet\ndontinline,*.d\n")?;
    fs::write(folder.join("manifest"), "Main-Class: Show\nClass-Path: lib/show.jar\n")?;
    for arguments in ["cfe lib/show.jar Show -C classes .", "cfm thin.jar manifest", "cfM bare.jar -C classes ."] {
        succeed(stock("jar").current_dir(&folder).args(arguments.split(' ')))?;
    }
    let class = fs::read(folder.join("classes/Show.class"))?;
    fs::write(folder.join("broken/Other.class"), &class)?;
    fs::write(folder.join("broken/Show.class"), &class[..class.len() / 2])?;
    Ok(folder)
});
