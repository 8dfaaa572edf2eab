//! All that the optimizer has told its listeners.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use calix_ir::RemarkKind;
use calix_runtime::MethodRef;
use calix_tiers::listener::{Compilation, CompilationId, Detail, Event, Listener, Snapshot};
use rustc_hash::FxHashMap;

use crate::history::History;
use crate::hot::is_application;
use crate::pattern::{Pattern, any_matches, any_names};
use crate::sampler;

/// Nobody knows yet which methods will be hot, so all graphs are kept until they have this many nodes together, which
/// take some 700 MB. Then the coldest go.
const GRAPH_BUDGET: usize = 8_000_000;

pub struct Journal {
    pub start: Instant,
    /// Of the whole run, once that is over.
    pub duration: Duration,
    pub compilations: BTreeMap<CompilationId, Arc<Compilation>>,
    pub graphs: FxHashMap<CompilationId, History>,
    /// Equal events are counted, since a guard may fail without end.
    pub events: FxHashMap<Event, Occurrences>,
    graph_nodes: usize,
}

#[derive(Clone, Copy)]
pub struct Occurrences {
    /// Since the start.
    pub first: Duration,
    pub count: u64,
}

pub struct Recorder {
    journal: Mutex<Journal>,
    /// Set if graphs are wanted: the methods that the user has asked about.
    graphs_for: Option<Vec<Pattern>>,
}

impl Recorder {
    pub fn new(graphs_for: Option<Vec<Pattern>>) -> Self {
        Self { journal: Mutex::new(Journal::new()), graphs_for }
    }

    pub fn close(&self) -> Journal {
        let journal = std::mem::replace(&mut *self.journal.lock().unwrap(), Journal::new());
        Journal { duration: journal.start.elapsed(), ..journal }
    }
}

impl Listener for Recorder {
    fn detail(&self, _: MethodRef) -> Detail {
        if self.graphs_for.is_some() { Detail::EveryPhase } else { Detail::Remarks }
    }

    fn compiled(&self, compilation: &Arc<Compilation>, snapshots: &Arc<[Snapshot]>) {
        let mut journal = self.journal.lock().unwrap();
        journal.compilations.insert(compilation.id, compilation.clone());
        if let Some(patterns) = &self.graphs_for
            && (patterns.is_empty()
                || methods_in(compilation).any(|method| any_matches(patterns, method))
                || compilation.guest.as_ref().is_some_and(|function| any_names(patterns, &function.name)))
            && let Some(history) = History::pack(snapshots)
        {
            journal.keep_graphs(compilation.id, history);
        }
    }

    fn happened(&self, event: &Event) {
        let mut journal = self.journal.lock().unwrap();
        let first = journal.start.elapsed();
        journal.events.entry(event.clone()).or_insert(Occurrences { first, count: 0 }).count += 1;
    }
}

impl Journal {
    fn new() -> Self {
        let (compilations, graphs, events) = Default::default();
        Self { start: Instant::now(), duration: Duration::ZERO, compilations, graphs, events, graph_nodes: 0 }
    }

    /// Those that are not of guest functions.
    pub fn java_compilations(&self) -> impl Iterator<Item = &Compilation> {
        self.compilations.values().map(|compilation| &**compilation).filter(|compilation| compilation.guest.is_none())
    }

    /// The last compilation of each method and of each loop, oldest first.
    pub fn latest(&self) -> Vec<&Compilation> {
        let by_entry: FxHashMap<_, _> = self.java_compilations().map(|it| ((it.method, it.osr_bci), it)).collect();
        let mut latest: Vec<_> = by_entry.into_values().collect();
        latest.sort_by_key(|compilation| compilation.id);
        latest
    }

    fn keep_graphs(&mut self, id: CompilationId, history: History) {
        self.graph_nodes += history.size();
        self.graphs.insert(id, history);
        if self.graph_nodes > GRAPH_BUDGET {
            let samples = sampler::by_compilation();
            let mut ids: Vec<_> = self.graphs.keys().copied().collect();
            ids.sort_unstable();
            // The newest have had no time to be sampled.
            ids.truncate(ids.len() * 3 / 4);
            ids.sort_by_key(|id| (samples.get(id), is_application(self.compilations[id].method)));
            for id in ids {
                if self.graph_nodes > GRAPH_BUDGET * 3 / 4 {
                    self.graph_nodes -= self.graphs.remove(&id).map_or(0, |history| history.size());
                }
            }
        }
    }
}

/// The compiled method, then those that are inlined into it, some of them repeatedly.
pub fn methods_in(compilation: &Compilation) -> impl Iterator<Item = MethodRef> {
    let inlined = compilation.remarks.iter().filter(|remark| remark.kind == RemarkKind::Inlined);
    [compilation.method].into_iter().chain(inlined.filter_map(|remark| remark.callee))
}
