//! AES on single blocks and in counter mode, with the round keys that the JDK has expanded.

use std::arch::x86_64::*;
use std::cell::Cell;

use calix_runtime::{KnownField, Obj, Reference};

use super::{Block, bits, load, store, vector};
use crate::replacements::{Call, Table};

const AES: &str = "com/sun/crypto/provider/AESCrypt";
const COUNTER_MODE: &str = "com/sun/crypto/provider/CounterMode";
/// This many blocks in flight hide the latency of a round.
const LANES: usize = 8;

pub(super) const TABLE: Table = &[
    // SAFETY: the table is used only where the processor has the features.
    (AES, "implEncryptBlock", |call| unsafe { single_block(call, true) }),
    // SAFETY: as above.
    (AES, "implDecryptBlock", |call| unsafe { single_block(call, false) }),
    // SAFETY: as above.
    (COUNTER_MODE, "implCrypt", |call| unsafe { counter_mode(call) }),
];

struct Keys {
    keys: [__m128i; 15],
    rounds: usize,
}

impl Keys {
    /// The JDK keeps each key as four big-endian ints.
    #[target_feature(enable = "ssse3")]
    #[inline]
    fn of(cipher: Obj<'_>) -> Option<Self> {
        static KEYS: KnownField<Reference> = KnownField::new(AES, "K");
        let (words, _) = KEYS.get(cipher)?.elements::<i32>().as_chunks::<4>();
        let rounds = words.len().checked_sub(1).filter(|rounds| matches!(rounds, 10 | 12 | 14))?;
        let (mut keys, swap) = ([_mm_setzero_si128(); 15], vector(0x0c0d0e0f_08090a0b_04050607_00010203));
        for (key, [a, b, c, d]) in keys.iter_mut().zip(words) {
            *key = _mm_shuffle_epi8(_mm_setr_epi32(a.get(), b.get(), c.get(), d.get()), swap);
        }
        Some(Self { keys, rounds })
    }

    #[target_feature(enable = "aes")]
    #[inline]
    fn encrypt<const N: usize>(&self, mut blocks: [__m128i; N]) -> [__m128i; N] {
        for block in &mut blocks {
            *block = _mm_xor_si128(*block, self.keys[0]);
        }
        for &key in &self.keys[1..self.rounds] {
            for block in &mut blocks {
                *block = _mm_aesenc_si128(*block, key);
            }
        }
        for block in &mut blocks {
            *block = _mm_aesenclast_si128(*block, self.keys[self.rounds]);
        }
        blocks
    }

    /// The JDK puts the key of the last round of a decryption first.
    #[target_feature(enable = "aes")]
    fn decrypt(&self, block: __m128i) -> __m128i {
        let middle = self.keys[2..=self.rounds].iter();
        let block = middle.fold(_mm_xor_si128(block, self.keys[1]), |block, &key| _mm_aesdec_si128(block, key));
        _mm_aesdeclast_si128(block, self.keys[0])
    }
}

/// `(source, start, target, start)`
#[target_feature(enable = "aes,ssse3")]
fn single_block(call: &Call<'_>, encrypts: bool) -> Option<u64> {
    let (keys, from, to) = (Keys::of(call.object(0)?)?, call.bytes(1, 16)?, call.bytes(3, 16)?);
    let block = load(from.first_chunk()?);
    store(to.first_chunk()?, if encrypts { keys.encrypt([block])[0] } else { keys.decrypt(block) });
    Some(0)
}

/// `(source, start, size, target, start)`. The mode keeps the next counter, and what is left of the last key block.
#[target_feature(enable = "aes,ssse3")]
fn counter_mode(call: &Call<'_>) -> Option<u64> {
    static CIPHER: KnownField<Reference> = KnownField::new("com/sun/crypto/provider/FeedbackCipher", "embeddedCipher");
    static COUNTER: KnownField<Reference> = KnownField::new(COUNTER_MODE, "counter");
    static KEY_BLOCK: KnownField<Reference> = KnownField::new(COUNTER_MODE, "encryptedCounter");
    static USED: KnownField<i32> = KnownField::new(COUNTER_MODE, "used");

    let (mode, size) = (call.object(0)?, call.count(3)?);
    let keys = Keys::of(CIPHER.get(mode).filter(|cipher| cipher.class().name == AES)?)?;
    let (from, to) = (call.bytes(1, size)?, call.bytes(4, size)?);
    let counter: &Block = COUNTER.get(mode)?.elements().try_into().ok()?;
    let key_block: &Block = KEY_BLOCK.get(mode)?.elements().try_into().ok()?;
    let unused = key_block.get(usize::try_from(USED.get(mode)).ok()?..)?;

    let done = mix(to, from, unused);
    let mut used = 16 - unused.len() + done;
    let mut count = bits(load(counter)).swap_bytes();
    let (to_groups, to_rest) = to[done..].as_chunks::<{ 16 * LANES }>();
    let (from_groups, from_rest) = from[done..].as_chunks::<{ 16 * LANES }>();
    for (to, from) in to_groups.iter().zip(from_groups) {
        let mut counters = [_mm_setzero_si128(); LANES];
        for block in &mut counters {
            *block = vector(count.swap_bytes());
            count = count.wrapping_add(1);
        }
        for ((to, from), key) in to.as_chunks().0.iter().zip(from.as_chunks().0).zip(keys.encrypt(counters)) {
            store(to, _mm_xor_si128(load(from), key));
        }
    }
    for (to, from) in to_rest.chunks(16).zip(from_rest.chunks(16)) {
        store(key_block, keys.encrypt([vector(count.swap_bytes())])[0]);
        count = count.wrapping_add(1);
        used = mix(to, from, key_block);
    }
    store(counter, vector(count.swap_bytes()));
    USED.set(mode, used as i32);
    Some(size as u64)
}

/// Gives the number of bytes that there was a key for.
fn mix(to: &[Cell<u8>], from: &[Cell<u8>], key: &[Cell<u8>]) -> usize {
    to.iter().zip(from).zip(key).for_each(|((to, from), key)| to.set(from.get() ^ key.get()));
    to.len().min(key.len())
}
