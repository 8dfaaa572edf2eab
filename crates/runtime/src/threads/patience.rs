//! Spinning in `Object.wait`, which pays if threads take turns faster than they could sleep and be woken.
//!
//! `LockSupport.park` does not spin. The locks of `java.util.concurrent` are fastest while their losers stay away: a
//! spin made `ArrayBlockingQueue` three times slower.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// About what it costs to sleep and be woken.
const SPIN: Duration = Duration::from_micros(10);
const MOST_FAILURES: u8 = 6;

/// Whether one thread's spins have paid. Each that fails doubles the number of waits that go without one.
#[derive(Default)]
pub(super) struct Patience {
    failures: AtomicU8,
    waits_to_skip: AtomicU8,
}

impl Patience {
    /// Spins briefly until `is_woken`, unless that has failed of late.
    pub(super) fn spin_until(&self, is_woken: impl Fn() -> bool) {
        if let Some(fewer) = self.waits_to_skip.load(Relaxed).checked_sub(1) {
            return self.waits_to_skip.store(fewer, Relaxed);
        }
        let (start, failures) = (Instant::now(), self.failures.load(Relaxed));
        while !is_woken() {
            if start.elapsed() > SPIN {
                self.waits_to_skip.store((1 << failures) - 1, Relaxed);
                return self.failures.store(MOST_FAILURES.min(failures + 1), Relaxed);
            }
            std::hint::spin_loop();
        }
        self.failures.store(failures.saturating_sub(1), Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    /// How many of so many waits spin.
    fn spins(patience: &Patience, waits: usize, is_woken: bool) -> usize {
        let spins = |_: &usize| {
            let has_looked = Cell::new(false);
            patience.spin_until(|| {
                has_looked.set(true);
                is_woken
            });
            has_looked.get()
        };
        (0..waits).filter(spins).count()
    }

    #[test]
    fn spins_become_rare_while_they_fail_and_return_once_one_pays() {
        let patience = Patience::default();
        assert_eq!(spins(&patience, 63, false), 6);
        assert_eq!(spins(&patience, 640, false), 10);
        assert_eq!(spins(&patience, 100, true), 100);
    }
}
