//! Writing to the cache: in a process of its own, and one at a time.
//!
//! Writers agree through locks on single bytes of the file `lock`. The locks belong to the open file, so a child
//! inherits them, and the kernel frees them however the writer ends.
//!
//! | Byte | Held by |
//! |---|---|
//! | `TURN` | The one writer that is at work |
//! | One of `PLACES` | Each writer, at work or waiting. With none free, a run leaves nothing in the cache. |
//! | One for each entry | That entry's writer, so that twenty runs of one program start one writer |

use std::ffi::c_int;
use std::fs::{self, File};
use std::io::{self, Read};
use std::ops::Range;
use std::os::fd::{AsRawFd, IntoRawFd};
use std::os::unix::fs::OpenOptionsExt;
use std::panic::{self, AssertUnwindSafe};
use std::ptr;

use crate::{Builder, Cache, Key};

const TURN: i64 = 0;
const PLACES: Range<i64> = 1..9;
const LOWEST_PRIORITY: c_int = 19;
/// The file that is being written. One name serves, so killed writers leave one such file at most.
const UNFINISHED: &str = "unfinished";

/// The right to write one entry, and a place in the queue.
pub struct Claim {
    cache: Cache,
    locks: Locks,
}

/// What the process that starts a writer does next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Parent {
    Exits,
    /// It must not have the writer for a child, which costs a second `fork`.
    Continues,
}

/// The one writer that is at work.
pub struct Writer(Claim);

impl Cache {
    /// `None` if the entry has a writer already, the queue is full, or the folder cannot be used.
    pub fn claim(&self, key: &Key) -> Option<Claim> {
        self.create_folder().ok()?;
        let locks = Locks::open(self).ok()?;
        let is_claimed =
            locks.try_take(PLACES.end + (key.entry() >> 2) as i64) && PLACES.into_iter().any(|at| locks.try_take(at));
        is_claimed.then(|| Claim { cache: self.clone(), locks })
    }

    /// Returns when no writer is at work or waiting.
    pub fn wait(&self) -> io::Result<()> {
        // Where this user cannot lock, no writer has either.
        let Ok(locks) = Locks::open(self) else { return Ok(()) };
        while let Some(place) = locks.held_by_others(PLACES)? {
            locks.request(libc::F_OFD_SETLKW, libc::F_WRLCK, place..place + 1)?;
            locks.request(libc::F_OFD_SETLK, libc::F_UNLCK, place..place + 1)?;
        }
        Ok(())
    }

    /// Removes every entry, once the writers have finished.
    pub fn clear(&self) -> io::Result<()> {
        if !self.folder().exists() {
            return Ok(());
        }
        self.wait()?;
        let writer = Claim { cache: self.clone(), locks: Locks::open(self)? }.await_turn()?;
        writer.0.cache.evict(0)
    }
}

impl Claim {
    /// Runs `work` in a forked process when its turn has come, and returns at once. That process has the lowest
    /// priority and none of this one's files. A failure goes unreported: it costs the next run some speed.
    ///
    /// # Safety
    ///
    /// Only the calling thread lives on in the writer, so `work` must not use what another thread may be changing or
    /// holding at this moment, nor any open file. It may allocate.
    pub unsafe fn detach(self, parent: Parent, work: impl FnOnce(&Writer) -> io::Result<()>) {
        let Ok((mut has_left, is_here)) = io::pipe() else { return };
        // SAFETY: the child runs only this function and `work`, for which the caller vouches.
        unsafe {
            let child = libc::fork();
            if child == 0 {
                if parent == Parent::Exits || libc::fork() == 0 {
                    let run = || self.leave_the_caller()?.await_turn().and_then(|writer| work(&writer));
                    let _ = panic::catch_unwind(AssertUnwindSafe(run));
                }
                libc::_exit(0);
            }
            // The program's sockets and file locks must not outlive it, so wait until the writer has closed them.
            drop(is_here);
            let _ = has_left.read_to_end(&mut Vec::new());
            if child > 0 && parent == Parent::Continues {
                libc::waitpid(child, ptr::null_mut(), 0);
            }
        }
    }

    /// The files go before the priority does, since the caller waits for that.
    unsafe fn leave_the_caller(mut self) -> io::Result<Claim> {
        // A clone's number is at least 3.
        self.locks = Locks(self.locks.0.try_clone()?);
        let kept = self.locks.0.as_raw_fd() as u32;
        let null = File::options().read(true).write(true).open("/dev/null")?.into_raw_fd();
        // SAFETY: nothing in this process uses the files that are closed.
        unsafe {
            (0..3).for_each(|stream| _ = libc::dup2(null, stream));
            for (first, last) in [(3, kept - 1), (kept + 1, u32::MAX)] {
                if first <= last && libc::syscall(libc::SYS_close_range, first, last, 0) != 0 {
                    return Err(io::Error::last_os_error());
                }
            }
            // A core file would hold what is left of the program's memory.
            libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
            // Its own group keeps the terminal's signals away. Its own session would also give it a full share of
            // the processor, where the kernel schedules by session.
            libc::setpgid(0, 0);
            for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGTERM, libc::SIGCHLD, libc::SIGSEGV, libc::SIGBUS] {
                libc::signal(signal, libc::SIG_DFL);
            }
            libc::prctl(libc::PR_SET_NAME, c"calix-writer".as_ptr());
            libc::setpriority(libc::PRIO_PROCESS, 0, LOWEST_PRIORITY);
        }
        std::env::set_current_dir("/")?;
        Ok(self)
    }

    /// Blocks until no other writer is at work.
    pub fn await_turn(self) -> io::Result<Writer> {
        self.locks.request(libc::F_OFD_SETLKW, libc::F_WRLCK, TURN..TURN + 1)?;
        match fs::remove_file(self.cache.folder().join(UNFINISHED)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => Ok(Writer(self)),
        }
    }
}

impl Writer {
    /// Makes the archive the entry for its key, and evicts what no longer fits.
    pub fn store(&self, archive: &Builder) -> io::Result<()> {
        self.store_with(archive.key(), |file| archive.write_to(file))
    }

    /// The same for an archive that `write` makes. If that fails, the old entry stays.
    pub fn store_with(&self, key: &Key, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
        let cache = &self.0.cache;
        let unfinished = cache.folder().join(UNFINISHED);
        let mut file = File::options().write(true).create_new(true).mode(0o600).open(&unfinished)?;
        // There is no `fsync`: what a power failure leaves behind fails its checksums.
        let written = write(&mut file).and_then(|()| match file.metadata()?.len() {
            size if size > cache.limit() => Err(io::ErrorKind::FileTooLarge.into()),
            _ => fs::rename(&unfinished, cache.path_of(key)),
        });
        if written.is_err() {
            fs::remove_file(&unfinished)?;
        }
        written.and_then(|()| cache.evict(cache.limit()))
    }
}

struct Locks(File);

impl Locks {
    fn open(cache: &Cache) -> io::Result<Locks> {
        cache.check_folder().map_err(|why| io::Error::other(why.to_string()))?;
        let mut options = File::options();
        options.read(true).write(true).create(true).mode(0o600).custom_flags(libc::O_NOFOLLOW);
        options.open(cache.folder().join("lock")).map(Locks)
    }

    fn try_take(&self, byte: i64) -> bool {
        self.request(libc::F_OFD_SETLK, libc::F_WRLCK, byte..byte + 1).is_ok()
    }

    fn held_by_others(&self, bytes: Range<i64>) -> io::Result<Option<i64>> {
        let lock = self.request(libc::F_OFD_GETLK, libc::F_WRLCK, bytes.clone())?;
        Ok((c_int::from(lock.l_type) != libc::F_UNLCK).then_some(lock.l_start.max(bytes.start)))
    }

    fn request(&self, command: c_int, kind: c_int, bytes: Range<i64>) -> io::Result<libc::flock> {
        let (l_type, l_whence) = (kind as i16, libc::SEEK_SET as i16);
        let mut lock = libc::flock { l_type, l_whence, l_start: bytes.start, l_len: bytes.end - bytes.start, l_pid: 0 };
        // SAFETY: these commands take a pointer to a `flock`.
        match unsafe { libc::fcntl(self.0.as_raw_fd(), command, &raw mut lock) } {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok(lock),
        }
    }
}
