//! The elements of arrays.

use calix_classfile::{BasicType, Kind};
use calix_code::{ClassId, Reason, Stub};
use calix_ir::{Access, Comparison, Node, Op, Place, Stamp};

use super::Builder;
use super::types::memory_kind;
use crate::KnownClass;

impl Builder<'_> {
    pub(super) fn array_length(&mut self) -> Option<Node> {
        let array = self.pop_non_null()?;
        Some(self.e.array_length(array))
    }

    pub(super) fn load_element(&mut self, element: BasicType) -> Option<Node> {
        let address = self.pop_element_address()?;
        let access = Access::plain(Place::Element, memory_kind(element));
        let component = self.component_bound(address[0]).filter(|_| element == BasicType::Reference);
        let stamp = component.map_or(Stamp::of_kind(access.kind), |class| Stamp::instance(class, self.e.oracle));
        Some(self.e.load(access, &address, stamp))
    }

    pub(super) fn store_element(&mut self, element: BasicType) -> Option<()> {
        let mut value = self.pop(element.kind().expect("no element is void"));
        let address = self.pop_element_address()?;
        match element {
            BasicType::Reference => self.store_check(address[0], value)?,
            BasicType::Byte => value = self.byte_or_boolean(address[0], value),
            _ => {}
        }
        self.offer_checkpoint(&[value]);
        self.e.store(Access::plain(Place::Element, memory_kind(element)), &address, value);
        Some(())
    }

    /// The array, the index, and the check that proves the one to be within the other.
    fn pop_element_address(&mut self) -> Option<[Node; 3]> {
        let index = self.pop(Kind::Int);
        let array = self.pop_non_null()?;
        let length = self.e.array_length(array);
        let is_within = self.e.compare(Comparison::Below, index, length);
        let check = self.check(is_within, Reason::BoundsCheck, Stub::ThrowArrayIndex, &[index, length])?;
        Some([array, index, check])
    }

    /// A class of which every element is an instance.
    pub(super) fn component_bound(&self, array: Node) -> Option<ClassId> {
        self.host.class_facts(self.e.stamp(array).reference().class?).component
    }

    /// How the elements lie in memory, if the value is known to be null or an array.
    pub(super) fn element_kind(&self, array: Node) -> Option<calix_ir::Kind> {
        self.host.class_facts(self.e.stamp(array).reference().class?).element
    }

    /// `bastore` serves two types, and keeps only the lowest bit of a boolean.
    fn byte_or_boolean(&mut self, array: Node, value: Node) -> Node {
        if self.element_kind(array) == Some(calix_ir::Kind::Byte) {
            return value;
        }
        let is_boolean = self.has_class(array, self.host.known_class(KnownClass::Array(BasicType::Boolean)));
        let bit = self.narrow_to(BasicType::Boolean, value);
        self.e.select(is_boolean, bit, value)
    }

    fn store_check(&mut self, mut array: Node, value: Node) -> Option<()> {
        let mut test = self.e.test(Op::CanStore, &[array, value]);
        if self.decide(test).is_none()
            && self.e.stamp(array).exact_class().is_none()
            && let Some(class) = self.only_class_seen(array)
        {
            array = self.guard_class(array, class)?;
            test = self.e.test(Op::CanStore, &[array, value]);
        }
        self.check(test, Reason::ArrayStore, Stub::ThrowArrayStore, &[value]).map(drop)
    }
}
