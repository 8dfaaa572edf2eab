//! The conversions of half-precision numbers, without a branch, so that loops of them can become vectors.
//!
//! A half has 5 bits of exponent and 10 of fraction. A normal one is a float that is shifted and has another bias. For a
//! subnormal one, a floating-point addition does the shifting and the rounding.

use calix_ir::{Binary, Comparison, Constant, Conversion, Node, Type, Unary};

use super::{Builder, Family, Invocation};

pub(super) const FAMILIES: &[Family] =
    &[("java/lang/Float", &[("float16ToFloat", "", widen), ("floatToFloat16", "", narrow)])];

/// How many more bits of fraction a float has.
const SHIFT: i64 = 13;
const HALF_INFINITY: i64 = 0x7c00;
/// The difference of the biases, in a float's exponent.
const REBIAS: i64 = (127 - 15) << 23;
/// The least normal half, as a float.
const LEAST_NORMAL: i64 = REBIAS + (1 << 23);

fn widen(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let (half, e) = (call.arguments[0], &mut b.e);
    let magnitude = e.binary_with(Binary::And, half, 0x7fff);
    let shifted = e.binary_with(Binary::Shl, magnitude, SHIFT);
    let [normal, special, raised] =
        [REBIAS, 2 * REBIAS, LEAST_NORMAL].map(|add| e.binary_with(Binary::Add, shifted, add));
    let least = e.constant(Constant::Float(f32::from_bits(LEAST_NORMAL as u32)));
    let raised = e.convert(Conversion::Bits, raised, Type::Float);
    let subnormal = e.binary(Binary::Sub, raised, least);
    let subnormal = e.convert(Conversion::Bits, subnormal, Type::Int);
    let finite = select_below(b, magnitude, 0x400, [subnormal, normal]);
    let (bits, e) = (select_below(b, magnitude, HALF_INFINITY, [finite, special]), &mut b.e);
    let sign = e.binary_with(Binary::And, half, 0x8000);
    let sign = e.binary_with(Binary::Shl, sign, 16);
    let bits = e.binary(Binary::Or, bits, sign);
    Some(e.convert(Conversion::Bits, bits, Type::Float))
}

fn narrow(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let bits = b.e.convert(Conversion::Bits, call.arguments[0], Type::Int);
    let magnitude = b.e.binary_with(Binary::And, bits, 0x7fff_ffff);

    // Just under half a unit, and one more if the result would be odd: that rounds to even.
    let e = &mut b.e;
    let kept = e.binary_with(Binary::UShr, magnitude, SHIFT);
    let is_odd = e.binary_with(Binary::And, kept, 1);
    let rounded = e.binary_with(Binary::Add, magnitude, (1 << (SHIFT - 1)) - 1 - REBIAS);
    let rounded = e.binary(Binary::Add, rounded, is_odd);
    let normal = e.binary_with(Binary::Shr, rounded, SHIFT);
    let normal = e.binary_with(Binary::Min, normal, HALF_INFINITY);

    // The last place of 0.5 is that of the least half.
    let (absolute, offset) = (e.unary(Unary::Abs, call.arguments[0]), e.constant(Constant::Float(0.5)));
    let sum = e.binary(Binary::Add, absolute, offset);
    let sum = e.convert(Conversion::Bits, sum, Type::Int);
    let subnormal = e.binary_with(Binary::Sub, sum, 0.5f32.to_bits().into());

    // A NaN keeps a trace of each bit of its payload.
    let nan = [(0x7f_e000, SHIFT), (0x1ff0, 4), (0xf, 0)].into_iter().fold(
        e.integer(Type::Int, HALF_INFINITY),
        |nan, (mask, shift)| {
            let part = e.binary_with(Binary::And, bits, mask);
            let part = e.binary_with(Binary::UShr, part, shift);
            e.binary(Binary::Or, nan, part)
        },
    );

    let number = select_below(b, magnitude, LEAST_NORMAL, [subnormal, normal]);
    let (half, e) = (select_below(b, magnitude, i64::from(f32::INFINITY.to_bits()) + 1, [number, nan]), &mut b.e);
    let sign = e.binary_with(Binary::Shr, bits, 16);
    let sign = e.binary_with(Binary::And, sign, -0x8000);
    Some(e.binary(Binary::Or, half, sign))
}

fn select_below(b: &mut Builder<'_>, value: Node, limit: i64, [below, otherwise]: [Node; 2]) -> Node {
    let limit = b.e.integer(Type::Int, limit);
    let is_below = b.e.compare(Comparison::Less, value, limit);
    b.e.select(is_below, below, otherwise)
}
