//! Spinning for a monitor, which pays if its owner leaves sooner than a thread could sleep and be woken.
//!
//! That depends on the monitor, so each spin that fails halves the next one for it, and each that succeeds doubles
//! it. The record is kept by address. Monitors that share one, or lose theirs by moving, soon learn it again.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use calix_layout::object::{ALIGNMENT, LOCKED};

use crate::Obj;

/// The longest spin, in `pause` instructions. It takes some tens of microseconds, by which it may delay a safepoint.
const LONGEST: u32 = 2048;
const MOST_HALVINGS: u8 = 4;
/// The thread looks at the header ever more rarely, up to this, so that the owner keeps its cache line.
const LONGEST_GAP: u32 = 128;

static HALVINGS: [AtomicU8; 1021] = [const { AtomicU8::new(0) }; _];

/// Tries for the lock for a while, and sets `duty` with it.
pub(super) fn spin_for_lock(object: Obj<'_>, duty: u32) -> bool {
    let lock = |word| (word & LOCKED == 0).then_some(word | LOCKED | duty);
    let try_lock = || object.class_word().fetch_update(SeqCst, Relaxed, lock).is_ok();
    if try_lock() {
        return true;
    }
    let record = &HALVINGS[object.address() / ALIGNMENT % HALVINGS.len()];
    let halvings = record.load(Relaxed);
    let (mut spent, mut has_lock) = (0, false);
    while !has_lock && spent < LONGEST >> halvings {
        let gap = (spent + 1).min(LONGEST_GAP);
        (0..gap).for_each(|_| std::hint::spin_loop());
        spent += gap;
        has_lock = try_lock();
    }
    let learned = if has_lock { halvings.saturating_sub(1) } else { MOST_HALVINGS.min(halvings + 1) };
    if learned != halvings {
        record.store(learned, Relaxed);
    }
    has_lock
}
