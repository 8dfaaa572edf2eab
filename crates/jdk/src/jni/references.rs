//! Local, global and weak references, and monitors.

use std::ops::ControlFlow;

use calix_runtime::{Handle, Root, Thread, Throws};
use jni_sys::{JNI_ERR, JNI_OK, jobjectRefType};

use super::adapter::{Env, JObject, Success};

pub(super) extern "C" fn push_local_frame(env: Env, capacity: i32) -> i32 {
    if capacity >= 0 {
        env.enter(|t| t.push_local_frame());
    }
    ensure_local_capacity(env, capacity)
}

pub(super) extern "C" fn pop_local_frame(env: Env, result: JObject) -> JObject {
    env.enter(|t| match t.pop_local_frame() {
        Some(scope) => JObject::escaping(result.resolve(t).map(|result| result.obj(t)), t, scope),
        None => result,
    })
}

pub(super) extern "C" fn ensure_local_capacity(_: Env, capacity: i32) -> i32 {
    if capacity >= 0 { JNI_OK } else { JNI_ERR }
}

pub(super) fn new_local(_: &mut Thread, object: Option<Handle>) -> Throws<Option<Handle>> {
    Ok(object)
}

pub(super) extern "C" fn delete_local(env: Env, reference: JObject) {
    if Root::at(reference.0).is_none() {
        env.enter(|t| reference.resolve(t).map(|handle| t.free_handle(handle)));
    }
}

pub(super) fn new_global(t: &mut Thread, object: Option<Handle>) -> Throws<Option<JObject>> {
    Ok(object.map(|object| JObject(Root::new(Some(object.obj(t))).address() as usize)))
}

pub(super) fn new_weak(t: &mut Thread, object: Option<Handle>) -> Throws<Option<JObject>> {
    Ok(object.map(|object| JObject(Root::new_weak(Some(object.obj(t))).address() as usize)))
}

/// Deletes a global reference, weak or strong.
pub(super) fn delete_global(t: &mut Thread, reference: JObject) -> Throws<()> {
    if let Some(root) = Root::at(reference.0) {
        root.free(t);
    }
    Ok(())
}

pub(super) extern "C" fn kind(env: Env, reference: JObject) -> jobjectRefType {
    // A static method may have been given its class's own cell.
    let is_mirror =
        |root| env.enter(|t| t.find_frame(|frame| ControlFlow::Break(frame.method.holder.mirror))) == Some(root);
    match Root::at(reference.0) {
        Some(root) if is_mirror(root) => jobjectRefType::JNILocalRefType,
        Some(root) if root.is_weak() => jobjectRefType::JNIWeakGlobalRefType,
        Some(_) => jobjectRefType::JNIGlobalRefType,
        None if reference.0 == 0 => jobjectRefType::JNIInvalidRefType,
        None => jobjectRefType::JNILocalRefType,
    }
}

pub(super) fn are_same(t: &mut Thread, first: Option<Handle>, second: Option<Handle>) -> Throws<bool> {
    Ok(first.map(|first| first.obj(t)) == second.map(|second| second.obj(t)))
}

pub(super) fn enter_monitor(t: &mut Thread, object: Handle) -> Throws<Success> {
    t.native_monitor_enter(object);
    Ok(Success)
}

pub(super) fn exit_monitor(t: &mut Thread, object: Handle) -> Throws<Success> {
    t.native_monitor_exit(object).map(|()| Success)
}
