//! Arithmetic, lane by lane and across the lanes. Where a mask is false, the first operand's lane stays.

use calix_code::Stub;
use calix_ir::{Binary, Bounded, Conversion, Editor, Lane, LeafEffect, Node, Op, Stamp, Type, Unary, Vector};

use super::operator::*;
use super::{Builder, Invocation};
use crate::portable::{self, Portable};

/// The bits of a mask are its lanes, or all the same.
pub(super) fn from_bits(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [class, _, length, bits] = call.first();
    let class = b.box_class(class, length)?;
    let lanes = if class.ty.is_mask() {
        b.e.vector(Vector::BitsToMask, &[bits], class.ty)
    } else {
        let scalar = scalar_from_bits(&mut b.e, class.species().lane, bits);
        b.e.broadcast(scalar, class.species())
    };
    Some(b.pack(class, lanes))
}

pub(super) fn add_index(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [class, _, length, x, step] = call.first();
    let class = b.box_class(class, length)?;
    let (x, species) = (b.unpack(class, x)?, class.species());
    let (iota, step) = (b.e.iota(species.integral()), b.e.convert(Conversion::Numeric, step, species.lane.ty()));
    let (iota, step) = (b.e.vector(Vector::Convert, &[iota], class.ty), b.e.broadcast(step, species));
    let offsets = b.e.combine(Binary::Mul, iota, step);
    let sum = b.e.combine(Binary::Add, x, offsets);
    Some(b.pack(class, sum))
}

pub(super) fn unary(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    masked(b, call, |b, operator, [x]| {
        let op = match operator {
            ABS => Unary::Abs,
            NEG => Unary::Neg,
            SQRT => Unary::Sqrt,
            BIT_COUNT => Unary::BitCount,
            TRAILING_ZEROS => Unary::TrailingZeros,
            LEADING_ZEROS => Unary::LeadingZeros,
            REVERSE_BYTES => Unary::ReverseBytes,
            REVERSE => return Some(portable::reverse_bits(&mut b.e, x)),
            _ => return b.unknown_operator(),
        };
        Some(b.e.compute(Vector::Unary(op), &[x], b.e.ty(x)))
    })
}

pub(super) fn binary(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    masked(b, call, |b, operator, [x, y]| apply(b, operator, x, y))
}

pub(super) fn ternary(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    masked(b, call, |b, operator, operands: [_; 3]| match operator {
        FMA => Some(b.e.compute(Vector::FusedMultiplyAdd, &operands, b.e.ty(operands[0]))),
        _ => b.unknown_operator(),
    })
}

/// A mathematical function, for which the API has found a routine in a library of the JDK.
pub(super) fn call_routine(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [address, class, _, length] = call.first();
    let (class, mut arguments) = (b.box_class(class, length)?, vec![address]);
    for &operand in &call.arguments[5..call.arguments.len() - 1] {
        arguments.push(b.unpack(class, operand)?);
    }
    let routine = Op::Leaf { stub: Stub::VectorRoutine, effect: LeafEffect::Pure };
    let result = b.e.append(routine, &arguments, None, Stamp::of(class.ty));
    Some(b.pack(class, result))
}

/// By one count for all lanes, which the API has brought into range.
pub(super) fn shift(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [operator, class, mask_class, _, length, x, count, mask] = call.first();
    let (operator, class) = (b.operator(operator)?, b.box_class(class, length)?);
    let (x, mask) = (b.unpack(class, x)?, b.unpack_mask(class, mask_class, mask)?);
    let count = b.e.convert(Conversion::Numeric, count, class.species().lane.ty());
    let counts = b.e.broadcast(count, class.species());
    let shifted = apply(b, operator, x, counts)?;
    let result = b.e.blend(mask, shifted, x);
    Some(b.pack(class, result))
}

pub(super) fn blend(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [class, mask_class, _, length, x, y, mask] = call.first();
    let class = b.box_class(class, length)?;
    let mask = b.require_non_null(mask)?;
    let (x, y, mask) = (b.unpack(class, x)?, b.unpack(class, y)?, b.unpack_mask(class, mask_class, mask)?);
    let result = b.e.blend(mask, y, x);
    Some(b.pack(class, result))
}

pub(super) fn reduce(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [operator, class, mask_class, _, length, x, mask] = call.first();
    let (operator, class) = (b.operator(operator)?, b.box_class(class, length)?);
    let (x, mask) = (b.unpack(class, x)?, b.unpack_mask(class, mask_class, mask)?);
    let (lane, e) = (class.species().lane, &mut b.e);
    let number = |integer: i64, real: f64| match lane {
        Lane::F32 => (real as f32).to_bits().into(),
        Lane::F64 => real.to_bits() as i64,
        _ => integer,
    };
    let lowest = i64::MIN >> (64 - lane.bits());
    // Unsigned lanes are compared as signed ones, once their top bits are flipped.
    let (op, start, flip) = match operator {
        ADD => (Binary::Add, 0, 0),
        MUL => (Binary::Mul, number(1, 1.0), 0),
        MIN => (Binary::Min, number(!lowest, f64::INFINITY), 0),
        MAX => (Binary::Max, number(lowest, f64::NEG_INFINITY), 0),
        AND => (Binary::And, -1, 0),
        OR => (Binary::Or, 0, 0),
        XOR => (Binary::Xor, 0, 0),
        UNSIGNED_MIN => (Binary::Min, !lowest, lowest),
        UNSIGNED_MAX => (Binary::Max, lowest, lowest),
        _ => return b.unknown_operator(),
    };
    let starts = e.splat(class.ty, start);
    let chosen = e.blend(mask, x, starts);
    // The Java code starts from the same value. That shows in a sum of negative zeros, and in the unsigned operators.
    let total = if flip != 0 {
        let flipped = e.combine_with(Binary::Xor, chosen, flip);
        let total = e.compute(Vector::Reduce(op), &[flipped], lane.ty());
        let total = e.binary_with(op, total, start ^ flip);
        e.binary_with(Binary::Xor, total, flip)
    } else if op == Binary::Add {
        let (total, zero) = (e.compute(Vector::Reduce(op), &[chosen], lane.ty()), e.zero(lane.ty()));
        e.binary(op, total, zero)
    } else {
        e.compute(Vector::Reduce(op), &[chosen], lane.ty())
    };
    Some(scalar_to_bits(e, total))
}

/// The API passes every kind of lane as a long.
pub(super) fn scalar_to_bits(e: &mut Editor, scalar: Node) -> Node {
    let integer = match e.ty(scalar) {
        Type::Float => e.convert(Conversion::Bits, scalar, Type::Int),
        Type::Double => e.convert(Conversion::Bits, scalar, Type::Long),
        _ => scalar,
    };
    e.convert(Conversion::Numeric, integer, Type::Long)
}

pub(super) fn scalar_from_bits(e: &mut Editor, lane: Lane, bits: Node) -> Node {
    let integer = e.convert(Conversion::Numeric, bits, Lane::integer(lane.size()).ty());
    if lane.is_floating() { e.convert(Conversion::Bits, integer, lane.ty()) } else { integer }
}

/// For a call that has the operator, three classes and the length, then `N` operands and a mask.
fn masked<const N: usize>(
    b: &mut Builder<'_>,
    call: &Invocation,
    compute: impl FnOnce(&mut Builder<'_>, i64, [Node; N]) -> Option<Node>,
) -> Option<Node> {
    let [operator, class, mask_class, _, length] = call.first();
    let (operator, class) = (b.operator(operator)?, b.box_class(class, length)?);
    let mut operands: [Node; N] = std::array::from_fn(|index| call.arguments[5 + index]);
    for operand in &mut operands {
        *operand = b.unpack(class, *operand)?;
    }
    let mask = b.unpack_mask(class, mask_class, call.arguments[5 + N])?;
    let everywhere = compute(b, operator, operands)?;
    let result = b.e.blend(mask, everywhere, operands[0]);
    Some(b.pack(class, result))
}

fn apply(b: &mut Builder<'_>, operator: i64, x: Node, mut y: Node) -> Option<Node> {
    let (ty, is_floating) = (b.e.ty(x), b.e.species(x).lane.is_floating());
    let op = match operator {
        ADD => Vector::Binary(Binary::Add),
        SUB => Vector::Binary(Binary::Sub),
        MUL => Vector::Binary(Binary::Mul),
        DIV if is_floating => Vector::Binary(Binary::Div),
        DIV => {
            // The API has made sure that no lane of the divisor is zero.
            let check = b.e.anchor_here();
            return Some(portable::divide(&mut b.e, x, y, check));
        }
        MIN => Vector::Binary(Binary::Min),
        MAX => Vector::Binary(Binary::Max),
        AND => Vector::Binary(Binary::And),
        OR if !is_floating => Vector::Binary(Binary::Or),
        XOR => Vector::Binary(Binary::Xor),
        SHIFT_LEFT => Vector::Binary(Binary::Shl),
        SHIFT_RIGHT => Vector::Binary(Binary::Shr),
        UNSIGNED_SHIFT_RIGHT => Vector::Binary(Binary::UShr),
        ROTATE_LEFT => Vector::Binary(Binary::RotateLeft),
        ROTATE_RIGHT => {
            y = b.e.compute(Vector::Unary(Unary::Neg), &[y], ty);
            Vector::Binary(Binary::RotateLeft)
        }
        SATURATING_ADD => Vector::Bounded(Bounded::SaturatingAdd),
        SATURATING_SUB => Vector::Bounded(Bounded::SaturatingSub),
        UNSIGNED_SATURATING_ADD => Vector::Bounded(Bounded::UnsignedSaturatingAdd),
        UNSIGNED_SATURATING_SUB => Vector::Bounded(Bounded::UnsignedSaturatingSub),
        UNSIGNED_MIN => Vector::Bounded(Bounded::UnsignedMin),
        UNSIGNED_MAX => Vector::Bounded(Bounded::UnsignedMax),
        COMPRESS_BITS => return Some(portable::compress_bits(&mut b.e, x, y)),
        EXPAND_BITS => return Some(portable::expand_bits(&mut b.e, x, y)),
        _ => return b.unknown_operator(),
    };
    Some(b.e.compute(op, &[x, y], ty))
}
