//! Unloading classes, in two steps. `docs/class-unloading.md` has the design.
//!
//! A full collection finds which arenas are dead, and their objects go with it. The metadata cannot: a thread that the
//! collection has stopped may hold the hierarchy lock. It is freed in a later pause, under that lock.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use calix_heap::Effort;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::{hierarchy, lock_hierarchy};
use crate::metadata::{Ptr, Table, mortal};
use crate::{ClassRef, MethodRef, ModuleRef, Thread, World, engine, flags};

/// Mortal arenas may take this much before they cause a collection; after one, twice as much as has survived.
const FIRST_THRESHOLD: usize = 64 << 20;

static THRESHOLD: AtomicUsize = AtomicUsize::new(FIRST_THRESHOLD);
static HAS_DEAD_ARENAS: AtomicBool = AtomicBool::new(false);
static IS_STOPPED: AtomicBool = AtomicBool::new(false);
/// The sets of read modules and of qualified exports that have a mortal module in them.
static MODULE_SETS: Mutex<FxHashSet<Ptr<Table<ModuleRef>>>> = Mutex::new(FxHashSet::with_hasher(FxBuildHasher));
/// The methods that agents have put in place of others, which no class lists.
static REPLACEMENTS: Mutex<Vec<MethodRef>> = Mutex::new(Vec::new());

/// For tools that keep pointers to metadata: from now on, none is freed, and all that is made is permanent.
pub fn stop_unloading() {
    IS_STOPPED.store(true, Relaxed);
}

pub fn is_unloading() -> bool {
    flags().class_unloading && !IS_STOPPED.load(Relaxed)
}

/// The methods of all classes that are alive, in every version.
pub fn all_methods() -> impl Iterator<Item = MethodRef> {
    let declared = hierarchy::all_classes().into_iter().flat_map(|class| class.methods.pointers());
    declared.chain(REPLACEMENTS.lock().unwrap().clone()).filter(|method| !method.is_dead())
}

pub(super) fn note_replacement(method: MethodRef) {
    REPLACEMENTS.lock().unwrap().push(method);
}

/// Adds a module to a set that must not keep it alive.
pub(crate) fn add_weakly(owner: ModuleRef, set: &'static Table<ModuleRef>, module: ModuleRef) {
    set.insert(&owner.loader.arena, module);
    if module.is_mortal() {
        MODULE_SETS.lock().unwrap().insert(Ptr::to(set));
    }
}

impl<T> Ptr<T> {
    /// Keeps `class` loaded for as long as this record lives.
    pub(crate) fn keep_loaded(self, t: &Thread, class: ClassRef) {
        if class.is_mortal() && class.mortal_arena() != self.mortal_arena() {
            self.new_root(Some(class.mirror_object(t)));
        }
    }
}

impl Thread {
    /// Keeps a class loaded until the current scope ends. Returns false if it has died already.
    ///
    /// A class needs this unless it comes from a frame of this thread, from an object that is held, or from the
    /// constants or supertypes of such a class.
    pub fn pin(&self, class: ClassRef) -> bool {
        !class.is_mortal() || self.nullable(class.mirror.get(self)).is_some()
    }

    /// Frees what has died, after a collection if `size` more bytes of metadata call for one.
    pub(crate) fn unload_before_growing(&mut self, size: usize) {
        let wanted = mortal::size() + size;
        let raise = |threshold| (wanted > threshold && !HAS_DEAD_ARENAS.load(Relaxed)).then_some(2 * wanted);
        if THRESHOLD.fetch_update(Relaxed, Relaxed, raise).is_ok() {
            self.collect_now(Effort::Full, "Metadata GC Threshold");
        }
        self.free_dead_classes();
    }

    pub(crate) fn free_dead_classes(&mut self) {
        if !HAS_DEAD_ARENAS.load(Relaxed) || !is_unloading() {
            return;
        }
        let mut constraints = lock_hierarchy(self);
        self.stop_the_world(|world| {
            if !is_unloading() || !HAS_DEAD_ARENAS.swap(false, Relaxed) {
                return;
            }
            hierarchy::remove_dead_classes();
            constraints.remove_dead_loaders();
            REPLACEMENTS.lock().unwrap().retain(|method| !method.is_dead());
            MODULE_SETS.lock().unwrap().retain(|set| {
                set.retain(|module| !module.is_dead());
                !set.is_dead()
            });
            engine().forget_dead_classes(world);
            // SAFETY: those were all the pointers that do not keep their classes alive.
            unsafe { mortal::free_dead_arenas(world.caller()) };
            THRESHOLD.store(FIRST_THRESHOLD.max(2 * mortal::size()), Relaxed);
        });
    }
}

impl World<'_> {
    /// The collection has ended, and the world has not started again.
    pub(crate) fn note_dead_classes(&self) {
        HAS_DEAD_ARENAS.store(mortal::note_dead_arenas(), Relaxed);
        engine().retire_orphaned_code(self);
    }
}
