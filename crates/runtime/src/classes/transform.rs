//! The hook through which agents change class files before they are defined.

use std::sync::OnceLock;

use crate::{ClassRef, Handle, LoaderRef, Symbol, Thread};

/// A class file on its way into the VM.
#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    pub loader: LoaderRef,
    /// `None` if the loader has left the name to the file.
    pub name: Option<Symbol>,
    /// The class that the file is to redefine.
    pub redefined: Option<ClassRef>,
    pub protection_domain: Option<Handle>,
    pub bytes: &'a [u8],
}

/// Each is `None` if it would equal the file before it.
#[derive(Default)]
pub struct Transformed {
    /// The file after the transformers that run only once.
    pub once: Option<Vec<u8>>,
    /// The file after those that can be run again.
    pub repeatably: Option<Vec<u8>>,
}

/// It may run Java code, and leaves no exception.
pub type Transformer = fn(&mut Thread, Candidate<'_>) -> Transformed;

static TRANSFORMER: OnceLock<Transformer> = OnceLock::new();

/// From now on, `transformer` sees each class but the hidden ones. Only the first call counts.
pub fn install_transformer(transformer: Transformer) {
    TRANSFORMER.get_or_init(|| transformer);
}

pub(super) fn transformer() -> Option<Transformer> {
    TRANSFORMER.get().copied()
}
