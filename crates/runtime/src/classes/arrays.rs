//! Array classes and primitive classes, which have no class file (JVMS 5.3.3).

use calix_classfile::{AccessFlags, BasicType};
use calix_layout::class::{NOT_IN_SUPERS, Shape, ShapeKind};
use calix_layout::object::ARRAY_BASE;

use super::field_layout::empty_shape;
use super::record::Unwritten;
use super::{Definition, boot_class, hierarchy, mirror};
use crate::metadata::{Class, ClassTraits};
use crate::{ClassRef, Symbol, Thread, Throws};

const FINAL_AND_ABSTRACT: AccessFlags = AccessFlags::FINAL.union(AccessFlags::ABSTRACT);

impl ClassRef {
    pub const MAX_DIMENSIONS: usize = 255;

    /// The class of arrays of this class, which is not `void`.
    #[inline]
    pub fn array(self, t: &mut Thread) -> Throws<ClassRef> {
        self.array_class.get().map_or_else(|| create_array(t, self), Ok)
    }
}

#[cold]
fn create_array(t: &mut Thread, component: ClassRef) -> Throws<ClassRef> {
    if !component.loader.is_boot() {
        t.check_own_stack()?;
        t.reserve_for_class(component.loader, 0)?;
    }
    let object = boot_class(t, "java/lang/Object")?;
    let interfaces = [boot_class(t, "java/lang/Cloneable")?, boot_class(t, "java/io/Serializable")?];
    let mut supertypes = vec![object, interfaces[0], interfaces[1]];
    for supertype in component.supertypes().filter(|&supertype| supertype != component) {
        supertypes.push(supertype.array(t)?);
    }

    let element_size_log2 = component.basic_type.size_log2();
    let kind = if component.is_primitive() { ShapeKind::PrimitiveArray } else { ShapeKind::ObjectArray };
    let shape =
        Shape { element_size_log2, size: ARRAY_BASE[usize::from(element_size_log2)] as u32, ..empty_shape(kind) };
    let visibility = AccessFlags::PUBLIC | AccessFlags::PROTECTED | AccessFlags::PRIVATE;
    let interfaces = component.arena().copy(&interfaces);
    let record = Unwritten::allocate(component.arena_ref(), component.package, object.vtable().len());
    let class = Class {
        depth: (component.depth + 1).min(NOT_IN_SUPERS),
        modifiers: component.modifiers & visibility.bits() | FINAL_AND_ABSTRACT.bits(),
        component: Some(component),
        superclass: Some(object),
        traits: ClassTraits::CLONEABLE,
        interfaces,
        all_interfaces: interfaces,
        ..record.blank(array_name(component), shape, component.access & visibility | FINAL_AND_ABSTRACT)
    };
    let class = record.write(class, object.vtable(), &supertypes);
    mirror::create(t, class, &Definition::default())?;

    let winner = component.array_class.fill(class);
    if winner == class {
        hierarchy::list(class);
    }
    Ok(winner)
}

fn array_name(component: ClassRef) -> Symbol {
    component.keep_symbol(match component.basic_type {
        _ if component.is_array() => [b"[", &*component.name].concat(),
        BasicType::Reference => [b"[L", &*component.name, b";"].concat(),
        primitive => vec![b'[', primitive.tag()],
    })
}

/// The class has no mirror yet.
pub(super) fn create_primitive(basic_type: BasicType, object: ClassRef) -> ClassRef {
    let record = Unwritten::allocate(object.arena_ref(), object.package, 0);
    let access = AccessFlags::PUBLIC | FINAL_AND_ABSTRACT;
    let blank = record.blank(Symbol::intern(basic_type.name()), empty_shape(ShapeKind::Instance), access);
    let class = record.write(Class { basic_type, traits: ClassTraits::PRIMITIVE, ..blank }, &[], &[]);
    hierarchy::list(class);
    class
}
