//! A cheap bound on how long each node is needed.

use calix_ir::{Block, Control, Graph, Node, sized_map};
use cranelift_entity::SecondaryMap;

/// For each phi and fixed node, a rank such that no later block needs it. A use in a loop that the node is outside of
/// lasts to the end of that loop.
pub fn last_uses(graph: &Graph, control: &Control) -> SecondaryMap<Node, u32> {
    let mut last_use = sized_map(graph.node_count());
    let mut is_seen: SecondaryMap<Node, bool> = sized_map(graph.node_count());
    let mut pending = Vec::new();
    for &block in control.order.iter().rev() {
        pending.extend(graph.block(block).nodes.iter().flat_map(|&node| graph.operands(node)));
        if let &[next] = graph.successors(block) {
            let edge = graph.predecessor_index(next, block);
            pending.extend(graph.block(next).phis.iter().map(|&phi| graph.input(phi, edge)));
        }
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut is_seen[node], true) {
                match graph.block_of(node) {
                    Some(home) => last_use[node] = control.rank(end_of_need(control, home, block)),
                    None => pending.extend(graph.operands(node)),
                }
            }
        }
    }
    last_use
}

fn end_of_need(control: &Control, home: Block, user: Block) -> Block {
    let around = std::iter::successors(control.innermost_loop(user), |&inner| control.loops[inner].parent);
    let outermost = around.take_while(|&each| !control.contains(each, home)).last();
    outermost.and_then(|each| control.body(each).last().copied()).unwrap_or(user)
}
