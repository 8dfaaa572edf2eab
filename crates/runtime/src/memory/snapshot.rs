//! The heap's part in a snapshot.

use calix_heap::{Crew, Effort, Frozen, RootVisitor, Roots};

use super::roots::VmRoots;
use super::{heap, references};
use crate::{Thread, World};

/// Keeps only what the root cells lead to, packed at the start of the heap.
///
/// # Safety
/// The world must never start again.
pub(crate) unsafe fn freeze(world: &World<'_>) -> Frozen {
    world.threads().for_each(Thread::retire_allocation_buffer);
    let cells = Cells(VmRoots(world));
    // SAFETY: the world is stopped and the buffers are retired. No thread will use its references again.
    unsafe {
        heap().collect(Effort::Full, &cells, &references::Policy::now(), &Crew::new(1));
        heap().freeze(&cells)
    }
}

/// # Safety
/// As for `Heap::adopt`.
pub(crate) unsafe fn adopt(size: usize, index: &[u8]) {
    // SAFETY: passed on to the caller.
    unsafe { heap().adopt(size, index) }
}

struct Cells<'a, 't>(VmRoots<'a, 't>);

impl Roots for Cells<'_, '_> {
    fn parts(&self) -> usize {
        1
    }

    fn visit_strong(&self, _part: usize, only_young: bool, visit: RootVisitor<'_>) {
        let Cells(VmRoots(world)) = self;
        world.visit_strong_cells(only_young, visit);
    }

    fn visit_weak(&self, only_young: bool, visit: RootVisitor<'_>) {
        self.0.visit_weak(only_young, visit);
    }
}
