//! Sends hot code that was compiled ahead of time back to the lower tiers, for a profile.
//!
//! Only such code counts its thread's polls down. Whichever poll runs the count out is a sample.

use std::sync::Mutex;

use calix_runtime::{MethodRef, Thread, flags};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::history::{self, Status};
use super::{Entry, Frame};
use crate::listener::{CompilationId, EventKind};

/// A prime, so that samples do not fall in step with a loop. Code wears out after some thousands of polls.
const POLLS_PER_SAMPLE: i64 = 53;

/// The code that each method has from the image, or `None` once it must have no more.
static UNPROFILED: Mutex<FxHashMap<MethodRef, Option<CompilationId>>> =
    Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

/// Whether a method may get this code from the image.
pub(super) fn admit(method: MethodRef, id: CompilationId) -> bool {
    UNPROFILED.lock().unwrap().entry(method).or_insert(Some(id)).is_some()
}

/// Optimized code has called a poll's stub.
#[inline]
pub(super) fn sample(t: &Thread) {
    if t.poll_countdown.get() < 0 && !flags().deoptimize_a_lot {
        t.poll_countdown.set(POLLS_PER_SAMPLE);
        let frame = Frame::caller(t);
        if frame.code.wear() {
            // The optimizer will want the profiles of the callees too.
            frame.code.tables.methods.iter().for_each(|&method| withdraw(t, method));
            frame.doom();
        }
    }
}

fn withdraw(t: &Thread, method: MethodRef) {
    let id = UNPROFILED.lock().unwrap().insert(method, None).flatten();
    if let Status::Current(code) = history::status(Entry { method, osr_bci: None, guest: None })
        && Some(code.id) == id
    {
        code.retire(t, "it is hot, and needs a profile", || EventKind::Retired);
    }
}

pub(super) fn forget_dead_methods() {
    UNPROFILED.lock().unwrap().retain(|method, _| !method.is_dead());
}
