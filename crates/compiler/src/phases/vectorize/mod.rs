//! Runs most iterations of a simple loop over arrays in vectors, ahead of the loop, which keeps the rest.
//!
//! ```text
//! for (i = a; i < b; i++) A(i)   =>   n = (b - a) & -8; Vector(n, A from a); for (i = a + n; i < b; i++) A(i)
//! ```
//!
//! The loop must have no guard, poll or branch left but its own test, so every access that it would make is in
//! bounds. It may count, and reduce integers to one value. Floating-point sums keep their order, and so stay scalar.

mod translate;

use calix_ir::{
    Alias, Binary, Comparison, Control, Conversion, Editor, Kernel, Node, Op, RemarkKind, Stamp, StepAction, Type,
};

use super::loops::{Counter, Entry};
use translate::Translation;

/// A loop that repeats less often spends its time in the remainder.
const MIN_TRIPS: f32 = 8.0;
const MAX_OVERLAP_TESTS: usize = 8;
/// The probability that the remainder goes on.
const REMAINDER: f32 = 0.75;

pub fn run(e: &mut Editor) -> bool {
    if !e.may_loop {
        return false;
    }
    let control = Control::compute(e);
    let candidates = control.loops.iter().filter(|(_, data)| data.is_innermost && data.trips >= MIN_TRIPS);
    candidates.filter_map(|(id, _)| vectorize(e, &mut Entry::of(e, &control, id)?)).count() > 0
}

fn vectorize(e: &mut Editor, entry: &mut Entry) -> Option<()> {
    let is_simple = |node| match e.op(node) {
        Op::Load(access) | Op::Store { access, .. } => !access.order.is_ordered(),
        op => matches!(op, Op::Anchor | Op::Forward | Op::Jump | Op::Branch),
    };
    if !entry.nodes(e).all(is_simple) || entry.nodes(e).filter(|&node| e.op(node) == Op::Branch).count() != 1 {
        return None;
    }
    // With an offset against the direction, the tested value could wrap where the counter does not.
    let counter = entry.counters(e).into_iter().find(|counter| counter.stride == 1 && counter.offset >= 0)?;
    let tester = e.predecessors(counter.body)[0];
    if e.predecessors(entry.header).len() != 2 {
        return None;
    }
    e.position = e.position(e.terminator(tester));
    let Translation { kernel, streams, scalars, accumulator } = Translation::of(e, entry)?;
    let count = iterations(e, entry, counter, kernel.lanes);
    let count = unless_overlapping(e, &kernel, &streams, count)?;

    let lanes = kernel.lanes;
    e.remark_as(RemarkKind::LoopVectorized, e.terminator(tester), format_args!("vectorized a loop: {lanes} lanes"));
    let inputs: Vec<_> = [count].into_iter().chain(streams.into_iter().flatten()).chain(scalars).collect();
    let (reduction, stamp) = (kernel.reduction, accumulator.map_or(Stamp::VOID, |phi| Stamp::of(e.ty(phi))));
    let (op, position) = (Op::Kernel(e.new_kernel(kernel)), e.position);
    let vector = e.new_node(op, &inputs, None, stamp, position);
    entry.add(e, vector);

    let edge = e.predecessor_index(entry.header, entry.preheader);
    for phi in e.block(entry.header).phis.clone() {
        let (step, op) = match (entry.stride(e, phi), reduction) {
            (Some(stride), _) => (e.binary_with(Binary::Mul, count, stride), Binary::Add),
            (None, Some((_, op))) if Some(phi) == accumulator => (vector, op),
            _ => continue,
        };
        let first = e.binary(op, entry.first_value(e, phi), step);
        e.set_operand(phi, edge, first);
    }
    for next in e.block(tester).successors.clone() {
        e.block_mut(next).probability = if next == counter.body { REMAINDER } else { 1.0 - REMAINDER };
    }
    Some(())
}

/// How many iterations pass the test, in whole vectors. It fits an int, since each has elements of its own.
fn iterations(e: &mut Editor, entry: &Entry, counter: Counter, lanes: u32) -> Node {
    let ends = [entry.first_value(e, counter.phi), counter.limit];
    let [first, limit] = ends.map(|end| e.convert(Conversion::Numeric, end, Type::Long));
    let distance = e.binary(Binary::Sub, limit, first);
    let count = e.binary_with(Binary::Add, distance, counter.slack() + 1);
    let count = e.binary_with(Binary::Max, count, 0);
    let count = e.convert(Conversion::Numeric, count, Type::Int);
    e.binary_with(Binary::And, count, i64::from(i32::MAX) & -i64::from(lanes))
}

/// Makes the count zero where vectors would reorder a store and another access to one element. That happens if the
/// access that comes later in the body runs ahead of the other by less than a vector.
fn unless_overlapping(e: &mut Editor, kernel: &Kernel, streams: &[[Node; 2]], mut count: Node) -> Option<Node> {
    let access = |action| match action {
        StepAction::Load(stream, kind) => Some((stream, Alias::array(kind), false)),
        StepAction::Store(stream, kind) => Some((stream, Alias::array(kind), true)),
        _ => None,
    };
    let accesses: Vec<_> = kernel.steps.iter().filter_map(|step| access(step.action)).collect();
    let (zero, reach, mut tests) = (e.int(0), e.int(kernel.lanes as i32 - 1), 0);
    for (index, &(later, alias, writes)) in accesses.iter().enumerate() {
        for &(earlier, ..) in accesses[..index].iter().filter(|other| other.1 == alias && (writes || other.2)) {
            let ([array, start], [other_array, other_start]) = (streams[later], streams[earlier]);
            let lead = difference(e, start, other_start);
            let gap = e.binary_with(Binary::Add, lead, -1);
            let (is_near, is_same) =
                (e.compare(Comparison::Below, gap, reach), e.compare(Comparison::Equal, array, other_array));
            let if_near = e.select(is_same, zero, count);
            let tested = e.select(is_near, if_near, count);
            tests += usize::from(std::mem::replace(&mut count, tested) != tested);
        }
    }
    (count != zero && tests <= MAX_OVERLAP_TESTS).then_some(count)
}

fn difference(e: &mut Editor, x: Node, y: Node) -> Node {
    match (e.split_offset(x), e.split_offset(y)) {
        ((base, offset), (other_base, other_offset)) if base == other_base => {
            e.integer(Type::Int, offset - other_offset)
        }
        _ => e.binary(Binary::Sub, x, y),
    }
}
