//! What instructions work on.

use std::ops::Not;

use calix_code::Target;

use super::Label;

/// A general register; `as u8` gives its number in machine code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[rustfmt::skip]
pub enum Reg { Rax, Rcx, Rdx, Rbx, Rsp, Rbp, Rsi, Rdi, R8, R9, R10, R11, R12, R13, R14, R15 }

impl Reg {
    /// Every register, by number.
    pub const ALL: [Self; 16] = {
        use Reg::*;
        [Rax, Rcx, Rdx, Rbx, Rsp, Rbp, Rsi, Rdi, R8, R9, R10, R11, R12, R13, R14, R15]
    };

    /// `[self + displacement]`
    pub const fn at(self, displacement: i32) -> Mem {
        Mem { base: Some(self), ..Mem::absolute(0) }.plus(displacement)
    }
}

/// A floating-point or vector register, from 0 to 15; with AVX-512, a vector may also be in 16 to 31.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Xmm(pub u8);

/// The size of an integer operand, in bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Size {
    S8,
    S16,
    S32,
    S64,
}

impl Size {
    pub const fn from_log2(bytes_log2: u8) -> Self {
        [Self::S8, Self::S16, Self::S32, Self::S64][bytes_log2 as usize]
    }

    pub const fn bits(self) -> u8 {
        8 << self as u8
    }
}

/// `float` or `double`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    Single,
    Double,
}

impl Precision {
    pub const fn size(self) -> Size {
        match self {
            Self::Single => Size::S32,
            Self::Double => Size::S64,
        }
    }
}

/// A condition on the flags; `!` gives its opposite.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[rustfmt::skip]
pub enum Cond {
    Overflow, NoOverflow, Below, AboveOrEqual, Equal, NotEqual, BelowOrEqual, Above,
    Sign, NoSign, Parity, NoParity, Less, GreaterOrEqual, LessOrEqual, Greater,
}

impl Cond {
    pub const CARRY: Self = Self::Below;
    pub const NO_CARRY: Self = Self::AboveOrEqual;
    pub const ZERO: Self = Self::Equal;
    pub const NOT_ZERO: Self = Self::NotEqual;

    /// The same test of a comparison whose operands have changed places.
    pub const fn swapped(self) -> Self {
        match self {
            Self::Below => Self::Above,
            Self::Above => Self::Below,
            Self::BelowOrEqual => Self::AboveOrEqual,
            Self::AboveOrEqual => Self::BelowOrEqual,
            Self::Less => Self::Greater,
            Self::Greater => Self::Less,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::GreaterOrEqual => Self::LessOrEqual,
            symmetric => symmetric,
        }
    }
}

impl Not for Cond {
    type Output = Self;

    fn not(self) -> Self {
        use Cond::*;
        #[rustfmt::skip]
        const OPPOSITES: [Cond; 16] = [
            NoOverflow, Overflow, AboveOrEqual, Below, NotEqual, Equal, Above, BelowOrEqual,
            NoSign, Sign, NoParity, Parity, GreaterOrEqual, Less, Greater, LessOrEqual,
        ];
        OPPOSITES[self as usize]
    }
}

/// A 32-bit number or address, from an `i32`, a `u32`, a [`Target`] or a [`Label`].
///
/// A 64-bit instruction extends its sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Imm {
    pub(super) value: i32,
    pub(super) symbol: Option<Symbol>,
}

/// An address that is added to a field once it is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Symbol {
    Target(Target),
    Label(Label),
}

impl Imm {
    pub(super) fn plus(self, offset: i32) -> Option<Self> {
        Some(Self { value: self.value.checked_add(offset)?, ..self })
    }

    /// The value, unless it waits for an address.
    pub(super) fn as_number(self) -> Option<i32> {
        self.symbol.is_none().then_some(self.value)
    }

    /// The value, if the short form of an instruction can hold it.
    pub(super) fn as_byte(self) -> Option<i8> {
        self.as_number()?.try_into().ok()
    }
}

impl From<i32> for Imm {
    fn from(value: i32) -> Self {
        Self { value, symbol: None }
    }
}

impl From<u32> for Imm {
    fn from(value: u32) -> Self {
        Self::from(value as i32)
    }
}

impl From<Target> for Imm {
    fn from(target: Target) -> Self {
        match target {
            Target::Address(address) => address.into(),
            _ => Self { value: 0, symbol: Some(Symbol::Target(target)) },
        }
    }
}

impl From<Label> for Imm {
    fn from(label: Label) -> Self {
        Self { value: 0, symbol: Some(Symbol::Label(label)) }
    }
}

/// A memory operand, such as `Rsi.at(12).indexed(Rcx, 4)` or `Mem::absolute(cell)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mem {
    pub(super) base: Option<Reg>,
    pub(super) index: Option<Reg>,
    pub(super) scale_log2: u8,
    pub(super) displacement: Imm,
}

impl Mem {
    /// `[address]`, which is below 2 GB.
    pub const fn absolute(address: u32) -> Self {
        assert!(address <= i32::MAX as u32);
        Self { base: None, index: None, scale_log2: 0, displacement: Imm { value: address as i32, symbol: None } }
    }

    /// `[address]`, which may be a label or a relocation.
    pub fn of(address: impl Into<Imm>) -> Self {
        Self { displacement: address.into(), ..Self::absolute(0) }
    }

    /// Adds `index * scale`, where the scale is 1, 2, 4 or 8.
    pub const fn indexed(self, index: Reg, scale: u8) -> Self {
        debug_assert!(self.index.is_none() && !matches!(index, Reg::Rsp) && matches!(scale, 1 | 2 | 4 | 8));
        match self.base {
            None if scale == 1 => Self { base: Some(index), ..self },
            _ => Self { index: Some(index), scale_log2: scale.trailing_zeros() as u8, ..self },
        }
    }

    /// For a gather or scatter: adds `scale` times each lane of `indices`.
    pub(super) fn indexed_by_lanes(self, indices: Xmm, scale: u8) -> Self {
        Self { index: Some(Reg::ALL[usize::from(indices.0 % 16)]), scale_log2: scale.trailing_zeros() as u8, ..self }
    }

    pub const fn plus(mut self, displacement: i32) -> Self {
        self.displacement.value += displacement;
        self
    }

    pub fn uses(self, register: Reg) -> bool {
        self.base == Some(register) || self.index == Some(register)
    }
}

/// Any integer operand. An instruction panics on a combination that the machine lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Reg(Reg),
    Mem(Mem),
    Imm(Imm),
}

impl Operand {
    /// The field at `offset` of the record whose address is this register or immediate.
    pub fn at(self, offset: i32) -> Mem {
        match self {
            Self::Reg(register) => register.at(offset),
            Self::Imm(address) => Mem::of(address).plus(offset),
            Self::Mem(_) => panic!("an address in memory must be loaded first"),
        }
    }
}

impl From<Reg> for Operand {
    fn from(register: Reg) -> Self {
        Self::Reg(register)
    }
}

impl From<Mem> for Operand {
    fn from(memory: Mem) -> Self {
        Self::Mem(memory)
    }
}

impl<T: Into<Imm>> From<T> for Operand {
    fn from(immediate: T) -> Self {
        Self::Imm(immediate.into())
    }
}

/// A floating-point or vector operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum XmmOrMem {
    Xmm(Xmm),
    Mem(Mem),
}

impl From<Xmm> for XmmOrMem {
    fn from(register: Xmm) -> Self {
        Self::Xmm(register)
    }
}

impl From<Mem> for XmmOrMem {
    fn from(memory: Mem) -> Self {
        Self::Mem(memory)
    }
}
