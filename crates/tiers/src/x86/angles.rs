//! The sine, cosine and tangent, with fused multiplication and no branch on the quadrant.
//!
//! An angle is a whole number of steps of `pi / 32`, whose sine and cosine are in a table, and a small rest. The terms
//! that decide the rounding are carried as sums of two doubles, which keeps the error near half an ulp.

use std::f64::consts::{FRAC_1_SQRT_2, PI};
use std::ops::Range;

/// Below these, the sine is the angle. Beyond them, three doubles hold too few bits of a step.
pub(crate) const ANGLES: Range<f64> = 1.0 / (1 << 27) as f64..(1 << 26) as f64;

/// A rounded number, and what is missing from it.
type Pair = [f64; 2];

const STEPS: usize = 64;
const QUARTER: usize = STEPS / 4;
const STEP: [f64; 3] = [PI / 32.0, 3.827021247335479e-18, -9.358655655369811e-35];
/// Added to a number, it leaves the nearest integer in the lowest bits.
const ROUNDER: f64 = (3u64 << 51) as f64;

const FIRST_QUARTER: [Pair; QUARTER + 1] = [
    [0.0, 0.0],
    [0.0980171403295606, -1.634582362244256e-18],
    [0.19509032201612828, -7.991079068461731e-18],
    [0.2902846772544624, -1.892797870777425e-17],
    [0.3826834323650898, -1.0050772696461588e-17],
    [0.47139673682599764, 6.516678136069013e-18],
    [0.5555702330196022, 4.709410940561677e-17],
    [0.6343932841636455, 1.0420901929280035e-17],
    [FRAC_1_SQRT_2, -4.833646656726457e-17],
    [0.773010453362737, -3.256590703364977e-17],
    [0.8314696123025452, 1.4073856984728024e-18],
    [0.881921264348355, -1.9843248405890562e-17],
    [0.9238795325112867, 1.7645047084336677e-17],
    [0.9569403357322088, 4.05538698618757e-17],
    [0.9807852804032304, 1.8546939997825006e-17],
    [0.9951847266721969, -4.248691367830441e-17],
    [1.0, 0.0],
];

static SINES: [Pair; STEPS] = {
    let (mut sines, mut step) = ([[0.0; 2]; STEPS], 0);
    while step < 2 * QUARTER {
        let [high, low] = FIRST_QUARTER[QUARTER - step.abs_diff(QUARTER)];
        (sines[step], sines[step + 2 * QUARTER]) = ([high, low], [-high, -low]);
        step += 1;
    }
    sines
};

/// The size of the angle is within [`ANGLES`], here and for the other two.
#[target_feature(enable = "fma")]
pub(crate) fn sine(angle: f64) -> f64 {
    let (steps, rest) = reduce(angle);
    let [high, low] = sine_of_sum(steps, rest);
    high + low
}

#[target_feature(enable = "fma")]
pub(crate) fn cosine(angle: f64) -> f64 {
    let (steps, rest) = reduce(angle);
    let [high, low] = sine_of_sum(steps + QUARTER, rest);
    high + low
}

#[target_feature(enable = "fma")]
pub(crate) fn tangent(angle: f64) -> f64 {
    let (steps, rest) = reduce(angle);
    let ([sine, sine_low], [high, low]) = (sine_of_sum(steps, rest), sine_of_sum(steps + QUARTER, rest));
    let [cosine, cosine_low] = exact_sum(high, low);
    let inverse = -1.0 / cosine;
    let negated = (sine + sine_low) * inverse;
    let excess = negated.mul_add(cosine_low, negated.mul_add(cosine, sine) + sine_low);
    -excess.mul_add(inverse, negated)
}

/// The nearest number of steps within a turn, and the rest.
#[target_feature(enable = "fma")]
#[inline]
fn reduce(angle: f64) -> (usize, Pair) {
    let rounded = angle.mul_add(1.0 / STEP[0], ROUNDER);
    let back = ROUNDER - rounded;
    // The first difference is exact, as the bits that cancel make room for it.
    let (first, second) = (back.mul_add(STEP[0], angle), back * STEP[1]);
    let [rest, low] = exact_sum(first, second);
    (rounded.to_bits() as usize % STEPS, [rest, back.mul_add(STEP[2], back.mul_add(STEP[1], -second)) + low])
}

/// `sin a + r cos a + sin a (cos r - 1) + cos a (sin r - r)`, with the series of the last two.
#[target_feature(enable = "fma")]
#[inline]
fn sine_of_sum(steps: usize, [rest, rest_low]: Pair) -> Pair {
    let ([sine, sine_low], [cosine, cosine_low]) = (SINES[steps % STEPS], SINES[(steps + QUARTER) % STEPS]);
    let square = rest * rest;
    let series = |[a, b, c, d]: [f64; 4]| square.mul_add(square.mul_add(square.mul_add(d, c), b), a);
    let even = series([-1.0 / 2.0, 1.0 / 24.0, -1.0 / 720.0, 1.0 / 40_320.0]);
    let odd = series([-1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 362_880.0]);

    let high = cosine.mul_add(rest, sine);
    let lost = cosine.mul_add(rest, sine - high);
    let slope = sine.mul_add(-rest, cosine);
    let small = slope.mul_add(rest_low, cosine_low.mul_add(rest, sine_low)) + lost;
    [high, square.mul_add(sine.mul_add(even, cosine * rest * odd), small)]
}

#[inline]
fn exact_sum(x: f64, y: f64) -> Pair {
    let sum = x + y;
    let y_part = sum - x;
    [sum, (x - (sum - y_part)) + (y - y_part)]
}
