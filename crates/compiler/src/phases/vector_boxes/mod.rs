//! Removes the boxes of the Vector API.
//!
//! ```text
//! sum = phi(Pack a, Pack b); b = Unpack sum + x; return sum   =>   sum = phi(a, b); b = sum + x; return new Box(sum)
//! ```
//!
//! The API's objects are value-based: a program may not depend on their identity. So this phase can do what escape
//! analysis cannot. It merges a new box with an object from elsewhere by reading the lanes of that, lets several
//! variables share one box, and boxes a value again wherever it escapes.
//!
//! A *box* here is a `Pack`, or a phi that gets one and has a known class. Each has its lanes as a value, which replaces
//! every `Unpack` of it. A box that has no other use than frame states is described in them. One that has is allocated
//! where it is defined or where it is used, whichever runs less often.

pub mod unpack;
mod uses;

use calix_ir::{
    Access, Block, Control, Editor, Inputs, Kind, Node, Op, Order, Place, Shape, ShapeId, Slot, Stamp, VectorAccess,
};
use rustc_hash::{FxHashMap, FxHashSet};

use self::uses::{Use, Uses};
use crate::portable;

#[derive(Clone, Copy)]
struct Contents {
    shape: ShapeId,
    array_class: Node,
    lanes: Node,
}

/// In the order in which they were found.
#[derive(Default)]
struct Boxes {
    all: Vec<Node>,
    contents: FxHashMap<Node, Contents>,
}

pub fn run(e: &mut Editor) -> bool {
    if !has_any(e) {
        return false;
    }
    let mut boxes = Boxes::default();
    for block in e.reverse_postorder() {
        for &node in &e.block(block).nodes {
            if let Op::Pack(shape) = e.op(node) {
                let [lanes, array_class] = e.args(node);
                boxes.add(node, Contents { shape, array_class, lanes });
            }
        }
    }
    let control = Control::compute(e);
    boxes.add_phis(e, &control);
    boxes.connect_lanes(e, &control);
    let mut uses = Uses::find(e, &control, &boxes);
    let early = uses.choose_early(e, &control, &boxes);
    for &node in boxes.all.iter().filter(|node| !early.contains(node)) {
        allocate_at_uses(e, &control, boxes.contents[&node], uses.take(node));
    }
    settle_definitions(e, &boxes, &early);
    true
}

/// Whether the graph ever had a `Pack` or an `Unpack` that is not lowered yet. It may be in dead code.
pub fn has_any(e: &Editor) -> bool {
    (0..e.node_count() as u32).any(|number| matches!(e.op(Node::from_u32(number)), Op::Pack(_) | Op::Unpack(_)))
}

impl Boxes {
    fn add(&mut self, node: Node, contents: Contents) {
        self.all.push(node);
        self.contents.insert(node, contents);
    }

    /// The box that a value is, under its casts.
    fn under(&self, e: &Editor, value: Node) -> Option<(Node, Contents)> {
        let bare = e.uncast(value);
        Some((bare, *self.contents.get(&bare)?))
    }

    /// Gives each phi of boxes a phi of lanes, which has no inputs yet.
    fn add_phis(&mut self, e: &mut Editor, control: &Control) {
        let phis = control.order.iter().flat_map(|&block| e.block(block).phis.iter().map(move |&phi| (block, phi)));
        let mut open: Vec<_> = phis.filter(|&(_, phi)| e.stamp(phi).exact_class().is_some()).collect();
        loop {
            let count = open.len();
            open.retain(|&(block, phi)| {
                let mut inputs = e.inputs(phi).iter().filter_map(|&input| Some(self.under(e, input)?.1));
                let fits = |contents: &Contents| e.stamp(phi) == Stamp::exactly(e.shape(contents.shape).class);
                let Some(contents) = inputs.find(fits) else { return true };
                let (stamp, position) = (e.stamp(contents.lanes), e.position(phi));
                self.add(phi, Contents { lanes: e.new_phi(block, &[], Stamp::of(stamp.ty()), position), ..contents });
                false
            });
            if open.len() == count {
                return;
            }
        }
    }

    /// Fills the phis of lanes, and replaces each `Unpack` of a box.
    fn connect_lanes(&self, e: &mut Editor, control: &Control) {
        for &phi in self.all.iter().filter(|&&node| e.op(node) == Op::Phi).collect::<Vec<_>>() {
            let Contents { shape, lanes, .. } = self.contents[&phi];
            let block = e.block_of(phi).expect("a phi has a block");
            for (edge, from) in e.block(block).predecessors.clone().into_iter().enumerate() {
                let unpack = unpack_at_end(e, from, shape, e.input(phi, edge), e.stamp(lanes));
                e.add_input(lanes, unpack);
            }
        }
        for &block in &control.order {
            for node in e.block(block).nodes.clone() {
                if let Op::Unpack(shape) = e.op(node)
                    && let Some((_, contents)) = self.under(e, e.input(node, 0)).filter(|found| found.1.shape == shape)
                {
                    e.replace(node, contents.lanes);
                }
            }
        }
    }
}

/// What a block gives to a phi has the class of the phi, even if its own stamp does not tell.
fn unpack_at_end(e: &mut Editor, block: Block, shape: ShapeId, object: Node, stamp: Stamp) -> Node {
    e.position = e.position(e.terminator(block));
    let anchor = e.graph.new_node(Op::Anchor, &[], None, Stamp::VOID, e.position);
    let object = e.cast(object, Stamp::exactly(e.shape(shape).class), anchor);
    let unpack = e.graph.new_node(Op::Unpack(shape), &[object], None, stamp, e.position);
    e.insert_before_end(block, anchor);
    e.insert_before_end(block, unpack);
    unpack
}

/// One object serves all the uses that it dominates.
fn allocate_at_uses(e: &mut Editor, control: &Control, contents: Contents, mut uses: Vec<Use>) {
    uses.sort_by_key(|each| (control.rank(each.block), each.order));
    let mut objects = Vec::<(Block, Node)>::new();
    for Use { block, before, user, operand, resume, .. } in uses {
        let object = objects.iter().find(|&&(home, _)| control.dominates(home, block)).map(|found| found.1);
        let object = object.unwrap_or_else(|| {
            let object = allocate(e, contents, before, resume.expect("a late allocation has a state"));
            objects.push((block, object));
            object
        });
        e.set_operand(user, operand, object);
    }
}

/// Allocates the boxes that are `early`. The others have only frame states left for users.
fn settle_definitions(e: &mut Editor, boxes: &Boxes, early: &FxHashSet<Node>) {
    for &node in &boxes.all {
        let contents = boxes.contents[&node];
        let replacement = match e.state(node) {
            _ if !early.contains(&node) => describe(e, node, contents),
            Some(state) => allocate(e, contents, node, state),
            None => continue,
        };
        e.replace(node, replacement);
    }
}

fn describe(e: &mut Editor, node: Node, Contents { shape, array_class, lanes }: Contents) -> Node {
    let Op::Class(class) = e.op(array_class) else { unreachable!("the class of a payload is a constant") };
    let (length, slots) = (Some(e.species(lanes).count()), vec![Slot::element(element_kind(e, lanes), 0)]);
    let array = e.intern_shape(Shape { class, length, slots, cache: None });
    // Escape analysis numbers its objects by nodes too.
    let payload = e.virtual_object(Op::Virtual { number: !node.as_u32(), shape: array }, &[lanes]);
    e.virtual_object(Op::Virtual { number: node.as_u32(), shape }, &[payload])
}

/// Makes the object just before a fixed node.
fn allocate(e: &mut Editor, Contents { shape, array_class, lanes }: Contents, before: Node, state: Node) -> Node {
    let Op::Class(payload_class) = e.op(array_class) else { unreachable!("the class of a payload is a constant") };
    let (class, position) = (e.shape(shape).class, e.position(before));
    e.position = position;
    let (stored, (first, offset)) = (portable::to_memory(e, lanes), first_lane(e, lanes));
    let length = e.int(e.species(lanes).count() as i32);
    let payload =
        e.new_node(Op::NewArray, &[array_class, length], Some(state), Stamp::exactly(payload_class), position);
    let object = e.new_node(Op::New(class), &[], Some(state), Stamp::exactly(class), position);
    let store = Op::Store { access: payload_field(e, shape), barrier: true };
    let nodes = Inputs::from_slice(&[
        payload,
        e.new_node(Op::VectorStore(first), &[payload, offset, stored], None, Stamp::VOID, position),
        object,
        e.new_node(store, &[object, payload], None, Stamp::VOID, position),
        e.new_node(Op::Fence(Order::Freeze), &[], None, Stamp::VOID, position),
    ]);
    insert_before(e, before, &nodes);
    object
}

fn insert_before(e: &mut Editor, next: Node, nodes: &[Node]) {
    let block = e.block_of(next).expect("the node is fixed");
    let index = e.block(block).nodes.iter().position(|&node| node == next).expect("it is in its block");
    nodes.iter().rev().for_each(|&node| e.insert(block, index, node));
}

fn payload_field(e: &Editor, shape: ShapeId) -> Access {
    let Slot { offset, kind, field } = e.shape(shape).slots[0];
    Access::plain(Place::Field { field: field.expect("a box is no array"), offset }, kind)
}

/// The access to a payload that holds a value like `lanes`, and its offset.
fn first_lane(e: &mut Editor, lanes: Node) -> (VectorAccess, Node) {
    let kind = portable::in_memory(e.ty(lanes)).lane.kind();
    (VectorAccess::whole(Access::plain(Place::InArray(kind), kind)), e.long(kind.array_base().into()))
}

fn element_kind(e: &Editor, lanes: Node) -> Kind {
    if e.ty(lanes).is_mask() { Kind::Boolean } else { e.species(lanes).lane.kind() }
}
