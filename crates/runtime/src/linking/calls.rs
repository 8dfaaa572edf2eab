//! Resolving methods (JVMS 5.4.3.3 and 5.4.3.4), and what each call instruction makes of the result.

use calix_classfile::{AccessFlags, Constant};

use super::access::MemberUse;
use super::memo::Memo;
use super::{LinkError, constraints, failing, polymorphic, resolve_class, resolved_class};
use crate::classes::names;
use crate::{ClassRef, MethodRef, Root, Symbol, Thread, Thrown, Throws};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Invoke {
    Static,
    Special,
    Virtual,
    Interface,
}

/// How a call finds the method to run. `invokevirtual` and `invokeinterface` can each come to any of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(i32)]
pub enum Dispatch {
    Direct,
    /// The receiver's vtable, at the method's `dispatch_index`.
    Virtual,
    /// The receiver's selections for the method's holder, at the method's `dispatch_index`.
    Interface,
}

/// A resolved call instruction.
#[derive(Clone, Copy)]
pub struct Call {
    pub method: MethodRef,
    pub dispatch: Dispatch,
    /// The receiver must be checked against this interface; see [`fail_receiver_check`].
    pub receiver_check: Option<ClassRef>,
    /// Passed after the other arguments.
    pub appendix: Option<Root>,
}

/// What a method entry resolves to, whichever instruction uses it.
#[derive(Clone, Copy)]
pub(super) enum Target {
    Method(MethodRef),
    /// A static method that the JDK has made for a signature-polymorphic call or a call site, and its appendix.
    Adapter(MethodRef, Option<Root>),
}

impl Dispatch {
    /// How a virtual or interface call of `method` is dispatched.
    pub fn of(method: MethodRef) -> Dispatch {
        match (method.is_statically_bound(), method.holder.is_interface()) {
            (true, _) => Dispatch::Direct,
            (false, false) => Dispatch::Virtual,
            (false, true) => Dispatch::Interface,
        }
    }
}

impl Call {
    pub(super) fn direct(method: MethodRef, appendix: Option<Root>) -> Call {
        Call { method, dispatch: Dispatch::Direct, receiver_check: None, appendix }
    }
}

/// The holder of the call's method is linked.
pub fn resolve_call(t: &mut Thread, from: ClassRef, index: u16, invoke: Invoke) -> Throws<Call> {
    let class = resolve_class(t, from, from.pool.member_class_index(index))?;
    check_class_kind(class, invoke).and_then(|()| check_tag(from, index, class)).map_err(|error| error.throw(t))?;
    let target = memo(from, index).get_or_resolve(t, |t| {
        let (name, descriptor) = from.pool.name_and_descriptor(index);
        let target = match polymorphic::polymorphic_declaration(class, name)
            .filter(|&method| polymorphic::needs_adapter(method))
        {
            Some(declared) => polymorphic::link_adapter(t, from, declared, descriptor)?,
            None => Target::Method(link_method(t, Some(from.original()), class, name, descriptor)?),
        };
        Ok(from.arena().allocate(target))
    })?;
    call_of(Some(from.original()), class, *target, invoke).map_err(|error| error.throw(t))
}

pub fn resolved_call(from: ClassRef, index: u16, invoke: Invoke) -> Option<Call> {
    let class = resolved_class(from, from.pool.member_class_index(index))?;
    check_class_kind(class, invoke).and_then(|()| check_tag(from, index, class)).ok()?;
    let memo = memo(from, index);
    let target = memo.get().or_else(|| {
        let (name, descriptor) = from.pool.name_and_descriptor(index);
        let method = find_method(class, name, descriptor).filter(|method| method.holder.is_linked())?;
        let is_free = use_of(from.original(), class, method).is_known_accessible()
            && constraints::are_settled(method.descriptor, from.loader, method.holder.loader);
        is_free.then(|| memo.offer(from.arena().allocate(Target::Method(method))))?
    })?;
    call_of(Some(from.original()), class, *target, invoke).ok()
}

fn memo(from: ClassRef, index: u16) -> Memo<Target> {
    // SAFETY: only this function makes memos of such entries.
    unsafe {
        Memo::of_entry(from, index, |entry| matches!(entry, Constant::Method { .. } | Constant::InterfaceMethod { .. }))
    }
}

/// Resolves by name, as `MethodHandleNatives.resolve` does. Without `from` there are no access checks or constraints.
pub fn link_call(
    t: &mut Thread,
    from: Option<ClassRef>,
    class: ClassRef,
    name: Symbol,
    descriptor: Symbol,
    invoke: Invoke,
) -> Throws<Call> {
    check_class_kind(class, invoke).map_err(|error| error.throw(t))?;
    let method = link_method(t, from, class, name, descriptor)?;
    call_of(from, class, Target::Method(method), invoke).map_err(|error| error.throw(t))
}

fn find_method(class: ClassRef, name: Symbol, descriptor: Symbol) -> Option<MethodRef> {
    match polymorphic::polymorphic_declaration(class, name) {
        Some(declared) => polymorphic::primitive(declared, descriptor),
        None => class.lookup_method(name, descriptor),
    }
}

pub(super) fn link_method(
    t: &mut Thread,
    from: Option<ClassRef>,
    class: ClassRef,
    name: Symbol,
    descriptor: Symbol,
) -> Throws<MethodRef> {
    let external_name = || names::external_method(class, name, descriptor);
    let Some(method) = find_method(class, name, descriptor) else {
        crate::bundle::check_member(t, class, &name, &descriptor)?;
        return Err(t.throw("java/lang/NoSuchMethodError", format!("'{}'", external_name())));
    };
    let holder = method.holder;
    if holder != class && method.is_constructor() {
        crate::bundle::check_member(t, class, &name, &descriptor)?;
    }
    if let Some(from) = from {
        use_of(from, class, method).check(t, || format!("method '{}'", method.external_name()))?;
        constraints::impose(t, method.descriptor, from.loader, holder.loader).map_err(|failed| {
            LinkError::linkage(format!(
                "loader constraint violation: when resolving {}method '{}' the class loader {} of the current class, {}, and \
                 the class loader {} for the method's defining class, {}, have different Class objects for the type {failed} \
                 used in the signature ({}; {})",
                if class.is_interface() { "interface " } else { "" },
                external_name(),
                from.loader.name_and_id,
                from.name,
                holder.loader.name_and_id,
                holder.name,
                names::origin_with_parent(from),
                names::origin_with_parent(holder),
            ))
            .throw(t)
        })?;
    }
    holder.link(t)?;
    Ok(method)
}

fn use_of(from: ClassRef, class: ClassRef, method: MethodRef) -> MemberUse {
    let access = if class.is_array() && method.name == "clone" { AccessFlags::PUBLIC } else { method.access };
    MemberUse { from, class, holder: method.holder, access }
}

fn check_class_kind(class: ClassRef, invoke: Invoke) -> Result<(), LinkError> {
    Err(LinkError::incompatible(match (invoke, class.is_interface()) {
        (Invoke::Virtual, true) => format!("Found interface {class}, but class was expected"),
        (Invoke::Interface, false) => format!("Found class {class}, but interface was expected"),
        _ => return Ok(()),
    }))
}

/// Checks that the entry is an `InterfaceMethodref` exactly if `class` is an interface.
fn check_tag(from: ClassRef, index: u16, class: ClassRef) -> Result<(), LinkError> {
    if matches!(from.pool.get(index), Constant::InterfaceMethod { .. }) == class.is_interface() {
        return Ok(());
    }
    let (name, descriptor) = from.pool.name_and_descriptor(index);
    let tag = if class.is_interface() { "InterfaceMethodref" } else { "Methodref" };
    Err(LinkError::incompatible(format!(
        "Method '{}' must be {tag} constant",
        names::external_method(class, name, descriptor)
    )))
}

fn call_of(from: Option<ClassRef>, class: ClassRef, target: Target, invoke: Invoke) -> Result<Call, LinkError> {
    let method = match target {
        Target::Adapter(method, appendix) if invoke == Invoke::Virtual => return Ok(Call::direct(method, appendix)),
        Target::Adapter(..) => return Err(LinkError::incompatible(format!("Expected invokevirtual on {class}"))),
        Target::Method(method) => method,
    };
    if method.is_static() != (invoke == Invoke::Static) {
        let expectation = match invoke {
            Invoke::Static => "Expected static",
            _ if class.is_interface() => "Expected instance not static",
            _ => "Expecting non-static",
        };
        let name = method.external_name();
        return Err(LinkError::incompatible(format!("{expectation} method '{name}'")));
    }
    let call = Call { dispatch: Dispatch::of(method), ..Call::direct(method, None) };
    match invoke {
        Invoke::Static | Invoke::Virtual => Ok(call),
        Invoke::Interface => Ok(Call { receiver_check: Some(class), ..call }),
        Invoke::Special => special_call(from, class, method),
    }
}

fn special_call(from: Option<ClassRef>, class: ClassRef, resolved: MethodRef) -> Result<Call, LinkError> {
    let (name, descriptor) = (resolved.name, resolved.descriptor);
    let external_name = || names::external_method(class, name, descriptor);
    if resolved.is_constructor() {
        if resolved.holder != class {
            let signature = names::external_signature("<init>", descriptor);
            return Err(LinkError::new(
                "java/lang/NoSuchMethodError",
                format!("{class}: method '{signature}' not found"),
            ));
        }
        return Ok(Call::direct(resolved, None));
    }
    let mut start = class;
    if let Some(from) = from.filter(|&from| from != class) {
        if class.is_interface() && !from.interfaces.contains(&class) {
            let message = format!(
                "Interface method reference: '{}', is in an indirect superinterface of {from}",
                external_name()
            );
            return Err(LinkError::incompatible(message));
        }
        // `super.m()` means the nearest `m`, whichever superclass was named.
        start = from.superclass.filter(|parent| !class.is_interface() && parent.is_subtype_of(class)).unwrap_or(class);
    }
    let mut declared = start.ancestry().filter_map(|holder| holder.declared_method(name, descriptor));
    let method = match declared.find(|method| !method.is_static()) {
        Some(method) => method,
        None if !resolved.holder.is_interface() => resolved,
        None => match start.default_methods(name, descriptor)[..] {
            [only] => only,
            [] => return Err(LinkError::new("java/lang/AbstractMethodError", format!("'{}'", external_name()))),
            ref defaults => return Err(failing::conflict(defaults)),
        },
    };
    if method.is_abstract() {
        return Err(LinkError::new("java/lang/AbstractMethodError", format!("'{}'", external_name())));
    }
    Ok(Call { receiver_check: from.filter(|from| from.is_interface()), ..Call::direct(method, None) })
}

/// The method that a dispatched call runs for this class of receiver. It may be one that fails when called.
pub fn select(t: &mut Thread, receiver: ClassRef, method: MethodRef) -> Throws<MethodRef> {
    receiver.link(t)?;
    receiver.select(method).ok_or_else(|| fail_receiver_check(t, receiver, method.holder, Invoke::Interface))
}

/// Throws what a failed [`Call::receiver_check`] throws.
pub fn fail_receiver_check(t: &mut Thread, receiver: ClassRef, interface: ClassRef, invoke: Invoke) -> Thrown {
    let error = if invoke == Invoke::Special {
        LinkError::illegal_access(format!(
            "Receiver class {receiver} must be the current class or a subtype of interface {interface}"
        ))
    } else {
        LinkError::incompatible(format!("Class {receiver} does not implement the requested interface {interface}"))
    };
    error.throw(t)
}
