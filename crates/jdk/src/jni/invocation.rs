//! The invocation interface: how a program creates the VM, attaches its threads, and ends it.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{self, NonNull};
use std::sync::LazyLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};

use calix_runtime::Thread;
use jni_sys::{
    JNI_EDETACHED, JNI_EEXIST, JNI_EINVAL, JNI_ERR, JNI_EVERSION, JNI_OK, JNI_VERSION_1_1, JNIEnv, JavaVM,
    JavaVMAttachArgs, JavaVMInitArgs,
};

use super::adapter::{Env, JObject};
use super::{supports_version, table};
use crate::{boot, host, shutdown};

static WAS_CREATED: AtomicBool = AtomicBool::new(false);
static IS_RUNNING: AtomicBool = AtomicBool::new(false);

/// The `JavaVM*`.
pub(super) fn java_vm() -> usize {
    static FUNCTIONS: LazyLock<[usize; 8]> = LazyLock::new(|| {
        let reserved = ptr::null();
        let functions: [*const (); 8] = [
            reserved,
            reserved,
            reserved,
            destroy as _,
            attach::<false> as _,
            detach as _,
            env as _,
            attach::<true> as _,
        ];
        functions.map(|function| function as usize)
    });
    static VM: LazyLock<usize> = LazyLock::new(|| FUNCTIONS.as_ptr() as usize);
    ptr::from_ref(&*VM) as usize
}

/// Boots the VM, with the calling thread as its main thread. It prints the reason for a failure.
///
/// # Safety
/// The arguments are as the JNI specification says.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn JNI_CreateJavaVM(
    vm: *mut *mut JavaVM,
    env: *mut *mut c_void,
    arguments: *mut c_void,
) -> i32 {
    // SAFETY: the caller's promise.
    let arguments = unsafe { &*arguments.cast::<JavaVMInitArgs>() };
    if !supports_version(arguments.version) {
        return JNI_EVERSION;
    }
    if WAS_CREATED.swap(true, SeqCst) {
        return JNI_EEXIST;
    }
    let read = |index| {
        // SAFETY: there are that many options, each with a string and with what that calls for.
        unsafe {
            let option = arguments.options.add(index).read();
            text(option.optionString).filter(|text| !host::take_hook(text, option.extraInfo))
        }
    };
    let options: Vec<_> = (0..usize::try_from(arguments.nOptions).unwrap_or(0)).filter_map(read).collect();
    if let Err(reason) = host::move_in(&options) {
        eprintln!("Error: {reason}");
        return JNI_ERR;
    }
    let Some(t) = boot::create_runtime(options, arguments.ignoreUnrecognized) else { return JNI_EINVAL };
    boot(t);
    crate::application_layer::open();
    crate::attach::listing::publish();
    // SAFETY: the caller's promise.
    unsafe {
        vm.write(java_vm() as *mut JavaVM);
        env.write(Env::of(t.into_native()).address() as *mut _);
    }
    JNI_OK
}

/// Starts the JDK on the thread that has created the runtime.
pub(crate) fn boot(t: &mut Thread) {
    table::install(t);
    IS_RUNNING.store(true, Release);
    boot::start_jdk(t);
}

#[unsafe(no_mangle)]
extern "system" fn JNI_GetDefaultJavaVMInitArgs(arguments: &JavaVMInitArgs) -> i32 {
    if supports_version(arguments.version) && arguments.version != JNI_VERSION_1_1 { JNI_OK } else { JNI_ERR }
}

#[unsafe(no_mangle)]
extern "system" fn JNI_GetCreatedJavaVMs(first: Option<&mut usize>, capacity: i32, count: Option<&mut i32>) -> i32 {
    let is_running = IS_RUNNING.load(Acquire);
    if let Some(first) = first.filter(|_| is_running && capacity > 0) {
        *first = java_vm();
    }
    if let Some(count) = count {
        *count = is_running.into();
    }
    JNI_OK
}

extern "C" fn env(_: *mut JavaVM, result: &mut *mut JNIEnv, version: i32) -> i32 {
    *result = ptr::null_mut();
    let Some(thread) = Thread::current() else { return JNI_EDETACHED };
    if !supports_version(version) {
        return JNI_EVERSION;
    }
    *result = Env::of(thread.as_ptr()).address() as *mut JNIEnv;
    JNI_OK
}

extern "C" fn attach<const DAEMON: bool>(
    vm: *mut JavaVM,
    result: &mut *mut JNIEnv,
    arguments: Option<&JavaVMAttachArgs>,
) -> i32 {
    if Thread::current().is_none() && IS_RUNNING.load(Acquire) {
        let arguments = arguments.filter(|arguments| supports_version(arguments.version));
        // SAFETY: the name is null or a string.
        let name = arguments.and_then(|arguments| unsafe { text(arguments.name) });
        let group = JObject(arguments.map_or(0, |arguments| arguments.group as usize));
        attach_with(|t| {
            let group = group.resolve(t).unwrap_or_else(|| boot::main_group(t));
            t.create_java_thread(group, name.as_deref(), DAEMON).is_ok()
        })
        .map(Thread::into_native);
    }
    env(vm, result, JNI_VERSION_1_1).max(JNI_ERR)
}

/// The calling thread, which is safe. One that the VM has not seen is attached as a daemon until it ends.
#[inline]
pub(crate) fn attach_until_exit() -> Option<*mut Thread> {
    extern "C" fn detach_at_exit(vm: *mut c_void) {
        detach(vm.cast());
    }
    static KEY: LazyLock<libc::pthread_key_t> = LazyLock::new(|| {
        let mut key = 0;
        // SAFETY: the destructor takes any pointer.
        assert_eq!(unsafe { libc::pthread_key_create(&mut key, Some(detach_at_exit)) }, 0);
        key
    });
    if Thread::current().is_none() && attach::<true>(java_vm() as _, &mut ptr::null_mut(), None) == JNI_OK {
        // SAFETY: the key exists.
        unsafe { libc::pthread_setspecific(*KEY, java_vm() as _) };
    }
    Thread::current().map(NonNull::as_ptr)
}

/// Attaches the calling thread, and detaches it again unless `set_up` succeeds.
pub(crate) fn attach_with(set_up: impl FnOnce(&mut Thread) -> bool) -> Option<&'static mut Thread> {
    let t = Thread::attach();
    table::install(t);
    if t.scope(set_up) {
        return Some(t);
    }
    t.detach();
    None
}

extern "C" fn detach(_: *mut JavaVM) -> i32 {
    with_outermost_token(|t| t.end_java_thread())
}

/// Waits for the other threads that keep the VM alive, and runs the shutdown hooks.
extern "C" fn destroy(_: *mut JavaVM) -> i32 {
    if !IS_RUNNING.load(Acquire) {
        return JNI_ERR;
    }
    if Thread::current().is_none() {
        // A full heap may have no room for a `Thread`, and the VM must end all the same.
        let set_up = |t: &mut Thread| {
            let _left_pending = t.create_java_thread(boot::main_group(t), Some("DestroyJavaVM"), false);
            true
        };
        attach_with(set_up).map(Thread::into_native);
    }
    with_outermost_token(|t| {
        shutdown::finish(t);
        IS_RUNNING.store(false, Release);
    })
}

/// Runs `last_act` and detaches the calling thread, unless Java code has called this native code.
fn with_outermost_token(last_act: impl FnOnce(&mut Thread)) -> i32 {
    let Some(thread) = Thread::current() else { return JNI_OK };
    if Env::of(thread.as_ptr()).enter(|t| t.last_java_sp() != 0) {
        return JNI_ERR;
    }
    // SAFETY: with no Java frame on the stack, no outer frame holds the token.
    let t = unsafe { Thread::reclaim(thread.as_ptr()) };
    last_act(t);
    t.detach();
    JNI_OK
}

/// # Safety
/// `pointer` is null or a C string.
unsafe fn text(pointer: *const c_char) -> Option<String> {
    // SAFETY: the caller's promise.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned())
}
