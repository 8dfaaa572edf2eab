//! The small arrays that hold a guest's frames and arguments, and that must stay virtual.

use calix_classfile::BasicType;
use calix_ir::{Access, Comparison, Node, Op, Place, Stamp, Type};

use crate::KnownClass;
use crate::builder::Builder;
use crate::builder::calls::Invocation;
use crate::builder::facts::Proof;

/// Filling or copying a longer array stays a call, which makes it real.
const MAX_UNROLLED_LENGTH: i64 = 1024;

/// `castArrayFixedLength(array, length)`: no index below that length needs a check.
pub(super) fn trust_length(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let count = b.e.as_integer(call.arguments[1]).filter(|&count| count <= MAX_UNROLLED_LENGTH)?;
    let stamp = Stamp::instance(b.host.known_class(KnownClass::Array(BasicType::Reference)), b.e.oracle).non_null();
    let check = b.e.anchor_here();
    let array = b.refine(call.arguments[0], stamp, check);
    let length = b.e.array_length(array);
    for index in 0..count {
        let index = b.e.integer(Type::Int, index);
        let is_within = b.e.compare(Comparison::Below, index, length);
        if b.decide(is_within).is_none() {
            b.assume(b.region, is_within, Proof::Guard(check));
        }
    }
    Some(array)
}

/// Fills a new array element by element, so that it can stay virtual.
pub(super) fn fill(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let &[array, value] = &call.arguments[..] else { return None };
    let (kind, length) = (b.element_kind(array)?, length_of_new(b, array)?);
    if kind == calix_ir::Kind::Ref {
        let fits = b.e.test(Op::CanStore, &[array, value]);
        (b.decide(fits) == Some(true)).then_some(())?;
    }
    for index in 0..length {
        let address = [array, b.e.int(index), b.e.no_check()];
        b.e.store(Access::plain(Place::Element, kind), &address, value);
    }
    Some(b.undefined)
}

/// Copies between two new arrays element by element. Languages pack their arguments so.
pub(super) fn copy(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let &[source, from, target, to, count] = &call.arguments[..] else { return None };
    let [from, to, count] = [from, to, count].map(|x| b.e.as_integer(x).filter(|&x| x >= 0));
    let (from, to, count, kind) = (from?, to?, count?, b.element_kind(source)?);
    let is_simple = b.e.uncast(source) != b.e.uncast(target)
        && b.e.stamp(source).exact_class()? == b.e.stamp(target).exact_class()?
        && from + count <= length_of_new(b, source)?.into()
        && to + count <= length_of_new(b, target)?.into();
    is_simple.then_some(())?;
    let (access, check) = (Access::plain(Place::Element, kind), b.e.no_check());
    for index in 0..count {
        let [from, to] = [from, to].map(|start| b.e.integer(Type::Int, start + index));
        let value = b.e.load(access, &[source, from, check], Stamp::of_kind(kind));
        b.e.store(access, &[target, to, check], value);
    }
    Some(b.undefined)
}

/// The length of an array that the graph allocates, if it is a small constant.
fn length_of_new(b: &mut Builder<'_>, array: Node) -> Option<i32> {
    (b.e.op(b.e.uncast(array)) == Op::NewArray).then_some(())?;
    let length = b.e.array_length(array);
    b.e.as_integer(length).filter(|&length| length <= MAX_UNROLLED_LENGTH).map(|length| length as i32)
}
