//! Making the arrays and objects that natives return.

use calix_runtime::{ClassRef, Handle, Primitive, Thread, Throws, well_known};

/// An array of `component` with one element for each item.
pub(super) fn array_of<T, E: Into<Option<Handle>>>(
    t: &mut Thread,
    component: ClassRef,
    items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
    mut make: impl FnMut(&mut Thread, T) -> Throws<E>,
) -> Throws<Handle> {
    let (class, items) = (component.array(t)?, items.into_iter());
    let array = t.new_array(class, items.len() as i32)?;
    for (index, item) in items.enumerate() {
        t.scope(|t| {
            let element = make(t, item)?.into();
            array.obj(t).set_element(index, element.map(|element| element.obj(t)));
            Ok(())
        })?;
    }
    Ok(array)
}

pub(super) fn handle_array(t: &mut Thread, component: ClassRef, elements: &[Handle]) -> Throws<Handle> {
    array_of(t, component, elements, |_, &element| Ok(element))
}

pub(super) fn string_array(t: &mut Thread, texts: &[impl AsRef<str>]) -> Throws<Handle> {
    array_of(t, well_known().string, texts, |t, text| t.new_string(text.as_ref()))
}

/// Writes an object's fields by name, for objects that are seldom made.
#[derive(Clone, Copy)]
pub(super) struct Fields(pub(super) Handle);

impl Fields {
    pub(super) fn set(self, t: &Thread, name: &str, value: impl Primitive) {
        self.0.obj(t).set(self.0.class(t).field(name).offset, value);
    }

    pub(super) fn set_ref(self, t: &Thread, name: &str, value: Option<Handle>) {
        t.set_ref_field(self.0, self.0.class(t).field(name).offset, value);
    }
}
