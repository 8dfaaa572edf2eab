//! Gives memory back to the system while the program is idle.
//!
//! A heap is sized for the latest burst of work, and a program that has stopped allocating collects no more. So once
//! the heap holds much memory, a thread watches for the process to fall quiet, and then collects and shrinks it.

use std::collections::VecDeque;
use std::sync::LazyLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::Duration;

use calix_heap::Effort;

use super::heap;
use crate::{Counter, Thread, flags, threads};

/// A pause is worth it only if the heap has taken this much more than the latest idle collection left.
const WORTHWHILE: usize = 48 << 20;
/// The process is idle while it uses less than this fraction of a processor.
const IDLE_SHARE: u32 = 50;
/// A longer pause needs more evidence: the delay is waited once more for each so many bytes in use.
const BYTES_PER_DELAY: usize = 512 << 20;
/// The watched span slides in so many steps, so that the end of a burst is not noticed a whole delay late.
const STEPS: u32 = 5;

static LEFT_WHEN_IDLE: AtomicUsize = AtomicUsize::new(0);

/// Follows each collection.
pub(super) fn watch_if_worthwhile() {
    static WATCHER: LazyLock<SyncSender<()>> = LazyLock::new(|| {
        let (sender, requests) = sync_channel(1);
        let _goes_without = threads::spawn("idle-collector".into(), 0, || watch(requests));
        sender
    });
    LEFT_WHEN_IDLE.fetch_min(heap().footprint(), Relaxed);
    if is_worthwhile() {
        let _is_watching = WATCHER.try_send(());
    }
}

fn is_worthwhile() -> bool {
    let least = flags().initial_heap_size.unwrap_or(0).max(LEFT_WHEN_IDLE.load(Relaxed) + WORTHWHILE);
    !flags().idle_gc_delay.is_zero() && heap().footprint() > least
}

fn watch(requests: Receiver<()>) {
    let t = Thread::attach();
    while t.safe(|| requests.recv()).is_ok() {
        let mut samples = VecDeque::from([processor_time()]);
        while is_worthwhile() {
            let delays = 1 + (heap().usage().used / BYTES_PER_DELAY) as u32;
            if t.safe(|| has_been_idle_after_a_step(&mut samples, delays)) {
                shrink(t);
                samples = VecDeque::from([processor_time()]);
            }
        }
    }
}

/// `samples` has the processor time at each of the latest steps, the newest first.
fn has_been_idle_after_a_step(samples: &mut VecDeque<Duration>, delays: u32) -> bool {
    let (delay, steps) = (flags().idle_gc_delay, (delays * STEPS) as usize);
    std::thread::sleep(delay / STEPS);
    samples.truncate(steps);
    samples.push_front(processor_time());
    samples.get(steps).is_some_and(|&first| samples[0] - first < delay.saturating_mul(delays) / IDLE_SHARE)
}

fn shrink(t: &mut Thread) {
    t.collect_and_then(Effort::Full, "Idle", |_| {
        // SAFETY: the world has stayed stopped since the collection.
        unsafe { heap().shrink() };
        LEFT_WHEN_IDLE.store(heap().footprint(), Relaxed);
        Counter::IdleCollections.increment();
    });
    t.free_dead_classes();
    // SAFETY: it only gives back pages that the allocator holds free, most of which the compilers have used.
    t.safe(|| unsafe { libc::malloc_trim(0) });
}

fn processor_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is valid for the call.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
