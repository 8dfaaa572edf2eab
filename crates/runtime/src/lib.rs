//! Classes, threads, monitors, frames and exceptions.

pub mod bundle;
mod call;
pub mod classes;
mod counters;
mod engine;
mod exceptions;
mod flags;
mod free_space;
pub mod linking;
pub mod log;
pub mod memory;
pub mod metadata;
mod native;
mod objects;
mod reserve;
pub mod snapshot;
pub mod threads;

pub use calix_classfile::BasicType;
pub use classes::well_known;
pub use counters::Counter;
pub use engine::{Engine, FrameContents, JavaFrame, Slot, engine, install_engine};
pub use exceptions::{Backtrace, Thrown, Throws, TraceFrame};
pub use flags::{CompileCommand, Flags, MethodPattern, flags};
pub use free_space::FreeSpace;
pub use metadata::{ClassRef, FieldRef, HeldSymbol, LoaderRef, MethodRef, ModuleRef, Symbol};
pub use native::{Arguments, NativeBody, NativeFn, Outcome, Parameter, Returned};
pub(crate) use objects::RootWord;
pub use objects::{Global, Handle, HandleMark, KnownField, Obj, Primitive, Reference, Root, Value, Weak};
pub use reserve::reserve;
pub use threads::{JavaThread, Thread, World};
