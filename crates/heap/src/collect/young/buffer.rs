//! Where a worker puts its copies.
//!
//! Each worker takes buffers from the free end of a space. The unused rest of a buffer goes back if nobody has taken
//! another since, so a worker that is alone wastes nothing. Otherwise the rest becomes a gap.

use std::ops::Range;
use std::sync::Mutex;

use calix_layout::object::ALIGNMENT;

use crate::object::make_gap;
use crate::parallel::Crew;
use crate::spaces::OldSpace;

/// Between these sizes, a buffer is an eighth of what its worker has taken before.
const SMALLEST: usize = 1 << 10;
const LARGEST: usize = 256 << 10;
/// A buffer is given up only if its rest is at most this fraction of the next one.
const WASTE: usize = 32;

/// A bound on the gaps that a crew leaves in a space while it copies `size` bytes.
pub(super) fn most_waste(size: usize, crew: &Crew) -> usize {
    2 * (size / WASTE + crew.size() * LARGEST)
}

/// The free part of a space.
pub(super) struct Destination<'a> {
    free: Mutex<Range<usize>>,
    /// The space, if it keeps track of what covers its cards.
    old: Option<&'a OldSpace>,
}

impl<'a> Destination<'a> {
    pub fn new(free: Range<usize>, old: Option<&'a OldSpace>) -> Self {
        Destination { free: Mutex::new(free), old }
    }

    /// The end of what has been taken.
    pub fn top(&self) -> usize {
        self.free.lock().unwrap().start
    }

    fn abandon(&self, rest: Range<usize>) {
        if !rest.is_empty() {
            make_gap(rest.clone());
            self.old.inspect(|old| old.cover(rest));
        }
    }
}

pub(super) struct Buffer<'a> {
    free: Range<usize>,
    /// The space has no other buffer to give.
    is_exhausted: bool,
    taken: usize,
    space: &'a Destination<'a>,
}

impl<'a> Buffer<'a> {
    pub fn new(space: &'a Destination<'a>) -> Self {
        Buffer { free: 0..0, is_exhausted: false, taken: 0, space }
    }

    /// Finds `size` bytes if the space has them, and takes them if `claim` accepts their address.
    #[inline(always)]
    pub fn allocate(&mut self, size: usize, claim: impl FnOnce(usize) -> bool) -> Option<usize> {
        if self.free.start + size <= self.free.end {
            take(&mut self.free, size, claim)
        } else if self.is_exhausted {
            None
        } else {
            self.allocate_slowly(size, claim)
        }
    }

    #[cold]
    #[inline(never)]
    fn allocate_slowly(&mut self, size: usize, claim: impl FnOnce(usize) -> bool) -> Option<usize> {
        let mut space = self.space.free.lock().unwrap();
        self.give_back(&mut space);
        if size > space.len() {
            self.is_exhausted = space.len() < SMALLEST;
            return None;
        }
        let wanted = (self.taken / 8).next_multiple_of(ALIGNMENT).clamp(SMALLEST, LARGEST).min(space.len());
        if size > wanted || self.free.len() > wanted / WASTE {
            // The object is too large for a buffer, or the rest of this one is too large to waste. The claim is made
            // under the lock, so that workers who race for a long array lose no room by it.
            return take(&mut space, size, claim).inspect(|_| self.taken += size);
        }
        let rest = std::mem::replace(&mut self.free, space.start..space.start + wanted);
        space.start += wanted;
        drop(space);
        self.taken += wanted;
        self.space.abandon(rest);
        take(&mut self.free, size, claim)
    }

    pub fn retire(mut self) {
        self.give_back(&mut self.space.free.lock().unwrap());
        self.space.abandon(self.free);
    }

    fn give_back(&mut self, space: &mut Range<usize>) {
        if self.free.end == space.start {
            space.start = std::mem::take(&mut self.free).start;
        }
    }
}

#[inline(always)]
fn take(free: &mut Range<usize>, size: usize, claim: impl FnOnce(usize) -> bool) -> Option<usize> {
    let start = free.start;
    claim(start).then(|| {
        free.start = start + size;
        start
    })
}
