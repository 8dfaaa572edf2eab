//! Keeps in a register what a loop both loads and stores at one place. The stores stay, so memory is right at every exit.
//!
//! ```text
//! for (..) this.sum += x   =>   s = this.sum; for (..) this.sum = s += x
//! ```

use calix_ir::{Access, Block, Control, Editor, Inputs, Node, Op, RemarkKind, Stamp};
use rustc_hash::FxHashMap;

use super::hoist::is_safe_ahead;
use super::loads::{Location, are_apart, forward, locate};
use super::loops::Entry;

/// More would not find registers.
const MAX_PLACES: usize = 4;

pub fn run(e: &mut Editor) -> bool {
    if !e.may_loop {
        return false;
    }
    let control = Control::compute(e);
    let mut changed = false;
    for id in control.loops.keys().filter(|&id| control.is_reducible && control.loops[id].is_innermost) {
        let Some(mut entry) = Entry::of(e, &control, id) else { continue };
        let mut promoted = 0;
        for load in entry.nodes(e).collect::<Vec<_>>() {
            if let Op::Load(access) = e.op(load)
                && promoted < MAX_PLACES
                && e.block_of(load)
                    .is_some_and(|block| control.frequency(block) >= control.frequency(entry.header) * 0.5)
                && is_safe_ahead(e, &mut entry, load, access)
                && let Some(location) = locate(e, load, access).filter(|&location| is_only_stored(e, &entry, location))
            {
                e.remark_as(RemarkKind::LoadRemoved, load, format_args!("removed a load: the loop carries the value"));
                promote(e, &entry, load, access, location);
                promoted += 1;
                changed = true;
            }
        }
    }
    changed
}

fn plain_location(e: &Editor, node: Node) -> Option<Location> {
    match e.op(node) {
        Op::Load(access) | Op::Store { access, .. } if !access.order.is_ordered() => locate(e, node, access),
        _ => None,
    }
}

/// Whether the loop changes the location, and only by plain stores that are seen to go there.
fn is_only_stored(e: &Editor, entry: &Entry, location: Location) -> bool {
    let mut killers = entry
        .nodes(e)
        .filter(|&node| e.op(node).kills().is_some_and(|alias| alias.overlaps(location.alias)))
        .peekable();
    let mut places = entry.nodes(e).filter_map(|node| plain_location(e, node));
    killers.peek().is_some()
        && places.all(|other| other != location || location.serves(other))
        && killers
            .all(|node| plain_location(e, node).is_some_and(|other| other == location || are_apart(e, other, location)))
}

fn promote(e: &mut Editor, entry: &Entry, load: Node, access: Access, location: Location) {
    let (address, position, stamp) = (Inputs::from_slice(e.inputs(load)), e.position(load), Stamp::of(e.ty(load)));
    let first = e.graph.new_node(Op::Load(access), &address, None, e.graph.stamp(load), position);
    entry.add(e, first);
    let carried = Inputs::from_elem(first, e.predecessors(entry.header).len());
    let carried = e.new_phi(entry.header, &carried, stamp, position);
    let mut at_end: FxHashMap<Block, Node> = FxHashMap::default();
    for &block in entry.control.body(entry.id) {
        let mut value = carried;
        if block != entry.header {
            let incoming: Inputs = e.predecessors(block).iter().map(|from| at_end[from]).collect();
            value = e.merge(block, &incoming);
        }
        let mut index = 0;
        while let Some(&node) = e.block(block).nodes.get(index) {
            match e.op(node) {
                _ if plain_location(e, node) != Some(location) => {}
                Op::Load(access) => forward(e, block, index, node, value, access),
                _ => value = e.narrow(access.kind, e.resolve(e.input(node, access.place.arity()))),
            }
            index += 1;
        }
        at_end.insert(block, value);
    }
    for latch in entry.latches(e).collect::<Vec<_>>() {
        let edge = e.predecessor_index(entry.header, latch);
        e.set_operand(carried, edge, at_end[&latch]);
    }
}
