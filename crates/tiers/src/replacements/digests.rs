//! The compression functions of the message digests.

use std::cell::Cell;

use calix_runtime::{KnownField, Obj, Primitive, Reference};

use super::{Call, Table, reading, updating};

const BASE: &str = "sun/security/provider/DigestBase";
const MD5: &str = "sun/security/provider/MD5";
const SHA1: &str = "sun/security/provider/SHA";
const SHA256: &str = "sun/security/provider/SHA2";
const SHA512: &str = "sun/security/provider/SHA5";
const SHA3: &str = "sun/security/provider/SHA3";

pub(super) const TABLE: Table = &[
    (BASE, "implCompressMultiBlock0", |call| many_blocks(call)),
    (MD5, "implCompress0", |call| one_block(call, md5)),
    (SHA1, "implCompress0", |call| one_block(call, sha1)),
    (SHA256, "implCompress0", |call| one_block(call, sha256)),
    (SHA512, "implCompress0", |call| one_block(call, sha512)),
    (SHA3, "implCompress0", |call| one_block(call, sha3)),
];

/// Takes whole blocks into the state of a digest.
type Compress = fn(Obj<'_>, &[Cell<u8>]) -> Option<u64>;

const BY_CLASS: [(&str, Compress); 5] = [(SHA256, sha256), (SHA1, sha1), (MD5, md5), (SHA512, sha512), (SHA3, sha3)];

/// `(bytes, start)`
fn one_block(call: &Call<'_>, compress: Compress) -> Option<u64> {
    let digest = call.object(0)?;
    compress(digest, call.bytes(1, block_size(digest)?)?)
}

/// `(bytes, start, last start)`. Gives the index after the last block.
fn many_blocks(call: &Call<'_>) -> Option<u64> {
    let digest = call.object(0)?;
    let mut classes = std::iter::successors(Some(digest.class()), |class| class.superclass);
    let (_, compress) = classes.find_map(|class| BY_CLASS.iter().find(|(name, _)| class.name == *name))?;
    let size = (call.span(2)? + 1).next_multiple_of(block_size(digest)?);
    compress(digest, call.bytes(1, size)?)?;
    Some((call.count(2)? + size) as u64)
}

fn block_size(digest: Obj<'_>) -> Option<usize> {
    static BLOCK_SIZE: KnownField<i32> = KnownField::new(BASE, "blockSize");
    BLOCK_SIZE.get(digest).try_into().ok()
}

fn absorb<T: Primitive, const WORDS: usize, const SIZE: usize>(
    state: Option<Obj<'_>>,
    blocks: &[Cell<u8>],
    compress: fn(&mut [T; WORDS], &[[u8; SIZE]]),
) -> Option<u64> {
    updating(state?, |state| reading(blocks, |blocks| compress(state, blocks.as_chunks().0)))
}

fn md5(digest: Obj<'_>, blocks: &[Cell<u8>]) -> Option<u64> {
    static STATE: KnownField<Reference> = KnownField::new(MD5, "state");
    absorb(STATE.get(digest), blocks, md5::block_api::compress)
}

fn sha1(digest: Obj<'_>, blocks: &[Cell<u8>]) -> Option<u64> {
    static STATE: KnownField<Reference> = KnownField::new(SHA1, "state");
    absorb(STATE.get(digest), blocks, sha1::block_api::compress)
}

fn sha256(digest: Obj<'_>, blocks: &[Cell<u8>]) -> Option<u64> {
    static STATE: KnownField<Reference> = KnownField::new(SHA256, "state");
    absorb(STATE.get(digest), blocks, sha2::block_api::compress256)
}

fn sha512(digest: Obj<'_>, blocks: &[Cell<u8>]) -> Option<u64> {
    static STATE: KnownField<Reference> = KnownField::new(SHA512, "state");
    absorb(STATE.get(digest), blocks, sha2::block_api::compress512)
}

fn sha3(digest: Obj<'_>, blocks: &[Cell<u8>]) -> Option<u64> {
    static STATE: KnownField<Reference> = KnownField::new(SHA3, "state");
    let size = block_size(digest)?;
    updating(STATE.get(digest)?, |state: &mut [u64; 25]| {
        keccak::Keccak::new().with_f1600(|permute| {
            for block in blocks.chunks(size) {
                let words = block.as_chunks().0.iter().map(|word| u64::from_le_bytes(word.each_ref().map(Cell::get)));
                state.iter_mut().zip(words).for_each(|(lane, word)| *lane ^= word);
                permute(state);
            }
        });
    })
}
