//! Identity hashes.

use std::cell::Cell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::{Obj, Thread, carried};

/// A thread's own stream of hashes: a counter, scrambled.
pub(crate) struct HashGenerator(Cell<u64>);

const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

impl HashGenerator {
    pub(crate) fn new() -> HashGenerator {
        carried! {
            static STREAMS: AtomicU64 = AtomicU64::new(0);
        }
        HashGenerator(Cell::new(STREAMS.fetch_add(1, Relaxed) << 40))
    }

    /// A positive 31-bit number.
    fn next(&self) -> u32 {
        self.0.set(self.0.get() + 1);
        let spread = self.0.get().wrapping_mul(GOLDEN_RATIO);
        (((spread ^ (spread >> 29)).wrapping_mul(GOLDEN_RATIO) >> 33) as u32).max(1)
    }
}

impl Obj<'_> {
    pub fn has_identity_hash(self) -> bool {
        self.hash_word().load(Relaxed) != 0
    }

    /// The identity hash, from no thread's stream: what has been compiled must not change the program's hashes.
    pub fn identity_hash_for_compiler(self) -> i32 {
        static DRAWN: AtomicU64 = AtomicU64::new(1 << 63);
        self.hash_or(|| HashGenerator(Cell::new(DRAWN.fetch_add(1, Relaxed))).next())
    }

    #[inline]
    fn hash_or(self, draw: impl FnOnce() -> u32) -> i32 {
        if !self.has_identity_hash() {
            let _lost_race = self.hash_word().compare_exchange(0, draw(), Relaxed, Relaxed);
        }
        self.hash_word().load(Relaxed) as i32
    }
}

impl Thread {
    /// `System.identityHashCode`.
    #[inline]
    pub fn identity_hash(&self, object: Obj<'_>) -> i32 {
        object.hash_or(|| self.hashes.next())
    }
}
