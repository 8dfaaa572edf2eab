//! Finds the operands of the current instruction, and moves values between places.

use calix_code::Target;

use super::Emitter;
use crate::lir::{Bank, Constant, Register, Role, Value, ValueKind};
use crate::moves::{Move, Place};
use crate::x86::abi::{self, FLOAT_SCRATCH, THREAD};
use crate::x86::operation::{Address, Base, Source};
use crate::x86::{Imm, Mem, Operand, Precision::Double, Reg, Rsp, S32, S64, Xmm, XmmOrMem};

/// Signal handlers leave the 128 bytes below the stack pointer alone.
const SCRATCH: Mem = Rsp.at(-64);

fn general(register: Register) -> Reg {
    debug_assert_eq!(register.bank(), Bank::General);
    Reg::ALL[usize::from(register.number())]
}

fn floating(register: Register) -> Xmm {
    debug_assert_eq!(register.bank(), Bank::Float);
    Xmm(register.number())
}

impl Emitter<'_> {
    fn register(&self, value: Value) -> Option<Register> {
        let is_it = |&index: &usize| {
            let operand = self.function.operands[index];
            operand.value == value && operand.role != Role::Temporary
        };
        let index = self.function.instructions[self.position].operands.clone().find(is_it);
        self.allocation.operands[index.expect("the instruction has declared the operand")]
    }

    pub(super) fn place(&self, value: Value) -> Place {
        self.register(value).map_or_else(|| self.allocation.home(self.function, value), Place::Register)
    }

    pub(super) fn reg(&self, value: Value) -> Reg {
        general(self.register(value).expect("the operand has asked for a register"))
    }

    pub(super) fn xmm(&self, value: Value) -> Xmm {
        floating(self.register(value).expect("the operand has asked for a register"))
    }

    pub(super) fn temporary(&self, number: usize) -> Reg {
        let operands = self.function.instructions[self.position].operands.clone();
        let index = operands.filter(|&index| self.function.operands[index].role == Role::Temporary).nth(number);
        general(index.and_then(|index| self.allocation.operands[index]).expect("the instruction has asked for it"))
    }

    /// A register or memory.
    pub(super) fn operand(&mut self, value: Value) -> Operand {
        match self.place(value) {
            Place::Register(register) => general(register).into(),
            place => self.in_memory(place).into(),
        }
    }

    pub(super) fn float_operand(&mut self, value: Value) -> XmmOrMem {
        match self.place(value) {
            Place::Register(register) => floating(register).into(),
            place => self.in_memory(place).into(),
        }
    }

    pub(super) fn source(&mut self, source: Source) -> Operand {
        match source {
            Source::Value(value) => self.operand(value),
            Source::Imm(immediate) => Operand::Imm(immediate),
            Source::Memory(address) => self.memory(address).into(),
        }
    }

    pub(super) fn memory(&self, address: Address) -> Mem {
        let memory = Mem::of(address.displacement);
        let memory = match address.base {
            Base::None => memory,
            Base::Thread => memory.indexed(THREAD, 1),
            Base::Value(base) => memory.indexed(self.reg(base), 1),
        };
        address.index.map_or(memory, |(index, scale)| memory.indexed(self.reg(index), scale))
    }

    /// A field of an object that may be compressed.
    pub(super) fn field(&self, object: Value, offset: i32) -> Mem {
        let is_compressed = self.function.kind(object) == ValueKind::Compressed;
        Mem::of(offset)
            .indexed(self.reg(object), if is_compressed { 1 << calix_layout::space::REFERENCE_SHIFT } else { 1 })
    }

    pub(super) fn in_memory(&mut self, place: Place) -> Mem {
        match place {
            Place::Slot(slot) => Rsp.at(8 * slot as i32),
            Place::Outgoing(slot) => abi::overflow_argument(slot as usize),
            Place::Scratch => SCRATCH,
            Place::Constant(Constant::Bits(bits)) => self.a.constant(u128::from(bits as u64)),
            Place::Constant(Constant::Vector(id)) => self.a.vector_constant(&self.function.vectors[id]),
            Place::Constant(Constant::Object(object)) => Mem::of(Target::Root(object)),
            Place::Constant(Constant::Address(target)) => Mem::of(self.a.jump_table([target])),
            Place::Register(_) => unreachable!("a register has no address"),
        }
    }

    /// No flags are alive between instructions, so a move may change them.
    pub(super) fn step(&mut self, step: Move) {
        match step {
            Move::Swap(a, b) => self.a.xchg(S64, general(a), general(b)),
            Move::Copy { to, from, .. } if to == from => {}
            Move::Copy { to, from, kind } if kind.has_lanes() => self.move_lanes(to, from, kind),
            Move::Copy { to: Place::Register(to), from, .. } => match to.bank() {
                Bank::General => self.fill(general(to), from),
                _ => self.fill_float(floating(to), from),
            },
            Move::Copy { to, from, .. } => {
                let to = self.in_memory(to);
                self.fill_memory(to, from);
            }
        }
    }

    fn fill(&mut self, to: Reg, from: Place) {
        match from {
            Place::Register(from) if from.bank() == Bank::Float => self.a.bits_from_xmm(S64, to, floating(from)),
            Place::Register(from) => self.a.mov(S64, to, general(from)),
            Place::Constant(Constant::Bits(0)) => self.a.zero(to),
            Place::Constant(Constant::Bits(bits)) => self.a.mov_constant(to, bits),
            Place::Constant(Constant::Address(target)) => self.a.mov(S32, to, target),
            _ => {
                let from = self.in_memory(from);
                self.a.mov(S64, to, from);
            }
        }
    }

    fn fill_float(&mut self, to: Xmm, from: Place) {
        match from {
            Place::Register(from) => self.a.copy_xmm(to, floating(from)),
            Place::Constant(Constant::Bits(bits)) => self.a.load_float_constant(to, bits as u64),
            _ => {
                let from = self.in_memory(from);
                self.a.load_float(Double, to, from);
            }
        }
    }

    fn fill_memory(&mut self, to: Mem, from: Place) {
        let immediate = match from {
            Place::Register(from) if from.bank() == Bank::Float => {
                return self.a.store_float(Double, to, floating(from));
            }
            Place::Register(from) => return self.a.mov(S64, to, general(from)),
            Place::Constant(Constant::Bits(bits)) => i32::try_from(bits).ok().map(Imm::from),
            Place::Constant(Constant::Address(target)) => Some(target.into()),
            _ => None,
        };
        if let Some(immediate) = immediate {
            return self.a.mov(S64, to, immediate);
        }
        self.fill_float(FLOAT_SCRATCH, from);
        self.a.store_float(Double, to, FLOAT_SCRATCH);
    }
}
