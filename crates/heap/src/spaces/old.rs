//! The old space, which is filled from its start: with objects, and the gaps that parallel promotion leaves.

use std::io;
use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::cards::CARD_SIZE;
use crate::memory::{HUGE_PAGE, Mapping, Table};
use crate::object::Object;

const WORTH_A_THREAD: usize = 8 << 20;

pub(crate) struct OldSpace {
    start: usize,
    top: usize,
    /// How far pages may have been touched, unless the top is higher.
    touched: usize,
    /// The end of the pages that a snapshot has filled. Given back, they read as its file and not as zero.
    pub adopted_end: usize,
    /// For each card, a reference to the object or gap that holds its first byte.
    covering: Table<AtomicU32>,
}

impl OldSpace {
    pub fn new(range: Range<usize>) -> io::Result<OldSpace> {
        let covering = Table::new(range.len() / CARD_SIZE)?;
        Ok(OldSpace { start: range.start, top: range.start, touched: range.start, adopted_end: range.start, covering })
    }

    pub fn objects(&self) -> Range<usize> {
        self.start..self.top
    }

    /// Ends a collection, which has filled the space up to `end`.
    pub fn set_end(&mut self, end: usize) {
        self.touched = self.touched.max(self.top.next_multiple_of(HUGE_PAGE));
        self.top = end;
    }

    /// Notes a new object or gap.
    #[inline(always)]
    pub fn cover(&self, bytes: Range<usize>) {
        if (bytes.start - 1) ^ (bytes.end - 1) >= CARD_SIZE {
            self.cover_cards(bytes);
        }
    }

    fn cover_cards(&self, bytes: Range<usize>) {
        let card = |address: usize| (address - self.start).div_ceil(CARD_SIZE);
        let entries = &self.covering[card(bytes.start)..card(bytes.end)];
        entries.iter().for_each(|entry| entry.store(Object(bytes.start).compress(), Relaxed));
    }

    /// The start of the object or gap that holds the first byte of the card at `address`.
    pub fn covering(&self, address: usize) -> usize {
        Object::decompress(self.covering[(address - self.start) / CARD_SIZE].load(Relaxed)).0
    }

    /// What [`adopt`](Self::adopt) needs to take the objects over.
    pub fn index(&self) -> Vec<u8> {
        let entries = &self.covering[..self.objects().len().div_ceil(CARD_SIZE)];
        entries.iter().flat_map(|entry| entry.load(Relaxed).to_ne_bytes()).collect()
    }

    /// Takes the first `size` bytes of an empty space for objects.
    pub fn adopt(&mut self, size: usize, index: &[u8]) {
        self.top += size;
        self.adopted_end = self.top;
        let entries = self.covering.iter().zip(index.as_chunks().0);
        entries.for_each(|(entry, &bytes)| entry.store(u32::from_ne_bytes(bytes), Relaxed));
    }

    /// The bytes that may be resident.
    pub fn footprint(&self) -> usize {
        self.touched.max(self.top) - self.start
    }

    /// Large objects have taken the addresses from `start` on.
    pub fn cede(&mut self, start: usize) {
        self.touched = self.touched.min(start);
    }

    /// Gets the pages for `size` more bytes while the program runs, so that the next pause need not wait for them.
    pub fn prepare(&mut self, memory: &Mapping, size: usize) {
        let end = (self.top + size).next_multiple_of(HUGE_PAGE);
        if end >= self.touched + WORTH_A_THREAD {
            memory.fetch_in_background(self.touched.next_multiple_of(HUGE_PAGE)..end);
            self.touched = end;
        }
    }

    /// Gives back the memory beyond `spare` bytes after the last object.
    pub fn trim(&mut self, memory: &Mapping, spare: usize) {
        let kept = (self.top + spare).next_multiple_of(HUGE_PAGE);
        if kept < self.touched {
            memory.release(kept..self.touched);
            self.touched = kept;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trimming_spares_what_large_objects_have_taken() {
        let memory = Mapping::anywhere(8 * HUGE_PAGE).unwrap();
        let start = memory.start().next_multiple_of(HUGE_PAGE);
        let mut old = OldSpace::new(start..start + 7 * HUGE_PAGE).unwrap();
        old.set_end(start + 6 * HUGE_PAGE);
        old.set_end(start);
        let [dead, large] = [2, 3].map(|page| Object(start + page * HUGE_PAGE + HUGE_PAGE / 2));
        old.cede(large.0);
        for object in [dead, large] {
            crate::object::make_gap(object.0..object.0 + 8);
        }
        old.trim(&memory, 0);
        assert_eq!([dead, large].map(|object| object.header().gap_end().is_some()), [false, true]);
    }
}
