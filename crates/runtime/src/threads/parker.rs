//! What one thread sleeps on and another wakes it by.

use std::sync::Mutex;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use super::futex;
use super::patience::Patience;

/// A thread's permits. Parkers are reused but never freed, so waking a thread that has just ended is harmless.
#[derive(Default)]
#[repr(align(64))]
pub(super) struct Parker {
    /// The permit of `LockSupport`.
    pub(super) park: Permit,
    /// The permit of monitors and `sleep`, which must not use up the other.
    pub(super) event: Permit,
    pub(super) patience: Patience,
}

static UNUSED: Mutex<Vec<&'static Parker>> = Mutex::new(Vec::new());

impl Parker {
    pub(super) fn take() -> &'static Parker {
        let parker = UNUSED.lock().unwrap().pop().unwrap_or_else(|| Box::leak(Box::default()));
        parker.park.try_take();
        parker
    }

    pub(super) fn give_back(&'static self) {
        UNUSED.lock().unwrap().push(self);
    }
}

/// A binary semaphore that only its own thread takes.
#[derive(Default)]
pub(super) struct Permit(AtomicU32);

const ABSENT: u32 = 0;
const PRESENT: u32 = 1;
const AWAITED: u32 = 2;

impl Permit {
    pub(super) fn give(&self) {
        if self.0.swap(PRESENT, SeqCst) == AWAITED {
            futex::wake_all(&self.0);
        }
    }

    pub(super) fn try_take(&self) -> bool {
        self.0.swap(ABSENT, SeqCst) == PRESENT
    }

    /// Takes the permit, waiting at most `timeout` for it. It may return early without it.
    pub(super) fn take(&self, timeout: Option<Duration>) {
        if self.0.compare_exchange(ABSENT, AWAITED, SeqCst, SeqCst).is_ok() {
            futex::wait(&self.0, AWAITED, timeout);
        }
        self.try_take();
    }
}
