//! The memory model: what may move past what, and which fences a machine needs. Every phase that moves or removes an
//! access asks here.

use calix_code::FieldId;

use crate::{Kind, LeafEffect, Op, named_enum};

/// A part of memory that is disjoint from every other, except [`Alias::Any`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Alias {
    Field(FieldId),
    Array(Kind),
    Thread(i32),
    Any,
}

impl Alias {
    /// The elements of arrays of a kind. One bytecode serves both `byte[]` and `boolean[]`, so they share a class.
    pub fn array(element: Kind) -> Self {
        Self::Array(if element == Kind::Boolean { Kind::Byte } else { element })
    }

    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        self == other || self == Self::Any || other == Self::Any
    }
}

named_enum! {
    /// How an access or a fence is ordered with the accesses around it.
    pub enum Order {
        /// A load of something that does not change while this code can see it, so that no store disturbs it.
        Immutable,
        Plain,
        Opaque,
        Acquire,
        Release,
        /// As a fence, a full one.
        Volatile,
        /// The end of a constructor that wrote final fields, or a store-store fence.
        Freeze,
    }
}

/// One row of the memory model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rules {
    /// It must happen as often as the program says, and in order with others like it.
    pub is_ordered: bool,
    /// When it reads: no later access may move above it, so no value loaded before it serves a load after it.
    pub acquires: bool,
    /// When it writes: no earlier store may move below it.
    pub releases: bool,
    /// When it writes: a later load must wait for it. Only this costs a fence on x86.
    pub store_load: bool,
}

impl Order {
    #[inline]
    pub fn rules(self) -> Rules {
        let row = |is_ordered, acquires, releases, store_load| Rules { is_ordered, acquires, releases, store_load };
        match self {
            Self::Immutable | Self::Plain => row(false, false, false, false),
            Self::Opaque => row(true, false, false, false),
            Self::Acquire => row(true, true, false, false),
            Self::Release | Self::Freeze => row(true, false, true, false),
            Self::Volatile => row(true, true, true, true),
        }
    }

    #[inline]
    pub fn is_ordered(self) -> bool {
        self.rules().is_ordered
    }
}

impl Op {
    /// The memory of which nothing is known after the node: what it writes, or all if it acquires.
    #[inline]
    pub fn kills(self) -> Option<Alias> {
        match self {
            Self::Load(access) if access.order.rules().acquires => Some(Alias::Any),
            // Coherence: no later load of the place may see an older value.
            Self::Load(access) if access.order.is_ordered() => Some(access.alias()),
            Self::Store { access, .. } if access.order.rules().store_load => Some(Alias::Any),
            Self::Store { access, .. } => Some(access.alias()),
            Self::VectorStore(access) => Some(access.first.alias()),
            Self::Fence(order) if order.rules().acquires => Some(Alias::Any),
            Self::Leaf { effect: LeafEffect::Writes(element), .. } => Some(Alias::array(element)),
            Self::Leaf { effect: LeafEffect::Any, .. } => Some(Alias::Any),
            Self::Atomic(..) | Self::MonitorEnter | Self::Call { .. } | Self::SpinWait => Some(Alias::Any),
            _ => None,
        }
    }
}
