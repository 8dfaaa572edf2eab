//! A young collection copies the live objects of the nursery to a survivor space or, once they have proved
//! long-lived, to the old space. Its roots are the VM's and the slots under dirty cards.
//!
//! The work list holds slots that still refer to condemned objects. The order in which it is worked off decides both
//! the pause and how the program's data lies afterwards. A child that lay close to its parent is in the cache already
//! and was probably made with it, so it is copied next, depth first, and stays close. Any other child would be a
//! cache miss, and goes through a prefetch window.

use std::ops::Range;

use calix_layout::class::{Shape, ShapeKind};

use super::references::{self, Discovered, Discovery, Trace};
use super::window::PrefetchWindow;
use crate::cards::Cards;
use crate::object::{AGES, Header, Object, Slot, objects, slots};
use crate::roots::{ReferencePolicy, Roots};
use crate::spaces::{OldSpace, Spaces};
use crate::x86::prefetch;

/// The slots of a large array or a run of cards are scanned in pieces of this many bytes, to bound the work list.
const PIECE: usize = 1024;
/// Objects are close if they start no more than this many bytes apart.
const CLOSE: usize = 192;

/// When a young object is promoted.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tenuring {
    /// At this age, which is below the last of [`AGES`].
    pub age: usize,
    /// Or once this many bytes have survived.
    pub survivor_size: usize,
}

/// The bytes that a young collection copied.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Survival {
    /// To the survivor space, by their age before it.
    pub kept: [usize; AGES],
    /// To the old space, likewise.
    pub promoted: [usize; AGES],
}

/// Empties eden, which the caller then resets. Returns the references to be enqueued.
pub(crate) fn collect_young(
    spaces: &mut Spaces,
    cards: Cards,
    roots: &mut dyn Roots,
    policy: &dyn ReferencePolicy,
    tenuring: Tenuring,
    eden_used: usize,
) -> (Survival, Vec<Object>) {
    let old_objects = spaces.old.objects();
    let survivors = spaces.nursery.next_survivors();
    let mut worker = Worker {
        condemned: Condemned::new(spaces),
        buffer: survivors..survivors + tenuring.survivor_size,
        tenuring_age: tenuring.age,
        old: &mut spaces.old,
        cards,
        close: Vec::new(),
        distant: Vec::new(),
        reached_large: Vec::new(),
        survival: Survival::default(),
        discovered: Discovered::default(),
        policy,
    };

    // Cards come first: tracing dirties the cards of large objects that it tenures, and they need no second scan.
    let tenured: Vec<_> = spaces.large.objects().filter(|object| object.header().has(Header::TENURED)).collect();
    worker.scan_cards_of_old_space(old_objects);
    for object in tenured {
        worker.scan_cards_of_large(object);
    }
    roots.visit_strong(true, &mut |root| worker.trace_root(root));
    worker.finish_tracing();
    let pending = references::process(&mut worker, |_| ());
    roots.visit_weak(true, &mut |root| *root = worker.survivor_of(Object(*root)).map_or(0, |object| object.0));

    let Worker { buffer, survival, .. } = worker;
    spaces.nursery.flip(survivors..buffer.start, eden_used);
    spaces.large.sweep(cards, Header::MARKED | Header::TENURED);
    (survival, pending)
}

/// The bounds that classify an address.
#[derive(Clone, Copy)]
struct Condemned {
    /// Nothing below this is young.
    large_start: usize,
    nursery_start: usize,
    /// The objects that must move.
    start: usize,
    size: usize,
}

impl Condemned {
    fn new(spaces: &Spaces) -> Condemned {
        let (large, condemned) = (spaces.large.range(), spaces.nursery.condemned());
        Condemned { large_start: large.start, nursery_start: large.end, start: condemned.start, size: condemned.len() }
    }

    #[inline(always)]
    fn contains(self, object: Object) -> bool {
        object.0.wrapping_sub(self.start) < self.size
    }

    /// Whether an object that is not condemned is young, and so needs a dirty card where an old one refers to it.
    fn is_young(self, object: Object) -> bool {
        object.0 >= self.nursery_start || object.0 >= self.large_start && !object.header().has(Header::TENURED)
    }

    fn is_unreached_large(self, object: Object) -> bool {
        (self.large_start..self.nursery_start).contains(&object.0)
            && !object.header().has(Header::TENURED | Header::MARKED)
    }
}

struct Worker<'a> {
    condemned: Condemned,
    /// The free part of the survivor space.
    buffer: Range<usize>,
    tenuring_age: usize,
    old: &'a mut OldSpace,
    cards: Cards,
    close: Vec<Slot>,
    distant: Vec<Slot>,
    /// Large objects that are yet to be scanned.
    reached_large: Vec<Object>,
    survival: Survival,
    discovered: Discovered,
    policy: &'a dyn ReferencePolicy,
}

impl Worker<'_> {
    fn scan_cards_of_old_space(&mut self, mut rest: Range<usize>) {
        while let Some(run) = self.cards.take_dirty_run(rest.clone()) {
            for object in objects(self.old.object_covering(run.start).0..run.end) {
                self.scan_within(object, &run);
                self.drain_if_long();
            }
            rest.start = run.end;
        }
        // The last card may have been cleaned after an object that was promoted into it had dirtied it.
        self.cards.dirty(rest.end);
    }

    fn scan_cards_of_large(&mut self, object: Object) {
        if object.header().shape().kind != ShapeKind::PrimitiveArray {
            let mut rest = object.0..object.end();
            while let Some(run) = self.cards.take_dirty_run(rest.clone()) {
                self.scan_within(object, &run);
                self.drain_if_long();
                rest.start = run.end;
            }
        }
    }

    /// Scans the slots of an old object that lie in `bounds`.
    #[inline]
    fn scan_within(&mut self, object: Object, bounds: &Range<usize>) {
        let shape = object.header().shape();
        object.for_each_field(shape, |slot| {
            if bounds.contains(&slot.0) {
                self.push(slot);
            }
        });
        if shape.kind != ShapeKind::Instance {
            let elements = object.elements(shape);
            let end = elements.end.min(bounds.end);
            for start in (elements.start.max(bounds.start)..end).step_by(PIECE) {
                slots(start..end.min(start + PIECE)).rev().for_each(|slot| self.push(slot));
                self.drain_if_long();
            }
            if let Some(referent) = object.referent(shape).filter(|slot| bounds.contains(&slot.0)) {
                self.scan_referent(object, shape, referent);
            }
        }
    }

    fn trace_root(&mut self, root: &mut usize) {
        let object = Object(*root);
        if self.condemned.contains(object) {
            *root = self.evacuate(object).0;
            self.drain_if_long();
        } else if self.condemned.is_unreached_large(object) {
            self.reach_large(object);
        }
    }

    /// Lets a few slots gather first, so that their prefetches overlap.
    #[inline]
    fn drain_if_long(&mut self) {
        if self.close.len() + self.distant.len() >= 64 {
            self.drain();
        }
    }

    fn finish_tracing(&mut self) {
        self.drain();
        while let Some(object) = self.reached_large.pop() {
            self.scan_within(object, &(object.0..object.end()));
            self.drain();
        }
    }

    #[inline(never)]
    fn drain(&mut self) {
        let mut window = PrefetchWindow::new(Slot(0));
        while let Some(slot) = self.close.pop().or_else(|| window.next(&mut self.distant, Slot::load)) {
            let copy = self.evacuate(slot.load());
            slot.store(copy);
            if slot.0 < self.condemned.nursery_start && copy.0 >= self.condemned.nursery_start {
                self.cards.dirty(slot.0);
            }
        }
    }

    /// Returns the copy of a condemned object, making it if need be.
    #[inline(always)]
    fn evacuate(&mut self, object: Object) -> Object {
        let header = object.header();
        if let Some(copy) = header.forwardee() {
            return copy;
        }
        let shape = header.shape();
        let is_instance = shape.kind == ShapeKind::Instance;
        let size = if is_instance { shape.size as usize } else { object.size(shape) };
        let age = header.age();
        let copy = if age < self.tenuring_age && self.buffer.start + size <= self.buffer.end {
            let copy = object.copy_with_slack(size, self.buffer.start);
            copy.set_header(header.older());
            self.buffer.start += size;
            self.survival.kept[age] += size;
            copy
        } else {
            self.survival.promoted[age] += size;
            object.copy_with_slack(size, self.old.allocate(size))
        };
        object.set_header(Header::forwarding_to(copy));
        copy.for_each_field(shape, |slot| self.push_from(object, slot));
        if !is_instance && shape.kind != ShapeKind::PrimitiveArray {
            self.scan_beyond_fields(object, copy, shape);
        }
        copy
    }

    #[inline(never)]
    fn scan_beyond_fields(&mut self, original: Object, copy: Object, shape: &Shape) {
        slots(copy.elements(shape)).rev().for_each(|slot| self.push_from(original, slot));
        if let Some(referent) = copy.referent(shape) {
            self.scan_referent(copy, shape, referent);
        }
    }

    fn scan_referent(&mut self, reference: Object, shape: &Shape, referent: Slot) {
        if !self.follow_if_alive(referent) && !self.discovery().discover(reference, shape.kind) {
            self.push(referent);
        }
    }

    #[inline(always)]
    fn push(&mut self, slot: Slot) {
        self.push_from(Object(0), slot);
    }

    /// Sees to a slot of the object that lay at `parent`: a condemned target is listed, and an old one needs nothing.
    #[inline(always)]
    fn push_from(&mut self, parent: Object, slot: Slot) {
        let object = slot.load();
        if self.condemned.contains(object) {
            prefetch(object.0);
            let is_close = (object.0 + CLOSE).wrapping_sub(parent.0) <= 2 * CLOSE;
            std::hint::select_unpredictable(is_close, &mut self.close, &mut self.distant).push(slot);
        } else if object.0 >= self.condemned.large_start {
            self.scan_unmoving(slot, object);
        }
    }

    #[cold]
    fn scan_unmoving(&mut self, slot: Slot, object: Object) {
        if self.condemned.is_unreached_large(object) {
            self.reach_large(object);
        }
        self.remember(slot, object);
    }

    /// Only a primitive array ages, because any other large object would be scanned whole at each age.
    fn reach_large(&mut self, object: Object) {
        let header = object.header().with(Header::MARKED);
        let has_slots = header.shape().kind != ShapeKind::PrimitiveArray;
        let stays_young = !has_slots && header.age() < self.tenuring_age.max(2);
        object.set_header(if stays_young { header.older() } else { header.with(Header::TENURED) });
        if has_slots {
            self.cards.clean(object.0..object.end());
            self.reached_large.push(object);
        }
    }

    fn remember(&self, slot: Slot, object: Object) {
        if slot.0 < self.condemned.nursery_start && self.condemned.is_young(object) {
            self.cards.dirty(slot.0);
        }
    }

    /// Where an object is now, unless nothing has reached it so far. Null counts as alive.
    fn survivor_of(&self, object: Object) -> Option<Object> {
        if self.condemned.contains(object) {
            object.header().forwardee()
        } else {
            (!self.condemned.is_unreached_large(object)).then_some(object)
        }
    }
}

impl Trace for Worker<'_> {
    fn follow_if_alive(&mut self, slot: Slot) -> bool {
        let Some(object) = self.survivor_of(slot.load()) else { return false };
        slot.store(object);
        self.remember(slot, object);
        true
    }

    fn keep_alive(&mut self, slot: Slot) {
        self.push(slot);
        self.finish_tracing();
    }

    fn discovery(&mut self) -> Discovery<'_> {
        Discovery { found: &mut self.discovered, policy: self.policy, clears_all_soft_references: false }
    }
}
