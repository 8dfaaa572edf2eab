//! Methods of the JDK that Rust functions replace in every tier: elementary functions, checksums, ciphers and sorts.
//!
//! A replacement is its method's entry. It is a leaf: it makes no object and does not throw, and the collector waits for
//! it. Where anything is out of the ordinary it gives up before it has written, and the method's own code runs.

mod base64;
mod digests;
pub(crate) mod math;
mod sorting;

use std::cell::Cell;

use calix_classfile::VmAnnotations;
use calix_runtime::{MethodRef, Obj, Primitive, Thread};

use crate::x86;

/// Gives the bits of the result, or `None` to give up.
pub(crate) type Replacement = fn(&Call<'_>) -> Option<u64>;

/// A class, and the name of one of its methods that is marked as an intrinsic candidate and has no such overload.
pub(crate) type Table = &'static [(&'static str, &'static str, Replacement)];

pub(crate) fn find(method: MethodRef) -> Option<Replacement> {
    // Only the JDK's own classes keep the annotation.
    if !method.annotations.contains(VmAnnotations::INTRINSIC_CANDIDATE) {
        return sorting::find(method);
    }
    let tables = [math::TABLE, digests::TABLE, base64::TABLE].into_iter().chain(x86::replacements::tables());
    tables.flatten().find(|&&(class, name, _)| method.name == name && method.holder.name == class).map(|found| found.2)
}

/// Whether the replacement gives up as a matter of course, so that compiled code must not take over the entry.
pub(crate) fn stays_interpreted(method: MethodRef) -> bool {
    sorting::find(method).is_some()
}

/// The argument slots of a call, the receiver first.
pub(crate) struct Call<'t> {
    thread: &'t Thread,
    slots: &'t [u64; MOST_SLOTS],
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
/// `replacement` is the address of the method's, and the slots are the method's arguments.
pub(crate) unsafe extern "C" fn run(thread: &Thread, slots: &[u64; MOST_SLOTS], replacement: *const ()) -> Answer {
    // SAFETY: the caller's promise.
    let replacement = unsafe { std::mem::transmute::<*const (), Replacement>(replacement) };
    let result = replacement(&Call { thread, slots });
    Answer { bits: result.unwrap_or(0), is_done: result.is_some().into() }
}

/// Each reads a slot that the method's descriptor gives that type.
impl<'t> Call<'t> {
    pub fn int(&self, slot: usize) -> u32 {
        self.slots[slot] as u32
    }

    /// An `int`, unless it is negative.
    pub fn count(&self, slot: usize) -> Option<usize> {
        (self.slots[slot] as i32).try_into().ok()
    }

    pub fn double(&self, slot: usize) -> f64 {
        f64::from_bits(self.slots[slot])
    }

    pub fn object(&self, slot: usize) -> Option<Obj<'t>> {
        // SAFETY: the slot holds a reference, and the collector cannot run.
        unsafe { Obj::from_address(self.thread, self.slots[slot] as usize) }
    }

    /// `count` bytes of the array in `slot`, from the index in the next slot on.
    pub fn bytes(&self, slot: usize, count: usize) -> Option<&'t [Cell<u8>]> {
        self.object(slot)?.elements().get(self.count(slot + 1)?..)?.get(..count)
    }

    /// `count` bytes at the address in `slot` plus the offset that follows it.
    pub fn native_bytes(&self, slot: usize, count: usize) -> Option<&'t [Cell<u8>]> {
        let start = (self.slots[slot] as usize).checked_add(self.count(slot + 2)?).filter(|&start| start != 0)?;
        // SAFETY: the JDK passes a range of a direct buffer, which it keeps alive.
        Some(unsafe { std::slice::from_raw_parts(start as *const Cell<u8>, count) })
    }
}

/// Lends bytes of the heap to a library. A program that changes them meanwhile has a race, and gets some result.
pub(crate) fn reading<R>(bytes: &[Cell<u8>], read: impl FnOnce(&[u8]) -> R) -> R {
    // SAFETY: the types have one layout, and this thread writes none of the bytes meanwhile.
    read(unsafe { std::slice::from_raw_parts(bytes.as_ptr().cast(), bytes.len()) })
}

/// Lets `change` work on a copy of an array of exactly `N` elements, and writes the copy back.
pub(crate) fn updating<T: Primitive, const N: usize>(array: Obj<'_>, change: impl FnOnce(&mut [T; N])) -> Option<u64> {
    let cells: &[Cell<T>; N] = array.elements().try_into().ok()?;
    let mut values = cells.each_ref().map(Cell::get);
    change(&mut values);
    cells.iter().zip(values).for_each(|(cell, value)| cell.set(value));
    Some(0)
}
