//! Copies a small merge into the predecessors that bring it a new object, so that escape analysis sees the object's last
//! uses on its own path. Objects that are alike need no copy, since they can merge.
//!
//! ```text
//! o = found ? new Some(x) : NONE; v = o.value   =>   if (found) v = new Some(x).value; else v = NONE.value
//! ```

use calix_ir::{Block, Control, Editor, Inputs, Node, Op, Place};

use super::copy::copy_node;
use super::escape::last_uses;
use super::repair::Repair;
use super::thread::{inputs_keep_stamps, values_on_edge};

const MAX_NODES: usize = 20;
/// A rarer predecessor is not worth its copy.
const MIN_FREQUENCY: f32 = 0.05;

pub fn run(e: &mut Editor) -> bool {
    let phis =
        e.reverse_postorder().into_iter().flat_map(|block| e.block(block).phis.iter().map(move |&phi| (block, phi)));
    let mut candidates: Vec<(Block, Node)> =
        phis.filter(|&(block, phi)| is_mixed(e, phi) && is_only_read(e, block, phi)).collect();
    if candidates.is_empty() {
        return false;
    }
    let control = Control::compute(e);
    let last_use = last_uses(e, &control);
    candidates.retain(|&(merge, phi)| {
        let touches_header = [merge]
            .iter()
            .chain(e.successors(merge))
            .any(|&block| control.loop_at(block).is_some() && control.dominates(merge, block));
        control.is_reducible && !touches_header && last_use[phi] == control.rank(merge) && inputs_keep_stamps(e, merge)
    });
    candidates.dedup_by_key(|&mut (merge, _)| merge);

    let mut repair = Repair::default();
    let mut changed = false;
    for (merge, phi) in candidates {
        for from in e.block(merge).predecessors.clone() {
            let input = e.uncast(e.input(phi, e.predecessor_index(merge, from)));
            if e.op(input).is_allocation()
                && control.is_reachable(from)
                && control.frequency(from) >= MIN_FREQUENCY
                && e.predecessors(merge).len() > 1
            {
                e.remark(input, format_args!("copied the code after a merge, which is the last to use this object"));
                copy_into(e, &mut repair, merge, from);
                changed = true;
            }
        }
    }
    if changed {
        repair.finish(e);
    }
    changed
}

/// Whether a phi gets new objects, and also something unlike them.
fn is_mixed(e: &Editor, phi: Node) -> bool {
    let mut ops = e.inputs(phi).iter().map(|&input| e.op(e.uncast(input)));
    ops.clone().find(|op| op.is_allocation()).is_some_and(|first| ops.any(|op| op != first))
}

/// Whether a block is small, reads from the object, and does not hand it on.
fn is_only_read(e: &Editor, block: Block, object: Node) -> bool {
    let nodes = &e.block(block).nodes;
    let takes = |node: &Node| e.inputs(*node).iter().any(|&input| e.uncast(input) == object);
    let reads = |node: &Node| matches!(e.op(*node), Op::Load(access) if matches!(access.place, Place::Field { .. } | Place::Element));
    nodes.len() <= MAX_NODES
        && !matches!(e.op(e.terminator(block)), Op::Call { .. })
        && nodes.iter().any(takes)
        && nodes.iter().copied().filter(takes).all(|node| reads(&node))
        && !e.successors(block).iter().any(|&next| e.block(next).phis.iter().any(takes))
}

fn copy_into(e: &mut Editor, repair: &mut Repair, merge: Block, from: Block) {
    let data = e.block(merge).clone();
    let mut copies = values_on_edge(e, merge, e.predecessor_index(merge, from));
    e.unlink(from, merge);
    e.block_mut(from).nodes.pop();
    for &node in &data.nodes {
        let copy = copy_node(e, node, &mut copies);
        e.push(from, copy);
    }
    data.phis.iter().chain(&data.nodes).for_each(|&node| repair.define(node, from, copies.get(node)));
    if let (Op::Jump, &[next]) = (e.op(e.terminator(merge)), &data.successors[..]) {
        let (phis, edge) = (e.block(next).phis.clone(), e.predecessor_index(next, merge));
        let values: Inputs = phis.iter().map(|&phi| copies.value(e, e.input(phi, edge))).collect();
        e.link(from, next);
        return phis.iter().zip(values).for_each(|(&phi, value)| e.add_input(phi, value));
    }
    for next in data.successors {
        let side = e.new_block();
        e.block_mut(side).probability = e.block(next).probability;
        e.link(from, side);
        e.pad(next);
        e.end_with_jump(side, next);
    }
}
