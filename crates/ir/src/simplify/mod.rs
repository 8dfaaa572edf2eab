//! The simplifier. It runs when a node is asked for, and again on every live node in each sweep of the graph.
//!
//! A request is folded if its inputs are constants or its stamp has one value, and else given to the rules of its
//! operation. No rule makes more operations than it is asked for. The normal form has constants on the right, other
//! commutative operands by ascending number, and no subtraction of a constant.

mod arithmetic;
mod conditions;
mod objects;

use calix_layout::object::MAX_ARRAY_LENGTH;

use crate::fold::fold;
use crate::{Binary, Conversion, Editor, Graph, IntStamp, Kind, Node, Op, Oracle, Stamp, Test, Type, Unary, Vector};

impl Editor<'_> {
    /// The simplest node for a pure value of type `ty`.
    pub fn pure(&mut self, op: Op, inputs: &[Node], ty: Type) -> Node {
        if let Some(bits) = self.fold_constants(op, inputs, ty) {
            return self.number(ty, bits);
        }
        let stamp = infer(op, inputs, ty, |input| self.stamp(input), self.oracle);
        if let Some(constant) = self.only_value(stamp) {
            return constant;
        }
        let simpler = match (op, inputs) {
            (Op::Unary(op), &[x]) => self.simplify_unary(op, x),
            (Op::Binary(op), &[x, y]) if commutes(op, ty) && self.is_out_of_order(x, y) => Some(self.binary(op, y, x)),
            (Op::Binary(op), &[x, y]) if ty.is_integer() => self.simplify_integer(op, x, y),
            (Op::Binary(op), &[x, y]) => self.simplify_floating(op, x, y),
            (Op::Divide(op), &[x, y, check]) => self.simplify_division(op, x, y, check),
            (Op::Convert(conversion), &[x]) => self.simplify_conversion(conversion, x, ty),
            (Op::Select, &[condition, x, y]) => self.simplify_select(condition, x, y),
            (Op::Vector(op), _) => self.simplify_vector(op, inputs, ty),
            (Op::ArrayLength, &[array]) => self.simplify_length(array),
            (Op::ClassOf, &[object]) => self.simplify_class_of(object),
            (Op::Metadata { offset, kind }, &[pointer, _]) => self.constant_metadata(pointer, offset, kind),
            _ => None,
        };
        simpler.unwrap_or_else(|| match op {
            Op::Unary(_) | Op::Binary(_) | Op::Divide(_) | Op::Convert(_) if !self.settings.numbers_values => {
                self.graph.new_node(op, inputs, None, stamp, self.position)
            }
            _ => self.intern(op, inputs, None, stamp),
        })
    }

    /// The simplest test for a condition.
    pub fn test(&mut self, op: Op, inputs: &[Node]) -> Test {
        if let Some(outcome) = self.fold_constants(op, inputs, Type::Condition) {
            return self.truth(outcome != 0);
        }
        let simpler = match (op, inputs) {
            (Op::Truth(value), _) => Some(self.truth(value)),
            (Op::Compare(comparison), &[x, y]) => self.simplify_comparison(comparison, x, y),
            (Op::Overflows(op), &[x, y]) => {
                let outcome = self.stamp(x).integer().overflows(op, self.stamp(y).integer());
                outcome.map(|outcome| self.truth(outcome))
            }
            (Op::IsNull, &[x]) => self.simplify_is_null(x),
            (Op::InstanceOf { class, or_null }, &[object]) => self.simplify_instance_of(object, class, or_null),
            (Op::IsSubtype, &[class, supertype]) => self.simplify_is_subtype(class, supertype),
            (Op::CanStore, &[array, value]) => self.simplify_can_store(array, value),
            _ => None,
        };
        simpler.unwrap_or_else(|| Test { condition: self.intern(op, inputs, None, Stamp::CONDITION), expects: true })
    }

    /// `value`, known to be within `stamp` from `check` on.
    pub fn cast(&mut self, value: Node, stamp: Stamp, check: Node) -> Node {
        let known = self.stamp(value);
        if known.implies(stamp, self.oracle) {
            return value;
        }
        // Stamps contradict only in code that cannot run, which must still get the kind of value that it expects.
        let stamp = known.intersect(stamp, self.oracle).unwrap_or(stamp);
        self.only_value(stamp).unwrap_or_else(|| self.intern(Op::Cast, &[value, check], None, stamp))
    }

    /// The constant that is the one value of a stamp.
    pub fn only_value(&mut self, stamp: Stamp) -> Option<Node> {
        match stamp {
            Stamp::Integer(stamp) => stamp.as_constant().map(|value| self.integer(stamp.ty, value)),
            _ => stamp.is_null().then(|| self.null()),
        }
    }

    fn fold_constants(&self, op: Op, inputs: &[Node], ty: Type) -> Option<i64> {
        let count = if matches!(op, Op::Divide(_)) { 2 } else { inputs.len() };
        let mut operands = [0; 3];
        for (operand, &input) in operands.iter_mut().zip(&inputs[..count]) {
            let Op::Const(bits) = self.op(input) else { return None };
            *operand = bits;
        }
        fold(op, self.ty(*inputs.first()?), ty, &operands[..count])
    }

    fn is_out_of_order(&self, x: Node, y: Node) -> bool {
        (self.op(x).is_constant(), x) > (self.op(y).is_constant(), y)
    }
}

fn commutes(op: Binary, ty: Type) -> bool {
    use Binary::*;
    matches!(op, Add | Mul | And | Or | Xor | MulHigh | UMulHigh) || (matches!(op, Min | Max) && ty.is_integer())
}

/// The stamp of a pure value, other than a constant or a cast, given those of its inputs.
pub fn infer(op: Op, inputs: &[Node], ty: Type, stamp_of: impl Fn(Node) -> Stamp, oracle: &dyn Oracle) -> Stamp {
    let integer = |node| stamp_of(node).integer();
    match (op, inputs) {
        (Op::Select, &[_, x, y]) => stamp_of(x).union(stamp_of(y), oracle),
        (Op::Metadata { kind: Kind::Ref, .. }, _) => Stamp::NON_NULL,
        (Op::Metadata { kind, .. }, _) => Stamp::of_kind(kind),
        _ if !ty.is_integer() => Stamp::of(ty),
        (Op::Unary(op), &[x]) => Stamp::Integer(integer(x).unary(op)),
        (Op::Binary(op), &[x, y]) => Stamp::Integer(integer(x).binary(op, integer(y))),
        (Op::Divide(op), &[x, y, _]) => Stamp::Integer(integer(x).divide(op, integer(y))),
        (Op::Convert(Conversion::ZeroExtend), &[x]) => Stamp::Integer(integer(x).zero_extended()),
        (Op::Convert(Conversion::Numeric), &[x]) => match stamp_of(x) {
            Stamp::Integer(stamp) => Stamp::Integer(stamp.converted(ty)),
            _ => Stamp::of(ty),
        },
        (Op::Vector(op), &[x]) => match (op, stamp_of(x).ty().species()) {
            (Vector::MaskToBits, Some(species)) if species.count() < 64 => {
                Stamp::Integer(IntStamp::range(ty, 0, (1 << species.count()) - 1))
            }
            (Vector::Extract(_) | Vector::Reduce(_), Some(species)) => Stamp::of_kind(species.lane.kind()),
            _ => Stamp::of(ty),
        },
        (Op::ThreeWay { .. }, _) => Stamp::int_range(-1, 1),
        (Op::ArrayLength, _) => Stamp::int_range(0, MAX_ARRAY_LENGTH),
        _ => Stamp::of(ty),
    }
}

/// The top of an integer expression, as the rules match it.
#[derive(Clone, Copy)]
enum View {
    Constant(i64),
    Unary(Unary, Node),
    Binary(Binary, Node, Node),
    /// A binary operation with a constant on the right.
    With(Binary, Node, i64),
    Other,
}

impl Graph {
    #[inline]
    fn view(&self, node: Node) -> View {
        match self.op(node) {
            Op::Const(value) => View::Constant(value),
            Op::Unary(op) => View::Unary(op, self.input(node, 0)),
            Op::Binary(op) => {
                let [x, y] = self.args(node);
                self.as_integer(y).map_or(View::Binary(op, x, y), |constant| View::With(op, x, constant))
            }
            _ => View::Other,
        }
    }

    /// An integer as a node plus a constant, which may be zero. The sum may wrap.
    #[inline]
    pub fn split_offset(&self, node: Node) -> (Node, i64) {
        if let View::With(Binary::Add, base, offset) = self.view(node) { (base, offset) } else { (node, 0) }
    }

    /// The stamp of an int or a long.
    #[inline]
    pub fn range(&self, node: Node) -> IntStamp {
        self.stamp(node).integer()
    }
}
