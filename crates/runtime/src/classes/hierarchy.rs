//! Publishing a class: in its loader's dictionary, and among the subtypes of its supertypes.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard};

use rustc_hash::FxHashSet;

use super::define::OnDuplicate;
use super::names;
use crate::linking::{Constraints, LinkError};
use crate::log::Topic;
use crate::metadata::{AtomicRef, Subtype};
use crate::snapshot::Stash;
use crate::{Backtrace, ClassRef, Counter, LoaderRef, Thread, Throws, carried, engine, flags};

static HIERARCHY: Mutex<Constraints> = Mutex::new(Constraints::new());
static ALL: Mutex<Vec<ClassRef>> = Mutex::new(Vec::new());
carried! {
    static SAVED: Stash<ClassRef> = Stash::empty();
    static SAVED_COUNT: AtomicU64 = AtomicU64::new(0);
}

/// Held while a class joins the hierarchy; code that relies on the hierarchy is installed under it.
///
/// It also guards the loader constraints, which must agree with the dictionaries. Its holder must not run Java code.
pub fn lock_hierarchy(t: &mut Thread) -> MutexGuard<'static, Constraints> {
    HIERARCHY.try_lock().unwrap_or_else(|_| t.safe(|| HIERARCHY.lock().unwrap()))
}

/// Every class and array class that is alive, oldest first. Any may die at the next safepoint: see [`Thread::pin`].
pub fn loaded_classes() -> Vec<ClassRef> {
    all_classes().into_iter().filter(|class| !class.is_primitive() && !class.is_dead()).collect()
}

/// The classes of any kind that were made after the first `count`.
pub fn loaded_classes_from(count: usize) -> Vec<ClassRef> {
    ALL.lock().unwrap().get(count..).unwrap_or_default().to_vec()
}

pub(super) fn all_classes() -> Vec<ClassRef> {
    ALL.lock().unwrap().clone()
}

pub(super) fn list(class: ClassRef) {
    ALL.lock().unwrap().push(class);
}

pub(super) fn add(t: &mut Thread, class: ClassRef, on_duplicate: OnDuplicate) -> Throws<ClassRef> {
    add_under_lock(t, class, on_duplicate).map_err(|error| error.throw(t))
}

fn add_under_lock(t: &mut Thread, class: ClassRef, on_duplicate: OnDuplicate) -> Result<ClassRef, LinkError> {
    let mut constraints = lock_hierarchy(t);
    let loader = class.loader;
    if !class.is_hidden() {
        match loader.find_class(class.name) {
            Some(earlier) if on_duplicate == OnDuplicate::UseEarlier => return Ok(earlier),
            Some(earlier) => return Err(duplicate(loader, earlier)),
            None => constraints.admit(loader, class)?,
        }
    }
    for parent in class.superclass.iter().chain(&*class.interfaces) {
        parent.subtypes.set(class.arena().allocate(Subtype { class, next: AtomicRef::new(parent.subtypes.get()) }));
    }
    if let Some(superclass) = class.superclass {
        for (inherited, selected) in superclass.vtable().iter().zip(class.vtable()) {
            if inherited != selected {
                inherited.overridden.store(true, Ordering::Release);
            }
        }
    }
    engine().class_added(t, class);
    list(class);
    Counter::ClassesLoaded.increment();
    log(class);
    log_cause(t, class);
    if !class.is_hidden() {
        loader.classes.insert(&loader.arena, class);
    }
    Ok(class)
}

/// The world is stopped, and the caller holds the hierarchy lock.
pub(super) fn remove_dead_classes() {
    let mut parents = FxHashSet::default();
    for class in ALL.lock().unwrap().extract_if(.., |class| class.is_dead()).filter(|class| !class.is_array()) {
        parents.extend(class.superclass.iter().chain(&*class.interfaces).copied().filter(|parent| !parent.is_dead()));
        Counter::ClassesUnloaded.increment();
        Topic::ClassUnload.log(format_args!("unloading class {class}"));
    }
    for parent in parents {
        let mut place = &parent.get().subtypes;
        while let Some(link) = place.get() {
            match link.next.get() {
                _ if !link.is_dead() => place = &link.get().next,
                Some(next) => place.set(next),
                None => place.clear(),
            }
        }
    }
}

fn log(class: ClassRef) {
    Topic::ClassLoad.log(format_args!("{class} loader: {}", class.loader.name_and_id));
}

fn log_cause(t: &Thread, class: ClassRef) {
    let is_wanted = |part: &String| part == "*" || class.external_name().contains(part);
    if flags().log_loading_cause_for.as_ref().is_some_and(is_wanted) {
        Topic::ClassLoadCause.log(format_args!("Java stack when loading {class}:"));
        let frames = Backtrace::of_stack(t, &t.java_stack()).frames;
        frames.iter().for_each(|frame| Topic::ClassLoadCause.log(format_args!("\tat {frame}")));
    }
}

pub(crate) fn stash_hierarchy() {
    SAVED.put(&all_classes());
    SAVED_COUNT.store(Counter::ClassesLoaded.get(), Ordering::Relaxed);
    HIERARCHY.lock().unwrap().stash();
}

pub(crate) fn restore_hierarchy() {
    ALL.lock().unwrap().extend(SAVED.get());
    Counter::ClassesLoaded.add(SAVED_COUNT.load(Ordering::Relaxed));
    Counter::ClassesFromSnapshot.add(Counter::ClassesLoaded.get());
    HIERARCHY.lock().unwrap().restore();
    if Topic::ClassLoad.is_on() {
        loaded_classes().into_iter().filter(|class| !class.is_array()).for_each(log);
    }
}

/// Records that `loader` has returned `class`. If it returned another of that name first, that one stands.
pub(super) fn record_initiation(t: &mut Thread, loader: LoaderRef, class: ClassRef) -> Throws<ClassRef> {
    let mut constraints = lock_hierarchy(t);
    let result = match loader.find_class(class.name) {
        Some(earlier) => Ok(earlier),
        None => constraints.admit(loader, class).map(|()| {
            loader.keep_loaded(t, class);
            loader.classes.insert(&loader.arena, class);
            class
        }),
    };
    drop(constraints);
    result.map_err(|error| error.throw(t))
}

fn duplicate(loader: LoaderRef, class: ClassRef) -> LinkError {
    let (kind, origin) = (names::kind_of(class), names::origin_with_parent(class));
    LinkError::linkage(format!(
        "loader {} attempted duplicate {kind} definition for {class}. ({origin})",
        loader.name_and_id
    ))
}
