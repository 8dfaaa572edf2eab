//! Lays out the blocks so that frequent edges fall through, after Pettis and Hansen (PLDI 1990).
//!
//! Edges are visited from the heaviest down, and each joins two chains of blocks if it can. A jump weighs twice as
//! much as a branch, because falling through saves a whole instruction. So a loop's cycle is cut at a branch, and the
//! loop ends in its test.

use std::ops::Range;

use crate::lir::Function;

/// Blocks that run less often than this for each entry go last.
const COLD: f32 = 0.002;

pub struct BlockOrder {
    pub blocks: Vec<usize>,
    /// For each block, the one where an edge to it really leads: empty blocks are left out.
    pub destination: Vec<usize>,
}

impl BlockOrder {
    /// An empty block has nothing but a jump.
    pub fn compute(function: &Function, is_empty: impl Fn(usize) -> bool) -> Self {
        let blocks = &function.blocks;
        let mut destination: Vec<usize> = (0..blocks.len()).collect();
        for block in (1..blocks.len()).rev().filter(|&block| is_empty(block)) {
            let successor = blocks[block].successors[0];
            // An empty loop header stays, or the loop might vanish.
            if blocks[block].predecessors.iter().all(|&predecessor| predecessor < block) {
                destination[block] = destination[successor];
            }
        }

        let is_cold = |block: usize| blocks[block].frequency < COLD;
        let kept = || (0..blocks.len()).filter(|&block| destination[block] == block);
        let mut edges = Vec::new();
        for from in kept() {
            for &successor in &blocks[from].successors {
                let jumps = blocks[from].successors.len() == 1;
                let weight = if jumps { 2.0 * blocks[from].frequency } else { blocks[successor].frequency };
                edges.push((weight, from, destination[successor]));
            }
        }
        edges.retain(|&(_, from, to)| is_cold(from) == is_cold(to));
        edges.sort_by(|a, b| b.0.total_cmp(&a.0));

        let mut next = vec![None; blocks.len()];
        let mut is_head = vec![true; blocks.len()];
        // Valid for the two ends of a chain.
        let mut other_end: Vec<usize> = (0..blocks.len()).collect();
        for (_, from, to) in edges {
            if next[from].is_none() && is_head[to] && other_end[from] != to {
                (next[from], is_head[to]) = (Some(to), false);
                let (head, tail) = (other_end[from], other_end[to]);
                (other_end[head], other_end[tail]) = (tail, head);
            }
        }

        let chain = |head| std::iter::successors(Some(head), |&block: &usize| next[block]);
        let mut heads: Vec<_> = kept().filter(|&block| is_head[block]).collect();
        heads.sort_by_cached_key(|&head| (is_cold(head), chain(head).min()));
        Self { blocks: heads.into_iter().flat_map(chain).collect(), destination }
    }

    /// The runs of blocks, by index in this order, that end with a frequent jump to their start and hold no other.
    pub fn innermost_loops(&self, function: &Function, least_frequency: f32) -> Vec<Range<usize>> {
        let mut index_of = vec![usize::MAX; function.blocks.len()];
        let mut loops: Vec<Range<usize>> = Vec::new();
        for (index, &block) in self.blocks.iter().enumerate() {
            index_of[block] = index;
            for &successor in &function.blocks[block].successors {
                let start = index_of[self.destination[successor]];
                let frequency = function.blocks[block].frequency.min(function.blocks[successor].frequency);
                if start <= index && frequency >= least_frequency && loops.last().is_none_or(|last| last.end <= start) {
                    loops.push(start..index + 1);
                }
            }
        }
        loops
    }
}
