//! What the optimizer remembers of each method: its current code, and the guesses that failed.

use std::sync::atomic::Ordering;
use std::sync::{Condvar, Mutex, MutexGuard};

use calix_code::Reason;
use calix_runtime::{MethodRef, Thread, flags};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Code, Entry, GuestTarget};
use crate::cache;
use crate::lower::policy;

/// Each failed guess is made only once, so this is reached only if something keeps changing under the code.
const MAX_RETIREMENTS: u32 = 200;

#[derive(Clone, Copy, Default)]
pub(super) enum Status {
    #[default]
    Uncompiled,
    /// Queued, or being compiled.
    Pending,
    Current(&'static Code),
    /// The method stays in the lower tiers.
    GivenUp,
}

#[derive(Default)]
struct Record {
    status: Status,
    retirements: u32,
}

/// An interpreter's method does something else in each guest function, so those have guesses of their own.
type Guesser = (Option<GuestTarget>, MethodRef);

/// Neither is held over a safepoint.
static RECORDS: Mutex<FxHashMap<Entry, Record>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));
static FAILED_GUESSES: Mutex<FxHashMap<Guesser, Vec<(u32, Reason)>>> =
    Mutex::new(FxHashMap::with_hasher(FxBuildHasher));
static SETTLED: Condvar = Condvar::new();

pub(super) fn status(entry: Entry) -> Status {
    records().get(&entry).map(|record| record.status).unwrap_or_default()
}

/// Whether the method, or its loop at `osr_bci`, stays in the lower tiers.
pub fn is_given_up(method: MethodRef, osr_bci: Option<u32>) -> bool {
    matches!(status(Entry { method, osr_bci, guest: None }), Status::GivenUp)
}

pub(super) fn current_code() -> Vec<&'static Code> {
    let code = |record: &Record| if let Status::Current(code) = record.status { Some(code) } else { None };
    records().values().filter_map(code).collect()
}

/// Returns true to the one caller that should queue a compilation.
pub(super) fn claim(entry: Entry) -> bool {
    let mut records = records();
    let status = &mut records.entry(entry).or_default().status;
    let is_first = matches!(status, Status::Uncompiled);
    if is_first {
        *status = Status::Pending;
    }
    is_first
}

/// Ends a compilation that gave no code.
pub(super) fn settle(entry: Entry, status: Status) {
    let mut records = records();
    let known = &mut records.entry(entry).or_default().status;
    // An improvement of provisional code may have been installed meanwhile.
    if !matches!(known, Status::Current(_)) {
        *known = status;
    }
    SETTLED.notify_all();
}

/// Blocks while a compilation is pending.
pub(super) fn await_settled(t: &mut Thread, entry: Entry) {
    t.safe(|| drop(SETTLED.wait_while(records(), |records| matches!(records[&entry].status, Status::Pending))));
}

/// Sends new activations to the code. Gives the code that was current so far, which only a guest function has.
pub(super) fn make_current(t: &Thread, code: &'static Code) -> Option<&'static Code> {
    let mut records = records();
    let previous = std::mem::replace(&mut records.entry(code.entry).or_default().status, Status::Current(code));
    match code.entry {
        Entry { guest: Some(target), .. } => set_guest_entry(t, code, target, code.start),
        Entry { osr_bci: None, method, .. } => method.entry.store(code.start, Ordering::Release),
        _ => {}
    }
    SETTLED.notify_all();
    if let Status::Current(previous) = previous { Some(previous) } else { None }
}

pub(super) fn note_retirement(t: &Thread, code: &Code) {
    let mut records = records();
    let record = records.get_mut(&code.entry).expect("installed code has a record");
    if !matches!(record.status, Status::Current(current) if current.is(code)) {
        return;
    }
    cache::note_outgrown(code.id);
    record.retirements += 1;
    let is_hopeless = record.retirements >= MAX_RETIREMENTS && !flags().deoptimize_a_lot;
    record.status = if is_hopeless { Status::GivenUp } else { Status::Uncompiled };
    match code.entry {
        Entry { guest: Some(target), .. } => set_guest_entry(t, code, target, 0),
        Entry { osr_bci: None, method, .. } => policy::reprofile(method),
        _ => {}
    }
}

fn set_guest_entry(t: &Thread, code: &Code, target: GuestTarget, address: usize) {
    if let Some(object) = code.tables.objects[0].get(t) {
        object.set(target.entry.offset, address as u32);
    }
}

/// Drops what is known of guest functions that are gone, and have no current code.
pub(super) fn forget(entries: &[Entry]) {
    if !entries.is_empty() {
        let targets: FxHashSet<_> = entries.iter().map(|entry| entry.guest).collect();
        entries.iter().for_each(|entry| _ = records().remove(entry));
        FAILED_GUESSES.lock().unwrap().retain(|(guest, _), _| !targets.contains(guest));
    }
}

/// The last retirement was no sign of a method that cannot be compiled well.
pub(super) fn excuse_retirement(entry: Entry) {
    records().entry(entry).and_modify(|record| record.retirements = record.retirements.saturating_sub(1));
}

pub(super) fn forget_dead_methods() {
    records().retain(|entry, _| !entry.method.is_dead());
    let is_dead = |target: GuestTarget| target.entry.is_dead();
    FAILED_GUESSES.lock().unwrap().retain(|(guest, method), _| !method.is_dead() && !guest.is_some_and(is_dead));
}

/// How often code for `entry` was retired.
pub(super) fn retirements(entry: Entry) -> u32 {
    records().get(&entry).map_or(0, |record| record.retirements)
}

pub(super) fn note_failed_guess(entry: Entry, method: MethodRef, bci: u32, reason: Reason) {
    let mut guesses = FAILED_GUESSES.lock().unwrap();
    let failed = guesses.entry((entry.guest, method)).or_default();
    if !failed.contains(&(bci, reason)) {
        failed.push((bci, reason));
    }
}

/// The guesses about `method` that have failed, in its own code or where it was inlined.
pub(super) fn failed_guesses(entry: Entry, method: MethodRef) -> Vec<(u32, Reason)> {
    FAILED_GUESSES.lock().unwrap().get(&(entry.guest, method)).cloned().unwrap_or_default()
}

/// Those of Java code.
pub fn all_failed_guesses() -> FxHashMap<MethodRef, Vec<(u32, Reason)>> {
    let guesses = FAILED_GUESSES.lock().unwrap();
    guesses.iter().filter(|((guest, _), _)| guest.is_none()).map(|(&(_, method), all)| (method, all.clone())).collect()
}

fn records() -> MutexGuard<'static, FxHashMap<Entry, Record>> {
    RECORDS.lock().unwrap()
}
