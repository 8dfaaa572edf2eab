//! Joins a method's stored profile with this run's. Each count is the larger of the two, so that nothing grows with
//! the number of runs, and a run that hardly profiles a method leaves its profile as it is.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use calix_code::Reason;
use calix_runtime::{ClassRef, MethodRef};
use calix_store::{Counted, Counts, StoredProfile, StoredTypes};

use super::classes::Directory;
use super::{APPLICATION, find_twin, is_open, items_of};
use crate::lower::policy;
use crate::lower::profile::{Profile, Types};
use crate::lower::program::{Format, Program};

/// As many as a site has.
const ROWS: usize = 4;
/// The counts of a method that has run less than this tell the optimizer nothing.
const MIN_RUNS: u64 = 8;

/// A stored profile, in terms of this run's classes.
pub struct Recalled {
    holder: ClassRef,
    stored: StoredProfile,
}

pub fn was_hot(method: MethodRef) -> bool {
    encoded(method).is_some_and(StoredProfile::is_hot)
}

fn encoded(method: MethodRef) -> Option<&'static [u8]> {
    items_of(APPLICATION.get().filter(|_| is_open())?.profiles, method).next().map(|(_, item)| item.bytes)
}

impl Recalled {
    pub fn of(method: MethodRef) -> Option<Self> {
        Some(Self { holder: method.holder, stored: StoredProfile::decode(encoded(method)?)? })
    }

    pub fn invocations(&self) -> u64 {
        self.stored.invocations
    }

    pub fn compiled_size(&self) -> Option<usize> {
        self.stored.compiled_size
    }

    pub fn counts(&self, bci: u32, counted: Counted) -> &[u64] {
        self.stored.counts_at(bci, counted)
    }

    /// A guess at a class is made again while a class that refuted it is not loaded. Else the code could never learn
    /// of that class.
    pub fn failed(&self) -> impl Iterator<Item = (u32, Reason)> {
        let rows_at = |bci| self.stored.types_at(bci).into_iter().flat_map(|types| &types.rows);
        self.stored.failed.iter().copied().filter(move |&(bci, reason)| {
            !matches!(reason, Reason::TypeProfile | Reason::TypeSwitch)
                || rows_at(bci).all(|&(twin, _)| find_twin(twin, self.holder).is_some())
        })
    }

    /// Adds the stored classes that are loaded, and tells whether those that are not would have mattered.
    pub fn add_types(&self, bci: u32, types: &mut Types) -> bool {
        let Some(stored) = self.stored.types_at(bci) else { return false };
        let (mut rows, mut missing) = (types.rows.to_vec(), 0);
        for &(twin, count) in &stored.rows {
            match find_twin(twin, self.holder) {
                Some(class) => raise(&mut rows, class, count),
                None => missing += u64::from(count),
            }
        }
        types.others = types.others.max(stored.others).max(keep_commonest(&mut rows));
        (types.rows, types.nulls) = (rows.into(), types.nulls.max(stored.nulls));
        (types.others > 0 || types.rows.is_empty()) && missing > types.total()
    }
}

/// The other failures say only how far a run had come.
pub(super) fn is_remembered(reason: Reason) -> bool {
    !matches!(reason, Reason::Unresolved | Reason::Uninitialized | Reason::Initialized)
}

pub(super) fn is_worth_keeping(method: MethodRef) -> bool {
    let heat = policy::lifetime_heat(method);
    heat.invocations + heat.iterations / MIN_RUNS >= MIN_RUNS
}

/// Takes this run's profile of `method` into `stored`.
pub(super) fn update(
    stored: &mut StoredProfile,
    method: MethodRef,
    failed: &[(u32, Reason)],
    compiled_size: Option<usize>,
    directory: &Directory,
) {
    stored.compiled_size = compiled_size.or(stored.compiled_size);
    stored.is_hot |= compiled_size.is_some() || policy::lifetime_heat(method).is_nearly_hot();
    stored.failed.extend(failed.iter().filter(|failure| is_remembered(failure.1)));
    stored.failed.sort_unstable();
    stored.failed.dedup();

    let Some((program, profile)) = Program::existing(method).zip(Profile::of(method)) else { return };
    stored.invocations = stored.invocations.max(profile.invocations());
    let mut counts: BTreeMap<_, _> = stored.counts.drain(..).map(|(bci, what, counts)| ((bci, what), counts)).collect();
    let mut types: BTreeMap<_, _> = stored.types.drain(..).collect();
    for site in program.sites() {
        let bci = site.bci.into();
        for (counted, seen) in counts_at(&profile, bci, site.opcode.format()) {
            let known = counts.entry((bci, counted)).or_default();
            known.resize(seen.len(), 0);
            known.iter_mut().zip(seen).for_each(|(known, seen)| *known = seen.max(*known));
        }
        if let Some(seen) = profile.types(bci).filter(|seen| seen.total() > 0) {
            update_types(types.entry(bci).or_default(), &seen, method.holder, directory);
        }
    }
    stored.counts = counts.into_iter().map(|((bci, counted), counts)| (bci, counted, counts)).collect();
    stored.types = types.into_iter().collect();
}

/// Those that are not all zero.
fn counts_at(profile: &Profile, bci: u32, format: Format) -> impl Iterator<Item = (Counted, Counts)> {
    let one = |counted, count: Option<u64>| Some((counted, Counts::from_iter(count)));
    let [first, second] = match format {
        Format::Landing => {
            [one(Counted::LoopPasses, profile.loop_passes(bci)), one(Counted::Catches, profile.catches(bci))]
        }
        Format::Branch | Format::Goto => {
            let counts = profile.branch(bci).map(|(taken, passed)| [taken, passed].map(u64::from).into());
            [counts.map(|counts| (Counted::Branch, counts)), None]
        }
        Format::Switch => {
            let counts = profile.switch(bci).map(|counts| counts.into_iter().map(u64::from).collect());
            [counts.map(|counts| (Counted::Switch, counts)), None]
        }
        Format::DirectCall | Format::Dispatch => [one(Counted::Calls, profile.calls(bci)), None],
        _ => [None, None],
    };
    let all = [first, second, one(Counted::Thrown, Some(profile.has_thrown(bci).into()))].into_iter().flatten();
    all.filter(|(_, counts)| counts.iter().any(|&count| count > 0))
}

fn update_types(stored: &mut StoredTypes, seen: &Types, holder: ClassRef, directory: &Directory) {
    // The site has run, and the class has not come into being.
    stored.rows.retain(|&(twin, _)| directory.find(twin, holder).is_some());
    let mut unnamed = 0u32;
    for &(class, count) in &seen.rows {
        match directory.twin_of(class, holder) {
            Some(twin) => raise(&mut stored.rows, twin, count),
            None => unnamed = unnamed.saturating_add(count),
        }
    }
    stored.others = stored.others.max(seen.others.saturating_add(unnamed)).max(keep_commonest(&mut stored.rows));
    stored.nulls = stored.nulls.max(seen.nulls);
}

fn raise<C: PartialEq>(rows: &mut Vec<(C, u32)>, class: C, count: u32) {
    match rows.iter_mut().find(|row| row.0 == class) {
        Some(row) => row.1 = row.1.max(count),
        None => rows.push((class, count)),
    }
}

/// Sorts the rows, and gives the sum of the counts of those that are too many.
fn keep_commonest<C>(rows: &mut Vec<(C, u32)>) -> u32 {
    rows.sort_by_key(|row| Reverse(row.1));
    rows.drain(rows.len().min(ROWS)..).fold(0, |sum, row| sum.saturating_add(row.1))
}
