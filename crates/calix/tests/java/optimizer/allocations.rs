//! Counts the bytes that compiled code allocates.

use std::collections::BTreeMap;

use libtest_mimic::Failed;

use crate::{calix_java, process};

/// The size of the object that the program lets escape.
const PAIR: u32 = 24;

pub fn check() -> Result<(), Failed> {
    let (with, without) = (bytes_per_call(&[])?, bytes_per_call(&["-XX:-EliminateAllocations"])?);
    assert_eq!(with.len(), 13, "{with:?}");
    let is_wrong = |&(name, &bytes): &(&String, &u32)| match name.as_str() {
        "alwaysEscapes" => (bytes, without[name]) != (PAIR, PAIR),
        "escapesEveryEighth" | "escapesWhileLocked" => (bytes, without[name]) != (PAIR / 8, PAIR),
        // A box that is only unboxed needs no escape analysis.
        "box" => bytes != 0,
        _ => bytes != 0 || without[name] == 0,
    };
    match with.iter().filter(is_wrong).collect::<Vec<_>>()[..] {
        [] => Ok(()),
        ref wrong => Err(format!("these allocate the wrong amount: {wrong:?}\nswitched off: {without:?}").into()),
    }
}

fn bytes_per_call(options: &[&str]) -> Result<BTreeMap<String, u32>, Failed> {
    let outcome = process::succeed(calix_java().args(super::arguments(options, "Allocations")?))?;
    let cases = outcome.stdout.lines().filter_map(|line| line.split_once(' '));
    cases.map(|(name, bytes)| Ok((name.to_owned(), bytes.parse()?))).collect()
}
