//! Operations that move values between lanes, as permutations by computed indices.

use calix_ir::{Binary, Conversion, Editor, Lane, Node, Species, Unary, Vector};

use super::{Portable, is_non_zero};

pub(super) fn permute_two(e: &mut Editor, x: Node, y: Node, indices: Node) -> Node {
    let which = e.combine_with(Binary::And, indices, e.species(x).count().into());
    let (is_second, first, second) = (is_non_zero(e, which), permute(e, x, indices), permute(e, y, indices));
    e.blend(is_second, second, first)
}

/// A chosen lane moves down by the number of other lanes below it. Those numbers make the same moves, a power of two at
/// a time, and so end where they tell how far up to look.
pub(super) fn compress(e: &mut Editor, x: Node, mask: Node) -> Node {
    if let Some(compressed) = move_by_nibbles(e, Binary::CompressBits, x, mask) {
        return compressed;
    }
    let species = e.species(x).integral();
    let (zero, gaps) = (e.splat(species.vector(), 0), e.not_lanes(mask));
    let gaps_below = count_up_to(e, gaps);
    let mut distances = e.blend(mask, gaps_below, zero);
    for step in (0..species.count().ilog2()).map(|power| 1 << power) {
        let bit = e.combine_with(Binary::And, distances, step);
        let moves = is_non_zero(e, bit);
        let moving = e.blend(moves, distances, zero);
        let (staying, moved) = (e.combine(Binary::Xor, distances, moving), from_above(e, moving, step));
        distances = e.combine(Binary::Or, staying, moved);
    }
    let (iota, bits) = (e.iota(species), e.bits_of(mask));
    let (sources, count) = (e.combine(Binary::Add, iota, distances), e.unary(Unary::BitCount, bits));
    let is_filled = e.first_lanes(species, count);
    e.permute_or_zero(x, sources, is_filled)
}

pub(super) fn expand(e: &mut Editor, x: Node, mask: Node) -> Node {
    if let Some(expanded) = move_by_nibbles(e, Binary::ExpandBits, x, mask) {
        return expanded;
    }
    let counts = count_up_to(e, mask);
    let sources = e.combine_with(Binary::Add, counts, -1);
    e.permute_or_zero(x, sources, mask)
}

/// The numbers of up to eight lanes fit an int, where the scalar operation moves them. Each has a fourth bit set, which
/// tells it from the zeros that fill up.
fn move_by_nibbles(e: &mut Editor, op: Binary, x: Node, mask: Node) -> Option<Node> {
    const NUMBERS: u32 = 0xfedc_ba98;
    let species = e.species(x).integral();
    if species.count() > 8
        || species.lane.size() < 4
        || !e.supports(Vector::Binary(Binary::UShr), species.vector(), species.vector())
    {
        return None;
    }
    let bits = e.bits_of(mask);
    let lowest = e.binary_with(Binary::ExpandBits, bits, 0x1111_1111);
    let (numbers, nibbles) = (e.long(NUMBERS.into()), e.binary_with(Binary::Mul, lowest, 15));
    let moved = e.binary(op, numbers, nibbles);
    let moved = e.convert(Conversion::Numeric, moved, species.lane.ty());
    let (everywhere, iota) = (e.broadcast(moved, species), e.iota(species));
    let places = e.combine_with(Binary::Mul, iota, 4);
    let sources = e.combine(Binary::UShr, everywhere, places);
    let marks = e.combine_with(Binary::And, sources, 8);
    let is_filled = is_non_zero(e, marks);
    Some(e.permute_or_zero(x, sources, is_filled))
}

/// In each lane, how many lanes are true up to it, itself included.
fn count_up_to(e: &mut Editor, mask: Node) -> Node {
    let species = e.species(mask);
    let [one, zero] = [1, 0].map(|number| e.splat(species.vector(), number));
    let ones = e.blend(mask, one, zero);
    (0..species.count().ilog2()).map(|power| 1 << power).fold(ones, |sums, step| {
        let has_lower = Vec::from_iter((0..species.count().into()).map(|lane: i64| -i64::from(lane >= step)));
        let (has_lower, lower) = (e.lanes(species.vector(), &has_lower), from_above(e, sums, -step));
        let lower = e.combine(Binary::And, lower, has_lower);
        e.combine(Binary::Add, sums, lower)
    })
}

/// Each lane gets the one that lies this far above it, around the end.
fn from_above(e: &mut Editor, integers: Node, distance: i64) -> Node {
    let iota = e.iota(e.species(integers));
    let sources = e.combine_with(Binary::Add, iota, distance);
    permute(e, integers, sources)
}

/// Narrow lanes that move in pairs do so as wider ones, which most machines permute faster.
pub(super) fn permute(e: &mut Editor, x: Node, indices: Node) -> Node {
    let species = e.species(x);
    let pair = |pair: &[i64]| (pair[0] % 2 == 0 && pair[1] == pair[0] + 1).then_some(pair[0] >> 1);
    let constant = e.as_lanes(indices).filter(|_| species.lane.size() < 4);
    let Some(pairs) = constant.and_then(|lanes| lanes.chunks(2).map(pair).collect::<Option<Vec<_>>>()) else {
        return e.compute(Vector::Permute, &[x, indices], e.ty(x));
    };
    let wider = Species::new(Lane::integer(2 * species.lane.size()), species.count() / 2);
    let (x, indices) = (e.reinterpret(x, wider), e.lanes(wider.vector(), &pairs));
    let permuted = permute(e, x, indices);
    e.reinterpret(permuted, species)
}
