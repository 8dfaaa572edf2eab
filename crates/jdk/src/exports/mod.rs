//! The functions that the JDK's native libraries import from `libjvm.so`.
//!
//! Most of them exist only to implement one native method. The VM binds that method itself, so few are ever called.

mod printf;
mod unbound;

use std::ffi::{CStr, c_char, c_void};
use std::ptr;

use calix_runtime::{Handle, LoaderRef, Symbol, Thread, Thrown, classes};
use libc::pthread_mutex_t;

use crate::jni;
use crate::library::Library;
use crate::natives::system::nano_time;

/// Leaves an exception pending for the native code that has called.
fn throw_to_native_code(throw: impl FnOnce(&mut Thread) -> Thrown) {
    let thread = Thread::current().expect("only an attached thread can get an exception");
    // SAFETY: native code runs in the safe state.
    let _left_pending = unsafe { Thread::from_native(thread.as_ptr(), throw) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_LoadLibrary(path: *const c_char, must_throw: bool) -> Option<Library> {
    // SAFETY: the caller passes a C string.
    let path = unsafe { CStr::from_ptr(path) };
    let library = Library::open(path);
    if let (Err(reason), true) = (&library, must_throw) {
        throw_to_native_code(|t| {
            t.throw("java/lang/UnsatisfiedLinkError", format!("{}: {reason}", path.to_string_lossy()))
        });
    }
    library.ok()
}

/// The JDK's launcher finds its helper this way.
#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_FindClassFromBootLoader(_env: *mut c_void, name: *const c_char) -> Option<Handle> {
    let thread = Thread::current().expect("the caller has an environment");
    let find = |t: &mut Thread| {
        // SAFETY: the caller passes a C string.
        let name = Symbol::hold(unsafe { CStr::from_ptr(name) }.to_bytes());
        classes::try_load_class(t, LoaderRef::boot(), *name).ok()??.mirror.handle(t)
    };
    // SAFETY: native code runs in the safe state.
    unsafe { Thread::from_native(thread.as_ptr(), find) }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_LoadZipLibrary() -> Option<Library> {
    Library::of_jdk("zip").ok()
}

/// The library may be `RTLD_DEFAULT`.
#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_FindLibraryEntry(library: *mut c_void, name: *const c_char) -> *mut c_void {
    // SAFETY: the caller keeps the contract of `dlsym`.
    unsafe { libc::dlsym(library, name) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_UnloadLibrary(library: *mut c_void) {
    // SAFETY: the caller keeps the contract of `dlclose`.
    unsafe { libc::dlclose(library) };
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsSupportedJNIVersion(version: i32) -> bool {
    jni::supports_version(version)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsStaticallyLinked() -> bool {
    false
}

#[unsafe(no_mangle)]
extern "C" fn JVM_NanoTime() -> i64 {
    nano_time()
}

/// On Linux a path needs no conversion.
#[unsafe(no_mangle)]
extern "C" fn JVM_NativePath(path: *mut c_char) -> *mut c_char {
    path
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorCreate() -> Box<pthread_mutex_t> {
    Box::new(libc::PTHREAD_MUTEX_INITIALIZER)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorDestroy(_monitor: Box<pthread_mutex_t>) {}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_RawMonitorEnter(monitor: *mut pthread_mutex_t) -> i32 {
    // SAFETY: the caller passes what `JVM_RawMonitorCreate` made.
    unsafe { libc::pthread_mutex_lock(monitor) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_RawMonitorExit(monitor: *mut pthread_mutex_t) {
    // SAFETY: the caller holds the monitor.
    unsafe { libc::pthread_mutex_unlock(monitor) };
}

/// The management libraries ask for this table's version as they load. The VM binds the natives that would use the rest.
#[unsafe(no_mangle)]
extern "C" fn JVM_GetManagement() -> *const c_void {
    #[repr(C)]
    struct Interface {
        reserved: [usize; 2],
        version: extern "C" fn() -> i32,
        others: [extern "C" fn() -> usize; 48],
    }

    extern "C" fn version() -> i32 {
        0x2004_0000
    }

    extern "C" fn other() -> usize {
        unbound::refuse("this function of JVM_GetManagement")
    }

    static INTERFACE: Interface = Interface { reserved: [0; 2], version, others: [other; 48] };
    ptr::from_ref(&INTERFACE).cast()
}
