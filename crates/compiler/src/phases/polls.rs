//! Removes the polls without which the thread still stops after a bounded amount of work.
//!
//! An innermost loop that counts an int over a short distance, and does nothing of unbounded cost, needs none: the loop
//! around it, or the caller, has one. Where the distance is not known, a guard ahead of the loop guesses that it is
//! short, and that no stride steps over the end of the ints. Once that has failed, the poll stays, and `strips` takes
//! it out of most iterations.
//!
//! A method with no call and no poll left needs no check on entry either.

use calix_ir::{Binary, Comparison, Control, Conversion, Editor, Loop, Node, Op, Test, Type};

use super::loops::{Counter, Entry};

/// A longer body gains little from losing its poll.
const MAX_BODY: usize = 100;
/// Roughly the instructions that a loop may run between two polls.
const MAX_WORK: i64 = 1 << 26;

pub fn run(e: &mut Editor) -> bool {
    let control = Control::compute(e);
    let (mut unneeded, mut entry_polls, mut needs_entry_poll) = (Vec::new(), Vec::new(), false);
    for &block in &control.order {
        for node in e.block(block).nodes.clone() {
            match e.op(node) {
                Op::Poll
                    if control.is_reducible && control.loop_at(block).is_none_or(|id| bound(e, &control, id, node)) =>
                {
                    unneeded.push(node)
                }
                Op::Poll | Op::Call { .. } => needs_entry_poll = true,
                Op::EntryPoll => entry_polls.push(node),
                _ => {}
            }
        }
    }
    if !needs_entry_poll {
        unneeded.append(&mut entry_polls);
    }
    for &poll in &unneeded {
        e.remark(poll, format_args!("removed a poll: the work up to the next is bounded"));
        e.rewrite(poll, Op::Anchor, &[], None);
    }
    // The state of a loop's poll may have been the last use of something.
    unneeded.len() > usize::from(!needs_entry_poll)
}

/// How far the counter may move between two polls, unless each iteration needs one. It must not wrap.
pub(super) fn reach(e: &Editor, entry: &mut Entry, counter: Counter) -> Option<i64> {
    // A callee may have no poll of its own, and a leaf may copy a whole array.
    let is_cheap = |node| !matches!(e.op(node), Op::Call { .. } | Op::Leaf { .. } | Op::SpinWait | Op::Atomic(..));
    let is_unordered = |node| !matches!(e.op(node), Op::Load(access) if access.order.is_ordered());
    let may_go_without = entry.control.loops[entry.id].is_innermost
        && entry.nodes(e).count() <= MAX_BODY
        && entry.nodes(e).all(|node| is_cheap(node) && is_unordered(node));
    may_go_without.then(|| MAX_WORK / entry.size(e).max(1) as i64 * counter.stride.abs())
}

/// Tells whether the loop ends soon enough to do without `poll`, and adds the guard that this may take.
fn bound(e: &mut Editor, control: &Control, id: Loop, poll: Node) -> bool {
    let Some(mut entry) = Entry::of(e, control, id) else { return false };
    let mut candidates = Vec::new();
    for counter in entry.counters(e) {
        let Some(reach) = reach(e, &mut entry, counter) else { continue };
        // The value that is tested may have wrapped.
        let first = e.binary_with(Binary::Add, entry.first_value(e, counter.phi), counter.offset);
        let (low, high) = if counter.stride > 0 { (first, counter.limit) } else { (counter.limit, first) };
        if e.range(high).max - e.range(low).min <= reach && counter.is_finite(e) {
            return true;
        }
        candidates.push((counter, low, high, reach));
    }
    let candidate = candidates.first().filter(|_| entry.may_speculate(e, poll));
    let Some(&(counter, low, high, reach)) = candidate else { return false };
    e.position = e.position(poll);
    let tests = [is_within(e, low, high, reach), counter.ends(e)];
    if tests.iter().any(|&test| e.decided(test) == Some(false)) {
        return false;
    }
    for test in tests {
        if e.decided(test).is_none() {
            entry.add_guard(e, test, e.position(poll));
        }
    }
    true
}

/// Tests that `high` lies at most `reach` above `low`. It may also fail where `high` lies far below.
fn is_within(e: &mut Editor, low: Node, high: Node, reach: i64) -> Test {
    let fits_int = e.range(high).max - e.range(low).min <= i32::MAX.into();
    let [low, high] =
        [low, high].map(|end| if fits_int { end } else { e.convert(Conversion::Numeric, end, Type::Long) });
    let (distance, reach) = (e.binary(Binary::Sub, high, low), e.integer(e.ty(high), reach.min(i32::MAX.into())));
    !e.compare(Comparison::Less, reach, distance)
}
