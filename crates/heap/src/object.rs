//! Objects and their reference slots, as the collector sees them while the mutators stand still.
//!
//! All of the collector's access to objects is here. It rests on what `Heap::collect` demands of its caller: that
//! roots and slots hold objects, and that objects match their shapes.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use calix_layout::class::{MirrorExtent, Shape, ShapeKind};
use calix_layout::object::{ALIGNMENT, ARRAY_LENGTH, CLASS_MASK, COLLECTOR_MASK, HEADER_SIZE, REFERENCE_SIZE_LOG2};
use calix_layout::space::REFERENCE_SHIFT;

pub(crate) const SLOT_SIZE: usize = 1 << REFERENCE_SIZE_LOG2;

/// # Safety
/// An object is at `address`, and no collection is running.
pub unsafe fn object_size(address: usize) -> usize {
    Object(address).end() - address
}

/// Both words of an object's header.
#[derive(Clone, Copy)]
pub(crate) struct Header(u64);

impl Header {
    /// The object is being copied, and the hash word holds a reference to the copy. Outside the condemned part of the
    /// heap, this is no object but a gap, and the reference leads to its end.
    const FORWARDED: u64 = 1 << 2;
    const AGE_SHIFT: u32 = 3;
    /// The number of young collections that the object has survived, which matters only while it is young.
    const AGE: u64 = (AGES as u64 - 1) << Header::AGE_SHIFT;
    /// A large object that is no longer young.
    pub const TENURED: u64 = 1 << 7;
    /// A large object that the running collection has reached.
    pub const MARKED: u64 = 1 << 8;

    #[inline(always)]
    pub fn forwarding_to(copy: Object) -> Header {
        Header(u64::from(copy.compress()) << 32 | Header::FORWARDED)
    }

    #[inline(always)]
    pub fn forwardee(self) -> Option<Object> {
        self.has(Header::FORWARDED).then(|| Object::decompress((self.0 >> 32) as u32))
    }

    #[inline(always)]
    pub fn gap_end(self) -> Option<usize> {
        self.forwardee().map(|end| end.0)
    }

    #[inline(always)]
    pub fn class(self) -> usize {
        (self.0 as u32 & CLASS_MASK) as usize
    }

    #[inline(always)]
    pub fn shape(self) -> &'static Shape {
        // SAFETY: a class record starts with its shape, and outlives its instances.
        unsafe { &*((self.class() + calix_layout::class::SHAPE as usize) as *const Shape) }
    }

    /// The `java.lang.Class` of the object.
    pub fn mirror(self) -> Object {
        // SAFETY: a class record has the address of a root cell there.
        unsafe {
            let cell = ((self.class() + calix_layout::class::MIRROR as usize) as *const u32).read();
            Object((cell as usize as *const usize).read())
        }
    }

    #[inline(always)]
    pub fn age(self) -> usize {
        ((self.0 & Header::AGE) >> Header::AGE_SHIFT) as usize
    }

    /// The age must be below the last of [`AGES`].
    #[inline(always)]
    pub fn older(self) -> Header {
        Header(self.0 + (1 << Header::AGE_SHIFT))
    }

    #[inline(always)]
    pub fn has(self, flags: u64) -> bool {
        self.0 & flags != 0
    }

    pub fn with(self, flag: u64) -> Header {
        Header(self.0 | flag)
    }

    pub fn without(self, flag: u64) -> Header {
        Header(self.0 & !flag)
    }
}

/// The number of ages that a header can tell apart.
pub(crate) const AGES: usize = 16;

const _: () =
    assert!((Header::FORWARDED | Header::AGE | Header::TENURED | Header::MARKED) & !(COLLECTOR_MASK as u64) == 0);

/// The address of an object. The spaces' bounds are tested first, which excludes null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Object(pub usize);

impl Object {
    #[inline(always)]
    pub fn decompress(reference: u32) -> Object {
        Object((reference as usize) << REFERENCE_SHIFT)
    }

    #[inline(always)]
    pub fn compress(self) -> u32 {
        (self.0 >> REFERENCE_SHIFT) as u32
    }

    #[inline(always)]
    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    pub fn header(self) -> Header {
        Header(self.header_word().load(Relaxed))
    }

    #[inline(always)]
    pub fn set_header(self, header: Header) {
        self.header_word().store(header.0, Relaxed);
    }

    /// Returns false if another worker has changed the header since it was `expected`. The header publishes nothing
    /// but itself, so no order is needed.
    #[inline(always)]
    pub fn replace_header(self, expected: Header, header: Header, is_alone: bool) -> bool {
        if is_alone {
            self.set_header(header);
        }
        is_alone || self.header_word().compare_exchange(expected.0, header.0, Relaxed, Relaxed).is_ok()
    }

    #[inline(always)]
    fn header_word<'a>(self) -> &'a AtomicU64 {
        // SAFETY: every object has a header.
        unsafe { AtomicU64::from_ptr(self.0 as *mut u64) }
    }

    #[inline(always)]
    pub fn size(self, shape: &Shape) -> usize {
        match shape.kind {
            ShapeKind::ObjectArray | ShapeKind::PrimitiveArray => {
                (shape.size as usize + (self.length() << shape.element_size_log2)).next_multiple_of(ALIGNMENT)
            }
            ShapeKind::Mirror => self.extent(shape).size as usize,
            _ => shape.size as usize,
        }
    }

    /// The address just after this object.
    #[inline]
    pub fn end(self) -> usize {
        self.0 + self.size(self.header().shape())
    }

    /// The slots that a shape's maps describe, last first, so that a stack yields them in order.
    #[inline(always)]
    pub fn for_each_field(self, shape: &Shape, mut visit: impl FnMut(Slot)) {
        for index in 0..shape.far_reference_count as usize {
            // SAFETY: the shape points to this many offsets.
            let offset = unsafe { (shape.far_references as usize as *const u32).add(index).read() };
            visit(Slot(self.0 + offset as usize));
        }
        let mut near = shape.near_references;
        while let Some(index) = near.checked_ilog2() {
            near ^= 1 << index;
            visit(Slot(self.0 + SLOT_SIZE * index as usize));
        }
    }

    /// The addresses of the slots that lie side by side: an array's elements, or a mirror's static references.
    #[inline(always)]
    pub fn elements(self, shape: &Shape) -> Range<usize> {
        let count = match shape.kind {
            ShapeKind::ObjectArray => self.length(),
            ShapeKind::Mirror => self.extent(shape).static_references as usize,
            _ => 0,
        };
        let start = self.0 + shape.size as usize;
        start..start + SLOT_SIZE * count
    }

    /// The slot that a `java.lang.ref.Reference` holds weakly.
    #[inline(always)]
    pub fn referent(self, shape: &Shape) -> Option<Slot> {
        use ShapeKind::{FinalReference, PhantomReference, SoftReference, WeakReference};
        matches!(shape.kind, SoftReference | WeakReference | FinalReference | PhantomReference)
            .then(|| Slot(self.0 + shape.special_offset as usize))
    }

    /// Every slot, strong or not.
    #[inline(always)]
    pub fn for_each_slot(self, shape: &Shape, mut visit: impl FnMut(Slot)) {
        self.for_each_field(shape, &mut visit);
        if shape.kind != ShapeKind::Instance {
            slots(self.elements(shape)).chain(self.referent(shape)).for_each(visit);
        }
    }

    /// Copies this object to `size` free bytes, with another header.
    #[inline(always)]
    pub fn copy(self, header: Header, size: usize, to: usize) -> Object {
        let copy = |offset: usize, count: usize| {
            // SAFETY: the bytes lie within both objects.
            unsafe { ((to + offset) as *mut u8).copy_from_nonoverlapping((self.0 + offset) as *const u8, count) }
        };
        // Moves that may overlap serve most objects, with few branches on their size.
        match size {
            HEADER_SIZE => {}
            16..=32 => [8, (size / 2) & !7, size - 8].into_iter().for_each(|offset| copy(offset, 8)),
            40..=72 => [8, size - 32].into_iter().for_each(|offset| copy(offset, 32)),
            _ => copy(HEADER_SIZE, size - HEADER_SIZE),
        }
        Object(to).set_header(header);
        Object(to)
    }

    #[inline(always)]
    fn length(self) -> usize {
        self.read::<u32>(ARRAY_LENGTH as usize) as usize
    }

    #[inline(always)]
    fn extent(self, shape: &Shape) -> MirrorExtent {
        self.read(shape.special_offset as usize)
    }

    #[inline(always)]
    fn read<T: Copy>(self, offset: usize) -> T {
        // SAFETY: the callers' offsets lie in this object, by its shape.
        unsafe { ((self.0 + offset) as *const T).read() }
    }
}

/// The address of a compressed reference within an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot(pub usize);

impl Slot {
    #[inline(always)]
    pub fn load(self) -> Object {
        // SAFETY: slots are made from objects and their shapes.
        Object::decompress(unsafe { (self.0 as *const u32).read() })
    }

    #[inline(always)]
    pub fn store(self, object: Object) {
        // SAFETY: as in `load`.
        unsafe { (self.0 as *mut u32).write(object.compress()) }
    }
}

/// The slots that fill `range`.
#[inline(always)]
pub(crate) fn slots(range: Range<usize>) -> impl DoubleEndedIterator<Item = Slot> {
    (0..range.len() / SLOT_SIZE).map(move |index| Slot(range.start + index * SLOT_SIZE))
}

/// The objects that start in `range`, which is filled with objects and gaps.
pub(crate) fn objects(mut range: Range<usize>) -> impl Iterator<Item = Object> {
    std::iter::from_fn(move || {
        while !range.is_empty() {
            let object = Object(range.start);
            let gap_end = object.header().gap_end();
            range.start = gap_end.unwrap_or_else(|| object.end());
            if gap_end.is_none() {
                return Some(object);
            }
        }
        None
    })
}

/// Makes [`objects`] skip these free bytes.
pub(crate) fn make_gap(range: Range<usize>) {
    Object(range.start).set_header(Header::forwarding_to(Object(range.end)));
}

/// Moves the objects in `range` to `to`. The two may overlap.
#[inline]
pub(crate) fn slide(range: Range<usize>, to: usize) {
    // SAFETY: each range lies in the heap or in a worker's buffer, and nothing else that is alive is at the target.
    unsafe { (to as *mut u8).copy_from(range.start as *const u8, range.len()) }
}

/// Overwrites bytes of the heap that hold no object.
#[inline]
pub(crate) fn fill_free(range: Range<usize>, byte: u8) {
    // SAFETY: the spaces pass only memory that is theirs and free.
    unsafe { (range.start as *mut u8).write_bytes(byte, range.len()) }
}
