//! New objects and arrays.

use calix_classfile::{BasicType, Kind};
use calix_code::{Action, ClassId, Reason, Stub};
use calix_ir::{Access, Binary, Callee, Constant, Node, Op, Place, Stamp, Test, Type};
use calix_layout::class::{HAS_FINALIZER, TRAITS};

use super::Builder;
use crate::KnownClass;

/// A multi-dimensional array of up to this many rows, counted by constants, is made in line.
const MAX_INLINE_ROWS: i64 = 9;

impl Builder<'_> {
    pub(super) fn new_instance(&mut self, index: u16) -> Option<Node> {
        let class = self.resolved_class(index)?;
        if !self.host.class(class).is_instantiable {
            self.deoptimize(Reason::Unsupported, Action::Keep);
            return None;
        }
        self.refuse_slow_exception(class)?;
        self.require_initialized(class)?;
        Some(self.allocate(class))
    }

    pub(super) fn allocate(&mut self, class: ClassId) -> Node {
        let state = self.state_before();
        self.e.append(Op::New(class), &[], Some(state), Stamp::exactly(class))
    }

    /// Lets escape analysis allocate, just before the current instruction, the new objects that it may let escape.
    /// The same serves the boxes of vectors.
    pub(super) fn offer_checkpoint(&mut self, operands: &[Node]) {
        let was_made_earlier = |&operand: &Node| {
            let object = self.e.uncast(operand);
            self.e.op(object).is_allocation()
                && (self.e.block_of(object) != self.e.current() || self.evaluation.is_some())
        };
        if operands.iter().any(|operand| was_made_earlier(operand) || self.may_be_new_box(*operand)) {
            let state = self.state_before();
            self.e.append(Op::Checkpoint, &[], Some(state), Stamp::VOID);
        }
    }

    /// Whether `Object.<init>` must register the object for finalization.
    pub(super) fn has_finalizer(&mut self, object: Node) -> Test {
        if let Some(class) = self.e.stamp(object).exact_class() {
            return self.e.truth(self.host.class(class).has_finalizer);
        }
        let inputs = [self.e.class_of(object), self.e.no_check()];
        let traits = self.e.pure(Op::Metadata { offset: TRAITS, kind: calix_ir::Kind::Char }, &inputs, Type::Int);
        let bit = self.e.binary_with(Binary::And, traits, HAS_FINALIZER.into());
        !self.is_zero(bit)
    }

    pub(super) fn new_primitive_array(&mut self, element: BasicType) -> Option<Node> {
        self.new_array(self.host.known_class(KnownClass::Array(element)))
    }

    pub(super) fn new_object_array(&mut self, index: u16) -> Option<Node> {
        let component = self.resolved_class(index)?;
        let class = self.resolved(self.host.array_class(component))?;
        self.new_array(class)
    }

    fn new_array(&mut self, class: ClassId) -> Option<Node> {
        let length = self.pop(Kind::Int);
        let is_negative = self.is_negative(length);
        self.check(!is_negative, Reason::NegativeArraySize, Stub::ThrowNegativeArraySize, &[length])?;
        let class = self.e.constant(Constant::Class(class));
        Some(self.allocate_array(class, length, Stamp::NON_NULL))
    }

    /// `length` is not negative. `bound` is what is known of the array if its class is no constant.
    pub(super) fn allocate_array(&mut self, class: Node, length: Node, bound: Stamp) -> Node {
        let stamp = if let Op::Class(class) = self.e.op(class) { Stamp::exactly(class) } else { bound };
        let state = self.state_before();
        self.e.append(Op::NewArray, &[class, length], Some(state), stamp)
    }

    pub(super) fn new_multi_array(&mut self, index: u16, dimensions: u8) -> Option<Node> {
        let class = self.resolved_class(index)?;
        let innermost_first: Vec<_> = (0..dimensions).map(|_| self.pop(Kind::Int)).collect();
        let mut row_counts = innermost_first[1..].iter().map(|&length| self.e.as_integer(length).filter(|&n| n > 0));
        if row_counts.try_fold(1, |rows, count| Some(rows * count?).filter(|&rows| rows <= MAX_INLINE_ROWS)).is_some() {
            let is_negative = self.is_negative(innermost_first[0]);
            self.check(!is_negative, Reason::NegativeArraySize, Stub::ThrowNegativeArraySize, &innermost_first[..1])?;
            return Some(self.allocate_rows(class, &innermost_first));
        }
        let int_array = self.e.constant(Constant::Class(self.host.known_class(KnownClass::Array(BasicType::Int))));
        let count = self.e.int(dimensions.into());
        let lengths = self.allocate_array(int_array, count, Stamp::NON_NULL);
        for (index, &length) in innermost_first.iter().rev().enumerate() {
            let address = [lengths, self.e.int(index as i32), self.e.no_check()];
            self.e.store(Access::plain(Place::Element, calix_ir::Kind::Int), &address, length);
        }
        let (arguments, state) = ([self.e.constant(Constant::Class(class)), lengths], self.state_before());
        Some(self.emit_call(Callee::Stub(Stub::NewMultiArray), &arguments, state, Stamp::exactly(class)))
    }

    /// Nothing else sees the arrays yet, so each allocation may start the whole instruction again.
    fn allocate_rows(&mut self, class: ClassId, innermost_first: &[Node]) -> Node {
        let (&length, inner) = innermost_first.split_last().expect("an array has a dimension");
        let record = self.e.constant(Constant::Class(class));
        let array = self.allocate_array(record, length, Stamp::NON_NULL);
        for index in 0..self.e.as_integer(length).filter(|_| !inner.is_empty()).unwrap_or(0) {
            let row = self.allocate_rows(self.host.class_facts(class).component.expect("it has rows"), inner);
            let address = [array, self.e.int(index as i32), self.e.no_check()];
            self.e.store(Access::plain(Place::Element, calix_ir::Kind::Ref), &address, row);
        }
        array
    }
}
