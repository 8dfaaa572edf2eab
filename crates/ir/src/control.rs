//! The shape of the control flow: order, dominators, loops and frequencies.
//!
//! Dominators come from the iteration of Cooper, Harvey and Kennedy, which needs one round unless the graph is
//! irreducible. A loop is natural: its header dominates it. A cycle with several entries is no loop here, so its
//! blocks only miss what is done for loops.

use std::ops::Range;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

use crate::{Block, Graph};

/// No loop is thought to repeat more often than this.
const MAX_TRIPS: f32 = 1000.0;
/// No edge is thought to be rarer than this, so that cold code keeps its proportions.
const MIN_PROBABILITY: f32 = 1e-6;
const UNREACHED: u32 = u32::MAX;

/// It describes the blocks and edges that the graph had when it was computed.
pub struct Control {
    /// The reachable blocks in reverse postorder; those of a loop are adjacent, the header first.
    pub order: Vec<Block>,
    /// An outer loop comes before its inner ones.
    pub loops: PrimaryMap<Loop, LoopData>,
    /// Whether every cycle is a loop.
    pub is_reducible: bool,
    blocks: Vec<BlockFacts>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Loop(u32);
entity_impl!(Loop);

#[derive(Clone, Debug)]
pub struct LoopData {
    pub header: Block,
    pub parent: Option<Loop>,
    /// It is 1 for an outermost loop.
    pub depth: u32,
    pub is_innermost: bool,
    /// How often the header runs for each entry to the loop.
    pub trips: f32,
    ranks: Range<u32>,
}

#[derive(Clone, Copy)]
struct BlockFacts {
    /// The index in the order.
    rank: u32,
    dominator: Block,
    depth: u32,
    /// The block dominates those whose `enter` lies in `enter..enter + dominated`.
    enter: u32,
    dominated: u32,
    innermost: PackedOption<Loop>,
    frequency: f32,
}

impl Control {
    pub fn compute(graph: &Graph) -> Self {
        let (dominator, innermost) = (Graph::ENTRY, None.into());
        let unknown =
            BlockFacts { rank: UNREACHED, dominator, depth: 0, enter: 0, dominated: 1, innermost, frequency: 0.0 };
        let (order, blocks) = (graph.reverse_postorder(), vec![unknown; graph.block_count()]);
        let mut control = Self { order, loops: PrimaryMap::new(), is_reducible: true, blocks };
        control.rank_blocks();
        control.find_dominators(graph);
        control.find_loops(graph);
        control.estimate_frequencies(graph);
        control
    }

    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.blocks.get(block.index()).is_some_and(|facts| facts.rank != UNREACHED)
    }

    /// The index of a block in the order.
    #[inline]
    pub fn rank(&self, block: Block) -> u32 {
        self.facts(block).rank
    }

    /// The immediate dominator; the entry is its own.
    #[inline]
    pub fn dominator(&self, block: Block) -> Block {
        self.facts(block).dominator
    }

    /// The number of blocks that strictly dominate this one.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.facts(block).depth
    }

    /// A block dominates itself.
    #[inline]
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        self.facts(below).enter.wrapping_sub(self.facts(above).enter) < self.facts(above).dominated
    }

    pub fn common_dominator(&self, mut a: Block, b: Block) -> Block {
        while !self.dominates(a, b) {
            a = self.dominator(a);
        }
        a
    }

    /// The blocks in a preorder of the dominator tree, in which a block still follows its forward predecessors.
    pub fn dominator_preorder(&self) -> Vec<Block> {
        let mut preorder = self.order.clone();
        for &block in &self.order {
            preorder[self.facts(block).enter as usize] = block;
        }
        preorder
    }

    /// How often a block runs for each entry to the method.
    #[inline]
    pub fn frequency(&self, block: Block) -> f32 {
        self.facts(block).frequency
    }

    #[inline]
    pub fn innermost_loop(&self, block: Block) -> Option<Loop> {
        self.facts(block).innermost.expand()
    }

    pub fn loop_depth(&self, block: Block) -> u32 {
        self.innermost_loop(block).map_or(0, |inner| self.loops[inner].depth)
    }

    /// The loop of which this block is the header.
    #[inline]
    pub fn loop_at(&self, block: Block) -> Option<Loop> {
        self.innermost_loop(block).filter(|&inner| self.loops[inner].header == block)
    }

    /// The blocks of a loop and of its inner loops, in order.
    pub fn body(&self, of: Loop) -> &[Block] {
        let Range { start, end } = self.loops[of].ranks;
        &self.order[start as usize..end as usize]
    }

    #[inline]
    pub fn contains(&self, of: Loop, block: Block) -> bool {
        self.blocks.get(block.index()).is_some_and(|facts| self.loops[of].ranks.contains(&facts.rank))
    }

    #[inline]
    fn facts(&self, block: Block) -> &BlockFacts {
        &self.blocks[block.index()]
    }

    #[inline]
    fn facts_mut(&mut self, block: Block) -> &mut BlockFacts {
        &mut self.blocks[block.index()]
    }

    fn rank_blocks(&mut self) {
        for (rank, block) in self.order.iter().enumerate() {
            self.blocks[block.index()].rank = rank as u32;
        }
    }

    fn find_dominators(&mut self, graph: &Graph) {
        self.improve_dominators(graph, true);
        self.number_dominator_tree();
        let is_side_entry =
            |from, to| self.is_reachable(from) && self.rank(from) >= self.rank(to) && !self.dominates(to, from);
        self.is_reducible =
            !self.order.iter().any(|&to| graph.predecessors(to).iter().any(|&from| is_side_entry(from, to)));
        if !self.is_reducible {
            while self.improve_dominators(graph, false) {}
            self.number_dominator_tree();
        }
    }

    fn improve_dominators(&mut self, graph: &Graph, forward_edges_only: bool) -> bool {
        let mut changed = false;
        for rank in 1..self.order.len() {
            let block = self.order[rank];
            let limit = if forward_edges_only { rank as u32 } else { UNREACHED };
            let predecessors = graph.predecessors(block).iter().copied().filter(|&from| self.rank(from) < limit);
            let dominator = predecessors.reduce(|mut a, mut b| {
                while a != b {
                    let later = if self.rank(a) > self.rank(b) { &mut a } else { &mut b };
                    *later = self.dominator(*later);
                }
                a
            });
            let dominator = dominator.expect("a reachable block has an earlier predecessor");
            changed |= std::mem::replace(&mut self.facts_mut(block).dominator, dominator) != dominator;
        }
        changed
    }

    fn number_dominator_tree(&mut self) {
        self.blocks.iter_mut().for_each(|facts| facts.dominated = 1);
        for rank in (1..self.order.len()).rev() {
            let facts = *self.facts(self.order[rank]);
            self.facts_mut(facts.dominator).dominated += facts.dominated;
        }
        let mut next_child = vec![1; self.blocks.len()];
        for rank in 1..self.order.len() {
            let block = self.order[rank];
            let BlockFacts { dominator, dominated, .. } = *self.facts(block);
            let (enter, depth) = (next_child[dominator.index()], self.depth(dominator) + 1);
            next_child[dominator.index()] += dominated;
            next_child[block.index()] = enter + 1;
            let facts = self.facts_mut(block);
            (facts.enter, facts.depth) = (enter, depth);
        }
    }

    /// Marks each loop's blocks by walking back from its back edges. An inner loop comes later and marks over that.
    fn find_loops(&mut self, graph: &Graph) {
        let mut pending = Vec::new();
        for rank in 0..self.order.len() {
            let header = self.order[rank];
            let is_back_edge = |&&from: &&Block| self.is_reachable(from) && self.dominates(header, from);
            pending.extend(graph.predecessors(header).iter().filter(is_back_edge));
            if pending.is_empty() {
                continue;
            }
            let (parent, depth) = (self.innermost_loop(header), self.loop_depth(header) + 1);
            let new = self.loops.push(LoopData { header, parent, depth, is_innermost: true, trips: 1.0, ranks: 0..1 });
            if let Some(parent) = parent {
                self.loops[parent].is_innermost = false;
            }
            self.facts_mut(header).innermost = new.into();
            while let Some(block) = pending.pop() {
                if self.is_reachable(block) && self.innermost_loop(block) != Some(new) {
                    self.facts_mut(block).innermost = new.into();
                    self.loops[new].ranks.end += 1;
                    pending.extend(graph.predecessors(block));
                }
            }
        }
        if !self.loops.is_empty() {
            self.gather_loops();
        }
    }

    /// Reorders the blocks so that each loop, whose size is known, takes up one stretch from where its header stood.
    fn gather_loops(&mut self) {
        let (mut next_outside, mut next_inside) = (0, vec![0; self.loops.len()]);
        for block in self.order.clone() {
            let own = self.loop_at(block);
            let around = own.map_or(self.innermost_loop(block), |own| self.loops[own].parent);
            let next = around.map_or(&mut next_outside, |around| &mut next_inside[around.index()]);
            let rank = *next;
            *next += own.map_or(1, |own| self.loops[own].ranks.len() as u32);
            if let Some(own) = own {
                self.loops[own].ranks = rank..*next;
                next_inside[own.index()] = rank + 1;
            }
            self.order[rank as usize] = block;
        }
        self.rank_blocks();
    }

    /// Finds each loop's trips from the share of one pass that comes back to its header, inner loops first.
    fn estimate_frequencies(&mut self, graph: &Graph) {
        for each in self.loops.keys().rev() {
            let LoopData { header, ranks, .. } = self.loops[each].clone();
            self.spread_frequency(graph, ranks);
            let back_edges = graph.predecessors(header).iter().filter(|&&from| self.contains(each, from));
            let returning: f32 = back_edges.map(|&from| self.frequency(from)).sum();
            self.loops[each].trips = 1.0 / (1.0 - returning).max(1.0 / MAX_TRIPS);
        }
        self.spread_frequency(graph, 0..self.order.len() as u32);
    }

    fn spread_frequency(&mut self, graph: &Graph, ranks: Range<u32>) {
        self.facts_mut(self.order[ranks.start as usize]).frequency = 1.0;
        for rank in ranks.skip(1) {
            let block = self.order[rank as usize];
            let forward = graph.predecessors(block).iter().filter(|&&from| self.rank(from) < rank);
            let entering: f32 = forward.map(|&from| self.frequency(from)).sum();
            let trips = self.loop_at(block).map_or(1.0, |own| self.loops[own].trips);
            let frequency = entering * graph.block(block).probability.max(MIN_PROBABILITY) * trips;
            self.facts_mut(block).frequency = frequency.clamp(1e-30, 1e30);
        }
    }
}

impl Graph {
    /// The reachable blocks. Of a block's successors, the first comes first.
    pub fn reverse_postorder(&self) -> Vec<Block> {
        let mut order = Vec::with_capacity(self.block_count());
        let mut seen = vec![false; self.block_count()];
        let mut path = vec![(Self::ENTRY, self.successors(Self::ENTRY))];
        while let Some((block, unvisited)) = path.last_mut() {
            match unvisited.split_off_last() {
                Some(&next) if !std::mem::replace(&mut seen[next.index()], true) => {
                    path.push((next, self.successors(next)))
                }
                Some(_) => {}
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }
}
