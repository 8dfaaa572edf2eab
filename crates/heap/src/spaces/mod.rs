//! The heap's address range and its three spaces.
//!
//! ```text
//! | old objects ->        <- large objects | survivors | eden | survivors |
//! ```
//!
//! The order makes the tests of a young collection single comparisons. The range is several times the heap's limit,
//! which is kept by counting bytes. So a young collection can always promote: if that overdraws the limit, a full
//! collection follows.

mod large;
mod nursery;
mod old;

use std::io;

use calix_layout::space::{CARDS, HEAP};

pub(crate) use self::large::{LARGE_OBJECT_SIZE, LargeSpace};
pub(crate) use self::nursery::{Eden, Nursery};
pub(crate) use self::old::OldSpace;
use crate::memory::{HUGE_PAGE, Mapping};
use crate::object::{Header, Object};

pub(crate) struct Spaces {
    pub old: OldSpace,
    pub large: LargeSpace,
    pub nursery: Nursery,
    pub memory: Mapping,
    _cards: Mapping,
}

impl Spaces {
    /// The largest limit that leaves the spaces their room.
    pub const MAX_SIZE: usize = HEAP.end - HEAP.start - (2 << 30);

    /// The largest eden beside a heap with this limit. The nursery takes twice that, and promotion as much again.
    pub fn max_eden(limit: usize) -> usize {
        (HEAP.len() - limit).min(8 << 30) / 4
    }

    pub fn reserve(limit: usize, max_eden: usize) -> io::Result<Spaces> {
        let nursery_size = Nursery::reserved_size(max_eden);
        let size = (3 * limit + 2 * nursery_size).next_multiple_of(HUGE_PAGE).min(HEAP.len());
        let range = HEAP.start..HEAP.start + size;
        let memory = Mapping::at(range.start..range.end + calix_layout::space::OVERREAD)?;
        let nursery_start = range.end - nursery_size;
        let nursery = Nursery::new(nursery_start, max_eden);
        // A short run uses only the start of each space, and would pay for more of a huge page than it fills.
        for part in nursery.parts().iter().chain([&(range.start..nursery_start - HUGE_PAGE)]) {
            memory.prefer_huge_pages(part.start + 2 * HUGE_PAGE..part.end);
        }
        Ok(Spaces {
            old: OldSpace::new(range.start..nursery_start)?,
            large: LargeSpace::new(nursery_start),
            nursery,
            memory,
            _cards: Mapping::at(CARDS)?,
        })
    }

    /// The bytes of the objects outside eden.
    pub fn used(&self) -> usize {
        self.old.objects().len() + self.large.used() + self.nursery.survivors().len()
    }

    /// The addresses left for objects that are yet to be allocated, should all of them and all survivors be promoted.
    pub fn room(&self) -> usize {
        let promised = self.old.objects().end.max(self.old.adopted_end) + self.nursery.survivors().len() + HUGE_PAGE;
        self.large.range().start.saturating_sub(promised)
    }

    /// The bytes that may be resident.
    pub fn footprint(&self) -> usize {
        self.old.footprint() + self.large.footprint() + self.nursery.footprint()
    }

    pub fn is_young(&self, object: Object) -> bool {
        object.0 >= self.nursery.range().start
            || self.large.range().contains(&object.0) && !object.header().has(Header::TENURED)
    }
}
