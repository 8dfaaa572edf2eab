//! The functions of `Math` that need only be within one ulp. These are, and are much quicker than those of
//! `StrictMath`. Optimized code calls the same ones as leaves, so a result never depends on the tier.

use super::Table;
use crate::x86::angles;

pub(super) const TABLE: Table = &[
    ("java/lang/Math", "sin", |call| Some(sine(call.double(0)).to_bits())),
    ("java/lang/Math", "cos", |call| Some(cosine(call.double(0)).to_bits())),
    ("java/lang/Math", "tan", |call| Some(tangent(call.double(0)).to_bits())),
    ("java/lang/Math", "exp", |call| Some(exponential(call.double(0)).to_bits())),
    ("java/lang/Math", "log", |call| Some(logarithm(call.double(0)).to_bits())),
    ("java/lang/Math", "pow", |call| Some(power(call.double(0), call.double(2)).to_bits())),
];

pub(crate) extern "C" fn sine(x: f64) -> f64 {
    of_angle(x, angles::sine, libm::sin)
}

pub(crate) extern "C" fn cosine(x: f64) -> f64 {
    of_angle(x, angles::cosine, libm::cos)
}

pub(crate) extern "C" fn tangent(x: f64) -> f64 {
    of_angle(x, angles::tangent, libm::tan)
}

/// The C library will not do for the rest: it reduces a large angle with too few bits of pi.
#[inline(always)]
fn of_angle(x: f64, fused: unsafe fn(f64) -> f64, general: fn(f64) -> f64) -> f64 {
    if angles::ANGLES.contains(&x.abs()) && is_x86_feature_detected!("fma") {
        // SAFETY: the processor has the feature.
        unsafe { fused(x) }
    } else {
        general(x)
    }
}

pub(crate) extern "C" fn exponential(x: f64) -> f64 {
    x.exp()
}

pub(crate) extern "C" fn logarithm(x: f64) -> f64 {
    x.ln()
}

/// The compiler turns a square into a product and a half power into a root, so they are here too. C gives 1 where Java
/// gives NaN for a base of ±1 and an exponent that is not finite, and NaN where Java gives 1 for a signalling NaN
/// to the power of zero.
pub(crate) extern "C" fn power(base: f64, exponent: f64) -> f64 {
    match exponent {
        0.0 => 1.0,
        2.0 => base * base,
        0.5 if base > 0.0 => base.sqrt(),
        _ if base.abs() == 1.0 && !exponent.is_finite() => f64::NAN,
        _ => base.powf(exponent),
    }
}
