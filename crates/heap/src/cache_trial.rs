//! Decides whether eden should be small enough to stay in the processor's cache.
//!
//! A large eden is collected rarely, but each new object in it is a cache miss that evicts something useful. When few
//! objects survive, that costs more than the collections saved. How many would survive a small eden cannot be seen
//! from a large one, so the small one is put on trial: at first, and again ever more rarely after each failure.

use std::time::Duration;

/// What the cache misses of a large eden cost, for each megabyte allocated.
const MISS_COST: Duration = Duration::from_micros(80);
/// A trial is passed, and starts anew, after this many collections.
const TRIAL_LENGTH: u32 = 32;
/// The numbers of collections to wait after the first failure in a row, and at most.
const FIRST_WAIT: u32 = 4;
const LONGEST_WAIT: u32 = 128;

pub(crate) struct CacheTrial {
    eden: usize,
    state: State,
    next_wait: u32,
}

enum State {
    Running { collections: u32, spent: Duration },
    Waiting { collections: u32 },
}

impl State {
    const START: State = State::Running { collections: 0, spent: Duration::ZERO };
}

impl CacheTrial {
    pub fn new(cache_size: usize) -> CacheTrial {
        // The program's other data needs room too, and a very large cache is shared among many processors.
        CacheTrial { eden: (cache_size / 8 * 3).clamp(4 << 20, 16 << 20), state: State::START, next_wait: FIRST_WAIT }
    }

    /// The size of eden, unless a large one is better for now.
    pub fn eden(&self) -> Option<usize> {
        matches!(self.state, State::Running { .. }).then_some(self.eden)
    }

    /// Returns true when a trial is passed.
    pub fn after_young(&mut self, pause: Duration) -> bool {
        let budget = MISS_COST * TRIAL_LENGTH * (self.eden >> 20) as u32;
        let mut is_passed = false;
        self.state = match self.state {
            State::Waiting { collections: 1 } => State::START,
            State::Waiting { collections } => State::Waiting { collections: collections - 1 },
            State::Running { spent, .. } if spent + pause > budget => {
                let collections = self.next_wait;
                self.next_wait = LONGEST_WAIT.min(2 * collections);
                State::Waiting { collections }
            }
            State::Running { collections: TRIAL_LENGTH, .. } => {
                (is_passed, self.next_wait) = (true, FIRST_WAIT);
                State::START
            }
            State::Running { collections, spent } => {
                State::Running { collections: collections + 1, spent: spent + pause }
            }
        };
        is_passed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of 1000 collections with this pause leave eden small.
    fn small_edens(trial: &mut CacheTrial, microseconds: u64) -> usize {
        let mut collect = || {
            trial.after_young(Duration::from_micros(microseconds));
            trial.eden()
        };
        (0..1000).filter_map(|_| collect()).count()
    }

    #[test]
    fn eden_follows_the_phases_of_a_program() {
        let mut trial = CacheTrial::new(32 << 20);
        assert_eq!(small_edens(&mut trial, 200), 1000);
        assert!(small_edens(&mut trial, 10_000) < 60);
        assert!(small_edens(&mut trial, 200) >= 1000 - LONGEST_WAIT as usize);
    }
}
