//! Drops the write barrier of a store of null, and of a store into an object allocated since the last safepoint.

use calix_ir::{Block, Editor, Node, Op, Place, sized_map};
use cranelift_entity::SecondaryMap;

pub fn run(e: &mut Editor) -> bool {
    // An allocation is a safepoint itself, so only the newest object is fresh.
    let mut fresh_at_end: SecondaryMap<Block, Option<Node>> = sized_map(e.block_count());
    for block in e.reverse_postorder() {
        let incoming = e.predecessors(block).iter().map(|&from| fresh_at_end[from]);
        let mut fresh = incoming.reduce(|a, b| a.filter(|_| a == b)).flatten();
        for index in 0..e.block(block).nodes.len() {
            let node = e.block(block).nodes[index];
            match e.op(node) {
                Op::New(_) | Op::NewArray => fresh = Some(node),
                Op::Store { access, barrier: true } => {
                    let is_in_object = matches!(access.place, Place::Field { .. } | Place::Element);
                    if (is_in_object && fresh == Some(e.uncast(e.input(node, 0))))
                        || e.stamp(e.input(node, access.place.arity())).is_null()
                    {
                        e.remark(node, format_args!("removed a write barrier"));
                        e.set_op(node, Op::Store { access, barrier: false });
                    }
                }
                op if op.is_safepoint() => fresh = None,
                _ => {}
            }
        }
        fresh_at_end[block] = fresh;
    }
    false
}
