//! Checksums, and the compression functions of the SHA family.

use std::cell::Cell;

use calix_runtime::{KnownField, Obj, Reference};

use super::{Call, Table, reading, updating};

const SHA1: &str = "sun/security/provider/SHA";
const SHA256: &str = "sun/security/provider/SHA2";
const SHA512: &str = "sun/security/provider/SHA5";

pub(super) const TABLE: Table = &[
    ("java/util/zip/CRC32", "updateBytes0", |call| crc32(call, call.bytes(1, call.count(3)?)?)),
    ("java/util/zip/CRC32", "updateByteBuffer0", |call| crc32(call, call.native_bytes(1, call.count(4)?)?)),
    ("java/util/zip/Adler32", "updateBytes", |call| adler32(call, call.bytes(1, call.count(3)?)?)),
    ("java/util/zip/Adler32", "updateByteBuffer", |call| adler32(call, call.native_bytes(1, call.count(4)?)?)),
    (SHA1, "implCompress0", |call| sha1(call.object(0)?, call.bytes(1, 64)?)),
    (SHA256, "implCompress0", |call| sha256(call.object(0)?, call.bytes(1, 64)?)),
    (SHA512, "implCompress0", |call| sha512(call.object(0)?, call.bytes(1, 128)?)),
];

fn crc32(call: &Call<'_>, bytes: &[Cell<u8>]) -> Option<u64> {
    let mut hasher = crc32fast::Hasher::new_with_initial(call.int(0));
    reading(bytes, |bytes| hasher.update(bytes));
    Some(hasher.finalize().into())
}

fn adler32(call: &Call<'_>, bytes: &[Cell<u8>]) -> Option<u64> {
    let mut hasher = simd_adler32::Adler32::from_checksum(call.int(0));
    reading(bytes, |bytes| hasher.write(bytes));
    Some(hasher.finish().into())
}

fn sha1(digest: Obj<'_>, block: &[Cell<u8>]) -> Option<u64> {
    static STATE: KnownField<Reference> = KnownField::new(SHA1, "state");
    updating(STATE.get(digest)?, |state| reading(block, |block| sha1::block_api::compress(state, block.as_chunks().0)))
}

fn sha256(digest: Obj<'_>, block: &[Cell<u8>]) -> Option<u64> {
    static STATE: KnownField<Reference> = KnownField::new(SHA256, "state");
    updating(STATE.get(digest)?, |state| {
        reading(block, |block| sha2::block_api::compress256(state, block.as_chunks().0))
    })
}

fn sha512(digest: Obj<'_>, block: &[Cell<u8>]) -> Option<u64> {
    static STATE: KnownField<Reference> = KnownField::new(SHA512, "state");
    updating(STATE.get(digest)?, |state| {
        reading(block, |block| sha2::block_api::compress512(state, block.as_chunks().0))
    })
}
