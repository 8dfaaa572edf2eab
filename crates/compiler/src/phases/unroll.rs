//! Unrolls counted loops: fully if they repeat a few times that are known, and partly if they are small and long.
//!
//! ```text
//! for (i = a; i < b; i++) A(i)   =>   for (i = a; i < b - 1; i += 2) { A(i); A(i + 1) }  for (; i < b; i++) A(i)
//! ```

use calix_ir::{Binary, Comparison, Conversion, Editor, Node, Op, RemarkKind, Stamp, Test, Type};

use super::copy::{Copier, Variation, for_each_loop};
use super::loops::{Counter, Entry};

const MAX_KNOWN_TRIPS: usize = 16;
/// A loop that disappears may grow this many times larger than one that stays.
const FULL_ALLOWANCE: usize = 3;
const MAX_FACTOR: usize = 4;
/// The unrolled loop should repeat this often, or the rest of the iterations cost more than it saves.
const MIN_ROUNDS: f32 = 4.0;

pub fn fully(e: &mut Editor) -> bool {
    for_each_loop(e, |e, entry| {
        let Some(trips) = entry.counters(e).into_iter().filter_map(|counter| known_trips(e, entry, counter)).min()
        else {
            return false;
        };
        if trips * entry.size(e) > e.settings.unroll_limit * FULL_ALLOWANCE {
            return false;
        }
        e.remark_as(
            RemarkKind::LoopUnrolled,
            e.terminator(entry.header),
            format_args!("unrolled a loop fully: it repeats {trips} times"),
        );
        let mut copier = Copier::new(e, entry);
        let (mut block, mut values) = copier.detach(e);
        // The last copy runs up to the test that fails.
        for _ in 0..=trips {
            (block, values) = copier.iteration(e, block, &values, Variation::default());
        }
        e.switch_to(block);
        e.append(Op::Unreachable, &[], None, Stamp::VOID);
        copier.finish(e);
        true
    })
}

/// How often the counter's test passes.
fn known_trips(e: &Editor, entry: &Entry, counter: Counter) -> Option<usize> {
    let (first, last) =
        (e.as_integer(entry.first_value(e, counter.phi))?, e.as_integer(counter.limit)? + counter.slack());
    let trips = ((last - first) * counter.stride.signum()).div_euclid(counter.stride.abs()) + 1;
    let wraps = !counter.is_finite(e) || i32::try_from(first + counter.offset).is_err();
    Some(trips.max(0) as usize).filter(|&trips| trips <= MAX_KNOWN_TRIPS && !wraps)
}

pub fn partly(e: &mut Editor) -> bool {
    for_each_loop(e, |e, entry| {
        // Locks of neighbouring iterations can be coarsened; other safepoints cost more than the loop's test.
        let is_costly = |node| e.op(node).is_safepoint() && e.op(node) != Op::MonitorEnter;
        if entry.trips() < 2.0 * MIN_ROUNDS || entry.nodes(e).any(is_costly) {
            return false;
        }
        // With an offset against the direction, the counter could wrap where the tested value does not.
        let Some(counter) = entry.counters(e).into_iter().find(|counter| counter.offset * counter.stride >= 0) else {
            return false;
        };
        let factor =
            (e.settings.unroll_limit / entry.size(e)).min((entry.trips() / MIN_ROUNDS) as usize).min(MAX_FACTOR);
        if factor < 2 {
            return false;
        }
        unroll(e, entry, counter, 1 << factor.ilog2());
        true
    })
}

/// Puts the unrolled loop ahead of the original, which takes the iterations that are left.
fn unroll(e: &mut Editor, entry: &Entry, counter: Counter, factor: usize) {
    let tester = e.predecessors(counter.body)[0];
    let branch = e.terminator(tester);
    e.remark_as(RemarkKind::LoopUnrolled, branch, format_args!("unrolled a loop {factor} times"));
    let passes = Test { condition: e.input(branch, 0), expects: e.successors(tester)[0] == counter.body };

    let mut copier = Copier::new(e, entry);
    let (start, first) = copier.detach(e);
    let (header, phis) = copier.new_header(e, start, &first);
    let index = copier.phis.iter().position(|&phi| phi == counter.phi).expect("a counter is a phi of the header");
    e.position = e.position(branch);
    let end = end_of_room(e, counter, factor);
    let has_room = is_before(e, counter, phis[index], end);
    e.switch_to(header);
    let [mut block, rest] = e.branch(has_room, 1.0 - factor as f32 / entry.trips());
    copier.own(rest);
    let mut values = phis.clone();
    for _ in 0..factor {
        (block, values) = copier.iteration(e, block, &values, Variation { assumed: Some(passes), keeps_poll: false });
    }
    Copier::enter(e, block, &values, header, &phis);
    Copier::enter(e, rest, &phis, copier.header, &copier.phis);
    copier.finish(e);
    for next in e.block(tester).successors.clone() {
        e.block_mut(next).probability = 0.5;
    }
}

/// As a long: from any value before this one, the counter's own test will pass `factor` times.
pub(super) fn end_of_room(e: &mut Editor, counter: Counter, factor: usize) -> Node {
    let limit = e.convert(Conversion::Numeric, counter.limit, Type::Long);
    e.binary_with(Binary::Add, limit, counter.slack() + counter.stride.signum() - (factor as i64 - 1) * counter.stride)
}

/// Tests that a value of the counter comes before `bound`, a long that lies no further on than the ints do.
pub(super) fn is_before(e: &mut Editor, counter: Counter, value: Node, bound: Node) -> Test {
    let rises = counter.stride > 0;
    let bound = if rises {
        e.binary_with(Binary::Max, bound, i32::MIN.into())
    } else {
        e.binary_with(Binary::Min, bound, i32::MAX.into())
    };
    let bound = e.convert(Conversion::Numeric, bound, Type::Int);
    if rises { e.compare(Comparison::Less, value, bound) } else { e.compare(Comparison::Less, bound, value) }
}
