//! The `printf` family that the JDK's libraries borrow from their VM.

use std::ffi::{c_char, c_int};

use libc::FILE;

use crate::x86::{VaList, variadic_entry};

unsafe extern "C" {
    fn vsnprintf(buffer: *mut c_char, size: usize, format: *const c_char, list: *mut VaList) -> c_int;
    fn vfprintf(file: *mut FILE, format: *const c_char, list: *mut VaList) -> c_int;
}

/// Unlike C's function, this answers -1 when the text does not fit.
#[unsafe(no_mangle)]
unsafe extern "C" fn jio_vsnprintf(
    buffer: *mut c_char,
    size: usize,
    format: *const c_char,
    list: *mut VaList,
) -> c_int {
    if size as isize <= 0 {
        return -1;
    }
    // SAFETY: the caller keeps the contract of `vsnprintf`.
    let length = unsafe { vsnprintf(buffer, size, format, list) };
    if usize::try_from(length).is_ok_and(|length| length < size) { length } else { -1 }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn jio_vfprintf(file: *mut FILE, format: *const c_char, list: *mut VaList) -> c_int {
    // SAFETY: the caller keeps the contract of `vfprintf`.
    unsafe { vfprintf(file, format, list) }
}

#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn jio_snprintf() {
    variadic_entry!(3, jio_vsnprintf)
}

#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn jio_fprintf() {
    variadic_entry!(2, jio_vfprintf)
}
