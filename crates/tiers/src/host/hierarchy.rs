//! Facts that the classes loaded so far make true. The same code finds each and checks it again later.

use std::sync::atomic::Ordering::Acquire;

use calix_code::Dependency;
use calix_runtime::classes::well_known;
use calix_runtime::metadata::MethodKind;
use calix_runtime::{ClassRef, MethodRef, Thread};

use super::Tables;

/// A type with more subtypes than this is not searched.
const MAX_SUBTYPES: usize = 200;

/// Whether a fact that code relies on is still true. The caller holds the hierarchy lock.
pub fn holds(t: &Thread, dependency: &Dependency, tables: &Tables) -> bool {
    let class = |id: calix_code::ClassId| tables.classes[id.index()];
    match *dependency {
        Dependency::LeafClass(leaf) => is_leaf(class(leaf)),
        Dependency::UniqueMethod { context, method } => {
            let method = tables.methods[method.index()];
            unique_method(class(context), method).map(MethodRef::current) == Some(method)
        }
        Dependency::CallSiteTarget { call_site, target } => {
            let [call_site, target] = [call_site, target].map(|id| tables.objects[id.index()].get(t));
            call_site.is_some_and(|call_site| call_site.get_ref(well_known().call_site_target) == target)
        }
    }
}

pub(super) fn is_leaf(class: ClassRef) -> bool {
    !class.is_array() && !class.is_abstract() && class.superclass.is_some() && class.direct_subtypes().next().is_none()
}

/// The one method that a dispatched call of `method` selects in all the classes that are subtypes of `context`.
pub(super) fn unique_method(context: ClassRef, method: MethodRef) -> Option<MethodRef> {
    let is_in_class = !method.holder.is_interface() && context.is_subtype_of(method.holder);
    let inherited = if is_in_class { context.select(method) } else { None };
    if let Some(inherited) = inherited.filter(|&found| is_runnable(found) && !found.holder.is_interface())
        && !inherited.overridden.load(Acquire)
    {
        return Some(inherited);
    } else if context.is_array() || context == well_known().object {
        return None;
    }
    let (mut work, mut unique) = (vec![context], None);
    for _ in 0..MAX_SUBTYPES {
        let Some(class) = work.pop() else { return unique.filter(|&found| is_runnable(found)) };
        work.extend(class.direct_subtypes());
        if !class.is_abstract() && !class.is_interface() {
            let selected = class.select(method)?;
            if *unique.get_or_insert(selected) != selected {
                return None;
            }
        }
    }
    None
}

/// The methods of a class that is not linked have no entry, and are not verified.
pub(super) fn is_runnable(method: MethodRef) -> bool {
    method.holder.is_linked() && !matches!(method.kind, MethodKind::Failing(_))
}
