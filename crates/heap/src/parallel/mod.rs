//! How a collection spreads over processors.
//!
//! How much work a collection has, and whether that can be divided, shows only as it goes: a list cannot be, however
//! long it is. So nothing is predicted. The thread that stopped the world, the *leader*, starts alone, and one rule
//! does the rest: **a worker that has work to spare calls one helper, and then waits a while before it calls the
//! next**. Helpers follow the rule too, so the workers double at each step while there is work for them, and a helper
//! that finds none goes back to sleep. A short collection wakes nobody.
//!
//! Nothing depends on a helper's coming. If none gets a processor in time, or no thread can be started, the leader
//! does everything.
//!
//! [`Crew::for_each`] serves work that is known in advance, and [`Team::trace`] work that is found on the way.

mod crew;
mod team;
mod worklist;

use std::ops::Deref;
use std::time::{Duration, Instant};

pub use self::crew::Crew;
pub(crate) use self::team::{Team, Tracer};
pub(crate) use self::worklist::Worklist;

/// How long to spin for something before giving up the processor: about what it costs to sleep and be woken.
const SPIN: Duration = Duration::from_micros(100);

/// A value that workers write or poll, on a pair of cache lines of its own.
#[repr(align(128))]
struct Apart<T>(T);

impl<T> Deref for Apart<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// Waits for another worker, which has not far to go but may have lost its processor.
pub(crate) fn wait_until(mut is_done: impl FnMut() -> bool) {
    if !spin_until(&mut is_done) {
        while !is_done() {
            std::thread::sleep(SPIN / 2);
        }
    }
}

/// Returns false if that takes too long.
fn spin_until(mut is_done: impl FnMut() -> bool) -> bool {
    let mut started = None;
    while !is_done() {
        if started.get_or_insert_with(Instant::now).elapsed() > SPIN {
            return false;
        }
        (0..8).for_each(|_| std::hint::spin_loop());
    }
    true
}
