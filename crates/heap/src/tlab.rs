//! A thread's allocation buffer.
//!
//! A busy thread takes several buffers from eden at once, as its *reserve*, so that many threads seldom meet there.

use std::mem::offset_of;
use std::ops::Range;

use calix_layout::object::ALIGNMENT;
use calix_layout::space::LARGEST_BUFFER;

const SMALLEST_BUFFER: usize = 1 << 10;
/// Up to this size, a reserve is an eighth of what the thread has taken since the latest collection.
const LARGEST_RESERVE: usize = 256 << 10;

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
        let (refill_size, granted) = (history.refill_size / 2, history.allocated_bytes(self));
        *history = TlabHistory { refill_size, granted, ..TlabHistory::default() };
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
    /// Not yet zeroed.
    reserve: Range<usize>,
    /// The size of all reserves since the latest collection.
    reserved: usize,
}

impl TlabHistory {
    /// The bytes that the owner of `tlab` has allocated in its life.
    pub fn allocated_bytes(&self, tlab: &Tlab) -> u64 {
        self.granted.saturating_sub(tlab.free() as u64)
    }

    /// Finds a buffer of at least `size` bytes. So many must `reserve` give, and at most what it is asked.
    pub(crate) fn next_buffer(
        &mut self,
        size: usize,
        reserve: impl FnOnce(usize) -> Option<Range<usize>>,
    ) -> Option<Range<usize>> {
        self.refill_size = (self.refill_size * 2).clamp(SMALLEST_BUFFER, LARGEST_BUFFER);
        let wanted = self.refill_size.max(size);
        if self.reserve.len() < size {
            self.reserve = reserve((self.reserved / 8).next_multiple_of(ALIGNMENT).clamp(wanted, LARGEST_RESERVE))?;
            self.reserved += self.reserve.len();
        }
        let start = self.reserve.start;
        self.reserve.start = self.reserve.end.min(start + wanted);
        Some(start..self.reserve.start)
    }

    pub(crate) fn count(&mut self, size: usize) {
        self.granted += size as u64;
    }
}
