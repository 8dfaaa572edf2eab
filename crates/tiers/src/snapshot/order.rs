//! The order of a snapshot's programs.
//!
//! A program counts as it runs, so each page with one that runs is copied. Those of every start therefore lie side by
//! side, where one system call copies them all. The others follow in the order in which they first ran.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock};

use calix_runtime::metadata::Arena;
use calix_runtime::{MethodRef, carried, snapshot};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::lower::program::Program;

const ROOM: usize = 16 << 20;
/// The methods of these classes describe the JDK's modules. They are huge, and only the boot calls them.
const RUN_ONCE: &[u8] = b"jdk/internal/module/SystemModules$";

static DRAFT: OnceLock<Draft> = OnceLock::new();
carried! {
    /// The start and the end of the programs of every start.
    static FIRST: OnceLock<[u32; 2]> = OnceLock::new();
}

struct Draft {
    /// Holds the programs until they are arranged.
    scratch: Arena,
    range: Range<usize>,
    of_each_start: Mutex<FxHashSet<MethodRef>>,
}

/// Prepares a VM that will be saved, before it has run anything.
pub fn begin_draft() {
    snapshot::begin_draft();
    let scratch = Arena::new();
    DRAFT.get_or_init(|| Draft { range: scratch.set_aside(ROOM), scratch, of_each_start: Mutex::default() });
}

pub(crate) fn arena_for(method: MethodRef) -> &'static Arena {
    DRAFT.get().map_or(method.holder.arena(), |draft| &draft.scratch)
}

/// Runs `work`. A VM that will be saved notes the methods that it calls, which each start will call too.
pub fn at_each_start<R>(work: impl FnOnce() -> R) -> R {
    let Some(draft) = DRAFT.get() else { return work() };
    let calls = || programs().map(|program| (program.method, program.entry().passes()));
    let before: FxHashMap<_, _> = calls().collect();
    let result = work();
    let called = calls().filter(|(method, count)| before.get(method) != Some(count));
    draft.of_each_start.lock().unwrap().extend(called.map(|(method, _)| method));
    result
}

/// Moves the programs to their places, and drops those that will not run again.
pub(super) fn arrange() {
    let Some(draft) = DRAFT.get() else { return };
    let is_spent = |program: &&Program| {
        let holder = program.method.holder;
        holder.is_initialized() && (program.method.is_class_initializer() || holder.name.starts_with(RUN_ONCE))
    };
    let (spent, mut kept): (Vec<_>, Vec<_>) = programs().partition(is_spent);
    spent.iter().for_each(|program| program.method.program.store(0, Relaxed));
    kept.sort_by_key(|program| program.address());
    kept.dedup_by_key(|program| program.address());
    let of_each_start = draft.of_each_start.lock().unwrap();
    let (first, others): (Vec<_>, Vec<_>) = kept.into_iter().partition(|it| of_each_start.contains(&it.method));

    let arena = Arena::new();
    let start = arena.set_aside(ROOM).start as u32;
    first.into_iter().for_each(|program| program.move_to(&arena));
    FIRST.get_or_init(|| [start, arena.allocate_zeroed(size_of::<Program>(), align_of::<Program>())]);
    others.into_iter().for_each(|program| program.move_to(&arena));
    // SAFETY: the range holds only programs, and no method has one there any more. Zero pages are not saved.
    unsafe { libc::madvise(draft.range.start as *mut _, draft.range.len(), libc::MADV_DONTNEED) };
}

pub(super) fn copy_first_pages() {
    if let Some(&[start, end]) = FIRST.get() {
        // SAFETY: the range is mapped, and populating it changes no contents. An old kernel refuses, which is harmless.
        unsafe { libc::madvise(start as usize as *mut _, (end - start) as usize, libc::MADV_POPULATE_WRITE) };
    }
}

fn programs() -> impl Iterator<Item = &'static Program> {
    snapshot::all_methods().filter_map(Program::existing)
}
