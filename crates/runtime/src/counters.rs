//! How often the VM did things. `-XX:+PrintCounters` prints them at exit.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

macro_rules! counters {
    ($($name:ident,)*) => {
        #[derive(Clone, Copy, Debug)]
        pub enum Counter {
            $($name,)*
        }

        impl Counter {
            pub const ALL: &[Counter] = &[$(Counter::$name,)*];
        }
    };
}

counters! {
    ClassesLoaded,
    ClassesUnloaded,
    ClassesFromSnapshot,
    ClassesVerifiedEarlier,
    Safepoints,
    YoungCollections,
    FullCollections,
    ParallelCollections,
    IdleCollections,
    HeapVerifications,
    BaselineCompilations,
    OptimizedCompilations,
    OsrCompilations,
    GuestCompilations,
    FailedCompilations,
    CacheHits,
    CacheRefusals,
    OptimizedCodeBytes,
    OptimizerMicroseconds,
    OsrEntries,
    Deoptimizations,
    Invalidations,
    Redefinitions,
}

static VALUES: [AtomicU64; Counter::ALL.len()] = [const { AtomicU64::new(0) }; Counter::ALL.len()];

impl Counter {
    pub fn increment(self) {
        self.add(1);
    }

    pub fn add(self, amount: u64) {
        VALUES[self as usize].fetch_add(amount, Relaxed);
    }

    pub fn get(self) -> u64 {
        VALUES[self as usize].load(Relaxed)
    }
}
