//! Interned names and descriptors.

use std::fmt;
use std::hash::BuildHasher;
use std::ops::Deref;

use rustc_hash::FxBuildHasher;

use super::{Arena, Keyed, Ptr, Table};
use crate::carried;

carried! {
    static ARENA: Arena = Arena::new();
    static SYMBOLS: Table<Symbol> = Table::new();
}

/// An interned string in modified UTF-8. Equal strings are the same symbol.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Symbol(Ptr<Header>);

/// The bytes follow, and then a zero for the sake of C.
#[repr(C)]
struct Header {
    hash: u32,
    length: u32,
}

impl Symbol {
    /// Where the C string is, from the symbol's address.
    pub const TEXT_OFFSET: usize = size_of::<Header>();

    pub fn intern(text: impl AsRef<[u8]>) -> Symbol {
        Self::intern_bytes(text.as_ref())
    }

    fn intern_bytes(bytes: &[u8]) -> Symbol {
        let hash = hash_of(bytes);
        SYMBOLS.find_or_insert(&ARENA, hash, |symbol| symbol.is(hash, bytes), || Self::allocate(hash, bytes))
    }

    pub(crate) fn arena() -> &'static Arena {
        &ARENA
    }

    /// The symbol, if some class has ever used it.
    pub fn lookup(text: impl AsRef<[u8]>) -> Option<Symbol> {
        let bytes = text.as_ref();
        let hash = hash_of(bytes);
        SYMBOLS.find(hash, |symbol| symbol.is(hash, bytes))
    }

    #[inline]
    pub fn as_bytes(self) -> &'static [u8] {
        // SAFETY: `allocate` put that many bytes after the header.
        unsafe { std::slice::from_raw_parts(self.as_c_str().cast(), self.0.length as usize) }
    }

    /// The bytes as a C string, which lives as long as the VM.
    #[inline]
    pub fn as_c_str(self) -> *const std::ffi::c_char {
        (self.address() as usize + Self::TEXT_OFFSET) as *const _
    }

    #[inline]
    pub fn address(self) -> u32 {
        self.0.address()
    }

    /// # Safety
    /// `address` must come from [`Symbol::address`].
    pub unsafe fn from_address(address: u32) -> Symbol {
        // SAFETY: the caller's promise.
        Symbol(unsafe { Ptr::from_address(address) })
    }

    /// The name with dots for slashes.
    pub fn dotted(self) -> String {
        self.to_string().replace('/', ".")
    }

    fn is(self, hash: u32, bytes: &[u8]) -> bool {
        self.0.hash == hash && self.as_bytes() == bytes
    }

    fn allocate(hash: u32, bytes: &[u8]) -> Symbol {
        let address = ARENA.allocate_zeroed(size_of::<Header>() + bytes.len() + 1, align_of::<Header>());
        let header = address as usize as *mut Header;
        // SAFETY: the fresh memory has room for the header and the bytes.
        unsafe {
            header.write(Header { hash, length: bytes.len() as u32 });
            header.add(1).cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            Symbol(Ptr::from_address(address))
        }
    }
}

fn hash_of(bytes: &[u8]) -> u32 {
    FxBuildHasher.hash_one(bytes) as u32
}

impl Keyed for Symbol {
    #[inline]
    fn key_hash(self) -> u32 {
        self.0.hash
    }
}

impl Deref for Symbol {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl AsRef<[u8]> for Symbol {
    fn as_ref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl PartialEq<&str> for Symbol {
    #[inline]
    fn eq(&self, other: &&str) -> bool {
        self.as_bytes() == other.as_bytes()
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&calix_classfile::mutf8::to_str(self))
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
