//! One worker of a young collection.
//!
//! Its list holds slots that still refer to condemned objects. The order in which it is worked off decides both the
//! pause and how the program's data lies afterwards. A child that lay close to its parent is in the cache already and
//! was probably made with it, so it is copied next, depth first, and stays close. Any other child would be a cache
//! miss, and goes through a prefetch window.
//!
//! Workers race only for headers. The one that forwards an object copies and scans it; the others need nothing but
//! the address, and do not wait. So each slot is listed once, and belongs to whoever has it on their list.

use std::ops::Range;

use calix_layout::class::{Shape, ShapeKind};

use super::buffer::Buffer;
use super::{Condemned, Survival, Task, Young};
use crate::cards::Cards;
use crate::collect::references::Trace;
use crate::collect::window::PrefetchWindow;
use crate::object::{AGES, Header, Object, Slot, objects, slots};
use crate::parallel::{Tracer, Worklist};
use crate::x86::prefetch;

/// Objects are close if they start no more than this many bytes apart.
const CLOSE: usize = 192;
/// Stands for a parent that nothing is close to.
const FAR_AWAY: Object = Object(0);

pub(super) struct Copier<'a> {
    young: &'a Young<'a>,
    condemned: Condemned,
    tenuring_age: usize,
    cards: Cards,
    list: Worklist<'a, Slot>,
    survivors: Buffer<'a>,
    promoted: Buffer<'a>,
    /// Large objects that are yet to be scanned.
    reached_large: Vec<Object>,
    discovered: Vec<Object>,
    survival: Survival,
}

impl<'a> Tracer<'a> for Copier<'a> {
    type Item = Slot;

    fn list(&mut self) -> &mut Worklist<'a, Slot> {
        &mut self.list
    }

    fn perform(&mut self, task: usize) {
        match self.young.tasks[task] {
            Task::Roots(part) => self.young.cx.roots.visit_strong(part, true, &mut |root| self.trace_root(root)),
            Task::Slots(ref bounds) => self.scan_old(bounds),
            Task::Cards(ref stripe) => self.scan_cards(stripe, Self::scan_old),
            Task::CardsOf(object, ref stripe) => self.scan_cards(stripe, |copier, run| copier.scan_within(object, run)),
        }
    }

    fn drain(&mut self) {
        self.copy_listed();
        while let Some(object) = self.reached_large.pop() {
            self.scan_within(object, &(object.0..object.end()));
            self.copy_listed();
        }
        self.young.discovery.report(&mut self.discovered);
    }
}

impl<'a> Copier<'a> {
    pub fn new(young: &'a Young<'a>, list: Worklist<'a, Slot>) -> Self {
        Copier {
            young,
            condemned: young.condemned,
            tenuring_age: young.tenuring_age,
            cards: young.cx.cards,
            list,
            survivors: Buffer::new(&young.survivors),
            promoted: Buffer::new(&young.promoted),
            reached_large: Vec::new(),
            discovered: Vec::new(),
            survival: Survival::default(),
        }
    }

    /// Adds what this worker has copied to `total`.
    pub fn retire(self, total: &mut Survival) {
        self.survivors.retire();
        self.promoted.retire();
        for age in 0..AGES {
            total.kept[age] += self.survival.kept[age];
            total.promoted[age] += self.survival.promoted[age];
        }
    }

    fn scan_cards(&mut self, stripe: &Range<usize>, scan: impl Fn(&mut Self, &Range<usize>)) {
        for run in self.cards.take_dirty_runs(stripe.clone()) {
            scan(self, &run);
            self.list.spend(run.len());
            self.list.share();
        }
    }

    /// Scans the slots in a part of the old space that starts on a card.
    fn scan_old(&mut self, bounds: &Range<usize>) {
        for object in objects(self.young.old.covering(bounds.start)..bounds.end) {
            self.scan_within(object, bounds);
        }
    }

    /// Scans those slots of an unmoving object that lie in `bounds`.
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
            let piece = self.list.first_piece(elements.start.max(bounds.start)..elements.end.min(bounds.end));
            self.scan_piece(FAR_AWAY, piece);
            if let Some(referent) = object.referent(shape).filter(|slot| bounds.contains(&slot.0)) {
                self.scan_referent(object, shape, referent);
            }
        }
        if self.list.is_long() {
            self.copy_listed();
        }
    }

    fn trace_root(&mut self, root: &mut usize) {
        let object = Object(*root);
        if self.condemned.contains(object) {
            *root = self.evacuate(object).0;
            if self.list.is_long() {
                self.copy_listed();
            }
        } else if self.condemned.is_unreached_large(object) {
            self.reach_large(object);
        }
    }

    #[inline(never)]
    fn copy_listed(&mut self) {
        let mut window = PrefetchWindow::new(Slot(0));
        loop {
            self.list.share();
            if let Some(slot) = self.list.close.pop().or_else(|| window.next(&mut self.list.distant, Slot::load)) {
                let copy = self.evacuate(slot.load());
                slot.store(copy);
                if slot.0 < self.condemned.nursery_start && copy.0 >= self.condemned.nursery_start {
                    self.cards.dirty(slot.0);
                }
            } else if let Some(piece) = self.list.next_piece() {
                self.scan_piece(FAR_AWAY, piece);
            } else {
                return;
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
        let (age, is_alone) = (header.age(), self.list.is_alone());
        let forward = move |to| object.replace_header(header, Header::forwarding_to(Object(to)), is_alone);
        let copy = if age < self.tenuring_age
            && let Some(to) = self.survivors.allocate(size, forward)
        {
            self.survival.kept[age] += size;
            object.copy(header.older(), size, to)
        } else if let Some(copy) = object.header().forwardee() {
            return copy;
        } else if let Some(to) = self.promoted.allocate(size, forward) {
            self.survival.promoted[age] += size;
            self.young.old.cover(to..to + size);
            object.copy(header, size, to)
        } else {
            return object.header().forwardee().expect("the old space has room, so another worker came first");
        };
        self.list.spend(size);
        copy.for_each_field(shape, |slot| self.push_from(object, slot));
        if !is_instance && shape.kind != ShapeKind::PrimitiveArray {
            self.scan_beyond_fields(object, copy, shape);
        }
        copy
    }

    #[inline(never)]
    fn scan_beyond_fields(&mut self, original: Object, copy: Object, shape: &Shape) {
        let piece = self.list.first_piece(copy.elements(shape));
        self.scan_piece(original, piece);
        if let Some(referent) = copy.referent(shape) {
            self.scan_referent(copy, shape, referent);
        }
    }

    #[inline]
    fn scan_piece(&mut self, parent: Object, elements: Range<usize>) {
        slots(elements).rev().for_each(|slot| self.push_from(parent, slot));
    }

    fn scan_referent(&mut self, reference: Object, shape: &Shape, referent: Slot) {
        if self.follow_if_alive(referent) {
            return;
        }
        if self.young.discovery.is_strong(reference, shape.kind) {
            self.push(referent);
        } else {
            self.discovered.push(reference);
        }
    }

    #[inline(always)]
    fn push(&mut self, slot: Slot) {
        self.push_from(FAR_AWAY, slot);
    }

    /// Sees to a slot of the object that lay at `parent`: a condemned target is listed, and an old one needs nothing.
    #[inline(always)]
    fn push_from(&mut self, parent: Object, slot: Slot) {
        let object = slot.load();
        if self.condemned.contains(object) {
            prefetch(object.0);
            let is_close = (object.0 + CLOSE).wrapping_sub(parent.0) <= 2 * CLOSE;
            std::hint::select_unpredictable(is_close, &mut self.list.close, &mut self.list.distant).push(slot);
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
        let header = object.header();
        let has_slots = header.shape().kind != ShapeKind::PrimitiveArray;
        let stays_young = !has_slots && header.age() < self.tenuring_age.max(2);
        let reached = if stays_young { header.older() } else { header.with(Header::TENURED) }.with(Header::MARKED);
        let is_first = !header.has(Header::MARKED) && object.replace_header(header, reached, self.list.is_alone());
        if is_first && has_slots {
            self.cards.clean(object.0..object.end());
            self.reached_large.push(object);
        }
    }

    fn remember(&self, slot: Slot, object: Object) {
        if slot.0 < self.condemned.nursery_start && self.condemned.is_young(object) {
            self.cards.dirty(slot.0);
        }
    }
}

impl Trace for Copier<'_> {
    fn follow_if_alive(&mut self, slot: Slot) -> bool {
        let Some(object) = self.condemned.survivor_of(slot.load()) else { return false };
        slot.store(object);
        self.remember(slot, object);
        true
    }

    fn keep_alive(&mut self, slots: Vec<Slot>) {
        slots.into_iter().for_each(|slot| self.push(slot));
        self.finish();
    }
}
