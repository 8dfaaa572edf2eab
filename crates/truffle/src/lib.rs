//! Makes Calix the optimizing runtime of Truffle. `docs/truffle.md` has the design.
//!
//! The Java half lies in `glue/`, and extends the classes of the user's own `truffle-runtime` jar. This half defines
//! those classes, and implements their native methods over [`calix_tiers::guest`].

mod compilation;
mod glue;
mod natives;

pub use glue::{class_files, substitute};
pub use natives::find_native;
