//! How classes and methods are known from one run to the next.

use calix_archive::{Decoder, Encoder};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ClassKey {
    /// A hash of the name, which narrows a search to the few classes whose fingerprints are worth computing.
    pub name: u32,
    /// A hash of all that the class consists of.
    pub fingerprint: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MethodKey {
    pub holder: ClassKey,
    /// The position in the class file.
    pub index: u16,
}

/// One of the classes that have a key. There may be several: of different loaders, or lambdas with equal bodies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Twin {
    pub key: ClassKey,
    /// How many of the others were defined before it.
    pub rank: u32,
}

impl ClassKey {
    pub(crate) fn encode(self, out: &mut Encoder) {
        out.number(self.name.into());
        out.number(self.fingerprint);
    }

    pub(crate) fn decode(from: &mut Decoder) -> Option<Self> {
        Some(Self { name: narrow(from)?, fingerprint: from.number()? })
    }
}

pub(crate) fn narrow<N: TryFrom<u64>>(from: &mut Decoder) -> Option<N> {
    from.number()?.try_into().ok()
}

/// The variant of a field-less enum, by its place among `all`.
pub(crate) fn variant<T: Copy>(from: &mut Decoder, all: &[T]) -> Option<T> {
    all.get(from.size()?).copied()
}
