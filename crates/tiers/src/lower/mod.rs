//! What the interpreter and baseline code share: programs, frames, profiles, slow paths and the policy.
//!
//! The machine code of both comes from one generator, in [`crate::x86`].

pub mod frame;
mod head_start;
pub(crate) mod link;
pub mod policy;
pub mod profile;
pub mod program;
pub(crate) mod slow_paths;
pub(crate) mod unwind;
