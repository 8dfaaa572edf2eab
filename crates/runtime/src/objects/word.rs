//! A word outside the heap that holds a reference.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use calix_heap::RootVisitor;

use crate::{Obj, Thread};

/// A full-width reference or null. Whoever owns a word shows it to the collector.
#[derive(Default)]
#[repr(transparent)]
pub(crate) struct RootWord(pub(super) AtomicUsize);

impl RootWord {
    pub(crate) fn holding(object: Obj<'_>) -> RootWord {
        RootWord::of(Some(object))
    }

    pub(crate) fn of(object: Option<Obj<'_>>) -> RootWord {
        RootWord(AtomicUsize::new(Obj::address_of(object)))
    }

    #[inline]
    pub(crate) fn get<'t>(&self, t: &'t Thread) -> Option<Obj<'t>> {
        // SAFETY: a word only takes objects, and the collector keeps it current.
        unsafe { Obj::from_address(t, self.0.load(Acquire)) }
    }

    #[inline]
    pub(crate) fn set(&self, object: Option<Obj<'_>>) {
        self.0.store(Obj::address_of(object), Release);
    }

    #[inline]
    pub(crate) fn is_null(&self) -> bool {
        self.0.load(Relaxed) == 0
    }

    #[inline]
    pub(crate) fn visit(&self, visit: RootVisitor<'_>) {
        if !self.is_null() {
            // SAFETY: the world is stopped, so nothing else uses the word.
            visit(unsafe { &mut *self.0.as_ptr() });
        }
    }
}
