//! A thread's allocation buffer.

use std::mem::offset_of;

/// A buffer is zeroed as a whole just before it is used, so the largest still fits the first-level cache.
const LARGEST: usize = 32 << 10;
const SMALLEST: usize = 1 << 10;

/// Zeroed memory from which one thread allocates without synchronization. The default is empty.
#[repr(C)]
#[derive(Debug, Default)]
pub struct Tlab {
    top: usize,
    end: usize,
}

const _: () = assert!(offset_of!(Tlab, top) == calix_layout::thread::ALLOCATION_TOP as usize);
const _: () = assert!(offset_of!(Tlab, end) == calix_layout::thread::ALLOCATION_END as usize);

impl Tlab {
    /// Takes `size` zeroed bytes, as generated code does.
    #[inline]
    pub fn allocate(&mut self, size: usize) -> Option<usize> {
        let start = self.top;
        (size <= self.free()).then(|| {
            self.top = start + size;
            start
        })
    }

    /// Gives up the free bytes. Every buffer must be retired before a collection.
    pub fn retire(&mut self, history: &mut TlabHistory) {
        *history = TlabHistory { refill_size: history.refill_size / 2, granted: history.allocated_bytes(self) };
        *self = Tlab::default();
    }

    /// Continues in `size` zeroed bytes at `start`, keeping the old free bytes if they adjoin.
    pub(crate) fn refill(&mut self, history: &mut TlabHistory, start: usize, size: usize) {
        if start != self.end {
            history.granted -= self.free() as u64;
            self.top = start;
        }
        self.end = start + size;
        history.count(size);
    }

    #[inline]
    fn free(&self) -> usize {
        self.end - self.top
    }
}

/// The part of a thread's allocation state that generated code does not see.
#[derive(Debug, Default)]
pub struct TlabHistory {
    /// The size of the latest refill. It starts small, so that many idle threads waste little.
    refill_size: usize,
    /// All bytes that the thread has used, and those that its buffer still holds.
    granted: u64,
}

impl TlabHistory {
    /// The bytes that the owner of `tlab` has allocated in its life.
    pub fn allocated_bytes(&self, tlab: &Tlab) -> u64 {
        self.granted.saturating_sub(tlab.free() as u64)
    }

    pub(crate) fn next_refill_size(&mut self) -> usize {
        self.refill_size = (self.refill_size * 2).clamp(SMALLEST, LARGEST);
        self.refill_size
    }

    pub(crate) fn count(&mut self, size: usize) {
        self.granted += size as u64;
    }
}
