//! The native methods that the VM implements itself, one file for each class or family.
//!
//! They are found by name at their first call, and win over the JDK's libraries, whose versions would only go through
//! JNI to a `JVM_*` function.

/// The natives of one class: `natives!("java/lang/Object" { "hashCode" => hash_code, "wait0(J)V" => wait })`.
///
/// A name needs its descriptor only if it is overloaded. Each function is one that `native!` takes.
macro_rules! natives {
    ($class:literal { $($name:expr => $function:expr),* $(,)? }) => {
        $crate::natives::Natives { class: $class, methods: &[$(($name, calix_runtime::native!($function))),*] }
    };
}

mod build;
mod class_loader;
mod foreign;
mod instrument;
mod live_frames;
mod management;
mod memory;
mod method_handles;
mod module;
mod null_pointer;
mod object;
mod other_vms;
pub(crate) mod reflect;
pub(crate) mod stack_trace;
mod stack_walker;
pub(crate) mod system;
mod thread;
mod unsafe_memory;
mod unsafe_runtime;
mod vector_support;
mod virtual_thread;
mod vm;

use calix_runtime::{MethodRef, NativeFn, Thread, native};

const FILES: &[&[Natives]] = &[
    // One line for each file.
    class_loader::NATIVES,
    foreign::NATIVES,
    instrument::NATIVES,
    method_handles::NATIVES,
    module::NATIVES,
    null_pointer::NATIVES,
    object::NATIVES,
    other_vms::NATIVES,
    reflect::array::NATIVES,
    reflect::class::NATIVES,
    reflect::constant_pool::NATIVES,
    reflect::invocation::NATIVES,
    reflect::members::NATIVES,
    reflect::nesting::NATIVES,
    stack_trace::NATIVES,
    stack_walker::NATIVES,
    memory::NATIVES,
    system::NATIVES,
    unsafe_memory::NATIVES,
    unsafe_runtime::NATIVES,
    vector_support::NATIVES,
    vm::NATIVES,
    management::NATIVES,
    management::commands::NATIVES,
    management::memory::NATIVES,
    management::notifications::NATIVES,
    management::options::NATIVES,
    management::threads::NATIVES,
    thread::NATIVES,
    virtual_thread::NATIVES,
];

struct Natives {
    class: &'static str,
    methods: &'static [(&'static str, NativeFn)],
}

/// The VM's own implementation of `method`, if it has one.
pub(crate) fn find(method: MethodRef) -> Option<NativeFn> {
    if !method.holder.loader.is_boot() {
        return calix_truffle::find_native(method);
    }
    let own_name = method.name.to_string();
    let own_name = crate::agents::unwrapped_name(&own_name).unwrap_or(&own_name);
    let is_named = |name: &str| {
        let descriptor = name.as_bytes().strip_prefix(own_name.as_bytes());
        descriptor.is_some_and(|descriptor| descriptor.is_empty() || descriptor == method.descriptor.as_bytes())
    };
    let mut lists = FILES.iter().copied().flatten().filter(|natives| method.holder.name == natives.class).peekable();
    if lists.peek().is_some() && own_name == "registerNatives" {
        return Some(native!(|_: &mut Thread| ()));
    }
    lists.flat_map(|natives| natives.methods).find(|(name, _)| is_named(name)).map(|&(_, function)| function)
}
