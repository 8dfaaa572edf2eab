//! The heap's part in a snapshot.

use calix_heap::{Effort, Frozen, RootVisitor, Roots};

use super::{heap, references};
use crate::{Thread, World};

/// Keeps only what the root cells lead to, packed at the start of the heap.
///
/// # Safety
/// The world must never start again.
pub(crate) unsafe fn freeze(world: &World<'_>) -> Frozen {
    world.threads().for_each(Thread::retire_allocation_buffer);
    // SAFETY: the world is stopped and the buffers are retired. No thread will use its references again.
    unsafe {
        heap().collect(Effort::Full, &mut Cells(world), &references::Policy::now());
        heap().freeze(&mut Cells(world))
    }
}

/// # Safety
/// As for `Heap::adopt`.
pub(crate) unsafe fn adopt(size: usize, index: &[u8]) {
    // SAFETY: passed on to the caller.
    unsafe { heap().adopt(size, index) }
}

struct Cells<'a, 't>(&'a World<'t>);

impl Roots for Cells<'_, '_> {
    fn visit_strong(&mut self, only_young: bool, visit: RootVisitor<'_>) {
        self.0.visit_strong_cells(only_young, visit);
    }

    fn visit_weak(&mut self, only_young: bool, visit: RootVisitor<'_>) {
        self.0.visit_weak_roots(only_young, visit);
    }
}
