//! The class record. It lies in metadata, so every pointer to or within metadata is 32 bits wide.

use core::mem::offset_of;

/// Class records start on this boundary, which frees the low bits of an object's class word.
pub const ALIGNMENT: usize = 512;

/// Offset of the [`Shape`].
pub const SHAPE: i32 = 0;
/// Offset of [`Shape::kind`].
pub const KIND: i32 = SHAPE + offset_of!(Shape, kind) as i32;
/// Offset of [`Shape::element_size_log2`].
pub const ELEMENT_SIZE_LOG2: i32 = SHAPE + offset_of!(Shape, element_size_log2) as i32;
/// Offset of [`Shape::size`].
pub const SIZE: i32 = SHAPE + offset_of!(Shape, size) as i32;
/// Offset of the byte that equals [`INITIALIZED`] once initialization has finished.
pub const STATE: i32 = 24;
/// The last value of [`STATE`] for a healthy class. Array and primitive classes are born with it.
pub const INITIALIZED: u8 = 4;
/// Offset of a byte: where this class stands in its subclasses' [`SUPERS`], or [`NOT_IN_SUPERS`].
pub const DEPTH: i32 = 25;
/// Offset of the 16 bits that `Class.getModifiers` is made from.
pub const MODIFIERS: i32 = 26;
/// Offset of the address of the root cell that holds the `java.lang.Class`.
pub const MIRROR: i32 = 28;
/// Offset of an array class's component class; zero for other classes.
pub const COMPONENT: i32 = 32;
/// Offset of the class of arrays of this class, which is zero until it is made.
pub const ARRAY_CLASS: i32 = 36;
/// Offset of the address of the table of [`SecondarySuper`]s.
pub const SECONDARY_TABLE: i32 = 40;
/// Offset of the table's size in bytes, less the size of one entry.
pub const SECONDARY_MASK: i32 = 44;
/// Offset of this class's hash, a multiple of the entry size: masked, it is its first probe in any such table.
pub const SECONDARY_HASH: i32 = 48;
/// Offset of the superclass; zero for `Object`, interfaces and primitive classes.
pub const SUPERCLASS: i32 = 52;
/// Offset of the table of supertypes by depth, this class among them; unused entries are zero.
pub const SUPERS: i32 = 64;
/// The number of entries in [`SUPERS`].
pub const SUPERS_LENGTH: usize = 8;
/// The [`DEPTH`] of interfaces, arrays of interfaces and deep classes, which are found in the secondary table.
pub const NOT_IN_SUPERS: u8 = SUPERS_LENGTH as u8;
/// Offset of 16 bits of flags.
pub const TRAITS: i32 = 98;
/// The flag of a hidden class.
pub const IS_HIDDEN: u16 = 1 << 0;
/// The flag of a class whose instances are registered for finalization.
pub const HAS_FINALIZER: u16 = 1 << 3;
/// Offset of 32 bits that say who locks the instances: nobody yet (zero), the one thread with that
/// [number](crate::thread::LOCKER), [`SHARED`] or [`CROWDED`].
pub const LOCKERS: i32 = 100;
/// Any thread may lock an instance, and none has had to sleep for one.
pub const SHARED: u32 = u32::MAX - 1;
/// Threads may sleep until an instance is unlocked.
pub const CROWDED: u32 = u32::MAX;
/// Offset of the virtual method table, which holds addresses of methods. The runtime's own fields lie before it.
pub const VTABLE: i32 = 256;

/// An entry of a class's open-addressed table of the supertypes that [`SUPERS`] cannot hold, itself included.
///
/// Probing is linear and wraps; at least one entry is empty.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SecondarySuper {
    /// The supertype, or zero in an empty entry.
    pub class: u32,
    /// For an interface: the address of the selected methods' addresses, by interface-method index.
    pub methods: u32,
}

/// All that the collector knows of a class.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub kind: ShapeKind,
    /// For arrays: the base-2 logarithm of an element's size.
    pub element_size_log2: u8,
    /// For a `java.lang.ref.Reference` the offset of `referent`, which the maps below leave out.
    /// For [`ShapeKind::Mirror`] the offset of a [`MirrorExtent`].
    pub special_offset: u16,
    /// An instance's size in bytes, aligned. For arrays, the offset of the first element.
    pub size: u32,
    /// Bit `n` is set if a reference lies at offset `4 * n`.
    pub near_references: u64,
    /// The address of the 32-bit offsets of the references from offset 256 on.
    pub far_references: u32,
    pub far_reference_count: u32,
}

/// How the collector finds an object's size and references.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShapeKind {
    Instance,
    /// A `java.lang.Class`, whose static fields follow its instance fields.
    Mirror,
    SoftReference,
    WeakReference,
    FinalReference,
    PhantomReference,
    ObjectArray,
    PrimitiveArray,
}

/// Two injected fields of a mirror that describe its static fields.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MirrorExtent {
    /// The whole mirror's size in bytes, aligned.
    pub size: u32,
    /// The number of static references, which lie side by side from offset [`Shape::size`].
    pub static_references: u32,
}
