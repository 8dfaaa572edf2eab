//! How often a call runs, and how much of its method would be built.

use calix_classfile::VmAnnotations;
use calix_classfile::analysis::{Block, BlockId};
use calix_classfile::bytecode::{Instruction, decode};

use crate::builder::Builder;
use crate::builder::analysis::Analysis;
use crate::builder::branches::MATURE_COUNT;

/// The frequency of a call in the root's hottest loop. It makes the code around a long loop cold.
const HOTTEST_FREQUENCY: f32 = 16.0;
/// The frequency of a call that has no profile, as under `-Xcomp`: only small methods are worth the time.
const UNKNOWN_FREQUENCY: f32 = 0.025;
/// How often a loop without a profile is taken to repeat.
const ASSUMED_TRIP_COUNT: f32 = 8.0;
/// The least frequency of a call that runs for this share of the root's entries, however long a loop next to it is.
const SETUP_FREQUENCY: f32 = 0.03;
const SETUP_SHARE: f32 = 0.2;

impl Builder<'_> {
    /// What a call's frequency counts as. The code ahead of a long loop is cold, but the loop's objects can dissolve
    /// only if their small constructors and factories are inlined there.
    pub(super) fn credited(&self, frequency: f32) -> f32 {
        let entries = self.callers.first().unwrap_or(&self.at).frequency;
        if frequency >= entries * SETUP_SHARE { frequency.max(SETUP_FREQUENCY) } else { frequency }
    }

    /// The frequency of the root's entry.
    pub(in crate::builder) fn root_frequency(&self) -> f32 {
        let method = &self.at.method;
        let Some(invocations) = method.invocations else { return 1.0 };
        let headers = method.loops.order().iter().filter(|&&block| method.loops.is_header(block));
        let passes = headers.filter_map(|&header| self.host.loop_passes(method.id, method.blocks[header].start)).max();
        (HOTTEST_FREQUENCY * invocations as f32 / passes.unwrap_or(0).max(1) as f32).min(1.0)
    }

    /// How often the current call runs.
    pub(in crate::builder) fn site_frequency(&self) -> f32 {
        let method = &self.at.method;
        // Unrelated handles share a lambda form, and with it its counts.
        if method.info.annotations.contains(VmAnnotations::LAMBDA_FORM_COMPILED) {
            return self.at.frequency;
        }
        match self.host.call_count(method.id, self.at.bci).zip(method.invocations) {
            Some((calls, invocations)) => {
                (self.at.frequency * calls as f32 / invocations as f32).min(HOTTEST_FREQUENCY)
            }
            None if method.loops.innermost(self.at.block).is_none() => self.at.frequency.min(UNKNOWN_FREQUENCY),
            None => self.at.frequency.min(UNKNOWN_FREQUENCY) * ASSUMED_TRIP_COUNT,
        }
    }

    /// The bytes in the blocks that would be built.
    pub(super) fn live_size(&self, method: &Analysis<'_>) -> usize {
        let mut is_live = vec![false; method.blocks.all().len()];
        let (mut work, mut size) = (vec![BlockId::ENTRY], 0);
        while let Some(id) = work.pop() {
            if !std::mem::replace(&mut is_live[id.index()], true) {
                let block = &method.blocks[id];
                size += (block.end - block.start) as usize;
                self.add_seen_successors(method, block, &mut work);
            }
        }
        size
    }

    fn add_seen_successors(&self, method: &Analysis<'_>, block: &Block, seen: &mut Vec<BlockId>) {
        let has_caught = |handler: &BlockId| self.host.catches(method.id, method.blocks[*handler].start) > Some(0);
        seen.extend(block.catches.iter().map(|catch| catch.block).filter(has_caught));
        let counted: Option<Vec<(u32, u32)>> = match decode(method.body.code, block.last).map(|last| last.instruction) {
            Ok(Instruction::If { target, .. } | Instruction::IfZero { target, .. }) => {
                let counts = self.host.branch_counts(method.id, block.last);
                counts.map(|(taken, passed)| vec![(target, taken), (block.end, passed)])
            }
            Ok(Instruction::Switch(switch)) => self.host.switch_counts(method.id, block.last).map(|counts| {
                [switch.default].into_iter().chain(switch.cases().map(|case| case.1)).zip(counts).collect()
            }),
            _ => None,
        };
        match counted.filter(|edges| edges.iter().map(|edge| u64::from(edge.1)).sum::<u64>() >= MATURE_COUNT) {
            Some(edges) => {
                seen.extend(edges.into_iter().filter(|edge| edge.1 > 0).map(|edge| method.blocks.containing(edge.0)));
            }
            None => seen.extend(&block.successors),
        }
    }
}
