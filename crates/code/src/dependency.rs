//! Facts that code relies on without checking them.

use crate::{ClassId, MethodId, ObjectId};

/// A fact that is true now and may become false, which invalidates the code and its activations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dependency {
    /// The class has no subclass.
    LeafClass(ClassId),
    /// A call of `method` on any instance of `context` selects `method`.
    UniqueMethod { context: ClassId, method: MethodId },
    /// The `java.lang.invoke.CallSite` has this target.
    CallSiteTarget { call_site: ObjectId, target: ObjectId },
}
