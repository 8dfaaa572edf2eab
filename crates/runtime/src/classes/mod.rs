//! Finding, defining and initializing classes.

pub mod names;
mod well_known;

pub use well_known::{WellKnown, well_known};

use crate::{ClassRef, Handle, LoaderRef, ModuleRef, Obj, Symbol, Thread, Throws};
use calix_classfile::FieldType;

/// Opens the boot class path and loads the well-known classes. The heap and the engine must exist. Runs no Java code.
pub fn bootstrap(t: &mut Thread, path: BootPath) -> Throws<()> {
    todo!()
}
#[derive(Default)]
pub struct BootPath {
    pub java_home: std::path::PathBuf,
    pub appended: Vec<std::path::PathBuf>,
    pub patches: Vec<(String, Vec<std::path::PathBuf>)>,
}
/// Loads a class (or array class) of the boot loader, or throws `NoClassDefFoundError`. Not linked or initialized.
pub fn boot_class(t: &mut Thread, name: &str) -> Throws<ClassRef> {
    todo!()
}
/// Throws `NoClassDefFoundError` if absent. Takes internal names and array descriptors.
pub fn load_class(t: &mut Thread, loader: LoaderRef, name: Symbol) -> Throws<ClassRef> {
    todo!()
}
/// For `Class.forName`: the loader's own exception passes through; `None` if it gives no such class without throwing.
pub fn try_load_class(t: &mut Thread, loader: LoaderRef, name: Symbol) -> Throws<Option<ClassRef>> {
    todo!()
}
/// The class of a type in a descriptor, primitives included.
pub fn load_type(t: &mut Thread, loader: LoaderRef, descriptor: FieldType) -> Throws<ClassRef> {
    todo!()
}
/// Never blocks or loads. Knows arrays too.
pub fn find_loaded_class(loader: LoaderRef, name: Symbol) -> Option<ClassRef> {
    todo!()
}
pub fn define_class(t: &mut Thread, loader: LoaderRef, bytes: &[u8], definition: Definition) -> Throws<ClassRef> {
    todo!()
}
#[derive(Clone, Copy, Default)]
pub struct Definition {
    pub name: Option<Symbol>,
    pub protection_domain: Option<Handle>,
    pub hidden: bool,
    pub nest_host: Option<ClassRef>,
    pub class_data: Option<Handle>,
}
/// Held while a class joins the hierarchy; code that relies on the hierarchy is installed under it.
pub fn lock_hierarchy(t: &mut Thread) -> std::sync::MutexGuard<'static, ()> {
    todo!()
}
/// Every class defined so far.
pub fn loaded_classes() -> Vec<ClassRef> {
    todo!()
}
impl ClassRef {
    /// Links if need be. Returns at once if this thread is already initializing the class.
    pub fn initialize(self, t: &mut Thread) -> Throws<()> {
        todo!()
    }
    pub fn link(self, t: &mut Thread) -> Throws<()> {
        todo!()
    }
    /// The class of arrays of this class.
    pub fn array(self, t: &mut Thread) -> Throws<ClassRef> {
        todo!()
    }
    pub fn nest_host(self, t: &mut Thread) -> Throws<ClassRef> {
        todo!()
    }
    /// The class that a `java.lang.Class` stands for.
    pub fn of_mirror(mirror: Obj) -> ClassRef {
        todo!()
    }
    pub fn mirror_object(self, t: &Thread) -> Obj<'_> {
        todo!()
    }
    /// Throws `InstantiationError` (or `InstantiationException`) for what `new` cannot make.
    pub fn check_instantiable(self, t: &mut Thread, exception: &str) -> Throws<()> {
        todo!()
    }
}
impl LoaderRef {
    /// The record of a `ClassLoader`; null is the boot loader.
    pub fn of(t: &mut Thread, object: Option<Handle>) -> LoaderRef {
        todo!()
    }
}
impl ModuleRef {
    pub fn of(t: &mut Thread, object: Handle) -> Option<ModuleRef> {
        todo!()
    }
}
