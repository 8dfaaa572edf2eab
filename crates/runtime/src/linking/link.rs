//! Linking a class: verification, subroutines, loader constraints, the selections for its interfaces, and its methods'
//! first entries.

use std::sync::Mutex;

use super::{LinkError, constraints, failing, verification};
use crate::classes::names;
use crate::metadata::{Body, ClassState, Failure, Method, Ptr};
use crate::{ClassRef, MethodRef, Thread, Throws};

/// Class files have had no `jsr` since this version.
const FIRST_VERSION_WITHOUT_SUBROUTINES: u16 = 51;

impl ClassRef {
    #[inline]
    pub fn link(self, t: &mut Thread) -> Throws<()> {
        if self.is_linked() { Ok(()) } else { link(t, self) }
    }
}

/// Supertypes come first. A hierarchy may be deeper than the stack.
#[cold]
fn link(t: &mut Thread, class: ClassRef) -> Throws<()> {
    let mut pending = vec![class];
    while let Some(&class) = pending.last() {
        let waiting = pending.len();
        pending.extend(class.superclass.iter().chain(&*class.interfaces).filter(|parent| !parent.is_linked()).rev());
        if pending.len() == waiting && pending.pop().is_some_and(|class| !class.is_linked()) {
            link_alone(t, class)?;
        }
    }
    Ok(())
}

/// Threads may race through all but the last step, and come to the same results.
fn link_alone(t: &mut Thread, class: ClassRef) -> Throws<()> {
    if verification::is_needed(class) {
        verification::verify_own_file(t, class)?;
    }
    let bodies = bodies_without_subroutines(class).map_err(|error| t.throw(error.exception_class(), &error.message))?;
    constrain_overrides(t, class)?;
    select_interface_methods(t, class)?;

    static LAST_STEP: Mutex<()> = Mutex::new(());
    let _alone = LAST_STEP.lock().unwrap();
    if !class.is_linked() {
        bodies.into_iter().for_each(|(method, body)| method.body.set(body));
        class.methods.pointers().for_each(failing::make_callable);
        class.set_state(ClassState::Linked);
    }
    Ok(())
}

fn bodies_without_subroutines(class: ClassRef) -> Result<Vec<(MethodRef, Ptr<Body>)>, calix_classfile::Error> {
    let (arena, mut bodies) = (class.arena(), Vec::new());
    if class.major_version >= FIRST_VERSION_WITHOUT_SUBROUTINES {
        return Ok(bodies);
    }
    let file = class.file();
    for (method, body) in class.methods.pointers().filter_map(|method| Some((method, method.body()?))) {
        let parsed = file.methods[usize::from(method.index)].code.iter();
        let variables: Vec<_> = parsed.flat_map(|code| code.local_variables()).collect();
        if let Some(body) = body.without_subroutines(arena, &variables)? {
            bodies.push((method, arena.allocate(body)));
        }
    }
    Ok(bodies)
}

fn constrain_overrides(t: &mut Thread, class: ClassRef) -> Throws<()> {
    let inherited = class.superclass.map_or(&[][..], ClassRef::vtable);
    for (&overridden, &method) in inherited.iter().zip(class.vtable()).filter(|(old, new)| old != new) {
        let parent = overridden.holder;
        constraints::impose(t, method.descriptor, class.loader, parent.loader).map_err(|name| {
            LinkError::linkage(format!(
                "loader constraint violation for class {class}: when selecting overriding method '{}' the class loader {} of \
                 the selected method's type {class}, and the class loader {} for its super type {parent} have different Class \
                 objects for the type {} used in the signature ({}; {})",
                method.external_name(),
                class.loader.name_and_id,
                parent.loader.name_and_id,
                name.dotted(),
                names::origin_with_parent(class),
                names::origin_with_parent(parent),
            ))
            .throw(t)
        })?;
    }
    Ok(())
}

fn select_interface_methods(t: &mut Thread, class: ClassRef) -> Throws<()> {
    for &interface in class.all_interfaces.iter() {
        let Some(selections) = class.selections(interface) else { continue };
        for method in interface.methods.pointers().filter(|method| method.dispatch_index != Method::NOT_DISPATCHED) {
            let selected = selection(class, method);
            if selected.body().is_some() || selected.is_native() {
                constrain_selection(t, class, method, selected)?;
            }
            selections[method.dispatch_index as usize].fill(selected);
        }
    }
    Ok(())
}

/// What `invokeinterface` runs for `method` on an instance of `class` (JVMS 5.4.6). If it must fail, a method that does.
fn selection(class: ClassRef, method: MethodRef) -> MethodRef {
    let mut declared = class.ancestry().filter_map(|holder| holder.declared_method(method.name, method.descriptor));
    match declared.find(|candidate| candidate.can_override()) {
        Some(found) if found.is_public() => found,
        Some(_) => failing::stand_in(class, method, Failure::NotPublic),
        None => match class.default_methods(method.name, method.descriptor)[..] {
            [only] => only,
            [] if method.is_abstract() => method,
            [] => class.maximally_specific(method.name, method.descriptor)[0],
            _ => failing::stand_in(class, method, Failure::ConflictingDefaults),
        },
    }
}

fn constrain_selection(t: &mut Thread, class: ClassRef, method: MethodRef, selected: MethodRef) -> Throws<()> {
    let (interface, holder) = (method.holder, selected.holder);
    constraints::impose(t, method.descriptor, holder.loader, interface.loader).map_err(|name| {
        LinkError::linkage(format!(
            "loader constraint violation in interface itable initialization for class {class}: when selecting method '{}' the \
             class loader {} for super interface {interface}, and the class loader {} of the selected method's {}, {holder} \
             have different Class objects for the type {} used in the signature ({}; {})",
            method.external_name(),
            interface.loader.name_and_id,
            holder.loader.name_and_id,
            names::kind_of(holder),
            name.dotted(),
            names::origin_with_parent(interface),
            names::origin_with_parent(holder),
        ))
        .throw(t)
    })
}
