//! Deriving a class from a class file (JVMS 5.3.5).

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use calix_classfile::{ClassFile, ParseOptions};

use super::build::{self, Blueprint};
use super::transform::{Candidate, Transformed, transformer};
use super::{hierarchy, is_unloading, load_class, mirror, names};
use crate::linking::{self, LinkError};
use crate::metadata::{ArenaRef, PackageRef, Pool};
use crate::{ClassRef, Handle, LoaderRef, Symbol, Thread, Throws, flags};

/// What `ClassLoader.defineClass` and `Lookup.defineHiddenClass` say of a class besides its bytes.
#[derive(Clone, Copy, Default)]
pub struct Definition {
    /// The name that the file must have or, for a hidden class, the one that replaces it.
    pub name: Option<Symbol>,
    pub protection_domain: Option<Handle>,
    pub hidden: bool,
    /// A hidden class that its loader does not keep alive.
    pub can_die_alone: bool,
    /// The host of the nest that a hidden class joins.
    pub nest_host: Option<ClassRef>,
    pub class_data: Option<Handle>,
}

/// What to do if the loader turns out to have a class of the name already.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum OnDuplicate {
    Throw,
    UseEarlier,
}

thread_local! {
    /// The classes whose supertypes this thread is loading. Java code may run while a thread's destructors do, so it has none.
    static UNDER_WAY: RefCell<ManuallyDrop<Vec<(LoaderRef, Symbol)>>> = const { RefCell::new(ManuallyDrop::new(Vec::new())) };
}

/// Defines a class from bytes that lie anywhere, and keeps it loaded until the current scope ends.
pub fn define_class(t: &mut Thread, loader: LoaderRef, bytes: &[u8], definition: Definition) -> Throws<ClassRef> {
    t.reserve_for_class(loader, 2 * bytes.len())?;
    let own_arena = (definition.can_die_alone && is_unloading()).then(ArenaRef::new_mortal);
    let arena = own_arena.unwrap_or(loader.arena);
    let bytes = arena.cold().copy(bytes).as_slice();
    let define = |t: &mut Thread| define_in_place(t, loader, arena, bytes, &definition, OnDuplicate::Throw);
    let outcome = t.scope(|t| match loader.object.and_then(|root| root.handle(t)) {
        Some(object) if !loader.is_parallel_capable && !definition.hidden => t.synchronized(object, define),
        _ => define(t),
    });
    if let Some(arena) = own_arena {
        arena.tie_to(outcome.as_ref().map_or_else(|_| arena.new_root(None), |class| class.mirror));
    }
    let class = outcome?;
    definition.nest_host.inspect(|&host| class.keep_loaded(t, host));
    t.pin(class);
    Ok(class)
}

/// Defines a class from bytes that live as long as `arena`.
pub(super) fn define_in_place(
    t: &mut Thread,
    loader: LoaderRef,
    arena: ArenaRef,
    bytes: &'static [u8],
    definition: &Definition,
    on_duplicate: OnDuplicate,
) -> Throws<ClassRef> {
    let Transformed { once, repeatably } = match transformer().filter(|_| !definition.hidden) {
        Some(transform) => {
            let Definition { name, protection_domain, .. } = *definition;
            transform(t, Candidate { loader, name, redefined: None, protection_domain, bytes })
        }
        None => Transformed::default(),
    };
    let untransformed = once.as_deref().unwrap_or(bytes);
    let bytes = repeatably.as_ref().or(once.as_ref()).map_or(bytes, |changed| arena.copy(changed).as_slice());
    let file = parse(t, loader, bytes, definition.name, once.is_some() || repeatably.is_some())?;
    let pool = Pool::new(arena.cold(), bytes, &file.pool);
    let name = checked_name(t, loader, pool.class_name(file.this_class), definition)?;

    let (superclass, interfaces) =
        without_circularity(t, loader, name, |t| load_supertypes(t, loader, name, &file, pool))?;
    check_depth(t, name, superclass.iter().chain(&interfaces))?;
    let package = package_of(loader, name);
    let blueprint =
        Blueprint { file: &file, pool, name, loader, arena, package, superclass, interfaces: &interfaces, definition };
    let class = build::class(&blueprint);
    if repeatably.is_some() {
        class.set_untransformed_bytes(untransformed);
    }
    for &parent in class.superclass.iter().chain(&interfaces) {
        check_parent(t, class, parent).map_err(|error| error.throw(t))?;
    }
    check_final_methods(class).map_err(|error| error.throw(t))?;

    mirror::create(t, class, definition)?;
    hierarchy::add(t, class, on_duplicate)
}

pub(super) fn parse(
    t: &mut Thread,
    loader: LoaderRef,
    bytes: &'static [u8],
    name: Option<Symbol>,
    is_from_agent: bool,
) -> Throws<ClassFile<'static>> {
    let options = ParseOptions {
        name: name.map(Symbol::as_bytes),
        trusted: loader.is_boot() && !is_from_agent || linking::verdicts::is_well_formed(bytes),
        privileged: loader.is_privileged,
        may_be_contended: !flags().restrict_contended,
        enable_preview: flags().enable_preview,
    };
    ClassFile::parse(bytes, options).map_err(|error| t.throw(error.exception_class(), &error.message))
}

fn checked_name(t: &mut Thread, loader: LoaderRef, in_file: Symbol, definition: &Definition) -> Throws<Symbol> {
    let name = definition.name.unwrap_or(in_file);
    if name != in_file && !definition.hidden {
        return Err(t.throw("java/lang/NoClassDefFoundError", format!("{name} (wrong name: {in_file})")));
    }
    if !loader.is_privileged && name.starts_with(b"java/") {
        let package = names::package_of(name).dotted();
        let message = format!(
            "Class loader (instance of): {} tried to load prohibited package name: {package}",
            loader.name_and_id
        );
        return Err(t.throw("java/lang/SecurityException", message));
    }
    Ok(name)
}

fn package_of(loader: LoaderRef, class: Symbol) -> PackageRef {
    loader.package(*names::package_of(class), loader.unnamed_module())
}

fn without_circularity<R>(
    t: &mut Thread,
    loader: LoaderRef,
    name: Symbol,
    load: impl FnOnce(&mut Thread) -> Throws<R>,
) -> Throws<R> {
    if UNDER_WAY.with_borrow(|classes| classes.contains(&(loader, name))) {
        return Err(t.throw("java/lang/ClassCircularityError", name.to_string()));
    }
    UNDER_WAY.with_borrow_mut(|classes| classes.push((loader, name)));
    let result = load(t);
    UNDER_WAY.with_borrow_mut(|classes| {
        classes.pop();
        if classes.is_empty() {
            classes.shrink_to_fit();
        }
    });
    result
}

/// The superclass, which for an interface is `Object`, and the direct superinterfaces.
fn load_supertypes(
    t: &mut Thread,
    loader: LoaderRef,
    name: Symbol,
    file: &ClassFile,
    pool: Pool,
) -> Throws<(Option<ClassRef>, Vec<ClassRef>)> {
    let mut interfaces = Vec::with_capacity(file.interfaces.len());
    for index in file.interfaces.iter() {
        let interface = load_class(t, loader, pool.class_name(index))?;
        if !interface.is_interface() {
            let (name, origin) = (name.dotted(), names::origin(interface));
            let message =
                format!("class {name} can not implement {interface}, because it is not an interface ({origin})");
            return Err(LinkError::incompatible(message).throw(t));
        }
        interfaces.push(interface);
    }
    if file.super_class == 0 {
        return Ok((None, interfaces));
    }
    let superclass = load_class(t, loader, pool.class_name(file.super_class))?;
    let message = if superclass.is_interface() {
        format!("class {} has interface {superclass} as super class", name.dotted())
    } else if superclass.is_final() {
        format!("class {} cannot inherit from final class {superclass}", name.dotted())
    } else {
        return Ok((Some(superclass), interfaces));
    };
    Err(LinkError::incompatible(message).throw(t))
}

/// Each class lists all its supertypes, so the memory of a chain grows as its square. The stock JVM runs out of stack.
fn check_depth<'a>(t: &mut Thread, name: Symbol, mut parents: impl Iterator<Item = &'a ClassRef>) -> Throws<()> {
    const MAX_SUPERTYPES: usize = 4096;
    let is_too_deep = |parent: &&ClassRef| parent.ancestry().count() + parent.all_interfaces.len() > MAX_SUPERTYPES;
    let Some(parent) = parents.find(is_too_deep) else { return Ok(()) };
    let message = format!("{} inherits more than {MAX_SUPERTYPES} supertypes from {parent}", name.dotted());
    Err(t.throw("java/lang/StackOverflowError", message))
}

/// Checks that a direct supertype permits `class`, and is accessible to it.
fn check_parent(t: &Thread, class: ClassRef, parent: ClassRef) -> Result<(), LinkError> {
    check_permitted(class, parent)?;
    let Err(denial) = linking::class_access(class, parent) else { return Ok(()) };
    let (relation, adjective) = match (parent.is_interface(), parent.is_abstract()) {
        (true, _) => ("superinterface", ""),
        (false, true) => ("superclass", "abstract "),
        (false, false) => ("superclass", ""),
    };
    Err(LinkError::illegal_access(match denial.module_reason(t, class, parent) {
        Some(reason) => format!(
            "{relation} {}: {reason}",
            if parent.is_interface() { "check failed" } else { "access check failed" }
        ),
        None => format!(
            "class {class} cannot access its {adjective}{relation} {parent} ({})",
            names::origins(class, parent)
        ),
    }))
}

fn check_permitted(class: ClassRef, parent: ClassRef) -> Result<(), LinkError> {
    let Some(permitted) = parent.attributes.permitted_subclasses else { return Ok(()) };
    let message = if class.module() != parent.module() {
        let module = |class: ClassRef| class.module().name.map_or("unnamed module".into(), |name| name.to_string());
        format!(
            "Failed same module check: subclass {class} is in module '{}' with loader {}, \
             and sealed class {parent} is in module '{}' with loader {}",
            module(class),
            class.loader.name_and_id,
            module(parent),
            parent.loader.name_and_id
        )
    } else if !class.is_public() && class.package != parent.package {
        let package = |class: ClassRef| {
            if class.package.name.is_empty() { "unnamed".into() } else { class.package.name.to_string() }
        };
        format!(
            "Failed same package check: non-public subclass {class} is in package '{}' with classloader {}, \
             and sealed class {parent} is in package '{}' with classloader {}",
            package(class),
            class.loader.name_and_id,
            package(parent),
            parent.loader.name_and_id
        )
    } else if permitted.iter().any(|index| parent.pool.class_name(index) == class.name) {
        return Ok(());
    } else {
        format!("Failed listed permitted subclass check: class {class} is not a permitted subclass of {parent}")
    };
    Err(LinkError::incompatible(message))
}

fn check_final_methods(class: ClassRef) -> Result<(), LinkError> {
    let Some(superclass) = class.superclass.filter(|_| !class.loader.is_boot()) else { return Ok(()) };
    for method in class.methods.iter().filter(|method| method.can_override()) {
        let mut inherited =
            superclass.ancestry().filter_map(|holder| holder.declared_method(method.name, method.descriptor));
        if let Some(fixed) = inherited.find(|other| other.is_final() && other.is_overridable_from(class.package)) {
            return Err(LinkError::incompatible(format!("class {class} overrides final method {fixed}")));
        }
    }
    Ok(())
}
