//! The heap as a snapshot holds it: all objects back to back at the start of the old space, whatever the heap's size.

use std::collections::HashMap;
use std::ops::Range;

use calix_layout::object::{COLLECTOR_MASK, CONTENDED, LOCKED};

use crate::object::{Object, objects, slide};
use crate::roots::{Roots, visit_all};
use crate::spaces::Spaces;

pub struct Frozen {
    pub objects: Range<usize>,
    /// What `Heap::adopt` needs besides.
    pub index: Vec<u8>,
}

/// Follows a full collection, which has left only the large objects outside the old space.
pub(crate) fn freeze(spaces: &mut Spaces, roots: &dyn Roots) -> Frozen {
    let Spaces { old, large, .. } = spaces;
    let mut copy = |object: Object| {
        let to = old.objects().end;
        old.set_end(to + object.end() - object.0);
        old.cover(to..old.objects().end);
        slide(object.0..object.end(), to);
        (object.0, to)
    };
    let copies: HashMap<usize, usize> = large.objects().map(&mut copy).collect();
    visit_all(roots, &mut |root| *root = copies.get(root).copied().unwrap_or(*root));
    for object in objects(old.objects()) {
        // The threads that held monitors, or waited for them, are no part of a snapshot.
        object.set_header(object.header().without(u64::from(LOCKED | CONTENDED | COLLECTOR_MASK)));
        object.for_each_slot(object.header().shape(), |slot| {
            copies.get(&slot.load().0).inspect(|&&copy| slot.store(Object(copy)));
        });
    }
    Frozen { objects: old.objects(), index: old.index() }
}
