//! Vector instructions, in the VEX encoding wherever the machine has it: mixing it with SSE's is slow.

use super::Assembler;
use super::encoding::{Opcode, Rm};
use crate::x86::abi::FLOAT_SCRATCH;
use crate::x86::{Cpu, Mem, Xmm, XmmOrMem};

/// The size of a vector. The wider one needs [`Cpu::V3`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    V128,
    V256,
}

/// An instruction with two sources, under its SSE name. Without AVX, a source in memory must be aligned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VectorOp(Opcode);

impl VectorOp {
    pub const ANDPS: Self = Self(Opcode::new(0, 1, 0x54));
    pub const ORPS: Self = Self(Opcode::new(0, 1, 0x56));
    pub const XORPS: Self = Self(Opcode::new(0, 1, 0x57));
}

impl Assembler {
    pub fn vector(&mut self, operation: VectorOp, width: Width, to: Xmm, left: Xmm, right: impl Into<XmmOrMem>) {
        self.three_operands(operation.0, width, to, left, right.into().into());
    }

    /// The address need not be aligned.
    pub fn load_vector(&mut self, width: Width, to: Xmm, from: Mem) {
        self.two_operands(Opcode::new(0, 1, 0x10), width, to.0, from.into());
    }

    /// The address need not be aligned.
    pub fn store_vector(&mut self, width: Width, to: Mem, from: Xmm) {
        self.two_operands(Opcode::new(0, 1, 0x11), width, from.0, to.into());
    }

    /// Ends a stretch of code that used the wider vectors.
    pub fn vzeroupper(&mut self) {
        if self.cpu == Cpu::V3 {
            self.raw(&[0xc5, 0xf8, 0x77]);
        }
    }

    pub(super) fn two_operands(&mut self, opcode: Opcode, width: Width, field: u8, rm: Rm) {
        match self.cpu {
            Cpu::V3 => self.vex(opcode, width, field, 0, rm),
            Cpu::V2 => self.legacy(opcode, field, rm),
        }
    }

    pub(super) fn three_operands(&mut self, opcode: Opcode, width: Width, to: Xmm, left: Xmm, mut right: Rm) {
        if self.cpu == Cpu::V3 {
            return self.vex(opcode, width, to.0, left.0, right);
        }
        if to != left && matches!(right, Rm::Register(number) if number == to.0) {
            self.copy_xmm(FLOAT_SCRATCH, to);
            right = FLOAT_SCRATCH.into();
        }
        self.copy_xmm(to, left);
        self.legacy(opcode, to.0, right);
    }
}
