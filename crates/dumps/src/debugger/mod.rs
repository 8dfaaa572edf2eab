//! Tells a debugger of generated code, through gdb's JIT interface.
//!
//! Each piece of code gets a small ELF object in memory, with its name, its unwind rules, its lines and its inlined
//! calls. The objects are on a list that the debugger finds by a symbol. It has a breakpoint in an empty function,
//! which is called after each change to the list.

mod dwarf;
mod elf;

use std::collections::BTreeMap;
use std::ptr;
use std::sync::Mutex;

use crate::{SourceMap, x86};

/// Installed code.
pub struct Code<'a> {
    pub name: &'a str,
    pub address: u64,
    pub bytes: &'a [u8],
    pub kind: Kind,
    pub source: Option<&'a SourceMap>,
    /// Where an interpreter's frame keeps its size.
    pub frame_size: Path<'a>,
    /// For code that serves many methods: C strings that tell which, and that a backtrace shows as its arguments.
    pub arguments: &'a [(&'a str, Path<'a>)],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// It is called at its start, and all of it runs in the frame that is made there.
    Method,
    /// It may be called at several places.
    Stubs,
    /// It is returned to in another's stead, whose address is on top of the stack.
    Detour,
}

/// The way from a frame to an address. Each offset but the last leads to a 32-bit pointer, to which the next is added.
pub type Path<'a> = &'a [usize];

/// Whether a debugger has its breakpoint in place.
pub fn is_listening() -> bool {
    // SAFETY: a function's code can be read.
    unsafe { (__jit_debug_register_code as *const u8).read_volatile() == x86::BREAKPOINT }
}

pub fn register(code: &Code<'_>) {
    let object = elf::object(code, dwarf::sections(code).expect("the addresses and offsets fit")).into_boxed_slice();
    let mut entries = ENTRIES.lock().unwrap();
    let (start, size) = (object.as_ptr(), object.len() as u64);
    // SAFETY: the lock guards the list, all of whose entries are alive.
    unsafe {
        let next = __jit_debug_descriptor.first;
        let entry = Box::into_raw(Box::new(Entry { next, previous: ptr::null_mut(), start, size, _object: object }));
        if !next.is_null() {
            (*next).previous = entry;
        }
        __jit_debug_descriptor.first = entry;
        entries.insert(code.address, Listed(entry));
        notify(Action::Register, entry);
    }
}

/// Forgets the code that starts at `address`.
pub fn unregister(address: u64) {
    let mut entries = ENTRIES.lock().unwrap();
    let Some(Listed(entry)) = entries.remove(&address) else { return };
    // SAFETY: as in `register`, which has leaked the box.
    unsafe {
        let Entry { next, previous, .. } = *entry;
        if !next.is_null() {
            (*next).previous = previous;
        }
        if previous.is_null() {
            __jit_debug_descriptor.first = next
        } else {
            (*previous).next = next
        }
        notify(Action::Unregister, entry);
        drop(Box::from_raw(entry));
    }
}

/// # Safety
/// The caller holds the lock of [`ENTRIES`].
unsafe fn notify(action: Action, entry: *mut Entry) {
    // SAFETY: the caller's promise.
    unsafe { (__jit_debug_descriptor.action, __jit_debug_descriptor.changed) = (action, entry) };
    __jit_debug_register_code();
}

/// By the address of their code.
static ENTRIES: Mutex<BTreeMap<u64, Listed>> = Mutex::new(BTreeMap::new());

struct Listed(*mut Entry);

// SAFETY: an entry is only touched under the lock.
unsafe impl Send for Listed {}

#[repr(C)]
struct Entry {
    next: *mut Entry,
    previous: *mut Entry,
    start: *const u8,
    size: u64,
    _object: Box<[u8]>,
}

#[repr(C)]
struct Descriptor {
    version: u32,
    action: Action,
    changed: *mut Entry,
    first: *mut Entry,
}

#[repr(u32)]
enum Action {
    None,
    Register,
    Unregister,
}

#[unsafe(no_mangle)]
static mut __jit_debug_descriptor: Descriptor =
    Descriptor { version: 1, action: Action::None, changed: ptr::null_mut(), first: ptr::null_mut() };

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn __jit_debug_register_code() {
    // Keeps the call, and the stores before it.
    std::hint::black_box(&raw const __jit_debug_descriptor);
}
