//! The tests of the class-file crate, in one binary.

mod analysis;
mod format;
mod jdk;
mod text;
mod world;

use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(25), failure_persistence: None, ..Config::default() }
}
