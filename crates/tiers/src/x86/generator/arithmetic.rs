//! Arithmetic, conversions and comparisons.

use calix_classfile::bytecode::{BinaryOp, Condition};
use calix_classfile::{BasicType, Kind};
use calix_codegen::x86::*;

use super::control::signed;
use super::stack::{Source, Value};
use super::{Generator, Tier};
use crate::x86::calls::call_c;

impl<T: Tier> Generator<'_, T> {
    pub(super) fn binary(&mut self, operation: BinaryOp, kind: Kind) {
        match (operation, precision(kind)) {
            (BinaryOp::Rem, Some(precision)) => self.float_remainder(kind, precision),
            (_, Some(precision)) => self.float_binary(operation, kind, precision),
            (BinaryOp::Div | BinaryOp::Rem, None) => self.divide(operation == BinaryOp::Rem, kind),
            (BinaryOp::Shl, None) => self.shift(Shift::Shl, kind),
            (BinaryOp::Shr, None) => self.shift(Shift::Sar, kind),
            (BinaryOp::Ushr, None) => self.shift(Shift::Shr, kind),
            (_, None) => self.integer_binary(operation, kind),
        }
    }

    fn integer_binary(&mut self, operation: BinaryOp, kind: Kind) {
        let (right, left, size) = (self.pop_operand(kind), self.pop_register(kind), size(kind));
        match operation {
            BinaryOp::Add => self.a.add(size, left, right),
            BinaryOp::Sub => self.a.sub(size, left, right),
            BinaryOp::Mul => self.a.imul(size, left, right),
            BinaryOp::And => self.a.and(size, left, right),
            BinaryOp::Or => self.a.or(size, left, right),
            _ => self.a.xor(size, left, right),
        }
        self.push_as(kind, Value::Reg(left));
    }

    /// The machine masks the count as Java does.
    fn shift(&mut self, shift: Shift, kind: Kind) {
        let count = match self.pop(Kind::Int) {
            Source::Constant(count) => Operand::from(count as i32 & i32::from(size(kind).bits() - 1)),
            other => {
                other.load(&mut self.a, Rcx);
                Rcx.into()
            }
        };
        let value = self.pop_register(kind);
        self.a.shift(shift, size(kind), value.into(), count);
        self.push_as(kind, Value::Reg(value));
    }

    fn divide(&mut self, wants_remainder: bool, kind: Kind) {
        let (divisor, size) = (self.pop(kind), size(kind));
        divisor.load(&mut self.a, Rcx);
        self.pop(kind).load(&mut self.a, Rax);
        if matches!(divisor, Source::Constant(bits) if bits as i32 > 0) {
            self.a.extend_sign_into_rdx(size);
            self.a.idiv(size, Rcx);
        } else {
            self.a.test(size, Rcx, Rcx);
            self.throw_if(Cond::ZERO, self.stubs.division_by_zero, |_| {});
            self.a.divide(size, Rcx);
        }
        self.push_copy(kind, if wants_remainder { Rdx } else { Rax });
    }

    fn float_binary(&mut self, operation: BinaryOp, kind: Kind, precision: Precision) {
        let (right, left) = (self.pop_float_operand(kind), self.pop_float(kind));
        let operation = match operation {
            BinaryOp::Add => FloatOp::Add,
            BinaryOp::Sub => FloatOp::Sub,
            BinaryOp::Mul => FloatOp::Mul,
            _ => FloatOp::Div,
        };
        self.a.float(operation, precision, left, left, right);
        self.push_as(kind, Value::Xmm(left));
    }

    fn float_remainder(&mut self, kind: Kind, precision: Precision) {
        extern "C" fn of_floats(left: u32, right: u32) -> u32 {
            crate::remainder::of_floats(f32::from_bits(left), f32::from_bits(right)).to_bits()
        }
        extern "C" fn of_doubles(left: u64, right: u64) -> u64 {
            crate::remainder::of_doubles(f64::from_bits(left), f64::from_bits(right)).to_bits()
        }
        self.flush();
        self.pop(kind).load(&mut self.a, Rsi);
        self.pop(kind).load(&mut self.a, Rdi);
        call_c(
            &mut self.a,
            if precision == Precision::Single { of_floats as *const () } else { of_doubles as *const () },
        );
        self.push_copy(kind, Rax);
    }

    pub(super) fn negate(&mut self, kind: Kind) {
        if let Some(precision) = precision(kind) {
            let value = self.pop_float(kind);
            self.a.negate_float(precision, value, value);
            return self.push_as(kind, Value::Xmm(value));
        }
        let value = self.pop_register(kind);
        self.a.neg(size(kind), value);
        self.push_as(kind, Value::Reg(value));
    }

    pub(super) fn convert(&mut self, from: Kind, to: Kind) {
        let result = match (precision(from), precision(to)) {
            (None, None) => {
                let value = self.pop_register(from);
                if to == Kind::Long {
                    self.a.movsx(S64, S32, value, value);
                }
                Value::Reg(value)
            }
            (None, Some(precision)) => {
                let (value, result) = (self.pop_register(from), self.take_float_register());
                self.a.int_to_float(precision, size(from), result, value);
                Value::Xmm(result)
            }
            (Some(precision), None) => {
                let (value, result) = (self.pop_float(from), self.take_register());
                self.a.float_to_int(size(to), precision, result, value);
                Value::Reg(result)
            }
            (Some(precision), Some(_)) => {
                let value = self.pop_float(from);
                self.a.convert_float(precision, value, value);
                Value::Xmm(value)
            }
        };
        self.push_as(to, result);
    }

    pub(super) fn narrow(&mut self, basic_type: BasicType) {
        let value = self.pop_register(Kind::Int);
        narrow(&mut self.a, basic_type, value);
        self.push(Value::Reg(value));
    }

    pub(super) fn compare(&mut self, kind: Kind, nan_is_greater: bool) {
        let Some(precision) = precision(kind) else { return self.compare_longs() };
        let (right, left) = (self.pop_float(kind), self.pop_float(kind));
        if let Some(condition) = T::take_branch_on_sign(self) {
            return self.branch_on_floats(precision, [left, right], condition, nan_is_greater);
        }
        let result = self.take_register();
        self.a.order_floats(precision, result, left, right, nan_is_greater);
        self.push(Value::Reg(result));
    }

    fn compare_longs(&mut self) {
        let (right, left) = (self.pop_operand(Kind::Long), self.pop_register(Kind::Long));
        self.a.cmp(S64, left, right);
        if let Some(condition) = T::take_branch_on_sign(self) {
            return self.branch(signed(condition));
        }
        self.a.set(Cond::Greater, Rax);
        self.a.set(Cond::Less, Rcx);
        self.a.sub(S8, Rax, Rcx);
        self.a.movsx(S32, S8, left, Rax);
        self.push(Value::Reg(left));
    }

    /// The machine takes a NaN for "below", so the operands change places where Java takes it for "greater".
    fn branch_on_floats(
        &mut self,
        precision: Precision,
        operands: [Xmm; 2],
        condition: Condition,
        nan_is_greater: bool,
    ) {
        let [left, right] = if nan_is_greater { [operands[1], operands[0]] } else { operands };
        self.a.compare_floats(precision, left, right);
        let taken = match condition {
            Condition::Lt => Cond::Below,
            Condition::Le => Cond::BelowOrEqual,
            Condition::Gt => Cond::Above,
            Condition::Ge => Cond::AboveOrEqual,
            Condition::Eq | Condition::Ne => {
                self.a.set(Cond::NotEqual, Rax);
                self.a.set(Cond::Parity, Rcx);
                self.a.or(S8, Rax, Rcx);
                signed(condition)
            }
        };
        self.branch(if nan_is_greater { taken.swapped() } else { taken });
    }
}

/// Brings an `int` into the range of a smaller type, and leaves any other value alone.
pub(super) fn narrow(a: &mut Assembler, basic_type: BasicType, value: Reg) {
    match basic_type {
        BasicType::Boolean => a.and(S32, value, 1),
        BasicType::Byte => a.movsx(S32, S8, value, value),
        BasicType::Short => a.movsx(S32, S16, value, value),
        BasicType::Char => a.movzx(S16, value, value),
        _ => {}
    }
}

pub(super) fn size(kind: Kind) -> Size {
    if matches!(kind, Kind::Int | Kind::Float) { S32 } else { S64 }
}

pub(super) fn precision(kind: Kind) -> Option<Precision> {
    match kind {
        Kind::Float => Some(Precision::Single),
        Kind::Double => Some(Precision::Double),
        _ => None,
    }
}
