//! Finds the loops that wait for a field which they no longer read.
//!
//! ```text
//! while (!stop) {}   =>   if (!stop) while (true) {}
//! ```
//!
//! The memory model allows this, and the program is at fault. Thread dumps point it out, so the search runs in every
//! compilation: it leaves an ordinary loop at the first call, or the first way out that depends on the iteration.

use calix_classfile::bytecode::{Instruction, decode};
use calix_code::{FieldId, Speculation};
use calix_ir::{Block, Control, Graph, Named, Node, Op, Oracle, Order, Place, Position, Remark, RemarkKind, Schedule};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::{Host, Implementation};

pub struct EndlessWait {
    /// Where a thread that is in the loop stops.
    pub poll: Position,
    /// Where the source reads the field.
    pub read: Position,
    pub field: FieldId,
}

pub fn endless_waits(host: &dyn Host, graph: &Graph, schedule: &Schedule) -> Vec<EndlessWait> {
    let headers = schedule.order.iter().enumerate().filter(|&(_, &block)| schedule.blocks[block].is_loop_header);
    let wait_in = |(start, &header): (usize, &Block)| {
        let depth = schedule.blocks[header].loop_depth;
        let is_inside = |&&block: &&Block| {
            let block = &schedule.blocks[block];
            block.loop_depth > depth || block.loop_depth == depth && !block.is_loop_header
        };
        let length = 1 + schedule.order[start + 1..].iter().take_while(is_inside).count();
        wait_in(host, graph, &schedule.order[start..][..length])
    };
    headers.filter_map(wait_in).collect()
}

impl EndlessWait {
    pub fn remark(&self, oracle: &dyn Oracle) -> Remark {
        let field = Named(oracle, self.field.into());
        let text = format!("endless wait: the loop no longer reads the field {field}, so it misses any change to it");
        Remark {
            phase: "audit",
            kind: RemarkKind::EndlessWait,
            position: self.read,
            text,
            callee: None,
            causes: Vec::new(),
        }
    }
}

fn wait_in(host: &dyn Host, graph: &Graph, body: &[Block]) -> Option<EndlessWait> {
    let poll = *graph.block(body[0]).nodes.iter().find(|&&node| graph.op(node) == Op::Poll)?;
    let mut tests = SmallVec::<[Node; 4]>::new();
    for &block in body {
        for &node in &graph.block(block).nodes {
            let is_way_out = match graph.op(node) {
                Op::Call { .. } => return None,
                Op::Branch | Op::Switch(_) => graph.successors(block).iter().any(|next| !body.contains(next)),
                _ => is_pruned_branch(host, graph, node),
            };
            if is_way_out {
                if find_under(graph, node, |input| graph.block_of(input).is_some_and(|at| body.contains(&at))).is_some()
                {
                    return None;
                }
                tests.push(node);
            }
        }
    }

    // The test itself may have been hoisted, peeled or unswitched.
    let (poll, control) = (graph.position(poll), Control::compute(graph));
    let above =
        std::iter::successors(Some(body[0]), |&block| (block != Graph::ENTRY).then(|| control.dominator(block)));
    let earlier = above.skip(1).flat_map(|block| graph.block(block).nodes.iter().rev().copied());
    let is_test = |&node: &Node| graph.op(node) == Op::Branch || is_pruned_branch(host, graph, node);
    tests.extend(earlier.filter(is_test).filter(|&test| is_written_after(graph, test, poll)));
    tests.into_iter().find_map(|test| {
        let load = find_under(graph, test, |input| {
            plain_field(graph, input).is_some() && is_written_after(graph, input, poll)
        })?;
        Some(EndlessWait { poll, read: graph.position(load), field: plain_field(graph, load)? })
    })
}

/// Whether a node is a guard that stands for a branch of the source. One that has moved no longer has that reason.
fn is_pruned_branch(host: &dyn Host, graph: &Graph, node: Node) -> bool {
    let is_branch = |site: Speculation| {
        let Implementation::Bytecode(body) = host.method(site.method).implementation else { return false };
        let instruction = decode(body.code, site.bci).map(|decoded| decoded.instruction);
        matches!(instruction, Ok(Instruction::If { .. } | Instruction::IfZero { .. } | Instruction::Switch(_)))
    };
    matches!(graph.op(node), Op::Guard { .. }) && is_branch(graph.speculation(node))
}

fn plain_field(graph: &Graph, node: Node) -> Option<FieldId> {
    let Op::Load(access) = graph.op(node) else { return None };
    let Place::Field { field, .. } = access.place else { return None };
    (access.order == Order::Plain).then_some(field)
}

/// A value that the condition of a test is computed from, by pure operations.
fn find_under(graph: &Graph, test: Node, is_wanted: impl Fn(Node) -> bool) -> Option<Node> {
    let mut work = SmallVec::<[Node; 8]>::from_elem(graph.input(test, 0), 1);
    let mut seen = FxHashSet::default();
    while let Some(node) = work.pop() {
        if is_wanted(node) {
            return Some(node);
        } else if graph.op(node).floats() && seen.insert(node) {
            work.extend(graph.inputs(node).iter().map(|&input| graph.uncast(input)));
        }
    }
    None
}

/// Whether a node comes from the bytecode that follows the start of a loop. One that also runs before it has moved.
fn is_written_after(graph: &Graph, node: Node, start: Position) -> bool {
    let start = graph.position_data(start);
    let own = graph.position_data(graph.position(node));
    let mut chain = std::iter::successors(Some(own), |at| Some(graph.position_data(at.caller?)));
    chain.any(|at| (at.method, at.caller) == (start.method, start.caller) && at.bci >= start.bci)
}
