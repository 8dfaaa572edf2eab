//! `System.arraycopy` and `Object.clone`.

use calix_heap::{copy_primitives, copy_references};
use calix_layout::object::HEADER_SIZE;

use super::allocate::array_size;
use crate::{ClassRef, Handle, Obj, Thread, Thrown, Throws, well_known};

impl Thread {
    /// `System.arraycopy`, with all its checks.
    #[inline]
    pub fn array_copy(&mut self, source: Handle, from: i32, target: Handle, to: i32, length: i32) -> Throws<()> {
        let (source, target) = (source.obj(self), target.obj(self));
        if copy_array_elements(source, from, target, to, length) {
            return Ok(());
        }
        let (exception, message) = explain_failed_copy(source, from, target, to, length);
        Err(self.throw(exception, format!("arraycopy: {message}")))
    }

    /// `Object.clone`.
    pub fn clone_object(&mut self, original: Handle) -> Throws<Handle> {
        let class = original.class(self);
        let (copy, size) = if class.is_array() {
            let length = original.obj(self).length();
            (self.new_array(class, length as i32)?, array_size(class, length))
        } else if class.is_subtype_of(well_known().cloneable) && !class.is_subtype_of(well_known().reference) {
            (self.new_instance(class)?, class.shape.size as usize)
        } else {
            return Err(self.refuse_clone(class));
        };
        let [from, to] = [original, copy].map(|object| object.obj(self).address() + HEADER_SIZE);
        // SAFETY: both objects have this class and size. The copy is young, and so needs no barrier.
        unsafe { copy_primitives(from, to, size - HEADER_SIZE, size_of::<u64>().ilog2() as u8) };
        self.register_finalizer(copy)?;
        Ok(copy)
    }

    #[cold]
    fn refuse_clone(&mut self, class: ClassRef) -> Thrown {
        self.throw("java/lang/CloneNotSupportedException", class.external_name())
    }
}

/// `System.arraycopy` as a leaf: it returns false where that throws, having copied what that copies.
#[inline]
pub fn copy_array_elements(source: Obj<'_>, from: i32, target: Obj<'_>, to: i32, length: i32) -> bool {
    let (source_class, target_class) = (source.class(), target.class());
    if !are_copyable(source_class, target_class)
        || !is_range_valid(source, from, length)
        || !is_range_valid(target, to, length)
    {
        return false;
    }
    let (from, to, length) = (from as usize, to as usize, length as usize);
    let (base, size_log2) = (source_class.shape.size as usize, source_class.shape.element_size_log2);
    let element = |array: Obj<'_>, index: usize| array.address() + base + (index << size_log2);
    if !source_class.is_object_array() {
        // SAFETY: the arrays have one type, and the ranges lie within them.
        unsafe { copy_primitives(element(source, from), element(target, to), length << size_log2, size_log2) };
    } else if source_class.is_subtype_of(target_class) {
        // SAFETY: the ranges lie within the arrays, and the target can hold whatever the source can.
        unsafe { copy_references(element(source, from), element(target, to), length << size_log2) };
    } else {
        return copy_checking_each(source, from, target, to, length);
    }
    true
}

/// Whether an array has `length` elements from `start` on.
#[inline]
fn is_range_valid(array: Obj<'_>, start: i32, length: i32) -> bool {
    (start | length) >= 0 && start as usize + length as usize <= array.length()
}

#[inline]
fn are_copyable(source: ClassRef, target: ClassRef) -> bool {
    if source == target { source.is_array() } else { source.is_object_array() && target.is_object_array() }
}

/// The arrays differ in class, so they do not overlap.
fn copy_checking_each(source: Obj<'_>, from: usize, target: Obj<'_>, to: usize, length: usize) -> bool {
    let component = component(target.class());
    let mut known_to_fit = component;
    for index in 0..length {
        let element = source.element(from + index);
        if let Some(class) = element.map(Obj::class).filter(|&class| class != known_to_fit) {
            if !class.is_subtype_of(component) {
                return false;
            }
            known_to_fit = class;
        }
        target.set_element(to + index, element);
    }
    true
}

/// The exception and the stock JVM's message for a copy that failed.
#[cold]
fn explain_failed_copy(source: Obj<'_>, from: i32, target: Obj<'_>, to: i32, length: i32) -> (&'static str, String) {
    const STORE: &str = "java/lang/ArrayStoreException";
    const BOUNDS: &str = "java/lang/ArrayIndexOutOfBoundsException";

    let sides = [("source", source, from), ("destination", target, to)];
    let kind = |array: Obj<'_>| match array.class() {
        class if class.is_object_array() => "object array".to_owned(),
        class => component(class).external_name(),
    };
    let out_of_bounds =
        |index: String, array| (BOUNDS, format!("{index} out of bounds for {}[{}]", kind(array), array.length()));

    if let Some((side, object, _)) = sides.iter().find(|(_, object, _)| !object.class().is_array()) {
        (STORE, format!("{side} type {} is not an array", object.class().external_name()))
    } else if !are_copyable(source.class(), target.class()) {
        (STORE, format!("type mismatch: can not copy {}[] into {}[]", kind(source), kind(target)))
    } else if let Some(&(side, array, start)) = sides.iter().find(|(.., start)| *start < 0) {
        out_of_bounds(format!("{side} index {start}"), array)
    } else if length < 0 {
        (BOUNDS, format!("length {length} is negative"))
    } else if let Some(&(side, array, start)) = sides.iter().find(|&&(_, array, at)| !is_range_valid(array, at, length))
    {
        out_of_bounds(format!("last {side} index {}", start as u32 + length as u32), array)
    } else {
        let (has, wants) = (component(source.class()), component(target.class()));
        let (has_name, wants_name) = (has.external_name(), wants.external_name());
        let message = if wants.is_subtype_of(has) {
            format!(
                "element type mismatch: can not cast one of the elements of {has_name}[] \
                 to the type of the destination array, {wants_name}"
            )
        } else {
            format!("type mismatch: can not copy {has_name}[] into {wants_name}[]")
        };
        (STORE, message)
    }
}

fn component(array: ClassRef) -> ClassRef {
    array.component.expect("an array class has a component")
}
