//! One bit for each word of the heap, from which a compaction computes new addresses.

use std::io;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU16, AtomicU32, AtomicU64};

use calix_layout::object::ALIGNMENT;
use calix_layout::space::{HEAP, PAGE};

use crate::memory::Table;
use crate::object::Object;
use crate::x86::count_ones;

const BITS: usize = u64::BITS as usize;
/// The bytes that one word of the map describes.
const BLOCK: usize = BITS * ALIGNMENT;
/// The bytes that a worker counts or moves at a time. They fit its second-level cache.
pub(super) const REGION: usize = 256 << 10;

const _: () = assert!(REGION / ALIGNMENT <= u16::MAX as usize && REGION / BLOCK * size_of::<u64>() == PAGE);

/// Marks every word of every live object. An object then moves to the start of the heap plus the marked words
/// before it, which is a stored sum for its region, one for its block, and a population count. So no header is needed
/// to forward an object, and one pass can both move objects and update their slots.
pub(crate) struct LiveMap {
    bits: Table<AtomicU64>,
    /// For each block, the live words before it in its region.
    offsets: Table<AtomicU16>,
    /// For each region, a reference to where its first live word goes.
    destinations: Table<AtomicU32>,
    /// For each region, a reference to the end of the live object that reaches into it, or null.
    overhangs: Table<AtomicU32>,
}

impl LiveMap {
    /// Makes a map for the heap up to `end`, of which the old space may take up to `old_end`.
    pub fn new(old_end: usize, end: usize) -> io::Result<LiveMap> {
        let (blocks, regions) = (locate(end).0 + 1, region_of(end) + 1);
        let bits = Table::new(blocks)?;
        bits.prefer_huge_pages(locate(old_end).0);
        let offsets = Table::new(blocks)?;
        Ok(LiveMap { bits, offsets, destinations: Table::new(regions)?, overhangs: Table::new(regions)? })
    }

    /// Gets the page with a region's bits. If it were read first, writing it would interrupt every other worker.
    pub fn prepare(&self, region: usize) {
        self.bits[locate(region).0].store(0, Relaxed);
    }

    #[inline(always)]
    pub fn is_marked(&self, address: usize) -> bool {
        let (block, bit) = locate(address);
        self.word(block) >> bit & 1 != 0
    }

    /// Marks the `size` bytes of the object at `address`. Returns false if they are marked, or another worker is at it.
    #[inline(always)]
    pub fn mark(&self, address: usize, size: usize, is_alone: bool) -> bool {
        let ((block, bit), words) = (locate(address), size / ALIGNMENT);
        let is_first = self.set(block, u64::MAX >> BITS.saturating_sub(words) << bit, is_alone);
        if is_first && bit + words > BITS {
            self.mark_beyond_first_block(address..address + size, is_alone);
        }
        is_first
    }

    fn mark_beyond_first_block(&self, object: Range<usize>, is_alone: bool) {
        let (last, bit) = locate(object.end - ALIGNMENT);
        self.bits[locate(object.start).0 + 1..last].iter().for_each(|word| word.store(u64::MAX, Relaxed));
        self.set(last, u64::MAX >> (BITS - 1 - bit), is_alone);
        for region in region_of(object.start) + 1..=region_of(object.end - ALIGNMENT) {
            self.overhangs[region].store(Object(object.end).compress(), Relaxed);
        }
    }

    /// Sets bits that are all set or all clear, and tells whether they were clear.
    #[inline(always)]
    fn set(&self, block: usize, bits: u64, is_alone: bool) -> bool {
        let word = &self.bits[block];
        let before = word.load(Relaxed);
        if before & bits != 0 {
            false
        } else if is_alone {
            word.store(before | bits, Relaxed);
            true
        } else {
            word.fetch_or(bits, Relaxed) & bits == 0
        }
    }

    /// The first step of a plan: counts the live bytes in a region, or in the part of it that is in use.
    pub fn count(&self, region: Range<usize>) -> usize {
        let mut words = 0;
        for block in locate(region.start).0..locate(region.end.next_multiple_of(BLOCK)).0 {
            self.offsets[block].store(words as u16, Relaxed);
            words += count_ones(self.word(block));
        }
        words as usize * ALIGNMENT
    }

    /// The second step: assigns the live words of a region to the addresses from `to` on.
    pub fn assign(&self, region: usize, to: usize) {
        self.destinations[region_of(region)].store(Object(to).compress(), Relaxed);
    }

    /// Where the plan puts the first live word at or after `object`.
    #[inline(always)]
    pub fn destination(&self, object: Object) -> Object {
        let (block, bit) = locate(object.0);
        let in_region = u32::from(self.offsets[block].load(Relaxed)) + count_ones(self.word(block) & ((1 << bit) - 1));
        Object::decompress(self.destinations[region_of(object.0)].load(Relaxed) + in_region)
    }

    /// Moves the bounds of a region, or of the part of it that is in use, past the live objects that they cut.
    pub fn whole_objects(&self, region: Range<usize>) -> Range<usize> {
        let past = |bound: usize| bound.max(Object::decompress(self.overhangs[region_of(bound)].load(Relaxed)).0);
        past(region.start)..past(region.end)
    }

    /// The stretches of live bytes in `range`.
    #[inline]
    pub fn runs(&self, mut range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        std::iter::from_fn(move || {
            let start = self.find(range.clone(), 0)?;
            range.start = self.find(start..range.end, u64::MAX).unwrap_or(range.end);
            Some(start..range.start)
        })
    }

    /// The first address in `range` whose bit differs from those of `skipped`.
    #[inline]
    fn find(&self, range: Range<usize>, skipped: u64) -> Option<usize> {
        let (mut block, bit) = locate(range.start);
        let last = locate(range.end).0;
        let mut word = (self.word(block) ^ skipped) & u64::MAX << bit;
        while word == 0 && block < last {
            block += 1;
            word = self.word(block) ^ skipped;
        }
        let address = HEAP.start + block * BLOCK + word.trailing_zeros() as usize * ALIGNMENT;
        (address < range.end).then_some(address)
    }

    #[inline(always)]
    fn word(&self, block: usize) -> u64 {
        self.bits[block].load(Relaxed)
    }

    /// Unmarks everything, and gives the map's memory back.
    pub fn clear(&mut self) {
        self.bits.clear();
        self.offsets.clear();
        self.destinations.clear();
        self.overhangs.clear();
    }
}

#[inline(always)]
fn locate(address: usize) -> (usize, usize) {
    let word = (address - HEAP.start) / ALIGNMENT;
    (word / BITS, word % BITS)
}

#[inline(always)]
fn region_of(address: usize) -> usize {
    (address - HEAP.start) / REGION
}
