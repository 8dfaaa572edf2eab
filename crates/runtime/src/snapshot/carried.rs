//! The `static`s that a snapshot carries from one process to the next.
//!
//! A process that starts from a snapshot skips the boot, so a `static` that the boot fills would stay empty. Declare
//! it in [`carried!`](crate::carried) instead. The linker gathers all of those in one section, which is saved and
//! restored as bytes. Any other `static` starts afresh, which is right for caches and for what belongs to a process.

use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};
use std::sync::{Mutex, OnceLock};

use crate::classes::WellKnown;
use crate::metadata::{Arena, AtomicRef, Ptr, Slice, Table};
use crate::{Global, LoaderRef, Root};

/// Declares a `static` whose value is part of a snapshot.
#[macro_export]
macro_rules! carried {
    ($($(#[$doc:meta])* static $name:ident: $type:ty = $value:expr;)*) => {$(
        $(#[$doc])*
        #[unsafe(link_section = "calix_carried")]
        static $name: $type = $crate::snapshot::plain($value);
    )*};
}

/// A type whose bytes mean the same in another process of this build that has mapped the snapshot.
///
/// # Safety
/// It holds no address but those of metadata and root cells: no `Vec`, `Box`, function or code.
pub unsafe trait Plain {}

macro_rules! plain {
    ($($(<$parameter:ident $(: $bound:ident)?> for)? $type:path),* $(,)?) => {
        // SAFETY: these hold numbers, 32-bit pointers and locks, and a lock is one word that a futex waits on.
        $(unsafe impl$(<$parameter: 'static $(+ $bound)?>)? Plain for $type {})*
    };
}
plain!(u32, AtomicU32, AtomicU64, AtomicUsize, Root, Global, Arena, WellKnown);
plain!(<T> for Ptr<T>, <T> for Slice<T>, <T> for AtomicRef<T>, <T> for Table<T>, <T> for Stash<T>);
plain!(<T: Plain> for OnceLock<T>, <T: Plain> for Mutex<T>);

// SAFETY: an array holds only its elements.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {}

#[doc(hidden)]
pub const fn plain<T: Plain>(value: T) -> T {
    value
}

/// A list in metadata, through which a snapshot carries what a `Vec` or a map holds.
pub struct Stash<T: 'static>(AtomicRef<Ptr<Slice<T>>>);

impl<T: Copy> Stash<T> {
    pub const fn empty() -> Stash<T> {
        Stash(AtomicRef::empty())
    }

    pub fn put(&self, items: &[T]) {
        let arena = &LoaderRef::boot().get().arena;
        self.0.set(arena.allocate(arena.copy(items)));
    }

    pub fn get(&self) -> &'static [T] {
        self.0.get().map_or(&[], |items| items.as_slice())
    }
}

/// The bytes of all carried `static`s.
pub(super) fn section() -> *mut [u8] {
    // The linker defines both for a section whose name is an identifier.
    unsafe extern "C" {
        static mut __start_calix_carried: u8;
        static mut __stop_calix_carried: u8;
    }
    let (start, stop) = (&raw mut __start_calix_carried, &raw mut __stop_calix_carried);
    std::ptr::slice_from_raw_parts_mut(start, stop as usize - start as usize)
}
