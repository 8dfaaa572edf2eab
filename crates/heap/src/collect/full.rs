//! A full collection marks what is reachable, then slides it, in order, to the start of the old space.
//! The nursery is empty afterwards. Large objects stay where they are.

use std::ops::Range;

use calix_layout::class::ShapeKind;

use super::bitmap::LiveMap;
use super::references::{self, Discovered, Discovery, Trace};
use super::window::PrefetchWindow;
use crate::cards::Cards;
use crate::object::{Header, Object, Slot, slide, slots};
use crate::roots::{Marking, ReferencePolicy, Roots};
use crate::spaces::{OldSpace, Spaces};

/// An array is scanned in pieces of this many bytes, to bound the work list.
const PIECE: usize = 4096;

/// Returns the references to be enqueued. The caller resets eden.
pub(crate) fn collect_fully(
    spaces: &mut Spaces,
    live: &mut LiveMap,
    cards: Cards,
    roots: &mut dyn Roots,
    policy: &dyn ReferencePolicy,
    clears_all_soft_references: bool,
    eden: Range<usize>,
) -> Vec<Object> {
    let mut marker = Marker {
        live,
        large: spaces.large.range(),
        first_mortal_class: roots.first_mortal_class(),
        stack: Vec::new(),
        arrays: Vec::new(),
        discovered: Discovered::default(),
        policy,
        clears_all_soft_references,
    };
    roots.visit_strong(false, &mut |root| marker.push(Object(*root)));
    marker.drain();
    roots.mark_implied(&mut marker);
    let mut pending = references::process(&mut marker, |marker| roots.mark_implied(marker));
    roots.visit_weak(false, &mut |root| {
        if !marker.is_alive(Object(*root)) {
            *root = 0;
        }
    });
    spaces.large.sweep(cards, Header::MARKED);

    let old = spaces.old.objects();
    let sources = [old.clone(), spaces.nursery.survivors(), eden.clone()];
    sources.iter().fold(old.start, |to, source| live.plan(source.clone(), to));
    let dense_end = live.first_run(old.clone()).filter(|run| run.start == old.start).map_or(old.start, |run| run.end);
    let plan = Plan { live, dense_end, large: spaces.large.range() };

    let mut update_root = |root: &mut usize| *root = plan.destination(Object(*root)).0;
    roots.visit_strong(false, &mut update_root);
    roots.visit_weak(false, &mut update_root);
    pending.iter_mut().for_each(|reference| *reference = plan.destination(*reference));
    for object in spaces.large.objects() {
        object.set_header(object.header().with(Header::TENURED));
        plan.update_slots(object);
        cards.clean(object.0..object.end());
    }
    spaces.old.reset();
    for source in sources {
        plan.compact(source, &mut spaces.old);
    }

    cards.clean(old);
    live.clear();
    let survivors = spaces.nursery.next_survivors();
    spaces.nursery.flip(survivors..survivors, eden.len());
    pending
}

struct Marker<'a> {
    live: &'a mut LiveMap,
    large: Range<usize>,
    first_mortal_class: usize,
    /// Objects that were unmarked when they were pushed.
    stack: Vec<Object>,
    /// The unscanned elements of arrays.
    arrays: Vec<Range<usize>>,
    discovered: Discovered,
    policy: &'a dyn ReferencePolicy,
    clears_all_soft_references: bool,
}

impl Marker<'_> {
    /// Null counts as alive.
    #[inline(always)]
    fn is_alive(&self, object: Object) -> bool {
        object.is_null() || self.live.is_marked(object.0)
    }

    #[inline(always)]
    fn push(&mut self, object: Object) {
        if !self.is_alive(object) {
            self.stack.push(object);
        }
    }

    fn drain(&mut self) {
        let mut window = PrefetchWindow::new(Object(0));
        loop {
            if let Some(object) = window.next(&mut self.stack, |object| object) {
                self.scan(object);
            } else if let Some(elements) = self.arrays.pop() {
                self.scan_elements(elements);
            } else {
                return;
            }
        }
    }

    #[inline(always)]
    fn scan(&mut self, object: Object) {
        if self.live.is_marked(object.0) {
            return;
        }
        let header = object.header();
        let shape = header.shape();
        if self.large.contains(&object.0) {
            object.set_header(header.with(Header::MARKED));
            self.live.mark(object.0, size_of::<Header>());
        } else {
            self.live.mark(object.0, object.size(shape));
        }
        if header.class() >= self.first_mortal_class {
            self.push(header.mirror());
        }
        object.for_each_field(shape, |slot| self.push(slot.load()));
        if shape.kind != ShapeKind::Instance {
            self.scan_elements(object.elements(shape));
            if let Some(referent) = object.referent(shape).map(Slot::load)
                && !self.is_alive(referent)
                && !self.discovery().discover(object, shape.kind)
            {
                self.stack.push(referent);
            }
        }
    }

    fn scan_elements(&mut self, elements: Range<usize>) {
        let end = elements.end.min(elements.start + PIECE);
        if end < elements.end {
            self.arrays.push(end..elements.end);
        }
        slots(elements.start..end).rev().for_each(|slot| self.push(slot.load()));
    }
}

impl Marking for Marker<'_> {
    fn is_marked(&self, address: usize) -> bool {
        self.is_alive(Object(address))
    }

    fn mark(&mut self, address: usize) {
        if !self.is_alive(Object(address)) {
            self.stack.push(Object(address));
            self.drain();
        }
    }
}

impl Trace for Marker<'_> {
    fn follow_if_alive(&mut self, slot: Slot) -> bool {
        self.is_alive(slot.load())
    }

    fn keep_alive(&mut self, slot: Slot) {
        self.mark(slot.load().0);
    }

    fn discovery(&mut self) -> Discovery<'_> {
        let clears_all_soft_references = self.clears_all_soft_references;
        Discovery { found: &mut self.discovered, policy: self.policy, clears_all_soft_references }
    }
}

/// Where each live object goes.
struct Plan<'a> {
    live: &'a LiveMap,
    /// The objects below this have no garbage before them, and stay. Most long-lived data ends up here.
    dense_end: usize,
    large: Range<usize>,
}

impl Plan<'_> {
    #[inline(always)]
    fn moves(&self, object: Object) -> bool {
        object.0 >= self.dense_end && !self.large.contains(&object.0)
    }

    fn destination(&self, object: Object) -> Object {
        if self.moves(object) { self.live.destination(object) } else { object }
    }

    #[inline(always)]
    fn update_slots(&self, object: Object) {
        object.for_each_slot(object.header().shape(), |slot| {
            let target = slot.load();
            if self.moves(target) {
                slot.store(self.live.destination(target));
            }
        });
    }

    /// Appends the live objects of `source` to the old space.
    fn compact(&self, mut source: Range<usize>, old: &mut OldSpace) {
        while let Some(run) = self.live.first_run(source.clone()) {
            let to = old.objects().end;
            if to != run.start {
                slide(run.clone(), to);
            }
            let mut object = Object(to);
            while object.0 < to + run.len() {
                self.update_slots(object);
                let end = object.end();
                old.allocate(end - object.0);
                object = Object(end);
            }
            source.start = run.end;
        }
    }
}
