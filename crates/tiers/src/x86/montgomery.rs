//! Montgomery multiplication in vectors of 52-bit digits, with AVX-512 IFMA.
//!
//! Each step adds one row of the product, and the multiple of the modulus that clears the lowest digit, which it then
//! drops. A lane has twelve spare bits, so no other carry moves until the end.

use std::arch::x86_64::*;
use std::array;

use calix_codegen::x86::Cpu;

const DIGIT_BITS: usize = 52;
const LANES: usize = 8;
const MOST_VECTORS: usize = 10;
/// A limb of zeros, the longest number, and what a load of its last vector covers.
const PADDED_LIMBS: usize = 1 + MOST_VECTORS * LANES * DIGIT_BITS / 64 + LANES;

/// Leaves `x * y / 2^(64 * limbs)` modulo the modulus in `result`, not fully reduced, and gives the limb above it.
/// `None` if the processor or the size does not suit.
pub(crate) fn multiply(result: &mut [u64], operands: [&[u64]; 3], inverse: u64) -> Option<u64> {
    let in_vectors = match (64 * result.len()).div_ceil(DIGIT_BITS * LANES) {
        2..=3 => in_vectors::<3>,
        4..=5 => in_vectors::<5>,
        6..=8 => in_vectors::<8>,
        9..=MOST_VECTORS => in_vectors::<MOST_VECTORS>,
        _ => return None,
    };
    let is_supported = crate::cpu() == Cpu::V4 && is_x86_feature_detected!("avx512ifma");
    // SAFETY: the processor has the features.
    is_supported.then(|| unsafe { in_vectors(result, operands, inverse) })
}

#[target_feature(enable = "avx512f,avx512vbmi,avx512ifma")]
fn in_vectors<const N: usize>(result: &mut [u64], [x, y, modulus]: [&[u64]; 3], inverse: u64) -> u64 {
    // Whole steps divide by too much, so `y` is made larger by as many bits.
    let steps = (64 * result.len()).div_ceil(DIGIT_BITS);
    let y = lanes(split::<N>(y, steps * DIGIT_BITS - 64 * result.len()));
    let (x, modulus) = (split::<N>(x, 0), split::<N>(modulus, 0));
    let (zero, inverse) = (_mm512_setzero_si512(), _mm512_set1_epi64(inverse as i64));

    // The step for a digit adds the upper halves of its products, and the lower halves of the next digit's.
    let mut digits = y.as_flattened()[..steps].iter().map(|&digit| _mm512_set1_epi64(digit as i64));
    let mut digit = digits.next().unwrap_or(zero);
    let mut sum = x.map(|x| _mm512_madd52lo_epu64(zero, x, digit));
    for next in digits.chain([zero]) {
        let factor = _mm512_madd52lo_epu64(zero, _mm512_permutexvar_epi64(zero, sum[0]), inverse);
        let cleared: [_; N] = array::from_fn(|at| _mm512_madd52lo_epu64(sum[at], modulus[at], factor));
        let carry = _mm512_maskz_srli_epi64::<{ DIGIT_BITS as u32 }>(1, cleared[0]);
        for at in 0..N {
            let row = _mm512_madd52lo_epu64(_mm512_madd52hi_epu64(zero, x[at], digit), x[at], next);
            let row = _mm512_madd52hi_epu64(row, modulus[at], factor);
            let row = if at == 0 { _mm512_add_epi64(row, carry) } else { row };
            sum[at] =
                _mm512_add_epi64(row, _mm512_alignr_epi64::<1>(*cleared.get(at + 1).unwrap_or(&zero), cleared[at]));
        }
        digit = next;
    }
    join(result, &lanes(sum).as_flattened()[..steps])
}

/// The digits of `limbs << shift`, for a multiple of 4 below 64.
#[target_feature(enable = "avx512f,avx512vbmi")]
fn split<const N: usize>(limbs: &[u64], shift: usize) -> [__m512i; N] {
    let mut padded = [0; PADDED_LIMBS];
    padded[1..=limbs.len()].copy_from_slice(limbs);
    let starts = _mm512_add_epi64(
        _mm512_setr_epi64(0, 52, 104, 156, 208, 260, 312, 364),
        _mm512_set1_epi64((64 - shift) as i64 % 8),
    );
    let first_bytes = _mm512_mullox_epi64(_mm512_srli_epi64::<3>(starts), _mm512_set1_epi8(1));
    let order = _mm512_add_epi64(first_bytes, _mm512_set1_epi64(0x0706_0504_0302_0100));
    // The multiplications ignore what is left above a digit.
    array::from_fn(|at| {
        // SAFETY: `PADDED_LIMBS` has room for the last vector.
        let bytes = unsafe { _mm512_loadu_si512(padded.as_ptr().byte_add((64 - shift) / 8 + at * DIGIT_BITS).cast()) };
        _mm512_srlv_epi64(_mm512_permutexvar_epi8(order, bytes), _mm512_and_si512(starts, _mm512_set1_epi64(7)))
    })
}

/// Moves the carries, fills the limbs, and gives what is left above them.
fn join(limbs: &mut [u64], digits: &[u64]) -> u64 {
    let (mut pending, mut bits, mut limbs) = (0u128, 0, limbs.iter_mut());
    for &digit in digits {
        pending += u128::from(digit) << (bits % 64);
        bits += DIGIT_BITS;
        if bits >= 64
            && let Some(limb) = limbs.next()
        {
            (*limb, pending, bits) = (pending as u64, pending >> 64, bits - 64);
        }
    }
    pending as u64
}

fn lanes<const N: usize>(vectors: [__m512i; N]) -> [[u64; LANES]; N] {
    // SAFETY: any bits make either type.
    vectors.map(|vector| unsafe { std::mem::transmute(vector) })
}
