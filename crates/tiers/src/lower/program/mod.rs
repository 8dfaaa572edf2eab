//! A method's bytecode, made ready for the lower tiers.
//!
//! At its first call a method is translated into a row of records, one for each reachable instruction. A record holds
//! the instruction's operands in a fixed place, the depth of the operand stack, and its own caches and counts. So the
//! interpreter keeps no stack pointer and looks nothing up, baseline code names the same words by their addresses, and
//! the profile is wherever the program is. All of it is plain data in the arena of the method's class.

mod constants;
mod forget;
mod moving;
mod site;
mod translate;

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use calix_classfile::Error;
use calix_classfile::analysis::{Body, ReferenceMaps};
use calix_runtime::MethodRef;
use calix_runtime::metadata::{AtomicRef, Ptr, Slice};
pub use site::*;

use super::policy::Progress;

/// The sites follow this record.
#[repr(C, align(8))]
pub struct Program {
    pub method: MethodRef,
    /// Without the return address.
    pub frame_size: u32,
    /// The offset in a frame of the bottom of the operand stack.
    pub(crate) stack_offset: u32,
    /// The size of all sites.
    size: u32,
    /// The loop headers and catches, in order.
    pub(crate) landings: Slice<Ptr<Landing>>,
    /// One bit for each bci.
    thrown: Slice<AtomicU8>,
    reference_maps: AtomicRef<Ptr<Slice<u32>>>,
    pub max_locals: u16,
    pub(crate) argument_slots: u16,
    pub(crate) progress: Progress,
    /// Whether the method is synchronized or has monitor instructions.
    pub uses_monitors: bool,
}

impl Program {
    /// The program of a method that has bytecode, which is made if need be. There is no safepoint.
    pub fn of(method: MethodRef) -> Result<&'static Self, Error> {
        if let Some(program) = Self::existing(method) {
            return Ok(program);
        }
        let address = translate::translate(method)?.address();
        // Of two threads that race, all use the first one's.
        let _ = method.program.compare_exchange(0, address, AcqRel, Acquire);
        Ok(Self::existing(method).expect("it has just been stored"))
    }

    pub fn existing(method: MethodRef) -> Option<&'static Self> {
        let address = method.program.load(Acquire);
        // SAFETY: only `of` writes the field.
        (address != 0).then(|| unsafe { Ptr::<Self>::from_address(address).get() })
    }

    /// Whether the method holds a monitor of its own while it runs.
    pub fn locks_itself(&self) -> bool {
        translate::locks_itself(self.method)
    }

    pub fn address(&'static self) -> u32 {
        Ptr::to(self).address()
    }

    pub fn bytecode(&self) -> Body<'static> {
        self.method.bytecode().expect("a method with a program has bytecode")
    }

    /// The first site, which counts invocations.
    pub fn entry(&'static self) -> &'static Landing {
        self.first_site().record().expect("a program starts with `Enter`")
    }

    pub fn sites(&'static self) -> impl Iterator<Item = &'static Site> {
        let first = self.first_site();
        let end = first.address() + self.size;
        std::iter::successors(Some(first), move |site| {
            let next = site.address() + site.size() as u32;
            // SAFETY: the records lie side by side.
            (next < end).then(|| unsafe { Ptr::<Site>::from_address(next).get() })
        })
    }

    /// The first site of the reachable instruction at `bci`, past any landing.
    pub fn site_at(&'static self, bci: u32) -> &'static Site {
        let is_wanted = |site: &&Site| !site.is_in_prologue() && site.opcode.format() != Format::Landing;
        let found = self.sites().filter(|site| u32::from(site.bci) == bci).find(is_wanted);
        found.unwrap_or_else(|| panic!("{} has no reachable instruction at {bci}", self.method))
    }

    /// The landing of the reachable handler at `bci`.
    pub fn catch_at(&self, bci: u16) -> &'static Landing {
        self.landings[self.landings.partition_point(|landing| landing.site.bci < bci)].get()
    }

    pub fn has_thrown(&self, bci: u32) -> bool {
        self.thrown[bci as usize / 8].load(Relaxed) & 1 << (bci % 8) != 0
    }

    pub fn note_thrown(&self, bci: u32) {
        if !self.has_thrown(bci) {
            self.thrown[bci as usize / 8].fetch_or(1 << (bci % 8), Relaxed);
        }
    }

    /// They are computed when first needed, since most methods are never on the stack at a collection.
    pub fn reference_maps(&self) -> ReferenceMaps<&'static [u32]> {
        let words = self.reference_maps.get().unwrap_or_else(|| {
            let maps = ReferenceMaps::compute(self.bytecode(), &self.method.edition().pool);
            let maps = maps.unwrap_or_else(|error| panic!("{} has no reference maps: {error}", self.method));
            let arena = self.method.holder.arena();
            self.reference_maps.fill(arena.allocate(arena.copy(maps.words())))
        });
        ReferenceMaps::from_words(words.get().as_slice())
    }

    fn first_site(&'static self) -> &'static Site {
        // SAFETY: the sites follow the record, and there is at least one.
        unsafe { Ptr::<Site>::from_address(self.address() + size_of::<Self>() as u32).get() }
    }
}

impl Site {
    /// Whether this comes before the first instruction, where no handler applies.
    pub fn is_in_prologue(&self) -> bool {
        [Marker::Enter, Marker::NoteLocks, Marker::LockReceiver, Marker::LockClass]
            .iter()
            .any(|&marker| self.is(marker))
    }
}
