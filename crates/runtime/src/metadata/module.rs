//! Modules and run-time packages.

use std::sync::atomic::{AtomicBool, Ordering};

use super::{AtomicRef, Keyed, LoaderRef, Ptr, Symbol, Table};
use crate::Root;
use crate::classes::add_weakly;

pub type ModuleRef = Ptr<Module>;
pub type PackageRef = Ptr<Package>;

/// A named module, or the unnamed module of a loader.
pub struct Module {
    pub name: Option<Symbol>,
    pub loader: LoaderRef,
    /// The `java.lang.Module`. The boot loader's first classes are older than theirs.
    pub object: AtomicRef<Root>,
    pub version: AtomicRef<Symbol>,
    pub location: AtomicRef<Symbol>,
    /// It exports all of its packages to everyone.
    pub is_open: bool,
    pub(crate) reads: Table<ModuleRef>,
    pub(crate) reads_all_unnamed: AtomicBool,
}

/// A run-time package: a name within a loader.
pub struct Package {
    /// With slashes; empty for the unnamed package.
    pub name: Symbol,
    module: ModuleRef,
    /// Where the boot loader found the package's first class: a module's location or an appended path.
    pub boot_source: AtomicRef<Symbol>,
    pub(crate) exported_to_all: AtomicBool,
    pub(crate) exported_to_unnamed: AtomicBool,
    pub(crate) exported_to: Table<ModuleRef>,
}

impl Module {
    pub(crate) fn new(loader: LoaderRef, name: Option<Symbol>, is_open: bool) -> Module {
        Module {
            name,
            loader,
            object: AtomicRef::empty(),
            version: AtomicRef::empty(),
            location: AtomicRef::empty(),
            is_open,
            reads: Table::new(),
            reads_all_unnamed: AtomicBool::new(false),
        }
    }

    pub fn is_named(&self) -> bool {
        self.name.is_some()
    }
}

impl ModuleRef {
    pub fn can_read(self, other: ModuleRef) -> bool {
        self == other
            || !self.is_named()
            || other.name.is_some_and(|name| name == "java.base")
            || (!other.is_named() && self.reads_all_unnamed.load(Ordering::Acquire))
            || self.reads.contains(other)
    }

    /// Lets this module read `other`, or with `None` every unnamed module.
    pub fn add_reads(self, other: Option<ModuleRef>) {
        match other {
            Some(other) => add_weakly(self, &self.get().reads, other),
            None => self.reads_all_unnamed.store(true, Ordering::Release),
        }
    }
}

impl Package {
    pub(super) fn new(name: Symbol, module: ModuleRef) -> Package {
        Package {
            name,
            module,
            boot_source: AtomicRef::empty(),
            exported_to_all: AtomicBool::new(false),
            exported_to_unnamed: AtomicBool::new(false),
            exported_to: Table::new(),
        }
    }

    pub fn module(&self) -> ModuleRef {
        self.module
    }

    pub fn is_exported_to(&self, other: ModuleRef) -> bool {
        self.module == other
            || self.module.is_open
            || self.exported_to_all.load(Ordering::Acquire)
            || (!other.is_named() && self.exported_to_unnamed.load(Ordering::Acquire))
            || self.exported_to.contains(other)
    }

    pub fn export_to(&'static self, other: ModuleRef) {
        add_weakly(self.module, &self.exported_to, other);
    }

    pub fn export_to_all(&self) {
        self.exported_to_all.store(true, Ordering::Release);
    }

    pub fn export_to_all_unnamed(&self) {
        self.exported_to_unnamed.store(true, Ordering::Release);
    }
}

impl Keyed for ModuleRef {
    fn key_hash(self) -> u32 {
        self.name.map_or(self.loader.address() / 8, Keyed::key_hash)
    }
}

impl Keyed for PackageRef {
    fn key_hash(self) -> u32 {
        self.name.key_hash()
    }
}
