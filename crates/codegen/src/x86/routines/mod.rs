//! The bulk operations on arrays that optimized code calls.
//!
//! Most calls are for a few elements, so the call itself must be cheap: a routine overwrites only
//! [`ROUTINE_CLOBBERS`](super::abi::ROUTINE_CLOBBERS) and a few vector registers, and its caller spills nothing.
//! Searches read whole vectors past the end of their range, which the heap allows, and so have no scalar tail.

mod copy;
mod hash;
mod search;

use calix_code::Stub;
use calix_ir::Kind;

use super::{Assembler, Cpu, Size, Width};

impl Assembler {
    /// Emits a stub of the convention [`Routine`](calix_code::Convention::Routine).
    pub fn routine(&mut self, stub: Stub) {
        match stub {
            Stub::CopyBytes => copy::bytes(self),
            Stub::CopyReferences => copy::references(self),
            Stub::Fill => copy::fill(self),
            Stub::Inflate => copy::inflate(self),
            Stub::Narrow => copy::narrow(self),
            Stub::Mismatch => search::mismatch(self),
            Stub::MismatchLatin1 => search::mismatch_with_latin1(self),
            Stub::FindByte => search::element(self, Kind::Byte),
            Stub::FindChar => search::element(self, Kind::Char),
            Stub::FindNegative => search::negative(self),
            Stub::FindBytes => search::substring(self, Size::S8, Size::S8),
            Stub::FindChars => search::substring(self, Size::S16, Size::S16),
            Stub::FindLatin1 => search::substring(self, Size::S16, Size::S8),
            Stub::HashUnsignedBytes => hash::polynomial(self, Kind::Boolean),
            Stub::HashBytes => hash::polynomial(self, Kind::Byte),
            Stub::HashChars => hash::polynomial(self, Kind::Char),
            Stub::HashInts => hash::polynomial(self, Kind::Int),
            _ => panic!("{stub} is no routine"),
        }
    }

    fn widest(&self) -> Width {
        if self.cpu() >= Cpu::V3 { Width::V256 } else { Width::V128 }
    }

    /// Copies and fills are bound by the number of stores, and so gain from AVX-512.
    fn widest_store(&self) -> Width {
        if self.cpu() == Cpu::V4 { Width::V512 } else { self.widest() }
    }

    /// Returns from code that has used vectors of this width.
    fn return_from(&mut self, width: Width) {
        if width > Width::V128 {
            self.vzeroupper();
        }
        self.ret();
    }
}
