//! The checksums of `java.util.zip`.

use std::cell::Cell;
use std::sync::LazyLock;

use super::{Call, Table, reading};

pub(super) const TABLE: Table = &[
    ("java/util/zip/CRC32", "update", |call| Some(crc32_of_byte(call.int(0), call.int(1) as u8).into())),
    ("java/util/zip/CRC32", "updateBytes0", |call| crc32(call, call.bytes(1, call.count(3)?)?)),
    ("java/util/zip/CRC32", "updateByteBuffer0", |call| crc32(call, call.native_bytes(1, call.count(4)?)?)),
    ("java/util/zip/CRC32C", "updateBytes", |call| crc32c(call, call.bytes(1, call.span(2)?)?)),
    ("java/util/zip/CRC32C", "updateDirectByteBuffer", |call| crc32c(call, call.native_bytes(1, call.span(3)?)?)),
    ("java/util/zip/Adler32", "updateBytes", |call| adler32(call, call.bytes(1, call.count(3)?)?)),
    ("java/util/zip/Adler32", "updateByteBuffer", |call| adler32(call, call.native_bytes(1, call.count(4)?)?)),
];

fn crc32(call: &Call<'_>, bytes: &[Cell<u8>]) -> Option<u64> {
    let mut hasher = crc32fast::Hasher::new_with_initial(call.int(0));
    reading(bytes, |bytes| hasher.update(bytes));
    Some(hasher.finalize().into())
}

/// The library takes longer to start than this does to finish.
fn crc32_of_byte(crc: u32, byte: u8) -> u32 {
    static TABLE: LazyLock<[u32; 256]> =
        LazyLock::new(|| std::array::from_fn(|byte| crc32fast::hash(&[!(byte as u8)])));
    TABLE[usize::from(!crc as u8 ^ byte)] ^ (crc >> 8)
}

/// The JDK keeps this one inverted.
fn crc32c(call: &Call<'_>, bytes: &[Cell<u8>]) -> Option<u64> {
    Some(reading(bytes, |bytes| !crc32c::crc32c_append(!call.int(0), bytes)).into())
}

fn adler32(call: &Call<'_>, bytes: &[Cell<u8>]) -> Option<u64> {
    let mut hasher = simd_adler32::Adler32::from_checksum(call.int(0));
    reading(bytes, |bytes| hasher.write(bytes));
    Some(hasher.finish().into())
}
