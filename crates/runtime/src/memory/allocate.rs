//! Making objects. Every new object is young and zeroed.

use std::sync::atomic::Ordering::Release;
use std::sync::atomic::fence;

use calix_heap::Urgency;
use calix_layout::class::MirrorExtent;
use calix_layout::object::{ALIGNMENT, ARRAY_LENGTH, MAX_ARRAY_LENGTH};

use super::heap;
use super::out_of_memory::Shortage;
use crate::{ClassRef, Handle, Obj, Thread, Throws, flags};

impl Thread {
    /// An instance of `class`, which the caller has found instantiable and has initialized.
    #[inline]
    pub fn new_instance(&mut self, class: ClassRef) -> Throws<Handle> {
        self.try_new_instance(class).ok_or_else(|| self.throw_out_of_memory(Shortage::Heap))
    }

    /// Like [`Thread::new_instance`], but `None` wherever that would throw.
    #[inline]
    pub fn try_new_instance(&mut self, class: ClassRef) -> Option<Handle> {
        self.allocate(class, class.shape.size as usize)
    }

    /// An array whose own class is `class`.
    #[inline]
    pub fn new_array(&mut self, class: ClassRef, length: i32) -> Throws<Handle> {
        self.try_new_array(class, length).ok_or_else(|| match length {
            ..0 => self.throw("java/lang/NegativeArraySizeException", length.to_string()),
            0..=MAX_ARRAY_LENGTH => self.throw_out_of_memory(Shortage::Heap),
            _ => self.throw_out_of_memory(Shortage::ArrayLength),
        })
    }

    /// Like [`Thread::new_array`], but `None` wherever that would throw.
    #[inline]
    pub fn try_new_array(&mut self, class: ClassRef, length: i32) -> Option<Handle> {
        debug_assert!(class.is_array());
        if !(0..=MAX_ARRAY_LENGTH).contains(&length) {
            return None;
        }
        let array = self.allocate(class, array_size(class, length as usize))?;
        array.obj(self).set(ARRAY_LENGTH as u32, length);
        Some(array)
    }

    /// `multianewarray`: `class` has at least as many dimensions as there are lengths, of which there is one or more.
    pub fn new_multi_array(&mut self, class: ClassRef, lengths: &[i32]) -> Throws<Handle> {
        match lengths.iter().find(|&&length| length < 0) {
            Some(&negative) => self.new_array(class, negative),
            None => self.new_nested_arrays(class, lengths),
        }
    }

    fn new_nested_arrays(&mut self, class: ClassRef, lengths: &[i32]) -> Throws<Handle> {
        let array = self.new_array(class, lengths[0])?;
        if let (Some(component), [length, inner @ ..]) = (class.component, lengths)
            && !inner.is_empty()
        {
            for index in 0..*length as usize {
                self.scope(|t| {
                    let element = t.new_nested_arrays(component, inner)?;
                    array.obj(t).set_element(index, Some(element.obj(t)));
                    Ok(())
                })?;
            }
        }
        Ok(array)
    }

    /// A `java.lang.Class`, which is `class_class`, of `size` bytes in all, with room for its static fields.
    pub fn new_mirror(&mut self, class_class: ClassRef, size: u32, static_references: u32) -> Throws<Handle> {
        let size = size.next_multiple_of(ALIGNMENT as u32);
        let mirror = self.allocate(class_class, size as usize);
        let mirror = mirror.ok_or_else(|| self.throw_out_of_memory(Shortage::Heap))?;
        let extent = mirror.obj(self).address() + class_class.shape.special_offset as usize;
        // SAFETY: the shape says that these injected fields are there.
        unsafe { (extent as *mut MirrorExtent).write(MirrorExtent { size, static_references }) };
        Ok(mirror)
    }

    /// Runs `Finalizer.register` if the object's class overrides `finalize`. `Object.<init>` ends with this.
    #[inline]
    pub fn register_finalizer(&mut self, object: Handle) -> Throws<()> {
        if object.class(self).has_finalizer() {
            self.call_static("java/lang/ref/Finalizer", "register", "(Ljava/lang/Object;)V", &[object.into()])?;
        }
        Ok(())
    }

    /// The caller completes an array or a mirror before its next safepoint.
    #[inline]
    fn allocate(&mut self, class: ClassRef, size: usize) -> Option<Handle> {
        // SAFETY: the thread is in the VM, so nothing else uses its buffer.
        let address = unsafe { &mut *self.tlab.get() }.allocate(size).or_else(|| self.allocate_slowly(size))?;
        // SAFETY: the bytes are new and ours, and the header makes them an object.
        let object = unsafe {
            (address as *mut u32).write(class.address());
            Obj::from_address(self, address)
        };
        fence(Release);
        self.nullable(object)
    }

    #[inline(never)]
    fn allocate_slowly(&mut self, size: usize) -> Option<usize> {
        if self.allocator.is_making_error.get() {
            return self.with_buffer(|_, history| heap().allocate_alone(history, size, Urgency::Overdraft));
        }
        if let Some(interval) = flags().gc_a_lot_interval {
            self.count_stressed_allocation(interval.into());
        }
        self.allocate_without_collecting(size).or_else(|| self.collect_and_allocate(size))
    }

    pub(super) fn allocate_without_collecting(&self, size: usize) -> Option<usize> {
        self.with_buffer(|tlab, history| match flags().gc_a_lot_interval {
            None => heap().allocate(tlab, history, size),
            // With no buffer, generated code brings each of its allocations here to be counted.
            Some(_) => heap().allocate_alone(history, size, Urgency::Normal),
        })
    }
}

/// The bytes of an array of this class.
#[inline]
pub(super) fn array_size(class: ClassRef, length: usize) -> usize {
    (class.shape.size as usize + (length << class.shape.element_size_log2)).next_multiple_of(ALIGNMENT)
}
