//! Gives a limit to a loop whose two counters run towards each other, so that it counts as the other phases expect.
//!
//! ```text
//! for (i = a, j = b; i < j; i++, j--)   =>   for (i = a, j = b; i < (a + b + 1) / 2; i++, j--)
//! ```

use calix_ir::{Binary, Comparison, Control, Conversion, Editor, Op, Type};

use super::loops::Entry;

/// The loops that repeat less often are not predicated.
const MIN_TRIPS: f32 = 4.0;

pub fn run(e: &mut Editor) -> bool {
    if !e.may_loop {
        return false;
    }
    let control = Control::compute(e);
    let candidates = control.loops.iter().filter(|(_, data)| data.trips >= MIN_TRIPS);
    candidates.filter_map(|(id, _)| limit(e, &Entry::of(e, &control, id)?)).count() > 0
}

/// While `i < j` neither step wraps, so the sum of the two stays what it was.
fn limit(e: &mut Editor, entry: &Entry) -> Option<()> {
    let branch = Some(e.terminator(entry.header)).filter(|&branch| e.op(branch) == Op::Branch)?;
    let condition = Some(e.input(branch, 0)).filter(|&condition| e.op(condition) == Op::Compare(Comparison::Less))?;
    let counters = e.args(condition).map(|counter| e.uncast(counter));
    let leaves_otherwise = !entry.control.contains(entry.id, e.successors(entry.header)[1]);
    (leaves_otherwise && counters.map(|counter| entry.stride(e, counter)) == [Some(1), Some(-1)]).then_some(())?;

    e.position = e.position(branch);
    let [low, high] = counters.map(|counter| {
        let first = entry.first_value(e, counter);
        e.convert(Conversion::Numeric, first, Type::Long)
    });
    let sum = e.binary(Binary::Add, low, high);
    let sum = e.binary_with(Binary::Add, sum, 1);
    let middle = e.binary_with(Binary::Shr, sum, 1);
    let middle = e.convert(Conversion::Numeric, middle, Type::Int);
    let test = Some(e.compare(Comparison::Less, counters[0], middle)).filter(|test| test.expects)?;
    e.remark(branch, format_args!("counted up to the place where two counters meet"));
    e.set_operand(branch, 0, test.condition);
    Some(())
}
