//! The hash of Calix's code that the linker leaves in an ELF note.

use std::ffi::{c_int, c_void};
use std::slice;

const GNU_BUILD_ID: u32 = 3;
const NOTE_HEADER: usize = 12;

/// That of the executable or shared library which holds this function, in hexadecimal.
pub fn of_calix() -> Option<String> {
    let mut found: Option<String> = None;
    // SAFETY: the callback takes its last argument for what it is.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut found).cast()) };
    found
}

unsafe extern "C" fn visit(object: *mut libc::dl_phdr_info, _size: usize, found: *mut c_void) -> c_int {
    // SAFETY: the dynamic linker describes a loaded object, and `found` is the variable of `of_calix`.
    let (base, headers, found) = unsafe {
        let headers = slice::from_raw_parts((*object).dlpi_phdr, (*object).dlpi_phnum.into());
        ((*object).dlpi_addr as usize, headers, &mut *found.cast::<Option<String>>())
    };
    let segments = |kind| {
        let of_kind = headers.iter().filter(move |header| header.p_type == kind);
        of_kind.map(|header| base + header.p_vaddr as usize..base + (header.p_vaddr + header.p_memsz) as usize)
    };
    let is_calix = segments(libc::PT_LOAD).any(|range| range.contains(&(of_calix as *const () as usize)));
    if is_calix {
        // SAFETY: notes lie in a loaded segment that is never written.
        let mut notes = segments(libc::PT_NOTE).map(|at| unsafe { slice::from_raw_parts(at.start as _, at.len()) });
        *found = notes.find_map(find_id).map(|id| id.iter().map(|byte| format!("{byte:02x}")).collect());
    }
    is_calix.into()
}

fn find_id(mut notes: &[u8]) -> Option<&[u8]> {
    loop {
        let (words, _) = notes.split_off(..NOTE_HEADER)?.as_chunks();
        let [name_size, size, kind] = [0, 1, 2].map(|index| u32::from_ne_bytes(words[index]));
        let name = notes.split_off(..name_size.next_multiple_of(4) as usize)?;
        if kind == GNU_BUILD_ID && name == b"GNU\0" {
            return notes.get(..size as usize);
        }
        notes.split_off(..size.next_multiple_of(4) as usize)?;
    }
}
