//! Which functions of Truffle languages the report is about. Time in an inlined function counts for the compiled one.

use std::cmp::Reverse;

use calix_tiers::listener::{Activity, Compilation, CompilationId, GuestFunction, GuestNode};
use rustc_hash::FxHashMap;

use crate::finding::{Finding, Kind, events_of};
use crate::journal::Journal;
use crate::pattern::{Pattern, any_names};
use crate::sampler::Samples;

pub struct HotFunction<'a> {
    pub function: &'a GuestFunction,
    /// Oldest first. There is none if all have failed.
    pub compilations: Vec<&'a Compilation>,
    pub events: Vec<Finding<'a>>,
    pub samples: u32,
    /// Those that have a node, with that.
    pub by_node: Vec<(&'a GuestNode, u32)>,
    by_compilation: FxHashMap<CompilationId, u32>,
}

impl<'a> HotFunction<'a> {
    fn new(function: &'a GuestFunction) -> Self {
        let (compilations, events, by_node, by_compilation) = Default::default();
        Self { function, compilations, events, samples: 0, by_node, by_compilation }
    }

    /// The code that ran most, or else the last.
    pub fn busiest(&self) -> Option<&'a Compilation> {
        self.compilations.iter().copied().max_by_key(|code| self.by_compilation.get(&code.id))
    }

    /// Whether its last compilation has failed.
    pub fn has_failed(&self) -> bool {
        let last = self.compilations.last().map(|code| code.id);
        self.events.iter().any(|event| event.kind == Kind::NotCompiled && Some(event.compilation) > last)
    }
}

/// All that the patterns name, if there are any. Those that could not be compiled come first, then the hottest.
pub fn rank<'a>(journal: &'a Journal, samples: &Samples, patterns: &[Pattern]) -> Vec<HotFunction<'a>> {
    let mut by_target = FxHashMap::<u64, HotFunction<'a>>::default();
    for code in journal.compilations.values() {
        if let Some(function) = code.guest.as_deref() {
            by_target.entry(function.target).or_insert_with(|| HotFunction::new(function)).compilations.push(code);
        }
    }
    for event in events_of(journal) {
        if let Some(function) = event.guest {
            by_target.entry(function.target).or_insert_with(|| HotFunction::new(function)).events.push(event);
        }
    }
    for &(activity, count) in &samples.java {
        if let Activity::Optimized { compilation: id, offset } = activity
            && let Some(code) = journal.compilations.get(&id)
            && let Some(hot) = code.guest.as_ref().and_then(|function| by_target.get_mut(&function.target))
        {
            hot.samples += count;
            *hot.by_compilation.entry(id).or_default() += count;
            let node = code.code.origin_at(offset).and_then(|origin| origin.location.node.as_deref());
            hot.by_node.extend(node.map(|node| (node, count)));
        }
    }
    let is_wanted = |hot: &HotFunction| patterns.is_empty() || any_names(patterns, &hot.function.name);
    let mut functions: Vec<_> = by_target.into_values().filter(is_wanted).collect();
    functions.sort_by_key(|hot| (Reverse((hot.has_failed(), hot.samples, hot.events.len())), hot.function.target));
    functions
}
