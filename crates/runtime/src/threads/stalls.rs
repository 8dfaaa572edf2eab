//! How often and how long a thread has been held up.

use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

use super::ThreadStatus;

/// Whether stalls are timed as well as counted.
pub static TIMES_STALLS: AtomicBool = AtomicBool::new(false);

#[derive(Default)]
pub struct StallCounts {
    /// On entering a monitor.
    pub blocked: StallCount,
    /// Waiting, sleeping or parked.
    pub waited: StallCount,
}

#[derive(Default)]
pub struct StallCount {
    count: AtomicU64,
    nanos: AtomicU64,
    /// When the stall that is being timed began, or zero.
    since: AtomicU64,
}

impl StallCounts {
    pub(super) fn note(&self, status: ThreadStatus) {
        [&self.blocked, &self.waited].into_iter().for_each(StallCount::end);
        match status {
            ThreadStatus::New | ThreadStatus::Runnable | ThreadStatus::Terminated => {}
            ThreadStatus::Blocked => self.blocked.begin(),
            _ => self.waited.begin(),
        }
    }

    pub fn reset_times(&self) {
        [&self.blocked, &self.waited].into_iter().for_each(|stalls| stalls.nanos.store(0, Relaxed));
    }
}

impl StallCount {
    pub fn count(&self) -> u64 {
        self.count.load(Relaxed)
    }

    /// It includes a stall that is going on.
    pub fn time(&self) -> Duration {
        let since = self.since.load(Relaxed);
        Duration::from_nanos(self.nanos.load(Relaxed) + if since == 0 { 0 } else { now() - since })
    }

    fn begin(&self) {
        self.count.fetch_add(1, Relaxed);
        if TIMES_STALLS.load(Relaxed) {
            self.since.store(now(), Relaxed);
        }
    }

    fn end(&self) {
        if self.since.load(Relaxed) != 0 {
            self.nanos.store(self.time().as_nanos() as u64, Relaxed);
            self.since.store(0, Relaxed);
        }
    }
}

/// Never zero.
fn now() -> u64 {
    static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
    EPOCH.elapsed().as_nanos() as u64 + 1
}
