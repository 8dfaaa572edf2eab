//! Address space from the kernel. Reserving costs nothing; a page takes memory when it is first touched.

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU16, AtomicU32, AtomicU64};

use calix_layout::space::PAGE;

pub(crate) const HUGE_PAGE: usize = 2 << 20;

/// The size of the processor's last cache, or a usual one if the system does not know.
pub(crate) fn cache_size() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    let size = unsafe { libc::sysconf(libc::_SC_LEVEL3_CACHE_SIZE) };
    usize::try_from(size).ok().filter(|&size| size != 0).unwrap_or(16 << 20)
}

/// A range of zeroed, writable addresses, which is unmapped on drop.
pub(crate) struct Mapping(Range<usize>);

impl Mapping {
    pub fn at(range: Range<usize>) -> io::Result<Mapping> {
        Mapping::new(range.start, range.len(), libc::MAP_FIXED_NOREPLACE)
    }

    pub fn anywhere(size: usize) -> io::Result<Mapping> {
        Mapping::new(0, size, 0)
    }

    fn new(address: usize, size: usize, placement: i32) -> io::Result<Mapping> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | placement;
        // SAFETY: without `MAP_FIXED`, no existing mapping is replaced.
        let start = unsafe { libc::mmap(address as *mut _, size, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        Ok(Mapping(start as usize..start as usize + size))
    }

    #[inline]
    pub fn start(&self) -> usize {
        self.0.start
    }

    /// Asks for transparent huge pages, which a kernel is free to refuse.
    pub fn prefer_huge_pages(&self, range: Range<usize>) {
        self.advise(range, libc::MADV_HUGEPAGE);
    }

    /// Gives the whole pages within `range` back to the kernel. They read as zero afterwards.
    pub fn release(&self, range: Range<usize>) {
        self.advise(range, libc::MADV_DONTNEED);
    }

    /// Has another thread ask the kernel for these pages, which changes none of their bytes. It may do nothing.
    pub fn fetch_in_background(&self, range: Range<usize>) {
        assert!(self.0.start <= range.start && range.end <= self.0.end);
        // A page at a time, since no other thread can map memory meanwhile.
        let fetch = |page: usize| {
            // SAFETY: the advice changes no contents, whatever is mapped there by now.
            unsafe { libc::madvise(page as *mut _, HUGE_PAGE, libc::MADV_POPULATE_WRITE) };
        };
        let thread = std::thread::Builder::new().name("page-fetcher".into());
        let _goes_without = thread.spawn(move || range.step_by(HUGE_PAGE).for_each(fetch));
    }

    /// Gives all pages back.
    pub fn clear(&self) {
        self.release(self.0.clone());
    }

    fn advise(&self, range: Range<usize>, advice: i32) {
        let pages = range.start.next_multiple_of(PAGE)..range.end / PAGE * PAGE;
        if !pages.is_empty() {
            assert!(self.0.start <= pages.start && pages.end <= self.0.end);
            // SAFETY: the pages are ours, and no Rust reference points into a mapping.
            unsafe { libc::madvise(pages.start as *mut _, pages.len(), advice) };
        }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the range is ours.
        unsafe { libc::munmap(self.0.start as *mut _, self.0.len()) };
    }
}

/// A zeroed array of integers that takes memory only where it is used.
pub(crate) struct Table<T> {
    mapping: Mapping,
    length: usize,
    element: std::marker::PhantomData<T>,
}

/// A type for which zero bytes are a value.
pub(crate) trait Integer {}

impl Integer for AtomicU16 {}
impl Integer for AtomicU32 {}
impl Integer for AtomicU64 {}

impl<T: Integer> Table<T> {
    pub fn new(length: usize) -> io::Result<Table<T>> {
        let mapping = Mapping::anywhere((length * size_of::<T>()).next_multiple_of(PAGE))?;
        Ok(Table { mapping, length, element: std::marker::PhantomData })
    }

    /// Asks for huge pages for the first `length` elements, except where a table that is little used would pay.
    pub fn prefer_huge_pages(&self, length: usize) {
        let start = self.mapping.start();
        self.mapping.prefer_huge_pages(start + HUGE_PAGE / 2..start + length * size_of::<T>());
    }

    /// Zeroes the table and gives its memory back.
    pub fn clear(&mut self) {
        self.mapping.clear();
    }
}

impl<T> std::ops::Deref for Table<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: the mapping holds `length` elements, and zero is an integer.
        unsafe { std::slice::from_raw_parts(self.mapping.start() as *const T, self.length) }
    }
}
