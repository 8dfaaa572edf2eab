//! Turns a volatile store into a releasing one, which needs no fence, where no load could tell.
//!
//! ```text
//! n = new Node; n.value = v; fence; a = 1; fence; b = 2; fence   =>   n = new Node; n.value = v; a = 1; b = 2; fence
//! ```
//!
//! The fence keeps later loads behind the store. One is enough for several stores if no load comes between them, and
//! none is needed while no other thread can reach the object.

use calix_ir::{Access, Block, Editor, Graph, Node, Op, Order, Type};
use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

#[derive(Clone, Default)]
struct Known {
    unpublished: SmallVec<[Node; 4]>,
    /// The store of this block whose fence nothing has needed yet.
    unneeded: Option<Node>,
}

pub fn run(e: &mut Editor) -> bool {
    if !(0..e.node_count()).any(|index| is_fenced_store(e.op(Node::new(index)))) {
        return false;
    }
    let mut at_end: SecondaryMap<Block, Known> = SecondaryMap::new();
    for block in e.reverse_postorder() {
        let mut known = match *e.predecessors(block) {
            [from] => Known { unneeded: None, ..at_end[from].clone() },
            _ => Known::default(),
        };
        for index in 0..e.block(block).nodes.len() {
            if let Some(store) = known.visit(e, e.block(block).nodes[index])
                && let Op::Store { access, barrier } = e.op(store)
            {
                e.remark(store, format_args!("removed the fence of a volatile store"));
                e.set_op(store, Op::Store { access: Access { order: Order::Release, ..access }, barrier });
            }
        }
        at_end[block] = known;
    }
    false
}

impl Known {
    /// Gives a store that turns out to need no fence.
    fn visit(&mut self, graph: &Graph, node: Node) -> Option<Node> {
        match (graph.op(node), graph.inputs(node)) {
            (op @ Op::Store { .. }, [base, _, ..]) if self.unpublished.contains(&graph.uncast(*base)) => {
                return is_fenced_store(op).then_some(node);
            }
            (op @ Op::Store { .. }, [.., value]) => {
                if graph.ty(*value) == Type::Ref {
                    self.unpublished.clear();
                }
                return if is_fenced_store(op) { self.unneeded.replace(node) } else { None };
            }
            (Op::Atomic(..), _) => return std::mem::take(self).unneeded,
            (Op::Anchor | Op::Forward | Op::Fence(Order::Freeze | Order::Release), _) => return None,
            (Op::New(_), _) => self.unpublished.push(node),
            (Op::Call { .. } | Op::Leaf { .. }, _) => self.unpublished.clear(),
            _ => {}
        }
        self.unneeded = None;
        None
    }
}

fn is_fenced_store(op: Op) -> bool {
    matches!(op, Op::Store { access, .. } if access.order.rules().store_load)
}
