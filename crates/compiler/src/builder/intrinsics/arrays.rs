//! Copying arrays, and making them by reflection.

use calix_classfile::BasicType;
use calix_code::Stub;
use calix_ir::{Access, Binary, Comparison, Constant, Conversion, Kind, LeafEffect, Node, Op, Place, Stamp, Type};
use calix_layout::class::{ARRAY_CLASS, KIND, ShapeKind};
use calix_layout::object::{ARRAY_LENGTH, MAX_ARRAY_LENGTH};

use super::{Builder, Family, Invocation};
use crate::KnownClass;

pub(super) const FAMILIES: &[Family] = &[
    ("java/lang/System", &[("arraycopy", "", array_copy)]),
    ("java/lang/reflect/Array", &[("newArray", "", new_array), ("getLength", "", get_length)]),
    (
        "java/util/Arrays",
        &[
            ("copyOf", "([Ljava/lang/Object;ILjava/lang/Class;)", copy_of),
            ("copyOfRange", "([Ljava/lang/Object;IILjava/lang/Class;)", copy_of_range),
        ],
    ),
];

/// So many elements are copied one by one, which lets either array stay virtual.
const MAX_UNROLLED_COPY: i64 = 8;
/// The same in a guest function, where it is how arguments and frames are passed on.
const MAX_UNROLLED_GUEST_COPY: i64 = 256;

impl Builder<'_> {
    /// The offset of an element from the start of its array, as a long.
    pub(super) fn element_offset(&mut self, index: Node, element: Kind) -> Node {
        let bytes = self.size_of_elements(index, element);
        self.e.binary_with(Binary::Add, bytes, element.array_base().into())
    }

    /// `count` is not negative.
    pub(super) fn size_of_elements(&mut self, count: Node, element: Kind) -> Node {
        let count = self.e.convert(Conversion::ZeroExtend, count, Type::Long);
        self.e.binary_with(Binary::Shl, count, element.size_log2().into())
    }

    pub(super) fn element_address(&mut self, array: Node, index: Node, element: Kind) -> Node {
        let offset = self.element_offset(index, element);
        self.e.pure(Op::AddressOf, &[array, offset], Type::Long)
    }

    /// Requires that `count` elements from `start` on lie within the array, which is not null.
    pub(super) fn require_range(&mut self, array: Node, start: Node, count: Node) -> Option<()> {
        self.require_non_negative(start)?;
        self.require_non_negative(count)?;
        // The sum of two ints that are not negative is exact as an unsigned one.
        let (end, length) = (self.e.binary(Binary::Add, start, count), self.e.array_length(array));
        let is_beyond = self.e.compare(Comparison::Below, length, end);
        self.require(!is_beyond).map(drop)
    }

    /// `to` and `from` are each an array and an index.
    fn copy_elements(&mut self, stub: Stub, element: Kind, to: [Node; 2], from: [Node; 2], count: Node) {
        let has_new_array = [to[0], from[0]].iter().any(|&array| self.e.op(self.e.uncast(array)) == Op::NewArray);
        let limit = if self.evaluation.is_some() { MAX_UNROLLED_GUEST_COPY } else { MAX_UNROLLED_COPY };
        if let Some(count) = self.e.as_integer(count).filter(|&count| has_new_array && count <= limit) {
            return self.copy_each(element, to, from, count);
        }
        let [to, from] = [to, from].map(|[array, index]| self.element_address(array, index, element));
        let arguments = [to, from, self.size_of_elements(count, element)];
        self.effect(Op::Leaf { stub, effect: LeafEffect::Writes(element) }, &arguments, None, Stamp::VOID);
    }

    /// All loads come first, since the ranges may overlap.
    fn copy_each(&mut self, element: Kind, [target, to]: [Node; 2], [source, from]: [Node; 2], count: i64) {
        let (access, check) = (Access::plain(Place::Element, element), self.e.anchor_here());
        let load = |offset| {
            let index = self.e.binary_with(Binary::Add, from, offset);
            self.e.load(access, &[source, index, check], Stamp::of_kind(element))
        };
        for (offset, value) in (0..).zip(Vec::from_iter((0..count).map(load))) {
            let index = self.e.binary_with(Binary::Add, to, offset);
            self.e.store(access, &[target, index, check], value);
        }
    }

    /// A new array needs no barriers, whatever its elements.
    fn fill_new_array(&mut self, array: Node, element: Kind, from: [Node; 2], count: Node) {
        let to = [array, self.e.int(0)];
        self.copy_elements(Stub::CopyBytes, element, to, from, count);
    }

    pub(super) fn clone_array(&mut self, original: Node, element: Kind) -> Node {
        let (class, length, start) = (self.e.class_of(original), self.e.array_length(original), self.e.int(0));
        let copy = self.allocate_array(class, length, self.e.stamp(original));
        self.fill_new_array(copy, element, [original, start], length);
        copy
    }

    fn shape_kind(&mut self, class: Node, check: Node) -> Node {
        self.e.pure(Op::Metadata { offset: KIND, kind: Kind::Byte }, &[class, check], Type::Int)
    }
}

fn array_copy(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [source, source_start, target, target_start, count] = call.first();
    let typed = [source, target].into_iter().find(|&array| b.element_kind(array).is_some())?;
    let element = b.element_kind(typed)?;
    let class = match element {
        Kind::Ref => b.host.known_class(KnownClass::Array(BasicType::Reference)),
        _ => b.e.stamp(typed).reference().class?,
    };
    let mut require_array = |array| {
        let array = b.require_non_null(array)?;
        let is_array = b.e.test(Op::InstanceOf { class, or_null: false }, &[array]);
        let check = b.require(is_array)?;
        Some(b.refine(array, Stamp::instance(class, b.e.oracle), check))
    };
    let (source, target) = (require_array(source)?, require_array(target)?);
    if element == Kind::Ref && b.e.uncast(source) != b.e.uncast(target) {
        let classes = [b.e.class_of(source), b.e.class_of(target)];
        let fits = b.e.test(Op::IsSubtype, &classes);
        b.require(fits)?;
    }
    b.require_range(source, source_start, count)?;
    b.require_range(target, target_start, count)?;
    let stub = if element == Kind::Ref { Stub::CopyReferences } else { Stub::CopyBytes };
    b.copy_elements(stub, element, [target, target_start], [source, source_start], count);
    Some(b.undefined)
}

fn copy_of(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let ([original, length, mirror], start) = (call.first(), b.e.int(0));
    copy_references(b, original, start, length, mirror)
}

fn copy_of_range(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [original, start, end, mirror] = call.first();
    b.require_non_negative(end)?;
    let length = b.e.binary(Binary::Sub, end, start);
    copy_references(b, original, start, length, mirror)
}

fn copy_references(b: &mut Builder<'_>, original: Node, start: Node, length: Node, mirror: Node) -> Option<Node> {
    let (original, mirror) = (b.require_non_null(original)?, b.require_non_null(mirror)?);
    let (old_class, class) = (b.e.class_of(original), b.mirrored_class(mirror));
    if class != old_class {
        let check = b.e.anchor_here();
        let (kind, wanted) = (b.shape_kind(class, check), b.e.int(ShapeKind::ObjectArray as i32));
        let holds_references = b.e.compare(Comparison::Equal, kind, wanted);
        b.require(holds_references)?;
        let fits = b.e.test(Op::IsSubtype, &[old_class, class]);
        b.require(fits)?;
    }
    let none = b.e.int(0);
    b.require_range(original, start, none)?;
    b.require_non_negative(length)?;
    let bound = Stamp::instance(b.host.known_class(KnownClass::Array(BasicType::Reference)), b.e.oracle).non_null();
    let copy = b.allocate_array(class, length, bound);
    let old_length = b.e.array_length(original);
    let available = b.e.binary(Binary::Sub, old_length, start);
    let count = b.e.binary(Binary::Min, available, length);
    b.fill_new_array(copy, Kind::Ref, [original, start], count);
    Some(copy)
}

fn new_array(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [mirror, length] = call.first();
    let class = match b.constant_class(mirror) {
        Some(component) => b.e.constant(Constant::Class(b.host.array_class(component)?)),
        None => {
            let mirror = b.require_non_null(mirror)?;
            let address = [b.mirrored_class(mirror), b.e.long(ARRAY_CLASS.into())];
            let class = b.e.load(Access::plain(Place::Raw, Kind::Meta), &address, Stamp::of(Type::Meta));
            let is_unmade = b.e.is_null(class);
            b.detour_unless(!is_unmade, 0.999)?;
            class
        }
    };
    b.require_non_negative(length)?;
    Some(b.allocate_array(class, length, Stamp::NON_NULL))
}

fn get_length(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let array = b.require_non_null(call.arguments[0])?;
    if b.element_kind(array).is_some() {
        return Some(b.e.array_length(array));
    }
    let (class, check) = (b.e.class_of(array), b.e.no_check());
    let (kind, first_array_kind) = (b.shape_kind(class, check), b.e.int(ShapeKind::ObjectArray as i32));
    let is_instance = b.e.compare(Comparison::Less, kind, first_array_kind);
    b.require(!is_instance)?;
    let address = [array, b.e.long(ARRAY_LENGTH.into())];
    Some(b.e.load(Access::plain(Place::Raw, Kind::Int), &address, Stamp::int_range(0, MAX_ARRAY_LENGTH)))
}
