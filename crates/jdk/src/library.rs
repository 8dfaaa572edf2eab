//! Shared libraries.

use std::ffi::{CStr, CString, c_void};
use std::os::unix::ffi::OsStringExt;
use std::ptr::NonNull;
use std::sync::OnceLock;

use crate::boot::java_home;

/// What `dlopen` returns.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Library(NonNull<c_void>);

// SAFETY: the dynamic linker may be used from any thread.
unsafe impl Send for Library {}
// SAFETY: as above.
unsafe impl Sync for Library {}

static CORE: OnceLock<Library> = OnceLock::new();

/// Loads `libjava`, whose natives are needed before Java code can load a library.
pub(crate) fn load_core() -> Result<(), String> {
    let library = Library::of_jdk("java")?;
    CORE.get_or_init(|| library);
    Ok(())
}

pub(crate) fn core() -> Library {
    *CORE.get().expect("it is loaded before Java code runs")
}

impl Library {
    pub(crate) fn of_jdk(name: &str) -> Result<Library, String> {
        let path = java_home().join(format!("lib/lib{name}.so"));
        // In a home of Calix it is a link, and the library finds those that it needs from where it really is.
        let path = std::fs::read_link(&path).map_or(path.clone(), |target| path.with_file_name(target));
        let path = path.into_os_string().into_vec();
        Library::open(&CString::new(path).map_err(|error| error.to_string())?)
    }

    /// The error is the dynamic linker's.
    pub(crate) fn open(path: &CStr) -> Result<Library, String> {
        let library = NonNull::new(calix_runtime::bundle::open_library(path));
        // SAFETY: a failure leaves a message.
        library.map(Library).ok_or_else(|| unsafe { CStr::from_ptr(libc::dlerror()) }.to_string_lossy().into_owned())
    }

    pub(crate) fn find(self, symbol: &str) -> Option<usize> {
        let symbol = CString::new(symbol).ok()?;
        // SAFETY: the library is open, and the name is a C string.
        NonNull::new(unsafe { libc::dlsym(self.0.as_ptr(), symbol.as_ptr()) }).map(|address| address.as_ptr() as usize)
    }
}
