//! Checks the heap just after a collection, when every object in it is whole and eden is empty.

use std::collections::HashMap;

use calix_layout::class::{Shape, ShapeKind};
use calix_layout::object::{ALIGNMENT, HEADER_SIZE};
use calix_layout::space::METADATA;

use crate::cards::{CARD_SIZE, Cards};
use crate::object::{Header, Object};
use crate::roots::{Roots, visit_all};
use crate::spaces::Spaces;

/// Fills the memory that objects have left. As a class word it leads to no class, so a stale pointer soon faults.
pub(crate) const POISON: u8 = 0x08;

/// Returns the first flaw, if any: a bad header, a reference to no object, or a missing card.
pub(crate) fn check_heap(spaces: &Spaces, cards: Cards, roots: &dyn Roots) -> Result<(), String> {
    let parts = [Part::parse(spaces.old.objects())?, Part::parse(spaces.nursery.survivors())?];
    let mut large: Vec<_> = spaces.large.objects().map(|object| object.0).collect();
    large.sort_unstable();
    large.iter().try_for_each(|&object| check_header(Object(object)).map(drop))?;
    let is_valid = |object: Object| {
        object.is_null() || parts.iter().any(|part| part.has(object)) || large.binary_search(&object.0).is_ok()
    };

    for card in spaces.old.objects().step_by(CARD_SIZE) {
        let start = spaces.old.covering(card);
        if !parts[0].end_of(start).is_some_and(|end| (start..end).contains(&card)) {
            return Err(format!("the card at {card:#x} is not covered by {start:#x}"));
        }
    }

    let mut flaw = None;
    visit_all(roots, &mut |root| {
        if !is_valid(Object(*root)) {
            flaw = Some(format!("the root at {root:p} holds {root:#x}, which is no object"));
        }
    });

    let small = parts.iter().flat_map(|part| crate::object::objects(part.range.clone()));
    for object in small.chain(spaces.large.objects()) {
        let (header, is_old) = (object.header(), !spaces.is_young(object));
        object.for_each_slot(header.shape(), |slot| {
            let target = slot.load();
            let problem = if !is_valid(target) {
                "is no object"
            } else if is_old && spaces.is_young(target) && !cards.is_dirty(slot.0) {
                "is young, under a clean card"
            } else {
                return;
            };
            let (address, class, offset, target) = (object.0, header.class(), slot.0 - object.0, target.0);
            flaw.get_or_insert(format!(
                "{address:#x} of class {class:#x} holds {target:#x} at {offset}, which {problem}"
            ));
        });
    }
    flaw.map_or(Ok(()), Err)
}

/// A range of objects and gaps, and where each starts.
struct Part {
    range: std::ops::Range<usize>,
    starts: Vec<u8>,
    /// The end of each gap, by its start.
    gaps: HashMap<usize, usize>,
}

impl Part {
    fn parse(range: std::ops::Range<usize>) -> Result<Part, String> {
        let mut starts = vec![0; (range.len() / ALIGNMENT).div_ceil(8)];
        let (mut gaps, mut address) = (HashMap::new(), range.start);
        while address < range.end {
            let object = Object(address);
            if let Some(end) = object.header().gap_end().filter(|end| (address + 1..=range.end).contains(end)) {
                gaps.insert(address, end);
                address = end;
                continue;
            }
            let size = object.size(check_header(object)?);
            if size < HEADER_SIZE || !size.is_multiple_of(ALIGNMENT) || address + size > range.end {
                return Err(format!("{address:#x} has the impossible size {size}"));
            }
            let word = (address - range.start) / ALIGNMENT;
            starts[word / 8] |= 1 << (word % 8);
            address += size;
        }
        Ok(Part { range, starts, gaps })
    }

    /// The end of the object or gap at `start`, if there is one.
    fn end_of(&self, start: usize) -> Option<usize> {
        if self.has(Object(start)) { Some(Object(start).end()) } else { self.gaps.get(&start).copied() }
    }

    #[inline]
    fn has(&self, object: Object) -> bool {
        let word = object.0.wrapping_sub(self.range.start) / ALIGNMENT;
        object.0.is_multiple_of(ALIGNMENT) && self.starts.get(word / 8).is_some_and(|bits| bits >> (word % 8) & 1 != 0)
    }
}

fn check_header(object: Object) -> Result<&'static Shape, String> {
    let header = object.header();
    if header.forwardee().is_some() || header.has(Header::MARKED) || !METADATA.contains(&header.class()) {
        return Err(format!("{:#x} has a bad header, with class {:#x}", object.0, header.class()));
    }
    let shape = header.shape();
    if shape.kind == ShapeKind::Mirror && object.elements(shape).end > object.end() {
        return Err(format!("the static fields of the mirror {:#x} exceed it", object.0));
    }
    Ok(shape)
}
