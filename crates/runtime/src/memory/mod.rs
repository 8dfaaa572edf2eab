//! The heap, joined to threads and classes: allocation, copying, collection and reference objects.

mod allocate;
mod collect;
mod copy;
mod critical;
mod history;
mod hprof;
mod idle;
mod inspection;
mod metadata_limit;
mod out_of_memory;
mod references;
mod roots;
mod snapshot;

use std::cell::{Cell, RefCell};
use std::io;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use calix_heap::{Config, Heap, Tlab, TlabHistory};
pub use calix_heap::{Pauses, Statistics, Usage};

pub use self::copy::copy_array_elements;
pub use self::history::{CollectionRecord, history};
pub use self::metadata_limit::metadata_limit;
pub use self::out_of_memory::prepare_errors;
pub use self::references::{await_pending_references, has_pending_references, take_pending_references};
pub(crate) use self::snapshot::{adopt, freeze};
use crate::{Thread, World, flags};

/// The smallest limit under which the JDK can boot.
const MIN_HEAP_SIZE: usize = 2 << 20;

static HEAP: OnceLock<Heap> = OnceLock::new();

/// Reserves the heap that the flags ask for. A limit beyond the reach of references is lowered to it.
pub fn initialize() -> io::Result<()> {
    let flags = flags();
    let max_size = flags.max_heap_size.unwrap_or(usize::MAX).clamp(MIN_HEAP_SIZE, Config::MAX_SIZE);
    let max_size = max_size.next_multiple_of(calix_layout::space::PAGE);
    let heap = Heap::reserve(Config {
        max_size,
        initial_size: flags.initial_heap_size.unwrap_or(0).min(max_size),
        young_size: flags.young_size,
        verify: flags.verify_after_gc,
    })?;
    HEAP.set(heap).map_err(|_| io::ErrorKind::AlreadyExists.into())
}

/// The heap's sizes. Only a thread that is in the VM may ask, or it could wait for a whole collection.
pub fn usage() -> Usage {
    heap().usage()
}

pub fn statistics() -> Statistics {
    heap().statistics()
}

#[inline]
fn heap() -> &'static Heap {
    HEAP.get().expect("the heap is reserved first")
}

/// A thread's part in managing memory, beyond its buffer.
#[derive(Default)]
pub(crate) struct Allocator {
    history: RefCell<TlabHistory>,
    /// How many JNI critical sections the thread is in.
    critical_depth: Cell<u32>,
    is_making_error: Cell<bool>,
}

/// The bytes that threads which have ended had allocated.
static ALLOCATED_EARLIER: AtomicU64 = AtomicU64::new(0);

impl Drop for Allocator {
    fn drop(&mut self) {
        ALLOCATED_EARLIER.fetch_add(self.history.get_mut().allocated_bytes(&Tlab::default()), Relaxed);
    }
}

impl World<'_> {
    /// The bytes that all threads have allocated, living or not.
    pub fn allocated_bytes(&self) -> u64 {
        // A thread that is just ending is in neither part of the sum.
        static HIGHEST: AtomicU64 = AtomicU64::new(0);
        let total = ALLOCATED_EARLIER.load(Relaxed) + self.threads().map(Thread::allocated_bytes).sum::<u64>();
        HIGHEST.fetch_max(total, Relaxed).max(total)
    }
}

impl Thread {
    /// The bytes that the thread has allocated in its life. Another thread must stop the world to ask.
    pub fn allocated_bytes(&self) -> u64 {
        self.with_buffer(|tlab, history| history.allocated_bytes(tlab))
    }

    pub(crate) fn retire_allocation_buffer(&self) {
        self.with_buffer(Tlab::retire);
    }

    fn with_buffer<R>(&self, body: impl FnOnce(&mut Tlab, &mut TlabHistory) -> R) -> R {
        let mut history = self.allocator.history.borrow_mut();
        // SAFETY: the thread is the caller or is stopped, so no generated code uses the buffer; the borrow of the
        // history rules out a second reference from here.
        body(unsafe { &mut *self.tlab.get() }, &mut history)
    }
}
