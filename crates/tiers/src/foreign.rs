//! Calls between Java code and C functions.
//!
//! A call of C is described as a [`CCall`]: where each argument comes from, and where C wants it. One generator makes
//! a stub of that, which is the entry of a native method. So every tier calls C as it calls any other method.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Release;

use calix_runtime::{MethodRef, Symbol, linking};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::code_space::Blob;
use crate::x86;

/// How a method's arguments become those of a C function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CCall {
    pub arguments: Vec<(Source, Place)>,
    /// The registers of the result. More than one are stored at [`Place::ResultBuffer`].
    pub results: Vec<Place>,
    /// The function is short and never calls Java, so the thread stays running, and no object moves.
    pub is_critical: bool,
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
