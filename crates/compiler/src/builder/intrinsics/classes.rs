//! Questions to a `Class`. Most others read its final fields, which fold by themselves.

use calix_classfile::VmAnnotations;
use calix_code::ClassId;
use calix_ir::{Binary, Kind, Node, Op, Stamp, Test};
use calix_layout::class::{IS_HIDDEN, SUPERCLASS, TRAITS};

use super::{Builder, Family, Invocation};

pub(super) const FAMILIES: &[Family] = &[
    (
        "java/lang/Class",
        &[
            ("isInstance", "", is_instance),
            ("isAssignableFrom", "", is_assignable_from),
            ("cast", "", cast),
            ("getSuperclass", "", get_superclass),
            ("isHidden", "", is_hidden),
        ],
    ),
    ("jdk/internal/reflect/Reflection", &[("getCallerClass", "", get_caller_class)]),
];

impl Builder<'_> {
    /// The class of a mirror that is a constant.
    pub(in crate::builder) fn constant_class(&self, mirror: Node) -> Option<ClassId> {
        self.host.mirrored_class(self.as_object(mirror)?)
    }

    /// A field of the class record that never changes.
    fn read_class(&mut self, mirror: Node, offset: i32, kind: Kind) -> Node {
        let inputs = [self.mirrored_class(mirror), self.e.no_check()];
        self.e.pure(Op::Metadata { offset, kind }, &inputs, kind.ty())
    }

    /// `object` is not null.
    fn is_instance_of_mirror(&mut self, object: Node, mirror: Node) -> Test {
        let classes = [self.e.class_of(object), self.mirrored_class(mirror)];
        self.e.test(Op::IsSubtype, &classes)
    }
}

fn is_instance(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [mirror, object] = call.first();
    let test = match b.constant_class(mirror) {
        Some(class) if b.host.class(class).is_primitive => b.e.truth(false),
        Some(class) => b.is_instance(object, class, false),
        None => {
            let (is_null, no) = (b.e.is_null(object), b.e.int(0));
            b.give_if(is_null, 0.05, no)?;
            b.is_instance_of_mirror(b.refined(object), mirror)
        }
    };
    Some(b.boolean(test))
}

fn cast(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [mirror, object] = call.first();
    if let Some(class) = b.constant_class(mirror) {
        if b.host.class(class).is_primitive {
            return None;
        }
        let test = b.is_instance(object, class, true);
        let check = b.require(test)?;
        return Some(b.refine(object, Stamp::instance(class, b.e.oracle), check));
    }
    let is_null = b.e.is_null(object);
    b.give_if(is_null, 0.05, object)?;
    let test = b.is_instance_of_mirror(b.refined(object), mirror);
    b.require(test)?;
    Some(object)
}

fn is_assignable_from(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [supertype, subtype] = call.first();
    let subtype = b.require_non_null(subtype)?;
    // No object has a primitive class, so the test must not become one of an object.
    if b.constant_class(supertype).is_some_and(|class| b.host.class(class).is_primitive) {
        let is_same = b.e.compare(calix_ir::Comparison::Equal, subtype, supertype);
        return Some(b.boolean(is_same));
    }
    let classes = [b.mirrored_class(subtype), b.mirrored_class(supertype)];
    let test = b.e.test(Op::IsSubtype, &classes);
    Some(b.boolean(test))
}

fn get_superclass(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    if let Some(class) = b.constant_class(call.arguments[0]) {
        return Some(match b.host.class_facts(class).superclass {
            Some(superclass) => b.mirror(superclass),
            None => b.e.null(),
        });
    }
    let superclass = b.read_class(call.arguments[0], SUPERCLASS, Kind::Meta);
    let (has_none, null) = (b.e.is_null(superclass), b.e.null());
    b.give_if(has_none, 0.2, null)?;
    let check = b.proof_of(!has_none);
    Some(b.mirror_of(superclass, check))
}

fn is_hidden(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let traits = b.read_class(call.arguments[0], TRAITS, Kind::Char);
    let bit = b.e.binary_with(Binary::And, traits, IS_HIDDEN.into());
    let is_ordinary = b.is_zero(bit);
    Some(b.boolean(!is_ordinary))
}

/// Known if the caller-sensitive method is inlined, into a method that no stack walk would skip.
fn get_caller_class(b: &mut Builder<'_>, _: &Invocation) -> Option<Node> {
    let caller = b.callers.last()?.method.info;
    let name = b.host.class(caller.holder).name;
    let is_skipped = caller.annotations.intersects(VmAnnotations::HIDDEN | VmAnnotations::LAMBDA_FORM_COMPILED)
        || name.starts_with(b"jdk/internal/reflect/")
        || name == b"java/lang/reflect/Method";
    let is_sensitive = b.at.method.info.annotations.contains(VmAnnotations::CALLER_SENSITIVE);
    (is_sensitive && !is_skipped).then(|| b.mirror(caller.holder))
}
