//! JNI critical sections, in which native code holds raw pointers into arrays.
//!
//! JNI demands that they be short and never block, so a collection simply waits until no thread is in one. Entering
//! and leaving cost a thread-local count.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Condvar, Mutex};

use crate::{Thread, World};

/// A collection is waiting, and no thread may start a section. It is set only while the world is stopped.
static DRAINING: AtomicBool = AtomicBool::new(false);
/// How many threads that collection still waits for.
static AWAITED: Mutex<usize> = Mutex::new(0);
static CHANGED: Condvar = Condvar::new();

impl Thread {
    /// From now until the matching [`Thread::exit_critical`], no object moves. Objects may move during this call.
    pub fn enter_critical(&mut self) {
        let depth = self.allocator.critical_depth.get();
        while depth == 0 && DRAINING.load(Relaxed) {
            self.safe(|| drop(CHANGED.wait_while(AWAITED.lock().unwrap(), |_| DRAINING.load(Relaxed))));
        }
        self.allocator.critical_depth.set(depth + 1);
    }

    pub fn exit_critical(&self) {
        let depth = self.allocator.critical_depth.get();
        self.allocator.critical_depth.set(depth.saturating_sub(1));
        if depth == 1 && DRAINING.load(Relaxed) {
            *AWAITED.lock().unwrap() -= 1;
            CHANGED.notify_all();
        }
    }

    /// Runs an operation that moves objects, unless the caller itself is in a critical section.
    ///
    /// Only one thread at a time may call this.
    pub(super) fn stop_the_world_outside_critical_sections<R>(
        &mut self,
        mut operation: impl FnMut(&World<'_>) -> R,
    ) -> Option<R> {
        if self.is_critical() {
            return None;
        }
        loop {
            let result = self.stop_the_world(|world| {
                let mut awaited = AWAITED.lock().unwrap();
                *awaited = world.threads().filter(|thread| thread.is_critical()).count();
                if DRAINING.swap(*awaited != 0, Relaxed) {
                    CHANGED.notify_all();
                }
                (*awaited == 0).then(|| operation(world))
            });
            if result.is_some() {
                return result;
            }
            self.safe(|| drop(CHANGED.wait_while(AWAITED.lock().unwrap(), |awaited| *awaited != 0)));
        }
    }

    fn is_critical(&self) -> bool {
        self.allocator.critical_depth.get() != 0
    }
}
