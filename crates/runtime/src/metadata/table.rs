//! Hash tables in arenas.

use std::sync::Mutex;

use super::{Arena, AtomicRef, Ptr, Slice, Symbol};

/// An element of a [`Table`]: a 32-bit pointer whose key never changes.
pub(crate) trait Keyed: Copy + 'static {
    fn key_hash(self) -> u32;
}

/// A set that shrinks only when classes are unloaded. Readers take no lock: growing leaves the old slots intact for those still in them.
pub(crate) struct Table<P: 'static> {
    slots: AtomicRef<Ptr<Slice<AtomicRef<P>>>>,
    count: Mutex<u32>,
}

impl<P: Keyed> Table<P> {
    pub const fn new() -> Self {
        Self { slots: AtomicRef::empty(), count: Mutex::new(0) }
    }

    #[inline]
    pub fn find(&self, hash: u32, matches: impl Fn(P) -> bool) -> Option<P> {
        let slots = self.slots.get()?.as_slice();
        probes(hash, slots.len()).map_while(|index| slots[index].get()).find(|&element| matches(element))
    }

    pub fn find_or_insert(&self, arena: &Arena, hash: u32, matches: impl Fn(P) -> bool, make: impl FnOnce() -> P) -> P {
        if let Some(element) = self.find(hash, &matches) {
            return element;
        }
        let mut count = self.count.lock().unwrap();
        if let Some(element) = self.find(hash, &matches) {
            return element;
        }
        *count += 1;
        if self.slots().len() < *count as usize * 2 {
            let larger = arena.allocate_with((self.slots().len() * 4).max(4), |_| AtomicRef::empty());
            self.iter().for_each(|element| place(&larger, element));
            self.slots.set(arena.allocate(larger));
        }
        let element = make();
        place(self.slots(), element);
        element
    }

    /// The world is stopped. A compiler thread that reads meanwhile may miss an element.
    pub fn retain(&self, is_kept: impl Fn(P) -> bool) {
        if !self.iter().all(&is_kept) {
            let kept: Vec<P> = self.iter().filter(|&element| is_kept(element)).collect();
            self.slots().iter().for_each(AtomicRef::clear);
            kept.iter().for_each(|&element| place(self.slots(), element));
            *self.count.lock().unwrap() = kept.len() as u32;
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = P> + use<P> {
        self.slots().iter().filter_map(AtomicRef::get)
    }

    fn slots(&self) -> &'static [AtomicRef<P>] {
        self.slots.get().map_or(&[], |slots| slots.as_slice())
    }
}

impl<P: Keyed + Eq> Table<P> {
    pub fn contains(&self, element: P) -> bool {
        self.find(element.key_hash(), |other| other == element).is_some()
    }

    pub fn insert(&self, arena: &Arena, element: P) {
        self.find_or_insert(arena, element.key_hash(), |other| other == element, || element);
    }
}

fn place<P: Keyed>(slots: &[AtomicRef<P>], element: P) {
    let free = probes(element.key_hash(), slots.len()).find(|&index| slots[index].get().is_none());
    slots[free.expect("a table is at most half full")].set(element);
}

#[inline]
fn probes(hash: u32, size: usize) -> impl Iterator<Item = usize> {
    (0..size).map(move |step| (hash as usize + step) & (size - 1))
}

/// Finds a class's methods by name and descriptor. An entry is a position plus one, or zero.
#[derive(Clone, Copy, Default)]
pub(crate) struct MemberIndex(Slice<u16>);

impl MemberIndex {
    pub fn new(arena: &Arena, keys: impl ExactSizeIterator<Item = (Symbol, Symbol)>) -> Self {
        let mut entries = vec![0u16; (keys.len() * 3 / 2 + 1).next_power_of_two()];
        for (position, (name, descriptor)) in keys.enumerate() {
            let free = probes(member_hash(name, descriptor), entries.len()).find(|&index| entries[index] == 0);
            entries[free.expect("the index has spare entries")] = position as u16 + 1;
        }
        Self(arena.copy(&entries))
    }

    /// The positions at which the member may be.
    #[inline]
    pub fn candidates(self, name: Symbol, descriptor: Symbol) -> impl Iterator<Item = usize> {
        let entries = self.0.as_slice();
        probes(member_hash(name, descriptor), entries.len()).map_while(|index| (entries[index] as usize).checked_sub(1))
    }
}

#[inline]
fn member_hash(name: Symbol, descriptor: Symbol) -> u32 {
    let both = u64::from(name.address()) << 32 | u64::from(descriptor.address());
    ((both ^ both >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as u32
}
