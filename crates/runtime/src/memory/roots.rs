//! The VM's roots, in the parts that the collector's workers share out.

use calix_heap::{Marking, RootVisitor, Roots};

use crate::metadata::mortal;
use crate::{Obj, World, engine};

/// The root cells, and then each thread.
pub(super) struct VmRoots<'a, 't>(pub &'a World<'t>);

// SAFETY: the world is stopped, and only one worker at a time looks at a thread. Cells are behind locks. A walk
// of a stack may fill in reference maps, which it allocates under their arena's lock and publishes atomically.
unsafe impl Sync for VmRoots<'_, '_> {}

const CELL_PARTS: usize = 2;

impl Roots for VmRoots<'_, '_> {
    fn parts(&self) -> usize {
        CELL_PARTS + self.0.threads().len()
    }

    fn visit_strong(&self, part: usize, only_young: bool, visit: RootVisitor<'_>) {
        match part {
            0 => self.0.visit_strong_cells(only_young, visit),
            1 if only_young => self.0.visit_young_tentative_cells(visit),
            1 => {}
            _ => {
                let thread = self.0.thread(part - CELL_PARTS);
                thread.visit_own_roots(visit);
                if thread.last_java_sp() != 0 {
                    engine().visit_frame_roots(thread, visit);
                }
            }
        }
    }

    fn visit_weak(&self, only_young: bool, visit: RootVisitor<'_>) {
        self.0.visit_weak_roots(only_young, visit);
    }

    fn first_mortal_class(&self) -> usize {
        mortal::floor()
    }

    /// What the thread's running code needs.
    fn visit_anchors(&self, part: usize, visit: &mut dyn FnMut(usize)) {
        if let Some(thread) = part.checked_sub(CELL_PARTS).map(|index| self.0.thread(index)) {
            engine().visit_frame_anchors(thread, &mut |root| visit(Obj::address_of(root.get(thread))));
        }
    }

    /// What the classes that are alive hold.
    fn mark_implied(&self, marking: &mut dyn Marking) {
        mortal::mark_live_arenas(self.0.caller(), marking);
    }
}

impl World<'_> {
    /// Visits each strong root once. With `only_young`, it may pass over those that hold old objects.
    pub fn visit_strong_roots(&self, only_young: bool, visit: RootVisitor<'_>) {
        let roots = VmRoots(self);
        (0..roots.parts()).for_each(|part| roots.visit_strong(part, only_young, visit));
    }
}
