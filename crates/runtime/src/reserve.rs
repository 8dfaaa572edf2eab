//! Address space at the fixed places of `calix_layout::space`.

use std::io;
use std::ops::Range;

/// Maps `range` for good, as zeroed memory that costs nothing until it is touched.
pub fn reserve(range: Range<usize>, executable: bool) {
    let protection = libc::PROT_READ | libc::PROT_WRITE | if executable { libc::PROT_EXEC } else { 0 };
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_FIXED_NOREPLACE;
    // SAFETY: no existing mapping is replaced.
    let start = unsafe { libc::mmap(range.start as *mut _, range.len(), protection, flags, -1, 0) };
    assert!(start as usize == range.start, "cannot reserve {range:#x?}: {}", io::Error::last_os_error());
}
