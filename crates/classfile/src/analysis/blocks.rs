//! Basic blocks.

use std::ops::Index;

use smallvec::SmallVec;

use super::Body;
use crate::Error;
use crate::bytecode::{Decoded, Instruction, decode, instructions};

/// Every block of a method, reachable or not.
#[derive(Clone, Debug)]
pub struct Blocks(Vec<Block>);

/// Blocks are numbered in the order of their bytecode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(pub u32);

/// Instructions that are entered only at the first, and are covered by the same handlers.
#[derive(Clone, Debug, Default)]
pub struct Block {
    pub start: u32,
    /// The bci of the last instruction.
    pub last: u32,
    pub end: u32,
    /// In the order of their bytecode, without duplicates or handlers.
    pub successors: SmallVec<[BlockId; 2]>,
    /// The covering handlers in the table's order, up to the first that catches all.
    pub catches: SmallVec<[Catch; 2]>,
    /// Whether some instruction [`Instruction::may_throw`].
    pub may_throw: bool,
    pub is_handler: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Catch {
    /// An index into the constant pool, or zero for any exception.
    pub catch_type: u16,
    pub block: BlockId,
}

impl Blocks {
    pub fn compute(body: Body) -> Result<Self, Error> {
        let mut blocks = Self(split(body)?);
        for position in 0..blocks.0.len() {
            let Decoded { next, instruction, .. } = decode(body.code, blocks.0[position].last)?;
            let mut targets = SmallVec::<[u32; 4]>::new();
            instruction.for_each_target(|target| targets.push(target));
            // Falling off the end is legal in code that never runs; the analyses of the stack refuse the rest.
            targets.extend(Some(next).filter(|&next| instruction.falls_through() && (next as usize) < body.code.len()));
            targets.sort_unstable();
            targets.dedup();
            blocks.0[position].successors =
                targets.iter().map(|&bci| blocks.starting_at(bci)).collect::<Result<_, _>>()?;
        }
        for handler in body.handlers {
            let catch = Catch { catch_type: handler.catch_type, block: blocks.starting_at(handler.target.into())? };
            blocks.0[catch.block.index()].is_handler = true;
            let first = blocks.starting_at(handler.start.into())?;
            for block in blocks.0[first.index()..].iter_mut().take_while(|block| handler.covers(block.start)) {
                if !block.catches_all() {
                    block.catches.push(catch);
                }
            }
        }
        Ok(blocks)
    }

    pub fn all(&self) -> &[Block] {
        &self.0
    }

    pub fn containing(&self, bci: u32) -> BlockId {
        BlockId(self.0.partition_point(|block| block.start <= bci).saturating_sub(1) as u32)
    }

    fn starting_at(&self, bci: u32) -> Result<BlockId, Error> {
        Some(self.containing(bci))
            .filter(|&id| self[id].start == bci)
            .ok_or_else(|| Error::bad_code("Bad branch target", bci))
    }
}

/// The blocks, without edges.
fn split(body: Body) -> Result<Vec<Block>, Error> {
    let mut is_leader = vec![false; body.code.len()];
    let mut mark = |bci: u32| is_leader.get_mut(bci as usize).into_iter().for_each(|leader| *leader = true);
    body.handlers
        .iter()
        .flat_map(|handler| [handler.start, handler.end, handler.target])
        .for_each(|bci| mark(bci.into()));
    for decoded in instructions(body.code) {
        let Decoded { bci, next, instruction } = decoded?;
        if matches!(instruction, Instruction::Jsr(_) | Instruction::Ret(_)) {
            return Err(Error::bad_code("Bad instruction", bci));
        }
        let mut ends_block = !instruction.falls_through();
        instruction.for_each_target(|target| {
            mark(target);
            ends_block = true;
        });
        if ends_block {
            mark(next);
        }
    }
    let mut blocks = Vec::new();
    let mut block = Block::default();
    for Decoded { bci, next, instruction } in instructions(body.code).flatten() {
        block.may_throw |= instruction.may_throw();
        if is_leader.get(next as usize).is_none_or(|&leader| leader) {
            let following = Block { start: next, ..Block::default() };
            blocks.push(Block { last: bci, end: next, ..std::mem::replace(&mut block, following) });
        }
    }
    if blocks.is_empty() { Err(Error::bad_code("Empty code", 0)) } else { Ok(blocks) }
}

impl Block {
    /// The block's instructions, given the code that it was found in.
    pub fn instructions<'a>(&self, code: &'a [u8]) -> impl Iterator<Item = Decoded<'a>> + use<'a> {
        let last = self.last;
        std::iter::successors(decode(code, self.start).ok(), move |previous| {
            if previous.bci < last { decode(code, previous.next).ok() } else { None }
        })
    }

    pub fn catches_all(&self) -> bool {
        self.catches.last().is_some_and(|catch| catch.catch_type == 0)
    }

    /// The successors, then the handlers if an exception can reach them from here.
    pub fn edges(&self) -> impl DoubleEndedIterator<Item = BlockId> {
        let catches = if self.may_throw { &self.catches[..] } else { &[] };
        self.successors.iter().copied().chain(catches.iter().map(|catch| catch.block))
    }
}

impl BlockId {
    pub const ENTRY: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Index<BlockId> for Blocks {
    type Output = Block;

    fn index(&self, id: BlockId) -> &Block {
        &self.0[id.index()]
    }
}
