//! The leaf routines that are written in Rust.

use calix_code::Stub;

/// The C function behind a leaf stub.
pub(super) fn address_of(stub: Stub) -> usize {
    match stub {
        Stub::FloatRemainder => float_remainder as *const () as usize,
        Stub::DoubleRemainder => double_remainder as *const () as usize,
        Stub::CopyBytes => libc::memmove as *const () as usize,
        Stub::CopyReferences => copy_references as *const () as usize,
        _ => unreachable!("{stub} is no leaf"),
    }
}

extern "C" fn float_remainder(dividend: f32, divisor: f32) -> f32 {
    dividend % divisor
}

extern "C" fn double_remainder(dividend: f64, divisor: f64) -> f64 {
    dividend % divisor
}

unsafe extern "C" fn copy_references(to: usize, from: usize, bytes: usize) {
    // SAFETY: the code has checked both ranges, which lie in arrays.
    unsafe { calix_heap::copy_references(from, to, bytes) }
}
