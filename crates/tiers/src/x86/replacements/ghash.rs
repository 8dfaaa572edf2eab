//! The hash of GCM, by carry-less multiplication.
//!
//! On blocks that are read as big-endian numbers, GHASH is POLYVAL with a key that is multiplied by `x` (RFC 8452,
//! appendix A). That needs no reversal of bits.

use std::arch::x86_64::*;

use super::{Block, bits, load, vector};
use crate::replacements::{Call, Table, updating};

// SAFETY: the table is used only where the processor has the features.
pub(super) const TABLE: Table = &[("com/sun/crypto/provider/GHASH", "processBlocks", |call| unsafe { process(call) })];

/// The field's polynomial without its highest term.
const POLYNOMIAL: u128 = 0xc2 << 120 | 1;
/// This many blocks share one reduction.
const GROUP: usize = 8;

/// `(data, start, blocks, state, key)`, where the last two are pairs of longs.
#[target_feature(enable = "pclmulqdq,ssse3")]
fn process(call: &Call<'_>) -> Option<u64> {
    let join = |[high, low]: [u64; 2]| u128::from(high) << 64 | u128::from(low);
    let blocks = call.bytes(0, 16 * call.count(2)?)?.as_chunks().0;
    let key = join(call.object(4)?.elements::<u64>().first_chunk()?.each_ref().map(|half| half.get()));
    let key = vector((key << 1) ^ ((key >> 127) * POLYNOMIAL));
    updating(call.object(3)?, |state| {
        let hash = bits(absorb(vector(join(*state)), key, blocks));
        *state = [(hash >> 64) as u64, hash as u64];
    })
}

#[target_feature(enable = "pclmulqdq,ssse3")]
fn absorb(mut hash: __m128i, key: __m128i, blocks: &[Block]) -> __m128i {
    let (groups, rest) = blocks.as_chunks::<GROUP>();
    let mut powers = [key; GROUP];
    for index in (1..GROUP).rev().filter(|_| !groups.is_empty()) {
        powers[index - 1] = dot([powers[index]], [key]);
    }
    let reverse = vector(0x00010203_04050607_08090a0b_0c0d0e0f);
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
    low = _mm_xor_si128(low, _mm_slli_si128::<8>(middle));
    high = _mm_xor_si128(high, _mm_srli_si128::<8>(middle));
    for _ in 0..2 {
        low = _mm_xor_si128(_mm_shuffle_epi32::<0x4e>(low), _mm_clmulepi64_si128::<0x10>(low, vector(POLYNOMIAL)));
    }
    _mm_xor_si128(high, low)
}
