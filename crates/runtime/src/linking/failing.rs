//! Methods that throw when called. They stand in dispatch tables, so that dispatch has no slow path.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering};

use calix_classfile::{AccessFlags, MethodDescriptor, VmAnnotations};

use super::LinkError;
use crate::classes::names;
use crate::metadata::{AtomicRef, Failure, Method, MethodKind};
use crate::{Arguments, ClassRef, MethodRef, NativeFn, Outcome, Symbol, Thread, Thrown, Throws, engine};

/// What `class` selects in place of `method`.
pub(super) fn stand_in(class: ClassRef, method: MethodRef, failure: Failure) -> MethodRef {
    synthesize(class, method.name, method.descriptor, AccessFlags::PUBLIC, MethodKind::Failing(failure))
}

/// A method that no class file declares, ready to be called.
pub(crate) fn synthesize(
    holder: ClassRef,
    name: Symbol,
    descriptor: Symbol,
    access: AccessFlags,
    kind: MethodKind,
) -> MethodRef {
    let signature = MethodDescriptor::new(&descriptor).expect("the descriptor is that of a method");
    let method = holder.arena().allocate(Method {
        entry: AtomicUsize::new(0),
        holder,
        dispatch_index: Method::NOT_DISPATCHED,
        program: AtomicU32::new(0),
        body: AtomicRef::empty(),
        replacement: AtomicRef::empty(),
        native_function: AtomicUsize::new(0),
        jni_function: AtomicUsize::new(0),
        name,
        descriptor,
        access: access | AccessFlags::SYNTHETIC,
        annotations: VmAnnotations::HIDDEN,
        index: u16::MAX,
        argument_slots: signature.parameter_slots() + u16::from(!access.is_static()),
        result: signature.result().basic_type(),
        kind,
        overridden: AtomicBool::new(false),
    });
    make_callable(method);
    method
}

/// Gives a method its first entry.
pub fn make_callable(method: MethodRef) {
    if let MethodKind::Failing(_) = method.kind {
        method.native_function.store(fail as NativeFn as usize, Ordering::Relaxed);
    }
    method.entry.store(engine().first_entry(method), Ordering::Release);
}

unsafe extern "C" fn fail(t: &mut Thread, slots: *mut u64, method: MethodRef) -> Outcome {
    if method.is_deleted() {
        let message = format!("'{}'", method.external_name());
        return t.from_java(|t| -> Throws<()> { Err(t.throw("java/lang/NoSuchMethodError", message)) });
    }
    // SAFETY: no other failing method is static, so the first slot is a reference.
    let receiver = unsafe { Arguments::new(slots) }.next_reference();
    t.from_java(|t| -> Throws<()> {
        let receiver = t.non_null(receiver)?.class(t);
        crate::bundle::check_member(t, receiver, &method.name, &method.descriptor)?;
        Err(throw(t, receiver, method))
    })
}

fn throw(t: &mut Thread, receiver: ClassRef, method: MethodRef) -> Thrown {
    match method.kind {
        MethodKind::Failing(Failure::NotPublic) => {
            LinkError::illegal_access(format!("'{}'", names::external_method(receiver, method.name, method.descriptor)))
                .throw(t)
        }
        MethodKind::Failing(Failure::ConflictingDefaults) => {
            conflict(&receiver.default_methods(method.name, method.descriptor)).throw(t)
        }
        _ => {
            let signature = names::external_signature(&method.name.to_string(), method.descriptor);
            let message = format!(
                "Receiver class {receiver} does not define or inherit an implementation of the resolved method \
                 'abstract {signature}' of {} {}.",
                names::kind_of(method.holder),
                method.holder
            );
            t.throw("java/lang/AbstractMethodError", message)
        }
    }
}

pub(super) fn conflict(defaults: &[MethodRef]) -> LinkError {
    let names: Vec<String> = defaults.iter().map(|method| format!("{}.{}", method.holder.name, method.name)).collect();
    LinkError::incompatible(format!("Conflicting default methods: {}", names.join(" ")))
}
