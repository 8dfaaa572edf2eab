//! Where small objects are born and grow up: eden, between two survivor spaces that take turns.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::memory::{HUGE_PAGE, Mapping};

/// The part of the nursery that threads allocate from, without a lock.
pub(crate) struct Eden {
    start: usize,
    top: AtomicUsize,
    end: AtomicUsize,
}

impl Eden {
    pub fn new(start: usize, size: usize) -> Eden {
        Eden { start, top: start.into(), end: (start + size).into() }
    }

    /// Takes `wanted` bytes, or what is left if that is at least `needed`. They are not zeroed.
    pub fn allocate(&self, needed: usize, wanted: usize) -> Option<Range<usize>> {
        let end = self.end.load(Relaxed);
        let new_top = |top: usize| end.min(top + wanted);
        let top = self.top.fetch_update(Relaxed, Relaxed, |top| (top + needed <= end).then(|| new_top(top))).ok()?;
        Some(top..new_top(top))
    }

    /// Takes `size` bytes even if they lie beyond the end, as long as no more than `max_used` are in use then.
    pub fn overdraw(&self, size: usize, max_used: usize) -> Option<Range<usize>> {
        let bump = |top: usize| (top + size <= self.start + max_used).then_some(top + size);
        self.top.fetch_update(Relaxed, Relaxed, bump).ok().map(|top| top..top + size)
    }

    pub fn used(&self) -> Range<usize> {
        self.start..self.top.load(Relaxed)
    }

    pub fn free(&self) -> usize {
        self.end.load(Relaxed).saturating_sub(self.top.load(Relaxed))
    }

    /// Leaves at most `free` bytes. A thread that is allocating at this moment may still get its bytes.
    pub fn limit(&self, free: usize) {
        self.end.fetch_min(self.top.load(Relaxed) + free, Relaxed);
    }

    pub fn reset(&self, size: usize) {
        self.top.store(self.start, Relaxed);
        self.end.store(self.start + size, Relaxed);
    }
}

/// The nursery's addresses, and the objects that survived the latest collection.
pub(crate) struct Nursery {
    /// The lower survivor space, eden and the upper survivor space.
    parts: [Range<usize>; 3],
    survivors: Range<usize>,
    /// How many bytes of each part may have been touched.
    touched: [usize; 3],
}

impl Nursery {
    pub fn reserved_size(max_eden: usize) -> usize {
        Nursery::new(0, max_eden).range().len()
    }

    pub fn new(start: usize, max_eden: usize) -> Nursery {
        // The extra page of each part takes overdrafts.
        let part = |start: usize, size: usize| start..start + size.next_multiple_of(HUGE_PAGE) + HUGE_PAGE;
        let lower = part(start, max_eden / 2);
        let eden = part(lower.end, max_eden);
        let upper = part(eden.end, max_eden / 2);
        Nursery { parts: [lower, eden, upper], survivors: start..start, touched: [0; 3] }
    }

    pub fn range(&self) -> Range<usize> {
        self.parts[0].start..self.parts[2].end
    }

    pub fn parts(&self) -> &[Range<usize>] {
        &self.parts
    }

    pub fn eden_start(&self) -> usize {
        self.parts[1].start
    }

    pub fn survivors(&self) -> Range<usize> {
        self.survivors.clone()
    }

    /// The addresses that the next young collection empties: eden and the survivor space in use.
    pub fn condemned(&self) -> Range<usize> {
        let [lower, eden, upper] = &self.parts;
        if self.in_use() == 0 { lower.start..eden.end } else { eden.start..upper.end }
    }

    /// The start of the survivor space that the next young collection fills.
    pub fn next_survivors(&self) -> usize {
        self.parts[2 - self.in_use()].start
    }

    /// Ends a collection that found `eden_used` bytes in eden.
    pub fn flip(&mut self, survivors: Range<usize>, eden_used: usize) {
        self.survivors = survivors;
        let part = self.in_use();
        self.touched[part] = self.touched[part].max(self.survivors.len());
        self.touched[1] = self.touched[1].max(eden_used);
    }

    /// The bytes that may be resident.
    pub fn footprint(&self) -> usize {
        self.touched.iter().sum()
    }

    /// Gives back the memory beyond the sizes now wanted. Eden must be empty.
    pub fn trim(&mut self, memory: &Mapping, eden_size: usize, survivor_size: usize) {
        let survivor_size = survivor_size.max(self.survivors.len());
        let sizes = [survivor_size, eden_size, survivor_size].map(|size| size.next_multiple_of(HUGE_PAGE));
        for ((part, touched), kept) in self.parts.iter().zip(&mut self.touched).zip(sizes) {
            if kept < *touched {
                memory.release(part.start + kept..part.end);
                *touched = kept;
            }
        }
    }

    fn in_use(&self) -> usize {
        if self.survivors.start == self.parts[0].start { 0 } else { 2 }
    }
}
