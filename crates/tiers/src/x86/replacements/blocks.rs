//! Vectors of one or four blocks of a cipher.

use std::arch::x86_64::*;

use super::Block;

/// Each method works on every block. It needs AES-NI and SSSE3, or for the wider vector AVX-512 and VAES.
pub(super) trait Blocks: Copy {
    const COUNT: usize = size_of::<Self>() / size_of::<Block>();

    unsafe fn repeated(block: __m128i) -> Self;
    /// The blocks of the vector with this index, in a row that counts up from `first` in its lower half.
    unsafe fn counting(first: __m128i, index: usize) -> Self;
    unsafe fn last(self) -> __m128i;
    /// The blocks that come before each of these, given the vector before this.
    unsafe fn after(self, earlier: Self) -> Self;
    unsafe fn shuffled(self, order: __m128i) -> Self;
    unsafe fn xor(self, other: Self) -> Self;
    unsafe fn round<const ENCRYPTS: bool>(self, key: Self) -> Self;
    unsafe fn last_round<const ENCRYPTS: bool>(self, key: Self) -> Self;

    #[inline(always)]
    fn load(blocks: &[Block]) -> Self {
        // SAFETY: the blocks are there, and any bits make a vector.
        unsafe { blocks[..Self::COUNT].as_ptr().cast::<Self>().read_unaligned() }
    }

    #[inline(always)]
    fn store(self, blocks: &[Block]) {
        // SAFETY: the blocks are there, and cells may be written through a shared reference.
        unsafe { (blocks[..Self::COUNT].as_ptr() as *mut Self).write_unaligned(self) }
    }
}

/// Gives each method the features that make its body safe.
macro_rules! with_features {
    ($features:literal; $(fn $name:ident $(<const $flag:ident>)? ($($parameters:tt)*) -> $result:ty $body:block)*) => {$(
        #[target_feature(enable = $features)]
        #[inline]
        unsafe fn $name $(<const $flag: bool>)? ($($parameters)*) -> $result $body
    )*};
}

impl Blocks for __m128i {
    with_features! {
        "aes,ssse3";
        fn repeated(block: __m128i) -> Self { block }
        fn counting(first: __m128i, index: usize) -> Self { _mm_add_epi64(first, _mm_set_epi64x(0, index as i64)) }
        fn last(self) -> __m128i { self }
        fn after(self, earlier: Self) -> Self { earlier }
        fn shuffled(self, order: __m128i) -> Self { _mm_shuffle_epi8(self, order) }
        fn xor(self, other: Self) -> Self { _mm_xor_si128(self, other) }
        fn round<const ENCRYPTS>(self, key: Self) -> Self {
            if ENCRYPTS { _mm_aesenc_si128(self, key) } else { _mm_aesdec_si128(self, key) }
        }
        fn last_round<const ENCRYPTS>(self, key: Self) -> Self {
            if ENCRYPTS { _mm_aesenclast_si128(self, key) } else { _mm_aesdeclast_si128(self, key) }
        }
    }
}

impl Blocks for __m512i {
    with_features! {
        "avx512f,avx512bw,vaes";
        fn repeated(block: __m128i) -> Self { _mm512_broadcast_i32x4(block) }
        fn counting(first: __m128i, index: usize) -> Self {
            let n = 4 * index as i64;
            _mm512_add_epi64(_mm512_broadcast_i32x4(first), _mm512_setr_epi64(n, 0, n + 1, 0, n + 2, 0, n + 3, 0))
        }
        fn last(self) -> __m128i { _mm512_extracti32x4_epi32::<3>(self) }
        fn after(self, earlier: Self) -> Self { _mm512_alignr_epi64::<6>(self, earlier) }
        fn shuffled(self, order: __m128i) -> Self { _mm512_shuffle_epi8(self, _mm512_broadcast_i32x4(order)) }
        fn xor(self, other: Self) -> Self { _mm512_xor_si512(self, other) }
        fn round<const ENCRYPTS>(self, key: Self) -> Self {
            if ENCRYPTS { _mm512_aesenc_epi128(self, key) } else { _mm512_aesdec_epi128(self, key) }
        }
        fn last_round<const ENCRYPTS>(self, key: Self) -> Self {
            if ENCRYPTS { _mm512_aesenclast_epi128(self, key) } else { _mm512_aesdeclast_epi128(self, key) }
        }
    }
}
