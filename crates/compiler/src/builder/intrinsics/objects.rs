//! `Object` and references.

use calix_code::Stub;
use calix_ir::{Access, Callee, Comparison, Kind, Node, Op, Order, Place, Stamp};
use calix_layout::object::HASH;

use super::{Builder, Family, Invocation};
use crate::KnownField;

pub(super) const FAMILIES: &[Family] = &[
    (
        "java/lang/Object",
        &[("<init>", "", initialize), ("getClass", "", get_class), ("hashCode", "", hash), ("clone", "", clone)],
    ),
    ("java/lang/System", &[("identityHashCode", "", hash)]),
    ("java/lang/ref/Reference", &[("refersTo0", "", refers_to), ("reachabilityFence", "", keep_alive)]),
    ("java/lang/ref/PhantomReference", &[("refersTo0", "", refers_to)]),
];

fn initialize(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let has_finalizer = b.has_finalizer(call.arguments[0]);
    if b.decide(has_finalizer) != Some(true) && b.may_guess(calix_code::Reason::Intrinsic) {
        b.require(!has_finalizer)?;
    } else {
        b.give_if(!has_finalizer, 0.9, b.undefined)?;
        let state = b.state_during_call();
        b.emit_call(Callee::Stub(Stub::RegisterFinalizer), &call.arguments, state, Stamp::VOID);
    }
    Some(b.undefined)
}

fn get_class(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let (class, check) = (b.e.class_of(call.arguments[0]), b.e.no_check());
    Some(b.mirror_of(class, check))
}

/// The VM makes a hash when it is first asked for.
fn hash(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let (is_null, zero) = (b.e.is_null(call.arguments[0]), b.e.int(0));
    b.give_if(is_null, 0.01, zero)?;
    let address = [b.refined(call.arguments[0]), b.e.long(HASH.into())];
    let hash = b.e.load(Access::plain(Place::Raw, Kind::Int), &address, Stamp::int_range(0, i32::MAX));
    let is_unset = b.is_zero(hash);
    b.detour_unless(!is_unset, 0.95)?;
    Some(hash)
}

fn clone(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [original] = call.first();
    let copy = match b.element_kind(original) {
        Some(element) => b.clone_array(original, element),
        None => clone_instance(b, original)?,
    };
    b.e.append(Op::Fence(Order::Freeze), &[], None, Stamp::VOID);
    Some(copy)
}

fn clone_instance(b: &mut Builder<'_>, original: Node) -> Option<Node> {
    const MAX_FIELDS: usize = 24;
    let stamp = b.e.stamp(original).reference();
    let class = stamp.class?;
    let fields = b.host.copied_fields(class).filter(|fields| fields.len() <= MAX_FIELDS)?;
    if !stamp.exact && !b.assume_leaf(class) {
        let has_class = b.has_class(original, class);
        b.detour_unless(has_class, 0.9)?;
    }
    let copy = b.allocate(class);
    for field in fields {
        let value = b.load_field(original, field, Order::Plain);
        b.store_field(copy, field, value, Order::Plain, false);
    }
    Some(copy)
}

fn refers_to(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [reference, object] = call.first();
    let referent = b.load_field(reference, b.host.known_field(KnownField::Referent), Order::Opaque);
    let is_same = b.e.compare(Comparison::Equal, referent, object);
    Some(b.boolean(is_same))
}

pub(super) fn keep_alive(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    for &argument in &call.arguments {
        if !b.e.stamp(argument).is_null() {
            b.e.append(Op::KeepAlive, &[argument], None, Stamp::VOID);
        }
    }
    Some(b.undefined)
}
