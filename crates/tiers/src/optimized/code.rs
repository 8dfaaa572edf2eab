//! Installed code.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use calix_classfile::VmAnnotations;
use calix_code::{Dependency, Sites, Target};
use calix_runtime::classes::lock_hierarchy;
use calix_runtime::{Counter, Root, Thread, World};
use rustc_hash::FxHashSet;

use super::frozen::Frozen;
use super::{Entry, Frame, anchors, dependencies, guest, history, redefinition, stubs};
use crate::code_space::{Blob, BlobKind, Reservation};
use crate::host::{EndlessWait, Product, Tables};
use crate::listener::{CompilationId, EventKind};

/// Retired code that may still have activations.
static RETIRED: Mutex<Vec<&'static Code>> = Mutex::new(Vec::new());
/// Looking for activations stops the world, so it waits until there is this much to gain.
const SWEEP_BATCH: usize = 256;

/// What the runtime keeps beside the instructions of one compilation.
pub struct Code {
    pub(crate) id: CompilationId,
    pub(super) entry: Entry,
    pub(super) start: usize,
    pub(super) frame_size: usize,
    pub(super) sites: Sites,
    pub(super) tables: Tables,
    pub(super) mortal_mirrors: Box<[Root]>,
    pub(super) endless_waits: Box<[EndlessWait]>,
    pub(super) dependencies: Box<[Dependency]>,
    /// The failures of guards that did not ask for a new compilation.
    tolerated_failures: AtomicU32,
    is_retired: AtomicBool,
    pub(super) frozen: Frozen,
}

impl std::fmt::Display for Code {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.entry.fmt(f)
    }
}

/// Why finished code was thrown away.
pub(super) enum Rejection {
    /// A class was loaded or redefined, or a call site changed during the compilation.
    Outdated,
    NoSpace,
}

impl Code {
    /// Puts the code in the code space and makes it current.
    pub(super) fn install(
        t: &mut Thread,
        id: CompilationId,
        entry: Entry,
        Product { code: mut compiled, mut tables, endless_waits, minutes, source }: Product,
    ) -> Result<&'static Code, Rejection> {
        // Whatever breaks a dependency holds this lock too, so it either shows now or finds the code registered.
        let _hierarchy = lock_hierarchy(t);
        let facts_hold = compiled.dependencies.iter().all(|fact| crate::host::holds(t, fact, &tables))
            && !tables.finals.iter().any(|field| field.is_exposed());
        let room = match facts_hold && !redefinition::is_outdated(entry, &tables) {
            true => Reservation::new(compiled.bytes.len()).ok_or(Rejection::NoSpace),
            false => Err(Rejection::Outdated),
        };
        let room = room.inspect_err(|_| tables.free(t))?;
        let mortal_mirrors = anchors::weaken(t, &mut tables);
        compiled.relocate(room.start() as u32, |target| match target {
            Target::Class(id) => tables.classes[id.index()].address(),
            Target::Method(id) => tables.methods[id.index()].address(),
            Target::Root(id) => tables.objects[id.index()].address(),
            Target::Stub(stub) => stubs::get().address(stub) as u32,
            Target::Code => room.start() as u32,
            Target::Address(address) => address,
        });
        let code: &'static Code = Box::leak(Box::new(Code {
            id,
            entry,
            start: room.start(),
            frame_size: compiled.frame_size as usize,
            sites: compiled.sites,
            tables,
            mortal_mirrors,
            endless_waits,
            dependencies: compiled.dependencies.into(),
            tolerated_failures: AtomicU32::new(0),
            is_retired: AtomicBool::new(false),
            frozen: Frozen::default(),
        }));
        room.install(BlobKind::Optimized(code), &compiled.bytes, format_args!("{entry} [optimized]"), source.as_ref());
        if let Some(minutes) = minutes {
            t.safe(|| minutes.announce(code.start, &compiled.bytes));
        }
        dependencies::register(t, code);
        if let Some(previous) = history::make_current(t, code) {
            previous.retire(t, "a later tier has taken its place", || EventKind::Retired);
        }
        Counter::OptimizedCodeBytes.add(compiled.bytes.len() as u64);
        Ok(code)
    }

    /// Lets nothing enter the code again, and sends the method back to earn a new compilation.
    pub(super) fn retire(&'static self, t: &Thread, why: impl std::fmt::Display, event: impl FnOnce() -> EventKind) {
        if !self.is_retired.swap(true, Ordering::AcqRel) {
            // Whoever searches all code must find it in one list or the other.
            RETIRED.lock().unwrap().push(self);
            history::note_retirement(t, self);
            self.entry.log(format_args!("made not entrant: {why}"));
            self.entry.tell(self.id, event);
        }
    }

    /// Counts a deoptimization that was expected to be rare, and tells whether there have been too many.
    pub(super) fn wear(&self) -> bool {
        const TOLERANCE: u32 = 100;

        self.tolerated_failures.fetch_add(1, Ordering::Relaxed) >= TOLERANCE << history::retirements(self.entry).min(20)
    }

    /// Whether a call that returns to this address of the code has a site.
    pub(crate) fn stops_at(&self, return_address: usize) -> bool {
        self.sites.at_return((return_address - self.start) as u32).is_some()
    }

    pub(super) fn is(&self, other: &Code) -> bool {
        std::ptr::eq(self, other)
    }

    /// # Safety
    /// The code is retired and unregistered, and no stack holds it.
    unsafe fn free(&'static self, t: &Thread) {
        guest::forget(t, self);
        self.tables.free(t);
        self.frozen.free(t);
        let blob = Blob::containing(self.start).expect("the code is installed");
        // SAFETY: nothing leads to the code any more, and `install` leaked the box.
        unsafe {
            blob.free();
            drop(Box::from_raw(std::ptr::from_ref(self).cast_mut()));
        }
    }
}

pub(super) fn retired() -> Vec<&'static Code> {
    RETIRED.lock().unwrap().clone()
}

/// Frees the retired code that has no activations, if enough has been retired.
pub(super) fn sweep(t: &mut Thread) {
    if RETIRED.lock().unwrap().iter().filter(|code| !code.frozen.may_have_frames()).count() < SWEEP_BATCH {
        return;
    }
    let _hierarchy = lock_hierarchy(t);
    let inactive = t.stop_the_world(take_inactive);
    free_all(t, inactive);
}

/// Retired code that no frame has and no thread can enter. Whoever took it holds the hierarchy lock.
pub(super) struct Inactive(Vec<&'static Code>);

pub(super) fn take_inactive(world: &World<'_>) -> Inactive {
    // A thread never stops between reading the address of code and entering it.
    let active: FxHashSet<usize> = activations(world).map(|frame| frame.code.start).collect();
    let is_inactive = |code: &mut &Code| !active.contains(&code.start) && !code.frozen.may_have_frames();
    Inactive(RETIRED.lock().unwrap().extract_if(.., is_inactive).collect())
}

pub(super) fn free_all(t: &Thread, Inactive(dead): Inactive) {
    dependencies::unregister(&dead);
    for code in dead {
        // SAFETY: the code is inactive.
        unsafe { code.free(t) };
    }
}

/// Makes every other thread forget that an arena was alive, if its running code may have checked one. Older frames
/// forget at their calls.
pub fn deoptimize_scoped_accesses(world: &World<'_>) {
    let others = world.threads().filter(|&thread| !std::ptr::eq(thread, world.caller()));
    let has_access =
        |frame: &Frame| frame.code.tables.methods.iter().any(|it| it.annotations.contains(VmAnnotations::SCOPED));
    others.filter_map(|thread| Frame::all_of(thread).next()).filter(has_access).for_each(Frame::doom);
}

/// Every optimized frame of every thread.
fn activations<'w>(world: &'w World<'_>) -> impl Iterator<Item = Frame> + 'w {
    world.threads().flat_map(Frame::all_of)
}
