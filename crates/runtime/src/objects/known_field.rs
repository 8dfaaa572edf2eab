//! Instance fields of the JDK that the VM reads and writes.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicI32, AtomicU32};

use crate::{Obj, Primitive};

/// A field by name, for a `static`. It finds its offset from the first object that it is used on.
pub struct KnownField<T> {
    class: &'static str,
    name: &'static str,
    offset: AtomicU32,
    value: PhantomData<T>,
}

/// The type of a [`KnownField`] that holds a reference.
pub enum Reference {}

impl<T> KnownField<T> {
    pub const fn new(class: &'static str, name: &'static str) -> Self {
        KnownField { class, name, offset: AtomicU32::new(0), value: PhantomData }
    }

    #[inline]
    fn offset(&self, object: Obj<'_>) -> u32 {
        match self.offset.load(Relaxed) {
            0 => self.resolve(object),
            offset => offset,
        }
    }

    #[cold]
    fn resolve(&self, object: Obj<'_>) -> u32 {
        let holder = object.class().ancestry().find(|class| class.name == self.class);
        let offset =
            holder.unwrap_or_else(|| panic!("{} is no {}", object.class(), self.class)).field_offset(self.name);
        self.offset.store(offset, Relaxed);
        offset
    }
}

impl<T: Primitive> KnownField<T> {
    #[inline]
    pub fn get(&self, object: Obj<'_>) -> T {
        object.get(self.offset(object))
    }

    #[inline]
    pub fn set(&self, object: Obj<'_>, value: T) {
        object.set(self.offset(object), value);
    }
}

impl KnownField<i32> {
    /// Writes `new` if the field holds `expected`, atomically.
    pub fn replace_if(&self, object: Obj<'_>, expected: i32, new: i32) {
        // SAFETY: the field lies in the object, which stays where it is.
        let field = unsafe { AtomicI32::from_ptr((object.address() + self.offset(object) as usize) as *mut i32) };
        let _held_another = field.compare_exchange(expected, new, SeqCst, SeqCst);
    }
}

impl KnownField<Reference> {
    #[inline]
    pub fn get<'t>(&self, object: Obj<'t>) -> Option<Obj<'t>> {
        object.get_ref(self.offset(object))
    }

    #[inline]
    pub fn set(&self, object: Obj<'_>, value: Option<Obj<'_>>) {
        object.set_ref(self.offset(object), value);
    }
}
