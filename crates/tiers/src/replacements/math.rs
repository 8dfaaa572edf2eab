//! The functions of `Math` that need only be within one ulp. The C library's are, and are much quicker than those of
//! `StrictMath`. Optimized code calls the same ones as leaves, so a result never depends on the tier.

use super::Table;

pub(super) const TABLE: Table = &[
    ("java/lang/Math", "sin", |call| Some(sine(call.double(0)).to_bits())),
    ("java/lang/Math", "cos", |call| Some(cosine(call.double(0)).to_bits())),
    ("java/lang/Math", "tan", |call| Some(tangent(call.double(0)).to_bits())),
    ("java/lang/Math", "exp", |call| Some(exponential(call.double(0)).to_bits())),
    ("java/lang/Math", "log", |call| Some(logarithm(call.double(0)).to_bits())),
    ("java/lang/Math", "pow", |call| Some(power(call.double(0), call.double(2)).to_bits())),
];

/// From about 10^8 on, glibc reduces an angle with too few bits of pi, and is thousands of ulps off near a zero.
const LARGE_ANGLE: f64 = (1 << 26) as f64;

pub(crate) extern "C" fn sine(x: f64) -> f64 {
    if x.abs() < LARGE_ANGLE { x.sin() } else { libm::sin(x) }
}

pub(crate) extern "C" fn cosine(x: f64) -> f64 {
    if x.abs() < LARGE_ANGLE { x.cos() } else { libm::cos(x) }
}

pub(crate) extern "C" fn tangent(x: f64) -> f64 {
    if x.abs() < LARGE_ANGLE { x.tan() } else { libm::tan(x) }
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
