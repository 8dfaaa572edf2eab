//! What the verifier knows of a slot (JVMS 4.10.1.2).

use crate::{BasicType, Kind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Type {
    /// Nothing that may be used.
    Top,
    Int,
    Float,
    Long,
    Double,
    /// The slot after a `Long` or `Double`.
    SecondHalf,
    Null,
    UninitializedThis,
    /// Made by the `new` at this bci.
    Uninitialized(u16),
    /// Into the callers of the subroutine at this bci.
    ReturnAddress(u16),
    /// A class or, with dimensions, an array.
    Reference {
        dimensions: u8,
        element: Name,
    },
}

/// A class or a primitive type, as an index into [`super::Classes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Name(pub u32);

impl Name {
    // The primitive types come first.
    pub const OBJECT: Self = Self(BasicType::PRIMITIVES.len() as u32);
    pub const CLONEABLE: Self = Self(Self::OBJECT.0 + 1);
    pub const SERIALIZABLE: Self = Self(Self::OBJECT.0 + 2);
    pub const THROWABLE: Self = Self(Self::OBJECT.0 + 3);

    pub fn of_primitive(primitive: BasicType) -> Self {
        Self(primitive as u32 - BasicType::Boolean as u32)
    }

    pub fn is_primitive(self) -> bool {
        self.0 < Self::OBJECT.0
    }

    /// Whether every array is an instance of this class.
    pub fn is_above_arrays(self) -> bool {
        matches!(self, Self::OBJECT | Self::CLONEABLE | Self::SERIALIZABLE)
    }
}

impl Type {
    pub const OBJECT: Self = Self::class(Name::OBJECT);
    pub const THROWABLE: Self = Self::class(Name::THROWABLE);

    pub const fn class(element: Name) -> Self {
        Self::Reference { dimensions: 0, element }
    }

    pub fn primitive_array(element: BasicType) -> Self {
        Self::Reference { dimensions: 1, element: Name::of_primitive(element) }
    }

    pub fn of_kind(kind: Kind) -> Self {
        match kind {
            Kind::Int => Self::Int,
            Kind::Long => Self::Long,
            Kind::Float => Self::Float,
            Kind::Double => Self::Double,
            Kind::Reference => Self::OBJECT,
        }
    }

    pub fn is_wide(self) -> bool {
        matches!(self, Self::Long | Self::Double)
    }

    /// The slots that a value of this type fills.
    pub fn slots(self) -> impl Iterator<Item = Self> {
        [self, Self::SecondHalf].into_iter().take(1 + usize::from(self.is_wide()))
    }

    pub fn is_uninitialized(self) -> bool {
        matches!(self, Self::UninitializedThis | Self::Uninitialized(_))
    }

    /// Null, or an object whose constructor has run.
    pub fn is_initialized(self) -> bool {
        matches!(self, Self::Null | Self::Reference { .. })
    }

    pub fn dimensions(self) -> u8 {
        if let Self::Reference { dimensions, .. } = self { dimensions } else { 0 }
    }

    /// The components of an array of references.
    pub fn reference_component(self) -> Option<Self> {
        let Self::Reference { dimensions, element } = self else { return None };
        (dimensions > u8::from(element.is_primitive())).then(|| Self::Reference { dimensions: dimensions - 1, element })
    }

    /// An array of this class or array, unless that has too many dimensions.
    pub fn array(self) -> Option<Self> {
        let Self::Reference { dimensions, element } = self else { return None };
        Some(Self::Reference { dimensions: dimensions.checked_add(1)?, element })
    }
}
