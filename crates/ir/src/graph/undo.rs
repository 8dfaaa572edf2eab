//! The way back from a graph to an earlier form of it, which takes far less memory than a copy.

use super::{Block, BlockData, Graph, Node, NodeData};
use crate::Stamp;

/// What has changed since. No table of a graph ever shrinks, and what was added is unreachable once this is undone.
pub struct Undo {
    nodes: Box<[(Node, NodeData, Stamp)]>,
    operands: Box<[(u32, Node)]>,
    blocks: Box<[(Block, BlockData)]>,
}

impl Undo {
    pub fn between(earlier: &Graph, later: &Graph) -> Self {
        let nodes = earlier.nodes.iter().map(|(node, data)| (node, data, earlier.stamps[node]));
        let nodes = nodes.filter(|&(node, data, stamp)| *data != later.nodes[node] || stamp != later.stamps[node]);
        let operands = (0..).zip(earlier.operands.iter().copied());
        let blocks = earlier.blocks.iter().filter(|&(block, data)| *data != later.blocks[block]);
        Self {
            nodes: nodes.map(|(node, data, stamp)| (node, data.clone(), stamp)).collect(),
            operands: operands.filter(|&(index, operand)| operand != later.operands[index as usize]).collect(),
            blocks: blocks.map(|(block, data)| (block, data.clone())).collect(),
        }
    }

    /// The number of nodes and blocks that it holds.
    pub fn size(&self) -> usize {
        self.nodes.len() + self.blocks.len()
    }

    /// `graph` is the later one.
    pub fn apply(&self, graph: &mut Graph) {
        for (node, data, stamp) in &self.nodes {
            (graph.nodes[*node], graph.stamps[*node]) = (data.clone(), *stamp);
        }
        self.operands.iter().for_each(|&(index, operand)| graph.operands[index as usize] = operand);
        self.blocks.iter().for_each(|(block, data)| graph.blocks[*block] = data.clone());
    }
}
