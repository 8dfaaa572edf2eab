//! Restores single assignment after a phase has given some nodes several definitions.
//!
//! Each use looks backwards for the definitions that reach it, and makes a phi where different ones meet, as in Braun
//! et al., "Simple and Efficient Construction of Static Single Assignment Form". The graph must be reducible.

use calix_ir::{Block, Editor, Inputs, Node, Op, Stamp, Substitution, Test, Type};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Repair {
    /// What a redefined node is at the end of a block, as it was written before the repair.
    definitions: FxHashMap<(Node, Block), Node>,
    /// Blocks that are right as they are, each with the index of what its copy of a loop has for the original's nodes.
    regions: SecondaryMap<Block, Option<usize>>,
    copies: Vec<Substitution>,
    /// Whether a node is redefined, or floats above one that is.
    is_affected: SecondaryMap<Node, Option<bool>>,
    repaired: FxHashMap<(Node, Block), Node>,
    is_header: SecondaryMap<Block, bool>,
    /// Anchors that were made for merges. They join their blocks last, so as not to disturb the walk.
    anchors: FxHashMap<Block, Node>,
}

impl Repair {
    /// From the end of `block` on, `value` stands for the phi or fixed node `original`. The block must not use it.
    pub fn define(&mut self, original: Node, block: Block, value: Node) {
        self.definitions.insert((original, block), value);
        self.track(original);
    }

    /// These blocks need no repair, and at their ends `copies` has what stands for the redefined nodes.
    pub fn add_region(&mut self, blocks: impl IntoIterator<Item = Block>, copies: Substitution) {
        blocks.into_iter().for_each(|block| self.regions[block] = Some(self.copies.len()));
        self.copies.push(copies);
    }

    /// Says that regions redefine a phi or fixed node.
    pub fn track(&mut self, original: Node) {
        self.is_affected[original] = Some(true);
    }

    pub fn finish(mut self, e: &mut Editor) {
        e.no_check();
        let order = super::dead_code::remove_unreachable(e);
        let mut is_visited: SecondaryMap<Block, bool> = SecondaryMap::new();
        for &block in &order {
            self.is_header[block] = e.predecessors(block).iter().any(|&from| !is_visited[from]);
            is_visited[block] = true;
        }
        let phis: Vec<Node> = order
            .iter()
            .flat_map(|&block| e.block(block).phis.iter().copied())
            .filter(|&phi| e.op(phi) == Op::Phi)
            .collect();
        for phi in phis {
            let block = e.block_of(phi).expect("a phi has a block");
            for (edge, from) in e.block(block).predecessors.clone().into_iter().enumerate() {
                if self.regions[from].is_none() {
                    let input = self.value(e, e.input(phi, edge), from);
                    e.set_operand(phi, edge, input);
                }
            }
        }
        for &block in &order {
            let count = if self.regions[block].is_none() { e.block(block).nodes.len() } else { 0 };
            for index in 0..count {
                let node = e.block(block).nodes[index];
                let count = if e.op(node) == Op::Forward { 0 } else { e.operands(node).len() };
                for index in 0..count {
                    let operand = self.value(e, e.operands(node)[index], block);
                    e.set_operand(node, index, operand);
                }
            }
        }
        for (block, anchor) in self.anchors {
            e.insert(block, 0, anchor);
        }
    }

    fn is_affected(&mut self, e: &Editor, node: Node) -> bool {
        let node = e.resolve(node);
        if self.is_affected[node].is_none() {
            let is_affected =
                e.op(node).floats() && e.operands(node).iter().any(|&operand| self.is_affected(e, operand));
            self.is_affected[node] = Some(is_affected);
        }
        self.is_affected[node] == Some(true)
    }

    fn value(&mut self, e: &mut Editor, node: Node, block: Block) -> Node {
        let node = e.resolve(node);
        if !self.is_affected(e, node) || e.block_of(node) == Some(block) {
            return node;
        } else if let Some(region) = self.regions[block] {
            return self.copies[region].get(node);
        } else if let Some(&known) = self.repaired.get(&(node, block)) {
            return known;
        }
        let value = match (self.definitions.get(&(node, block)), e.predecessors(block)) {
            _ if e.op(node).floats() => self.copy(e, node, block),
            (Some(&defined), _) => self.value(e, defined, block),
            (None, &[from]) => self.value(e, node, from),
            (None, _) => self.merge(e, node, block),
        };
        self.repaired.insert((node, block), value);
        value
    }

    fn copy(&mut self, e: &mut Editor, node: Node, block: Block) -> Node {
        let mut operands = Inputs::from_slice(e.operands(node));
        operands.iter_mut().for_each(|operand| *operand = self.value(e, *operand, block));
        let state = e.state(node).and_then(|_| operands.pop());
        e.position = e.position(node);
        if !e.op(node).is_condition() {
            return e.remake(node, &operands, state);
        }
        // Its users cannot take a negation; the simplifier will see to that.
        match e.test(e.op(node), &operands) {
            Test { condition, expects: true } => condition,
            _ => {
                let op = e.op(node);
                e.graph.new_condition(op, &operands, e.position)
            }
        }
    }

    fn anchor(&mut self, e: &mut Editor, block: Block) -> Node {
        *self.anchors.entry(block).or_insert_with(|| e.graph.new_node(Op::Anchor, &[], None, Stamp::VOID, e.position))
    }

    fn merge(&mut self, e: &mut Editor, node: Node, block: Block) -> Node {
        let (stamp, position) = (e.stamp(node), e.position(node));
        let predecessors = e.block(block).predecessors.clone();
        let is_check = stamp.ty() == Type::Void;
        if self.is_header[block] {
            if is_check {
                return self.anchor(e, block);
            }
            let phi = e.new_phi(block, &Inputs::from_elem(node, predecessors.len()), stamp, position);
            self.repaired.insert((node, block), phi);
            for (edge, from) in predecessors.into_iter().enumerate() {
                let input = self.value(e, node, from);
                e.set_operand(phi, edge, input);
            }
            return phi;
        }
        let inputs: Inputs = predecessors.into_iter().map(|from| self.value(e, node, from)).collect();
        match inputs[0] {
            // The search came round a loop, and has been here meanwhile.
            _ if let Some(&known) = self.repaired.get(&(node, block)) => known,
            first if inputs.iter().all(|&input| input == first) => first,
            _ if is_check => self.anchor(e, block),
            _ => e.new_phi(block, &inputs, stamp, position),
        }
    }
}
