//! Finding the one symbol of a text, and freeing it when nothing needs it.
//!
//! A symbol is *permanent* once anything has asked for it for good, and is then found without a lock. Until then it
//! has counted holders, and is only reached under a lock, so the last holder can free it at once.

use std::fmt;
use std::ops::Deref;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::symbol::hash_of;
use super::{Arena, Symbol, Table};
use crate::{FreeSpace, carried};

carried! {
    static ARENA: Arena = Arena::new();
    static PERMANENT: Table<Symbol> = Table::new();
}

/// Also guards additions to `PERMANENT`, so that no text is in both. Never held over a safepoint.
static MORTAL: Mutex<Mortal> =
    Mutex::new(Mortal { by_text: FxHashMap::with_hasher(FxBuildHasher), free: FreeSpace::new() });
static FREE_SIZE: AtomicUsize = AtomicUsize::new(0);

struct Mortal {
    /// Each symbol with the number of its holders. The key is the symbol's own text.
    by_text: FxHashMap<&'static [u8], (Symbol, u32)>,
    /// Its bytes are zero.
    free: FreeSpace,
}

/// Keeps a symbol from being freed. Copies of the symbol are good for as long as this lives.
#[derive(PartialEq, Eq, Hash)]
pub struct HeldSymbol {
    symbol: Symbol,
    is_counted: bool,
}

impl Symbol {
    /// The symbol of a text, for good. Names that a program can invent without end take [`Symbol::hold`].
    pub fn intern(text: impl AsRef<[u8]>) -> Symbol {
        intern(text.as_ref())
    }

    /// The symbol of a text, for a while. A record that stores it takes [`Ptr::keep_symbol`](super::Ptr::keep_symbol).
    pub fn hold(text: impl AsRef<[u8]>) -> HeldSymbol {
        let text = text.as_ref();
        find_held(text).unwrap_or_else(|mut mortal| {
            let symbol = mortal.allocate(hash_of(text), text);
            mortal.by_text.insert(symbol.as_bytes(), (symbol, 1));
            HeldSymbol { symbol, is_counted: true }
        })
    }

    /// The symbol of a text, if anything has it.
    pub fn lookup(text: impl AsRef<[u8]>) -> Option<HeldSymbol> {
        find_held(text.as_ref()).ok()
    }

    pub(crate) fn arena() -> &'static Arena {
        &ARENA
    }
}

/// The bytes of freed symbols that no others have taken yet.
pub(super) fn free_size() -> usize {
    FREE_SIZE.load(Relaxed)
}

#[inline]
fn find_permanent(hash: u32, text: &[u8]) -> Option<Symbol> {
    PERMANENT.find(hash, |symbol| symbol.is(hash, text))
}

fn intern(text: &[u8]) -> Symbol {
    let hash = hash_of(text);
    find_permanent(hash, text).unwrap_or_else(|| {
        let mortal = &mut *MORTAL.lock().unwrap();
        let make = || mortal.by_text.remove(text).map_or_else(|| mortal.allocate(hash, text), |(symbol, _)| symbol);
        PERMANENT.find_or_insert(&ARENA, hash, |symbol| symbol.is(hash, text), make)
    })
}

/// If there is none, gives the lock under which there is none.
fn find_held(text: &[u8]) -> Result<HeldSymbol, MutexGuard<'static, Mortal>> {
    let hash = hash_of(text);
    let permanent = || find_permanent(hash, text).map(|symbol| HeldSymbol { symbol, is_counted: false });
    if let Some(held) = permanent() {
        return Ok(held);
    }
    let mut mortal = MORTAL.lock().unwrap();
    let Some((symbol, holders)) = mortal.by_text.get_mut(text) else { return permanent().ok_or(mortal) };
    *holders += 1;
    Ok(HeldSymbol { symbol: *symbol, is_counted: true })
}

impl Mortal {
    fn allocate(&mut self, hash: u32, text: &[u8]) -> Symbol {
        let size = Symbol::size_for(text);
        let reused = self.free.take(size).inspect(|_| _ = FREE_SIZE.fetch_sub(size, Relaxed));
        let address = reused.map_or_else(|| ARENA.allocate_zeroed(size, Symbol::ALIGNMENT), |start| start as u32);
        // SAFETY: those bytes are zero and unused. All sizes are multiples of the alignment, so freed ones are aligned.
        unsafe { Symbol::write(address, hash, text) }
    }

    fn release(&mut self, symbol: Symbol) {
        // It may have become permanent meanwhile.
        let Some((_, holders)) = self.by_text.get_mut(symbol.as_bytes()) else { return };
        *holders -= 1;
        if *holders == 0 {
            self.by_text.remove(symbol.as_bytes());
            // SAFETY: no table has it, and its last holder is going.
            let place = unsafe { symbol.erase() };
            FREE_SIZE.fetch_add(place.len(), Relaxed);
            self.free.release(place);
        }
    }
}

impl HeldSymbol {
    pub(super) fn is_permanent(&self) -> bool {
        !self.is_counted
    }
}

impl Deref for HeldSymbol {
    type Target = Symbol;

    #[inline]
    fn deref(&self) -> &Symbol {
        &self.symbol
    }
}

impl fmt::Display for HeldSymbol {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.symbol.fmt(f)
    }
}

impl Drop for HeldSymbol {
    #[inline]
    fn drop(&mut self) {
        if self.is_counted {
            MORTAL.lock().unwrap().release(self.symbol);
        }
    }
}
