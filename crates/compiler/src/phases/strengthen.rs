//! Lets a guard on an object's class test at once what a later guard in its block will.
//!
//! ```text
//! guard x is Shape; guard x is Circle   =>   guard x is Circle; guard x is Circle
//! ```
//!
//! Both must resume from the same state, as those of a guest do. `conditions` then removes the second.

use calix_code::{Action, ClassId, Reason};
use calix_ir::{Editor, Node, Op};
use rustc_hash::FxHashMap;

pub fn run(e: &mut Editor) -> bool {
    let mut changed = false;
    for block in e.reverse_postorder() {
        let mut earliest = FxHashMap::<(Node, Option<Node>), Node>::default();
        for index in 0..e.block(block).nodes.len() {
            let guard = e.block(block).nodes[index];
            let Some((object, class)) = tested(e, guard) else { continue };
            let first = *earliest.entry((e.uncast(object), e.state(guard))).or_insert(guard);
            let (object, wider) = tested(e, first).expect("it was chosen so");
            if class != wider && e.oracle.is_subtype(class, wider) {
                let position = e.position(e.input(first, 0));
                let narrower = e.new_condition(Op::InstanceOf { class, or_null: false }, &[object], position);
                e.set_operand(first, 0, narrower);
                changed = true;
            }
        }
    }
    changed
}

/// The object and the class of a guard that sends all others to the guest's interpreter.
fn tested(e: &Editor, node: Node) -> Option<(Node, ClassId)> {
    (e.op(node) == Op::Guard { expects: true, reason: Reason::Transfer, action: Action::Recompile }).then_some(())?;
    let condition = e.input(node, 0);
    let Op::InstanceOf { class, or_null: false } = e.op(condition) else { return None };
    Some((e.input(condition, 0), class))
}
