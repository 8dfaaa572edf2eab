//! Marking. Workers race only for an object's first bit in the map, and the one that sets it scans the object.

use std::ops::Range;

use calix_layout::class::ShapeKind;

use super::LiveMap;
use crate::collect::Context;
use crate::collect::references::{Discovery, Trace};
use crate::collect::window::PrefetchWindow;
use crate::object::{Header, Object, Slot, slots};
use crate::parallel::{Team, Tracer, Worklist};
use crate::roots::{Marking, Roots};

/// Marks all that is alive, and clears the weak roots to the rest. Returns the references to be enqueued.
pub(super) fn mark(live: &LiveMap, large: Range<usize>, cx: Context<'_>, clears_all_soft: bool) -> Vec<Object> {
    let Context { roots, policy, crew, .. } = cx;
    let (discovery, team) = (&Discovery::new(policy, clears_all_soft), Team::new(crew, roots.parts()));
    let first_mortal_class = roots.first_mortal_class();
    let new_marker = |list| Marker {
        list,
        live,
        large: large.clone(),
        first_mortal_class,
        roots,
        discovery,
        discovered: Vec::new(),
    };
    let lead = |marker: &mut Marker<'_>| {
        marker.finish();
        roots.mark_implied(marker);
        let pending = discovery.process(marker, |marker| roots.mark_implied(marker));
        roots.visit_weak(false, &mut |root| {
            if !marker.is_alive(Object(*root)) {
                *root = 0;
            }
        });
        pending
    };
    team.trace(new_marker, lead, drop)
}

struct Marker<'a> {
    /// Objects that were unmarked when they were listed.
    list: Worklist<'a, Object>,
    live: &'a LiveMap,
    large: Range<usize>,
    first_mortal_class: usize,
    roots: &'a dyn Roots,
    discovery: &'a Discovery<'a>,
    discovered: Vec<Object>,
}

impl<'a> Tracer<'a> for Marker<'a> {
    type Item = Object;

    fn list(&mut self) -> &mut Worklist<'a, Object> {
        &mut self.list
    }

    fn perform(&mut self, part: usize) {
        self.roots.visit_strong(part, false, &mut |root| self.push(Object(*root)));
        self.roots.visit_anchors(part, &mut |address| self.push(Object(address)));
    }

    fn drain(&mut self) {
        let mut window = PrefetchWindow::new(Object(0));
        loop {
            self.list.share();
            if let Some(object) = window.next(&mut self.list.distant, |object| object) {
                self.scan(object);
            } else if let Some(piece) = self.list.next_piece() {
                self.scan_piece(piece);
            } else {
                return self.discovery.report(&mut self.discovered);
            }
        }
    }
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
            self.list.distant.push(object);
        }
    }

    #[inline(always)]
    fn scan(&mut self, object: Object) {
        let header = object.header();
        let shape = header.shape();
        let is_large = self.large.contains(&object.0);
        let size = if is_large { size_of::<Header>() } else { object.size(shape) };
        if !self.live.mark(object.0, size, self.list.is_alone()) {
            return;
        }
        if is_large {
            object.set_header(header.with(Header::MARKED));
        }
        self.list.spend(size);
        if header.class() >= self.first_mortal_class {
            self.push(header.mirror());
        }
        object.for_each_field(shape, |slot| self.push(slot.load()));
        if shape.kind != ShapeKind::Instance {
            let piece = self.list.first_piece(object.elements(shape));
            self.scan_piece(piece);
            if let Some(referent) = object.referent(shape).map(Slot::load).filter(|&it| !self.is_alive(it)) {
                if self.discovery.is_strong(object, shape.kind) {
                    self.list.distant.push(referent);
                } else {
                    self.discovered.push(object);
                }
            }
        }
    }

    fn scan_piece(&mut self, elements: Range<usize>) {
        slots(elements).rev().for_each(|slot| self.push(slot.load()));
    }
}

impl Marking for Marker<'_> {
    fn is_marked(&self, address: usize) -> bool {
        self.is_alive(Object(address))
    }

    fn reach(&mut self, address: usize) {
        self.push(Object(address));
    }

    fn trace(&mut self) {
        self.finish();
    }
}

impl Trace for Marker<'_> {
    fn follow_if_alive(&mut self, slot: Slot) -> bool {
        self.is_alive(slot.load())
    }

    fn keep_alive(&mut self, slots: Vec<Slot>) {
        slots.into_iter().for_each(|slot| self.push(slot.load()));
        self.finish();
    }
}
