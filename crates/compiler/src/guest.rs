//! What a partial evaluation asks of the VM, beyond what any compilation does.

use std::time::Duration;

use calix_code::{ClassId, MethodId, ObjectId};

/// The function of a Truffle language that is being compiled. Its host has no profiles, and folds more fields.
pub trait Guest {
    /// The call target, which is the root method's receiver.
    fn target(&self) -> ObjectId;
    /// Whether the code is to go on counting, for a later compilation.
    fn has_next_tier(&self) -> bool;
    /// The method that takes the place of `callDirect` where a guest function is inlined.
    fn inlined_call(&self) -> MethodId;
    fn treatment(&self, method: MethodId) -> Treatment;
    /// Whether making an instance is left to the interpreter.
    fn is_slow_exception(&self, class: ClassId) -> bool;
    /// Whether a branch is taken, if it has nearly always gone one way in the lower tiers. That is over all the nodes
    /// that share its method, so it is only good for laying out code.
    fn habit(&self, method: MethodId, bci: u32) -> Option<bool>;
    /// Whether a frame descriptor knows already that its frames get materialized.
    fn is_marked_materialized(&self, descriptor: ObjectId) -> bool;
    /// If the call is to be inlined: the number that the callee goes by in its own calls. The root's is zero.
    fn admit(&self, call: GuestCall) -> Option<u32>;
    /// A remark on the call that [`Self::admit`] was last asked about.
    fn last_verdict(&self) -> String;
    /// The time that the evaluation was allowed, once that is used up.
    fn exceeded_time(&self) -> Option<Duration>;
}

/// What partial evaluation does with a method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Treatment {
    Inline,
    /// It is the JDK's, and was not written with partial evaluation in mind.
    Library,
    /// It is called.
    Boundary,
    /// Inlined, with each iteration of its loops built on its own.
    Explode(LoopExplosion),
}

/// How much is built anew for each iteration of a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopExplosion {
    Body,
    /// What follows the loop too.
    UntilReturn,
    /// As `UntilReturn`, and the paths through one iteration do not meet for the next.
    EveryPath,
    /// As `UntilReturn`, but an iteration that starts as an earlier one did is a jump to that.
    Merge,
}

/// A direct call of one guest function by another.
#[derive(Clone, Copy, Debug)]
pub struct GuestCall {
    pub callee: ObjectId,
    pub node: Option<ObjectId>,
    /// As [`Guest::admit`] has numbered it.
    pub caller: u32,
    /// The size of the graph so far.
    pub nodes: usize,
}
