//! Loads the image's native libraries, from memory.
//!
//! The dynamic linker takes only paths, so each library is copied to a file in memory and opened through `/proc`.
//! It would not find a library's neighbours there, so those are loaded first: it then knows them by their sonames.

use std::ffi::{CStr, CString, c_int, c_void};
use std::os::fd::{AsRawFd, OwnedFd};
use std::ptr;
use std::sync::Mutex;

use calix_layout::space::PAGE;

use super::{image, redirect};
use crate::elf::Elf;
use crate::format::{File, JDK_LIBRARIES};

/// A file that the kernel can map or execute.
struct Executable {
    path: &'static CStr,
    /// In `/proc`. The dynamic linker would take another file of this name for the same, so it is never closed.
    stand_in: &'static CStr,
    _descriptor: OwnedFd,
}

static EXECUTABLES: Mutex<Vec<Executable>> = Mutex::new(Vec::new());

/// As `dlopen`.
pub fn open(path: &CStr, mode: c_int) -> *mut c_void {
    match image().find(path.to_bytes()).and_then(|file| load(file, mode, &[])) {
        Some(library) => library,
        // SAFETY: the path is a C string. Whoever asks for a library trusts its code.
        None => unsafe { libc::dlopen(path.as_ptr(), mode) },
    }
}

/// `dependents` are the libraries that wait for this one.
fn load(file: File<'static>, mode: c_int, dependents: &[usize]) -> Option<*mut c_void> {
    let bytes = file.read()?;
    let elf = Elf::parse(&bytes)?;
    let folder = &file.path[..file.path.iter().rposition(|&byte| byte == b'/')?];
    let dependents = [dependents, &[file.index]].concat();
    for name in elf.needed() {
        let find = |folder: &[u8]| image().find(&[folder, b"/", name.to_bytes()].concat());
        let needed = find(folder).or_else(|| find(JDK_LIBRARIES.as_bytes()));
        if let Some(needed) = needed.filter(|needed| !dependents.contains(&needed.index) && !is_loaded(name))
            && load(needed, libc::RTLD_LAZY, &dependents)?.is_null()
        {
            return Some(ptr::null_mut());
        }
    }
    // SAFETY: as in `open`.
    let library = unsafe { libc::dlopen(stand_in(file)?.as_ptr(), mode) };
    if !library.is_null() && folder == JDK_LIBRARIES.as_bytes() {
        redirect_imports(library, &elf);
    }
    Some(library)
}

/// The library may be in the middle of being redirected by another thread, which does no harm: the JDK's libraries
/// read no file of the image on behalf of another.
fn is_loaded(soname: &CStr) -> bool {
    let executables = EXECUTABLES.lock().unwrap();
    let is_copied = executables.iter().any(|it| it.path.to_bytes().ends_with(soname.to_bytes()));
    drop(executables);
    // SAFETY: this loads nothing.
    is_copied && !unsafe { libc::dlopen(soname.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) }.is_null()
}

/// A path under which the kernel can map or execute one of the image's files.
pub fn stand_in(file: File) -> Option<&'static CStr> {
    let mut executables = EXECUTABLES.lock().unwrap();
    if let Some(known) = executables.iter().find(|executable| executable.path.to_bytes() == file.path) {
        return Some(known.stand_in);
    }
    let descriptor = redirect::copy_to_memory(file).ok()?;
    let leak = |text: Vec<u8>| Some(&*Box::leak(CString::new(text).ok()?.into_boxed_c_str()));
    // A debugger opens each library by its name, and would take `self` for itself.
    let process = std::fs::read_link("/proc/self").ok()?;
    let stand_in = leak(format!("/proc/{}/fd/{}", process.display(), descriptor.as_raw_fd()).into())?;
    executables.push(Executable { path: leak(file.path.to_vec())?, stand_in, _descriptor: descriptor });
    Some(stand_in)
}

/// The reverse of [`stand_in`].
pub fn original(stand_in: &CStr) -> Option<&'static CStr> {
    EXECUTABLES.lock().unwrap().iter().find(|it| it.stand_in == stand_in).map(|executable| executable.path)
}

/// Points the library's references to C's file functions at those that know the image.
fn redirect_imports(library: *mut c_void, elf: &Elf) {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

    let mut link_map: *const usize = ptr::null();
    // SAFETY: the library is open, and the first word of its `link_map` is the address at which it is loaded.
    let base = unsafe {
        libc::dlinfo(library, libc::RTLD_DI_LINKMAP, (&raw mut link_map).cast());
        *link_map
    };
    // As the dynamic linker rounds it.
    let [start, end] = [elf.protected().start, elf.protected().end].map(|address| (base + address) & !(PAGE - 1));
    let _guard = ONE_AT_A_TIME.lock().unwrap();
    // SAFETY: the pages are the library's, and each word is one that holds the address of the function that is
    // replaced by one of the same type.
    unsafe {
        libc::mprotect(start as *mut c_void, end - start, libc::PROT_READ | libc::PROT_WRITE);
        for (name, address) in elf.imports() {
            if let Some(replacement) = redirect::replacement(name) {
                ((base + address) as *mut *const ()).write_volatile(replacement);
            }
        }
        libc::mprotect(start as *mut c_void, end - start, libc::PROT_READ);
    }
}
