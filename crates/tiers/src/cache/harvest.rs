//! Merges what a run has learned with what it started from.

use calix_code::Reason;
use calix_runtime::classes::loaded_classes;
use calix_runtime::{ClassRef, MethodRef};
use calix_store::{Item, MethodKey, Store, StoredCode, StoredProfile};
use rustc_hash::{FxHashMap, FxHashSet};

use super::classes::{Directory, method_key};
use super::ledger::{Fate, Ledger};
use super::{APPLICATION, is_recording, processor, profiles};
use crate::{host, listener, optimized};

/// Less effort than this, which takes about a millisecond, is cheaper to repeat than to store.
const WORTHWHILE: usize = 2000;
/// How many writes an unused item survives.
const MAX_AGE: u8 = 8;
/// Of one method, or one loop.
const MAX_VERSIONS: usize = 4;
/// Beyond this, the code that has gone unused for longest is dropped.
const MAX_CODE_BYTES: usize = 64 << 20;

/// All that lies behind locks, taken out so that a forked process can go on with it.
pub struct Harvest {
    earlier: Store<'static>,
    ledger: Ledger,
    classes: Vec<ClassRef>,
    failed_guesses: FxHashMap<MethodRef, Vec<(u32, Reason)>>,
    compiled_sizes: FxHashMap<MethodRef, usize>,
}

impl Harvest {
    /// `None` if the run has learned too little and no write `is_due`. No class may be unloaded while the harvest exists.
    pub fn gather(is_due: bool) -> Option<Self> {
        let (&earlier, ledger) = (APPLICATION.get()?, Ledger::take());
        // Looking at a program must not change what the next look shows.
        let may_write = is_recording() && !listener::is_anyone_listening();
        (may_write && (is_due || ledger.effort >= WORTHWHILE)).then(|| Self {
            earlier,
            ledger,
            classes: loaded_classes(),
            failed_guesses: optimized::stored::all_failed_guesses(),
            compiled_sizes: host::compiled_sizes(),
        })
    }

    /// What the next run should [`resume`](super::resume) from. It reads only metadata, and takes no lock.
    pub fn encode(&self) -> Vec<u8> {
        let mut directory = Directory::new();
        directory.extend(&self.classes);
        let profiles = self.profiles_of_this_run(&directory);
        let mut items: Vec<_> = profiles.iter().map(|(&method, profile)| (method, profile.encode())).collect();
        items.sort_unstable();
        let renewed = items.iter().map(|(method, bytes)| Item { method: *method, age: 0, is_outgrown: false, bytes });
        let others = self.earlier.profiles.items().map(|(_, item)| item);
        let others = others.filter(|item| !profiles.contains_key(&item.method));
        let others = others.filter_map(|item| aged(item, &directory));
        Store::encode(processor(), self.code(&directory), renewed.chain(others).collect())
    }

    fn profiles_of_this_run(&self, directory: &Directory) -> FxHashMap<MethodKey, StoredProfile> {
        let earlier: FxHashMap<_, _> = self.earlier.profiles.items().map(|(_, it)| (it.method, it.bytes)).collect();
        let mut profiles = FxHashMap::default();
        for method in self.classes.iter().flat_map(|class| class.methods.pointers()) {
            let (key, failed) = (method_key(method), self.failed_guesses.get(&method));
            // Twins share a profile.
            let known = profiles.remove(&key).or_else(|| StoredProfile::decode(earlier.get(&key)?));
            let compiled_size = self.compiled_sizes.get(&method).copied();
            if known.is_some() || failed.is_some() || compiled_size.is_some() || profiles::is_worth_keeping(method) {
                let mut profile = known.unwrap_or_default();
                profiles::update(&mut profile, method, failed.map_or(&[], Vec::as_slice), compiled_size, directory);
                profiles.insert(key, profile);
            }
        }
        profiles
    }

    /// In the order in which a method's items should be tried.
    fn code(&self, directory: &Directory) -> Vec<Item<'_>> {
        let [outgrown, refuted] = [&self.ledger.outgrown, &self.ledger.refuted].map(FxHashSet::from_iter);
        // What one twin has refused, another may have used.
        let (refused, installed): (Vec<_>, Vec<_>) =
            self.ledger.fates.iter().copied().partition(|&(_, fate)| fate == Fate::Refused);
        let fates: FxHashMap<_, _> = refused.into_iter().chain(installed).collect();

        let fresh = self.ledger.fresh.iter().rev();
        let fresh = fresh.map(|(id, method, bytes)| (*id, Item { method: *method, age: 0, is_outgrown: false, bytes }));
        let (mut used, mut unused): (Vec<_>, Vec<_>) = (fresh.collect(), Vec::new());
        for (number, item) in self.earlier.code.items() {
            match fates.get(&number) {
                Some(&Fate::Installed(id)) => used.push((id, item)),
                Some(Fate::Refused) => {}
                None => unused.extend(aged(item, directory)),
            }
        }
        // Refuted code is kept only to bridge the time until its successor can be used.
        let lasting = used.iter().filter(|(id, _)| !refuted.contains(id));
        let served: FxHashSet<_> = lasting.map(|(_, item)| purpose(item)).collect();
        used.retain(|(_, item)| served.contains(&purpose(item)));
        unused.retain(|item| !item.is_outgrown || !served.contains(&purpose(item)));
        let used = used.into_iter().map(|(id, item)| Item { age: 0, is_outgrown: outgrown.contains(&id), ..item });
        within_limits(used.chain(unused).collect())
    }
}

fn within_limits(mut items: Vec<Item<'_>>) -> Vec<Item<'_>> {
    items.sort_by_key(|item| (item.age, item.is_outgrown));
    let (mut versions, mut distinct, mut size) = (FxHashMap::<_, usize>::default(), FxHashSet::default(), 0);
    items.retain(|item| {
        let count = versions.entry(purpose(item)).or_default();
        let is_kept = *count < MAX_VERSIONS && size < MAX_CODE_BYTES && distinct.insert((item.method, item.bytes));
        if is_kept {
            (*count, size) = (*count + 1, size + item.bytes.len());
        }
        is_kept
    });
    items.sort_by_key(|item| item.is_outgrown);
    items
}

fn purpose(item: &Item<'_>) -> (MethodKey, Option<u32>) {
    (item.method, StoredCode::decode(item.bytes).and_then(|code| code.osr_bci))
}

/// An item that this run has not used, if it is to be kept.
fn aged<'a>(item: Item<'a>, directory: &Directory) -> Option<Item<'a>> {
    (item.age < MAX_AGE && !directory.has_replaced(item.method.holder)).then(|| Item { age: item.age + 1, ..item })
}
