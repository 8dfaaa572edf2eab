//! The leaf routines that are written in Rust.

use calix_code::Stub;

use super::limbs;
use crate::replacements::math;

/// The C function behind a leaf stub.
pub(super) fn address_of(stub: Stub) -> usize {
    match stub {
        Stub::FloatRemainder => float_remainder as *const () as usize,
        Stub::DoubleRemainder => double_remainder as *const () as usize,
        Stub::FloatMultiplyAdd => float_multiply_add as *const () as usize,
        Stub::DoubleMultiplyAdd => double_multiply_add as *const () as usize,
        Stub::Sine => math::sine as *const () as usize,
        Stub::Cosine => math::cosine as *const () as usize,
        Stub::Tangent => math::tangent as *const () as usize,
        Stub::Exponential => math::exponential as *const () as usize,
        Stub::Logarithm => math::logarithm as *const () as usize,
        Stub::Power => math::power as *const () as usize,
        Stub::MultiplyMagnitudes => limbs::multiply as *const () as usize,
        Stub::MontgomeryMultiply => limbs::montgomery_multiply as *const () as usize,
        _ => unreachable!("{stub} is no leaf"),
    }
}

extern "C" fn float_remainder(dividend: f32, divisor: f32) -> f32 {
    dividend % divisor
}

extern "C" fn double_remainder(dividend: f64, divisor: f64) -> f64 {
    // Languages without integers take remainders of whole numbers, for which the general method is slow.
    let (x, y) = (dividend as i64, divisor as i64);
    let is_whole = |whole: i64, number: f64| whole as f64 == number && whole.unsigned_abs() < 1 << 62;
    if y != 0 && is_whole(x, dividend) && is_whole(y, divisor) {
        ((x % y) as f64).copysign(dividend)
    } else {
        dividend % divisor
    }
}

extern "C" fn float_multiply_add(x: f32, y: f32, addend: f32) -> f32 {
    x.mul_add(y, addend)
}

extern "C" fn double_multiply_add(x: f64, y: f64, addend: f64) -> f64 {
    x.mul_add(y, addend)
}
