//! The elements of arrays. A wrong type or index is a bug in the VM, and panics.

use std::cell::Cell;
use std::slice;
use std::sync::atomic::Ordering::{Acquire, Release};

use calix_layout::class::ShapeKind;
use calix_layout::object::{ARRAY_BASE, ARRAY_LENGTH, REFERENCE_SIZE_LOG2};

use crate::{Handle, Obj, Primitive, Thread, Throws};

impl<'t> Obj<'t> {
    /// The length of an array.
    #[inline]
    pub fn length(self) -> usize {
        debug_assert!(matches!(self.class().shape.kind, ShapeKind::ObjectArray | ShapeKind::PrimitiveArray));
        self.get::<u32>(ARRAY_LENGTH as u32) as usize
    }

    /// The elements of a primitive array, which other threads may be changing.
    #[inline]
    pub fn elements<T: Primitive>(self) -> &'t [Cell<T>] {
        let shape = self.class().shape;
        assert!(shape.kind == ShapeKind::PrimitiveArray && 1 << shape.element_size_log2 == size_of::<T>());
        // SAFETY: the array has that many elements of that size, and stays where it is for `'t`.
        unsafe { slice::from_raw_parts((self.address() + shape.size as usize) as *const Cell<T>, self.length()) }
    }

    /// A copy of a primitive array.
    pub fn to_vec<T: Primitive>(self) -> Vec<T> {
        self.elements().iter().map(Cell::get).collect()
    }

    /// Copies `values` into a primitive array, from index `start` on.
    pub fn write_elements<T: Primitive>(self, start: usize, values: &[T]) {
        let targets = &self.elements()[start..][..values.len()];
        targets.iter().zip(values).for_each(|(target, &value)| target.set(value));
    }

    /// An element of an array of references.
    #[inline]
    pub fn element(self, index: usize) -> Option<Obj<'t>> {
        self.load_ref(self.element_offset(index), Acquire)
    }

    /// Writes an element of an array of references. The caller knows that its type fits.
    #[inline]
    pub fn set_element(self, index: usize, value: Option<Obj<'_>>) {
        self.store_ref(self.element_offset(index), value, Release);
    }

    #[inline]
    fn element_offset(self, index: usize) -> usize {
        assert!(self.class().shape.kind == ShapeKind::ObjectArray && index < self.length());
        ARRAY_BASE[REFERENCE_SIZE_LOG2 as usize] as usize + (index << REFERENCE_SIZE_LOG2)
    }
}

impl Thread {
    /// A new primitive array of class `class` that holds `values`.
    pub fn new_array_from<T: Primitive>(&mut self, class: crate::ClassRef, values: &[T]) -> Throws<Handle> {
        let array = self.new_array(class, i32::try_from(values.len()).unwrap_or(i32::MAX))?;
        array.obj(self).write_elements(0, values);
        Ok(array)
    }
}
