//! The operations that move values between lanes, or change the lanes' type or number.

use calix_ir::{Binary, Editor, Lane, Node, Species, Unary, Vector};

use super::lanewise::{scalar_from_bits, scalar_to_bits};
use super::operator::*;
use super::{Builder, Invocation};
use crate::portable::Portable;

/// For a vector, the API switches over the index, which is therefore a constant.
pub(super) fn extract(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [class, _, length, x, index] = call.first();
    let class = b.box_class(class, length)?;
    let (x, e) = (b.unpack(class, x)?, &mut b.e);
    if class.ty.is_mask() {
        let bits = e.bits_of(x);
        let lowest = e.binary(Binary::UShr, bits, index);
        return Some(e.binary_with(Binary::And, lowest, 1));
    }
    let scalar = e.lane(x, e.as_integer(index)? as u32);
    Some(scalar_to_bits(e, scalar))
}

pub(super) fn insert(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [class, _, length, x, index, bits] = call.first();
    let class = b.box_class(class, length)?;
    let (x, e) = (b.unpack(class, x)?, &mut b.e);
    let scalar = scalar_from_bits(e, class.species().lane, bits);
    let result = e.with_lane(x, e.as_integer(index)? as u32, scalar);
    Some(b.pack(class, result))
}

pub(super) fn rearrange(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [class, shuffle_class, mask_class, _, length, x, shuffle, mask] = call.first();
    let (class, shuffle_class) = (b.box_class(class, length)?, b.box_class(shuffle_class, length)?);
    let (x, indices) = (b.unpack(class, x)?, b.unpack(shuffle_class, shuffle)?);
    let mask = b.unpack_mask(class, mask_class, mask)?;
    let result = b.e.permute_or_zero(x, indices, mask);
    Some(b.pack(class, result))
}

pub(super) fn select_from(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [class, mask_class, _, length, indices, table, mask] = call.first();
    let class = b.box_class(class, length)?;
    let (indices, table) = (b.unpack(class, indices)?, b.unpack(class, table)?);
    let mask = b.unpack_mask(class, mask_class, mask)?;
    let indices = b.e.compute(Vector::Convert, &[indices], class.species().integral().vector());
    let result = b.e.permute_or_zero(table, indices, mask);
    Some(b.pack(class, result))
}

pub(super) fn select_from_two(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [class, _, length, indices, x, y] = call.first();
    let class = b.box_class(class, length)?;
    let (mut indices, x, y) = (b.unpack(class, indices)?, b.unpack(class, x)?, b.unpack(class, y)?);
    // Here a double counts as an int, and elsewhere as a long. They differ in where they saturate.
    if class.species().lane.is_floating() {
        indices = b.e.compute(Vector::Convert, &[indices], class.species().with(Lane::I32).vector());
    }
    let indices = b.e.compute(Vector::Convert, &[indices], class.species().integral().vector());
    let result = b.e.compute(Vector::PermuteTwo, &[x, y, indices], class.ty);
    Some(b.pack(class, result))
}

pub(super) fn compress_or_expand(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [operator, class, mask_class, _, length, x, mask] = call.first();
    let (operator, mask_class) = (b.operator(operator)?, b.box_class(mask_class, length)?);
    let mask = b.unpack(mask_class, mask)?;
    let op = match operator {
        COMPRESS => Vector::Compress,
        EXPAND => Vector::Expand,
        COMPRESS_MASK => {
            let bits = b.e.bits_of(mask);
            let count = b.e.unary(Unary::BitCount, bits);
            let result = b.e.first_lanes(mask_class.species(), count);
            return Some(b.pack(mask_class, result));
        }
        _ => return b.unknown_operator(),
    };
    let class = b.box_class(class, length)?;
    let x = b.unpack(class, x)?;
    let result = b.e.compute(op, &[x, mask], class.ty);
    Some(b.pack(class, result))
}

/// Lanes that the result has no room for are dropped, and those that the operand lacks are zero.
pub(super) fn convert(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [operator, from, _, from_length, to, _, to_length, x] = call.first();
    let (operator, from, to) = (b.operator(operator)?, b.box_class(from, from_length)?, b.box_class(to, to_length)?);
    let x = b.unpack(from, x)?;
    let result = match operator {
        CAST if to.ty.is_mask() => b.e.vector(Vector::Convert, &[x], to.ty),
        CAST => convert_lanes(&mut b.e, Vector::Convert, x, to.species()),
        UNSIGNED_CAST => convert_lanes(&mut b.e, Vector::ZeroExtend, x, to.species()),
        REINTERPRET => b.e.reinterpret(x, to.species()),
        _ => return b.unknown_operator(),
    };
    Some(b.pack(to, result))
}

fn convert_lanes(e: &mut Editor, op: Vector, x: Node, to: Species) -> Node {
    let kept = Species::new(e.species(x).lane, e.species(x).count().min(to.count()));
    let source = e.reinterpret(x, kept);
    let converted = e.compute(op, &[source], kept.with(to.lane).vector());
    e.reinterpret(converted, to)
}
