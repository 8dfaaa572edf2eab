//! `Unsafe`. An access becomes one of a field or of an array where that can be told, so that it disturbs no other.

use calix_code::{FieldId, Stub};
use calix_ir::{Access, Atomic, Inputs, Kind, LeafEffect, Node, Op, Order, Place, Stamp, Type};

use super::{Builder, Expand, Family, Invocation};
use crate::builder::fields::field_access;
use crate::builder::types::memory_kind;

pub(super) const UNSAFE: &str = "jdk/internal/misc/Unsafe";

pub(super) const FAMILIES: &[Family] = &[(
    UNSAFE,
    &[
        ("loadFence", "", |b, _| fence(b, Order::Acquire)),
        ("storeFence", "", |b, _| fence(b, Order::Release)),
        ("storeStoreFence", "", |b, _| fence(b, Order::Freeze)),
        ("fullFence", "", |b, _| fence(b, Order::Volatile)),
        ("copyMemory0", "", copy_memory),
        ("allocateInstance", "", allocate_instance),
    ],
)];

/// The expansion for any of the hundreds of accessors, which are told apart by their names.
pub(super) fn accessor(name: &[u8]) -> Option<Expand> {
    parse(name).map(|_| access as Expand)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operation {
    Get,
    Put,
    Update(Atomic),
}

/// Splits a name such as `getAndAddInt` or `putLongRelease`.
fn parse(name: &[u8]) -> Option<(Operation, Kind, Order)> {
    const OPERATIONS: [(&str, Operation); 7] = [
        ("getAndAdd", Operation::Update(Atomic::Add)),
        ("getAndSet", Operation::Update(Atomic::Exchange)),
        ("compareAndSet", Operation::Update(Atomic::CompareAndSet)),
        ("weakCompareAndSet", Operation::Update(Atomic::CompareAndSet)),
        ("compareAndExchange", Operation::Update(Atomic::CompareAndExchange)),
        ("get", Operation::Get),
        ("put", Operation::Put),
    ];
    let name = str::from_utf8(name).ok()?;
    let (rest, operation) = OPERATIONS.iter().find_map(|&(verb, it)| Some((name.strip_prefix(verb)?, it)))?;
    let type_name = |kind: Kind| if kind == Kind::Ref { "Reference" } else { kind.name() };
    let (mode, kind) = Kind::ALL.iter().find_map(|&kind| Some((rest.strip_prefix(type_name(kind))?, kind)))?;
    let order = match (operation, mode) {
        (Operation::Update(_), _) if !matches!(kind, Kind::Int | Kind::Long | Kind::Ref) => return None,
        (Operation::Update(_), _) | (_, "Volatile") => Order::Volatile,
        (_, "" | "Unaligned") => Order::Plain,
        (_, "Opaque") => Order::Opaque,
        (_, "Acquire") => Order::Acquire,
        (_, "Release") => Order::Release,
        _ => return None,
    };
    Some((operation, kind, order))
}

fn access(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [_, base, offset] = call.first();
    access_at(b, parse(b.host.method(call.method).name)?, [base, offset], &call.arguments[3..])
}

/// Reads, or with a value writes, as the plain accessors do.
pub(in crate::builder) fn access_plainly(
    b: &mut Builder<'_>,
    kind: Kind,
    at: [Node; 2],
    value: Option<Node>,
) -> Option<Node> {
    access_at(
        b,
        (if value.is_some() { Operation::Put } else { Operation::Get }, kind, Order::Plain),
        at,
        value.as_slice(),
    )
}

fn access_at(
    b: &mut Builder<'_>,
    (operation, kind, order): (Operation, Kind, Order),
    [base, offset]: [Node; 2],
    values: &[Node],
) -> Option<Node> {
    let field = field_at(b, base, offset, kind);
    let (access, address): (_, Inputs) = match field {
        Some(field) => (field_access(field, &b.host.field(field), order), [b.require_non_null(base)?][..].into()),
        None if let Some(index) = guest_element_at(b, base, offset, kind) => (
            Access { order, ..Access::plain(Place::Element, kind) },
            [base, b.e.int(index), b.e.anchor_here()][..].into(),
        ),
        None => (Access { order, ..Access::plain(place_in(b, base, kind), kind) }, [base, offset][..].into()),
    };
    match operation {
        Operation::Get => {
            let value = match field {
                Some(field) => b.load_field(address[0], field, order),
                None => b.effect(Op::Load(access), &address, None, Stamp::of_kind(kind)),
            };
            Some(if kind == Kind::Boolean { as_boolean(b, value) } else { value })
        }
        Operation::Put => {
            let value = if kind == Kind::Boolean { as_boolean(b, values[0]) } else { values[0] };
            if let Some(field) = field {
                b.store_field(address[0], field, value, order, false);
            } else {
                let store = b.e.store(access, &address, value);
                b.forget_what_is_killed_by(b.e.op(store));
            }
            Some(b.undefined)
        }
        Operation::Update(atomic) => {
            let stamp = if atomic == Atomic::CompareAndSet { Stamp::int_range(0, 1) } else { Stamp::of_kind(kind) };
            Some(b.effect(Op::Atomic(atomic, access), &[&address, values].concat(), None, stamp))
        }
    }
}

fn as_boolean(b: &mut Builder<'_>, byte: Node) -> Node {
    let is_zero = b.is_zero(byte);
    b.boolean(!is_zero)
}

fn field_at(b: &Builder<'_>, base: Node, offset: Node, kind: Kind) -> Option<FieldId> {
    let offset = b.e.as_integer(offset)?;
    let field = b.constant_class(base).and_then(|class| b.host.field_at(class, offset, true));
    let field = field.or_else(|| b.host.field_at(b.e.stamp(base).reference().class?, offset, false))?;
    (memory_kind(b.host.field(field).basic_type) == kind).then_some(field)
}

/// Truffle reaches the slots of its frames this way, and escape analysis follows only elements.
fn guest_element_at(b: &Builder<'_>, base: Node, offset: Node, kind: Kind) -> Option<i32> {
    let is_array = b.evaluation.is_some() && b.e.stamp(base).is_non_null() && b.element_kind(base) == Some(kind);
    let distance = i32::try_from(b.e.as_integer(offset)?).ok()? - kind.array_base();
    (is_array && distance >= 0 && distance % (1 << kind.size_log2()) == 0).then_some(distance >> kind.size_log2())
}

/// Memory outside the heap counts as part of the byte arrays, since buffers reach both through one access.
pub(super) fn place_in(b: &Builder<'_>, base: Node, kind: Kind) -> Place {
    let stamp = b.e.stamp(base);
    match b.element_kind(base) {
        _ if stamp.is_null() && kind != Kind::Ref => Place::InArray(Kind::Byte),
        Some(element) if (element == Kind::Ref) != (kind == Kind::Ref) => Place::Raw,
        Some(element @ (Kind::Byte | Kind::Ref)) => Place::InArray(element),
        Some(element) if stamp.is_non_null() => Place::InArray(element),
        _ => Place::Raw,
    }
}

fn fence(b: &mut Builder<'_>, order: Order) -> Option<Node> {
    b.effect(Op::Fence(order), &[], None, Stamp::VOID);
    Some(b.undefined)
}

fn copy_memory(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let [_, from, from_offset, to, to_offset, size] = call.first();
    let effect = match place_in(b, to, Kind::Byte) {
        Place::InArray(element) => LeafEffect::Writes(element),
        _ => LeafEffect::Any,
    };
    let [to, from] = [[to, to_offset], [from, from_offset]].map(|place| b.e.pure(Op::AddressOf, &place, Type::Long));
    b.effect(Op::Leaf { stub: Stub::CopyBytes, effect }, &[to, from, size], None, Stamp::VOID);
    Some(b.undefined)
}

fn allocate_instance(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let class = b.constant_class(call.arguments[1])?;
    let info = b.host.class(class);
    (info.is_instantiable && info.is_initialized).then(|| b.allocate(class))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_tell_the_access() {
        let check = |name: &str, expected| assert_eq!(parse(name.as_bytes()), expected, "{name}");
        check("getInt", Some((Operation::Get, Kind::Int, Order::Plain)));
        check("getCharUnaligned", Some((Operation::Get, Kind::Char, Order::Plain)));
        check("putReferenceRelease", Some((Operation::Put, Kind::Ref, Order::Release)));
        check("getAndAddLong", Some((Operation::Update(Atomic::Add), Kind::Long, Order::Volatile)));
        check(
            "weakCompareAndSetIntPlain",
            Some((Operation::Update(Atomic::CompareAndSet), Kind::Int, Order::Volatile)),
        );
        check("getAndAddByte", None);
        check("getLoadAverage0", None);
    }
}
