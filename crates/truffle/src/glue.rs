//! The glue's class files, and how they get into the loader of the runtime jar.

use calix_runtime::classes::{Definition, define_class};
use calix_runtime::{ClassRef, Handle, Symbol, Thread, Throws, well_known};

pub(crate) const PACKAGE: &str = "com/oracle/truffle/runtime/hotspot/";
/// The jar's service provider.
pub(crate) const PROVIDER: &str = "HotSpotTruffleRuntimeAccess";

macro_rules! class_files {
    ($($name:literal),*) => {
        [$(include_bytes!(concat!("../glue/classes/", $name, ".class")) as &[u8]),*]
    };
}

/// The bytes that take the place of a class which a loader is defining.
pub fn substitute(name: Symbol) -> Option<&'static [u8]> {
    let [provider] = class_files!("HotSpotTruffleRuntimeAccess");
    (name.strip_prefix(PACKAGE.as_bytes())? == PROVIDER.as_bytes()).then_some(provider)
}

/// All the glue, for a tool that must know what it calls.
pub fn class_files() -> impl Iterator<Item = &'static [u8]> {
    class_files!("HotSpotTruffleRuntimeAccess").into_iter().chain(others())
}

fn others() -> impl Iterator<Item = &'static [u8]> {
    class_files!(
        "CalixCallTarget",
        "CalixCode",
        "CalixCompilation",
        "CalixCompiler",
        "CalixDescriptions",
        "CalixHandshake",
        "CalixInlining",
        "CalixInlining$Body",
        "CalixInlining$Call",
        "CalixRuntime",
        "CalixStack",
        "CalixStack$Activation",
        "CalixThreadLocals",
        "CalixVm"
    )
    .into_iter()
}

/// Defines all but the provider, which first checks that they fit the jar.
pub(crate) fn define(t: &mut Thread, provider: ClassRef) -> Throws<()> {
    let protection_domain = t.nullable(provider.mirror_object(t).get_ref(well_known().class_protection_domain));
    let definition = Definition { protection_domain, ..Definition::default() };
    others().try_for_each(|bytes| define_class(t, provider.loader, bytes, definition).map(drop))
}

pub(crate) fn export_module_support(t: &mut Thread, module: Handle) -> Throws<()> {
    let java_base = t.nullable(well_known().object.mirror_object(t).get_ref(well_known().class_module));
    let arguments = [java_base.into(), t.new_string("jdk.internal.module")?.into(), module.into()];
    let descriptor = "(Ljava/lang/Module;Ljava/lang/String;Ljava/lang/Module;)V";
    t.call_static("jdk/internal/module/Modules", "addExports", descriptor, &arguments).map(drop)
}
