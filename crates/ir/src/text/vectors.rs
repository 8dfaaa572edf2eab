//! The immediate operands of the nodes of vectors.
//!
//! ```text
//! %x = VectorLoad[Int Element masked] %a, %i, %check, %m : I32x4
//! %y = Vector[Add] %x, (Lanes[1 2 3 4] : I32x4) : I32x4
//! %n = Vector[Less] %x, %y : Mask_I32x4
//! ```

use std::fmt::{self, Display, Formatter};

use super::parse::Words;
use crate::{Binary, Bounded, Comparison, Unary, Vector, VectorAccess};

const PLAIN: [Vector; 12] = {
    use Vector::*;
    [
        Broadcast,
        FusedMultiplyAdd,
        Blend,
        Convert,
        ZeroExtend,
        Reinterpret,
        Permute,
        PermuteTwo,
        Compress,
        Expand,
        MaskToBits,
        BitsToMask,
    ]
};

impl Display for Vector {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unary(op) => op.fmt(f),
            Self::Binary(op) => op.fmt(f),
            Self::Bounded(op) => op.fmt(f),
            Self::Compare(op) => op.fmt(f),
            Self::Extract(index) => write!(f, "Extract {index}"),
            Self::Shift(op) => write!(f, "Shift {op}"),
            Self::Reduce(op) => write!(f, "Reduce {op}"),
            _ => write!(f, "{self:?}"),
        }
    }
}

impl Display for VectorAccess {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let marks = [(self.is_indexed, " indexed"), (self.is_masked, " masked")];
        self.first.fmt(f)?;
        marks.into_iter().filter(|mark| mark.0).try_for_each(|mark| f.write_str(mark.1))
    }
}

impl Words<'_> {
    pub(super) fn vector(&mut self) -> Option<Vector> {
        match self.take(Some)? {
            "Extract" => self.number().map(Vector::Extract),
            "Shift" => self.take(Binary::from_name).map(Vector::Shift),
            "Reduce" => self.take(Binary::from_name).map(Vector::Reduce),
            name => (PLAIN.into_iter().find(|op| op.to_string() == name))
                .or(Unary::from_name(name).map(Vector::Unary))
                .or(Binary::from_name(name).map(Vector::Binary))
                .or(Bounded::from_name(name).map(Vector::Bounded))
                .or(Comparison::from_name(name).map(Vector::Compare)),
        }
    }

    pub(super) fn vector_access(&mut self) -> Option<VectorAccess> {
        Some(VectorAccess { first: self.access()?, is_indexed: self.eat("indexed"), is_masked: self.eat("masked") })
    }
}
