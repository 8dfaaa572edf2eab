//! `Module`, which tells the VM of each change to the module graph.

use calix_runtime::classes::{self, ModuleDefinition};
use calix_runtime::metadata::PackageRef;
use calix_runtime::{Handle, ModuleRef, Thread, Throws};

use super::Natives;
use super::class_loader::internal_name;

pub(super) const NATIVES: &[Natives] = &[natives!("java/lang/Module" {
    "defineModule0" => define,
    "addReads0" => add_reads,
    "addExports0" => add_exports,
    "addExportsToAll0" => add_exports_to_all,
    "addExportsToAllUnnamed0" => add_exports_to_all_unnamed,
})];

const ILLEGAL_ARGUMENT: &str = "java/lang/IllegalArgumentException";

fn define(
    t: &mut Thread,
    module: Handle,
    is_open: bool,
    version: Option<Handle>,
    location: Option<Handle>,
    names: Option<Handle>,
) -> Throws<()> {
    let count = names.map_or(0, |names| names.obj(t).length());
    let package = |index| Some(internal_name(t, t.handle(names?.obj(t).element(index)?)));
    let Some(packages) = (0..count).map(package).collect() else {
        return Err(t.throw(ILLEGAL_ARGUMENT, "Bad package name"));
    };
    let [version, location] = [version, location].map(|text| text.map(|text| text.obj(t).to_symbol()));
    classes::define_module(t, module, &ModuleDefinition { is_open, version, location, packages })
}

fn add_reads(t: &mut Thread, from: Handle, to: Option<Handle>) -> Throws<()> {
    let from = record(t, from, "from_module")?;
    from.add_reads(to.map(|to| record(t, to, "to_module")).transpose()?);
    Ok(())
}

fn add_exports(t: &mut Thread, from: Handle, name: Handle, to: Handle) -> Throws<()> {
    let to = record(t, to, "to_module")?;
    export(t, from, name, |package| package.get().export_to(to))
}

fn add_exports_to_all(t: &mut Thread, from: Handle, name: Handle) -> Throws<()> {
    export(t, from, name, |package| package.export_to_all())
}

fn add_exports_to_all_unnamed(t: &mut Thread, from: Handle, name: Handle) -> Throws<()> {
    export(t, from, name, |package| package.export_to_all_unnamed())
}

fn export(t: &mut Thread, from: Handle, name: Handle, widen: impl FnOnce(PackageRef)) -> Throws<()> {
    let module = record(t, from, "from_module")?;
    let Some(module_name) = module.name.filter(|_| !module.is_open) else { return Ok(()) };
    let name = internal_name(t, name);
    let package = module.loader.find_package(*name).filter(|package| package.module() == module);
    package
        .map(widen)
        .ok_or_else(|| t.throw(ILLEGAL_ARGUMENT, format!("Package {name} not found in from_module {module_name}")))
}

fn record(t: &mut Thread, module: Handle, role: &str) -> Throws<ModuleRef> {
    ModuleRef::of(t, module).ok_or_else(|| t.throw(ILLEGAL_ARGUMENT, format!("{role} is not valid")))
}
