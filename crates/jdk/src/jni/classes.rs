//! Classes and their members.

use std::ffi::CStr;
use std::ops::ControlFlow;
use std::slice;

use calix_classfile::mutf8;
use calix_runtime::classes::{self, Definition, boot_class};
use calix_runtime::{ClassRef, FieldRef, Handle, HeldSymbol, LoaderRef, MethodRef, Symbol, Thread, Throws, well_known};
use jni_sys::JNINativeMethod;

use super::adapter::{FromC, JObject, Success};
use super::link;
use crate::natives::reflect;

pub(super) fn define(
    t: &mut Thread,
    name: Option<&CStr>,
    loader: Option<Handle>,
    bytes: *const u8,
    length: i32,
) -> Throws<ClassRef> {
    // SAFETY: native code passes that many bytes.
    let bytes = if length > 0 { unsafe { slice::from_raw_parts(bytes, length as usize) } } else { &[] };
    let loader = LoaderRef::of(t, loader);
    let name = name.map(symbol);
    classes::define_class(t, loader, bytes, Definition { name: name.as_deref().copied(), ..Definition::default() })
}

pub(super) fn find(t: &mut Thread, name: Option<&CStr>) -> Throws<ClassRef> {
    let name = name.filter(|name| name.count_bytes() <= u16::MAX.into());
    let name = name.ok_or_else(|| t.throw("java/lang/NoClassDefFoundError", "No class name given"))?;
    let loader = context_loader(t)?;
    let class = classes::load_class(t, loader, *symbol(name))?;
    class.initialize(t)?;
    Ok(class)
}

/// The loader of the native method that is running, or of the class whose library is being loaded.
fn context_loader(t: &mut Thread) -> Throws<LoaderRef> {
    const LIBRARIES: &str = "jdk/internal/loader/NativeLibraries";

    match t.find_frame(|frame| ControlFlow::Break(frame.method.holder)) {
        Some(class) if class.name == LIBRARIES && class.loader.is_boot() => {
            let class = t.call_static(LIBRARIES, "getFromClass", "()Ljava/lang/Class;", &[])?.reference();
            Ok(class.map_or(LoaderRef::boot(), |class| ClassRef::of_mirror(class.obj(t)).loader))
        }
        Some(class) => Ok(class.loader),
        None => {
            let descriptor = "()Ljava/lang/ClassLoader;";
            let loader = t.call_static("java/lang/ClassLoader", "getSystemClassLoader", descriptor, &[])?;
            Ok(LoaderRef::of(t, loader.reference()))
        }
    }
}

pub(super) fn superclass(_: &mut Thread, class: ClassRef) -> Throws<Option<ClassRef>> {
    Ok(class.superclass)
}

pub(super) fn is_assignable(_: &mut Thread, from: ClassRef, to: ClassRef) -> Throws<bool> {
    Ok(from.is_subtype_of(to))
}

pub(super) fn class_of(t: &mut Thread, object: Handle) -> Throws<ClassRef> {
    Ok(object.class(t))
}

pub(super) fn is_instance(t: &mut Thread, object: Option<Handle>, class: ClassRef) -> Throws<bool> {
    Ok(object.is_none_or(|object| object.obj(t).is_instance_of(class)))
}

pub(super) fn module(t: &mut Thread, class: ClassRef) -> Throws<Option<Handle>> {
    Ok(t.nullable(class.mirror_object(t).get_ref(well_known().class_module)))
}

pub(super) fn is_virtual_thread(t: &mut Thread, object: Option<Handle>) -> Throws<bool> {
    let class = boot_class(t, "java/lang/BaseVirtualThread")?;
    Ok(object.is_some_and(|object| object.obj(t).is_instance_of(class)))
}

pub(super) fn method_id<const STATIC: bool>(
    t: &mut Thread,
    class: ClassRef,
    name: &CStr,
    descriptor: &CStr,
) -> Throws<MethodRef> {
    class.initialize(t)?;
    let held = (symbol(name), symbol(descriptor));
    let (name, descriptor) = (*held.0, *held.1);
    let found = match name.as_bytes() {
        [b'<', ..] => class.declared_method(name, descriptor),
        _ => class.lookup_method(name, descriptor),
    };
    if found.is_none() {
        calix_runtime::bundle::check_member(t, class, &name, &descriptor)?;
    }
    found.filter(|method| method.is_static() == STATIC).ok_or_else(|| {
        let modifier = if STATIC { "static " } else { "" };
        t.throw("java/lang/NoSuchMethodError", format!("{modifier}L{};.{name}{descriptor}", class.name))
    })
}

pub(super) fn field_id<const STATIC: bool>(
    t: &mut Thread,
    class: ClassRef,
    name: &CStr,
    descriptor: &CStr,
) -> Throws<FieldRef> {
    class.initialize(t)?;
    let held = (symbol(name), symbol(descriptor));
    let (name, descriptor) = (*held.0, *held.1);
    let found =
        class.ancestry().filter_map(|class| class.lookup_field(name, descriptor)).find(|f| f.is_static() == STATIC);
    if found.is_none() {
        calix_runtime::bundle::check_member(t, class, &name, &descriptor)?;
    }
    found.ok_or_else(|| t.throw("java/lang/NoSuchFieldError", format!("{class}.{name} {descriptor}")))
}

pub(super) fn from_reflected_method(t: &mut Thread, reflected: Handle) -> Throws<MethodRef> {
    let method = reflect::method_of(reflected.obj(t));
    method.holder.initialize(t).map(|()| method)
}

pub(super) fn from_reflected_field(t: &mut Thread, reflected: Handle) -> Throws<FieldRef> {
    let field = reflect::field_of(reflected.obj(t));
    field.holder.initialize(t).map(|()| field)
}

pub(super) fn to_reflected_method(t: &mut Thread, _class: JObject, method: MethodRef) -> Throws<Handle> {
    reflect::reflect_method(t, method)
}

pub(super) fn to_reflected_field(t: &mut Thread, _class: JObject, field: FieldRef) -> Throws<Handle> {
    reflect::reflect_field(t, field)
}

pub(super) fn register_natives(
    t: &mut Thread,
    class: ClassRef,
    entries: *const JNINativeMethod,
    count: i32,
) -> Throws<Success> {
    for index in 0..usize::try_from(count).unwrap_or(0) {
        // SAFETY: native code passes that many entries.
        let entry = unsafe { entries.add(index).read() };
        let (name, descriptor) = (<&CStr>::from_c(t, entry.name)?, <&CStr>::from_c(t, entry.signature)?);
        let problem = match class.lookup_method(*symbol(name), *symbol(descriptor)).map(unwrapped) {
            Some(method) if method.is_native() => {
                link::register(method, entry.fnPtr as usize);
                continue;
            }
            Some(_) => "is not declared as native",
            None => "name or signature does not match",
        };
        let (name, descriptor) = (mutf8::to_str(name.to_bytes()), mutf8::to_str(descriptor.to_bytes()));
        return Err(t.throw("java/lang/NoSuchMethodError", format!("Method '{class}.{name}{descriptor}' {problem}")));
    }
    Ok(Success)
}

/// The native method behind one that an agent has made a wrapper; any other method itself.
fn unwrapped(method: MethodRef) -> MethodRef {
    let is_wrapped = |other: &MethodRef| {
        other.is_native()
            && other.descriptor == method.descriptor
            && crate::agents::unwrapped_name(&other.name.to_string()).is_some_and(|name| method.name == name)
    };
    if method.is_native() { method } else { method.holder.methods.pointers().find(is_wrapped).unwrap_or(method) }
}

pub(super) fn unregister_natives(_: &mut Thread, class: ClassRef) -> Throws<Success> {
    class.methods.pointers().filter(|method| method.is_native()).for_each(|method| link::register(method, 0));
    Ok(Success)
}

fn symbol(text: &CStr) -> HeldSymbol {
    Symbol::hold(text.to_bytes())
}
