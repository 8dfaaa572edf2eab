//! The hash of GCM, by carry-less multiplication.
//!
//! On blocks that are read as big-endian numbers, GHASH is POLYVAL with a key that is multiplied by `x` (RFC 8452,
//! appendix A). That needs no reversal of bits.

use std::arch::x86_64::*;

use calix_codegen::x86::Cpu;

use super::blocks::Blocks;
use super::{Block, bits, load, vector};
use crate::replacements::{Call, Table, updating};

// SAFETY: the table is used only where the processor has the features.
pub(super) const TABLE: Table = &[("com/sun/crypto/provider/GHASH", "processBlocks", |call| unsafe { process(call) })];

/// The field's polynomial without its highest term.
const POLYNOMIAL: u128 = 0xc2 << 120 | 1;
/// This many blocks share one reduction.
const GROUP: usize = 8;
const WIDE_GROUP: usize = 16;
/// The shuffle that makes a block a number.
const REVERSE: u128 = 0x00010203_04050607_08090a0b_0c0d0e0f;

/// `(data, start, blocks, state, key)`, where the last two are pairs of longs.
#[target_feature(enable = "pclmulqdq,ssse3")]
fn process(call: &Call<'_>) -> Option<u64> {
    let join = |[high, low]: [u64; 2]| u128::from(high) << 64 | u128::from(low);
    let blocks = call.bytes(0, 16 * call.count(2)?)?.as_chunks().0;
    let key = join(call.object(4)?.elements::<u64>().first_chunk()?.each_ref().map(|half| half.get()));
    let key = vector((key << 1) ^ ((key >> 127) * POLYNOMIAL));
    updating(call.object(3)?, |state| {
        let (mut hash, mut blocks) = (vector(join(*state)), blocks);
        if blocks.len() >= 4 * WIDE_GROUP && crate::cpu() == Cpu::V4 && is_x86_feature_detected!("vpclmulqdq") {
            let groups;
            (groups, blocks) = blocks.as_chunks();
            // SAFETY: the processor has the features.
            hash = unsafe { absorb_wide(hash, key, groups) };
        }
        let hash = bits(absorb(hash, key, blocks));
        *state = [(hash >> 64) as u64, hash as u64];
    })
}

#[target_feature(enable = "pclmulqdq,ssse3")]
fn absorb(mut hash: __m128i, key: __m128i, blocks: &[Block]) -> __m128i {
    let (groups, rest) = blocks.as_chunks::<GROUP>();
    let (powers, reverse) = (if groups.is_empty() { [key; GROUP] } else { falling_powers(key) }, vector(REVERSE));
    for group in groups {
        let mut terms = [hash; GROUP];
        for (term, block) in terms.iter_mut().zip(group) {
            *term = _mm_shuffle_epi8(load(block), reverse);
        }
        terms[0] = _mm_xor_si128(terms[0], hash);
        hash = dot(terms, powers);
    }
    rest.iter().fold(hash, |hash, block| dot([_mm_xor_si128(hash, _mm_shuffle_epi8(load(block), reverse))], [key]))
}

#[target_feature(enable = "avx512f,avx512bw,vpclmulqdq")]
fn absorb_wide(mut hash: __m128i, key: __m128i, groups: &[[Block; WIDE_GROUP]]) -> __m128i {
    // SAFETY: the sizes agree, and any bits make a vector.
    let powers: [__m512i; WIDE_GROUP / 4] = unsafe { std::mem::transmute(falling_powers::<WIDE_GROUP>(key)) };
    let reverse = _mm512_broadcast_i32x4(vector(REVERSE));
    for group in groups {
        let [mut low, mut middle, mut high] = [_mm512_setzero_si512(); 3];
        // The first block comes last, as it has to wait for the hash.
        for (index, &y) in powers.iter().enumerate().rev() {
            let x = _mm512_shuffle_epi8(__m512i::load(&group[4 * index..]), reverse);
            let x = if index == 0 { _mm512_xor_si512(x, _mm512_zextsi128_si512(hash)) } else { x };
            low = _mm512_xor_si512(low, _mm512_clmulepi64_epi128::<0x00>(x, y));
            high = _mm512_xor_si512(high, _mm512_clmulepi64_epi128::<0x11>(x, y));
            middle = _mm512_xor_si512(middle, _mm512_clmulepi64_epi128::<0x01>(x, y));
            middle = _mm512_xor_si512(middle, _mm512_clmulepi64_epi128::<0x10>(x, y));
        }
        let fold = |four| {
            let two = _mm256_xor_si256(_mm512_castsi512_si256(four), _mm512_extracti64x4_epi64::<1>(four));
            _mm_xor_si128(_mm256_castsi256_si128(two), _mm256_extracti128_si256::<1>(two))
        };
        hash = reduce(fold(low), fold(middle), fold(high));
    }
    hash
}

#[target_feature(enable = "pclmulqdq")]
fn falling_powers<const N: usize>(key: __m128i) -> [__m128i; N] {
    let mut powers = [key; N];
    for exponent in 2..=N {
        powers[N - exponent] = dot([powers[N - exponent / 2]], [powers[N - exponent.div_ceil(2)]]);
    }
    powers
}

/// The sum of the products, divided by `x^128`.
#[target_feature(enable = "pclmulqdq")]
#[inline]
fn dot<const N: usize>(left: [__m128i; N], right: [__m128i; N]) -> __m128i {
    let [mut low, mut middle, mut high] = [_mm_setzero_si128(); 3];
    for (&x, &y) in left.iter().zip(&right) {
        low = _mm_xor_si128(low, _mm_clmulepi64_si128::<0x00>(x, y));
        high = _mm_xor_si128(high, _mm_clmulepi64_si128::<0x11>(x, y));
        middle = _mm_xor_si128(
            middle,
            _mm_xor_si128(_mm_clmulepi64_si128::<0x01>(x, y), _mm_clmulepi64_si128::<0x10>(x, y)),
        );
    }
    reduce(low, middle, high)
}

/// `low + middle * x^64 + high * x^128`, divided by `x^128`.
#[target_feature(enable = "pclmulqdq")]
#[inline]
fn reduce(mut low: __m128i, middle: __m128i, mut high: __m128i) -> __m128i {
    low = _mm_xor_si128(low, _mm_slli_si128::<8>(middle));
    high = _mm_xor_si128(high, _mm_srli_si128::<8>(middle));
    for _ in 0..2 {
        low = _mm_xor_si128(_mm_shuffle_epi32::<0x4e>(low), _mm_clmulepi64_si128::<0x10>(low, vector(POLYNOMIAL)));
    }
    _mm_xor_si128(high, low)
}
