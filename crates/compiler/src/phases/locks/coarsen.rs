//! Joins two regions on one monitor, if only simple code lies in the *gap* between them.
//!
//! ```text
//! exit a; if (rare) return; enter a   =>   if (rare) { exit a; return }
//! ```
//!
//! The gap is found by walking back from the second entry, and every path must come to an exit of the first region. A
//! path that leaves the gap sideways gets an exit of its own. The gap has no loop, no call and no other monitor, so the
//! lock is held for a bounded time more, and no new deadlock can arise.

use calix_ir::{Block, Control, Editor, Frame, Inputs, LeafEffect, Node, Op, RemarkKind, Stamp};

/// The most fixed nodes in one gap.
const MAX_GAP: usize = 64;

pub fn run(e: &mut Editor) -> bool {
    if !super::may_lock(e) {
        return false;
    }
    let control = Control::compute(e);
    let mut changed = false;
    for &block in &control.order {
        for index in 0..e.block(block).nodes.len() {
            let enter = e.block(block).nodes[index];
            if e.op(enter) == Op::MonitorEnter
                && let Some(gap) = Gap::before(e, &control, block, index)
                && let Some(held) = gap.monitor(e).filter(|&held| super::locks_same_monitor(e, enter, held))
            {
                e.remark_as(RemarkKind::LockCoarsened, enter, format_args!("lock merged with the one before it"));
                super::guard_same_monitor(e, enter, held);
                gap.close(e, enter, held);
                changed = true;
            }
        }
    }
    changed
}

#[derive(Default)]
struct Gap {
    exits: Vec<Node>,
    nodes: Vec<Node>,
    /// The blocks that start in the gap.
    starts: Vec<Block>,
    /// The blocks that end in it.
    ends: Vec<Block>,
}

impl Gap {
    fn before(e: &Editor, control: &Control, block: Block, index: usize) -> Option<Self> {
        let mut gap = Self::default();
        let mut pending = vec![(block, index)];
        while let Some((block, end)) = pending.pop() {
            let nodes = &e.block(block).nodes[..end];
            let simple = nodes.iter().rev().take_while(|&&node| is_simple(e.op(node))).take(MAX_GAP + 1).count();
            gap.nodes
                .extend(nodes[end - simple..].iter().filter(|&&node| !matches!(e.op(node), Op::Anchor | Op::Forward)));
            (gap.nodes.len() <= MAX_GAP).then_some(())?;
            if let Some(&last) = nodes[..end - simple].last() {
                gap.exits.push(Some(last).filter(|&last| e.op(last) == Op::MonitorExit)?);
                continue;
            }
            let predecessors = e.predecessors(block);
            let is_forward = |&from: &Block| control.rank(from) < control.rank(block);
            (!predecessors.is_empty() && predecessors.iter().all(is_forward)).then_some(())?;
            gap.starts.push(block);
            for &from in predecessors {
                if !gap.ends.contains(&from) {
                    gap.ends.push(from);
                    pending.push((from, e.block(from).nodes.len()));
                }
            }
        }
        Some(gap)
    }

    /// The object that every exit releases.
    fn monitor(&self, e: &Editor) -> Option<Node> {
        let mut objects = self.exits.iter().map(|&exit| e.uncast(e.input(exit, 0)));
        objects.next().filter(|&first| objects.all(|other| other == first))
    }

    /// `last` is what has become of the second entry.
    fn close(self, e: &mut Editor, last: Node, held: Node) {
        let position = e.position(self.exits[0]);
        self.exits.iter().for_each(|&exit| super::remove(e, exit));
        for node in self.nodes.into_iter().chain([last]) {
            let Some(state) = e.state(node).map(|state| e.resolve(state)) else { continue };
            let (frame, mut values) = (e.frame(state), Inputs::from_slice(e.inputs(state)));
            values.push(held);
            let state = e.frame_state(Frame { surplus: frame.surplus + 1, ..frame }, &values, e.state(state));
            super::set_state(e, node, state);
        }
        let successors: Vec<Block> = self.ends.iter().flat_map(|&block| e.successors(block)).copied().collect();
        for side in successors.into_iter().filter(|side| !self.starts.contains(side)) {
            let exit = e.new_node(Op::MonitorExit, &[held], None, Stamp::VOID, position);
            let anchors = e.block(side).nodes.iter().take_while(|&&node| e.op(node) == Op::Anchor).count();
            e.insert(side, anchors, exit);
        }
    }
}

/// Whether the node takes little time, and never waits for another thread.
fn is_simple(op: Op) -> bool {
    match op {
        Op::Load(_) | Op::Store { .. } | Op::Fence(_) | Op::Guard { .. } | Op::New(_) | Op::NewArray => true,
        Op::Anchor | Op::Forward | Op::KeepAlive | Op::Poll | Op::Jump | Op::Branch | Op::Switch(_) => true,
        _ => matches!(op, Op::Leaf { effect: LeafEffect::Pure, .. }),
    }
}
