//! The operator `%` on floating-point numbers. The C library takes a step for each bit of the quotient.

const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;

/// The remainder is exact, so it is a float again.
pub(crate) extern "C" fn of_floats(dividend: f32, divisor: f32) -> f32 {
    of_doubles(dividend.into(), divisor.into()) as f32
}

pub(crate) extern "C" fn of_doubles(dividend: f64, divisor: f64) -> f64 {
    if dividend.abs() < divisor.abs() {
        return dividend;
    }
    let ((x, x_exponent), (y, y_exponent)) = (split(dividend), split(divisor));
    if !dividend.is_normal() || !divisor.is_normal() || y_exponent <= FRACTION_BITS {
        return dividend % divisor;
    }
    let (mut rest, mut distance) = (x, x_exponent - y_exponent);
    if distance < FRACTION_BITS - 1 {
        // Rounding makes this quotient too large by one at most, so the low bits of the products tell the rest.
        let quotient = (dividend / divisor).abs() as i64;
        let near = ((x << distance) as i64).wrapping_sub(quotient.wrapping_mul(y as i64));
        (rest, distance) = ((near + (near >> 63 & y as i64)) as u64, 0);
    }
    while distance > 0 {
        let step = distance.min(63);
        (rest, distance) = (((u128::from(rest) << step) % u128::from(y)) as u64, distance - step);
    }
    let unit = f64::from_bits(u64::from(y_exponent - FRACTION_BITS) << FRACTION_BITS);
    (rest as i64 as f64 * unit).copysign(dividend)
}

/// The significand and the biased exponent of a normal number.
fn split(number: f64) -> (u64, u32) {
    let (bits, one) = (number.abs().to_bits(), 1 << FRACTION_BITS);
    (bits & (one - 1) | one, (bits >> FRACTION_BITS) as u32)
}
