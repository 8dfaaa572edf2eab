//! Calls a C function whose signature is known only at run time.

use std::arch::naked_asm;
use std::mem::offset_of;

use smallvec::SmallVec;

/// The arguments of one call, sorted into the places that the convention gives them.
#[derive(Default)]
pub(crate) struct CArguments {
    registers: Registers,
    integer_count: usize,
    float_count: usize,
    stack: SmallVec<[u64; 8]>,
}

#[repr(C)]
#[derive(Default)]
struct Registers {
    integers: [u64; 6],
    floats: [u64; 8],
}

/// Both registers in which a function may have left its result.
#[repr(C)]
pub(crate) struct CResult {
    pub(crate) integer: u64,
    /// A `float` is in the low half of the bits.
    pub(crate) float: f64,
}

impl CArguments {
    #[inline]
    pub(crate) fn push_integer(&mut self, value: u64) {
        match self.registers.integers.get_mut(self.integer_count) {
            Some(register) => *register = value,
            None => self.stack.push(value),
        }
        self.integer_count += 1;
    }

    #[inline]
    pub(crate) fn push_float(&mut self, bits: u64) {
        match self.registers.floats.get_mut(self.float_count) {
            Some(register) => *register = bits,
            None => self.stack.push(bits),
        }
        self.float_count += 1;
    }

    /// # Safety
    /// `function` must be a C function that takes these arguments.
    #[inline]
    pub(crate) unsafe fn call(&self, function: usize) -> CResult {
        // SAFETY: the caller vouches for the function, and the slice is what the trampoline copies.
        unsafe { trampoline(function, &self.registers, self.stack.as_ptr(), self.stack.len()) }
    }
}

#[unsafe(naked)]
unsafe extern "C" fn trampoline(function: usize, registers: &Registers, stack: *const u64, count: usize) -> CResult {
    naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "mov r11, rdi",
        "mov r10, rsi",
        "test cl, 1",
        "jz 3f",
        "push rax", // Padding, for an even number of words.
        "2:",
        "push qword ptr [rdx + 8 * rcx - 8]",
        "dec rcx",
        "3:",
        "test rcx, rcx",
        "jnz 2b",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movsd xmm\\n, qword ptr [r10 + {floats} + 8 * \\n]",
        ".endr",
        "mov rdi, [r10]",
        "mov rsi, [r10 + 8]",
        "mov rdx, [r10 + 16]",
        "mov rcx, [r10 + 24]",
        "mov r8, [r10 + 32]",
        "mov r9, [r10 + 40]",
        "call r11",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
        floats = const offset_of!(Registers, floats),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::x86::{VaList, variadic_entry};

    /// Folds `count` pairs of an integer and a double, so that their order matters.
    extern "C" fn fold(count: u64, list: &mut VaList) -> f64 {
        // SAFETY: the test passes `count` pairs.
        (0..count).fold(0.0, |sum, _| unsafe { sum * 3.0 + list.next_integer() as f64 - list.next_double() })
    }

    #[unsafe(naked)]
    extern "C" fn variadic_fold() {
        variadic_entry!(1, fold)
    }

    #[test]
    fn arguments_arrive_in_order_in_registers_and_on_the_stack() {
        for count in 0..14 {
            let mut arguments = CArguments::default();
            let mut expected = 0.0;
            arguments.push_integer(count);
            for n in 0..count {
                arguments.push_integer(7 * n);
                arguments.push_float((n as f64 / 2.0).to_bits());
                expected = expected * 3.0 + 6.5 * n as f64;
            }
            // SAFETY: the function takes a count and that many pairs.
            assert_eq!(unsafe { arguments.call(variadic_fold as *const () as usize) }.float, expected);
        }
    }
}
