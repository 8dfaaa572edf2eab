//! Where a snapshot's metadata lies.
//!
//! A start pays for each page that it touches, and the kernel maps a touched page's neighbours too. So a VM that is to
//! be saved keeps each kind of metadata in a large range of its own. What is left of the ranges is not saved.

use std::sync::OnceLock;

use calix_layout::space::PAGE;

use crate::metadata::Arena;
use crate::{LoaderRef, Symbol};

const SECTION: &str = "metadata at ";
/// A run of fewer empty pages is cheaper to save than to map around.
const SMALLEST_GAP: usize = 16;

static COLD: OnceLock<Arena> = OnceLock::new();

/// Prepares a VM that will be saved. It unloads no class, since only permanent arenas are saved.
pub fn begin_draft() {
    crate::classes::stop_unloading();
    Symbol::arena().set_aside(4 << 20);
    LoaderRef::boot().arena.set_aside(8 << 20);
    COLD.get_or_init(Arena::new).set_aside(16 << 20);
}

pub(crate) fn is_draft() -> bool {
    COLD.get().is_some()
}

pub(crate) fn cold_arena() -> Option<&'static Arena> {
    COLD.get()
}

/// The parts of `space` that lie between long runs of zero pages.
pub(super) fn used_runs(space: &[u8]) -> Vec<&[u8]> {
    let used: Vec<usize> = space
        .chunks(PAGE)
        .enumerate()
        .filter(|(_, page)| **page != [0; PAGE][..page.len()])
        .map(|(index, _)| index)
        .collect();
    let runs = used.chunk_by(|before, after| after - before <= SMALLEST_GAP);
    runs.map(|pages| &space[pages[0] * PAGE..space.len().min((pages[pages.len() - 1] + 1) * PAGE)]).collect()
}

pub(super) fn name_of(run: &[u8]) -> String {
    format!("{SECTION}{:x}", run.as_ptr() as usize)
}

pub(super) fn address_in(section: &str) -> Option<usize> {
    usize::from_str_radix(section.strip_prefix(SECTION)?, 16).ok()
}
