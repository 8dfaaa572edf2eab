//! Class loaders.

use std::sync::OnceLock;

use super::{Arena, ArenaRef, AtomicRef, ClassRef, Keyed, Module, ModuleRef, Package, PackageRef, Ptr, Symbol, Table};
use crate::{Root, carried};

pub type LoaderRef = Ptr<Loader>;

/// The VM's side of a class loader.
pub struct Loader {
    /// It holds this record too.
    pub arena: ArenaRef,
    /// The `java.lang.ClassLoader`, which the boot loader lacks.
    pub object: Option<Root>,
    /// How messages name it: `'app'`, or `a.Loader @1f2e3d`.
    pub name_and_id: Symbol,
    /// The same for its parent.
    pub parent_name_and_id: Symbol,
    /// The boot or the platform loader, whose classes may use the VM's annotations.
    pub is_privileged: bool,
    /// Unless this is set, the VM locks the loader's object while it loads through it.
    pub is_parallel_capable: bool,
    /// The classes of which this is an initiating loader.
    pub(crate) classes: Table<ClassRef>,
    pub(crate) packages: Table<PackageRef>,
    pub(crate) modules: Table<ModuleRef>,
    unnamed_module: AtomicRef<ModuleRef>,
}

impl LoaderRef {
    pub fn boot() -> LoaderRef {
        carried! {
            static BOOT: OnceLock<LoaderRef> = OnceLock::new();
        }
        *BOOT.get_or_init(|| Self::new(Self::permanent_arena(), None, [Symbol::intern("'bootstrap'"); 2], true, true))
    }

    pub(crate) fn permanent_arena() -> ArenaRef {
        carried! {
            static ARENAS: Arena = Arena::new();
        }
        ARENAS.allocate(Arena::new())
    }

    pub(crate) fn new(
        arena: ArenaRef,
        object: Option<Root>,
        [name_and_id, parent_name_and_id]: [Symbol; 2],
        is_privileged: bool,
        is_parallel_capable: bool,
    ) -> Self {
        let loader = arena.allocate(Loader {
            arena,
            object,
            name_and_id,
            parent_name_and_id,
            is_privileged,
            is_parallel_capable,
            classes: Table::new(),
            packages: Table::new(),
            modules: Table::new(),
            unnamed_module: AtomicRef::empty(),
        });
        loader.unnamed_module.set(loader.arena.allocate(Module::new(loader, None, true)));
        loader
    }

    pub fn is_boot(self) -> bool {
        self.object.is_none()
    }

    pub fn unnamed_module(self) -> ModuleRef {
        self.unnamed_module.get().expect("set when the loader is made")
    }

    /// The class of that name for which this is recorded as an initiating loader. Arrays never are.
    #[inline]
    pub fn find_class(self, name: Symbol) -> Option<ClassRef> {
        self.classes.find(name.key_hash(), |class| class.name == name)
    }

    pub fn find_package(self, name: Symbol) -> Option<PackageRef> {
        self.packages.find(name.key_hash(), |package| package.name == name)
    }

    pub fn find_module(self, name: Symbol) -> Option<ModuleRef> {
        self.modules.find(name.key_hash(), |module| module.name == Some(name))
    }

    pub fn packages(self) -> impl Iterator<Item = PackageRef> {
        self.packages.iter()
    }

    /// The package of that name, which is put in `module` if it is new.
    pub(crate) fn package(self, name: Symbol, module: ModuleRef) -> PackageRef {
        let make = || self.arena.allocate(Package::new(self.keep_symbol(name), module));
        self.packages.find_or_insert(&self.arena, name.key_hash(), |package| package.name == name, make)
    }
}
