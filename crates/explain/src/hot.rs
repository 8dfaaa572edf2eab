//! Which methods the report is about, and which code ran them.
//!
//! A sample or a remark in inlined code has a chain of frames, and belongs to one of them, its *owner*: the innermost
//! that the user has asked about or, with no such request, the innermost of the application. So the time in an inlined
//! `ArrayList.get` counts for the line that calls it.

use calix_classfile::VmAnnotations;
use calix_runtime::MethodRef;
use calix_tiers::listener::{Activity, Compilation, CompilationId, Counts, Location};
use rustc_hash::FxHashMap;

use crate::guest::{self, HotFunction};
use crate::journal::{Journal, methods_in};
use crate::pattern::{Pattern, any_matches};
use crate::sampler::Samples;

const MAX_METHODS: usize = 10;
/// The JDK gets this many places even if the application could fill them all.
const JDK_METHODS: usize = 3;
/// Fewer are chance.
const MIN_SAMPLES: u32 = 3;
const MAX_REQUESTED_METHODS: usize = 50;
/// A method of the JDK with no more bytecode than this is too small to be worth an entry.
const ACCESSOR_SIZE: usize = 35;
/// Code with less than one in so many of a method's samples is left out.
const MINOR_SHARE: u32 = 10;

pub struct Ranking<'a> {
    pub patterns: &'a [Pattern],
    pub samples: &'a Samples,
    /// Those of Java threads.
    pub total: u32,
    pub methods: Vec<HotMethod<'a>>,
    pub functions: Vec<HotFunction<'a>>,
    /// The methods that match a pattern, and found no room.
    pub omitted: usize,
}

pub struct HotMethod<'a> {
    pub method: MethodRef,
    pub time: Time,
    /// The code that ran it, the busiest first, and at most one for each compiled method.
    pub compilations: Vec<&'a Compilation>,
}

#[derive(Default)]
pub struct Time {
    pub samples: u32,
    pub in_lower_tiers: u32,
    pub by_line: FxHashMap<u16, u32>,
    by_compilation: FxHashMap<CompilationId, u32>,
}

impl<'a> Ranking<'a> {
    pub fn new(journal: &'a Journal, samples: &'a Samples, patterns: &'a [Pattern]) -> Self {
        let total = samples.java.iter().map(|sample| sample.1).sum();
        let functions = guest::rank(journal, samples, patterns);
        let mut ranking = Self { patterns, samples, total, methods: Vec::new(), functions, omitted: 0 };
        let mut times = ranking.attribute(journal);
        let mut hosts = FxHashMap::<MethodRef, &Compilation>::default();
        for compilation in journal.java_compilations() {
            hosts.extend(methods_in(compilation).map(|method| (method, compilation)));
        }
        let unsampled: Vec<_> = match patterns {
            [] => hosts.keys().copied().filter(|&method| is_application(method)).collect(),
            _ => patterns.iter().flat_map(Pattern::loaded_methods).collect(),
        };
        unsampled.into_iter().for_each(|method| _ = times.entry(method).or_default());

        let mut methods: Vec<_> = times.into_iter().filter(|&(method, _)| ranking.admits(method)).collect();
        methods.sort_by_cached_key(|&(method, ref time)| {
            let merit = (is_application(method), time.samples, hosts.contains_key(&method), Counts::of(method).calls);
            (std::cmp::Reverse(merit), method.address())
        });
        if patterns.is_empty() {
            let jdk = methods.split_off(methods.partition_point(|&(method, _)| is_application(method)));
            methods.truncate(MAX_METHODS - JDK_METHODS);
            let is_notable = |(_, time): &(_, Time)| time.samples >= MIN_SAMPLES.max(total / 200);
            let room = if methods.iter().any(is_notable) { JDK_METHODS } else { MAX_METHODS };
            methods.extend(jdk.into_iter().filter(is_notable).take(room));
        } else {
            ranking.omitted = methods.len().saturating_sub(MAX_REQUESTED_METHODS);
            methods.truncate(MAX_REQUESTED_METHODS);
        }
        let describe = |(method, time): (MethodRef, Time)| {
            let mut compilations = time.busiest(journal);
            compilations.extend(hosts.get(&method).filter(|_| compilations.is_empty()));
            HotMethod { method, time, compilations }
        };
        ranking.methods = methods.into_iter().map(describe).collect();
        ranking
    }

    /// The frame of a chain that a sample or a remark there belongs to.
    pub fn owner<'l>(&self, location: &'l Location) -> &'l Location {
        let find = |is_fit: &dyn Fn(MethodRef) -> bool| location.chain().find(|frame| is_fit(frame.method));
        let is_substantial = |method: MethodRef| method.body().is_some_and(|body| body.code.len() > ACCESSOR_SIZE);
        find(&|method| any_matches(self.patterns, method))
            .or_else(|| find(&is_application))
            .or_else(|| find(&|method| is_substantial(method) && !is_hidden(method)))
            .unwrap_or_else(|| location.chain().last().unwrap_or(location))
    }

    fn admits(&self, method: MethodRef) -> bool {
        self.patterns.is_empty() || any_matches(self.patterns, method)
    }

    fn attribute(&self, journal: &Journal) -> FxHashMap<MethodRef, Time> {
        let mut times = FxHashMap::<MethodRef, Time>::default();
        for &(activity, count) in &self.samples.java {
            match activity {
                Activity::Lower(method) | Activity::Native(method) => {
                    let time = times.entry(method).or_default();
                    time.samples += count;
                    time.in_lower_tiers += if activity == Activity::Lower(method) { count } else { 0 };
                }
                Activity::Optimized { compilation: id, offset } => {
                    let Some(compilation) = journal.compilations.get(&id).filter(|it| it.guest.is_none()) else {
                        continue;
                    };
                    let owner = compilation.code.origin_at(offset).map(|origin| self.owner(&origin.location));
                    let time = times.entry(owner.map_or(compilation.method, |owner| owner.method)).or_default();
                    time.samples += count;
                    *time.by_compilation.entry(id).or_default() += count;
                    if let Some(line) = owner.and_then(Location::line) {
                        *time.by_line.entry(line).or_default() += count;
                    }
                }
            }
        }
        times
    }
}

impl Time {
    fn busiest<'a>(&self, journal: &'a Journal) -> Vec<&'a Compilation> {
        let mut ranked: Vec<_> = self.by_compilation.iter().map(|(id, &count)| (count, *id)).collect();
        ranked.sort_by(|a, b| b.cmp(a));
        let mut busiest = Vec::<&Compilation>::new();
        for (count, compilation) in ranked.into_iter().map(|(count, id)| (count, &journal.compilations[&id])) {
            let is_major = busiest.is_empty() || count * MINOR_SHARE >= self.samples;
            if is_major && busiest.iter().all(|other| other.method != compilation.method) {
                busiest.push(compilation);
            }
        }
        busiest
    }
}

/// Whether the user may have written it.
pub fn is_application(method: MethodRef) -> bool {
    let is_in_image = || method.holder.module().location.get().is_some_and(|url| url.as_bytes().starts_with(b"jrt:"));
    !method.holder.loader.is_boot() && !is_hidden(method) && !is_in_image()
}

/// Whether stack traces leave it out, as they do the glue of lambdas and method handles.
pub fn is_hidden(method: MethodRef) -> bool {
    method.annotations.contains(VmAnnotations::HIDDEN)
}
