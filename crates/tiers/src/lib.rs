//! The interpreter, both compilers' code, and the moves between them.

pub mod cache;
mod code_space;
mod contents;
mod continuations;
mod engine;
pub mod foreign;
pub mod guest;
mod host;
pub mod listener;
mod lower;
mod native;
mod native_tools;
mod optimized;
mod remainder;
mod replacements;
pub mod snapshot;
mod unloading;
mod walker;
mod x86;

pub use code_space::code_size;
pub use engine::{describe_code, initialize};
pub use optimized::{deoptimize_scoped_accesses, method_being_compiled};
pub use x86::skip::skip_access;
pub use x86::{avx_level, max_vector_size};
pub(crate) use x86::{cpu, cpu_for_images};
