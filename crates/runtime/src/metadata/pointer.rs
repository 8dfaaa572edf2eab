//! 32-bit pointers into metadata.

use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::mem::transmute_copy;
use std::num::NonZeroU32;
use std::ops::Deref;
use std::sync::atomic::{AtomicU32, Ordering};

use calix_layout::space::METADATA;

/// A shared reference to a record in an arena. Two are equal if they point to the same record.
#[repr(transparent)]
pub struct Ptr<T: 'static>(NonZeroU32, PhantomData<&'static T>);

impl<T> Ptr<T> {
    /// # Safety
    /// `address` must be that of a `T` in an arena.
    #[inline]
    pub unsafe fn from_address(address: u32) -> Self {
        debug_assert!(METADATA.contains(&(address as usize)), "{address:#x} is not in metadata");
        // SAFETY: metadata does not start at zero.
        Self(unsafe { NonZeroU32::new_unchecked(address) }, PhantomData)
    }

    /// The pointer to a record that lies in an arena.
    #[inline]
    pub fn to(record: &'static T) -> Self {
        let address = record as *const T as usize;
        assert!(METADATA.contains(&address));
        // SAFETY: the reference proves that a `T` is there for good.
        unsafe { Self::from_address(address as u32) }
    }

    #[inline]
    pub fn address(self) -> u32 {
        self.0.get()
    }

    /// Like `Deref`, but not tied to this copy of the pointer.
    #[inline]
    pub fn get(self) -> &'static T {
        // SAFETY: the constructors demand a `T` in an arena, which is not freed while anything leads to it.
        unsafe { &*(self.address() as usize as *const T) }
    }
}

impl<T> Deref for Ptr<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.get()
    }
}

impl<T> Clone for Ptr<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Ptr<T> {}

impl<T> PartialEq for Ptr<T> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Ptr<T> {}

impl<T> Hash for Ptr<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

/// A shared slice in an arena.
#[repr(C)]
pub struct Slice<T: 'static> {
    address: u32,
    length: u32,
    elements: PhantomData<&'static [T]>,
}

impl<T> Slice<T> {
    pub const EMPTY: Self = Self { address: align_of::<T>() as u32, length: 0, elements: PhantomData };

    /// The compact form of a slice that lies in an arena.
    #[inline]
    pub fn of(elements: &'static [T]) -> Self {
        if elements.is_empty() {
            return Self::EMPTY;
        }
        Self { address: Ptr::to(&elements[0]).address(), length: elements.len() as u32, elements: PhantomData }
    }

    /// The address of the first element.
    pub fn address(self) -> u32 {
        self.address
    }

    /// Like `Deref`, but not tied to this copy of the pointer.
    #[inline]
    pub fn as_slice(self) -> &'static [T] {
        // SAFETY: this was made from such a slice, or is empty and aligned.
        unsafe { std::slice::from_raw_parts(self.address as usize as *const T, self.length as usize) }
    }

    /// Pointers to the elements.
    pub fn pointers(self) -> impl DoubleEndedIterator<Item = Ptr<T>> + ExactSizeIterator + Clone {
        self.as_slice().iter().map(Ptr::to)
    }
}

impl<T> Deref for Slice<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        self.as_slice()
    }
}

impl<T> Clone for Slice<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Slice<T> {}

impl<T> Default for Slice<T> {
    fn default() -> Self {
        Self::EMPTY
    }
}

/// An atomic `Option` of a 32-bit pointer. Storing one publishes what it points to.
#[repr(transparent)]
pub struct AtomicRef<P>(AtomicU32, PhantomData<P>);

impl<P: Copy> AtomicRef<P> {
    pub const fn empty() -> Self {
        Self(AtomicU32::new(0), PhantomData)
    }

    pub fn new(value: Option<P>) -> Self {
        Self(AtomicU32::new(Self::encode(value)), PhantomData)
    }

    #[inline]
    pub fn get(&self) -> Option<P> {
        Self::decode(self.0.load(Ordering::Acquire))
    }

    pub fn set(&self, value: P) {
        self.0.store(Self::encode(Some(value)), Ordering::Release);
    }

    pub fn clear(&self) {
        self.0.store(0, Ordering::Release);
    }

    /// Stores `value` unless another came first, and returns the winner.
    pub fn fill(&self, value: P) -> P {
        let earlier = self.0.compare_exchange(0, Self::encode(Some(value)), Ordering::AcqRel, Ordering::Acquire);
        earlier.err().and_then(Self::decode).unwrap_or(value)
    }

    fn encode(value: Option<P>) -> u32 {
        const { assert!(size_of::<P>() == 4 && size_of::<Option<P>>() == 4) };
        // SAFETY: the sizes agree, and the pointers that are kept in slots wrap a `NonZeroU32`.
        unsafe { transmute_copy(&value) }
    }

    #[inline]
    fn decode(word: u32) -> Option<P> {
        // SAFETY: the word is zero, which is `None`, or came from `encode`.
        unsafe { transmute_copy(&word) }
    }
}

impl<P: Copy> Default for AtomicRef<P> {
    fn default() -> Self {
        Self::empty()
    }
}
