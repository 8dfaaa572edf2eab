//! Analyses of one method's bytecode.
//!
//! They read plain slices, so a VM can keep methods as it likes. Subroutines must have been expanded. None is a
//! verifier, but each fails with a `VerifyError` where it can make no sense of the code.

mod blocks;
mod depths;
mod frame;
mod liveness;
mod loops;
mod monitors;
mod null_message;
mod references;
mod slot_set;
mod subroutines;

pub use blocks::{Block, BlockId, Blocks, Catch};
pub use depths::StackDepths;
pub use frame::StackEffect;
pub use liveness::Liveness;
pub use loops::Loops;
pub use monitors::Monitors;
pub use null_message::{Names, null_pointer_message};
pub use references::{ReferenceMap, ReferenceMaps};
pub use slot_set::SlotSet;
pub use subroutines::{Expanded, expand_subroutines};

use crate::Handler;

/// What the analyses read of a method.
#[derive(Clone, Copy, Debug)]
pub struct Body<'a> {
    pub code: &'a [u8],
    pub handlers: &'a [Handler],
    pub max_locals: u16,
    pub max_stack: u16,
    pub descriptor: &'a [u8],
    pub is_static: bool,
}

/// What the analyses read of a constant pool.
pub trait Descriptors {
    /// The descriptor of a field, method, call site or dynamic constant. Any other loadable constant gives `I`, `F`,
    /// `J`, `D` or the descriptor of some class.
    fn descriptor(&self, index: u16) -> Option<&[u8]>;
}
