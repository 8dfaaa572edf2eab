//! The functions of Truffle languages: compiling them by partial evaluation, entering and leaving their code.
//!
//! A call target keeps the address of its code in a field of its own. The code is optimized code like any other, whose
//! root method is the interpreter's entry with the target for a constant receiver.

mod annotations;
mod compile;

pub(crate) use annotations::{Marks, forget_dead_classes};
pub use compile::{CallSite, Conclusion, Supervisor, Task, compile};

pub use crate::optimized::guest::{CodeId, connect, interrupt, invalidate, is_alive};
pub use crate::optimized::inspect::Activation;
