//! From bytecode to an optimized graph.
