//! The inner loops of `Base64`, which see whole groups and no padding.

use base64_simd::{Base64, Out, STANDARD_NO_PAD, URL_SAFE_NO_PAD};

use super::{Call, Table, reading, writing};

pub(super) const TABLE: Table = &[
    ("java/util/Base64$Encoder", "encodeBlock", |call| encode(call)),
    ("java/util/Base64$Decoder", "decodeBlock", |call| decode(call)),
];

/// The longest line of MIME.
const LINE: usize = 76;

/// `(source, start, end, target, target start, is URL)`
fn encode(call: &Call<'_>) -> Option<u64> {
    let size = call.span(2).filter(|size| size.is_multiple_of(3))?;
    convert(call, size, size / 3 * 4, |from, to| Some(alphabet(call).encode(from, to).len()))
}

/// As [`encode`], and then whether the text is in lines. It may do any number of groups, and gives the bytes written.
/// The caller goes on with the rest, and so meets any padding, line break or error.
fn decode(call: &Call<'_>) -> Option<u64> {
    let is_in_lines = call.int(7) != 0;
    let size = reading(call.bytes(1, call.span(2)?)?, |text| {
        let most = if is_in_lines { text.len().min(LINE) } else { text.len() - usize::from(text.ends_with(b"=")) };
        valid_groups(alphabet(call), &text[..most / 4 * 4])
    });
    convert(call, size, size / 4 * 3, |from, to| Some(alphabet(call).decode(from, to).ok()?.len()))
}

/// The length of the groups that come before the first one with another character.
fn valid_groups(alphabet: &Base64, text: &[u8]) -> usize {
    if text.first().is_some_and(u8::is_ascii_whitespace) {
        0
    } else if alphabet.check(text).is_ok() {
        text.len()
    } else {
        4 * text.chunks(4).take_while(|group| alphabet.check(group).is_ok()).count()
    }
}

fn alphabet(call: &Call<'_>) -> &'static Base64 {
    if call.int(6) == 0 { &STANDARD_NO_PAD } else { &URL_SAFE_NO_PAD }
}

fn convert(
    call: &Call<'_>,
    size: usize,
    target_size: usize,
    convert: impl FnOnce(&[u8], Out<'_, [u8]>) -> Option<usize>,
) -> Option<u64> {
    let (from, to) = (call.bytes(1, size)?, call.bytes(4, target_size)?);
    if call.object(1)?.address() == call.object(4)?.address() {
        return None;
    }
    Some(reading(from, |from| writing(to, |to| convert(from, Out::from_slice(to))))? as u64)
}
