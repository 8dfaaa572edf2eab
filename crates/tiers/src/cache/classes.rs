//! Knows classes by their content.

use std::hash::BuildHasher;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use calix_runtime::classes::loaded_classes_from;
use calix_runtime::{ClassRef, MethodRef};
use calix_store::{ClassKey, MethodKey, Twin};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// It catches up with the loaded classes when it is asked.
static DIRECTORY: Mutex<Directory> = Mutex::new(Directory::new());

/// A hash of all that compiled code may take for granted about a class without asking.
pub fn fingerprint(class: ClassRef) -> u64 {
    match class.fingerprint.load(Relaxed) {
        0 => {
            let computed = compute_fingerprint(class).max(1);
            class.fingerprint.store(computed, Relaxed);
            computed
        }
        known => known,
    }
}

fn compute_fingerprint(class: ClassRef) -> u64 {
    let loader = u64::from(class.loader.is_boot()) << 1 | u64::from(class.loader.is_privileged);
    let own = [xxh3_64(class.file_bytes()), loader, class.traits.bits().into(), class.shape.size.into()];
    let related = class.component.iter().chain(&class.superclass).chain(&*class.interfaces);
    // Whether a method overrides another depends on their loaders too.
    let dispatch = class.methods.iter().map(|method| method.dispatch_index.into());
    let words = own.into_iter().chain(related.map(|&class| fingerprint(class))).chain(dispatch);
    xxh3_64_with_seed(&words.flat_map(u64::to_le_bytes).collect::<Vec<_>>(), name_hash(class).into())
}

/// A hidden class's name ends in its address, which is left out.
pub(super) fn name_hash(class: ClassRef) -> u32 {
    let hash = |name: &[u8]| FxBuildHasher.hash_one(name) as u32;
    match class.component {
        Some(component) => name_hash(component).rotate_left(1) ^ u32::from(b'['),
        None if class.is_hidden() => class.name.rsplitn(2, |&byte| byte == b'+').last().map_or(0, hash),
        None => hash(&class.name),
    }
}

pub(super) fn class_key(class: ClassRef) -> ClassKey {
    ClassKey { name: name_hash(class), fingerprint: fingerprint(class) }
}

pub(super) fn method_key(method: MethodRef) -> MethodKey {
    MethodKey { holder: class_key(method.holder), index: method.index }
}

/// How a class is told from its twins by code of `context`.
pub fn twin_of(class: ClassRef, context: ClassRef) -> Option<Twin> {
    with_directory(|directory| directory.twin_of(class, context))
}

/// The class, once it is linked.
pub fn find_twin(twin: Twin, context: ClassRef) -> Option<ClassRef> {
    with_directory(|directory| directory.find(twin, context))
}

pub fn forget_dead_classes() {
    *DIRECTORY.lock().unwrap() = Directory::new();
}

fn with_directory<R>(ask: impl FnOnce(&Directory) -> R) -> R {
    let mut directory = DIRECTORY.lock().unwrap();
    let newer = loaded_classes_from(directory.count);
    directory.extend(&newer);
    ask(&directory)
}

/// Classes by the hashes of their names, oldest first.
pub(super) struct Directory {
    namesakes: FxHashMap<u32, SmallVec<[ClassRef; 2]>>,
    count: usize,
}

impl Directory {
    pub const fn new() -> Self {
        Self { namesakes: FxHashMap::with_hasher(FxBuildHasher), count: 0 }
    }

    pub fn extend(&mut self, classes: &[ClassRef]) {
        self.namesakes.reserve(classes.len());
        classes.iter().for_each(|&class| self.namesakes.entry(name_hash(class)).or_default().push(class));
        self.count += classes.len();
    }

    /// Whether classes of that name are loaded, and none has that content.
    pub fn has_replaced(&self, key: ClassKey) -> bool {
        self.namesakes.contains_key(&key.name) && self.with_key(key).next().is_none()
    }

    pub fn twin_of(&self, class: ClassRef, context: ClassRef) -> Option<Twin> {
        let key = class_key(class);
        Some(Twin { key, rank: self.twins(key, context).position(|twin| twin == class)? as u32 })
    }

    pub fn find(&self, twin: Twin, context: ClassRef) -> Option<ClassRef> {
        self.twins(twin.key, context).nth(twin.rank as usize).filter(|class| class.is_linked())
    }

    /// Where one program is loaded again and again, each copy of it means its own classes.
    fn twins(&self, key: ClassKey, context: ClassRef) -> impl Iterator<Item = ClassRef> {
        let is_near = move |class: &ClassRef| class.loader == context.loader;
        let some_are_near = self.with_key(key).any(|class| is_near(&class));
        self.with_key(key).filter(move |class| !some_are_near || is_near(class))
    }

    fn with_key(&self, key: ClassKey) -> impl Iterator<Item = ClassRef> {
        let namesakes = self.namesakes.get(&key.name).into_iter().flatten().copied();
        namesakes.filter(move |&class| !class.is_dead() && fingerprint(class) == key.fingerprint)
    }
}
