//! Code that has inlined, summarized or called a method which an agent has since replaced.

use calix_runtime::Thread;

use super::{Code, Entry, code, dependencies, history};
use crate::host::Tables;

/// Invalidates all such code. The caller holds the hierarchy lock.
pub fn methods_replaced(t: &mut Thread) {
    // Code that is retired between the two looks is seen by both.
    let mut codes: Vec<&'static Code> = [history::current_code(), code::retired()].concat();
    codes.retain(|code| is_outdated(code.entry, &code.tables));
    if !codes.is_empty() {
        dependencies::invalidate(t, &codes, "a class was redefined");
    }
}

pub(super) fn is_outdated(entry: Entry, tables: &Tables) -> bool {
    tables.methods.iter().any(|method| method.is_replaced()) || entry.guest.is_none() && entry.method.is_replaced()
}
