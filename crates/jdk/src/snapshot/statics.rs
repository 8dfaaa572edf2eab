//! Static fields of the JDK, by the names of their class and their own.

use calix_runtime::{ClassRef, Handle, LoaderRef, Obj, Primitive, Symbol, Thread};

pub(super) type Name = (&'static str, &'static str);

pub(super) const APPLICATION_LOADER: Name = ("jdk/internal/loader/ClassLoaders", "APP_LOADER");
pub(super) const INIT_LEVEL: Name = ("jdk/internal/misc/VM", "initLevel");
pub(super) const PROPERTIES: Name = ("java/lang/System", "props");

pub(super) fn get(t: &Thread, name: Name) -> Option<Handle> {
    let (mirror, offset) = place(t, name);
    t.nullable(mirror.get_ref(offset))
}

pub(super) fn set(t: &Thread, name: Name, value: impl Primitive) {
    let (mirror, offset) = place(t, name);
    mirror.set(offset, value);
}

pub(super) fn clear(t: &Thread, name: Name) {
    let (mirror, offset) = place(t, name);
    mirror.set_ref(offset, None);
}

/// A class that the boot has loaded.
pub(super) fn class(name: &str) -> ClassRef {
    LoaderRef::boot().find_class(Symbol::intern(name)).unwrap_or_else(|| panic!("the JDK has not loaded {name}"))
}

fn place(t: &Thread, (holder, field): Name) -> (Obj<'_>, u32) {
    let holder = class(holder);
    (holder.mirror_object(t), holder.field(field).offset)
}
