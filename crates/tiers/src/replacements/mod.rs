//! Methods of the JDK that Rust functions replace in every tier: elementary functions, checksums, ciphers and sorts.
//!
//! A replacement is its method's entry. It makes no object and does not throw, and the collector waits for it unless it
//! polls. Where anything is out of the ordinary it gives up before it has written, and the method's own code runs.

mod base64;
mod chacha;
mod checksums;
mod digests;
pub(crate) mod math;
mod poly1305;
mod sorting;

use std::cell::Cell;

use calix_classfile::VmAnnotations;
use calix_runtime::{MethodRef, Obj, Primitive, Thread};

use crate::x86;

/// Gives the bits of the result, or `None` to give up.
pub(crate) type Replacement = fn(&mut Call<'_>) -> Option<u64>;

/// A class, and the name of one of its methods that is marked as an intrinsic candidate and has no such overload.
pub(crate) type Table = &'static [(&'static str, &'static str, Replacement)];

pub(crate) fn find(method: MethodRef) -> Option<Replacement> {
    // Only the JDK's own classes keep the annotation.
    if !method.annotations.contains(VmAnnotations::INTRINSIC_CANDIDATE) {
        return sorting::find(method);
    }
    let portable = [math::TABLE, checksums::TABLE, digests::TABLE, base64::TABLE, chacha::TABLE, poly1305::TABLE];
    let tables = portable.into_iter().chain(x86::replacements::tables());
    tables.flatten().find(|&&(class, name, _)| method.name == name && method.holder.name == class).map(|found| found.2)
}

/// Whether the replacement gives up as a matter of course, so that compiled code must not take over the entry.
pub(crate) fn stays_interpreted(method: MethodRef) -> bool {
    sorting::find(method).is_some()
}

/// The argument slots of a call, the receiver first.
pub(crate) struct Call<'t> {
    thread: &'t mut Thread,
    slots: *mut [u64; MOST_SLOTS],
}

const MOST_SLOTS: usize = 8;

/// It comes back in two registers.
#[repr(C)]
pub(crate) struct Answer {
    bits: u64,
    is_done: u64,
}

/// What the entry of a replaced method calls.
///
/// # Safety
/// `replacement` is the address of the method's, the slots are the method's arguments, and the caller's frame is the
/// thread's last.
pub(crate) unsafe extern "C" fn run(
    thread: &mut Thread,
    slots: *mut [u64; MOST_SLOTS],
    replacement: *const (),
) -> Answer {
    // SAFETY: the caller's promise.
    let replacement = unsafe { std::mem::transmute::<*const (), Replacement>(replacement) };
    let result = replacement(&mut Call { thread, slots });
    Answer { bits: result.unwrap_or(0), is_done: result.is_some().into() }
}

/// Each reads a slot that the method's descriptor gives that type.
impl Call<'_> {
    fn bits(&self, slot: usize) -> u64 {
        // SAFETY: the entry has passed the slots, and no other call is made meanwhile.
        unsafe { (*self.slots)[slot] }
    }

    /// Lets the collector run. Of the references, only that in `slot` stays valid, and the call cannot be given up.
    pub fn poll_keeping(&mut self, slot: usize) {
        let mark = self.thread.open_scope();
        let kept = self.thread.handle(self.object(slot).expect("the object has been used"));
        self.thread.poll();
        // SAFETY: as in `bits`.
        unsafe { (*self.slots)[slot] = kept.obj(self.thread).address() as u64 };
        self.thread.close_scope(mark);
    }

    pub fn int(&self, slot: usize) -> u32 {
        self.bits(slot) as u32
    }

    /// An `int`, unless it is negative.
    pub fn count(&self, slot: usize) -> Option<usize> {
        (self.bits(slot) as i32).try_into().ok()
    }

    pub fn double(&self, slot: usize) -> f64 {
        f64::from_bits(self.bits(slot))
    }

    pub fn object(&self, slot: usize) -> Option<Obj<'_>> {
        // SAFETY: the slot holds a reference, and the collector cannot run while the call is borrowed.
        unsafe { Obj::from_address(self.thread, self.bits(slot) as usize) }
    }

    /// The distance from the index in `slot` to that in the next.
    pub fn span(&self, slot: usize) -> Option<usize> {
        self.count(slot + 1)?.checked_sub(self.count(slot)?)
    }

    /// `count` bytes of the array in `slot`, from the index in the next slot on.
    pub fn bytes(&self, slot: usize, count: usize) -> Option<&[Cell<u8>]> {
        self.object(slot)?.elements().get(self.count(slot + 1)?..)?.get(..count)
    }

    /// `count` bytes at the address in `slot` plus the offset that follows it.
    pub fn native_bytes(&self, slot: usize, count: usize) -> Option<&[Cell<u8>]> {
        let start = (self.bits(slot) as usize).checked_add(self.count(slot + 2)?).filter(|&start| start != 0)?;
        // SAFETY: the JDK passes a range of a direct buffer, which it keeps alive.
        Some(unsafe { std::slice::from_raw_parts(start as *const Cell<u8>, count) })
    }
}

/// Lends bytes of the heap to a library. A program that changes them meanwhile has a race, and gets some result.
pub(crate) fn reading<R>(bytes: &[Cell<u8>], read: impl FnOnce(&[u8]) -> R) -> R {
    // SAFETY: the types have one layout, and this thread writes none of the bytes meanwhile.
    read(unsafe { std::slice::from_raw_parts(bytes.as_ptr().cast(), bytes.len()) })
}

/// Lets a library write bytes of the heap, which must not be lent to it in any other way.
pub(crate) fn writing<R>(bytes: &[Cell<u8>], write: impl FnOnce(&mut [u8]) -> R) -> R {
    // SAFETY: cells may be written through a shared reference.
    write(unsafe { std::slice::from_raw_parts_mut(bytes.as_ptr() as *mut u8, bytes.len()) })
}

/// Lets `change` work on a copy of an array of exactly `N` elements, and writes the copy back.
pub(crate) fn updating<T: Primitive, const N: usize>(array: Obj<'_>, change: impl FnOnce(&mut [T; N])) -> Option<u64> {
    let cells: &[Cell<T>; N] = array.elements().try_into().ok()?;
    let mut values = cells.each_ref().map(Cell::get);
    change(&mut values);
    cells.iter().zip(values).for_each(|(cell, value)| cell.set(value));
    Some(0)
}
