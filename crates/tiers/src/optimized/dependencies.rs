//! Finds the code that a new class, a call site's new target or a write to a final field makes wrong.
//!
//! All of this runs under the hierarchy lock, as installing does.

use std::sync::Mutex;

use calix_code::Dependency;
use calix_runtime::classes::lock_hierarchy;
use calix_runtime::{ClassRef, Counter, FieldRef, Handle, Thread};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Code, Frame, code, elided_locks, history};
use crate::host;
use crate::listener::EventKind;

/// What has to change for a dependency to break.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject {
    Subtypes(ClassRef),
    /// A call site, by its identity hash.
    CallSite(i32),
}

type Dependent = (&'static Code, Dependency);

static DEPENDENTS: Mutex<FxHashMap<Subject, Vec<Dependent>>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

/// Invalidates the code that assumed there to be no such class. The caller holds the hierarchy lock.
pub fn class_added(t: &mut Thread, class: ClassRef) {
    let supertypes = class.ancestry().skip(1).chain(class.all_interfaces.iter().copied());
    recheck(t, supertypes.map(Subject::Subtypes), || format!("{class} was loaded"));
}

/// Invalidates the code that assumed another target.
pub fn call_site_changed(t: &mut Thread, call_site: Handle) {
    let _hierarchy = lock_hierarchy(t);
    let hash = call_site.obj(t).identity_hash_for_compiler();
    recheck(t, [Subject::CallSite(hash)].into_iter(), || {
        host::note_broken_call_site(hash);
        "a call site has a new target".into()
    });
}

/// Invalidates the code that took the field for a constant.
pub fn final_exposed(t: &mut Thread, field: FieldRef) {
    let _hierarchy = lock_hierarchy(t);
    invalidate_if(t, "a final field may be written", |code| code.tables.finals.contains(&field));
}

pub(super) fn register(t: &Thread, code: &'static Code) {
    let mut dependents = DEPENDENTS.lock().unwrap();
    for &dependency in &code.dependencies {
        let subject = match dependency {
            Dependency::LeafClass(context) | Dependency::UniqueMethod { context, .. } => {
                Subject::Subtypes(code.tables.classes[context.index()])
            }
            Dependency::CallSiteTarget { call_site, .. } => {
                let call_site = code.tables.objects[call_site.index()].get(t).expect("a constant is never null");
                Subject::CallSite(call_site.identity_hash_for_compiler())
            }
        };
        dependents.entry(subject).or_default().push((code, dependency));
    }
}

pub(super) fn unregister(codes: &[&'static Code]) {
    let starts: FxHashSet<usize> = codes.iter().map(|code| code.start).collect();
    DEPENDENTS.lock().unwrap().retain(|_, dependents| {
        dependents.retain(|(code, _)| !starts.contains(&code.start));
        !dependents.is_empty()
    });
}

fn recheck(t: &mut Thread, subjects: impl Iterator<Item = Subject>, cause: impl FnOnce() -> String) {
    let mut broken: Vec<&'static Code> = Vec::new();
    let mut dependents = DEPENDENTS.lock().unwrap();
    for subject in subjects {
        if let Some(dependents) = dependents.get_mut(&subject) {
            let is_broken = |(code, dependency): &mut Dependent| !host::holds(t, dependency, &code.tables);
            broken.extend(dependents.extract_if(.., is_broken).map(|(code, _)| code));
        }
    }
    drop(dependents);
    if !broken.is_empty() {
        invalidate(t, &broken, &cause());
    }
}

/// Searches all code that may run.
pub(super) fn invalidate_if(t: &mut Thread, cause: &str, is_wrong: impl Fn(&Code) -> bool) {
    // Code that is retired between the two looks is seen by both.
    let mut codes: Vec<&'static Code> = [history::current_code(), code::retired()].concat();
    codes.retain(|code| is_wrong(code));
    if !codes.is_empty() {
        invalidate(t, &codes, cause);
    }
}

pub(super) fn invalidate(t: &mut Thread, codes: &[&'static Code], cause: &str) {
    Counter::Invalidations.add(codes.len() as u64);
    codes.iter().for_each(|code| code.retire(t, cause, || EventKind::Invalidated(cause.to_owned())));
    codes.iter().for_each(|code| code.frozen.invalidate());
    t.stop_the_world(|world| {
        for thread in world.threads() {
            for frame in Frame::all_of(thread).filter(|frame| codes.iter().any(|code| code.is(frame.code))) {
                frame.doom();
                elided_locks::claim(thread, frame, frame.end());
            }
        }
    });
}
