//! The graph of the optimizing compiler.
