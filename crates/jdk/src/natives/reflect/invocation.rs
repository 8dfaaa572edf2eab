//! Reflective calls that cannot use method handles, as during boot, and finding who called.

use std::ops::ControlFlow;

use calix_classfile::VmAnnotations;
use calix_runtime::classes::{boot_class, load_type};
use calix_runtime::linking::select;
use calix_runtime::{ClassRef, Handle, MethodRef, Thread, Throws, Value, well_known};

use super::boxes::{new_box, unbox};
use super::{ILLEGAL_ARGUMENT, method_of, type_mismatch};
use crate::natives::Natives;
use crate::natives::method_handles::is_polymorphic;

pub(in crate::natives) const NATIVES: &[Natives] = &[
    natives!("jdk/internal/reflect/DirectMethodHandleAccessor$NativeAccessor" { "invoke0" => invoke }),
    natives!("jdk/internal/reflect/DirectConstructorHandleAccessor$NativeAccessor" { "newInstance0" => instantiate }),
    natives!("jdk/internal/reflect/Reflection" { "getCallerClass" => caller_class }),
];

const UNSUPPORTED: &str = "java/lang/UnsupportedOperationException";

fn invoke(t: &mut Thread, method: Handle, receiver: Option<Handle>, boxed: Option<Handle>) -> Throws<Option<Handle>> {
    let declared = method_of(method.obj(t));
    declared.holder.initialize(t)?;
    let (mut target, mut arguments) = (declared, Vec::new());
    if !declared.is_static() {
        let class = t.non_null(receiver)?.class(t);
        if !class.is_subtype_of(declared.holder) {
            return Err(t.throw(ILLEGAL_ARGUMENT, "object is not an instance of declaring class"));
        }
        target = select(t, class, declared)?;
        arguments.push(receiver.into());
    }
    unbox_arguments(t, declared, boxed, &mut arguments)?;
    let result = call(t, target, &arguments)?;
    new_box(t, declared.result, result)
}

fn instantiate(t: &mut Thread, constructor: Handle, boxed: Option<Handle>) -> Throws<Handle> {
    let constructor = method_of(constructor.obj(t));
    constructor.holder.initialize(t)?;
    constructor.holder.check_instantiable(t, "java/lang/InstantiationException")?;
    let object = t.new_instance(constructor.holder)?;
    let mut arguments = vec![object.into()];
    unbox_arguments(t, constructor, boxed, &mut arguments)?;
    call(t, constructor, &arguments).map(|_| object)
}

fn unbox_arguments(t: &mut Thread, method: MethodRef, boxed: Option<Handle>, arguments: &mut Vec<Value>) -> Throws<()> {
    if boxed.map_or(0, |array| array.obj(t).length()) != method.signature().parameters().count() {
        return Err(t.throw(ILLEGAL_ARGUMENT, "wrong number of arguments"));
    }
    for (index, parameter) in method.signature().parameters().enumerate() {
        let class = load_type(t, method.holder.loader, parameter)?;
        let argument = t.nullable(boxed.and_then(|array| array.obj(t).element(index)));
        arguments.push(match argument {
            _ if class.is_primitive() => unbox(t, argument, class.basic_type)?,
            Some(argument) if !argument.obj(t).is_instance_of(class) => return Err(type_mismatch(t)),
            _ => argument.into(),
        });
    }
    Ok(())
}

/// Calls the method, and wraps what it throws.
fn call(t: &mut Thread, method: MethodRef, arguments: &[Value]) -> Throws<Value> {
    let result = if !is_polymorphic(method) {
        t.call(method, arguments)
    } else if method.holder == well_known().var_handle {
        Err(t.throw(UNSUPPORTED, "VarHandle access mode methods cannot be invoked reflectively"))
    } else {
        Err(t.throw(UNSUPPORTED, format!("MethodHandle.{} cannot be invoked reflectively", method.name)))
    };
    result.map_err(|thrown| {
        let cause = t.catch(thrown);
        t.throw_made(|t| {
            let wrapper = boot_class(t, "java/lang/reflect/InvocationTargetException")?;
            t.construct(wrapper, "(Ljava/lang/Throwable;)V", &[cause.into()])
        })
    })
}

/// Frame 0 is `getCallerClass`, and frame 1 the method that wants to know its caller.
fn caller_class(t: &mut Thread) -> Throws<Option<ClassRef>> {
    let mut depth = 0;
    let found = t.find_frame(|frame| {
        depth += 1;
        match depth {
            2 if !frame.method.annotations.contains(VmAnnotations::CALLER_SENSITIVE) => ControlFlow::Break(Err(())),
            3.. if !only_forwards(frame.method) => ControlFlow::Break(Ok(frame.method.holder)),
            _ => ControlFlow::Continue(()),
        }
    });
    found.transpose().map_err(|()| t.throw("java/lang/InternalError", "CallerSensitive annotation expected at frame 1"))
}

/// Whether the method is part of the machinery of reflection or method handles.
fn only_forwards(method: MethodRef) -> bool {
    let holder = method.holder;
    method.annotations.contains(VmAnnotations::LAMBDA_FORM_COMPILED)
        || holder.loader.is_boot()
            && (holder.name == "java/lang/reflect/Method" && method.name == "invoke"
                || holder.ancestry().any(|class| class.name == "jdk/internal/reflect/MethodAccessorImpl"))
}
