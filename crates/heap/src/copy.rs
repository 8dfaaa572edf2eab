//! Bulk copies between objects that other threads may be reading.

use crate::cards::dirty_cards;

/// From about twice this size `memmove` may use a string instruction, which promises to keep only bytes whole.
/// Below it, it moves vectors, and no element of an aligned copy is ever seen half written.
const PIECE: usize = 1024;

/// Copies `size` bytes of elements of `1 << element_size_log2` bytes each. The ranges may overlap.
///
/// # Safety
/// Both ranges must be valid, and aligned for the elements.
#[inline]
pub unsafe fn copy_primitives(from: usize, to: usize, size: usize, element_size_log2: u8) {
    // SAFETY: each piece lies within the caller's ranges.
    let copy = |at: usize, size| unsafe { ((to + at) as *mut u8).copy_from((from + at) as *const u8, size) };
    let pieces = (0..size).step_by(PIECE);
    if size <= PIECE || element_size_log2 == 0 {
        copy(0, size);
    } else if to.wrapping_sub(from) < size {
        pieces.rev().for_each(|at| copy(at, PIECE.min(size - at)));
    } else {
        pieces.for_each(|at| copy(at, PIECE.min(size - at)));
    }
}

/// Copies `size` bytes of references, with the write barrier. The ranges may overlap.
///
/// # Safety
/// Both ranges must be slots of objects, and the references must suit their new slots.
#[inline]
pub unsafe fn copy_references(from: usize, to: usize, size: usize) {
    // SAFETY: passed on from the caller.
    unsafe {
        copy_primitives(from, to, size, calix_layout::object::REFERENCE_SIZE_LOG2);
        dirty_cards(to, size);
    }
}
