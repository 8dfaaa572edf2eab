//! Strings. Native code always gets a copy of the characters.

use std::ffi::{CStr, c_void};
use std::{ptr, slice};

use calix_classfile::mutf8;
use calix_runtime::{Handle, Thread, Throws};

use super::adapter::JObject;
use super::arrays::copy_for_c;

pub(super) fn new(t: &mut Thread, units: *const u16, length: i32) -> Throws<Handle> {
    // SAFETY: native code passes that many units.
    t.new_string_from_units(if length > 0 { unsafe { slice::from_raw_parts(units, length as usize) } } else { &[] })
}

pub(super) fn new_from_utf(t: &mut Thread, text: Option<&CStr>) -> Throws<Option<Handle>> {
    text.map(|text| t.new_string_from_mutf8(text.to_bytes())).transpose()
}

pub(super) fn length(t: &mut Thread, string: Handle) -> Throws<i32> {
    Ok(string.obj(t).string_units().len() as i32)
}

pub(super) fn long_utf_length(t: &mut Thread, string: Handle) -> Throws<i64> {
    Ok(mutf8::encoded_length(string.obj(t).string_units()) as i64)
}

pub(super) fn utf_length(t: &mut Thread, string: Handle) -> Throws<i32> {
    Ok(long_utf_length(t, string)?.min(i64::from(i32::MAX) - 1) as i32)
}

pub(super) fn chars(t: &mut Thread, string: Handle, is_copy: *mut bool) -> Throws<*mut c_void> {
    let units: Vec<u16> = string.obj(t).string_units().collect();
    copy_for_c(t, ptr::slice_from_raw_parts(units.as_ptr().cast(), 2 * units.len()), is_copy)
}

pub(super) fn utf_chars(t: &mut Thread, string: Handle, is_copy: *mut bool) -> Throws<*mut c_void> {
    let bytes = string.obj(t).to_mutf8();
    copy_for_c(t, bytes.as_slice(), is_copy)
}

pub(super) fn release(_: &mut Thread, _string: JObject, copy: *mut c_void) -> Throws<()> {
    // SAFETY: `copy_for_c` made it.
    unsafe { libc::free(copy) };
    Ok(())
}

pub(super) fn region(t: &mut Thread, string: Handle, start: i32, count: i32, buffer: *mut u16) -> Throws<()> {
    let units = checked_region(t, string, start, count)?;
    // SAFETY: native code's buffer has room for the region.
    unsafe { buffer.copy_from(units.as_ptr(), units.len()) };
    Ok(())
}

pub(super) fn utf_region(t: &mut Thread, string: Handle, start: i32, count: i32, buffer: *mut u8) -> Throws<()> {
    let mut bytes = mutf8::encode(checked_region(t, string, start, count)?);
    bytes.extend((!buffer.is_null()).then_some(0));
    // SAFETY: native code's buffer has room for the region and, as the JDK's libraries expect, a terminator.
    unsafe { buffer.copy_from(bytes.as_ptr(), bytes.len()) };
    Ok(())
}

fn checked_region(t: &mut Thread, string: Handle, start: i32, count: i32) -> Throws<Vec<u16>> {
    if start < 0 || count < 0 || start > length(t, string)? - count {
        return Err(t.throw_plain("java/lang/StringIndexOutOfBoundsException"));
    }
    Ok(string.obj(t).string_units().skip(start as usize).take(count as usize).collect())
}
