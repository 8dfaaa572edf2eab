//! Turns a branch to a deoptimization into a guard, which needs no block and can move.
//!
//! ```text
//! if (c) deoptimize; else rest   =>   guard !c; rest
//! ```

use calix_ir::{Editor, Op, Stamp};

pub fn run(e: &mut Editor) -> bool {
    let mut changed = false;
    for block in e.reverse_postorder() {
        let branch = e.terminator(block);
        if e.op(branch) != Op::Branch {
            continue;
        }
        let exit_at = |side: usize| match e.block(e.successors(block)[side]) {
            data if data.phis.is_empty() && data.nodes.len() == 1 => match e.op(data.nodes[0]) {
                Op::Deoptimize { reason, action } => Some((side, data.nodes[0], reason, action)),
                _ => None,
            },
            _ => None,
        };
        let Some((side, exit, reason, action)) = exit_at(0).or_else(|| exit_at(1)) else { continue };
        let (op, condition) = (Op::Guard { expects: side == 1, reason, action }, e.input(branch, 0));
        let (state, position) = (e.state(exit), e.position(exit));
        let guard = e.new_node(op, &[condition], state, Stamp::VOID, position);
        e.insert_before_end(block, guard);
        super::simplify::take_only(e, block, 1 - side);
        changed = true;
    }
    if changed {
        super::dead_code::remove_unreachable(e);
    }
    changed
}
