//! What instructions do to the stack, and a frame of abstract values to run them on.

use std::collections::BTreeSet;

use smallvec::SmallVec;

use super::{BlockId, Blocks, Body, Descriptors};
use crate::bytecode::{Decoded, Instruction};
use crate::{Error, FieldType, Kind, MethodDescriptor};

/// What an instruction does to the operand stack, in slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StackEffect {
    pub pops: u16,
    pub pushes: u16,
    /// The kind of what is pushed, unless it is nothing or the instruction is a shuffle.
    pub result: Option<Kind>,
}

impl StackEffect {
    /// Fails for subroutines, and where the pool has no fitting descriptor.
    pub fn of(instruction: &Instruction, pool: &dyn Descriptors) -> Option<Self> {
        use Instruction as I;
        const INT: Option<Kind> = Some(Kind::Int);
        const REFERENCE: Option<Kind> = Some(Kind::Reference);
        let value = |index| FieldType::new(pool.descriptor(index)?)?.kind();
        let call = |index, receiver: bool| {
            let descriptor = MethodDescriptor::new(pool.descriptor(index)?)?;
            Some((descriptor.parameter_slots().checked_add(receiver.into())?, descriptor.result().kind()))
        };
        let (pops, result) = match *instruction {
            I::Nop | I::Increment { .. } | I::Goto(_) => (0, None),
            I::Null | I::New(_) => (0, REFERENCE),
            I::Int(_) => (0, INT),
            I::Long(_) => (0, Some(Kind::Long)),
            I::Float(_) => (0, Some(Kind::Float)),
            I::Double(_) => (0, Some(Kind::Double)),
            I::LoadConstant { index, slots } => (0, Some(value(index).filter(|kind| kind.slots() == slots)?)),
            I::Load(kind, _) => (0, Some(kind)),
            I::Store(kind, _) => (kind.slots(), None),
            I::ArrayLoad(element) => (2, element.kind()),
            I::ArrayStore(element) => (2 + element.slots(), None),
            I::Shuffle(shuffle) => {
                let (pops, pushes) = shuffle.pattern();
                return Some(Self { pops: pops as u16, pushes: pushes.len() as u16, result: None });
            }
            I::Binary(op, kind) => (kind.slots() + if op.is_shift() { 1 } else { kind.slots() }, Some(kind)),
            I::Negate(kind) => (kind.slots(), Some(kind)),
            I::Convert { from, to } => (from.slots(), Some(to)),
            I::Narrow(_) | I::ArrayLength | I::InstanceOf(_) => (1, INT),
            I::Compare { kind, .. } => (2 * kind.slots(), INT),
            I::IfZero { .. } | I::Switch(_) | I::Throw | I::MonitorEnter | I::MonitorExit => (1, None),
            I::If { .. } => (2, None),
            I::Jsr(_) | I::Ret(_) => return None,
            I::Return(kind) => (kind.map_or(0, Kind::slots), None),
            I::GetStatic(index) => (0, Some(value(index)?)),
            I::PutStatic(index) => (value(index)?.slots(), None),
            I::GetField(index) => (1, Some(value(index)?)),
            I::PutField(index) => (1 + value(index)?.slots(), None),
            I::Invoke(kind, index) => call(index, kind.has_receiver())?,
            I::InvokeDynamic { index, .. } => call(index, false)?,
            I::NewPrimitiveArray(_) | I::NewObjectArray(_) | I::CheckCast(_) => (1, REFERENCE),
            I::NewMultiArray { dimensions, .. } => (dimensions.into(), REFERENCE),
        };
        Some(Self { pops, pushes: result.map_or(0, Kind::slots), result })
    }

    /// The effect of an instruction that finds `depth` slots on the stack, which must be enough and leave room.
    pub(super) fn checked(body: Body, pool: &dyn Descriptors, decoded: &Decoded, depth: usize) -> Result<Self, Error> {
        let fail = |problem| Err(Error::bad_code(problem, decoded.bci));
        let Some(effect) = Self::of(&decoded.instruction, pool) else { return fail("Illegal type in constant pool") };
        let Some(rest) = depth.checked_sub(effect.pops.into()) else { return fail("Operand stack underflow") };
        let locals_needed = match decoded.instruction {
            Instruction::Load(kind, local) | Instruction::Store(kind, local) => {
                u32::from(local) + u32::from(kind.slots())
            }
            Instruction::Increment { local, .. } => u32::from(local) + 1,
            _ => 0,
        };
        if rest + usize::from(effect.pushes) > body.max_stack.into() {
            fail("Operand stack overflow")
        } else if locals_needed > body.max_locals.into() {
            fail("Illegal local variable number")
        } else if decoded.instruction.falls_through() && decoded.next as usize >= body.code.len() {
            fail("Control flow falls through code end")
        } else {
            Ok(effect)
        }
    }
}

/// One abstract value for each slot.
#[derive(Clone, Debug)]
pub(super) struct Frame<V> {
    pub locals: Vec<V>,
    pub stack: Vec<V>,
}

impl<V: Copy> Frame<V> {
    /// Runs an instruction. References move with their values; `fresh` gives the value of any other slot it writes.
    pub fn step(
        &mut self,
        body: Body,
        pool: &dyn Descriptors,
        decoded: &Decoded,
        mut fresh: impl FnMut(Kind) -> V,
    ) -> Result<(), Error> {
        let effect = StackEffect::checked(body, pool, decoded, self.stack.len())?;
        let operands: SmallVec<[V; 4]> = self.stack.drain(self.stack.len() - usize::from(effect.pops)..).collect();
        match decoded.instruction {
            Instruction::Load(Kind::Reference, local) => self.stack.push(self.locals[usize::from(local)]),
            Instruction::Store(_, local) => self.locals[local.into()..][..operands.len()].copy_from_slice(&operands),
            Instruction::Shuffle(shuffle) => self.stack.extend(shuffle.pattern().1.iter().map(|&slot| operands[slot])),
            Instruction::CheckCast(_) => self.stack.push(operands[0]),
            _ => self.stack.extend((0..effect.pushes).filter_map(|_| effect.result.map(&mut fresh))),
        }
        Ok(())
    }

    pub fn slots(&self) -> impl Iterator<Item = V> {
        self.locals.iter().chain(&self.stack).copied()
    }

    /// The frame in which a handler starts.
    pub fn catching(&self, exception: V) -> Self {
        Self { locals: self.locals.clone(), stack: vec![exception] }
    }
}

/// A forward dataflow over frames whose values are sets of facts, which hold at a merge if they do on every path.
pub(super) struct Flow<'a, V> {
    blocks: &'a Blocks,
    pub at_entry: Vec<Option<Frame<V>>>,
    changed: BTreeSet<BlockId>,
}

impl<'a, V: Copy + Eq + std::ops::BitAnd<Output = V>> Flow<'a, V> {
    pub fn new(blocks: &'a Blocks, entry: Frame<V>) -> Self {
        let mut at_entry = vec![None; blocks.all().len()];
        at_entry[BlockId::ENTRY.index()] = Some(entry);
        Self { blocks, at_entry, changed: BTreeSet::from([BlockId::ENTRY]) }
    }

    /// A block that must be run again, and its frame.
    pub fn next_block(&mut self) -> Option<(BlockId, Frame<V>)> {
        let block = self.changed.pop_first()?;
        Some((block, self.at_entry[block.index()].clone()?))
    }

    pub fn merge(&mut self, block: BlockId, frame: &Frame<V>) -> Result<(), Error> {
        let mut changed = self.at_entry[block.index()].is_none();
        let known = self.at_entry[block.index()].get_or_insert_with(|| frame.clone());
        if known.stack.len() != frame.stack.len() {
            return Err(Error::bad_code("Inconsistent stack height", self.blocks[block].start));
        }
        for (known, value) in known.locals.iter_mut().chain(&mut known.stack).zip(frame.slots()) {
            changed |= *known & value != *known;
            *known = *known & value;
        }
        if changed {
            self.changed.insert(block);
        }
        Ok(())
    }
}
