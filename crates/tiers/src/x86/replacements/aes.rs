//! AES and its modes of operation, with the round keys that the JDK has expanded.
//!
//! Each mode is written once, over [`Blocks`]. A call goes through its bytes in the largest groups that fit: sixteen
//! blocks in four vectors of AVX-512, then eight blocks, then single ones. The blocks of a group hide each other's latency.

use std::arch::x86_64::*;
use std::cell::Cell;

use calix_codegen::Cpu;
use calix_runtime::{KnownField, Obj, Reference};

use super::blocks::Blocks;
use super::{Block, bits, load, store, vector};
use crate::replacements::{Call, Table};

const AES: &str = "com/sun/crypto/provider/AESCrypt";
const CODE_BOOK: &str = "com/sun/crypto/provider/ElectronicCodeBook";
const CHAINING: &str = "com/sun/crypto/provider/CipherBlockChaining";
const COUNTER: &str = "com/sun/crypto/provider/CounterMode";

pub(super) const TABLE: Table = &[
    (AES, "implEncryptBlock", |call| single_block(call, Mode::Encrypt)),
    (AES, "implDecryptBlock", |call| single_block(call, Mode::Decrypt)),
    (CODE_BOOK, "implECBEncrypt", |call| whole_blocks(call, Mode::Encrypt)),
    (CODE_BOOK, "implECBDecrypt", |call| whole_blocks(call, Mode::Decrypt)),
    (CHAINING, "implEncrypt", |call| chained_blocks(call, Mode::EncryptChain)),
    (CHAINING, "implDecrypt", |call| chained_blocks(call, Mode::DecryptChain)),
    (COUNTER, "implCrypt", |call| counter_mode(call)),
];

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Encrypt,
    Decrypt,
    EncryptChain,
    DecryptChain,
    Counter,
}

/// `(source, start, target, start)`
fn single_block(call: &Call<'_>, mode: Mode) -> Option<u64> {
    Cipher::new(call.object(0)?, mode)?.run(call.bytes(3, 16)?, call.bytes(1, 16)?);
    Some(0)
}

/// `(source, start, size, target, start)`, as are those that follow.
fn whole_blocks(call: &Call<'_>, mode: Mode) -> Option<u64> {
    let size = call.count(3).filter(|size| size.is_multiple_of(16))?;
    Cipher::within(call.object(0)?, mode)?.run(call.bytes(4, size)?, call.bytes(1, size)?);
    Some(size as u64)
}

fn chained_blocks(call: &Call<'_>, mode: Mode) -> Option<u64> {
    static LAST_BLOCK: KnownField<Reference> = KnownField::new(CHAINING, "r");
    let (chain, size) = (call.object(0)?, call.count(3).filter(|size| size.is_multiple_of(16))?);
    let mut cipher = Cipher::within(chain, mode)?;
    let last_block: &Block = LAST_BLOCK.get(chain)?.elements().try_into().ok()?;
    cipher.state = load(last_block);
    cipher.run(call.bytes(4, size)?, call.bytes(1, size)?);
    store(last_block, cipher.state);
    Some(size as u64)
}

/// The mode keeps the next counter, and what is left of the last key block.
fn counter_mode(call: &Call<'_>) -> Option<u64> {
    static COUNT: KnownField<Reference> = KnownField::new(COUNTER, "counter");
    static KEY_BLOCK: KnownField<Reference> = KnownField::new(COUNTER, "encryptedCounter");
    static USED: KnownField<i32> = KnownField::new(COUNTER, "used");

    let (mode, size) = (call.object(0)?, call.count(3)?);
    let mut cipher = Cipher::within(mode, Mode::Counter)?;
    let (from, to) = (call.bytes(1, size)?, call.bytes(4, size)?);
    let count: &Block = COUNT.get(mode)?.elements().try_into().ok()?;
    let key_block: &Block = KEY_BLOCK.get(mode)?.elements().try_into().ok()?;
    let unused = key_block.get(usize::try_from(USED.get(mode)).ok()?..)?;

    let start = mix(to, from, unused);
    let (end, mut used) = (size - (size - start) % 16, 16 - unused.len() + start);
    cipher.state = vector(bits(load(count)).swap_bytes());
    cipher.run(&to[start..end], &from[start..end]);
    if end < size {
        cipher.run(key_block, &Block::default());
        used = mix(&to[end..], &from[end..], key_block);
    }
    store(count, vector(bits(cipher.state).swap_bytes()));
    USED.set(mode, used as i32);
    Some(size as u64)
}

/// Gives the number of bytes that there was a key for.
fn mix(to: &[Cell<u8>], from: &[Cell<u8>], key: &[Cell<u8>]) -> usize {
    to.iter().zip(from).zip(key).for_each(|((to, from), key)| to.set(from.get() ^ key.get()));
    to.len().min(key.len())
}

struct Cipher<'t> {
    /// The JDK keeps each round's key as four big-endian ints.
    keys: &'t [[Cell<u32>; 4]],
    mode: Mode,
    /// The last block of cipher text in a chain, or the next count as a number.
    state: __m128i,
}

impl<'t> Cipher<'t> {
    fn new(cipher: Obj<'t>, mode: Mode) -> Option<Self> {
        static KEYS: KnownField<Reference> = KnownField::new(AES, "K");
        let keys = KEYS.get(cipher)?.elements().as_chunks().0;
        matches!(keys.len(), 11 | 13 | 15).then_some(Self { keys, mode, state: vector(0) })
    }

    /// The cipher of an object that does a mode of operation, if it is AES.
    fn within(feedback: Obj<'t>, mode: Mode) -> Option<Self> {
        static CIPHER: KnownField<Reference> =
            KnownField::new("com/sun/crypto/provider/FeedbackCipher", "embeddedCipher");
        Self::new(CIPHER.get(feedback).filter(|cipher| cipher.class().name == AES)?, mode)
    }

    fn run(&mut self, to: &[Cell<u8>], from: &[Cell<u8>]) {
        let (to, from) = (to.as_chunks().0, from.as_chunks().0);
        let is_wide = from.len() >= 16 && crate::cpu() == Cpu::V4 && is_x86_feature_detected!("vaes");
        // SAFETY: the table is used only where the processor has AES-NI, and the rest has just been found.
        unsafe {
            let done = if is_wide { self.run_wide(to, from) } else { 0 };
            self.run_narrow(&to[done..], &from[done..]);
        }
    }

    #[target_feature(enable = "avx512f,avx512bw,vaes")]
    unsafe fn run_wide(&mut self, to: &[Block], from: &[Block]) -> usize {
        // SAFETY: this function has the instructions.
        unsafe { self.groups::<__m512i, 4>(to, from) }
    }

    #[target_feature(enable = "aes,ssse3")]
    unsafe fn run_narrow(&mut self, to: &[Block], from: &[Block]) {
        // SAFETY: this function has the instructions.
        unsafe {
            let done = self.groups::<__m128i, 8>(to, from);
            self.groups::<__m128i, 1>(&to[done..], &from[done..]);
        }
    }

    /// Does groups of `N` vectors for as long as it can, and gives the number of blocks that they held.
    #[inline(always)]
    unsafe fn groups<V: Blocks, const N: usize>(&mut self, to: &[Block], from: &[Block]) -> usize {
        let (size, rounds, mut done) = (N * V::COUNT, self.keys.len() - 1, 0);
        if from.len() < size || self.mode == Mode::EncryptChain && size > 1 {
            return 0;
        }
        // SAFETY: the caller has the instructions.
        unsafe {
            let mut keys = [V::repeated(self.state); 15];
            for (key, words) in keys.iter_mut().zip(self.keys) {
                let words = V::repeated(words.as_ptr().cast::<__m128i>().read_unaligned());
                *key = words.shuffled(vector(0x0c0d0e0f_08090a0b_04050607_00010203));
            }
            for (to, from) in to.chunks_exact(size).zip(from.chunks_exact(size)) {
                let mut input = [keys[0]; N];
                for (vector, blocks) in input.iter_mut().zip(from.chunks_exact(V::COUNT)) {
                    *vector = V::load(blocks);
                }
                let Some(output) = self.group(&keys[..=rounds], input) else { break };
                for (vector, blocks) in output.into_iter().zip(to.chunks_exact(V::COUNT)) {
                    vector.store(blocks);
                }
                done += size;
            }
        }
        done
    }

    /// Refuses a group in which the lower half of the count would wrap.
    #[inline(always)]
    unsafe fn group<V: Blocks, const N: usize>(&mut self, keys: &[V], input: [V; N]) -> Option<[V; N]> {
        let (state, mut output) = (self.state, input);
        // SAFETY: the caller has the instructions.
        unsafe {
            match self.mode {
                Mode::Encrypt => encrypt(keys, &mut output),
                Mode::Decrypt => decrypt(keys, &mut output),
                Mode::EncryptChain => {
                    output[0] = input[0].xor(V::repeated(state));
                    encrypt(keys, &mut output);
                    self.state = output[0].last();
                }
                Mode::DecryptChain => {
                    decrypt(keys, &mut output);
                    let mut earlier = V::repeated(state);
                    for (output, input) in output.iter_mut().zip(input) {
                        (*output, earlier) = (output.xor(input.after(earlier)), input);
                    }
                    self.state = earlier.last();
                }
                Mode::Counter => {
                    (bits(state) as u64).checked_add((N * V::COUNT - 1) as u64)?;
                    for (index, output) in output.iter_mut().enumerate() {
                        *output = V::counting(state, index).shuffled(vector(0x00010203_04050607_08090a0b_0c0d0e0f));
                    }
                    encrypt(keys, &mut output);
                    for (output, input) in output.iter_mut().zip(input) {
                        *output = output.xor(input);
                    }
                    self.state = vector(bits(state).wrapping_add((N * V::COUNT) as u128));
                }
            }
        }
        Some(output)
    }
}

#[inline(always)]
unsafe fn encrypt<V: Blocks, const N: usize>(keys: &[V], vectors: &mut [V; N]) {
    let [first, middle @ .., last] = keys else { unreachable!("there are at least ten rounds") };
    // SAFETY: the caller has the instructions.
    unsafe { rounds::<V, N, true>(*first, middle, *last, vectors) }
}

/// The JDK puts the key of the last round of a decryption first.
#[inline(always)]
unsafe fn decrypt<V: Blocks, const N: usize>(keys: &[V], vectors: &mut [V; N]) {
    let [last, first, middle @ ..] = keys else { unreachable!("there are at least ten rounds") };
    // SAFETY: the caller has the instructions.
    unsafe { rounds::<V, N, false>(*first, middle, *last, vectors) }
}

#[inline(always)]
unsafe fn rounds<V: Blocks, const N: usize, const ENCRYPTS: bool>(first: V, middle: &[V], last: V, all: &mut [V; N]) {
    // SAFETY: the caller has the instructions.
    unsafe {
        for vector in all.iter_mut() {
            *vector = vector.xor(first);
        }
        for &key in middle {
            for vector in all.iter_mut() {
                *vector = vector.round::<ENCRYPTS>(key);
            }
        }
        for vector in all {
            *vector = vector.last_round::<ENCRYPTS>(last);
        }
    }
}
