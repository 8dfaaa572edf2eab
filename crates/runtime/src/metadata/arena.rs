//! Bump allocation of metadata.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, Once};

use calix_layout::space::METADATA;

use super::{Ptr, Slice};
use crate::carried;

const SMALLEST_CHUNK: usize = 2 << 10;
const LARGEST_CHUNK: usize = 128 << 10;
/// A chunk of this size is likely to be filled, and one system call costs less than a fault for each page.
const POPULATED_CHUNK: usize = 32 << 10;
const PAGE_SIZE: usize = 4 << 10;

carried! {
    static SPACE_TOP: AtomicUsize = AtomicUsize::new(METADATA.start);
}

/// The memory of one loader's metadata. Nothing in it is ever dropped.
#[derive(Default)]
pub struct Arena(Mutex<FreeSpace>);

#[derive(Default)]
struct FreeSpace {
    chunk: Range<usize>,
    /// What the alignment of a class or the end of a chunk left over.
    gap: Range<usize>,
    /// The size of all chunks. They grow with it, so that a loader of one class wastes little.
    taken: usize,
}

impl Arena {
    pub const fn new() -> Self {
        Self(Mutex::new(FreeSpace { chunk: 0..0, gap: 0..0, taken: 0 }))
    }

    /// The bytes that all arenas together have taken.
    pub fn total_size() -> usize {
        SPACE_TOP.load(Ordering::Relaxed) - METADATA.start
    }

    pub(crate) fn reserve_space() {
        static RESERVED: Once = Once::new();
        RESERVED.call_once(|| crate::reserve(METADATA, false));
    }

    /// Makes the next `size` bytes of allocations lie together, from the start of a page, and returns their place.
    pub fn set_aside(&self, size: usize) -> Range<usize> {
        Arena::reserve_space();
        let start = SPACE_TOP.fetch_add(size + PAGE_SIZE, Ordering::Relaxed).next_multiple_of(PAGE_SIZE);
        let free = &mut *self.0.lock().unwrap();
        (free.chunk, free.gap, free.taken) = (start..start + size, 0..0, free.taken + size);
        free.chunk.clone()
    }

    /// Returns the address of `size` zero bytes.
    pub fn allocate_zeroed(&self, size: usize, alignment: usize) -> u32 {
        let free = &mut *self.0.lock().unwrap();
        if let Some(start) = fit(&free.gap, size, alignment) {
            free.gap.start = start + size;
            return start as u32;
        }
        if fit(&free.chunk, size, alignment).is_none() {
            let chunk = take_chunk(free.taken.clamp(SMALLEST_CHUNK, LARGEST_CHUNK).max(size + alignment));
            free.taken += chunk.len();
            if chunk.start == free.chunk.end {
                free.chunk.end = chunk.end;
            } else {
                let rest = std::mem::replace(&mut free.chunk, chunk);
                free.offer_gap(rest);
            }
        }
        let start = free.chunk.start.next_multiple_of(alignment);
        free.offer_gap(free.chunk.start..start);
        free.chunk.start = start + size;
        start as u32
    }

    pub fn allocate<T>(&self, value: T) -> Ptr<T> {
        let address = self.allocate_zeroed(size_of::<T>(), align_of::<T>());
        // SAFETY: the memory is fresh, large enough and aligned, and holds a `T` once written.
        unsafe {
            (address as usize as *mut T).write(value);
            Ptr::from_address(address)
        }
    }

    /// Allocates a slice whose elements are made from their indices.
    pub fn allocate_with<T>(&self, length: usize, mut element: impl FnMut(usize) -> T) -> Slice<T> {
        if length == 0 {
            return Slice::EMPTY;
        }
        let start = self.allocate_zeroed(length * size_of::<T>(), align_of::<T>()) as usize as *mut T;
        for index in 0..length {
            // SAFETY: the element is within the fresh allocation.
            unsafe { start.add(index).write(element(index)) };
        }
        // SAFETY: all elements have been written.
        Slice::of(unsafe { std::slice::from_raw_parts(start, length) })
    }

    pub fn copy<T: Copy>(&self, elements: &[T]) -> Slice<T> {
        self.allocate_with(elements.len(), |index| elements[index])
    }

    pub fn collect<T>(&self, mut elements: impl Iterator<Item = T> + Clone) -> Slice<T> {
        self.allocate_with(elements.clone().count(), |_| elements.next().expect("a clone yields as many"))
    }

    /// Allocates bytes that are the caller's alone until it makes a [`Slice`] of them.
    pub fn allocate_bytes(&self, length: usize) -> &'static mut [u8] {
        let start = self.allocate_zeroed(length.max(1), 1) as usize as *mut u8;
        // SAFETY: the memory is fresh and zero, and is handed out once.
        unsafe { std::slice::from_raw_parts_mut(start, length) }
    }
}

impl FreeSpace {
    fn offer_gap(&mut self, gap: Range<usize>) {
        if gap.len() > self.gap.len() {
            self.gap = gap;
        }
    }
}

fn fit(range: &Range<usize>, size: usize, alignment: usize) -> Option<usize> {
    let start = range.start.next_multiple_of(alignment);
    (start + size.max(1) <= range.end).then_some(start)
}

fn take_chunk(size: usize) -> Range<usize> {
    Arena::reserve_space();
    let size = size.next_multiple_of(SMALLEST_CHUNK);
    let start = SPACE_TOP.fetch_add(size, Ordering::Relaxed);
    assert!(start + size <= METADATA.end, "out of memory for class metadata");
    if size >= POPULATED_CHUNK {
        let first_page = start - start % PAGE_SIZE;
        // SAFETY: the range is mapped, and populating it changes no contents. An old kernel refuses, which is harmless.
        unsafe { libc::madvise(first_page as *mut _, start + size - first_page, libc::MADV_POPULATE_WRITE) };
    }
    start..start + size
}
