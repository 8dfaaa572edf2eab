//! Root cells: the references that metadata, code and JNI keep.
//!
//! Cells lie below 2 GB, so code can load one by its address. There are very many and few of them change, so each run
//! of cells has a dirty flag, and a young collection visits only the runs that may hold a young object.

use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Mutex, Once};

use calix_heap::RootVisitor;
use calix_layout::space::ROOTS;

use crate::{Handle, Obj, RootWord, Thread, World, reserve};

/// A cell that holds a reference or null until someone frees it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(transparent)]
pub struct Root(NonZeroU32);

const CELL_SIZE: usize = size_of::<RootWord>();
const RUN_SIZE: usize = 32 * CELL_SIZE;
const FAMILY_SIZE: usize = (ROOTS.end - ROOTS.start) / 3;
const FIRST_TENTATIVE_CELL: usize = ROOTS.start + FAMILY_SIZE;
const FIRST_WEAK_CELL: usize = FIRST_TENTATIVE_CELL + FAMILY_SIZE;
const RUN_COUNT: usize = (ROOTS.end - ROOTS.start) / RUN_SIZE;

static STRONG: Mutex<Cells> = Mutex::new(Cells::new(ROOTS.start..FIRST_TENTATIVE_CELL));
static TENTATIVE: Mutex<Cells> = Mutex::new(Cells::new(FIRST_TENTATIVE_CELL..FIRST_WEAK_CELL));
static WEAK: Mutex<Cells> = Mutex::new(Cells::new(FIRST_WEAK_CELL..ROOTS.end));
static DIRTY_RUNS: [AtomicBool; RUN_COUNT] = [const { AtomicBool::new(false) }; RUN_COUNT];

impl Root {
    /// A new strong cell that holds `object`.
    pub fn new(object: Option<Obj<'_>>) -> Root {
        Root::take_from(&STRONG, object)
    }

    /// A new strong cell that holds null.
    pub fn empty() -> Root {
        Root::new(None)
    }

    /// A new cell that the collector clears when `object` is no longer reachable in any way.
    pub fn new_weak(object: Option<Obj<'_>>) -> Root {
        Root::take_from(&WEAK, object)
    }

    /// A new cell that is strong in young collections and weak in full ones, which alone can tell if a class is alive.
    pub fn new_tentative(object: Option<Obj<'_>>) -> Root {
        Root::take_from(&TENTATIVE, object)
    }

    /// The cell at `address`, if that lies among the cells.
    pub fn at(address: usize) -> Option<Root> {
        let is_cell = ROOTS.contains(&address) && address.is_multiple_of(CELL_SIZE);
        NonZeroU32::new(address as u32).filter(|_| is_cell).map(Root)
    }

    #[inline]
    pub fn address(self) -> u32 {
        self.0.get()
    }

    pub fn is_weak(self) -> bool {
        self.address() as usize >= FIRST_WEAK_CELL
    }

    #[inline]
    pub fn get(self, t: &Thread) -> Option<Obj<'_>> {
        self.word().get(t)
    }

    /// Roots the cell's object in the current scope.
    #[inline]
    pub fn handle(self, t: &Thread) -> Option<Handle> {
        t.nullable(self.get(t))
    }

    #[inline]
    pub fn is_null(self) -> bool {
        self.word().is_null()
    }

    pub fn set(self, object: Option<Obj<'_>>) {
        self.word().set(object);
        dirty_flag(self.address() as usize).store(true, Relaxed);
    }

    /// Fills the cell unless another thread has, and returns what it holds then.
    pub fn set_if_null<'t>(self, t: &'t Thread, object: Obj<'t>) -> Obj<'t> {
        let _lost_race = self.word().0.compare_exchange(0, object.address(), SeqCst, SeqCst);
        dirty_flag(self.address() as usize).store(true, Relaxed);
        self.get(t).unwrap_or(object)
    }

    /// Gives the cell back. No copy of it may be used again.
    pub fn free(self, _t: &Thread) {
        self.word().set(None);
        self.family().lock().unwrap().free.push(self);
    }

    fn family(self) -> &'static Mutex<Cells> {
        match self.address() as usize {
            FIRST_WEAK_CELL.. => &WEAK,
            FIRST_TENTATIVE_CELL.. => &TENTATIVE,
            _ => &STRONG,
        }
    }

    fn take_from(cells: &Mutex<Cells>, object: Option<Obj<'_>>) -> Root {
        let root = cells.lock().unwrap().take();
        if object.is_some() {
            root.set(object);
        }
        root
    }

    #[inline]
    fn word(self) -> &'static RootWord {
        // SAFETY: the cells are mapped before the first is handed out, and for good.
        unsafe { &*(self.address() as usize as *const RootWord) }
    }
}

/// A strong reference that belongs to no scope. Dropping it frees its cell.
#[derive(Debug)]
pub struct Global(Root);

impl Global {
    pub fn new(object: Obj<'_>) -> Global {
        Global(Root::new(Some(object)))
    }

    pub fn obj<'t>(&self, t: &'t Thread) -> Obj<'t> {
        self.0.get(t).expect("a global reference is never null")
    }

    pub fn handle(&self, t: &Thread) -> Handle {
        t.handle(self.obj(t))
    }

    /// The cell, for as long as this value lives.
    pub fn root(&self) -> Root {
        self.0
    }
}

impl Drop for Global {
    fn drop(&mut self) {
        STRONG.lock().unwrap().dropped.push(self.0);
    }
}

/// A reference that does not keep its object alive. Dropping it frees its cell.
#[derive(Debug)]
pub struct Weak(Root);

impl Weak {
    pub fn new(object: Obj<'_>) -> Weak {
        Weak(Root::new_weak(Some(object)))
    }

    pub fn get<'t>(&self, t: &'t Thread) -> Option<Obj<'t>> {
        self.0.get(t)
    }

    /// The cell, for as long as this value lives.
    pub(crate) fn root(&self) -> Root {
        self.0
    }

    pub fn is_cleared(&self) -> bool {
        self.0.is_null()
    }
}

impl Drop for Weak {
    fn drop(&mut self) {
        WEAK.lock().unwrap().dropped.push(self.0);
    }
}

struct Cells {
    start: usize,
    unused: Range<usize>,
    free: Vec<Root>,
    /// Not yet cleared: a safe thread may drop a reference while a collection is reading its cell.
    dropped: Vec<Root>,
}

impl Cells {
    const fn new(range: Range<usize>) -> Cells {
        Cells { start: range.start, unused: range, free: Vec::new(), dropped: Vec::new() }
    }

    fn take(&mut self) -> Root {
        self.free.pop().unwrap_or_else(|| {
            reserve_cells();
            assert!(!self.unused.is_empty(), "no root cell is left");
            self.unused.start += CELL_SIZE;
            Root::at(self.unused.start - CELL_SIZE).expect("the range lies among the cells")
        })
    }

    fn visit(&mut self, only_young: bool, visit: RootVisitor<'_>) {
        for root in self.dropped.drain(..) {
            root.word().set(None);
            self.free.push(root);
        }
        for run in (self.start..self.unused.start).step_by(RUN_SIZE) {
            if !only_young || dirty_flag(run).load(Relaxed) {
                let mut may_hold_young = false;
                for cell in (run..run + RUN_SIZE).step_by(CELL_SIZE).filter_map(Root::at) {
                    cell.word().visit(visit);
                    may_hold_young |= calix_heap::is_young(cell.word().0.load(Relaxed));
                }
                dirty_flag(run).store(may_hold_young, Relaxed);
            }
        }
    }
}

pub(crate) fn reserve_cells() {
    static MAPPED: Once = Once::new();
    MAPPED.call_once(|| reserve(ROOTS, false));
}

/// The strong and the weak cells that have ever been handed out.
pub(crate) fn used_cells() -> [Range<usize>; 2] {
    [&STRONG, &WEAK].map(|cells| cells.lock().map(|cells| cells.start..cells.unused.start).unwrap())
}

/// Those that are in use, and free ones, which hold null.
pub(crate) fn strong_cells() -> impl Iterator<Item = Root> {
    let [strong, _] = used_cells();
    let dropped = STRONG.lock().unwrap().dropped.clone();
    strong.step_by(CELL_SIZE).filter_map(Root::at).filter(move |root| !dropped.contains(root))
}

/// Takes this many bytes of strong and of weak cells, which a snapshot has filled, for used.
pub(crate) fn adopt_cells(sizes: [usize; 2]) {
    [&STRONG, &WEAK].into_iter().zip(sizes).for_each(|(cells, size)| cells.lock().unwrap().unused.start += size);
}

fn dirty_flag(cell: usize) -> &'static AtomicBool {
    &DIRTY_RUNS[(cell - ROOTS.start) / RUN_SIZE]
}

impl World<'_> {
    /// Visits each non-null strong cell once. With `only_young`, it may pass over those that hold old objects.
    ///
    /// The visitor updates a root before it returns.
    pub(crate) fn visit_strong_cells(&self, only_young: bool, visit: RootVisitor<'_>) {
        STRONG.lock().unwrap().visit(only_young, visit);
    }

    /// The same for the cells that are strong only in a young collection.
    pub(crate) fn visit_young_tentative_cells(&self, visit: RootVisitor<'_>) {
        TENTATIVE.lock().unwrap().visit(true, visit);
    }

    /// The same for weak roots, which the visitor may clear.
    pub fn visit_weak_roots(&self, only_young: bool, visit: RootVisitor<'_>) {
        WEAK.lock().unwrap().visit(only_young, visit);
        if !only_young {
            TENTATIVE.lock().unwrap().visit(false, visit);
        }
    }
}
