//! The fields whose values are known on a path.
//!
//! Later phases remove more loads than this does. But only what is known while building can steer inlining: that a
//! lambda's captured function is the one that was just made, or that a field has had its class checked.

use calix_code::FieldId;
use calix_ir::{Alias, Node, Op, Stamp};

use super::Builder;

/// Each fork copies the list, so it is short.
const CAPACITY: usize = 32;

#[derive(Clone, Default)]
pub(super) struct KnownFields(Vec<KnownField>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct KnownField {
    /// Without casts.
    pub object: Node,
    pub field: FieldId,
    pub value: Node,
    /// Only a store that the builder sees can change it.
    pub is_lasting: bool,
}

impl KnownFields {
    pub fn value(&self, object: Node, field: FieldId) -> Option<Node> {
        self.0.iter().find(|known| known.object == object && known.field == field).map(|known| known.value)
    }

    pub fn add(&mut self, known: KnownField) {
        if self.0.len() == CAPACITY {
            self.0.remove(self.0.iter().position(|known| !known.is_lasting).unwrap_or(0));
        }
        self.0.push(known);
    }

    /// Forgets `field` in the objects for which `may_be_written` holds.
    pub fn forget_field(&mut self, field: FieldId, may_be_written: impl Fn(Node) -> bool) {
        self.0.retain(|known| known.field != field || !may_be_written(known.object));
    }

    /// Forgets all that unknown code could change.
    pub fn forget_mutable(&mut self) {
        self.0.retain(|known| known.is_lasting);
    }

    /// Forgets the lasting fields of `object`, and gives their values.
    pub fn take_lasting(&mut self, object: Node) -> impl Iterator<Item = (FieldId, Node)> {
        let taken = self.0.extract_if(.., move |known| known.is_lasting && known.object == object);
        taken.map(|known| (known.field, known.value))
    }

    pub fn intersect(&mut self, other: &Self) {
        self.0.retain(|known| other.0.contains(known));
    }
}

impl Builder<'_> {
    /// Adds a fixed node, and forgets the fields that it may change.
    pub(super) fn effect(&mut self, op: Op, inputs: &[Node], state: Option<Node>, stamp: Stamp) -> Node {
        self.forget_what_is_killed_by(op);
        self.e.append(op, inputs, state, stamp)
    }

    pub(super) fn forget_what_is_killed_by(&mut self, op: Op) {
        match op.kills() {
            Some(Alias::Any) => self.memory.forget_mutable(),
            Some(Alias::Field(field)) => self.memory.forget_field(field, |_| true),
            _ => {}
        }
        if let Op::Atomic(_, access) | Op::Store { access, .. } = op
            && let Alias::Field(field) = access.alias()
        {
            self.memory.forget_field(field, |_| true);
        }
    }
}
