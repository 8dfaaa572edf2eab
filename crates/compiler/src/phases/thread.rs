//! Sends a predecessor of a merge straight to the side of the merge's branch that its values decide.
//!
//! ```text
//! found = a ? node : null; if (found == null) A else B   =>   if (a) B else A
//! ```

use calix_ir::{Block, Control, Editor, Node, Op, Stamp, Substitution, Test};

use super::repair::Repair;

/// What is left of a side's probability when all its traffic seems to have been sent past it.
const LEAST_PROBABILITY: f32 = 0.01;

pub fn run(e: &mut Editor) -> bool {
    e.no_check();
    let mut found = Vec::new();
    for block in e.reverse_postorder() {
        let shortcuts = shortcuts(e, block);
        if !shortcuts.is_empty() {
            found.push((block, shortcuts));
        }
    }
    if found.is_empty() {
        return false;
    }
    let control = Control::compute(e);
    found.retain(|&(block, ..)| control.is_reducible && control.loop_at(block).is_none());
    if found.is_empty() {
        return false;
    }
    let mut repair = Repair::default();
    for (merge, shortcuts) in &found {
        e.remark(e.terminator(*merge), format_args!("{} paths skip a branch that they decide", shortcuts.len()));
        thread(e, &control, &mut repair, *merge, shortcuts);
    }
    repair.finish(e);
    true
}

/// The predecessors that decide the branch of a block which does nothing else, each with the index of its side.
fn shortcuts(e: &mut Editor, merge: Block) -> Vec<(Block, usize)> {
    let (data, branch) = (e.block(merge), e.terminator(merge));
    if data.phis.is_empty()
        || e.op(branch) != Op::Branch
        || data.nodes.iter().any(|&node| node != branch && e.op(node) != Op::Anchor)
    {
        return Vec::new();
    }
    let is_own_phi = |node: Node| e.op(node) == Op::Phi && e.block_of(node) == Some(merge);
    let test = Test { condition: e.input(branch, 0), expects: true };
    let tests_phi = e.inputs(test.condition).iter().any(|&input| is_own_phi(e.uncast(input)));
    let keeps_stamp = |&phi: &Node| e.inputs(phi).iter().all(|&input| e.stamp(input).implies(e.stamp(phi), e.oracle));
    if !tests_phi || !data.phis.iter().all(keeps_stamp) {
        return Vec::new();
    }
    let edges = data.predecessors.clone().into_iter().enumerate();
    let shortcuts = edges.filter_map(|(edge, from)| {
        let mut on_edge = Substitution::default();
        e.block(merge).phis.iter().for_each(|&phi| on_edge.insert(phi, e.input(phi, edge)));
        let test = on_edge.test(e, test);
        e.decided(test).map(|passes| (from, usize::from(!passes)))
    });
    shortcuts.collect()
}

fn thread(e: &mut Editor, control: &Control, repair: &mut Repair, merge: Block, shortcuts: &[(Block, usize)]) {
    let (data, position) = (e.block(merge).clone(), e.position(e.terminator(merge)));
    let mut traffic = [0, 1].map(|side| control.frequency(data.successors[side]));
    for &(from, side) in shortcuts {
        traffic[side] = (traffic[side] - control.frequency(from)).max(traffic[side] * LEAST_PROBABILITY);
        let edge = e.predecessor_index(merge, from);
        data.phis.iter().for_each(|&phi| repair.define(phi, from, e.input(phi, edge)));
        if let Some((_, anchors @ [_, ..])) = data.nodes.split_last() {
            let here = e.new_node(Op::Anchor, &[], None, Stamp::VOID, position);
            e.insert_before_end(from, here);
            anchors.iter().for_each(|&anchor| repair.define(anchor, from, here));
        }
        let target = data.successors[side];
        if e.successors(merge)[side] == target {
            e.pad(target);
        }
        e.unlink(from, merge);
        e.link(from, target);
    }
    for side in 0..2 {
        let successor = e.successors(merge)[side];
        e.block_mut(successor).probability = traffic[side] / (traffic[0] + traffic[1]);
    }
}
