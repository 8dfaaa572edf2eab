//! Replaces the bounds checks of a counted loop by checks of the first and last index, ahead of the loop.
//!
//! ```text
//! for (i = from; i < to; i++) a[i + k]   =>   guard from + k >= 0; guard to - 1 + k < a.length; for (..)
//! ```
//!
//! The index must be `scale * counter + invariant`. The ends are computed in 64 bits, where nothing wraps: if both are
//! in bounds then so is every index between, and the 32-bit index equals the true one. A long index, as that
//! of a memory segment, may hold ints that were widened, whose own ends are checked not to wrap.
//!
//! A test of an address's alignment is made for the first iteration only, if no step changes its outcome.

use calix_ir::{Binary, Comparison, Control, Conversion, Editor, Node, Op, Position, RemarkKind, Test, Type, Unary};
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::loops::{Counter, Entry};

/// With no larger a scale, and a few terms, a 64-bit sum cannot wrap.
const MAX_SCALE: i64 = 1 << 20;
const MAX_DEPTH: u32 = 6;
/// From a long index below this, the few iterations that an int can count do not reach the end of the longs.
const LONG_REACH: i64 = 1 << 62;
/// The two guards ahead of a loop that repeats less often cost more than they save.
const MIN_TRIPS: f32 = 4.0;

pub fn run(e: &mut Editor) -> bool {
    if !e.may_loop {
        return false;
    }
    let control = Control::compute(e);
    let mut changed = false;
    for id in control.loops.keys().rev().filter(|&id| control.loops[id].trips >= MIN_TRIPS) {
        let Some(mut entry) = Entry::of(e, &control, id) else { continue };
        let counters = entry.counters(e);
        let mut added = FxHashSet::default();
        for &block in control.body(id) {
            // A check that only some iterations make often has a condition that keeps it in bounds.
            if counters.is_empty() || control.frequency(block) < control.frequency(entry.header) * 0.7 {
                continue;
            }
            for node in e.block(block).nodes.clone() {
                if matches!(e.op(node), Op::Guard { expects: true, .. })
                    && entry.may_speculate(e, node)
                    && let Some(tests) = counters.iter().find_map(|&counter| predicates(e, &mut entry, counter, node))
                {
                    replace(e, &entry, node, &tests, &mut added);
                    changed = true;
                }
            }
        }
    }
    changed
}

fn replace(e: &mut Editor, entry: &Entry, guard: Node, tests: &[Test], added: &mut FxHashSet<Test>) {
    if e.op(e.input(guard, 0)) == Op::Compare(Comparison::Below) {
        let text = format_args!("bounds check removed: the range is checked ahead of the loop");
        e.remark_as(RemarkKind::RangeCheckRemoved, guard, text);
    } else {
        e.remark_as(RemarkKind::CheckHoisted, guard, format_args!("test of alignment moved ahead of the loop"));
    }
    let position: Position = e.position(guard);
    for &test in tests {
        if e.decided(test).is_none() && added.insert(test) {
            entry.add_guard(e, test, position);
        }
    }
    e.rewrite(guard, Op::Anchor, &[], None);
}

/// The tests which, ahead of the loop, prove that the guard always passes.
fn predicates(e: &mut Editor, entry: &mut Entry, counter: Counter, guard: Node) -> Option<SmallVec<[Test; 5]>> {
    match e.op(e.input(guard, 0)) {
        Op::Compare(Comparison::Below) => range_predicates(e, entry, counter, guard),
        Op::Compare(Comparison::Equal) => Some(smallvec![alignment_predicate(e, entry, counter, guard)?]),
        _ => None,
    }
}

/// For `(address & mask) == 0`.
fn alignment_predicate(e: &mut Editor, entry: &mut Entry, counter: Counter, guard: Node) -> Option<Test> {
    let [masked, zero] = e.args(e.input(guard, 0));
    let (Op::Binary(Binary::And), &[address, mask], Some(0)) = (e.op(masked), e.inputs(masked), e.as_integer(zero))
    else {
        return None;
    };
    let mask = e.as_integer(mask).filter(|&mask| (1..MAX_SCALE).contains(&mask) && mask & (mask + 1) == 0)?;
    // An int that wraps keeps its low bits.
    let sum = Sum::of(e, entry, counter, address).filter(|sum| sum.scale.wrapping_mul(counter.stride) & mask == 0)?;
    e.position = e.position(guard);
    let first = widen(e, entry.first_value(e, counter.phi));
    let (address, zero) = (sum.at(e, first), e.long(0));
    let masked = e.binary_with(Binary::And, address, mask);
    Some(e.compare(Comparison::Equal, masked, zero)).filter(|&test| e.decided(test) != Some(false))
}

/// For `index <u length`.
fn range_predicates(e: &mut Editor, entry: &mut Entry, counter: Counter, guard: Node) -> Option<SmallVec<[Test; 5]>> {
    let [index, length] = e.args(e.input(guard, 0));
    if !entry.is_invariant(e, length) {
        return None;
    }
    let sum = Sum::of(e, entry, counter, index)?;
    e.position = e.position(guard);
    let first = widen(e, entry.first_value(e, counter.phi));
    let limit = widen(e, counter.limit);
    let mut last = e.binary_with(Binary::Add, limit, counter.slack());
    let mut tests = SmallVec::new();

    // Neither the counter nor the tested value may wrap, up to the step that ends the loop.
    let beyond = e.binary_with(Binary::Add, last, counter.stride);
    let rises = counter.stride > 0;
    let ahead = if rises { counter.offset.max(0) } else { counter.offset.min(0) };
    tests.push(fits_int(e, beyond, ahead, rises));
    tests.push(fits_int(e, first, counter.offset, counter.offset > 0));

    if !entry.control.dominates(counter.body, e.block_of(guard)?) {
        // The guard precedes the test, so it sees the first value that fails too.
        last = e.binary(if rises { Binary::Max } else { Binary::Min }, beyond, first);
    }
    if counter.stride.abs() > 1 {
        // The counter stops a whole number of strides from its start.
        let (distance, stride, check) =
            (e.binary(Binary::Sub, last, first), e.long(counter.stride.abs()), e.no_check());
        let distance = if rises { distance } else { e.unary(Unary::Neg, distance) };
        let excess = if counter.stride.abs().count_ones() == 1 {
            e.binary_with(Binary::And, distance, counter.stride.abs() - 1)
        } else {
            e.divide(calix_ir::Division::Remainder, distance, stride, check)
        };
        last = e.binary(if rises { Binary::Sub } else { Binary::Add }, last, excess);
    }
    let ends_of = |e: &mut Editor, sum: &Sum| {
        if rises == (sum.scale > 0) { [first, last] } else { [last, first] }.map(|end| sum.at(e, end))
    };
    for int in &sum.widened {
        let [low, high] = ends_of(e, int);
        tests.extend([fits_int(e, low, 0, false), fits_int(e, high, 0, true)]);
    }
    let ([low, high], length) = (ends_of(e, &sum), widen(e, length));
    tests.push(if e.ty(index) == Type::Int {
        let zero = e.long(0);
        !e.compare(Comparison::Less, low, zero)
    } else {
        let reach = e.long(LONG_REACH);
        e.compare(Comparison::Below, low, reach)
    });
    tests.push(e.compare(Comparison::Less, high, length));
    tests.iter().all(|&test| e.decided(test) != Some(false)).then_some(tests)
}

fn widen(e: &mut Editor, int: Node) -> Node {
    e.convert(Conversion::Numeric, int, Type::Long)
}

/// Tests that `value + offset` is not above the ints, or not below them.
fn fits_int(e: &mut Editor, value: Node, offset: i64, from_above: bool) -> Test {
    let bound = e.long(i64::from(if from_above { i32::MAX } else { i32::MIN }) - offset);
    !if from_above { e.compare(Comparison::Less, bound, value) } else { e.compare(Comparison::Less, value, bound) }
}

/// `scale * counter`, plus invariants with their factors. It equals an int modulo 2^32, and a long modulo 2^64 if none
/// of the ints in it wraps.
#[derive(Default)]
struct Sum {
    scale: i64,
    terms: SmallVec<[(Node, i64); 4]>,
    /// The ints in a long that vary, other than the counter.
    widened: Vec<Sum>,
}

impl Sum {
    fn of(e: &Editor, entry: &mut Entry, counter: Counter, node: Node) -> Option<Sum> {
        let mut sum = Sum::default();
        sum.add(e, entry, counter, node, 1, MAX_DEPTH)?;
        Some(sum).filter(|sum| sum.scale != 0)
    }

    fn add(
        &mut self,
        e: &Editor,
        entry: &mut Entry,
        counter: Counter,
        node: Node,
        factor: i64,
        depth: u32,
    ) -> Option<()> {
        let bare = e.uncast(node);
        if factor.unsigned_abs() > MAX_SCALE as u64 {
            return None;
        } else if let Some(invariant) = [node, bare].into_iter().find(|&node| entry.is_invariant(e, node)) {
            self.terms.push((invariant, factor));
            return Some(());
        } else if let Some(stride) = entry.stride(e, bare) {
            // Another phi that keeps step with the counter is `its first + ratio * (counter - the counter's first)`.
            let ratio = Some(stride / counter.stride)
                .filter(|ratio| stride % counter.stride == 0 && (ratio * factor).abs() <= MAX_SCALE)?;
            self.scale += ratio * factor;
            if bare != counter.phi {
                self.terms.extend([
                    (entry.first_value(e, bare), factor),
                    (entry.first_value(e, counter.phi), -ratio * factor),
                ]);
            }
            return Some(());
        } else if e.is_widened_int(bare) {
            let int = e.input(bare, 0);
            if e.uncast(int) != counter.phi {
                self.widened.push(Sum::of(e, entry, counter, int)?);
            }
            return self.add(e, entry, counter, int, factor, depth);
        }
        let (Op::Binary(op), &[x, y], Some(depth)) = (e.op(bare), e.inputs(bare), depth.checked_sub(1)) else {
            return None;
        };
        let mut add = |node, factor| self.add(e, entry, counter, node, factor, depth);
        match (op, e.as_integer(y)) {
            (Binary::Add, _) => add(x, factor).and(add(y, factor)),
            (Binary::Sub, _) => add(x, factor).and(add(y, -factor)),
            (Binary::Mul, Some(n)) => add(x, factor.checked_mul(n)?),
            (Binary::Shl, Some(n)) => add(x, factor.checked_mul(1 << (n & i64::from(e.ty(x).bits() - 1)))?),
            _ => None,
        }
    }

    /// The sum, as a long, for a value of the counter.
    fn at(&self, e: &mut Editor, counter: Node) -> Node {
        let mut total = e.binary_with(Binary::Mul, counter, self.scale);
        for &(term, factor) in &self.terms {
            let term = widen(e, term);
            let scaled = e.binary_with(Binary::Mul, term, factor);
            total = e.binary(Binary::Add, total, scaled);
        }
        total
    }
}
