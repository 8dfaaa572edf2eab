//! Operations on the bits within each lane, in one step for each power of two below the lanes' width.

use calix_ir::{Binary, Editor, Node, Unary, Vector};

use super::{Portable, is_non_zero};

pub fn reverse_bits(e: &mut Editor, x: Node) -> Node {
    let within_bytes = [(1, 0x55), (2, 0x33), (4, 0x0f)].into_iter().fold(x, |x, (distance, lower)| {
        let lower = i64::from_le_bytes([lower; 8]);
        let (rising, falling) = (e.combine_with(Binary::And, x, lower), e.combine_with(Binary::UShr, x, distance));
        let risen = e.combine_with(Binary::Shl, rising, distance);
        let fallen = e.combine_with(Binary::And, falling, lower);
        e.combine(Binary::Or, risen, fallen)
    });
    e.compute(Vector::Unary(Unary::ReverseBytes), &[within_bytes], e.ty(x))
}

/// As `Integer.compress`.
pub fn compress_bits(e: &mut Editor, x: Node, chosen: Node) -> Node {
    let kept = e.combine(Binary::And, x, chosen);
    moves(e, chosen).into_iter().fold(kept, |x, (distance, moving)| move_down(e, x, moving, distance))
}

/// As `Integer.expand`.
pub fn expand_bits(e: &mut Editor, x: Node, chosen: Node) -> Node {
    let spread = moves(e, chosen).into_iter().rev().fold(x, |x, (distance, moving)| {
        let risen = e.combine_with(Binary::Shl, x, distance);
        let changes = e.combine(Binary::Xor, x, risen);
        let changes = e.combine(Binary::And, changes, moving);
        e.combine(Binary::Xor, x, changes)
    });
    e.combine(Binary::And, spread, chosen)
}

pub(super) fn leading_zeros(e: &mut Editor, x: Node) -> Node {
    let smeared = distances(e, x).fold(x, |x, distance| {
        let lower = e.combine_with(Binary::UShr, x, distance);
        e.combine(Binary::Or, x, lower)
    });
    let above = e.not_lanes(smeared);
    e.compute(Vector::Unary(Unary::BitCount), &[above], e.ty(x))
}

pub(super) fn trailing_zeros(e: &mut Editor, x: Node) -> Node {
    let (borrowed, zeros) = (e.combine_with(Binary::Add, x, -1), e.not_lanes(x));
    let below = e.combine(Binary::And, borrowed, zeros);
    e.compute(Vector::Unary(Unary::BitCount), &[below], e.ty(x))
}

pub(super) fn rotate_left(e: &mut Editor, x: Node, counts: Node) -> Node {
    let (rest, last) = (e.compute(Vector::Unary(Unary::Neg), &[counts], e.ty(x)), e.species(x).lane.bits() - 1);
    let [high, low] = [(Binary::Shl, counts), (Binary::UShr, rest)].map(|(op, counts)| {
        let counts = e.combine_with(Binary::And, counts, last.into());
        e.combine(op, x, counts)
    });
    e.combine(Binary::Or, high, low)
}

/// By another count in each lane.
pub(super) fn shift(e: &mut Editor, op: Binary, x: Node, counts: Node) -> Node {
    distances(e, x).fold(x, |x, distance| {
        let bit = e.combine_with(Binary::And, counts, distance);
        let (shifts, shifted) = (is_non_zero(e, bit), e.combine_with(op, x, distance));
        e.blend(shifts, shifted, x)
    })
}

/// A chosen bit moves down by the number of other bits below it. This gives, for each power of two, the bits that have
/// it in that number, in the places to which the lesser powers have moved them.
fn moves(e: &mut Editor, mut chosen: Node) -> Vec<(i64, Node)> {
    let gaps = e.not_lanes(chosen);
    let mut uncounted = e.combine_with(Binary::Shl, gaps, 1);
    let steps = distances(e, chosen).map(|distance| {
        let is_odd = distances(e, chosen).fold(uncounted, |parity, distance| {
            let lower = e.combine_with(Binary::Shl, parity, distance);
            e.combine(Binary::Xor, parity, lower)
        });
        let (moving, is_even) = (e.combine(Binary::And, is_odd, chosen), e.not_lanes(is_odd));
        (chosen, uncounted) = (move_down(e, chosen, moving, distance), e.combine(Binary::And, uncounted, is_even));
        (distance, moving)
    });
    steps.collect()
}

fn move_down(e: &mut Editor, x: Node, moving: Node, distance: i64) -> Node {
    let taken = e.combine(Binary::And, x, moving);
    let (left, moved) = (e.combine(Binary::Xor, x, taken), e.combine_with(Binary::UShr, taken, distance));
    e.combine(Binary::Or, left, moved)
}

fn distances(e: &Editor, x: Node) -> impl Iterator<Item = i64> + use<> {
    (0..e.species(x).lane.bits().ilog2()).map(|power| 1 << power)
}
