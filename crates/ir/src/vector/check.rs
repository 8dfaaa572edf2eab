//! The types that the nodes of vectors take and give.

use super::{Lane, Species, Vector, VectorAccess};
use crate::{Binary, Comparison, Order, Place, Type, Unary};

impl Vector {
    /// Whether the operation takes such inputs, and then gives a value of type `ty`.
    pub fn fits(self, inputs: &[Type], ty: Type) -> bool {
        use {Binary::*, Type::Mask, Unary::*};
        let Some(own) = inputs.first().and_then(|first| first.species()).or(ty.species()) else { return false };
        let (vector, mask, indices) = (own.vector(), own.mask(), own.integral().vector());
        let is_floating = own.lane.is_floating();
        let takes = |expected: &[Type], result| inputs == expected && ty == result;
        match (self, ty) {
            (Self::Broadcast, _) => takes(&[own.lane.ty()], vector),
            (Self::Unary(Not), Mask(_)) => takes(&[mask], mask),
            (Self::Binary(And | Or | Xor), Mask(_)) => takes(&[mask; 2], mask),
            (Self::Unary(op), _) => {
                let is_integral = matches!(op, Not | LeadingZeros | TrailingZeros | BitCount | ReverseBytes);
                let suits = if is_floating { matches!(op, Sqrt | Floor | Ceil | Rint) } else { is_integral };
                (suits || matches!(op, Neg | Abs)) && takes(&[vector], vector)
            }
            (Self::Binary(op), _) => {
                let is_integral = matches!(op, And | Or | Xor | Shl | Shr | UShr | RotateLeft);
                let suits = if is_floating { op == Div } else { is_integral };
                (suits || matches!(op, Add | Sub | Mul | Min | Max)) && takes(&[vector; 2], vector)
            }
            (Self::Shift(op), _) => {
                !is_floating && matches!(op, Shl | Shr | UShr) && takes(&[vector, Type::Int], vector)
            }
            (Self::Bounded(_), _) => !is_floating && takes(&[vector; 2], vector),
            (Self::FusedMultiplyAdd, _) => is_floating && takes(&[vector; 3], vector),
            (Self::Compare(comparison), _) => {
                let lacking = if is_floating { Comparison::Below } else { Comparison::LessOrEqual };
                comparison != lacking && takes(&[vector; 2], mask)
            }
            (Self::Blend, Type::Vector(result)) => takes(&[result.mask(), ty, ty], ty),
            (Self::Convert, Type::Vector(result)) => takes(&[vector], own.with(result.lane).vector()),
            (Self::Convert, Mask(result)) => takes(&[mask], own.with(result.lane).mask()),
            (Self::ZeroExtend, Type::Vector(result)) => {
                result.size() > own.size() && takes(&[indices], own.with(result.lane).integral().vector())
            }
            (Self::Reinterpret, Type::Vector(_)) => inputs == [vector],
            (Self::Permute, _) => takes(&[vector, indices], vector),
            (Self::PermuteTwo, _) => takes(&[vector, vector, indices], vector),
            (Self::Compress | Self::Expand, _) => takes(&[vector, mask], vector),
            (Self::Extract(index), _) => u32::from(index) < own.count() && takes(&[vector], own.lane.ty()),
            (Self::Reduce(op), _) => {
                (matches!(op, Add | Mul | Min | Max) || !is_floating && matches!(op, And | Or | Xor))
                    && takes(&[vector], own.lane.ty())
            }
            (Self::MaskToBits, _) => takes(&[mask], Type::Long),
            (Self::BitsToMask, _) => takes(&[Type::Long], mask),
            _ => false,
        }
    }
}

impl VectorAccess {
    /// Whether the inputs but the address suit a load of type `ty`, or a store if that is `Void`.
    pub(crate) fn fits(self, inputs: &[Type], ty: Type) -> bool {
        let (arity, stores) = (self.first.place.arity(), ty == Type::Void);
        let value = if stores { inputs.get(arity).copied() } else { Some(ty) };
        let Some(Type::Vector(species)) = value else { return false };
        let parts = [
            (stores, species.vector()),
            (self.is_indexed, Species::with(species, Lane::I32).vector()),
            (self.is_masked, species.mask()),
        ];
        matches!(self.first.place, Place::Element | Place::InArray(_) | Place::Raw)
            && matches!(self.first.order, Order::Plain | Order::Immutable)
            && inputs.iter().skip(arity).copied().eq(parts.into_iter().filter(|part| part.0).map(|part| part.1))
    }
}
