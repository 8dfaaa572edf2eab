//! How many iterations may run in vectors.

use calix_ir::{Binary, Comparison, Division, Editor, Node, Op, Test, Type};

use super::progression::{Progression, Progressions, widen};
use super::recipe::Recipe;
use super::{Refusal, overlap};
use crate::phases::loops::Entry;

const UNPOLLED_ITERATIONS: i64 = 1 << 26;
/// Only the longs within this distance of zero are counted, so that no difference of two wraps.
const LONG_REACH: i64 = 1 << 61;

/// The least of some longs, or zero if one of some tests fails. All are known ahead of the loop.
#[derive(Default)]
pub struct Count {
    limits: Vec<Node>,
    tests: Vec<Test>,
}

/// If all the tests pass, the vectors may run `count` iterations: a long, which may be negative.
pub struct Admission {
    pub count: Node,
    pub tests: Vec<Test>,
}

impl Count {
    /// Leaves only iterations in which the test passes, if those can be told ahead of the loop.
    pub fn require(&mut self, e: &mut Editor, entry: &mut Entry, progressions: &mut Progressions, test: Test) -> bool {
        if entry.is_invariant(e, test.condition) {
            self.add_test(test);
            return true;
        }
        let (Op::Compare(comparison), &[x, y]) = (e.op(test.condition), e.inputs(test.condition)) else { return false };
        let (Some(x), Some(y)) = (progressions.of(e, entry, x), progressions.of(e, entry, y)) else { return false };
        let (moving, bound, is_left) = match (x.step, y.step) {
            (_, 0) => (x, y.first, true),
            (0, _) => (y, x.first, false),
            _ => return false,
        };
        let bound = widen(e, bound);
        let bound = e.binary_with(Binary::Max, bound, -LONG_REACH - 2);
        let bound = e.binary_with(Binary::Min, bound, LONG_REACH + 2);
        let [below, above] = [-1, 1].map(|offset| Some(e.binary_with(Binary::Add, bound, offset)));
        let (low, high) = match (comparison, is_left, test.expects) {
            (Comparison::Less, true, true) => (None, below),
            (Comparison::Less, true, false) => (Some(bound), None),
            (Comparison::Less, false, true) => (above, None),
            (Comparison::Less, false, false) => (None, Some(bound)),
            (Comparison::Below, true, true) => (Some(e.long(0)), below),
            (Comparison::Below, false, false) => (Some(e.long(0)), Some(bound)),
            (Comparison::Equal, _, false) if moving.step > 0 => (None, below),
            (Comparison::Equal, _, false) => (above, None),
            _ => return false,
        };
        self.keep_within(e, moving, low, high);
        true
    }

    /// Leaves only iterations up to which the progression has neither wrapped nor left the longs `low..=high`.
    pub fn keep_within(&mut self, e: &mut Editor, moving: Progression, low: Option<Node>, high: Option<Node>) {
        let is_int = e.ty(moving.first) == Type::Int;
        let ends = if is_int { [i32::MIN.into(), i32::MAX.into()] } else { [-LONG_REACH, LONG_REACH] };
        let [low, high] = [(low, Binary::Max, ends[0]), (high, Binary::Min, ends[1])].map(|(given, tighter, end)| {
            let given = given.unwrap_or_else(|| e.long(end));
            e.binary_with(tighter, given, end)
        });
        let first = widen(e, moving.first);
        // An int that starts beyond the far end gives a limit below one.
        for (x, y, is_far) in [(first, low, moving.step < 0), (high, first, moving.step > 0)] {
            if !(is_far && is_int) {
                self.add_test(!e.compare(Comparison::Less, x, y));
            }
        }
        let (far, near, stride) = if moving.step > 0 { (high, first, moving.step) } else { (first, low, -moving.step) };
        if stride != 0 {
            let distance = e.binary(Binary::Sub, far, near);
            let distance = e.binary_with(Binary::Add, distance, stride);
            self.limits.push(if stride.count_ones() == 1 {
                e.binary_with(Binary::Shr, distance, stride.ilog2().into())
            } else {
                let (stride, check) = (e.long(stride), e.no_check());
                e.divide(Division::Quotient, distance, stride, check)
            });
        }
    }

    /// The vector loops never poll, so they may do only so much of a loop that does.
    pub fn keep_short(&mut self, e: &mut Editor) {
        self.limits.push(e.long(UNPOLLED_ITERATIONS));
    }

    fn add_test(&mut self, test: Test) {
        if !self.tests.contains(&test) {
            self.tests.push(test);
        }
    }

    pub fn finish(mut self, e: &mut Editor, recipe: &Recipe, lanes: u32) -> Result<Admission, Refusal> {
        self.limits.sort_unstable();
        self.limits.dedup();
        let count = self.limits.iter().copied().reduce(|x, y| e.binary(Binary::Min, x, y));
        let count = count.ok_or("it does not count towards a limit")?;
        if self.tests.iter().any(|&test| e.decided(test) == Some(false)) {
            return Err("an index or a counter starts out of its range");
        }
        overlap::tests(e, recipe, count, lanes)?.into_iter().for_each(|test| self.add_test(test));
        self.tests.retain(|&test| e.decided(test).is_none());
        let kept_scalar = i64::from(!recipe.overwritten.is_empty());
        Ok(Admission { count: e.binary_with(Binary::Sub, count, kept_scalar), tests: self.tests })
    }
}
