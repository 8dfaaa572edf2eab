//! The error of an `Unsafe` access that faults in generated code, as one to a mapped file that has shrunk does.
//!
//! Such an access has no frame state to throw from. It is skipped, and the error comes at the next entry of a method.

use std::sync::atomic::Ordering::SeqCst;

use crate::{Thread, Thrown, Throws};

/// Makes every poll take its slow path, but is no request to stop.
const FAULTED: usize = usize::MAX - 1;

impl Thread {
    /// Called by the signal handler.
    pub fn note_fault(&self) {
        self.has_faulted.store(true, SeqCst);
        // A request to stop stays, and the limit is set when it ends.
        let _ = self.poll_limit.compare_exchange(self.stack_limit, FAULTED, SeqCst, SeqCst);
    }

    pub fn has_faulted(&self) -> bool {
        self.has_faulted.load(SeqCst)
    }

    /// Throws the error of a noted fault.
    pub fn check_fault(&mut self) -> Throws<()> {
        if !self.has_faulted() {
            return Ok(());
        }
        self.has_faulted.store(false, SeqCst);
        let _ = self.poll_limit.compare_exchange(FAULTED, self.stack_limit, SeqCst, SeqCst);
        Err(self.throw_fault())
    }

    #[cold]
    pub fn throw_fault(&mut self) -> Thrown {
        self.throw("java/lang/InternalError", "a fault occurred in an unsafe memory access operation")
    }

    /// The poll limit while no thread wants this one stopped.
    pub(super) fn running_poll_limit(&self) -> usize {
        if self.has_faulted() { FAULTED } else { self.stack_limit }
    }
}
