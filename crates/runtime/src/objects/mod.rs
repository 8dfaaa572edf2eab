//! References to objects, and the safe ways to read and write through them.

mod array;
pub(crate) mod handle;
pub(crate) mod hash;
pub(crate) mod intern;
mod known_field;
mod object;
pub(crate) mod root;
mod string;
mod value;
mod word;

pub use handle::{Handle, HandleMark};
pub use known_field::{KnownField, Reference};
pub use object::{Obj, Primitive};
pub use root::{Global, Root, Weak};
pub use value::Value;
pub(crate) use word::RootWord;
