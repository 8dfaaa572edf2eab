//! Which locals may still be read.

use super::{Block, BlockId, Blocks, Body, SlotSet};
use crate::bytecode::{Instruction, instructions};

/// A `long` or `double` is live in its first slot only.
#[derive(Clone, Debug)]
pub struct Liveness {
    max_locals: usize,
    at_entry: Vec<SlotSet>,
    /// In the order of the bytecode.
    accesses: Vec<Access>,
}

#[derive(Clone, Copy, Debug)]
struct Access {
    bci: u32,
    local: u16,
    reads: bool,
}

impl Liveness {
    pub fn compute(body: Body, blocks: &Blocks) -> Self {
        let accesses = instructions(body.code).flatten().filter_map(|decoded| match decoded.instruction {
            Instruction::Load(_, local) | Instruction::Increment { local, .. } => {
                Some(Access { bci: decoded.bci, local, reads: true })
            }
            Instruction::Store(_, local) => Some(Access { bci: decoded.bci, local, reads: false }),
            _ => None,
        });
        let max_locals = body.max_locals.into();
        let at_entry = vec![SlotSet::new(max_locals); blocks.all().len()];
        let mut liveness = Self { max_locals, at_entry, accesses: accesses.collect() };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (position, block) in blocks.all().iter().enumerate().rev() {
                let live = liveness.within(block, block.start);
                changed |= live != liveness.at_entry[position];
                liveness.at_entry[position] = live;
            }
        }
        liveness
    }

    pub fn at_entry(&self, block: BlockId) -> &SlotSet {
        &self.at_entry[block.index()]
    }

    /// The locals that are live before the instruction, those that its handlers need among them.
    pub fn before(&self, blocks: &Blocks, bci: u32) -> SlotSet {
        self.within(&blocks[blocks.containing(bci)], bci)
    }

    fn within(&self, block: &Block, bci: u32) -> SlotSet {
        let mut live = SlotSet::new(self.max_locals);
        block.successors.iter().for_each(|&successor| live.add_all(self.at_entry(successor)));
        let up_to_end = &self.accesses[..self.accesses.partition_point(|access| access.bci < block.end)];
        for access in up_to_end.iter().rev().take_while(|access| access.bci >= bci) {
            live.set(access.local.into(), access.reads);
        }
        block.catches.iter().for_each(|catch| live.add_all(self.at_entry(catch.block)));
        live
    }
}
