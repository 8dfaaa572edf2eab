//! What this run has compiled, and what has become of the stored code.

use std::sync::Mutex;

use calix_code::Reason;
use calix_runtime::MethodRef;
use calix_store::MethodKey;

use super::classes::method_key;
use super::profiles::is_remembered;
use super::{is_recording, was_hot};
use crate::listener::CompilationId;

/// A run that compiles without end keeps no more bytes of code than this.
const MAX_FRESH_BYTES: usize = 32 << 20;
/// Nor more notes of one kind.
const MAX_NOTES: usize = 1 << 16;
/// Any compilation takes as long as one of this many more bytes would.
const OVERHEAD: usize = 200;

static LEDGER: Mutex<Ledger> = Mutex::new(Ledger::new());

pub(super) struct Ledger {
    /// Oldest first.
    pub fresh: Vec<(CompilationId, MethodKey, Vec<u8>)>,
    fresh_bytes: usize,
    /// By the number of the item.
    pub fates: Vec<(usize, Fate)>,
    /// The code that a failed guess or a new class has retired.
    pub outgrown: Vec<CompilationId>,
    /// That among it whose guess the next run will know better than to make.
    pub refuted: Vec<CompilationId>,
    /// The work on compilations from which the next run would gain, in bytes of code.
    pub effort: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Installed(CompilationId),
    Refused,
}

impl Ledger {
    const fn new() -> Self {
        Self {
            fresh: Vec::new(),
            fresh_bytes: 0,
            fates: Vec::new(),
            outgrown: Vec::new(),
            refuted: Vec::new(),
            effort: 0,
        }
    }

    pub fn take() -> Self {
        std::mem::replace(&mut LEDGER.lock().unwrap(), Self::new())
    }
}

/// `stored` is the code in the form for the cache, if it may go there.
pub fn note_compiled(id: CompilationId, method: MethodRef, stored: Option<Vec<u8>>, size: usize) {
    // Without the code, the profile is news only once.
    if stored.is_none() && was_hot(method) {
        return;
    }
    let (key, mut ledger) = (method_key(method), LEDGER.lock().unwrap());
    ledger.effort += OVERHEAD + size;
    if let Some(mut bytes) = stored.filter(|_| ledger.fresh_bytes < MAX_FRESH_BYTES) {
        bytes.shrink_to_fit();
        ledger.fresh_bytes += bytes.len();
        ledger.fresh.push((id, key, bytes));
    }
}

pub fn note_outgrown(id: CompilationId) {
    note(id, |ledger| &mut ledger.outgrown);
}

pub fn note_refuted(id: CompilationId, reason: Reason) {
    if is_remembered(reason) {
        note(id, |ledger| &mut ledger.refuted);
    }
}

fn note(id: CompilationId, list: fn(&mut Ledger) -> &mut Vec<CompilationId>) {
    if is_recording() {
        let mut ledger = LEDGER.lock().unwrap();
        let ids = list(&mut ledger);
        ids.extend((ids.len() < MAX_NOTES).then_some(id));
    }
}

pub(super) fn note_fate(number: usize, fate: Fate) {
    let fates = &mut LEDGER.lock().unwrap().fates;
    fates.extend((fates.len() < MAX_NOTES).then_some((number, fate)));
}
