//! Nodes and blocks, and the edits that keep them consistent.

use calix_code::{MethodId, Speculation};
use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;

use crate::{Case, Kernel, KernelId, Op, Shape, ShapeId, Stamp, SwitchId, Type};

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
    kernels: Vec<Kernel>,
    shapes: Vec<Shape>,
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
        }
    }
}

#[derive(Clone)]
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

#[derive(Clone, Debug)]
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
            kernels: Vec::new(),
            shapes: Vec::new(),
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

    pub fn kernel(&self, id: KernelId) -> &Kernel {
        &self.kernels[id.0 as usize]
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

/// Edits that simplify nothing. [`Editor`](crate::Editor) has those that do.
impl Graph {
    pub fn new_block(&mut self) -> Block {
        self.blocks.push(BlockData {
            phis: SmallVec::new(),
            nodes: SmallVec::new(),
            predecessors: SmallVec::new(),
            successors: SmallVec::new(),
            probability: 1.0,
        })
    }

    #[inline]
    pub fn new_position(&mut self, data: PositionData) -> Position {
        self.positions.push(data)
    }

    pub fn new_kernel(&mut self, kernel: Kernel) -> KernelId {
        self.kernels.push(kernel);
        KernelId(self.kernels.len() as u32 - 1)
    }

    pub fn new_switch(&mut self, cases: &[Case]) -> SwitchId {
        let mut cases = Box::<[Case]>::from(cases);
        cases.sort_unstable_by_key(|case| case.key);
        self.switches.push(cases);
        SwitchId(self.switches.len() as u32 - 1)
    }

    /// Equal shapes get one id.
    pub fn intern_shape(&mut self, shape: Shape) -> ShapeId {
        let index = self.shapes.iter().rposition(|other| *other == shape).unwrap_or_else(|| {
            self.shapes.push(shape);
            self.shapes.len() - 1
        });
        ShapeId(index as u32)
    }

    /// Makes a node that is in no block.
    #[inline]
    pub fn new_node(&mut self, op: Op, inputs: &[Node], state: Option<Node>, stamp: Stamp, position: Position) -> Node {
        let first_operand = self.operands.len() as u32;
        self.operands.extend_from_slice(inputs);
        self.operands.extend(state);
        self.stamps.push(stamp);
        let (input_count, has_state) = (inputs.len() as u32, state.is_some());
        self.nodes.push(NodeData {
            op,
            first_operand,
            input_count,
            has_state,
            is_unsettled: false,
            block: None.into(),
            position,
        })
    }

    /// Makes a floating node as it is given. The next sweep simplifies it.
    pub fn new_unsimplified(&mut self, op: Op, inputs: &[Node], stamp: Stamp, position: Position) -> Node {
        let node = self.new_node(op, inputs, None, stamp, position);
        self.set_unsettled(node, true);
        node
    }

    /// As [`Self::new_unsimplified`], for a user that could not take a negation.
    pub fn new_condition(&mut self, op: Op, inputs: &[Node], position: Position) -> Node {
        self.new_unsimplified(op, inputs, Stamp::CONDITION, position)
    }

    /// Adds a phi to a block. It may lack inputs until the block has all its predecessors; see [`Self::add_input`].
    pub fn new_phi(&mut self, block: Block, inputs: &[Node], stamp: Stamp, position: Position) -> Node {
        let phi = self.new_node(Op::Phi, inputs, None, stamp, position);
        self.nodes[phi].block = block.into();
        self.blocks[block].phis.push(phi);
        phi
    }

    /// Gives a phi one more input.
    pub fn add_input(&mut self, phi: Node, input: Node) {
        let data = &mut self.nodes[phi];
        let range = data.first_operand as usize..(data.first_operand + data.input_count) as usize;
        if range.end != self.operands.len() {
            data.first_operand = self.operands.len() as u32;
            self.operands.extend_from_within(range);
        }
        self.operands.push(input);
        data.input_count += 1;
    }

    /// Changes an input of a phi or fixed node or, one past the inputs, its state.
    #[inline]
    pub fn set_operand(&mut self, node: Node, index: usize, operand: Node) {
        debug_assert!(index < self.operands(node).len());
        self.operands[self.nodes[node].first_operand as usize + index] = operand;
    }

    #[inline]
    pub fn set_op(&mut self, node: Node, op: Op) {
        self.nodes[node].op = op;
    }

    pub fn set_stamp(&mut self, node: Node, stamp: Stamp) {
        if self.stamps[node] != stamp {
            self.stamps[node] = stamp;
            self.nodes[node].is_unsettled = true;
        }
    }

    /// Whether the node, or a floating node that uses it, may have become simpler although no operand was replaced.
    #[inline]
    pub(crate) fn is_unsettled(&self, node: Node) -> bool {
        self.nodes[node].is_unsettled
    }

    pub(crate) fn set_unsettled(&mut self, node: Node, is_unsettled: bool) {
        self.nodes[node].is_unsettled = is_unsettled;
    }

    /// Records that every live node has just been simplified.
    pub fn settle(&mut self) {
        self.nodes.values_mut().for_each(|data| data.is_unsettled = false);
    }

    /// Turns a node into another, in the same place.
    pub fn rewrite(&mut self, node: Node, op: Op, inputs: &[Node], state: Option<Node>) {
        let room = self.operands(node).len();
        let data = &mut self.nodes[node];
        if inputs.len() + usize::from(state.is_some()) > room {
            data.first_operand = self.operands.len() as u32;
            self.operands.extend(inputs.iter().copied().chain(state));
        } else {
            let slots = &mut self.operands[data.first_operand as usize..];
            slots.iter_mut().zip(inputs.iter().copied().chain(state)).for_each(|(slot, operand)| *slot = operand);
        }
        (data.op, data.input_count, data.has_state) = (op, inputs.len() as u32, state.is_some());
    }

    /// Makes every use of `node` mean `replacement`. It stays listed in its block until the next sweep.
    pub fn replace(&mut self, node: Node, replacement: Node) {
        debug_assert_ne!(node, self.resolve(replacement));
        self.rewrite(node, Op::Forward, &[replacement], None);
    }

    #[inline]
    pub fn block_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }

    /// Puts a fixed node last in a block.
    #[inline]
    pub fn push(&mut self, block: Block, node: Node) {
        self.nodes[node].block = block.into();
        self.blocks[block].nodes.push(node);
    }

    /// Puts a fixed node before the one at `index`.
    pub fn insert(&mut self, block: Block, index: usize, node: Node) {
        self.nodes[node].block = block.into();
        self.blocks[block].nodes.insert(index, node);
    }

    /// Puts a fixed node before the terminator.
    pub fn insert_before_end(&mut self, block: Block, node: Node) {
        self.insert(block, self.blocks[block].nodes.len() - 1, node);
    }

    /// Moves a phi to the end of another block's phis. The caller takes it out of its old list.
    pub fn push_phi(&mut self, block: Block, phi: Node) {
        self.nodes[phi].block = block.into();
        self.blocks[block].phis.push(phi);
    }

    /// Adds an edge, as the last of both blocks. The caller extends the phis of `to`.
    pub fn link(&mut self, from: Block, to: Block) {
        self.blocks[from].successors.push(to);
        self.blocks[to].predecessors.push(from);
    }

    /// Removes an edge, with the inputs that it gave to phis.
    pub fn unlink(&mut self, from: Block, to: Block) {
        let index = self.predecessor_index(to, from);
        self.blocks[from].successors.retain(|successor| *successor != to);
        self.blocks[to].predecessors.remove(index);
        for &phi in &self.blocks[to].phis {
            let data = &mut self.nodes[phi];
            if data.op == Op::Phi {
                let first = data.first_operand as usize;
                self.operands.copy_within(first + index + 1..first + data.input_count as usize, first + index);
                data.input_count -= 1;
            }
        }
    }

    /// Removes every edge that leaves a block.
    pub fn unlink_successors(&mut self, block: Block) {
        while let Some(&successor) = self.successors(block).last() {
            self.unlink(block, successor);
        }
    }

    /// Moves a block's nodes from `index` on, and its successors, to a new block. The old one is left unfinished.
    pub fn split_block(&mut self, block: Block, index: usize) -> Block {
        let rest = self.new_block();
        let nodes: Inputs = self.blocks[block].nodes.drain(index..).collect();
        nodes.into_iter().for_each(|node| self.push(rest, node));
        self.move_successors(block, rest);
        rest
    }

    /// Makes the edges that leave one block leave another, which has none.
    pub fn move_successors(&mut self, from: Block, to: Block) {
        let successors = std::mem::take(&mut self.blocks[from].successors);
        for &successor in &successors {
            let edge = self.predecessor_index(successor, from);
            self.blocks[successor].predecessors[edge] = to;
        }
        self.blocks[to].successors = successors;
    }

    /// Puts a new block before one that has a single predecessor, so that it can become a merge.
    pub fn pad(&mut self, block: Block) -> Block {
        let (from, pad) = (self.predecessors(block)[0], self.new_block());
        let side = self.successors(from).iter().position(|&next| next == block).expect("the edge exists");
        self.blocks[from].successors[side] = pad;
        self.blocks[pad].predecessors = std::mem::take(&mut self.blocks[block].predecessors);
        self.blocks[pad].probability = std::mem::replace(&mut self.blocks[block].probability, 1.0);
        let caught = self.blocks[block].nodes.iter().position(|&node| self.op(node) == Op::Exception);
        if let Some(index) = caught {
            let exception = self.blocks[block].nodes.remove(index);
            self.push(pad, exception);
        }
        self.end_with_jump(pad, block);
        pad
    }

    /// Finishes a block with a jump. The caller extends the phis of `to`.
    pub fn end_with_jump(&mut self, from: Block, to: Block) {
        let position = self.blocks[to].nodes.last().map_or(Self::START, |&node| self.position(node));
        let jump = self.new_node(Op::Jump, &[], None, Stamp::VOID, position);
        self.push(from, jump);
        self.link(from, to);
    }

    /// An anchor at the start of a block, which stands for all that is known on entry to it.
    pub fn anchor(&mut self, block: Block) -> Node {
        let nodes = &self.blocks[block].nodes;
        let index =
            nodes.iter().take_while(|&&node| matches!(self.op(node), Op::Parameter(_) | Op::OsrValue(_))).count();
        match nodes.get(index) {
            Some(&first) if self.op(first) == Op::Anchor => first,
            _ => {
                let anchor = self.new_node(Op::Anchor, &[], None, Stamp::VOID, Self::START);
                self.insert(block, index, anchor);
                anchor
            }
        }
    }
}
