//! Loading a class by name (JVMS 5.3).

use std::sync::OnceLock;

use calix_classfile::{BasicType, FieldType};

use super::{Definition, boot_path, define, hierarchy, is_unloading, names, well_known};
use crate::metadata::ArenaRef;
use crate::{ClassRef, Handle, LoaderRef, MethodRef, Obj, Symbol, Thread, Throws, bundle};

/// Loads a class or array class of the boot loader, or throws `NoClassDefFoundError`. It is not linked yet.
pub fn boot_class(t: &mut Thread, name: &str) -> Throws<ClassRef> {
    load_class(t, LoaderRef::boot(), Symbol::intern(name))
}

/// Loads the class with this internal name or array descriptor, or throws `NoClassDefFoundError`.
pub fn load_class(t: &mut Thread, loader: LoaderRef, name: Symbol) -> Throws<ClassRef> {
    const NOT_FOUND: &str = "java/lang/NoClassDefFoundError";
    match try_load_class(t, loader, name) {
        Ok(Some(class)) => Ok(class),
        Ok(None) => Err(t.throw(NOT_FOUND, name.to_string())),
        Err(thrown) => {
            let exception = t.catch(thrown);
            let is_absent = exception.class(t).ancestry().any(|class| class.name == "java/lang/ClassNotFoundException");
            Err(if is_absent {
                t.throw_caused(NOT_FOUND, name.to_string(), exception)
            } else {
                t.throw_object(exception)
            })
        }
    }
}

/// As [`load_class`], but runs no Java code for a `java.*` class that is loaded: no loader could give another.
pub(crate) fn load_class_or_take_known(t: &mut Thread, loader: LoaderRef, name: Symbol) -> Throws<ClassRef> {
    let known = name.starts_with(b"java/").then(|| LoaderRef::boot().find_class(name)).flatten();
    known.map_or_else(|| load_class(t, loader, name), Ok)
}

/// For `Class.forName`: the loader's own exception passes through. `None` if it gives no such class without throwing.
pub fn try_load_class(t: &mut Thread, loader: LoaderRef, name: Symbol) -> Throws<Option<ClassRef>> {
    if let Some(class) = loader.find_class(name) {
        return Ok(Some(class));
    }
    if name.starts_with(b"[") {
        let Some((dimensions, element)) = split_array(name) else { return Ok(None) };
        let element = match element.class_name() {
            Some(name) => try_load_class(t, loader, *Symbol::hold(name))?,
            None => Some(well_known().primitive(element.basic_type())),
        };
        return element.map(|element| (0..dimensions).try_fold(element, |class, _| class.array(t))).transpose();
    }
    t.scope(|t| match loader.object.and_then(|root| root.handle(t)) {
        None => load_from_boot_path(t, name),
        Some(object) if loader.is_parallel_capable => ask_loader(t, loader, object, name),
        Some(object) => t.synchronized(object, |t| match loader.find_class(name) {
            None => ask_loader(t, loader, object, name),
            found => Ok(found),
        }),
    })
}

/// The class of a type in a descriptor, primitives included.
pub fn load_type(t: &mut Thread, loader: LoaderRef, descriptor: FieldType) -> Throws<ClassRef> {
    match descriptor.class_name() {
        Some(name) => load_class(t, loader, *Symbol::hold(name)),
        None => Ok(well_known().primitive(descriptor.basic_type())),
    }
}

/// What [`load_class`] would return, if it has nothing left to do. Never blocks.
pub fn find_loaded_class(loader: LoaderRef, name: Symbol) -> Option<ClassRef> {
    if !name.starts_with(b"[") {
        return loader.find_class(name);
    }
    let (dimensions, element) = split_array(name)?;
    let element = match element.class_name() {
        Some(name) => loader.find_class(*Symbol::lookup(name)?)?,
        None => well_known().primitive(element.basic_type()),
    };
    (0..dimensions).try_fold(element, |class, _| class.array_class.get())
}

fn split_array(name: Symbol) -> Option<(usize, FieldType<'static>)> {
    let (dimensions, element) = FieldType::new(name.as_bytes())?.element();
    (dimensions <= ClassRef::MAX_DIMENSIONS && element.basic_type() != BasicType::Void).then_some((dimensions, element))
}

fn load_from_boot_path(t: &mut Thread, name: Symbol) -> Throws<Option<ClassRef>> {
    let package = names::package_of(name);
    let Some(found) = boot_path::find(name, *package) else { return bundle::check_class(t, name).map(|()| None) };
    LoaderRef::boot().package(*package, found.module).boot_source.fill(found.source);
    let definition = Definition { name: Some(name), ..Definition::default() };
    let boot = LoaderRef::boot();
    define::define_in_place(t, boot, boot.arena, found.bytes, &definition, define::OnDuplicate::UseEarlier).map(Some)
}

fn ask_loader(t: &mut Thread, loader: LoaderRef, object: Handle, name: Symbol) -> Throws<Option<ClassRef>> {
    static LOAD_CLASS: OnceLock<MethodRef> = OnceLock::new();
    let method = *LOAD_CLASS
        .get_or_init(|| well_known().class_loader.method("loadClass", "(Ljava/lang/String;)Ljava/lang/Class;"));
    let dotted: Vec<u8> = name.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
    let dotted = t.new_string_from_mutf8(&dotted)?;
    let mirror = t.call_virtual(method, &[object.into(), dotted.into()])?.reference();
    let class = mirror.map(|mirror| ClassRef::of_mirror(mirror.obj(t)));
    let class = class.filter(|class| class.name == name && !class.is_primitive());
    class.map(|class| hierarchy::record_initiation(t, loader, class)).transpose()
}

impl LoaderRef {
    /// The record of a `ClassLoader`, which is made on first use. Null is the boot loader.
    pub fn of(t: &mut Thread, object: Option<Handle>) -> LoaderRef {
        let Some(object) = object else { return LoaderRef::boot() };
        if let Some(loader) = Self::existing(t, object) {
            return loader;
        }
        let _hierarchy = hierarchy::lock_hierarchy(t);
        Self::existing(t, object).unwrap_or_else(|| Self::attach(t, object))
    }

    /// The record of a `ClassLoader`, if the VM has met it.
    pub fn existing(t: &Thread, object: Handle) -> Option<LoaderRef> {
        let address = object.obj(t).get::<i32>(well_known().class_loader_record) as u32;
        // SAFETY: only `attach` writes the injected field.
        (address != 0).then(|| unsafe { LoaderRef::from_address(address) })
    }

    fn attach(t: &Thread, object: Handle) -> LoaderRef {
        let (known, object) = (well_known(), object.obj(t));
        let is_of_class = |name| object.class().loader.is_boot() && object.class().name == name;
        let is_platform = is_of_class("jdk/internal/loader/ClassLoaders$PlatformClassLoader");
        let is_built_in = is_platform || is_of_class("jdk/internal/loader/ClassLoaders$AppClassLoader");
        let arena = if is_built_in || !is_unloading() { LoaderRef::permanent_arena() } else { ArenaRef::new_mortal() };
        let root = arena.new_root(Some(object));
        arena.tie_to(root);
        let name_of = |loader: Obj| match loader.get_ref(known.class_loader_name_and_id) {
            Some(name) => arena.keep_symbol(name.to_mutf8()),
            None => arena.keep_symbol(loader.class().external_name()),
        };
        let names =
            [name_of(object), object.get_ref(known.class_loader_parent).map_or(LoaderRef::boot().name_and_id, name_of)];
        let is_parallel_capable = object.get_ref(known.class_loader_lock_map).is_some();
        let loader = LoaderRef::new(arena, Some(root), names, is_platform, is_parallel_capable);
        if let Some(module) = object.get_ref(known.class_loader_unnamed_module) {
            loader.unnamed_module().attach(module);
        }
        std::sync::atomic::fence(std::sync::atomic::Ordering::Release);
        object.set(known.class_loader_record, loader.address() as i32);
        loader
    }
}
