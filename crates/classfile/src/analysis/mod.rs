//! Analyses of one method's bytecode. Each fails with a `VerifyError` on code that makes no sense.
use crate::{Error, Handler, LineNumber, LocalVariable};

/// What the analyses read of a method.
#[derive(Clone, Copy, Debug)]
pub struct Body<'a> {
    pub code: &'a [u8],
    pub handlers: &'a [Handler],
    pub max_locals: u16,
    pub max_stack: u16,
    pub descriptor: &'a [u8],
    pub is_static: bool,
}

/// What the analyses read of a constant pool.
pub trait Descriptors {
    /// The descriptor of a field, method, call site or dynamic constant. Any other loadable constant gives `I`, `F`,
    /// `J`, `D` or the descriptor of some class.
    fn descriptor(&self, index: u16) -> Option<&[u8]>;
}

/// Blocks are numbered in the order of their bytecode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(pub u32);
impl BlockId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Instructions that are entered only at the first, and are covered by the same handlers.
#[derive(Clone, Debug)]
pub struct Block {
    pub start: u32,
    /// The bci of the last instruction.
    pub last: u32,
    pub end: u32,
    /// Without duplicates or handlers.
    pub successors: smallvec::SmallVec<[BlockId; 2]>,
    /// The covering handlers in the table's order, up to the first that catches all.
    pub catches: smallvec::SmallVec<[Catch; 2]>,
    /// Whether some instruction `may_throw`.
    pub may_throw: bool,
    pub is_handler: bool,
}
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Catch {
    pub catch_type: u16,
    pub block: BlockId,
}

pub struct Blocks(Vec<Block>);
impl Blocks {
    pub fn compute(_body: Body) -> Result<Self, Error> {
        todo!()
    }
    pub fn all(&self) -> &[Block] {
        &self.0
    }
    pub fn containing(&self, _bci: u32) -> BlockId {
        todo!()
    }
}
impl std::ops::Index<BlockId> for Blocks {
    type Output = Block;
    fn index(&self, id: BlockId) -> &Block {
        &self.0[id.index()]
    }
}

/// The order and loops of the blocks that `entry` reaches (block 0, or an OSR entry).
pub struct Loops;
impl Loops {
    pub fn compute(_blocks: &Blocks, _entry: BlockId) -> Self {
        todo!()
    }
    /// Reverse postorder in which each loop's blocks are contiguous, header first. Every backward edge goes to a header
    /// of a loop that holds its source.
    pub fn order(&self) -> &[BlockId] {
        todo!()
    }
    pub fn position(&self, _block: BlockId) -> Option<usize> {
        todo!()
    }
    pub fn is_header(&self, _block: BlockId) -> bool {
        todo!()
    }
    /// The blocks of the header's loop, inner loops included: a slice of `order`.
    pub fn body(&self, _header: BlockId) -> &[BlockId] {
        todo!()
    }
    /// The header of the innermost loop around the block; a header is in its own loop.
    pub fn innermost(&self, _block: BlockId) -> Option<BlockId> {
        todo!()
    }
    pub fn parent(&self, _header: BlockId) -> Option<BlockId> {
        todo!()
    }
    pub fn contains(&self, _header: BlockId, _block: BlockId) -> bool {
        todo!()
    }
    /// Whether this loop can be entered other than through its header.
    pub fn has_side_entry(&self, _header: BlockId) -> bool {
        todo!()
    }
    pub fn is_irreducible(&self) -> bool {
        todo!()
    }
    /// The locals that the loop stores to.
    pub fn assigned_locals(&self, _body: Body, _blocks: &Blocks, _header: BlockId) -> SlotSet {
        todo!()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SlotSet;
impl SlotSet {
    pub fn contains(&self, _slot: usize) -> bool {
        todo!()
    }
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        0..0
    }
}

/// A `long` or `double` is live in its first slot only.
pub struct Liveness;
impl Liveness {
    pub fn compute(_body: Body, _blocks: &Blocks) -> Self {
        todo!()
    }
    pub fn at_entry(&self, _block: BlockId) -> &SlotSet {
        todo!()
    }
    /// Includes what the covering handlers need.
    pub fn before(&self, _blocks: &Blocks, _bci: u32) -> SlotSet {
        todo!()
    }
}

pub struct StackDepths;
impl StackDepths {
    pub fn compute(_body: Body, _pool: &dyn Descriptors) -> Result<Self, Error> {
        todo!()
    }
    /// In slots; `None` if no reachable instruction starts there.
    pub fn before(&self, _bci: u32) -> Option<u16> {
        todo!()
    }
}

/// Plain words, so they can be copied into an arena and viewed with `from_words`.
pub struct ReferenceMaps<W = Box<[u32]>>(W);
impl ReferenceMaps {
    pub fn compute(_body: Body, _pool: &dyn Descriptors) -> Result<Self, Error> {
        todo!()
    }
}
impl<W: AsRef<[u32]>> ReferenceMaps<W> {
    pub fn from_words(words: W) -> Self {
        Self(words)
    }
    pub fn words(&self) -> &[u32] {
        self.0.as_ref()
    }
    /// The frame before the instruction runs, its operands still on the stack.
    pub fn before(&self, _bci: u32) -> Option<ReferenceMap<'_>> {
        todo!()
    }
}
/// Slots are numbered locals first; stack slot `n` (0 is the deepest) is `max_locals + n`.
#[derive(Clone, Copy)]
pub struct ReferenceMap<'a> {
    pub stack_depth: u16,
    pub bits: &'a [u32],
}
impl ReferenceMap<'_> {
    pub fn is_reference(self, _slot: usize) -> bool {
        todo!()
    }
    pub fn references(self) -> impl Iterator<Item = usize> {
        0..0
    }
}

pub struct Monitors {
    pub max_depth: u16,
}
impl Monitors {
    /// `None` unless on every path each `monitorexit` provably releases the last object entered, and none is left held.
    pub fn compute(_body: Body, _blocks: &Blocks, _pool: &dyn Descriptors) -> Option<Self> {
        todo!()
    }
    /// The monitors held at a block's start, without that of a synchronized method.
    pub fn depth_at_entry(&self, _block: BlockId) -> u16 {
        todo!()
    }
}

/// A method without subroutines; `max_locals` and `max_stack` are unchanged.
pub struct Expanded {
    pub code: Vec<u8>,
    pub handlers: Vec<Handler>,
    pub lines: Vec<LineNumber>,
    pub variables: Vec<LocalVariable>,
}
/// `None` if the method has no `jsr`. Only class files older than version 51 need the call.
pub fn expand_subroutines(
    _code: &[u8],
    _handlers: &[Handler],
    _lines: &[LineNumber],
    _variables: &[LocalVariable],
) -> Result<Option<Expanded>, Error> {
    todo!()
}
