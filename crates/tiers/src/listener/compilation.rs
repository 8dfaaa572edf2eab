//! A finished compilation, with its ids resolved. It stays readable after its code is freed.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Instant;

use calix_code::{Dependency, Relocation};
use calix_ir::{Graph, Node, Position, RemarkKind};
use calix_runtime::MethodRef;

use super::{GuestFunction, GuestNode, Line, Names};

/// Compilations are numbered from 1, in the order in which they start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CompilationId(pub u32);

impl CompilationId {
    pub(crate) fn next() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

pub struct Compilation {
    pub id: CompilationId,
    pub method: MethodRef,
    /// The loop header at which the code takes over from a lower tier, unless it starts the method.
    pub osr_bci: Option<u32>,
    /// Present if the method was evaluated for a guest function.
    pub guest: Option<Arc<GuestFunction>>,
    pub time: Range<Instant>,
    /// In the order in which they were made.
    pub remarks: Vec<Remark>,
    pub dependencies: Vec<Dependency>,
    /// What the ids in the graphs, relocations and dependencies stand for.
    pub names: Names,
    pub code: MachineCode,
}

/// The graph after a phase. A node has the same number in all snapshots of a compilation.
pub struct Snapshot {
    pub phase: &'static str,
    pub graph: Graph,
}

/// A [`calix_ir::Remark`] in terms of the program.
pub struct Remark {
    pub phase: &'static str,
    pub kind: RemarkKind,
    pub location: Arc<Location>,
    pub text: String,
    pub callee: Option<MethodRef>,
    pub causes: Vec<(Arc<Location>, String)>,
}

#[derive(Default)]
pub struct MachineCode {
    pub address: usize,
    /// As they were installed: instructions, then constants and jump tables.
    pub bytes: Vec<u8>,
    pub instructions_size: u32,
    pub frame_size: u32,
    pub relocations: Vec<Relocation>,
    /// By ascending offset. Only the prologue comes before the first.
    pub origins: Vec<Origin>,
    /// The instructions as text, from [`Detail::FinalGraph`](super::Detail::FinalGraph) on.
    pub lines: Vec<Line>,
}

/// The instructions from `offset` up to the next origin were made for a node of the final graph.
pub struct Origin {
    pub offset: u32,
    pub node: Node,
    pub location: Arc<Location>,
}

impl MachineCode {
    pub fn origin_at(&self, offset: u32) -> Option<&Origin> {
        self.origins[..self.origins.partition_point(|origin| origin.offset <= offset)].last()
    }
}

/// A bytecode, with the calls through which its method was inlined.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub method: MethodRef,
    pub bci: u32,
    pub caller: Option<Arc<Location>>,
    /// In a guest compilation: the node whose method this is, or else the nearest such among the callers.
    pub node: Option<Arc<GuestNode>>,
}

impl Location {
    pub fn of(graph: &Graph, position: Position, names: &Names) -> Self {
        let at = graph.position_data(position);
        let caller = at.caller.map(|caller| Arc::new(Self::of(graph, caller, names)));
        Self { method: names.methods[at.method.index()], bci: at.bci, caller, node: None }
    }

    /// This location, then its callers.
    pub fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |location| location.caller.as_deref())
    }

    pub fn line(&self) -> Option<u16> {
        self.method.line_number(self.bci)
    }
}

/// `Point.java:12`, or else as much as the class file tells.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.method.holder.source_file(), self.line()) {
            (Some(file), Some(line)) => write!(f, "{file}:{line}"),
            _ => write!(f, "{} @ {}", super::short_method_name(self.method), self.bci),
        }
    }
}
