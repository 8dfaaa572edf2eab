//! Spells out what was kept whole for the sake of other phases: three-way comparisons, and divisions by constants.
//!
//! A division multiplies by a scaled reciprocal, as in Granlund and Montgomery, "Division by Invariant Integers using
//! Multiplication".

use calix_ir::{Binary, Comparison, Conversion, Division, Editor, Node, Op, Type, Unary};
use cranelift_entity::EntityRef;

pub fn run(e: &mut Editor) -> bool {
    let is_candidate = |&node: &Node| matches!(e.op(node), Op::ThreeWay { .. } | Op::Divide(_));
    let mut candidates: Vec<Node> = (0..e.node_count()).map(Node::new).filter(is_candidate).collect();
    if !candidates.is_empty() {
        let uses = super::dead_code::count_uses(e, &e.reverse_postorder());
        candidates.retain(|&node| uses[node] > 0);
    }
    let mut changed = false;
    for node in candidates {
        e.position = e.position(node);
        let (x, y) = (e.input(node, 0), e.input(node, 1));
        let lowered = match (e.op(node), e.as_integer(y)) {
            (Op::ThreeWay { unordered }, _) => Some(three_way(e, x, y, unordered.into())),
            (Op::Divide(op), Some(divisor)) if divisor != 0 => divide(e, op, x, divisor),
            _ => None,
        };
        if let Some(lowered) = lowered {
            e.replace(node, lowered);
            changed = true;
        }
    }
    changed
}

fn three_way(e: &mut Editor, x: Node, y: Node, unordered: i32) -> Node {
    let (low, high) = if unordered > 0 { (x, y) } else { (y, x) };
    let (equal, ordered) = (e.compare(Comparison::Equal, x, y), e.compare(Comparison::Less, low, high));
    let [zero, if_ordered, otherwise] = [0, -unordered, unordered].map(|value| e.int(value));
    let rest = e.select(equal, zero, otherwise);
    e.select(ordered, if_ordered, rest)
}

pub(super) fn divide(e: &mut Editor, op: Division, x: Node, divisor: i64) -> Option<Node> {
    let quotient = match op {
        Division::Quotient | Division::Remainder => {
            let magnitude = signed_quotient(e, x, divisor.unsigned_abs());
            if divisor < 0 { e.unary(Unary::Neg, magnitude) } else { magnitude }
        }
        _ if e.ty(x) == Type::Long || divisor == 1 => return None,
        _ => {
            let wide = e.convert(Conversion::ZeroExtend, x, Type::Long);
            let high = e.binary_with(Binary::UMulHigh, wide, (u64::MAX / Type::Int.unsigned(divisor) + 1) as i64);
            e.convert(Conversion::Numeric, high, Type::Int)
        }
    };
    if matches!(op, Division::Quotient | Division::UnsignedQuotient) {
        return Some(quotient);
    }
    let multiple = e.binary_with(Binary::Mul, quotient, divisor);
    Some(e.binary(Binary::Sub, x, multiple))
}

/// An int that is small and not negative needs no long product.
fn small_quotient(e: &mut Editor, x: Node, divisor: u64) -> Option<Node> {
    let range = Some(e.range(x)).filter(|range| range.ty == Type::Int && range.min >= 0)?;
    let (most, reciprocal) = (range.max as u64, |scale: u32| (1u64 << scale).div_ceil(divisor));
    let scale = (0..32).find(|&scale| (reciprocal(scale) * divisor - (1 << scale)) * most < 1 << scale)?;
    (reciprocal(scale) * most <= u32::MAX.into()).then(|| {
        let product = e.binary_with(Binary::Mul, x, reciprocal(scale) as i64);
        e.binary_with(Binary::UShr, product, scale.into())
    })
}

fn signed_quotient(e: &mut Editor, x: Node, divisor: u64) -> Node {
    let ty = e.ty(x);
    let bits = i64::from(ty.bits());
    let sign = e.binary_with(Binary::Shr, x, bits - 1);
    if divisor == 1 {
        return x;
    } else if divisor.is_power_of_two() {
        let shift = i64::from(divisor.trailing_zeros());
        let rounding = e.binary_with(Binary::UShr, sign, bits - shift);
        let rounded = e.binary(Binary::Add, x, rounding);
        return e.binary_with(Binary::Shr, rounded, shift);
    }
    if let Some(quotient) = small_quotient(e, x, divisor) {
        return quotient;
    }
    // The least scale at which the reciprocal's error, times any dividend, stays below one.
    let divisor = u128::from(divisor);
    let mut scale = bits;
    while divisor - (1 << scale) % divisor > 1 << (scale - bits + 1) {
        scale += 1;
    }
    let reciprocal = ((1 << scale) / divisor + 1) as i64;
    let floor = if ty == Type::Int {
        let wide = e.convert(Conversion::Numeric, x, Type::Long);
        let product = e.binary_with(Binary::Mul, wide, reciprocal);
        let shifted = e.binary_with(Binary::Shr, product, scale);
        e.convert(Conversion::Numeric, shifted, Type::Int)
    } else {
        let high = e.binary_with(Binary::MulHigh, x, reciprocal);
        let high = if reciprocal < 0 { e.binary(Binary::Add, high, x) } else { high };
        e.binary_with(Binary::Shr, high, scale - 64)
    };
    e.binary(Binary::Sub, floor, sign)
}
