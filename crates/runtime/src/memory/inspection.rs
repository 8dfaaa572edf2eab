//! Looking at every object in the heap. It takes a full collection first, so all of them are reachable.

use std::fmt::Write;

use calix_heap::Effort;
use rustc_hash::FxHashMap;

use super::heap;
use crate::{ClassRef, Handle, Obj, Thread, World};

/// The world, which has stayed stopped since a full collection.
pub(super) struct Inspection<'w>(pub(super) &'w World<'w>);

impl Thread {
    /// Does nothing if the thread is in a critical section.
    pub(super) fn inspect_heap<R>(
        &mut self,
        cause: &'static str,
        mut inspect: impl FnMut(&Inspection<'_>) -> R,
    ) -> Option<R> {
        self.collect_and_then(Effort::Full, cause, |world| inspect(&Inspection(world)))
    }

    /// All instances of `class` and its subtypes.
    pub fn instances_of(&mut self, class: ClassRef) -> Vec<Handle> {
        let mut instances = Vec::new();
        self.inspect_heap("Heap Inspection Initiated GC", |heap| {
            let t = heap.0.caller();
            heap.for_each_object(|object| instances.extend(object.is_instance_of(class).then(|| t.handle(object))));
        });
        instances
    }

    /// The count and the bytes of each class's instances, as `jmap -histo` prints them.
    pub fn class_histogram(&mut self) -> String {
        let mut rows = Vec::new();
        self.inspect_heap("Heap Inspection Initiated GC", |heap| {
            let mut tallies = FxHashMap::<ClassRef, (usize, usize)>::default();
            heap.for_each_object(|object| {
                let (bytes, count) = tallies.entry(object.class()).or_default();
                (*bytes, *count) = (*bytes + object.size(), *count + 1);
            });
            rows.extend(tallies.into_iter().map(|(class, (bytes, count))| (bytes, count, class.external_name())));
        });
        rows.sort_unstable_by(|a, b| b.cmp(a));
        let mut text = format!(" num     #instances         #bytes  class name\n{}\n", "-".repeat(46));
        for (rank, (bytes, count, name)) in (1..).zip(&rows) {
            writeln!(text, "{rank:4}: {count:13} {bytes:14}  {name}").expect("a string takes any text");
        }
        let (bytes, count) = rows.iter().fold((0, 0), |(bytes, count), row| (bytes + row.0, count + row.1));
        text + &format!("Total {count:13} {bytes:14}\n")
    }
}

impl<'w> Inspection<'w> {
    pub(super) fn for_each_object(&self, mut visit: impl FnMut(Obj<'w>)) {
        let t = self.0.caller();
        // SAFETY: an inspection is only made after a full collection, and the heap shows only objects.
        unsafe { heap().for_each_object(|address| Obj::from_address(t, address).into_iter().for_each(&mut visit)) }
    }
}
