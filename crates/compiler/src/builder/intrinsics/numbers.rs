//! `Math`, and the bit operations of the primitive types.

use calix_ir::{Binary, Comparison, Conversion, Division, Node, Op, Shape, Slot, Stamp, Type, Unary};

use super::{Builder, Expand, Family, Invocation};

pub(super) const FAMILIES: &[Family] = &[
    ("java/lang/Math", MATH),
    ("java/lang/StrictMath", MATH),
    ("java/lang/Integer", BITS),
    ("java/lang/Long", BITS),
    ("java/lang/Integer", &[("valueOf", "(I)", cached_box)]),
    ("java/lang/Long", &[("valueOf", "(J)", cached_box)]),
    ("java/lang/Short", &[("valueOf", "(S)", cached_box)]),
    ("java/lang/Character", &[("valueOf", "(C)", cached_box)]),
    ("java/lang/Short", &[("reverseBytes", "", |b, call| reverse_two_bytes(b, call, Binary::Shr))]),
    ("java/lang/Character", &[("reverseBytes", "", |b, call| reverse_two_bytes(b, call, Binary::UShr))]),
    (
        "java/lang/Float",
        &[
            ("floatToRawIntBits", "", |b, call| reinterpret(b, call, Type::Int)),
            ("intBitsToFloat", "", |b, call| reinterpret(b, call, Type::Float)),
        ],
    ),
    (
        "java/lang/Double",
        &[
            ("doubleToRawLongBits", "", |b, call| reinterpret(b, call, Type::Long)),
            ("longBitsToDouble", "", |b, call| reinterpret(b, call, Type::Double)),
        ],
    ),
    ("jdk/internal/util/Preconditions", &[("checkIndex", "", check_index)]),
];

const MATH: &[(&str, &str, Expand)] = &[
    ("abs", "", |b, call| unary(b, call, Unary::Abs)),
    ("sqrt", "", |b, call| unary(b, call, Unary::Sqrt)),
    ("floor", "", |b, call| unary(b, call, Unary::Floor)),
    ("ceil", "", |b, call| unary(b, call, Unary::Ceil)),
    ("rint", "", |b, call| unary(b, call, Unary::Rint)),
    ("min", "", |b, call| binary(b, call, Binary::Min)),
    ("max", "", |b, call| binary(b, call, Binary::Max)),
    ("multiplyHigh", "", |b, call| binary(b, call, Binary::MulHigh)),
    ("unsignedMultiplyHigh", "", |b, call| binary(b, call, Binary::UMulHigh)),
    ("fma", "", |b, call| Some(b.e.pure(Op::FusedMultiplyAdd, &call.arguments, b.e.ty(call.arguments[0])))),
    ("addExact", "", |b, call| exactly(b, Binary::Add, call.first())),
    ("subtractExact", "", |b, call| exactly(b, Binary::Sub, call.first())),
    ("multiplyExact", "(II)", |b, call| exactly(b, Binary::Mul, call.first())),
    ("multiplyExact", "(JJ)", |b, call| exactly(b, Binary::Mul, call.first())),
];

const BITS: &[(&str, &str, Expand)] = &[
    ("numberOfLeadingZeros", "", |b, call| unary(b, call, Unary::LeadingZeros)),
    ("numberOfTrailingZeros", "", |b, call| unary(b, call, Unary::TrailingZeros)),
    ("bitCount", "", |b, call| unary(b, call, Unary::BitCount)),
    ("reverseBytes", "", |b, call| unary(b, call, Unary::ReverseBytes)),
    ("compress", "", |b, call| binary(b, call, Binary::CompressBits)),
    ("expand", "", |b, call| binary(b, call, Binary::ExpandBits)),
    ("rotateLeft", "", |b, call| binary(b, call, Binary::RotateLeft)),
    ("rotateRight", "", rotate_right),
    ("compare", "", compare),
    ("compareUnsigned", "", compare_unsigned),
    ("divideUnsigned", "", |b, call| divide(b, call, Division::UnsignedQuotient)),
    ("remainderUnsigned", "", |b, call| divide(b, call, Division::UnsignedRemainder)),
];

fn unary(b: &mut Builder<'_>, call: &Invocation, op: Unary) -> Option<Node> {
    Some(b.e.unary(op, call.arguments[0]))
}

fn binary(b: &mut Builder<'_>, call: &Invocation, op: Binary) -> Option<Node> {
    let [x, y] = call.first();
    Some(b.e.binary(op, x, y))
}

fn reinterpret(b: &mut Builder<'_>, call: &Invocation, to: Type) -> Option<Node> {
    Some(b.e.convert(Conversion::Bits, call.arguments[0], to))
}

fn reverse_two_bytes(b: &mut Builder<'_>, call: &Invocation, shift: Binary) -> Option<Node> {
    let reversed = b.e.unary(Unary::ReverseBytes, call.arguments[0]);
    Some(b.e.binary_with(shift, reversed, 16))
}

fn rotate_right(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [x, distance] = call.first();
    let distance = b.e.unary(Unary::Neg, distance);
    Some(b.e.binary(Binary::RotateLeft, x, distance))
}

fn exactly(b: &mut Builder<'_>, op: Binary, [x, y]: [Node; 2]) -> Option<Node> {
    let overflows = b.e.test(Op::Overflows(op), &[x, y]);
    if b.evaluation.is_some() {
        // The guest node that catches the exception changes, so the next compilation does not get here.
        b.guard(!overflows, calix_code::Reason::Transfer)?;
    } else {
        b.require(!overflows)?;
    }
    Some(b.e.binary(op, x, y))
}

fn compare(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [x, y] = call.first();
    Some(b.e.three_way(x, y, 1))
}

fn compare_unsigned(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [x, y] = call.first();
    let (is_below, is_equal) = (b.e.compare(Comparison::Below, x, y), b.e.compare(Comparison::Equal, x, y));
    let (less, rest) = (b.e.int(-1), b.e.materialize(!is_equal));
    Some(b.e.select(is_below, less, rest))
}

fn divide(b: &mut Builder<'_>, call: &Invocation, op: Division) -> Option<Node> {
    let [x, y] = call.first();
    let is_zero = b.is_zero(y);
    let check = b.require(!is_zero)?;
    Some(b.e.divide(op, x, y, check))
}

/// The same test as that of an array access, so the one proves the other.
fn check_index(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [index, length] = call.first();
    b.require_non_negative(length)?;
    let is_within = b.e.compare(Comparison::Below, index, length);
    b.require(is_within)?;
    Some(index)
}

fn cached_box(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let class = b.host.method(call.method).holder;
    let (cache, field) = b.host.box_cache(class)?;
    let info = b.host.field(field);
    let slot = Slot { offset: info.offset, kind: crate::memory_kind(info.basic_type), field: Some(field) };
    let shape = b.e.intern_shape(Shape { class, length: None, slots: vec![slot], cache: Some(cache) });
    let (value, state) = (b.e.narrow(slot.kind, call.arguments[0]), b.state_before());
    Some(b.e.append(Op::Box(shape), &[value], Some(state), Stamp::exactly(class)))
}
