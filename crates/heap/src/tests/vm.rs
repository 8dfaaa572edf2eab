//! A VM just large enough to drive the heap: a few classes, numbered roots and one thread.

use std::sync::{LazyLock, Mutex, MutexGuard};

use calix_layout::class::{self, MirrorExtent, Shape, ShapeKind};
use calix_layout::object::{ARRAY_BASE, ARRAY_LENGTH, HASH};
use calix_layout::space::METADATA;

use crate::memory::Mapping;
use crate::object::{Object, Slot, slots};
use crate::*;

/// What to allocate.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    /// Two references.
    Pair,
    /// One reference in the near map and one in the far map.
    Wide,
    Mirror(u32),
    Objects(u32),
    Bytes(u32),
    Reference(ShapeKind),
}

const EXTENT: u16 = 16;
const REFERENT: u16 = 16;
/// Where a soft reference notes that it is in use, and a final one that it was reported.
const FLAG: usize = 20;

/// Only one heap fits a process.
static CLASSES: LazyLock<Mutex<Mapping>> =
    LazyLock::new(|| Mutex::new(Mapping::at(METADATA.start..METADATA.start + (64 << 10)).unwrap()));

pub struct Vm {
    pub heap: Heap,
    pub crew: Crew,
    pub strong: Vec<usize>,
    pub weak: Vec<usize>,
    /// In a full collection, the second weak root lives if the first does.
    pub implies: bool,
    /// The hashes of the references that were reported.
    pub reported: Vec<u32>,
    /// The most workers that a collection has had.
    pub threads: usize,
    tlab: Tlab,
    history: TlabHistory,
    allocated: u32,
    _classes: MutexGuard<'static, Mapping>,
}

impl Vm {
    pub fn new(max_size: usize, roots: usize) -> Vm {
        Vm::start(max_size, None, roots, Crew::new(1))
    }

    pub fn with_eden(max_size: usize, eden: usize, roots: usize, crew: Crew) -> Vm {
        Vm::start(max_size, Some(eden), roots, crew)
    }

    fn start(max_size: usize, young_size: Option<usize>, roots: usize, crew: Crew) -> Vm {
        let _classes = CLASSES.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let heap = Heap::reserve(Config { max_size, initial_size: 0, young_size, verify: true }).unwrap();
        let (tlab, history) = Default::default();
        let (strong, weak) = (vec![0; roots], vec![0; roots]);
        Vm {
            heap,
            crew,
            strong,
            weak,
            implies: false,
            reported: Vec::new(),
            threads: 0,
            tlab,
            history,
            allocated: 0,
            _classes,
        }
    }

    /// Allocates an object whose hash is its serial number, collecting as a VM would.
    pub fn allocate(&mut self, kind: Kind) -> Option<Object> {
        let (class, size) = define(kind);
        let start = self.tlab.allocate(size).or_else(|| self.heap.allocate(&mut self.tlab, &mut self.history, size));
        let start = start.or_else(|| {
            [Effort::Young, Effort::Exhaustive].into_iter().find_map(|effort| {
                self.collect(effort);
                self.heap.allocate_alone(&mut self.history, size, Urgency::AfterCollection)
            })
        })?;
        // SAFETY: the heap has handed out these bytes.
        assert!(unsafe { std::slice::from_raw_parts(start as *const u64, size / 8) }.iter().all(|&word| word == 0));
        self.allocated += 1;
        write(start, class as u32);
        write(start + HASH as usize, self.allocated);
        match kind {
            Kind::Objects(length) | Kind::Bytes(length) => write(start + ARRAY_LENGTH as usize, length),
            Kind::Mirror(static_references) => {
                write(start + EXTENT as usize, MirrorExtent { size: size as u32, static_references });
            }
            _ => {}
        }
        bytes(Object(start)).fill(self.allocated as u8);
        Some(Object(start))
    }

    /// Allocates an object into a root.
    pub fn make(&mut self, root: usize, kind: Kind) -> Object {
        let object = self.allocate(kind).expect("the heap is full");
        self.strong[root] = object.0;
        object
    }

    pub fn root(&self, index: usize) -> Object {
        Object(self.strong[index])
    }

    /// Moves all objects to a new heap with this limit, as a snapshot does.
    pub fn reincarnate(mut self, max_size: usize) -> Vm {
        self.collect(Effort::Full);
        // SAFETY: the heap has just been collected, and the frozen bytes lie in it.
        let (frozen, bytes) = unsafe {
            let frozen = self.heap.freeze(&RootLists::new(&mut self.strong, &mut self.weak, false));
            let bytes = std::slice::from_raw_parts(frozen.objects.start as *const u8, frozen.objects.len()).to_vec();
            (frozen, bytes)
        };
        let (strong, weak, allocated) = (self.strong.clone(), self.weak.clone(), self.allocated);
        drop(self);
        let vm = Vm { strong, weak, allocated, ..Vm::new(max_size, 0) };
        // SAFETY: the new heap is empty, and starts where the old one did.
        unsafe {
            (frozen.objects.start as *mut u8).copy_from(bytes.as_ptr(), bytes.len());
            vm.heap.adopt(bytes.len(), &frozen.index);
        }
        vm
    }

    pub fn collect(&mut self, effort: Effort) {
        self.tlab.retire(&mut self.history);
        let roots = RootLists::new(&mut self.strong, &mut self.weak, self.implies);
        // SAFETY: this is the only thread, and it makes all objects and stores by the rules.
        let collection = unsafe { self.heap.collect(effort, &roots, &Flags, &self.crew) };
        self.threads = self.threads.max(collection.threads);
        for reference in collection.pending_references.into_iter().map(Object) {
            set_flag(reference);
            self.reported.push(hash(reference));
        }
    }
}

pub fn hash(object: Object) -> u32 {
    if object.is_null() { 0 } else { read(object.0 + HASH as usize) }
}

/// Whether an array of bytes still holds what it was filled with.
pub fn has_its_bytes(object: Object) -> bool {
    bytes(object).iter().all(|&byte| byte == hash(object) as u8)
}

fn bytes<'a>(object: Object) -> &'a mut [u8] {
    let is_array = object.header().shape().kind == ShapeKind::PrimitiveArray;
    let length = if is_array { read(object.0 + ARRAY_LENGTH as usize) as usize } else { 0 };
    // SAFETY: those are the array's elements.
    unsafe { std::slice::from_raw_parts_mut((object.0 + ARRAY_BASE[0] as usize) as *mut u8, length) }
}

/// An object's strong slots.
pub fn fields(object: Object) -> Vec<Slot> {
    let shape = object.header().shape();
    let mut fields: Vec<_> = slots(object.elements(shape)).collect();
    object.for_each_field(shape, |slot| fields.push(slot));
    fields
}

pub fn referent(reference: Object) -> Slot {
    Slot(reference.0 + REFERENT as usize)
}

pub fn store(slot: Slot, value: Object) {
    slot.store(value);
    // SAFETY: a slot lies in the heap.
    unsafe { dirty_card(slot.0) }
}

pub fn set_flag(reference: Object) {
    write(reference.0 + FLAG, 1u32);
}

/// Writes the class of `kind`, and returns its address and the object's size.
fn define(kind: Kind) -> (usize, usize) {
    let plain = Shape {
        kind: ShapeKind::Instance,
        element_size_log2: 0,
        special_offset: 0,
        size: 24,
        near_references: 0b1100,
        far_references: 0,
        far_reference_count: 0,
    };
    let array = Shape { size: 12, near_references: 0, ..plain };
    let far_references = METADATA.start as u32 + 64;
    write(far_references as usize, 600u32);
    let (index, shape, extra) = match kind {
        Kind::Pair => (0, plain, 0),
        Kind::Wide => {
            (1, Shape { size: 608, near_references: 1 << 63, far_references, far_reference_count: 1, ..plain }, 0)
        }
        Kind::Mirror(count) => (2, Shape { kind: ShapeKind::Mirror, special_offset: EXTENT, ..plain }, 4 * count),
        Kind::Objects(length) => (3, Shape { kind: ShapeKind::ObjectArray, element_size_log2: 2, ..array }, 4 * length),
        Kind::Bytes(length) => (4, Shape { kind: ShapeKind::PrimitiveArray, ..array }, length),
        Kind::Reference(kind) => (5 + kind as usize, Shape { kind, special_offset: REFERENT, ..plain }, 0),
    };
    let class = METADATA.start + index * class::ALIGNMENT;
    write(class, shape);
    (class, (shape.size + extra).next_multiple_of(8) as usize)
}

fn read(address: usize) -> u32 {
    // SAFETY: the callers' addresses lie in objects.
    unsafe { (address as *const u32).read() }
}

fn write<T>(address: usize, value: T) {
    // SAFETY: the callers' addresses lie in objects or classes.
    unsafe { (address as *mut T).write(value) }
}

struct RootLists<'a> {
    strong: Vec<Mutex<&'a mut [usize]>>,
    weak: Mutex<&'a mut [usize]>,
    implies: bool,
}

impl<'a> RootLists<'a> {
    fn new(strong: &'a mut [usize], weak: &'a mut [usize], implies: bool) -> Self {
        RootLists { strong: strong.chunks_mut(3).map(Mutex::new).collect(), weak: Mutex::new(weak), implies }
    }
}

impl Roots for RootLists<'_> {
    fn parts(&self) -> usize {
        self.strong.len()
    }

    fn visit_strong(&self, part: usize, _only_young: bool, visit: RootVisitor<'_>) {
        self.strong[part].lock().unwrap().iter_mut().for_each(visit);
    }

    fn visit_weak(&self, _only_young: bool, visit: RootVisitor<'_>) {
        self.weak.lock().unwrap().iter_mut().for_each(visit);
    }

    fn mark_implied(&self, marking: &mut dyn Marking) {
        let weak = self.weak.lock().unwrap();
        if self.implies && marking.is_marked(weak[0]) {
            marking.reach(weak[1]);
            marking.trace();
        }
    }
}

struct Flags;

impl ReferencePolicy for Flags {
    fn is_recently_used(&self, reference: usize) -> bool {
        read(reference + FLAG) != 0
    }

    fn is_finalizing(&self, reference: usize) -> bool {
        read(reference + FLAG) != 0
    }
}
