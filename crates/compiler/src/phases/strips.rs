//! Cuts a long counted loop into strips, of which only the last iteration polls.
//!
//! ```text
//! for (; i < b; i++) { poll; A(i) }   =>   for (;; i++) { for (s = min(b, i + N); i < s; i++) A(i); poll; if (i >= b) break; A(i) }
//! ```
//!
//! The inner loop has the shape that the vectorizer and the unroller look for.

use calix_ir::{Binary, Conversion, Editor, Op, Test, Type};

use super::copy::{Copier, Variation, for_each_loop};
use super::loops::{Counter, Entry};
use super::polls;
use super::unroll::{end_of_room, is_before};

/// A strip is this much shorter than a loop that may have no poll at all. Its end costs little either way.
const SHORTENING: i64 = 16;

pub fn run(e: &mut Editor) -> bool {
    for_each_loop(e, |e, entry| {
        if !entry.nodes(e).any(|node| e.op(node) == Op::Poll) {
            return false;
        }
        // With an offset against the direction, the counter could wrap where the tested value does not.
        let mut counters = entry.counters(e).into_iter().filter(|counter| counter.offset * counter.stride >= 0);
        let found = counters
            .find_map(|counter| Some((counter, polls::reach(e, entry, counter).filter(|_| counter.is_finite(e))?)));
        found.map(|(counter, reach)| cut(e, entry, counter, reach / SHORTENING)).is_some()
    })
}

fn cut(e: &mut Editor, entry: &Entry, counter: Counter, length: i64) {
    let tester = e.predecessors(counter.body)[0];
    let branch = e.terminator(tester);
    e.remark(branch, format_args!("cut a long loop into strips, with a poll between them"));
    let passes = Test { condition: e.input(branch, 0), expects: e.successors(tester)[0] == counter.body };
    for next in e.block(tester).successors.clone() {
        e.block_mut(next).probability = 0.5;
    }

    let mut copier = Copier::new(e, entry);
    let (start, first) = copier.detach(e);
    let (outer, outer_phis) = copier.new_header(e, start, &first);
    let (inner, phis) = copier.new_header(e, outer, &outer_phis);
    let index = copier.phis.iter().position(|&phi| phi == counter.phi).expect("a counter is a phi of the header");
    e.position = e.position(branch);
    let from = e.convert(Conversion::Numeric, outer_phis[index], Type::Long);
    let (end_of_strip, end) =
        (e.binary_with(Binary::Add, from, length * counter.stride.signum()), end_of_room(e, counter, 1));
    let end = e.binary(if counter.stride > 0 { Binary::Min } else { Binary::Max }, end, end_of_strip);
    let is_in_strip = is_before(e, counter, phis[index], end);

    e.switch_to(inner);
    let [body, rest] = e.branch(is_in_strip, 1.0 - 1.0 / entry.trips().max(2.0));
    let (latch, values) = copier.iteration(e, body, &phis, Variation { assumed: Some(passes), keeps_poll: false });
    Copier::enter(e, latch, &values, inner, &phis);
    let (latch, values) = copier.iteration(e, rest, &phis, Variation { assumed: None, keeps_poll: true });
    Copier::enter(e, latch, &values, outer, &outer_phis);
    copier.finish(e);
}
