//! Code that may have taken a final field for a constant, which the program is about to write.

use calix_runtime::classes::lock_hierarchy;
use calix_runtime::{FieldRef, Thread};

use super::dependencies;
use crate::cache;

/// Invalidates all code that knows the field's class.
pub fn final_exposed(t: &mut Thread, field: FieldRef) {
    let _hierarchy = lock_hierarchy(t);
    cache::restart_trials();
    dependencies::invalidate_if(t, "a final field may be written", |code| code.tables.classes.contains(&field.holder));
}
