//! Sends a predecessor of a merge straight to the side of the merge's branch or switch that its values decide.
//!
//! ```text
//! found = a ? node : null; if (found == null) A else B   =>   if (a) B else A
//! ```

use calix_ir::{Block, Control, Editor, Inputs, Node, Op, Stamp, Substitution, Test, sized_map};
use cranelift_entity::SecondaryMap;

use super::likelihood::{hand_back, is_rare};
use super::repair::Repair;

/// What is left of a side's probability when all its traffic seems to have been sent past it.
const LEAST_PROBABILITY: f32 = 0.01;

pub fn run(e: &mut Editor) -> bool {
    e.no_check();
    let mut is_visited: SecondaryMap<Block, bool> = sized_map(e.block_count());
    let mut is_forward_merge = is_visited.clone();
    let (mut found, mut has_absorbed) = (Vec::new(), false);
    for block in e.reverse_postorder() {
        is_forward_merge[block] = e.predecessors(block).iter().all(|&from| is_visited[from]);
        is_visited[block] = true;
        if let Some(phi) = tested_phi(e, block).filter(|_| is_forward_merge[block]) {
            while let Some(inner) = absorbable(e, block, phi).filter(|&inner| is_forward_merge[inner]) {
                absorb(e, block, inner);
                has_absorbed = true;
            }
            found.extend(Some((block, shortcuts(e, block))).filter(|(_, shortcuts)| !shortcuts.is_empty()));
        }
    }
    let Some(control) = (!found.is_empty()).then(|| Control::compute(e)).filter(|control| control.is_reducible) else {
        return has_absorbed;
    };
    let mut repair = Repair::default();
    for (merge, shortcuts) in &found {
        e.remark(e.terminator(*merge), format_args!("{} paths skip a branch that they decide", shortcuts.len()));
        thread(e, &control, &mut repair, *merge, shortcuts);
    }
    repair.finish(e);
    true
}

/// The phi that a merge tests, if it does nothing else.
fn tested_phi(e: &Editor, merge: Block) -> Option<Node> {
    let (data, last) = (e.block(merge), e.terminator(merge));
    let tested = match e.op(last) {
        _ if data.phis.is_empty() || data.nodes.iter().any(|&node| node != last && e.op(node) != Op::Anchor) => {
            return None;
        }
        Op::Branch => e.inputs(e.input(last, 0)),
        Op::Switch(_) => e.inputs(last),
        _ => return None,
    };
    tested.iter().map(|&input| e.uncast(input)).find(|&node| e.op(node) == Op::Phi && e.block_of(node) == Some(merge))
}

/// A predecessor that only merges the values which it gives to `phi` and its siblings.
fn absorbable(e: &Editor, merge: Block, phi: Node) -> Option<Block> {
    let mut edges = e.predecessors(merge).iter().copied().zip(e.inputs(phi));
    let is_own_phi = |from, input| e.op(input) == Op::Phi && e.block_of(input) == Some(from);
    edges
        .find(|&(from, &input)| {
            is_own_phi(from, input) && e.block(from).nodes.len() == 1 && inputs_keep_stamps(e, from)
        })
        .map(|(from, _)| from)
}

fn absorb(e: &mut Editor, merge: Block, inner: Block) {
    let (phis, edge) = (e.block(merge).phis.clone(), e.predecessor_index(merge, inner));
    while let Some(&from) = e.predecessors(inner).first() {
        let mut on_edge = values_on_edge(e, inner, 0);
        let values: Inputs = phis.iter().map(|&phi| on_edge.value(e, e.input(phi, edge))).collect();
        e.unlink(from, inner);
        e.link(from, merge);
        phis.iter().zip(values).for_each(|(&phi, value)| e.add_input(phi, value));
    }
    e.unlink(inner, merge);
}

/// What the phis of a merge are, coming from one predecessor.
pub fn values_on_edge(e: &Editor, merge: Block, edge: usize) -> Substitution {
    let mut values = Substitution::default();
    e.block(merge).phis.iter().for_each(|&phi| values.insert(phi, e.input(phi, edge)));
    values
}

/// Whether each input of a block's phis could stand for its phi.
pub fn inputs_keep_stamps(e: &Editor, block: Block) -> bool {
    e.block(block)
        .phis
        .iter()
        .all(|&phi| e.inputs(phi).iter().all(|&input| e.stamp(input).implies(e.stamp(phi), e.oracle)))
}

/// The predecessors that decide a merge's test, each with the index of its side.
fn shortcuts(e: &mut Editor, merge: Block) -> Vec<(Block, usize)> {
    if !inputs_keep_stamps(e, merge) {
        return Vec::new();
    }
    let (op, tested) = (e.op(e.terminator(merge)), e.input(e.terminator(merge), 0));
    let edges = e.block(merge).predecessors.clone().into_iter().enumerate();
    let shortcuts = edges.filter_map(|(edge, from)| {
        let mut on_edge = values_on_edge(e, merge, edge);
        let side = if let Op::Switch(id) = op {
            let key = on_edge.value(e, tested);
            e.switch_successor(id, e.as_integer(key)? as i32)
        } else {
            let test = on_edge.test(e, Test { condition: tested, expects: true });
            usize::from(!e.decided(test)?)
        };
        Some((from, side))
    });
    shortcuts.collect()
}

fn thread(e: &mut Editor, control: &Control, repair: &mut Repair, merge: Block, shortcuts: &[(Block, usize)]) {
    let (data, position) = (e.block(merge).clone(), e.position(e.terminator(merge)));
    let mut traffic: Vec<f32> = data.successors.iter().map(|&next| control.frequency(next)).collect();
    let probabilities: Vec<f32> = data.successors.iter().map(|&next| e.block(next).probability).collect();
    for &(from, side) in shortcuts {
        traffic[side] =
            (traffic[side] - control.frequency(from)).max(traffic[side] * LEAST_PROBABILITY).max(f32::MIN_POSITIVE);
        if e.settings.has_guest_frames && is_rare(probabilities[side]) {
            hand_back(e, from, probabilities[side]);
        }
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
    // Frequencies that come from guesses say nothing of what is left.
    if e.settings.has_guest_frames {
        traffic = probabilities;
    }
    let total: f32 = traffic.iter().sum();
    for (next, share) in e.block(merge).successors.clone().into_iter().zip(traffic) {
        e.block_mut(next).probability = share / total;
    }
}
