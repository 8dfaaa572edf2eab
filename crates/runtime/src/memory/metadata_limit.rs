//! Running out of space for metadata is an `OutOfMemoryError`.
//!
//! Arenas cannot fail, since most of their callers cannot throw. Instead, whatever a program can ask for without end
//! checks for room first, and stops well short of the end of the space. The rest is left for what the classes that
//! exist may still need, and for the boot classes that handle the error.

use calix_heap::Effort;
use calix_layout::space::METADATA;

use super::out_of_memory::Shortage;
use crate::classes::is_unloading;
use crate::metadata::Arena;
use crate::{LoaderRef, Thread, Throws, flags};

/// Kept from new classes, for the methods of the others.
const KEPT_FROM_CLASSES: usize = 256 << 20;
/// Kept from methods too, for constants, profiles and reference maps.
const KEPT_FROM_METHODS: usize = 96 << 20;
/// Kept in one piece, since the holes that unloaded classes leave may all be small.
const KEPT_WHOLE: usize = 32 << 20;

/// The size of all metadata past which no class is defined.
pub fn metadata_limit() -> usize {
    (METADATA.len() - KEPT_FROM_CLASSES).min(flags().max_metadata_size)
}

impl Thread {
    /// Throws unless `loader` may take about `size` bytes for a new class. It unloads others first, if need be.
    pub fn reserve_for_class(&mut self, loader: LoaderRef, size: usize) -> Throws<()> {
        let limit = metadata_limit();
        self.unload_before_growing(size);
        if !has_room(limit, loader, size) && is_unloading() {
            self.collect_now(Effort::Exhaustive, "Metadata GC Clear Soft References");
            self.free_dead_classes();
        }
        self.reserve_below(limit, loader, size)
    }

    /// The same for preparing a method to run. It reaches a safepoint only if it throws.
    pub fn reserve_for_method(&mut self, loader: LoaderRef, size: usize) -> Throws<()> {
        self.reserve_below(METADATA.len() - KEPT_FROM_METHODS, loader, size)
    }

    fn reserve_below(&mut self, limit: usize, loader: LoaderRef, size: usize) -> Throws<()> {
        if has_room(limit, loader, size) { Ok(()) } else { Err(self.throw_out_of_memory(Shortage::Metadata)) }
    }
}

fn has_room(limit: usize, loader: LoaderRef, size: usize) -> bool {
    loader.is_boot() || Arena::total_size() + size <= limit && KEPT_WHOLE + size <= Arena::untouched_size()
}
