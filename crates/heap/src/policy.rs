//! How large the generations are.
//!
//! Memory buys time: a larger eden means fewer collections, and more objects that die before one. So eden starts
//! small and grows only while pauses take a noticeable share of the time, up to a bound that rises with the live data.
//! While collections are very cheap, only as much of it is used as fits the cache.
//! The old generation may grow by a multiple of what the latest full collection left.

use std::time::Duration;

use crate::cache_trial::CacheTrial;
use crate::collect::{Survival, Tenuring};
use crate::heap::Config;
use crate::memory::cache_size;
use crate::object::AGES;
use crate::spaces::Spaces;

const MB: usize = 1 << 20;
const INITIAL_EDEN: usize = 16 * MB;
/// How far eden may grow however little is alive.
const EDEN_ALLOWANCE: usize = 224 * MB;
/// Beyond this, a pause in which most objects survive would be too long.
const LARGE_EDEN: usize = 512 * MB;
/// How far the old generation may grow however little is alive.
const OLD_ALLOWANCE: usize = 64 * MB;
/// Eden grows while young pauses take more than this share of the time.
const GROW_ABOVE: f64 = 0.015;
/// It outgrows its usual bound if so many pauses in a row take more than this share, although under a tenth of it
/// survives. That is the case when many threads allocate.
const OUTGROW_AFTER: u32 = 4;
const OUTGROW_ABOVE: f64 = 0.15;
/// Eden shrinks while they take less than this.
const SHRINK_BELOW: f64 = 0.001;
const MAX_TENURING_AGE: usize = 7;

pub(crate) struct Policy {
    limit: usize,
    /// The heap is not collected fully while it is smaller than this.
    floor: usize,
    min_eden: usize,
    max_eden: usize,
    eden: usize,
    /// `None` if the size of eden is fixed.
    cache_trial: Option<CacheTrial>,
    tenuring_age: usize,
    /// The bytes that the latest young collection kept young, by their age before it.
    kept: [usize; AGES],
    /// Recent young pauses, and the time that they were part of, in seconds. Both decay.
    paused: f64,
    elapsed: f64,
    /// The pauses in a row that count towards outgrowing.
    strain: u32,
    /// A full collection is due when the objects outside eden exceed this.
    full_threshold: usize,
}

impl Policy {
    pub fn new(config: &Config) -> Policy {
        let limit = config.max_size;
        let ceiling = (limit / 3).min(Spaces::max_eden(limit));
        let (min_eden, max_eden) = match config.young_size.map(|size| size.min(limit / 2).min(Spaces::max_eden(limit)))
        {
            Some(size) => (size, size),
            None => ((config.initial_size / 3).clamp(INITIAL_EDEN, LARGE_EDEN).min(ceiling), ceiling),
        };
        let mut policy = Policy {
            limit,
            floor: config.initial_size,
            min_eden,
            max_eden,
            eden: min_eden,
            cache_trial: config.young_size.is_none().then(|| CacheTrial::new(cache_size())),
            tenuring_age: MAX_TENURING_AGE,
            kept: [0; AGES],
            paused: 0.0,
            elapsed: 0.0,
            strain: 0,
            full_threshold: 0,
        };
        policy.after_full(0, 0.0);
        policy
    }

    pub fn max_eden(&self) -> usize {
        self.max_eden
    }

    /// The size of eden beside `used` bytes of other objects.
    pub fn eden_size(&self, used: usize) -> usize {
        self.eden.min(self.limit.saturating_sub(used)) / calix_layout::object::ALIGNMENT
            * calix_layout::object::ALIGNMENT
    }

    /// How much of that to use before the next collection.
    pub fn eden_in_use(&self, used: usize) -> usize {
        self.eden_size(used).min(self.cached_eden().unwrap_or(usize::MAX))
    }

    fn cached_eden(&self) -> Option<usize> {
        self.cache_trial.as_ref()?.eden()
    }

    pub fn tenuring(&self) -> Tenuring {
        Tenuring { age: self.tenuring_age, survivor_size: self.eden / 4 }
    }

    pub fn full_threshold(&self) -> usize {
        self.full_threshold
    }

    /// Learns from a young collection that took `pause`, after the program had run for `interval`.
    pub fn after_young(&mut self, survival: &Survival, used: usize, pause: Duration, interval: Duration) {
        self.choose_tenuring_age(survival);
        let was_cached = self.cached_eden().is_some();
        if self.cache_trial.as_mut().is_some_and(|trial| trial.after_young(pause, interval)) {
            self.shrink_eden();
        }
        if was_cached && self.cached_eden().is_some() {
            return;
        }
        self.paused = self.paused / 2.0 + pause.as_secs_f64();
        self.elapsed = self.elapsed / 2.0 + (pause + interval).as_secs_f64();
        let survived: usize = survival.kept.iter().chain(&survival.promoted).sum();
        let is_strained = pause.div_duration_f64(pause + interval) > OUTGROW_ABOVE && survived < self.eden / 10;
        self.strain = if is_strained && !was_cached { self.strain + 1 } else { 0 };
        self.resize_eden(used);
    }

    fn resize_eden(&mut self, used: usize) {
        let share = self.paused / self.elapsed;
        let usual_bound = LARGE_EDEN.min(EDEN_ALLOWANCE + used / 2).min(self.max_eden);
        if self.strain == OUTGROW_AFTER {
            (self.eden, self.strain) = (self.max_eden.min(self.eden * 2), 0);
        } else if share < SHRINK_BELOW || self.eden > usual_bound && share < OUTGROW_ABOVE / 4.0 {
            self.shrink_eden();
        } else if share > GROW_ABOVE {
            self.eden = self.eden.max(usual_bound.min(self.eden * 2));
        }
    }

    /// The program has fallen idle.
    pub fn forget_demand(&mut self) {
        (self.eden, self.paused, self.elapsed) = (self.min_eden, 0.0, 0.0);
    }

    fn shrink_eden(&mut self) {
        self.eden = self.min_eden.max(self.eden * 7 / 8);
    }

    /// Promotes objects at the first age from which nearly all of them survive: to copy them again is in vain.
    fn choose_tenuring_age(&mut self, survival: &Survival) {
        let significant = self.eden / 256;
        let is_long_lived = |&age: &usize| {
            let (before, after) = (self.kept[age - 1], survival.kept[age] + survival.promoted[age]);
            before > significant && after * 10 >= before * 9
        };
        let age = (1..=self.tenuring_age).find(is_long_lived);
        self.tenuring_age = age.unwrap_or((self.tenuring_age + 1).min(MAX_TENURING_AGE));
        self.kept = survival.kept;
    }

    /// Learns from a full collection that left `live` bytes, and took this share of the time since the one before.
    pub fn after_full(&mut self, live: usize, share: f64) {
        let growth = if share > 0.05 { 2 * live } else { live };
        let wanted = (live + growth.max(OLD_ALLOWANCE)).max(self.floor.saturating_sub(self.eden));
        // Eden keeps a third of what is left, or young collections would come ever faster near the limit.
        let spare = self.limit.saturating_sub(live);
        self.full_threshold = wanted.min(live + spare * 2 / 3);
        self.kept = [0; AGES];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The megabytes of eden after 40 collections that each keep `survivors` megabytes, with times in milliseconds.
    fn settled_eden(policy: &mut Policy, survivors: usize, pause: u64, interval: u64) -> usize {
        let mut survival = Survival::default();
        survival.kept[0] = survivors * MB;
        for _ in 0..40 {
            policy.after_young(&survival, 0, Duration::from_millis(pause), Duration::from_millis(interval));
        }
        policy.eden_size(0) / MB
    }

    #[test]
    fn eden_follows_the_cost_of_pauses() {
        let policy = &mut Policy::new(&Config { max_size: 12 << 30, initial_size: 0, young_size: None, verify: false });
        assert_eq!(settled_eden(policy, 1, 0, 100), 16);
        assert_eq!(settled_eden(policy, 10, 20, 400), 224);
        assert_eq!(settled_eden(policy, 200, 200, 100), 224);
        assert_eq!(settled_eden(policy, 10, 20, 20), 2048);
        assert_eq!(settled_eden(policy, 10, 20, 1000), 224);
        assert_eq!(settled_eden(policy, 10, 20, 1_000_000), 16);
    }
}
