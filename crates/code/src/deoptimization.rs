//! Why optimized code gives up an activation, and what should follow.

use crate::{MethodId, named_enum};

/// What a failed guard tells the runtime.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Deoptimization {
    pub reason: Reason,
    pub action: Action,
    /// Where the guess was made. A guard may have moved, so this need not be where execution resumes.
    pub speculation: Speculation,
}

/// The bytecode under which a failure is logged, so that the next compilation does not make the same guess.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Speculation {
    pub method: MethodId,
    pub bci: u32,
}

named_enum! {
    /// The guess that was wrong.
    pub enum Reason {
        NullCheck,
        BoundsCheck,
        ClassCast,
        ArrayStore,
        DivisionByZero,
        NegativeArraySize,
        /// An object had another class than the one in the profile.
        TypeProfile,
        /// A receiver had none of the several classes in the profile.
        TypeSwitch,
        /// A branch or a case that the profile never saw taken.
        Unreached,
        /// An exception reached a handler that was not compiled.
        UnexpectedException,
        /// A constant-pool entry or a call site was not linked.
        Unresolved,
        /// A class was not initialized.
        Uninitialized,
        /// The initializer of a class has finished, and the code was compiled while it ran.
        Initialized,
        /// Exact arithmetic overflowed.
        Overflow,
        /// The arguments of an intrinsic need the method's own code.
        Intrinsic,
        /// A check that was moved ahead of its loop.
        LoopPredicate,
        /// A local at an on-stack replacement was not like the one that the code was compiled for.
        OsrEntry,
        /// Two reads of one field gave different objects to lock.
        SameMonitor,
        /// A Truffle language has asked for the interpreter.
        Transfer,
        /// The bytecode throws a linkage error, or does something else that only the lower tiers do.
        Unsupported,
    }
}

impl Reason {
    /// What users call a guard with this reason.
    pub fn check(self) -> &'static str {
        match self {
            Self::NullCheck => "null check",
            Self::BoundsCheck => "bounds check",
            Self::ClassCast | Self::ArrayStore | Self::TypeProfile | Self::TypeSwitch | Self::OsrEntry => "type check",
            Self::DivisionByZero => "check for a zero divisor",
            Self::Overflow => "overflow check",
            Self::Unreached => "test",
            _ => "check",
        }
    }
}

named_enum! {
    /// What happens to the code after one of its activations has left it.
    pub enum Action {
        /// Nothing: a new compilation would be no better.
        Keep,
        /// It is retired, and the method is compiled again once the lower tiers have updated its profile.
        Recompile,
    }
}
