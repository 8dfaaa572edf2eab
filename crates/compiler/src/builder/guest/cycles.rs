//! The loops of a guest's bytecode, which appear as cycles among the iterations of its interpreter.
//!
//! Each needs a poll. And each needs one entry, since the phases know no other loops. A `goto` gives a cycle several,
//! and so does an on-stack replacement that begins in the middle of nested loops. Such a cycle gets a new header, a
//! switch on the number of the entry that was meant:
//!
//! ```text
//!   ─→ a ⇄ b ←─        ─→ switch ←─      (and from b, in place of its edge to a)
//!                          ↓   ↓
//!                          a → b
//! ```
//!
//! Outer cycles come first. Once the edges to a header are set aside, the cycles that remain are the inner ones.

use calix_ir::{Block, Case, Node, Op, Stamp};

use crate::builder::Builder;
use crate::builder::frame::Frame;

/// An iteration that others can jump to.
pub(super) struct Iteration {
    pub block: Block,
    pub bci: u32,
    pub frame: Frame,
    pub entered_by: Vec<Edge>,
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    /// The iteration that it leaves, unless it can be part of no further cycle.
    pub from: Option<usize>,
    /// The block that ends with its jump.
    pub end: Block,
}

impl Builder<'_> {
    /// Makes loops of the cycles among the iterations of the current method, which is built to its end.
    pub(in crate::builder) fn close_cycles(&mut self) {
        let Some(explosion) = &mut self.at.explosion else { return };
        let mut iterations = std::mem::take(&mut explosion.iterations);
        for header in headers(&iterations) {
            // The second round finds what was the header's own loop before a switch was put in front of it.
            while let Some(cycle) = cycle_through(&iterations, header) {
                let comes_from_outside = |edge: &Edge| edge.from.is_none_or(|from| !cycle[from]);
                let is_entry =
                    |&index: &usize| cycle[index] && iterations[index].entered_by.iter().any(comes_from_outside);
                let entries: Vec<_> = (0..iterations.len()).filter(is_entry).collect();
                if entries.len() > 1 && self.differ_only_in_constants(&iterations, &entries) {
                    self.dispatch_among(&mut iterations, &entries, header, &cycle);
                    continue;
                }
                // Of several, any may be the header when the others have proved unreachable.
                for &entry in &entries {
                    let Iteration { block, bci, ref frame, .. } = iterations[entry];
                    self.poll_first(block, bci, frame.clone());
                }
                iterations[header].entered_by.clear();
            }
        }
    }

    /// Any other value would not be defined on every path through the switch.
    fn differ_only_in_constants(&self, iterations: &[Iteration], entries: &[usize]) -> bool {
        let first = &iterations[entries[0]];
        let agree = |(a, b): (Node, Node)| a == b || [a, b].iter().all(|&slot| self.e.op(slot).is_constant());
        entries
            .iter()
            .map(|&entry| &iterations[entry])
            .all(|other| other.bci == first.bci && first.frame.slots().zip(other.frame.slots()).all(agree))
    }

    fn dispatch_among(&mut self, iterations: &mut [Iteration], entries: &[usize], header: usize, cycle: &[bool]) {
        let others = entries.iter().copied().filter(|&entry| entry != header);
        let from_others = reach(&successors(iterations), others, |index| cycle[index] && index != header);
        let (switch, mut meant) = (self.e.new_block(), Vec::new());
        for (number, &entry) in entries.iter().enumerate() {
            let is_redirected =
                |edge: &mut Edge| edge.from.is_none_or(|from| !cycle[from] || entry == header && from_others[from]);
            let Iteration { block, entered_by, .. } = &mut iterations[entry];
            for edge in entered_by.extract_if(.., is_redirected) {
                self.e.unlink(edge.end, *block);
                self.e.link(edge.end, switch);
                meant.push(number);
            }
        }

        let mut frame = iterations[header].frame.clone();
        for slot in 0..frame.slots().count() {
            let values: Vec<_> = meant.iter().map(|&number| *iterations[entries[number]].frame.slot(slot)).collect();
            *frame.slot(slot) = self.e.merge(switch, &values);
        }
        let numbers: Vec<_> = meant.iter().map(|&number| self.e.int(number as i32)).collect();
        let key = self.e.merge(switch, &numbers);
        let cases: Vec<_> = (1..entries.len() as u32).map(|key| Case { key: key as i32, successor: key }).collect();
        self.e.switch_to(switch);
        let arms = self.e.switch(key, &cases, &vec![1.0 / entries.len() as f32; entries.len()]);
        for (&entry, end) in entries.iter().zip(arms) {
            self.e.end_with_jump(end, iterations[entry].block);
            iterations[entry].entered_by.push(Edge { from: None, end });
        }
        self.poll_first(switch, iterations[header].bci, frame);
    }

    fn poll_first(&mut self, block: Block, bci: u32, frame: Frame) {
        self.at.frame = frame;
        self.move_to(bci, bci);
        let (state, position) = (self.state_at(bci), self.e.position);
        let poll = self.e.new_node(Op::Poll, &[], Some(state), Stamp::VOID, position);
        self.e.insert(block, 0, poll);
    }
}

fn successors(iterations: &[Iteration]) -> Vec<Vec<usize>> {
    let mut successors = vec![Vec::new(); iterations.len()];
    for (to, iteration) in iterations.iter().enumerate() {
        iteration.entered_by.iter().filter_map(|edge| edge.from).for_each(|from| successors[from].push(to));
    }
    successors
}

/// The iterations that a depth-first search comes back to, in the order in which it first met them.
fn headers(iterations: &[Iteration]) -> Vec<usize> {
    let successors = successors(iterations);
    let [mut is_seen, mut is_on_path, mut is_header] = [(); 3].map(|()| vec![false; iterations.len()]);
    let (mut preorder, mut path) = (Vec::new(), Vec::new());
    let mut starts = 0..iterations.len();
    loop {
        let next = match path.last_mut() {
            None => starts.find(|&start| !is_seen[start]),
            Some((_, rest)) => Iterator::next(rest),
        };
        match next {
            Some(next) if is_seen[next] => is_header[next] |= is_on_path[next],
            Some(next) => {
                (is_seen[next], is_on_path[next]) = (true, true);
                preorder.push(next);
                path.push((next, successors[next].iter().copied()));
            }
            None => match path.pop() {
                Some((finished, _)) => is_on_path[finished] = false,
                None => return preorder.into_iter().filter(|&index| is_header[index]).collect(),
            },
        }
    }
}

/// For each iteration, whether it is on a way from the header back to it. `None` if there is no such way.
fn cycle_through(iterations: &[Iteration], header: usize) -> Option<Vec<bool>> {
    let predecessors: Vec<Vec<_>> =
        iterations.iter().map(|iteration| iteration.entered_by.iter().filter_map(|edge| edge.from).collect()).collect();
    let after = reach(&successors(iterations), [header], |_| true);
    let cycle = reach(&predecessors, predecessors[header].iter().copied(), |index| after[index]);
    cycle[header].then_some(cycle)
}

fn reach(edges: &[Vec<usize>], starts: impl IntoIterator<Item = usize>, is_open: impl Fn(usize) -> bool) -> Vec<bool> {
    let (mut is_reached, mut pending) = (vec![false; edges.len()], Vec::from_iter(starts));
    while let Some(index) = pending.pop() {
        if is_open(index) && !std::mem::replace(&mut is_reached[index], true) {
            pending.extend(&edges[index]);
        }
    }
    is_reached
}
