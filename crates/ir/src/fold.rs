//! Java's arithmetic on the bits of numbers, held as in [`Op::Const`].

use crate::{Binary, Comparison, Conversion, Division, Op, Type, Unary};

/// The result of an arithmetic operation or condition whose first operand has type `from`. `None` means that it is no
/// such operation, or divides by zero.
pub fn fold(op: Op, from: Type, to: Type, operands: &[i64]) -> Option<i64> {
    Some(match (op, operands) {
        (Op::Unary(op), &[x]) if from.is_integer() => to.wrap(integer_unary(op, from, x)),
        (Op::Unary(op), &[x]) => floating_unary(op, from, x),
        (Op::Binary(op), &[x, y]) if from.is_integer() => to.wrap(integer_binary(op, from, x, y)),
        (Op::Binary(op), &[x, y]) => bits(to, floating_binary(op, real(from, x), real(from, y))),
        (Op::Divide(op), &[x, y, ..]) if y != 0 => to.wrap(divide(op, from, x, y)),
        (Op::FusedMultiplyAdd, &[x, y, z]) if from == Type::Float => {
            single(x).mul_add(single(y), single(z)).to_bits().into()
        }
        (Op::FusedMultiplyAdd, &[x, y, z]) => bits(to, real(from, x).mul_add(real(from, y), real(from, z))),
        (Op::Convert(conversion), &[x]) => convert(conversion, from, to, x),
        (Op::Compare(comparison), &[x, y]) => compare(comparison, from, x, y).into(),
        (Op::ThreeWay { .. }, &[x, y]) if from.is_integer() => x.cmp(&y) as i64,
        (Op::ThreeWay { unordered }, &[x, y]) => {
            real(from, x).partial_cmp(&real(from, y)).map_or(unordered.into(), |order| order as i64)
        }
        (Op::Overflows(op), &[x, y]) => {
            let exact = match op {
                Binary::Add => x.checked_add(y),
                Binary::Sub => x.checked_sub(y),
                _ => x.checked_mul(y),
            };
            exact.is_none_or(|exact| from.wrap(exact) != exact).into()
        }
        _ => return None,
    })
}

fn single(bits: i64) -> f32 {
    f32::from_bits(bits as u32)
}

/// A double has over twice the precision of a float, so rounding through it does not change one operation's result.
pub fn real(ty: Type, bits: i64) -> f64 {
    if ty == Type::Float { single(bits).into() } else { f64::from_bits(bits as u64) }
}

pub fn bits(ty: Type, value: f64) -> i64 {
    if ty == Type::Float { (value as f32).to_bits().into() } else { value.to_bits() as i64 }
}

fn integer_unary(op: Unary, ty: Type, x: i64) -> i64 {
    let spare = 64 - ty.bits();
    match op {
        Unary::Neg => x.wrapping_neg(),
        Unary::Not => !x,
        Unary::Abs => x.wrapping_abs(),
        Unary::LeadingZeros => (ty.unsigned(x).leading_zeros() - spare).into(),
        Unary::TrailingZeros => x.trailing_zeros().min(ty.bits()).into(),
        Unary::BitCount => ty.unsigned(x).count_ones().into(),
        Unary::ReverseBytes => x.swap_bytes() >> spare,
        Unary::ToByte => (x as i8).into(),
        Unary::ToShort => (x as i16).into(),
        Unary::ToChar => (x as u16).into(),
        Unary::Sqrt | Unary::Floor | Unary::Ceil | Unary::Rint => panic!("{op} of an integer"),
    }
}

fn floating_unary(op: Unary, ty: Type, x: i64) -> i64 {
    let sign = 1 << (ty.bits() - 1);
    match op {
        Unary::Neg => x ^ sign,
        Unary::Abs => x & !sign,
        Unary::Sqrt => bits(ty, real(ty, x).sqrt()),
        Unary::Floor => bits(ty, real(ty, x).floor()),
        Unary::Ceil => bits(ty, real(ty, x).ceil()),
        Unary::Rint => bits(ty, real(ty, x).round_ties_even()),
        _ => panic!("{op} of a floating-point number"),
    }
}

fn integer_binary(op: Binary, ty: Type, x: i64, y: i64) -> i64 {
    let count = y as u32 & (ty.bits() - 1);
    match op {
        Binary::Add => x.wrapping_add(y),
        Binary::Sub => x.wrapping_sub(y),
        Binary::Mul => x.wrapping_mul(y),
        Binary::Min => x.min(y),
        Binary::Max => x.max(y),
        Binary::And => x & y,
        Binary::Or => x | y,
        Binary::Xor => x ^ y,
        Binary::Shl => x << count,
        Binary::Shr => x >> count,
        Binary::UShr => (ty.unsigned(x) >> count) as i64,
        Binary::RotateLeft if ty == Type::Int => (x as i32).rotate_left(count).into(),
        Binary::RotateLeft => x.rotate_left(count),
        Binary::MulHigh => ((i128::from(x) * i128::from(y)) >> 64) as i64,
        Binary::UMulHigh => ((u128::from(x as u64) * u128::from(y as u64)) >> 64) as i64,
        Binary::CompressBits => compress_bits(x, ty.unsigned(y) as i64),
        Binary::ExpandBits => expand_bits(x, y),
        Binary::Div => panic!("an integer division needs a check"),
    }
}

pub fn compress_bits(x: i64, mask: i64) -> i64 {
    set_bits(mask).enumerate().fold(0, |packed, (index, place)| packed | (x >> place & 1) << index)
}

pub fn expand_bits(x: i64, mask: i64) -> i64 {
    set_bits(mask).enumerate().fold(0, |spread, (index, place)| spread | (x >> index & 1) << place)
}

fn set_bits(mask: i64) -> impl Iterator<Item = u32> {
    let rests = std::iter::successors(Some(mask), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(i64::trailing_zeros)
}

fn floating_binary(op: Binary, x: f64, y: f64) -> f64 {
    match op {
        Binary::Add => x + y,
        Binary::Sub => x - y,
        Binary::Mul => x * y,
        Binary::Div => x / y,
        Binary::Min | Binary::Max if x.is_nan() => x,
        Binary::Min | Binary::Max if y.is_nan() => y,
        Binary::Min => std::cmp::min_by(x, y, f64::total_cmp),
        Binary::Max => std::cmp::max_by(x, y, f64::total_cmp),
        _ => panic!("{op} of floating-point numbers"),
    }
}

fn divide(op: Division, ty: Type, x: i64, y: i64) -> i64 {
    match op {
        Division::Quotient => x.wrapping_div(y),
        Division::Remainder => x.wrapping_rem(y),
        Division::UnsignedQuotient => (ty.unsigned(x) / ty.unsigned(y)) as i64,
        Division::UnsignedRemainder => (ty.unsigned(x) % ty.unsigned(y)) as i64,
    }
}

/// Rust's casts from floating point saturate and take NaN to zero, as Java's do.
fn convert(conversion: Conversion, from: Type, to: Type, x: i64) -> i64 {
    match (conversion, to) {
        (Conversion::ZeroExtend, _) | (Conversion::Bits, Type::Float) => (x as u32).into(),
        (Conversion::Bits, Type::Int) => to.wrap(x),
        (Conversion::Bits, _) => x,
        (_, Type::Int) if from.is_floating() => (real(from, x) as i32).into(),
        (_, Type::Long) if from.is_floating() => real(from, x) as i64,
        (_, Type::Int | Type::Long) => to.wrap(x),
        _ if from.is_floating() => bits(to, real(from, x)),
        (_, Type::Float) => (x as f32).to_bits().into(),
        _ => bits(to, x as f64),
    }
}

fn compare(comparison: Comparison, ty: Type, x: i64, y: i64) -> bool {
    let order = if ty.is_floating() { real(ty, x).partial_cmp(&real(ty, y)) } else { Some(x.cmp(&y)) };
    order.is_some_and(|order| match comparison {
        Comparison::Equal => order.is_eq(),
        Comparison::Less => order.is_lt(),
        Comparison::LessOrEqual => order.is_le(),
        Comparison::Below => ty.unsigned(x) < ty.unsigned(y),
    })
}
