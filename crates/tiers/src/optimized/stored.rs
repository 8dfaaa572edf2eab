//! Where the cache meets the life of optimized code.

use calix_runtime::{Counter, MethodRef, Thread, flags};
use calix_store::Stage;

pub use super::compile::contain;
pub use super::history::all_failed_guesses;
use super::history::{self, Status};
use super::{Code, Entry, promotion, queue};
use crate::cache;
use crate::host::Product;
use crate::listener::{CacheVerdict, CompilationId, EventKind};

/// The place for the code of a method, or of one of its loops.
#[derive(Clone, Copy)]
pub struct Slot(Entry);

pub enum Vacancy {
    Open,
    Filled,
    /// The optimizer is at work on it, or has given it up.
    Closed,
}

impl Slot {
    pub fn new(method: MethodRef, osr_bci: Option<u32>) -> Self {
        Self(Entry { method, osr_bci, guest: None })
    }

    pub fn method(self) -> MethodRef {
        self.0.method
    }

    pub fn vacancy(self) -> Vacancy {
        match history::status(self.0) {
            Status::Uncompiled => Vacancy::Open,
            Status::Current(_) => Vacancy::Filled,
            Status::Pending | Status::GivenUp => Vacancy::Closed,
        }
    }

    /// Installs stored code, unless other code has come first or a dependency does not hold.
    pub fn fill(self, t: &mut Thread, id: CompilationId, product: Product, stage: Stage) -> bool {
        let (entry, size) = (self.0, product.code.bytes.len());
        // A class may have been redefined during the check.
        let is_wanted = cache::is_open() && (stage != Stage::Unprofiled || promotion::admit(entry.method, id));
        if !is_wanted || !history::claim(entry) {
            product.tables.free(t);
            return false;
        }
        if Code::install(t, id, entry, product).is_err() {
            history::settle(entry, Status::Uncompiled);
            self.tell(id, || CacheVerdict::Refused("a class or a call site's target contradicts it".to_owned()));
            return false;
        }
        Counter::CacheHits.increment();
        entry.log(format_args!("optimized: {size} bytes of code from the cache"));
        if stage == Stage::Provisional {
            queue::improve_later(entry, id);
        }
        true
    }

    pub fn tell(self, id: CompilationId, verdict: impl Fn() -> CacheVerdict) {
        if flags().print_compilation {
            self.0.log(verdict());
        }
        self.0.tell(id, || EventKind::Cache(verdict()));
    }
}
