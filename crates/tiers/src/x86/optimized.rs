//! The stubs between optimized code and the runtime.

use std::mem::offset_of;

use calix_codegen::x86::Reg::{Rax, Rcx, Rdi, Rdx, Rsi, Rsp};
use calix_codegen::x86::abi::{ARGUMENTS, METHOD, RESULT, THREAD, thread};
use calix_codegen::x86::{Assembler, Cond, Mem, Precision, Reg, S32, S64, Xmm};
use calix_layout::thread::{LAST_JAVA_SP, STUB_ARGUMENT_COUNT, STUB_ARGUMENTS, STUB_RESULT};

use crate::optimized::deoptimize::{self, Replacement};
use crate::optimized::slow_paths::SlowPath;
use crate::optimized::{Handover, SavedRegisters};

pub(crate) const RESULT_REGISTER: Reg = RESULT;

const WORD: i32 = 8;
const SAVED_SIZE: i32 = size_of::<SavedRegisters>() as i32;

// With the return address, the saved registers keep the stack aligned.
const _: () = assert!((SAVED_SIZE + WORD) % 16 == 0);

/// Calls the [`SlowPath`] at `path` with every register kept. Only an exception changes the result register and sets
/// the carry flag.
pub(crate) fn preserving(a: &mut Assembler, path: usize) {
    save_registers(a);
    call_runtime(a, SAVED_SIZE, path);
    a.shr(S32, Rdx, 1);
    let returned = a.label();
    a.jump_if(Cond::NO_CARRY, returned);
    a.mov(S64, saved(RESULT), Rax);
    a.bind(returned);
    for register in kept_registers() {
        a.mov(S64, register, saved(register));
    }
    for number in 0..16 {
        a.load_float(Precision::Double, Xmm(number), saved_float(number));
    }
    a.lea(S64, Rsp, Rsp.at(SAVED_SIZE));
    a.ret();
}

/// Calls `path` as if it were a Java method.
pub(crate) fn calling(a: &mut Assembler, path: SlowPath) {
    for (index, &register) in ARGUMENTS[..STUB_ARGUMENT_COUNT].iter().enumerate() {
        a.mov(S64, thread(STUB_ARGUMENTS + index as i32 * WORD), register);
    }
    a.push(Rax);
    call_runtime(a, WORD, path as usize);
    a.pop(Rcx);
    a.shr(S32, Rdx, 1);
    a.ret();
}

/// Replaces the caller's frame by those that the runtime builds, and returns into the newest.
pub(crate) fn deoptimize(a: &mut Assembler) {
    let carry = Rsp.at(offset_of!(SavedRegisters, carry) as i32);
    save_registers(a);
    a.mov(S64, carry, 0);
    a.set(Cond::CARRY, carry);
    a.mov(S64, Rsi, Rsp);
    call_runtime(a, SAVED_SIZE, deoptimize::deoptimize as *const () as usize);
    replace_frames(a);
}

/// Does what the [`Replacement`] on top of the stack says. Both `rdx` and the carry flag tell of an exception.
pub(super) fn replace_frames(a: &mut Assembler) {
    let replacement = |offset: usize| Rsp.at(offset as i32);
    a.mov(S64, Rsi, replacement(offset_of!(Replacement, words)));
    a.mov(S64, Rcx, replacement(offset_of!(Replacement, word_count)));
    a.mov(S64, RESULT, replacement(offset_of!(Replacement, result)));
    a.mov(S64, Rdx, replacement(offset_of!(Replacement, thrown)));
    a.mov(S64, Rsp, replacement(offset_of!(Replacement, sp)));
    let test = a.label();
    a.jump(test);
    let copy = a.here();
    a.mov(S64, Rdi, Rsi.at(0).indexed(Rcx, 8));
    a.mov(S64, Rsp.at(0).indexed(Rcx, 8), Rdi);
    a.bind(test);
    a.sub(S64, Rcx, 1);
    a.jump_if(Cond::NO_CARRY, copy);
    a.mov(S32, Rcx, Rdx);
    a.shr(S32, Rcx, 1);
    a.ret();
}

/// Where a doomed frame is returned to. It puts the true return address back, as if the frame had called `deoptimize`.
pub(crate) fn doomed(a: &mut Assembler, deoptimize: usize) {
    a.push(Rsp.at(0));
    a.jump_to(deoptimize as u32);
}

/// Pops a lower frame and enters the code that takes it over.
pub(crate) fn enter_osr(a: &mut Assembler) {
    a.mov(S64, Rax, thread(STUB_RESULT));
    a.add(S64, Rsp, Rax.at(offset_of!(Handover, frame_size) as i32));
    a.mov(S64, ARGUMENTS[0], Rax.at(offset_of!(Handover, values) as i32));
    a.jump_to(Rax.at(offset_of!(Handover, code) as i32));
}

/// Jumps to the address in the field `entry` of the first argument, or to `interpreted` if that is zero.
pub(crate) fn enter_guest(a: &mut Assembler, entry: calix_runtime::FieldRef, interpreted: calix_runtime::MethodRef) {
    a.mov(S32, Rax, ARGUMENTS[0].at(entry.offset as i32));
    a.test(S32, Rax, Rax);
    a.rarely(Cond::ZERO, |a| {
        a.mov(S32, METHOD, interpreted.address());
        a.jump_to(METHOD.at(calix_layout::method::ENTRY));
    });
    a.jump_to(Rax);
}

/// Reaches a C function that a 32-bit displacement cannot.
pub(crate) fn far_jump(a: &mut Assembler, function: usize) {
    a.mov_constant(Rax, function as i64);
    a.jump_to(Rax);
}

pub(crate) fn jump_to_first_argument(a: &mut Assembler) {
    a.jump_to(Rdi);
}

pub(crate) fn faulting_instruction(context: &libc::ucontext_t) -> usize {
    context.uc_mcontext.gregs[libc::REG_RIP as usize] as usize
}

pub(crate) fn stack_pointer(context: &libc::ucontext_t) -> usize {
    context.uc_mcontext.gregs[libc::REG_RSP as usize] as usize
}

/// Makes the interrupted code call `target` when the signal handler returns.
///
/// # Safety
/// The word below the interrupted stack pointer is free.
pub(crate) unsafe fn simulate_call(context: &mut libc::ucontext_t, target: usize, return_address: usize) {
    let registers = &mut context.uc_mcontext.gregs;
    registers[libc::REG_RSP as usize] -= i64::from(WORD);
    // SAFETY: the caller's promise. The kernel leaves the red zone out of the handler's frame.
    unsafe { (registers[libc::REG_RSP as usize] as *mut usize).write(return_address) };
    registers[libc::REG_RIP as usize] = target as i64;
}

/// Leaves the flags as they are.
fn save_registers(a: &mut Assembler) {
    a.lea(S64, Rsp, Rsp.at(-SAVED_SIZE));
    for register in kept_registers() {
        a.mov(S64, saved(register), register);
    }
    for number in 0..16 {
        a.store_float(Precision::Double, saved_float(number), Xmm(number));
    }
}

/// Calls `function(thread, …)` from a stub that has put `stub_size` bytes below its return address.
fn call_runtime(a: &mut Assembler, stub_size: i32, function: usize) {
    a.lea(S64, Rax, Rsp.at(stub_size + WORD));
    a.mov(S64, thread(LAST_JAVA_SP), Rax);
    a.mov(S64, Rdi, THREAD);
    a.mov_constant(Rax, function as i64);
    a.call(Rax);
}

fn kept_registers() -> impl Iterator<Item = Reg> {
    Reg::ALL.into_iter().filter(|&register| register != Rsp && register != THREAD)
}

fn saved(register: Reg) -> Mem {
    Rsp.at(offset_of!(SavedRegisters, general) as i32 + register as i32 * WORD)
}

fn saved_float(number: u8) -> Mem {
    Rsp.at(offset_of!(SavedRegisters, float) as i32 + i32::from(number) * WORD)
}
