//! What simplification asks of the VM.

use calix_code::{ClassId, FieldId, MethodId, ObjectId, Reason, Speculation};

use crate::{Kind, Subject};

/// Facts about classes and constant objects. Each stays true for as long as the code may run.
pub trait Oracle {
    fn class_facts(&self, class: ClassId) -> ClassFacts;

    /// Whether `class` is assignable to `supertype`.
    fn is_subtype(&self, class: ClassId, supertype: ClassId) -> bool;

    fn class_of(&self, object: ObjectId) -> ClassId;

    /// The length of an object that is an array.
    fn array_length(&self, array: ObjectId) -> Option<i32>;

    /// The value of a field that will not change: a static final, a trusted final, or a `@Stable` one that is set.
    /// Dead code may ask about an object that has no such field.
    fn constant_field(&self, object: ObjectId, field: FieldId) -> Option<Constant>;

    /// The value of an element that will not change, as in an array read from a `@Stable` field. The index may be
    /// out of bounds.
    fn constant_element(&self, array: ObjectId, index: i32) -> Option<Constant>;

    /// What [`Op::Metadata`](crate::Op::Metadata) would read from a class.
    fn constant_metadata(&self, class: ClassId, offset: i32, kind: Kind) -> Option<Constant>;

    /// The class that an object stands for, if it is a `java.lang.Class`.
    fn mirrored_class(&self, _mirror: ObjectId) -> Option<ClassId> {
        None
    }

    /// What remarks call it.
    fn name(&self, _subject: Subject) -> Option<String> {
        None
    }

    /// Whether this guess has been wrong before. This one is a hint, not a fact.
    fn has_failed(&self, speculation: Speculation, reason: Reason) -> bool;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ClassFacts {
    pub is_interface: bool,
    /// It can have no proper subtype: a final class, or an array of such or of primitives.
    pub is_final: bool,
    /// `None` for `Object` and interfaces; `Object` for arrays.
    pub superclass: Option<ClassId>,
    /// For an array class, the kind of its elements.
    pub element: Option<Kind>,
    /// For an array of references, their class.
    pub component: Option<ClassId>,
}

impl ClassFacts {
    /// Whether this is `Object`.
    pub fn is_root(self) -> bool {
        !self.is_interface && self.superclass.is_none()
    }
}

/// A value that is known when compiling.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant {
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Null,
    Object(ObjectId),
    /// A metadata pointer that is zero.
    NoMetadata,
    Class(ClassId),
    Method(MethodId),
}
