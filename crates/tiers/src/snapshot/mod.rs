//! The tiers' part in a snapshot, which holds programs but no machine code.
//!
//! A snapshot has tens of thousands of methods, and a start must not touch them. So their entries are two addresses
//! that are the same in each process: the interpreter's, and that of a stub which finds any other at the first call.

mod ahead;
mod order;

use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use calix_runtime::metadata::MethodKind;
use calix_runtime::{ClassRef, MethodRef, Outcome, Thread, Throws, World, carried, flags, linking, snapshot};

pub use self::ahead::link_ahead;
pub(crate) use self::order::arena_for;
pub use self::order::{at_each_start, begin_draft};
use crate::lower::program::Program;
use crate::x86;

carried! {
    /// What the entries and the programs of the snapshot assume: the values of [`assumptions`].
    static ASSUMED: [AtomicUsize; 3] = [const { AtomicUsize::new(0) }; _];
}

/// Takes every address of this process out of the methods, and all that they have counted.
///
/// No Java code may run afterwards. A rewound class is no longer initialized.
pub fn prepare(_world: &World<'_>, is_rewound: &dyn Fn(ClassRef) -> bool) {
    for method in snapshot::all_methods() {
        Program::existing(method).inspect(|program| program.forget_initialization(is_rewound));
    }
    order::arrange();
    reset_methods();
    ASSUMED.iter().zip(assumptions()).for_each(|(assumed, value)| assumed.store(value, Relaxed));
}

/// Follows `initialize` in a process that has restored a snapshot.
pub fn resume() {
    order::copy_first_pages();
    if ASSUMED.iter().map(|assumed| assumed.load(Relaxed)).ne(assumptions()) {
        reset_methods();
    }
}

fn assumptions() -> [usize; 3] {
    let counting =
        if flags().compile_first { usize::MAX } else { flags().compile_threshold.map_or(0, |n| n as usize + 1) };
    [x86::stubs().interpreter.entry, x86::stubs().calls.revive, counting]
}

fn reset_methods() {
    let stubs = x86::stubs();
    for method in snapshot::all_methods() {
        let is_plain = method.kind == MethodKind::Bytecode && x86::first_entry(method) == stubs.interpreter.entry;
        method.entry.store(if is_plain { stubs.interpreter.entry } else { stubs.calls.revive }, Relaxed);
        method.native_function.store(0, Relaxed);
        method.jni_function.store(0, Relaxed);
        Program::existing(method).inspect(|program| program.forget_profile());
    }
}

/// Gives a method of the snapshot its real entry. The arguments are in flight, so there is no safepoint.
pub(crate) extern "C" fn revive(t: &mut Thread, method: MethodRef) -> Outcome {
    static ALONE: Mutex<()> = Mutex::new(());
    t.from_java(|_| -> Throws<()> {
        let _alone = ALONE.lock().unwrap();
        if method.entry.load(Acquire) == x86::stubs().calls.revive {
            linking::make_callable(method);
        }
        Ok(())
    })
}
