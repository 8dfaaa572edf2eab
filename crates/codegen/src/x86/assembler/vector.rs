//! Vector instructions, in the VEX encoding wherever the machine has it, since mixing it with SSE's is slow, and in the
//! EVEX encoding only where they need it.

use super::encoding::{Opcode, Rm};
use super::vector_ops::Form;
use super::{Assembler, VectorOp};
use crate::x86::abi::FLOAT_SCRATCH;
use crate::x86::{Cpu, Mem, Reg, Size, Xmm, XmmOrMem};

/// The size of a vector register. Each level of [`Cpu`] adds one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Width {
    V128,
    V256,
    V512,
}

impl Width {
    /// The least that has this many bytes.
    pub const fn holding(bytes: u32) -> Self {
        match bytes {
            ..=16 => Self::V128,
            17..=32 => Self::V256,
            _ => Self::V512,
        }
    }

    pub const fn bytes(self) -> i32 {
        16 << self as i32
    }
}

/// The operands of a vector instruction. The instruction decides of which kind each register is.
#[derive(Clone, Copy)]
pub(in crate::x86) struct Operands {
    pub to: Rm,
    /// The first of two sources.
    pub left: Option<u8>,
    pub from: Rm,
    pub mask: Option<Masking>,
}

/// A mask register, and what becomes of the lanes of the target for which it is false.
#[derive(Clone, Copy)]
pub(in crate::x86) enum Masking {
    Keeping(u8),
    Zeroing(u8),
}

impl Operands {
    pub fn new(to: impl Into<Rm>, from: impl Into<Rm>) -> Self {
        Self { to: to.into(), left: None, from: from.into(), mask: None }
    }
}

impl Assembler {
    pub fn vector(&mut self, operation: VectorOp, width: Width, to: Xmm, left: Xmm, right: impl Into<XmmOrMem>) {
        self.packed(operation, width, Operands { left: Some(left.0), ..Operands::new(to, right.into()) });
    }

    pub fn vector_unary(&mut self, operation: VectorOp, width: Width, to: Xmm, from: impl Into<XmmOrMem>) {
        self.packed(operation, width, Operands::new(to, from.into()));
    }

    /// Gathers the top bit of each byte.
    pub fn byte_signs(&mut self, width: Width, to: Reg, from: Xmm) {
        self.packed(VectorOp::PMOVMSKB, width, Operands::new(to, from));
    }

    /// Fills the narrowest vector with copies of an integer.
    pub fn broadcast(&mut self, size: Size, to: Xmm, from: Reg) {
        self.bits_to_xmm(size.max(Size::S32), to, from);
        if self.cpu >= Cpu::V3 {
            let forms = [VectorOp::PBROADCASTB, VectorOp::PBROADCASTW, VectorOp::PBROADCASTD, VectorOp::PBROADCASTQ];
            return self.vector_unary(forms[size as usize], Width::V128, to, to);
        }
        let order = self.constant(u128::from_le_bytes(std::array::from_fn(|byte| byte as u8 % (size.bits() / 8))));
        self.vector(VectorOp::PSHUFB, Width::V128, to, to, order);
    }

    /// Fills a vector of this width with copies of its lowest 64 bits.
    pub fn repeat_low_word(&mut self, width: Width, register: Xmm) {
        if width > Width::V128 {
            self.vector_unary(VectorOp::PBROADCASTQ, width, register, register);
        }
    }

    /// The address need not be aligned.
    pub fn load_vector(&mut self, width: Width, to: Xmm, from: Mem) {
        self.vector_unary(VectorOp::MOVUPS, width, to, from);
    }

    /// The address need not be aligned.
    pub fn store_vector(&mut self, width: Width, to: Mem, from: Xmm) {
        self.packed(VectorOp::MOVUPS_OUT, width, Operands::new(to, from));
    }

    /// Ends a stretch of code that used the wider vectors.
    pub fn vzeroupper(&mut self) {
        if self.cpu >= Cpu::V3 {
            self.raw(&[0xc5, 0xf8, 0x77]);
        }
    }

    /// Any vector instruction. Where there is only SSE, copies make up for the operand that it lacks.
    pub(in crate::x86) fn packed(&mut self, op: VectorOp, width: Width, operands: Operands) {
        let (width, Operands { to, left, from, mask }) = (op.width.unwrap_or(width), operands);
        let (field, third, rm) = match op.form {
            Form::Outward => (from.register(), left, to),
            Form::Extended(extension) => (extension, Some(to.register()), from),
            _ => (to.register(), left, from),
        };
        let has_high_register = field.max(third.unwrap_or(0)) >= 16 || matches!(rm, Rm::Register(16..));
        match (op.form, third) {
            _ if op.needs_evex || width == Width::V512 || mask.is_some() || has_high_register => {
                let opcode = Opcode { wide: op.is_wide_in_evex, ..op.opcode };
                self.evex(opcode, width, field, third.unwrap_or(0), rm, mask);
            }
            _ if self.cpu >= Cpu::V3 => self.vex(op.opcode, width, field, third.unwrap_or(0), rm),
            (Form::Extended(_), _) => {
                self.copy_xmm(Xmm(to.register()), Xmm(from.register()));
                self.legacy(op.opcode, field, to);
            }
            (_, Some(left)) => self.three_operands(op.opcode, width, Xmm(field), Xmm(left), rm),
            (_, None) => self.legacy(op.opcode, field, rm),
        }
        self.bytes.extend(op.immediate);
    }

    pub(super) fn two_operands(&mut self, opcode: Opcode, width: Width, field: u8, rm: Rm) {
        if self.cpu >= Cpu::V3 { self.vex(opcode, width, field, 0, rm) } else { self.legacy(opcode, field, rm) }
    }

    pub(super) fn three_operands(&mut self, opcode: Opcode, width: Width, to: Xmm, left: Xmm, mut right: Rm) {
        if self.cpu >= Cpu::V3 {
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
