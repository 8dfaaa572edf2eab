//! The heap as the VM sees it: allocate, and collect when that fails.

use std::io;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use crate::cards::Cards;
use crate::collect::{Context, LiveMap, collect_fully, collect_young};
use crate::frozen::{self, Frozen};
use crate::memory::HUGE_PAGE;
use crate::object::{Object, fill_free, objects};
use crate::parallel::Crew;
use crate::policy::Policy;
use crate::roots::{ReferencePolicy, Roots};
use crate::spaces::{Eden, LARGE_OBJECT_SIZE, Spaces};
use crate::tlab::{Tlab, TlabHistory};
use crate::verify;

/// An object above this size does not make a thread give up the rest of its buffer.
const MAX_REFILLING_SIZE: usize = 2 << 10;
/// How far [`Urgency::Overdraft`] may go beyond the heap's limit.
const OVERDRAFT: usize = 512 << 10;

/// No object below this address was young at the start of the latest collection.
static YOUNG_FLOOR: AtomicUsize = AtomicUsize::new(0);

/// During a collection: whether a root that holds `address` may matter to the next young collection.
#[inline]
pub fn is_young(address: usize) -> bool {
    address >= YOUNG_FLOOR.load(Relaxed)
}

/// The one heap of a process, at the addresses of `calix_layout::space`.
pub struct Heap {
    config: Config,
    eden: Eden,
    state: Mutex<State>,
}

struct State {
    spaces: Spaces,
    policy: Policy,
    live: LiveMap,
    statistics: Statistics,
    /// When the latest collection, and the latest full one, ended.
    resumed: Instant,
    resumed_after_full: Instant,
}

#[derive(Clone, Copy, Debug)]
pub struct Config {
    /// `-Xmx`: the most bytes of objects. At most [`Config::MAX_SIZE`].
    pub max_size: usize,
    /// `-Xms`: the size below which the heap makes no effort to stay small.
    pub initial_size: usize,
    /// `-Xmn`: a fixed size for eden.
    pub young_size: Option<usize>,
    /// Whether each collection ends by poisoning free memory and checking the heap.
    pub verify: bool,
}

impl Config {
    pub const MAX_SIZE: usize = Spaces::MAX_SIZE;
}

/// What an allocation may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Urgency {
    /// What the policy grants between two collections.
    Normal,
    /// Anything within the heap's limit: a collection has just ended.
    AfterCollection,
    /// A little more than the limit, to make an `OutOfMemoryError`.
    Overdraft,
}

/// How much a collection must do at least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    Young,
    Full,
    /// Full, and no soft reference keeps its object.
    Exhaustive,
}

/// What a collection did.
#[derive(Debug)]
pub struct Collection {
    pub effort: Effort,
    /// The addresses of the references that are to be enqueued. Only final references still have their referents.
    pub pending_references: Vec<usize>,
    pub used_before: usize,
    pub eden_before: usize,
    pub usage: Usage,
    pub pause: Duration,
    /// The most threads that worked at once.
    pub threads: usize,
}

/// Sizes in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub used: usize,
    /// The part of that which is in eden.
    pub eden: usize,
    /// How much may be in use before the next collection.
    pub capacity: usize,
    pub max: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Statistics {
    pub young: Pauses,
    pub full: Pauses,
    pub promoted_bytes: u64,
    pub verifications: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Pauses {
    pub count: u64,
    pub time: Duration,
}

impl Pauses {
    fn add(&mut self, pause: Duration) {
        self.count += 1;
        self.time += pause;
    }
}

impl Heap {
    /// Reserves the heap's addresses and the card table, and touches neither.
    pub fn reserve(config: Config) -> io::Result<Heap> {
        assert!(config.max_size <= Config::MAX_SIZE && config.max_size.is_multiple_of(calix_layout::object::ALIGNMENT));
        let policy = Policy::new(&config);
        let spaces = Spaces::reserve(config.max_size, policy.max_eden())?;
        let eden = Eden::new(spaces.nursery.eden_start(), policy.eden_in_use(0));
        let live = LiveMap::new(spaces.large.range().end, spaces.nursery.range().end)?;
        let now = Instant::now();
        let state =
            State { spaces, policy, live, statistics: Statistics::default(), resumed: now, resumed_after_full: now };
        Ok(Heap { config, eden, state: Mutex::new(state) })
    }

    /// Finds `size` zeroed bytes for a young object that did not fit `tlab`, which it may refill.
    pub fn allocate(&self, tlab: &mut Tlab, history: &mut TlabHistory, size: usize) -> Option<usize> {
        if size > MAX_REFILLING_SIZE {
            return self.allocate_alone(history, size, Urgency::Normal);
        }
        let buffer = history.next_buffer(size, |wanted| self.eden.allocate(size, wanted))?;
        fill_free(buffer.clone(), 0);
        tlab.refill(history, buffer.start, buffer.len());
        tlab.allocate(size)
    }

    /// Finds `size` zeroed bytes for a young object, outside any buffer.
    pub fn allocate_alone(&self, history: &mut TlabHistory, size: usize, urgency: Urgency) -> Option<usize> {
        let start = if size >= LARGE_OBJECT_SIZE {
            self.allocate_large(size, urgency)?
        } else {
            let bytes = self.eden.allocate(size, size).or_else(|| self.overdraw_eden(size, urgency))?;
            fill_free(bytes.clone(), 0);
            bytes.start
        };
        history.count(size);
        Some(start)
    }

    fn overdraw_eden(&self, size: usize, urgency: Urgency) -> Option<std::ops::Range<usize>> {
        let limit = match urgency {
            Urgency::Normal => return None,
            Urgency::AfterCollection => self.config.max_size,
            Urgency::Overdraft => self.config.max_size + OVERDRAFT,
        };
        let state = self.state();
        let reserved = state.policy.max_eden() + HUGE_PAGE / 2;
        self.eden.overdraw(size, limit.saturating_sub(state.spaces.used()).min(state.spaces.room()).min(reserved))
    }

    /// A large object counts against eden, so that it hastens the collection that may free it.
    fn allocate_large(&self, size: usize, urgency: Urgency) -> Option<usize> {
        let mut state = self.state();
        let (eden_used, eden_free) = (self.eden.used().len(), self.eden.free());
        let unused = self.config.max_size.saturating_sub(state.spaces.used() + eden_used);
        if size > if urgency == Urgency::Normal { eden_free } else { unused } {
            return None;
        }
        let eden_free = if size <= eden_free { eden_free - size } else { eden_free.min(unused - size) };
        let room = state.spaces.room().saturating_sub(eden_used + eden_free);
        let Spaces { old, large, memory, .. } = &mut state.spaces;
        let allocation = large.allocate(memory, size, room)?;
        old.cede(large.range().start);
        self.eden.limit(eden_free);
        drop(state);
        if !allocation.is_zero {
            fill_free(allocation.start..allocation.start + size, 0);
        }
        Some(allocation.start)
    }

    /// Collects with at least the given effort.
    ///
    /// # Safety
    /// No other thread may touch the heap, and every buffer must be retired. Each root and each slot of a reachable
    /// object must hold null or an object that this heap allocated, with a header that leads to its true shape.
    /// Every allocated large object must have its header. Each store of a reference must have passed the barrier.
    pub unsafe fn collect(
        &self,
        effort: Effort,
        roots: &dyn Roots,
        references: &dyn ReferencePolicy,
        crew: &Crew,
    ) -> Collection {
        let started = Instant::now();
        // SAFETY: the caller has stopped all other threads.
        let cards = unsafe { Cards::assume_exclusive() };
        let cx = Context { cards, roots, policy: references, crew };
        let state = &mut *self.state();
        YOUNG_FLOOR.store(state.spaces.large.range().start, Relaxed);
        let Usage { used: used_before, eden: eden_before, .. } = self.usage_in(state);
        let old_end = state.spaces.old.objects().end;
        let emptied = [self.eden.used(), state.spaces.nursery.survivors()];

        let is_full_due = state.spaces.used() - state.spaces.large.fresh() > state.policy.full_threshold();
        let effort = if is_full_due { effort.max(Effort::Full) } else { effort };
        let pending = match effort {
            Effort::Young => self.collect_young(state, cx),
            _ => self.collect_fully(state, cx, effort),
        };
        let State { spaces, policy, .. } = state;
        let eden_size = policy.eden_size(spaces.used()).min(spaces.room());
        self.eden.reset(eden_size.min(policy.eden_in_use(spaces.used())));
        if self.config.verify {
            emptied.into_iter().for_each(|range| fill_free(range, verify::POISON));
            verify::check_heap(spaces, cards, roots).unwrap_or_else(|flaw| panic!("the heap is corrupt: {flaw}"));
            state.statistics.verifications += 1;
        }
        let spare = self.trim(spaces, policy, eden_size, used_before.saturating_sub(spaces.used()));
        if effort == Effort::Young && crew.size() > 1 {
            let promoted = spaces.old.objects().end - old_end;
            spaces.old.prepare(&spaces.memory, promoted.min(spare).min(spaces.room()));
        }

        state.resumed = Instant::now();
        let pause = state.resumed - started;
        let statistics = &mut state.statistics;
        if effort == Effort::Young { &mut statistics.young } else { &mut statistics.full }.add(pause);
        let pending_references = pending.into_iter().map(|reference| reference.0).collect();
        let (usage, threads) = (self.usage_in(state), crew.take_turnout());
        Collection { effort, pending_references, used_before, eden_before, usage, pause, threads }
    }

    fn collect_young(&self, state: &mut State, cx: Context<'_>) -> Vec<Object> {
        let started = Instant::now();
        let (tenuring, eden_used) = (state.policy.tenuring(), self.eden.used().len());
        let (survival, pending) = collect_young(&mut state.spaces, cx, tenuring, eden_used);
        state.statistics.promoted_bytes += survival.promoted.iter().sum::<usize>() as u64;
        state.policy.after_young(&survival, state.spaces.used(), started.elapsed(), started - state.resumed);
        pending
    }

    fn collect_fully(&self, state: &mut State, cx: Context<'_>, effort: Effort) -> Vec<Object> {
        let started = Instant::now();
        let State { spaces, policy, live, resumed_after_full, .. } = state;
        let pending = collect_fully(spaces, live, cx, effort == Effort::Exhaustive, self.eden.used());
        policy.after_full(spaces.used(), started.elapsed().div_duration_f64(resumed_after_full.elapsed()));
        *resumed_after_full = Instant::now();
        pending
    }

    /// Keeps the free pages that will soon be used again, as far as they fit the limit, and gives back the rest.
    /// Returns how many bytes of them the old space may have.
    fn trim(&self, spaces: &mut Spaces, policy: &Policy, eden_size: usize, freed: usize) -> usize {
        let (used, survivor_size) = (spaces.used(), policy.tenuring().survivor_size);
        let Spaces { old, large, nursery, memory, .. } = spaces;
        nursery.trim(memory, eden_size, survivor_size);
        let spare = self.config.max_size.saturating_sub(used - nursery.survivors().len() + nursery.footprint());
        large.trim(memory, freed.clamp(eden_size, 4 * eden_size).min(spare));
        let spare = spare.saturating_sub(large.footprint() - large.used());
        let spare = spare.min(policy.full_threshold().saturating_sub(used));
        old.trim(memory, spare);
        spare
    }

    /// Starts again from the smallest eden, and gives back all memory that holds no object.
    ///
    /// # Safety
    /// The world must have stayed stopped since a collection.
    pub unsafe fn shrink(&self) {
        let State { spaces, policy, .. } = &mut *self.state();
        policy.forget_demand();
        self.eden.reset(self.eden.free().min(policy.eden_in_use(spaces.used())));
        spaces.nursery.trim(&spaces.memory, 0, 0);
        spaces.large.trim(&spaces.memory, 0);
        spaces.old.trim(&spaces.memory, 0);
    }

    /// The memory that the heap may hold, by what the collections so far have seen.
    pub fn footprint(&self) -> usize {
        self.state().spaces.footprint()
    }

    /// Shows the address of every object.
    ///
    /// # Safety
    /// The world must have stayed stopped since a full collection.
    pub unsafe fn for_each_object(&self, visit: impl FnMut(usize)) {
        let spaces = &self.state().spaces;
        objects(spaces.old.objects()).chain(spaces.large.objects()).map(|object| object.0).for_each(visit);
    }

    /// Packs all objects for a snapshot. The heap cannot be used afterwards.
    ///
    /// # Safety
    /// The world must have stayed stopped since a full collection with these roots.
    pub unsafe fn freeze(&self, roots: &dyn Roots) -> Frozen {
        frozen::freeze(&mut self.state().spaces, roots)
    }

    /// Takes over the objects of a [`Frozen`] heap.
    ///
    /// # Safety
    /// Their `size` bytes must lie at their old place and be within the limit. Nothing may have been allocated.
    pub unsafe fn adopt(&self, size: usize, index: &[u8]) {
        let State { spaces, policy, .. } = &mut *self.state();
        spaces.old.adopt(size, index);
        policy.after_full(size, 0.0);
        self.eden.reset(policy.eden_in_use(size));
    }

    pub fn usage(&self) -> Usage {
        self.usage_in(&self.state())
    }

    fn usage_in(&self, state: &State) -> Usage {
        let max = self.config.max_size;
        let used = (state.spaces.used() + self.eden.used().len()).min(max);
        // The capacity is steady between full collections, as programs that watch `freeMemory` expect.
        let planned = state.policy.full_threshold() + state.policy.eden_size(0);
        let capacity = planned.max(used + self.eden.free()).max(self.config.initial_size).min(max);
        Usage { used, eden: self.eden.used().len().min(used), capacity, max }
    }

    pub fn statistics(&self) -> Statistics {
        self.state().statistics
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("a collection failed")
    }
}
