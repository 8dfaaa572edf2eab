//! Three ways to take fewer locks: [`elide`] those that no other thread can want, drop the [`nested`] ones, and
//! [`coarsen`] neighbours into one.
//!
//! Each makes the thread's lock stack differ from the one that the bytecode would have. So every frame state says how:
//! a lock is *elided* if only the bytecode holds it there, and *surplus* if only the compiled code does.
//! Deoptimization takes the first kind and releases the second.

pub mod coarsen;
pub mod elide;
pub mod nested;
mod privacy;
mod regions;

use calix_code::{Action, Reason};
use calix_ir::{Comparison, Editor, Graph, Node, Op, Place, Stamp};
use cranelift_entity::EntityRef;

/// Most graphs have no lock, and this is the quickest way to tell.
fn may_lock(graph: &Graph) -> bool {
    (0..graph.node_count()).any(|index| matches!(graph.op(Node::new(index)), Op::MonitorEnter))
}

/// Whether `enter` locks the object `held`, for sure or once [`guard_same_monitor`] has checked it.
///
/// Each `synchronized (lock)` reads the field anew, and the model lets it change between two of them. It hardly ever
/// does, so two reads of one field are guessed to agree.
fn locks_same_monitor(e: &Editor, enter: Node, held: Node) -> bool {
    let object = e.uncast(e.input(enter, 0));
    object == held || is_same_path(e, object, held) && !e.oracle.has_failed(e.speculation(enter), Reason::SameMonitor)
}

fn is_same_path(graph: &Graph, a: Node, b: Node) -> bool {
    let base = |load| graph.uncast(graph.input(load, 0));
    a == b
        || matches!((graph.op(a), graph.op(b)), (Op::Load(x), Op::Load(y))
            if x.place == y.place && matches!(x.place, Place::Field { .. }) && is_same_path(graph, base(a), base(b)))
}

/// Turns `enter` into the check of the guess that it locks `held`, or into nothing if that is no guess.
fn guard_same_monitor(e: &mut Editor, enter: Node, held: Node) {
    let object = e.uncast(e.input(enter, 0));
    if object == held {
        return remove(e, enter);
    }
    let (position, state) = (e.position(enter), e.state(enter));
    let is_same = e.new_condition(Op::Compare(Comparison::Equal), &[object, held], position);
    let guard = Op::Guard { expects: true, reason: Reason::SameMonitor, action: Action::Recompile };
    e.rewrite(enter, guard, &[is_same], state);
}

fn remove(graph: &mut Graph, node: Node) {
    debug_assert_eq!(graph.stamp(node), Stamp::VOID);
    graph.rewrite(node, Op::Anchor, &[], None);
}

fn set_state(graph: &mut Graph, node: Node, state: Node) {
    graph.set_operand(node, graph.inputs(node).len(), state);
}
