//! The frames of a `StackMapTable` (JVMS 4.7.4).
//!
//! Most frames add a few locals to the one before, or drop a few. So the locals of all form one tree, each frame's being
//! a path to the root, and the table takes no more memory than its attribute allows.

use std::ops::Range;

use super::structure::{Listing, Marks};
use super::types::Type;
use super::{Result, Verifier, invalid, malformed};
use crate::Code;
use crate::parse::Reader;

pub(super) struct StackMap {
    pub frames: Vec<DeclaredFrame>,
    locals: Vec<Local>,
    stacks: Vec<Type>,
}

pub(super) struct DeclaredFrame {
    pub bci: u32,
    pub is_this_uninitialized: bool,
    last_local: usize,
    stack: Range<usize>,
}

/// One slot, and what holds for it together with all before it.
#[derive(Clone, Copy)]
struct Local {
    declared: Type,
    previous: u32,
    count: u32,
    has_uninitialized_this: bool,
}

/// The node that stands for no locals.
const ROOT: usize = 0;

impl StackMap {
    pub fn at(&self, bci: u32) -> Result<&DeclaredFrame> {
        let found = self.frames.binary_search_by_key(&bci, |frame| frame.bci);
        found
            .map(|position| &self.frames[position])
            .map_err(|_| invalid(format_args!("bci {bci} has no stack map frame")))
    }

    /// Checks that each bci in the table leads to a fitting instruction.
    pub fn check_offsets(&self, listing: &Listing) -> Result {
        for &DeclaredFrame { bci, .. } in &self.frames {
            ensure!(listing.has(bci, Marks::INSTRUCTION), "no instruction starts at the stack map frame at bci {bci}");
        }
        for declared in self.locals.iter().map(|local| &local.declared).chain(&self.stacks) {
            if let &Type::Uninitialized(bci) = declared
                && listing.class_made_at(bci).is_none()
            {
                return Err(malformed(format_args!("a stack map frame has an object from bci {bci}, where no new is")));
            }
        }
        Ok(())
    }

    pub fn local_count(&self, frame: &DeclaredFrame) -> usize {
        self.locals[frame.last_local].count as usize
    }

    /// Each local with its number, the last first.
    pub fn locals(&self, frame: &DeclaredFrame) -> impl Iterator<Item = (usize, Type)> {
        let mut node = frame.last_local;
        (0..self.local_count(frame)).rev().map(move |index| {
            let local = self.locals[node];
            node = local.previous as usize;
            (index, local.declared)
        })
    }

    pub fn stack(&self, frame: &DeclaredFrame) -> &[Type] {
        &self.stacks[frame.stack.clone()]
    }

    fn append(&mut self, node: usize, declared: Type) -> usize {
        let Local { count, has_uninitialized_this, .. } = self.locals[node];
        let has_uninitialized_this = has_uninitialized_this || declared == Type::UninitializedThis;
        self.locals.push(Local { declared, previous: node as u32, count: count + 1, has_uninitialized_this });
        self.locals.len() - 1
    }

    fn chop(&self, node: usize) -> Result<usize> {
        let Local { declared, previous, .. } = self.locals[node];
        match declared {
            _ if node == ROOT => Err(malformed("a stack map frame drops more locals than there are")),
            Type::SecondHalf => self.chop(previous as usize),
            _ => Ok(previous as usize),
        }
    }
}

impl Verifier<'_, '_> {
    /// The current frame must be the one in which the method starts.
    pub(super) fn read_stack_map(&mut self, code: &Code) -> Result<StackMap> {
        let mut map = StackMap { frames: Vec::new(), locals: Vec::new(), stacks: Vec::new() };
        let Some(bytes) = code.stack_map.filter(|bytes| !bytes.is_empty()) else { return Ok(map) };
        map.locals.reserve(1 + self.frame.locals.len() + bytes.len() / 2);
        map.locals.push(Local { declared: Type::Top, previous: 0, count: 0, has_uninitialized_this: false });
        let mut last_local = self.frame.locals.iter().fold(ROOT, |node, &declared| map.append(node, declared));

        let mut reader = Reader::new(bytes);
        let count = usize::from(reader.u16()?);
        map.frames.reserve(count.min(bytes.len()));
        let mut earliest = 0;
        for _ in 0..count {
            let frame = self.read_frame(&mut reader, &mut map, last_local, earliest)?;
            let bci = frame.bci;
            if map.local_count(&frame) > code.max_locals.into() || frame.stack.len() > code.max_stack.into() {
                return Err(malformed(format_args!("the stack map frame at bci {bci} is larger than the method's")));
            }
            (last_local, earliest) = (frame.last_local, bci + 1);
            map.frames.push(frame);
        }
        if reader.is_empty() { Ok(map) } else { Err(malformed("the StackMapTable is longer than its frames")) }
    }

    fn read_frame(
        &mut self,
        reader: &mut Reader,
        map: &mut StackMap,
        mut last_local: usize,
        earliest: u32,
    ) -> Result<DeclaredFrame> {
        let tag = reader.u8()?;
        let bci = earliest + if tag < 128 { u32::from(tag % 64) } else { reader.u16()?.into() };
        let new_locals = match tag {
            128..=246 => return Err(malformed(format_args!("the stack map frame type {tag} is reserved"))),
            248..=250 => {
                last_local = (tag..251).try_fold(last_local, |node, _| map.chop(node))?;
                0
            }
            252..=254 => (tag - 251).into(),
            255 => {
                last_local = ROOT;
                reader.u16()?
            }
            _ => 0,
        };
        for _ in 0..new_locals {
            last_local = self.read_type(reader)?.slots().fold(last_local, |node, slot| map.append(node, slot));
        }
        let start = map.stacks.len();
        for _ in 0..if tag == 255 { reader.u16()? } else { matches!(tag, 64..=127 | 247).into() } {
            map.stacks.extend(self.read_type(reader)?.slots());
        }
        let is_this_uninitialized =
            map.locals[last_local].has_uninitialized_this || map.stacks[start..].contains(&Type::UninitializedThis);
        Ok(DeclaredFrame { bci, is_this_uninitialized, last_local, stack: start..map.stacks.len() })
    }

    fn read_type(&mut self, reader: &mut Reader) -> Result<Type> {
        const PLAIN: [Type; 7] =
            [Type::Top, Type::Int, Type::Float, Type::Double, Type::Long, Type::Null, Type::UninitializedThis];
        let tag = reader.u8()?;
        let declared = match tag {
            7 => self.class_at(reader.u16()?).ok(),
            8 => Some(Type::Uninitialized(reader.u16()?)),
            _ => PLAIN.get(usize::from(tag)).copied(),
        };
        declared.ok_or_else(|| malformed(format_args!("a stack map frame has a bad type, with tag {tag}")))
    }
}
