//! The JDK's layer changes speed and nothing else.

mod faults;
mod verdicts;

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use libtest_mimic::{Failed, Trial};

use crate::process::{self, Outcome};
use crate::{SCRATCH, calix_java, calix_with_cache, java_home, javac, repository, stock};

const COUNT: &str = "-XX:+PrintCounters";

/// Each line has variables and options, and says whether the layer serves them.
const SURROUNDINGS: &[(&str, &str, bool)] = &[
    ("plain", "", true),
    ("environment", "PROBE=one TZ=Asia/Tokyo LC_ALL=C -Dprobe.value=two", true),
    ("locale", "-Duser.language=tr -Duser.country=TR -Duser.language.format=de -Duser.timezone=Europe/Paris", true),
    ("encodings", "-Dfile.encoding=ISO-8859-1 -Dstdout.encoding=US-ASCII -Dstderr.encoding=UTF-16", true),
    ("user", "-Duser.name=someone -Duser.home=/nowhere -Duser.dir=/usr -Djava.io.tmpdir=/var/tmp", true),
    ("heap", "-Xmx32m -XX:+UnlockDiagnosticVMOptions -XX:+VerifyAfterGC", true),
    ("system_loader", "-ea -Djava.system.class.loader=Fresh$Loader", true),
    ("interpreter", "-Xint", true),
    ("threshold", "-XX:CompileThreshold=1000", true),
    ("off", "-Xshare:off", false),
    ("integer_cache", "-Djava.lang.Integer.IntegerCache.high=1000", false),
    ("jdk_assertions", "-esa", false),
    ("boot_path", "-Xbootclasspath/a:/nowhere", false),
    ("module_path", "--module-path=/nowhere", false),
];

pub fn trials() -> Vec<Trial> {
    let surroundings = SURROUNDINGS.iter().map(|&(name, line, is_warm)| {
        Trial::test(format!("startup::fresh::{name}"), move || check(calix_java(), line, "surroundings", is_warm))
    });
    let others = [
        Trial::test("startup::fresh::seeds", seeds),
        Trial::test("startup::compile_first", || check(calix_java(), "-Xcomp", "hello", true)),
        Trial::test("startup::module_options", module_options),
        Trial::test("startup::warm_up_matches_its_source", warm_up_matches_its_source),
    ];
    surroundings.chain(others).chain(faults::trials()).chain(verdicts::trials()).collect()
}

/// Holds the probe against the stock JVM, in a new working directory.
fn check(mut calix: Command, line: &str, probe: &str, is_warm: bool) -> Result<(), Failed> {
    let folder = tempfile::tempdir_in(SCRATCH)?;
    let run = |java: &mut Command| {
        for word in line.split_whitespace() {
            match word.split_once('=').filter(|_| !word.starts_with('-')) {
                Some((variable, value)) => java.env(variable, value),
                None => java.arg(word),
            };
        }
        process::succeed(with_probe(java, probe).current_dir(&folder))
    };
    let (expected, outcome) = (run(stock("java").arg("-Xlog:disable"))?, run(calix.arg(COUNT))?);
    process::compare(&expected.stdout, &outcome.stdout, || outcome.stderr.clone())?;
    assert_eq!(started_warm(&outcome), is_warm);
    Ok(())
}

fn seeds() -> Result<(), Failed> {
    let runs = (0..6).map(|_| process::succeed(with_probe(calix_java().arg(COUNT), "seeds")));
    let runs = runs.collect::<Result<Vec<_>, _>>()?;
    assert!(runs.iter().all(started_warm));
    for (index, line) in runs[0].stdout.lines().enumerate() {
        let values: HashSet<_> = runs.iter().map(|run| run.stdout.lines().nth(index)).collect();
        assert!(values.len() > 1, "each run printed {line}");
    }
    Ok(())
}

/// They get a layer of their own, unless the boot has something to say of them.
fn module_options() -> Result<(), Failed> {
    const OPTIONS: &str = "--add-opens=java.base/java.util.concurrent=ALL-UNNAMED --add-modules=java.se";

    let home = tempfile::tempdir_in(SCRATCH)?;
    let cache = home.path().join("cache");
    let java = || command(&cache, "java");
    check(java(), OPTIONS, "processors", false)?;
    await_writers(&cache)?;
    check(java(), &format!("{OPTIONS} -XX:ActiveProcessorCount=7"), "processors", true)?;
    check(java(), OPTIONS, "surroundings", true)?;
    for _ in 0..2 {
        let outcome = process::succeed(with_probe(java().arg("--add-opens=nothing/a=ALL-UNNAMED"), "hello"))?;
        assert_eq!(outcome.stderr, "WARNING: Unknown module: nothing specified to --add-opens\n");
        await_writers(&cache)?;
    }
    Ok(())
}

fn warm_up_matches_its_source() -> Result<(), Failed> {
    let (source, built) = (repository().join("crates/jdk/warm-up"), tempfile::tempdir_in(SCRATCH)?);
    process::succeed(Command::new(source.join("build")).arg(built.path()).env("JAVA_HOME", java_home()))?;
    for file in fs::read_dir(&built)? {
        let file = file?;
        if fs::read(file.path())? != fs::read(source.join("classes").join(file.file_name()))? {
            return Err("run crates/jdk/warm-up/build crates/jdk/warm-up/classes".into());
        }
    }
    Ok(())
}

fn with_probe<'a>(java: &'a mut Command, probe: &str) -> &'a mut Command {
    static CLASSES: LazyLock<PathBuf> = LazyLock::new(|| {
        let classes = Path::new(SCRATCH).join("startup");
        process::succeed(javac().arg("-d").arg(&classes).arg(repository().join("tests/startup/Fresh.java"))).unwrap();
        classes
    });
    java.arg("-cp").arg(&*CLASSES).args(["Fresh", probe])
}

/// `calix java` or `calix explain`, with only the JDK's layer, or `calix cache`.
fn command(cache: &Path, name: &str) -> Command {
    let mut command = calix_with_cache(cache);
    command.arg(name).args((name != "cache").then_some("-XX:-AutoCreateSharedArchive"));
    command
}

fn await_writers(cache: &Path) -> Result<(), Failed> {
    process::succeed(command(cache, "cache").arg("--wait")).map(drop)
}

fn started_warm(outcome: &Outcome) -> bool {
    let count = outcome.stderr.lines().find_map(|line| line.strip_prefix("ClassesFromSnapshot: "));
    count.expect("the counters were printed") != "0"
}
