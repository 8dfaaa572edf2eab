//! `java.lang.invoke.MethodHandleNatives`: resolving a `MemberName`, and changing a call site's target.
//!
//! A resolved `MemberName` has two injected fields. For a method they hold its address and how it is dispatched, which
//! the `linkTo…` stubs read. For a field the second holds its offset.

use std::sync::atomic::{Ordering, fence};

use calix_classfile::{AccessFlags, ReferenceKind, VmAnnotations};
use calix_runtime::linking::{Dispatch, Invoke, link_call, link_field, polymorphic_declaration};
use calix_runtime::{
    BasicType, ClassRef, FieldRef, Handle, KnownField, MethodRef, Obj, Reference, Symbol, Thread, Throws, Value,
    engine, well_known,
};

use super::Natives;
use super::reflect::members::type_mirror;
use super::reflect::{field_of, method_of, mirror, new_box, object_array};

pub(super) const NATIVES: &[Natives] = &[natives!("java/lang/invoke/MethodHandleNatives" {
    "init" => init,
    "expand" => expand,
    "resolve" => resolve,
    "objectFieldOffset" => |t: &mut Thread, member: Handle| field_offset(t, member, false),
    "staticFieldOffset" => |t: &mut Thread, member: Handle| field_offset(t, member, true),
    "staticFieldBase" => |t: &mut Thread, member: Handle| field_offset(t, member, true).map(|_| holder(member.obj(t))),
    "getMemberVMInfo" => vm_info,
    "setCallSiteTargetNormal" => set_target,
    "setCallSiteTargetVolatile" => set_target,
    // The JDK asks for named constants to compare with its own until it gets none. This VM publishes none.
    "getNamedCon" => |_: &mut Thread| 0,
})];

const MEMBER_NAME: &str = "java/lang/invoke/MemberName";
const INTERNAL_ERROR: &str = "java/lang/InternalError";

static CLASS: KnownField<Reference> = KnownField::new(MEMBER_NAME, "clazz");
static NAME: KnownField<Reference> = KnownField::new(MEMBER_NAME, "name");
static TYPE: KnownField<Reference> = KnownField::new(MEMBER_NAME, "type");
static FLAGS: KnownField<i32> = KnownField::new(MEMBER_NAME, "flags");

// The bits of `MemberName.flags` above the modifiers.
const IS_METHOD: i32 = 1 << 16;
const IS_CONSTRUCTOR: i32 = 1 << 17;
const IS_FIELD: i32 = 1 << 18;
const CALLER_SENSITIVE: i32 = 1 << 20;
const TRUSTED_FINAL: i32 = 1 << 21;
const KIND_SHIFT: i32 = 24;

/// The mode of `MethodHandles.publicLookup`.
const UNCONDITIONAL: i32 = 0x20;

/// Whether the method is signature polymorphic (JVMS 2.9.3).
pub(super) fn is_polymorphic(method: MethodRef) -> bool {
    polymorphic_declaration(method.holder, method.name) == Some(method)
}

/// Resolves `member` to what a `Field`, `Method` or `Constructor` reflects.
fn init(t: &mut Thread, member: Handle, reflected: Handle) {
    if reflected.class(t).name == "java/lang/reflect/Field" {
        return bind_field(t, member, field_of(reflected.obj(t)), false);
    }
    let method = method_of(reflected.obj(t));
    if !is_polymorphic(method) {
        bind_method(t, member, method, Dispatch::of(method), method.holder);
    }
}

fn resolve(
    t: &mut Thread,
    member: Handle,
    caller: Option<ClassRef>,
    mode: i32,
    speculative: bool,
) -> Throws<Option<Handle>> {
    let is_field = FLAGS.get(member.obj(t)) & IS_FIELD != 0;
    match try_resolve(t, member, caller, mode) {
        Ok(Some(())) => Ok(Some(member)),
        Ok(None) if speculative => Ok(None),
        Ok(None) if is_field => Err(t.throw("java/lang/NoSuchFieldError", "field resolution failed")),
        Ok(None) => Err(t.throw("java/lang/NoSuchMethodError", "method resolution failed")),
        Err(thrown) if speculative => {
            t.catch(thrown);
            Ok(None)
        }
        Err(thrown) => Err(thrown),
    }
}

/// Gives nothing for a name that no class could have.
fn try_resolve(t: &mut Thread, member: Handle, caller: Option<ClassRef>, mode: i32) -> Throws<Option<()>> {
    use ReferenceKind::*;
    let object = member.obj(t);
    if target(object).is_some() {
        return Ok(Some(()));
    }
    let (Some(class), Some(name), Some(member_type)) = (holder(object), NAME.get(object), TYPE.get(object)) else {
        return Err(t.throw("java/lang/IllegalArgumentException", "nothing to resolve"));
    };
    let (name, descriptor) = (name.to_mutf8(), descriptor_of(member_type));
    let kind = ReferenceKind::from_byte((FLAGS.get(object) >> KIND_SHIFT) as u8 & 0xf);
    let kind = kind.ok_or_else(|| t.throw(INTERNAL_ERROR, "obsolete MemberName format"))?;
    if class.is_primitive() || name == b"<clinit>" || name.len().max(descriptor.len()) > u16::MAX.into() {
        return Ok(None);
    }
    let held = (Symbol::hold(name), Symbol::hold(descriptor));
    let (name, descriptor) = (*held.0, *held.1);
    let class = if class.is_array() { well_known().object } else { class };
    class.link(t)?;

    let invoke = match kind {
        GetField | GetStatic | PutField | PutStatic => {
            // The lookup checks access to a field itself.
            let field = link_field(t, None, class, name, descriptor)?;
            bind_field(t, member, field, matches!(kind, PutField | PutStatic));
            return Ok(Some(()));
        }
        InvokeStatic => Invoke::Static,
        InvokeSpecial | NewInvokeSpecial => Invoke::Special,
        InvokeVirtual => Invoke::Virtual,
        InvokeInterface => Invoke::Interface,
    };
    // A public lookup stands for no loader, so what it may see must add no loader constraints.
    let is_unchecked =
        mode & UNCONDITIONAL != 0 && class.lookup_method(name, descriptor).is_some_and(|method| method.is_public());
    let call = link_call(t, caller.filter(|_| !is_unchecked), class, name, descriptor, invoke)?;
    bind_method(t, member, call.method, call.dispatch, class);
    Ok(Some(()))
}

/// `named` is the class that the method was looked up in.
fn bind_method(t: &Thread, member: Handle, method: MethodRef, dispatch: Dispatch, named: ClassRef) {
    let (kind, class) = match dispatch {
        Dispatch::Direct if method.is_static() => (ReferenceKind::InvokeStatic, method.holder),
        Dispatch::Direct => (ReferenceKind::InvokeSpecial, method.holder),
        Dispatch::Virtual => (ReferenceKind::InvokeVirtual, method.holder),
        Dispatch::Interface if named.is_interface() => (ReferenceKind::InvokeInterface, method.holder),
        // To the JDK, a class has the interface methods that it inherits as virtual methods of its own.
        Dispatch::Interface => (ReferenceKind::InvokeVirtual, named),
    };
    let mut flags = if method.is_constructor() { IS_CONSTRUCTOR } else { IS_METHOD };
    if method.annotations.contains(VmAnnotations::CALLER_SENSITIVE) {
        flags |= CALLER_SENSITIVE;
    }
    member.obj(t).set(well_known().member_name_target, method.address());
    bind(t, member, class, flags | i32::from(method.access.bits()), kind, dispatch as u32);
}

fn bind_field(t: &Thread, member: Handle, field: FieldRef, writes: bool) {
    let kind = match (writes, field.is_static()) {
        (false, false) => ReferenceKind::GetField,
        (false, true) => ReferenceKind::GetStatic,
        (true, false) => ReferenceKind::PutField,
        (true, true) => ReferenceKind::PutStatic,
    };
    let flags = if field.is_trusted_final() { IS_FIELD | TRUSTED_FINAL } else { IS_FIELD };
    bind(t, member, field.holder, flags | i32::from(field.access.bits()), kind, field.offset);
}

fn bind(t: &Thread, member: Handle, class: ClassRef, flags: i32, kind: ReferenceKind, dispatch: u32) {
    let member = member.obj(t);
    member.set(well_known().member_name_dispatch, dispatch);
    FLAGS.set(member, flags | (kind as i32) << KIND_SHIFT);
    CLASS.set(member, Some(class.mirror_object(t)));
}

/// The descriptor that a `MethodType`, `Class` or `String` stands for.
fn descriptor_of(member_type: Obj) -> Vec<u8> {
    static RESULT: KnownField<Reference> = KnownField::new("java/lang/invoke/MethodType", "rtype");
    static PARAMETERS: KnownField<Reference> = KnownField::new("java/lang/invoke/MethodType", "ptypes");
    let append = |text: &mut Vec<u8>, mirror: Obj| match ClassRef::of_mirror(mirror) {
        class if class.is_primitive() => text.push(class.basic_type.tag()),
        class if class.is_array() => text.extend(class.name.iter()),
        class => text.extend([b"L", &class.name[..], b";"].into_iter().flatten()),
    };
    let mut text = Vec::with_capacity(128);
    if member_type.class() == well_known().class {
        append(&mut text, member_type);
    } else if member_type.class() == well_known().method_type {
        let parameters = PARAMETERS.get(member_type).expect("a method type has parameter types");
        text.push(b'(');
        (0..parameters.length())
            .filter_map(|index| parameters.element(index))
            .for_each(|class| append(&mut text, class));
        text.push(b')');
        append(&mut text, RESULT.get(member_type).expect("a method type has a result type"));
    } else {
        text = member_type.to_mutf8();
    }
    text
}

/// Fills in the name and type of a resolved member where they are missing.
fn expand(t: &mut Thread, member: Handle) -> Throws<()> {
    let (name, member_type) = match (target(member.obj(t)), bound_field(member.obj(t))) {
        (Some(method), _) => (method.name, t.new_string_from_mutf8(&method.descriptor)?),
        (_, Some(field)) => (field.name, type_mirror(t, field.holder, field.descriptor)?),
        _ => return Err(t.throw(INTERNAL_ERROR, "nothing to expand")),
    };
    for (field, value) in [(&NAME, t.intern_mutf8(&name)?), (&TYPE, member_type)] {
        field.set(member.obj(t), field.get(member.obj(t)).or(Some(value.obj(t))));
    }
    Ok(())
}

fn field_offset(t: &mut Thread, member: Handle, is_static: bool) -> Throws<i64> {
    let flags = FLAGS.get(member.obj(t));
    if flags & IS_FIELD == 0 || AccessFlags::from_bits_retain(flags as u16).is_static() != is_static {
        return Err(
            t.throw(INTERNAL_ERROR, if is_static { "static field required" } else { "non-static field required" })
        );
    }
    Ok(member.obj(t).get::<u32>(well_known().member_name_dispatch).into())
}

/// For the JDK's assertions: a field's offset and class, or a method's dispatch index, if any, and the member itself.
fn vm_info(t: &mut Thread, member: Handle) -> Throws<Handle> {
    let word = member.obj(t).get::<u32>(well_known().member_name_dispatch);
    let (index, owner) = match target(member.obj(t)) {
        Some(_) if word == Dispatch::Direct as u32 => (-1, Some(member)),
        Some(method) => (method.dispatch_index.into(), Some(member)),
        None => (word.into(), holder(member.obj(t)).map(|class| mirror(t, class))),
    };
    let index = new_box(t, BasicType::Long, Value::Long(index))?;
    object_array(t, "java/lang/Object", [index, owner], |_, element| Ok(element))
}

fn set_target(t: &mut Thread, call_site: Handle, target: Option<Handle>) {
    t.set_ref_field(call_site, well_known().call_site_target, target);
    fence(Ordering::SeqCst);
    engine().call_site_changed(t, call_site);
}

fn holder(member: Obj) -> Option<ClassRef> {
    CLASS.get(member).map(ClassRef::of_mirror)
}

fn target(member: Obj) -> Option<MethodRef> {
    let address = member.get::<u32>(well_known().member_name_target);
    // SAFETY: only the address of a method is ever written to this injected field.
    (address != 0).then(|| unsafe { MethodRef::from_address(address) })
}

fn bound_field(member: Obj) -> Option<FieldRef> {
    let offset = member.get::<u32>(well_known().member_name_dispatch);
    let is_static = AccessFlags::from_bits_retain(FLAGS.get(member) as u16).is_static();
    holder(member)?.fields.pointers().find(|field| field.offset == offset && field.is_static() == is_static)
}
