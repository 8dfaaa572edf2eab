//! Instructions on the general registers.

use super::encoding::{Opcode, Rm};
use super::{Assembler, Width};
use crate::x86::{Cond, Imm, Mem, Operand, Reg, S8, S16, S32, S64, Size};

/// The eight operations that share one encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alu {
    Add,
    Or,
    Adc,
    Sbb,
    And,
    Sub,
    Xor,
    Cmp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shift {
    Rol = 0,
    Ror = 1,
    Shl = 4,
    Shr = 5,
    Sar = 7,
}

/// Defines a method for each row of a table. They differ only in the value that they pass on.
macro_rules! instructions {
    ($general:ident $parameters:tt: $($(#[$meta:meta])* $name:ident = $value:expr,)*) => {
        $(instructions!(@one $(#[$meta])* $name, $general, $value, $parameters);)*
    };
    (@one $(#[$meta:meta])* $name:ident, $general:ident, $value:expr, ($($parameter:ident: $type:ty),*)) => {
        $(#[$meta])*
        #[inline]
        pub fn $name(&mut self, $($parameter: $type),*) {
            self.$general($value, $($parameter.into()),*);
        }
    };
}

/// The opcode for bytes is one less than that for the other sizes.
fn sized(opcode: u8, size: Size) -> u8 {
    opcode - u8::from(size == S8)
}

impl Assembler {
    instructions! {
        alu(size: Size, to: impl Into<Operand>, from: impl Into<Operand>):
        add = Alu::Add, or = Alu::Or, adc = Alu::Adc, sbb = Alu::Sbb,
        and = Alu::And, sub = Alu::Sub, xor = Alu::Xor, cmp = Alu::Cmp,
    }

    instructions! {
        shift(size: Size, value: impl Into<Operand>, count: impl Into<Operand>):
        rol = Shift::Rol, ror = Shift::Ror, shl = Shift::Shl, shr = Shift::Shr, sar = Shift::Sar,
    }

    instructions! {
        unary(size: Size, operand: impl Into<Operand>):
        inc = (0xff, 0), dec = (0xff, 1), not = (0xf7, 2), neg = (0xf7, 3),
        /// `rdx:rax = rax * operand`, unsigned.
        mul_wide = (0xf7, 4),
        /// `rdx:rax = rax * operand`, signed.
        imul_wide = (0xf7, 5),
        div = (0xf7, 6), idiv = (0xf7, 7),
    }

    instructions! {
        bit(size: Size, operand: impl Into<Operand>, bit: impl Into<Operand>):
        bt = 4, bts = 5, btr = 6, btc = 7,
    }

    instructions! {
        count(size: Size, to: Reg, from: impl Into<Operand>):
        popcnt = (0xf3, 0xb8), bsf = (0, 0xbc), bsr = (0, 0xbd),
        /// Needs [`Cpu::V3`](crate::x86::Cpu::V3), unless the operand is not zero.
        tzcnt = (0xf3, 0xbc),
        /// Needs [`Cpu::V3`](crate::x86::Cpu::V3).
        lzcnt = (0xf3, 0xbd),
    }

    instructions! {
        raw():
        ret = &[0xc3], int3 = &[0xcc], ud2 = &[0x0f, 0x0b], nop = &[0x90], pause = &[0xf3, 0x90],
        stc = &[0xf9], clc = &[0xf8],
        /// The prefix that makes the next instruction atomic.
        lock = &[0xf0],
    }

    /// Copies a register, memory or an immediate. It never changes the flags.
    #[inline]
    pub fn mov(&mut self, size: Size, to: impl Into<Operand>, from: impl Into<Operand>) {
        self.copy(size, to.into(), from.into());
    }

    /// Loads any 64-bit value in the shortest way that keeps the flags.
    pub fn mov_constant(&mut self, to: Reg, value: i64) {
        if let Ok(value) = u32::try_from(value) {
            self.mov(S32, to, value);
        } else if let Ok(value) = i32::try_from(value) {
            self.mov(S64, to, value);
        } else {
            self.compact(S64, &[], 0xb8, to);
            self.raw(&value.to_le_bytes());
        }
    }

    /// Clears a register, and changes the flags.
    pub fn zero(&mut self, register: Reg) {
        self.xor(S32, register, register);
    }

    /// Loads a value of this size and fills the rest of the register with zeros.
    pub fn movzx(&mut self, from_size: Size, to: Reg, from: impl Into<Operand>) {
        let from = from.into();
        match from_size {
            S8 | S16 => self.extend(S32, from_size, 0xb7, to, from),
            S32 | S64 => self.copy(from_size, to.into(), from),
        }
    }

    /// Extends the sign of a value of `from_size` to `size`.
    pub fn movsx(&mut self, size: Size, from_size: Size, to: Reg, from: impl Into<Operand>) {
        let from = from.into();
        match from_size {
            _ if from_size == size => self.copy(size, to.into(), from),
            S8 | S16 => self.extend(size, from_size, 0xbf, to, from),
            S32 | S64 => self.instruction(S64, &[0x63], to as u8, from),
        }
    }

    pub fn lea(&mut self, size: Size, to: Reg, address: Mem) {
        self.instruction(size, &[0x8d], to as u8, address);
    }

    /// Starts loading a line into the second-level cache. It never faults.
    pub fn prefetch(&mut self, address: Mem) {
        self.instruction(Size::S32, &[0x0f, 0x18], 2, address);
    }

    pub fn alu(&mut self, operation: Alu, size: Size, to: Operand, from: Operand) {
        let row = (operation as u8) << 3;
        match (to, from) {
            (_, Operand::Reg(from)) => self.instruction(size, &[sized(row + 1, size)], from as u8, to),
            (Operand::Reg(to), Operand::Mem(from)) => self.instruction(size, &[sized(row + 3, size)], to as u8, from),
            (_, Operand::Imm(immediate)) => {
                let short = size != S8 && immediate.as_byte().is_some();
                self.instruction(size, &[if short { 0x83 } else { sized(0x81, size) }], operation as u8, to);
                self.immediate(if short { S8 } else { size }, immediate);
            }
            _ => panic!("{operation:?} cannot take {to:?} and {from:?}"),
        }
    }

    pub fn test(&mut self, size: Size, left: impl Into<Operand>, right: impl Into<Operand>) {
        match (left.into(), right.into()) {
            (other, Operand::Reg(register)) | (Operand::Reg(register), other @ Operand::Mem(_)) => {
                self.instruction(size, &[sized(0x85, size)], register as u8, other);
            }
            (left, Operand::Imm(mask)) => {
                self.instruction(size, &[sized(0xf7, size)], 0, left);
                self.immediate(size, mask);
            }
            operands => panic!("test cannot take {operands:?}"),
        }
    }

    /// `to *= from`
    pub fn imul(&mut self, size: Size, to: Reg, from: impl Into<Operand>) {
        match from.into() {
            Operand::Imm(factor) => self.imul_by(size, to, to, factor),
            from => self.instruction(size, &[0x0f, 0xaf], to as u8, from),
        }
    }

    /// `to = from * factor`
    pub fn imul_by(&mut self, size: Size, to: Reg, from: impl Into<Operand>, factor: impl Into<Imm>) {
        let factor = factor.into();
        let short = factor.as_byte().is_some();
        self.instruction(size, &[if short { 0x6b } else { 0x69 }], to as u8, from.into());
        self.immediate(if short { S8 } else { size }, factor);
    }

    /// `cdq` or `cqo`: fills `rdx` with the sign of `rax`.
    pub fn extend_sign_into_rdx(&mut self, size: Size) {
        self.raw(if size == S64 { &[0x48, 0x99] } else { &[0x99] });
    }

    /// The count is an immediate or `rcx`.
    pub fn shift(&mut self, operation: Shift, size: Size, value: Operand, count: Operand) {
        match count {
            Operand::Reg(Reg::Rcx) => self.instruction(size, &[sized(0xd3, size)], operation as u8, value),
            Operand::Imm(Imm { value: 1, .. }) => self.instruction(size, &[sized(0xd1, size)], operation as u8, value),
            Operand::Imm(count) => {
                self.instruction(size, &[sized(0xc1, size)], operation as u8, value);
                self.immediate(S8, count);
            }
            _ => panic!("a shift cannot count by {count:?}"),
        }
    }

    /// `shlx`, `shrx` or `sarx`, which need [`Cpu::V3`](crate::x86::Cpu::V3) and keep the flags.
    pub fn shift_by(&mut self, operation: Shift, size: Size, to: Reg, from: impl Into<Operand>, count: Reg) {
        let prefix = match operation {
            Shift::Shl => 0x66,
            Shift::Shr => 0xf2,
            Shift::Sar => 0xf3,
            Shift::Rol | Shift::Ror => panic!("a rotation counts by rcx"),
        };
        self.bmi(Opcode::new(prefix, 2, 0xf7).sized(size), to as u8, count as u8, from.into());
    }

    /// Needs [`Cpu::V3`](crate::x86::Cpu::V3).
    pub fn rorx(&mut self, size: Size, to: Reg, from: impl Into<Operand>, count: u8) {
        self.bmi(Opcode::new(0xf2, 3, 0xf0).sized(size), to as u8, 0, from.into());
        self.bytes.push(count);
    }

    /// `to = !inverted & other`. Needs [`Cpu::V3`](crate::x86::Cpu::V3).
    pub fn andn(&mut self, size: Size, to: Reg, inverted: Reg, other: impl Into<Operand>) {
        self.bmi(Opcode::new(0, 2, 0xf2).sized(size), to as u8, inverted as u8, other.into());
    }

    /// `blsi` if it `isolates` the lowest set bit, else `blsr`, which clears it. Needs BMI1.
    pub fn lowest_bit(&mut self, isolates: bool, size: Size, to: Reg, from: Reg) {
        self.bmi(Opcode::new(0, 2, 0xf3).sized(size), if isolates { 3 } else { 1 }, to as u8, from.into());
    }

    /// Packs the bits that the mask selects. Needs BMI2, as does the next.
    pub fn pext(&mut self, size: Size, to: Reg, from: Reg, mask: impl Into<Operand>) {
        self.bmi(Opcode::new(0xf3, 2, 0xf5).sized(size), to as u8, from as u8, mask.into());
    }

    /// Spreads the lowest bits to the places that the mask selects.
    pub fn pdep(&mut self, size: Size, to: Reg, from: Reg, mask: impl Into<Operand>) {
        self.bmi(Opcode::new(0xf2, 2, 0xf5).sized(size), to as u8, from as u8, mask.into());
    }

    pub fn bswap(&mut self, size: Size, register: Reg) {
        self.compact(size, &[0x0f], 0xc8, register);
    }

    pub fn cmov(&mut self, condition: Cond, size: Size, to: Reg, from: impl Into<Operand>) {
        self.instruction(size, &[0x0f, 0x40 + condition as u8], to as u8, from.into());
    }

    /// Sets the low byte to one or zero.
    pub fn set(&mut self, condition: Cond, to: impl Into<Operand>) {
        self.instruction(S8, &[0x0f, 0x90 + condition as u8], 0, to.into());
    }

    /// With memory it is atomic, and a full fence.
    pub fn xchg(&mut self, size: Size, place: impl Into<Operand>, register: Reg) {
        self.instruction(size, &[sized(0x87, size)], register as u8, place.into());
    }

    /// Atomic: the expected and the found value are in `rax`, and the zero flag tells success.
    pub fn lock_cmpxchg(&mut self, size: Size, place: Mem, new: Reg) {
        self.lock();
        self.instruction(size, &[0x0f, sized(0xb1, size)], new as u8, place);
    }

    pub fn lock_xadd(&mut self, size: Size, place: Mem, register: Reg) {
        self.lock();
        self.instruction(size, &[0x0f, sized(0xc1, size)], register as u8, place);
    }

    /// Orders earlier stores before later loads, and changes the flags. It is quicker than `mfence`.
    pub fn full_fence(&mut self) {
        self.lock();
        self.add(S32, Reg::Rsp.at(-64), 0);
    }

    pub fn push(&mut self, value: impl Into<Operand>) {
        match value.into() {
            Operand::Reg(register) => self.compact(S32, &[], 0x50, register),
            Operand::Mem(memory) => self.instruction(S32, &[0xff], 6, memory),
            Operand::Imm(immediate) => {
                self.bytes.push(0x68);
                self.word(immediate);
            }
        }
    }

    pub fn pop(&mut self, to: impl Into<Operand>) {
        match to.into() {
            Operand::Reg(register) => self.compact(S32, &[], 0x58, register),
            memory => self.instruction(S32, &[0x8f], 0, memory),
        }
    }

    fn copy(&mut self, size: Size, to: Operand, from: Operand) {
        match (to, from) {
            (_, Operand::Reg(from)) => self.instruction(size, &[sized(0x89, size)], from as u8, to),
            (Operand::Reg(to), Operand::Mem(from)) => self.instruction(size, &[sized(0x8b, size)], to as u8, from),
            (Operand::Reg(to), Operand::Imm(immediate)) if size == S32 || size == S64 && immediate.value >= 0 => {
                self.compact(S32, &[], 0xb8, to);
                self.word(immediate);
            }
            (_, Operand::Imm(immediate)) => {
                self.instruction(size, &[sized(0xc7, size)], 0, to);
                self.immediate(size, immediate);
            }
            _ => panic!("mov cannot take {to:?} and {from:?}"),
        }
    }

    fn extend(&mut self, size: Size, from_size: Size, opcode: u8, to: Reg, from: Operand) {
        let byte_register = from_size == S8 && matches!(from, Operand::Reg(_));
        self.encode(size, byte_register, &[0x0f, sized(opcode, from_size)], to as u8, from.into());
    }

    fn unary(&mut self, (opcode, extension): (u8, u8), size: Size, operand: Operand) {
        self.instruction(size, &[sized(opcode, size)], extension, operand);
    }

    fn bit(&mut self, extension: u8, size: Size, operand: Operand, bit: Operand) {
        match bit {
            Operand::Imm(bit) => {
                self.instruction(size, &[0x0f, 0xba], extension, operand);
                self.immediate(S8, bit);
            }
            Operand::Reg(bit) => self.instruction(size, &[0x0f, 0x83 + 8 * extension], bit as u8, operand),
            Operand::Mem(_) => panic!("a bit's number cannot be in memory"),
        }
    }

    fn count(&mut self, (prefix, opcode): (u8, u8), size: Size, to: Reg, from: Operand) {
        self.legacy(Opcode::new(prefix, 1, opcode).sized(size), to as u8, from.into());
    }

    fn bmi(&mut self, opcode: Opcode, field: u8, third: u8, rm: Operand) {
        self.vex(opcode, Width::V128, field, third, Rm::from(rm));
    }
}
