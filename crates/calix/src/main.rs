//! The `calix` command.

fn main() {}
