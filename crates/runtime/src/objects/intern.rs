//! The table behind `String.intern` and string literals. It does not keep its strings alive.

use std::hash::Hasher;
use std::sync::Mutex;

use calix_classfile::mutf8;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHasher};
use smallvec::SmallVec;

use crate::snapshot::Stash;
use crate::{Handle, Obj, Root, Thread, Throws, Weak, carried};

/// By the hash of the text. Held only by running threads, with no safepoint between.
static STRINGS: Mutex<FxHashMap<u64, SmallVec<[Weak; 2]>>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

carried! {
    /// The strings of a snapshot, as a table that is probed in place: part of the hash, and a weak cell.
    static SAVED: Stash<(u32, Option<Root>)> = Stash::empty();
}

impl Thread {
    /// `String.intern`.
    pub fn intern<'t>(&'t self, string: Obj<'t>) -> Obj<'t> {
        let hash = hash_of(string.string_units());
        if let Some(saved) = find_saved(self, hash, string.string_units()) {
            return saved;
        }
        let mut strings = STRINGS.lock().unwrap();
        if strings.len() == strings.capacity() {
            strings.retain(|_, alike| {
                alike.retain(|string| !string.is_cleared());
                !alike.is_empty()
            });
            // Room for as many again keeps these sweeps rare.
            let live = strings.len();
            strings.reserve(live);
        }
        let alike = strings.entry(hash).or_default();
        alike.retain(|string| !string.is_cleared());
        find(self, alike, string.string_units()).unwrap_or_else(|| {
            alike.push(Weak::new(string));
            string
        })
    }

    /// The interned string with this text in modified UTF-8.
    pub fn intern_mutf8(&mut self, bytes: &[u8]) -> Throws<Handle> {
        let units = mutf8::decode(bytes);
        let hash = hash_of(units.clone());
        let known = find_saved(self, hash, units.clone())
            .or_else(|| STRINGS.lock().unwrap().get(&hash).and_then(|alike| find(self, alike, units)));
        if let Some(known) = known {
            return Ok(self.handle(known));
        }
        let string = self.new_string_from_mutf8(bytes)?;
        Ok(self.handle(self.intern(string.obj(self))))
    }
}

fn find<'t>(t: &'t Thread, alike: &[Weak], units: impl Iterator<Item = u16> + Clone) -> Option<Obj<'t>> {
    alike.iter().filter_map(|string| string.get(t)).find(|string| string.string_units().eq(units.clone()))
}

fn find_saved(t: &Thread, hash: u64, units: impl Iterator<Item = u16> + Clone) -> Option<Obj<'_>> {
    let table = SAVED.get();
    let entries = probes(hash as u32, table.len()).map_while(|index| Some((table[index].0, table[index].1?)));
    let mut alike = entries.filter(|&(other, _)| other == hash as u32).filter_map(|(_, root)| root.get(t));
    alike.find(|string| string.string_units().eq(units.clone()))
}

fn probes(hash: u32, size: usize) -> impl Iterator<Item = usize> {
    (0..size).map(move |step| (hash as usize + step) & (size - 1))
}

/// Puts all live strings in the table that a snapshot carries.
pub(crate) fn stash(t: &Thread) {
    let roots: Vec<_> = STRINGS.lock().unwrap().values().flatten().map(Weak::root).collect();
    let roots = roots.into_iter().chain(SAVED.get().iter().filter_map(|&(_, root)| root));
    let live: Vec<_> =
        roots.filter_map(|root| Some((hash_of(root.get(t)?.string_units()) as u32, Some(root)))).collect();
    let mut table = vec![(0, None); (live.len() * 3 / 2 + 1).next_power_of_two()];
    for entry in live {
        let free = probes(entry.0, table.len()).find(|&index| table[index].1.is_none());
        table[free.expect("the table has spare entries")] = entry;
    }
    SAVED.put(&table);
}

fn hash_of(units: impl Iterator<Item = u16>) -> u64 {
    let mut hasher = FxHasher::default();
    units.for_each(|unit| hasher.write_u16(unit));
    hasher.finish()
}
