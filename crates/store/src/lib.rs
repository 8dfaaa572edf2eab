//! Compiled code, the facts that it rests on, and profiles, as they are kept between runs.
//!
//! Nothing here is an address or a value of the program. The archive's checksum guards the bytes; what cannot be
//! decoded all the same counts as absent.

#![forbid(unsafe_code)]

mod code;
pub mod facts;
mod keys;
mod profile;
mod table;
#[cfg(test)]
mod tests;

pub use code::{Stage, StoredCode};
pub use keys::{ClassKey, MethodKey, Twin};
pub use profile::{Counted, Counts, StoredProfile, StoredTypes};
pub use table::{Item, Store, Table};
