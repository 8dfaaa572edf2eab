//! Bump allocation of metadata.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, Once};

use calix_layout::space::{METADATA, PAGE};

use super::{Ptr, Slice, interning, mortal};
use crate::carried;

pub(super) const SMALLEST_CHUNK: usize = 2 << 10;
const LARGEST_CHUNK: usize = 128 << 10;
/// A chunk of this size is likely to be filled, and one system call costs less than a fault for each page.
const POPULATED_CHUNK: usize = 32 << 10;

carried! {
    static SPACE_TOP: AtomicUsize = AtomicUsize::new(METADATA.start);
    /// What a snapshot's writer has set aside and left empty.
    static UNUSED: AtomicUsize = AtomicUsize::new(0);
}

pub type ArenaRef = Ptr<Arena>;

/// The memory of one loader's metadata, or of one hidden class's. It is freed whole or never, and nothing is dropped.
#[derive(Default)]
pub struct Arena(Mutex<Room>);

#[derive(Default)]
struct Room {
    chunk: Range<usize>,
    /// What the alignment of a class or the end of a chunk left over.
    gap: Range<usize>,
    /// The size of all chunks. They grow with it, so that a loader of one class wastes little.
    taken: usize,
}

impl Arena {
    pub const fn new() -> Self {
        Self(Mutex::new(Room { chunk: 0..0, gap: 0..0, taken: 0 }))
    }

    pub(super) fn starting_with(chunk: Range<usize>) -> Self {
        Self(Mutex::new(Room { taken: chunk.len(), chunk, gap: 0..0 }))
    }

    /// The bytes that all arenas together have taken, and not given back.
    pub fn total_size() -> usize {
        let unused = UNUSED.load(Ordering::Relaxed) + interning::free_size();
        Self::permanent_end() - METADATA.start - unused + mortal::size()
    }

    /// The bytes between the permanent and the mortal arenas, which either kind can take in any size.
    pub fn untouched_size() -> usize {
        mortal::floor().saturating_sub(Self::permanent_end())
    }

    pub(crate) fn note_unused(size: usize) {
        UNUSED.store(size, Ordering::Relaxed);
    }

    pub(crate) fn permanent_end() -> usize {
        SPACE_TOP.load(Ordering::SeqCst)
    }

    pub(crate) fn reserve_space() {
        static RESERVED: Once = Once::new();
        RESERVED.call_once(|| crate::reserve(METADATA, false));
    }

    /// Makes the next `size` bytes of allocations lie together, from the start of a page, and returns their place.
    pub fn set_aside(&self, size: usize) -> Range<usize> {
        Arena::reserve_space();
        let start = SPACE_TOP.fetch_add(size + PAGE, Ordering::Relaxed).next_multiple_of(PAGE);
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
            let chunk = self.take_chunk(free.taken.clamp(SMALLEST_CHUNK, LARGEST_CHUNK).max(size + alignment));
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
        if elements.is_empty() {
            return Slice::EMPTY;
        }
        let start = self.allocate_zeroed(size_of_val(elements), align_of::<T>()) as usize as *mut T;
        // SAFETY: the memory is fresh, large enough and aligned, and holds the elements once they are copied.
        Slice::of(unsafe {
            start.copy_from_nonoverlapping(elements.as_ptr(), elements.len());
            std::slice::from_raw_parts(start, elements.len())
        })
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

    fn take_chunk(&self, size: usize) -> Range<usize> {
        let (size, address) = (size.next_multiple_of(SMALLEST_CHUNK), std::ptr::from_ref(self) as usize);
        let chunk = match (mortal::floor()..METADATA.end).contains(&address) {
            // SAFETY: a mortal arena lies in itself.
            true => mortal::take_chunk(unsafe { Ptr::from_address(address as u32) }, size),
            false => take_permanent_chunk(size),
        };
        if size >= POPULATED_CHUNK {
            let first_page = chunk.start - chunk.start % PAGE;
            // SAFETY: the range is mapped, and populating it changes no contents. An old kernel refuses, which is harmless.
            unsafe { libc::madvise(first_page as *mut _, chunk.end - first_page, libc::MADV_POPULATE_WRITE) };
        }
        chunk
    }
}

impl ArenaRef {
    /// Where what running code seldom reads goes: class files, constant pools and line numbers.
    pub fn cold(self) -> &'static Arena {
        crate::snapshot::cold_arena().unwrap_or(self.get())
    }
}

impl Room {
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

fn take_permanent_chunk(size: usize) -> Range<usize> {
    Arena::reserve_space();
    let start = SPACE_TOP.fetch_add(size, Ordering::SeqCst);
    assert!(start + size <= mortal::floor(), "out of memory for class metadata");
    start..start + size
}
