//! What the VM knows of loaded classes.
//!
//! All of it is plain data in the arenas of class loaders: no `Vec`, `Box` or `dyn`, and 32-bit pointers. A record is
//! filled in before it is published, and whatever changes later is atomic, so any thread may read without a lock.

mod arena;
mod class;
mod field;
mod flags;
mod interning;
mod loader;
mod method;
mod module;
pub(crate) mod mortal;
mod pointer;
mod pool;
mod symbol;
mod table;

pub use arena::{Arena, ArenaRef};
pub(crate) use class::Subtype;
pub use class::{Class, ClassAttributes, ClassRef, ClassState};
pub use field::{Field, FieldRef};
pub use flags::ClassTraits;
pub use interning::HeldSymbol;
pub use loader::{Loader, LoaderRef};
pub use method::{Body, Failure, Method, MethodKind, MethodRef, Polymorphic};
pub use module::{Module, ModuleRef, Package, PackageRef};
pub use pointer::{AtomicRef, Ptr, Slice};
pub use pool::Pool;
pub use symbol::Symbol;
pub(crate) use table::{Keyed, MemberIndex, Table};
