//! The list of the monitors that a thread has entered, which generated code pushes and pops.

use std::cell::Cell;
use std::mem::offset_of;
use std::slice;

use calix_heap::RootVisitor;
use calix_layout::thread::{LOCK_BASE, LOCK_END, LOCK_REENTERED, LOCK_TOP};

use crate::Obj;

const FIRST_CAPACITY: usize = 30;

/// An entry is an object's address. The oldest for each object stands for the lock; the others are tagged.
#[repr(C)]
pub(super) struct LockStack {
    top: Cell<*const Cell<usize>>,
    end: Cell<*const Cell<usize>>,
    base: Cell<*const Cell<usize>>,
}

const _: () = {
    assert!(offset_of!(LockStack, end) == (LOCK_END - LOCK_TOP) as usize);
    assert!(offset_of!(LockStack, base) == (LOCK_BASE - LOCK_TOP) as usize);
};

impl LockStack {
    pub(super) fn new() -> LockStack {
        let base = allocate(FIRST_CAPACITY);
        LockStack { top: Cell::new(base), end: Cell::new(base.wrapping_add(FIRST_CAPACITY)), base: Cell::new(base) }
    }

    pub(super) fn depth(&self) -> usize {
        self.entries().len()
    }

    pub(super) fn holds(&self, object: Obj<'_>) -> bool {
        self.position(object).is_some()
    }

    /// The address of each entry's object, oldest first.
    pub(super) fn addresses(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.entries().iter().map(|entry| entry.get() & !LOCK_REENTERED)
    }

    pub(super) fn push(&self, object: Obj<'_>, reentered: bool) {
        if self.top.get() == self.end.get() {
            self.grow();
        }
        self.top.set(self.top.get().wrapping_add(1));
        self.entries()[self.depth() - 1].set(tagged(object, reentered));
    }

    pub(super) fn clear(&self) {
        self.top.set(self.base.get());
    }

    /// Adds a reentry below the entries from `depth` on.
    pub(super) fn insert(&self, depth: usize, object: Obj<'_>) {
        self.push(object, true);
        self.entries()[depth..].windows(2).rev().for_each(|pair| pair[0].swap(&pair[1]));
    }

    /// Removes the newest entry for `object`, and tells whether that was the last.
    pub(super) fn remove(&self, object: Obj<'_>) -> Option<bool> {
        let entries = &self.entries()[self.position(object)?..];
        let was_last = entries[0].get() & LOCK_REENTERED == 0;
        entries.windows(2).for_each(|pair| pair[0].set(pair[1].get()));
        self.top.set(self.top.get().wrapping_sub(1));
        Some(was_last)
    }

    /// Says whether the oldest entry for `object`, if there is one, stands for the lock or is one more reentry.
    pub(super) fn retag_oldest(&self, object: Obj<'_>, reentered: bool) {
        if let Some(index) = self.addresses().position(|address| address == object.address()) {
            self.entries()[index].set(tagged(object, reentered));
        }
    }

    pub(super) fn visit(&self, visit: RootVisitor<'_>) {
        for entry in self.entries() {
            let mut address = entry.get() & !LOCK_REENTERED;
            visit(&mut address);
            entry.set(address | (entry.get() & LOCK_REENTERED));
        }
    }

    fn position(&self, object: Obj<'_>) -> Option<usize> {
        self.entries().iter().rposition(|entry| entry.get() & !LOCK_REENTERED == object.address())
    }

    fn entries(&self) -> &[Cell<usize>] {
        // SAFETY: `base..top` lies in the allocation, and no caller keeps the slice over `grow`.
        unsafe { slice::from_raw_parts(self.base.get(), self.top.get().offset_from_unsigned(self.base.get())) }
    }

    fn grow(&self) {
        let depth = self.depth();
        let base = allocate(2 * depth);
        // SAFETY: the new allocation has room for twice as many entries.
        unsafe { base.cast_mut().copy_from_nonoverlapping(self.base.get(), depth) };
        self.free();
        self.base.set(base);
        self.top.set(base.wrapping_add(depth));
        self.end.set(base.wrapping_add(2 * depth));
    }

    fn free(&self) {
        // SAFETY: this is the box that `allocate` leaked, and the pointers into it are replaced or dropped next.
        unsafe {
            let start = self.base.get().sub(1);
            let length = self.end.get().offset_from_unsigned(start);
            drop(Box::from_raw(std::ptr::slice_from_raw_parts_mut(start.cast_mut(), length)));
        }
    }
}

impl Drop for LockStack {
    fn drop(&mut self) {
        self.free();
    }
}

fn tagged(object: Obj<'_>, reentered: bool) -> usize {
    object.address() | if reentered { LOCK_REENTERED } else { 0 }
}

/// Returns the address of the first entry. The zero below it lets code read the top of an empty stack.
fn allocate(capacity: usize) -> *const Cell<usize> {
    Box::leak(vec![Cell::new(0); capacity + 1].into_boxed_slice()).as_ptr().wrapping_add(1)
}
