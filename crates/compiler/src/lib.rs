//! From bytecode to an optimized graph.

pub mod phases;
