//! Standalone executables. `docs/images.md` has the design.
//!
//! An image is a copy of the running Calix, followed by archives that hold a JDK and an application. [`build`] writes
//! one, and [`Image`] is how that copy finds and serves what follows it.

mod analysis;
mod build;
mod elf;
mod format;
mod jimage;
mod running;
mod shrink;
mod truffle;
mod zlib;

pub use build::{Options, USAGE, build};
pub use format::{JAVA_HOME, Launch, Main};
pub use running::{Draft, Image};

/// The error is a sentence for the user, without its full stop.
type Result<T = ()> = std::result::Result<T, String>;
