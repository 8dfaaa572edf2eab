//! Decides the fate of weakly held objects once all strongly reachable ones are known.

use calix_layout::class::ShapeKind;

use crate::object::{Object, Slot};
use crate::roots::ReferencePolicy;

/// What reference processing needs of a collection.
pub(super) trait Trace {
    /// If the slot's object was reached, makes the slot follow it and returns true.
    fn follow_if_alive(&mut self, slot: Slot) -> bool;

    /// Reaches the slot's object and all that it leads to.
    fn keep_alive(&mut self, slot: Slot);

    fn discovery(&mut self) -> Discovery<'_>;
}

/// The live references whose referents may be dead.
#[derive(Default)]
pub(super) struct Discovered {
    references: Vec<Object>,
    /// Set once finalizable objects are traced. What they hold, in whatever way, stays until they are gone.
    is_closed: bool,
}

pub(super) struct Discovery<'a> {
    pub found: &'a mut Discovered,
    pub policy: &'a dyn ReferencePolicy,
    pub clears_all_soft_references: bool,
}

impl Discovery<'_> {
    /// Notes a reference for [`process`], or returns false if its referent is to be traced like any field.
    pub fn discover(self, reference: Object, kind: ShapeKind) -> bool {
        let is_strong = match kind {
            _ if self.found.is_closed => true,
            ShapeKind::SoftReference => !self.clears_all_soft_references && self.policy.is_recently_used(reference.0),
            ShapeKind::FinalReference => self.policy.is_finalizing(reference.0),
            _ => false,
        };
        if !is_strong {
            self.found.references.push(reference);
        }
        !is_strong
    }
}

/// Clears the references to dead objects, revives finalizable ones, and returns the references to be enqueued.
///
/// `after_revival` may reach what the revived objects imply.
pub(super) fn process<T: Trace>(trace: &mut T, after_revival: impl FnOnce(&mut T)) -> Vec<Object> {
    let found = std::mem::replace(trace.discovery().found, Discovered { references: Vec::new(), is_closed: true });
    let (mut pending, mut finalizable, mut phantoms) = (Vec::new(), Vec::new(), Vec::new());
    for reference in found.references {
        let shape = reference.header().shape();
        let referent = reference.referent(shape).expect("only references are discovered");
        if trace.follow_if_alive(referent) {
            continue;
        }
        match shape.kind {
            ShapeKind::PhantomReference => {
                phantoms.push((reference, referent));
                continue;
            }
            ShapeKind::FinalReference => finalizable.push(referent),
            _ => referent.store(Object(0)),
        }
        pending.push(reference);
    }
    if !finalizable.is_empty() {
        finalizable.into_iter().for_each(|referent| trace.keep_alive(referent));
        after_revival(trace);
    }
    for (reference, referent) in phantoms {
        if !trace.follow_if_alive(referent) {
            referent.store(Object(0));
            pending.push(reference);
        }
    }
    pending
}
