//! Compilations in the forms that people and outside tools read.
//!
//! Like the compiler, this crate sees the VM only through a [`Host`](calix_compiler::Host). So all that can be shown
//! of a compilation can also be shown of its [`replay`].

pub mod bgv;
pub mod debugger;
pub mod jitdump;
mod listing;
mod names;
pub mod replay;
mod report;
mod source_map;
mod x86;

use std::path::Path;
use std::{fs, io};

pub use listing::{Line, Listing};
pub use names::replace_words;
pub use report::report;
pub use source_map::{Scope, SourceMap};

/// Writes a file that appears whole or not at all, whenever the process is killed. Its folder is made if need be.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let unfinished = path.with_extension(format!("{}.part", std::process::id()));
    let outcome = fs::write(&unfinished, bytes).and_then(|()| fs::rename(&unfinished, path));
    outcome.inspect_err(|_| drop(fs::remove_file(&unfinished)))
}
