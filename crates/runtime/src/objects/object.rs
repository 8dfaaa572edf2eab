//! A raw reference, and the fields behind it.

use std::marker::PhantomData;
use std::num::NonZeroUsize;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{self, Acquire, Relaxed, Release, SeqCst};

use calix_layout::object::{CLASS_MASK, CLASS_WORD, HASH, HEADER_SIZE};
use calix_layout::space::REFERENCE_SHIFT;

use crate::{ClassRef, Thread};

/// A non-null reference that is good until the thread's next safepoint, which the borrow rules out.
///
/// Offsets come from a field of the object's class. That is the VM's own invariant, and is not checked here.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(transparent)]
pub struct Obj<'t>(NonZeroUsize, PhantomData<&'t Thread>);

/// A type of primitive field or element, for which every bit pattern is a value. A `boolean` is a `u8`.
///
/// # Safety
/// The type has no padding and no invalid values.
pub unsafe trait Primitive: Copy + Default + 'static {}

macro_rules! primitives {
    ($($type:ty),*) => {
        // SAFETY: these are plain numbers.
        $(unsafe impl Primitive for $type {})*
    };
}
primitives!(u8, i8, u16, i16, u32, i32, u64, i64, usize, f32, f64);

impl<'t> Obj<'t> {
    /// The object at `address`, or `None` for zero.
    ///
    /// # Safety
    /// `address` is zero or where an object is now.
    #[inline]
    pub unsafe fn from_address(_t: &'t Thread, address: usize) -> Option<Obj<'t>> {
        NonZeroUsize::new(address).map(|address| Obj(address, PhantomData))
    }

    #[inline]
    pub fn address(self) -> usize {
        self.0.get()
    }

    /// The address of a reference that may be null.
    #[inline]
    pub fn address_of(object: Option<Obj<'_>>) -> usize {
        object.map_or(0, Obj::address)
    }

    #[inline]
    pub fn class(self) -> ClassRef {
        // SAFETY: every header names a class.
        unsafe { ClassRef::from_address(self.class_word().load(Relaxed) & CLASS_MASK) }
    }

    /// The bytes that the object takes in the heap.
    pub fn size(self) -> usize {
        // SAFETY: the object is where it is for as long as it is borrowed.
        unsafe { calix_heap::object_size(self.address()) }
    }

    #[inline]
    pub fn is_instance_of(self, class: ClassRef) -> bool {
        self.class().is_subtype_of(class)
    }

    #[inline]
    pub fn get<T: Primitive>(self, offset: u32) -> T {
        // SAFETY: the field lies in the object. The access is volatile because Java code may race with it.
        unsafe { self.field::<T>(offset).read_volatile() }
    }

    #[inline]
    pub fn set<T: Primitive>(self, offset: u32, value: T) {
        // SAFETY: as for `get`.
        unsafe { self.field::<T>(offset).write_volatile(value) }
    }

    /// Reads a reference, with acquire order.
    #[inline]
    pub fn get_ref(self, offset: u32) -> Option<Obj<'t>> {
        self.load_ref(offset as usize, Acquire)
    }

    /// Writes a reference, with release order.
    #[inline]
    pub fn set_ref(self, offset: u32, value: Option<Obj<'_>>) {
        self.store_ref(offset as usize, value, Release);
    }

    #[inline]
    pub fn load_ref(self, offset: usize, order: Ordering) -> Option<Obj<'t>> {
        Obj::expand(self.word(offset).load(order))
    }

    #[inline]
    pub fn store_ref(self, offset: usize, value: Option<Obj<'_>>, order: Ordering) {
        self.word(offset).store(compress(value), order);
        self.record_store(offset);
    }

    /// Replaces `expected` atomically, and returns what was there.
    #[inline]
    pub fn exchange_ref(self, offset: usize, expected: Option<Obj<'_>>, new: Option<Obj<'_>>) -> Option<Obj<'t>> {
        let (Ok(old) | Err(old)) =
            self.word(offset).compare_exchange(compress(expected), compress(new), SeqCst, SeqCst);
        self.record_store(offset);
        Obj::expand(old)
    }

    #[inline]
    pub(crate) fn class_word(self) -> &'t AtomicU32 {
        self.word(CLASS_WORD as usize)
    }

    #[inline]
    pub(super) fn hash_word(self) -> &'t AtomicU32 {
        self.word(HASH as usize)
    }

    #[inline]
    fn record_store(self, offset: usize) {
        // SAFETY: the word is in the heap, whose cards are mapped.
        unsafe { calix_heap::dirty_card(self.address() + offset) }
    }

    #[inline]
    fn field<T>(self, offset: u32) -> *mut T {
        debug_assert!(offset as usize >= HEADER_SIZE && (offset as usize).is_multiple_of(size_of::<T>()));
        (self.address() + offset as usize) as *mut T
    }

    #[inline]
    fn word(self, offset: usize) -> &'t AtomicU32 {
        // SAFETY: the word lies in the object, which stays where it is for `'t`.
        unsafe { AtomicU32::from_ptr((self.address() + offset) as *mut u32) }
    }

    #[inline]
    fn expand(compressed: u32) -> Option<Obj<'t>> {
        NonZeroUsize::new((compressed as usize) << REFERENCE_SHIFT).map(|address| Obj(address, PhantomData))
    }
}

#[inline]
fn compress(object: Option<Obj<'_>>) -> u32 {
    (Obj::address_of(object) >> REFERENCE_SHIFT) as u32
}
