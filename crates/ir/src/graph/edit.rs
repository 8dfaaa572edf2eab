//! Edits that simplify nothing. [`Editor`](crate::Editor) has those that do.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Block, BlockData, Graph, Inputs, Node, NodeData, Position, PositionData};
use crate::{Case, LanesId, Op, Shape, ShapeId, Stamp, SwitchId};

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

    #[inline]
    pub(crate) fn set_position_data(&mut self, position: Position, data: PositionData) {
        self.positions[position] = data;
    }

    /// Equal lanes get one id.
    pub(crate) fn intern_lanes(&mut self, lanes: Box<[i64]>) -> LanesId {
        let index = self.lanes.iter().position(|known| *known == lanes).unwrap_or_else(|| {
            self.lanes.push(lanes);
            self.lanes.len() - 1
        });
        LanesId(index as u32)
    }

    pub fn new_switch(&mut self, cases: &[Case]) -> SwitchId {
        let mut cases = Box::<[Case]>::from(cases);
        cases.sort_unstable_by_key(|case| case.key);
        self.switches.push(cases);
        SwitchId(self.switches.len() as u32 - 1)
    }

    /// Equal shapes get one id.
    pub fn intern_shape(&mut self, shape: Shape) -> ShapeId {
        self.shape_ids.get(&shape).copied().unwrap_or_else(|| {
            let (shape, id) = (Arc::new(shape), ShapeId(self.shapes.len() as u32));
            self.shapes.push(shape.clone());
            self.shape_ids.insert(shape, id);
            id
        })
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
