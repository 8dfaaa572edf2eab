//! Vector instructions, and what the registers of vectors need around calls.
//!
//! The runtime knows nothing of these registers. A slow path stores the live ones in the frame, where a deoptimization
//! finds them too, and loads them again afterwards.
//!
//! SSE code, of which the runtime and the C library are full, is slow on some processors while the upper half of any
//! of the first 16 vector registers is in use. So `vzeroupper` precedes the calls and returns that a wide vector in one
//! of those may have come before.

use super::Emitter;
use crate::allocator::Allocation;
use crate::lir::{Bank, Constant, Function, Register, Registers, Value, ValueKind};
use crate::moves::{Move, Place};
use crate::x86::abi::{FLOAT_SCRATCH, MASK_SCRATCH};
use crate::x86::assembler::{Masking, Operands, Rm};
use crate::x86::operation::Source;
use crate::x86::packed::{Extra, Indexed, Packed, PackedStore};
use crate::x86::{Assembler, Mem, Rsp, VectorOp, Width, Xmm};

impl Emitter<'_> {
    pub(super) fn packed(&mut self, Packed { mut op, width, to, mut left, right, extra, .. }: Packed) {
        let mask = match extra {
            Extra::None => None,
            Extra::Start(start) => {
                self.step(Move::Copy { to: self.place(to), from: self.place(start), kind: self.function.kind(to) });
                None
            }
            Extra::Merging(mask) => {
                let start = left.replace(to).expect("the false lanes come from somewhere");
                self.step(Move::Copy { to: self.place(to), from: self.place(start), kind: self.function.kind(to) });
                Some(Masking::Keeping(self.number(mask)))
            }
            Extra::Chooser(mask) if self.function.kind(mask) != ValueKind::Mask => {
                op = op.with(self.number(mask) << 4);
                None
            }
            Extra::Chooser(mask) => Some(Masking::Keeping(self.number(mask))),
            Extra::Zeroing(mask) => Some(Masking::Zeroing(self.number(mask))),
        };
        let from = match right {
            Source::Value(value) => self.rm(self.place(value)),
            Source::Memory(address) => self.memory(address).into(),
            Source::Imm(_) => unreachable!("a vector is no immediate"),
        };
        let (to, left) = (Rm::Register(self.number(to)), left.map(|left| self.number(left)));
        self.a.packed(op, width, Operands { to, left, from, mask });
    }

    pub(super) fn packed_store(&mut self, PackedStore { op, width, address, value, mask }: PackedStore) {
        let mut operands = Operands::new(self.memory(address), Rm::Register(self.number(value)));
        match mask.map(|mask| (self.function.kind(mask), self.number(mask))) {
            Some((ValueKind::Mask, mask)) => operands.mask = Some(Masking::Keeping(mask)),
            mask => operands.left = mask.map(|mask| mask.1),
        }
        self.a.packed(op, width, operands);
    }

    /// The instruction clears its mask as it goes, and so gets a copy.
    pub(super) fn indexed(&mut self, Indexed { op, width, value, stores, base, indices, scale, mask }: Indexed) {
        let (kind, data, indices) = (self.function.kind(mask), self.xmm(value), self.xmm(indices));
        let scratch = if kind == ValueKind::Mask { MASK_SCRATCH } else { FLOAT_SCRATCH.into() };
        self.step(Move::Copy { to: Place::Register(scratch), from: self.place(mask), kind });
        let memory = self.reg(base).at(0).indexed_by_lanes(indices, scale);
        let mut operands = if stores { Operands::new(memory, data) } else { Operands::new(data, memory) };
        if kind == ValueKind::Mask {
            // The fifth bit of the index's number lies where that of a first source would.
            (operands.left, operands.mask) = (Some(indices.0 & 16), Some(Masking::Keeping(scratch.number())));
        } else {
            operands.left = Some(scratch.number());
        }
        if !stores {
            self.a.zero_xmm(data);
        }
        self.a.packed(op, width, operands);
    }

    /// A move of a vector, or one to or from a mask register.
    pub(super) fn move_lanes(&mut self, to: Place, from: Place, kind: ValueKind) {
        match (to, from) {
            (Place::Register(to), Place::Constant(Constant::Vector(id)))
                if self.function.vectors[id].iter().all(|&byte| byte == 0) =>
            {
                self.a.zero_xmm(Xmm(to.number()));
            }
            (Place::Register(_), _) | (_, Place::Register(_)) => {
                let (to, from) = (self.rm(to), self.rm(from));
                transfer(&mut self.a, kind, to, from);
            }
            _ => {
                let scratch =
                    Place::Register(if kind == ValueKind::Mask { MASK_SCRATCH } else { FLOAT_SCRATCH.into() });
                self.move_lanes(scratch, from, kind);
                self.move_lanes(to, scratch, kind);
            }
        }
    }

    /// What the current instruction's slow path must do around its call.
    pub(super) fn safekeeping(&self) -> Safekeeping {
        let site = self.function.instructions[self.position].site;
        let saved = site.into_iter().flat_map(|site| self.allocation.saved_vectors(self.function, site));
        let saved = saved.map(|(register, value, slot)| (register, self.function.kind(value), Rsp.at(8 * slot as i32)));
        Safekeeping { saved: saved.collect(), clears_upper_halves: self.upper_halves[self.position] }
    }

    /// Comes before a call or a return, where no vector is alive in a register.
    pub(super) fn clear_upper_halves(&mut self) {
        if self.upper_halves[self.position] {
            self.a.vzeroupper();
        }
    }

    fn number(&self, value: Value) -> u8 {
        let Place::Register(register) = self.place(value) else { unreachable!("the operand has asked for a register") };
        register.number()
    }

    fn rm(&mut self, place: Place) -> Rm {
        match place {
            Place::Register(register) => Rm::Register(register.number()),
            place => self.in_memory(place).into(),
        }
    }
}

pub struct Safekeeping {
    saved: Vec<(Register, ValueKind, Mem)>,
    clears_upper_halves: bool,
}

impl Safekeeping {
    pub fn save(&self, a: &mut Assembler) {
        for &(register, kind, memory) in &self.saved {
            transfer(a, kind, memory.into(), Rm::Register(register.number()));
        }
        if self.clears_upper_halves {
            a.vzeroupper();
        }
    }

    pub fn restore(&self, a: &mut Assembler) {
        for &(register, kind, memory) in &self.saved {
            transfer(a, kind, Rm::Register(register.number()), memory.into());
        }
    }
}

fn transfer(a: &mut Assembler, kind: ValueKind, to: Rm, from: Rm) {
    let op = match (kind, to) {
        (ValueKind::Mask, Rm::Memory(_)) => VectorOp::KMOVQ_OUT,
        (ValueKind::Mask, Rm::Register(_)) => VectorOp::KMOVQ,
        (_, Rm::Memory(_)) => VectorOp::MOVUPS_OUT,
        (_, Rm::Register(_)) => VectorOp::MOVUPS,
    };
    a.packed(op, Width::holding(8 * kind.words()), Operands::new(to, from));
}

/// For each instruction: whether the upper halves may be in use when it starts.
pub fn upper_halves_in_use(function: &Function, allocation: &Allocation) -> Vec<bool> {
    let mut in_use = vec![false; function.instructions.len()];
    let mut pending = if function.has_vectors { Vec::from_iter(0..function.blocks.len()) } else { Vec::new() };
    while let Some(block) = pending.pop() {
        let data = &function.blocks[block];
        let mut is_in_use = in_use[data.instructions.start];
        for position in data.instructions.clone() {
            in_use[position] = is_in_use || uses_upper_half(function, allocation, position);
            is_in_use = in_use[position] && !function.instructions[position].is_call;
        }
        for &next in data.successors.iter().filter(|_| is_in_use) {
            if !std::mem::replace(&mut in_use[function.blocks[next].instructions.start], true) {
                pending.push(next);
            }
        }
    }
    in_use
}

fn uses_upper_half(function: &Function, allocation: &Allocation, position: usize) -> bool {
    let is_wide = |kind: ValueKind| kind.words() > 2;
    let is_low = |register| (Bank::Float.registers() - Registers::FOR_VECTORS).contains(register);
    let is_wide_move = |step: &Move| match *step {
        Move::Copy { to: Place::Register(to), kind, .. } => is_wide(kind) && is_low(to),
        Move::Copy { from, kind, .. } => is_wide(kind) && !matches!(from, Place::Register(_)),
        Move::Swap(..) => false,
    };
    let is_wide_operand = |index: usize| {
        allocation.operands[index].is_some_and(is_low) && is_wide(function.kind(function.operands[index].value))
    };
    allocation.moves_before(position).iter().any(is_wide_move)
        || function.instructions[position].operands.clone().any(is_wide_operand)
}
