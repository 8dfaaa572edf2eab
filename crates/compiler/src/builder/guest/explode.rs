//! Loops that are built once for each iteration.
//!
//! A loop that is merely unrolled needs nothing from here: each iteration is a pass of its own in the order of blocks,
//! and its exits meet behind the last.
//!
//! For the other kinds, an edge that leads backward goes to a new *copy* of the whole method, so what follows a loop is
//! built for each iteration too, with the counter still a constant. Copies are built in order, and none has a loop.
//!
//! A bytecode interpreter would never end that way. There, an iteration that starts with the very slots of an earlier
//! one jumps to that instead, and the guest's own loops appear in the graph ([`cycles`](super::cycles)). It needs no
//! phis, since the slots are the same nodes; but whatever the first path to it had learned may not hold for the next.

use calix_classfile::analysis::BlockId;
use calix_ir::Node;
use rustc_hash::FxHashMap;

use super::cycles::{Edge, Iteration};
use crate::builder::Builder;
use crate::builder::facts::Region;
use crate::builder::frame::Frame;
use crate::{LoopExplosion, Treatment};

const MAX_ITERATIONS: u32 = 10_000;

pub(in crate::builder) struct Explosion {
    pub kind: LoopExplosion,
    /// How many iterations have begun, of all its loops together.
    count: u32,
    /// The copy that the back edges from one copy to one header share.
    next: FxHashMap<(u32, BlockId), u32>,
    /// What was known when the method began, and so holds for every iteration.
    start: Option<Region>,
    pub(super) iterations: Vec<Iteration>,
    by_slots: FxHashMap<(BlockId, Vec<Node>), usize>,
    /// The iteration that each copy is of.
    of_copy: FxHashMap<u32, usize>,
}

impl Explosion {
    pub fn of(treatment: Treatment) -> Option<Box<Explosion>> {
        let Treatment::Explode(kind) = treatment else { return None };
        let (next, iterations, by_slots, of_copy) = Default::default();
        Some(Box::new(Explosion { kind, count: 0, next, start: None, iterations, by_slots, of_copy }))
    }
}

impl Builder<'_> {
    fn explosion(&mut self) -> &mut Explosion {
        self.at.explosion.as_mut().expect("the method's loops explode")
    }

    /// The copy in which the current path goes on at `block`, unless it has joined an earlier iteration.
    pub(in crate::builder) fn copy_for(
        &mut self,
        block: BlockId,
        frame: &Frame,
        from: Option<(u32, BlockId)>,
    ) -> Option<u32> {
        let (method, region) = (self.at.method.clone(), self.region);
        let (loops, explosion) = (&method.loops, self.explosion());
        explosion.start.get_or_insert(region);
        let copy = from.map_or(0, |(copy, _)| copy);
        if explosion.kind == LoopExplosion::Merge && loops.is_header(block) && loops.parent(block).is_none() {
            return self.start_iteration(copy, block, frame);
        } else if from.is_none_or(|(_, current)| loops.position(block) > loops.position(current)) {
            return Some(copy);
        } else if let Some(&next) = explosion.next.get(&(copy, block)) {
            return Some(next);
        }
        let (next, explosion) = (self.count_iteration(), self.explosion());
        if explosion.kind != LoopExplosion::EveryPath {
            explosion.next.insert((copy, block), next);
        }
        if let Some(&iteration) = explosion.of_copy.get(&copy) {
            explosion.of_copy.insert(next, iteration);
        }
        Some(next)
    }

    /// Gives a number that no earlier iteration of the method has had.
    pub(in crate::builder) fn count_iteration(&mut self) -> u32 {
        self.explosion().count += 1;
        if self.explosion().count > MAX_ITERATIONS {
            self.give_up("a loop that is marked to explode has no constant bound");
        }
        self.explosion().count
    }

    fn start_iteration(&mut self, from: u32, header: BlockId, frame: &Frame) -> Option<u32> {
        let end = self.e.current().expect("a path has come to the header");
        let explosion = self.explosion();
        let edge = Edge { from: explosion.of_copy.get(&from).copied(), end };
        let count = explosion.iterations.len();
        let index = *explosion.by_slots.entry((header, frame.slots().collect())).or_insert(count);
        if let Some(earlier) = explosion.iterations.get_mut(index) {
            earlier.entered_by.push(edge);
            let block = earlier.block;
            self.e.jump(block);
            return None;
        }
        let (start, block) = (explosion.start.expect("the method has begun"), self.e.new_block());
        self.e.jump(block);
        self.e.switch_to(block);
        (self.region, self.memory) = (self.facts.child(start), Default::default());

        let bci = self.at.method.blocks[header].start;
        let (copy, explosion) = (self.count_iteration(), self.explosion());
        explosion.iterations.push(Iteration { block, bci, frame: frame.clone(), entered_by: vec![edge] });
        explosion.of_copy.insert(copy, index);
        Some(copy)
    }
}
