//! Moves a merge's way out of the code up into its predecessors, where the simplifier turns branches to it into guards.
//!
//! ```text
//! if (a || b) deoptimize; else rest   =>   guard !a; guard !b; rest
//! ok = a ? b : false; guard ok        =>   guard a; guard b
//! ```

use calix_ir::{Block, Editor, Node, Op, Stamp, Test, sized_map};
use cranelift_entity::SecondaryMap;

use super::thread::{inputs_keep_stamps, values_on_edge};

pub fn run(e: &mut Editor) -> bool {
    e.no_check();
    let order = e.reverse_postorder();
    let mut rank: SecondaryMap<Block, usize> = sized_map(e.block_count());
    order.iter().enumerate().for_each(|(index, &block)| rank[block] = index);
    let mut changed = false;
    for &block in order.iter().rev() {
        let predecessors = e.predecessors(block);
        if predecessors.len() > 1 && predecessors.iter().all(|&from| rank[from] < rank[block]) {
            changed |= raise_guard(e, block) || raise_deoptimization(e, block);
        }
    }
    changed
}

fn raise_deoptimization(e: &mut Editor, merge: Block) -> bool {
    let exit = e.terminator(merge);
    if !matches!(e.op(exit), Op::Deoptimize { .. }) || e.block(merge).nodes.len() > 1 || !inputs_keep_stamps(e, merge) {
        return false;
    }
    while let Some(&from) = e.predecessors(merge).last() {
        leave_on_edge(e, merge, from, e.op(exit), exit);
    }
    true
}

/// Applies if the merge starts with a guard that one of its paths decides.
fn raise_guard(e: &mut Editor, merge: Block) -> bool {
    let guard = e.block(merge).nodes[0];
    let Op::Guard { expects, reason, action } = e.op(guard) else { return false };
    if e.block(merge).phis.is_empty() || !inputs_keep_stamps(e, merge) {
        return false;
    }
    let (test, position) = (Test { condition: e.input(guard, 0), expects }, e.position(guard));
    let edges = 0..e.predecessors(merge).len();
    let tests: Vec<Test> = edges.map(|edge| values_on_edge(e, merge, edge).test(e, test)).collect();
    if tests.iter().all(|&test| e.decided(test).is_none()) {
        return false;
    }
    for (from, test) in e.block(merge).predecessors.clone().into_iter().zip(tests) {
        match e.decided(test) {
            Some(true) => {}
            Some(false) => leave_on_edge(e, merge, from, Op::Deoptimize { reason, action }, guard),
            None => {
                let (op, state) =
                    (Op::Guard { expects: test.expects, reason, action }, state_on_edge(e, merge, from, guard));
                let copy = e.new_node(op, &[test.condition], state, Stamp::VOID, position);
                e.insert_before_end(from, copy);
            }
        }
    }
    e.rewrite(guard, Op::Anchor, &[], None);
    true
}

/// Ends `from` in a deoptimization that does what `original` does in the merge.
fn leave_on_edge(e: &mut Editor, merge: Block, from: Block, op: Op, original: Node) {
    let (state, position) = (state_on_edge(e, merge, from, original), e.position(original));
    let exit = e.new_node(op, &[], state, Stamp::VOID, position);
    e.unlink(from, merge);
    e.block_mut(from).nodes.pop();
    e.push(from, exit);
}

fn state_on_edge(e: &mut Editor, merge: Block, from: Block, node: Node) -> Option<Node> {
    let mut values = values_on_edge(e, merge, e.predecessor_index(merge, from));
    e.state(node).map(|state| values.value(e, state))
}
