//! Forking, suspending and merging paths, and what each learns from its tests.

use calix_ir::{Block, Comparison, Node, Op, Stamp, Test, Type};
use smallvec::SmallVec;

use super::Builder;
use super::facts::{Fact, Proof, Region};
use super::memory::KnownFields;

/// A suspended path without its slots: an unfinished block, and what is known at its end.
pub(super) struct Flow {
    block: Block,
    region: Region,
    pub memory: KnownFields,
}

/// A path with a result or an exception.
pub(super) struct Outcome {
    pub flow: Flow,
    pub value: Node,
}

/// A block in which paths have just met.
pub(super) struct Merge {
    block: Block,
    regions: SmallVec<[Region; 4]>,
}

impl Builder<'_> {
    /// Takes the current path, if there is one.
    pub(super) fn suspend(&mut self) -> Option<Flow> {
        Some(Flow { block: self.e.leave()?, region: self.region, memory: std::mem::take(&mut self.memory) })
    }

    pub(super) fn resume(&mut self, flow: Flow) {
        debug_assert!(self.e.current().is_none(), "a path was left unfinished");
        self.e.switch_to(flow.block);
        (self.region, self.memory) = (flow.region, flow.memory);
    }

    pub(super) fn outcome(&mut self, value: Node) -> Option<Outcome> {
        Some(Outcome { flow: self.suspend()?, value })
    }

    /// The path into a successor of the block that was just ended.
    pub(super) fn flow_into(&mut self, successor: Block) -> Flow {
        Flow { block: successor, region: self.facts.child(self.region), memory: self.memory.clone() }
    }

    /// Ends the current path, and gives those on which the test has `[passed, failed]`.
    pub(super) fn fork(&mut self, test: Test, probability_of_passing: f32) -> [Option<Flow>; 2] {
        match self.decide(test) {
            Some(true) => [self.suspend(), None],
            Some(false) => [None, self.suspend()],
            None => {
                let [passed, failed] = self.e.branch(test, probability_of_passing);
                [(passed, test), (failed, !test)].map(|(block, test)| {
                    let flow = self.flow_into(block);
                    self.assume(flow.region, test, Proof::Block(block));
                    Some(flow)
                })
            }
        }
    }

    /// Goes on where the test has passed, and gives the path on which it has failed.
    pub(super) fn split_off(&mut self, test: Test, probability_of_passing: f32) -> Option<Flow> {
        let [passed, failed] = self.fork(test, probability_of_passing);
        if let Some(passed) = passed {
            self.resume(passed);
        }
        failed
    }

    /// Runs `build`, which must end its path, where `flows` meet, if there are any. Then the current path goes on.
    pub(super) fn aside(
        &mut self,
        flows: impl IntoIterator<IntoIter: ExactSizeIterator, Item = Flow>,
        build: impl FnOnce(&mut Self),
    ) {
        let flows = flows.into_iter();
        if flows.len() == 0 {
            return;
        }
        let main = self.suspend();
        self.merge(flows);
        build(self);
        if let Some(main) = main {
            self.resume(main);
        }
    }

    /// Makes the paths meet, and goes on from there. There must be at least one.
    pub(super) fn merge(&mut self, mut flows: impl ExactSizeIterator<Item = Flow>) -> Merge {
        let mut merged = flows.next().expect("there is a path");
        let mut regions = SmallVec::from_elem(merged.region, 1);
        if flows.len() > 0 {
            let block = self.e.new_block();
            self.e.switch_to(std::mem::replace(&mut merged.block, block));
            self.e.jump(block);
            for flow in flows {
                self.e.switch_to(flow.block);
                self.e.jump(block);
                regions.push(flow.region);
                merged.region = self.facts.common_ancestor(merged.region, flow.region);
                merged.memory.intersect(&flow.memory);
            }
            merged.region = self.facts.child(merged.region);
        }
        let block = merged.block;
        self.resume(merged);
        Merge { block, regions }
    }

    /// The value that is `values[i]` on path `i` of a merge.
    pub(super) fn merge_values(&mut self, merge: &Merge, values: &[Node]) -> Node {
        if values.iter().all(|&value| value == values[0]) {
            return values[0];
        }
        let on_each_path = values.iter().zip(&merge.regions).map(|(&value, &region)| self.refined_in(region, value));
        let values: SmallVec<[Node; 4]> = on_each_path.collect();
        self.e.merge(merge.block, &values)
    }

    /// Goes on after the paths have met, with the value that they bring.
    pub(super) fn merge_outcomes(&mut self, outcomes: Vec<Outcome>) -> Option<Node> {
        let values: SmallVec<[Node; 4]> = outcomes.iter().map(|outcome| outcome.value).collect();
        values.first()?;
        let merge = self.merge(outcomes.into_iter().map(|outcome| outcome.flow));
        Some(self.merge_values(&merge, &values))
    }

    /// The outcome of a test on the current path, if it is known.
    pub(super) fn decide(&self, test: Test) -> Option<bool> {
        self.e.decided(test).or_else(|| match self.facts.recall(self.region, test.condition)? {
            Fact::Outcome(value, _) => Some(value == test.expects),
            Fact::Refined(_) => None,
        })
    }

    /// The check for a test that is known to pass.
    pub(super) fn proof_of(&mut self, test: Test) -> Node {
        if self.e.decided(test).is_some() {
            return self.e.no_check();
        }
        match self.facts.recall(self.region, test.condition) {
            Some(Fact::Outcome(_, proof)) => self.check_from(proof),
            _ => self.e.anchor_here(),
        }
    }

    fn check_from(&mut self, proof: Proof) -> Node {
        match proof {
            Proof::Guard(guard) => guard,
            Proof::Block(block) => self.e.anchor(block),
        }
    }

    /// Records that a test has passed, with what follows for the references in it.
    pub(super) fn assume(&mut self, region: Region, test: Test, proof: Proof) {
        self.facts.learn(region, test.condition, Fact::Outcome(test.expects, proof));
        if let Some((value, stamp)) = self.consequence(test) {
            let check = self.check_from(proof);
            self.refine_in(region, value, stamp, check);
        }
    }

    fn consequence(&self, test: Test) -> Option<(Node, Stamp)> {
        let e = &self.e;
        match (e.op(test.condition), e.inputs(test.condition), test.expects) {
            (Op::IsNull, &[value], false) if e.ty(value) == Type::Ref => Some((value, Stamp::NON_NULL)),
            (Op::InstanceOf { class, or_null }, &[value], true) => {
                let stamp = Stamp::instance(class, e.oracle);
                Some((value, if or_null { stamp } else { stamp.non_null() }))
            }
            (Op::Compare(Comparison::Equal), &[x, y], true) => match (e.op(x), e.op(y)) {
                (Op::ClassOf, Op::Class(class)) => Some((e.input(x, 0), Stamp::exactly(class))),
                (Op::Class(class), Op::ClassOf) => Some((e.input(y, 0), Stamp::exactly(class))),
                _ => None,
            },
            _ => None,
        }
    }

    /// `value`, which is within `stamp` from `check` on. Every other copy of it on this path gains that too.
    pub(super) fn refine(&mut self, value: Node, stamp: Stamp, check: Node) -> Node {
        self.refine_in(self.region, value, stamp, check)
    }

    fn refine_in(&mut self, region: Region, value: Node, stamp: Stamp, check: Node) -> Node {
        let value = self.refined_in(region, value);
        if self.e.stamp(value).implies(stamp, self.e.oracle) {
            return value;
        }
        let cast = self.e.cast(value, stamp, check);
        self.facts.learn(region, self.e.uncast(value), Fact::Refined(cast));
        cast
    }

    /// The node that says most about `value` on the current path.
    pub(super) fn refined(&self, value: Node) -> Node {
        self.refined_in(self.region, value)
    }

    fn refined_in(&self, region: Region, value: Node) -> Node {
        match self.facts.recall(region, self.e.uncast(value)) {
            Some(Fact::Refined(cast)) if self.e.stamp(cast).implies(self.e.stamp(value), self.e.oracle) => cast,
            _ => value,
        }
    }
}
