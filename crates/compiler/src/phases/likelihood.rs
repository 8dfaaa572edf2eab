//! The probabilities of branches that no profile has counted, as are most in a guest's interpreter.
//!
//! The phase makes a side rare if it must call into Java or leave the code, and the other need not.

use calix_ir::{Block, Callee, Editor, Graph, Op, sized_map};
use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

/// What the builder gives both sides when it knows nothing.
pub const UNKNOWN: f32 = 0.5;
/// What it gives the side that the interpreter nearly always takes, in whichever node. It and its complement are exact.
pub const HABIT: f32 = 0.9375;
const SLOW_PATH: f32 = 0.02;
/// How many blocks are searched for the branches that lead to one.
const MAX_STEPS: usize = 16;

pub fn run(e: &mut Editor) -> bool {
    let mut is_slow: SecondaryMap<Block, bool> = sized_map(e.block_count());
    for block in e.reverse_postorder().into_iter().rev() {
        let successors = e.successors(block);
        let leaves = |&node: &_| match e.op(node) {
            Op::Call { callee, .. } => Some(callee) != e.guest_call.map(Callee::Direct),
            op => matches!(op, Op::Deoptimize { .. } | Op::Unwind),
        };
        is_slow[block] = e.block(block).nodes.iter().any(leaves)
            || !successors.is_empty() && successors.iter().all(|&next| is_slow[next]);
        if let &[first, second] = successors
            && is_slow[first] != is_slow[second]
            && e.block(first).probability == UNKNOWN
        {
            settle(e, if is_slow[first] { first } else { second }, SLOW_PATH);
        }
    }
    false
}

/// Hands the probability of a branch that is being skipped back to those that lead to `end`, and so decide it.
pub fn hand_back(graph: &mut Graph, end: Block, probability: f32) {
    let (mut pending, mut sides) = (SmallVec::<[Block; 4]>::from_elem(end, 1), SmallVec::<[Block; 4]>::new());
    for _ in 0..MAX_STEPS {
        let Some(block) = pending.pop() else {
            return sides.into_iter().for_each(|side| settle(graph, side, probability));
        };
        match *graph.predecessors(block) {
            [from] if graph.successors(from).len() > 1 => {
                let others = graph.successors(from).iter().filter(|&&other| other != block);
                if others.clone().all(|other| sides.contains(other)) {
                    sides.retain(|side| !graph.successors(from).contains(side));
                    pending.push(from);
                } else {
                    sides.push(block);
                }
            }
            ref predecessors => pending.extend_from_slice(predecessors),
        }
    }
}

/// Gives one side of a branch its probability, unless it has one that was counted for this very branch.
fn settle(graph: &mut Graph, side: Block, probability: f32) {
    let from = graph.predecessors(side)[0];
    let is_guess = [UNKNOWN, HABIT, 1.0 - HABIT].contains(&graph.block(side).probability);
    if graph.op(graph.terminator(from)) == Op::Branch && is_guess {
        for next in graph.block(from).successors.clone() {
            graph.block_mut(next).probability = if next == side { probability } else { 1.0 - probability };
        }
    }
}

/// Whether the probability of an edge says that it is the rarer one.
pub fn is_rare(probability: f32) -> bool {
    probability < UNKNOWN
}
