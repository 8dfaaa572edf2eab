//! Numbers.

use calix_ir::{Division, Unary};

use super::Emitter;
use crate::lir::Value;
use crate::x86::operation::{Arithmetic, Conversion, Source};
use crate::x86::*;

impl Emitter<'_> {
    pub(super) fn integer(&mut self, operation: Arithmetic, size: Size, to: Value, left: Value, right: Source) {
        let (to, mut left, mut right) = (self.reg(to), self.reg(left), self.source(right));
        if right == to.into() && matches!(operation, Arithmetic::Alu(_) | Arithmetic::Multiply) {
            // Of those with two addresses, only one that commutes lets its right operand share with the result.
            (left, right) = (to, left.into());
        }
        match (operation, right) {
            (Arithmetic::CompressBits, _) => self.a.pext(size, to, left, right),
            (Arithmetic::ExpandBits, _) => self.a.pdep(size, to, left, right),
            (Arithmetic::Multiply, Operand::Imm(factor)) => self.a.imul_by(size, to, left, factor),
            (Arithmetic::Alu(Alu::Add), Operand::Reg(right)) if to != left => {
                self.a.lea(size, to, left.at(0).indexed(right, 1));
            }
            (Arithmetic::Alu(Alu::Add), Operand::Imm(right)) if to != left => {
                self.a.lea(size, to, Mem::of(right).indexed(left, 1));
            }
            (Arithmetic::Multiply, _) => {
                self.copy(size, to, left);
                self.a.imul(size, to, right);
            }
            (Arithmetic::Alu(operation), _) => {
                self.copy(size, to, left);
                self.a.alu(operation, size, to.into(), right);
            }
        }
    }

    pub(super) fn copy(&mut self, size: Size, to: Reg, from: impl Into<Operand>) {
        let from = from.into();
        if from != to.into() {
            self.a.mov(size, to, from);
        }
    }

    pub(super) fn shift(&mut self, operation: Shift, size: Size, to: Value, value: Value, count: Source) {
        let (to, value, count) = (self.reg(to), self.reg(value), self.source(count));
        let has_bmi = self.a.cpu() >= Cpu::V3;
        let constant = if let Operand::Imm(count) = count { count.as_byte() } else { None };
        match (operation, count, constant) {
            (Shift::Rol, _, Some(count)) if has_bmi => {
                self.a.rorx(size, to, value, (size.bits() - count as u8) % size.bits());
            }
            (Shift::Shl, _, Some(1)) => self.a.lea(size, to, value.at(0).indexed(value, 1)),
            (_, _, Some(_)) => {
                self.copy(size, to, value);
                self.a.shift(operation, size, to.into(), count);
            }
            (_, Operand::Reg(count), _) if has_bmi && operation != Shift::Rol => {
                self.a.shift_by(operation, size, to, value, count);
            }
            _ => {
                self.a.mov(S32, Rcx, count);
                self.copy(size, to, value);
                self.a.shift(operation, size, to.into(), Rcx.into());
            }
        }
    }

    pub(super) fn unary(&mut self, operation: Unary, size: Size, to: Reg, from: Reg) {
        let (has_bmi, bits) = (self.a.cpu() >= Cpu::V3, i32::from(size.bits()));
        if matches!(operation, Unary::Neg | Unary::Not | Unary::Abs | Unary::ReverseBytes) {
            self.copy(size, to, from);
        }
        match operation {
            Unary::Neg => self.a.neg(size, to),
            Unary::Not => self.a.not(size, to),
            Unary::Abs => {
                self.a.neg(size, to);
                self.a.cmov(Cond::Sign, size, to, from);
            }
            Unary::ReverseBytes => self.a.bswap(size, to),
            Unary::BitCount => self.a.popcnt(size, to, from),
            Unary::LeadingZeros if has_bmi => self.a.lzcnt(size, to, from),
            Unary::TrailingZeros if has_bmi => self.a.tzcnt(size, to, from),
            Unary::LeadingZeros => {
                self.a.bsr(size, to, from);
                self.a.rarely(Cond::ZERO, |a| a.mov(S32, to, 2 * bits - 1));
                self.a.xor(S32, to, bits - 1);
            }
            Unary::TrailingZeros => {
                self.a.bsf(size, to, from);
                self.a.rarely(Cond::ZERO, |a| a.mov(S32, to, bits));
            }
            _ => unreachable!("{operation} is selected as something else"),
        }
    }

    pub(super) fn extend(&mut self, signed: bool, from_size: Size, size: Size, to: Value, from: Value) {
        let (to, from) = (self.reg(to), self.operand(from));
        if signed { self.a.movsx(size, from_size, to, from) } else { self.a.movzx(from_size, to, from) }
    }

    pub(super) fn multiply_high(&mut self, signed: bool, left: Value, right: Value) {
        let (left, right) = (self.operand(left), self.operand(right));
        self.a.mov(S64, Rax, left);
        if signed { self.a.imul_wide(S64, right) } else { self.a.mul_wide(S64, right) }
    }

    pub(super) fn divide(&mut self, division: Division, size: Size, left: Value, right: Value, may_overflow: bool) {
        let (left, right) = (self.operand(left), self.operand(right));
        self.a.mov(size, Rax, left);
        if matches!(division, Division::UnsignedQuotient | Division::UnsignedRemainder) {
            self.a.zero(Rdx);
            self.a.div(size, right);
        } else if may_overflow {
            self.a.divide(size, right);
        } else {
            self.a.extend_sign_into_rdx(size);
            self.a.idiv(size, right);
        }
    }

    pub(super) fn float(&mut self, operation: FloatOp, precision: Precision, to: Value, left: Value, right: Source) {
        let (to, left) = (self.xmm(to), self.xmm(left));
        let right = match right {
            Source::Value(value) => self.float_operand(value),
            Source::Memory(address) => self.memory(address).into(),
            Source::Imm(_) => unreachable!("floating point has no immediates"),
        };
        if !matches!(operation, FloatOp::Min | FloatOp::Max) {
            return self.a.float(operation, precision, to, left, right);
        }
        // The machine's own is right for all but NaNs and equal operands, which may be zeros of either sign.
        let done = self.a.label();
        let unordered = self.a.cold(|a| {
            a.float(FloatOp::Add, precision, to, left, right);
            a.jump(done);
        });
        let equal = self.a.cold(|a| {
            a.jump_if(Cond::Parity, unordered);
            let merge_signs = if operation == FloatOp::Min { VectorOp::ORPS } else { VectorOp::ANDPS };
            a.vector(merge_signs, Width::V128, to, left, right);
            a.jump(done);
        });
        self.a.compare_floats(precision, left, right);
        self.a.jump_if(Cond::Equal, equal);
        self.a.float(operation, precision, to, left, right);
        self.a.bind(done);
    }

    pub(super) fn float_unary(&mut self, operation: Unary, precision: Precision, to: Value, from: Value) {
        let (to, from) = (self.xmm(to), self.xmm(from));
        match operation {
            Unary::Neg => self.a.negate_float(precision, to, from),
            Unary::Abs => self.a.absolute_float(precision, to, from),
            Unary::Sqrt => self.a.sqrt(precision, to, from),
            Unary::Rint => self.a.round(precision, to, from, 0),
            Unary::Floor => self.a.round(precision, to, from, 1),
            Unary::Ceil => self.a.round(precision, to, from, 2),
            _ => unreachable!("{operation} is for integers"),
        }
    }

    pub(super) fn convert(&mut self, conversion: Conversion, to: Value, from: Value) {
        match conversion {
            Conversion::IntToFloat(size, precision) => {
                self.a.int_to_float(precision, size, self.xmm(to), self.reg(from))
            }
            Conversion::FloatToInt(precision, size) => {
                self.a.float_to_int(size, precision, self.reg(to), self.xmm(from))
            }
            Conversion::Float(precision) => self.a.convert_float(precision, self.xmm(to), self.xmm(from)),
            Conversion::BitsToFloat(size) => self.a.bits_to_xmm(size, self.xmm(to), self.reg(from)),
            Conversion::FloatToBits(size) => self.a.bits_from_xmm(size, self.reg(to), self.xmm(from)),
        }
    }
}
