//! The assembler, and the way from a graph to machine code.

#![cfg_attr(not(test), forbid(unsafe_code))]

pub mod x86;
