//! A C function whose signature is known only at run time.

use calix_tiers::foreign::Place;

const RSP: usize = 4;

/// The registers with which C has called, and later those of the result.
#[repr(C)]
pub(crate) struct CallerRegisters {
    /// By their numbers. That of the stack pointer has the address of the first argument on the stack.
    integers: [u64; 10],
    floats: [u64; 8],
}

impl CallerRegisters {
    /// # Safety
    /// The caller must have passed an argument there.
    #[inline]
    pub(crate) unsafe fn argument(&self, place: Place) -> u64 {
        match place {
            Place::Integer(number) => self.integers[usize::from(number)],
            Place::Float(number) => self.floats[usize::from(number)],
            // SAFETY: each argument on the stack takes a whole word.
            Place::Stack(offset) => unsafe { *((self.integers[RSP] + u64::from(offset)) as *const u64) },
            _ => unreachable!("C passes nothing there"),
        }
    }

    #[inline]
    pub(crate) fn set_result(&mut self, place: Place, bits: u64) {
        match place {
            Place::Integer(number) => self.integers[usize::from(number)] = bits,
            Place::Float(number) => self.floats[usize::from(number)] = bits,
            _ => unreachable!("a result is in registers"),
        }
    }
}

/// The body of a naked function that a thunk jumps to. It calls `$target` with the thunk's context and a
/// `&mut CallerRegisters`, under the rounding mode that Java needs.
macro_rules! callback_entry {
    ($target:path) => {
        // The frame is the registers, then the caller's MXCSR and room for Java's.
        core::arch::naked_asm!(
            ".cfi_startproc",
            "sub rsp, 152",
            ".cfi_adjust_cfa_offset 152",
            "lea rax, [rsp + 160]",
            "mov [rsp + 8], rcx",
            "mov [rsp + 16], rdx",
            "mov [rsp + 32], rax",
            "mov [rsp + 48], rsi",
            "mov [rsp + 56], rdi",
            "mov [rsp + 64], r8",
            "mov [rsp + 72], r9",
            // A function that returns a structure in memory gives back the address that it was passed.
            "mov [rsp], rdi",
            ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
            "movsd qword ptr [rsp + 80 + 8 * \\n], xmm\\n",
            ".endr",
            "stmxcsr [rsp + 144]",
            "mov eax, [rsp + 144]",
            "and eax, {control_bits}",
            "mov dword ptr [rsp + 148], {java_control}",
            "cmp eax, {java_control}",
            "je 2f",
            "ldmxcsr [rsp + 148]",
            "2:",
            "mov rdi, r10",
            "mov rsi, rsp",
            "call {target}",
            "mov eax, [rsp + 144]",
            "and eax, {control_bits}",
            "cmp eax, {java_control}",
            "je 3f",
            "ldmxcsr [rsp + 144]",
            "3:",
            "mov rax, [rsp]",
            "mov rdx, [rsp + 16]",
            "movsd xmm0, qword ptr [rsp + 80]",
            "movsd xmm1, qword ptr [rsp + 88]",
            "add rsp, 152",
            ".cfi_adjust_cfa_offset -152",
            "ret",
            ".cfi_endproc",
            control_bits = const 0xffc0,
            java_control = const 0x1f80,
            target = sym $target,
        )
    };
}
pub(crate) use callback_entry;
