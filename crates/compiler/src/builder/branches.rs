//! Branches and switches. An outcome that the profile has never seen is not built.

use calix_classfile::Kind;
use calix_classfile::bytecode::{Condition, Switch};
use calix_code::{Action, Reason};
use calix_ir::{Case, Comparison, Node, Test};

use super::Builder;
use crate::phases::{HABIT, UNKNOWN};

/// With fewer counts than this, a zero says too little.
pub(super) const MATURE_COUNT: u64 = 24;
/// The probability that a loop without a profile is left at one of its exits.
const EXIT_PROBABILITY: f32 = 0.1;

/// Where the cases of a switch lead.
struct Arm {
    /// `None` for the cases that have never been taken.
    target: Option<u32>,
    weight: f32,
}

impl Builder<'_> {
    pub(super) fn if_zero(&mut self, kind: Kind, condition: Condition, target: u32) {
        let x = self.pop(kind);
        let zero = self.e.zero(self.e.ty(x));
        let test = self.comparison(condition, x, zero);
        let injected = self.injected_probabilities.get(&x).filter(|_| !self.at.method.is_profiled());
        let probability = injected.map(|&of_true| if condition == Condition::Eq { 1.0 - of_true } else { of_true });
        self.branch(test, target, probability);
    }

    pub(super) fn if_compare(&mut self, kind: Kind, condition: Condition, target: u32) {
        let (y, x) = (self.pop(kind), self.pop(kind));
        let test = self.comparison(condition, x, y);
        self.branch(test, target, None);
    }

    fn comparison(&mut self, condition: Condition, x: Node, y: Node) -> Test {
        match condition {
            Condition::Eq => self.e.compare(Comparison::Equal, x, y),
            Condition::Ne => !self.e.compare(Comparison::Equal, x, y),
            Condition::Lt => self.e.compare(Comparison::Less, x, y),
            Condition::Ge => !self.e.compare(Comparison::Less, x, y),
            Condition::Gt => self.e.compare(Comparison::Less, y, x),
            Condition::Le => !self.e.compare(Comparison::Less, y, x),
        }
    }

    fn branch(&mut self, test: Test, target: u32, injected_probability: Option<f32>) {
        let next = self.at.next_bci;
        if self.evaluation.is_some()
            && let Some(is_taken) = self.decide(test)
        {
            return self.proceed_to(if is_taken { target } else { next });
        }
        let counts = self.host.branch_counts(self.at.method.id, self.at.bci).filter(|_| self.at.method.is_profiled());
        let probability = match counts {
            Some((0, passed)) if self.may_prune(passed.into()) => return self.prune(!test, next, target),
            Some((taken, 0)) if self.may_prune(taken.into()) => return self.prune(test, target, next),
            Some((taken, passed)) if taken | passed != 0 => (taken as f32 + 0.5) / (taken as f32 + passed as f32 + 1.0),
            _ => injected_probability.unwrap_or_else(|| self.guess_probability(target, next)),
        };
        let [taken, passed] = self.fork(test, probability.clamp(1e-6, 1.0 - 1e-6));
        self.aside(passed, |builder| builder.go_to(next));
        self.aside(taken, |builder| builder.go_to(target));
    }

    fn may_prune(&self, count: u64) -> bool {
        count >= MATURE_COUNT && self.may_guess(Reason::Unreached)
    }

    /// Goes to `seen` under a guard. The lower tier would go on at `unseen`, so the operands need not be kept for it.
    fn prune(&mut self, test: Test, seen: u32, unseen: u32) {
        if self.decide(test) != Some(true) {
            self.remark(format_args!("left out bci {unseen}: never reached"));
            let state = self.state_at(unseen);
            self.guard_with(test, Reason::Unreached, Action::Recompile, state);
        }
        self.go_to(seen);
    }

    fn guess_probability(&self, target: u32, next: u32) -> f32 {
        let method = &self.at.method;
        // An exploded loop mostly searches a cache, whose first entry is as likely as any.
        let header = method.loops.innermost(self.at.block).filter(|_| self.at.explosion.is_none());
        let leaves = |bci| header.is_some_and(|header| !method.loops.contains(header, method.blocks.containing(bci)));
        match (leaves(target), leaves(next)) {
            (true, false) => EXIT_PROBABILITY,
            (false, true) => 1.0 - EXIT_PROBABILITY,
            _ => match self.evaluation.as_ref().and_then(|evaluation| evaluation.guest.habit(method.id, self.at.bci)) {
                Some(true) => HABIT,
                Some(false) => 1.0 - HABIT,
                None => UNKNOWN,
            },
        }
    }

    pub(super) fn switch(&mut self, switch: Switch<'_>) {
        let key = self.pop(Kind::Int);
        if let Some(key) = self.e.as_integer(key) {
            return self.proceed_to(switch.target(key as i32));
        }
        let (arms, cases) = self.arms(switch, key);
        if let [arm] = &arms[..] {
            return self.take_arm(arm);
        }
        let total: f32 = arms.iter().map(|arm| arm.weight).sum();
        let probabilities: Vec<_> = arms.iter().map(|arm| arm.weight / total).collect();
        let blocks = self.e.switch(key, &cases, &probabilities);
        let flows: Vec<_> = blocks.into_iter().map(|block| self.flow_into(block)).collect();
        for (arm, flow) in arms.iter().zip(flows) {
            self.resume(flow);
            self.take_arm(arm);
        }
    }

    fn take_arm(&mut self, arm: &Arm) {
        match arm.target {
            Some(target) => self.go_to(target),
            None => {
                self.remark(format_args!("left out the cases that were never reached"));
                self.deoptimize(Reason::Unreached, Action::Recompile);
            }
        }
    }

    /// One arm for each target, the default's first, and the cases that select another.
    fn arms(&self, switch: Switch<'_>, key: Node) -> (Vec<Arm>, Vec<Case>) {
        let counts = self.host.switch_counts(self.at.method.id, self.at.bci).filter(|_| self.at.method.is_profiled());
        let counts = counts.unwrap_or_else(|| vec![0; switch.cases().len() + 1]);
        let targets = || [switch.default].into_iter().chain(switch.cases().map(|(_, target)| target));
        let mut reached: Vec<_> = targets().zip(&counts).filter(|&(_, &count)| count > 0).map(|case| case.0).collect();
        reached.sort_unstable();
        let prunes = self.may_prune(counts.iter().copied().map(u64::from).sum());
        let possible = self.e.stamp(key).integer();

        let (mut arms, mut cases) = (Vec::<Arm>::new(), Vec::new());
        let keys = [None].into_iter().chain(switch.cases().map(|(key, _)| Some(key)));
        for ((key, target), &count) in keys.zip(targets()).zip(&counts) {
            if key.is_some_and(|key| !possible.contains(key.into())) {
                continue;
            }
            let target = Some(target).filter(|target| !prunes || reached.binary_search(target).is_ok());
            let index = arms.iter().position(|arm| arm.target == target).unwrap_or_else(|| {
                arms.push(Arm { target, weight: if target.is_some() { 0.5 } else { 1e-6 } });
                arms.len() - 1
            });
            arms[index].weight += count as f32;
            cases.extend(key.filter(|_| index != 0).map(|key| Case { key, successor: index as u32 }));
        }
        (arms, cases)
    }
}
