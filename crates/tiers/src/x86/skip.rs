//! Going on after an access that has faulted.

use calix_codegen::x86::measure_access;
use libc::*;

const MAX_INSTRUCTION_LENGTH: usize = 15;
/// Where the kernel keeps each register, by number.
#[rustfmt::skip]
const SAVED_AT: [c_int; 16] = [
    REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
    REG_R8, REG_R9, REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
];

/// Makes the interrupted code go on with the next instruction. A copy is given up, as each of its vectors would fault.
///
/// # Safety
/// The instruction is in the code space.
pub unsafe fn skip_access(context: &mut ucontext_t) {
    let registers = &mut context.uc_mcontext.gregs;
    if crate::optimized::is_in_copy(registers[REG_RIP as usize] as usize) {
        // SAFETY: the routine pushes nothing, so its return address is on top of the stack.
        registers[REG_RIP as usize] = unsafe { *(registers[REG_RSP as usize] as *const i64) };
        registers[REG_RSP as usize] += 8;
        return;
    }
    // SAFETY: the code space can be read, and no code ends with an access.
    let code = unsafe { std::slice::from_raw_parts(registers[REG_RIP as usize] as *const u8, MAX_INSTRUCTION_LENGTH) };
    let (length, loaded) = measure_access(code);
    registers[REG_RIP as usize] += length as i64;
    // What was in the register might be out of the range of a byte, on which a dropped bounds check relies.
    if let Some(register) = loaded {
        registers[SAVED_AT[register as usize] as usize] = 0;
    }
}
