//! Puts a copy of a loop's first iteration ahead of it, where that makes the rest simpler.
//!
//! ```text
//! first = true; for (..) { if (!first) A; B; first = false; }   =>   if (..) { B; for (..) { A; B } }
//! ```
//!
//! It also serves an invariant guard that could not be hoisted, since the loop does not always reach it: the copy's
//! guard then covers the loop's.

use calix_ir::{Editor, Node, Op, Order, RemarkKind, Type};

use super::copy::{Copier, Variation, for_each_loop};
use super::loads::locate;
use super::loops::{Entry, Kills};

const MAX_SIZE: usize = 100;
const MAX_GUEST_SIZE: usize = 600;
const MAX_SIZE_FOR_OBJECTS: usize = 200;
const MIN_TRIPS: f32 = 3.0;

pub fn run(e: &mut Editor) -> bool {
    for_each_loop(e, |e, entry| {
        let max_size = if e.settings.has_guest_frames { MAX_GUEST_SIZE } else { MAX_SIZE };
        let why = reason(e, entry).or_else(|| repeats_load(e, entry).then_some("what it loads holds for all others"));
        let why = why.filter(|_| entry.trips() >= MIN_TRIPS && entry.size(e) <= max_size);
        why.map(|why| peel(e, entry, why)).is_some()
    })
}

/// Ahead of escape analysis, for `sum = ZERO; for (..) sum = sum.plus(x)`. The objects that such a loop makes dissolve
/// only if the one that it starts with is of their kind: new, and held by nothing else.
pub fn for_objects(e: &mut Editor) -> bool {
    for_each_loop(e, |e, entry| {
        let pays = entry.trips() >= MIN_TRIPS
            && e.block(entry.header).phis.iter().any(|&phi| is_renewed(e, entry, phi))
            && entry.size(e) <= MAX_SIZE_FOR_OBJECTS;
        pays.then(|| peel(e, entry, "the objects of all others can dissolve")).is_some()
    })
}

/// Whether a phi starts as an old or shared object, and each iteration replaces it by a new one that it keeps to itself.
fn is_renewed(e: &Editor, entry: &Entry, phi: Node) -> bool {
    if e.ty(phi) != Type::Ref {
        return false;
    }
    // The phi, and all that flows into it around the loop.
    let (mut carried, mut done) = (vec![phi], 0);
    while let Some(&node) = carried.get(done) {
        match e.block_of(node).filter(|&block| entry.control.contains(entry.id, block)).map(|_| e.op(node)) {
            Some(Op::New(_)) => {}
            Some(Op::Phi) if node == phi || e.block_of(node) != Some(entry.header) => {
                let edges = e.inputs(node).iter().zip(e.predecessors(e.block_of(node).expect("it has a block")));
                for input in edges.filter(|&(_, &from)| from != entry.preheader).map(|(&input, _)| e.uncast(input)) {
                    if input == phi {
                        return false;
                    } else if !carried.contains(&input) {
                        carried.push(input);
                    }
                }
            }
            _ => return false,
        }
        done += 1;
    }
    let is_carried = |&input: &Node| carried.contains(&e.uncast(input));
    let publishes = |node| match e.op(node) {
        Op::Store { access, .. } | Op::Atomic(_, access) => {
            e.inputs(node)[access.place.arity()..].iter().any(is_carried)
        }
        Op::Call { .. } => e.inputs(node).iter().any(is_carried),
        _ => false,
    };
    let first = e.uncast(entry.first_value(e, phi));
    let states = entry.nodes(e).filter_map(|node| e.state(node)).take(1);
    let mut states = states.flat_map(|state| std::iter::successors(Some(state), |&state| e.state(state)));
    let is_shared = states.any(|state| e.inputs(state).iter().any(|&value| e.uncast(value) == first));
    (is_shared || !matches!(e.op(first), Op::New(_))) && !entry.nodes(e).any(publishes)
}

fn peel(e: &mut Editor, entry: &Entry, why: &str) {
    let text = format_args!("peeled the first iteration of a loop: {why}");
    e.remark_as(RemarkKind::LoopPeeled, e.terminator(entry.header), text);
    let mut copier = Copier::new(e, entry);
    let (start, values) = copier.detach(e);
    let (end, values) = copier.iteration(e, start, &values, Variation::default());
    Copier::enter(e, end, &values, copier.header, &copier.phis);
    copier.finish(e);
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
