//! Stored code that waits for its facts to hold.

use std::sync::Mutex;

use calix_runtime::{Counter, MethodRef, Thread};
use calix_store::{Item, StoredCode};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::ledger::{self, Fate};
use super::{APPLICATION, image, items_of, may_have_code};
use crate::host::{self, Setback, Trial};
use crate::listener::{CacheVerdict, CompilationId};
use crate::optimized::stored::{Slot, Vacancy};

/// How often a check starts over because a call site's target or a handle's form was not the stored one yet.
const MAX_RESTARTS: u8 = 6;

/// The most promising come first. A thread takes a method's list out while it works on it, since it may stop meanwhile.
static WAITING: Mutex<FxHashMap<MethodRef, Vec<Candidate>>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

struct Candidate {
    id: CompilationId,
    /// Of its item, if that is the application's.
    number: Option<usize>,
    code: StoredCode<'static>,
    /// It is likely to deoptimize, or has no profile.
    is_second_best: bool,
    trial: Trial,
    restarts: u8,
}

/// How much the method is in need of code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Urgency {
    /// It has hardly run, so it can wait for the best.
    Low,
    Usual,
    /// It will be compiled unless it gets some now.
    Last,
}

pub enum Offer {
    Installed,
    /// The method, or its loop, had code already.
    Present,
    /// There is valid code, but a tool wants to see it being made.
    Compile,
    /// Some code may yet become valid.
    Later,
    Nothing,
}

/// Makes candidates of a method's stored code, and tells whether there is any. Call it once for a method.
pub fn discover(method: MethodRef) -> bool {
    let own = APPLICATION.get().into_iter().flat_map(|store| items_of(store.code, method));
    let of_image = image().into_iter().flat_map(|store| items_of(store.code, method));
    let items = own.map(|(number, item)| (Some(number), item)).chain(of_image.map(|(_, item)| (None, item)));
    let candidates: Vec<_> = items.filter_map(|(number, item)| Candidate::new(number, item)).collect();
    if candidates.is_empty() {
        if !method.holder.is_hidden() && may_have_code(method) {
            refuse(Slot::new(method, None), CompilationId::next(), || format!("{} has changed", method.holder));
        }
        return false;
    }
    WAITING.lock().unwrap().insert(method, candidates);
    true
}

/// Installs the first code for a method, or for its loop at `osr_bci`, whose facts hold by now.
pub fn offer(t: &mut Thread, method: MethodRef, osr_bci: Option<u32>, urgency: Urgency) -> Offer {
    let slot = Slot::new(method, osr_bci);
    match slot.vacancy() {
        Vacancy::Open => {}
        Vacancy::Filled => return Offer::Present,
        Vacancy::Closed => return Offer::Nothing,
    }
    let Some(mut candidates) = WAITING.lock().unwrap().remove(&method) else { return Offer::Nothing };
    candidates.iter().for_each(|candidate| candidate.trial.pin(t));
    let mut outcome = Offer::Nothing;
    candidates.retain_mut(|candidate| {
        let has_its_turn = match outcome {
            Offer::Nothing => true,
            Offer::Later => urgency != Urgency::Low || !candidate.is_second_best,
            _ => false,
        };
        if candidate.code.osr_bci != osr_bci || !has_its_turn {
            return true;
        }
        match candidate.try_for(t, slot, urgency) {
            Offer::Nothing => false,
            offer => {
                outcome = offer;
                matches!(outcome, Offer::Later)
            }
        }
    });
    if !candidates.is_empty() {
        WAITING.lock().unwrap().insert(method, candidates);
    }
    outcome
}

/// Follows each full collection. A trial's classes may have died, and its objects keep others from dying.
pub fn restart_trials() {
    let mut waiting = WAITING.lock().unwrap();
    waiting.retain(|method, _| !method.is_dead());
    waiting.values_mut().flatten().for_each(|candidate| candidate.trial = Trial::new(&candidate.code));
}

impl Candidate {
    fn new(number: Option<usize>, item: Item<'static>) -> Option<Self> {
        let code = StoredCode::decode(item.bytes)?;
        let (trial, is_second_best) = (Trial::new(&code), item.is_outgrown || number.is_none());
        Some(Self { id: CompilationId::next(), number, code, is_second_best, trial, restarts: 0 })
    }

    fn try_for(&mut self, t: &mut Thread, slot: Slot, urgency: Urgency) -> Offer {
        let product = match self.trial.resume(t, slot.method(), &self.code) {
            Ok(product) => product,
            Err(setback) => return self.suffer(setback, slot, urgency),
        };
        if host::is_watched(slot.method()) {
            product.tables.free(t);
            slot.tell(self.id, || CacheVerdict::Valid);
            return Offer::Compile;
        }
        if !slot.fill(t, self.id, product, self.code.stage) {
            return Offer::Nothing;
        }
        self.note(Fate::Installed(self.id));
        Offer::Installed
    }

    fn suffer(&mut self, setback: Setback, slot: Slot, urgency: Urgency) -> Offer {
        if setback.is_final() && !(self.trial.may_pass_later() && self.restarts < MAX_RESTARTS) {
            refuse(slot, self.id, || self.trial.describe(&setback));
            self.note(Fate::Refused);
            return Offer::Nothing;
        }
        if urgency == Urgency::Last {
            slot.tell(self.id, || CacheVerdict::TooEarly(self.trial.describe(&setback)));
        }
        if setback.is_final() || self.trial.holds_transients() {
            (self.trial, self.restarts) = (Trial::new(&self.code), self.restarts + u8::from(setback.is_final()));
        }
        Offer::Later
    }

    fn note(&self, fate: Fate) {
        self.number.into_iter().for_each(|number| ledger::note_fate(number, fate));
    }
}

fn refuse(slot: Slot, id: CompilationId, why: impl Fn() -> String) {
    Counter::CacheRefusals.increment();
    slot.tell(id, || CacheVerdict::Refused(why()));
}
