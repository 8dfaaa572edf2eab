//! Calls between Java code and C functions.
//!
//! A call of C is described as a [`CCall`]: where each argument comes from, and where C wants it. One generator makes
//! a stub of that, which is the entry of a native method. So every tier calls C as it calls any other method.

use std::sync::Mutex;
use std::sync::atomic::Ordering::{Relaxed, Release};

use calix_runtime::{BasicType, MethodRef, Symbol, linking};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::code_space::Blob;
use crate::x86;

/// How a method's arguments become those of a C function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CCall {
    pub arguments: Vec<(Source, Place)>,
    /// The registers of the result. More than one are stored at [`Place::ResultBuffer`].
    pub results: Vec<Place>,
    pub protocol: Protocol,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Protocol {
    /// The function is short and never calls Java, so the thread stays running, and no object moves.
    Critical,
    /// The thread is safe during the call.
    Plain,
    /// The call has a scope for local references too, and the result is of this type. The function is the method's.
    Jni(BasicType),
}

/// A value that is made of a method's argument slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// An `int` or a `float`.
    Narrow(usize),
    /// A `long` or a `double`.
    Wide(usize),
    /// The address of an object, or zero, plus the `long` in the next slot.
    Interior(usize),
    /// A `jobject` for a reference.
    Local(usize),
    /// A `jobject` for the method's class.
    Class,
    /// The `JNIEnv*`.
    Environment,
}

/// Where a value goes. Registers have the machine's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Integer(u8),
    Float(u8),
    /// So many bytes above the first argument on the stack.
    Stack(u32),
    /// It is the function to call.
    Function,
    /// It is the address at which a result of several registers is stored.
    ResultBuffer,
    /// It is the address at which `errno` is stored after the call.
    Errno,
}

impl Place {
    /// The room that a register takes in a result buffer.
    pub fn buffered_size(self) -> usize {
        if matches!(self, Place::Float(_)) { 16 } else { 8 }
    }
}

/// The static method with this descriptor that makes `call`. `None` if the code space is full.
///
/// A program has few shapes of calls, so each keeps its method for good.
pub fn downcall(descriptor: Symbol, call: CCall) -> Option<MethodRef> {
    static METHODS: Mutex<FxHashMap<(Symbol, CCall), MethodRef>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));
    let (mut methods, key) = (METHODS.lock().unwrap(), (descriptor, call));
    if let Some(&method) = methods.get(&key) {
        return Some(method);
    }
    let method = linking::downcall_method(descriptor);
    method.entry.store(x86::foreign::call_stub(method, &key.1)?, Release);
    methods.insert(key, method);
    Some(method)
}

/// Gives a JNI method that has been bound an entry which calls it with no Rust between. Methods of one shape share it.
pub fn speed_up_jni(method: MethodRef) {
    static STUBS: Mutex<FxHashMap<CCall, Option<usize>>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));
    let general = x86::stubs().calls.native_entry(method) as usize;
    if method.is_synchronized() || method.entry.load(Relaxed) != general {
        return;
    }
    let mut next_slot = usize::from(!method.is_static());
    let parameters = method.signature().parameters().map(|parameter| {
        let slot = next_slot;
        next_slot += usize::from(parameter.slots());
        let source = match parameter.basic_type() {
            BasicType::Reference => Source::Local(slot),
            BasicType::Long | BasicType::Double => Source::Wide(slot),
            _ => Source::Narrow(slot),
        };
        (source, parameter.basic_type())
    });
    let receiver = if method.is_static() { Source::Class } else { Source::Local(0) };
    let leading = [Source::Environment, receiver].map(|source| (source, BasicType::Reference));
    let call = CCall {
        arguments: x86::foreign::place_arguments(leading.into_iter().chain(parameters)),
        results: vec![x86::foreign::place_result(method.result)],
        protocol: Protocol::Jni(method.result),
    };
    let stub = *STUBS.lock().unwrap().entry(call).or_insert_with_key(|call| x86::foreign::call_stub(method, call));
    method.entry.store(stub.unwrap_or(general), Release);
}

/// The address of new code that jumps to `function` with the registers of its C caller, and with `context` in the
/// register that C keeps for a static chain. `None` if the code space is full.
pub fn new_thunk(function: usize, context: usize) -> Option<usize> {
    x86::foreign::thunk(function, context)
}

/// # Safety
/// [`new_thunk`] has made it, and nothing calls it again.
pub unsafe fn free_thunk(thunk: usize) {
    // SAFETY: a thunk only jumps, so nothing returns into it.
    unsafe { Blob::containing(thunk).expect("a thunk is a blob").free() }
}
