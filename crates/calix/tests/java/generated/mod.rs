//! Random Java programs. Each must print the same in the interpreter, optimized, and on the stock JVM.
//!
//! `CALIX_SEEDS=0..5000 cargo test --release -p calix generated` runs more than the usual few.

mod expressions;
mod intrinsics;
mod loops;
mod reduce;
mod source;
mod statements;

use std::fs;
use std::ops::Range;
use std::path::Path;
use std::process::Command;

use libtest_mimic::{Failed, Trial};

use crate::process::{self, DEFAULT_TIMEOUT};
use crate::{SCRATCH, calix_java, javac, repository, stock};

const USUAL_SEEDS: Range<u64> = 0..100;
/// So many programs share one process, which would otherwise spend its time starting.
const BATCH: usize = 100;

const OPTIMIZE: &[&str] = &[
    "-Xbatch",
    "-XX:CompileThreshold=60",
    "-XX:+AbortVMOnCompilationFailure",
    "-XX:+VerifyCompiler",
    "-XX:CompileCommand=quiet",
    "-XX:CompileCommand=dontinline,Harness::opaque*",
];
const DEOPTIMIZE: &[&str] = &["-XX:+DeoptimizeALot", "-XX:DeoptimizeALotInterval=40", "-XX:-TieredCompilation"];
/// The options of each run.
type Runs = [&'static [&'static [&'static str]]; 3];
const STRESSES: Runs = [&[&["-Xint"]], &[OPTIMIZE], &[OPTIMIZE, DEOPTIMIZE]];
const VECTOR_UNITS: Runs =
    [&[OPTIMIZE, &["-XX:UseAVX=0"]], &[OPTIMIZE, &["-XX:UseAVX=2"]], &[OPTIMIZE, &["-XX:UseAVX=3"]]];
/// There is one program of loops for this many others.
const LOOP_SHARE: u64 = 4;

pub fn trials() -> Vec<Trial> {
    let seeds = seeds();
    let batches = seeds.clone().step_by(BATCH).map(|first| first..seeds.end.min(first + BATCH as u64));
    let batches = batches.flat_map(|batch| {
        let loops = batch.start / LOOP_SHARE..batch.end.div_ceil(LOOP_SHARE);
        [
            Trial::test(format!("generated::{batch:?}"), || check("P", batch, source::program, &STRESSES)),
            Trial::test(format!("generated::loops::{loops:?}"), || check("L", loops, loops::program, &VECTOR_UNITS)),
        ]
    });
    batches.chain([Trial::test("generated::reducer", reduce::check_itself)]).collect()
}

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("CALIX_SEEDS") else { return USUAL_SEEDS };
    let bounds = range.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    bounds.expect("CALIX_SEEDS is a range such as 100..200")
}

fn check(prefix: &str, seeds: Range<u64>, generate: fn(u64) -> String, runs: &Runs) -> Result<(), Failed> {
    let folder = Path::new(SCRATCH).join(format!("generated/{prefix}{}", seeds.start));
    let programs: Vec<_> = seeds.map(|seed| (format!("{prefix}{seed}"), generate(seed))).collect();
    let Some(Disagreement { program, report }) = compare(&folder, &programs, runs)? else { return Ok(()) };

    let (name, source) = &programs[program];
    let alone = folder.join("reduced");
    let fails = |source: &str| matches!(compare(&alone, &[(name.clone(), source.into())], runs), Ok(Some(_)));
    if !fails(source) {
        return Err(format!("{report}\n{name} fails only after the programs before it").into());
    }
    Err(format!("{report}\nreduced to\n{}", reduce::reduce(source, fails)).into())
}

struct Disagreement {
    /// The index of the first program whose line differs.
    program: usize,
    report: String,
}

/// Compiles and runs the programs, which are pairs of name and source.
fn compare(folder: &Path, programs: &[(String, String)], runs: &Runs) -> Result<Option<Disagreement>, Failed> {
    fs::create_dir_all(folder)?;
    let mut compile = javac();
    compile.arg("-d").arg(folder).arg("--source-path").arg(repository().join("tests/generated"));
    for (name, source) in programs {
        let file = folder.join(name).with_extension("java");
        fs::write(&file, source)?;
        compile.arg(file);
    }
    process::succeed(&mut compile)?;

    let command = |mut java: Command, options: &[&[&str]]| {
        java.args(options.concat()).arg("-cp").arg(folder).arg("Harness").args(programs.iter().map(|(name, _)| name));
        java
    };
    let expected = process::succeed(&mut command(stock("java"), &[&["-XX:TieredStopAtLevel=1"]]))?.transcript();
    for options in runs {
        let outcome = process::run(&mut command(calix_java(), options), 5 * DEFAULT_TIMEOUT)?;
        let actual = outcome.transcript();
        if actual != expected {
            let agreed = expected.lines().zip(actual.lines()).take_while(|(expected, actual)| expected == actual);
            let program = agreed.count().min(programs.len() - 1);
            let (name, options) = (&programs[program].0, options.concat().join(" "));
            let report = format!("{name} in {} differs with {options}\n{}", folder.display(), outcome.stderr);
            return Ok(Some(Disagreement { program, report }));
        }
    }
    Ok(None)
}
