//! `ClassLoader` and `BootLoader`.

use calix_classfile::mutf8;
use calix_runtime::classes::{self, Definition};
use calix_runtime::{ClassRef, Handle, HeldSymbol, LoaderRef, Symbol, Thread, Throws, well_known};

use super::Natives;

pub(super) const NATIVES: &[Natives] = &[
    natives!("java/lang/ClassLoader" {
        "defineClass0" => define_for_lookup,
        "defineClass1" => define_from_array,
        "defineClass2" => define_from_buffer,
        "findBootstrapClass" => find_bootstrap_class,
        "findLoadedClass0" => find_loaded_class,
    }),
    natives!("jdk/internal/loader/BootLoader" {
        "getSystemPackageNames" => system_package_names,
        "getSystemPackageLocation" => system_package_location,
        "setBootLoaderUnnamedModule0" => classes::define_boot_unnamed_module,
    }),
];

/// Flags of `Lookup.ClassDefiner`.
const NESTMATE_CLASS: i32 = 1;
const HIDDEN_CLASS: i32 = 2;
const STRONG_LOADER_LINK: i32 = 4;

type Nullable = Option<Handle>;

/// A name with slashes for its dots.
pub(super) fn internal_name(t: &Thread, name: Handle) -> HeldSymbol {
    let units = name.obj(t).string_units().map(|unit| if unit == u16::from(b'.') { b'/'.into() } else { unit });
    Symbol::hold(mutf8::encode(units))
}

fn definition(name: &Option<HeldSymbol>, protection_domain: Nullable) -> Definition {
    Definition { name: name.as_deref().copied(), protection_domain, ..Definition::default() }
}

fn copy_bytes(t: &mut Thread, array: Handle, start: i32, length: i32) -> Throws<Vec<u8>> {
    let range =
        usize::try_from(start).ok().zip(usize::try_from(length).ok()).map(|(start, length)| start..start + length);
    let elements = array.obj(t).elements::<i8>();
    let size = elements.len();
    let bytes =
        range.and_then(|range| elements.get(range)).map(|bytes| bytes.iter().map(|byte| byte.get() as u8).collect());
    bytes.ok_or_else(|| {
        let message =
            format!("Array region {start}..{} out of bounds for length {size}", i64::from(start) + i64::from(length));
        t.throw("java/lang/ArrayIndexOutOfBoundsException", message)
    })
}

#[expect(clippy::too_many_arguments, reason = "they are those of the Java method")]
fn define_for_lookup(
    t: &mut Thread,
    _loader: Nullable,
    lookup: ClassRef,
    name: Nullable,
    array: Handle,
    start: i32,
    length: i32,
    domain: Nullable,
    initialize: bool,
    flags: i32,
    class_data: Nullable,
) -> Throws<ClassRef> {
    let bytes = copy_bytes(t, array, start, length)?;
    let nest_host = (flags & NESTMATE_CLASS != 0).then(|| lookup.nest_host(t)).transpose()?;
    let hidden = flags & HIDDEN_CLASS != 0;
    let can_die_alone = hidden && flags & STRONG_LOADER_LINK == 0;
    let name = name.map(|name| internal_name(t, name));
    let definition = Definition { hidden, can_die_alone, nest_host, class_data, ..definition(&name, domain) };
    let class = classes::define_class(t, lookup.loader, &bytes, definition)?;
    if initialize { class.initialize(t) } else { class.link(t) }?;
    Ok(class)
}

fn define_from_array(
    t: &mut Thread,
    loader: Nullable,
    name: Nullable,
    array: Handle,
    start: i32,
    length: i32,
    domain: Nullable,
) -> Throws<ClassRef> {
    let bytes = copy_bytes(t, array, start, length)?;
    define(t, loader, name, &bytes, domain)
}

fn define_from_buffer(
    t: &mut Thread,
    loader: Nullable,
    name: Nullable,
    buffer: Handle,
    start: i32,
    length: i32,
    domain: Nullable,
) -> Throws<ClassRef> {
    let address = buffer.obj(t).get::<i64>(buffer.class(t).field_offset("address")) + i64::from(start);
    // SAFETY: `defineClass` passes the remaining bytes of a direct buffer, which it keeps from being freed.
    let bytes = unsafe { std::slice::from_raw_parts(address as *const u8, length as usize) };
    define(t, loader, name, bytes, domain)
}

fn define(t: &mut Thread, loader: Nullable, name: Nullable, bytes: &[u8], domain: Nullable) -> Throws<ClassRef> {
    let name = name.map(|name| internal_name(t, name));
    let (loader, definition) = (LoaderRef::of(t, loader), definition(&name, domain));
    let substitute = definition.name.and_then(calix_truffle::substitute);
    classes::define_class(t, loader, substitute.unwrap_or(bytes), definition)
}

fn find_bootstrap_class(t: &mut Thread, name: Nullable) -> Throws<Option<ClassRef>> {
    let Some(name) = name else { return Ok(None) };
    let name = internal_name(t, name);
    classes::try_load_class(t, LoaderRef::boot(), *name)
}

fn find_loaded_class(t: &mut Thread, loader: Handle, name: Nullable) -> Throws<Option<ClassRef>> {
    let Some(name) = name.map(|name| internal_name(t, name)) else { return Ok(None) };
    let class = LoaderRef::existing(t, loader).and_then(|loader| classes::find_loaded_class(loader, *name));
    // The JDK's own loaders look into their modules without asking the boot loader.
    if class.is_none() && loader.class(t).name.starts_with(b"jdk/internal/loader/ClassLoaders$") {
        calix_runtime::bundle::check_class(t, *name)?;
    }
    Ok(class)
}

fn system_package_names(t: &mut Thread) -> Throws<Handle> {
    let packages = LoaderRef::boot().packages();
    let in_use: Vec<_> =
        packages.filter(|package| package.boot_source.get().is_some() && !package.name.is_empty()).collect();
    let names = t.new_array(well_known().string_array, in_use.len() as i32)?;
    for (index, package) in in_use.iter().enumerate() {
        let name = t.new_string_from_mutf8(&package.name)?;
        names.obj(t).set_element(index, Some(name.obj(t)));
    }
    Ok(names)
}

fn system_package_location(t: &mut Thread, name: Handle) -> Throws<Nullable> {
    let package = Symbol::lookup(name.obj(t).to_mutf8()).and_then(|name| LoaderRef::boot().find_package(*name));
    let location =
        package.and_then(|package| Some(package.module().location.get().unwrap_or(package.boot_source.get()?)));
    location.map(|location| t.new_string_from_mutf8(&location)).transpose()
}
