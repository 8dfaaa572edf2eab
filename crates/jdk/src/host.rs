//! Living in a process that is not Calix's own: the JDK's launcher, or a program that embeds Java.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use calix_layout::space::{CODE, HEAP};

use crate::{boot, crash, home};

static EXIT_HOOK: OnceLock<extern "C" fn(c_int)> = OnceLock::new();
static ABORT_HOOK: OnceLock<extern "C" fn()> = OnceLock::new();

/// Takes an option of `JNI_CreateJavaVM` that passes a function, and tells whether it was one.
///
/// # Safety
/// `function` is null, or has the type that the JNI specification gives it for this option.
pub(crate) unsafe fn take_hook(option: &str, function: *mut c_void) -> bool {
    // SAFETY: the caller's promise.
    unsafe {
        match option {
            _ if function.is_null() => {}
            "exit" => _ = EXIT_HOOK.set(std::mem::transmute::<*mut c_void, extern "C" fn(c_int)>(function)),
            "abort" => _ = ABORT_HOOK.set(std::mem::transmute::<*mut c_void, extern "C" fn()>(function)),
            _ => {}
        }
    }
    ["exit", "abort", "vfprintf"].contains(&option)
}

pub(crate) fn exit(status: i32) -> ! {
    EXIT_HOOK.get().inspect(|hook| hook(status));
    std::process::exit(status)
}

pub(crate) fn abort() -> ! {
    ABORT_HOOK.get().inspect(|hook| hook());
    std::process::abort()
}

/// Does what Calix's own launcher would have done. The error is for the user.
pub(crate) fn move_in(options: &[String]) -> Result<(), String> {
    if boot::has_java_home() {
        return Ok(());
    }
    let named = options.iter().rev().find_map(|option| option.strip_prefix("-Djava.home=")).map(PathBuf::from);
    // SAFETY: the name is a C string.
    let launcher = unsafe { libc::dlsym(libc::RTLD_DEFAULT, c"JLI_Launch".as_ptr()) };
    let around = [launcher as usize, move_in as *const () as usize].into_iter().filter_map(library_of);
    let around = around.flat_map(|library| library.ancestors().skip(2).take(2).map(Path::to_owned).collect::<Vec<_>>());
    let mut candidates = named.into_iter().chain(around).chain(std::env::var_os("JAVA_HOME").map(PathBuf::from));
    let home = candidates.find_map(|candidate| home::accept(&candidate));
    boot::set_java_home(home.ok_or("Calix needs a JDK 25. Name one with -Djava.home or JAVA_HOME.")?);
    if is_unmapped(CODE.start..HEAP.start) {
        return Ok(());
    }
    Err(format!(
        "Calix needs the addresses from {:#x} to {:#x}, and this process uses some. Link the program with -pie.",
        CODE.start, HEAP.start
    ))
}

fn library_of(address: usize) -> Option<PathBuf> {
    // SAFETY: the name of a loaded library is a C string.
    Some(OsStr::from_bytes(unsafe { CStr::from_ptr(crash::look_up(address)?.dli_fname) }.to_bytes()).into())
}

fn is_unmapped(range: std::ops::Range<usize>) -> bool {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_FIXED_NOREPLACE;
    // SAFETY: no existing mapping is replaced, and only the new one is removed.
    unsafe {
        let start = libc::mmap(range.start as *mut _, range.len(), libc::PROT_NONE, flags, -1, 0);
        start != libc::MAP_FAILED && libc::munmap(start, range.len()) == 0
    }
}
