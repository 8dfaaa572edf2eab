//! Objects. The header is two 32-bit words: the class word, then the identity hash.

/// Objects start and end on this boundary.
pub const ALIGNMENT: usize = 8;
/// Where an instance's first field may lie.
pub const HEADER_SIZE: usize = 8;

/// Offset of the class word: the class's address, with the flags below in the bits that its alignment frees.
pub const CLASS_WORD: i32 = 0;
/// Offset of the 31-bit identity hash, which is zero until someone asks for it.
pub const HASH: i32 = 4;

/// The class word's 22-bit class id. Masked but not shifted, it is the address of the class.
pub const CLASS_MASK: u32 = 0x7fff_fe00;
/// Some thread holds the monitor.
pub const LOCKED: u32 = 1 << 0;
/// Some thread may be queued for the monitor, so unlocking must go through the runtime.
pub const CONTENDED: u32 = 1 << 1;
/// The bits of the class word that belong to the collector. They are zero in a new object.
pub const COLLECTOR_MASK: u32 = !(CLASS_MASK | LOCKED | CONTENDED);

/// Offset of an array's 32-bit length.
pub const ARRAY_LENGTH: i32 = 8;
/// Offset of an array's first element, by the base-2 logarithm of the element's size.
pub const ARRAY_BASE: [i32; 4] = [12, 12, 12, 16];
/// The base-2 logarithm of the size of a reference in the heap.
pub const REFERENCE_SIZE_LOG2: u8 = 2;
/// No array is longer.
pub const MAX_ARRAY_LENGTH: i32 = i32::MAX - 2;
