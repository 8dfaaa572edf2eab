//! Copies of a loop's body, from which peeling, unswitching and unrolling are made.
//!
//! A copy is one iteration: it starts in a block of the caller's, with values for the header's phis, and ends in a block
//! that the caller finishes. Its exits join the original's, and [`Copier::finish`] then repairs the uses after the loop.

use calix_ir::{Block, Control, Editor, Inputs, Node, Op, Stamp, Substitution, Test};
use rustc_hash::FxHashMap;

use super::loops::Entry;
use super::repair::Repair;

/// Each loop that is copied costs a pass over the graph. This bounds the nodes that a phase's passes visit.
const BUDGET: usize = 40_000;
/// A guest's graph is large, and most of its nodes are dead by now.
const GUEST_BUDGET: usize = 300_000;

/// Offers `transform` each innermost loop that is not cold, and says whether it took any.
///
/// The last loop comes first, so that what is repaired after one has had its turn.
pub fn for_each_loop(e: &mut Editor, mut transform: impl FnMut(&mut Editor, &mut Entry) -> bool) -> bool {
    if !e.may_loop {
        return false;
    }
    let control = Control::compute(e);
    let mut spent = 0;
    for (id, data) in control.loops.iter().rev() {
        if control.is_reducible
            && data.is_innermost
            && control.frequency(data.header) >= 0.1
            && spent < if e.settings.has_guest_frames { GUEST_BUDGET } else { BUDGET }
            && let Some(mut entry) = Entry::of(e, &control, id)
            && transform(e, &mut entry)
        {
            spent += e.node_count();
        }
    }
    spent > 0
}

pub struct Copier {
    pub header: Block,
    pub preheader: Block,
    pub phis: Inputs,
    /// Those of the headers that have been made.
    new_phis: Inputs,
    /// The one block that jumps back.
    latch: Block,
    /// The body in order, then a block on each exit.
    blocks: Vec<Block>,
    repair: Repair,
}

/// What a copy does differently.
#[derive(Clone, Copy, Default)]
pub struct Variation {
    /// Branches on this condition go the way of the test.
    pub assumed: Option<Test>,
    pub keeps_poll: bool,
}

impl Copier {
    /// The loop must be innermost.
    pub fn new(e: &mut Editor, entry: &Entry) -> Self {
        e.no_check();
        let (header, mut blocks) = (entry.header, entry.control.body(entry.id).to_vec());
        let exits = blocks.iter().flat_map(|&block| e.successors(block)).copied();
        let exits: Vec<Block> = exits.filter(|&next| !entry.control.contains(entry.id, next)).collect();
        let latch = match entry.latches(e).collect::<Vec<_>>()[..] {
            [latch] => latch,
            ref latches => *blocks.push_mut(join_latches(e, header, latches)),
        };
        blocks.extend(exits.into_iter().map(|exit| e.pad(exit)));

        let mut repair = Repair::default();
        blocks
            .iter()
            .flat_map(|&block| e.block(block).phis.iter().chain(&e.block(block).nodes))
            .for_each(|&node| repair.track(node));
        repair.add_region(blocks.iter().copied(), Substitution::default());
        let phis = e.block(header).phis.iter().copied().filter(|&phi| e.op(phi) == Op::Phi).collect();
        Self { header, preheader: entry.preheader, phis, new_phis: Inputs::new(), latch, blocks, repair }
    }

    /// Takes the loop's entry away. Gives an unfinished block that control reaches instead, and the phis' first values.
    pub fn detach(&mut self, e: &mut Editor) -> (Block, Inputs) {
        let edge = e.predecessor_index(self.header, self.preheader);
        let values = self.phis.iter().map(|&phi| e.resolve(e.input(phi, edge))).collect();
        e.unlink(self.preheader, self.header);
        let start = self.new_block(e);
        e.link(self.preheader, start);
        (start, values)
    }

    /// A block for the caller's own control flow between copies.
    pub fn new_block(&mut self, e: &mut Editor) -> Block {
        let block = e.new_block();
        self.own(block);
        block
    }

    /// Takes a block that the caller has made for one of those.
    pub fn own(&mut self, block: Block) {
        self.repair.add_region([block], Substitution::default());
    }

    /// Finishes `from` with a jump to a new header with phis like the original's, and gives those.
    pub fn new_header(&mut self, e: &mut Editor, from: Block, values: &[Node]) -> (Block, Inputs) {
        let header = self.new_block(e);
        e.end_with_jump(from, header);
        let copy = |(&phi, &value): (&Node, &Node)| {
            e.graph.new_phi(header, &[value], e.graph.stamp(phi), e.graph.position(phi))
        };
        let phis: Inputs = self.phis.iter().zip(values).map(copy).collect();
        self.new_phis.extend_from_slice(&phis);
        (header, phis)
    }

    /// Finishes `from` with a jump to a header that has these phis.
    pub fn enter(e: &mut Editor, from: Block, values: &[Node], header: Block, phis: &[Node]) {
        e.end_with_jump(from, header);
        phis.iter().zip(values).for_each(|(&phi, &value)| e.add_input(phi, value));
    }

    /// Adds one iteration to the unfinished block `start`. Gives its unfinished last block, and the phis' next values.
    pub fn iteration(
        &mut self,
        e: &mut Editor,
        start: Block,
        values: &[Node],
        variation: Variation,
    ) -> (Block, Inputs) {
        let mut nodes = Substitution::default();
        e.switch_to(start);
        for (&phi, &value) in self.phis.iter().zip(values) {
            // A division without a check may rest on the stamp, and must not float above this place. A counter's own
            // phi keeps it in the loop, and a cast would hide the counter's arithmetic.
            let is_counter = self.new_phis.contains(&e.uncast(e.split_offset(value).0));
            let is_needed = match (e.stamp(phi), e.stamp(value)) {
                (Stamp::Integer(known), Stamp::Integer(own)) if is_counter => !known.contains(0) && own.contains(0),
                (known, own) => !own.implies(known, e.oracle),
            };
            let anchor = is_needed.then(|| e.anchor_here());
            nodes.insert(phi, anchor.map_or(value, |anchor| e.cast(value, e.stamp(phi), anchor)));
        }
        let mut blocks: FxHashMap<Block, Block> =
            self.blocks[1..].iter().map(|&block| (block, e.new_block())).collect();
        blocks.insert(self.header, start);
        for &block in &self.blocks {
            self.copy_block(e, block, &blocks, &mut nodes, variation);
        }
        let edge = e.predecessor_index(self.header, self.latch);
        let next = self.phis.iter().map(|&phi| nodes.value(e, e.input(phi, edge))).collect();
        self.repair.add_region(blocks.values().copied(), nodes);
        let end = self.new_block(e);
        e.link(blocks[&self.latch], end);
        (end, next)
    }

    fn copy_block(
        &self,
        e: &mut Editor,
        block: Block,
        blocks: &FxHashMap<Block, Block>,
        nodes: &mut Substitution,
        variation: Variation,
    ) {
        let (data, copy) = (e.block(block).clone(), blocks[&block]);
        if block != self.header {
            e.block_mut(copy).predecessors = data.predecessors.iter().map(|from| blocks[from]).collect();
            e.block_mut(copy).probability = data.probability;
            for phi in data.phis {
                if e.op(phi) == Op::Phi {
                    let inputs: Inputs =
                        Inputs::from_slice(e.inputs(phi)).into_iter().map(|input| nodes.value(e, input)).collect();
                    nodes.insert(phi, e.graph.new_phi(copy, &inputs, e.graph.stamp(phi), e.graph.position(phi)));
                }
            }
        }
        for node in data.nodes {
            if e.op(node) == Op::Forward {
                continue;
            }
            let new = if e.op(node) == Op::Poll && !variation.keeps_poll {
                e.graph.new_node(Op::Anchor, &[], None, Stamp::VOID, e.graph.position(node))
            } else {
                copy_node(e, node, nodes)
            };
            if let Some(test) =
                variation.assumed.filter(|test| e.op(node) == Op::Branch && e.input(node, 0) == test.condition)
            {
                let outcome = e.constant_condition(test.expects);
                e.set_operand(new, 0, outcome);
            }
            e.push(copy, new);
        }
        for next in data.successors.into_iter().filter(|&next| next != self.header) {
            match blocks.get(&next) {
                Some(&next) => e.block_mut(copy).successors.push(next),
                None => e.link(copy, next),
            }
        }
    }

    /// Makes the original's branches on a condition go the way of a test.
    pub fn assume(&self, e: &mut Editor, test: Test) {
        for &block in &self.blocks {
            let branch = e.terminator(block);
            if e.op(branch) == Op::Branch && e.input(branch, 0) == test.condition {
                let outcome = e.constant_condition(test.expects);
                e.set_operand(branch, 0, outcome);
            }
        }
    }

    pub fn finish(self, e: &mut Editor) {
        self.repair.finish(e);
    }
}

/// A copy of a fixed node, in no block yet. It stands for the node in `copies` from now on.
pub fn copy_node(e: &mut Editor, node: Node, copies: &mut Substitution) -> Node {
    let mut operands = Inputs::from_slice(e.operands(node));
    for operand in &mut operands {
        *operand = if e.op(*operand).is_condition() {
            // The node cannot take a negation, so its condition is left to the simplifier.
            let inputs: Inputs =
                Inputs::from_slice(e.inputs(*operand)).into_iter().map(|input| copies.value(e, input)).collect();
            e.graph.new_condition(e.graph.op(*operand), &inputs, e.graph.position(*operand))
        } else {
            copies.value(e, *operand)
        };
    }
    let state = e.state(node).and_then(|_| operands.pop());
    let copy = e.graph.new_node(e.graph.op(node), &operands, state, e.graph.stamp(node), e.graph.position(node));
    copies.insert(node, copy);
    copy
}

/// Sends all back edges through one new block.
fn join_latches(e: &mut Editor, header: Block, latches: &[Block]) -> Block {
    let joined = e.new_block();
    let phis: Inputs = e.block(header).phis.iter().copied().filter(|&phi| e.op(phi) == Op::Phi).collect();
    let rows: Vec<Inputs> = phis
        .iter()
        .map(|&phi| latches.iter().map(|&from| e.resolve(e.input(phi, e.predecessor_index(header, from)))).collect())
        .collect();
    for &latch in latches {
        e.unlink(latch, header);
        e.link(latch, joined);
    }
    let values: Inputs = rows.iter().map(|row| e.merge(joined, row)).collect();
    Copier::enter(e, joined, &values, header, &phis);
    joined
}
