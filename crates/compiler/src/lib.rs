//! From bytecode to an optimized graph.
//!
//! The compiler sees the VM only through a [`Host`], and the same answers always give the same graph.

#![forbid(unsafe_code)]

mod audit;
mod builder;
mod guest;
mod host;
pub mod phases;
mod portable;
mod summaries;

use std::fmt;
use std::panic::{self, AssertUnwindSafe};

use calix_code::{ClassId, Dependency, MethodId, ObjectId};
use calix_ir::{Graph, Position, Remark, Remarks};

pub use audit::{EndlessWait, endless_waits};
pub use builder::memory_kind;
pub use guest::{Guest, GuestCall, LoopExplosion, Treatment};
pub use host::{
    Call, ClassInfo, ClassName, Dispatch, FieldAccess, FieldInfo, Hints, Host, Implementation, KnownClass, KnownField,
    MethodInfo, MethodName, TypeProfile,
};

/// Builds and optimizes the graph of a method.
pub fn compile(host: &dyn Host, request: &Request) -> Result<Compilation, Bailout> {
    let summaries = summaries::BytecodeSummaries::new(host);
    let (mut editor, mut dependencies) = builder::build(host, request)?;
    editor.summaries = Some(&summaries);
    editor.remarks.graphs = request.wants_graphs.then(Vec::new);
    let built_nodes = editor.node_count();
    let inventory = request.wants_remarks.then(|| audit::Inventory::of(&editor));
    let optimize = if host.guest().is_some() { phases::optimize_guest } else { phases::optimize };
    optimize(&mut editor, &request.phases).map_err(|failure| Bailout::Phase(failure.to_string()))?;
    if let Some(inventory) = inventory {
        inventory.compare(host, &mut editor);
    }
    for dependency in std::mem::take(&mut editor.dependencies) {
        if !dependencies.contains(&dependency) {
            dependencies.push(dependency);
        }
    }
    let Remarks { heard: remarks, receivers, graphs, .. } = editor.remarks;
    let graphs = graphs.unwrap_or_default();
    Ok(Compilation { graph: editor.graph, dependencies, remarks, receivers, graphs, built_nodes })
}

/// Turns a panic into its message. What `work` has touched must be thrown away then.
pub fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
        message.unwrap_or("a panic").to_owned()
    })
}

pub struct Request {
    pub method: MethodId,
    pub osr: Option<Osr>,
    pub wants_remarks: bool,
    pub wants_graphs: bool,
    pub phases: phases::Options,
}

/// An entry at a loop header, for an activation that runs in a lower tier.
///
/// The code gets the address of a buffer of words: the locals, the operand stack, then the objects whose monitors the
/// activation holds, in the order of entry.
pub struct Osr {
    pub bci: u32,
    /// A hint: the class of the object in each local.
    pub classes: Vec<Option<ClassId>>,
}

pub struct Compilation {
    pub graph: Graph,
    pub dependencies: Vec<Dependency>,
    pub remarks: Vec<Remark>,
    /// As [`Remarks::receivers`].
    pub receivers: Vec<(Position, ObjectId)>,
    /// If they were wanted: the name of each phase that ran, and the graph after it.
    pub graphs: Vec<(&'static str, Graph)>,
    /// What [`Hints::compiled_size`] should answer from now on.
    pub built_nodes: usize,
}

/// Why a method stays in a lower tier.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Bailout {
    UnbalancedMonitors,
    Malformed(String),
    TooManyNodes,
    /// A partial evaluation would not end. The text names the Java stack at fault.
    Endless(String),
    /// The same, of one that might end if it inlined no guest function.
    Overgrown(String),
    Phase(String),
}

impl Bailout {
    /// Whether the method is of a kind that the compiler does not take. Anything else is the compiler's fault.
    pub fn is_refusal(&self) -> bool {
        *self == Self::UnbalancedMonitors
    }
}

impl fmt::Display for Bailout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::UnbalancedMonitors => "the monitors are not balanced",
            Self::TooManyNodes => "the graph has too many nodes",
            Self::Malformed(message) | Self::Endless(message) | Self::Overgrown(message) | Self::Phase(message) => {
                message
            }
        })
    }
}
