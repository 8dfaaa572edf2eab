//! What the collector needs of x86-64.

use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};

/// Starts loading the cache line at `address`.
#[inline(always)]
pub(crate) fn prefetch(address: usize) {
    // SAFETY: a prefetch never faults, and every x86-64 processor has the instruction.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address as *const i8) }
}
