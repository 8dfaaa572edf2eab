//! Tests of the graph and its phases: the files in `cases`, and seeded properties.

mod files;
mod laws;
mod programs;
mod world;

use libtest_mimic::{Arguments, Failed};
use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestCaseError, TestRunner};

fn main() {
    let mut trials = files::trials();
    trials.extend(laws::trials());
    trials.extend(programs::trials());
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

/// Checks a property on `cases` values. `CALIX_SEED` picks other values, and `CALIX_EFFORT` multiplies their number.
fn check_property<S: Strategy>(
    cases: u32,
    values: S,
    property: impl Fn(S::Value) -> Result<(), String>,
) -> Result<(), Failed> {
    let setting = |name| std::env::var(name).ok().and_then(|value| value.parse().ok()).unwrap_or(1);
    let rng_seed = RngSeed::Fixed(u64::from(setting("CALIX_SEED")));
    let config =
        Config { cases: cases * setting("CALIX_EFFORT"), rng_seed, failure_persistence: None, ..Config::default() };
    Ok(TestRunner::new(config).run(&values, |value| property(value).map_err(TestCaseError::fail))?)
}

macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*).into());
        }
    };
}
use require;
