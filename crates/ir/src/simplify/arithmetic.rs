//! Algebra. Integer arithmetic wraps, so the laws of a ring hold at both widths; floating point has few laws.

use super::View;
use crate::fold::{bits, fold, real};
use crate::{Binary, Comparison, Conversion, Division, Editor, Kind, Node, Op, Stamp, Test, Type, Unary};

impl Editor<'_> {
    pub(super) fn simplify_unary(&mut self, op: Unary, x: Node) -> Option<Node> {
        let kept_bits = match op {
            Unary::ToByte => Some((Kind::Byte, 0xff)),
            Unary::ToShort => Some((Kind::Short, 0xffff)),
            Unary::ToChar => Some((Kind::Char, 0xffff)),
            _ => None,
        };
        if let Some((kind, mask)) = kept_bits {
            if self.stamp(x).implies(Stamp::of_kind(kind), self.oracle) {
                return Some(x);
            }
            return self.same_under_mask(x, mask).map(|inner| self.unary(op, inner));
        }
        let is_integer = self.ty(x).is_integer();
        match (op, self.view(x)) {
            (Unary::Neg | Unary::Not | Unary::ReverseBytes, View::Unary(inner, a)) if inner == op => Some(a),
            (Unary::Neg, View::Binary(Binary::Sub, a, b)) if is_integer => Some(self.binary(Binary::Sub, b, a)),
            (Unary::Abs, View::Unary(Unary::Abs | Unary::Neg, a)) => Some(self.unary(op, a)),
            (Unary::Abs, _) if is_integer && self.range(x).min >= 0 => Some(x),
            _ => None,
        }
    }

    /// An operand of `x` that agrees with it in the bits of `mask`.
    pub fn same_under_mask(&self, x: Node, mask: i64) -> Option<Node> {
        match self.view(x) {
            View::Unary(Unary::ToByte, a) if mask & !0xff == 0 => Some(a),
            View::Unary(Unary::ToShort | Unary::ToChar, a) if mask & !0xffff == 0 => Some(a),
            View::With(Binary::And, a, kept) if mask & !kept == 0 => Some(a),
            View::With(Binary::Or | Binary::Xor, a, changed) if mask & changed == 0 => Some(a),
            _ => None,
        }
    }

    pub(super) fn simplify_integer(&mut self, op: Binary, x: Node, y: Node) -> Option<Node> {
        use Binary::*;
        let ty = self.ty(x);
        if matches!(op, Shl | Shr | UShr | RotateLeft) {
            return self.simplify_shift(op, x, y);
        }
        let (a_stamp, b_stamp) = (self.range(x), self.range(y));
        Some(match (op, self.view(x), self.view(y)) {
            (Add | Sub | Xor, _, View::Constant(0)) | (Mul, _, View::Constant(1)) => x,
            (And | Or | Min | Max, ..) if x == y => x,
            (Sub | Xor, ..) if x == y => self.integer(ty, 0),
            // (a op m) op n => a op (m op n)
            (Add | Mul | And | Or | Xor | Min | Max, View::With(inner, a, m), View::Constant(n)) if inner == op => {
                self.binary_with(op, a, fold(Op::Binary(op), ty, ty, &[m, n])?)
            }

            (Add, View::Binary(Sub, a, b), _) if b == y => a, // (a - y) + y
            (Add, _, View::Binary(Sub, a, b)) if b == x => a,
            // (a + m) ± (b + n) => (a ± b) + (m ± n)
            (Add | Sub, View::With(Add, a, m), View::With(Add, b, n)) => {
                let rest = self.binary(op, a, b);
                self.binary_with(Add, rest, fold(Op::Binary(op), ty, ty, &[m, n])?)
            }
            (Add, _, View::Unary(Unary::Neg, b)) => self.binary(Sub, x, b),
            (Add, View::Unary(Unary::Neg, a), _) => self.binary(Sub, y, a),

            (Sub, _, View::Constant(n)) => self.binary_with(Add, x, n.wrapping_neg()),
            (Sub, View::Constant(0), _) => self.unary(Unary::Neg, y),
            (Sub, _, View::Unary(Unary::Neg, b)) => self.binary(Add, x, b),
            (Sub, View::Binary(Add, a, b), _) if b == y => a, // (a + y) - y
            (Sub, View::Binary(Add, a, b), _) if a == y => b,
            (Sub, _, View::Binary(Sub, a, b)) if a == x => b, // x - (x - b)
            (Sub, ..) if self.split_offset(x).0 == self.split_offset(y).0 => {
                self.integer(ty, self.split_offset(x).1.wrapping_sub(self.split_offset(y).1))
            }

            (Mul, _, View::Constant(-1)) => self.unary(Unary::Neg, x),
            (Mul, _, View::Constant(n)) if ty.unsigned(n).is_power_of_two() => {
                self.binary_with(Shl, x, n.trailing_zeros().into())
            }

            (And, ..) if a_stamp.maybe & !b_stamp.ones == 0 => x, // y keeps every bit that x may have
            (And, ..) if b_stamp.maybe & !a_stamp.ones == 0 => y,
            (And, _, View::Constant(0xffff_ffff)) if self.is_widened_int(x) => {
                self.convert(Conversion::ZeroExtend, self.input(x, 0), ty)
            }
            (And, _, View::Constant(mask)) => self.binary(And, self.same_under_mask(x, mask)?, y),

            (Or, ..) if b_stamp.maybe & !a_stamp.ones == 0 => x,
            (Or, ..) if a_stamp.maybe & !b_stamp.ones == 0 => y,
            (Or | Xor | Add, View::With(Shl, a, m), View::With(UShr, b, n))
            | (Or | Xor | Add, View::With(UShr, b, n), View::With(Shl, a, m))
                if a == b && m + n == ty.bits().into() =>
            {
                self.binary_with(RotateLeft, a, m)
            }
            (Or, View::Binary(Shl, a, m), View::Binary(UShr, b, n))
            | (Or, View::Binary(UShr, b, n), View::Binary(Shl, a, m))
                if a == b && (self.is_negated_count(m, n, ty) || self.is_negated_count(n, m, ty)) =>
            {
                self.binary(RotateLeft, a, m)
            }

            (Xor, _, View::Constant(-1)) => self.unary(Unary::Not, x),

            (Min | Max, ..) if a_stamp.max <= b_stamp.min => [x, y][usize::from(op == Max)],
            (Min | Max, ..) if b_stamp.max <= a_stamp.min => [y, x][usize::from(op == Max)],
            _ => return None,
        })
    }

    /// Whether, as shift counts, `x` is `-y`.
    fn is_negated_count(&self, x: Node, y: Node, ty: Type) -> bool {
        match self.view(x) {
            View::Unary(Unary::Neg, a) => a == y,
            View::Binary(Binary::Sub, a, b) => b == y && self.as_integer(a) == Some(ty.bits().into()),
            _ => false,
        }
    }

    pub fn is_widened_int(&self, x: Node) -> bool {
        self.op(x) == Op::Convert(Conversion::Numeric)
            && self.ty(x) == Type::Long
            && self.ty(self.input(x, 0)) == Type::Int
    }

    fn simplify_shift(&mut self, op: Binary, x: Node, count: Node) -> Option<Node> {
        use Binary::*;
        let ty = self.ty(x);
        let mask = i64::from(ty.bits() - 1);
        if op == Shr && self.range(x).min >= 0 {
            return Some(self.binary(UShr, x, count));
        }
        let Some(n) = self.as_integer(count) else {
            return self.same_under_mask(count, mask).map(|count| self.binary(op, x, count));
        };
        Some(match (op, self.view(x)) {
            _ if n == 0 => x,
            _ if n & mask != n => self.binary_with(op, x, n & mask),
            (Shr, View::With(Shr, a, m)) => self.binary_with(op, a, (m + n).min(mask)),
            (Shl | UShr, View::With(inner, a, m)) if inner == op && m + n <= mask => self.binary_with(op, a, m + n),
            (Shl, View::With(Shr | UShr, a, m)) if m == n => self.binary_with(And, a, -1 << n),
            (UShr, View::With(Shl, a, m)) if m == n => self.binary_with(And, a, (ty.unsigned(-1) >> n) as i64),
            (Shr, View::With(Shl, a, 24)) if n == 24 && ty == Type::Int => self.unary(Unary::ToByte, a),
            (Shr, View::With(Shl, a, 16)) if n == 16 && ty == Type::Int => self.unary(Unary::ToShort, a),
            // A shift that loses no bit is undone, as when a byte count becomes a count of chars again.
            (Shr, View::With(Shl, a, m))
                if m == n && self.range(a).min >= 0 && self.range(a).max >> (mask - n) == 0 =>
            {
                a
            }
            _ => return None,
        })
    }

    pub(super) fn simplify_floating(&mut self, op: Binary, x: Node, y: Node) -> Option<Node> {
        let ty = self.ty(x);
        let Op::Const(constant) = self.op(y) else { return None };
        let value = real(ty, constant);
        let reciprocal = bits(ty, 1.0 / value);
        let is_power_of_two = |value: f64| value.is_normal() && value.to_bits() << 12 == 0;
        match op {
            Binary::Mul | Binary::Div if value == 1.0 => Some(x),
            Binary::Sub if constant == 0 => Some(x),
            Binary::Mul if value == 2.0 => Some(self.binary(Binary::Add, x, x)),
            Binary::Div if is_power_of_two(value) && real(ty, reciprocal) * value == 1.0 => {
                let reciprocal = self.intern(Op::Const(reciprocal), &[], None, Stamp::of(ty));
                Some(self.binary(Binary::Mul, x, reciprocal))
            }
            _ => None,
        }
    }

    pub(super) fn simplify_division(&mut self, op: Division, x: Node, y: Node, check: Node) -> Option<Node> {
        use Division::*;
        let (ty, dividend, divisor) = (self.ty(x), self.range(x), self.range(y));
        let is_unsigned = matches!(op, UnsignedQuotient | UnsignedRemainder) || (dividend.min >= 0 && divisor.min >= 0);
        Some(match (op, self.as_integer(y)) {
            (Quotient, Some(1)) => x,
            (Quotient, Some(-1)) => self.unary(Unary::Neg, x),
            (Quotient | UnsignedQuotient, Some(n)) if is_unsigned && ty.unsigned(n).is_power_of_two() => {
                self.binary_with(Binary::UShr, x, n.trailing_zeros().into())
            }
            (Remainder | UnsignedRemainder, Some(n)) if is_unsigned && ty.unsigned(n).is_power_of_two() => {
                self.binary_with(Binary::And, x, n.wrapping_sub(1))
            }
            (Remainder | UnsignedRemainder, _) if dividend.min >= 0 && dividend.max < divisor.min => x,
            _ if !divisor.contains(0) && check != self.no_check() => {
                let check = self.no_check();
                self.divide(op, x, y, check)
            }
            _ => return None,
        })
    }

    pub(super) fn simplify_conversion(&mut self, conversion: Conversion, x: Node, to: Type) -> Option<Node> {
        use Conversion::*;
        let from = self.ty(x);
        match (conversion, self.op(x)) {
            _ if from == to => Some(x),
            (_, Op::Convert(inner)) if self.ty(self.input(x, 0)) == to => {
                let original = self.input(x, 0);
                let is_undone = match (inner, conversion, to, from) {
                    (Bits, Bits, ..) | (Numeric | ZeroExtend, Numeric, Type::Int, Type::Long) => true,
                    (Numeric, Numeric, Type::Int, Type::Double) => true,
                    (Numeric, Numeric, Type::Long, Type::Int) => {
                        self.range(original).min >= i32::MIN.into() && self.range(original).max <= i32::MAX.into()
                    }
                    _ => false,
                };
                is_undone.then_some(original)
            }
            // (float) Math.sqrt(f) rounds as the root of a float does.
            (Numeric, Op::Unary(Unary::Sqrt)) if to == Type::Float => {
                let widened = self.input(x, 0);
                let is_float = self.op(widened) == Op::Convert(Numeric) && self.ty(self.input(widened, 0)) == to;
                is_float.then(|| self.unary(Unary::Sqrt, self.input(widened, 0)))
            }
            _ => None,
        }
    }

    pub(super) fn simplify_select(&mut self, condition: Node, x: Node, y: Node) -> Option<Node> {
        let test = Test { condition, expects: true };
        if let Some(outcome) = self.decided(test) {
            return Some(if outcome { x } else { y });
        } else if x == y {
            return Some(x);
        }
        let selects_again = |node| self.op(node) == Op::Select && self.input(node, 0) == condition;
        if selects_again(x) {
            return Some(self.select(test, self.input(x, 1), y));
        } else if selects_again(y) {
            return Some(self.select(test, x, self.input(y, 2)));
        }
        let Op::Compare(comparison) = self.op(condition) else { return None };
        let [a, b] = self.args(condition);
        if !self.ty(a).is_integer() || self.ty(a) != self.ty(x) {
            return None;
        }
        // `a < n` and `a <= n - 1` are one condition.
        let is_bound = |node| {
            node == b
                || self
                    .as_integer(node)
                    .is_some_and(|n| n.checked_add(1).is_some_and(|n| self.as_integer(b) == Some(n)))
        };
        match (comparison, self.as_integer(x), self.as_integer(y)) {
            (Comparison::Less, ..) if x == a && is_bound(y) => Some(self.binary(Binary::Min, x, y)),
            (Comparison::Less, ..) if y == a && is_bound(x) => Some(self.binary(Binary::Max, x, y)),
            (Comparison::Less, ..) if y == a && self.as_integer(b) == Some(0) => {
                matches!(self.view(x), View::Unary(Unary::Neg, negated) if negated == a)
                    .then(|| self.unary(Unary::Abs, a))
            }
            (Comparison::Equal, ..) if (x, y) == (a, b) || (x, y) == (b, a) => Some(y),
            (Comparison::Equal, Some(0), Some(1)) if self.as_integer(b) == Some(0) && self.range(a).maybe == 1 => {
                Some(a)
            }
            _ => None,
        }
    }
}
