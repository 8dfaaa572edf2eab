//! Stopping the world for a collection.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, Mutex, MutexGuard};
use std::time::Instant;

use calix_heap::{Collection, Crew, Effort, Urgency};

use super::history::{self, CollectionRecord};
use super::roots::VmRoots;
use super::{heap, idle, references};
use crate::log::Topic;
use crate::{Counter, Thread, World, flags};

/// Under `-XX:GCALotInterval`, one collection in this many is a full one.
const STRESSED_FULL_INTERVAL: u64 = 32;

/// Held by the thread that is about to collect. Threads that run out of memory together queue here, and all but the
/// first find that they need not collect.
static COLLECTOR: Mutex<()> = Mutex::new(());

static CREW: LazyLock<Crew> = LazyLock::new(|| {
    let processors = || std::thread::available_parallelism().map_or(1, usize::from);
    let size = flags().parallel_gc_threads.unwrap_or_else(processors);
    if flags().parallel_gc_a_lot { Crew::stressed(size) } else { Crew::new(size) }
});

impl Thread {
    /// `System.gc()`.
    pub fn collect_garbage(&mut self) {
        self.collect_now(Effort::Full, "System.gc()");
        self.free_dead_classes();
    }

    /// Tries ever harder. The thread allocates before the world starts again, so that no other takes the room.
    #[cold]
    pub(super) fn collect_and_allocate(&mut self, size: usize) -> Option<usize> {
        let _turn = self.await_turn_to_collect();
        self.allocate_without_collecting(size).or_else(|| {
            self.stop_the_world_outside_critical_sections(|world| {
                let mut effort = Effort::Young;
                loop {
                    let spent = collect(world, effort, "Allocation Failure");
                    let t = world.caller();
                    let start =
                        t.with_buffer(|_, history| heap().allocate_alone(history, size, Urgency::AfterCollection));
                    effort = match spent {
                        Effort::Young if start.is_none() => Effort::Full,
                        Effort::Full if start.is_none() => Effort::Exhaustive,
                        _ => return start,
                    };
                }
            })?
        })
    }

    /// `-XX:GCALotInterval`.
    #[cold]
    pub(super) fn count_stressed_allocation(&mut self, interval: u64) {
        static ALLOCATIONS: AtomicU64 = AtomicU64::new(0);
        let count = ALLOCATIONS.fetch_add(1, Relaxed) + 1;
        if count.is_multiple_of(interval) {
            let is_full = (count / interval).is_multiple_of(STRESSED_FULL_INTERVAL);
            self.collect_now(if is_full { Effort::Full } else { Effort::Young }, "GCALotInterval");
        }
    }

    pub(crate) fn collect_now(&mut self, effort: Effort, cause: &'static str) {
        self.collect_and_then(effort, cause, |_| ());
    }

    /// Runs `then` before the world starts again. Does nothing if the thread is in a critical section.
    pub(super) fn collect_and_then<R>(
        &mut self,
        effort: Effort,
        cause: &'static str,
        mut then: impl FnMut(&World<'_>) -> R,
    ) -> Option<R> {
        let _turn = self.await_turn_to_collect();
        self.stop_the_world_outside_critical_sections(|world| {
            collect(world, effort, cause);
            then(world)
        })
    }

    fn await_turn_to_collect(&mut self) -> MutexGuard<'static, ()> {
        self.safe(|| COLLECTOR.lock().unwrap())
    }
}

/// Returns the effort that the heap chose to spend.
fn collect(world: &World<'_>, effort: Effort, cause: &'static str) -> Effort {
    world.threads().for_each(Thread::retire_allocation_buffer);
    // SAFETY: the world is stopped and the buffers are retired. Generated code and `Obj` keep the barrier.
    let collection = unsafe { heap().collect(effort, &VmRoots(world), &references::Policy::now(), &CREW) };
    references::after_collection(world.caller(), &collection);
    if collection.effort != Effort::Young {
        world.note_dead_classes();
    }
    report(&collection, cause);
    Counter::ParallelCollections.add((collection.threads > 1).into());
    idle::watch_if_worthwhile();
    collection.effort
}

fn report(collection: &Collection, cause: &'static str) {
    let (counter, kind) = match collection.effort {
        Effort::Young => (Counter::YoungCollections, "Young"),
        Effort::Full | Effort::Exhaustive => (Counter::FullCollections, "Full"),
    };
    counter.increment();
    Counter::HeapVerifications.add(flags().verify_after_gc.into());
    let &Collection { used_before, eden_before, usage: after, pause, threads, .. } = collection;
    let before = super::Usage { used: used_before, eden: eden_before, ..after };
    let (is_full, number) = (collection.effort != Effort::Young, counter.get());
    history::note(CollectionRecord { is_full, number, cause, end: Instant::now(), pause, threads, before, after });
    if Topic::Gc.is_on() {
        let number = Counter::YoungCollections.get() + Counter::FullCollections.get() - 1;
        let [before, after, capacity] =
            [collection.used_before, collection.usage.used, collection.usage.capacity].map(|bytes| bytes >> 20);
        let pause = collection.pause.as_secs_f64() * 1e3;
        Topic::Gc
            .log(format_args!("GC({number}) Pause {kind} ({cause}) {before}M->{after}M({capacity}M) {pause:.3}ms"));
    }
}
