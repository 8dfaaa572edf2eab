//! Arithmetic and conversions.

use calix_classfile::Kind;
use calix_classfile::bytecode::BinaryOp;
use calix_code::{Reason, Stub};
use calix_ir::{Binary, Comparison, Conversion, Division, LeafEffect, Node, Op, Stamp, Test, Unary};

use super::Builder;
use super::types::value_type;

impl Builder<'_> {
    pub(super) fn binary(&mut self, op: BinaryOp, kind: Kind) -> Option<Node> {
        let y = self.pop(if op.is_shift() { Kind::Int } else { kind });
        let x = self.pop(kind);
        let op = match (op, kind) {
            (BinaryOp::Div, Kind::Int | Kind::Long) => return self.divide(Division::Quotient, x, y),
            (BinaryOp::Rem, Kind::Int | Kind::Long) => return self.divide(Division::Remainder, x, y),
            (BinaryOp::Rem, _) => {
                let stub = if kind == Kind::Float { Stub::FloatRemainder } else { Stub::DoubleRemainder };
                let leaf = Op::Leaf { stub, effect: LeafEffect::Pure };
                return Some(self.e.append(leaf, &[x, y], None, Stamp::of(value_type(kind))));
            }
            (BinaryOp::Add, _) => Binary::Add,
            (BinaryOp::Sub, _) => Binary::Sub,
            (BinaryOp::Mul, _) => Binary::Mul,
            (BinaryOp::Div, _) => Binary::Div,
            (BinaryOp::Shl, _) => Binary::Shl,
            (BinaryOp::Shr, _) => Binary::Shr,
            (BinaryOp::Ushr, _) => Binary::UShr,
            (BinaryOp::And, _) => Binary::And,
            (BinaryOp::Or, _) => Binary::Or,
            (BinaryOp::Xor, _) => Binary::Xor,
        };
        Some(self.e.binary(op, x, y))
    }

    fn divide(&mut self, op: Division, x: Node, y: Node) -> Option<Node> {
        let is_zero = self.is_zero(y);
        let check = self.check(!is_zero, Reason::DivisionByZero, Stub::ThrowDivisionByZero, &[])?;
        Some(self.e.divide(op, x, y, check))
    }

    pub(super) fn negate(&mut self, kind: Kind) -> Node {
        let x = self.pop(kind);
        self.e.unary(Unary::Neg, x)
    }

    pub(super) fn convert(&mut self, from: Kind, to: Kind) -> Node {
        let x = self.pop(from);
        self.e.convert(Conversion::Numeric, x, value_type(to))
    }

    pub(super) fn compare(&mut self, kind: Kind, unordered: i8) -> Node {
        let (y, x) = (self.pop(kind), self.pop(kind));
        self.e.three_way(x, y, if unordered > 0 { 1 } else { -1 })
    }

    pub(super) fn is_zero(&mut self, x: Node) -> Test {
        let zero = self.e.zero(self.e.ty(x));
        self.e.compare(Comparison::Equal, x, zero)
    }

    pub(super) fn is_negative(&mut self, x: Node) -> Test {
        let zero = self.e.zero(self.e.ty(x));
        self.e.compare(Comparison::Less, x, zero)
    }
}
