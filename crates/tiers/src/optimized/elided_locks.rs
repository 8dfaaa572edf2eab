//! Takes the locks that a frame has left out, as soon as the reason for leaving them out is gone.
//!
//! A lock may be elided because no method that is loaded could publish its object. A frame whose code a new class has
//! made wrong is deoptimized only when its call returns, and the new class's code may run before that. So its thread
//! is made to hold those monitors at once, outside the order of the lock stack, until deoptimization lists them there.

use std::sync::Mutex;

use calix_code::{Holding, Value};
use calix_runtime::threads::FramePlace;
use calix_runtime::{Obj, Thread};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::Frame;
use crate::lower::program::Program;

/// The frames whose locks are held in this way.
static CLAIMED: Mutex<FxHashSet<FramePlace>> = Mutex::new(FxHashSet::with_hasher(FxBuildHasher));

/// The frame is doomed, and its thread is stopped or is thawing it. On the stack, it ends at `end`.
pub(super) fn claim(thread: &Thread, frame: Frame, end: usize) {
    let objects = private_objects(thread, frame);
    if !objects.is_empty() && CLAIMED.lock().unwrap().insert(thread.frame_place(end)) {
        objects.into_iter().for_each(|object| thread.claim_monitor(object, end));
    }
}

/// The frame has been deoptimized, and nothing has collected since.
pub(super) fn hand_over(t: &Thread, frame: Frame) {
    if CLAIMED.lock().unwrap().remove(&t.frame_place(frame.end())) {
        private_objects(t, frame).into_iter().for_each(|object| assert!(t.disclaim_monitor(object)));
    }
}

impl Frame {
    /// Whether it has left out a lock that it would have to claim.
    pub(crate) fn has_private_locks(self, t: &Thread) -> bool {
        let uses_monitors = |method| Program::existing(method).is_none_or(|program| program.uses_monitors);
        self.site.frames().any(|inlined| uses_monitors(self.code.tables.methods[inlined.method.index()]))
            && !private_objects(t, self).is_empty()
    }
}

/// The real objects that only the frame's bytecode has locked. A nested lock's object is locked by its code too.
fn private_objects(thread: &Thread, frame: Frame) -> Vec<Obj<'_>> {
    let locks = frame.site.frames().flat_map(|inlined| inlined.values().locks);
    let real =
        locks.filter(|lock| matches!(lock.object, Value::Reference(_) | Value::Compressed(_) | Value::Object(_)));
    let objects = real.filter_map(|lock| {
        // SAFETY: the site's map has kept the references current.
        Some((unsafe { Obj::from_address(thread, frame.bits(thread, lock.object) as usize) }?, lock.holding))
    });
    let (elided, held): (Vec<_>, Vec<_>) = objects.partition(|&(_, holding)| holding == Holding::Elided);
    elided.into_iter().map(|lock| lock.0).filter(|&object| held.iter().all(|lock| lock.0 != object)).collect()
}
