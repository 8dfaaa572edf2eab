//! Removes what cannot run and what nothing uses, and joins blocks that always run together.

use calix_ir::{Block, Graph, Node, Op, sized_map};
use cranelift_entity::{EntityRef, SecondaryMap};

/// Cuts the edges that leave unreachable blocks, and gives the reachable ones in reverse postorder.
pub fn remove_unreachable(graph: &mut Graph) -> Vec<Block> {
    let order = graph.reverse_postorder();
    let mut is_reachable = vec![false; graph.block_count()];
    order.iter().for_each(|block| is_reachable[block.index()] = true);
    for index in (0..graph.block_count()).filter(|&index| !is_reachable[index]) {
        graph.unlink_successors(Block::new(index));
    }
    order
}

/// How often each node is an operand of a node that is needed. A cycle of phis does not need itself.
pub fn count_uses(graph: &Graph, blocks: &[Block]) -> SecondaryMap<Node, u32> {
    let mut uses = sized_map(graph.node_count());
    let is_root = |node| graph.op(node) != Op::Forward && !graph.op(node).is_removable();
    let mut pending: Vec<Node> =
        blocks.iter().flat_map(|&block| &graph.block(block).nodes).copied().filter(|&node| is_root(node)).collect();
    while let Some(node) = pending.pop() {
        for &operand in graph.operands(node) {
            uses[operand] += 1;
            if uses[operand] == 1 && !is_root(operand) {
                pending.push(operand);
            }
        }
    }
    uses
}

pub fn remove_unused(graph: &mut Graph, blocks: &[Block]) {
    let uses = count_uses(graph, blocks);
    for &block in blocks {
        let mut phis = std::mem::take(&mut graph.block_mut(block).phis);
        let mut nodes = std::mem::take(&mut graph.block_mut(block).nodes);
        let stays =
            |node: &mut Node| graph.op(*node) != Op::Forward && (uses[*node] > 0 || !graph.op(*node).is_removable());
        phis.retain(stays);
        nodes.retain(stays);
        let data = graph.block_mut(block);
        (data.phis, data.nodes) = (phis, nodes);
    }
}

/// Appends to each block the ones that only it jumps to. A branch to a bare deoptimization becomes a guard first.
pub fn join_blocks(graph: &mut Graph, blocks: &[Block]) {
    join_chains(graph, blocks);
    if blocks.iter().rev().fold(false, |changed, &block| branch_to_guard(graph, block) | changed) {
        join_chains(graph, blocks);
    }
}

fn join_chains(graph: &mut Graph, blocks: &[Block]) {
    for &block in blocks {
        while let &[next] = graph.successors(block)
            && graph.predecessors(next).len() == 1
            && graph.block(next).phis.is_empty()
        {
            graph.block_mut(block).nodes.pop();
            for node in std::mem::take(&mut graph.block_mut(next).nodes) {
                graph.push(block, node);
            }
            graph.block_mut(next).predecessors.clear();
            graph.move_successors(next, block);
        }
    }
}

fn branch_to_guard(graph: &mut Graph, block: Block) -> bool {
    let Some(&branch) = graph.block(block).nodes.last().filter(|&&last| graph.op(last) == Op::Branch) else {
        return false;
    };
    for side in 0..2 {
        if let &[exit] = &graph.block(graph.successors(block)[side]).nodes[..]
            && let Op::Deoptimize { reason, action } = graph.op(exit)
        {
            let (condition, state) = (graph.input(branch, 0), graph.state(exit));
            let op = Op::Guard { expects: side == 1, reason, action };
            let guard = graph.new_node(op, &[condition], state, graph.stamp(exit), graph.position(exit));
            graph.insert_before_end(block, guard);
            super::simplify::take_only(graph, block, 1 - side);
            return true;
        }
    }
    false
}
