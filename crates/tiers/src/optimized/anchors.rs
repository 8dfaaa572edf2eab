//! Code keeps neither its constants nor its classes alive. Its frames do, and it is retired when one has died.

use calix_runtime::classes::is_unloading;
use calix_runtime::{Root, Thread, World};

use super::{Code, Frame, code, history, promotion, queue};
use crate::host::Tables;
use crate::listener::EventKind;

/// Moves the constants that strong cells hold to tentative ones, and gives the cells of the mirrors of all mortal classes.
pub(super) fn weaken(t: &Thread, tables: &mut Tables) -> Box<[Root]> {
    for root in tables.objects.iter_mut().filter(|root| is_unloading() && !root.is_weak()) {
        std::mem::replace(root, Root::new_tentative(root.get(t))).free(t);
    }
    let classes = tables.classes.iter().copied().chain(tables.methods.iter().map(|method| method.holder));
    let mut mirrors: Vec<_> = classes.filter(|class| class.is_mortal()).map(|class| class.mirror).collect();
    mirrors.sort_unstable_by_key(|mirror| mirror.address());
    mirrors.dedup();
    mirrors.into()
}

impl Code {
    fn anchors(&'static self) -> impl Iterator<Item = Root> + Clone {
        self.tables.objects.iter().chain(&self.mortal_mirrors).copied()
    }
}

impl Frame {
    pub(crate) fn anchors(self) -> impl Iterator<Item = Root> + Clone {
        self.code.anchors()
    }

    pub(crate) fn code_address(self) -> usize {
        self.code.start
    }
}

/// Such code has no frames, and must not run again.
pub fn retire_orphaned_code(t: &Thread) {
    for code in history::current_code().into_iter().filter(|code| code.anchors().any(Root::is_null)) {
        code.retire(t, "a class or a constant of it has died", || EventKind::Retired);
        history::excuse_retirement(code.entry);
    }
}

/// The caller holds the hierarchy lock.
pub fn forget_dead_classes(world: &World<'_>) {
    code::free_all(world.caller(), code::take_inactive(world));
    history::forget_dead_methods();
    promotion::forget_dead_methods();
    queue::forget_dead_classes();
}
