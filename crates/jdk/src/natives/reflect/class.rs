//! `java.lang.Class`: names, supertypes and attributes.

use calix_classfile::{AnnotationBytes, FieldType, LATEST_MAJOR_VERSION, mutf8};
use calix_runtime::classes::try_load_class;
use calix_runtime::metadata::ClassTraits;
use calix_runtime::{
    BasicType, ClassRef, Handle, KnownField, LoaderRef, Reference, Symbol, Thread, Throws, well_known,
};

use super::{annotation_array, class_array, mirror, pool_string};
use crate::natives::Natives;

pub(in crate::natives) const NATIVES: &[Natives] = &[
    natives!("java/lang/Class" {
        "forName0" => for_name,
        "getPrimitiveClass" => primitive_class,
        "initClassName" => init_name,
        "isInstance" => |t: &mut Thread, class: ClassRef, object: Option<Handle>| {
            object.is_some_and(|object| object.obj(t).is_instance_of(class))
        },
        "isAssignableFrom" => |_: &mut Thread, class: ClassRef, other: ClassRef| {
            other == class || other.is_subtype_of(class)
        },
        "isHidden" => |_: &mut Thread, class: ClassRef| class.is_hidden(),
        "isRecord0" => |_: &mut Thread, class: ClassRef| class.traits.contains(ClassTraits::RECORD),
        "getSuperclass" => |_: &mut Thread, class: ClassRef| class.superclass,
        "getInterfaces0" => interfaces,
        "getClassFileVersion0" => file_version,
        "getClassAccessFlagsRaw0" => access_flags,
        "getGenericSignature0" => |t: &mut Thread, class: ClassRef| {
            let edition = class.latest_edition();
            pool_string(t, edition, edition.attributes.signature)
        },
        "getRawAnnotations" => |t: &mut Thread, class: ClassRef| {
            let edition = class.latest_edition();
            annotation_array(t, edition, edition.attributes.annotations.visible.map(AnnotationBytes::Plain))
        },
        "getRawTypeAnnotations" => |t: &mut Thread, class: ClassRef| {
            let edition = class.latest_edition();
            annotation_array(t, edition, edition.attributes.annotations.visible_type.map(AnnotationBytes::OfTypes))
        },
    }),
    natives!("jdk/internal/reflect/Reflection" { "getClassAccessFlags" => access_flags }),
];

const NOT_FOUND: &str = "java/lang/ClassNotFoundException";

fn for_name(t: &mut Thread, name: Handle, initialize: bool, loader: Option<Handle>) -> Throws<ClassRef> {
    let mut name = name.obj(t).to_mutf8();
    let has_slash = name.contains(&b'/');
    if !has_slash {
        name.iter_mut().filter(|byte| **byte == b'.').for_each(|byte| *byte = b'/');
    }
    let loader = LoaderRef::of(t, loader);
    let class = if has_slash || !is_loadable(&name) { None } else { try_load_class(t, loader, *Symbol::hold(&name))? };
    let class = class.ok_or_else(|| t.throw(NOT_FOUND, mutf8::to_str(&name)))?;
    if initialize {
        class.initialize(t)?;
    }
    Ok(class)
}

/// Whether a loader may be asked for this internal name.
fn is_loadable(name: &[u8]) -> bool {
    let is_plain = |name: &[u8]| {
        let parts = name.strip_suffix(b"/").unwrap_or(name).split(|&byte| byte == b'/');
        parts.into_iter().all(|part| !part.is_empty() && !part.contains(&b';') && !part.contains(&b'['))
    };
    match name {
        _ if name.len() > usize::from(u16::MAX) => false,
        [b'[', ..] => FieldType::new(name).map(FieldType::element).is_some_and(|(dimensions, element)| {
            dimensions <= usize::from(u8::MAX) && element.class_name().is_none_or(is_plain)
        }),
        _ => is_plain(name),
    }
}

fn primitive_class(t: &mut Thread, name: Handle) -> Throws<ClassRef> {
    let name = name.obj(t).to_rust_string();
    let found = BasicType::PRIMITIVES.into_iter().chain([BasicType::Void]).find(|primitive| primitive.name() == name);
    found.map(|primitive| well_known().primitive(primitive)).ok_or_else(|| t.throw(NOT_FOUND, name))
}

fn init_name(t: &mut Thread, class: ClassRef) -> Throws<Handle> {
    static NAME: KnownField<Reference> = KnownField::new("java/lang/Class", "name");
    // Not `external_name`, which cannot hold a lone surrogate.
    let mut name: Vec<u8> = class.name.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
    if let Some(plus) = name.iter().rposition(|&byte| byte == b'+').filter(|_| class.element().is_hidden()) {
        name[plus] = b'/';
    }
    let name = t.intern_mutf8(&name)?;
    NAME.set(mirror(t, class).obj(t), Some(name.obj(t)));
    Ok(name)
}

fn interfaces(t: &mut Thread, class: ClassRef) -> Throws<Handle> {
    let of_arrays = [well_known().cloneable, well_known().serializable];
    class_array(t, if class.is_array() { &of_arrays } else { &class.interfaces })
}

fn file_version(_: &mut Thread, class: ClassRef) -> i32 {
    let class = class.element();
    if class.is_primitive() {
        LATEST_MAJOR_VERSION.into()
    } else {
        i32::from(class.minor_version) << 16 | i32::from(class.major_version)
    }
}

fn access_flags(_: &mut Thread, class: ClassRef) -> i32 {
    class.access.bits().into()
}
