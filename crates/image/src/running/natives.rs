//! The native methods that differ in an image.

use calix_classfile::{BasicType, mutf8};
use calix_runtime::classes::boot_class;
use calix_runtime::{ClassRef, Handle, MethodRef, NativeFn, Outcome, Thread, Throws, bundle, native};

use super::image;
use crate::shrink::reflection::MISSING;

pub fn find(method: MethodRef) -> Option<NativeFn> {
    let (class, name) = (method.holder.name.as_bytes(), method.name.as_bytes());
    match class {
        b"jdk/internal/jimage/NativeImageBuffer" => Some(native!(map_of_modules)),
        b"java/lang/Class" if name == MISSING.0 => Some(native!(missing)),
        _ => image().removals.contains(class, Some((name, &method.descriptor))).then_some(removed),
    }
}

/// Lets the JDK read its modules where they are mapped already.
fn map_of_modules(t: &mut Thread, path: Handle) -> Throws<Option<Handle>> {
    if path.obj(t).to_mutf8() != crate::format::MODULES.as_bytes() {
        return Ok(None);
    }
    let (bytes, _) = image().modules;
    let buffer = boot_class(t, "java/nio/DirectByteBuffer")?;
    t.construct(buffer, "(JJ)V", &[(bytes.as_ptr() as i64).into(), (bytes.len() as i64).into()]).map(Some)
}

/// The body of a method of which only the declaration is left.
unsafe extern "C" fn removed(t: &mut Thread, _: *mut u64, method: MethodRef) -> Outcome {
    t.from_java(|t| bundle::check_declared_member(t, method.holder, &method.name, &method.descriptor))
}

/// Makes the exception of a reflective search that has failed, or throws an error if the member was removed.
fn missing(
    t: &mut Thread,
    class: ClassRef,
    searches_supertypes: bool,
    is_method: bool,
    text: Handle,
) -> Throws<Handle> {
    let message = text.obj(t).to_rust_string();
    let (name, descriptor) = if is_method { parse_method(&message) } else { (message.as_str(), String::new()) };
    let check = if searches_supertypes { bundle::check_member } else { bundle::check_declared_member };
    check(t, class, &mutf8::from_str(name), &mutf8::from_str(&descriptor))?;
    let exception = if is_method { "java/lang/NoSuchMethodException" } else { "java/lang/NoSuchFieldException" };
    let exception = boot_class(t, exception)?;
    t.construct(exception, "(Ljava/lang/String;)V", &[text.into()])
}

/// From `a.B.f(int,[J)`, a name and a descriptor. The result's type is not known, and is given as `void`.
fn parse_method(message: &str) -> (&str, String) {
    let (method, parameters) = message.trim_end_matches(')').rsplit_once('(').unwrap_or_default();
    let descriptor = |name: &str| match BasicType::PRIMITIVES.iter().find(|primitive| primitive.name() == name) {
        Some(primitive) => char::from(primitive.tag()).to_string(),
        None if name.starts_with('[') => name.replace('.', "/"),
        None => format!("L{};", name.replace('.', "/")),
    };
    let parameters: String = parameters.split_terminator(',').map(descriptor).collect();
    (method.rsplit('.').next().unwrap_or(method), format!("({parameters})V"))
}
