//! Defining modules (JVMS 5.3.6).

use std::sync::OnceLock;

use super::{hierarchy, mirror, well_known};
use crate::metadata::Module;
use crate::{Handle, HeldSymbol, LoaderRef, ModuleRef, Obj, Symbol, Thread, Throws, carried};

/// What `Module.defineModule0` says of a named module.
pub struct ModuleDefinition {
    pub is_open: bool,
    pub version: Option<HeldSymbol>,
    pub location: Option<HeldSymbol>,
    /// With slashes.
    pub packages: Vec<HeldSymbol>,
}

/// The record is older than the `Module`, because the first classes need it.
pub(super) fn java_base() -> ModuleRef {
    carried! {
        static JAVA_BASE: OnceLock<ModuleRef> = OnceLock::new();
    }
    *JAVA_BASE.get_or_init(|| {
        let boot = LoaderRef::boot();
        boot.arena.allocate(Module::new(boot, Some(Symbol::intern("java.base")), false))
    })
}

/// Gives the `Module` in `object`, which has its name and loader, a record and its packages.
pub fn define_module(t: &mut Thread, object: Handle, definition: &ModuleDefinition) -> Throws<()> {
    let Some(name) = object.obj(t).get_ref(well_known().module_name).map(Obj::to_symbol) else {
        return Err(t.throw("java/lang/IllegalArgumentException", "Module name cannot be null"));
    };
    let loader = loader_of(t, object);
    let is_prohibited =
        |package: &&HeldSymbol| !loader.is_privileged && (***package == "java" || package.starts_with(b"java/"));
    if let Some(package) = definition.packages.iter().find(is_prohibited) {
        let (loader, package) = (loader.name_and_id, package.dotted());
        let message =
            format!("Class loader (instance of): {loader} tried to define prohibited package name: {package}");
        return Err(t.throw("java/lang/IllegalArgumentException", message));
    }
    let module = publish(t, loader, *name, object, definition)
        .map_err(|clash| t.throw("java/lang/IllegalStateException", clash))?;
    if module == java_base() {
        update_mirrors(t, module);
    }
    Ok(())
}

fn publish(
    t: &mut Thread,
    loader: LoaderRef,
    name: Symbol,
    object: Handle,
    definition: &ModuleDefinition,
) -> Result<ModuleRef, String> {
    let _hierarchy = hierarchy::lock_hierarchy(t);
    if loader.find_module(name).is_some() {
        return Err(format!("Module {name} is already defined"));
    }
    let module = match loader.is_boot() && name == "java.base" {
        true => java_base(),
        false => loader.arena.allocate(Module::new(loader, Some(loader.keep_symbol(name)), definition.is_open)),
    };
    let mut existing = definition.packages.iter().filter_map(|package| loader.find_package(**package));
    if let Some(taken) = existing.find(|package| package.module() != module) {
        let place =
            taken.module().name.map_or("the unnamed module".into(), |other| format!("another module, {other},"));
        return Err(format!(
            "Package {} for module {name} is already in {place} defined to the class loader",
            taken.name
        ));
    }
    definition.version.as_deref().inspect(|version| module.version.set(loader.keep_symbol(version)));
    definition.location.as_deref().inspect(|location| module.location.set(loader.keep_symbol(location)));
    module.attach(object.obj(t));
    for package in &definition.packages {
        loader.package(**package, module);
    }
    loader.modules.insert(&loader.arena, module);
    Ok(module)
}

/// Takes `object` for the unnamed module of the boot loader.
pub fn define_boot_unnamed_module(t: &mut Thread, object: Handle) {
    let module = LoaderRef::boot().unnamed_module();
    module.attach(object.obj(t));
    update_mirrors(t, module);
}

/// Tells the classes that are older than their module's object of it.
fn update_mirrors(t: &Thread, module: ModuleRef) {
    for class in hierarchy::all_classes().into_iter().filter(|class| class.module() == module) {
        mirror::update_module(t, class);
    }
}

fn loader_of(t: &mut Thread, module: Handle) -> LoaderRef {
    let loader = t.ref_field(module, well_known().module_loader);
    LoaderRef::of(t, loader)
}

impl ModuleRef {
    /// The record of a `Module`. A named one has none until it is defined.
    pub fn of(t: &mut Thread, object: Handle) -> Option<ModuleRef> {
        let known = well_known();
        match object.obj(t).get::<i32>(known.module_record) {
            0 if object.obj(t).get_ref(known.module_name).is_some() => None,
            0 => Some(loader_of(t, object).unnamed_module()),
            // SAFETY: only `attach` writes the injected field.
            address => Some(unsafe { ModuleRef::from_address(address as u32) }),
        }
    }

    pub(super) fn attach(self, object: Obj) {
        self.object.set(self.new_root(Some(object)));
        object.set(well_known().module_record, self.address() as i32);
    }
}
