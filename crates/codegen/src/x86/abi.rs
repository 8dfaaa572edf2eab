//! The registers of `docs/abi.md`.

use super::{Cpu, Mem, Reg, Xmm};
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
/// Any instruction on masks may overwrite this.
pub(crate) const MASK_SCRATCH: Register = Register::new(Bank::Mask, 7);
/// As the mask of an instruction, this register means that it has none.
const NO_MASK: Register = Register::new(Bank::Mask, 0);

/// A field of the current thread, by its offset in [`calix_layout::thread`].
pub const fn thread(offset: i32) -> Mem {
    THREAD.at(offset)
}

/// Where an argument slot travels if it has no register.
pub const fn overflow_argument(slot: usize) -> Mem {
    thread(calix_layout::thread::ARGUMENTS + 8 * slot as i32)
}

/// The registers that optimized code may keep values in. Those that only vectors and masks can use count only where
/// there are such, so that they are not taken for room elsewhere.
pub(crate) fn allocatable(cpu: Cpu, has_vectors: bool) -> Registers {
    let reserved = Registers::from(Reg::Rsp) | THREAD | Register::from(FLOAT_SCRATCH) | NO_MASK | MASK_SCRATCH;
    let absent = if cpu == Cpu::V4 && has_vectors { Registers::NONE } else { Registers::FOR_VECTORS };
    Registers::ALL - reserved - absent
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
