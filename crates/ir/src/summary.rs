//! What a call that is not inlined may do with an object that it is given.

use calix_code::{ClassId, Dependency, MethodId};

use crate::{Callee, named_enum};

pub trait Summaries {
    /// The fate of an object that a call reaches through its argument at `index`.
    fn of(&self, callee: Callee, index: usize, role: Role) -> Summary;

    /// Whether the collector may hand an instance to another thread by itself, as it does with a `Reference`.
    fn collector_publishes(&self, class: ClassId) -> bool;
}

/// What a value may be to the object that is followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Role {
    /// The object, which has exactly this class.
    Itself(ClassId),
    /// The object, or another from which fields and elements lead to it.
    Holder,
}

named_enum! {
    pub enum Escape {
        /// The callee uses it, and no more.
        NoEscape,
        /// The callee lends it to others, none of which keeps it.
        ArgEscape,
        /// Another thread may come to see it, or the VM may ask who holds its monitor.
        GlobalEscape,
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Summary {
    pub escape: Escape,
    /// The call's result may have the role that the argument had.
    pub is_returned: bool,
    /// For a global escape, the first cause that was found.
    pub leak: Option<Leak>,
    /// It is true only while these are.
    pub dependencies: Vec<Dependency>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leak {
    StoredIn(MethodId),
    ThrownIn(MethodId),
    CapturedIn(MethodId),
    /// It is passed to this method, which has no bytecode or registers it for finalization.
    GivenToVm(MethodId),
    /// It is passed to this method, which several classes implement.
    Dispatched(MethodId),
    /// This method passes it to a call that is not linked yet.
    UnlinkedIn(MethodId),
    UnknownCallee,
    TooMuchCode,
}

impl Summary {
    pub fn leaking(leak: Leak) -> Self {
        Self { escape: Escape::GlobalEscape, is_returned: true, leak: Some(leak), dependencies: Vec::new() }
    }
}

impl Callee {
    /// The method that the call names, which a dispatched call may not be the one to run.
    pub fn method(self) -> Option<MethodId> {
        match self {
            Self::Direct(method) | Self::Virtual { method, .. } | Self::Interface { method, .. } => Some(method),
            Self::Indirect | Self::Stub(_) => None,
        }
    }
}
