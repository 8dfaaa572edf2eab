//! Holds escape summaries against the comments of `tests/optimizer/Summaries.java`.

use libtest_mimic::Failed;

use crate::{calix_java, process, repository};

pub fn check() -> Result<(), Failed> {
    let options = ["-XX:CompileCommand=dontinline,Summaries::to*", "-XX:CompileCommand=print,Summaries::work"];
    let output = process::succeed(calix_java().args(super::arguments(&options, "Summaries")?))?.stdout;
    let source = std::fs::read_to_string(repository().join("tests/optimizer/Summaries.java"))?;
    let expected: Vec<String> = source.lines().filter_map(remark_for).collect();
    assert_eq!(expected.len(), 13);
    for remark in expected {
        assert!(output.contains(&remark), "{remark:?} is missing from\n{output}");
    }
    Ok(())
}

fn remark_for(line: &str) -> Option<String> {
    let (code, summary) = line.split_once("} // is ")?;
    let method = code.split_once('(')?.0.rsplit(' ').next()?;
    Some(format!("`Summaries.{method}` is {summary}\n"))
}
