//! Interned names and descriptors.

use std::fmt;
use std::hash::BuildHasher;
use std::ops::{Deref, Range};

use rustc_hash::FxBuildHasher;

use super::{Keyed, Ptr};

/// An interned string in modified UTF-8. Equal strings are the same symbol.
///
/// It lives as long as the record or the [`HeldSymbol`](super::HeldSymbol) that it came from.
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
    pub(super) const ALIGNMENT: usize = align_of::<Header>();

    #[inline]
    pub fn as_bytes(self) -> &'static [u8] {
        // SAFETY: `write` put that many bytes after the header.
        unsafe { std::slice::from_raw_parts(self.as_c_str().cast(), self.0.length as usize) }
    }

    /// The bytes as a C string.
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

    pub(super) fn is(self, hash: u32, text: &[u8]) -> bool {
        self.0.hash == hash && self.as_bytes() == text
    }

    pub(super) fn size_for(text: &[u8]) -> usize {
        (Self::TEXT_OFFSET + text.len() + 1).next_multiple_of(Self::ALIGNMENT)
    }

    /// # Safety
    /// `address` must be aligned, and lead to [`Symbol::size_for`] zero bytes of an arena that nothing else uses.
    pub(super) unsafe fn write(address: u32, hash: u32, text: &[u8]) -> Symbol {
        let header = address as usize as *mut Header;
        // SAFETY: the caller's promise.
        unsafe {
            header.write(Header { hash, length: text.len() as u32 });
            header.add(1).cast::<u8>().copy_from_nonoverlapping(text.as_ptr(), text.len());
            Symbol(Ptr::from_address(address))
        }
    }

    /// Zeroes the symbol's memory, and returns its place.
    ///
    /// # Safety
    /// Nothing may use the symbol any more.
    pub(super) unsafe fn erase(self) -> Range<usize> {
        let (start, size) = (self.address() as usize, Self::size_for(&self));
        // SAFETY: `write` was given that many bytes, and the caller gives them up.
        unsafe { (start as *mut u8).write_bytes(0, size) };
        start..start + size
    }
}

pub(super) fn hash_of(text: &[u8]) -> u32 {
    FxBuildHasher.hash_one(text) as u32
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
