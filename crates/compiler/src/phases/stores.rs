//! Removes a store that is overwritten before anything can see it, and a store of zero into fresh memory.
//!
//! ```text
//! p.x = a; q.y = b; p.x = c   =>   q.y = b; p.x = c
//! ```
//!
//! Whatever has a frame state can see all memory, since a lower tier may go on from there. So can another thread, after
//! a release.

use calix_ir::{Alias, Block, Editor, Node, Op, RemarkKind, sized_map};
use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::loads::{Location, locate};

type Locations = SmallVec<[Location; 4]>;

/// The most places that are remembered at once.
const CAPACITY: usize = 16;

pub fn run(e: &mut Editor) -> bool {
    let mut at_start: SecondaryMap<Block, Locations> = sized_map(e.block_count());
    let mut changed = false;
    for block in e.reverse_postorder().into_iter().rev() {
        // The header of a loop has not been visited yet, so nothing is overwritten beyond a back edge.
        let mut overwritten = e.successors(block).first().map_or_else(Locations::new, |&next| at_start[next].clone());
        overwritten.retain(|location| e.successors(block).iter().all(|&next| at_start[next].contains(location)));
        changed |= remove_overwritten(e, block, &mut overwritten);
        remove_zeros(e, block);
        at_start[block] = overwritten;
    }
    changed
}

fn remove_overwritten(e: &mut Editor, block: Block, overwritten: &mut Locations) -> bool {
    let mut changed = false;
    for index in (0..e.block(block).nodes.len()).rev() {
        let node = e.block(block).nodes[index];
        match e.op(node) {
            Op::Store { access, .. } if !access.order.is_ordered() => match locate(e, node, access) {
                Some(location) if overwritten.contains(&location) => {
                    e.remark_as(
                        RemarkKind::StoreRemoved,
                        node,
                        format_args!("removed a store: it is overwritten unseen"),
                    );
                    e.block_mut(block).nodes.remove(index);
                    changed = true;
                }
                location if overwritten.len() < CAPACITY => overwritten.extend(location),
                _ => {}
            },
            Op::Load(access) if !access.order.is_ordered() => {
                overwritten.retain(|location| !location.alias.overlaps(access.alias()))
            }
            Op::Fence(order) if !order.rules().releases => {}
            Op::Anchor | Op::Forward | Op::Jump | Op::Branch | Op::Switch(_) => {}
            _ => overwritten.clear(),
        }
    }
    changed
}

fn remove_zeros(e: &mut Editor, block: Block) {
    // The objects made since all memory was last killed, and the alias classes written since the first.
    let (mut fresh, mut written) = (SmallVec::<[Node; 4]>::new(), SmallVec::<[Alias; 8]>::new());
    let mut index = 0;
    while let Some(&node) = e.block(block).nodes.get(index) {
        match e.op(node) {
            Op::New(_) | Op::NewArray => fresh.push(node),
            _ if fresh.is_empty() => {}
            Op::Store { access, .. }
                if !access.order.is_ordered()
                    && e.op(e.resolve(e.input(node, access.place.arity()))) == Op::Const(0)
                    && locate(e, node, access)
                        .and_then(|location| location.object)
                        .is_some_and(|object| fresh.contains(&object))
                    && !written.contains(&access.alias()) =>
            {
                e.remark_as(
                    RemarkKind::StoreRemoved,
                    node,
                    format_args!("removed a store: a new object is zero already"),
                );
                e.block_mut(block).nodes.remove(index);
                continue;
            }
            op => match op.kills() {
                Some(Alias::Any) => fresh.clear(),
                Some(alias) if !written.contains(&alias) => written.push(alias),
                _ => {}
            },
        }
        index += 1;
    }
}
