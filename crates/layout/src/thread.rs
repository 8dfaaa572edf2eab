//! The thread record, which Java code keeps in a register. Every field takes 64 bits.

use crate::method::MAX_ARGUMENTS;

/// Offset of the next free byte in the allocation buffer. Free bytes are zero.
pub const ALLOCATION_TOP: i32 = 0;
/// Offset of the end of the allocation buffer.
pub const ALLOCATION_END: i32 = 8;

/// Offset of the word that a poll compares the stack pointer with.
///
/// It equals [`STACK_LIMIT`], or lies above any stack while the thread is asked to stop or has an error to throw.
pub const POLL_LIMIT: i32 = 16;
/// Offset of the lowest stack pointer that Java code may have.
pub const STACK_LIMIT: i32 = 24;

/// Offset of the stack pointer of the last Java frame while the thread is outside Java code.
///
/// The word below it is that frame's return address. It is zero when the thread has no Java frame.
pub const LAST_JAVA_SP: i32 = 32;

/// Offset of the address of the first free entry in the lock stack.
pub const LOCK_TOP: i32 = 40;
/// Offset of the end of the lock stack's memory.
pub const LOCK_END: i32 = 48;
/// Offset of the address of the lock stack's first entry. The word below it is zero.
pub const LOCK_BASE: i32 = 56;
/// Set in a lock-stack entry whose monitor the thread held already.
pub const LOCK_REENTERED: usize = 1;

/// Offset of the current `java.lang.Thread`, which may be virtual.
pub const CURRENT_THREAD: i32 = 64;
/// Offset of the platform `java.lang.Thread`.
pub const CARRIER_THREAD: i32 = 72;
/// Offset of the `Object[]` of `Thread.scopedValueCache`.
pub const SCOPED_VALUE_CACHE: i32 = 80;

/// Offset of the word in which a preserving stub leaves its result. It is no root.
pub const STUB_RESULT: i32 = 88;
/// Offset of [`STUB_ARGUMENT_COUNT`] words that take a preserving stub's arguments. They are no roots.
pub const STUB_ARGUMENTS: i32 = 96;
pub const STUB_ARGUMENT_COUNT: usize = 4;

/// Offset of the outgoing arguments: slot `n`, unless it is in a register, is at `ARGUMENTS + 8 * n`.
pub const ARGUMENTS: i32 = 128;
/// Offset of the number of polls that may pass before `-XX:+DeoptimizeALot` strikes.
pub const POLL_COUNTDOWN: i32 = ARGUMENTS + 8 * MAX_ARGUMENTS as i32;
/// Offset of the `Object[]` in which Truffle keeps the entered context.
pub const GUEST_LOCALS: i32 = POLL_COUNTDOWN + 8;
/// Offset of a word that is 1 while Truffle has work for the thread at its next guest safepoint.
pub const GUEST_WORK: i32 = GUEST_LOCALS + 8;
/// Offset of the 32-bit number by which a class names the one thread that [locks it](crate::class::LOCKERS).
pub const LOCKER: i32 = GUEST_WORK + 8;
/// The size of the part of the record that generated code sees.
pub const SIZE: usize = LOCKER as usize + 8;
