//! The leaf routines that are written in Rust.

use calix_code::Stub;
use calix_ir::{compress_bits, expand_bits};

use super::limbs;
use crate::remainder;
use crate::replacements::math;

/// The C function behind a leaf stub.
pub(super) fn address_of(stub: Stub) -> usize {
    match stub {
        Stub::FloatRemainder => remainder::of_floats as *const () as usize,
        Stub::DoubleRemainder => remainder::of_doubles as *const () as usize,
        Stub::FloatMultiplyAdd => float_multiply_add as *const () as usize,
        Stub::DoubleMultiplyAdd => double_multiply_add as *const () as usize,
        Stub::CompressInt => compress_int as *const () as usize,
        Stub::CompressLong => compress_long as *const () as usize,
        Stub::ExpandInt => expand_int as *const () as usize,
        Stub::ExpandLong => expand_long as *const () as usize,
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

extern "C" fn float_multiply_add(x: f32, y: f32, addend: f32) -> f32 {
    x.mul_add(y, addend)
}

extern "C" fn double_multiply_add(x: f64, y: f64, addend: f64) -> f64 {
    x.mul_add(y, addend)
}

extern "C" fn compress_int(bits: u32, mask: u32) -> u32 {
    compress_bits(bits.into(), mask.into()) as u32
}

extern "C" fn compress_long(bits: i64, mask: i64) -> i64 {
    compress_bits(bits, mask)
}

extern "C" fn expand_int(bits: u32, mask: u32) -> u32 {
    expand_bits(bits.into(), mask.into()) as u32
}

extern "C" fn expand_long(bits: i64, mask: i64) -> i64 {
    expand_bits(bits, mask)
}
