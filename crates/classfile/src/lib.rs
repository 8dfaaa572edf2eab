//! Class files: parsing, descriptors, bytecode, its analyses and the verifier.
//!
//! Nothing here knows the VM, and no input makes it panic. Names and descriptors are modified UTF-8, as `&[u8]`.

#![forbid(unsafe_code)]

pub mod analysis;
pub mod bytecode;
mod class;
pub mod descriptor;
mod error;
mod flags;
pub mod mutf8;
mod parse;
mod pool;
mod table;
pub mod verify;

pub use class::*;
pub use descriptor::{BasicType, FieldType, Kind, MethodDescriptor};
pub use error::{Error, ErrorKind};
pub use flags::{AccessFlags, VmAnnotations};
pub use parse::annotation_constants::AnnotationBytes;
pub use parse::annotations::{Annotation, ElementValue};
pub use parse::{LATEST_MAJOR_VERSION, ParseOptions};
pub use pool::{Constant, ConstantPool, Member, ReferenceKind};
pub use table::{Row, Table};
