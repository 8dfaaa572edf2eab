//! What a load, a store or an atomic update touches.

use calix_code::FieldId;

use crate::{Alias, Order, Type, named_enum};

named_enum! {
    /// How a value lies in memory. A store truncates and does no more, even for `Boolean`.
    pub enum Kind {
        Boolean,
        Byte,
        Char,
        Short,
        Int,
        Long,
        Float,
        Double,
        /// Compressed in the heap, and whole in the thread.
        Ref,
        /// A 32-bit pointer to metadata.
        Meta,
    }
}

impl Kind {
    /// The type of a value that was loaded.
    #[inline]
    pub fn ty(self) -> Type {
        match self {
            Self::Boolean | Self::Byte | Self::Char | Self::Short | Self::Int => Type::Int,
            Self::Long => Type::Long,
            Self::Float => Type::Float,
            Self::Double => Type::Double,
            Self::Ref => Type::Ref,
            Self::Meta => Type::Meta,
        }
    }

    /// The base-2 logarithm of its size in the heap.
    #[inline]
    pub fn size_log2(self) -> u8 {
        match self {
            Self::Boolean | Self::Byte => 0,
            Self::Char | Self::Short => 1,
            Self::Int | Self::Float | Self::Ref | Self::Meta => 2,
            Self::Long | Self::Double => 3,
        }
    }

    /// The offset of an array's first element.
    pub fn array_base(self) -> i32 {
        calix_layout::object::ARRAY_BASE[usize::from(self.size_log2())]
    }
}

/// A read or write of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub place: Place,
    pub kind: Kind,
    pub order: Order,
    pub property: Property,
}

/// The property of a guest object that a place holds. Accesses of two different ones never meet, whatever their places.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Property(pub u16);

impl Property {
    /// It may be any.
    pub const UNKNOWN: Self = Self(0);

    #[inline]
    pub fn differs_from(self, other: Self) -> bool {
        self != other && self != Self::UNKNOWN && other != Self::UNKNOWN
    }
}

impl Access {
    pub fn plain(place: Place, kind: Kind) -> Self {
        Self { place, kind, order: Order::Plain, property: Property::UNKNOWN }
    }

    #[inline]
    pub fn alias(self) -> Alias {
        match self.place {
            Place::Field { field, .. } => Alias::Field(field),
            Place::Element | Place::InArray(_) => Alias::array(self.array_kind()),
            Place::Thread(offset) => Alias::Thread(offset),
            Place::Raw => Alias::Any,
        }
    }

    fn array_kind(self) -> Kind {
        if let Place::InArray(element) = self.place { element } else { self.kind }
    }
}

/// Where an access goes, and the inputs that make its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// `(object)`, not null. For a static field that is the mirror.
    Field { field: FieldId, offset: i32 },
    /// `(array, index, check)`: the array is not null, and the check proves that the index is within it.
    Element,
    /// `(array, offset: long)`: any bytes among the elements of an array of this kind, counted from its header.
    /// It never moves up past a guard or a branch.
    InArray(Kind),
    /// `(base, offset: long)`: the base is an object, null for an absolute address, or a metadata pointer.
    /// It never moves.
    Raw,
    /// `()`: this offset in the thread record.
    Thread(i32),
}

impl Place {
    /// The number of inputs that make the address.
    #[inline]
    pub fn arity(self) -> usize {
        match self {
            Self::Thread(_) => 0,
            Self::Field { .. } => 1,
            Self::InArray(_) | Self::Raw => 2,
            Self::Element => 3,
        }
    }
}

named_enum! {
    pub enum Atomic {
        /// Gives the int 1 if it stored, else 0.
        CompareAndSet,
        /// This and the rest give the old value.
        CompareAndExchange,
        Exchange,
        Add,
    }
}
