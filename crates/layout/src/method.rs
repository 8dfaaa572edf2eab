//! The method record.

/// Offset of the 64-bit address that every call to the method goes through.
pub const ENTRY: i32 = 0;
/// Offset of the address of the declaring class.
pub const HOLDER: i32 = 8;
/// Offset of the 32-bit index in the virtual method table or, for an interface's method, in its table of selections.
pub const DISPATCH_INDEX: i32 = 12;

/// The number of argument slots that travel in registers; the rest go through `thread::ARGUMENTS`.
pub const REGISTER_ARGUMENTS: usize = 6;
/// The most slots that a call can pass: 255, and an appendix.
pub const MAX_ARGUMENTS: usize = 256;
