//! What the operations on vectors mean. A lane is held as in [`Op::Const`], and one of a mask as zero or minus one.

use super::{Bounded, Lane, Species, Vector};
use crate::{Binary, Comparison, Conversion, Op, Type, Unary};

/// The lanes of the result, given those of each input and the type of the first. A scalar counts as one lane.
/// `None` means that a shift count is out of range.
pub fn fold(op: Vector, from: Type, to: Type, inputs: &[&[i64]]) -> Option<Vec<i64>> {
    let species = from.species().or(to.species())?;
    let (lane, count) = (species.lane, species.count() as usize);
    let each = |compute: &dyn Fn(usize) -> Option<i64>| (0..count).map(compute).collect::<Option<Vec<_>>>();
    let result = to.species().map_or(lane, |species| species.lane);
    match (op, inputs) {
        (Vector::Broadcast, [[scalar]]) => each(&|_| Some(lane.wrap(*scalar))),
        (Vector::Unary(op), [x]) => each(&|i| unary(op, lane, x[i])),
        (Vector::Binary(op), [x, y]) => each(&|i| binary(op, lane, x[i], y[i])),
        (Vector::Shift(op), [x, [count]]) => each(&|i| binary(op, lane, x[i], *count)),
        (Vector::Bounded(op), [x, y]) => each(&|i| Some(bounded(op, lane, x[i], y[i]))),
        (Vector::FusedMultiplyAdd, [x, y, z]) => each(&|i| scalar(Op::FusedMultiplyAdd, lane, &[x[i], y[i], z[i]])),
        (Vector::Compare(comparison), [x, y]) => each(&|i| compare(comparison, lane, x[i], y[i])),
        (Vector::Blend, [mask, x, y]) => each(&|i| Some(if mask[i] == 0 { y[i] } else { x[i] })),
        (Vector::Convert, [x]) => each(&|i| convert(lane, result, x[i])),
        (Vector::ZeroExtend, [x]) => each(&|i| Some(lane.unsigned(x[i]) as i64)),
        (Vector::Reinterpret, [x]) => Some(reinterpret(lane, to.species()?, x)),
        (Vector::Permute, [x, indices]) => each(&|i| Some(x[indices[i] as usize % count])),
        (Vector::PermuteTwo, [x, y, indices]) => each(&|i| Some([*x, *y].concat()[indices[i] as usize % (2 * count)])),
        (Vector::Compress, [x, mask]) => each(&|i| Some(chosen(mask).nth(i).map_or(0, |source| x[source]))),
        (Vector::Expand, [x, mask]) => each(&|i| Some(chosen(mask).position(|it| it == i).map_or(0, |rank| x[rank]))),
        (Vector::Extract(index), [x]) => Some(vec![*x.get(usize::from(index))?]),
        (Vector::Reduce(op), [x]) => reduce(op, lane, x),
        (Vector::MaskToBits, [mask]) => Some(vec![chosen(mask).fold(0, |bits, index| bits | 1 << index)]),
        (Vector::BitsToMask, [[bits]]) => each(&|i| Some(-(bits >> i & 1))),
        _ => None,
    }
}

fn chosen(mask: &[i64]) -> impl Iterator<Item = usize> {
    (0..mask.len()).filter(|&index| mask[index] != 0)
}

fn scalar(op: Op, lane: Lane, operands: &[i64]) -> Option<i64> {
    crate::fold::fold(op, lane.ty(), lane.ty(), operands).map(|value| lane.wrap(value))
}

fn unary(op: Unary, lane: Lane, x: i64) -> Option<i64> {
    let (bits, spare) = (lane.unsigned(x), 64 - lane.bits());
    match op {
        Unary::LeadingZeros => Some((bits.leading_zeros() - spare).into()),
        Unary::TrailingZeros => Some(bits.trailing_zeros().min(lane.bits()).into()),
        Unary::BitCount => Some(bits.count_ones().into()),
        Unary::ReverseBytes => Some(x.swap_bytes() >> spare),
        _ => scalar(Op::Unary(op), lane, &[x]),
    }
}

fn binary(op: Binary, lane: Lane, x: i64, y: i64) -> Option<i64> {
    let (bits, width) = (lane.unsigned(x), i64::from(lane.bits()));
    match op {
        Binary::Shl | Binary::Shr | Binary::UShr if !(0..width).contains(&y) => None,
        Binary::UShr => Some(lane.wrap((bits >> y) as i64)),
        Binary::RotateLeft => {
            Some(lane.wrap((bits << (y & (width - 1)) | bits >> (y.wrapping_neg() & (width - 1))) as i64))
        }
        _ => scalar(Op::Binary(op), lane, &[x, y]),
    }
}

fn bounded(op: Bounded, lane: Lane, x: i64, y: i64) -> i64 {
    let (signed, unsigned) = ([x, y].map(i128::from), [x, y].map(|value| i128::from(lane.unsigned(value))));
    let half = 1 << (lane.bits() - 1);
    let exact = match op {
        Bounded::UnsignedMin => unsigned[0].min(unsigned[1]),
        Bounded::UnsignedMax => unsigned[0].max(unsigned[1]),
        Bounded::SaturatingAdd => (signed[0] + signed[1]).clamp(-half, half - 1),
        Bounded::SaturatingSub => (signed[0] - signed[1]).clamp(-half, half - 1),
        Bounded::UnsignedSaturatingAdd => (unsigned[0] + unsigned[1]).min(2 * half - 1),
        Bounded::UnsignedSaturatingSub => (unsigned[0] - unsigned[1]).max(0),
    };
    lane.wrap(exact as i64)
}

/// Extending the signs keeps the unsigned order too.
fn compare(comparison: Comparison, lane: Lane, x: i64, y: i64) -> Option<i64> {
    crate::fold::fold(Op::Compare(comparison), lane.ty(), Type::Condition, &[x, y]).map(|holds| -holds)
}

fn convert(from: Lane, to: Lane, x: i64) -> Option<i64> {
    if from == to {
        return Some(x);
    }
    crate::fold::fold(Op::Convert(Conversion::Numeric), from.ty(), to.ty(), &[x]).map(|value| to.wrap(value))
}

fn reinterpret(from: Lane, to: Species, x: &[i64]) -> Vec<i64> {
    let mut bytes = from.encode(x);
    bytes.resize(to.size() as usize, 0);
    to.lane.decode(&bytes)
}

fn reduce(op: Binary, lane: Lane, x: &[i64]) -> Option<Vec<i64>> {
    if x.len() == 1 {
        return Some(x.to_vec());
    }
    let (lower, upper) = x.split_at(x.len() / 2);
    let halved: Option<Vec<_>> = lower.iter().zip(upper).map(|(&x, &y)| binary(op, lane, x, y)).collect();
    reduce(op, lane, &halved?)
}
