//! Decides the fate of weakly held objects once all strongly reachable ones are known.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use calix_layout::class::ShapeKind;

use crate::object::{Object, Slot};
use crate::roots::ReferencePolicy;

/// What reference processing needs of a collection.
pub(super) trait Trace {
    /// If the slot's object was reached, makes the slot follow it and returns true.
    fn follow_if_alive(&mut self, slot: Slot) -> bool;

    /// Reaches the slots' objects and all that they lead to.
    fn keep_alive(&mut self, slots: Vec<Slot>);
}

/// The live references whose referents may be dead.
pub(super) struct Discovery<'a> {
    policy: &'a dyn ReferencePolicy,
    clears_all_soft_references: bool,
    found: Mutex<Vec<Object>>,
    /// Set once finalizable objects are traced. What they hold, in whatever way, stays until they are gone.
    is_closed: AtomicBool,
}

impl<'a> Discovery<'a> {
    pub fn new(policy: &'a dyn ReferencePolicy, clears_all_soft_references: bool) -> Self {
        Discovery { policy, clears_all_soft_references, found: Mutex::default(), is_closed: false.into() }
    }

    /// Whether a reference's referent is to be traced like any field. If not, the reference must be reported.
    pub fn is_strong(&self, reference: Object, kind: ShapeKind) -> bool {
        match kind {
            _ if self.is_closed.load(Relaxed) => true,
            ShapeKind::SoftReference => !self.clears_all_soft_references && self.policy.is_recently_used(reference.0),
            ShapeKind::FinalReference => self.policy.is_finalizing(reference.0),
            _ => false,
        }
    }

    /// Takes the references that a worker has found.
    pub fn report(&self, references: &mut Vec<Object>) {
        if !references.is_empty() {
            self.found.lock().unwrap().append(references);
        }
    }

    /// Clears the references to dead objects, revives finalizable ones, and returns the references to be enqueued.
    ///
    /// `after_revival` may reach what the revived objects imply.
    pub fn process<T: Trace>(&self, trace: &mut T, after_revival: impl FnOnce(&mut T)) -> Vec<Object> {
        self.is_closed.store(true, Relaxed);
        let found = std::mem::take(&mut *self.found.lock().unwrap());
        let (mut pending, mut finalizable, mut phantoms) = (Vec::new(), Vec::new(), Vec::new());
        for reference in found {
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
            trace.keep_alive(finalizable);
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
}
