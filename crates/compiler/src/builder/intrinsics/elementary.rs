//! The elementary functions of `Math`, as leaves that touch no memory. The lower tiers call the same functions.

use calix_code::Stub;
use calix_ir::{Binary, Comparison, LeafEffect, Node, Op, Stamp, Type, Unary};

use super::{Builder, Family, Invocation};

pub(super) const FAMILIES: &[Family] = &[(
    "java/lang/Math",
    &[
        ("sin", "", |b, call| leaf(b, call, Stub::Sine)),
        ("cos", "", |b, call| leaf(b, call, Stub::Cosine)),
        ("tan", "", |b, call| leaf(b, call, Stub::Tangent)),
        ("exp", "", |b, call| leaf(b, call, Stub::Exponential)),
        ("log", "", |b, call| leaf(b, call, Stub::Logarithm)),
        ("pow", "", power),
    ],
)];

fn leaf(b: &mut Builder<'_>, call: &Invocation, stub: Stub) -> Option<Node> {
    Some(b.e.append(Op::Leaf { stub, effect: LeafEffect::Pure }, &call.arguments, None, Stamp::of(Type::Double)))
}

fn power(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [base, exponent] = call.first();
    if b.e.op(exponent) == Op::Const(2f64.to_bits() as i64) {
        return Some(b.e.binary(Binary::Mul, base, base));
    } else if b.e.op(exponent) == Op::Const(0.5f64.to_bits() as i64) {
        let zero = b.e.zero(Type::Double);
        let (is_positive, root) = (b.e.compare(Comparison::Less, zero, base), b.e.unary(Unary::Sqrt, base));
        b.give_if(is_positive, 0.99, root)?;
    }
    leaf(b, call, Stub::Power)
}
