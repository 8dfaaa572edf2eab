//! A young collection copies the live objects of the nursery to a survivor space or, once they have proved
//! long-lived, to the old space. Its roots are the VM's and the slots under dirty cards.

mod buffer;
mod copier;

use std::ops::Range;

use calix_layout::class::ShapeKind;

use self::buffer::Destination;
use self::copier::Copier;
use super::references::Discovery;
use super::{Context, parts};
use crate::cards::CARD_SIZE;
use crate::object::{AGES, Header, Object};
use crate::parallel::{Crew, Team, Tracer};
use crate::spaces::{OldSpace, Spaces};

/// Cards are divided into about this many stripes for each worker, since the dirty ones lie unevenly.
const STRIPES_PER_WORKER: usize = 16;
const SMALLEST_STRIPE: usize = 256 * CARD_SIZE;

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
    cx: Context<'_>,
    tenuring: Tenuring,
    eden_used: usize,
) -> (Survival, Vec<Object>) {
    // Several workers leave gaps, for which a heap that nearly fills its addresses may have no room.
    let has_room =
        spaces.room() >= eden_used + buffer::most_waste(eden_used + spaces.nursery.survivors().len(), cx.crew);
    let crew = if has_room { cx.crew } else { &Crew::new(1) };
    let survivors = spaces.nursery.next_survivors();
    let young = Young {
        cx,
        tasks: tasks(spaces, cx),
        condemned: Condemned::new(spaces),
        tenuring_age: tenuring.age,
        old: &spaces.old,
        survivors: Destination::new(survivors..survivors + tenuring.survivor_size, None),
        promoted: Destination::new(spaces.old.objects().end..spaces.large.range().start, Some(&spaces.old)),
        discovery: Discovery::new(cx.policy, false),
    };

    let mut survival = Survival::default();
    let lead = |copier: &mut Copier<'_>| {
        copier.finish();
        let pending = young.discovery.process(copier, |_| ());
        let survivor_of = |root| young.condemned.survivor_of(Object(root)).map_or(0, |object| object.0);
        cx.roots.visit_weak(true, &mut |root| *root = survivor_of(*root));
        pending
    };
    let team = Team::new(crew, young.tasks.len());
    let pending = team.trace(|list| Copier::new(&young, list), lead, |copier| copier.retire(&mut survival));

    let (survivors_end, old_end) = (young.survivors.top(), young.promoted.top());
    spaces.old.set_end(old_end);
    spaces.nursery.flip(survivors..survivors_end, eden_used);
    spaces.large.sweep(cx.cards, Header::MARKED | Header::TENURED);
    (survival, pending)
}

/// What the workers of a young collection share.
struct Young<'a> {
    cx: Context<'a>,
    tasks: Vec<Task>,
    condemned: Condemned,
    tenuring_age: usize,
    old: &'a OldSpace,
    survivors: Destination<'a>,
    promoted: Destination<'a>,
    discovery: Discovery<'a>,
}

/// Where tracing starts. No two tasks have a root or a card in common.
enum Task {
    Roots(usize),
    /// The dirty cards in a stripe of the old space.
    Cards(Range<usize>),
    /// The same in a large object.
    CardsOf(Object, Range<usize>),
    /// The slots in a part of the old space.
    Slots(Range<usize>),
}

fn tasks(spaces: &Spaces, cx: Context<'_>) -> Vec<Task> {
    let old = spaces.old.objects();
    let stripe = (spaces.used() / (STRIPES_PER_WORKER * cx.crew.size()) + 1).next_multiple_of(SMALLEST_STRIPE);
    // Promotion may dirty the last card, so that is cleaned before any worker starts.
    let last_card = old.end - old.end % CARD_SIZE;
    let mut tasks = Vec::from_iter(cx.cards.take_dirty_runs(last_card..old.end).map(Task::Slots));
    tasks.extend(parts(old.start..last_card, stripe).map(Task::Cards));
    for object in spaces.large.objects() {
        let header = object.header();
        if header.has(Header::TENURED) && header.shape().kind != ShapeKind::PrimitiveArray {
            tasks.extend(parts(object.0..object.end(), stripe).map(|stripe| Task::CardsOf(object, stripe)));
        }
    }
    tasks.extend((0..cx.roots.parts()).map(Task::Roots));
    tasks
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

    /// Where an object is now, unless nothing has reached it so far. Null counts as alive.
    fn survivor_of(self, object: Object) -> Option<Object> {
        if self.contains(object) {
            object.header().forwardee()
        } else {
            (!self.is_unreached_large(object)).then_some(object)
        }
    }
}
