//! Comparisons of numbers. The normal form has any constant on the right, and no `LessOrEqual` of integers.

use super::View;
use crate::fold::fold;
use crate::{Binary, Comparison, Division, Editor, Node, Op, Test, Type, Unary};

impl Editor<'_> {
    pub(super) fn simplify_comparison(&mut self, comparison: Comparison, x: Node, y: Node) -> Option<Test> {
        use Comparison::*;
        let ty = self.ty(x);
        if comparison == Equal && self.is_out_of_order(x, y) {
            return Some(self.compare(Equal, y, x));
        }
        match ty {
            Type::Ref => return self.simplify_same_object(x, y),
            Type::Meta => return self.simplify_same_metadata(x, y),
            Type::Float | Type::Double => return None,
            _ => {}
        }
        if let Some(outcome) = self.range(x).compare(comparison, self.range(y)) {
            return Some(self.truth(outcome));
        }
        let ((x_base, x_offset), (y_base, y_offset)) = (self.split_offset(x), self.split_offset(y));
        Some(match (comparison, self.as_integer(x), self.as_integer(y)) {
            (LessOrEqual, ..) => !self.compare(Less, y, x),
            _ if self.uncast(x) == self.uncast(y) => self.truth(comparison == Equal),
            // The stamps have decided the case where n + 1 wraps.
            (Less | Below, Some(n), _) => {
                let next = self.integer(ty, n.wrapping_add(1));
                !self.compare(comparison, y, next)
            }
            (_, _, Some(n)) => return self.simplify_with_constant(comparison, x, n),
            (Equal, ..) if x_base == y_base => self.truth(x_offset == y_offset),
            (Less, ..) if x_base == y_base && self.is_exact_sum(x) && self.is_exact_sum(y) => {
                self.truth(x_offset < y_offset)
            }
            _ if self.is_widened_int(x) && self.is_widened_int(y) => {
                self.compare(comparison, self.input(x, 0), self.input(y, 0))
            }
            (Less | Below, ..) if self.is_reduced_modulo(x, y) => self.truth(true),
            // a & (y - 1) lies in 0..y unless y is zero: the index into a hash table.
            (Below, ..) if self.range(y).min >= 0 && self.is_masked_below(x, y) => {
                let zero = self.integer(ty, 0);
                !self.compare(Equal, y, zero)
            }
            _ => return None,
        })
    }

    /// Whether what [`Graph::split_offset`](crate::Graph::split_offset) splits cannot wrap.
    fn is_exact_sum(&self, sum: Node) -> bool {
        self.split_offset(sum).1 == 0 || {
            let [base, offset] = self.args(sum);
            self.range(base).overflows(Binary::Add, self.range(offset)) == Some(false)
        }
    }

    fn is_reduced_modulo(&self, x: Node, modulus: Node) -> bool {
        self.op(x) == Op::Divide(Division::Remainder)
            && self.input(x, 1) == modulus
            && self.range(x).min >= 0
            && self.range(modulus).min >= 0
    }

    fn is_masked_below(&self, x: Node, bound: Node) -> bool {
        matches!(self.view(x), View::Binary(Binary::And, a, b) if [a, b].iter().any(|&mask| self.split_offset(mask) == (bound, -1)))
    }

    fn simplify_with_constant(&mut self, comparison: Comparison, x: Node, n: i64) -> Option<Test> {
        use Comparison::*;
        let ty = self.ty(x);
        let holds = |value| fold(Op::Compare(comparison), ty, Type::Condition, &[value, n]) == Some(1);
        match self.op(x) {
            Op::ThreeWay { unordered } => return self.simplify_three_way(x, unordered, [-1, 0, 1].map(holds)),
            Op::Select => {
                let [condition, a, b] = self.args(x);
                if let (Some(a), Some(b)) = (self.as_integer(a), self.as_integer(b)) {
                    return Some(if holds(a) == holds(b) {
                        self.truth(holds(a))
                    } else {
                        Test { condition, expects: holds(a) }
                    });
                }
            }
            _ => {}
        }
        let (comparison, x, n, expects) = match (comparison, self.view(x), n) {
            (Below, _, 1) => (Equal, x, 0, true),
            (Equal, ..) if n != 0 && self.range(x).maybe == n && n.count_ones() == 1 => (Equal, x, 0, false),
            (Equal, View::Binary(Binary::Sub | Binary::Xor, a, b), 0) => return Some(self.compare(Equal, a, b)),
            (Equal, View::With(Binary::Xor, a, m), _) => (Equal, a, m ^ n, true),
            (Equal, View::Unary(Unary::Neg, a), _) => (Equal, a, n.wrapping_neg(), true),
            (Equal, _, 0) if self.op(x) == Op::Divide(Division::Remainder) => {
                let [dividend, divisor, _] = self.args(x);
                let divisor = self.as_integer(divisor).filter(|&divisor| divisor > 0 && divisor.count_ones() == 1)?;
                (Equal, self.binary_with(Binary::And, dividend, divisor - 1), 0, true)
            }
            _ if self.is_widened_int(x) && Type::Int.wrap(n) == n => (comparison, self.input(x, 0), n, true),
            _ => return None,
        };
        let constant = self.integer(self.ty(x), n);
        let test = self.compare(comparison, x, constant);
        Some(if expects { test } else { !test })
    }

    /// The test that passes when a three-way comparison gives one of the accepted results among -1, 0 and 1.
    fn simplify_three_way(&mut self, node: Node, unordered: i8, accepted: [bool; 3]) -> Option<Test> {
        let [x, y] = self.args(node);
        // Each comparison is false for NaN, so take the set of results that lacks NaN's.
        let negated = accepted[(unordered + 1) as usize];
        let test = match accepted.map(|accepts| accepts != negated) {
            [false, false, false] => self.truth(false),
            [true, false, false] => self.compare(Comparison::Less, x, y),
            [true, true, false] => self.compare(Comparison::LessOrEqual, x, y),
            [false, true, false] => self.compare(Comparison::Equal, x, y),
            [false, true, true] => self.compare(Comparison::LessOrEqual, y, x),
            [false, false, true] => self.compare(Comparison::Less, y, x),
            [true, _, true] => return None,
        };
        Some(if negated { !test } else { test })
    }
}
