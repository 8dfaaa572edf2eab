//! Classes, interfaces, array classes and primitive classes.

use std::fmt;
use std::mem::offset_of;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64, AtomicUsize, Ordering};

use calix_classfile::{
    AccessFlags, Annotations, BasicType, BootstrapMethod, ClassFile, Constant, EnclosingMethod, InnerClass,
    ParseOptions, Table,
};
use calix_layout::class::{self as layout, MirrorExtent, SecondarySuper, Shape, ShapeKind};

use super::flags::access_tests;
use super::{
    Arena, ArenaRef, AtomicRef, ClassTraits, Field, FieldRef, Keyed, LoaderRef, MemberIndex, Method, MethodRef,
    ModuleRef, PackageRef, Pool, Ptr, Slice, Symbol,
};
use crate::{Root, carried};

pub type ClassRef = Ptr<Class>;

/// The class record. Its vtable follows at [`layout::VTABLE`].
#[repr(C)]
pub struct Class {
    pub shape: Shape,
    pub(crate) state: AtomicU8,
    pub depth: u8,
    /// What `Class.getModifiers` returns.
    pub modifiers: u16,
    /// The root of the `java.lang.Class`.
    pub mirror: Root,
    pub component: Option<ClassRef>,
    /// The class of arrays of this class, once it is made.
    pub array_class: AtomicRef<ClassRef>,
    pub(crate) secondary_table: u32,
    pub(crate) secondary_mask: u32,
    pub secondary_hash: u32,
    /// `None` for `Object`, interfaces and primitive classes.
    pub superclass: Option<ClassRef>,
    /// The internal name: `java/lang/String`, `[I`, `int`, or for a hidden class `a/B+0x…`.
    pub name: Symbol,
    pub loader: LoaderRef,
    pub(crate) supers: [Option<ClassRef>; layout::SUPERS_LENGTH],
    /// The class file's access flags.
    pub access: AccessFlags,
    pub traits: ClassTraits,
    /// See [`layout::LOCKERS`].
    pub(crate) lockers: AtomicU32,
    pub major_version: u16,
    pub minor_version: u16,
    pub package: PackageRef,
    /// The direct superinterfaces.
    pub interfaces: Slice<ClassRef>,
    /// All superinterfaces, inherited ones included.
    pub all_interfaces: Slice<ClassRef>,
    pub fields: Slice<Field>,
    pub methods: Slice<Method>,
    pub(crate) method_index: MemberIndex,
    pub pool: Pool,
    pub attributes: Ptr<ClassAttributes>,
    pub(crate) vtable_length: u32,
    /// The unused ranges of an instance that a subclass may fill; the last one is open-ended.
    pub(crate) gaps: Slice<(u32, u32)>,
    /// The names and offsets of the fields that the VM has added.
    pub(crate) injected: Slice<(Symbol, u32)>,
    /// The size here is that of the static fields alone.
    pub(crate) mirror_extent: MirrorExtent,
    pub(crate) nest_host: AtomicRef<ClassRef>,
    /// The list of direct subclasses or, for an interface, of the classes and interfaces that name it.
    pub(crate) subtypes: AtomicRef<Ptr<Subtype>>,
    /// The `ExceptionInInitializerError` that describes why initialization failed.
    pub(crate) initialization_error: AtomicRef<Root>,
    /// The address of the thread that is running the initializer.
    pub(crate) initializer: AtomicUsize,
    /// The engine's hash of what the class consists of, or zero.
    pub fingerprint: AtomicU64,
    /// [`BasicType::Reference`] unless this is a primitive class.
    pub basic_type: BasicType,
    /// How often `lockers` has been given to a thread.
    pub(crate) handovers: AtomicU8,
}

/// The attributes of the class itself, as in [`ClassFile`]. Those of its members are read from [`Class::file`].
#[derive(Default)]
pub struct ClassAttributes {
    pub this_class: u16,
    pub source_file: u16,
    pub signature: u16,
    pub nest_host: u16,
    pub enclosing_method: Option<EnclosingMethod>,
    pub annotations: Annotations<'static>,
    pub bootstrap_methods: Slice<BootstrapMethod<'static>>,
    pub inner_classes: Table<'static, InnerClass>,
    pub nest_members: Table<'static, u16>,
    pub permitted_subclasses: Option<Table<'static, u16>>,
    /// See [`ClassRef::original`].
    pub(crate) original: Option<ClassRef>,
    /// See [`ClassRef::untransformed_bytes`].
    pub(crate) untransformed: AtomicRef<Ptr<Slice<u8>>>,
    /// See [`ClassRef::latest_edition`].
    pub(crate) latest_edition: AtomicRef<ClassRef>,
    /// See [`ClassRef::reflected_constant`].
    pub(crate) later_constants: AtomicRef<Ptr<Slice<Constant<'static>>>>,
    /// See [`Class::added_methods`].
    pub(crate) added_methods: AtomicRef<Ptr<Slice<MethodRef>>>,
}

impl ClassAttributes {
    /// Those of array and primitive classes.
    pub(crate) fn none() -> Ptr<ClassAttributes> {
        carried! {
            static NONE: OnceLock<Ptr<ClassAttributes>> = OnceLock::new();
        }
        *NONE.get_or_init(|| LoaderRef::boot().arena.allocate(ClassAttributes::default()))
    }
}

pub(crate) struct Subtype {
    pub class: ClassRef,
    pub next: AtomicRef<Ptr<Subtype>>,
}

const _: () = {
    assert!(offset_of!(Class, shape) == layout::SHAPE as usize);
    assert!(offset_of!(Class, state) == layout::STATE as usize);
    assert!(offset_of!(Class, depth) == layout::DEPTH as usize);
    assert!(offset_of!(Class, modifiers) == layout::MODIFIERS as usize);
    assert!(offset_of!(Class, mirror) == layout::MIRROR as usize);
    assert!(offset_of!(Class, component) == layout::COMPONENT as usize);
    assert!(offset_of!(Class, array_class) == layout::ARRAY_CLASS as usize);
    assert!(offset_of!(Class, secondary_table) == layout::SECONDARY_TABLE as usize);
    assert!(offset_of!(Class, secondary_mask) == layout::SECONDARY_MASK as usize);
    assert!(offset_of!(Class, secondary_hash) == layout::SECONDARY_HASH as usize);
    assert!(offset_of!(Class, superclass) == layout::SUPERCLASS as usize);
    assert!(offset_of!(Class, supers) == layout::SUPERS as usize);
    assert!(offset_of!(Class, traits) == layout::TRAITS as usize);
    assert!(offset_of!(Class, lockers) == layout::LOCKERS as usize);
    assert!(ClassTraits::HIDDEN.bits() == layout::IS_HIDDEN);
    assert!(ClassTraits::FINALIZER.bits() == layout::HAS_FINALIZER);
    assert!(size_of::<Class>() <= layout::VTABLE as usize);
    assert!(ClassState::Initialized as u8 == layout::INITIALIZED);
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum ClassState {
    Loaded = 1,
    Linked,
    BeingInitialized,
    Initialized,
    Erroneous,
}

impl Class {
    access_tests!(is_public => PUBLIC, is_final => FINAL, is_interface => INTERFACE, is_abstract => ABSTRACT);

    #[inline]
    pub fn state(&self) -> ClassState {
        use ClassState::*;
        [Loaded, Linked, BeingInitialized, Initialized, Erroneous][self.state.load(Ordering::Acquire) as usize - 1]
    }

    pub(crate) fn set_state(&self, state: ClassState) {
        self.state.store(state as u8, Ordering::Release);
    }

    #[inline]
    pub fn is_initialized(&self) -> bool {
        self.state.load(Ordering::Acquire) == layout::INITIALIZED
    }

    #[inline]
    pub fn is_linked(&self) -> bool {
        self.state() >= ClassState::Linked
    }

    #[inline]
    pub fn is_array(&self) -> bool {
        self.component.is_some()
    }

    #[inline]
    pub fn is_object_array(&self) -> bool {
        self.shape.kind == ShapeKind::ObjectArray
    }

    pub fn is_primitive(&self) -> bool {
        self.traits.contains(ClassTraits::PRIMITIVE)
    }

    pub fn is_hidden(&self) -> bool {
        self.traits.contains(ClassTraits::HIDDEN)
    }

    /// Whether its class file is so old that any of its methods may write its final fields.
    pub fn may_reassign_finals(&self) -> bool {
        self.major_version < 53
    }

    pub fn has_finalizer(&self) -> bool {
        self.traits.contains(ClassTraits::FINALIZER)
    }

    pub fn module(&self) -> ModuleRef {
        self.package.module()
    }

    /// Parses the class file again, for what only reflection needs. Array and primitive classes get an empty one.
    pub fn file(&self) -> ClassFile<'static> {
        if self.pool.bytes.is_empty() {
            return ClassFile::default();
        }
        let options = ParseOptions { trusted: true, enable_preview: true, ..ParseOptions::default() };
        ClassFile::parse(self.pool.bytes.as_slice(), options).expect("it was parsed when the class was defined")
    }

    /// Empty for array and primitive classes.
    pub fn file_bytes(&self) -> &'static [u8] {
        self.pool.bytes.as_slice()
    }

    pub fn source_file(&self) -> Option<Symbol> {
        let index = self.attributes.source_file;
        (index != 0).then(|| self.pool.symbol(index))
    }

    /// The same with no lock, for the report of a crash that may have struck under one.
    pub fn source_file_text(&self) -> Option<&'static [u8]> {
        let index = self.attributes.source_file;
        (index != 0).then(|| self.pool.utf8(index))
    }

    /// What `Class.getName` returns.
    pub fn external_name(&self) -> String {
        let mut name = self.name.dotted();
        let element = std::iter::successors(self.component, |class| class.component).last();
        if element.map_or(self.is_hidden(), |element| element.is_hidden())
            && let Some(plus) = name.rfind('+')
        {
            name.replace_range(plus..=plus, "/");
        }
        name
    }

    /// The method that this class itself declares.
    #[inline]
    pub fn declared_method(&self, name: Symbol, descriptor: Symbol) -> Option<MethodRef> {
        let methods = self.methods.as_slice();
        let mut candidates = self.method_index.candidates(name, descriptor).map(|position| &methods[position]);
        let is_wanted = |method: &Method| method.name == name && method.descriptor == descriptor;
        let found = candidates.find(|method| is_wanted(method)).map(Ptr::to);
        if !crate::flags().redefinition_adds_methods {
            return found;
        }
        let added = self.added_methods().iter().copied().filter(|method| is_wanted(method));
        found.into_iter().chain(added).find(|method| !method.is_deleted())
    }

    /// The methods that redefinitions have added, deleted ones too. Their indices follow those of the others.
    pub fn added_methods(&self) -> &'static [MethodRef] {
        self.attributes.added_methods.get().map_or(&[], |methods| methods.as_slice())
    }

    /// The field that this class itself declares.
    pub fn declared_field(&self, name: Symbol, descriptor: Symbol) -> Option<FieldRef> {
        self.fields.as_slice().iter().find(|field| field.name == name && field.descriptor == descriptor).map(Ptr::to)
    }

    pub(crate) fn secondary_supers(&self) -> &'static [SecondarySuper] {
        let length = self.secondary_mask as usize / size_of::<SecondarySuper>() + 1;
        // SAFETY: the two fields describe a table in the arena, which never changes.
        unsafe { std::slice::from_raw_parts(self.secondary_table as usize as *const _, length) }
    }

    #[inline]
    fn secondary_entry(&self, supertype: ClassRef) -> Option<SecondarySuper> {
        let table = self.secondary_supers();
        let first = supertype.secondary_hash as usize / size_of::<SecondarySuper>();
        let probes = (first..).map(|index| table[index & (table.len() - 1)]);
        probes.take_while(|entry| entry.class != 0).find(|entry| entry.class == supertype.address())
    }

    /// Whether a value of this class can be assigned to `other`.
    #[inline]
    pub fn is_subtype_of(&self, other: ClassRef) -> bool {
        match self.supers.get(other.depth as usize) {
            Some(&at_depth) => at_depth == Some(other),
            None => self.secondary_entry(other).is_some(),
        }
    }

    /// The methods that this class selects for those of `interface`, by dispatch index.
    ///
    /// They are filled in when the class is linked. Abstract classes and interfaces have none.
    pub(crate) fn selections(&self, interface: ClassRef) -> Option<&'static [AtomicRef<MethodRef>]> {
        let address = self.secondary_entry(interface).map(|entry| entry.methods).filter(|&address| address != 0)?;
        // SAFETY: the entry of an interface leads to one slot for each of its dispatched methods.
        Some(unsafe { std::slice::from_raw_parts(address as usize as *const _, interface.selection_count()) })
    }

    /// For an interface: how many of its methods are dispatched.
    pub(crate) fn selection_count(&self) -> usize {
        let last = self.methods.iter().rfind(|method| method.dispatch_index != Method::NOT_DISPATCHED);
        last.map_or(0, |method| method.dispatch_index as usize + 1)
    }
}

impl ClassRef {
    /// Where data that lives as long as this class goes.
    pub fn arena(self) -> &'static Arena {
        self.arena_ref().get()
    }

    pub(crate) fn arena_ref(self) -> ArenaRef {
        self.mortal_arena().unwrap_or_else(|| self.loader.arena)
    }

    /// This class, then its superclasses.
    pub fn ancestry(self) -> impl Iterator<Item = ClassRef> {
        std::iter::successors(Some(self), |class| class.superclass)
    }

    /// Every type that this one can be assigned to, itself included.
    pub fn supertypes(self) -> impl Iterator<Item = ClassRef> {
        let secondaries = self.secondary_supers().iter().filter(|entry| entry.class != 0);
        // SAFETY: an entry in use holds the address of a class.
        let secondaries = secondaries.map(|entry| unsafe { ClassRef::from_address(entry.class) });
        self.supers.into_iter().flatten().chain(secondaries)
    }

    /// The innermost component of an array class; any other class itself.
    pub fn element(self) -> ClassRef {
        self.component.map_or(self, Self::element)
    }

    /// The direct subclasses or, for an interface, the classes and interfaces that name it. No arrays are among them.
    pub fn direct_subtypes(self) -> impl Iterator<Item = ClassRef> {
        std::iter::successors(self.subtypes.get(), |link| link.next.get()).map(|link| link.class)
    }

    pub fn vtable(self) -> &'static [MethodRef] {
        let start = self.address() as usize + layout::VTABLE as usize;
        // SAFETY: a class is allocated with its vtable, which is filled before the class is published.
        unsafe { std::slice::from_raw_parts(start as *const MethodRef, self.vtable_length as usize) }
    }

    /// What a virtual or interface call of `method` runs on an instance of this linked class.
    ///
    /// `None` if the class is not a subtype of the method's holder, or is abstract and the holder an interface.
    pub fn select(self, method: MethodRef) -> Option<MethodRef> {
        let index = method.dispatch_index as usize;
        if !self.is_subtype_of(method.holder) {
            None
        } else if method.dispatch_index == Method::NOT_DISPATCHED {
            Some(method)
        } else if method.holder.is_interface() {
            self.selections(method.holder)?[index].get()
        } else {
            self.vtable().get(index).copied()
        }
    }

    /// A method that the VM relies on, declared here or inherited. Panics if the JDK lacks it.
    pub fn method(self, name: &str, descriptor: &str) -> MethodRef {
        let found = self.lookup_method(Symbol::intern(name), Symbol::intern(descriptor));
        found.unwrap_or_else(|| panic!("the JDK has no method {self}.{name}{descriptor}"))
    }

    /// The offset of a field that the VM relies on, which may be an injected one.
    pub fn field_offset(self, name: &str) -> u32 {
        let injected = self.ancestry().flat_map(|class| class.injected.as_slice()).find(|(other, _)| *other == name);
        injected.map_or_else(|| self.field(name).offset, |&(_, offset)| offset)
    }

    /// A field that the VM relies on, declared here or in a superclass. Panics if the JDK lacks it.
    pub fn field(self, name: &str) -> FieldRef {
        let found = self.ancestry().flat_map(|class| class.fields.pointers()).find(|field| field.name == name);
        found.unwrap_or_else(|| panic!("the JDK has no field {self}.{name}"))
    }
}

impl Keyed for ClassRef {
    fn key_hash(self) -> u32 {
        self.name.key_hash()
    }
}

/// Shows the name that `Class.getName` returns.
impl fmt::Display for ClassRef {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.external_name())
    }
}

impl fmt::Debug for ClassRef {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
