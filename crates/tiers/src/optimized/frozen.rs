//! What an optimized frame misses while it lies in the heap, where no one looks for activations.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use calix_runtime::{Handle, Root, Thread, well_known};

use super::{Frame, elided_locks};

/// What frozen frames need of their code.
#[derive(Default)]
pub(super) struct Frozen {
    /// A weak cell with an object that each chunk with a frame of the code refers to.
    keeper: OnceLock<Root>,
    /// It is set before the world stops to doom the frames that are on stacks.
    is_invalid: AtomicBool,
}

impl Frozen {
    pub fn invalidate(&self) {
        self.is_invalid.store(true, Relaxed);
    }

    pub fn may_have_frames(&self) -> bool {
        self.keeper.get().is_some_and(|keeper| !keeper.is_null())
    }

    pub fn free(&self, t: &Thread) {
        self.keeper.get().inspect(|keeper| keeper.free(t));
    }
}

impl Frame {
    /// An object that keeps the code, its constants and its classes while it is reachable, or `None` if the heap is full.
    pub(crate) fn keeper(self, t: &mut Thread) -> Option<Handle> {
        let cell = self.code.frozen.keeper.get_or_init(|| Root::new_weak(None));
        cell.handle(t).or_else(|| {
            let keeper = t.try_new_array(well_known().object_array, self.anchors().count() as i32)?;
            self.anchors().enumerate().for_each(|(index, anchor)| keeper.obj(t).set_element(index, anchor.get(t)));
            Some(t.handle(cell.set_if_null(t, keeper.obj(t))))
        })
    }

    /// The frame is being thawed, and will lie `distance` bytes further up.
    pub(crate) fn doom_if_outdated(self, t: &Thread, distance: usize) {
        if self.code.frozen.is_invalid.load(Relaxed) {
            self.doom();
            elided_locks::claim(t, self, self.end().wrapping_add(distance));
        } else if self.code.entry.guest.is_some() && t.has_guest_work() {
            self.doom();
        }
    }
}
