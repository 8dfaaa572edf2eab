//! Type checks, classes and their mirrors.

use calix_classfile::{BasicType, FieldType};
use calix_code::{ClassId, Dependency, Reason, Stub};
use calix_ir::{Comparison, Constant, Kind, Node, Op, Order, Stamp, Test, Type};
use calix_layout::class::MIRROR;

use super::Builder;
use crate::{ClassName, KnownClass, KnownField, TypeProfile};

impl Builder<'_> {
    pub(super) fn check_cast(&mut self, index: u16) -> Option<Node> {
        let mut object = self.pop(calix_classfile::Kind::Reference);
        if self.e.stamp(object).is_null() {
            return Some(object);
        }
        let Some(class) = self.host.resolved_class(self.at.method.id, index) else {
            return self.require_null(object);
        };
        object = self.apply_type_profile(object, class)?;
        let test = self.is_instance(object, class, true);
        let record = self.e.constant(Constant::Class(class));
        let check = self.check(test, Reason::ClassCast, Stub::ThrowClassCast, &[object, record])?;
        Some(self.refine(object, Stamp::instance(class, self.e.oracle), check))
    }

    pub(super) fn instance_of(&mut self, index: u16) -> Option<Node> {
        let mut object = self.pop(calix_classfile::Kind::Reference);
        let Some(class) = self.host.resolved_class(self.at.method.id, index) else {
            self.require_null(object)?;
            return Some(self.e.int(0));
        };
        object = self.apply_type_profile(object, class)?;
        let test = self.is_instance(object, class, false);
        Some(self.boolean(test))
    }

    /// A type check does not link its class until it meets an object.
    fn require_null(&mut self, object: Node) -> Option<Node> {
        let is_null = self.e.is_null(object);
        let non_null = self.split_off(is_null, 1.0);
        self.aside(non_null, |builder| _ = builder.resolved::<()>(None));
        self.e.current()?;
        Some(self.e.null())
    }

    /// Guesses that an object which is about to be tested against `tested` is like those that came before.
    fn apply_type_profile(&mut self, mut object: Node, tested: ClassId) -> Option<Node> {
        let stamp = self.e.stamp(object);
        if stamp.is_null() || stamp.reference().is_instance(tested, self.e.oracle).is_some() {
            return Some(object);
        }
        let Some(profile) = self.type_profile(object) else { return Some(object) };
        if !stamp.is_non_null() {
            if profile.nulls > 0 || !self.may_guess(Reason::NullCheck) {
                return Some(object);
            }
            let is_null = self.e.is_null(object);
            let check = self.guard(!is_null, Reason::NullCheck)?;
            object = self.refine(object, Stamp::NON_NULL, check);
        }
        // A test against a final class is as cheap as the guard, and tells as much.
        match self.only_class_seen(object).filter(|_| !self.host.class_facts(tested).is_final) {
            Some(class) => self.guard_class(object, class),
            None => Some(object),
        }
    }

    /// The classes seen at the current instruction, less those that `object` cannot have here.
    pub(super) fn type_profile(&self, object: Node) -> Option<TypeProfile> {
        let mut profile = self.host.types(self.at.method.id, self.at.bci)?;
        if let Some(bound) = self.e.stamp(object).reference().class {
            profile.rows.retain(|&mut (class, _)| self.host.is_subtype(class, bound));
        }
        Some(profile).filter(|profile| !profile.rows.is_empty())
    }

    /// The class that may be guessed for `object`.
    pub(super) fn only_class_seen(&self, object: Node) -> Option<ClassId> {
        let profile = self.type_profile(object)?;
        let is_sure = profile.rows.len() == 1 && profile.others == 0 && self.may_guess(Reason::TypeProfile);
        is_sure.then(|| profile.rows[0].0)
    }

    /// Guesses the class of an object that is not null.
    pub(super) fn guard_class(&mut self, object: Node, class: ClassId) -> Option<Node> {
        self.remark(format_args!("guessed the class {}", ClassName(self.host, class)));
        let test = self.has_class(object, class);
        let check = self.guard(test, Reason::TypeProfile)?;
        Some(self.refine(object, Stamp::exactly(class), check))
    }

    /// Whether an object that is not null has exactly this class.
    pub(super) fn has_class(&mut self, object: Node, class: ClassId) -> Test {
        let (actual, expected) = (self.e.class_of(object), self.e.constant(Constant::Class(class)));
        self.e.compare(Comparison::Equal, actual, expected)
    }

    pub(super) fn is_instance(&mut self, object: Node, class: ClassId, or_null: bool) -> Test {
        let test = self.e.test(Op::InstanceOf { class, or_null }, &[object]);
        let needs_a_load = matches!(self.e.op(test.condition), Op::InstanceOf { .. }) && self.decide(test).is_none();
        if needs_a_load && self.e.stamp(object).is_non_null() && self.assume_leaf(class) {
            return self.has_class(object, class);
        }
        test
    }

    /// Whether the class has no subclass. If so, the code relies on it from now on.
    pub(super) fn assume_leaf(&mut self, class: ClassId) -> bool {
        if self.host.class_facts(class).is_final {
            return true;
        }
        let is_leaf = self.host.is_leaf(class);
        if is_leaf {
            self.depend_on(Dependency::LeafClass(class));
        }
        is_leaf
    }

    /// The int 1 if the test passes, else 0.
    pub(super) fn boolean(&mut self, test: Test) -> Node {
        match self.decide(test) {
            Some(outcome) => self.e.int(outcome.into()),
            None => self.e.materialize(test),
        }
    }

    pub(super) fn resolved_class(&mut self, index: u16) -> Option<ClassId> {
        self.resolved(self.host.resolved_class(self.at.method.id, index))
    }

    /// What the verifier promises of a value that `context` declares with this descriptor.
    pub(super) fn declared_stamp(&self, context: ClassId, descriptor: FieldType<'_>) -> Stamp {
        match descriptor.basic_type() {
            BasicType::Void => Stamp::VOID,
            BasicType::Reference => match self.host.declared_class(context, descriptor) {
                Some(class) => Stamp::instance(class, self.e.oracle),
                None => Stamp::of(Type::Ref),
            },
            // The JVM lets a caller pass any int for a narrower parameter.
            primitive => Stamp::of(memory_kind(primitive).ty()),
        }
    }

    pub(super) fn mirror(&mut self, class: ClassId) -> Node {
        self.e.constant(Constant::Object(self.host.mirror(class)))
    }

    /// The `java.lang.Class` of a class record.
    pub(super) fn mirror_of(&mut self, class: Node, check: Node) -> Node {
        let mirror = self.e.pure(Op::Metadata { offset: MIRROR, kind: Kind::Ref }, &[class, check], Type::Ref);
        self.e.cast(mirror, Stamp::exactly(self.host.known_class(KnownClass::Class)), check)
    }

    /// The class record of a `java.lang.Class` that is not null.
    pub(super) fn mirrored_class(&mut self, mirror: Node) -> Node {
        let known = self.known_mirrored_class(mirror);
        known.unwrap_or_else(|| self.load_pointer(mirror, KnownField::MirroredClass, Order::Immutable))
    }

    /// The same, if it takes no load.
    fn known_mirrored_class(&mut self, mirror: Node) -> Option<Node> {
        let mirror = self.e.uncast(mirror);
        match self.e.op(mirror) {
            Op::Object(object) => Some(self.e.constant(Constant::Class(self.host.mirrored_class(object)?))),
            Op::Metadata { offset: MIRROR, .. } => Some(self.e.input(mirror, 0)),
            _ => None,
        }
    }
}

/// How a value of the type lies in memory. `void` counts as a reference, which nothing narrows.
pub fn memory_kind(basic_type: BasicType) -> Kind {
    match basic_type {
        BasicType::Boolean => Kind::Boolean,
        BasicType::Char => Kind::Char,
        BasicType::Float => Kind::Float,
        BasicType::Double => Kind::Double,
        BasicType::Byte => Kind::Byte,
        BasicType::Short => Kind::Short,
        BasicType::Int => Kind::Int,
        BasicType::Long => Kind::Long,
        BasicType::Reference | BasicType::Void => Kind::Ref,
    }
}

pub(super) fn value_type(kind: calix_classfile::Kind) -> Type {
    use calix_classfile::Kind::*;
    match kind {
        Int => Type::Int,
        Long => Type::Long,
        Float => Type::Float,
        Double => Type::Double,
        Reference => Type::Ref,
    }
}
