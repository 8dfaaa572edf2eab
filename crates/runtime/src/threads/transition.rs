//! The fields of the thread record that generated code uses around a call of C, by their offsets.

use std::mem::offset_of;

use crate::Thread;

/// A byte that is 1 while the thread is safe.
pub const IS_SAFE: i32 = offset_of!(Thread, is_safe) as i32;
/// The exception that JNI has left, or null.
pub const PENDING_EXCEPTION: i32 = offset_of!(Thread, pending) as i32;
