//! Removes the polls without which the thread still stops after a bounded amount of work.
//!
//! An innermost loop that counts an int up to a limit, and does nothing of unbounded cost, needs none: the loop around
//! it, or the caller, has one. A method with no call and no poll left needs no check on entry either.

use calix_ir::{Control, Editor, Loop, Node, Op};

use super::loops::Entry;

/// A longer body would take too long for its 2^32 possible iterations, and gains little.
const MAX_BODY: usize = 100;

pub fn run(e: &mut Editor) -> bool {
    let control = Control::compute(e);
    let (mut unneeded, mut entry_polls, mut needs_entry_poll) = (Vec::new(), Vec::new(), false);
    for &block in &control.order {
        for &node in &e.block(block).nodes {
            match e.op(node) {
                Op::Poll
                    if control.is_reducible && control.loop_at(block).is_none_or(|id| is_bounded(e, &control, id)) =>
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

fn is_bounded(e: &Editor, control: &Control, id: Loop) -> bool {
    let nodes = || control.body(id).iter().flat_map(|&block| &e.block(block).nodes);
    // A callee may have no poll of its own, and a leaf may copy a whole array.
    let is_cheap =
        |&node: &Node| !matches!(e.op(node), Op::Call { .. } | Op::Leaf { .. } | Op::SpinWait | Op::Atomic(..));
    let is_unordered = |&node: &Node| !matches!(e.op(node), Op::Load(access) if access.order.is_ordered());
    control.loops[id].is_innermost
        && nodes().count() <= MAX_BODY
        && nodes().all(|node| is_cheap(node) && is_unordered(node))
        && Entry::of(e, control, id)
            .is_some_and(|mut entry| entry.counters(e).iter().any(|counter| counter.is_finite(e)))
}
