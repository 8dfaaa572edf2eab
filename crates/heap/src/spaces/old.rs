//! The old space, whose objects lie back to back.

use std::io;
use std::ops::Range;

use crate::cards::CARD_SIZE;
use crate::memory::{HUGE_PAGE, Mapping, Table};
use crate::object::Object;

pub(crate) struct OldSpace {
    start: usize,
    top: usize,
    /// How far pages may have been touched, unless the top is higher.
    touched: usize,
    /// The end of the pages that a snapshot has filled. Given back, they read as its file and not as zero.
    pub adopted_end: usize,
    /// For each card, a reference to the object that holds its first byte.
    covering: Table<u32>,
}

impl OldSpace {
    pub fn new(range: Range<usize>) -> io::Result<OldSpace> {
        let covering = Table::new(range.len() / CARD_SIZE)?;
        Ok(OldSpace { start: range.start, top: range.start, touched: range.start, adopted_end: range.start, covering })
    }

    pub fn objects(&self) -> Range<usize> {
        self.start..self.top
    }

    /// Takes `size` bytes for an object. `Spaces::room` sees to it that there are enough.
    #[inline(always)]
    pub fn allocate(&mut self, size: usize) -> usize {
        let start = self.top;
        self.top += size;
        if (start - 1) ^ (self.top - 1) >= CARD_SIZE {
            self.cover_cards(start..self.top);
        }
        start
    }

    fn cover_cards(&mut self, object: Range<usize>) {
        let card = |address: usize| (address - self.start).div_ceil(CARD_SIZE);
        let cards = card(object.start)..card(object.end);
        self.covering[cards].fill(Object(object.start).compress());
    }

    /// The object that holds the first byte of the card at `address`.
    pub fn object_covering(&self, address: usize) -> Object {
        Object::decompress(self.covering[(address - self.start) / CARD_SIZE])
    }

    /// What [`adopt`](Self::adopt) needs to take the objects over.
    pub fn index(&self) -> Vec<u8> {
        self.covering[..self.objects().len().div_ceil(CARD_SIZE)].iter().flat_map(|entry| entry.to_ne_bytes()).collect()
    }

    /// Takes the first `size` bytes of an empty space for objects.
    pub fn adopt(&mut self, size: usize, index: &[u8]) {
        self.top += size;
        self.adopted_end = self.top;
        self.covering
            .iter_mut()
            .zip(index.as_chunks().0)
            .for_each(|(entry, &bytes)| *entry = u32::from_ne_bytes(bytes));
    }

    /// Forgets all objects, so that a compaction can allocate the live ones anew.
    pub fn reset(&mut self) {
        self.touched = self.touched.max(self.top);
        self.top = self.start;
    }

    /// Gives back the memory beyond `spare` bytes after the last object.
    pub fn trim(&mut self, memory: &Mapping, spare: usize) {
        let kept = (self.top + spare).next_multiple_of(HUGE_PAGE);
        if kept < self.touched {
            memory.release(kept..self.touched.next_multiple_of(HUGE_PAGE));
            self.touched = kept;
        }
    }
}
