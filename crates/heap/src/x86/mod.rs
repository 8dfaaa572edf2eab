//! What the collector needs of x86-64.

use std::arch::asm;
use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};

/// Starts loading the cache line at `address`.
#[inline(always)]
pub(crate) fn prefetch(address: usize) {
    // SAFETY: a prefetch never faults, and every x86-64 processor has the instruction.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address as *const i8) }
}

/// `u64::count_ones`, which the compiler makes of a dozen instructions as it may not assume this one.
#[inline(always)]
pub(crate) fn count_ones(mut word: u64) -> u32 {
    // SAFETY: the VM starts only on a processor that has the instruction.
    unsafe { asm!("popcnt {0}, {0}", inout(reg) word, options(pure, nomem, nostack)) };
    word as u32
}
