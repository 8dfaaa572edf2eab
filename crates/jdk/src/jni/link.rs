//! Binds native methods at their first call, and calls those that lie in libraries.

use std::cell::Cell;
use std::sync::atomic::Ordering::{Acquire, Release};

use calix_runtime::{Arguments, BasicType, MethodRef, NativeFn, Outcome, Thread, Throws, Value};

use super::adapter::{Env, JObject};
use super::calls::value_of;
use super::mangle;
use crate::x86::CArguments;
use crate::{library, natives};

/// What every native method calls until it is bound.
///
/// # Safety
/// As for any `NativeFn`: `slots` are the arguments of a call of `method`.
pub(crate) unsafe extern "C" fn unbound(t: &mut Thread, slots: *mut u64, method: MethodRef) -> Outcome {
    let bundled = calix_runtime::bundle::installed().and_then(|bundle| bundle.native(method));
    let function: NativeFn = bundled.or_else(|| natives::find(method)).unwrap_or(call_library);
    method.native_function.store(function as usize, Release);
    // SAFETY: the function is this method's.
    unsafe { function(t, slots, method) }
}

/// `RegisterNatives`. With zero, the method is looked up again at its next call.
pub(super) fn register(method: MethodRef, function: usize) {
    method.jni_function.store(function, Release);
}

unsafe extern "C" fn call_library(t: &mut Thread, slots: *mut u64, method: MethodRef) -> Outcome {
    t.from_java(|t| -> Throws<Value> {
        let function = match method.jni_function.load(Acquire) {
            0 => look_up(t, method)?,
            function => function,
        };
        if is_sampled() {
            calix_tiers::foreign::speed_up_jni(method);
        }
        let mut arguments = CArguments::default();
        // SAFETY: `marshal` reads the slots by the method's descriptor.
        marshal(t, method, unsafe { Arguments::new(slots) }, &mut arguments);
        // SAFETY: the library that exports the function vouches for its signature.
        let result = t.safe(|| unsafe { arguments.call(function) });
        t.check_pending_exception()?;
        let is_float = matches!(method.result, BasicType::Float | BasicType::Double);
        Ok(value_of(t, method.result, if is_float { result.float.to_bits() } else { result.integer }))
    })
}

/// Picks one call in many. So methods that are called often get a stub, and the many that run once cost none.
fn is_sampled() -> bool {
    const INTERVAL: u32 = 101;
    thread_local!(static CALLS: Cell<u32> = const { Cell::new(1) });
    CALLS.replace((CALLS.get() + 1) % INTERVAL) == 0
}

#[inline]
fn marshal(t: &mut Thread, method: MethodRef, mut slots: Arguments, arguments: &mut CArguments) {
    arguments.push_integer(Env::of(t).address() as u64);
    let receiver = if method.is_static() { method.holder.mirror.handle(t) } else { slots.next_reference() };
    arguments.push_integer(JObject::local(receiver).0 as u64);
    let mut descriptor = method.descriptor.as_bytes()[1..].iter().copied();
    while let Some(tag) = descriptor.next().filter(|&tag| tag != b')') {
        match tag {
            b'F' => arguments.push_float(slots.next_bits(1)),
            b'D' => arguments.push_float(slots.next_bits(2)),
            b'J' => arguments.push_integer(slots.next_bits(2)),
            b'L' | b'[' => {
                if tag == b'L' || descriptor.find(|&tag| tag != b'[') == Some(b'L') {
                    descriptor.find(|&byte| byte == b';');
                }
                arguments.push_integer(JObject::local(slots.next_reference()).0 as u64);
            }
            _ => arguments.push_integer(slots.next_bits(1)),
        }
    }
}

#[cold]
fn look_up(t: &mut Thread, method: MethodRef) -> Throws<usize> {
    let [class, name, descriptor] = [method.holder.name, method.name, method.descriptor].map(|text| text.to_string());
    let names = std::iter::once(&*name).chain(crate::agents::unwrapped_name(&name));
    for symbol in names.flat_map(|name| mangle::symbol_names(&class, name, &descriptor)) {
        if let Some(function) = find_symbol(t, method, &symbol)? {
            register(method, function);
            return Ok(function);
        }
    }
    Err(t.throw("java/lang/UnsatisfiedLinkError", format!("'{}'", method.external_name())))
}

/// Searches the libraries of the method's loader. That of the boot loader's core classes is loaded by the VM.
fn find_symbol(t: &mut Thread, method: MethodRef, symbol: &str) -> Throws<Option<usize>> {
    let class = method.holder;
    if let Some(function) = class.loader.is_boot().then(|| library::core().find(symbol)).flatten() {
        return Ok(Some(function));
    }
    let arguments = [
        class.loader.object.and_then(|loader| loader.handle(t)).into(),
        class.mirror.handle(t).into(),
        t.new_string(symbol)?.into(),
        t.new_string_from_mutf8(method.name.as_bytes())?.into(),
    ];
    let descriptor = "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J";
    let function = t.call_static("java/lang/ClassLoader", "findNative", descriptor, &arguments)?.long();
    Ok((function != 0).then_some(function as usize))
}
