use cranelift_entity::SecondaryMap;

use crate::{Block, Graph, Node};

/// A place and an order for every live node that makes code.
///
/// Constants, casts, conditions, frame states, anchors and [`AddressOf`](crate::Op::AddressOf) are in no list: the
/// back end looks through them at each use, and the values under them are computed before that use.
pub struct Schedule {
    /// The reachable blocks in reverse postorder; those of a loop are adjacent.
    pub order: Vec<Block>,
    pub blocks: SecondaryMap<Block, ScheduledBlock>,
    /// How often each value is an operand of a listed node or a phi, directly or through unlisted nodes.
    pub uses: SecondaryMap<Node, u32>,
}

#[derive(Clone, Default)]
pub struct ScheduledBlock {
    /// Fixed and floating nodes, the terminator last. The phis are in the graph.
    pub nodes: Vec<Node>,
    /// How often it runs for each entry to the method.
    pub frequency: f32,
    pub loop_depth: u32,
    pub is_loop_header: bool,
}

impl Schedule {
    pub fn compute(_: &Graph) -> Self {
        todo!()
    }
}
