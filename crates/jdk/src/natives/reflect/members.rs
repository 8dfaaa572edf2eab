//! The objects that reflect fields, methods, constructors, parameters and record components.
//!
//! A member's `slot` is its index in its class. All else that is shown of it comes from the class's latest edition.

use calix_classfile::AnnotationBytes::{self, OfParameters, OfTypes, Plain};
use calix_classfile::{self as classfile, Constant, FieldType};
use calix_runtime::classes::{boot_class, load_type};
use calix_runtime::linking::resolve_class;
use calix_runtime::{ClassRef, FieldRef, Handle, KnownField, MethodRef, Obj, Reference, Symbol, Thread, Throws, Value};

use super::constant_pool::{entry, wrong_type};
use super::{annotation_array, class_array, mirror, object_array, pool_string};
use crate::natives::Natives;

pub(in crate::natives) const NATIVES: &[Natives] = &[
    natives!("java/lang/Class" {
        "getDeclaredFields0" => declared_fields,
        "getDeclaredMethods0" => |t: &mut Thread, class: ClassRef, public: bool| {
            declared_methods(t, class, public, METHOD)
        },
        "getDeclaredConstructors0" => |t: &mut Thread, class: ClassRef, public: bool| {
            declared_methods(t, class, public, CONSTRUCTOR)
        },
        "getRecordComponents0" => record_components,
    }),
    natives!("java/lang/reflect/Executable" {
        "getParameters0" => parameters,
        "getTypeAnnotationBytes0" => |t: &mut Thread, this: Handle| {
            let (edition, info) = method_info(method_of(this.obj(t)));
            annotation_array(t, edition, info.annotations.visible_type.map(OfTypes))
        },
    }),
    natives!("java/lang/reflect/Field" {
        "getTypeAnnotationBytes0" => |t: &mut Thread, this: Handle| {
            let (edition, info) = field_info(field_of(this.obj(t)));
            annotation_array(t, edition, info.annotations.visible_type.map(OfTypes))
        },
    }),
];

const FIELD: &str = "java/lang/reflect/Field";
const METHOD: &str = "java/lang/reflect/Method";
const CONSTRUCTOR: &str = "java/lang/reflect/Constructor";
const PARAMETER: &str = "java/lang/reflect/Parameter";
const COMPONENT: &str = "java/lang/reflect/RecordComponent";

/// The two fields that say which member an object reflects.
struct Identity(KnownField<Reference>, KnownField<i32>);

impl Identity {
    const fn new(class: &'static str) -> Self {
        Self(KnownField::new(class, "clazz"), KnownField::new(class, "slot"))
    }

    fn read(&self, member: Obj) -> (ClassRef, usize) {
        (ClassRef::of_mirror(self.0.get(member).expect("a member has a class")), self.1.get(member) as usize)
    }
}

/// The method behind a `Method` or `Constructor`.
pub(crate) fn method_of(executable: Obj) -> MethodRef {
    static OF_METHOD: Identity = Identity::new(METHOD);
    static OF_CONSTRUCTOR: Identity = Identity::new(CONSTRUCTOR);
    let (class, slot) = if executable.class().name == METHOD { &OF_METHOD } else { &OF_CONSTRUCTOR }.read(executable);
    class.methods.as_slice().get(slot).map_or_else(|| class.added_methods()[slot - class.methods.len()], MethodRef::to)
}

/// The field behind a `Field`.
pub(crate) fn field_of(field: Obj) -> FieldRef {
    static OF_FIELD: Identity = Identity::new(FIELD);
    let (class, slot) = OF_FIELD.read(field);
    FieldRef::to(&class.fields.as_slice()[slot])
}

/// A new `Method` or `Constructor`.
pub(crate) fn reflect_method(t: &mut Thread, method: MethodRef) -> Throws<Handle> {
    let (edition, info) = method_info(method);
    new_executable(t, method, edition, &info)
}

/// A new `Field`.
pub(crate) fn reflect_field(t: &mut Thread, field: FieldRef) -> Throws<Handle> {
    let (edition, info) = field_info(field);
    new_field(t, field, edition, &info)
}

/// The latest edition, and what its file says of the method. Of a deleted one it says nothing.
fn method_info(method: MethodRef) -> (ClassRef, classfile::Method<'static>) {
    let edition = method.holder.latest_edition();
    (edition, methods_of(edition).find(|&(other, _)| other == method).map(|(_, info)| info).unwrap_or_default())
}

/// An edition may have the methods in another order than its class.
fn methods_of(edition: ClassRef) -> impl Iterator<Item = (MethodRef, classfile::Method<'static>)> {
    let (class, pool) = (edition.original(), edition.pool);
    edition.file().methods.into_iter().enumerate().filter_map(move |(index, info)| match class == edition {
        true => Some((MethodRef::to(&class.methods.as_slice()[index]), info)),
        false => Some((class.declared_method(pool.symbol(info.name), pool.symbol(info.descriptor))?, info)),
    })
}

fn field_info(field: FieldRef) -> (ClassRef, classfile::Field<'static>) {
    let edition = field.holder.latest_edition();
    (edition, edition.file().fields.swap_remove(field.index.into()))
}

fn declared_fields(t: &mut Thread, class: ClassRef, only_public: bool) -> Throws<Handle> {
    class.link(t)?;
    let edition = class.latest_edition();
    let file = edition.file();
    let fields = class.fields.pointers().zip(&file.fields).filter(|(field, _)| field.is_public() || !only_public);
    object_array(t, FIELD, fields.collect::<Vec<_>>(), |t, (field, info)| new_field(t, field, edition, info).map(Some))
}

fn declared_methods(t: &mut Thread, class: ClassRef, only_public: bool, kind: &str) -> Throws<Handle> {
    class.link(t)?;
    let edition = class.latest_edition();
    let methods = methods_of(edition).filter(|(method, _)| {
        (method.is_public() || !only_public)
            && method.is_constructor() == (kind == CONSTRUCTOR)
            && !method.is_class_initializer()
    });
    let mut methods: Vec<_> = methods.collect();
    // No order is specified, but programs do take the first constructor. This is the stock JVM's usual order.
    if kind == CONSTRUCTOR && class.methods.iter().filter(|method| method.is_constructor()).count() > 2 {
        methods.reverse();
    }
    object_array(t, kind, methods, |t, (method, info)| new_executable(t, method, edition, &info).map(Some))
}

fn new_field(t: &mut Thread, field: FieldRef, edition: ClassRef, info: &classfile::Field) -> Throws<Handle> {
    let class = field.holder;
    let arguments: [Value; 8] = [
        mirror(t, class).into(),
        t.intern_mutf8(&field.name)?.into(),
        type_mirror(t, class, field.descriptor)?.into(),
        field.access.bits().into(),
        field.is_trusted_final().into(),
        field.index.into(),
        pool_string(t, edition, info.signature)?.into(),
        annotation_array(t, edition, info.annotations.visible.map(Plain))?.into(),
    ];
    construct(t, FIELD, "(Ljava/lang/Class;Ljava/lang/String;Ljava/lang/Class;IZILjava/lang/String;[B)V", &arguments)
}

fn new_executable(t: &mut Thread, method: MethodRef, edition: ClassRef, info: &classfile::Method) -> Throws<Handle> {
    let class = method.holder;
    let types = method.signature().parameters().map(|parameter| load_type(t, class.loader, parameter));
    let parameter_types = types.collect::<Throws<Vec<_>>>()?;
    let result_type = load_type(t, class.loader, method.signature().result())?;
    let exceptions =
        info.exceptions.iter().map(|index| resolve_class(t, edition, index)).collect::<Throws<Vec<_>>>()?;

    let holder = mirror(t, class).into();
    let parameter_types = class_array(t, &parameter_types)?.into();
    let shared: [Value; 6] = [
        class_array(t, &exceptions)?.into(),
        method.current().access.bits().into(),
        method.index.into(),
        pool_string(t, edition, info.signature)?.into(),
        annotation_array(t, edition, info.annotations.visible.map(Plain))?.into(),
        annotation_array(t, edition, info.parameter_annotations.map(OfParameters))?.into(),
    ];
    if method.is_constructor() {
        let descriptor = "(Ljava/lang/Class;[Ljava/lang/Class;[Ljava/lang/Class;IILjava/lang/String;[B[B)V";
        return construct(t, CONSTRUCTOR, descriptor, &[&[holder, parameter_types][..], &shared].concat());
    }
    let first = [holder, t.intern_mutf8(&method.name)?.into(), parameter_types, mirror(t, result_type).into()];
    let default = annotation_array(t, edition, info.annotation_default.map(AnnotationBytes::Default))?.into();
    let descriptor = "(Ljava/lang/Class;Ljava/lang/String;[Ljava/lang/Class;Ljava/lang/Class;\
                      [Ljava/lang/Class;IILjava/lang/String;[B[B[B)V";
    construct(t, METHOD, descriptor, &[&first[..], &shared, &[default]].concat())
}

fn parameters(t: &mut Thread, executable: Handle) -> Throws<Option<Handle>> {
    let (edition, info) = method_info(method_of(executable.obj(t)));
    let Some(parameters) = info.parameters else { return Ok(None) };
    let array = object_array(t, PARAMETER, parameters.iter().enumerate(), |t, (position, parameter)| {
        if parameter.name != 0 && !matches!(entry(t, edition, parameter.name.into())?, Constant::Utf8(_)) {
            return Err(wrong_type(t));
        }
        let name = pool_string(t, edition, parameter.name)?;
        let arguments = [name.into(), parameter.access.into(), executable.into(), (position as i32).into()];
        construct(t, PARAMETER, "(Ljava/lang/String;ILjava/lang/reflect/Executable;I)V", &arguments).map(Some)
    });
    array.map(Some)
}

fn record_components(t: &mut Thread, class: ClassRef) -> Throws<Option<Handle>> {
    let edition = class.latest_edition();
    let file = edition.file();
    let Some(components) = &file.record_components else { return Ok(None) };
    class.link(t)?;
    let methods: Vec<_> = methods_of(edition).collect();
    let array = object_array(t, COMPONENT, components, |t, info| {
        let (name, descriptor) = (edition.pool.symbol(info.name), edition.pool.symbol(info.descriptor));
        let accessor = class.declared_method(name, *Symbol::hold([b"()", &descriptor[..]].concat()));
        let accessor = methods.iter().find(|&&(method, _)| Some(method) == accessor);
        let accessor = accessor.map(|(method, info)| new_executable(t, *method, edition, info));
        let values = [
            ("accessor", accessor.transpose()?),
            ("clazz", Some(mirror(t, class))),
            ("name", pool_string(t, edition, info.name)?),
            ("type", Some(type_mirror(t, class, descriptor)?)),
            ("signature", pool_string(t, edition, info.signature)?),
            ("annotations", annotation_array(t, edition, info.annotations.visible.map(Plain))?),
            ("typeAnnotations", annotation_array(t, edition, info.annotations.visible_type.map(OfTypes))?),
        ];
        let component = construct(t, COMPONENT, "()V", &[])?;
        for (field, value) in values {
            t.set_ref_field(component, component.class(t).field(field).offset, value);
        }
        Ok(Some(component))
    });
    array.map(Some)
}

/// The `Class` of a field descriptor that occurs in `class`.
pub(crate) fn type_mirror(t: &mut Thread, class: ClassRef, descriptor: Symbol) -> Throws<Handle> {
    let field_type = FieldType::new(&descriptor).expect("the parser has checked the descriptor");
    load_type(t, class.loader, field_type).map(|class| mirror(t, class))
}

fn construct(t: &mut Thread, class: &str, descriptor: &str, arguments: &[Value]) -> Throws<Handle> {
    let class = boot_class(t, class)?;
    t.construct(class, descriptor, arguments)
}
