//! How many iterations may run in vectors.

use calix_ir::{Binary, Comparison, Division, Editor, Node, Op, Test, Type};

use super::Refusal;
use super::progression::{Progression, Progressions, widen};
use super::recipe::{Action, Recipe, Step, Stream};
use crate::phases::loops::Entry;

const MAX_OVERLAP_TESTS: usize = 16;
/// Only the longs within this distance of zero are counted, so that no difference of two wraps.
const LONG_REACH: i64 = 1 << 61;

/// The least of some longs, or zero if one of some tests fails. All are known ahead of the loop.
#[derive(Default)]
pub struct Count {
    limits: Vec<Node>,
    tests: Vec<Test>,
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

    fn add_test(&mut self, test: Test) {
        if !self.tests.contains(&test) {
            self.tests.push(test);
        }
    }

    /// The count, which may be negative, and the tests that must pass too.
    pub fn finish(mut self, e: &mut Editor, recipe: &Recipe, lanes: u32) -> Result<(Node, Vec<Test>), Refusal> {
        self.limits.sort_unstable();
        self.limits.dedup();
        let count = self.limits.iter().copied().reduce(|x, y| e.binary(Binary::Min, x, y));
        let count = count.ok_or("it does not count towards a limit")?;
        let access = |step: &Step| match step.action {
            Action::Load(stream) => Some((stream, false)),
            Action::Store(stream) => Some((stream, true)),
            _ => None,
        };
        let (accesses, allowed) =
            (Vec::from_iter(recipe.steps.iter().filter_map(access)), self.tests.len() + MAX_OVERLAP_TESTS);
        for (index, &(later, writes)) in accesses.iter().enumerate() {
            for &(earlier, _) in accesses[..index].iter().filter(|other| writes || other.1) {
                let meets = meet(e, earlier, later, count, lanes);
                if e.decided(meets) != Some(false) {
                    self.add_test(!meets);
                }
            }
        }
        if self.tests.iter().any(|&test| e.decided(test) == Some(false)) {
            return Err("an iteration depends on what one shortly before it did");
        } else if self.tests.len() > allowed {
            return Err("too many of its arrays could overlap");
        }
        self.tests.retain(|&test| e.decided(test).is_none());
        Ok((count, self.tests))
    }
}

/// Whether vectors could change the order of two accesses to one place.
fn meet(e: &mut Editor, earlier: Stream, later: Stream, count: Node, lanes: u32) -> Test {
    if !earlier.access.alias().overlaps(later.access.alias()) {
        return e.truth(false);
    }
    let [x, y] = [earlier, later].map(|stream| stream.first_offset(e));
    let (distance, window) = if earlier.byte_step() == later.byte_step() && earlier.size() == later.size() {
        // They do if the one that comes later in the body runs ahead of the other, by less than a vector.
        let lead = if later.byte_step() > 0 { difference(e, y, x) } else { difference(e, x, y) };
        (e.binary_with(Binary::Add, lead, -1), e.long(i64::from(lanes) * later.size() - 1))
    } else {
        let [(x, x_size), (y, y_size)] =
            [(earlier, x), (later, y)].map(|(stream, first)| extent(e, stream, first, count));
        let (end, sizes) = (e.binary(Binary::Add, x, x_size), e.binary(Binary::Add, x_size, y_size));
        let reach = e.binary(Binary::Sub, end, y);
        (e.binary_with(Binary::Add, reach, -1), e.binary_with(Binary::Add, sizes, -1))
    };
    let (is_near, is_same) =
        (e.compare(Comparison::Below, distance, window), e.compare(Comparison::Equal, earlier.base, later.base));
    let (if_same, no) = (e.materialize(is_near), e.int(0));
    match (e.decided(is_same), e.decided(is_near)) {
        (_, Some(true)) => is_same,
        _ => {
            let both = e.select(is_same, if_same, no);
            !e.compare(Comparison::Equal, both, no)
        }
    }
}

/// The lowest offset that a stream touches, and how many bytes it spans.
fn extent(e: &mut Editor, stream: Stream, first: Node, count: Node) -> (Node, Node) {
    let steps = e.binary_with(Binary::Add, count, -1);
    let way = e.binary_with(Binary::Mul, steps, stream.byte_step().abs());
    let lowest = if stream.byte_step() < 0 { e.binary(Binary::Sub, first, way) } else { first };
    (lowest, e.binary_with(Binary::Add, way, stream.size()))
}

fn difference(e: &mut Editor, x: Node, y: Node) -> Node {
    match (e.split_offset(x), e.split_offset(y)) {
        ((base, offset), (other, other_offset)) if base == other => e.long(offset.wrapping_sub(other_offset)),
        _ => e.binary(Binary::Sub, x, y),
    }
}
