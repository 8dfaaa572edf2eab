//! The CPU's part of a key.

use std::arch::x86_64::{__cpuid, __cpuid_count};

/// The model, and the bits that tell which instructions it has and the kernel allows.
pub fn cpu() -> String {
    let (basic, extended) = (__cpuid(1), __cpuid_count(7, 0));
    let usable = [is_x86_feature_detected!("avx"), is_x86_feature_detected!("avx512f")].map(u8::from);
    let words = [basic.eax, basic.ecx, basic.edx, extended.ebx, extended.ecx, usable[0].into(), usable[1].into()];
    words.map(|word| format!("{word:x}")).join("-")
}
