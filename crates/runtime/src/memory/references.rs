//! `java.lang.ref`: what the collector asks about references, and the list of those that wait to be enqueued.

use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Condvar, LazyLock, Mutex};
use std::time::Instant;

use calix_heap::{Collection, ReferencePolicy};
use calix_layout::class::ShapeKind;

use crate::{Handle, Obj, Root, Thread, well_known};

/// A softly reachable object stays for this many milliseconds after its last use, for each free megabyte.
const SOFT_MILLISECONDS_PER_MEGABYTE: i64 = 1000;

/// The first pending reference. They are linked through `Reference.discovered`.
static PENDING: LazyLock<Root> = LazyLock::new(|| Root::new(None));
static HAS_PENDING: Mutex<bool> = Mutex::new(false);
static PENDING_ADDED: Condvar = Condvar::new();

/// A soft reference whose timestamp is below this has not been used lately.
static OLDEST_RECENT_USE: AtomicI64 = AtomicI64::new(i64::MIN);
static SOFT_FIELDS: std::sync::OnceLock<SoftFields> = std::sync::OnceLock::new();

/// Found when a collection first meets a soft reference. Until then the clock stands at zero.
struct SoftFields {
    clock: u32,
    timestamp: u32,
    epoch: Instant,
}

pub fn has_pending_references() -> bool {
    *HAS_PENDING.lock().unwrap()
}

pub fn await_pending_references(t: &mut Thread) {
    t.safe(|| drop(PENDING_ADDED.wait_while(HAS_PENDING.lock().unwrap(), |has_pending| !*has_pending)));
}

/// Empties the list, and returns its first reference.
pub fn take_pending_references(t: &Thread) -> Option<Handle> {
    let mut has_pending = HAS_PENDING.lock().unwrap();
    let first = PENDING.handle(t);
    PENDING.set(None);
    *has_pending = false;
    first
}

/// Called while the world is still stopped.
pub(super) fn after_collection(t: &Thread, collection: &Collection) {
    for &address in &collection.pending_references {
        // SAFETY: the collection has just given the reference this address.
        let reference = unsafe { Obj::from_address(t, address) }.expect("a pending reference is an object");
        if reference.class().shape.kind == ShapeKind::FinalReference {
            reference.set_ref(well_known().reference_next, Some(reference));
        }
        reference.set_ref(well_known().reference_discovered, PENDING.get(t));
        PENDING.set(Some(reference));
    }
    if !collection.pending_references.is_empty() {
        *HAS_PENDING.lock().unwrap() = true;
        PENDING_ADDED.notify_all();
    }

    if let Some(fields) = SOFT_FIELDS.get() {
        let now = fields.epoch.elapsed().as_millis() as i64;
        let free_megabytes = ((collection.usage.max - collection.usage.used) >> 20) as i64;
        well_known().soft_reference.mirror_object(t).set(fields.clock, now);
        OLDEST_RECENT_USE.store(now - free_megabytes * SOFT_MILLISECONDS_PER_MEGABYTE, Relaxed);
    }
}

pub(super) struct Policy {
    oldest_recent_use: i64,
}

impl Policy {
    pub(super) fn now() -> Policy {
        Policy { oldest_recent_use: OLDEST_RECENT_USE.load(Relaxed) }
    }
}

impl ReferencePolicy for Policy {
    fn is_recently_used(&self, soft_reference: usize) -> bool {
        let fields = SOFT_FIELDS.get_or_init(|| {
            let offset = |name| well_known().soft_reference.field(name).offset;
            SoftFields { clock: offset("clock"), timestamp: offset("timestamp"), epoch: Instant::now() }
        });
        // SAFETY: the collector passes a `SoftReference`.
        unsafe { ((soft_reference + fields.timestamp as usize) as *const i64).read() >= self.oldest_recent_use }
    }

    fn is_finalizing(&self, final_reference: usize) -> bool {
        // SAFETY: the collector passes a `Reference`.
        unsafe { ((final_reference + well_known().reference_next as usize) as *const u32).read() != 0 }
    }
}
