//! The life of optimized code: asking for it, installing it, entering it in a loop, and leaving it.
//!
//! Code is *current* while new activations may enter it. A failed guard *retires* it: nothing enters it again, but
//! those activations that run in it go on. A broken dependency *invalidates* it, which deoptimizes them too. Code that
//! is not current is freed once no stack holds it.

mod anchors;
mod code;
mod compile;
pub(crate) mod deoptimize;
mod dependencies;
mod elided_locks;
mod frame;
mod frozen;
pub(crate) mod guest;
mod history;
pub(crate) mod inspect;
mod leaves;
mod limbs;
mod osr;
mod promotion;
mod queue;
mod redefinition;
pub(crate) mod slow_paths;
pub(crate) mod stored;
mod stress;
mod stubs;

pub use anchors::{forget_dead_classes, retire_orphaned_code};
pub use code::{Code, deoptimize_scoped_accesses};
pub use compile::method_being_compiled;
pub use dependencies::{call_site_changed, class_added, final_exposed};
pub use frame::{Frame, SavedRegisters};
pub use history::is_given_up;
pub(crate) use osr::Handover;
pub use osr::osr;
pub use queue::request;
pub use redefinition::methods_replaced;
pub use stubs::handle_fault;
pub(crate) use stubs::is_in_copy;

use calix_runtime::{FieldRef, MethodRef};

use crate::listener::{self, CompilationId, Event, EventKind};
use crate::lower::policy;

/// What one compilation is of.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Entry {
    method: MethodRef,
    /// The loop header at which the code takes over from a lower tier, unless it starts the method.
    osr_bci: Option<u32>,
    /// For the function of a Truffle language: the method's constant receiver, which is the code's first object.
    guest: Option<GuestTarget>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct GuestTarget {
    id: u64,
    /// The field that holds the address of its code.
    entry: FieldRef,
}

impl Entry {
    fn tell(self, compilation: CompilationId, kind: impl FnOnce() -> EventKind) {
        listener::tell(|| Event { compilation, method: self.method, osr_bci: self.osr_bci, kind: kind() });
    }

    /// Prints a line of `-XX:+PrintCompilation`.
    fn log(self, note: impl std::fmt::Display) {
        const LEVEL: u8 = 4;

        match self.osr_bci {
            Some(bci) => policy::print_compilation(LEVEL, self.method, format_args!(" @ {bci}   {note}")),
            None => policy::print_compilation(LEVEL, self.method, format_args!("   {note}")),
        }
    }
}

impl std::fmt::Display for Entry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if let Some(target) = self.guest {
            return write!(f, "guest function {}", target.id);
        }
        write!(f, "{}::{}", self.method.holder, self.method.name)?;
        self.osr_bci.map_or(Ok(()), |bci| write!(f, " @ {bci}"))
    }
}
