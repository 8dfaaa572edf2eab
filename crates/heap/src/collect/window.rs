//! Hides the cache misses of tracing, which would otherwise take most of its time.

use crate::object::Object;
use crate::x86::prefetch;

const SIZE: usize = 8;

/// A short queue behind a work stack. An item's object is prefetched as it enters, and has arrived when it leaves.
pub(super) struct PrefetchWindow<T> {
    items: [T; SIZE],
    entered: usize,
    left: usize,
}

impl<T: Copy> PrefetchWindow<T> {
    #[inline(always)]
    pub fn new(filler: T) -> Self {
        PrefetchWindow { items: [filler; SIZE], entered: 0, left: 0 }
    }

    /// Fills up from `stack`, and gives the oldest item.
    #[inline(always)]
    pub fn next(&mut self, stack: &mut Vec<T>, object_of: impl Fn(T) -> Object) -> Option<T> {
        while self.entered - self.left < SIZE
            && let Some(item) = stack.pop()
        {
            // A small object may well straddle two lines.
            let start = object_of(item).0;
            prefetch(start);
            prefetch(start + 31);
            self.items[self.entered % SIZE] = item;
            self.entered += 1;
        }
        (self.left != self.entered).then(|| {
            self.left += 1;
            self.items[(self.left - 1) % SIZE]
        })
    }
}
