//! Code that has inlined, summarized or called a method which an agent has since replaced.

use calix_runtime::Thread;

use super::{Entry, dependencies};
use crate::host::Tables;

/// Invalidates all such code. The caller holds the hierarchy lock.
pub fn methods_replaced(t: &mut Thread) {
    dependencies::invalidate_if(t, "a class was redefined", |code| is_outdated(code.entry, &code.tables));
}

pub(super) fn is_outdated(entry: Entry, tables: &Tables) -> bool {
    tables.methods.iter().any(|method| method.is_replaced()) || entry.guest.is_none() && entry.method.is_replaced()
}
