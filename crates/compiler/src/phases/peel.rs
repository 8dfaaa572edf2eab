//! Puts a copy of a loop's first iteration ahead of it, where that makes the rest simpler.
//!
//! ```text
//! first = true; for (..) { if (!first) A; B; first = false; }   =>   if (..) { B; for (..) { A; B } }
//! ```
//!
//! It also serves an invariant guard that could not be hoisted, since the loop does not always reach it: the copy's
//! guard then covers the loop's.

use calix_ir::{Editor, Node, Op, Order, RemarkKind};

use super::copy::{Copier, Variation, for_each_loop};
use super::loads::locate;
use super::loops::{Entry, Kills};

const MAX_SIZE: usize = 100;
const MAX_GUEST_SIZE: usize = 600;
const MIN_TRIPS: f32 = 3.0;

pub fn run(e: &mut Editor) -> bool {
    for_each_loop(e, |e, entry| {
        let max_size = if e.settings.has_guest_frames { MAX_GUEST_SIZE } else { MAX_SIZE };
        let why = reason(e, entry).or_else(|| repeats_load(e, entry).then_some("what it loads holds for all others"));
        let Some(why) = why.filter(|_| entry.trips() >= MIN_TRIPS && entry.size(e) <= max_size) else {
            return false;
        };
        e.remark_as(
            RemarkKind::LoopPeeled,
            e.terminator(entry.header),
            format_args!("peeled the first iteration of a loop: {why}"),
        );
        let mut copier = Copier::new(e, entry);
        let (start, values) = copier.detach(e);
        let (end, values) = copier.iteration(e, start, &values, Variation::default());
        Copier::enter(e, end, &values, copier.header, &copier.phis);
        copier.finish(e);
        true
    })
}

fn reason(e: &Editor, entry: &mut Entry) -> Option<&'static str> {
    for node in entry.nodes(e).filter(|&node| matches!(e.op(node), Op::Guard { .. } | Op::Branch)) {
        let (condition, block) = (e.input(node, 0), e.block_of(node)?);
        let is_flag = |&input| {
            let phi = e.uncast(input);
            let next = |latch| e.resolve(e.input(phi, e.predecessor_index(entry.header, latch)));
            e.op(phi) == Op::Phi
                && e.block_of(phi) == Some(entry.header)
                && entry
                    .latches(e)
                    .all(|latch| e.op(next(latch)).is_constant() && next(latch) != entry.first_value(e, phi))
        };
        if e.inputs(condition).iter().any(is_flag) {
            return Some("a test of a flag is the same in all others");
        } else if e.op(node) != Op::Branch
            && entry.latches(e).all(|latch| entry.control.dominates(block, latch))
            && entry.is_invariant(e, condition)
        {
            return Some("its check holds for all others");
        }
    }
    None
}

/// A guest vouches for the class of a value from some point on, and no load through such a cast can be hoisted.
fn repeats_load(e: &Editor, entry: &mut Entry) -> bool {
    if !e.settings.has_guest_frames {
        return false;
    }
    let nodes: Vec<Node> = entry.nodes(e).collect();
    let kills = Kills::of(e, &nodes);
    let is_repeated = |node: Node| {
        let (Op::Load(access), Some(block)) = (e.op(node), e.block_of(node)) else { return false };
        locate(e, node, access).is_some_and(|location| location.nodes().all(|part| entry.is_invariant(e, part)))
            && !access.order.is_ordered()
            && !kills.disturbs(access.alias(), access.property, access.order == Order::Immutable)
            && entry.latches(e).all(|latch| entry.control.dominates(block, latch))
    };
    nodes.into_iter().any(is_repeated)
}
