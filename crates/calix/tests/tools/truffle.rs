//! Truffle languages, compiled on Calix and interpreted on the stock JVM.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use libtest_mimic::{Failed, Trial};

use crate::process::{self, Outcome};
use crate::subject::files;
use crate::{SCRATCH, cache, calix_java, calix_with_cache, java_home, javac, repository, stock};

const QUERIES: &[&str] = &[
    "query.Main",
    "2000",
    "20000",
    "3",
    "MATCH (a)-->(b)-->(c) WHERE a.age < c.age AND b.age > 30 RETURN count(*), sum(c.age - a.age)",
    // These overflow, and meet a string, long after their loops are compiled.
    "MATCH (a)-->(b) RETURN sum(b.balance), sum(a.id * a.id * 3000000000000)",
    "MATCH (a)-->(b) WHERE a.id > 1998 RETURN sum(b.name + b.age)",
];

pub const QUIET: &[&str] = &["--enable-native-access=ALL-UNNAMED", "--sun-misc-unsafe-memory-access=allow"];
pub const COMPILE_EARLY: &[&str] = &[
    "-XX:+PrintCounters",
    "-XX:+VerifyCompiler",
    "-Dpolyglot.engine.AllowExperimentalOptions=true",
    "-Dpolyglot.engine.BackgroundCompilation=false",
    "-Dpolyglot.engine.FirstTierCompilationThreshold=50",
    "-Dpolyglot.engine.LastTierCompilationThreshold=500",
    "-Dpolyglot.engine.OSRCompilationThreshold=2000",
];
const STRICT: &str = "-Dpolyglot.engine.CompilationFailureAction=Throw";

pub fn trials() -> Vec<Trial> {
    let compiled = |name: &str, arguments: &'static [&str]| {
        Trial::test(format!("truffle::{name}"), move || is_compiled(&compare(&[STRICT], &class_path()?, arguments)?))
    };
    vec![
        compiled("javascript", &["JavaScript"]),
        compiled("simple_language", &["SimpleLanguage"]),
        compiled("nodes", &["Nodes"]),
        compiled("lifetimes", &["Lifetimes"]),
        compiled("query", QUERIES),
        Trial::test("truffle::module_path", module_path),
        Trial::test("truffle::image", || image(&[])),
        Trial::test("truffle::image_of_closed_world", || image(&["--closed-world"])),
        Trial::test("truffle::older_release", || unknown_release("24.2.2")),
        Trial::test("truffle::newer_release", || unknown_release("25.1.3")),
        Trial::test("truffle::glue_matches_its_source", glue_matches_its_source),
    ]
}

fn module_path() -> Result<(), Failed> {
    let jars = files(&jars(), "jar")?.into_iter().filter_map(|jar| jar.into_string().ok());
    let modules: Vec<_> = jars.filter(|jar| !jar.contains("dsl-processor")).collect();
    let paths = ["-p".into(), modules.join(":"), "-cp".into(), classes()?.display().to_string()];
    let modules = ["--add-modules=org.graalvm.polyglot", "--enable-native-access=org.graalvm.truffle"];
    is_compiled(&compare(&[STRICT], &[&paths[..], &modules.map(String::from)].concat(), &["SimpleLanguage"])?)
}

/// The image runs where neither a JDK, nor Calix, nor its jars, nor a home folder can be seen.
fn image(options: &[&str]) -> Result<(), Failed> {
    let (root, (main, arguments)) = (tempfile::tempdir_in(SCRATCH)?, QUERIES.split_at(1));
    let mut build = calix_with_cache(cache());
    build.args(["image", "--compile-time=1", "-o"]).arg(root.path().join("query"));
    process::succeed(build.args([options, QUIET, COMPILE_EARLY, &[STRICT]].concat()).args(class_path()?).args(main))?;
    let mut alone = Command::new(repository().join("tests/image/alone"));
    let outcome = process::succeed(alone.arg(root.path()).arg("/query").args(arguments))?;
    let expected = process::succeed(stock("java").args(QUIET).args(class_path()?).args(QUERIES))?;
    process::compare(&expected.stdout, &outcome.stdout, || outcome.stderr.clone())?;
    is_compiled(&outcome)
}

fn unknown_release(release: &str) -> Result<(), Failed> {
    let class_path = format!("{}:{}-{release}/*", classes()?.display(), jars().display());
    let outcome = process::succeed(calix_java().args(QUIET).args(["-cp", &class_path, "OtherRelease"]))?;
    let reason = format!("Calix compiles languages on Truffle 25.0.x, and this is {release}.");
    assert_eq!((outcome.stdout.trim(), outcome.stderr.matches(&reason).count()), ("Interpreted 42", 1));
    Ok(())
}

fn glue_matches_its_source() -> Result<(), Failed> {
    let (glue, built) = (repository().join("crates/truffle/glue"), tempfile::tempdir_in(SCRATCH)?);
    let mut build = Command::new(glue.join("build"));
    process::succeed(build.arg(built.path()).env("JAVA_HOME", java_home()).env("TRUFFLE_JARS", jars()))?;
    let contents = |folder: &Path| files(folder, "class")?.iter().map(|file| Ok(fs::read(file)?)).collect();
    let [committed, built]: [Result<Vec<_>, Failed>; 2] = [contents(&glue.join("classes")), contents(built.path())];
    if committed? == built? { Ok(()) } else { Err("run crates/truffle/glue/build crates/truffle/glue/classes".into()) }
}

fn is_compiled(outcome: &Outcome) -> Result<(), Failed> {
    let count = outcome.stderr.lines().find_map(|line| line.trim().strip_prefix("GuestCompilations"));
    let count: u32 = count.ok_or(&outcome.stderr)?.trim_matches([' ', ':']).parse()?;
    assert!(count > 0 && !outcome.stderr.contains("fallback runtime"), "{}", outcome.stderr);
    Ok(())
}

pub fn compare(options: &[&str], paths: &[String], arguments: &[&str]) -> Result<Outcome, Failed> {
    let expected = process::succeed(stock("java").args(QUIET).args(paths).args(arguments))?;
    let mut calix = calix_java();
    let outcome = process::succeed(calix.args([QUIET, COMPILE_EARLY, options].concat()).args(paths).args(arguments))?;
    process::compare(&expected.stdout, &outcome.stdout, || format!("{calix:?}\n{}", outcome.stderr))?;
    Ok(outcome)
}

fn jars() -> PathBuf {
    repository().join("target/tools/truffle")
}

pub fn class_path() -> Result<[String; 2], Failed> {
    Ok(["-cp".into(), format!("{}:{}/*", classes()?.display(), jars().display())])
}

fn classes() -> Result<PathBuf, Failed> {
    static CLASSES: LazyLock<Result<PathBuf, Failed>> = LazyLock::new(|| {
        if !jars().exists() {
            return Err("Truffle is missing: run .ci/tools".into());
        }
        let classes = Path::new(SCRATCH).join("truffle");
        let mut compile = javac();
        compile.args(["-proc:full", "-Xlint:-processing", "-cp"]).arg(jars().join("*")).arg("-d").arg(&classes);
        for folder in ["tests/truffle", "examples/query", "benchmarks/truffle"] {
            compile.args(files(&repository().join(folder), "java")?);
        }
        process::succeed(compile.arg(repository().join("benchmarks/Timer.java")))?;
        Ok(classes)
    });
    CLASSES.clone()
}
