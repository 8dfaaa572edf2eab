//! The pending exception, as native code sees it.

use std::ffi::{CStr, c_char};

use calix_runtime::{ClassRef, Symbol, Thread, Throws, Value};
use jni_sys::{JNI_ERR, JNI_OK};

use super::adapter::{Env, FromC, JObject};
use super::calls::allocate_object;
use crate::crash;

pub(super) extern "C" fn throw(env: Env, exception: JObject) -> i32 {
    env.enter(|t| {
        t.scope(|t| exception.resolve(t).map(|exception| t.throw_object(exception)).map_or(JNI_ERR, |_| JNI_OK))
    })
}

pub(super) extern "C" fn throw_new(env: Env, class: JObject, message: *const c_char) -> i32 {
    env.run(|t| -> Throws<()> {
        let (class, message) = (ClassRef::from_c(t, class)?, Option::<&CStr>::from_c(t, message)?);
        let descriptor = if message.is_some() { "(Ljava/lang/String;)V" } else { "()V" };
        let Some(constructor) = class.declared_method(Symbol::intern("<init>"), Symbol::intern(descriptor)) else {
            return Err(t.throw("java/lang/NoSuchMethodError", format!("{class}.<init>{descriptor}")));
        };
        let exception = allocate_object(t, class)?;
        let mut arguments = vec![Value::from(exception)];
        if let Some(message) = message {
            arguments.push(t.new_string_from_mutf8(message.to_bytes())?.into());
        }
        t.call(constructor, &arguments)?;
        Err(t.throw_object(exception))
    });
    JNI_OK
}

pub(super) extern "C" fn is_pending(env: Env) -> bool {
    env.enter(|t| t.has_pending_exception())
}

pub(super) extern "C" fn pending(env: Env) -> JObject {
    env.enter(|t| JObject::local(t.nullable(t.pending_exception())))
}

pub(super) extern "C" fn clear(env: Env) {
    env.enter(|t| t.scope(|t| _ = t.take_pending_exception()));
}

pub(super) extern "C" fn describe(env: Env) {
    env.enter(|t| t.scope(print_pending));
}

fn print_pending(t: &mut Thread) {
    let Some(exception) = t.take_pending_exception() else { return };
    match t.java_thread() {
        Some(thread) => eprint!("Exception in thread \"{}\" ", thread.name()),
        None => eprint!("Exception "),
    }
    if let Err(thrown) = t.call_method("printStackTrace", "()V", &[exception.into()]) {
        t.catch(thrown);
        eprintln!("{}", exception.class(t));
    }
}

pub(super) fn fatal_error(_: &mut Thread, message: &CStr) -> Throws<()> {
    crash::fatal(&format!("FATAL ERROR in native method: {}", message.to_string_lossy()))
}
