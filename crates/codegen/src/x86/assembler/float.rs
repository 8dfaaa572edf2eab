//! Scalar floating point. Each method has AVX's three operands, and makes up for them where there is only SSE.

use super::encoding::{Opcode, Rm};
use super::{Assembler, VectorOp, Width};
use crate::x86::{Cpu, Mem, Operand, Precision, Reg, S32, Size, Xmm, XmmOrMem};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOp {
    Add = 0x58,
    Mul = 0x59,
    Sub = 0x5c,
    /// The machine's minimum, which gives the right operand for zeros and NaNs.
    Min = 0x5d,
    Div = 0x5e,
    /// The machine's maximum, which gives the right operand for zeros and NaNs.
    Max = 0x5f,
}

fn scalar(precision: Precision, opcode: u8) -> Opcode {
    Opcode::new(if precision == Precision::Single { 0xf3 } else { 0xf2 }, 1, opcode)
}

fn packed(precision: Precision, opcode: u8) -> Opcode {
    Opcode::new(if precision == Precision::Single { 0 } else { 0x66 }, 1, opcode)
}

impl Assembler {
    /// Loads from memory, or copies a register.
    pub fn load_float(&mut self, precision: Precision, to: Xmm, from: impl Into<XmmOrMem>) {
        match from.into() {
            XmmOrMem::Xmm(from) => self.copy_xmm(to, from),
            XmmOrMem::Mem(from) => self.two_operands(scalar(precision, 0x10), Width::V128, to.0, from.into()),
        }
    }

    pub fn store_float(&mut self, precision: Precision, to: Mem, from: Xmm) {
        self.two_operands(scalar(precision, 0x11), Width::V128, from.0, to.into());
    }

    pub fn copy_xmm(&mut self, to: Xmm, from: Xmm) {
        if to != from {
            self.two_operands(Opcode::new(0, 1, 0x28), Width::V128, to.0, from.into());
        }
    }

    pub fn load_float_constant(&mut self, to: Xmm, bits: u64) {
        if bits == 0 {
            return self.zero_xmm(to);
        }
        let constant = self.constant(bits.into());
        self.load_float(Precision::Double, to, constant);
    }

    pub fn zero_xmm(&mut self, register: Xmm) {
        self.vector(VectorOp::XORPS, Width::V128, register, register, register);
    }

    /// `movd` or `movq`, which clear the rest of the register.
    pub fn bits_to_xmm(&mut self, size: Size, to: Xmm, from: impl Into<Operand>) {
        self.two_operands(Opcode::new(0x66, 1, 0x6e).sized(size), Width::V128, to.0, from.into().into());
    }

    /// `movd` or `movq`.
    pub fn bits_from_xmm(&mut self, size: Size, to: impl Into<Operand>, from: Xmm) {
        self.two_operands(Opcode::new(0x66, 1, 0x7e).sized(size), Width::V128, from.0, to.into().into());
    }

    pub fn float(&mut self, operation: FloatOp, precision: Precision, to: Xmm, left: Xmm, right: impl Into<XmmOrMem>) {
        self.three_operands(scalar(precision, operation as u8), Width::V128, to, left, right.into().into());
    }

    pub fn sqrt(&mut self, precision: Precision, to: Xmm, from: Xmm) {
        self.scalar_unary(scalar(precision, 0x51), to, from);
    }

    /// Rounds to an integer: mode 0 to the even neighbour, 1 down, 2 up, 3 toward zero.
    pub fn round(&mut self, precision: Precision, to: Xmm, from: Xmm, mode: u8) {
        const QUIETLY: u8 = 8;
        self.scalar_unary(Opcode::new(0x66, 3, 0x0a + precision as u8), to, from);
        self.bytes.push(mode | QUIETLY);
    }

    pub fn negate_float(&mut self, precision: Precision, to: Xmm, from: Xmm) {
        let sign = self.constant(1 << (precision.size().bits() - 1));
        self.vector(VectorOp::XORPS, Width::V128, to, from, sign);
    }

    pub fn absolute_float(&mut self, precision: Precision, to: Xmm, from: Xmm) {
        let magnitude = self.constant((1 << (precision.size().bits() - 1)) - 1);
        self.vector(VectorOp::ANDPS, Width::V128, to, from, magnitude);
    }

    /// `sum += left * right` with one rounding. Needs [`Cpu::V3`].
    pub fn fused_multiply_add(&mut self, precision: Precision, sum: Xmm, left: Xmm, right: impl Into<XmmOrMem>) {
        self.vex(Opcode::new(0x66, 2, 0xb9).sized(precision.size()), Width::V128, sum.0, left.0, right.into().into());
    }

    /// `ucomiss` or `ucomisd`: the flags are those of an unsigned comparison; a NaN sets zero, parity and carry.
    pub fn compare_floats(&mut self, precision: Precision, left: Xmm, right: impl Into<XmmOrMem>) {
        self.two_operands(packed(precision, 0x2e), Width::V128, left.0, right.into().into());
    }

    /// Converts from the given precision to the other.
    pub fn convert_float(&mut self, from_precision: Precision, to: Xmm, from: Xmm) {
        self.scalar_unary(scalar(from_precision, 0x5a), to, from);
    }

    pub fn int_to_float(&mut self, precision: Precision, from_size: Size, to: Xmm, from: impl Into<Operand>) {
        // The conversion keeps the upper lanes, and would wait for whatever wrote them last.
        self.zero_xmm(to);
        self.three_operands(scalar(precision, 0x2a).sized(from_size), Width::V128, to, to, from.into().into());
    }

    /// The machine's conversion, which gives the least integer for anything that does not fit.
    pub fn truncate_float(&mut self, size: Size, precision: Precision, to: Reg, from: Xmm) {
        self.two_operands(scalar(precision, 0x2c).sized(size), Width::V128, to as u8, from.into());
    }

    /// Sets the register to the sign bit.
    pub fn float_sign(&mut self, precision: Precision, to: Reg, from: Xmm) {
        self.two_operands(packed(precision, 0x50), Width::V128, to as u8, from.into());
        self.and(S32, to, 1);
    }

    /// Takes the upper lanes from the source too, so as not to wait for the target's last writer.
    fn scalar_unary(&mut self, opcode: Opcode, to: Xmm, from: Xmm) {
        if self.cpu >= Cpu::V3 {
            return self.vex(opcode, Width::V128, to.0, from.0, Rm::from(from));
        }
        self.copy_xmm(to, from);
        self.legacy(opcode, to.0, to.into());
    }
}
