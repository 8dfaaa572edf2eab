//! Profiles, failed guesses and the user's wishes.

use std::cell::RefMut;
use std::sync::Mutex;

use calix_classfile::{BasicType, VmAnnotations};
use calix_code::{MethodId, ObjectId, Reason};
use calix_compiler::{Hints, TypeProfile};
use calix_runtime::classes::well_known;
use calix_runtime::{CompileCommand, MethodRef, Obj, Thread, flags};
use calix_store::Counted;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::vm::VmHost;
use crate::cache::Recalled;
use crate::lower::profile::Profile;

/// The number of nodes that were built for each method when it was last compiled.
static COMPILED_SIZES: Mutex<FxHashMap<MethodRef, usize>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

pub(super) fn note_compiled_size(method: MethodRef, nodes: usize) {
    COMPILED_SIZES.lock().unwrap().insert(method, nodes);
}

pub fn compiled_sizes() -> FxHashMap<MethodRef, usize> {
    COMPILED_SIZES.lock().unwrap().clone()
}

pub fn forget_dead_methods() {
    COMPILED_SIZES.lock().unwrap().retain(|method, _| !method.is_dead());
}

/// By the identity hash of a call site: how often a new target has invalidated code.
static BROKEN_CALL_SITES: Mutex<FxHashMap<i32, u32>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

pub fn note_broken_call_site(hash: i32) {
    const MAX_SITES: usize = 1 << 16;

    let mut sites = BROKEN_CALL_SITES.lock().unwrap();
    // Nothing tells when a site dies. One that lives and is still restless soon earns its count again.
    if sites.len() == MAX_SITES {
        sites.clear();
    }
    *sites.entry(hash).or_default() += 1;
}

/// Whether a call site changes so often that compiling its target in costs more than it gains.
pub(super) fn is_restless(t: &Thread, call_site: Obj<'_>) -> bool {
    const MAX_CHANGES: u32 = 16;

    call_site.has_identity_hash()
        && BROKEN_CALL_SITES.lock().unwrap().get(&t.identity_hash(call_site)) >= Some(&MAX_CHANGES)
}

/// What a method has done, as far as one compilation is concerned.
pub(super) struct History {
    profile: Option<Profile>,
    /// What earlier runs have seen.
    recalled: Option<Recalled>,
    pub failed: Vec<(u32, Reason)>,
}

impl VmHost<'_> {
    pub(super) fn history(&self, id: MethodId) -> RefMut<'_, History> {
        RefMut::map(self.histories.borrow_mut(), |histories| {
            histories.resize_with(histories.len().max(id.index() + 1), || None);
            histories[id.index()].get_or_insert_with(|| {
                let (method, has_profiles) =
                    (self.method_ref(id), self.evaluation.is_none() && !self.is_ahead_of_time());
                let (recalled, mut failed) =
                    (has_profiles.then(|| Recalled::of(method)).flatten(), (self.failed)(method));
                failed.extend(recalled.iter().flat_map(Recalled::failed));
                failed.sort_unstable();
                failed.dedup();
                History { profile: has_profiles.then(|| Profile::of(method)).flatten(), recalled, failed }
            })
        })
    }

    fn profiled<R>(&self, method: MethodId, ask: impl FnOnce(&Profile) -> Option<R>) -> Option<R> {
        ask(self.history(method).profile.as_ref()?)
    }

    /// The count at `index` of what earlier runs have counted.
    fn recalled(&self, method: MethodId, bci: u32, counted: Counted, index: usize) -> Option<u64> {
        Some(self.history(method).recalled.as_ref()?.counts(bci, counted).get(index).copied().unwrap_or(0))
    }
}

impl Hints for VmHost<'_> {
    fn invocations(&self, method: MethodId) -> Option<u64> {
        let recalled = self.history(method).recalled.as_ref().map(Recalled::invocations);
        self.profiled(method, |profile| Some(profile.invocations())).max(recalled)
    }

    fn loop_passes(&self, method: MethodId, bci: u32) -> Option<u64> {
        self.profiled(method, |profile| profile.loop_passes(bci)).max(self.recalled(
            method,
            bci,
            Counted::LoopPasses,
            0,
        ))
    }

    fn catches(&self, method: MethodId, bci: u32) -> Option<u64> {
        self.profiled(method, |profile| profile.catches(bci)).max(self.recalled(method, bci, Counted::Catches, 0))
    }

    fn branch_counts(&self, method: MethodId, bci: u32) -> Option<(u32, u32)> {
        let seen = self.profiled(method, |profile| profile.branch(bci));
        let recalled = |index| self.recalled(method, bci, Counted::Branch, index).map(|count| count as u32);
        seen.map(|seen| seen.0).max(recalled(0)).zip(seen.map(|seen| seen.1).max(recalled(1)))
    }

    fn switch_counts(&self, method: MethodId, bci: u32) -> Option<Vec<u32>> {
        let mut counts = self.profiled(method, |profile| profile.switch(bci)).unwrap_or_default();
        if let Some(recalled) = self.history(method).recalled.as_ref().map(|it| it.counts(bci, Counted::Switch)) {
            counts.resize(counts.len().max(recalled.len()), 0);
            counts.iter_mut().zip(recalled).for_each(|(count, &recalled)| *count = (recalled as u32).max(*count));
        }
        Some(counts).filter(|counts| !counts.is_empty())
    }

    fn call_count(&self, method: MethodId, bci: u32) -> Option<u64> {
        self.profiled(method, |profile| profile.calls(bci)).max(self.recalled(method, bci, Counted::Calls, 0))
    }

    fn types(&self, method: MethodId, bci: u32) -> Option<TypeProfile> {
        let history = self.history(method);
        let types = self.in_vm(|t| {
            let mut types = history.profile.as_ref().and_then(|profile| profile.types(bci));
            if let Some(recalled) = &history.recalled
                && recalled.add_types(bci, types.get_or_insert_default())
            {
                self.lacks_classes.set(true);
            }
            types.as_mut()?.rows.retain(|row| t.pin(row.0));
            types
        })?;
        let rows = types.rows.iter().map(|&(class, count)| (self.class_id(class), count)).collect();
        Some(TypeProfile { rows, others: types.others, nulls: types.nulls })
    }

    fn has_thrown(&self, method: MethodId, bci: u32) -> bool {
        self.profiled(method, |profile| Some(profile.has_thrown(bci))) == Some(true)
            || self.recalled(method, bci, Counted::Thrown, 0) == Some(1)
    }

    fn handle_counts(&self, counters: ObjectId) -> Option<(u32, u32)> {
        let is_int_array = self.class_of_object(counters) == well_known().primitive_array(BasicType::Int);
        let counts = is_int_array.then(|| self.with_object(counters, |_, array| array.to_vec::<u32>()))?;
        counts.first_chunk().map(|&[falses, trues]| (falses, trues))
    }

    fn failures(&self, method: MethodId, reason: Reason) -> usize {
        self.history(method).failed.iter().filter(|failure| failure.1 == reason).count()
    }

    fn compiled_size(&self, method: MethodId) -> Option<usize> {
        let of_this_run = COMPILED_SIZES.lock().unwrap().get(&self.method_ref(method)).copied();
        of_this_run.or_else(|| self.history(method).recalled.as_ref()?.compiled_size())
    }

    fn is_ahead_of_time(&self) -> bool {
        self.is_unprofiled.get()
    }

    fn forbids_inlining(&self, method: MethodId) -> bool {
        let (method, flags) = (self.method_ref(method), flags());
        let is_too_long = |limit| method.body().is_some_and(|body| body.code.len() > limit);
        // Method handles are no faster than an interpreter unless their forms are inlined.
        let is_forced = annotations_of(method).contains(VmAnnotations::FORCE_INLINE);
        [CompileCommand::DontInline, CompileCommand::Exclude].into_iter().any(|command| flags.commands(command, method))
            || crate::replacements::find(method).is_some()
            || !is_forced && (!flags.inline || flags.max_inline_size.is_some_and(is_too_long))
    }
}

/// The method's own, and those that compile commands give it.
pub(super) fn annotations_of(method: MethodRef) -> VmAnnotations {
    let mut annotations = method.annotations;
    if flags().commands(CompileCommand::Inline, method) {
        annotations |= VmAnnotations::FORCE_INLINE;
    }
    let is_empty = method.body().is_some_and(|body| body.code.len() == 1) && !method.is_synchronized();
    if is_empty && method.is_static() && flags().commands(CompileCommand::Blackhole, method) {
        annotations |= VmAnnotations::BLACKHOLE;
    }
    annotations
}
