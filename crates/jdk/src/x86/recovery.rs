//! Abandoning code that faults, and leaving a stack that is too small.

use std::arch::naked_asm;
use std::cell::Cell;
use std::ptr;

use super::SignalContext;

thread_local! {
    /// The stack pointer at which the innermost [`attempt`] keeps its caller's registers, or zero.
    static ATTEMPT: Cell<usize> = const { Cell::new(0) };
}

/// Runs `body`. The result is `None` if a signal handler has called [`abandon_attempt`] meanwhile.
///
/// # Safety
/// `body` may be left at any instruction that faults, with no destructor run.
#[inline]
pub(crate) unsafe fn attempt<R>(body: impl FnOnce() -> R) -> Option<R> {
    let (mut body, mut result) = (Some(body), None);
    ATTEMPT.with(|slot| {
        let outer = slot.get();
        let mut run = || result = body.take().map(|body| body());
        call_recoverably(&mut (&mut run as _), slot.as_ptr());
        slot.set(outer);
    });
    result
}

/// Makes the interrupted thread return from its innermost [`attempt`], if it is in one.
pub(crate) fn abandon_attempt(context: &mut SignalContext<'_>) -> bool {
    let sp = ATTEMPT.get();
    if sp != 0 {
        context.redirect(restore_and_return as *const () as usize, sp);
    }
    sp != 0
}

/// Runs `body` on another stack. A backtrace still reaches the frames of the old one.
pub(crate) fn on_stack(stack: &mut [u8], mut body: impl FnMut()) {
    switch_stack(&mut (&mut body as _), ptr::from_mut(stack).addr() + stack.len());
}

extern "C" fn run(body: &mut &mut dyn FnMut()) {
    body();
}

#[unsafe(naked)]
extern "C" fn call_recoverably(body: &mut &mut dyn FnMut(), saved_sp: *mut usize) {
    naked_asm!(
        ".cfi_startproc",
        ".irp register, rbx, rbp, r12, r13, r14, r15, rax",
        "push \\register",
        ".cfi_adjust_cfa_offset 8",
        ".endr",
        "mov [rsi], rsp",
        "call {run}",
        "jmp {restore}",
        ".cfi_endproc",
        run = sym run,
        restore = sym restore_and_return,
    )
}

#[unsafe(naked)]
extern "C" fn restore_and_return() {
    naked_asm!(".irp register, rax, r15, r14, r13, r12, rbp, rbx", "pop \\register", ".endr", "ret")
}

#[unsafe(naked)]
extern "C" fn switch_stack(body: &mut &mut dyn FnMut(), top: usize) {
    naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "and rsi, -16",
        "mov rsp, rsi",
        "call {run}",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
        run = sym run,
    )
}
