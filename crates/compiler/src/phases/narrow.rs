//! Counts with an int in a loop that counts with a long, as loops over memory segments do.
//!
//! ```text
//! for (long i = a; i < b; i++) A(i)   =>   guard a and b are small; for (int j = (int) a; j < (int) b; j++) A((long) j)
//! ```
//!
//! The other loop phases know only int counters. A loop whose guard has failed keeps its long.

use calix_ir::{Binary, Comparison, Control, Conversion, Editor, Node, Op, Stamp, Type};

use super::loops::{Counter, Entry};

/// The guards ahead of a loop that repeats less often cost more than can be gained.
const MIN_TRIPS: f32 = 8.0;
const MAX_STEP: u64 = 1 << 20;
/// From ends within this distance of zero, neither a step nor the offset of the test leaves the ints.
const REACH: i64 = i32::MAX as i64 - 4 * MAX_STEP as i64;

pub fn run(e: &mut Editor) -> bool {
    if !e.may_loop {
        return false;
    }
    let control = Control::compute(e);
    let candidates = control.loops.iter().filter(|(_, data)| data.is_innermost && data.trips >= MIN_TRIPS);
    candidates.filter_map(|(id, _)| narrow(e, &mut Entry::of(e, &control, id)?)).count() > 0
}

fn narrow(e: &mut Editor, entry: &mut Entry) -> Option<()> {
    // Next to a call, a check or a test more costs nothing.
    if entry.nodes(e).any(|node| matches!(e.op(node), Op::Call { .. })) {
        return None;
    }
    let is_small = |counter: &Counter| counter.stride.unsigned_abs().max(counter.offset.unsigned_abs()) <= MAX_STEP;
    let counter = entry.counters_of(e, Type::Long).into_iter().find(is_small)?;
    let branch = e.terminator(e.predecessors(counter.body)[0]);
    e.position = e.position(branch);
    let first = entry.first_value(e, counter.phi);
    let tests = [first, counter.limit].map(|end| {
        let (shifted, span) = (e.binary_with(Binary::Add, end, REACH), e.long(2 * REACH));
        e.compare(Comparison::Below, shifted, span)
    });
    if !entry.may_speculate(e, branch) || tests.iter().any(|&test| e.decided(test) == Some(false)) {
        return None;
    }
    for test in tests {
        if e.decided(test).is_none() {
            entry.add_guard(e, test, e.position(branch));
        }
    }
    e.position = e.position(branch);
    e.remark(branch, format_args!("counted with an int in place of a long"));
    let phi = new_counter(e, entry, counter);
    let (value, limit) = (e.binary_with(Binary::Add, phi, counter.offset), to_int(e, counter.limit));
    // The counter's test is `value < limit` or its mirror image, with either outcome.
    let limit_is_right = (counter.stride > 0) != counter.is_inclusive;
    let (x, y) = if limit_is_right { (value, limit) } else { (limit, value) };
    let test = e.compare(Comparison::Less, x, y);
    e.set_operand(branch, 0, test.condition);
    if !test.expects {
        let tester = e.predecessors(counter.body)[0];
        e.block_mut(tester).successors.swap(0, 1);
    }
    let widened = e.convert(Conversion::Numeric, phi, Type::Long);
    e.replace(counter.phi, widened);
    Some(())
}

fn new_counter(e: &mut Editor, entry: &Entry, counter: Counter) -> Node {
    let (first, known) = (to_int(e, entry.first_value(e, counter.phi)), e.range(counter.phi));
    let [min, max] = [known.min, known.max].map(|end| end.clamp(i32::MIN.into(), i32::MAX.into()) as i32);
    let (edges, position) = (e.predecessors(entry.header).len(), e.position(counter.phi));
    let phi = e.new_phi(entry.header, &vec![first; edges], Stamp::int_range(min, max), position);
    let (next, way_in) =
        (e.binary_with(Binary::Add, phi, counter.stride), e.predecessor_index(entry.header, entry.preheader));
    (0..edges).filter(|&edge| edge != way_in).for_each(|edge| e.set_operand(phi, edge, next));
    phi
}

fn to_int(e: &mut Editor, long: Node) -> Node {
    e.convert(Conversion::Numeric, long, Type::Int)
}
