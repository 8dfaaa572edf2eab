//! Where the boot loader finds class files: the JDK's image, patches of its modules, and appended paths.
//!
//! The image and jars are read by the JDK's own `libjimage` and `libzip`.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{OnceLock, RwLock};

use calix_classfile::mutf8;

use super::modules;
use crate::bundle::{self, Bundle};
use crate::{LoaderRef, ModuleRef, Symbol};

/// The options that say where the boot loader's classes are.
#[derive(Default)]
pub struct BootPath {
    pub java_home: PathBuf,
    /// `-Xbootclasspath/a`.
    pub appended: Vec<PathBuf>,
    /// `--patch-module`, by the module's name.
    pub patches: Vec<(String, Vec<PathBuf>)>,
}

/// A class file in the boot loader's arena.
pub(super) struct Found {
    pub bytes: &'static [u8],
    pub module: ModuleRef,
    pub source: Symbol,
}

struct Sources {
    libraries: PathBuf,
    /// Opened when a class is first read, which a run from a snapshot may never do.
    modules: OnceLock<Modules>,
    patches: Vec<(Symbol, Entry)>,
    appended: RwLock<Vec<&'static Entry>>,
}

static SOURCES: OnceLock<Sources> = OnceLock::new();

/// A VM that starts from a snapshot needs this in place of `bootstrap`.
pub fn open(path: BootPath) {
    let libraries = path.java_home.join("lib");
    let patches = path
        .patches
        .into_iter()
        .flat_map(|(module, paths)| paths.into_iter().map(move |path| (Symbol::intern(&module), Entry::new(path))));
    SOURCES.get_or_init(|| Sources {
        modules: OnceLock::new(),
        libraries,
        patches: patches.collect(),
        appended: RwLock::default(),
    });
    path.appended.into_iter().for_each(append_to_boot_path);
}

/// Adds a folder or jar to those searched for classes outside the boot loader's modules.
pub fn append_to_boot_path(path: PathBuf) {
    sources().appended.write().unwrap().push(Box::leak(Box::new(Entry::new(path))));
}

fn sources() -> &'static Sources {
    SOURCES.get().expect("the boot path is opened first")
}

pub(super) fn find(name: Symbol, package: Symbol) -> Option<Found> {
    let sources = sources();
    let file = CString::new([name.as_bytes(), b".class"].concat()).ok()?;
    let boot = LoaderRef::boot();
    let known = boot.find_package(package).map(|package| package.module());
    // Until the JDK has defined its modules, any package may turn out to be of `java.base`.
    let guess = || Some(modules::java_base()).filter(|base| base.object.get().is_none());
    if let Some(module) = known.or_else(guess)
        && let Some(module_name) = module.name
    {
        let mut patches = sources.patches.iter().filter(|(patched, _)| *patched == module_name);
        let open =
            || bundle::installed().map_or_else(|| Modules::Image(Image::open(&sources.libraries)), Modules::Bundled);
        let in_module = || sources.modules.get_or_init(open).read(module_name, &file);
        let bytes = patches.find_map(|(_, entry)| entry.read(&file)).or_else(in_module);
        if bytes.is_some() || known.is_some() {
            return Some(Found { bytes: bytes?, module, source: module_name });
        }
    }
    let appended = sources.appended.read().unwrap().clone();
    appended.iter().find_map(|entry| {
        let bytes = entry.read(&file)?;
        Some(Found { bytes, module: boot.unnamed_module(), source: Symbol::intern(entry.path.as_os_str().as_bytes()) })
    })
}

fn buffer(length: usize) -> &'static mut [u8] {
    LoaderRef::boot().arena.cold().allocate_bytes(length)
}

fn copy(bytes: &[u8]) -> &'static [u8] {
    LoaderRef::boot().arena.cold().copy(bytes).as_slice()
}

enum Modules {
    Image(Image),
    Bundled(&'static dyn Bundle),
}

impl Modules {
    fn read(&self, module: Symbol, file: &CStr) -> Option<&'static [u8]> {
        match self {
            Modules::Image(image) => image.read(module, file),
            Modules::Bundled(bundle) => Some(copy(&bundle.module_file(&module, file.to_bytes())?)),
        }
    }
}

/// `lib/modules`.
struct Image {
    handle: usize,
    find: unsafe extern "C" fn(usize, *const c_char, *const c_char, *const c_char, &mut i64) -> i64,
    get: unsafe extern "C" fn(usize, i64, *mut u8, i64) -> i64,
}

impl Image {
    fn open(libraries: &Path) -> Image {
        let library = Library::open(&libraries.join("libjimage.so"));
        let path = libraries.join("modules");
        // SAFETY: the types are those of `jimage.hpp`.
        unsafe {
            let open: unsafe extern "C" fn(*const c_char, &mut c_int) -> usize = library.function(c"JIMAGE_Open");
            let handle = open(c_path(&path).as_ptr(), &mut 0);
            assert!(handle != 0, "cannot read {}", path.display());
            Image {
                handle,
                find: library.function(c"JIMAGE_FindResource"),
                get: library.function(c"JIMAGE_GetResource"),
            }
        }
    }

    fn read(&self, module: Symbol, file: &CStr) -> Option<&'static [u8]> {
        let mut size = 0;
        // SAFETY: the image is open for good, and the strings end in zero.
        let location = unsafe { (self.find)(self.handle, module.as_c_str(), c"25".as_ptr(), file.as_ptr(), &mut size) };
        let bytes = (location != 0).then(|| buffer(size as usize))?;
        // SAFETY: the buffer has the size that the image reported.
        unsafe { (self.get)(self.handle, location, bytes.as_mut_ptr(), size) };
        Some(bytes)
    }
}

/// A folder or a jar, which is opened when it is first searched.
struct Entry {
    path: PathBuf,
    jar: OnceLock<Option<Jar>>,
}

impl Entry {
    fn new(path: PathBuf) -> Entry {
        Entry { path, jar: OnceLock::new() }
    }

    fn read(&self, file: &CStr) -> Option<&'static [u8]> {
        let may_be_jar = || self.path.is_file() || bundle::installed().is_some();
        if let Some(jar) = self.jar.get_or_init(|| may_be_jar().then(|| Jar::open(&self.path))?) {
            return jar.read(file);
        }
        let path = self.path.join(&*mutf8::to_str(file.to_bytes()));
        let bundled = bundle::installed().and_then(|bundle| bundle.file(&path));
        Some(copy(&bundled.or_else(|| Some(std::fs::read(path).ok()?.into()))?))
    }
}

struct Jar {
    handle: usize,
    find: unsafe extern "C" fn(usize, *const c_char, &mut c_int, &mut c_int) -> usize,
    read: unsafe extern "C" fn(usize, usize, *mut u8, *mut u8) -> u8,
}

impl Jar {
    fn open(path: &Path) -> Option<Jar> {
        let library = Library::open(&sources().libraries.join("libzip.so"));
        // SAFETY: the types are those of `zip_util.h`.
        unsafe {
            let open: unsafe extern "C" fn(*const c_char, &mut *const c_char) -> usize = library.function(c"ZIP_Open");
            let handle = open(c_path(path).as_ptr(), &mut std::ptr::null());
            (handle != 0).then(|| Jar {
                handle,
                find: library.function(c"ZIP_FindEntry"),
                read: library.function(c"ZIP_ReadEntry"),
            })
        }
    }

    fn read(&self, file: &CStr) -> Option<&'static [u8]> {
        let (mut size, mut name_length) = (0, 0);
        // SAFETY: the jar is open for good, and the name ends in zero.
        let entry = unsafe { (self.find)(self.handle, file.as_ptr(), &mut size, &mut name_length) };
        let bytes = buffer(usize::try_from(size).ok().filter(|_| entry != 0)?);
        let mut name = vec![0; name_length as usize + 1];
        // SAFETY: both buffers have the sizes that the jar reported. The call frees the entry.
        let is_read = unsafe { (self.read)(self.handle, entry, bytes.as_mut_ptr(), name.as_mut_ptr()) } != 0;
        is_read.then_some(bytes)
    }
}

struct Library(*mut c_void);

impl Library {
    fn open(path: &Path) -> Library {
        let handle = bundle::open_library(&c_path(path));
        // SAFETY: after a failure, `dlerror` returns a string.
        assert!(!handle.is_null(), "{}", unsafe { CStr::from_ptr(libc::dlerror()) }.to_string_lossy());
        Library(handle)
    }

    /// # Safety
    /// `F` must be the function's type.
    unsafe fn function<F>(&self, name: &CStr) -> F {
        // SAFETY: the library is open, and the caller vouches for the type.
        unsafe {
            let address = libc::dlsym(self.0, name.as_ptr());
            assert!(!address.is_null(), "the JDK has no function {name:?}");
            std::mem::transmute_copy(&address)
        }
    }
}

fn c_path(path: &Path) -> CString {
    CString::new(path.as_os_str().as_bytes()).unwrap_or_default()
}
