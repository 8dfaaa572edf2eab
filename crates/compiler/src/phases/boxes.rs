//! Removes what was there for escape analysis: checkpoints and the objects of fences go, and each box becomes the code of `valueOf`.

use calix_ir::{
    Access, Binary, Block, Comparison, Constant, Conversion, Editor, Kind, Node, Op, Order, Place, ShapeId, Stamp, Type,
};

pub fn run(e: &mut Editor) -> bool {
    let mut changed = false;
    for block in e.reverse_postorder() {
        for index in (0..e.block(block).nodes.len()).rev() {
            let node = e.block(block).nodes[index];
            match e.op(node) {
                Op::Checkpoint => drop(e.block_mut(block).nodes.remove(index)),
                op @ Op::Fence(_) if !e.inputs(node).is_empty() => e.rewrite(node, op, &[], None),
                Op::Box(shape) => expand(e, block, index, node, shape),
                _ => continue,
            }
            changed = true;
        }
    }
    changed
}

fn expand(e: &mut Editor, block: Block, index: usize, node: Node, shape: ShapeId) {
    let shape = e.shape(shape).clone();
    let (cache, slot) = (shape.cache.expect("a box has a cache"), shape.slots[0]);
    let (value, state, stamp) = (e.resolve(e.input(node, 0)), e.state(node), e.stamp(node));
    let merge = e.split_block(block, index + 1);
    e.block_mut(block).nodes.pop();
    e.position = e.position(node);
    e.switch_to(block);

    let array = e.constant(Constant::Object(cache.array));
    let (offset, length) = (e.binary_with(Binary::Sub, value, cache.low.into()), e.array_length(array));
    let length = e.convert(Conversion::Numeric, length, e.ty(value));
    let is_cached = e.compare(Comparison::Below, offset, length);
    let [cached, fresh] = e.branch(is_cached, 0.5);

    e.switch_to(cached);
    let address = [array, e.convert(Conversion::Numeric, offset, Type::Int), e.anchor_here()];
    let shared = e.load(Access::plain(Place::Element, Kind::Ref), &address, stamp);
    e.jump(merge);

    e.switch_to(fresh);
    let new = e.append(Op::New(shape.class), &[], state, stamp);
    let place = Place::Field { field: slot.field.expect("a box is no array"), offset: slot.offset };
    e.store(Access::plain(place, slot.kind), &[new], value);
    e.append(Op::Fence(Order::Freeze), &[], None, Stamp::VOID);
    e.jump(merge);

    e.rewrite(node, Op::Phi, &[shared, new], None);
    e.push_phi(merge, node);
}
