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
    /// The size of the latest refill. It starts small, so that many idle threads waste little.
    refill_size: usize,
    /// All bytes that this buffer has handed out or still holds.
    granted: u64,
}

const _: () = assert!(offset_of!(Tlab, top) == calix_layout::thread::ALLOCATION_TOP as usize);
const _: () = assert!(offset_of!(Tlab, end) == calix_layout::thread::ALLOCATION_END as usize);

impl Tlab {
    /// Takes `size` zeroed bytes, as generated code does.
    #[inline]
    pub fn allocate(&mut self, size: usize) -> Option<usize> {
        let start = self.top;
        (size <= self.end - start).then(|| {
            self.top = start + size;
            start
        })
    }

    /// Gives up the free bytes. Every buffer must be retired before a collection.
    pub fn retire(&mut self) {
        *self = Tlab { top: 0, end: 0, refill_size: self.refill_size / 2, granted: self.allocated_bytes() };
    }

    /// The bytes that the thread has allocated in its life.
    pub fn allocated_bytes(&self) -> u64 {
        self.granted - (self.end - self.top) as u64
    }

    pub(crate) fn next_refill_size(&mut self) -> usize {
        self.refill_size = (self.refill_size * 2).clamp(SMALLEST, LARGEST);
        self.refill_size
    }

    /// Continues in `size` zeroed bytes at `start`, keeping the old free bytes if they adjoin.
    pub(crate) fn refill(&mut self, start: usize, size: usize) {
        if start != self.end {
            self.granted = self.allocated_bytes();
            self.top = start;
        }
        self.end = start + size;
        self.granted += size as u64;
    }

    pub(crate) fn count_outside(&mut self, size: usize) {
        self.granted += size as u64;
    }
}
