//! The model of the operand stack, which puts off moving a value until something needs it.
//!
//! A register belongs to at most one entry. One that a step pops or takes stays the step's until the next starts. Slots
//! are written whole, so that no load has to wait for a narrower store. Nothing here changes the flags.

use calix_classfile::Kind;
use calix_codegen::x86::*;

use super::{Generator, Tier};
use crate::lower::frame::{LOCALS, SLOT_SIZE};

const REGISTERS: [Reg; 6] = [Rdi, Rsi, R8, R9, R10, R11];
const FLOAT_REGISTERS: u8 = 8;
const TEMP: Reg = R12;

/// Where a slot's value is. A `long` or `double` is all in the first of its two slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    /// In its own slot of the frame.
    Frame,
    /// The second slot of a `long` or `double`.
    Unused,
    /// The bits; those of an `int` or `float` are the low half.
    Constant(i64),
    /// In a local that has not been written since.
    Local(u16),
    Reg(Reg),
    Xmm(Xmm),
}

/// A value, with [`Value::Frame`] and [`Value::Local`] turned into their addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Constant(i64),
    Mem(Mem),
    Reg(Reg),
    Xmm(Xmm),
}

#[derive(Default)]
pub struct Stack {
    pub values: Vec<Value>,
    /// A bit for each general register that this step uses, then for each floating-point one.
    taken: u32,
    /// A bit for each of the first locals that is known not to be null.
    pub non_null_locals: u64,
}

impl Stack {
    /// Starts over, with `depth` values in the frame.
    pub fn reset(&mut self, depth: usize) {
        self.values.clear();
        self.values.resize(depth, Value::Frame);
    }

    pub fn start_step(&mut self) {
        self.taken = 0;
    }

    /// Writes every value to the frame, without changing the model.
    pub fn save(&self, a: &mut Assembler, tier: &impl Tier) {
        (0..self.values.len()).for_each(|position| self.save_one(a, tier, position));
    }

    /// Loads the model's registers from what [`Stack::save`] wrote, and the collector may have changed.
    pub fn restore(&self, a: &mut Assembler, tier: &impl Tier) {
        for (position, value) in self.values.iter().enumerate() {
            match *value {
                Value::Reg(register) => a.mov(S64, register, tier.stack_slot(position)),
                Value::Xmm(register) => a.load_float(Precision::Double, register, tier.stack_slot(position)),
                _ => {}
            }
        }
    }

    pub fn source(&self, tier: &impl Tier, position: usize) -> Source {
        match self.values[position] {
            Value::Frame | Value::Unused => Source::Mem(tier.stack_slot(position)),
            Value::Constant(bits) => Source::Constant(bits),
            Value::Local(index) => Source::Mem(local(index)),
            Value::Reg(register) => Source::Reg(register),
            Value::Xmm(register) => Source::Xmm(register),
        }
    }

    fn save_one(&self, a: &mut Assembler, tier: &impl Tier, position: usize) {
        if !matches!(self.values[position], Value::Frame | Value::Unused) {
            self.source(tier, position).store(a, tier.stack_slot(position));
        }
    }

    fn in_use(&self) -> u32 {
        self.values.iter().fold(self.taken, |mask, &value| mask | bit(value))
    }
}

impl Source {
    /// Writes a whole slot.
    pub fn store(self, a: &mut Assembler, slot: Mem) {
        match self {
            Self::Reg(register) => a.mov(S64, slot, register),
            Self::Xmm(register) => a.store_float(Precision::Double, slot, register),
            Self::Constant(bits) if i32::try_from(bits).is_ok() => a.mov(S64, slot, bits as i32),
            _ => {
                self.load(a, TEMP);
                a.mov(S64, slot, TEMP);
            }
        }
    }

    pub fn load(self, a: &mut Assembler, to: Reg) {
        match self {
            Self::Reg(register) if register == to => {}
            Self::Reg(register) => a.mov(S64, to, register),
            Self::Mem(place) => a.mov(S64, to, place),
            Self::Constant(bits) => a.mov_constant(to, bits),
            Self::Xmm(register) => a.bits_from_xmm(S64, to, register),
        }
    }

    fn load_float(self, a: &mut Assembler, to: Xmm) {
        match self {
            Self::Xmm(register) => a.copy_xmm(to, register),
            Self::Reg(register) => a.bits_to_xmm(S64, to, register),
            Self::Mem(place) => a.load_float(Precision::Double, to, place),
            Self::Constant(bits) => {
                a.mov_constant(TEMP, bits);
                a.bits_to_xmm(S64, to, TEMP);
            }
        }
    }
}

pub fn local(index: u16) -> Mem {
    Rsp.at(LOCALS + SLOT_SIZE * i32::from(index))
}

fn bit(value: Value) -> u32 {
    match value {
        Value::Reg(register) => 1 << register as u8,
        Value::Xmm(register) => 1 << (16 + register.0),
        _ => 0,
    }
}

fn local_bit(index: u16) -> u64 {
    1u64.checked_shl(index.into()).unwrap_or(0)
}

impl<T: Tier> Generator<'_, T> {
    pub fn push(&mut self, value: Value) {
        self.stack.values.push(value);
    }

    pub fn push_wide(&mut self, value: Value) {
        self.stack.values.extend([value, Value::Unused]);
    }

    pub fn push_as(&mut self, kind: Kind, value: Value) {
        if kind.slots() == 2 { self.push_wide(value) } else { self.push(value) }
    }

    /// Pushes what a temporary holds.
    pub fn push_copy(&mut self, kind: Kind, temporary: Reg) {
        let register = self.take_register();
        self.a.mov(S64, register, temporary);
        self.push_as(kind, Value::Reg(register));
    }

    pub fn pop(&mut self, kind: Kind) -> Source {
        let position = self.stack.values.len() - usize::from(kind.slots());
        let source = self.stack.source(&self.tier, position);
        self.stack.taken |= bit(self.stack.values[position]);
        self.stack.values.truncate(position);
        source
    }

    /// Pops into a register that the step may change.
    pub fn pop_register(&mut self, kind: Kind) -> Reg {
        let source = self.pop(kind);
        self.in_register(source)
    }

    /// Pops into what an instruction can take as its second operand.
    pub fn pop_operand(&mut self, kind: Kind) -> Operand {
        match self.pop(kind) {
            Source::Constant(bits) if matches!(kind, Kind::Int | Kind::Float) || i32::try_from(bits).is_ok() => {
                (bits as i32).into()
            }
            Source::Mem(place) => place.into(),
            other => self.in_register(other).into(),
        }
    }

    pub fn pop_float(&mut self, kind: Kind) -> Xmm {
        let source = self.pop(kind);
        self.in_float_register(source)
    }

    pub fn pop_float_operand(&mut self, kind: Kind) -> XmmOrMem {
        match self.pop(kind) {
            Source::Mem(place) => place.into(),
            other => self.in_float_register(other).into(),
        }
    }

    /// Pops a reference, and throws if it is null.
    pub fn pop_non_null(&mut self) -> Reg {
        let needs_check = self.note_non_null(1);
        let register = self.pop_register(Kind::Reference);
        if needs_check {
            self.check_not_null(register);
        }
        register
    }

    /// Records that the value `distance` slots below the top is about to be checked for null. Tells if that is needed.
    pub fn note_non_null(&mut self, distance: usize) -> bool {
        let Value::Local(index) = self.stack.values[self.stack.values.len() - distance] else { return true };
        let is_unknown = self.stack.non_null_locals & local_bit(index) == 0;
        self.stack.non_null_locals |= local_bit(index);
        is_unknown
    }

    /// The top slot, which stays on the stack.
    pub fn peek(&self) -> Source {
        self.stack.source(&self.tier, self.stack.values.len() - 1)
    }

    /// Moves the top slot to a register, in which it stays on the stack.
    pub fn peek_register(&mut self) -> Reg {
        let register = self.pop_register(Kind::Reference);
        self.push(Value::Reg(register));
        register
    }

    /// Writes the whole model to the frame.
    pub fn flush(&mut self) {
        self.stack.save(&mut self.a, &self.tier);
        self.stack.reset(self.stack.values.len());
    }

    /// Makes the model forget a local that is about to be written.
    pub fn forget_local(&mut self, index: u16) {
        self.stack.non_null_locals &= !local_bit(index);
        while let Some(position) = self.stack.values.iter().position(|&value| value == Value::Local(index)) {
            self.evict(position);
        }
    }

    pub fn take_register(&mut self) -> Reg {
        self.take(REGISTERS.into_iter(), Value::Reg)
    }

    pub fn take_float_register(&mut self) -> Xmm {
        self.take((0..FLOAT_REGISTERS).map(Xmm), Value::Xmm)
    }

    pub fn in_register(&mut self, source: Source) -> Reg {
        if let Source::Reg(register) = source {
            return register;
        }
        let register = self.take_register();
        source.load(&mut self.a, register);
        register
    }

    fn in_float_register(&mut self, source: Source) -> Xmm {
        if let Source::Xmm(register) = source {
            return register;
        }
        let register = self.take_float_register();
        source.load_float(&mut self.a, register);
        register
    }

    /// Takes a free register, or else that of the deepest entry which has one.
    fn take<R: Copy>(&mut self, candidates: impl Iterator<Item = R> + Clone, as_value: fn(R) -> Value) -> R {
        let in_use = self.stack.in_use();
        let register =
            candidates.clone().find(|&register| in_use & bit(as_value(register)) == 0).unwrap_or_else(|| {
                let held = |value: &Value| candidates.clone().find(|&register| as_value(register) == *value);
                let mut holders = self.stack.values.iter().enumerate();
                let (position, register) =
                    holders.find_map(|(at, value)| Some((at, held(value)?))).expect("a step needs few");
                self.evict(position);
                register
            });
        self.stack.taken |= bit(as_value(register));
        register
    }

    fn evict(&mut self, position: usize) {
        self.stack.save_one(&mut self.a, &self.tier, position);
        self.stack.values[position] = Value::Frame;
    }
}
