//! Signature-polymorphic methods (JVMS 2.9.3).
//!
//! `invokeBasic` and `linkTo…` are the VM's own, with one method for each erased descriptor. For a call of any other,
//! such as `invokeExact` or `VarHandle.get`, the JDK makes an adapter out of those.

use std::sync::Mutex;

use calix_classfile::{AccessFlags, Kind, MethodDescriptor, ReferenceKind};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::calls::Target;
use super::constants::{NATIVES, method_type, mirror};
use super::failing;
use crate::metadata::{MethodKind, Polymorphic};
use crate::snapshot::Stash;
use crate::{ClassRef, MethodRef, Root, Symbol, Thread, Throws, Value, carried, well_known};

static METHODS: Mutex<FxHashMap<(Polymorphic, Symbol), MethodRef>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));
carried! {
    static SAVED: Stash<((Polymorphic, Symbol), MethodRef)> = Stash::empty();
}

/// The signature-polymorphic method that `name` means in `class`, as it is declared.
pub fn polymorphic_declaration(class: ClassRef, name: Symbol) -> Option<MethodRef> {
    let known = well_known();
    let holder = [known.method_handle, known.var_handle].into_iter().find(|&holder| class.is_subtype_of(holder))?;
    // The subclasses of `VarHandle` have ordinary methods with the same names, which hide the polymorphic ones.
    let nearest = class.ancestry().flat_map(|class| class.methods.pointers()).find(|method| method.name == name);
    nearest.filter(|method| method.holder == holder && method.is_native() && method.access.is_varargs())
}

pub(super) fn needs_adapter(declared: MethodRef) -> bool {
    primitive_kind(declared).is_none()
}

fn primitive_kind(declared: MethodRef) -> Option<Polymorphic> {
    Some(match declared.name.as_bytes() {
        b"invokeBasic" => Polymorphic::InvokeBasic,
        b"linkToStatic" => Polymorphic::LinkToStatic,
        b"linkToSpecial" => Polymorphic::LinkToSpecial,
        b"linkToVirtual" => Polymorphic::LinkToVirtual,
        b"linkToInterface" => Polymorphic::LinkToInterface,
        b"linkToNative" => Polymorphic::LinkToNative,
        _ => return None,
    })
}

/// The VM's method for calls of `declared` with this descriptor, if it has one.
pub(super) fn primitive(declared: MethodRef, descriptor: Symbol) -> Option<MethodRef> {
    let (kind, descriptor) = (primitive_kind(declared)?, erase(MethodDescriptor::new(&descriptor)?));
    let access = declared.access - AccessFlags::VARARGS;
    let make =
        || failing::synthesize(declared.holder, declared.name, descriptor, access, MethodKind::Polymorphic(kind));
    Some(*METHODS.lock().unwrap().entry((kind, descriptor)).or_insert_with(make))
}

pub(crate) fn primitive_methods() -> Vec<MethodRef> {
    METHODS.lock().unwrap().values().copied().collect()
}

pub(crate) fn stash_primitive_methods() {
    SAVED.put(&METHODS.lock().unwrap().iter().map(|(&key, &method)| (key, method)).collect::<Vec<_>>());
}

pub(crate) fn restore_primitive_methods() {
    METHODS.lock().unwrap().extend(SAVED.get().iter().copied());
}

/// A new target for `linkToNative`. The engine gives it an entry that calls C.
pub fn downcall_method(descriptor: Symbol) -> MethodRef {
    let (holder, access) = (well_known().native_entry_point, AccessFlags::STATIC | AccessFlags::NATIVE);
    failing::synthesize(holder, Symbol::intern("downcall"), descriptor, access, MethodKind::Native)
}

fn erase(descriptor: MethodDescriptor) -> Symbol {
    let erased = |kind| match kind {
        Some(Kind::Int) => "I",
        Some(Kind::Long) => "J",
        Some(Kind::Float) => "F",
        Some(Kind::Double) => "D",
        Some(Kind::Reference) => "Ljava/lang/Object;",
        None => "V",
    };
    let parameters: String = descriptor.parameters().map(|parameter| erased(parameter.kind())).collect();
    Symbol::intern(format!("({parameters}){}", erased(descriptor.result().kind())))
}

pub(super) fn link_adapter(t: &mut Thread, from: ClassRef, declared: MethodRef, descriptor: Symbol) -> Throws<Target> {
    let method_type = method_type(t, from, descriptor)?;
    let name = t.intern_mutf8(&declared.name)?;
    let kind = Value::Int(ReferenceKind::InvokeVirtual as i32);
    let arguments = [mirror(t, from), kind, mirror(t, declared.holder), name.into(), method_type.into()];
    let descriptor = "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/invoke/MemberName;";
    let (method, appendix) = ask_for_adapter(t, from, "linkMethod", descriptor, &arguments)?;
    Ok(Target::Adapter(method, appendix))
}

/// Calls a linker of the JDK, which returns a `MemberName` and leaves the appendix in its last argument.
pub(super) fn ask_for_adapter(
    t: &mut Thread,
    from: ClassRef,
    linker: &str,
    descriptor: &str,
    arguments: &[Value],
) -> Throws<(MethodRef, Option<Root>)> {
    let appendix = t.new_array(well_known().object_array, 1)?;
    let member = t.call_static(NATIVES, linker, descriptor, &[arguments, &[appendix.into()]].concat())?;
    let member = t.non_null(member.reference())?;
    let address = member.obj(t).get::<i32>(well_known().member_name_target) as u32;
    assert!(address != 0, "{linker} returned an unresolved method");
    // SAFETY: the injected field holds zero or the address of a method.
    let method = unsafe { MethodRef::from_address(address) };
    method.holder.initialize(t)?;
    from.keep_loaded(t, method.holder);
    Ok((method, appendix.obj(t).element(0).map(|appendix| from.new_root(Some(appendix)))))
}
