//! Core reflection: `Class`, `java.lang.reflect` and `jdk.internal.reflect`.

pub(super) mod array;
mod boxes;
pub(super) mod class;
pub(super) mod constant_pool;
pub(super) mod invocation;
pub(super) mod members;
pub(super) mod nesting;

pub(crate) use boxes::new_box;
use calix_classfile::AnnotationBytes;
use calix_runtime::classes::boot_class;
use calix_runtime::{BasicType, ClassRef, Handle, Thread, Thrown, Throws, well_known};
pub(crate) use members::{field_of, method_of, reflect_field, reflect_method};

const ILLEGAL_ARGUMENT: &str = "java/lang/IllegalArgumentException";

fn type_mismatch(t: &mut Thread) -> Thrown {
    t.throw(ILLEGAL_ARGUMENT, "argument type mismatch")
}

pub(super) fn mirror(t: &Thread, class: ClassRef) -> Handle {
    t.handle(class.mirror_object(t))
}

/// A new `Class[]`.
fn class_array(t: &mut Thread, classes: &[ClassRef]) -> Throws<Handle> {
    let array = t.new_array(well_known().class_array, classes.len() as i32)?;
    for (index, class) in classes.iter().enumerate() {
        array.obj(t).set_element(index, Some(class.mirror_object(t)));
    }
    Ok(array)
}

/// A new array of the named class, with what `make` returns for each item.
pub(super) fn object_array<T>(
    t: &mut Thread,
    element_class: &str,
    items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
    make: impl FnMut(&mut Thread, T) -> Throws<Option<Handle>>,
) -> Throws<Handle> {
    let component = boot_class(t, element_class)?;
    super::build::array_of(t, component, items, make)
}

/// Annotations from the file of a class or an edition as a `byte[]`, or null.
fn annotation_array(t: &mut Thread, edition: ClassRef, bytes: Option<AnnotationBytes>) -> Throws<Option<Handle>> {
    let bytes = bytes.map(|bytes| edition.reflected_annotations(bytes));
    bytes.map(|bytes| t.new_array_from(well_known().primitive_array(BasicType::Byte), &bytes)).transpose()
}

/// A `Utf8` entry as an interned string, or null for index zero.
fn pool_string(t: &mut Thread, class: ClassRef, index: u16) -> Throws<Option<Handle>> {
    (index != 0).then(|| t.intern_mutf8(class.pool.utf8(index))).transpose()
}
