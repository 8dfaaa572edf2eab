//! Vectors and masks. They are values like any other: they float, fold, pass through phis and lie in frame states.
//!
//! A vector is a row of *lanes* of one kind, and a mask has a truth for each lane of a [`Species`]. Only what the
//! machine's [`VectorUnit`] supports may be in a graph that reaches the back end.

mod check;
mod fold;
mod simplify;
mod species;

pub(crate) use fold::fold;
pub use species::{Lane, Species};

use crate::{Access, Binary, Comparison, Graph, Type, Unary, named_enum};

/// A pure operation that takes or gives a vector or a mask. The type of its result is in the node's stamp.
///
/// Arithmetic is Java's, in the width of the lanes. As a scalar, a lane of 8 or 16 bits is a sign-extended int.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Vector {
    /// `(scalar)`: its low bits, in every lane.
    Broadcast,
    /// `(x)`, to the same type. `Not` also takes a mask. The narrowings are no such operations.
    Unary(Unary),
    /// `(x, y)`, of one type; `And`, `Or` and `Xor` also take masks. A count is a vector too: that of a shift must be
    /// less than the bits of a lane and not negative, and that of a rotation may be anything.
    Binary(Binary),
    /// `(x, count: int)`: `Shl`, `Shr` or `UShr` of all lanes by one count, which is in range. A shift by a constant or
    /// a broadcast turns into this.
    Shift(Binary),
    /// `(x, y)`, integers of one type.
    Bounded(Bounded),
    /// `(x, y, z)`: `x * y + z`, rounded once.
    FusedMultiplyAdd,
    /// `(x, y)`: a mask. A lane is false if either is NaN.
    Compare(Comparison),
    /// `(mask, if true, if false)`, vectors.
    Blend,
    /// `(x)`: Java's cast of each lane, or the same mask for lanes of another size. The number of lanes stays.
    Convert,
    /// `(x)`, to as many wider integers.
    ZeroExtend,
    /// `(x)`: the same bytes as a vector of any species, cut off or filled up with zeros.
    Reinterpret,
    /// `(x, indices)`: lane `i` is `x[indices[i]]`. The indices are integers of the lanes' size, and wrap.
    Permute,
    /// `(x, y, indices)`: the same from the lanes of `x` followed by those of `y`.
    PermuteTwo,
    /// `(x, mask)`: the chosen lanes side by side, then zeros.
    Compress,
    /// `(x, mask)`: the first lanes of `x`, spread over the chosen lanes; the others are zero.
    Expand,
    /// `(x)`: this lane, as a scalar.
    Extract(u8),
    /// `(x)`: a scalar, by `Add`, `Mul`, `Min`, `Max`, `And`, `Or` or `Xor`. The lower half is combined with the upper
    /// until one lane is left, so a floating-point sum is not that of a loop.
    Reduce(Binary),
    /// `(mask)`: a long, whose bit `i` is lane `i`.
    MaskToBits,
    /// `(long)`: the reverse. Bits beyond the lanes do not matter.
    BitsToMask,
}

named_enum! {
    /// The operations on integer lanes that scalars lack.
    pub enum Bounded {
        UnsignedMin,
        UnsignedMax,
        SaturatingAdd,
        SaturatingSub,
        UnsignedSaturatingAdd,
        UnsignedSaturatingSub,
    }
}

/// A read or write of the lanes of a vector, which need not be aligned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VectorAccess {
    /// Where lane zero lies: an `Element`, or any bytes `InArray` or `Raw`. It is not ordered.
    pub first: Access,
    /// A vector of as many ints is among the inputs, and lane `i` lies `indices[i]` lanes from the address instead of
    /// `i`. Of two stores to one place, the higher lane's stays.
    pub is_indexed: bool,
    /// A mask is the last input. The memory of its false lanes is not touched and need not exist; they load as zero.
    pub is_masked: bool,
}

impl VectorAccess {
    pub fn whole(first: Access) -> Self {
        Self { first, is_indexed: false, is_masked: false }
    }

    /// Parts the inputs of a load or a store.
    pub fn split<T: Copy>(self, inputs: &[T]) -> AccessInputs<'_, T> {
        let (address, rest) = inputs.split_at(self.first.place.arity());
        let mut rest = rest.iter().rev().copied();
        let mask = self.is_masked.then(|| rest.next()).flatten();
        let indices = self.is_indexed.then(|| rest.next()).flatten();
        AccessInputs { address, value: rest.next(), indices, mask }
    }
}

/// The inputs of a [`VectorAccess`], in their order.
pub struct AccessInputs<'a, T> {
    pub address: &'a [T],
    /// What a store writes.
    pub value: Option<T>,
    pub indices: Option<T>,
    pub mask: Option<T>,
}

/// Names the lanes of a constant vector or mask in its graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LanesId(pub(crate) u32);

/// What a machine can do with vectors. Constants, phis, selects and whole accesses work for every species that fits.
pub trait VectorUnit: std::fmt::Debug + Sync {
    /// The bytes of its widest vector.
    fn size(&self) -> u32;

    /// Whether it has the operation, given the type of its first input and of its result.
    fn computes(&self, op: Vector, from: Type, to: Type) -> bool;

    fn loads(&self, access: VectorAccess, species: Species) -> bool;

    fn stores(&self, access: VectorAccess, species: Species) -> bool;

    /// Whether masked accesses to lanes of every size cost about as much as whole ones.
    fn masks_cheaply(&self) -> bool;
}

/// The questions to ask before making a node.
impl Graph {
    /// The bytes of the widest vector that the graph may have, which may be zero.
    pub fn max_vector_size(&self) -> u32 {
        self.settings.vector_unit.map_or(0, |unit| unit.size().min(self.settings.max_vector_size))
    }

    /// Whether the graph may have values of this type.
    pub fn supports_type(&self, ty: Type) -> bool {
        ty.species().is_none_or(|species| species.size() <= self.max_vector_size())
    }

    /// `from` is the type of the first input, and `to` that of the result.
    pub fn supports(&self, op: Vector, from: Type, to: Type) -> bool {
        self.unit_for(&[from, to]).is_some_and(|unit| unit.computes(op, from, to))
    }

    pub fn supports_load(&self, access: VectorAccess, species: Species) -> bool {
        self.unit_for_access(access, species).is_some_and(|unit| unit.loads(access, species))
    }

    pub fn supports_store(&self, access: VectorAccess, species: Species) -> bool {
        self.unit_for_access(access, species).is_some_and(|unit| unit.stores(access, species))
    }

    fn unit_for_access(&self, access: VectorAccess, species: Species) -> Option<&'static dyn VectorUnit> {
        let indices = if access.is_indexed { species.with(Lane::I32) } else { species };
        self.unit_for(&[species.vector(), indices.vector()])
    }

    fn unit_for(&self, types: &[Type]) -> Option<&'static dyn VectorUnit> {
        self.settings.vector_unit.filter(|_| types.iter().all(|&ty| self.supports_type(ty)))
    }
}
