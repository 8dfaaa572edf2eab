//! The fields of the thread record that generated code uses around a call of C, by their offsets.

use std::mem::offset_of;

use crate::Thread;

/// A byte that is 1 while the thread is safe.
pub const IS_SAFE: i32 = offset_of!(Thread, is_safe) as i32;
/// The exception that JNI has left, or null.
pub const PENDING_EXCEPTION: i32 = offset_of!(Thread, pending) as i32;
/// What a `JNIEnv*` points to.
pub const JNI_ENVIRONMENT: i32 = offset_of!(Thread, jni_functions) as i32;
/// The number of handles.
pub const HANDLE_COUNT: i32 = offset_of!(Thread, handles.length) as i32;
/// The number of handles that are older than the innermost scope.
pub const HANDLE_FLOOR: i32 = offset_of!(Thread, handles.floor) as i32;
