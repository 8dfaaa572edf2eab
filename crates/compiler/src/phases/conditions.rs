//! Removes the guards and branches that dominating tests decide.
//!
//! ```text
//! if (i >= 0 && i < a.length) a[i]   =>   no bounds check
//! ```
//!
//! A first walk also finds the loop phis that never move one way, since their step cannot wrap where it is taken. A
//! second walk knows that such a phi stays on one side of its first value.

use calix_code::Reason;
use calix_ir::{Block, Control, Editor, Node, Op, Refresher, RemarkKind, Stamp, Test};
use rustc_hash::FxHashMap;

use super::facts::Facts;
use super::loops::Entry;

pub fn run(e: &mut Editor) -> bool {
    let control = Control::compute(e);
    let order = control.dominator_preorder();
    let mut walk = Walk {
        control: &control,
        facts: Facts::new(e),
        marks: Vec::new(),
        trends: FxHashMap::default(),
        proven: FxHashMap::default(),
        changed: false,
    };
    walk.run(e, &order);
    walk.proven = std::mem::take(&mut walk.trends);
    walk.proven.retain(|_, trend| trend.rises || trend.falls);
    if !walk.proven.is_empty() {
        walk.run(e, &order);
    }
    walk.changed
}

struct Walk<'a> {
    control: &'a Control,
    facts: Facts,
    /// How many facts were known before each block that dominates the current one, by its depth.
    marks: Vec<usize>,
    /// What holds on the back edges seen so far.
    trends: FxHashMap<Node, Trend>,
    proven: FxHashMap<Node, Trend>,
    changed: bool,
}

/// How a loop phi changes from one iteration to the next.
#[derive(Clone, Copy)]
struct Trend {
    /// It never gets less.
    rises: bool,
    falls: bool,
    /// The range of the values that come back.
    min: i64,
    max: i64,
}

impl Walk<'_> {
    fn run(&mut self, e: &mut Editor, order: &[Block]) {
        let mut refresher = Refresher::new(e);
        for &block in order {
            if let Some(mark) = self.marks.drain(self.control.depth(block) as usize..).next() {
                self.facts.forget_since(mark);
            }
            self.marks.push(self.facts.mark());
            self.enter(e, block);
            for index in 0..e.block(block).nodes.len() {
                let node = e.block(block).nodes[index];
                if matches!(e.op(node), Op::Guard { .. } | Op::Branch) {
                    refresher.visit_inputs(e, node);
                    self.decide(e, node);
                }
            }
            if let &[next] = e.successors(block)
                && self.control.loop_at(next).is_some()
            {
                self.cast_inputs(e, block, next);
                if self.control.dominates(next, block) {
                    self.observe_back_edge(e, block, next);
                }
            }
        }
        self.marks.clear();
        self.facts.forget_since(0);
    }

    fn enter(&mut self, e: &mut Editor, block: Block) {
        if let &[from] = e.predecessors(block) {
            let (test, side) = (e.terminator(from), e.successors(from).iter().position(|&next| next == block));
            match e.op(test) {
                Op::Branch if !e.op(e.input(test, 0)).is_constant() => {
                    self.facts.assume(e, Test { condition: e.input(test, 0), expects: side == Some(0) }, None);
                }
                Op::Switch(id) if side != Some(0) => {
                    let mut keys =
                        e.cases(id).iter().filter(|case| Some(case.successor as usize) == side).map(|case| case.key);
                    if let Some(first) = keys.next() {
                        self.facts.assume_range(
                            e,
                            e.input(test, 0),
                            first.into(),
                            keys.next_back().unwrap_or(first).into(),
                        );
                    }
                }
                _ => {}
            }
        } else if !self.proven.is_empty() && self.control.loop_at(block).is_some() {
            self.bound_phis(e, block);
        }
    }

    fn bound_phis(&mut self, e: &mut Editor, header: Block) {
        let entries =
            e.predecessors(header).iter().enumerate().filter(|&(_, &from)| !self.control.dominates(header, from));
        let [(entry, _)] = entries.collect::<Vec<_>>()[..] else { return };
        for phi in e.block(header).phis.clone() {
            let Some(&trend) = self.proven.get(&phi) else { continue };
            let first = e.resolve(e.input(phi, entry));
            let (low, high) = if trend.rises { (first, phi) } else { (phi, first) };
            let start = self.facts.range(e, first);
            self.facts.assume_at_most(e, low, high, 0);
            self.facts.assume_range(e, phi, start.min.min(trend.min).into(), start.max.max(trend.max).into());
            let stamp = Stamp::Integer(self.facts.range(e, phi));
            self.changed |= stamp != e.stamp(phi);
            e.set_stamp(phi, stamp);
        }
    }

    /// Tells a loop's phis which of their inputs were tested for null, as in `do {..} while ((p = p.next) != null)`.
    fn cast_inputs(&mut self, e: &mut Editor, from: Block, header: Block) {
        let edge = e.predecessor_index(header, from);
        for phi in e.block(header).phis.clone() {
            if e.op(phi) == Op::Phi
                && let (Stamp::Ref(_), input) = (e.stamp(phi), e.resolve(e.input(phi, edge)))
                && !e.stamp(input).is_non_null()
                && e.uncast(input) != phi
                && self.facts.is_non_null(e, input)
            {
                let anchor = e.graph.new_node(Op::Anchor, &[], None, Stamp::VOID, e.position);
                e.insert_before_end(from, anchor);
                let cast = e.cast(input, Stamp::NON_NULL, anchor);
                e.set_operand(phi, edge, cast);
                self.changed = true;
            }
        }
    }

    fn observe_back_edge(&mut self, e: &Editor, latch: Block, header: Block) {
        let edge = e.predecessor_index(header, latch);
        for &phi in e.block(header).phis.iter().filter(|&&phi| e.ty(phi).is_integer()) {
            let next = e.resolve(e.input(phi, edge));
            let range = self.facts.range(e, next);
            let trend =
                self.trends.entry(phi).or_insert(Trend { rises: true, falls: true, min: range.min, max: range.max });
            *trend = Trend {
                rises: trend.rises && self.facts.is_at_most(e, phi, next, 0),
                falls: trend.falls && self.facts.is_at_most(e, next, phi, 0),
                min: trend.min.min(range.min),
                max: trend.max.max(range.max),
            };
        }
    }

    /// An anchor ahead of the loops around a guard whose test is proved before them, so that its loads can leave too.
    fn anchor_ahead(&mut self, e: &mut Editor, guard: Node, test: Test) -> Option<Node> {
        let control = self.control;
        let around =
            std::iter::successors(control.innermost_loop(e.block_of(guard)?), |&inner| control.loops[inner].parent);
        let preheaders = around.map_while(|id| {
            let mut entry = Entry::of(e, control, id)?;
            let mark = self.marks[control.depth(entry.header) as usize];
            (entry.is_invariant(e, test.condition) && self.facts.was_known_at(e, mark, test)).then_some(entry.preheader)
        });
        let preheader = preheaders.last()?;
        let anchor = e.graph.new_node(Op::Anchor, &[], None, Stamp::VOID, e.graph.position(guard));
        e.insert_before_end(preheader, anchor);
        Some(anchor)
    }

    /// A decided branch, or a guard that must fail, gets a constant condition for the simplifier to act on.
    fn decide(&mut self, e: &mut Editor, node: Node) {
        let condition = e.input(node, 0);
        if e.op(condition).is_constant() {
            return;
        }
        match (e.op(node), self.facts.decide(e, condition)) {
            (Op::Guard { expects, .. }, None) => return self.facts.assume(e, Test { condition, expects }, Some(node)),
            (_, None) => return,
            (Op::Guard { expects, reason, .. }, Some(proof)) if proof.value == expects => {
                let kind = if reason == Reason::BoundsCheck {
                    RemarkKind::RangeCheckRemoved
                } else {
                    RemarkKind::ValueNumbered
                };
                e.remark_as(kind, node, format_args!("{} removed: earlier tests imply it", reason.check()));
                // What depends on the guard must stay below all that proves it.
                match proof.check.or_else(|| self.anchor_ahead(e, node, Test { condition, expects })) {
                    Some(earlier) => e.replace(node, earlier),
                    None => {
                        e.rewrite(node, Op::Anchor, &[], None);
                        self.facts.assume(e, Test { condition, expects }, Some(node));
                    }
                }
            }
            (_, Some(proof)) => {
                e.remark_as(RemarkKind::ValueNumbered, node, format_args!("test removed: earlier tests decide it"));
                let constant = e.constant_condition(proof.value);
                e.set_operand(node, 0, constant);
            }
        }
        self.changed = true;
    }
}
