//! Truffle unpacks native libraries and the homes of languages into the user's cache. An image may have no user.

use std::fs::DirBuilder;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::{env, ffi::CString};

/// The one library without which no guest code is compiled. An image loads it from its own files.
pub const ATTACH_LIBRARY: &[u8] = b"META-INF/resources/engine/libtruffleattach/linux/amd64/bin/libtruffleattach.so";
pub const ATTACH_PROPERTY: &str = "truffle.attach.library";

/// Whether a jar's entry lists other files to unpack. Native code reads those, so they must be real files.
pub fn lists_resources(entry: &[u8]) -> bool {
    let is_list =
        entry.starts_with(b"META-INF/resources/") && (entry.ends_with(b"/files") || entry.ends_with(b"/file-list"));
    is_list && !entry.starts_with(b"META-INF/resources/engine/libtruffleattach/")
}

/// The option that names the usual folder for them, or a private temporary one if that cannot be written.
pub fn cache_option() -> Option<Vec<u8>> {
    let shared = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let home = || Some(env::home_dir().filter(|home| home.is_dir())?.join(".cache"));
    let usual = shared.or_else(home).map(|cache| cache.join("org.graalvm.polyglot"));
    let folder = usual.filter(|folder| is_writable(folder)).or_else(temporary_folder)?;
    Some([b"-Dpolyglot.engine.userResourceCache=".to_vec(), folder.into_os_string().into_vec()].concat())
}

/// It will hold code, so nobody else may have made it, or be able to change it.
fn temporary_folder() -> Option<PathBuf> {
    // SAFETY: `geteuid` has no preconditions.
    let user = unsafe { libc::geteuid() };
    let folder = env::temp_dir().join(format!("calix-resources-{user}"));
    let made = is_writable(&folder).then(|| folder.symlink_metadata().ok())??;
    (made.is_dir() && made.uid() == user && made.mode() & 0o077 == 0).then_some(folder)
}

/// It is made if need be.
fn is_writable(folder: &Path) -> bool {
    let is_there = DirBuilder::new().recursive(true).mode(0o700).create(folder).is_ok();
    // SAFETY: the path is a C string.
    is_there
        && CString::new(folder.as_os_str().as_bytes())
            .is_ok_and(|it| unsafe { libc::access(it.as_ptr(), libc::W_OK) } == 0)
}
