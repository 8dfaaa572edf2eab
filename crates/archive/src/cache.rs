//! The cache folder: one archive for each entry.
//!
//! Readers take no lock. A file is complete before it gets its name and is never written again, so whoever has
//! opened it keeps a sound copy, even when it is replaced or evicted.

use std::fs::{self, DirBuilder, File, Metadata};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, io};

use crate::{Archive, Key, Refusal};

const EXTENSION: &str = "layer";
const DEFAULT_LIMIT_IN_MEGABYTES: u64 = 512;
/// An entry's time of use is kept no more exactly than this, so that most runs write nothing.
const TIME_GRAIN: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Cache {
    folder: PathBuf,
    limit: u64,
}

pub struct Entry {
    pub path: PathBuf,
    pub size: u64,
    pub used: SystemTime,
}

impl Cache {
    /// The user's cache, as the environment names it. The folder need not exist.
    pub fn of_user() -> Result<Cache, Refusal> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let shared = || {
            let named = variable("XDG_CACHE_HOME").filter(|path| path.is_absolute());
            named.or_else(|| Some(env::home_dir()?.join(".cache")))
        };
        let folder = variable("CALIX_CACHE").or_else(|| Some(shared()?.join("calix"))).ok_or(Refusal::NoFolder)?;
        let megabytes = match env::var("CALIX_CACHE_LIMIT") {
            Ok(text) => text.parse().map_err(|_| {
                Refusal::Unfit(format!("CALIX_CACHE_LIMIT must be a number of megabytes, but is `{text}`"))
            })?,
            Err(_) => DEFAULT_LIMIT_IN_MEGABYTES,
        };
        Ok(Cache::new(std::path::absolute(folder)?, megabytes.saturating_mul(1 << 20)))
    }

    pub fn new(folder: PathBuf, limit: u64) -> Cache {
        Cache { folder, limit }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// In bytes, for all entries together.
    pub fn limit(&self) -> u64 {
        self.limit
    }

    /// Opens the entry for a key, and marks it as used.
    pub fn load(&self, key: &Key) -> Result<Archive, Refusal> {
        let (file, metadata) = self.open_file(&self.path_of(key))?;
        if metadata.modified()?.elapsed().is_ok_and(|age| age > TIME_GRAIN) {
            // A cache that cannot be written is still good to read.
            let _ = file.set_modified(SystemTime::now());
        }
        let archive = Archive::open(file, 0)?;
        key.accept(archive.key())?;
        Ok(archive)
    }

    /// Opens an entry, whatever its key.
    pub fn inspect(&self, entry: &Entry) -> Result<Archive, Refusal> {
        Archive::open(self.open_file(&entry.path)?.0, 0)
    }

    fn open_file(&self, path: &Path) -> Result<(File, Metadata), Refusal> {
        self.check_folder()?;
        // A link may lead anywhere, and opening a pipe would wait for its other end.
        let file = File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)?;
        let metadata = file.metadata()?;
        check_private(path, &metadata)?;
        Ok((file, metadata))
    }

    pub fn check_folder(&self) -> Result<(), Refusal> {
        check_private(&self.folder, &fs::metadata(&self.folder)?)
    }

    /// Under `sudo`, the home is often another user's, who could not use or remove what was made in it.
    pub fn create_folder(&self) -> io::Result<()> {
        let nearest = self.folder.ancestors().find_map(|folder| fs::metadata(folder).ok());
        let is_shared = |folder: &Metadata| folder.uid() == 0 || folder.mode() & 0o022 != 0;
        if nearest.is_some_and(|folder| folder.uid() != user() && !is_shared(&folder)) {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the folder would be inside another user's"));
        }
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)
    }

    /// Whether the limit, the disk and the process's limit on files all leave room for an entry of this size.
    pub fn has_room_for(&self, size: u64) -> bool {
        let Some(nearest) = self.folder.ancestors().find_map(|folder| File::open(folder).ok()) else { return false };
        // SAFETY: zeroes are valid for both records, which the calls fill.
        let (disk, files) = unsafe {
            let (mut disk, mut files): (libc::statvfs, libc::rlimit) = std::mem::zeroed();
            libc::fstatvfs(nearest.as_raw_fd(), &mut disk);
            libc::getrlimit(libc::RLIMIT_FSIZE, &mut files);
            (disk, files)
        };
        size <= self.limit.min(disk.f_bavail.saturating_mul(disk.f_frsize)).min(files.rlim_cur)
    }

    /// The one that was used last comes first.
    pub fn entries(&self) -> Vec<Entry> {
        let paths = fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut entries: Vec<Entry> = paths
            .filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION))
            .filter_map(|path| {
                let metadata = fs::symlink_metadata(&path).ok()?;
                Some(Entry { path, size: metadata.len(), used: metadata.modified().ok()? })
            })
            .collect();
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.used));
        entries
    }

    pub(crate) fn path_of(&self, key: &Key) -> PathBuf {
        self.folder.join(format!("{}-{:016x}.{EXTENSION}", key.kind(), key.entry()))
    }

    /// Removes the entries that have gone unused for longest, until the rest take at most `room` bytes.
    pub(crate) fn evict(&self, room: u64) -> io::Result<()> {
        let mut total = 0;
        self.entries().into_iter().try_for_each(|entry| {
            total += entry.size.max(1);
            if total > room { fs::remove_file(entry.path) } else { Ok(()) }
        })
    }
}

/// An archive holds code, so whoever can write it can run code as its user.
fn check_private(path: &Path, metadata: &Metadata) -> Result<(), Refusal> {
    let is_private = metadata.uid() == user() && metadata.mode() & 0o022 == 0;
    if is_private { Ok(()) } else { Err(Refusal::NotPrivate(path.to_owned())) }
}

fn user() -> u32 {
    // SAFETY: `geteuid` has no preconditions.
    unsafe { libc::geteuid() }
}
