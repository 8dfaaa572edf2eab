//! C's file functions, as the JDK's libraries see them in an image.
//!
//! Each answers for the image's files, and passes all other paths on. Only the functions that take a path need to be
//! replaced: opening a file gives a real descriptor, of a sealed copy in memory, which can be read, mapped and passed
//! on like any other. So no Java code knows that it runs from an image.
//!
//! Each function has the contract of the one that it replaces. That is the reason for all `unsafe` in this file.

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::io::{self, Seek, Write};
use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd, OwnedFd};
use std::{fs, mem, ptr, vec};

use libc::{DIR, dirent64, stat64};

use super::{image, libraries};
use crate::format::{File, JDK_LIBRARIES, Kind};

/// 1 February 1980, which any zip file can hold. It is the same in each build, so that builds can be compared.
const MODIFIED: i64 = 318_211_200;

/// A file of this size is copied once, and the copy is kept for all who open it.
const SHARED_SIZE: usize = 1 << 20;

/// The descriptor of one of the image's folders is really of this one, in which nothing can be changed.
const PLACEHOLDER_FOLDER: &CStr = c"/proc/self/ns";

thread_local! {
    /// The JDK lists a folder by `open` and then `fdopendir`, on one thread and with no `open` between them.
    static OPENED_FOLDER: Cell<Option<File<'static>>> = const { Cell::new(None) };
}

pub fn replacement(name: &CStr) -> Option<*const ()> {
    Some(match name.to_bytes() {
        b"open" | b"open64" => open as _,
        b"fopen" | b"fopen64" => fopen as _,
        b"stat" | b"stat64" => stat::<0> as _,
        b"lstat" | b"lstat64" => stat::<{ libc::AT_SYMLINK_NOFOLLOW }> as _,
        b"__xstat" | b"__xstat64" => versioned_stat::<0> as _,
        b"__lxstat" | b"__lxstat64" => versioned_stat::<{ libc::AT_SYMLINK_NOFOLLOW }> as _,
        b"statx" => statx as _,
        b"access" => access as _,
        b"realpath" => realpath as _,
        b"__realpath_chk" => realpath as _,
        b"opendir" => opendir as _,
        b"fdopendir" => fdopendir as _,
        b"readdir" | b"readdir64" => readdir as _,
        b"closedir" => closedir as _,
        b"posix_spawn" => posix_spawn as _,
        b"dlopen" => dlopen as _,
        b"dlsym" => dlsym as _,
        b"dladdr" => dladdr as _,
        _ => return None,
    })
}

pub fn copy_to_memory(file: File) -> io::Result<OwnedFd> {
    let bytes = file.read().ok_or_else(|| io::Error::from_raw_os_error(libc::EIO))?;
    // It shows in `/proc`, and must be short.
    let name = file.path.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
    let name = CString::new(&name[..name.len().min(100)])?;
    let mut copy = memory_file(&name)?;
    copy.write_all(&bytes)?;
    copy.rewind()?;
    let seals = libc::F_SEAL_WRITE | libc::F_SEAL_GROW | libc::F_SEAL_SHRINK;
    // SAFETY: the descriptor is open.
    unsafe { libc::fcntl(copy.as_raw_fd(), libc::F_ADD_SEALS, seals) };
    Ok(copy.into())
}

pub fn memory_file(name: &CStr) -> io::Result<fs::File> {
    // SAFETY: the name is a C string, and the descriptor is new.
    unsafe {
        match libc::memfd_create(name.as_ptr(), libc::MFD_CLOEXEC | libc::MFD_ALLOW_SEALING) {
            -1 => Err(io::Error::last_os_error()),
            descriptor => Ok(fs::File::from_raw_fd(descriptor)),
        }
    }
}

/// # Safety
/// The path is null or a C string.
unsafe fn find(path: *const c_char) -> Option<File<'static>> {
    // SAFETY: the caller's promise.
    (!path.is_null()).then(|| image().find(unsafe { CStr::from_ptr(path) }.to_bytes()))?
}

fn fail(error: c_int) -> c_int {
    // SAFETY: the location is this thread's.
    unsafe { *libc::__errno_location() = error };
    -1
}

fn mode_of(file: File) -> libc::mode_t {
    if file.kind == Kind::Folder { libc::S_IFDIR | 0o555 } else { libc::S_IFREG | 0o444 }
}

fn inode_of(file: File) -> u64 {
    file.index as u64 + 1
}

unsafe extern "C" fn open(path: *const c_char, flags: c_int, mode: c_uint) -> c_int {
    // SAFETY: the contract of `open`.
    unsafe {
        let file = find(path);
        OPENED_FOLDER.set(file.filter(|file| file.kind == Kind::Folder));
        match file {
            None => libc::open64(path, flags, mode),
            Some(_) if flags & libc::O_ACCMODE != libc::O_RDONLY => fail(libc::EROFS),
            Some(File { kind: Kind::Folder, .. }) => libc::open64(PLACEHOLDER_FOLDER.as_ptr(), flags),
            Some(file) if file.size >= SHARED_SIZE => match libraries::stand_in(file) {
                Some(copy) => libc::open64(copy.as_ptr(), flags & !libc::O_NOFOLLOW),
                None => -1,
            },
            Some(file) => copy_to_memory(file)
                .map_or_else(|error| fail(error.raw_os_error().unwrap_or(libc::EIO)), IntoRawFd::into_raw_fd),
        }
    }
}

unsafe extern "C" fn fopen(path: *const c_char, mode: *const c_char) -> *mut libc::FILE {
    // SAFETY: the contract of `fopen`.
    unsafe {
        match find(path).map(|_| open(path, libc::O_RDONLY, 0)) {
            None => libc::fopen64(path, mode),
            Some(-1) => ptr::null_mut(),
            Some(descriptor) => libc::fdopen(descriptor, mode),
        }
    }
}

unsafe extern "C" fn stat<const FLAGS: c_int>(path: *const c_char, out: *mut stat64) -> c_int {
    // SAFETY: the contract of `stat`. The record is plain data.
    unsafe {
        let Some(file) = find(path) else { return libc::fstatat64(libc::AT_FDCWD, path, out, FLAGS) };
        let mut status: stat64 = mem::zeroed();
        (status.st_ino, status.st_mode, status.st_nlink) = (inode_of(file), mode_of(file), 1);
        (status.st_size, status.st_blksize) = (file.size as i64, calix_layout::space::PAGE as i64);
        (status.st_atime, status.st_mtime, status.st_ctime) = (MODIFIED, MODIFIED, MODIFIED);
        out.write(status);
    }
    0
}

/// What `stat` was called before glibc 2.33.
unsafe extern "C" fn versioned_stat<const FLAGS: c_int>(_: c_int, path: *const c_char, out: *mut stat64) -> c_int {
    // SAFETY: the same contract.
    unsafe { stat::<FLAGS>(path, out) }
}

unsafe extern "C" fn statx(at: c_int, path: *const c_char, flags: c_int, mask: c_uint, out: *mut libc::statx) -> c_int {
    // SAFETY: the contract of `statx`. The record is plain data.
    unsafe {
        let Some(file) = find(path) else { return libc::statx(at, path, flags, mask, out) };
        let mut status: libc::statx = mem::zeroed();
        (status.stx_mask, status.stx_ino, status.stx_mode) =
            (libc::STATX_BASIC_STATS, inode_of(file), mode_of(file) as u16);
        (status.stx_nlink, status.stx_size) = (1, file.size as u64);
        status.stx_mtime.tv_sec = MODIFIED;
        (status.stx_atime, status.stx_ctime) = (status.stx_mtime, status.stx_mtime);
        out.write(status);
    }
    0
}

unsafe extern "C" fn access(path: *const c_char, wanted: c_int) -> c_int {
    // SAFETY: the contract of `access`.
    match unsafe { find(path) } {
        // SAFETY: as above.
        None => unsafe { libc::access(path, wanted) },
        Some(_) if wanted & libc::W_OK != 0 => fail(libc::EROFS),
        Some(file) if wanted & libc::X_OK != 0 && file.kind != Kind::Folder => fail(libc::EACCES),
        Some(_) => 0,
    }
}

unsafe extern "C" fn realpath(path: *const c_char, out: *mut c_char) -> *mut c_char {
    // SAFETY: the contract of `realpath`, by which a buffer has room for `PATH_MAX` bytes.
    unsafe {
        let file = find(path).filter(|file| file.path.len() < libc::PATH_MAX as usize);
        match file.and_then(|file| CString::new(file.path).ok()) {
            None => libc::realpath(path, out),
            Some(real) if out.is_null() => libc::strdup(real.as_ptr()),
            Some(real) => libc::strcpy(out, real.as_ptr()),
        }
    }
}

/// What a `DIR*` of the image's points to. The pointer has its lowest bit set.
struct Listing {
    names: vec::IntoIter<&'static [u8]>,
    current: dirent64,
}

impl Listing {
    fn open(folder: File) -> *mut DIR {
        if folder.kind != Kind::Folder {
            fail(libc::ENOTDIR);
            return ptr::null_mut();
        }
        let current = dirent64 { d_ino: 1, d_off: 0, d_reclen: 0, d_type: libc::DT_UNKNOWN, d_name: [0; 256] };
        let listing = Listing { names: image().files.children(&folder).into_iter(), current };
        Box::into_raw(Box::new(listing)).map_addr(|address| address | 1).cast()
    }

    fn of(stream: *mut DIR) -> Option<*mut Listing> {
        (stream.addr() & 1 != 0).then(|| stream.map_addr(|address| address & !1).cast())
    }

    fn advance(&mut self) -> Option<*mut dirent64> {
        let name = self.names.next()?;
        self.current.d_name = std::array::from_fn(|index| name.get(index).map_or(0, |&byte| byte as c_char));
        Some(&raw mut self.current)
    }
}

unsafe extern "C" fn opendir(path: *const c_char) -> *mut DIR {
    // SAFETY: the contract of `opendir`.
    unsafe { find(path).map_or_else(|| libc::opendir(path), Listing::open) }
}

unsafe extern "C" fn fdopendir(descriptor: c_int) -> *mut DIR {
    // SAFETY: the contract of `fdopendir`, which takes the descriptor over.
    unsafe {
        let is_placeholder = |_: &File| {
            let link = fs::read_link(format!("/proc/self/fd/{descriptor}"));
            link.is_ok_and(|folder| folder.starts_with("/proc") && folder.ends_with("ns"))
        };
        let Some(folder) = OPENED_FOLDER.take().filter(is_placeholder) else { return libc::fdopendir(descriptor) };
        libc::close(descriptor);
        Listing::open(folder)
    }
}

unsafe extern "C" fn readdir(stream: *mut DIR) -> *mut dirent64 {
    // SAFETY: the contract of `readdir`: the stream is open, and no other thread reads it.
    unsafe {
        match Listing::of(stream) {
            Some(listing) => (*listing).advance().unwrap_or(ptr::null_mut()),
            None => libc::readdir64(stream),
        }
    }
}

unsafe extern "C" fn closedir(stream: *mut DIR) -> c_int {
    // SAFETY: the contract of `closedir`: the stream is open, and is not used again.
    unsafe {
        let Some(listing) = Listing::of(stream) else { return libc::closedir(stream) };
        drop(Box::from_raw(listing));
    }
    0
}

/// The JDK starts each process through its `jspawnhelper`.
unsafe extern "C" fn posix_spawn(
    child: *mut libc::pid_t,
    path: *const c_char,
    actions: *const libc::posix_spawn_file_actions_t,
    attributes: *const libc::posix_spawnattr_t,
    arguments: *const *mut c_char,
    environment: *const *mut c_char,
) -> c_int {
    // SAFETY: the contract of `posix_spawn`.
    unsafe {
        let path = find(path).and_then(libraries::stand_in).map_or(path, CStr::as_ptr);
        libc::posix_spawn(child, path, actions, attributes, arguments, environment)
    }
}

/// A plain name is looked for beside the JDK's libraries first, as their search path says.
unsafe extern "C" fn dlopen(path: *const c_char, mode: c_int) -> *mut c_void {
    // SAFETY: the contract of `dlopen`.
    unsafe {
        if path.is_null() {
            return libc::dlopen(path, mode);
        }
        let path = CStr::from_ptr(path);
        let beside = image().find(&[JDK_LIBRARIES.as_bytes(), b"/", path.to_bytes()].concat());
        libraries::open(beside.and_then(|file| CString::new(file.path).ok()).as_deref().unwrap_or(path), mode)
    }
}

/// `libnio` looks some of these functions up by name.
unsafe extern "C" fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void {
    // SAFETY: the contract of `dlsym`.
    unsafe {
        let replacement = replacement(CStr::from_ptr(name)).filter(|_| library == libc::RTLD_DEFAULT);
        replacement.map_or_else(|| libc::dlsym(library, name), |function| function.cast_mut().cast())
    }
}

/// `libawt` finds its neighbours by its own path.
unsafe extern "C" fn dladdr(address: *const c_void, out: *mut libc::Dl_info) -> c_int {
    // SAFETY: the contract of `dladdr`, which fills the record if it succeeds.
    unsafe {
        let found = libc::dladdr(address, out);
        if found != 0
            && let Some(path) = libraries::original(CStr::from_ptr((*out).dli_fname))
        {
            (*out).dli_fname = path.as_ptr();
        }
        found
    }
}
