//! Saving the whole VM, and mapping it again in another process. `docs/startup.md` has the design.
//!
//! Metadata, root cells and the heap lie at fixed addresses, so nothing is relocated. What is left out is whatever
//! belongs to a process: threads, machine code, and the addresses of native functions.

mod carried;
mod places;
mod rewind;

use calix_archive::{Archive, Builder, Refusal};
use calix_layout::space::{HEAP, METADATA};

pub use self::carried::{Plain, Stash, plain};
pub use self::places::begin_draft;
pub(crate) use self::places::{cold_arena, is_draft};
pub use self::rewind::{Fate, Rewinding};
use crate::metadata::Arena;
use crate::objects::{intern, root};
use crate::{MethodRef, World, classes, linking, memory};

const STATICS: &str = "statics";
const OBJECTS: &str = "heap";
const OBJECT_INDEX: &str = "heap index";
const CELLS: [&str; 2] = ["strong roots", "weak roots"];
const WRITABLE: i32 = libc::PROT_READ | libc::PROT_WRITE;

/// The bytes of heap that the snapshot's objects take.
pub fn heap_size(archive: &Archive) -> usize {
    archive.sections().find(|&(name, _)| name == OBJECTS).map_or(0, |(_, length)| length)
}

/// Every method that can be called, those that the VM has made among them. Some come more than once.
pub fn all_methods() -> impl Iterator<Item = MethodRef> {
    let of_classes = classes::loaded_classes().into_iter().filter(|class| class.is_linked()).flat_map(|class| {
        let selections = class.all_interfaces.as_slice().iter().filter_map(move |&it| class.selections(it)).flatten();
        let in_tables = class.vtable().iter().copied().chain(selections.filter_map(|selection| selection.get()));
        class.methods.pointers().chain(in_tables.filter(move |method| method.holder == class))
    });
    of_classes.chain(linking::primitive_methods())
}

/// Adds the VM's sections. The engine must have taken its addresses out of the metadata.
///
/// # Safety
/// The world must never start again, since the threads' references are left dangling. No stopped thread may be in
/// the middle of anything but waiting for work.
pub unsafe fn save(world: &World<'_>, archive: &mut Builder<'static>) {
    assert!(cold_arena().is_some(), "only a draft is saved, since its classes are all permanent");
    // SAFETY: passed on to the caller.
    let heap = unsafe { memory::freeze(world) };
    intern::stash(world.caller());
    linking::stash_primitive_methods();
    classes::stash_hierarchy();

    // SAFETY: these ranges are mapped for good, and nothing changes them any more.
    let bytes =
        |range: std::ops::Range<usize>| unsafe { std::slice::from_raw_parts(range.start as *const u8, range.len()) };
    let metadata = bytes(METADATA.start..Arena::permanent_end());
    let runs = places::used_runs(metadata);
    Arena::note_unused(metadata.len() - runs.iter().map(|run| run.len()).sum::<usize>());
    runs.into_iter().for_each(|run| archive.add(&places::name_of(run), run));
    // SAFETY: as above.
    archive.add(STATICS, unsafe { &*carried::section() }.to_vec());
    archive.add(OBJECTS, bytes(heap.objects));
    archive.add(OBJECT_INDEX, heap.index);
    CELLS.iter().zip(root::used_cells()).for_each(|(name, cells)| archive.add(name, bytes(cells)));
}

/// Makes the snapshot this process's VM. After an error, the process can only end.
///
/// # Safety
/// This build of Calix wrote the archive, and it is undamaged. The heap is reserved, and is large enough. Nothing
/// else of the runtime has been used, and no other thread uses it.
pub unsafe fn restore(archive: &Archive) -> Result<(), Refusal> {
    assert_eq!(Arena::total_size(), 0, "a snapshot is restored before any metadata is made");
    Arena::reserve_space();
    root::reserve_cells();
    // SAFETY: the places are reserved and unused, and the same build has laid the `static`s out.
    unsafe {
        (*carried::section()).copy_from_slice(archive.bytes(STATICS)?);
        for (name, address) in archive.sections().filter_map(|(name, _)| Some((name, places::address_in(name)?))) {
            archive.map_at(name, address, WRITABLE)?;
        }
        let [strong, weak] = root::used_cells().map(|cells| cells.start);
        root::adopt_cells([archive.map_at(CELLS[0], strong, WRITABLE)?, archive.map_at(CELLS[1], weak, WRITABLE)?]);
        memory::adopt(archive.map_at(OBJECTS, HEAP.start, WRITABLE)?, archive.bytes(OBJECT_INDEX)?);
    }
    linking::restore_primitive_methods();
    classes::restore_hierarchy();
    Ok(())
}
