//! Modified UTF-8: each UTF-16 unit is encoded alone, and NUL takes two bytes.

use std::borrow::Cow;

/// The UTF-16 units of `bytes`. A byte that starts no well-formed sequence stands for itself, as JNI requires no check.
pub fn decode(mut bytes: &[u8]) -> impl Iterator<Item = u16> + Clone {
    std::iter::from_fn(move || {
        let (unit, length) = first_unit(bytes).or_else(|| Some(((*bytes.first()?).into(), 1)))?;
        bytes = &bytes[length..];
        Some(unit)
    })
}

pub fn encode(units: impl IntoIterator<Item = u16>) -> Vec<u8> {
    let units = units.into_iter();
    let mut bytes = Vec::with_capacity(units.size_hint().0);
    let tail = |bits: u16| 0x80 | (bits & 0x3f) as u8;
    for unit in units {
        match unit_length(unit) {
            1 => bytes.push(unit as u8),
            2 => bytes.extend([0xc0 | (unit >> 6) as u8, tail(unit)]),
            _ => bytes.extend([0xe0 | (unit >> 12) as u8, tail(unit >> 6), tail(unit)]),
        }
    }
    bytes
}

/// The length of what [`encode`] would return.
pub fn encoded_length(units: impl IntoIterator<Item = u16>) -> usize {
    units.into_iter().map(unit_length).sum()
}

/// The text, with U+FFFD for each unpaired surrogate.
pub fn to_str(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) => text.into(),
        Err(_) => char::decode_utf16(decode(bytes)).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect(),
    }
}

pub fn from_str(text: &str) -> Cow<'_, [u8]> {
    let same = text.bytes().all(|byte| byte != 0 && byte < 0xf0);
    if same { text.as_bytes().into() } else { encode(text.encode_utf16()).into() }
}

/// Whether a class file may hold these bytes. Those older than version 48 may use longer forms than needed.
pub fn is_valid(mut bytes: &[u8], allow_overlong: bool) -> bool {
    // No early exit, so that the common case is vectorized.
    if bytes.iter().fold(true, |plain, &byte| plain & (byte as i8 > 0)) {
        return true;
    }
    while !bytes.is_empty() {
        match first_unit(bytes) {
            Some((0, 1)) | None => return false,
            Some((unit, length)) if length != unit_length(unit) && !allow_overlong => return false,
            Some((_, length)) => bytes = &bytes[length..],
        }
    }
    true
}

fn first_unit(bytes: &[u8]) -> Option<(u16, usize)> {
    let bits = |byte: u8, mask: u8| u16::from(byte & mask);
    match *bytes {
        [a @ 0..0x80, ..] => Some((a.into(), 1)),
        [a @ 0xc0..0xe0, b @ 0x80..0xc0, ..] => Some((bits(a, 0x1f) << 6 | bits(b, 0x3f), 2)),
        [a @ 0xe0..0xf0, b @ 0x80..0xc0, c @ 0x80..0xc0, ..] => {
            Some((bits(a, 0x0f) << 12 | bits(b, 0x3f) << 6 | bits(c, 0x3f), 3))
        }
        _ => None,
    }
}

fn unit_length(unit: u16) -> usize {
    match unit {
        1..0x80 => 1,
        0 | 0x80..0x800 => 2,
        _ => 3,
    }
}
