//! The Java Native Interface: calls into native libraries, and the functions by which they call back.
//!
//! Native code runs in the safe state. Each function of the table is a typed Rust function, which [`adapter`] wraps in
//! the way into the VM and out again. A `jobject` is the address of a root: a slot of the native frame, a handle, or a
//! root cell for global and weak references. A `jmethodID` or `jfieldID` is the address of the member's record.

mod adapter;
mod arrays;
mod calls;
mod classes;
mod exceptions;
mod fields;
pub(crate) mod invocation;
pub(crate) mod link;
mod mangle;
mod references;
mod strings;
mod table;

pub(crate) use arrays::new_direct_buffer;
pub(crate) use calls::allocate_object;

/// Whether `version` is one that has been published.
pub(crate) fn supports_version(version: i32) -> bool {
    use jni_sys::*;
    [JNI_VERSION_1_1, JNI_VERSION_1_2, JNI_VERSION_1_4, JNI_VERSION_1_6, JNI_VERSION_1_8].contains(&version)
        || [JNI_VERSION_9, JNI_VERSION_10, JNI_VERSION_19, JNI_VERSION_20, JNI_VERSION_21, JNI_VERSION_24]
            .contains(&version)
}
