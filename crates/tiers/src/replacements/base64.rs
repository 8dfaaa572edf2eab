//! The inner loops of `Base64`, which see whole groups and no padding.

use std::cell::Cell;

use base64_simd::{Base64, Out, STANDARD_NO_PAD, URL_SAFE_NO_PAD};

use super::{Call, Table, reading};

pub(super) const TABLE: Table =
    &[("java/util/Base64$Encoder", "encodeBlock", encode), ("java/util/Base64$Decoder", "decodeBlock", decode)];

/// `(source, start, end, target, target start, is URL)`
fn encode(call: &Call<'_>) -> Option<u64> {
    let size = call.count(3)?.checked_sub(call.count(2)?).filter(|size| size.is_multiple_of(3))?;
    convert(call, size, size / 3 * 4, |alphabet, from, to| {
        _ = alphabet.encode(from, to);
        Some(())
    })
}

/// As [`encode`], and then whether the text is in lines. It may do any number of groups, and gives the bytes written.
/// The caller goes on with the rest, and so meets any padding or error.
fn decode(call: &Call<'_>) -> Option<u64> {
    let size = call.count(3)?.checked_sub(call.count(2)?)? / 4 * 4;
    let is_padded = call.bytes(1, size)?.last()?.get() == b'=';
    let size = if is_padded { size - 4 } else { size };
    if call.int(7) != 0 {
        return None;
    }
    convert(call, size, size / 4 * 3, |alphabet, from, to| {
        alphabet.check(from).and_then(|()| alphabet.decode(from, to)).ok().map(drop)
    })
}

fn convert(
    call: &Call<'_>,
    size: usize,
    target_size: usize,
    convert: impl FnOnce(&Base64, &[u8], Out<'_, [u8]>) -> Option<()>,
) -> Option<u64> {
    let (from, to): (_, &[Cell<u8>]) = (call.bytes(1, size)?, call.bytes(4, target_size)?);
    if call.object(1)?.address() == call.object(4)?.address() {
        return None;
    }
    // SAFETY: cells may be written through a shared reference, and the two arrays differ.
    let to = unsafe { std::slice::from_raw_parts_mut(to.as_ptr() as *mut u8, to.len()) };
    let alphabet = if call.int(6) == 0 { &STANDARD_NO_PAD } else { &URL_SAFE_NO_PAD };
    reading(from, |from| convert(alphabet, from, Out::from_slice(to)))?;
    Some(target_size as u64)
}
