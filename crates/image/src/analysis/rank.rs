//! Guesses which methods run most, with no run to go by.
//!
//! It is a random walk over the call graph (PageRank) that starts again and again in the application's methods. A
//! call in a loop is taken more often, and one that makes an exception hardly ever. A virtual call shares its visits
//! among its targets, so the JDK's methods that many places call directly rank high, and the far ends of
//! `Object.toString` low.

use std::ops::RangeInclusive;

use calix_classfile::bytecode::{Instruction, instructions};

use super::{Analysis, Fact, MemberId};

/// How often the walk follows a call rather than start again.
const PERSISTENCE: f32 = 0.8;
const ROUNDS: usize = 12;

/// How likely a call is to be taken, against the other calls of its method.
pub const PLAIN: f32 = 1.0;
const IN_LOOP: f32 = 6.0;
const THROWING: f32 = 0.02;
/// A virtual call is taken to go to one of the application's own methods this much more often than to the JDK's.
const OWN_TARGET: f32 = 4.0;

/// A call from one fact to another, by their positions in the order of discovery.
pub struct Edge {
    pub from: u32,
    pub to: u32,
    pub weight: f32,
}

impl Analysis<'_> {
    /// Each method that can run, with its share of the visits. The most visited comes first.
    pub fn rank(&self) -> Vec<(MemberId, f32)> {
        let is_own = |fact: &Fact| matches!(fact, Fact::Runs(method) if !self.program.holder(*method).is_jdk);
        let mut starts: Vec<f32> = self.facts.iter().map(|fact| f32::from(is_own(fact))).collect();
        let count: f32 = starts.iter().sum();
        starts.iter_mut().for_each(|start| *start /= count.max(1.0));
        // A method that makes few calls must not pass all its visits to one that throws.
        let mut outgoing = vec![0.0; starts.len()];
        self.edges.iter().for_each(|edge| outgoing[edge.from as usize] += edge.weight);
        outgoing.iter_mut().for_each(|sum| *sum = PLAIN.max(*sum));

        let mut visits = starts.clone();
        for _ in 0..ROUNDS {
            let mut next = starts.clone();
            for &Edge { from, to, weight } in &self.edges {
                // A virtual call is only a junction on the way.
                let persistence = if matches!(self.facts[from as usize], Fact::Runs(_)) { PERSISTENCE } else { 1.0 };
                next[to as usize] += persistence * visits[from as usize] * weight / outgoing[from as usize];
            }
            visits = next;
        }
        let methods = self.facts.iter().zip(visits).filter_map(|(fact, visits)| match *fact {
            Fact::Runs(method) if visits > 0.0 => Some((method, visits)),
            _ => None,
        });
        let mut methods: Vec<_> = methods.collect();
        methods.sort_by(|(_, first), (_, second)| second.total_cmp(first));
        methods
    }

    /// What one visit gains from compiled code, against the time that it takes to compile.
    pub fn gain_of_compiling(&self, method: MemberId) -> f32 {
        let Some(code) = &self.program.holder(method).file.methods[usize::from(method.index)].code else { return 0.0 };
        let work = if Weights::of(code.bytes).loops.is_empty() { PLAIN } else { IN_LOOP };
        work / (code.bytes.len() as f32).sqrt()
    }

    pub(super) fn weight_of_target(&self, method: MemberId) -> f32 {
        if self.program.holder(method).is_jdk { PLAIN } else { OWN_TARGET }
    }
}

/// How likely the instructions of a method are.
pub struct Weights {
    /// What each backward jump spans.
    loops: Vec<RangeInclusive<u32>>,
    /// The straight code that ends in each `athrow`.
    throws: Vec<RangeInclusive<u32>>,
}

impl Weights {
    pub fn of(code: &[u8]) -> Weights {
        let (mut loops, mut throws, mut start) = (Vec::new(), Vec::new(), 0);
        for decoded in instructions(code).flatten() {
            let (bci, mut ends_block) = (decoded.bci, !decoded.instruction.falls_through());
            decoded.instruction.for_each_target(|target| {
                loops.extend((target <= bci).then_some(target..=bci));
                ends_block = true;
            });
            throws.extend((decoded.instruction == Instruction::Throw).then_some(start..=bci));
            if ends_block {
                start = decoded.next;
            }
        }
        Weights { loops, throws }
    }

    pub fn at(&self, bci: u32) -> f32 {
        let is_in = |ranges: &[RangeInclusive<u32>]| ranges.iter().any(|range| range.contains(&bci));
        match (is_in(&self.throws), is_in(&self.loops)) {
            (true, _) => THROWING,
            (false, true) => IN_LOOP,
            (false, false) => PLAIN,
        }
    }
}
