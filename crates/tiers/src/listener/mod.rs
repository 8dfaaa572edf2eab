//! Tells tools what the optimizer does. Listening never changes what is compiled, and costs nothing while nobody does.

mod activity;
mod compilation;
mod guest;
mod names;

use std::sync::{Arc, RwLock};

use calix_code::Reason;
use calix_runtime::MethodRef;

pub use activity::{Activity, Counts};
pub use calix_dumps::Line;
pub use compilation::{Compilation, CompilationId, Location, MachineCode, Origin, Remark, Snapshot};
pub use guest::{GuestFunction, GuestNode};
pub use names::{Names, short_class_name, short_method_name};

static LISTENERS: RwLock<Vec<&'static dyn Listener>> = RwLock::new(Vec::new());

/// Its methods run on any thread, and must neither run Java code nor enter the VM.
pub trait Listener: Sync {
    /// How much it wants to know of a compilation of `method` that is about to start.
    fn detail(&self, method: MethodRef) -> Detail;

    /// The code is in place and has not run yet. Every listener is told if any has asked, so there may be more detail
    /// than this one wanted. The last snapshot is the graph of the code. No class is loaded until this returns.
    fn compiled(&self, compilation: &Arc<Compilation>, snapshots: &Arc<[Snapshot]>);

    /// Told whatever the detail.
    fn happened(&self, _event: &Event) {}
}

/// Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Nothing,
    /// The remarks and the machine code.
    Remarks,
    FinalGraph,
    EveryPhase,
}

/// A turn in the life of a method's optimized code.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Event {
    pub compilation: CompilationId,
    /// The method that was compiled.
    pub method: MethodRef,
    /// The loop header at which the code takes over from a lower tier, unless it starts the method.
    pub osr_bci: Option<u32>,
    pub kind: EventKind,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum EventKind {
    /// The compilation gave no code, and the method stays in the lower tiers.
    GivenUp(String),
    /// The same for a guest function, which stays interpreted.
    GuestGivenUp(Arc<GuestFunction>, String),
    /// An activation has moved into the code.
    EnteredLoop,
    /// An activation has left the code. The reason is that of a failed guard, whose place the location then is.
    ///
    /// A guest's guards share their frames, so only the origin of the code at `guest_offset` tells which has failed.
    Deoptimized { reason: Option<Reason>, location: Arc<Location>, guest_offset: Option<u32> },
    /// Nothing enters the code any more, but its activations go on.
    Retired,
    /// Something that the code relied on has changed. It is retired, and its activations will be deoptimized.
    Invalidated(String),
    /// Stored code has been checked.
    Cache(CacheVerdict),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum CacheVerdict {
    /// It would be installed if nobody listened. Instead the method is compiled now, from its stored profile.
    Valid,
    /// The method is hot, and what the code rests on has not come about yet.
    TooEarly(String),
    Refused(String),
}

impl std::fmt::Display for CacheVerdict {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Valid => f.write_str("its code comes from the cache, and was compiled again only to be shown"),
            Self::TooEarly(why) => write!(f, "its code in the cache could not be used in time: {why}"),
            Self::Refused(why) => write!(f, "its code in the cache was refused: {why}"),
        }
    }
}

/// Adds a listener for the rest of the VM's life. Compilations that have begun go on without it.
///
/// It may keep what it hears, so no class is unloaded from now on.
pub fn listen(listener: &'static dyn Listener) {
    calix_runtime::classes::stop_unloading();
    LISTENERS.write().unwrap().push(listener);
}

pub fn is_anyone_listening() -> bool {
    !LISTENERS.read().unwrap().is_empty()
}

pub(crate) fn detail(method: MethodRef) -> Detail {
    LISTENERS.read().unwrap().iter().map(|listener| listener.detail(method)).max().unwrap_or(Detail::Nothing)
}

pub(crate) fn announce(compilation: Compilation, snapshots: Vec<Snapshot>) {
    let (compilation, snapshots) = (Arc::new(compilation), snapshots.into());
    LISTENERS.read().unwrap().iter().for_each(|listener| listener.compiled(&compilation, &snapshots));
}

pub(crate) fn tell(event: impl FnOnce() -> Event) {
    let listeners = LISTENERS.read().unwrap();
    if !listeners.is_empty() {
        let event = event();
        listeners.iter().for_each(|listener| listener.happened(&event));
    }
}
