//! Code and profiles that earlier runs have left, and those that this run leaves. See `docs/code-cache.md`.

mod ahead;
mod candidates;
mod classes;
mod harvest;
mod ledger;
mod profiles;

use std::sync::OnceLock;

use calix_runtime::{Counter, Flags, MethodRef, flags};
use calix_store::{Item, Store, Table};

pub use ahead::compile_ahead;
pub(crate) use candidates::{Offer, Urgency, discover, offer, restart_trials};
pub(crate) use classes::{find_twin, fingerprint, forget_dead_classes, twin_of};
pub use harvest::Harvest;
pub(crate) use ledger::{note_compiled, note_outgrown, note_refuted};
pub(crate) use profiles::{Recalled, was_hot};

/// What the application's last runs have left. While it is set, this run takes notes for the next.
static APPLICATION: OnceLock<Store<'static>> = OnceLock::new();
/// What was compiled ahead of time.
static IMAGE: OnceLock<Store<'static>> = OnceLock::new();

/// Starts from an earlier [`Harvest`], or from nothing, and prepares for this run's.
pub fn resume(earlier: Option<&'static [u8]>) {
    APPLICATION.get_or_init(|| earlier.and_then(usable).unwrap_or_default());
}

/// Makes use of what [`compile_ahead`] has given. It is called before the options are known.
pub fn add_store(bytes: &'static [u8]) {
    if let Some(store) = Store::decode(bytes) {
        IMAGE.get_or_init(|| store);
    }
}

/// Unless it needs a higher level of processor than the machine and the options allow.
fn image() -> Option<&'static Store<'static>> {
    IMAGE.get().filter(|store| store.runs_on(processor()))
}

/// Equal for two runs that make the same code. An option counts unless it is known not to matter.
pub fn options_key() -> u64 {
    let neutral = Flags::default();
    let relevant = Flags {
        max_heap_size: None,
        initial_heap_size: None,
        young_size: None,
        parallel_gc_threads: None,
        idle_gc_delay: neutral.idle_gc_delay,
        max_ram_percentage: neutral.max_ram_percentage,
        max_metadata_size: neutral.max_metadata_size,
        on_out_of_memory: None,
        heap_dump_path: String::new(),
        thread_stack_size: neutral.thread_stack_size,
        print_compilation: false,
        print_counters: false,
        perf_map: false,
        ..flags().clone()
    };
    xxhash_rust::xxh3::xxh3_64(format!("{relevant:?}").as_bytes())
}

/// Once a class has been redefined, fingerprints no longer tell what methods do.
pub(crate) fn is_open() -> bool {
    (APPLICATION.get().is_some() || image().is_some()) && flags().optimize && Counter::Redefinitions.get() == 0
}

pub(crate) fn is_recording() -> bool {
    APPLICATION.get().is_some() && is_open()
}

/// Whether there may be code for a method. It does not read the class's bytes.
pub(crate) fn may_have_code(method: MethodRef) -> bool {
    let mut stores = APPLICATION.get().into_iter().chain(image());
    stores.any(|store| namesakes(store.code, method).next().is_some())
}

fn usable(bytes: &'static [u8]) -> Option<Store<'static>> {
    Store::decode(bytes).filter(|store| store.runs_on(processor()))
}

fn processor() -> u8 {
    crate::cpu() as u8
}

fn namesakes(table: Table<'static>, method: MethodRef) -> impl Iterator<Item = (usize, Item<'static>)> {
    table.namesakes(classes::name_hash(method.holder), method.index)
}

fn items_of(table: Table<'static>, method: MethodRef) -> impl Iterator<Item = (usize, Item<'static>)> {
    namesakes(table, method).filter(move |(_, item)| item.method.holder.fingerprint == fingerprint(method.holder))
}
