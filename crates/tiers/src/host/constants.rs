//! What the simplifier asks: the relations of classes, and the values that will not change.

use calix_classfile::{BasicType, VmAnnotations};
use calix_code::{ClassId, FieldId, ObjectId, Reason, Speculation};
use calix_compiler::{KnownField, memory_kind};
use calix_ir::{ClassFacts, Constant, Kind, Oracle, Subject};
use calix_layout::class as layout;
use calix_runtime::classes::well_known;
use calix_runtime::metadata::ClassTraits;
use calix_runtime::{ClassRef, FieldRef, LoaderRef, Obj, Thread};

use super::tables::Field;
use super::vm::VmHost;
use crate::listener::{short_class_name, short_method_name};

/// The JDK changes no final field in these packages once its object can be seen, and does not open them to others.
const TRUSTED_PACKAGES: [&[u8]; 11] = [
    b"java/lang",
    b"java/lang/invoke",
    b"java/lang/reflect",
    b"java/lang/foreign",
    b"java/util/concurrent/atomic",
    b"sun/invoke",
    b"jdk/internal/reflect",
    b"jdk/internal/foreign",
    b"jdk/internal/foreign/layout",
    b"jdk/internal/vm/vector",
    b"jdk/incubator/vector",
];

impl Oracle for VmHost<'_> {
    fn class_facts(&self, class: ClassId) -> ClassFacts {
        let class = self.class_ref(class);
        let element = class.element();
        ClassFacts {
            is_interface: class.is_interface(),
            is_final: element.is_primitive() || element.is_final(),
            superclass: class.superclass.map(|superclass| self.class_id(superclass)),
            element: class.component.map(|component| memory_kind(component.basic_type)),
            component: class.component.filter(|component| !component.is_primitive()).map(|it| self.class_id(it)),
        }
    }

    fn is_subtype(&self, class: ClassId, supertype: ClassId) -> bool {
        self.class_ref(class).is_subtype_of(self.class_ref(supertype))
    }

    fn class_of(&self, object: ObjectId) -> ClassId {
        self.class_id(self.class_of_object(object))
    }

    fn array_length(&self, array: ObjectId) -> Option<i32> {
        self.length_of(array).filter(|_| self.privacy.tells_length(array))
    }

    fn mirrored_class(&self, mirror: ObjectId) -> Option<ClassId> {
        let is_mirror = self.class_of_object(mirror) == well_known().class;
        is_mirror.then(|| self.class_id(self.with_object(mirror, |_, mirror| ClassRef::of_mirror(mirror))))
    }

    fn constant_field(&self, object: ObjectId, field: FieldId) -> Option<Constant> {
        let field = self.ids().field(field);
        let field = match field {
            Field::Declared(field) => field,
            Field::Injected(KnownField::MirroredClass) => return self.mirrored_class(object).map(Constant::Class),
            Field::Injected(_) => return None,
        };
        if let Some(value) = self.guest_constant(object, field) {
            return Some(value);
        }
        let (is_stable, is_trusted) = (field.annotations.contains(VmAnnotations::STABLE), self.trusts(field));
        let value = (is_stable || is_trusted)
            .then(|| self.read_field(object, field, if is_stable { u8::MAX } else { 0 }))??;
        if let (Constant::Object(lanes), true) = (value, holds_lanes(field)) {
            let mut ids = self.ids();
            let lanes = ids.object(lanes);
            (lanes.stable_dimensions, lanes.folds_defaults) = (1, true);
        }
        let length = || if let Constant::Object(held) = value { self.length_of(held) } else { None };
        ((is_trusted || !is_default(value)) && self.privacy.tells_field(object, field, value, length)).then_some(value)
    }

    fn constant_element(&self, array: ObjectId, index: i32) -> Option<Constant> {
        let dimensions = self.ids().object(array).stable_dimensions.checked_sub(1)?;
        let element = self.class_of_object(array).component?.basic_type;
        let index = usize::try_from(index).ok()?;
        let offset = memory_kind(element).array_base() as usize + (index << element.size_log2());
        let offset = u32::try_from(offset).ok()?;
        let read = |t: &Thread, array: Obj<'_>| {
            (index < array.length()).then(|| self.read(t, array, offset, element, dimensions))
        };
        let (value, folds_defaults) = (self.with_object(array, read)?, self.ids().object(array).folds_defaults);
        if let Constant::Object(inner) = value {
            self.ids().object(inner).folds_defaults |= folds_defaults && dimensions > 0;
        }
        ((folds_defaults || !is_default(value)) && self.privacy.tells_element(array, value)).then_some(value)
    }

    fn constant_metadata(&self, class: ClassId, offset: i32, _: Kind) -> Option<Constant> {
        let class = self.class_ref(class);
        match offset {
            layout::MIRROR => self.root_id(class.mirror).map(Constant::Object),
            layout::SIZE => Some(Constant::Int(class.shape.size as i32)),
            layout::DEPTH => Some(Constant::Int(class.depth.into())),
            layout::KIND => Some(Constant::Int(class.shape.kind as i32)),
            layout::TRAITS => Some(Constant::Int(class.traits.bits().into())),
            layout::VTABLE.. => {
                let method = class.vtable().get((offset - layout::VTABLE) as usize / size_of::<u32>())?;
                Some(Constant::Method(self.method_id(*method)))
            }
            _ => None,
        }
    }

    fn name(&self, subject: Subject) -> Option<String> {
        match subject {
            Subject::Class(class) => Some(short_class_name(self.class_ref(class))),
            Subject::Method(method) => Some(short_method_name(self.method_ref(method))),
            Subject::Field(field) => match self.ids().field(field) {
                Field::Declared(field) => Some(field.name.to_string()),
                Field::Injected(_) => None,
            },
        }
    }

    fn has_failed(&self, speculation: Speculation, reason: Reason) -> bool {
        self.history(speculation.method).failed.contains(&(speculation.bci, reason))
    }
}

impl VmHost<'_> {
    /// Whether the field is final and will not change. The code is tied to that, if the program could make it untrue.
    pub(super) fn trusts(&self, field: FieldRef) -> bool {
        let is_trusted = is_trusted_final(field);
        if is_trusted && (field.is_static() || field.holder.may_reassign_finals()) {
            self.ids().trust(field);
        }
        is_trusted
    }

    fn length_of(&self, array: ObjectId) -> Option<i32> {
        self.class_of_object(array).is_array().then(|| self.with_object(array, |_, array| array.length() as i32))
    }

    /// What a field holds now. The elements of its arrays are constants to a depth of at most `stable_dimensions`.
    pub(super) fn read_field(&self, object: ObjectId, field: FieldRef, stable_dimensions: u8) -> Option<Constant> {
        let dimensions =
            field.descriptor.iter().take_while(|&&byte| byte == b'[').count().min(stable_dimensions.into());
        self.with_object(object, |t, object| {
            let has_field = match field.is_static() {
                true => field.holder.is_initialized() && object == field.holder.mirror_object(t),
                false => object.is_instance_of(field.holder),
            };
            has_field.then(|| self.read(t, object, field.offset, field.basic_type, dimensions as u8))
        })
    }

    fn read(&self, t: &Thread, object: Obj<'_>, offset: u32, basic_type: BasicType, stable_dimensions: u8) -> Constant {
        match basic_type {
            BasicType::Boolean => Constant::Int(object.get::<u8>(offset).into()),
            BasicType::Byte => Constant::Int(object.get::<i8>(offset).into()),
            BasicType::Char => Constant::Int(object.get::<u16>(offset).into()),
            BasicType::Short => Constant::Int(object.get::<i16>(offset).into()),
            BasicType::Int => Constant::Int(object.get(offset)),
            BasicType::Long => Constant::Long(object.get(offset)),
            BasicType::Float => Constant::Float(object.get(offset)),
            BasicType::Double => Constant::Double(object.get(offset)),
            BasicType::Reference | BasicType::Void => object.get_ref(offset).map_or(Constant::Null, |value| {
                let mut ids = self.ids();
                let id = ids.object_id(t, value);
                let known = &mut ids.object(id).stable_dimensions;
                *known = stable_dimensions.max(*known);
                Constant::Object(id)
            }),
        }
    }
}

/// A `@Stable` variable may still be set while it has such a value.
fn is_default(value: Constant) -> bool {
    match value {
        Constant::Float(value) => value.to_bits() == 0,
        Constant::Double(value) => value.to_bits() == 0,
        _ => matches!(value, Constant::Int(0) | Constant::Long(0) | Constant::Null),
    }
}

/// Whether the field holds the array of an object of the Vector API, which never changes.
fn holds_lanes(field: FieldRef) -> bool {
    field.holder.loader.is_boot() && field.holder.name == "jdk/internal/vm/vector/VectorSupport$VectorPayload"
}

/// Whether the field is final, and neither reflection, the program nor the VM will change it.
fn is_trusted_final(field: FieldRef) -> bool {
    let (holder, known) = (field.holder, well_known());
    if !field.is_final() || field.is_exposed() || holder == known.call_site {
        false
    } else if field.is_static() {
        holder != known.system || !["in", "out", "err"].iter().any(|&stream| field.name == stream)
    } else {
        let package = holder.name.rsplitn(2, |&byte| byte == b'/').nth(1).unwrap_or_default();
        holder.traits.intersects(ClassTraits::HIDDEN | ClassTraits::RECORD)
            || holder.loader == LoaderRef::boot() && TRUSTED_PACKAGES.contains(&package)
    }
}
