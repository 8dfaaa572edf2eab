//! `unsafeGet…` and `unsafePut…`, by which Truffle reaches the slots of frames and the properties of objects.

use calix_ir::{Access, Kind, Node, Op, Property, Stamp};

use crate::builder::Builder;
use crate::builder::calls::Invocation;
use crate::builder::intrinsics::access_plainly;
use crate::builder::types::memory_kind;

/// Whether the method is `unsafeGetX(receiver, offset, condition, location)`.
pub(super) fn is_getter(name: &[u8], descriptor: &[u8]) -> bool {
    let type_name = name.strip_prefix(b"unsafeGet").map(|rest| rest.strip_prefix(b"Final").unwrap_or(rest));
    type_name.is_some_and(is_type_name) && descriptor.starts_with(b"(Ljava/lang/Object;JZLjava/lang/Object;)")
}

/// Whether the method is `unsafePutX(receiver, offset, value, location)`.
pub(super) fn is_setter(name: &[u8], descriptor: &[u8]) -> bool {
    name.strip_prefix(b"unsafePut").is_some_and(is_type_name)
        && descriptor.starts_with(b"(Ljava/lang/Object;J")
        && descriptor.ends_with(b"Ljava/lang/Object;)V")
}

fn is_type_name(name: &[u8]) -> bool {
    matches!(name, b"Int" | b"Long" | b"Double" | b"Object")
}

pub(super) fn get(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let kind = memory_kind(b.host.method(call.method).descriptor.result().basic_type());
    access(b, call, kind, None)
}

pub(super) fn put(b: &mut Builder<'_>, call: &Invocation) -> Option<Node> {
    let kind = memory_kind(b.host.method(call.method).descriptor.parameters().nth(2)?.basic_type());
    access(b, call, kind, Some(call.arguments[2]))
}

fn access(b: &mut Builder<'_>, call: &Invocation, kind: Kind, value: Option<Node>) -> Option<Node> {
    let &[receiver, offset, _, location] = &call.arguments[..] else { return None };
    (!b.e.stamp(receiver).is_null()).then_some(())?;
    let check = b.e.anchor_here();
    let receiver = b.refine(receiver, Stamp::NON_NULL, check);
    let first_new = b.e.node_count();
    let result = access_plainly(b, kind, [receiver, offset], value)?;
    let made = b.e.block(b.e.current()?).nodes.last().filter(|last| last.as_u32() as usize >= first_new);
    if let Some(&node) = made {
        let property = b.property_at(location);
        match b.e.op(node) {
            Op::Load(access) => b.e.set_op(node, Op::Load(Access { property, ..access })),
            Op::Store { access, barrier } => {
                b.e.set_op(node, Op::Store { access: Access { property, ..access }, barrier })
            }
            _ => {}
        }
    }
    Some(result)
}

impl Builder<'_> {
    /// A plain `Object` stands for any location, or for all the slots of frames.
    fn property_at(&mut self, location: Node) -> Property {
        let is_location = |&object: &_| !self.host.class_facts(self.host.class_of(object)).is_root();
        let Some(location) = self.as_object(location).filter(is_location) else { return Property::UNKNOWN };
        let properties = &mut self.evaluation().properties;
        let next = u16::try_from(properties.len() + 1).map_or(Property::UNKNOWN, Property);
        *properties.entry(location).or_insert(next)
    }
}
