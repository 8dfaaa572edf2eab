//! Lets frame states describe the primitive slots of a guest frame by the values that lie in them in disguise.
//!
//! ```text
//! long[] { bits(x), zero-extended i }   =>   long[] { the double x, the int i in the lower half }
//! ```
//!
//! Otherwise the code would convert values that only a deoptimization reads.

use calix_ir::{Conversion, Editor, Inputs, Kind, Node, Op, Type};
use cranelift_entity::EntityRef;

pub fn run(e: &mut Editor) -> bool {
    let (uses, mut changed) = (super::dead_code::count_uses(e, &e.reverse_postorder()), false);
    for node in (0..e.node_count()).map(Node::new).filter(|&node| uses[node] > 0) {
        let Op::Virtual { number, shape } = e.op(node) else { continue };
        // A box is looked up in its cache by its value, and a short slot counts as signed there.
        if e.shape(shape).cache.is_some() || e.inputs(node).iter().all(|&value| unmask(e, value).is_none()) {
            continue;
        }
        let (mut shape, mut values) = (e.shape(shape).clone(), Inputs::from_slice(e.inputs(node)));
        for (slot, value) in shape.slots.iter_mut().zip(&mut values) {
            (*value, slot.kind) = unmask(e, *value).unwrap_or((*value, slot.kind));
        }
        let shape = e.intern_shape(shape);
        let unmasked = e.virtual_object(Op::Virtual { number, shape }, &values);
        e.replace(node, unmasked);
        changed = true;
    }
    changed
}

/// The value under the disguise of a long, and how to store it over zeros to the same effect.
fn unmask(e: &Editor, value: Node) -> Option<(Node, Kind)> {
    let Op::Convert(conversion) = e.op(value) else { return None };
    let inner = e.uncast(e.input(value, 0));
    match (conversion, e.ty(inner)) {
        (Conversion::Bits, Type::Double) => Some((inner, Kind::Double)),
        (Conversion::ZeroExtend, Type::Int) => Some((inner, Kind::Int)),
        _ => None,
    }
}
