//! The addresses, offsets and bit fields that generated code relies on.
//!
//! `docs/abi.md` says how they are used. The crate that owns a record asserts its offsets against these.

#![no_std]
#![forbid(unsafe_code)]

pub mod class;
pub mod method;
pub mod object;
pub mod space;
pub mod thread;
