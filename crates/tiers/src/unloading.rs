//! The tiers' part in unloading classes. `docs/class-unloading.md` has the design.
//!
//! Profiles, caches and code keep no class alive; only frames do. The world is stopped for all of this.

use calix_runtime::classes::all_methods;
use calix_runtime::{Root, Thread, World};

use crate::lower::program::Program;
use crate::walker::{self, RawFrame};
use crate::{cache, code_space, guest, host, optimized};

impl RawFrame {
    /// The cells whose objects must stay alive for the frame to go on.
    pub fn anchors(&self) -> impl Iterator<Item = Root> + use<> {
        let (method, of_code) = match self {
            Self::Lower(frame) => (Some(frame.method()), None),
            Self::Native(frame) => (Some(frame.method()), None),
            Self::Optimized(frame) => (None, Some(frame.anchors())),
        };
        let of_method = method.filter(|method| method.is_mortal()).map(|method| method.holder.mirror);
        of_method.into_iter().chain(of_code.into_iter().flatten())
    }
}

pub fn visit_frame_anchors(thread: &Thread, visit: &mut dyn FnMut(Root)) {
    // A deep recursion has many frames of a few pieces of code, which may each have many constants.
    let mut seen = rustc_hash::FxHashSet::default();
    let is_news = |frame: &RawFrame| !matches!(frame, RawFrame::Optimized(frame) if !seen.insert(frame.code_address()));
    walker::frames(thread).filter(is_news).flat_map(|frame| frame.anchors()).for_each(visit);
}

pub fn retire_orphaned_code(world: &World<'_>) {
    optimized::retire_orphaned_code(world.caller());
    cache::restart_trials();
}

/// The dead classes have left the hierarchy, and can still be read.
pub fn forget_dead_classes(world: &World<'_>) {
    all_methods().filter_map(Program::existing).for_each(Program::forget_dead_classes);
    optimized::forget_dead_classes(world);
    host::forget_dead_methods();
    guest::forget_dead_classes();
    cache::forget_dead_classes();
    // SAFETY: a dead class has no frame and no caller, and the world is stopped.
    unsafe { code_space::free_code_of_dead_methods() };
}
