//! Finding, defining and initializing classes. `docs/classes.md` follows one through its life.

mod arrays;
mod boot_path;
mod build;
mod define;
mod field_layout;
mod hierarchy;
mod initialize;
mod load;
mod mirror;
mod modules;
pub mod names;
mod outline;
mod record;
mod redefine;
mod reflected_pool;
mod transform;
mod unload;
mod well_known;

pub use boot_path::{BootPath, append_to_boot_path, open as open_boot_path};
pub use define::{Definition, define_class};
pub use hierarchy::{loaded_classes, loaded_classes_from, lock_hierarchy};
pub(crate) use hierarchy::{restore_hierarchy, stash_hierarchy};
pub(crate) use load::load_class_or_take_known;
pub use load::{boot_class, find_loaded_class, load_class, load_type, try_load_class};
pub use modules::{ModuleDefinition, define_boot_unnamed_module, define_module};
pub use redefine::{Redefinition, redefine};
pub use transform::{Candidate, Transformed, install_transformer};
pub(crate) use unload::add_weakly;
pub use unload::{all_methods, is_unloading, stop_unloading};
pub use well_known::{WellKnown, well_known};

use crate::{Thread, Throws};

/// Opens the boot class path and loads the well-known classes. The heap and the engine must exist. Runs no Java code.
pub fn bootstrap(t: &mut Thread, path: BootPath) -> Throws<()> {
    boot_path::open(path);
    well_known::load(t)?;
    let classes = hierarchy::all_classes();
    classes.iter().try_for_each(|&class| mirror::create(t, class, &Definition::default()))?;
    // The VM makes instances of these without initializing them.
    classes.iter().try_for_each(|class| class.link(t))
}
