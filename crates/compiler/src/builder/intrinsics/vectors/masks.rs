//! Comparisons, and the questions to a mask. Those are answered from its bits in a `long`.

use calix_ir::{Binary, Comparison, Conversion, Node, Type, Unary};

use super::operator::*;
use super::{Builder, Invocation};
use crate::portable::Portable;

/// The numbers by which `VectorSupport` names conditions.
const EQUAL: i64 = 0;
const GREATER: i64 = 1;
const ALL: i64 = 2;
const LESS: i64 = 3;
const NOT_EQUAL: i64 = 4;
const LESS_OR_EQUAL: i64 = 5;
const GREATER_OR_EQUAL: i64 = 7;
const UNSIGNED: i64 = 16;

pub(super) fn compare(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [condition, class, mask_class, _, length, x, y, mask] = call.first();
    let (condition, class) = (b.operator(condition)?, b.box_class(class, length)?);
    let (x, y, mask) = (b.unpack(class, x)?, b.unpack(class, y)?, b.unpack_mask(class, mask_class, mask)?);
    let (result_class, is_floating) = (b.box_class(mask_class, length)?, class.species().lane.is_floating());
    let less = if condition & UNSIGNED == 0 { Comparison::Less } else { Comparison::Below };
    let (comparison, [x, y], is_negated) = match condition & !UNSIGNED {
        EQUAL => (Comparison::Equal, [x, y], false),
        NOT_EQUAL => (Comparison::Equal, [x, y], true),
        LESS => (less, [x, y], false),
        GREATER => (less, [y, x], false),
        LESS_OR_EQUAL if is_floating => (Comparison::LessOrEqual, [x, y], false),
        GREATER_OR_EQUAL if is_floating => (Comparison::LessOrEqual, [y, x], false),
        LESS_OR_EQUAL => (less, [y, x], true),
        GREATER_OR_EQUAL => (less, [x, y], true),
        _ => return b.unknown_operator(),
    };
    let compared = b.e.compare_lanes(comparison, x, y);
    let holds = if is_negated { b.e.not_lanes(compared) } else { compared };
    let result = b.e.lanewise(Binary::And, holds, mask);
    Some(b.pack(result_class, result))
}

/// `allTrue` and `anyTrue`.
pub(super) fn test(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [condition, class, _, length, mask] = call.first();
    let (condition, class) = (b.operator(condition)?, b.box_class(class, length)?);
    let mask = b.unpack(class, mask)?;
    let bits = b.e.bits_of(mask);
    let test = if condition == ALL {
        let all = b.e.long((u64::MAX >> (64 - class.species().count())) as i64);
        b.e.compare(Comparison::Equal, bits, all)
    } else {
        !b.is_zero(bits)
    };
    Some(b.boolean(test))
}

pub(super) fn reduce(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [operator, class, _, length, mask] = call.first();
    let (operator, class) = (b.operator(operator)?, b.box_class(class, length)?);
    let mask = b.unpack(class, mask)?;
    let (bits, e) = (b.e.bits_of(mask), &mut b.e);
    let result = match operator {
        TO_LONG => bits,
        TRUE_COUNT => e.unary(Unary::BitCount, bits),
        FIRST_TRUE => {
            let bounded = e.binary_with(Binary::Or, bits, 1i64.checked_shl(class.species().count()).unwrap_or(0));
            e.unary(Unary::TrailingZeros, bounded)
        }
        LAST_TRUE => {
            let (top, above) = (e.int(63), e.unary(Unary::LeadingZeros, bits));
            e.binary(Binary::Sub, top, above)
        }
        _ => return b.unknown_operator(),
    };
    Some(e.convert(Conversion::Numeric, result, Type::Long))
}

/// The API asks only where the limit lies within the vector.
pub(super) fn first_lanes(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [class, _, length, offset, limit] = call.first();
    let class = b.box_class(class, length)?;
    let count = b.e.binary(Binary::Sub, limit, offset);
    let mask = b.e.first_lanes(class.species(), count);
    Some(b.pack(class, mask))
}
