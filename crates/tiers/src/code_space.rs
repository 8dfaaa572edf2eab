//! The memory of all generated code.
//!
//! Code is installed as blobs: a [`Blob`] record, then the instructions. A table with one entry for each granule of the
//! space leads from any address to its blob without a lock, so a signal handler may ask. Nothing here is written after
//! installation: counters and caches lie in metadata, away from the cache lines of instructions.

use std::fmt::{self, Display};
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use calix_dumps::SourceMap;
use calix_layout::space::CODE;
use calix_runtime::{FreeSpace, MethodRef};

use crate::{native_tools, optimized};

/// The instructions of a blob start on this boundary.
const GRANULE: usize = calix_code::CODE_ALIGNMENT;
const HEADER_SIZE: usize = 32;
/// The part of the space that is divided into granules.
const BLOBS: Range<usize> = CODE.start + GRANULE - HEADER_SIZE..CODE.end - HEADER_SIZE;

static BLOB_OF_GRANULE: [AtomicU32; (CODE.end - CODE.start) / GRANULE] = [const { AtomicU32::new(0) }; _];
static FREE_SPACE: Mutex<FreeSpace> = Mutex::new(FreeSpace::new());
/// The lower tiers' code for methods that can be unloaded.
static MORTAL: Mutex<Vec<(MethodRef, &'static Blob)>> = Mutex::new(Vec::new());

/// One piece of installed code.
pub struct Blob {
    pub kind: BlobKind,
    code_size: u32,
}

const _: () = assert!(size_of::<Blob>() <= HEADER_SIZE);

/// What a return address into a blob says about the frame above it.
#[derive(Clone, Copy)]
pub enum BlobKind {
    /// Code that is never the caller in a Java frame.
    Stub,
    /// The stub through which Rust calls Java.
    Entry,
    /// The stub through which Java enters a continuation.
    Mount,
    /// The stub through which Java calls a native method.
    Native,
    /// The interpreter, and the stubs that it shares with baseline code.
    Interpreter,
    Baseline(MethodRef),
    Optimized(&'static optimized::Code),
    /// A stub that has taken the place of an optimized frame's return address, which is now the frame's first word.
    Displaced,
}

impl Display for BlobKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Stub | Self::Mount | Self::Displaced => f.write_str("stub"),
            Self::Entry => f.write_str("entry stub"),
            Self::Native => f.write_str("native stub"),
            Self::Interpreter => f.write_str("interpreter"),
            Self::Baseline(method) => write!(f, "{method} [baseline]"),
            Self::Optimized(code) => write!(f, "{code} [optimized]"),
        }
    }
}

impl Blob {
    /// The blob whose granules hold `address`.
    #[inline]
    pub fn containing(address: usize) -> Option<&'static Blob> {
        let entry = BLOB_OF_GRANULE.get(address.wrapping_sub(BLOBS.start) / GRANULE)?;
        // SAFETY: an entry is zero, or was set after its blob was written; it is cleared before the blob is freed.
        unsafe { (entry.load(Ordering::Acquire) as usize as *const Blob).as_ref() }
    }

    /// The address of the first instruction.
    #[inline]
    pub fn start(&self) -> usize {
        self as *const Blob as usize + HEADER_SIZE
    }

    /// Gives the blob's memory back.
    ///
    /// # Safety
    /// No thread may run the code, return into it or use the blob again, and each must have passed a safepoint since
    /// it last could.
    pub unsafe fn free(&'static self) {
        native_tools::forget(self);
        let extent = extent(self.start() - HEADER_SIZE, self.code_size as usize);
        point_granules(&extent, 0);
        FREE_SPACE.lock().unwrap().release(extent);
    }
}

/// Room for a blob, whose address is known before its instructions are final.
#[must_use]
pub struct Reservation {
    address: usize,
    code_size: usize,
}

impl Reservation {
    /// `None` if the space is full.
    pub fn new(code_size: usize) -> Option<Self> {
        let size = extent(0, code_size).len();
        let address = FREE_SPACE.lock().unwrap().take(size)?;
        Some(Self { address, code_size })
    }

    /// Where the first instruction will be.
    pub fn start(&self) -> usize {
        self.address + HEADER_SIZE
    }

    /// Copies the code in. `name` and `source` are what profilers and debuggers show.
    pub fn install(self, kind: BlobKind, code: &[u8], name: impl Display, source: Option<&SourceMap>) -> &'static Blob {
        assert_eq!(code.len(), self.code_size);
        let record = self.address as *mut Blob;
        // SAFETY: the reserved memory is mapped, large enough and nobody else's.
        let blob = unsafe {
            record.write(Blob { kind, code_size: code.len() as u32 });
            std::ptr::copy_nonoverlapping(code.as_ptr(), self.start() as *mut u8, code.len());
            &*record
        };
        point_granules(&extent(self.address, code.len()), self.address as u32);
        native_tools::announce(blob, code, name, source);
        blob
    }
}

/// The bytes that all blobs take.
pub fn code_size() -> usize {
    BLOBS.len() - FREE_SPACE.lock().unwrap().ranges().map(|range| range.len()).sum::<usize>()
}

/// Lets the blob at `address` be freed when `method` is unloaded.
pub fn tie_to_method(address: usize, method: MethodRef) {
    if method.is_mortal() {
        MORTAL.lock().unwrap().push((method, Blob::containing(address).expect("the code is installed")));
    }
}

/// # Safety
/// As for [`Blob::free`], of each blob that is tied to a dead method.
pub unsafe fn free_code_of_dead_methods() {
    for (_, blob) in MORTAL.lock().unwrap().extract_if(.., |(method, _)| method.is_dead()) {
        // SAFETY: the caller's promise.
        unsafe { blob.free() };
    }
}

/// Maps the space.
pub fn initialize() {
    calix_runtime::reserve(CODE, true);
    FREE_SPACE.lock().unwrap().release(BLOBS);
}

/// A blob's granules. They reach past its end, where the return address of a final call points.
fn extent(address: usize, code_size: usize) -> Range<usize> {
    address..address + (HEADER_SIZE + code_size + 1).next_multiple_of(GRANULE)
}

fn point_granules(extent: &Range<usize>, blob: u32) {
    let entries = &BLOB_OF_GRANULE[(extent.start - BLOBS.start) / GRANULE..(extent.end - BLOBS.start) / GRANULE];
    entries.iter().for_each(|entry| entry.store(blob, Ordering::Release));
}
