//! `-XX:+DeoptimizeALot`: at every so many polls and runtime calls, all of a thread's optimized frames deoptimize.

use calix_runtime::{Counter, Thread, flags};

use super::Frame;
use crate::listener::EventKind;

/// Optimized code has called the runtime. Under this flag, so does the poll that runs the thread's count out.
#[inline]
pub(super) fn note_runtime_call(t: &Thread) {
    if flags().deoptimize_a_lot && t.poll_countdown.replace(t.poll_countdown.get() - 1) <= 0 {
        strike(t);
    }
}

#[cold]
fn strike(t: &Thread) {
    // With a fixed interval, a loop would always be hit at the same poll.
    let jitter = Counter::Deoptimizations.get() % 7;
    t.poll_countdown.set(i64::from(flags().deoptimize_a_lot_interval) + jitter as i64);
    Frame::all_of(t).for_each(Frame::doom);
    let code = Frame::caller(t).code;
    if code.wear() {
        code.retire(t, "DeoptimizeALot", || EventKind::Retired);
    }
}
