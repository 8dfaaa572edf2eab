//! Turns what the compiler has noted into what listeners are told.

use std::sync::Arc;
use std::time::Instant;

use calix_code::CompiledMethod;
use calix_ir::{Graph, Node, Position};
use rustc_hash::FxHashMap;

use super::Request;
use crate::listener::{
    self, Compilation, Detail, GuestFunction, GuestNode, Line, Location, MachineCode, Names, Origin, Remark, Snapshot,
};

/// A compilation that waits for its code to get an address.
pub struct Minutes {
    compilation: Compilation,
    snapshots: Vec<Snapshot>,
}

impl Minutes {
    /// `node_at` tells which guest node receives the call at a position.
    pub(super) fn take(
        request: &Request<'_>,
        start: Instant,
        names: Names,
        result: calix_compiler::Compilation,
        code: &CompiledMethod,
        lines: Vec<Line>,
        node_at: &mut dyn FnMut(Position) -> Option<Arc<GuestNode>>,
    ) -> Self {
        let calix_compiler::Compilation { graph, remarks, mut graphs, .. } = result;
        let mut locations = Locations { graph: &graph, names: &names, node_at, known: FxHashMap::default() };
        let resolve = |remark: calix_ir::Remark| Remark {
            phase: remark.phase,
            kind: remark.kind,
            location: locations.of(remark.position),
            text: remark.text,
            callee: remark.callee.map(|callee| names.methods[callee.index()]),
            causes: remark.causes.into_iter().map(|(position, text)| (locations.of(position), text)).collect(),
        };
        let remarks = remarks.into_iter().map(resolve).collect();
        let locate = |&(offset, node): &(u32, u32)| {
            let node = Node::from_u32(node);
            Origin { offset, node, location: locations.of(graph.position(node)) }
        };
        let origins = code.origins.iter().map(locate).collect();
        if request.detail == Detail::FinalGraph {
            graphs.push(("final", graph));
        }
        let compilation = Compilation {
            id: request.id,
            method: request.method,
            osr_bci: request.osr.as_ref().map(|osr| osr.bci),
            guest: None,
            time: start..Instant::now(),
            remarks,
            dependencies: code.dependencies.clone(),
            names,
            code: MachineCode {
                instructions_size: code.instructions_size,
                frame_size: code.frame_size,
                relocations: code.relocations.clone(),
                origins,
                lines,
                ..MachineCode::default()
            },
        };
        Self { compilation, snapshots: graphs.into_iter().map(|(phase, graph)| Snapshot { phase, graph }).collect() }
    }

    pub(super) fn of_guest(mut self, function: Arc<GuestFunction>) -> Self {
        self.compilation.guest = Some(function);
        self
    }

    pub fn announce(mut self, address: usize, bytes: &[u8]) {
        (self.compilation.code.address, self.compilation.code.bytes) = (address, bytes.to_vec());
        listener::announce(self.compilation, self.snapshots);
    }
}

/// Makes each location once, so that chains share their callers.
struct Locations<'a> {
    graph: &'a Graph,
    names: &'a Names,
    node_at: &'a mut dyn FnMut(Position) -> Option<Arc<GuestNode>>,
    known: FxHashMap<Position, Arc<Location>>,
}

impl Locations<'_> {
    fn of(&mut self, position: Position) -> Arc<Location> {
        if let Some(known) = self.known.get(&position) {
            return known.clone();
        }
        let at = self.graph.position_data(position);
        let caller = at.caller.map(|caller| self.of(caller));
        let node = at.caller.and_then(&mut self.node_at).or_else(|| caller.as_ref()?.node.clone());
        let location = Arc::new(Location { method: self.names.methods[at.method.index()], bci: at.bci, caller, node });
        self.known.insert(position, location.clone());
        location
    }
}
