//! Which slots of an interpreted or baseline frame hold references.
//!
//! A slot is a reference if it is one on every path. A local that will not be read again still counts, as in the stock
//! interpreter: programs rely on that to keep objects from their cleaners. Whoever builds a frame from optimized code
//! must therefore put null in the locals whose values are lost.
//!
//! The maps are one array of words: the number of rows, the words in a bitmap, the rows, then the distinct bitmaps. A
//! row is `bci << 16 | stack depth`, followed by its bitmap or, where that takes several words, by the bitmap's offset.

use rustc_hash::FxHashMap;

use super::frame::{Flow, Frame};
use super::slot_set::{bit, set_bits};
use super::{Blocks, Body, Descriptors, SlotSet};
use crate::bytecode::Instruction;
use crate::{Error, Kind, MethodDescriptor};

/// The maps of a method. They are plain words, which can be copied elsewhere and viewed with [`Self::from_words`].
#[derive(Clone, Copy, Debug)]
pub struct ReferenceMaps<W = Box<[u32]>>(W);

/// Slots are numbered locals first; stack slot `n`, from the deepest, is `max_locals + n`.
#[derive(Clone, Copy, Debug)]
pub struct ReferenceMap<'a> {
    pub stack_depth: u16,
    pub bits: &'a [u32],
}

impl ReferenceMaps {
    pub fn compute(body: Body, pool: &dyn Descriptors) -> Result<Self, Error> {
        let blocks = Blocks::compute(body)?;
        let at_entry = solve(body, &blocks, pool)?;
        let size = usize::from(body.max_locals) + usize::from(body.max_stack.max(1));
        let (mut rows, mut bitmaps) = (Vec::new(), Vec::new());
        let mut offsets = FxHashMap::default();
        for (block, frame) in blocks.all().iter().zip(at_entry) {
            let Some(mut frame) = frame else { continue };
            for decoded in block.instructions(body.code) {
                let mut references = SlotSet::new(size);
                frame.slots().enumerate().for_each(|(slot, is_reference)| references.set(slot, is_reference));
                let bitmap = match *references.words() {
                    [word] => word,
                    ref words => *offsets.entry(words.to_vec()).or_insert_with(|| {
                        bitmaps.extend_from_slice(words);
                        (bitmaps.len() - words.len()) as u32
                    }),
                };
                rows.extend([decoded.bci << 16 | frame.stack.len() as u32, bitmap]);
                frame.step(body, pool, &decoded, is_reference)?;
            }
        }
        let header = [rows.len() as u32 / 2, size.div_ceil(32) as u32];
        Ok(Self([&header[..], &rows, &bitmaps].concat().into()))
    }
}

impl<W: AsRef<[u32]>> ReferenceMaps<W> {
    pub fn from_words(words: W) -> Self {
        Self(words)
    }

    pub fn words(&self) -> &[u32] {
        self.0.as_ref()
    }

    /// The frame before a reachable instruction runs, with its operands still on the stack.
    pub fn before(&self, bci: u32) -> Option<ReferenceMap<'_>> {
        let (&[count, width], rest) = self.words().split_first_chunk()?;
        let (rows, bitmaps) = rest.split_at_checked(2 * count as usize)?;
        let (rows, _) = rows.as_chunks::<2>();
        let [key, bitmap] = &rows[rows.binary_search_by_key(&bci, |[key, _]| key >> 16).ok()?];
        let bits = match width {
            1 => std::slice::from_ref(bitmap),
            _ => bitmaps.get(*bitmap as usize..)?.get(..width as usize)?,
        };
        Some(ReferenceMap { stack_depth: *key as u16, bits })
    }
}

impl ReferenceMap<'_> {
    pub fn is_reference(self, slot: usize) -> bool {
        bit(self.bits, slot)
    }

    /// The slots that hold references, in ascending order.
    pub fn references(self) -> impl Iterator<Item = usize> {
        set_bits(self.bits)
    }
}

fn solve(body: Body, blocks: &Blocks, pool: &dyn Descriptors) -> Result<Vec<Option<Frame<bool>>>, Error> {
    let mut flow = Flow::new(blocks, entry_frame(body).ok_or_else(|| Error::bad_code("Bad arguments", 0))?);
    while let Some((id, mut frame)) = flow.next_block() {
        let block = &blocks[id];
        let mut locals_changed = true;
        for decoded in block.instructions(body.code) {
            if locals_changed {
                block.catches.iter().try_for_each(|catch| flow.merge(catch.block, &frame.catching(true)))?;
            }
            frame.step(body, pool, &decoded, is_reference)?;
            locals_changed = matches!(decoded.instruction, Instruction::Store(..));
        }
        block.successors.iter().try_for_each(|&successor| flow.merge(successor, &frame))?;
    }
    Ok(flow.at_entry)
}

fn entry_frame(body: Body) -> Option<Frame<bool>> {
    let mut locals = vec![true; (!body.is_static).into()];
    for parameter in MethodDescriptor::new(body.descriptor)?.parameters() {
        locals.extend(std::iter::repeat_n(is_reference(parameter.kind()?), parameter.slots().into()));
    }
    let others = usize::from(body.max_locals).checked_sub(locals.len())?;
    locals.extend(std::iter::repeat_n(false, others));
    Some(Frame { locals, stack: Vec::new() })
}

fn is_reference(kind: Kind) -> bool {
    kind == Kind::Reference
}
