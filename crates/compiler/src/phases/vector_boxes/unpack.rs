//! Reads the lanes of the boxes that were made elsewhere. They never change, so they are read once, and ahead of every
//! loop that has the box already.

use calix_ir::{Block, Control, Editor, Node, Op, ShapeId, Stamp};

use super::{first_lane, insert_before, payload_field};
use crate::phases::loops::Entry;
use crate::portable;

pub fn run(e: &mut Editor) -> bool {
    if !super::has_any(e) {
        return false;
    }
    let nodes = e.reverse_postorder().into_iter().flat_map(|block| e.block(block).nodes.iter().copied());
    let unpacks: Vec<_> = nodes.filter(|&node| matches!(e.op(node), Op::Unpack(_))).collect();
    let control = Control::compute(e);
    let mut known = Vec::<(Node, Block, Node)>::new();
    for node in unpacks {
        let (Op::Unpack(shape), &[object]) = (e.op(node), e.inputs(node)) else { unreachable!("it is an `Unpack`") };
        let (block, before) = earliest_place(e, &control, node, object);
        let is_same = |&&(other, home, lanes): &&(Node, Block, Node)| {
            other == e.uncast(object) && control.dominates(home, block) && e.ty(lanes) == e.ty(node)
        };
        let lanes = known.iter().find(is_same).map(|found| found.2);
        let lanes = lanes.unwrap_or_else(|| read(e, shape, node, before));
        known.push((e.uncast(object), block, lanes));
        e.replace(node, lanes);
    }
    true
}

/// The block in which to read, and the node before which.
fn earliest_place(e: &Editor, control: &Control, unpack: Node, object: Node) -> (Block, Node) {
    let mut place = (e.block_of(unpack).expect("it is fixed"), unpack);
    while let Some(mut entry) = control.innermost_loop(place.0).and_then(|id| Entry::of(e, control, id))
        && entry.is_invariant(e, object)
        && entry.is_worth_leaving(place.0)
    {
        place = (entry.preheader, e.terminator(entry.preheader));
    }
    place
}

fn read(e: &mut Editor, shape: ShapeId, unpack: Node, before: Node) -> Node {
    let (object, ty, position) = (e.input(unpack, 0), e.ty(unpack), e.position(unpack));
    e.position = position;
    let (field, (access, offset)) = (payload_field(e, shape), first_lane(e, unpack));
    let payload = e.new_node(Op::Load(field), &[object], None, Stamp::NON_NULL, position);
    let stamp = Stamp::of(portable::in_memory(ty).vector());
    let loaded = e.new_node(Op::VectorLoad(access), &[payload, offset], None, stamp, position);
    insert_before(e, before, &[payload, loaded]);
    portable::from_memory(e, loaded, ty)
}
