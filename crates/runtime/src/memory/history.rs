//! What the collections so far have done, for those who watch the VM.

use std::sync::Mutex;
use std::sync::mpsc::SyncSender;
use std::time::{Duration, Instant};

use super::Usage;

#[derive(Clone, Copy, Debug)]
pub struct CollectionRecord {
    pub is_full: bool,
    /// It counts the collections of its kind from one.
    pub number: u64,
    /// In the words that tools know from the stock VM.
    pub cause: &'static str,
    pub end: Instant,
    pub pause: Duration,
    pub threads: usize,
    pub before: Usage,
    pub after: Usage,
}

pub struct History {
    pub last_young: Option<CollectionRecord>,
    pub last_full: Option<CollectionRecord>,
    /// The most that was in use before a collection, in eden and outside it. A watcher may change them.
    pub peaks: [usize; 2],
    /// It hears of each collection, unless it has fallen so far behind that its queue is full.
    pub watcher: Option<SyncSender<CollectionRecord>>,
}

static HISTORY: Mutex<History> =
    Mutex::new(History { last_young: None, last_full: None, peaks: [0; 2], watcher: None });

/// `access` must not reach a safepoint.
pub fn history<R>(access: impl FnOnce(&mut History) -> R) -> R {
    access(&mut HISTORY.lock().unwrap())
}

pub(super) fn note(record: CollectionRecord) {
    history(|history| {
        *(if record.is_full { &mut history.last_full } else { &mut history.last_young }) = Some(record);
        let (Usage { used, eden, .. }, [in_eden, outside]) = (record.before, history.peaks);
        history.peaks = [in_eden.max(eden), outside.max(used.saturating_sub(eden))];
        history.watcher.as_ref().inspect(|watcher| _ = watcher.try_send(record));
    });
}
