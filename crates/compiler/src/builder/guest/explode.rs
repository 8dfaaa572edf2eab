//! Loops that are built once for each iteration.
//!
//! An edge that leads backward goes to a new *copy* of the whole method, so what follows a loop is built for each
//! iteration too, with the counter still a constant. Copies are built in order, and none has a loop.
//!
//! A bytecode interpreter would never end that way. There, an iteration that starts with the very slots of an earlier
//! one jumps to that instead, and the guest's own loops appear in the graph. It needs no phis, since the slots are
//! the same nodes; but whatever the first path to it had learned may not hold for the next.

use calix_classfile::analysis::BlockId;
use calix_ir::{Block, Node, Op, Stamp};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Treatment;
use crate::builder::Builder;
use crate::builder::activation::Activation;
use crate::builder::facts::Region;
use crate::builder::frame::Frame;

const MAX_COPIES: u32 = 10_000;

#[derive(Default)]
pub(in crate::builder) struct Explosion {
    merges: bool,
    copies: u32,
    /// The copy that the back edges from one copy to one header share.
    next: FxHashMap<(u32, BlockId), u32>,
    /// What was known when the method began, and so holds for every iteration.
    start: Option<Region>,
    iterations: Vec<Iteration>,
    by_slots: FxHashMap<(BlockId, Vec<Node>), usize>,
    /// The iteration that each copy is of.
    of_copy: FxHashMap<u32, usize>,
}

/// An iteration that others can jump to.
struct Iteration {
    block: Block,
    state: Node,
    successors: Vec<usize>,
}

impl Explosion {
    pub fn of(treatment: Treatment) -> Option<Box<Explosion>> {
        let merges = treatment == Treatment::Merge;
        (merges || treatment == Treatment::Unroll).then(|| Box::new(Explosion { merges, ..Explosion::default() }))
    }
}

impl Builder<'_> {
    /// The copy in which the current path goes on at `block`, unless it has joined an earlier iteration.
    pub(in crate::builder) fn copy_for(
        &mut self,
        block: BlockId,
        frame: &Frame,
        from: Option<(u32, BlockId)>,
    ) -> Option<u32> {
        let (loops, region) = (&self.at.method.loops, self.region);
        let explosion = self.at.explosion.as_mut().expect("the method's loops explode");
        explosion.start.get_or_insert(region);
        let copy = from.map_or(0, |(copy, _)| copy);
        if explosion.merges && loops.is_header(block) && loops.parent(block).is_none() {
            return self.start_iteration(copy, block, frame);
        } else if from.is_none_or(|(_, current)| loops.position(block) > loops.position(current)) {
            return Some(copy);
        } else if let Some(&next) = explosion.next.get(&(copy, block)) {
            return Some(next);
        }
        let next = self.new_copy();
        let explosion = self.at.explosion.as_mut().expect("the method's loops explode");
        explosion.next.insert((copy, block), next);
        if let Some(&iteration) = explosion.of_copy.get(&copy) {
            explosion.of_copy.insert(next, iteration);
        }
        Some(next)
    }

    fn new_copy(&mut self) -> u32 {
        let explosion = self.at.explosion.as_mut().expect("the method's loops explode");
        explosion.copies += 1;
        let copy = explosion.copies;
        if copy > MAX_COPIES {
            self.give_up("a loop that is marked to explode has no constant bound");
        }
        copy
    }

    fn start_iteration(&mut self, from: u32, header: BlockId, frame: &Frame) -> Option<u32> {
        let slots = frame.slots().collect();
        let explosion = self.at.explosion.as_mut().expect("the method's loops explode");
        let count = explosion.iterations.len();
        let index = *explosion.by_slots.entry((header, slots)).or_insert(count);
        if let Some(&previous) = explosion.of_copy.get(&from) {
            explosion.iterations[previous].successors.push(index);
        }
        if let Some(earlier) = explosion.iterations.get(index) {
            self.e.jump(earlier.block);
            return None;
        }
        let (block, start) = (self.e.new_block(), explosion.start.expect("the method has begun"));
        self.e.jump(block);
        self.e.switch_to(block);
        (self.region, self.memory) = (self.facts.child(start), Default::default());
        let own_frame = std::mem::replace(&mut self.at.frame, frame.clone());
        let state = self.state_at(self.at.method.blocks[header].start);
        self.at.frame = own_frame;

        let copy = self.new_copy();
        let explosion = self.at.explosion.as_mut().expect("the method's loops explode");
        explosion.iterations.push(Iteration { block, state, successors: Vec::new() });
        explosion.of_copy.insert(copy, index);
        Some(copy)
    }

    /// Puts a poll at the head of each loop that the iterations of a finished method have formed.
    pub(super) fn close_explosion(&mut self, callee: &Activation<'_>) {
        let Some(Explosion { iterations, .. }) = callee.explosion.as_deref() else { return };
        let (mut seen, mut on_path, mut headers) = (FxHashSet::default(), FxHashSet::default(), Vec::new());
        for first in 0..iterations.len() {
            let mut path = Vec::from_iter(seen.insert(first).then(|| (first, iterations[first].successors.iter())));
            while let Some((current, successors)) = path.last_mut() {
                on_path.insert(*current);
                match successors.next() {
                    Some(&next) if seen.insert(next) => path.push((next, iterations[next].successors.iter())),
                    Some(&next) => headers.extend(on_path.contains(&next).then_some(next)),
                    None => _ = on_path.remove(&path.pop().expect("it was just looked at").0),
                }
            }
        }
        headers.sort_unstable();
        headers.dedup();
        for Iteration { block, state, .. } in headers.into_iter().map(|header| &iterations[header]) {
            let position = self.e.position(*state);
            let poll = self.e.new_node(Op::Poll, &[], Some(*state), Stamp::VOID, position);
            self.e.insert(*block, 0, poll);
        }
    }
}
