//! Objects that are too large to copy. Each has pages of its own and never moves.
//!
//! A large object is born young like any other, so a short-lived buffer dies in the next young collection.

use std::ops::Range;

use calix_layout::space::PAGE;

use crate::cards::Cards;
use crate::memory::Mapping;
use crate::object::{Header, Object};

pub(crate) const LARGE_OBJECT_SIZE: usize = 256 << 10;

pub(crate) struct LargeSpace {
    /// The space grows downwards.
    range: Range<usize>,
    /// The pages of each object.
    objects: Vec<Range<usize>>,
    /// The gaps between objects, highest first.
    gaps: Vec<Gap>,
    used: usize,
    /// The bytes allocated since the latest collection.
    fresh: usize,
}

#[derive(Clone)]
struct Gap {
    pages: Range<usize>,
    /// The pages were given back to the kernel.
    is_zero: bool,
}

/// The pages for a new object.
pub(crate) struct LargeAllocation {
    pub start: usize,
    pub is_zero: bool,
}

impl LargeSpace {
    pub fn new(end: usize) -> LargeSpace {
        LargeSpace { range: end..end, objects: Vec::new(), gaps: Vec::new(), used: 0, fresh: 0 }
    }

    pub fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    pub fn used(&self) -> usize {
        self.used
    }

    pub fn fresh(&self) -> usize {
        self.fresh
    }

    /// The bytes that may be resident.
    pub fn footprint(&self) -> usize {
        self.used + self.gaps.iter().filter(|gap| !gap.is_zero).map(|gap| gap.pages.len()).sum::<usize>()
    }

    pub fn objects(&self) -> impl Iterator<Item = Object> {
        self.objects.iter().map(|pages| Object(pages.start))
    }

    /// Finds pages for `size` bytes in a gap, or else by growing into `room`.
    pub fn allocate(&mut self, memory: &Mapping, size: usize, room: usize) -> Option<LargeAllocation> {
        let size = size.next_multiple_of(PAGE);
        let allocation = self.take_from_gaps(size).or_else(|| {
            // Under memory pressure, neighbouring gaps of both kinds may be needed as one.
            (size > room).then(|| self.trim(memory, 0));
            self.take_from_gaps(size).or_else(|| self.grow(memory, size, room))
        })?;
        self.objects.push(allocation.start..allocation.start + size);
        self.used += size;
        self.fresh += size;
        Some(allocation)
    }

    /// Prefers pages that are still resident.
    fn take_from_gaps(&mut self, size: usize) -> Option<LargeAllocation> {
        let gap = self.gaps.iter_mut().filter(|gap| gap.pages.len() >= size).min_by_key(|gap| gap.is_zero)?;
        gap.pages.end -= size;
        Some(LargeAllocation { start: gap.pages.end, is_zero: gap.is_zero })
    }

    fn grow(&mut self, memory: &Mapping, size: usize, room: usize) -> Option<LargeAllocation> {
        (size <= room).then(|| {
            self.range.start -= size;
            // The old space may have been here before it was compacted.
            memory.release(self.range.start..self.range.start + size);
            LargeAllocation { start: self.range.start, is_zero: true }
        })
    }

    /// Frees each object that has none of the header bits `live`, and unmarks the others.
    pub fn sweep(&mut self, cards: Cards, live: u64) {
        self.objects.retain(|pages| {
            let object = Object(pages.start);
            let is_live = object.header().has(live);
            if is_live {
                object.set_header(object.header().without(Header::MARKED));
            } else {
                cards.clean(pages.clone());
                self.used -= pages.len();
                self.gaps.push(Gap { pages: pages.clone(), is_zero: false });
            }
            is_live
        });
        self.fresh = 0;
        self.merge_gaps();
    }

    /// Gives back all free memory but `spare` bytes, which the next objects reuse without page faults.
    pub fn trim(&mut self, memory: &Mapping, mut spare: usize) {
        let mut released = Vec::new();
        for gap in self.gaps.iter_mut().filter(|gap| !gap.is_zero) {
            let kept = spare.min(gap.pages.len()) / PAGE * PAGE;
            spare -= kept;
            let pages = gap.pages.start..gap.pages.end - kept;
            gap.pages.start = pages.end;
            memory.release(pages.clone());
            released.push(Gap { pages, is_zero: true });
        }
        self.gaps.append(&mut released);
        self.merge_gaps();
        if let Some(lowest) = self.gaps.pop_if(|gap| gap.is_zero && gap.pages.start == self.range.start) {
            self.range.start = lowest.pages.end;
        }
    }

    fn merge_gaps(&mut self) {
        self.gaps.retain(|gap| !gap.pages.is_empty());
        self.gaps.sort_unstable_by_key(|gap| std::cmp::Reverse(gap.pages.start));
        self.gaps.dedup_by(|lower, upper| {
            let adjoin = lower.pages.end == upper.pages.start && lower.is_zero == upper.is_zero;
            if adjoin {
                upper.pages.start = lower.pages.start;
            }
            adjoin
        });
    }
}
