//! Resolving classes and the other constants that `ldc` can load.

use calix_classfile::{Constant, FieldType, MethodDescriptor, ReferenceKind};

use super::access::check_class_access;
use super::calls::link_method;
use super::memo::Memo;
use super::{LinkError, class_access, dynamic, link_field, polymorphic_declaration};
use crate::classes::{find_loaded_class, load_class, load_class_or_take_known, load_type, names};
use crate::metadata::Class;
use crate::{ClassRef, Handle, LoaderRef, Root, Symbol, Thread, Throws, Value, well_known};

pub(super) const NATIVES: &str = "java/lang/invoke/MethodHandleNatives";

/// The value of a loadable constant. Floating-point values are given by their bits.
#[derive(Clone, Copy)]
pub enum Loaded {
    Int(i32),
    Long(i64),
    Float(u32),
    Double(u64),
    Object(Root),
    Null,
}

pub fn resolve_class(t: &mut Thread, from: ClassRef, index: u16) -> Throws<ClassRef> {
    resolve_by(load_class, t, from, index)
}

/// A handler must be found when there is no heap or stack for a loader. The verifier has loaded what this needs.
pub fn resolve_catch_type(t: &mut Thread, from: ClassRef, index: u16) -> Throws<ClassRef> {
    resolve_by(load_class_or_take_known, t, from, index)
}

fn resolve_by(
    load: fn(&mut Thread, LoaderRef, Symbol) -> Throws<ClassRef>,
    t: &mut Thread,
    from: ClassRef,
    index: u16,
) -> Throws<ClassRef> {
    class_memo(from, index).get_or_resolve(t, |t| {
        let class = load(t, from.loader, from.pool.class_name(index))?;
        check_class_access(t, from, class).map(|()| class)
    })
}

pub fn resolved_class(from: ClassRef, index: u16) -> Option<ClassRef> {
    let memo = class_memo(from, index);
    memo.get().or_else(|| {
        let class = find_loaded_class(from.loader, from.pool.class_name(index))?;
        class_access(from, class).ok().and_then(|()| memo.offer(class))
    })
}

pub(crate) fn preset_class(from: ClassRef, index: u16, class: ClassRef) {
    class_memo(from, index).offer(class);
}

fn class_memo(from: ClassRef, index: u16) -> Memo<Class> {
    // SAFETY: only this function makes memos of such entries.
    unsafe { Memo::of_entry(from, index, |entry| matches!(entry, Constant::Class { .. })) }
}

pub fn resolve_constant(t: &mut Thread, from: ClassRef, index: u16) -> Throws<Loaded> {
    if let Some(constant) = resolved_constant(from, index) {
        return Ok(constant);
    }
    if let Constant::Class { .. } = from.pool.get(index) {
        return Ok(Loaded::Object(resolve_class(t, from, index)?.mirror));
    }
    let constant = constant_memo(from, index).get_or_resolve(t, |t| {
        let object = match from.pool.get(index) {
            Constant::String { utf8 } => t.intern_mutf8(from.pool.utf8(utf8))?,
            Constant::MethodType { descriptor } => method_type(t, from, from.pool.symbol(descriptor))?,
            Constant::MethodHandle { kind, member } => method_handle(t, from, index, kind, member)?,
            _ => return Ok(from.arena().allocate(dynamic::compute_constant(t, from, index)?)),
        };
        Ok(from.arena().allocate(Loaded::Object(from.new_root(Some(object.obj(t))))))
    })?;
    Ok(*constant)
}

pub fn resolved_constant(from: ClassRef, index: u16) -> Option<Loaded> {
    Some(match from.pool.get(index) {
        Constant::Integer(value) => Loaded::Int(value),
        Constant::Long(value) => Loaded::Long(value),
        Constant::Float(bits) => Loaded::Float(bits),
        Constant::Double(bits) => Loaded::Double(bits),
        Constant::Class { .. } => Loaded::Object(resolved_class(from, index)?.mirror),
        _ => *constant_memo(from, index).get()?,
    })
}

fn constant_memo(from: ClassRef, index: u16) -> Memo<Loaded> {
    use Constant::{Dynamic, MethodHandle, MethodType, String};
    // SAFETY: only this function makes memos of such entries.
    unsafe {
        Memo::of_entry(from, index, |entry| {
            matches!(entry, String { .. } | MethodType { .. } | MethodHandle { .. } | Dynamic { .. })
        })
    }
}

/// The `MethodType` that a method descriptor means in `from`.
pub fn method_type(t: &mut Thread, from: ClassRef, descriptor: Symbol) -> Throws<Handle> {
    let signature = MethodDescriptor::new(&descriptor).expect("the parser has checked the descriptor");
    let parameters = t.new_array(well_known().class_array, signature.parameters().count() as i32)?;
    for (position, parameter) in signature.parameters().enumerate() {
        let class = accessible_type(t, from, parameter)?;
        parameters.obj(t).set_element(position, Some(class.mirror_object(t)));
    }
    let result = accessible_type(t, from, signature.result())?;
    let arguments = [mirror(t, result), parameters.into()];
    let descriptor = "(Ljava/lang/Class;[Ljava/lang/Class;)Ljava/lang/invoke/MethodType;";
    let method_type = t.call_static(NATIVES, "findMethodHandleType", descriptor, &arguments)?;
    t.non_null(method_type.reference())
}

/// The `Class` that a field descriptor means in `from`.
pub(super) fn field_type(t: &mut Thread, from: ClassRef, descriptor: Symbol) -> Throws<Value> {
    let class = accessible_type(t, from, FieldType::new(&descriptor).expect("the parser has checked the descriptor"))?;
    Ok(mirror(t, class))
}

fn accessible_type(t: &mut Thread, from: ClassRef, descriptor: FieldType) -> Throws<ClassRef> {
    let class = load_type(t, from.loader, descriptor)?;
    check_class_access(t, from, class).map(|()| class)
}

pub(super) fn mirror(t: &Thread, class: ClassRef) -> Value {
    class.mirror.handle(t).into()
}

fn method_handle(t: &mut Thread, from: ClassRef, index: u16, kind: ReferenceKind, member: u16) -> Throws<Handle> {
    let class = resolve_class(t, from, from.pool.member_class_index(member))?;
    let (name, descriptor) = from.pool.name_and_descriptor(member);
    // An absent member is reported before an absent class in its descriptor (JVMS 5.4.3.5).
    let member_type = if kind.is_field() {
        link_field(t, None, class, name, descriptor)?;
        field_type(t, from, descriptor)?
    } else {
        check_tag(from, index, member, class).map_err(|error| error.throw(t))?;
        if polymorphic_declaration(class, name).is_none() {
            let method = link_method(t, None, class, name, descriptor)?;
            if method.is_static() != (kind == ReferenceKind::InvokeStatic) {
                let message = format!("A handle of kind {kind:?} cannot call '{}'", method.external_name());
                return Err(LinkError::incompatible(message).throw(t));
            }
        }
        method_type(t, from, descriptor)?.into()
    };
    let name = t.intern_mutf8(&name)?;
    let arguments = [mirror(t, from), Value::Int(kind as i32), mirror(t, class), name.into(), member_type];
    let descriptor =
        "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;)Ljava/lang/invoke/MethodHandle;";
    let handle = t.call_static(NATIVES, "linkMethodHandleConstant", descriptor, &arguments)?;
    t.non_null(handle.reference())
}

fn check_tag(from: ClassRef, index: u16, member: u16, class: ClassRef) -> Result<(), LinkError> {
    let is_of_interface = matches!(from.pool.get(member), Constant::InterfaceMethod { .. });
    if is_of_interface == class.is_interface() {
        return Ok(());
    }
    let tag = |is_interface| if is_interface { "CONSTANT_InterfaceMethodRef" } else { "CONSTANT_MethodRef" };
    let (name, descriptor) = from.pool.name_and_descriptor(member);
    Err(LinkError::incompatible(format!(
        "Inconsistent constant pool data in classfile for class {}. Method '{}' at index {index} is {} and should be {}",
        class.name,
        names::external_signature(&name.to_string(), descriptor),
        tag(is_of_interface),
        tag(!is_of_interface),
    )))
}
