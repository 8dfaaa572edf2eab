//! Who locks the instances of a class, and so which atomic instructions their monitors need.
//!
//! Most monitors never meet a second thread, and most that do never make one sleep. An atomic instruction costs more
//! than all the rest of a lock, so each class records how far its instances have come:
//!
//! | [`class::LOCKERS`] | Enter | Exit |
//! |---|---|---|
//! | One thread's number | Plain, for that thread alone | Plain |
//! | [`class::SHARED`] | Atomic | Plain: others only set `LOCKED`, which is set already |
//! | [`class::CROWDED`] | Atomic | Atomic: another thread may be setting `CONTENDED` |
//!
//! The header and the lock stack mean the same in every state, so a change touches no object. It only must not come
//! between an inline path's look at the record and its store. No such path polls, so it is enough to stop the threads
//! that could be in one.
//!
//! A phase of threads, or one visit of a background thread, should not cost for ever. So shared classes start anew at
//! a safepoint that finds only one thread at work.

use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::{Duration, Instant};

use calix_layout::class;

use super::World;
use crate::{ClassRef, Handle, Thread};

/// How often a class passes from one thread to the next, as from `main` to a worker, before it counts as shared.
const MOST_HANDOVERS: u8 = 16;
/// The same once it has started anew, which it does at most this often.
const MOST_LATER_HANDOVERS: u8 = 3;
const LEAST_SHARING: Duration = Duration::from_millis(20);

/// The shared classes that cannot be unloaded, and since when.
static SHARED: Mutex<Vec<(ClassRef, Instant)>> = Mutex::new(Vec::new());
static NUMBERS: Mutex<Numbers> = Mutex::new(Numbers { highest: 0, free: Vec::new() });

struct Numbers {
    highest: u32,
    free: Vec<u32>,
}

/// The number of a live thread, from 1 up. The next thread to get it inherits its classes, as the main thread does
/// those of a snapshot.
#[repr(transparent)]
pub(super) struct Locker(u32);

impl Locker {
    pub fn new() -> Self {
        let mut numbers = NUMBERS.lock().unwrap();
        Self(numbers.free.pop().unwrap_or_else(|| {
            numbers.highest += 1;
            numbers.highest
        }))
    }
}

impl Drop for Locker {
    fn drop(&mut self) {
        NUMBERS.lock().unwrap().free.push(self.0);
    }
}

impl Thread {
    /// Lets this thread lock `object` by atomic instructions, until its next safepoint.
    pub(super) fn join_lockers(&mut self, object: Handle) {
        let (class, own) = (object.class(self), self.locker.0);
        loop {
            let sole = match class.lockers.load(Acquire) {
                lockers if lockers == own || lockers >= class::SHARED => return,
                sole => sole,
            };
            let change = |was_running: bool| {
                if class.lockers.load(Relaxed) != sole {
                    return;
                }
                let is_shared = was_running || class.handovers.fetch_add(1, Relaxed) >= MOST_HANDOVERS;
                class.lockers.store(if is_shared { class::SHARED } else { own }, Release);
                if is_shared && !class.is_mortal() {
                    SHARED.lock().unwrap().push((class, Instant::now()));
                }
            };
            self.stop_one(|thread| thread.locker.0 == sole, change);
        }
    }

    /// Lets any thread announce that it sleeps on `object`.
    pub(super) fn crowd(&mut self, object: Handle) {
        let class = object.class(self);
        if class.lockers.load(Acquire) != class::CROWDED {
            self.stop_the_world(|_| class.lockers.store(class::CROWDED, Release));
        }
    }
}

/// Lets the classes that have been shared for a while go to the next thread that locks them.
pub(super) fn end_sharing(_: &World<'_>) {
    for (class, _) in SHARED.lock().unwrap().extract_if(.., |(_, since)| since.elapsed() >= LEAST_SHARING) {
        class.handovers.store(MOST_HANDOVERS - MOST_LATER_HANDOVERS, Relaxed);
        let _stays_if_crowded = class.lockers.compare_exchange(class::SHARED, 0, Release, Relaxed);
    }
}
