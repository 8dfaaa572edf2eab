//! Instance and static fields. A static field's holder is found from its id.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::fence;

use calix_runtime::{BasicType, FieldRef, Handle, Obj, Primitive, Thread, Throws};

use super::adapter::{FromC, JObject, ToC};

/// A type of field.
pub(super) trait FieldValue: FromC + ToC {
    fn read(t: &Thread, holder: Obj<'_>, field: FieldRef) -> Self;
    fn write(self, t: &Thread, holder: Obj<'_>, field: FieldRef);
}

impl<T: Primitive + FromC + ToC> FieldValue for T {
    fn read(_: &Thread, holder: Obj<'_>, field: FieldRef) -> T {
        holder.get(field.offset)
    }

    fn write(self, _: &Thread, holder: Obj<'_>, field: FieldRef) {
        holder.set(field.offset, self);
        if field.basic_type == BasicType::Boolean {
            holder.set(field.offset, holder.get::<u8>(field.offset) & 1);
        }
    }
}

/// The value of a field of any reference type.
pub(super) struct Object(Option<Handle>);

impl FromC for Object {
    type C = JObject;

    fn from_c(t: &mut Thread, raw: JObject) -> Throws<Object> {
        Ok(Object(raw.resolve(t)))
    }
}

impl ToC for Object {
    type C = JObject;
    const FAILURE: JObject = JObject::NULL;

    fn leave(self, t: &Thread, scope: calix_runtime::HandleMark) -> JObject {
        self.0.leave(t, scope)
    }
}

impl FieldValue for Object {
    fn read(t: &Thread, holder: Obj<'_>, field: FieldRef) -> Object {
        Object(t.nullable(holder.get_ref(field.offset)))
    }

    fn write(self, t: &Thread, holder: Obj<'_>, field: FieldRef) {
        holder.set_ref(field.offset, self.0.map(|value| value.obj(t)));
    }
}

pub(super) fn get<T: FieldValue>(t: &mut Thread, object: Handle, field: FieldRef) -> Throws<T> {
    Ok(T::read(t, object.obj(t), field))
}

pub(super) fn get_static<T: FieldValue>(t: &mut Thread, _class: JObject, field: FieldRef) -> Throws<T> {
    Ok(T::read(t, field.holder.mirror_object(t), field))
}

pub(super) fn set<T: FieldValue>(t: &mut Thread, object: Handle, field: FieldRef, value: T) -> Throws<()> {
    store(t, object.obj(t), field, value);
    Ok(())
}

pub(super) fn set_static<T: FieldValue>(t: &mut Thread, _class: JObject, field: FieldRef, value: T) -> Throws<()> {
    field.expose(t);
    store(t, field.holder.mirror_object(t), field, value);
    Ok(())
}

fn store(t: &Thread, holder: Obj<'_>, field: FieldRef, value: impl FieldValue) {
    value.write(t, holder, field);
    if field.is_volatile() {
        fence(SeqCst);
    }
}
