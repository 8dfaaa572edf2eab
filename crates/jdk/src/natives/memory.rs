//! `java.lang.ref`, and what `Runtime` says about the heap.

use calix_runtime::{Handle, Thread, flags, memory, well_known};

use super::Natives;
use crate::options::options;

pub(super) const NATIVES: &[Natives] = &[
    natives!("java/lang/Runtime" {
        "freeMemory" => free_memory,
        "totalMemory" => |_: &mut Thread, _: Handle| memory::usage().capacity as i64,
        "maxMemory" => |_: &mut Thread, _: Handle| memory::usage().max as i64,
        "gc" => collect,
    }),
    natives!("java/lang/ref/Reference" {
        "getAndClearReferencePendingList" => |t: &mut Thread| memory::take_pending_references(t),
        "hasReferencePendingList" => |_: &mut Thread| memory::has_pending_references(),
        "waitForReferencePendingList" => memory::await_pending_references,
        "refersTo0" => refers_to,
        "clear0" => clear,
    }),
    natives!("java/lang/ref/PhantomReference" {
        "refersTo0" => refers_to,
        "clear0" => clear,
    }),
    natives!("java/lang/ref/Finalizer" {
        "isFinalizationEnabled" => |_: &mut Thread| flags().finalization,
        // The report is for the flight recorder alone.
        "reportComplete" => |_: &mut Thread, _: Option<Handle>| (),
    }),
];

fn free_memory(_: &mut Thread, _runtime: Handle) -> i64 {
    let usage = memory::usage();
    (usage.capacity - usage.used) as i64
}

fn collect(t: &mut Thread) {
    if !options().ignore_explicit_gc {
        t.collect_garbage();
    }
}

fn refers_to(t: &mut Thread, reference: Handle, object: Option<Handle>) -> bool {
    reference.obj(t).get_ref(well_known().reference_referent) == object.map(|object| object.obj(t))
}

fn clear(t: &mut Thread, reference: Handle) {
    reference.obj(t).set_ref(well_known().reference_referent, None);
}
