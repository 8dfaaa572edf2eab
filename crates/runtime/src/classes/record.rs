//! Allocating a class record, with its vtable and its tables of supertypes.

use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64, AtomicUsize};

use calix_classfile::{AccessFlags, BasicType};
use calix_layout::class::{self as layout, MirrorExtent, NOT_IN_SUPERS, SecondarySuper, Shape};

use crate::metadata::{
    ArenaRef, AtomicRef, Class, ClassAttributes, ClassState, ClassTraits, MemberIndex, PackageRef, Pool, Ptr, Slice,
};
use crate::{ClassRef, MethodRef, Symbol};

/// The memory of a class whose members must know its address before it can be written.
pub(super) struct Unwritten {
    arena: ArenaRef,
    class: ClassRef,
    package: PackageRef,
    vtable_length: usize,
}

impl Unwritten {
    pub fn allocate(arena: ArenaRef, package: PackageRef, vtable_length: usize) -> Unwritten {
        let size = layout::VTABLE as usize + vtable_length * size_of::<MethodRef>();
        let address = arena.allocate_zeroed(size, layout::ALIGNMENT);
        // SAFETY: nobody follows the pointer before `write`.
        Unwritten { arena, class: unsafe { Ptr::from_address(address) }, package, vtable_length }
    }

    /// Not to be followed yet.
    pub fn pointer(&self) -> ClassRef {
        self.class
    }

    /// A class with no members, for the caller to adapt.
    pub fn blank(&self, name: Symbol, shape: Shape, access: AccessFlags) -> Class {
        let hash = (self.class.address() / layout::ALIGNMENT as u32).wrapping_mul(0x9e37_79b9) >> 16;
        Class {
            shape,
            state: AtomicU8::new(ClassState::Initialized as u8),
            depth: 0,
            modifiers: access.bits(),
            mirror: self.arena.new_root(None),
            component: None,
            array_class: AtomicRef::empty(),
            secondary_table: 0,
            secondary_mask: 0,
            secondary_hash: hash * size_of::<SecondarySuper>() as u32,
            superclass: None,
            name,
            loader: self.package.module().loader,
            supers: [None; layout::SUPERS_LENGTH],
            access,
            traits: ClassTraits::empty(),
            lockers: AtomicU32::new(0),
            major_version: 0,
            minor_version: 0,
            package: self.package,
            interfaces: Slice::EMPTY,
            all_interfaces: Slice::EMPTY,
            fields: Slice::EMPTY,
            methods: Slice::EMPTY,
            method_index: MemberIndex::default(),
            pool: Pool::default(),
            attributes: ClassAttributes::none(),
            vtable_length: self.vtable_length as u32,
            gaps: Slice::EMPTY,
            injected: Slice::EMPTY,
            mirror_extent: MirrorExtent { size: 0, static_references: 0 },
            nest_host: AtomicRef::empty(),
            subtypes: AtomicRef::empty(),
            initialization_error: AtomicRef::empty(),
            initializer: AtomicUsize::new(0),
            fingerprint: AtomicU64::new(0),
            basic_type: BasicType::Reference,
            handovers: AtomicU8::new(0),
        }
    }

    /// `supertypes` are all the proper ones, each once.
    pub fn write(self, mut class: Class, vtable: &[MethodRef], supertypes: &[ClassRef]) -> ClassRef {
        assert_eq!(vtable.len(), self.vtable_length);
        self.index_supertypes(&mut class, supertypes);
        let address = self.class.address() as usize;
        // SAFETY: the memory is ours alone, with room for the record and the vtable.
        unsafe {
            (address as *mut Class).write(class);
            ((address + layout::VTABLE as usize) as *mut MethodRef).copy_from(vtable.as_ptr(), vtable.len());
        }
        self.class
    }

    fn index_supertypes(&self, class: &mut Class, supertypes: &[ClassRef]) {
        let arena = self.arena;
        let is_instantiable = !class.is_abstract() && !class.is_interface();
        let mut secondaries = Vec::new();
        match class.supers.get_mut(class.depth as usize) {
            Some(entry) => *entry = Some(self.class),
            None => {
                secondaries.push((class.secondary_hash, SecondarySuper { class: self.class.address(), methods: 0 }))
            }
        }
        for &supertype in supertypes {
            if supertype.depth != NOT_IN_SUPERS {
                class.supers[supertype.depth as usize] = Some(supertype);
                continue;
            }
            let count = if is_instantiable && supertype.is_interface() { supertype.selection_count() } else { 0 };
            let methods = if count == 0 {
                0
            } else {
                arena.allocate_zeroed(count * size_of::<MethodRef>(), align_of::<MethodRef>())
            };
            secondaries.push((supertype.secondary_hash, SecondarySuper { class: supertype.address(), methods }));
        }
        // Those with methods go first, so that an interface call mostly hits at its first probe.
        secondaries.sort_by_key(|(_, entry)| entry.methods == 0);

        let mut table = vec![SecondarySuper::default(); (secondaries.len() * 2 + 1).next_power_of_two()];
        let mask = table.len() - 1;
        for (hash, entry) in secondaries {
            let mut probes = (hash as usize / size_of::<SecondarySuper>()..).map(|index| index & mask);
            let free = probes.find(|&index| table[index].class == 0).expect("the table has spare entries");
            table[free] = entry;
        }
        class.secondary_table = arena.copy(&table).address();
        class.secondary_mask = (mask * size_of::<SecondarySuper>()) as u32;
    }
}
