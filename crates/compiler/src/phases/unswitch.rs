//! Makes two loops of one that branches on an invariant condition.
//!
//! ```text
//! for (..) { if (c) A else B }   =>   if (c) for (..) A else for (..) B
//! ```

use calix_ir::{Editor, Node, Op, RemarkKind, Test};

use super::copy::{Copier, Variation, for_each_loop};
use super::loops::Entry;

const MAX_SIZE: usize = 80;
const MIN_TRIPS: f32 = 6.0;

pub fn run(e: &mut Editor) -> bool {
    for_each_loop(e, |e, entry| {
        let Some(branch) = choose(e, entry).filter(|_| entry.trips() >= MIN_TRIPS && entry.size(e) <= MAX_SIZE) else {
            return false;
        };
        e.remark_as(
            RemarkKind::LoopUnswitched,
            branch,
            format_args!("unswitched a loop: this test is made once, ahead of it"),
        );
        let test = Test { condition: e.input(branch, 0), expects: true };
        let probability = e.block_of(branch).map_or(0.5, |block| e.block(e.successors(block)[0]).probability);

        let mut copier = Copier::new(e, entry);
        let (start, values) = copier.detach(e);
        e.switch_to(start);
        e.position = e.position(branch);
        let [passed, failed] = e.branch(test, probability);
        copier.own(passed);
        copier.own(failed);
        let (header, phis) = copier.new_header(e, failed, &values);
        let (end, next) = copier.iteration(e, header, &phis, Variation { assumed: Some(!test), keeps_poll: true });
        Copier::enter(e, end, &next, header, &phis);
        Copier::enter(e, passed, &values, copier.header, &copier.phis);
        copier.assume(e, test);
        copier.finish(e);
        true
    })
}

/// The invariant branch that runs most often, if it runs in half of the iterations.
fn choose(e: &Editor, entry: &mut Entry) -> Option<Node> {
    let (control, least) = (entry.control, entry.control.frequency(entry.header) * 0.5);
    let candidates = control.body(entry.id).iter().filter(|&&block| {
        let branch = e.terminator(block);
        e.op(branch) == Op::Branch
            && control.frequency(block) >= least
            && !e.op(e.input(branch, 0)).is_constant()
            && entry.is_invariant(e, e.input(branch, 0))
    });
    candidates
        .max_by(|&&a, &&b| control.frequency(a).total_cmp(&control.frequency(b)))
        .map(|&block| e.terminator(block))
}
