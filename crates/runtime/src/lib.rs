//! Classes, threads, monitors, frames and exceptions.

pub mod classes;
pub mod linking;
pub mod metadata;

pub use classes::well_known;
pub use metadata::{ClassRef, FieldRef, LoaderRef, MethodRef, ModuleRef, Symbol};
