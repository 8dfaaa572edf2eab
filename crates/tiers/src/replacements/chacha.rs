//! The key stream of ChaCha20.

use std::array;
use std::cell::Cell;

use chacha20::cipher::{KeyIvInit, StreamCipherCore};
use chacha20::variants::Ietf;
use chacha20::{ChaChaCore, R20};

use super::{Call, Table, writing};

pub(super) const TABLE: Table = &[("com/sun/crypto/provider/ChaCha20Cipher", "implChaCha20Block", |call| fill(call))];

/// `(state, key stream)`. It may make any number of blocks, and gives their size.
fn fill(call: &Call<'_>) -> Option<u64> {
    let state: &[Cell<u32>; 16] = call.object(0)?.elements().try_into().ok()?;
    let (stream, counter) = (call.object(1)?.elements(), state[12].get());
    // The last blocks before the counter wraps are left to the JDK.
    counter.checked_add(stream.len() as u32)?;
    let byte = |index: usize| state[index / 4].get().to_le_bytes()[index % 4];
    let (key, nonce): ([u8; 32], [u8; 12]) = (array::from_fn(|at| byte(16 + at)), array::from_fn(|at| byte(52 + at)));
    let mut cipher = ChaChaCore::<R20, Ietf>::new(&key.into(), &nonce.into());
    cipher.set_block_pos(counter);
    writing(stream, |stream| {
        let (blocks, _) = chacha20::cipher::Array::slice_as_chunks_mut(stream);
        cipher.write_keystream_blocks(blocks);
        Some(size_of_val(blocks) as u64)
    })
}
