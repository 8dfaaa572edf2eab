//! The address space. All but the heap lies below 2 GB, where an address fits an instruction's 32-bit field.

use core::ops::Range;

/// Machine code of every tier, and its data cells.
pub const CODE: Range<usize> = 0x1000_0000..0x2000_0000;
/// One byte for each card of the address space: `CARDS.start + (address >> CARD_SHIFT)`.
pub const CARDS: Range<usize> = 0x2000_0000..0x2400_0000;
/// Root cells: 8-byte words that hold the objects which metadata and code refer to.
pub const ROOTS: Range<usize> = 0x2400_0000..0x3000_0000;
/// Arenas of classes, methods, constant pools, symbols and profiles.
pub const METADATA: Range<usize> = 0x3000_0000..0x8000_0000;
/// The heap starts here, and ends no later than a compressed reference can reach.
pub const HEAP: Range<usize> = 0x8000_0000..(1 << (32 + REFERENCE_SHIFT));

/// The unit in which memory and files are mapped.
pub const PAGE: usize = 4 << 10;

/// A thread's allocation buffer is zeroed as a whole just before it is used, so the largest fits the first-level cache.
pub const LARGEST_BUFFER: usize = 32 << 10;

/// This many bytes after any object can be read, so that a search may load whole vectors.
pub const OVERREAD: usize = 4096;

/// A reference in the heap is its object's address shifted right by this; null is zero.
pub const REFERENCE_SHIFT: u32 = 3;

/// A card covers `1 << CARD_SHIFT` bytes.
pub const CARD_SHIFT: u32 = 9;
/// Stored into the card of a field or element after a reference is written there. Untouched cards are zero.
pub const CARD_DIRTY: u8 = 1;

/// An access through null at a smaller offset than this always faults.
pub const NULL_GUARD: usize = 4096;
