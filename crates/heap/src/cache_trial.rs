//! Decides whether eden should be small enough to stay in the processor's cache.
//!
//! A large eden is collected rarely, but each new object in it is a cache miss that evicts something useful. When few
//! objects survive, that costs more than the collections saved. How many would survive a small eden cannot be seen
//! from a large one, so the small one is put on trial: at first, and again ever more rarely after each failure.
//!
//! A trial earns credit for the misses that it saves, pays for its pauses, and fails when it is in debt.

use std::time::Duration;

/// What the cache misses of a large eden may cost, for each megabyte allocated.
const MISS_COST: Duration = Duration::from_micros(80);
/// They are credited with at most this fraction of the time. A program that allocates faster streams through memory,
/// which the processor foresees.
const MISS_SHARE: u32 = 16;
/// The credit of the first trial, which keeps short runs small, and the most that a trial can save up.
const MOST_CREDIT: Duration = Duration::from_millis(40);
const RETRIAL_CREDIT: Duration = Duration::from_millis(10);
/// A trial is passed, and goes on, after each so many collections.
const TRIAL_LENGTH: u32 = 32;
/// The numbers of collections to wait after the first failure in a row, and at most.
const FIRST_WAIT: u32 = 4;
const LONGEST_WAIT: u32 = 128;

pub(crate) struct CacheTrial {
    eden: usize,
    state: State,
    next_wait: u32,
}

#[derive(Clone, Copy)]
enum State {
    Running { collections: u32, credit: Duration },
    Waiting { collections: u32 },
}

impl CacheTrial {
    pub fn new(cache_size: usize) -> CacheTrial {
        // The program's other data needs room too, and a very large cache is shared among many processors.
        let eden = (cache_size / 8 * 3).clamp(4 << 20, 16 << 20);
        CacheTrial { eden, state: State::Running { collections: 0, credit: MOST_CREDIT }, next_wait: FIRST_WAIT }
    }

    /// The size of eden, unless a large one is better for now.
    pub fn eden(&self) -> Option<usize> {
        matches!(self.state, State::Running { .. }).then_some(self.eden)
    }

    /// Learns from a pause after the program had run for `interval`. Returns true when a trial is passed.
    pub fn after_young(&mut self, pause: Duration, interval: Duration) -> bool {
        let saved = (MISS_COST * (self.eden >> 20) as u32).min(interval / MISS_SHARE);
        self.state = match self.state {
            // The first pause of a trial copies the same survivors.
            State::Waiting { collections: 1 } if pause > RETRIAL_CREDIT => self.state,
            State::Waiting { collections: 1 } => State::Running { collections: 0, credit: RETRIAL_CREDIT },
            State::Waiting { collections } => State::Waiting { collections: collections - 1 },
            State::Running { credit, .. } if pause > credit + saved => {
                let collections = self.next_wait;
                self.next_wait = LONGEST_WAIT.min(2 * collections);
                State::Waiting { collections }
            }
            State::Running { collections, credit } => {
                let credit = MOST_CREDIT.min(credit + saved - pause);
                State::Running { collections: collections % TRIAL_LENGTH + 1, credit }
            }
        };
        let is_passed =
            matches!(self.state, State::Running { collections: TRIAL_LENGTH, credit } if credit >= RETRIAL_CREDIT);
        if is_passed {
            self.next_wait = FIRST_WAIT;
        }
        is_passed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of 1000 collections with this pause and interval, in microseconds, leave eden small.
    fn small_edens(trial: &mut CacheTrial, pause: u64, interval: u64) -> usize {
        let mut collect = || {
            trial.after_young(Duration::from_micros(pause), Duration::from_micros(interval));
            trial.eden()
        };
        (0..1000).filter_map(|_| collect()).count()
    }

    #[test]
    fn eden_follows_the_phases_of_a_program() {
        let mut trial = CacheTrial::new(32 << 20);
        assert_eq!(small_edens(&mut trial, 200, 10_000), 1000);
        assert!(small_edens(&mut trial, 9000, 1_000_000) < 60);
        assert_eq!(small_edens(&mut trial, 50_000, 1_000_000), 0);
        assert!(small_edens(&mut trial, 200, 10_000) >= 1000 - LONGEST_WAIT as usize);
    }

    #[test]
    fn short_pauses_fail_if_they_take_much_of_the_time() {
        assert!(small_edens(&mut CacheTrial::new(32 << 20), 900, 2000) < 200);
    }
}
