//! The registers of `docs/abi.md`.

use super::{Mem, Reg, Xmm};
use crate::lir::{Bank, Register, Registers};

pub const THREAD: Reg = Reg::R15;
/// The callee's method, at a call.
pub const METHOD: Reg = Reg::Rbx;
/// The first argument slots. C takes its integer arguments in the same registers.
pub const ARGUMENTS: [Reg; calix_layout::method::REGISTER_ARGUMENTS] =
    [Reg::Rdi, Reg::Rsi, Reg::Rdx, Reg::Rcx, Reg::R8, Reg::R9];
/// The result, or the exception if the carry flag is set.
pub const RESULT: Reg = Reg::Rax;
/// What a C function keeps.
pub const C_CALLEE_SAVED: [Reg; 6] = [Reg::Rbx, Reg::Rbp, Reg::R12, Reg::R13, Reg::R14, Reg::R15];
/// The general registers that a routine may overwrite.
pub const ROUTINE_CLOBBERS: [Reg; 6] = [Reg::Rax, Reg::Rcx, Reg::Rdx, Reg::Rsi, Reg::Rdi, Reg::R8];
/// The floating-point registers that a routine may overwrite.
pub const ROUTINE_FLOAT_CLOBBERS: [Xmm; 4] = [Xmm(0), Xmm(1), Xmm(2), Xmm(3)];
/// The assembler may overwrite this in any floating-point instruction.
pub const FLOAT_SCRATCH: Xmm = Xmm(15);

/// A field of the current thread, by its offset in [`calix_layout::thread`].
pub const fn thread(offset: i32) -> Mem {
    THREAD.at(offset)
}

/// Where an argument slot travels if it has no register.
pub const fn overflow_argument(slot: usize) -> Mem {
    thread(calix_layout::thread::ARGUMENTS + 8 * slot as i32)
}

/// The registers that optimized code may keep values in.
pub(crate) fn allocatable() -> Registers {
    Registers::ALL - Reg::Rsp - THREAD - Register::from(FLOAT_SCRATCH)
}

impl From<Reg> for Register {
    fn from(register: Reg) -> Self {
        Self::new(Bank::General, register as u8)
    }
}

impl From<Reg> for Registers {
    fn from(register: Reg) -> Self {
        Register::from(register).into()
    }
}

impl From<Xmm> for Register {
    fn from(register: Xmm) -> Self {
        Self::new(Bank::Float, register.0)
    }
}
