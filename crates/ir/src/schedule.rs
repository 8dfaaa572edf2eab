//! Gives each floating value a place.
//!
//! A value may stand anywhere on the dominator path from the deepest block of its inputs down to the common dominator
//! of its uses. It goes to the block on that path that runs least often, and of equals to the last: out of loops, and
//! into the branch that needs it. Within a block it comes just before its first use. An operation on vectors follows
//! its last load instead, since a loop that loads many and adds them up at its end would run out of registers.

use std::cmp::Reverse;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashMap;

use crate::{Block, Control, Graph, Node, Op, sized_map};

/// A value moves up only to a block that runs at most this share as often, since it then holds a register for longer.
const WORTH_HOISTING: f32 = 0.75;

/// A place and an order for every live node that makes code.
///
/// Constants, casts, conditions, frame states, virtual objects, anchors and [`AddressOf`](crate::Op::AddressOf) are in no list: the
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
    pub fn compute(graph: &Graph) -> Self {
        let control = Control::compute(graph);
        let mut placer = Placer {
            graph,
            control: &control,
            places: sized_map(graph.node_count()),
            uses: sized_map(graph.node_count()),
            floating: Vec::new(),
        };
        placer.find_uses();
        let mut blocks: SecondaryMap<Block, ScheduledBlock> = sized_map(graph.block_count());
        for (node, block) in placer.place_floating() {
            blocks[block].nodes.push(node);
        }
        for &block in &control.order {
            blocks[block] = ScheduledBlock {
                nodes: placer.order_block(block, &blocks[block].nodes),
                frequency: control.frequency(block),
                loop_depth: control.loop_depth(block),
                is_loop_header: control.loop_at(block).is_some(),
            };
        }
        let uses = placer.uses;
        Self { order: control.order, blocks, uses }
    }
}

fn is_listed(op: Op) -> bool {
    !op.is_constant()
        && !op.is_condition()
        && !matches!(op, Op::Cast | Op::State(_) | Op::Anchor | Op::AddressOf)
        && !matches!(op, Op::Virtual { .. } | Op::VirtualAgain(_))
}

struct Placer<'a> {
    graph: &'a Graph,
    control: &'a Control,
    places: SecondaryMap<Node, Place>,
    uses: SecondaryMap<Node, u32>,
    /// The live floating nodes other than constants, each after its operands.
    floating: Vec<Node>,
}

#[derive(Clone, Copy, Default)]
struct Place {
    earliest: PackedOption<Block>,
    /// For a floating node that is not yet in its block's list: the common dominator of its uses, then its block.
    chosen: PackedOption<Block>,
}

impl Placer<'_> {
    fn find_uses(&mut self) {
        let graph = self.graph;
        for &block in &self.control.order {
            for &phi in &graph.block(block).phis {
                for (&input, &from) in graph.inputs(phi).iter().zip(graph.predecessors(block)) {
                    self.earliest(input);
                    self.use_in(input, from, 1);
                }
            }
            for &node in &graph.block(block).nodes {
                for &operand in graph.operands(node) {
                    self.earliest(operand);
                    self.use_in(operand, block, 1);
                }
            }
        }
    }

    /// The first block in which the value can be had.
    fn earliest(&mut self, node: Node) -> Block {
        if let Some(block) = self.places[node].earliest.expand() {
            return block;
        }
        let graph = self.graph;
        let block = match graph.block_of(node) {
            Some(block) if graph.op(node).is_terminator() => graph.successors(block)[0],
            Some(block) => block,
            None if graph.operands(node).is_empty() => Graph::ENTRY,
            None => {
                let control = self.control;
                let blocks = graph.operands(node).iter().map(|&operand| self.earliest(operand));
                let deepest = blocks.max_by_key(|&block| control.depth(block));
                self.floating.push(node);
                deepest.unwrap_or(Graph::ENTRY)
            }
        };
        self.places[node].earliest = block.into();
        block
    }

    fn use_in(&mut self, node: Node, block: Block, count: u32) {
        self.uses[node] = self.uses[node].saturating_add(count);
        if self.graph.block_of(node).is_none() && !self.graph.operands(node).is_empty() {
            let chosen = &mut self.places[node].chosen;
            *chosen = chosen.expand().map_or(block, |other| self.control.common_dominator(other, block)).into();
        }
    }

    /// Chooses the blocks, users before their operands, and gives the listed nodes with theirs.
    fn place_floating(&mut self) -> Vec<(Node, Block)> {
        let mut placed = Vec::with_capacity(self.floating.len());
        while let Some(node) = self.floating.pop() {
            let Place { earliest, chosen } = self.places[node];
            let (mut block, mut count) = (chosen.unwrap(), self.uses[node]);
            if is_listed(self.graph.op(node)) {
                (block, count) = (self.cheapest(earliest.unwrap(), block), 1);
                self.places[node].chosen = block.into();
                placed.push((node, block));
            }
            for &operand in self.graph.operands(node) {
                self.use_in(operand, block, count);
            }
        }
        placed
    }

    /// Only leaving a loop makes a dominator rarer, so the search steps from loop to loop.
    fn cheapest(&self, earliest: Block, latest: Block) -> Block {
        let control = self.control;
        debug_assert!(control.dominates(earliest, latest), "a value of {earliest} is used in {latest}");
        let (mut best, mut block) = (latest, latest);
        while let Some(around) = control.innermost_loop(block).filter(|_| self.graph.settings.hoists_values) {
            block = control.dominator(control.loops[around].header);
            if !control.dominates(earliest, block) {
                break;
            } else if control.frequency(block) < control.frequency(best) * WORTH_HOISTING {
                best = block;
            }
        }
        best
    }

    /// `floating` are the block's floating nodes, users first.
    fn order_block(&mut self, block: Block, floating: &[Node]) -> Vec<Node> {
        let graph = self.graph;
        let mut list = Vec::with_capacity(graph.block(block).nodes.len() + floating.len());
        let mut eager = self.eager_vectors(block, floating);
        for (index, &node) in graph.block(block).nodes.iter().enumerate() {
            while let Some((_, value)) = eager.pop_if(|entry| entry.0 == index) {
                self.emit(value, block, &mut list);
            }
            if graph.op(node).is_terminator() {
                floating.iter().rev().for_each(|&value| self.emit(value, block, &mut list));
            }
            if !floating.is_empty() {
                // The state comes first, so that a load stays next to the test of its value.
                graph.operands(node).iter().rev().for_each(|&operand| self.emit(operand, block, &mut list));
            }
            if is_listed(graph.op(node)) {
                list.push(node);
            }
        }
        list
    }

    /// The block's operations on vectors that wait for one of its loads, each with the number of fixed nodes that must
    /// precede it, the last first. No vector would stay in its register over a call.
    fn eager_vectors(&self, block: Block, floating: &[Node]) -> Vec<(usize, Node)> {
        let (graph, is_vector) = (self.graph, |node| matches!(self.graph.op(node), Op::Vector(_)));
        let fixed = &graph.block(block).nodes;
        let calls = |&node: &Node| matches!(graph.op(node), Op::Call { .. } | Op::Leaf { .. });
        if !floating.iter().any(|&node| is_vector(node)) || fixed.iter().any(calls) {
            return Vec::new();
        }
        let mut waits: FxHashMap<_, _> = fixed.iter().copied().zip(1..).collect();
        let vectors = floating.iter().copied().filter(|&node| is_vector(node));
        let mut eager: Vec<_> = vectors.map(|node| (self.wait(node, block, &mut waits), node)).collect();
        eager.retain(|entry| entry.0 > 0 && matches!(graph.op(fixed[entry.0 - 1]), Op::Load(_) | Op::VectorLoad(_)));
        eager.sort_by_key(|entry| Reverse(entry.0));
        eager
    }

    fn wait(&self, node: Node, block: Block, waits: &mut FxHashMap<Node, usize>) -> usize {
        if let Some(&known) = waits.get(&node) {
            return known;
        } else if self.graph.block_of(node).is_some() || self.places[node].earliest != block.into() {
            return 0;
        }
        let wait =
            self.graph.operands(node).iter().map(|&operand| self.wait(operand, block, waits)).fold(0, usize::max);
        waits.insert(node, wait);
        wait
    }

    fn emit(&mut self, node: Node, block: Block, list: &mut Vec<Node>) {
        if self.places[node].chosen == block.into() {
            self.places[node].chosen = None.into();
            for &operand in self.graph.operands(node) {
                self.emit(operand, block, list);
            }
            if is_listed(self.graph.op(node)) {
                list.push(node);
            }
        }
    }
}
