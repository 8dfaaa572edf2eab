//! The arenas that can be freed. `docs/class-unloading.md` has the design.
//!
//! They grow down from the end of the space, and the permanent ones up from its start. So an address alone tells
//! whether a record can die, and a table leads from it to its arena.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicUsize};

use calix_heap::Marking;
use calix_layout::space::{METADATA, PAGE};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::arena::SMALLEST_CHUNK;
use super::{Arena, ArenaRef, HeldSymbol, Ptr, Symbol};
use crate::{FreeSpace, Obj, Root, Thread};

/// Set in the owner of a chunk whose arena has died.
const DEAD: u32 = 1;

/// No mortal arena has a chunk below this, and no permanent one above.
static FLOOR: AtomicUsize = AtomicUsize::new(METADATA.end);
static SIZE: AtomicUsize = AtomicUsize::new(0);
static OWNERS: [AtomicU32; (METADATA.end - METADATA.start) / SMALLEST_CHUNK] = [const { AtomicU32::new(0) }; _];
/// Never held over a safepoint.
static SPACE: Mutex<Space> =
    Mutex::new(Space { free: FreeSpace::new(), arenas: FxHashMap::with_hasher(FxBuildHasher) });

struct Space {
    /// Its bytes are zero.
    free: FreeSpace,
    arenas: FxHashMap<ArenaRef, Holdings>,
}

#[derive(Default)]
struct Holdings {
    /// The arena lives as long as the object in this cell. Without a cell, it is being filled, and lives too.
    anchor: Option<Root>,
    roots: Vec<Root>,
    symbols: FxHashSet<HeldSymbol>,
    chunks: Vec<Range<usize>>,
}

impl<T> Ptr<T> {
    /// Whether the record goes when its class is unloaded.
    #[inline]
    pub fn is_mortal(self) -> bool {
        self.address() as usize >= floor()
    }

    /// Whether a collection has found the record's arena dead. It can still be read until the world is next stopped.
    #[inline]
    pub fn is_dead(self) -> bool {
        self.is_mortal() && owner(self.address() as usize).load(Relaxed) & DEAD != 0
    }

    /// A root cell that keeps its object for as long as this record lives, and does not keep the record.
    pub fn new_root(self, object: Option<Obj<'_>>) -> Root {
        let Some(arena) = self.mortal_arena() else { return Root::new(object) };
        let root = Root::new_tentative(object);
        SPACE.lock().unwrap().holdings(arena).roots.push(root);
        root
    }

    /// The symbol of a text, for as long as this record lives.
    pub(crate) fn keep_symbol(self, text: impl AsRef<[u8]>) -> Symbol {
        let Some(arena) = self.mortal_arena() else { return Symbol::intern(text) };
        let held = Symbol::hold(text);
        let symbol = *held;
        if !held.is_permanent() {
            SPACE.lock().unwrap().holdings(arena).symbols.insert(held);
        }
        symbol
    }

    #[inline]
    pub(crate) fn mortal_arena(self) -> Option<ArenaRef> {
        // SAFETY: the owner of a chunk that has a record in it is an arena.
        self.is_mortal().then(|| unsafe { Ptr::from_address(owner(self.address() as usize).load(Relaxed) & !DEAD) })
    }
}

impl ArenaRef {
    /// An arena that lies in its own first chunk. It lives until it has an anchor.
    pub(crate) fn new_mortal() -> ArenaRef {
        let chunk = SPACE.lock().unwrap().take(None, SMALLEST_CHUNK);
        // SAFETY: the chunk is fresh and aligned, and the arena leaves out its own bytes.
        unsafe {
            (chunk.start as *mut Arena).write(Arena::starting_with(chunk.start + size_of::<Arena>()..chunk.end));
            Ptr::from_address(chunk.start as u32)
        }
    }

    /// Lets a mortal arena die with the object in `anchor`, which is one of its own cells.
    pub(crate) fn tie_to(self, anchor: Root) {
        if self.is_mortal() {
            SPACE.lock().unwrap().holdings(self).anchor = Some(anchor);
        }
    }
}

impl Space {
    fn holdings(&mut self, arena: ArenaRef) -> &mut Holdings {
        self.arenas.entry(arena).or_default()
    }

    /// With no `arena`, the chunk is the first of one that will lie at its start.
    fn take(&mut self, arena: Option<ArenaRef>, size: usize) -> Range<usize> {
        let start = self.free.take(size).unwrap_or_else(|| {
            let start = FLOOR.fetch_sub(size, SeqCst) - size;
            assert!(start >= Arena::permanent_end(), "out of memory for class metadata");
            start
        });
        // SAFETY: only its address is used until the caller has written it.
        let arena = arena.unwrap_or_else(|| unsafe { Ptr::from_address(start as u32) });
        owners(&(start..start + size)).for_each(|owner| owner.store(arena.address(), Relaxed));
        self.holdings(arena).chunks.push(start..start + size);
        SIZE.fetch_add(size, Relaxed);
        start..start + size
    }
}

#[inline]
pub(crate) fn floor() -> usize {
    FLOOR.load(SeqCst)
}

/// The bytes that mortal arenas have taken.
pub(crate) fn size() -> usize {
    SIZE.load(Relaxed)
}

pub(super) fn take_chunk(arena: ArenaRef, size: usize) -> Range<usize> {
    SPACE.lock().unwrap().take(Some(arena), size)
}

/// Marks what the arenas with live anchors hold. That may bring more anchors to life.
pub(crate) fn mark_live_arenas(t: &Thread, marking: &mut dyn Marking) {
    let space = SPACE.lock().unwrap();
    let mut undecided: Vec<_> = space.arenas.values().filter(|holdings| !holdings.is_dead()).collect();
    loop {
        let count = undecided.len();
        undecided.retain(|holdings| {
            let lives = holdings.anchor.is_none_or(|anchor| marking.is_marked(Obj::address_of(anchor.get(t))));
            if lives {
                holdings.roots.iter().for_each(|root| marking.reach(Obj::address_of(root.get(t))));
            }
            !lives
        });
        if undecided.len() == count {
            return;
        }
        marking.trace();
    }
}

/// Follows a full collection, and tells whether any arena is dead.
pub(crate) fn note_dead_arenas() -> bool {
    let space = SPACE.lock().unwrap();
    let mut chunks = space.arenas.values().filter(|it| it.is_dead()).flat_map(|it| &it.chunks).peekable();
    let has_some = chunks.peek().is_some();
    chunks.flat_map(owners).for_each(|owner| _ = owner.fetch_or(DEAD, Relaxed));
    has_some
}

/// # Safety
/// Nothing may lead to a dead record any more.
pub(crate) unsafe fn free_dead_arenas(t: &Thread) {
    let space = &mut *SPACE.lock().unwrap();
    let mut freed = FreeSpace::new();
    for (_, holdings) in space.arenas.extract_if(|arena, _| arena.is_dead()) {
        holdings.roots.into_iter().for_each(|root| root.free(t));
        holdings.chunks.into_iter().for_each(|chunk| freed.release(chunk));
    }
    for range in freed.ranges() {
        // SAFETY: the caller's promise.
        unsafe { wipe(range.clone()) };
        SIZE.fetch_sub(range.len(), Relaxed);
        space.free.release(range);
    }
    FLOOR.fetch_add(space.free.take_all_from(floor()), SeqCst);
}

impl Holdings {
    fn is_dead(&self) -> bool {
        self.anchor.is_some_and(Root::is_null)
    }
}

/// Zeroes unused metadata, and gives its whole pages back to the kernel.
unsafe fn wipe(range: Range<usize>) {
    let first_page = range.start.next_multiple_of(PAGE).min(range.end);
    let last_page = (range.end - range.end % PAGE).max(first_page);
    // SAFETY: the caller gives the range up. It is private, anonymous memory, which reads as zero once it is dropped.
    unsafe {
        (range.start as *mut u8).write_bytes(0, first_page - range.start);
        (last_page as *mut u8).write_bytes(0, range.end - last_page);
        if libc::madvise(first_page as *mut _, last_page - first_page, libc::MADV_DONTNEED) != 0 {
            // The process has locked its memory.
            (first_page as *mut u8).write_bytes(0, last_page - first_page);
        }
    }
}

#[inline]
fn owner(address: usize) -> &'static AtomicU32 {
    &OWNERS[(address - METADATA.start) / SMALLEST_CHUNK]
}

fn owners(chunk: &Range<usize>) -> impl Iterator<Item = &'static AtomicU32> + use<> {
    chunk.clone().step_by(SMALLEST_CHUNK).map(owner)
}
