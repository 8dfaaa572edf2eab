//! Nodes and blocks.

mod edit;
mod undo;

use std::sync::Arc;

use calix_code::{MethodId, Speculation};
use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use self::undo::Undo;
use crate::{Case, LanesId, Op, Shape, ShapeId, Stamp, SwitchId, Type, VectorUnit};

/// An operation, and the value that it gives.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node(u32);
entity_impl!(Node, "%");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "b");

/// A bytecode, with the calls through which its method was inlined.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Position(u32);
entity_impl!(Position, "position");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PositionData {
    pub method: MethodId,
    pub bci: u32,
    pub caller: Option<Position>,
}

/// A copy of a node's inputs, for use while the graph changes.
pub type Inputs = SmallVec<[Node; 8]>;

/// One method, with all that was inlined into it.
///
/// No edge is critical: a block with several successors is the only predecessor of each. So every merge is entered
/// by jumps, and every outcome of a test has a block of its own.
///
/// There are no lists of uses. A node that is replaced forwards to its replacement, and the simplifier brings the
/// users up to date in its next sweep.
#[derive(Clone)]
pub struct Graph {
    pub settings: Settings,
    /// Cleared once the graph is seen to have no cycle of blocks, so that the loop phases need not look.
    pub may_loop: bool,
    nodes: PrimaryMap<Node, NodeData>,
    stamps: PrimaryMap<Node, Stamp>,
    operands: Vec<Node>,
    blocks: PrimaryMap<Block, BlockData>,
    positions: PrimaryMap<Position, PositionData>,
    switches: Vec<Box<[Case]>>,
    lanes: Vec<Box<[i64]>>,
    shapes: Vec<Arc<Shape>>,
    shape_ids: FxHashMap<Arc<Shape>, ShapeId>,
}

/// Optimizations that are no phase of their own, and that the user may switch off.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Equal arithmetic is one node.
    pub numbers_values: bool,
    /// The schedule moves values out of loops.
    pub hoists_values: bool,
    /// The builder answers a load from an earlier load or store.
    pub forwards_loads: bool,
    /// `==` with a new object folds.
    pub compares_pointers: bool,
    /// An object that is never allocated is not locked.
    pub elides_locks: bool,
    /// The most operations in the body of a loop that was unrolled.
    pub unroll_limit: usize,
    /// The frames of a Truffle language are among the objects, and are worth far more effort than others.
    pub has_guest_frames: bool,
    /// Without one, the graph has no vectors.
    pub vector_unit: Option<&'static dyn VectorUnit>,
    /// In bytes. The unit has a limit too.
    pub max_vector_size: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            numbers_values: true,
            hoists_values: true,
            forwards_loads: true,
            compares_pointers: true,
            elides_locks: true,
            unroll_limit: 60,
            has_guest_frames: false,
            vector_unit: None,
            max_vector_size: u32::MAX,
        }
    }
}

#[derive(Clone, PartialEq)]
struct NodeData {
    op: Op,
    first_operand: u32,
    input_count: u32,
    /// The state follows the inputs.
    has_state: bool,
    /// It was not simplified when it was made, or its stamp has changed since its users were.
    is_unsettled: bool,
    block: PackedOption<Block>,
    position: Position,
}

#[derive(Clone, Debug, PartialEq)]
pub struct BlockData {
    pub phis: SmallVec<[Node; 4]>,
    /// The fixed nodes in order; the last is the terminator.
    pub nodes: SmallVec<[Node; 8]>,
    pub predecessors: SmallVec<[Block; 4]>,
    pub successors: SmallVec<[Block; 2]>,
    /// How likely the predecessor is to come here. It is 1 after a jump.
    pub probability: f32,
}

impl Graph {
    /// The block that runs first. It has no predecessor.
    pub const ENTRY: Block = Block(0);
    /// The first bytecode of the root method.
    pub const START: Position = Position(0);

    pub fn new(method: MethodId) -> Self {
        let mut graph = Self {
            settings: Settings::default(),
            may_loop: true,
            nodes: PrimaryMap::with_capacity(512),
            stamps: PrimaryMap::with_capacity(512),
            operands: Vec::with_capacity(2048),
            blocks: PrimaryMap::with_capacity(128),
            positions: PrimaryMap::with_capacity(512),
            switches: Vec::new(),
            lanes: Vec::new(),
            shapes: Vec::new(),
            shape_ids: FxHashMap::default(),
        };
        graph.new_block();
        graph.new_position(PositionData { method, bci: 0, caller: None });
        graph
    }

    /// One more than the highest node number, dead nodes included.
    #[inline]
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// One more than the highest block number, dead blocks included.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    #[inline]
    pub fn op(&self, node: Node) -> Op {
        self.nodes[node].op
    }

    #[inline]
    pub fn stamp(&self, node: Node) -> Stamp {
        self.stamps[node]
    }

    #[inline]
    pub fn ty(&self, node: Node) -> Type {
        self.stamps[node].ty()
    }

    #[inline]
    pub fn inputs(&self, node: Node) -> &[Node] {
        let data = &self.nodes[node];
        &self.operands[data.first_operand as usize..][..data.input_count as usize]
    }

    #[inline]
    pub fn input(&self, node: Node, index: usize) -> Node {
        self.inputs(node)[index]
    }

    /// The inputs of a node that has exactly `N`.
    #[inline]
    pub fn args<const N: usize>(&self, node: Node) -> [Node; N] {
        self.inputs(node).try_into().expect("the operation fixes the number of inputs")
    }

    /// The frame state of a node; for a frame state, that of its caller.
    #[inline]
    pub fn state(&self, node: Node) -> Option<Node> {
        let data = &self.nodes[node];
        data.has_state.then(|| self.operands[(data.first_operand + data.input_count) as usize])
    }

    /// The inputs, then the state.
    #[inline]
    pub fn operands(&self, node: Node) -> &[Node] {
        let data = &self.nodes[node];
        &self.operands[data.first_operand as usize..][..data.input_count as usize + usize::from(data.has_state)]
    }

    /// The block of a phi or fixed node.
    #[inline]
    pub fn block_of(&self, node: Node) -> Option<Block> {
        self.nodes[node].block.expand()
    }

    #[inline]
    pub fn position(&self, node: Node) -> Position {
        self.nodes[node].position
    }

    #[inline]
    pub fn position_data(&self, position: Position) -> PositionData {
        self.positions[position]
    }

    /// The site under which a failure of the node is logged.
    pub fn speculation(&self, node: Node) -> Speculation {
        let PositionData { method, bci, .. } = self.positions[self.position(node)];
        Speculation { method, bci }
    }

    /// The node that now stands for `node`.
    #[inline]
    pub fn resolve(&self, mut node: Node) -> Node {
        while matches!(self.nodes[node].op, Op::Forward) {
            node = self.input(node, 0);
        }
        node
    }

    /// The value under any casts.
    #[inline]
    pub fn uncast(&self, mut node: Node) -> Node {
        while matches!(self.nodes[node].op, Op::Cast | Op::Forward) {
            node = self.input(node, 0);
        }
        node
    }

    /// The value of an int or long constant.
    #[inline]
    pub fn as_integer(&self, node: Node) -> Option<i64> {
        match self.nodes[node].op {
            Op::Const(value) if self.ty(node).is_integer() => Some(value),
            _ => None,
        }
    }

    #[inline]
    pub fn block(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }

    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.blocks[block].predecessors
    }

    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        &self.blocks[block].successors
    }

    /// The last node of a finished block.
    #[inline]
    pub fn terminator(&self, block: Block) -> Node {
        *self.blocks[block].nodes.last().expect("the block is finished")
    }

    /// Which input of the phis of `block` comes from `predecessor`.
    #[inline]
    pub fn predecessor_index(&self, block: Block, predecessor: Block) -> usize {
        self.predecessors(block).iter().position(|&other| other == predecessor).expect("the edge exists")
    }

    pub fn shape(&self, shape: ShapeId) -> &Shape {
        &self.shapes[shape.0 as usize]
    }

    pub fn lanes_of(&self, id: LanesId) -> &[i64] {
        &self.lanes[id.0 as usize]
    }

    /// The cases of a switch, by ascending key.
    pub fn cases(&self, switch: SwitchId) -> &[Case] {
        &self.switches[switch.0 as usize]
    }

    /// The index of the successor that a switch takes for `key`.
    pub fn switch_successor(&self, switch: SwitchId, key: i32) -> usize {
        let cases = self.cases(switch);
        cases.binary_search_by_key(&key, |case| case.key).map_or(0, |found| cases[found].successor as usize)
    }
}
