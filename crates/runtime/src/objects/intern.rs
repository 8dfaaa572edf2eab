//! The table behind `String.intern` and string literals. It does not keep its strings alive.

use std::hash::Hasher;
use std::sync::Mutex;

use calix_classfile::mutf8;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHasher};
use smallvec::SmallVec;

use crate::{Handle, Obj, Thread, Throws, Weak};

/// By the hash of the text. Held only by running threads, with no safepoint between.
static STRINGS: Mutex<FxHashMap<u64, SmallVec<[Weak; 2]>>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

impl Thread {
    /// `String.intern`.
    pub fn intern<'t>(&'t self, string: Obj<'t>) -> Obj<'t> {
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
        let alike = strings.entry(hash_of(string.string_units())).or_default();
        alike.retain(|string| !string.is_cleared());
        find(self, alike, string.string_units()).unwrap_or_else(|| {
            alike.push(Weak::new(string));
            string
        })
    }

    /// The interned string with this text in modified UTF-8.
    pub fn intern_mutf8(&mut self, bytes: &[u8]) -> Throws<Handle> {
        let units = mutf8::decode(bytes);
        let known = STRINGS.lock().unwrap().get(&hash_of(units.clone())).and_then(|alike| find(self, alike, units));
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

fn hash_of(units: impl Iterator<Item = u16>) -> u64 {
    let mut hasher = FxHasher::default();
    units.for_each(|unit| hasher.write_u16(unit));
    hasher.finish()
}
