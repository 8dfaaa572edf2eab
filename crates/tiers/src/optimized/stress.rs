//! `-XX:+DeoptimizeALot`.
//!
//! Polls are too cheap to count, so a thread asks all others to stop at short intervals, and the activations that it
//! finds deoptimize. Calls of the runtime are counted.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use calix_runtime::{Thread, flags, threads};

use super::Frame;
use super::code::activations;

const POLL_INTERVAL: Duration = Duration::from_millis(2);
/// The running code is compiled anew at every so many stops.
const STOPS_PER_RETIREMENT: u32 = 16;
const CALL_INTERVAL: u32 = 50;

pub(super) fn start() {
    let body = || {
        let t = Thread::attach();
        for stop in (0..STOPS_PER_RETIREMENT).cycle() {
            t.safe(|| std::thread::sleep(POLL_INTERVAL));
            t.stop_the_world(|world| {
                for frame in activations(world) {
                    frame.doom();
                    if stop == 0 {
                        frame.code.retire("DeoptimizeALot");
                    }
                }
            });
        }
    };
    threads::spawn("Deoptimizer".into(), 1 << 20, body).expect("cannot start the thread of DeoptimizeALot");
}

/// Optimized code has called the runtime.
#[inline]
pub(super) fn note_runtime_call(t: &Thread) {
    static CALLS: AtomicU32 = AtomicU32::new(0);

    if flags().deoptimize_a_lot && CALLS.fetch_add(1, Ordering::Relaxed).is_multiple_of(CALL_INTERVAL) {
        Frame::all_of(t).for_each(Frame::doom);
    }
}
