//! One bit for each word of the heap, from which a compaction computes new addresses.

use std::io;
use std::ops::Range;

use calix_layout::object::ALIGNMENT;
use calix_layout::space::HEAP;

use crate::memory::Table;
use crate::object::Object;

const BITS: usize = u64::BITS as usize;
/// The bytes that one word of the map describes.
const BLOCK: usize = BITS * ALIGNMENT;

/// Marks every word of every live object. An object then moves to the start of the heap plus the marked words
/// before it, which is a stored sum for its block plus a population count. So no header is needed to forward an
/// object, and one pass can both move objects and update their slots.
pub(crate) struct LiveMap {
    bits: Table<u64>,
    /// For each block, a reference to where its first live word goes.
    destinations: Table<u32>,
}

impl LiveMap {
    /// Makes a map for the heap up to `end`.
    pub fn new(end: usize) -> io::Result<LiveMap> {
        let blocks = (end - HEAP.start).div_ceil(BLOCK) + 1;
        Ok(LiveMap { bits: Table::new(blocks)?, destinations: Table::new(blocks)? })
    }

    #[inline(always)]
    pub fn is_marked(&self, address: usize) -> bool {
        let (block, bit) = locate(address);
        self.bits[block] >> bit & 1 != 0
    }

    /// Marks the `size` bytes at `address`.
    #[inline(always)]
    pub fn mark(&mut self, address: usize, size: usize) {
        let (mut block, mut bit) = locate(address);
        let mut words = size / ALIGNMENT;
        while bit + words > BITS {
            self.bits[block] |= u64::MAX << bit;
            (block, bit, words) = (block + 1, 0, words - (BITS - bit));
        }
        self.bits[block] |= u64::MAX >> (BITS - words) << bit;
    }

    /// Assigns the live words of `range`, which starts on a block, to addresses from `to` on. Returns their end.
    pub fn plan(&mut self, range: Range<usize>, mut to: usize) -> usize {
        for block in locate(range.start).0..locate(range.end.next_multiple_of(BLOCK)).0 {
            self.destinations[block] = Object(to).compress();
            to += self.bits[block].count_ones() as usize * ALIGNMENT;
        }
        to
    }

    /// Where the plan puts a live object.
    #[inline(always)]
    pub fn destination(&self, object: Object) -> Object {
        let (block, bit) = locate(object.0);
        Object::decompress(self.destinations[block] + (self.bits[block] & ((1 << bit) - 1)).count_ones())
    }

    /// The first stretch of live bytes in `range`.
    #[inline]
    pub fn first_run(&self, range: Range<usize>) -> Option<Range<usize>> {
        let start = self.find(range.clone(), 0)?;
        Some(start..self.find(start..range.end, u64::MAX).unwrap_or(range.end))
    }

    /// The first address in `range` whose bit differs from those of `skipped`.
    #[inline]
    fn find(&self, range: Range<usize>, skipped: u64) -> Option<usize> {
        let (mut block, bit) = locate(range.start);
        let last = locate(range.end).0;
        let mut word = (self.bits[block] ^ skipped) & u64::MAX << bit;
        while word == 0 && block < last {
            block += 1;
            word = self.bits[block] ^ skipped;
        }
        let address = HEAP.start + block * BLOCK + word.trailing_zeros() as usize * ALIGNMENT;
        (address < range.end).then_some(address)
    }

    /// Unmarks everything, and gives the map's memory back.
    pub fn clear(&mut self) {
        self.bits.clear();
        self.destinations.clear();
    }
}

#[inline(always)]
fn locate(address: usize) -> (usize, usize) {
    let word = (address - HEAP.start) / ALIGNMENT;
    (word / BITS, word % BITS)
}
