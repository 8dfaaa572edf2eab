//! Profiles, failed guesses and the user's wishes.

use std::cell::RefMut;
use std::sync::Mutex;

use calix_classfile::{BasicType, VmAnnotations};
use calix_code::{MethodId, ObjectId, Reason};
use calix_compiler::{Hints, TypeProfile};
use calix_runtime::classes::well_known;
use calix_runtime::{CompileCommand, MethodRef, Obj, Thread, flags};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::vm::VmHost;
use crate::lower::profile::Profile;

/// The number of nodes that were built for each method when it was last compiled.
static COMPILED_SIZES: Mutex<FxHashMap<MethodRef, usize>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

pub(super) fn note_compiled_size(method: MethodRef, nodes: usize) {
    COMPILED_SIZES.lock().unwrap().insert(method, nodes);
}

/// By the identity hash of a call site: how often a new target has invalidated code.
static BROKEN_CALL_SITES: Mutex<FxHashMap<i32, u32>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

pub fn note_broken_call_site(hash: i32) {
    *BROKEN_CALL_SITES.lock().unwrap().entry(hash).or_default() += 1;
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
    pub failed: Vec<(u32, Reason)>,
}

impl VmHost<'_> {
    pub(super) fn history(&self, id: MethodId) -> RefMut<'_, History> {
        RefMut::map(self.histories.borrow_mut(), |histories| {
            histories.resize_with(histories.len().max(id.index() + 1), || None);
            histories[id.index()].get_or_insert_with(|| {
                let method = self.method_ref(id);
                History {
                    profile: Profile::of(method).filter(|_| self.evaluation.is_none()),
                    failed: (self.failed)(method),
                }
            })
        })
    }

    fn profiled<R>(&self, method: MethodId, ask: impl FnOnce(&Profile) -> Option<R>) -> Option<R> {
        ask(self.history(method).profile.as_ref()?)
    }
}

impl Hints for VmHost<'_> {
    fn invocations(&self, method: MethodId) -> Option<u64> {
        self.profiled(method, |profile| Some(profile.invocations()))
    }

    fn loop_passes(&self, method: MethodId, bci: u32) -> Option<u64> {
        self.profiled(method, |profile| profile.loop_passes(bci))
    }

    fn catches(&self, method: MethodId, bci: u32) -> Option<u64> {
        self.profiled(method, |profile| profile.catches(bci))
    }

    fn branch_counts(&self, method: MethodId, bci: u32) -> Option<(u32, u32)> {
        self.profiled(method, |profile| profile.branch(bci))
    }

    fn switch_counts(&self, method: MethodId, bci: u32) -> Option<Vec<u32>> {
        self.profiled(method, |profile| profile.switch(bci))
    }

    fn call_count(&self, method: MethodId, bci: u32) -> Option<u64> {
        self.profiled(method, |profile| profile.calls(bci))
    }

    fn types(&self, method: MethodId, bci: u32) -> Option<TypeProfile> {
        let types = self.profiled(method, |profile| profile.types(bci))?;
        let rows = types.rows.iter().map(|&(class, count)| (self.class_id(class), count)).collect();
        Some(TypeProfile { rows, others: types.others, nulls: types.nulls })
    }

    fn has_thrown(&self, method: MethodId, bci: u32) -> bool {
        self.profiled(method, |profile| Some(profile.has_thrown(bci))) == Some(true)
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
        COMPILED_SIZES.lock().unwrap().get(&self.method_ref(method)).copied()
    }

    fn forbids_inlining(&self, method: MethodId) -> bool {
        let (method, flags) = (self.method_ref(method), flags());
        let is_too_long = |limit| method.body().is_some_and(|body| body.code.len() > limit);
        // Method handles are no faster than an interpreter unless their forms are inlined.
        let is_forced = method.annotations.contains(VmAnnotations::FORCE_INLINE);
        [CompileCommand::DontInline, CompileCommand::Exclude].into_iter().any(|command| flags.commands(command, method))
            || crate::replacements::find(method).is_some()
            || !is_forced && (!flags.inline || flags.max_inline_size.is_some_and(is_too_long))
    }
}
