//! C's variadic functions, which stable Rust can call but not define.

/// The record that a C `va_list` argument points to.
#[repr(C)]
#[derive(Clone)]
pub(crate) struct VaList {
    integer_offset: u32,
    float_offset: u32,
    stack: *const u64,
    saved_registers: *const u8,
}

/// The save area holds six integer registers of 8 bytes, then eight vector registers of 16.
const INTEGERS_END: u32 = 48;
const FLOATS_END: u32 = INTEGERS_END + 8 * 16;

impl VaList {
    /// Takes an integer or a pointer. The upper half of an `int` is undefined.
    ///
    /// # Safety
    /// The caller must have passed one more such argument.
    pub(crate) unsafe fn next_integer(&mut self) -> u64 {
        // SAFETY: the argument exists.
        unsafe { Self::next(&mut self.integer_offset, INTEGERS_END, 8, self.saved_registers, &mut self.stack) }
    }

    /// Takes a `double`, or a `float` that C has promoted.
    ///
    /// # Safety
    /// The caller must have passed one more such argument.
    pub(crate) unsafe fn next_double(&mut self) -> f64 {
        // SAFETY: the argument exists.
        f64::from_bits(unsafe {
            Self::next(&mut self.float_offset, FLOATS_END, 16, self.saved_registers, &mut self.stack)
        })
    }

    unsafe fn next(offset: &mut u32, end: u32, step: u32, registers: *const u8, stack: &mut *const u64) -> u64 {
        // SAFETY: an argument lies in the save area until its registers run out, and on the stack from then on.
        unsafe {
            if *offset < end {
                *offset += step;
                registers.add((*offset - step) as usize).cast::<u64>().read()
            } else {
                *stack = stack.add(1);
                stack.sub(1).read()
            }
        }
    }
}

/// The body of a naked function that takes `$fixed` integer arguments and `...`.
///
/// It calls `$target` with the fixed arguments and a `&mut VaList`, and returns its result.
macro_rules! variadic_entry {
    (1, $target:path) => { $crate::x86::variadic_entry!(@ 1, "rsi", $target) };
    (2, $target:path) => { $crate::x86::variadic_entry!(@ 2, "rdx", $target) };
    (3, $target:path) => { $crate::x86::variadic_entry!(@ 3, "rcx", $target) };
    (4, $target:path) => { $crate::x86::variadic_entry!(@ 4, "r8", $target) };
    (@ $fixed:literal, $list:literal, $target:path) => {
        // The frame is the save area of 176 bytes, then the list.
        core::arch::naked_asm!(
            ".cfi_startproc",
            "sub rsp, 200",
            ".cfi_adjust_cfa_offset 200",
            "mov [rsp + 8], rsi",
            "mov [rsp + 16], rdx",
            "mov [rsp + 24], rcx",
            "mov [rsp + 32], r8",
            "mov [rsp + 40], r9",
            ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
            "movups [rsp + 48 + 16 * \\n], xmm\\n",
            ".endr",
            "mov dword ptr [rsp + 176], 8 * {fixed}",
            "mov dword ptr [rsp + 180], 48",
            "lea rax, [rsp + 208]",
            "mov [rsp + 184], rax",
            "mov [rsp + 192], rsp",
            concat!("lea ", $list, ", [rsp + 176]"),
            "call {target}",
            "add rsp, 200",
            ".cfi_adjust_cfa_offset -200",
            "ret",
            ".cfi_endproc",
            fixed = const $fixed,
            target = sym $target,
        )
    };
}
pub(crate) use variadic_entry;
